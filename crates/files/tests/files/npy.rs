use gedae_files::{Input, ReadOptions, first_non_finite};

use crate::fixtures::*;

#[test]
fn every_numeric_type_reads_unscaled_in_both_byte_orders() {
    let cases: [(&str, &[u8], f32); 13] = [
        ("b1", &[1], 1.0),
        ("u1", &[200], 200.0),
        ("i1", &[200], -56.0),
        ("u2", &60_000u16.to_le_bytes(), 60_000.0),
        ("i2", &(-300i16).to_le_bytes(), -300.0),
        ("u4", &4_000_000_000u32.to_le_bytes(), 4e9),
        ("i4", &(-70_000i32).to_le_bytes(), -70_000.0),
        ("u8", &u64::MAX.to_le_bytes(), 2f32.powi(64)),
        ("i8", &(-5_000_000_000i64).to_le_bytes(), -5e9),
        ("f2", &[0x00, 0xbe], -1.5),
        ("f2", &[0x01, 0x00], 2f32.powi(-24)),
        ("f4", &0.1f32.to_le_bytes(), 0.1),
        ("f8", &0.1f64.to_le_bytes(), 0.1),
    ];
    let folder = Folder::new();
    for (descr, bytes, value) in cases {
        for (order, bytes) in [('<', bytes.to_vec()), ('>', bytes.iter().copied().rev().collect())] {
            let file = folder.file("a.npy", npy(&format!("{order}{descr}"), false, &[3], &bytes.repeat(3)));
            assert_eq!(read(&file), (vec![3], vec![value; 3]), "{order}{descr}");
        }
    }
}

#[test]
fn a_constant_keeps_its_shape_and_double_precision() {
    let values = [0.1f64, 1e300, -3.0, 4.0];
    let folder = Folder::new();
    let file = folder.file("a.npy", npy("<c16", false, &[2, 1], &values.map(f64::to_le_bytes).concat()));
    let input = Input::open_whole(&file).unwrap();
    assert_eq!((input.tokens(), input.stream_type()), (Some(1), &complex(&[2, 1])));
    assert_eq!(*input.read_all_f64().unwrap(), values);
}

/// The place in the file of each element of the stream, worked out one index at a time.
fn places(shape: &[usize], fortran: bool, axis: usize) -> Vec<usize> {
    let stride = |i: usize| if fortran { &shape[..i] } else { &shape[i + 1..] }.iter().product::<usize>();
    let order = [axis].into_iter().chain((0..shape.len()).filter(|&i| i != axis));
    order.fold(vec![0], |places, i| {
        places.iter().flat_map(|&at| (0..shape[i]).map(move |n| at + n * stride(i))).collect()
    })
}

#[test]
fn any_axis_can_be_time_in_either_order() {
    let folder = Folder::new();
    let shapes: [&[usize]; 8] =
        [&[5], &[1, 7], &[0, 3], &[19, 300], &[300, 2], &[3, 20_000], &[4, 3, 600], &[2, 9, 1, 11, 3]];
    for shape in shapes {
        let count: usize = shape.iter().product();
        for (descr, parts, fortran) in [("<f4", 1, false), ("<c8", 2, true), (">c16", 2, false), (">f8", 1, true)] {
            let values = ramp(count * parts);
            let wide = values.iter().flat_map(|&value| f64::from(value).to_be_bytes()).collect();
            let file =
                folder.file("a.npy", npy(descr, fortran, shape, &if descr < ">" { floats(&values) } else { wide }));
            for axis in 0..if count == 0 { 1 } else { shape.len() } {
                let (found, values) = read(&ReadOptions { axis: axis as isize, ..file.clone() });
                assert_eq!(found, [&shape[axis..=axis], &shape[..axis], &shape[axis + 1..]].concat());
                let expected = places(shape, fortran, axis).into_iter().flat_map(|at| at * parts..(at + 1) * parts);
                assert!(values.iter().map(|&value| value as usize).eq(expected), "{shape:?} {descr} axis {axis}");
            }
        }
    }
}

#[test]
fn long_transposed_files_read_in_fixed_memory_forwards_and_backwards() {
    let (rows, length) = (100, 45_000);
    let folder = Folder::new();
    let mut file = folder.file("a.npy", npy("<f4", false, &[rows, length], &floats(&ramp(rows * length))));
    file.axis = -1;
    let once = Input::open(&file).unwrap().resident_bytes();
    file.paths.push(folder.path("a.npy"));
    let input = Input::open(&file).unwrap();
    assert!(input.resident_bytes() == once && once <= 16 << 20);
    for backwards in [false, true] {
        let values = read_pieces(&input, 100_003, backwards).unwrap();
        assert!(
            values.iter().enumerate().step_by(7).all(|(i, &x)| x as usize == i % rows * length + i / rows % length)
        );
    }
}

