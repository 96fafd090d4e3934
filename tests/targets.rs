//! The Cell/B.E. model against the figures of Lundgren, Pancoast, Erb, Barnes and Steed (HPEC 2007).

use gedae::Document;
use gedae::engine::elaborate::{Options, Override};
use gedae::engine::plan::PlanOptions;
use gedae::engine::run::{Control, RunOptions, run};
use gedae::engine::target::{Fitted, Route, Schedule, Target};
use gedae::engine::trace::{Kind, StageSummary};
use gedae::engine::{Diagnostics, Graph, Mapping, elaborate};

const HPEC: &str = include_str!("../graphs/sar_hpec2007.ron");
const FRAMES: f64 = 2.0;
/// Of range, corner turn and azimuth, for a frame on 8 SPEs.
const PUBLISHED_MICROSECONDS: [f64; 3] = [832.0, 1661.0, 2058.0];

fn qs20() -> Target {
    Target::built_in("qs20").unwrap()
}

fn graph(text: &str, overrides: &[(&str, &str)]) -> Graph {
    let overrides = overrides.iter().map(|&(name, text)| (name.into(), Override::Typed(text.into()))).collect();
    let options = Options { overrides, memory_outputs: ["out".into()].into(), ..Options::default() };
    elaborate(&Document::parse(text).unwrap(), &gedae::Registry::standard(), &options).into_graph().unwrap()
}

/// With the noise in a stage of its own, as it is under the published tables.
fn without_tables(text: &str) -> String {
    let mut document = Document::parse(text).unwrap();
    let edit = |draft: &mut gedae::document::Draft| {
        draft.clear_tables();
        draft.assign("echoes", ["echoes"]);
    };
    document.edit(edit).unwrap();
    document.text().into()
}

fn schedule(graph: &Graph, spes: usize) -> Result<Schedule, Diagnostics> {
    let options = PlanOptions { spes: Some(spes), ..PlanOptions::default() };
    Ok(Mapping::new(graph, &options, Some(&qs20()))?.modelled.unwrap().schedule)
}

/// The stages after the one that makes the noise.
fn stages(target: &Target, schedule: &Schedule) -> Vec<StageSummary> {
    target.simulate(schedule, 0).summary().stages.split_off(1)
}

fn microseconds(target: &Target, schedule: &Schedule) -> Vec<f64> {
    stages(target, schedule).iter().map(|stage| stage.seconds * 1e6 / FRAMES).collect()
}

#[test]
fn the_published_tables_give_the_published_firings() {
    let stages = stages(&qs20(), &schedule(&graph(HPEC, &[]), 8).unwrap());
    let firings: Vec<_> =
        stages.iter().map(|stage| (stage.name.as_str(), stage.firings as f64 / 8.0 / FRAMES)).collect();
    assert_eq!(firings, [("range", 256.0), ("turn", 384.0), ("azimuth", 1280.0)]);
}

/// Newton's method from a neutral guess. With `--nocapture` it prints the constants.
#[test]
fn the_target_files_constants_are_the_fit_to_eight_spes() {
    let schedule = schedule(&graph(HPEC, &[]), 8).unwrap();
    let errors = |[dispatch_ns, dma_entry_ns, memory_efficiency]: [f64; 3]| {
        let target = Target { fitted: Fitted { dispatch_ns, dma_entry_ns, memory_efficiency }, ..qs20() };
        let times = microseconds(&target, &schedule);
        std::array::from_fn::<_, 3, _>(|stage| times[stage] / PUBLISHED_MICROSECONDS[stage] - 1.0)
    };
    let determinant = |m: [[f64; 3]; 3]| {
        (0..3)
            .map(|i| m[0][i] * (m[1][(i + 1) % 3] * m[2][(i + 2) % 3] - m[1][(i + 2) % 3] * m[2][(i + 1) % 3]))
            .sum::<f64>()
    };
    let mut fit = [100.0, 50.0, 1.0];
    for _ in 0..4 {
        let here = errors(fit);
        let slopes: [[f64; 3]; 3] = std::array::from_fn(|constant| {
            let mut nudged = fit;
            nudged[constant] *= 1.01;
            let there = errors(nudged);
            std::array::from_fn(|stage| (there[stage] - here[stage]) / (0.01 * fit[constant]))
        });
        for (constant, value) in fit.iter_mut().enumerate() {
            let mut replaced = slopes;
            replaced[constant] = here;
            *value -= determinant(replaced) / determinant(slopes);
        }
    }
    println!("dispatch_ns, dma_entry_ns, memory_efficiency: {fit:.4?}");
    let Fitted { dispatch_ns, dma_entry_ns, memory_efficiency } = qs20().fitted;
    let shipped = [dispatch_ns, dma_entry_ns, memory_efficiency];
    assert!(fit.iter().zip(shipped).all(|(fit, shipped)| (fit / shipped - 1.0).abs() < 0.005), "{fit:?}");
    assert!(errors(shipped).iter().all(|error| error.abs() < 0.01), "{:?}", errors(shipped));
}

#[test]
fn the_corner_turn_on_four_spes_is_predicted() {
    let [four, eight] = [4, 8].map(|spes| microseconds(&qs20(), &schedule(&graph(HPEC, &[]), spes).unwrap())[1]);
    assert!((four / eight / 1.5 - 1.0).abs() < 0.1, "{four} µs on 4 SPEs, {eight} µs on 8");
}

