//! Raw samples, WAV and SigMF.

use gedae_files::{Input, ReadOptions, StreamType};

use crate::fixtures::*;

fn at(rate: f64, stream: StreamType) -> StreamType {
    StreamType { rate: Some(rate), ..stream }
}

#[test]
fn raw_samples_have_a_full_scale_of_one_both_ways() {
    let cases: [(&str, &[u8], [f32; 2]); 7] = [
        ("cu8", &[0, 192], [-1.0, 0.5]),
        ("cs8", &[0x80, 0x40], [-1.0, 0.5]),
        ("cs16", &[0, 0x80, 1, 0], [-1.0, 1.0 / 32768.0]),
        ("ri16_be", &[0xc0, 0, 0x20, 0], [-0.5, 0.25]),
        ("ru16_le", &[0, 0x80, 0, 0x40], [0.0, -0.5]),
        ("cu32_be", &[0xc0, 0, 0, 0, 0, 0, 0, 0], [0.5, -1.0]),
        ("rf64_be", &[3f64.to_be_bytes(), (-2f64).to_be_bytes()].concat(), [3.0, -2.0]),
    ];
    let folder = Folder::new();
    for (format, bytes, values) in cases {
        let file = ReadOptions { format: Some(format.into()), ..folder.file("a.bin", bytes) };
        assert_eq!(read(&file).1, values, "{format}");
        let stream = Input::open(&file).unwrap().stream_type().clone();
        assert_eq!(stream.complex, format.starts_with('c'));
        write(&output(folder.path("b.bin"), format, stream).unwrap(), &values);
        assert_eq!(std::fs::read(folder.path("b.bin")).unwrap(), bytes, "{format}");
    }
    assert_error(output("a", "cs16", real(&[])), "use the format ri16_le");
    assert_error(output("a", "cs12", real(&[])), "there is no format \"cs12\"");
}

#[test]
fn offsets_and_line_headers_are_skipped() {
    let folder = Folder::new();
    for (tokens, length) in [(50_000, 3), (3, 1000)] {
        let values = ramp(tokens * length);
        let lines = values.chunks(length).flat_map(|line| [b"hdr".to_vec(), floats(line)].concat());
        let file = folder.file("a.rf32", b"start".iter().copied().chain(lines).collect::<Vec<_>>());
        let file = ReadOptions { shape: Some(vec![length]), offset: 5, line_header: 3, ..file };
        assert_eq!(read(&file), (vec![tokens, length], values));
        assert_eq!(read(&ReadOptions { axis: 1, ..file.clone() }).1[..3], [0.0, length as f32, 2.0 * length as f32]);
        assert_refused(&ReadOptions { offset: 4, ..file.clone() }, "ends in part of a token: 1 of");
        assert_refused(&ReadOptions { offset: 1 << 40, ..file }, "check `offset`");
    }
    assert_refused(&folder.file("a.CS16", [0; 10]), "ends in part of a sample: 2 of 4 bytes, after 2 whole ones");
}

#[test]
fn wav_encodings_read() {
    let cases: [(u16, u16, &[u8], [f32; 2]); 6] = [
        (1, 1, &[0, 192], [-1.0, 0.5]),
        (1, 3, &[0, 0, 0x80, 0, 0, 0x20], [-1.0, 0.25]),
        (1, 5, &[0, 0, 0, 0, 0xc0, 0, 0, 0, 0, 0x40], [-0.5, 0.5]),
        (3, 4, &floats(&[2.5, -0.1]), [2.5, -0.1]),
        // The ends of the tables in G.711.
        (6, 1, &[0xaa, 0x55], [32256.0 / 32768.0, -8.0 / 32768.0]),
        (7, 1, &[0x00, 0xfe], [-32124.0 / 32768.0, 8.0 / 32768.0]),
    ];
    let folder = Folder::new();
    for (code, bytes, data, values) in cases {
        assert_eq!(read(&folder.file("a.wav", wav(code, 1, bytes, data.len() as u32, data))), (vec![2], values.into()));
    }
    assert_refused(&folder.file("a.wav", wav(2, 1, 256, 0, &[])), "convert them to PCM");
    assert_refused(&folder.file("a.wav", wav(1, 0, 2, 0, &[])), "0 channels");
    assert_refused(&folder.file("a.wav", wav(1, 1, 2, 100, &[0; 8])), "claims 50 values in 100 bytes, but only 8");
    assert_eq!(read(&folder.file("a.wav", wav(1, 2, 2, u32::MAX, &[0; 8]))).0, [2, 2]);
}

