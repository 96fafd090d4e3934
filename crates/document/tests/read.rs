use gedae_document::{Diagnostic, Document, MAX_FILE_BYTES, Span, Value};

const FULL: &str = r#"// A comment.
Graph(
    version: 1,
    params: { "bins": 2048, "half": "=bins / 2", "tiny": 0.1 /* after */, "on": true },
    boxes: {
        "raw": read(path: r"C:\in.npy"), // why
        "v1.5": constant(shape: ["=bins", [1, -2e3]]),
        "match": multiply( ) // last
    },
    wires: ["raw.out -> match.x -> v1.5", "v1.5->match.y"],
    partitions: { "range": ["raw", "match"] },
    map: { "range": "0-3,6" },
    strips: { "range": (rows: 4, tile: [32, 16]) },
    layout: { "raw": (40, -80.5) },
) // end"#;

fn errors(text: &str) -> Vec<String> {
    let problems = Document::parse(text).map_or_else(|error| vec![error], |document| document.problems().to_vec());
    problems.iter().map(Diagnostic::to_string).collect()
}

#[test]
fn every_part_is_read_with_its_place() {
    for text in [FULL.to_owned(), format!("\u{feff}{}", FULL.replace('\n', "\r\n"))] {
        let document = Document::parse(text.as_str()).unwrap();
        let at = |span: Span| &text[span.range()];
        assert!(document.problems().is_empty(), "{:?}", document.problems());
        let tiny = &document.params()[2].value;
        assert_eq!((&tiny.value, at(tiny.span)), (&Value::Number(0.1), "0.1"));
        let half = &document.params()[1].value;
        assert_eq!(at(document.source().span_in_string(half.span, 1..5)), "bins");

        let [raw, constant, multiply] = document.boxes() else { panic!("three boxes") };
        assert_eq!(raw.argument("path").unwrap().as_text(), Some(r"C:\in.npy"));
        assert_eq!((at(multiply.kind.span), at(multiply.span)), ("multiply", r#""match": multiply( )"#));
        assert_eq!(document.source().line_column(multiply.kind.span.start), (8, 18));
        assert_eq!(at(document.item_spans(constant.arguments[0].value.span)[1]), "[1, -2e3]");

        let links: Vec<_> = document.links().iter().map(|link| (at(link.from.span()), at(link.to.span()))).collect();
        assert_eq!(links, [("raw.out", "match.x"), ("match", "v1.5"), ("v1.5", "match.y")]);
        assert_eq!(document.links()[1].to.port, None);
        assert_eq!(*document.partitions()[0].boxes[1], "match");
        assert_eq!(*document.map()[0].spes, "0-3,6");
        assert_eq!(document.strips()[0].tile.as_deref(), Some(&[32, 16]));
        assert_eq!(document.layout()[0].position, [40.0, -80.5]);
    }
}

#[test]
fn every_mistake_of_form_is_reported_at_once() {
    let text = r#"Graph(
wirse: [],
boxes: { "a": fft(), "a": window(kind: hann), "b": fft },
wires: ["a ->"],
strips: { "p": (row: 1, buffers: 0) })"#;
    let expected = [
        "2:1: unknown field `wirse` (did you mean `wires`?)",
        "3:22: there is already a box named `a` (the first is on line 3; rename or remove one of them)",
        r#"3:40: in box "a": expected a number, a bool, a string or a list (write "hann" for text, or "=hann" for a param)"#,
        r#"3:52: in box "b": expected a kind of box and its arguments (for example `fft()`)"#,
        r#"4:9: a wire needs a box at each end of each `->` (for example "a -> b -> c.y")"#,
        "5:17: unknown field `row` (did you mean `rows`?)",
        "5:34: expected a whole number of at least 1 (for example `1`)",
    ];
    assert_eq!(errors(text), expected);
    assert_eq!(Document::parse(text).unwrap().boxes().len(), 2);
}

#[test]
fn unreadable_files_name_the_cause() {
    let cases = [
        (" // nothing\n".to_owned(), "2:1: the file is empty"),
        ("Graph(\n  version: 2, later: 1)".into(), "2:12: this file is version 2"),
        ("Graph(boxes: {\n\"é\": fft() \"b\": fft() })".into(), "2:12: expected a comma"),
        ("Graph(boxes: { a: fft() })".into(), "1:16: a name in `{ }` needs double quotes"),
        ("Graph(boxes: {".into(), "1:15: the file ends too early"),
        (r#"Graph(params: {"p": "C:\data"})"#.into(), "unknown escape"),
        ("Target(spes: 8)".into(), "1:1: this is not a graph"),
        (format!("Graph(params: {{\"p\": {}", "[".repeat(100_000)), "nested more than 16 deep"),
        ("a(b:".repeat(100_000), "nested more than 16 deep"),
        (" ".repeat(MAX_FILE_BYTES + 1), "16 MiB at most"),
    ];
    for (text, expected) in cases {
        let error = Document::parse(text).unwrap_err().to_string();
        assert!(error.contains(expected), "{error} lacks {expected}");
    }
}

#[test]
fn mangled_files_never_panic_and_point_into_the_text() {
    let pieces =
        ["(", ")", "[", "]", "{", "}", ",", ":", "\"", "\\", "//", "/*", "*/", "->", ".", "..", "é", "r#", "\n"];
    let pieces = [&pieces[..], &["Some", "None", "'", "b", "1e999", "#![enable(implicit_some)]", "\u{feff}"]].concat();
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..3000 {
        let mut text = FULL.to_owned();
        for _ in 0..random.usize(1..4) {
            let start = text.floor_char_boundary(random.usize(..text.len()));
            let end = text.floor_char_boundary(start + random.usize(..4));
            text.replace_range(start..end, pieces[random.usize(..pieces.len())]);
        }
        let problems = Document::parse(text.as_str()).map_or_else(|error| vec![error], |read| read.problems().to_vec());
        for problem in problems {
            assert!(text.get(problem.span.unwrap().range()).is_some(), "{problem} in {text}");
        }
        // Whatever can be read is printed again byte for byte, and an edit that is refused says why.
        let Ok(mut document) = Document::parse(text.as_str()) else { continue };
        document.edit(|_| {}).unwrap();
        assert_eq!(document.text(), text);
        let edited = document.edit(|draft| {
            draft.remove_boxes(["raw"]);
            draft.add_box("new", "fft", []);
            draft.connect("match", "new");
            draft.set_param("more", 1);
        });
        assert!(edited.as_ref().err().is_none_or(|refusal| refusal.span.is_none()), "{edited:?} from {text}");
    }
}
