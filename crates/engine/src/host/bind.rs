//! Binds a stage's code to addresses in the arena, and makes its tables.

use std::collections::HashMap;
use std::sync::Arc;

use gedae_files::OutOfMemory;
use gedae_kernels::LANES;
use gedae_kernels::fft::{self, Fft};
use gedae_primitives::ir::{Precision, Program};

use super::constants::{Constants, words};
use super::line::LineKernel;
use super::map::MapKernel;
use super::transform::TransformKernel;
use super::{Pages, Region};
use crate::schedule::{Access, Buffer, Phase, Resident, Stage, Storage, Task, Transform, Work};

/// A phase's stages, ready to fire. Every SPE's arena is the stages' shared scratch, then each stage's tables.
pub(crate) struct Bound {
    /// By task.
    pub stages: Vec<Option<BoundStage>>,
    pub scratch: usize,
    /// The arena beyond the scratch.
    pub tables: Vec<f32>,
}

pub(crate) struct BoundStage {
    /// The task's inputs and the stage's put, in the indices of its tiling.
    pub(super) inputs: Vec<Access>,
    pub(super) put: Access,
    /// Where each local buffer starts.
    pub(super) bases: Vec<usize>,
    /// By step.
    pub(super) kernels: Vec<Kernel>,
}

/// What a step needs besides its [`Work`].
pub(super) enum Kernel {
    Plain,
    Map(MapKernel),
    Transform(TransformKernel),
    Line(LineKernel),
}

impl Bound {
    pub fn new(program: &Program, phase: &Phase, constants: &Constants) -> Self {
        let scratch = phase.tasks.iter().filter_map(|task| Some(task.stage()?.code.scratch)).max().unwrap_or(0);
        let mut binder = Binder { program, constants, scratch, tables: Vec::new(), transforms: HashMap::new() };
        let stages = phase.tasks.iter().map(|task| Some(binder.stage(task, task.stage()?))).collect();
        Self { stages, scratch, tables: binder.tables }
    }

    /// The contents of a constant's buffer.
    pub fn table(buffer: &Buffer, constants: &Constants) -> Result<Region<'static>, OutOfMemory> {
        let mut pages = Pages::aligned(buffer.layout.pitch() as u64)?;
        if let Storage::Words { imaginary } = buffer.storage {
            for (index, pair) in pages.as_chunks_mut().0.iter_mut().enumerate() {
                *pair = words(constants.part(buffer.node, index, imaginary));
            }
        } else {
            pages.iter_mut().zip(constants.scalars(buffer.node)).for_each(|(single, double)| *single = *double as f32);
        }
        Ok(Region::Table(pages))
    }
}

struct Binder<'a> {
    program: &'a Program,
    constants: &'a Constants,
    scratch: usize,
    tables: Vec<f32>,
    transforms: HashMap<fft::Layout, Arc<Fft>>,
}

impl Binder<'_> {
    fn stage(&mut self, task: &Task, stage: &Stage) -> BoundStage {
        let first = self.tables.len();
        self.tables.resize(first + stage.code.resident, 0.0);
        let mut bases = Vec::new();
        for local in &stage.code.locals {
            if let Some(resident) = &local.resident {
                fill(&mut self.tables[first + local.offset..][..local.size], resident, self.constants);
            }
            bases.push(local.offset + if local.resident.is_some() { self.scratch + first } else { 0 });
        }
        let kernels = stage.code.steps.iter().map(|step| match &step.work {
            Work::Map(map) => Kernel::Map(MapKernel::new(map, &bases)),
            Work::Transform(transform) => self.transform(transform),
            Work::Line { node, spans, output, .. } => Kernel::Line(LineKernel::new(
                self.program,
                &self.program[*node],
                self.constants,
                *spans,
                output.order.len(),
            )),
            _ => Kernel::Plain,
        });
        let tiled = |access: &Access| {
            if stage.tiling.per_tick > 1 { access.flattened(access.packing.parts()) } else { access.clone() }
        };
        BoundStage {
            kernels: kernels.collect(),
            bases,
            inputs: task.inputs.iter().map(tiled).collect(),
            put: tiled(&stage.put),
        }
    }

    fn transform(&mut self, transform: &Transform) -> Kernel {
        let layout = &transform.layout;
        let fft = self.transforms.entry(layout.clone());
        let fft = fft.or_insert_with(|| Arc::new(Fft::new(layout.clone())));
        Kernel::Transform(TransformKernel::new(transform, fft.clone(), self.constants))
    }
}

fn fill(table: &mut [f32], resident: &Resident, constants: &Constants) {
    let lanes = if resident.vectors { LANES } else { 1 };
    for (element, slot) in resident.order.iter().enumerate() {
        for lane in 0..lanes {
            let index = element % resident.elements * resident.pace + if resident.pace == LANES { lane } else { 0 };
            let value =
                resident.constant.map_or(index as f64, |(node, imaginary)| constants.part(node, index, imaginary));
            let at = *slot as usize * lanes + lane;
            match resident.precision {
                Precision::Single => table[at] = value as f32,
                Precision::Double => table[2 * at..][..2].copy_from_slice(&words(value)),
            }
        }
    }
}
