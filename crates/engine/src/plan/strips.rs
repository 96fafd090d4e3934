//! Chooses a stage's strips: the cheapest orientation whose rows fit the local store, and how long those rows are.

use gedae_document::Diagnostic;
use gedae_kernels::LANES;
use gedae_kernels::fft::Lanes;
use gedae_primitives::ir::{Axis, Shape};

use super::Context;
use super::compile::{Request, compile};
use super::dataflow::Dataflow;
use super::orient::{LARGEST_BLOCK, Orientation, SEGMENT_ELEMENTS, orientations};
use super::partition::{Cuts, Root};
use super::splice::splice;
use crate::schedule::{Access, Code, Step, Tiling, Work};
use crate::{Settings, text};

/// A segment is at least this many times as long as the overlap with its neighbour.
const OVERLAPS_PER_SEGMENT: f64 = 12.0;

/// A stage whose inside is settled.
pub(super) struct Draft<'a> {
    pub flow: Dataflow<'a>,
    pub orientation: Orientation,
    pub tiling: Tiling,
    pub code: Code,
    pub requests: Vec<Request>,
    pub reason: String,
}

/// What limits one stage's strips.
pub(super) struct Constraints<'a> {
    pub settings: &'a Settings,
    /// The most ticks in a block, where a loop or a busier stream limits them.
    pub longest_block: Option<u64>,
}

pub(super) fn strips<'a>(
    context: &Context<'a>,
    cuts: &Cuts,
    root: &Root,
    first: Dataflow<'a>,
    put: &Access,
    constraints: &Constraints,
) -> Result<Draft<'a>, Diagnostic> {
    let (program, settings) = (&context.graph.program, constraints.settings);
    let shape = program[root.node].shape;
    let flow_along = |line| Dataflow::new(program, &cuts.stored, root.node, line);
    let lines: Vec<Axis> = match first.line_ops().next() {
        Some(_) => vec![first.line],
        None => Axis::all().rev().filter(|axis| *axis == Axis::TIME || shape[*axis] > 1).collect(),
    };
    let rows = context.options.strip.or(settings.rows);
    let mut choices: Vec<_> =
        lines.iter().flat_map(|line| orientations(context, cuts, &flow_along(*line), put, rows)).collect();
    let in_c_order = put.routes.iter().all(|route| {
        route.stride == (shape.stride(route.axis) * put.packing.parts()) as i64 && route.blocked.is_none()
    });
    if in_c_order && constraints.longest_block.is_none() && first.values[0].is_computed() && first.is_flat() {
        choices.push(Orientation::FLAT);
    }
    if settings.tile.is_some() {
        let last_two = |choice: &Orientation| choice.line.0 + choice.lane_axis.0 == 2 * Axis::LAST.0 - 1;
        choices.retain(|choice| first.line_ops().next().is_none() && choice.lanes == Lanes::Across && last_two(choice));
    }
    choices.sort_by(|first, second| first.cost.total_cmp(&second.cost));

    let mut smallest: Option<Draft> = None;
    for orientation in choices {
        let mut draft = fit(context, flow_along(orientation.line), orientation, constraints);
        if draft.code.local_bytes() <= context.budget {
            if in_c_order && constraints.longest_block.is_none() && rows.is_none() {
                splice(&mut draft, cuts, context.budget);
            }
            return Ok(draft);
        }
        smallest = smallest.filter(|best| best.code.local_bytes() <= draft.code.local_bytes()).or(Some(draft));
    }
    let Some(mut draft) = smallest else {
        let error = settings
            .strips_location
            .error("only a stage that rearranges matrices, such as a corner turn, takes a tile");
        return Err(error.with_help("give it `rows`"));
    };
    let (needed, budget) = (draft.code.local_bytes(), context.budget);
    if context.options.local_store.is_some() {
        // Only an op on whole rows keeps them from being cut shorter.
        let room = |step: &&Step| step.work.locals().iter().map(|local| draft.code.locals[local.0].size).sum::<usize>();
        let on_rows =
            draft.code.steps.iter().filter(|step| matches!(step.work, Work::Transform(_) | Work::Line { .. }));
        let largest =
            *on_rows.max_by_key(room).and_then(|step| step.boxes.last()).unwrap_or(&program[root.node].origin);
        let message = format!("this box's stage needs {needed} bytes of local store, and an SPE has {budget}");
        return Err(context
            .graph
            .error_at(largest, message)
            .with_help("raise --local-store, or give its boxes partitions of their own"));
    }
    draft.reason += &format!("; even so they need {}, more than L2 holds", text::bytes(needed as u64));
    Ok(draft)
}

