//! The verifier names each fault that is put into a sound plan.

use gedae_engine::plan::{PlanOptions, plan};
use gedae_engine::schedule::{Buffer, BufferId, Code, Job, Map, Schedule, Stage, Storage, Task, Work};
use gedae_engine::verify::verify;
use gedae_primitives::ir::Axis;

use crate::graph;

const GRAPH: &str = r#"
    boxes: {
        "a": noise(shape: [32, 64], count: 1000), "b": noise(shape: [32, 64]),
        "product": multiply(), "range": fft(), "out": output(),
    },
    wires: ["a -> product -> range -> out", "b -> product.y"],
    partitions: { "first": ["a"], "second": ["b"], "victim": ["product", "range"] }"#;

fn task(schedule: &mut Schedule) -> &mut Task {
    schedule.phases[0].tasks.iter_mut().find(|task| task.name == "victim").unwrap()
}

fn stage(schedule: &mut Schedule) -> &mut Stage {
    let Job::Stage(stage) = &mut task(schedule).job else { panic!("the victim computes") };
    stage
}

fn code(schedule: &mut Schedule) -> &mut Code {
    &mut stage(schedule).code
}

fn input(schedule: &mut Schedule) -> &mut Buffer {
    let buffer = task(schedule).inputs[0].buffer;
    &mut schedule.phases[0].buffers[buffer.0]
}

fn output(schedule: &mut Schedule) -> &mut Buffer {
    let buffer = stage(schedule).put.buffer;
    &mut schedule.phases[0].buffers[buffer.0]
}

#[track_caller]
fn assert_caught(fault: &str, damage: impl FnOnce(&mut Schedule)) {
    let graph = graph(GRAPH);
    let plan = plan(&graph, &PlanOptions { spes: Some(2), ..PlanOptions::default() }).unwrap();
    let mut schedule = Schedule::clone(&plan);
    damage(&mut schedule);
    assert_eq!(verify(&graph, &schedule), Err(fault.into()));
}

#[test]
fn faults_in_the_map_are_caught() {
    assert_caught("in victim, the SPEs do not exist", |plan| task(plan).spes = vec![0, 2]);
    assert_caught("in victim, the SPEs do not exist", |plan| task(plan).spes = vec![1, 1]);
    assert_caught("in victim, the stage has no SPE or no output", |plan| task(plan).spes.clear());
}

#[test]
fn faults_in_system_memory_are_caught() {
    assert_caught("in victim, an input does not exist", |plan| task(plan).inputs[0].buffer = BufferId(99));
    assert_caught("in victim, an input is misread", |plan| task(plan).inputs[0].pitch += 1);
    assert_caught("in victim, another task writes the output", |plan| output(plan).producer = input(plan).producer);
    assert_caught("in victim, elements of the output overlap", |plan| output(plan).layout.strides[Axis::LAST.0] = 0);
    assert_caught("in victim, elements of the output overlap", |plan| output(plan).layout.strides[Axis::TIME.0] /= 2);
    assert_caught("its rings are too small for it to finish", |plan| input(plan).storage = Storage::Ring { ticks: 0 });
    assert_caught("in victim, nothing writes an input", |plan| {
        let orphan = Buffer { producer: None, ..input(plan).clone() };
        task(plan).inputs[0].buffer = BufferId(plan.phases[0].buffers.len());
        plan.phases[0].buffers.push(orphan);
    });
}

#[test]
fn faults_in_the_strips_are_caught() {
    assert_caught("in victim, blocks are not whole granules", |plan| task(plan).granule = task(plan).block + 1);
    assert_caught("in victim, strips are empty", |plan| stage(plan).tiling.rows = 0);
}

#[test]
fn faults_in_the_local_store_are_caught() {
    assert_caught("in victim, live buffers overlap", |plan| {
        code(plan).locals.iter_mut().for_each(|local| local.offset = 0);
    });
    assert_caught("in victim, a buffer lies outside the arena", |plan| code(plan).scratch /= 2);
    assert_caught("in victim, a row overruns its buffer", |plan| {
        code(plan).locals.iter_mut().for_each(|local| local.size /= 2);
    });
    assert_caught("in victim, an operand overruns its buffer", |plan| {
        for step in &mut code(plan).steps {
            if let Work::Map(Map { each, .. }) = &mut step.work {
                each[0].inputs[0].offset += 1 << 20;
            }
        }
    });
    assert_caught("in victim, a get has no input", |plan| task(plan).inputs.clear());
    assert_caught("in victim, nothing is put", |plan| drop(code(plan).steps.pop()));
}
