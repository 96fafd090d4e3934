use gedae_files::{Input, Output, ReadOptions, WriteOptions};

use crate::fixtures::v5::*;
use crate::fixtures::*;

#[test]
fn complex_planes_of_different_types_are_transposed_and_interleaved() {
    let planes = [element(INT8, &[1, 4, 2, 5, 3, 0xfa]), element(SINGLE, &floats(&[0.1, 0.4, 0.2, 0.5, 0.3, 0.6]))];
    let plain = matrix("z", DOUBLE_CLASS | COMPLEX, &[2, 3], &planes);
    let expected = [1.0, 0.1, 2.0, 0.2, 3.0, 0.3, 4.0, 0.4, 5.0, 0.5, -6.0, 0.6];
    let folder = Folder::new();
    let mut list = folder.file("a.mat", file(&[compressed(&plain)]));
    list.paths.extend(folder.file("b.mat", file(&[plain])).paths);
    assert_eq!(read(&list), (vec![4, 3], expected.repeat(2)));
}

#[test]
fn version_4_reads() {
    let folder = Folder::new();
    assert_eq!(read(&folder.file("a.mat", mat_v4())), (vec![2, 2], vec![1.0, -1.0, 3.0, -3.0, 2.0, -2.0, 4.0, -4.0]));
}

#[test]
fn a_row_or_a_column_is_a_vector_unless_rank_is_given() {
    let folder = Folder::new();
    let both = folder.file("a.mat", file(&[numbers("row", &[1, 3], &ramp(3)), numbers("column", &[3, 1], &ramp(3))]));
    assert_eq!(read(&variable("row", &both)).0, [3]);
    assert_eq!(Input::open_whole(&variable("column", &both)).unwrap().stream_type(), &real(&[3]));
    assert_eq!(read(&ReadOptions { rank: Some(1), ..variable("row", &both) }).0, [1, 3]);
    assert_refused(&both, "it holds 2 variables; set `variable` to one of row (1×3), column (3×1)");
    assert_refused(&variable("rows", &both), "no variable \"rows\"");
}

#[test]
fn fields_of_nested_structs_are_found() {
    let inner = structure("", &[("none", element(14, &[])), ("fp", numbers("", &[1, 2], &[7.0, 8.0]))]);
    let data = structure("data", &[("first", numbers("", &[1, 1], &[1.0])), ("inner", inner)]);
    let folder = Folder::new();
    for stored in [compressed(&data), data] {
        let file = folder.file("a.mat", file(&[stored]));
        assert_eq!(read(&variable("data.inner.fp", &file)).1, [7.0, 8.0]);
        assert_eq!(read(&variable("data.first", &file)).1, [1.0]);
        assert_refused(&file, "is a struct; set `variable` to one of data.first, data.inner");
        assert_refused(&variable("data.inner.fq", &file), "\"data.inner\" has no field \"fq\"");
        assert_refused(&variable("data.first.x", &file), "is not a struct");
        assert_refused(&variable("data.inner.none", &file), "is empty");
    }
}

#[test]
fn what_is_not_read_says_what_to_do() {
    let whole = file(&[numbers("a", &[2, 2], &ramp(4))]);
    let folder = Folder::new();
    for (bytes, words) in [
        (format!("{:124}\0\x02IM", "MATLAB 7.3").into_bytes(), "save it again with -v7"),
        (file(&[matrix("s", 5, &[2, 2], &[])]), "save full(s)"),
        (file(&[matrix("c", 1, &[2, 2], &[])]), "cell array"),
        (file(&[matrix("t", 4, &[1, 2], &[])]), "is text"),
        (file(&[matrix("s", 2, &[1, 2], &[])]), "array of structs"),
        (file(&[numbers("a", &[2, 3], &ramp(4))]), "disagrees with its shape"),
        (file(&[matrix("a", DOUBLE_CLASS, &[1 << 30, 1], &[vec![1, 0, 0, 0, 0, 0, 0, 0x40]])]), "claims more"),
        (file(&[]), "no variable"),
        (whole[..whole.len() - 8].to_vec(), "cut short"),
        (whole[..100].to_vec(), "cut short"),
        (b"1.0 2.0\n".to_vec(), "not a binary MAT-file"),
    ] {
        assert_refused(&folder.file("a.mat", bytes), words);
    }
}

#[test]
fn opening_reads_only_the_header_and_the_run_checks_the_rest() {
    let mut bytes = file(&[compressed(&numbers("a", &[300, 1000], &ramp(300_000)))]);
    *bytes.last_mut().unwrap() ^= 1;
    let folder = Folder::new();
    let input = Input::open(&folder.file("a.mat", bytes)).unwrap();
    assert!((1_200_000..1_201_000).contains(&input.resident_bytes()));
    assert_error(input.reader(), "does not inflate");
    folder.file("a.mat", file(&[numbers("a", &[2, 2], &ramp(4))]));
    assert_error(input.reader(), "changed after");
    folder.file("a.mat", file(&[matrix("a", DOUBLE_CLASS, &[300, 1000], &[element(INT8, &[0; 300_000])])]));
    assert_error(input.reader(), "changed after");
}

#[test]
fn what_is_written_reads_back() {
    let folder = Folder::new();
    let path = folder.path("a.mat");
    for (stream, shape) in [(real(&[]), vec![5]), (real(&[3]), vec![0, 3]), (complex(&[3, 7]), vec![5, 3, 7])] {
        let values = ramp(shape[0] * stream.token_scalars() as usize);
        write(&output(&path, "", stream).unwrap(), &values);
        assert_eq!(read(&variable("data", &ReadOptions::path(&path))), (shape, values));
    }
    // Several times what is transposed at once.
    let values = ramp(2 * 701 * 1001);
    write(&output(&path, "", complex(&[1001])).unwrap(), &values);
    assert!(
        Input::open(&ReadOptions::path(&path)).unwrap().read_all_f64().unwrap().iter().map(|x| *x as f32).eq(values)
    );
    assert_error(output(&path, "", real(&[1024])).unwrap().create(Some(1 << 19)), "2 GiB");
    let named = WriteOptions { variable: Some("1st".into()), ..WriteOptions::default() };
    assert_error(Output::samples(&path, &named, real(&[])), "not a MATLAB name");
}