/// The stage in this orientation, with its lines cut short enough to fit if they can be.
fn fit<'a>(context: &Context, flow: Dataflow<'a>, orientation: Orientation, constraints: &Constraints) -> Draft<'a> {
    let Orientation { line, lanes, lane_axis, .. } = orientation;
    let settings = constraints.settings;
    let (shape, per_tick) =
        if orientation.flat { (Shape::SCALAR, flow.root.shape.elements()) } else { (flow.root.shape, 1) };
    let tile = settings.tile.map(|[down, across]| if line == Axis::LAST { (down, across) } else { (across, down) });
    let set_rows = context.options.strip.or(tile.map(|tile| tile.0)).or(settings.rows);
    let rows = set_rows.unwrap_or(if lanes == Lanes::Along { 1 } else { LANES });

    // Only an elementwise row, or one along time, can be cut while it lies along the lanes.
    let can_cut =
        flow.can_segment() && (lanes == Lanes::Across || line == Axis::TIME || flow.line_ops().next().is_none());
    let natural = can_cut.then(|| {
        if orientation.flat { SEGMENT_ELEMENTS / 2 * LANES } else { natural_segment(&flow, orientation, constraints) }
    });
    let must_cut = line == Axis::TIME || lane_axis == line;
    let mut segment = tile.map(|tile| tile.1).or(natural.filter(|natural| must_cut || shape[line] > 4 * natural));
    let (mut code, mut requests) = compile(&flow, lanes, segment);
    let granule = flow.granule();
    while let Some(length) =
        segment.or(can_cut.then_some(shape[line])).filter(|length| *length > granule && tile.is_none())
    {
        if code.local_bytes() <= context.budget {
            break;
        }
        let shorter = (length as f64 * 0.9 * context.budget as f64 / code.local_bytes() as f64) as usize;
        segment = Some(rounded_down(shorter, granule));
        (code, requests) = compile(&flow, lanes, segment);
    }

    let tiling = Tiling { shape, per_tick, line, segment, lanes, lane_axis, rows, serial: flow.is_serial() };
    let size = match (context.options.strip, set_rows) {
        (Some(_), _) => "--strip sets the rows; ",
        (None, Some(_)) => "the strips table sets the rows; ",
        _ => "",
    };
    let how = match lanes {
        Lanes::Along => "each row fills the vectors by itself, which keeps it near L1",
        Lanes::Across if tiling.serial => "a recurrence, with one channel in each lane",
        Lanes::Across if lane_axis == line => "one piece of the line in each lane",
        Lanes::Across => "one row in each lane, so the kernels need no shuffles",
    };
    let unit = if line == Axis::TIME && per_tick == 1 { "tick" } else { "point" };
    let reason = format!("{size}rows of {}; {how}", text::counted(tiling.row_length() as u64, unit));
    Draft { flow, orientation, tiling, code, requests, reason }
}

/// A multiple of `granule`, and of a whole square of the transpose if there is room.
fn rounded_down(length: usize, granule: usize) -> usize {
    let coarse = num_integer::lcm(granule, LANES);
    if length >= coarse { length / coarse * coarse } else { (length / granule).max(1) * granule }
}

/// The row length that the stage would have if the local store were no limit.
fn natural_segment(flow: &Dataflow, orientation: Orientation, constraints: &Constraints) -> usize {
    let (Orientation { line, lanes, lane_axis, .. }, granule) = (orientation, flow.granule());
    let spans = flow.spans(true);
    let moving = || flow.values.iter().zip(&spans).filter(|(_, span)| span.advance > 0);
    let fastest = moving().map(|(_, span)| span.advance as f64 / granule as f64).fold(1.0, f64::max);
    let overlap = moving().map(|(_, span)| (span.excess - span.start) as f64 / span.advance as f64).fold(0.0, f64::max)
        * granule as f64;
    // A recurrence's row is a whole block, after which its SPE waits for others.
    let elements = if flow.is_serial() {
        4 * SEGMENT_ELEMENTS
    } else {
        SEGMENT_ELEMENTS / if lanes == Lanes::Along { 2 } else { 1 }
    };
    let wanted = ((elements * lanes.points_per_element()) as f64 / fastest).max(OVERLAPS_PER_SEGMENT * overlap);
    // A filter that interpolates computes each of its phases on its own, eight outputs at a time.
    let mut length = (wanted as usize).max(if granule > 1 { 8 * granule } else { 1 }).min(1 << 16);
    // Whole squares suit a transpose, which ticks of tokens that fill the lanes do not need.
    if fastest <= 64.0 && (line != Axis::TIME || lane_axis == line || lanes == Lanes::Along) {
        length = length.next_multiple_of(LANES);
    }
    if flow.line == Axis::TIME {
        let scalars = moving().map(|(value, _)| flow.program[value.node].scalars()).max().unwrap_or(1);
        length = length.min((LARGEST_BLOCK as f64 / (fastest * (scalars * size_of::<f32>()) as f64)) as usize);
        length = length.min(constraints.longest_block.map_or(usize::MAX, |ticks| ticks as usize));
    }
    rounded_down(length, granule)
}
