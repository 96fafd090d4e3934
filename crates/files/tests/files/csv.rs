use gedae_files::{Input, Output, ReadOptions};

use crate::fixtures::*;

#[test]
fn tables_read_as_people_save_them() {
    let folder = Folder::new();
    let expected = (vec![2, 2], vec![1.5, -2.0, 300.0, 0.25]);
    for text in [
        "1.5,-2\n3e2,.25",
        "\u{feff}1.5,-2\r\n300,0.25\r\n",
        "1.5,-2\r300,0.25\r",
        "Run 7, bench A\n\ntime (s),\"level, dB\"\n-,dB\n1.5, -2\n,\n\n+300 ,0.25\n\n",
        "sep=;\nZeit;Stärke\n1,5;-2\n300;0,250\n",
        "Title\t\na\tb\n1,5\t−2\n300\t0,25\n",
        "# a b\n 1.5  -2\n# a note, here\n300   0.25 \n",
        ",\"1.5\",\"-2\",\n,\"300\",\"0.25\",\n",
        "\"1,5\",-2\n300,\"0,25\"\n",
    ] {
        assert_eq!(read(&folder.file("a.CSV", text)), expected, "{text:?}");
    }
    let utf16: Vec<u8> = "\u{feff}a\tb\r\n1.5\t-2\r\n300\t0.25".encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_eq!(read(&folder.file("a.txt", utf16)), expected);
    assert_eq!(read(&folder.file("a.csv", b"\xb5s,V\n1.5,-2\n300,0.25")), expected);
}

#[test]
fn one_row_or_column_is_a_vector_and_may_be_complex() {
    let folder = Folder::new();
    for text in ["0,1,2", "level\n0\n1\n2\n", "Firmware 1.2\nchannel 1\n\n0\r\r\n1\r\r\n2\n\n\n"] {
        assert_eq!(read(&folder.file("a.csv", text)), (vec![3], ramp(3)));
    }
    let file = folder.file("a.csv", "1\n(1e+2-2.5e-1j)\n3 + 4i\n-5j");
    assert_eq!(read(&file), (vec![4], vec![1.0, 0.0, 100.0, -0.25, 3.0, 4.0, 0.0, -5.0]));
}

#[test]
fn two_columns_of_integers_are_read_where_they_cannot_be_fractions() {
    let folder = Folder::new();
    for text in ["a,b\n1,5\n2,25", "# a,b\n1,5\n2,25", "1,50\n2,7", "1,5\n2,-25", "1, 5\n2, 25"] {
        assert_eq!(read(&folder.file("a.csv", text)).0, [2, 2], "{text:?}");
    }
    assert_eq!(read(&variable("1,2", &folder.file("a.csv", "1,5\n2,25"))).1, [1.0, 5.0, 2.0, 25.0]);
}

