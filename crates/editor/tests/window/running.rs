use std::fs;
use std::path::Path;

use egui::{Key, Pos2, pos2, vec2};
use gedae_document::Document;
use gedae_files::{Input, ReadOptions};
use gedae_primitives::Complex64;
use tempfile::TempDir;

use crate::driver::Driver;

/// The shipped SAR graph, on frames that are small enough to be quick.
fn small_sar(folder: &Path) -> Driver {
    let example = gedae::examples::ALL.iter().find(|example| example.name == "sar").unwrap();
    let mut document = Document::parse(example.text).unwrap();
    let sizes = [("pulses", 32), ("bins", 64), ("aperture", 16)];
    document.edit(|draft| sizes.into_iter().for_each(|(name, size)| draft.set_param(name, size))).unwrap();
    Driver::with_graph(folder, document.text())
}

fn values(path: &Path) -> Vec<f64> {
    Input::open_whole(&ReadOptions::path(path)).unwrap().read_all_f64().unwrap().to_vec()
}

/// Drops a wire from `after` on the empty canvas at `at`, and types the kind of box to put there.
fn extend(driver: &mut Driver, after: &str, at: Pos2, kind: &str) {
    driver.drag(driver.at(&format!("output {after}")), at);
    driver.enter(kind);
}

fn transform(values: &[Complex64], sign: f64) -> Vec<Complex64> {
    let turn = |k: usize, n: usize| Complex64::cis(sign * std::f64::consts::TAU * (k * n) as f64 / values.len() as f64);
    (0..values.len()).map(|k| values.iter().enumerate().map(|(n, value)| value * turn(k, n)).sum()).collect()
}

#[test]
fn the_sar_chain_is_drawn_from_nothing_and_gives_the_right_values() {
    const FRAMES: usize = 3;
    const PULSES: usize = 8;
    const BINS: usize = 16;
    let folder = TempDir::new().unwrap();
    let mut random = fastrand::Rng::with_seed(5);
    let samples: Vec<f32> = (0..2 * FRAMES * PULSES * BINS).map(|_| random.f32() - 0.5).collect();
    let (input, graph) = (folder.path().join("echoes.cf32"), folder.path().join("drawn.ron"));
    fs::write(&input, samples.iter().flat_map(|sample| sample.to_le_bytes()).collect::<Vec<_>>()).unwrap();

    let mut driver = Driver::new(folder.path(), None);
    driver.click("Start with New graph");
    driver.fill("New param", "pulses = 8");
    let cell = |column: f32, row: f32| pos2(230.0 + 210.0 * column, 120.0 + 160.0 * row);
    driver.drag(driver.at("palette read"), cell(0.3, 0.0));
    driver.fill("argument path", input.to_str().unwrap());
    driver.fill("argument shape", "pulses, 16");
    extend(&mut driver, "read", cell(1.0, 0.0), "window");
    driver.click("argument kind");
    driver.click("hamming");
    extend(&mut driver, "window", cell(2.0, 0.0), "fft");
    extend(&mut driver, "fft", cell(3.0, 0.0), "corner");
    extend(&mut driver, "corner_turn", cell(0.0, 1.0), "delay");
    extend(&mut driver, "delay", cell(1.0, 1.0), "concat");
    driver.drag(driver.at("output corner_turn"), driver.at("input concat.y"));
    extend(&mut driver, "concat", cell(2.0, 1.0), "fft");
    extend(&mut driver, "fft2", cell(3.0, 1.0), "multiply");
    driver.harness.hover_at(cell(2.0, 2.0));
    driver.enter("const");
    driver.enter("cis(0.1 * col^2)");
    driver.fill("argument shape", "2 * pulses");
    driver.drag(driver.at("output constant"), driver.at("box multiply"));
    extend(&mut driver, "multiply", cell(0.0, 3.0), "ifft");
    extend(&mut driver, "ifft", cell(1.0, 3.0), "slice");
    driver.fill("argument start", "pulses");
    extend(&mut driver, "slice", cell(2.0, 3.0), "write");
    driver.enter("focused.npy");
    assert!(driver.sees("complex 16×8") && !driver.sees("Problems ("));
    driver.command(Key::S);
    driver.enter(graph.to_str().unwrap());

    let mut fresh = Driver::new(folder.path(), Some(graph));
    fresh.click("Run");
    let hamming = |bin: usize| 0.54 - 0.46 * (std::f64::consts::TAU * bin as f64 / (BINS - 1) as f64).cos();
    let compressed: Vec<Vec<Complex64>> = samples
        .chunks(2 * BINS)
        .map(|pulse| {
            pulse
                .chunks(2)
                .enumerate()
                .map(|(bin, it)| Complex64::new(it[0].into(), it[1].into()) * hamming(bin))
                .collect()
        })
        .map(|pulse: Vec<_>| transform(&pulse, -1.0))
        .collect();
    let mut expected = Vec::new();
    for (frame, bin) in (0..FRAMES).flat_map(|frame| (0..BINS).map(move |bin| (frame, bin))) {
        let pulse = |index: usize| {
            (frame * PULSES + index).checked_sub(PULSES).map_or(Complex64::ZERO, |it| compressed[it][bin])
        };
        let spectrum = transform(&(0..2 * PULSES).map(pulse).collect::<Vec<_>>(), -1.0);
        let matched: Vec<_> =
            spectrum.iter().enumerate().map(|(k, it)| it * Complex64::cis(0.1 * (k * k) as f64)).collect();
        expected.extend(
            transform(&matched, 1.0)[PULSES..].iter().flat_map(|it| [it.re, it.im]).map(|it| it / (2 * PULSES) as f64),
        );
    }
    let got = values(&folder.path().join("focused.npy"));
    assert_eq!(got.len(), expected.len());
    assert!(got.iter().zip(&expected).all(|(got, expected)| (got - expected).abs() < 1e-5));
}

