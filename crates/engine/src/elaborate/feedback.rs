//! Lowers a cycle. A wire that runs back needs a type before the box that it leaves has one, so the cycle is lowered
//! on trial, from a guess, until the types that come back are the ones that went in.

use std::collections::{BTreeMap, HashMap, HashSet};

use gedae_document::Diagnostic;
use gedae_primitives::ir::BoxId;
use gedae_primitives::{Builder, Wire};

use super::lower::Lowering;

/// A round carries a type past at least one more delay, and real loops settle in two.
const MOST_ROUNDS: usize = 64;
const MOST_GUESSES: usize = 8;

/// A token's extents, and whether it is complex.
type Token = (Vec<usize>, bool);

/// By the box whose output runs back.
type Guesses = BTreeMap<BoxId, Token>;

struct Round {
    outputs: HashMap<BoxId, Wire>,
    placeholders: BTreeMap<BoxId, Wire>,
}

/// Sets the members' `wires`. Gives false if an input of the cycle is unknown.
pub(super) fn lower_cycle(
    lowering: &Lowering,
    builder: &mut Builder,
    members: &[BoxId],
    wires: &mut [Option<Wire>],
) -> Result<bool, Vec<Diagnostic>> {
    let flat = lowering.flat;
    let inside: HashSet<_> = members.iter().copied().collect();
    let feeders = members.iter().flat_map(|id| &flat.boxes[id.0].feeds).map(|feed| feed.from);
    let outer = feeders.filter(|from| from.is_none_or(|from| !inside.contains(&from)));
    let Some(outer) = outer.map(|from| Some((from?, wires[from?.0]?))).collect::<Option<BTreeMap<_, _>>>() else {
        return Ok(false);
    };
    let cycle = Cycle { lowering, members, outer };

    // Broadcasting grows a scalar into the right token, unless a box needs an axis first.
    let mut streams: Vec<_> = cycle.outer.values().collect();
    streams.sort_by_key(|wire| wire.is_constant());
    let mut tried = cycle.settle(&[]);
    for (index, wire) in streams.into_iter().take(MOST_GUESSES).enumerate() {
        if tried.is_err() {
            // Errors read best in the shapes of the stream that enters.
            let attempt = cycle.settle(wire.extents());
            tried = if attempt.is_ok() || index == 0 { attempt } else { tried };
        }
    }

    let round = cycle.lower(builder, &cycle.outer, &tried?, &[])?;
    for (id, placeholder) in &round.placeholders {
        builder.close_loop(*placeholder, round.outputs[id]).map_err(|error| vec![flat.locate(*id, error)])?;
    }
    round.outputs.into_iter().for_each(|(id, wire)| wires[id.0] = Some(wire));
    Ok(true)
}

struct Cycle<'a> {
    lowering: &'a Lowering<'a, 'a>,
    members: &'a [BoxId],
    /// The wires that enter it.
    outer: BTreeMap<BoxId, Wire>,
}

impl Cycle<'_> {
    fn settle(&self, first_guess: &[usize]) -> Result<Guesses, Vec<Diagnostic>> {
        let mut guesses = Guesses::new();
        let mut first_change = None;
        for _ in 0..MOST_ROUNDS {
            let mut trial = Builder::default();
            let outer = self.outer.iter().map(|(&id, &wire)| (id, trial.stand_in(wire))).collect();
            let Round { outputs, placeholders } = self.lower(&mut trial, &outer, &guesses, first_guess)?;
            guesses =
                placeholders.keys().map(|id| (*id, (outputs[id].extents().to_vec(), outputs[id].complex))).collect();
            match placeholders.into_iter().find(|(id, placeholder)| !placeholder.same_token(&outputs[id])) {
                Some((id, given)) => first_change = first_change.or(Some((id, given, outputs[&id]))),
                None => return Ok(guesses),
            }
        }
        let unsettled = |(id, given, returned): (BoxId, Wire, Wire)| {
            let message = format!("tokens change each time round this cycle: {given} comes back as {returned}");
            self.lowering.flat.error_at_name(id, message).with_help("`slice` them back to one shape before the `delay`")
        };
        Err(first_change.into_iter().map(unsettled).collect())
    }

    fn lower(
        &self,
        builder: &mut Builder,
        outer: &BTreeMap<BoxId, Wire>,
        guesses: &Guesses,
        first_guess: &[usize],
    ) -> Result<Round, Vec<Diagnostic>> {
        let mut round = Round { outputs: HashMap::new(), placeholders: BTreeMap::new() };
        for &id in self.members {
            let output_of = |builder: &mut Builder, from: BoxId| {
                let known = outer.get(&from).or(round.outputs.get(&from)).or(round.placeholders.get(&from));
                known.copied().or_else(|| {
                    let (extents, complex) =
                        guesses.get(&from).map_or((first_guess, false), |(extents, complex)| (extents, *complex));
                    Some(*round.placeholders.entry(from).or_insert(builder.feedback(id, extents, complex).ok()?))
                })
            };
            let wire = self.lowering.lower_box(builder, id, true, output_of)?;
            round.outputs.insert(id, wire.ok_or_else(Vec::new)?);
        }
        Ok(round)
    }
}
