//! A graph planned for the host or for a target, seen the same way in both cases.

use gedae_primitives::ir::Count;

use crate::plan::{PlanOptions, plan, plan_for};
use crate::schedule::{self, Choice, Plan, Reason, Task};
use crate::target::{self, Strip, Target};
use crate::trace::Trace;
use crate::{Diagnostics, Graph, SpeSet};

#[derive(Clone, Debug)]
pub struct Mapping {
    /// What the host runs, for the values.
    pub plan: Plan,
    pub modelled: Option<Modelled>,
}

/// The same stages on a target, for their time.
#[derive(Clone, Debug)]
pub struct Modelled {
    pub target: Target,
    pub schedule: target::Schedule,
    strip: Option<usize>,
}

/// One stage's lines in the partition, map, strip and memory tables.
#[derive(Clone, Debug)]
pub struct StageView {
    pub name: String,
    pub boxes: Vec<String>,
    pub spes: Vec<usize>,
    pub strip: Strip,
    pub buffers: usize,
    pub local_bytes: usize,
    /// What is in the local store, with its bytes.
    pub store: Vec<(String, usize)>,
    pub reasons: Vec<Reason>,
}

impl Mapping {
    /// With a target, the options' SPEs and local store are that machine's.
    pub fn new(graph: &Graph, options: &PlanOptions, target: Option<&Target>) -> Result<Self, Diagnostics> {
        let Some(target) = target else { return Ok(Self { plan: plan(graph, options)?, modelled: None }) };
        let spes = options.spes.unwrap_or(target.spes.max(graph.tables.spes_named()));
        let plan = plan_for(graph, &PlanOptions { spes: Some(spes), local_store: None, ..*options }, true)?;
        let target = Target { local_store: options.local_store.unwrap_or(target.local_store), ..target.clone() };
        let schedule = target.schedule(graph, &plan, &graph.counts, options.strip)?;
        Ok(Self { plan, modelled: Some(Modelled { target, schedule, strip: options.strip }) })
    }

    /// Each SPE's budget, in bytes.
    pub fn local_store(&self) -> usize {
        self.modelled.as_ref().map_or(self.plan.local_store, |modelled| modelled.target.local_store)
    }

    /// In the order of the plan's stages.
    pub fn stages(&self, graph: &Graph) -> Vec<StageView> {
        let mut views: Vec<_> =
            self.plan.stages().map(|(task, stage)| StageView::of_host(graph, task, stage)).collect();
        if let Some(modelled) = &self.modelled {
            views
                .iter_mut()
                .zip(&modelled.schedule.stages)
                .for_each(|(view, stage)| view.move_to(&modelled.target, stage));
        }
        views.iter_mut().for_each(StageView::merge_namesakes);
        views
    }

    /// The target's trace, with at most `events` events, for streams of these lengths: a run's, or the graph's own.
    /// `None` on the host.
    pub fn model(&self, graph: &Graph, counts: &[Count], events: usize) -> Result<Option<Trace>, Diagnostics> {
        let Some(Modelled { target, strip, .. }) = &self.modelled else { return Ok(None) };
        Ok(Some(target.simulate(&target.schedule(graph, &self.plan, counts, *strip)?, events)))
    }
}

impl StageView {
    /// As the map table would have them.
    pub fn spe_list(&self) -> String {
        SpeSet::List(self.spes.clone()).to_string()
    }

    /// Why the planner chose as it did.
    pub fn why(&self, choice: Choice) -> String {
        let reasons = self.reasons.iter().filter(|reason| reason.choice == choice);
        reasons.map(|reason| reason.text.as_str()).collect::<Vec<_>>().join("; ")
    }

    fn of_host(graph: &Graph, task: &Task, stage: &schedule::Stage) -> Self {
        let bytes = |numbers: usize| numbers * size_of::<f32>();
        let mut store = vec![("strip".into(), bytes(stage.code.scratch))];
        let tables = stage.code.locals.iter().filter(|local| local.resident.is_some());
        store.extend(tables.map(|local| (format!("table of {}", graph.name(local.origin)), bytes(local.size))));
        Self {
            name: task.name.clone(),
            boxes: task.boxes.iter().map(|&id| graph.name(id).into()).collect(),
            spes: task.spes.clone(),
            strip: Strip::Rows(stage.tiling.rows),
            buffers: stage.buffers,
            local_bytes: stage.code.local_bytes(),
            store,
            reasons: task.reasons.clone(),
        }
    }

    /// A box may have many small tables.
    fn merge_namesakes(&mut self) {
        for (label, bytes) in std::mem::take(&mut self.store) {
            match self.store.iter_mut().find(|(earlier, _)| *earlier == label) {
                Some((_, total)) => *total += bytes,
                None => self.store.push((label, bytes)),
            }
        }
    }

    fn move_to(&mut self, target: &Target, stage: &target::Stage) {
        let data = stage.store.iter().map(|buffer| (buffer.label.clone(), buffer.bytes));
        self.store = std::iter::once(("code and stack".into(), target.code_and_stack)).chain(data).collect();
        (self.spes, self.strip, self.buffers) = (stage.spes.clone(), stage.strip, stage.buffers);
        self.local_bytes = stage.local_bytes();
        self.reasons.retain(|reason| matches!(reason.choice, Choice::Partition | Choice::Map));
        self.reasons.push(Reason { choice: Choice::Strip, text: stage.reason.clone() });
    }
}
