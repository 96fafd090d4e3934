//! Turns a stage's dataflow into steps on local buffers.
//!
//! A row's elements may lie in any order. Each step says which order it would like its input in; gets and tables
//! oblige for free, views only change the order, and a copy is the last resort.

mod elementwise;
mod fuse;
mod pack;
mod registers;
mod repeat;
mod transform;

use std::ops::Range;

use gedae_kernels::LANES;
use gedae_kernels::fft::Lanes;
use gedae_primitives::ir::{BoxId, Function, Op};

pub(super) use self::fuse::{fuse, separate_put};
pub(super) use self::repeat::{repeated, row_slots};
use super::dataflow::{Dataflow, Origin, is_elementwise};
use super::{flops, views};
use crate::schedule::{Code, Local, LocalId, Order, Place, Span, Step, Storage, Transfer, Work};

/// Something that the stage gets: a value, and for a constant the form that it is kept in.
pub(super) struct Request {
    pub value: usize,
    pub table: Option<Storage>,
    pub span: Span,
}

/// The code for rows of `segment` elements, or for whole lines, and what its transfers' inputs are.
pub(super) fn compile(flow: &Dataflow, lanes: Lanes, segment: Option<usize>) -> (Code, Vec<Request>) {
    let mut compiler = Compiler {
        flow,
        lanes,
        segment,
        spans: flow.spans(segment.is_some()),
        units: Vec::new(),
        sole_readers: Vec::new(),
        rows: vec![None; flow.values.len()],
        code: Code::default(),
        requests: Vec::new(),
    };
    compiler.find_units();
    let result = compiler.row(0, None);
    let result = compiler.without_zeros(result.place, 0);
    compiler.step(Work::Put(result), [compiler.origin(0)], 0.0);
    pack::pack(&mut compiler.code);
    (compiler.code, compiler.requests)
}

/// A value in the local store.
#[derive(Clone)]
struct Row {
    place: Place,
    /// Whether its reader may overwrite it.
    owned: bool,
}

struct Compiler<'a> {
    flow: &'a Dataflow<'a>,
    lanes: Lanes,
    segment: Option<usize>,
    spans: Vec<Span>,
    /// The value in whose step each value is computed; `None` for one that several steps recompute.
    units: Vec<Option<usize>>,
    /// The one step that reads each value, if there is only one.
    sole_readers: Vec<Option<usize>>,
    rows: Vec<Option<Row>>,
    code: Code,
    requests: Vec<Request>,
}

fn in_order(count: usize) -> Order {
    (0..count as u32).collect()
}

fn slot_count(order: &[u32]) -> usize {
    order.iter().max().map_or(0, |last| *last as usize + 1)
}

