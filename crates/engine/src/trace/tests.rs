use super::*;

/// Two SPEs run ten strips each: 100 ns to get 800 bytes, 300 ns to fire, and 10 ns between strips.
fn sample(capacity: usize) -> Trace {
    let step =
        |kind, boxes: &[&str], flops| Step { stage: 0, kind, boxes: boxes.iter().map(|&b| b.into()).collect(), flops };
    let steps = vec![step(Kind::Get, &["=1+1"], 0.0), step(Kind::Fire, &["<b>", "fft"], 3000.0)];
    let recorder = |spe| {
        let mut recorder = Recorder::new(spe, 2, capacity);
        for strip in 0..10 {
            let start = strip * 410;
            recorder.record(0, strip, start..start + 100, 800);
            recorder.record(1, strip, start + 100..start + 400, 0);
        }
        recorder
    };
    Trace::new(vec!["range".into()], steps, vec![recorder(0), recorder(1)], 2)
}

fn exported(trace: &Trace, format: Format) -> String {
    let mut bytes = Vec::new();
    trace.write(format, &mut bytes).unwrap();
    String::from_utf8(bytes).unwrap()
}

#[test]
fn the_summary_adds_up() {
    let summary = sample(100).summary();
    let stage = &summary.stages[0];
    assert_eq!((stage.spes, stage.strips, stage.firings, stage.bytes), (2, 20, 40, 16_000));
    assert!((stage.seconds - 4.09e-6).abs() < 1e-15);
    assert!((summary.overhead - 90.0 / 4090.0).abs() < 1e-12);
    assert!((summary.gflops - 60_000.0 / 4090.0).abs() < 1e-9);
    assert!(
        summary.limit.contains("75.0% of that is computing, most of all in <b> + fft (fused)"),
        "{}",
        summary.limit
    );
}

#[test]
fn a_full_buffer_keeps_exact_totals_and_marks_where_events_end() {
    let (whole, cut) = (sample(100), sample(4));
    assert_eq!(cut.totals, whole.totals);
    assert_eq!((cut.events.len(), cut.events_until_ns, whole.events_until_ns), (8, Some(820), None));
    assert!(cut.caption().contains("the first 820 ns of 4.09 µs"));
}

#[test]
fn names_stay_text_in_every_format() {
    let trace = sample(100);
    let csv = exported(&trace, Format::Csv);
    assert!(csv.starts_with("spe,stage,box,event,strip,start_ns,end_ns,bytes"));
    assert_eq!(csv.lines().nth(1), Some("0,range,'=1+1,get,0,0,100,800,measured"));

    let json: serde_json::Value = serde_json::from_str(&exported(&trace, Format::Perfetto)).unwrap();
    let slices: Vec<_> = json["traceEvents"].as_array().unwrap().iter().filter(|event| event["ph"] == "X").collect();
    assert_eq!((slices.len(), slices[1]["name"].as_str()), (40, Some("fire <b> + fft (fused)")));

    for rows in [Rows::Spes, Rows::Boxes] {
        let svg = exported(&trace, Format::Svg(rows));
        assert!(svg.contains("&lt;b&gt; + fft") && !svg.contains("<b>"));
    }
}

#[test]
fn steps_that_read_the_same_are_one_line() {
    let step = |flops| Step { stage: 0, kind: Kind::Fire, boxes: vec!["sum".into()], flops };
    let mut recorder = Recorder::new(0, 2, 10);
    recorder.record(0, 0, 0..10, 0);
    recorder.record(1, 0, 10..30, 0);
    let trace = Trace::new(vec!["sum".into()], vec![step(100.0), step(500.0)], vec![recorder], 1);
    let steps = &trace.summary().stages[0].steps;
    assert_eq!((steps.len(), steps[0].total.ns, steps[0].flops, trace.events[1].step), (1, 30, 600.0, 0));
}
