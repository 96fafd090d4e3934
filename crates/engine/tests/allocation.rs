//! SPEs allocate nothing once they are running. The count is the whole process's, so this file holds one test.
//!
//! An allocator can only be written with `unsafe`. This one adds a count to the system's, and passes every call on
//! unchanged, so it keeps the same contract. The count itself allocates nothing and cannot panic.
#![allow(unsafe_code)]

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use gedae_document::Document;
use gedae_engine::elaborate;
use gedae_engine::plan::{PlanOptions, plan};
use gedae_engine::run::{Control, RunOptions, run};
use gedae_primitives::Registry;

/// On every thread but the test's own.
static ALLOCATIONS: AtomicUsize = AtomicUsize::new(0);

thread_local!(static IS_TEST: Cell<bool> = const { Cell::new(false) });

struct Counting;

// SAFETY: see the top of the file. The trait's own `realloc` and `alloc_zeroed` call `alloc`.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATIONS.fetch_add(usize::from(!IS_TEST.get()), Relaxed);
        // SAFETY: the caller's promises are those that `System` needs.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        // SAFETY: `System` allocated it, with this layout.
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

/// From a file to a file, through transforms, a corner turn, a filter, a recurrence and a reduction.
fn allocations(frames: u64, trace: bool) -> usize {
    let folder = tempfile::tempdir().unwrap();
    let (input, output) = (folder.path().join("in.raw"), folder.path().join("out.npy"));
    std::fs::File::create(&input).unwrap().set_len(frames * 64 * 256 * 2).unwrap();
    let text = format!(
        r#"Graph(
            boxes: {{
                "in": read(path: {input:?}, format: "cu8", shape: [64, 256]), "range": fft(), "turn": corner_turn(),
                "doppler": fft(), "size": magnitude(), "taps": constant(value: [1, 2, 1]), "smooth": fir(),
                "pole": constant(value: [1, 0, 0, 1, -0.5, 0]), "leak": iir(), "peak": max(),
                "out": write(path: {output:?}), "blocks": output(),
            }},
            wires: [
                "in -> range -> turn -> doppler -> size -> smooth -> leak -> peak -> out",
                "taps -> smooth.taps", "pole -> leak.sections", "turn -> blocks",
            ],
        )"#
    );
    let graph = elaborate(&Document::parse(text).unwrap(), &Registry::standard(), &Default::default()).into_graph();
    let (graph, control, blocks) = (graph.unwrap(), Control::default(), AtomicUsize::new(0));
    let plan = plan(&graph, &PlanOptions { spes: Some(3), ..PlanOptions::default() }).unwrap();
    let listener = |_, _: &[f32]| _ = blocks.fetch_add(1, Relaxed);
    let options = RunOptions { trace, listeners: vec![("blocks", &listener)], ..RunOptions::new(&control) };

    let before = ALLOCATIONS.load(Relaxed);
    run(&graph, &plan, options).unwrap();
    assert!(blocks.into_inner() > 1, "the input is too short to show a difference");
    ALLOCATIONS.load(Relaxed) - before
}

#[test]
fn a_longer_input_takes_no_more_allocations() {
    IS_TEST.set(true);
    // The first run may set up what the process then keeps.
    allocations(64, false);
    for trace in [false, true] {
        assert_eq!(allocations(64, trace), allocations(256, trace), "with trace: {trace}");
    }
}