impl Compiler<'_> {
    /// Merges each elementwise value into the elementwise step that alone reads it.
    fn find_units(&mut self) {
        for (index, value) in self.flow.values.iter().enumerate() {
            let mut units = value.readers.iter().map(|reader| self.units[*reader]);
            let sole = units.next().flatten().filter(|first| units.all(|unit| unit == Some(*first)));
            self.sole_readers.push(sole);
            let merges = |unit: &usize| self.is_map(*unit) && self.spans[*unit] == self.spans[index];
            self.units.push(match sole {
                _ if self.flow.floats(index) && index > 0 => sole,
                Some(unit) if self.is_map(index) && merges(&unit) => Some(unit),
                _ => Some(index),
            });
        }
    }

    /// Whether an elementwise step computes the value.
    fn is_map(&self, value: usize) -> bool {
        self.flow.values[value].is_computed()
            && is_elementwise(&self.flow.node(value).op)
            && !self.joins_transform(value)
    }

    /// What is left for an elementwise step to do. A transform leaves a power that it takes as its real part.
    fn function(&self, value: usize) -> Option<Function> {
        let Op::Map(function) = self.flow.node(value).op else { return None };
        Some(if self.is_taken_power(value) { Function::Real } else { function })
    }

    fn origin(&self, value: usize) -> BoxId {
        self.flow.node(value).origin
    }

    /// The indices of a span that the first row covers.
    fn range(&self, span: Span) -> Range<i64> {
        span.of(0..self.segment.unwrap_or(1) as i64)
    }

    fn indices(&self, span: Span) -> usize {
        let range = self.range(span);
        (range.end - range.start) as usize
    }

    fn elements(&self, span: Span) -> usize {
        self.indices(span).div_ceil(self.lanes.points_per_element())
    }

    fn step(&mut self, work: Work, boxes: impl IntoIterator<Item = BoxId>, flops: f64) {
        let mut unique = Vec::new();
        boxes.into_iter().for_each(|id| unique.extend((!unique.contains(&id)).then_some(id)));
        self.code.steps.push(Step { work, boxes: unique, flops });
    }

    fn flops(&self, value: usize, span: Span) -> f64 {
        flops::per_element(self.flow.program, self.flow.values[value].node) * self.indices(span) as f64
    }

    fn local(&mut self, value: usize, size: usize) -> LocalId {
        let size = size.next_multiple_of(LANES);
        self.code.locals.push(Local { origin: self.origin(value), offset: 0, size, resident: None });
        LocalId(self.code.locals.len() - 1)
    }

    fn fresh(&mut self, value: usize, order: Order, parts: usize) -> Place {
        Place { local: self.local(value, slot_count(&order) * parts * LANES), order, parts }
    }

    /// A new buffer for the whole of a value.
    fn fresh_for(&mut self, value: usize, order: Option<&Order>) -> Place {
        let order = order.cloned().unwrap_or_else(|| in_order(self.elements(self.spans[value])));
        self.fresh(value, order, self.flow.node(value).parts())
    }

    fn copy(&mut self, from: Place, order: Order, value: usize) -> Place {
        let to = self.fresh(value, order, from.parts);
        self.step(Work::Copy { from, to: to.clone() }, [self.origin(value)], 0.0);
        to
    }

    fn without_zeros(&mut self, place: Place, value: usize) -> Place {
        let count = place.order.len();
        if place.order.contains(&Place::ZERO) { self.copy(place, in_order(count), value) } else { place }
    }

    /// The value over its own span, in `preferred` order if that costs nothing.
    fn row(&mut self, value: usize, preferred: Option<&Order>) -> Row {
        if let Some(row) = &self.rows[value] {
            return row.clone();
        }
        let mut row = match (&self.flow.values[value].origin, &self.flow.node(value).op) {
            (Origin::Get(_) | Origin::Table, _) => {
                let place = self.fresh_for(value, preferred);
                let transfer = self.transfer(value, place.clone());
                self.step(Work::Get(transfer), [self.origin(value)], 0.0);
                Row { place, owned: true }
            }
            (_, Op::Map(_)) if let Some(row) = self.plane(value) => row,
            (_, Op::Map(_) | Op::Index(_)) => self.elementwise(value, preferred),
            (_, Op::Fft { .. }) => self.transform(value),
            (_, Op::Remap { .. }) => self.remap(value),
            (_, Op::Concat { .. }) => self.concat(value, preferred),
            (_, Op::Mix) => self.mix(value),
            _ => self.line_op(value),
        };
        row = self.masked(value, row);
        row.owned &= self.sole_readers[value].is_some();
        self.rows[value] = Some(Row { owned: false, ..row.clone() });
        row
    }

    fn transfer(&mut self, value: usize, place: Place) -> Transfer {
        let table = matches!(self.flow.values[value].origin, Origin::Table).then_some(Storage::Table);
        self.request(Request { value, table, span: self.spans[value] }, place)
    }

    fn request(&mut self, request: Request, place: Place) -> Transfer {
        let transfer = Transfer { input: self.requests.len(), place, span: request.span };
        self.requests.push(request);
        transfer
    }

    /// Every stream is zero outside its length, which matters to a reader that looks beside its own index.
    fn masked(&mut self, value: usize, mut row: Row) -> Row {
        let looks_aside = |reader: &usize| {
            matches!(self.flow.node(*reader).op, Op::Remap { .. } | Op::Fir { .. } | Op::Reduce { .. })
        };
        let entry = &self.flow.values[value];
        if self.segment.is_none() || !entry.is_computed() || !entry.readers.iter().any(looks_aside) {
            return row;
        }
        if matches!(self.flow.node(value).op, Op::Remap { .. }) {
            let order = in_order(row.place.order.len());
            row = Row { place: self.copy(row.place, order, value), owned: true };
        }
        let bound = views::bound(self.flow.node(value), views::own_axis(entry.axes, self.flow.line));
        self.step(Work::Mask { place: row.place.clone(), span: self.spans[value], bound }, [self.origin(value)], 0.0);
        row
    }

    /// The elements of `span`, each found in `value` at `index(its own)`; zero where that is outside the value.
    fn view(&mut self, value: usize, span: Span, index: impl Fn(i64) -> i64, preferred: Option<&Order>) -> Row {
        let row = self.row(value, preferred);
        let (held, pace) = (self.range(self.spans[value]), self.lanes.points_per_element());
        let order = self.range(span).step_by(pace).map(index).map(|index| match held.contains(&index) {
            true => row.place.order[(index - held.start) as usize / pace],
            false => Place::ZERO,
        });
        Row { place: Place { order: order.collect(), ..row.place.clone() }, ..row }
    }

    /// The part of a value that `span` covers.
    fn window(&mut self, value: usize, span: Span, preferred: Option<&Order>) -> Row {
        if span == self.spans[value] { self.row(value, preferred) } else { self.view(value, span, |index| index, None) }
    }

    /// The value as every other vector of a complex row, if it is one part of a row that no elementwise step makes.
    fn plane(&mut self, value: usize) -> Option<Row> {
        let function @ (Function::Real | Function::Imag) = self.function(value)? else { return None };
        let input = self.flow.values[value].inputs[0];
        if !self.flow.values[input].is_computed() || self.is_map(input) || !self.flow.node(input).complex {
            return None;
        }
        let row = self.window(input, self.spans[value], None);
        let part = u32::from(function == Function::Imag);
        let order = row.place.order.iter().map(|slot| slot.saturating_mul(2).saturating_add(part)).collect();
        Some(Row { place: Place { local: row.place.local, order, parts: 1 }, owned: false })
    }

    fn remap(&mut self, value: usize) -> Row {
        let Op::Remap { map, .. } = self.flow.node(value).op else { unreachable!("called for views alone") };
        let input = self.flow.values[value].inputs[0];
        let extent = self.flow.values[input].extent.unwrap_or(0) as i64;
        self.view(input, self.spans[value], |index| map.apply(index, extent), None)
    }

    /// The inputs of a concatenation, each with its part of `whole`.
    fn pieces(&self, value: usize, whole: &Place) -> Vec<(usize, Place)> {
        let mut rest = &whole.order[..];
        let piece = |input: &usize| {
            let order = rest.split_off(..self.elements(self.spans[*input])).expect("the inputs add up to the whole");
            (*input, Place { order: order.into(), ..whole.clone() })
        };
        self.flow.values[value].inputs.iter().map(piece).collect()
    }

    /// Whether the value can be got straight into its reader's buffer.
    fn is_private_get(&self, value: usize) -> bool {
        !self.flow.values[value].is_computed() && self.flow.values[value].readers.len() == 1
    }

    fn concat(&mut self, value: usize, preferred: Option<&Order>) -> Row {
        let place = self.fresh_for(value, preferred);
        for (input, to) in self.pieces(value, &place) {
            let work = match self.is_private_get(input) {
                true => Work::Get(self.transfer(input, to)),
                false => Work::Copy { from: self.row(input, None).place, to },
            };
            self.step(work, [self.origin(input), self.origin(value)], 0.0);
        }
        Row { place, owned: true }
    }

    /// The part of `input` that `span` covers, with each element following the one before, for `reader`.
    fn contiguous(&mut self, input: usize, span: Span, reader: usize) -> Row {
        let row = self.window(input, span, None);
        let order = row.place.order.clone();
        if order[0] != Place::ZERO && order.array_windows().all(|[slot, next]| slot.wrapping_add(1) == *next) {
            return row;
        }
        Row { place: self.copy(row.place, in_order(order.len()), reader), owned: true }
    }

    /// In place if it may be: a filter that follows has long rows.
    fn mix(&mut self, value: usize) -> Row {
        let (entry, span) = (&self.flow.values[value], self.spans[value]);
        let input = self.contiguous(entry.inputs[0], span, value);
        let output = if input.owned { input.place.clone() } else { self.fresh_for(value, None) };
        let (node, inputs) = (entry.node, vec![input.place]);
        let work = Work::Line { node, inputs, output: output.clone(), spans: [span; 2], scratch: None };
        self.step(work, [self.origin(value)], self.flops(value, span));
        Row { place: output, owned: true }
    }

    /// An op whose kernel takes contiguous rows.
    fn line_op(&mut self, value: usize) -> Row {
        let (node, span) = (self.flow.node(value), self.spans[value]);
        let (mut inputs, mut spans) = (Vec::new(), Vec::new());
        for &input in &self.flow.values[value].inputs {
            let reads_beyond = self.segment.is_none() && matches!(node.op, Op::Fir { .. } | Op::Reduce { .. });
            let needed =
                if reads_beyond { Span::fixed(self.flow.needs(value, self.range(span))) } else { self.spans[input] };
            inputs.push(self.contiguous(input, needed, value).place);
            spans.push(needed);
        }
        let output = self.fresh_for(value, None);
        let scratch = match &node.op {
            Op::Rows { kernel, .. } => {
                let row = |place: &Place| (place.order.len() * place.parts).next_multiple_of(LANES);
                Some(self.local(
                    value,
                    inputs.iter().chain([&output]).map(row).sum::<usize>() * LANES + kernel.scratch_len(),
                ))
            }
            _ => None,
        };
        let node = self.flow.values[value].node;
        let work = Work::Line { node, inputs, output: output.clone(), spans: [spans[0], span], scratch };
        self.step(work, [self.origin(value)], self.flops(value, span));
        Row { place: output, owned: true }
    }
}