#[test]
fn the_planner_beats_the_published_tables() {
    let frame = |text: &str| microseconds(&qs20(), &schedule(&graph(text, &[]), 8).unwrap()).iter().sum::<f64>();
    let (published, planned) = (frame(HPEC), frame(&without_tables(HPEC)));
    println!("{published:.0} µs and {planned:.0} µs a frame");
    assert!(published / planned >= 1.3);
}

#[test]
fn odd_sizes_keep_the_rules_and_the_values() {
    let odd = HPEC.replace("2048", "1001");
    for text in [without_tables(&odd), odd] {
        let graph = graph(&text, &[("pulses", "37")]);
        let values = |target: Option<&Target>| {
            let mapping = Mapping::new(&graph, &PlanOptions::default(), target).unwrap();
            run(&graph, &mapping.plan, RunOptions::new(&Control::default())).unwrap().results
        };
        assert!(values(Some(&qs20())) == values(None));
        for stage in schedule(&graph, 8).unwrap().stages {
            assert!(stage.gets.iter().chain([&stage.put]).all(|it| it.run_bytes % 16 == 0 && it.entry_bytes <= 16384));
            assert!(stage.local_bytes() <= 256 << 10);
        }
    }
}

#[test]
fn what_cannot_fit_is_refused_with_its_box_and_bytes() {
    let message = |text: String, spes| schedule(&graph(&text, &[]), spes).unwrap_err().to_string();
    let rows = message(HPEC.replace(r#""range": (rows: 1"#, r#""range": (rows: 16"#), 8);
    assert!(rows.contains("16 rows in 3 buffers needs 84") && rows.contains("qs20 has 262144"), "{rows}");
    assert!(rows.contains(r#"in box "taper""#), "{rows}");
    assert!(message(HPEC.into(), 9).contains("the plan has 9 SPEs, but qs20 has 8"));
}

#[test]
fn the_verifier_catches_each_broken_rule() {
    let sound = schedule(&graph(HPEC, &[]), 8).unwrap();
    let broken = |change: fn(&mut Schedule)| {
        let mut schedule = sound.clone();
        change(&mut schedule);
        qs20().verify(&schedule).unwrap_err()
    };
    assert!(broken(|it| it.stages[1].gets[0].entry_bytes = 32768).contains("at once"));
    assert!(broken(|it| it.stages[1].gets[0].run_bytes = 8008).contains("off the alignment"));
    assert!(broken(|it| it.stages[1].gets[0].alignment = 8).contains("off the alignment"));
    assert!(broken(|it| it.stages[1].gets[0].offset = 16).contains("overruns its buffer"));
    assert!(broken(|it| it.stages[2].gets[0].runs = 2049).contains("2049 entries in 1 lists"));
    assert!(broken(|it| it.stages[2].gets[0].commands = 17).contains("a queue of 16"));
    assert!(broken(|it| it.stages[1].store[1].offset -= 128).contains("overlaps"));
    assert!(broken(|it| it.stages[1].store.last_mut().unwrap().bytes = 256 << 10).contains("of a local store of"));
    assert!(broken(|it| it.links[0].route = Route::LocalStores).contains("deadlock"));
    assert!(broken(|it| it.links[1].to = 0).contains("a later one"));
}

#[test]
fn stages_on_spes_of_their_own_pass_strips_between_local_stores() {
    let text = r#"Graph(
        boxes: { "in": signal(value: "=1j * tick", shape: [1024], count: 256), "there": fft(), "back": ifft(), "out": output() },
        wires: ["in -> there -> back -> out"],
        partitions: { "first": ["in", "there"], "second": ["back"] },
        map: { "first": "0-1", "second": "2-3" },
        strips: { "first": (rows: 2), "second": (rows: 2) },
    )"#;
    let schedule = schedule(&graph(text, &[]), 4).unwrap();
    assert_eq!(schedule.stages[0].put.route, Route::LocalStores);
    let trace = &qs20().simulate(&schedule, 10_000);
    let of = |stage, kind| {
        trace.events.iter().filter(move |it| (trace.step(it).stage, trace.step(it).kind) == (stage, kind))
    };
    assert_eq!((of(1, Kind::Get).count(), of(1, Kind::Fire).count()), (0, 128));
    assert!(
        of(1, Kind::Fire)
            .all(|fire| of(0, Kind::Put).any(|put| put.strip == fire.strip && put.end_ns <= fire.start_ns))
    );
}

#[test]
fn every_example_has_a_schedule_that_the_model_runs_to_its_end() {
    for example in gedae::examples::ALL {
        let document = Document::parse(example.text).unwrap();
        let graph = elaborate(&document, &gedae::Registry::standard(), &Options::default()).into_graph().unwrap();
        let schedule = schedule(&graph, 8).unwrap_or_else(|errors| panic!("{}: {errors}", example.name));
        let summary = qs20().simulate(&schedule, 0).summary();
        assert!(
            summary.stages.iter().zip(&schedule.stages).all(|(ran, planned)| ran.strips == planned.strips),
            "{}",
            example.name
        );
    }
}

#[test]
fn a_stage_takes_its_map_and_its_strips_from_different_boxes() {
    let text = r#"Graph(
        boxes: { "in": noise(shape: [64], count: 4096), "taper": window(), "range": fft(), "out": write(path: "o.npy") },
        wires: ["in -> taper -> range -> out"],
        map: { "taper": "0-3" },
        strips: { "range": (rows: 5) },
    )"#;
    let stage = schedule(&graph(text, &[]), 8).unwrap().stages.pop().unwrap();
    assert_eq!((stage.spes.len(), stage.strip.rows()), (4, 5));
}