#[test]
fn rank_folds_the_leading_axes_into_time() {
    let folder = Folder::new();
    let file = folder.file("a.npy", npy("<f4", false, &[2, 3, 4], &floats(&ramp(24))));
    for (rank, shape) in [(0, vec![24]), (1, vec![6, 4]), (3, vec![1, 2, 3, 4])] {
        assert_eq!(read(&ReadOptions { rank: Some(rank), ..file.clone() }), (shape, ramp(24)));
    }
    assert_refused(&ReadOptions { rank: Some(4), ..file.clone() }, "`rank` is 4, but the array is 2×3×4");
    assert_refused(&ReadOptions { axis: -4, ..file.clone() }, "`axis` is -4");
    assert_refused(&ReadOptions { axis: 1, rank: Some(1), ..file.clone() }, "leave one out");
    assert_refused(&ReadOptions { offset: 8, ..file.clone() }, "`offset` is for raw samples");
    assert_refused(&variable("x", &file), "`variable` is for MAT-files");
}

#[test]
fn a_list_is_read_end_to_end() {
    let folder = Folder::new();
    let mut list = folder.file("first é.NPY", npy("<f4", false, &[1, 2], &floats(&[0.0, 1.0])));
    list.paths.extend(folder.file("empty.npy", npy("<f4", false, &[0, 2], &[])).paths);
    list.paths.extend(folder.file("last.npy", npy("|u1", true, &[2, 2], &[2, 4, 3, 5])).paths);
    assert_eq!(read(&list), (vec![3, 2], ramp(6)));
    assert_eq!(Input::open(&list).unwrap().locate(2), (&*folder.path("last.npy"), 1));
    list.paths.extend(folder.file("odd.npy", npy("|u1", false, &[1, 3], &[0; 3])).paths);
    assert_refused(&list, "odd.npy: its tokens are real 3, but");
}

#[test]
fn bad_files_are_named() {
    let folder = Folder::new();
    for (bytes, words) in [
        (npy("<f4", false, &[4, 2], &[0; 31]), "claims 4×2 values in 32 bytes, but only 31"),
        (npy("<f4", false, &[usize::MAX, usize::MAX], &[]), "cut short"),
        (npy("<f4", false, &[0, 1 << 20, 1 << 20], &[]), "over the limit"),
        (npy("<f4", false, &[3, 0], &[]), "empty"),
        (npy("|u1", false, &[1; 6], &[0]), "the limit is 4 axes"),
        (npy("<U3", false, &[1], &[0; 12]), "not numbers"),
        (npy_with("{'descr': [('a', '<f4')], 'fortran_order': False, 'shape': (1,)}", &[]), "records"),
        (npy_with(&"(".repeat(60_000), &[]), "damaged"),
        (b"\x93NUMPY\x02\0\xff\xff\xff\xff".to_vec(), "over the limit"),
        (b"PK\x03\x04 archive".to_vec(), "numpy.savez"),
        (Vec::new(), "cut short"),
    ] {
        assert_refused(&folder.file("a.npy", bytes), words);
    }
    assert_refused(&ReadOptions::path(folder.path("absent.npy")), "absent.npy: there is no such file");
    assert_refused(&ReadOptions::path(folder.path("")), "it is a folder");
    assert_refused(&folder.file("a.iq", []), "set `format`");
    assert_refused(&ReadOptions::default(), "list of paths is empty");
}

#[test]
fn a_file_that_shrinks_fails_the_run() {
    let folder = Folder::new();
    let reader = Input::open(&folder.file("a.npy", npy("<f4", false, &[8], &[0; 32]))).unwrap().reader().unwrap();
    folder.file("a.npy", npy("<f4", false, &[8], &[0; 20]));
    assert_error(reader.read(0, &mut [0.0; 8], &mut []), "a.npy: the file shrank");
}

#[test]
fn what_is_written_is_what_numpy_saves() {
    let folder = Folder::new();
    for (stream, descr, shape) in [(real(&[]), "<f4", "(12,)"), (complex(&[3]), "<c8", "(2, 3)")] {
        write(&output(folder.path("a.npy"), "", stream).unwrap(), &ramp(12));
        let dict = format!("{{'descr': '{descr}', 'fortran_order': False, 'shape': {shape}, }}");
        assert_eq!(
            std::fs::read(folder.path("a.npy")).unwrap(),
            npy_with(&format!("{dict:117}\n"), &floats(&ramp(12)))
        );
    }
}

#[test]
fn the_first_nan_or_infinity_is_found() {
    let mut values = [f32::MAX, f32::MIN, 1e-45, -0.0].repeat(1000);
    assert_eq!(first_non_finite(&values), None);
    for (at, bad) in [(3999, f32::NEG_INFINITY), (1024, f32::NAN), (1023, f32::INFINITY), (0, -f32::NAN)] {
        values[at] = bad;
        assert_eq!(first_non_finite(&values), Some(at));
    }
}