#[test]
fn probes_show_the_corner_turn_and_a_fused_wire_and_change_no_result() {
    let folder = TempDir::new().unwrap();
    let mut driver = small_sar(folder.path());
    driver.click("Run");
    let unprobed = fs::read(folder.path().join("sar.npy")).unwrap();
    assert!(driver.sees("as it was written"));

    driver.click("Data");
    driver.click_at(driver.at("output turn") + vec2(30.0, 0.0));
    assert!(driver.sees("complex 64×32") && driver.sees("Colour map"));
    assert_eq!(driver.number("token"), 1.0);
    driver.click("Previous token");
    assert_eq!(driver.number("token"), 0.0);

    driver.click("Data");
    driver.click("output doppler");
    ["Line", "Constellation", "Image"].into_iter().for_each(|style| driver.click(style));
    fs::remove_file(folder.path().join("sar.npy")).unwrap();
    driver.click("Run");
    assert!(fs::read(folder.path().join("sar.npy")).unwrap() == unprobed);

    assert!(!driver.sees("stale"));
    driver.press(Key::Escape);
    driver.fill("param prf", "2800");
    assert!(driver.sees("stale"));
}

#[test]
fn results_go_stale_when_a_subgraph_changes_on_disk() {
    let folder = TempDir::new().unwrap();
    let inner = r#"Graph(boxes: { "x": input(), "k": scale(by: 2), "y": output() }, wires: ["x -> k -> y"])"#;
    fs::write(folder.path().join("inner.ron"), inner).unwrap();
    let text = r#"Graph(boxes: { "a": noise(count: 4), "b": graph(path: "inner.ron"), "c": write(path: "c.npy") },
        wires: ["a -> b -> c"])"#;
    let mut driver = Driver::with_graph(folder.path(), text);
    driver.click("Run");
    assert!(!driver.sees("stale"));
    fs::write(folder.path().join("inner.ron"), inner.replace('2', "30")).unwrap();
    driver.wait_until(|driver| driver.sees("stale"));
    driver.click("Run");
    assert!(!driver.sees("stale"));
}

