//! Damages good files at random. Each must then be refused with a message, or read the same in any pieces.

use fastrand::Rng;
use gedae_files::{FileError, Input, ReadOptions};

use crate::fixtures::*;

fn seeds() -> Vec<(&'static str, &'static str, Vec<u8>)> {
    let planes = [v5::element(v5::INT8, &[1; 6]), v5::element(v5::SINGLE, &floats(&ramp(6)))];
    let numbers = |name| v5::matrix(name, v5::DOUBLE_CLASS | v5::COMPLEX, &[2, 3], &planes);
    let record = v5::structure("s", &[("a", v5::numbers("", &[1, 1], &[1.0])), ("z", numbers(""))]);
    let ds64 = [&b"RF64\xff\xff\xff\xffWAVEds64\x1c\0\0\0"[..], &[0; 8], &12u64.to_le_bytes(), &[0; 12]].concat();
    let sigmf = r#"{"global":{"core:datatype":"ci16_be","core:num_channels":2,"core:sample_rate":1e3,
        "core:trailing_bytes":4},"captures":[{"core:header_bytes":4}]}"#;
    vec![
        ("a.npy", "", npy("<c8", false, &[2, 3], &floats(&ramp(12)))),
        ("a.npy", "", npy(">i2", true, &[2, 3, 4], &[7; 999])),
        ("a.mat", "", v5::file(&[numbers("z")])),
        ("a.mat", "s.z", v5::file(&[v5::compressed(&record), numbers("z")])),
        ("a.mat", "s.z", v5::file(&[record])),
        ("a.mat", "", mat_v4()),
        ("a.wav", "", wav(1, 2, 3, 12, &[5; 12])),
        ("a.wav", "", [&ds64, &wav(3, 1, 4, u32::MAX, &[5; 12])[12..]].concat()),
        ("a.sigmf-meta", "", sigmf.into()),
        ("a.csv", "", "Title\r\n\"é\";b\r\n1,5;2\r\n3;4e-1\r\n".into()),
        ("a.csv", "", "# x\n1,5\n2,7\n(1+2j),−3\n".into()),
        ("a.csv", "b", "a b\n1 2\n3 4\n".into()),
    ]
}

fn damage(bytes: &mut Vec<u8>, random: &mut Rng) {
    const WORDS: [&[u8]; 10] = [
        &[0; 4],
        &[0xff; 4],
        &[0xff, 0xff, 0xff, 0x7f],
        &[1, 0, 0, 0],
        b"0",
        b",",
        b"\n",
        b"\"",
        b"18446744073709551615",
        "é".as_bytes(),
    ];
    let at = random.usize(..=bytes.len());
    let word = WORDS[random.usize(..WORDS.len())];
    let (removed, added) = match random.usize(..12) {
        0 => (bytes.len(), Vec::new()),
        1 => (random.usize(1..=8), Vec::new()),
        2 => (0, bytes[random.usize(..=at)..at].to_vec()),
        3 | 4 => (0, word.to_vec()),
        5..=7 => (word.len(), word.to_vec()),
        8 | 9 => (1, vec![random.u8(..20)]),
        _ => (1, vec![random.u8(..)]),
    };
    bytes.splice(at..(at + removed).min(bytes.len()), added);
}

fn read_twice(options: &ReadOptions) -> Result<(), FileError> {
    let input = Input::open(options)?;
    let (whole, pieces) = (input.read_all_f64()?, read_pieces(&input, 6, true)?);
    assert_eq!(whole.len(), pieces.len());
    assert!(whole.iter().zip(&pieces).all(|(&a, &b)| a as f32 == b || (a.is_nan() && b.is_nan())));
    Ok(())
}

fn fuzz(rounds: u64) {
    let folder = Folder::new();
    folder.file("a.sigmf-data", [3; 40]);
    for (name, chosen, seed) in seeds() {
        read_twice(&variable(chosen, &folder.file(name, &seed))).unwrap();
        let mut refused = 0;
        for round in 0..rounds {
            let (mut bytes, mut random) = (seed.clone(), Rng::with_seed(round));
            (0..=random.usize(..3)).for_each(|_| damage(&mut bytes, &mut random));
            // Some file systems flush a file that is overwritten, which is slow.
            std::fs::remove_file(folder.path(name)).unwrap();
            let mut options = variable(chosen, &folder.file(name, &bytes));
            match random.usize(..6) {
                0 => options.axis = -1,
                1 => options.rank = Some(random.usize(..3)),
                2 => options.iq = true,
                _ => {}
            }
            let outcome = std::panic::catch_unwind(|| read_twice(&options));
            refused +=
                u64::from(outcome.unwrap_or_else(|_| panic!("{options:?} on b\"{}\"", bytes.escape_ascii())).is_err());
        }
        assert!(0 < refused && refused < rounds, "{name}: {refused} of {rounds} were refused");
    }
}

#[test]
fn damaged_files_never_panic() {
    fuzz(1000);
}

#[test]
#[ignore = "takes minutes"]
fn damaged_files_never_panic_at_length() {
    fuzz(200_000);
}