#[test]
fn columns_are_chosen_by_heading_or_number() {
    let folder = Folder::new();
    let file = folder.file("a.csv", "rate,1000\nwhen,I,Q\n2020-01-01 10:00,1,2\n2020-01-01 10:01,3,4\n");
    assert_eq!(read(&variable("Q", &file)), (vec![2], vec![2.0, 4.0]));
    assert_eq!(read(&variable("Q, I", &file)).1, [2.0, 1.0, 4.0, 3.0]);
    assert_eq!(read(&variable("3", &file)).1, [2.0, 4.0]);
    assert_refused(&variable("X", &file), r#"one of ["when", "I", "Q"]"#);
    assert_refused(&file, "choose columns with `variable`");
}

#[test]
fn nothing_is_dropped_or_guessed() {
    let folder = Folder::new();
    for (text, words) in [
        ("a,b\r\n1,2\r\n\r\n3,x\r\n", "line 4: \"x\" in column 2 is not a number"),
        ("1,2\n3\n4,5", "line 2: the first row of numbers has 2 cells, but this has 1"),
        ("1,2\n3,\n4,5", "line 2"),
        ("a,b\n1,2o\n3,4", "line 2: \"2o\""),
        ("a,b\n1,2o\nx,y\n3,4", "line 2: \"2o\""),
        ("(1.5)\n3", "line 1: \"(1.5)\""),
        ("level\nN/A\n3", "line 2: \"N/A\""),
        ("1\n#DIV/0!\n3", "line 2: \"#DIV/0!\""),
        ("1,234\t2\n3\t4", "\"1,234\" may be a fraction or thousands"),
        ("1.234;2,5\n3;4", "both \"1.234\" and \"2,5\""),
        ("level\n1,5\n2,25", "decimal comma"),
        ("0,05\n-1,25", "decimal comma"),
        ("1,5\n2,25", "decimal comma"),
        ("1,50E-03\n2,25E+00", "decimal comma"),
        ("about 1.5\n3", "line 1: \"about 1.5\""),
        ("level\n1.5 volts\n3", "line 2: \"1.5 volts\""),
        ("1\r\n\r\n3", "line 3: the line above is empty"),
        ("level\n1\n\"\"\n3", "line 4: the line above is empty"),
        ("a,b\n", "no row of numbers"),
        ("", "no row of numbers"),
        ("PK\x03\x04\0\0", "not text"),
    ] {
        assert_refused(&folder.file("a.csv", text), words);
    }
}

#[test]
fn a_skipped_row_that_may_be_a_value_is_pointed_out() {
    let folder = Folder::new();
    let warnings = |options: &ReadOptions| Input::open(options).unwrap().warnings().collect::<String>();
    for (text, words) in [
        ("about 150\n3\n4", "a.csv: line 1: \"about 150\" is skipped as a heading"),
        ("level\n5 volts\n3\n4", "line 2: \"5 volts\" is skipped"),
        ("level\n\"\"\n3\n4", "line 3: the line above is empty"),
    ] {
        let file = folder.file("a.csv", text);
        assert!(warnings(&file).contains(words), "{text:?}");
        assert_eq!(read(&file).1, [3.0, 4.0]);
    }
    for text in ["3\n4", "ch1\n3", "Run 7\nlevel\n3", "# channel 1\n3", "channel 1,channel 2\n\n3.5,4"] {
        assert_eq!(warnings(&folder.file("a.csv", text)), "", "{text:?}");
    }
    assert_eq!(warnings(&variable("channel 1", &folder.file("a.csv", "channel 1\n3"))), "");
}

#[test]
fn a_long_table_is_judged_as_a_whole() {
    const ROWS: usize = 80_000;
    let folder = Folder::new();
    let ending_in = |row: fn(usize) -> String, last: &str| {
        folder.file("a.csv", (0..ROWS).map(|index| row(index) + "\r\n").collect::<String>() + last)
    };
    let values = read(&ending_in(|index| format!("{index}.0"), "1+2j")).1;
    assert!(values.into_iter().eq((0..ROWS).flat_map(|index| [index as f32, 0.0]).chain([1.0, 2.0])));
    assert_refused(&ending_in(|index| format!("{index}.0"), "x"), "line 80001: \"x\"");
    assert_refused(&ending_in(|index| format!("{index};0.5"), "1;2,5"), "both \"0.5\" and \"2,5\"");
    assert_refused(&ending_in(|index| format!("{index},50"), "1,25"), "decimal comma");
    assert_eq!(read(&ending_in(|index| format!("{index},50"), "1,7")).0, [ROWS + 1, 2]);
    let noted = ending_in(|index| format!("{index},\"on\ntwo lines\""), "");
    assert_eq!(read(&variable("1", &noted)).0, [ROWS]);
}

#[test]
fn written_numbers_read_back_exactly() {
    let folder = Folder::new();
    let values = [0.1, -2.0, 1e-30, f32::MAX, 16_777_215.0, 1.0 / 3.0];
    write(&output(folder.path("a.tsv"), "", complex(&[])).unwrap(), &values);
    let text = std::fs::read_to_string(folder.path("a.tsv")).unwrap();
    assert!(text.starts_with("0.1\t-2.0\n1e-30\t"), "{text}");
    assert_eq!(read(&folder.file("b.tsv", text)), (vec![3, 2], values.into()));
}

#[test]
fn detections_list_marked_cells_and_names_stay_text() {
    let folder = Folder::new();
    let output = Output::detections(folder.path("a.csv"), &[2, 3], &["=1+1".into(), "a,\"b\"".into()]).unwrap();
    let heading = "tick,row,col,'=1+1,\"a,\"\"b\"\"\"\n";
    write(&output, &[]);
    assert_eq!(std::fs::read_to_string(folder.path("a.csv")).unwrap(), heading);
    let cell = |i: u8| [f32::from([1, 5, 9].contains(&i)), i.into(), -0.5];
    let cells: Vec<f32> = (0..36).map(|at| cell(at / 18 * 6 + at % 6)[usize::from(at / 6 % 3)]).collect();
    write(&output, &cells);
    let rows = "0,0,1,1.0,-0.5\n0,1,2,5.0,-0.5\n1,1,0,9.0,-0.5\n";
    assert_eq!(std::fs::read_to_string(folder.path("a.csv")).unwrap(), format!("{heading}{rows}"));
}