#[test]
fn a_probe_reads_out_the_value_under_the_pointer() {
    let folder = TempDir::new().unwrap();
    let text = r#"Graph(boxes: { "a": signal(shape: [3, 5], count: 1, value: "=10^(row * col / 20)"), "b": write(path: "b.npy") },
        wires: ["a -> b"])"#;
    let mut driver = Driver::with_graph(folder.path(), text);
    driver.click("output a");
    driver.click("Run now");
    driver.harness.hover_at(driver.at("Plot"));
    driver.harness.run_steps(4);
    assert!(driver.paints("row 1\ncolumn 2\n2") || driver.paints("row 1\ncolumn 2\n1.99"));
}

#[test]
fn the_wheel_zooms_a_line_about_the_pointer() {
    let folder = TempDir::new().unwrap();
    let text =
        r#"Graph(boxes: { "a": signal(count: 1000, value: "=tick"), "b": write(path: "b.npy") }, wires: ["a -> b"])"#;
    let mut driver = Driver::with_graph(folder.path(), text);
    ["output a", "Run now"].into_iter().for_each(|label| driver.click(label));
    assert!(driver.paints("900"));
    driver.zoom(driver.at("Plot"), 20.0);
    assert!(driver.paints("510") && !driver.paints("900"));
}

#[test]
fn a_changed_map_is_saved_where_the_planner_honours_it() {
    let folder = TempDir::new().unwrap();
    let mut driver = small_sar(folder.path());
    driver.drag(driver.at("box taper") - vec2(0.0, 34.0), driver.at("box taper"));
    driver.click("Tables");
    driver.click("Assign selection");
    driver.click("To a new partition");
    driver.fill("stage of stage1", "tapering");
    driver.fill("SPEs of tapering", "2");
    driver.drag(driver.at("Drag tapering"), driver.at("Local store 0"));
    driver.fill("rows of tapering", "4");
    driver.command(Key::S);

    let plan = || {
        let document = Document::open(folder.path().join("graph.ron")).unwrap();
        let graph = gedae_engine::elaborate(&document, &gedae_editor::Registry::standard(), &Default::default()).graph;
        let stages = gedae_engine::Mapping::new(&graph, &Default::default(), None).unwrap().stages(&graph);
        stages.iter().find(|stage| stage.name == "tapering").map(|it| (it.spe_list(), it.strip.to_string()))
    };
    assert_eq!(plan(), Some(("0,2".into(), "4 rows".into())));
    driver.click("All automatic");
    driver.command(Key::S);
    assert_eq!(plan(), None);
}

#[test]
fn a_trace_selects_boxes_and_is_exported() {
    let folder = TempDir::new().unwrap();
    let mut driver = small_sar(folder.path());
    driver.click("Target");
    driver.click("qs20");
    driver.click("Run");
    driver.click("Trace");
    assert!(driver.sees("Modelled for qs20"));
    ["Summary", "Transfer times", "Timeline", "By box"].into_iter().for_each(|page| driver.click(page));

    // With one box's events alone, the last of them ends at the timeline's right edge.
    driver.click("Trace filter");
    driver.enter("focus");
    ["get", "put", "wait"].into_iter().for_each(|kind| driver.click(kind));
    let timeline = driver.rect("Events");
    let selects = (0..12).any(|row| {
        driver.click_at(timeline.right_top() + vec2(-2.0, 30.0 + 20.0 * row as f32));
        driver.sees("Box name") || driver.sees("Duplicate")
    });
    assert!(selects);

    for (format, name, start) in
        [("CSV…", "t.csv", "spe,stage,box"), ("Perfetto JSON…", "t.json", "{"), ("SVG…", "t.svg", "<")]
    {
        driver.click("Export");
        driver.click(format);
        driver.enter("t");
        let exported = fs::read_to_string(folder.path().join(name)).unwrap();
        assert!(exported.starts_with(start) && exported.contains("doppler"), "{name}");
    }
}