#[test]
fn iq_pairs_channels_and_the_rate_follows() {
    let folder = Folder::new();
    let stream = |channels, iq| {
        let file = ReadOptions { iq, ..folder.file("a.wav", wav(1, channels, 2, 16, &[0; 16])) };
        Input::open(&file).map(|input| input.stream_type().clone())
    };
    assert_eq!(stream(2, false), Ok(at(8000.0, real(&[2]))));
    assert_eq!(stream(2, true), Ok(at(8000.0, complex(&[]))));
    assert_eq!(stream(4, true), Ok(at(8000.0, complex(&[2]))));
    assert_error(stream(1, true), "`iq` pairs up the channels, but there are 1");
}

#[test]
fn wav_keeps_every_value_by_default_and_reports_clipping_to_integers() {
    let folder = Folder::new();
    let (path, values) = (folder.path("a.wav"), [0.25, -1.0, 1.0, 1.5, -7.0]);
    for (format, bits) in [("", None), ("wav16", Some(16)), ("ri16_le", Some(16)), ("wav24", Some(24))] {
        let written = write(&output(&path, format, at(44_100.0, real(&[]))).unwrap(), &values);
        let expected = bits.map_or(values, |bits| values.map(|value| value.clamp(-1.0, 1.0 - 2f32.powi(1 - bits))));
        assert_eq!(read(&ReadOptions::path(&path)).1, expected);
        assert_eq!(written[0].warnings.concat().starts_with("2 values were outside"), bits.is_some());
        let bytes = std::fs::read(&path).unwrap();
        assert_eq!((written[0].bytes, &bytes[4..8]), (bytes.len() as u64, &(bytes.len() as u32 - 8).to_le_bytes()[..]));
    }
    let written = write(&output(&path, "", at(1000.4, complex(&[]))).unwrap(), &ramp(4));
    assert_eq!(written[0].warnings, ["WAV holds whole rates only, so 1000.4 became 1000"]);
    assert_eq!(Input::open(&ReadOptions::path(&path)).unwrap().stream_type(), &at(1000.0, real(&[2])));
    assert_error(output(&path, "", real(&[])), "set `rate`");
    assert_error(output(&path, "", at(1.0, real(&[2, 2]))), "`split` them");
}

#[test]
#[ignore = "writes 4 GiB"]
fn wav_past_4_gib_becomes_rf64() {
    let folder = Folder::new();
    let writer = output(folder.path("a.wav"), "", at(8000.0, real(&[]))).unwrap().create(None).unwrap();
    let (piece, tokens) = (ramp(1 << 20), 1025 << 20);
    (0..1025).for_each(|i| writer.write(i << 20, &piece, &mut []).unwrap());
    commit(writer, tokens);
    let input = Input::open(&ReadOptions::path(folder.path("a.wav"))).unwrap();
    let mut last = [0.0];
    input.reader().unwrap().read(tokens - 1, &mut last, &mut []).unwrap();
    assert_eq!((input.tokens(), last.last()), (Some(tokens), piece.last()));
}

#[test]
fn sigmf_is_written_and_read_by_either_name() {
    let folder = Folder::new();
    for (format, datatype) in [("", "cf32_le"), ("cs16", "ci16_le")] {
        let output = output(folder.path("a.sigmf-meta"), format, at(2.4e6, complex(&[2]))).unwrap();
        assert_eq!(output.paths(), [folder.path("a.sigmf-data"), folder.path("a.sigmf-meta")]);
        write(&output, &[0.5, -0.5, 0.25, 0.0]);
        let meta = std::fs::read_to_string(folder.path("a.sigmf-meta")).unwrap();
        assert!(meta.contains(&format!("\"core:datatype\": \"{datatype}\"")), "{meta}");
        for name in ["a.sigmf-meta", "a.sigmf-data", "a.sigmf"] {
            let file = ReadOptions::path(folder.path(name));
            assert_eq!(read(&file).1, [0.5, -0.5, 0.25, 0.0]);
            assert_eq!(Input::open(&file).unwrap().stream_type(), output.stream_type());
        }
    }
}

#[test]
fn sigmf_metadata_is_checked() {
    let folder = Folder::new();
    let meta = |global: &str| {
        let captures = r#"[{"core:sample_start": 0, "core:header_bytes": 1}]"#;
        folder.file("B.SIGMF-META", format!("\u{feff}{{\"global\": {{{global}}},\r\n\"captures\": {captures}}}"))
    };
    assert_refused(&meta(r#""core:datatype": "ri8""#), "B.SIGMF-DATA is missing");
    folder.file("B.SIGMF-DATA", [9, 64, 32, 9]);
    assert_eq!(read(&meta(r#""core:datatype": "ri8", "core:trailing_bytes": 1"#)).1, [0.5, 0.25]);
    assert_refused(&meta(r#""core:datatype": "ci8""#), "part of a sample");
    assert_refused(&meta(r#""core:datatype": "ri8", "core:num_channels": -1"#), "not a count");
    assert_refused(&meta(""), "core:datatype is null");
    assert_refused(&meta(&format!("\"a\": {}", "[".repeat(100_000))), "not valid JSON");
}
