//! Lowers each box to ops, which also infers its output's type.

use std::panic::{AssertUnwindSafe, catch_unwind};

use gedae_document::Diagnostic;
use gedae_primitives::ir::BoxId;
use gedae_primitives::{BoxError, Builder, Instance, Wire};

use super::flat::{Flat, Role};
use super::order::Group;
use super::{Options, feedback};
use crate::{Diagnostics, text};

/// The ops, and each box's output where it could be worked out.
pub(super) fn lower(
    flat: &Flat,
    order: &[Group],
    options: &Options,
    diagnostics: &mut Diagnostics,
) -> (Builder, Vec<Option<Wire>>) {
    check_memory_names(flat, options, diagnostics);
    let mut builder = Builder::default();
    builder.output_folder.clone_from(&options.output_folder);
    let mut wires = vec![None; flat.boxes.len()];
    let lowering = Lowering { flat, options };
    for group in order {
        let unknown = match group {
            Group::Single(id) => {
                let lowered = lowering.lower_box(&mut builder, *id, false, |_, from| wires[from.0]);
                wires[id.0] = lowered.unwrap_or_else(|errors| {
                    diagnostics.0.extend(errors);
                    None
                });
                continue;
            }
            Group::Cycle(members) => match feedback::lower_cycle(&lowering, &mut builder, members, &mut wires) {
                Ok(true) => continue,
                Ok(false) => members,
                Err(errors) => {
                    diagnostics.0.extend(errors);
                    continue;
                }
            },
            Group::Deadlocked(members) => members,
        };
        diagnostics.0.extend(unknown.iter().flat_map(|&id| lowering.check_box(id)));
    }
    (builder, wires)
}

fn check_memory_names(flat: &Flat, options: &Options, diagnostics: &mut Diagnostics) {
    let inputs = options.memory_inputs.keys().map(|name| (name, false));
    for (name, must_be_sink) in inputs.chain(options.memory_outputs.iter().map(|name| (name, true))) {
        let role = flat.by_name.get(name).map(|id| flat.boxes[id.0].role);
        if role.is_none_or(|role| matches!(role, Role::Subgraph { .. }) || role.is_sink() != must_be_sink) {
            let noun = if must_be_sink { "sink" } else { "source" };
            let others = flat.by_name.keys().map(String::as_str).filter(|other| other != name);
            diagnostics.push_misspelt(
                Diagnostic::error(format!("the graph has no {noun} named `{name}`")),
                name,
                others,
            );
        }
    }
}

pub(super) struct Lowering<'a, 'r> {
    pub flat: &'a Flat<'r>,
    options: &'a Options,
}

impl Lowering<'_, '_> {
    /// `output_of` gives what leaves the boxes that feed this one.
    pub fn lower_box(
        &self,
        builder: &mut Builder,
        id: BoxId,
        in_loop: bool,
        mut output_of: impl FnMut(&mut Builder, BoxId) -> Option<Wire>,
    ) -> Result<Option<Wire>, Vec<Diagnostic>> {
        let flat_box = &self.flat.boxes[id.0];
        let name = flat_box.name.as_str();
        let located = |errors: Vec<BoxError>| errors.into_iter().map(|error| self.flat.locate(id, error)).collect();
        if let Some(stream) = self.options.memory_inputs.get(name) {
            let wire = builder.memory_source(id, &stream.shape, stream.complex, stream.rate);
            return wire.map(Some).map_err(|error| located(vec![error]));
        }
        let inputs = flat_box.feeds.iter().map(|feed| Some((feed.port.clone(), output_of(builder, feed.from?)?)));
        let Some(inputs) = inputs.collect::<Option<Vec<_>>>().filter(|_| !flat_box.spoilt) else {
            return Err(self.check_box(id));
        };
        let x = inputs.iter().find(|(port, _)| port == "x").map(|&(_, wire)| wire);
        let is_top = flat_box.scope == 0;
        match (flat_box.role, x) {
            (role, Some(x)) if self.options.memory_outputs.contains(name) || is_top && matches!(role, Role::Output) => {
                builder.memory_sink(id, x);
                Ok(None)
            }
            (Role::Primitive(kind), _) => {
                let (arguments, params) = (&flat_box.arguments[..], &*self.flat.scope(id).params.known);
                let instance = Instance { id, name, arguments, params, inputs: &inputs, in_loop };
                // A user's lowering may panic. What it leaves half built is in a graph that will not be planned.
                let lowered = catch_unwind(AssertUnwindSafe(|| builder.add_box(kind, instance)));
                lowered
                    .unwrap_or_else(|panic| Err(vec![BoxError::new(text::panicked(panic.as_ref()))]))
                    .map_err(located)
            }
            (Role::Input, None) if is_top => Err(vec![
                self.flat
                    .error_at_name(id, "nothing feeds this `input`")
                    .with_help("use this file from another with `graph(path: …)`, or put a `read` in its place"),
            ]),
            (Role::Output, None) => Err(vec![self.flat.error_at_name(id, "nothing is wired to this `output`")]),
            (Role::Input | Role::Output, x) => Ok(x),
            (Role::Subgraph { .. } | Role::Unknown, _) => Ok(None),
        }
    }

    /// The errors that show without the types of a box's inputs.
    fn check_box(&self, id: BoxId) -> Vec<Diagnostic> {
        let flat_box = &self.flat.boxes[id.0];
        let (Role::Primitive(kind), false) = (flat_box.role, flat_box.spoilt) else { return Vec::new() };
        let wired: Vec<_> = flat_box.feeds.iter().map(|feed| feed.port.as_str()).collect();
        let errors = kind.check(&flat_box.arguments, &self.flat.scope(id).params.known, &wired);
        errors.into_iter().map(|error| self.flat.locate(id, error)).collect()
    }
}