#[test]
fn an_endless_graph_is_probed_live_and_stopped() {
    let folder = TempDir::new().unwrap();
    let text = r#"Graph(boxes: { "tone": signal(value: "=cis(tick)"), "few": decimate(factor: 1000), "out": write(path: "out.npy") },
        wires: ["tone -> few -> out"])"#;
    let mut driver = Driver::with_graph(folder.path(), text);
    driver.click("output few");
    driver.press_at(driver.at("Run"));
    driver.wait_until(|driver| driver.sees("tokens 0 to") && driver.sees("a second"));
    driver.click("Stop");
    assert!(driver.sees("wrote out.npy"));
    let kept = values(&folder.path().join("out.npy"));
    assert!((kept[2] - 1000f64.cos()).abs() < 1e-6);
}

#[test]
fn stopping_a_long_run_returns_at_once_and_writes_nothing() {
    let folder = TempDir::new().unwrap();
    let text = r#"Graph(boxes: { "a": noise(count: 1e15), "b": average(), "c": write(path: "c.npy") }, wires: ["a -> b -> c"])"#;
    let mut driver = Driver::with_graph(folder.path(), text);
    driver.press_at(driver.at("Run"));
    driver.wait_until(|driver| driver.sees("a second"));
    driver.harness.key_press_modifiers(egui::Modifiers::COMMAND, Key::W);
    driver.wait_until(|driver| driver.sees("Abandon the run?"));
    driver.press_at(driver.at("Cancel"));
    driver.press_at(driver.at("Stop"));
    assert!(!driver.is_working() && driver.sees("no file was written") && !folder.path().join("c.npy").exists());
}

#[test]
fn a_failure_shows_at_its_box() {
    let folder = TempDir::new().unwrap();
    let text = r#"Graph(boxes: { "a": noise(count: 4), "lost": write(path: "nowhere/b.npy") }, wires: ["a -> lost"])"#;
    let mut driver = Driver::with_graph(folder.path(), text);

    driver.press(Key::F5);
    driver.click_at(driver.find("does not exist"));
    assert_eq!(driver.value("Box name"), "lost");
}

#[test]
fn a_probe_that_fails_after_an_edit_says_why() {
    let folder = TempDir::new().unwrap();
    let text = r#"Graph(boxes: { "a": read(path: "a.cf32"), "b": scale(by: 2), "c": write(path: "c.npy") }, wires: ["a -> b -> c"])"#;
    fs::write(folder.path().join("a.cf32"), [0; 64]).unwrap();
    let mut driver = Driver::with_graph(folder.path(), text);
    ["Run", "box b"].into_iter().for_each(|label| driver.click(label));
    driver.fill("argument by", "3");
    fs::remove_file(folder.path().join("a.cf32")).unwrap();
    driver.click("output b");
    assert!(driver.sees("Problems (1)"));
}

#[test]
fn tuning_offers_tables_that_replace_poor_ones() {
    let folder = TempDir::new().unwrap();
    let text = r#"Graph(boxes: { "a": noise(shape: [64, 256], count: 2), "b": fft(), "c": write(path: "c.npy") }, wires: ["a -> b -> c"],
        partitions: { "lonely": ["a", "b"] }, map: { "lonely": "0" })"#;
    let mut driver = Driver::with_graph(folder.path(), text);
    ["Target", "qs20", "Tables", "Tune", "Use the tuned tables"].into_iter().for_each(|label| driver.click(label));
    driver.command(Key::S);
    let tuned = Document::open(folder.path().join("graph.ron")).unwrap();
    assert!(tuned.text() != text && tuned.map().iter().all(|entry| *entry.spes != "0"), "{}", tuned.text());
}
