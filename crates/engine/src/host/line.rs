//! The ops that combine a row's elements, each with its coefficients in the form that its kernel takes.

use std::sync::Arc;

use gedae_kernels::fft::Lanes;
use gedae_kernels::line::{self, Biquad, Channels, Coefficient, Interpolator, Oscillator, State};
use gedae_kernels::transfer::{self, Packing, Patch, Slots, Starts};
use gedae_kernels::{Core, LANES, Level, Line, Prefetch, Writable};
use gedae_primitives::MAX_ROW_INPUTS;
use gedae_primitives::ir::{Axis, Node, Op, Program, Reduction, RowKernel, Scan};

use super::Constants;
use super::patches::Footprint;
use crate::schedule::{Place, Span};

pub(super) enum LineKernel {
    /// Each phase makes every `phases.len()`th output, from inputs `hop` apart.
    Fir {
        phases: Vec<FirPhase>,
        hop: usize,
    },
    /// `first` is the input element at which the first window starts.
    Reduce {
        reduction: Reduction,
        window: usize,
        first: usize,
    },
    Biquads(Vec<Biquad>),
    Sum {
        period: Option<u64>,
        wrap: bool,
    },
    Mix {
        step: f64,
    },
    Matrix(Vec<Coefficient>),
    RealMatrix(Vec<f32>),
    Interpolate(Interpolator),
    Rows(Arc<dyn RowKernel>),
}

pub(super) struct FirPhase {
    /// The oldest input element of its first output.
    first: usize,
    /// Oldest input first.
    taps: Vec<f32>,
}

/// The rows that one firing works on.
pub(super) struct Operands<'a> {
    pub bases: &'a [usize],
    pub inputs: &'a [Place],
    pub output: &'a Place,
    pub scratch: usize,
    /// Lanes in use.
    pub rows: usize,
    pub lanes: Lanes,
    /// The output's indices.
    pub footprint: Footprint,
    /// For a recurrence: the index of the first point, how many are really there, and the state.
    pub first: u64,
    pub count: usize,
    pub state: &'a mut [State],
}

impl LineKernel {
    /// `spans` are those of the input and the output, which has `count` elements.
    pub fn new(
        program: &Program,
        node: &Node,
        constants: &Constants,
        [input, output]: [Span; 2],
        count: usize,
    ) -> Self {
        let coefficients = || constants.scalars(node.inputs[1]);
        match node.op {
            Op::Fir { up, down, offset, .. } => {
                let common = num_integer::gcd(up, down);
                let phase = |index: usize| {
                    let newest = (output.start + index as i64) * down as i64 + offset;
                    let taps = coefficients().iter().skip(newest.rem_euclid(up as i64) as usize).step_by(up);
                    let taps: Vec<_> = taps.rev().map(|tap| *tap as f32).collect();
                    FirPhase {
                        first: (newest.div_euclid(up as i64) + 1 - taps.len() as i64 - input.start) as usize,
                        taps,
                    }
                };
                Self::Fir { phases: (0..(up / common).min(count)).map(phase).collect(), hop: down / common }
            }
            Op::Reduce { reduction, window, .. } => {
                Self::Reduce { reduction, window, first: (output.start * window as i64 - input.start) as usize }
            }
            Op::Scan { scan: Scan::Biquads, .. } => {
                let section = |&[b0, b1, b2, a0, a1, a2]: &[f64; 6]| Biquad {
                    numerator: [b0 / a0, b1 / a0, b2 / a0],
                    denominator: [a1 / a0, a2 / a0],
                };
                Self::Biquads(coefficients().as_chunks().0.iter().map(section).collect())
            }
            Op::Scan { scan: Scan::Sum { period }, .. } => Self::Sum { period, wrap: false },
            Op::Scan { scan: Scan::Turns, .. } => Self::Sum { period: None, wrap: true },
            Op::Mix => Self::Mix { step: coefficients()[0] },
            Op::Matrix { .. } if program[node.inputs[1]].complex => Self::Matrix(
                coefficients().as_chunks().0.iter().map(|entry: &[f64; 2]| entry.map(|part| part as f32)).collect(),
            ),
            Op::Matrix { .. } => Self::RealMatrix(coefficients().iter().map(|entry| *entry as f32).collect()),
            Op::Interpolate { taps, .. } => Self::Interpolate(Interpolator::new(taps)),
            Op::Rows { ref kernel, .. } => Self::Rows(kernel.clone()),
            ref other => unreachable!("{other:?} has a step of its own"),
        }
    }

    /// Entries of state for each vector of an element.
    pub fn states(&self) -> usize {
        match self {
            Self::Biquads(sections) => 2 * sections.len(),
            Self::Sum { .. } => 1,
            _ => 0,
        }
    }

    pub fn fire(&self, level: Level, arena: &mut [f32], prefetch: &mut Prefetch, operands: Operands) {
        if let Self::Rows(kernel) = self {
            return operands.row_by_row(kernel.as_ref(), level, arena, prefetch);
        }
        let core = &mut Core { level, local: arena.into(), prefetch };
        let (input, output) = (operands.line(&operands.inputs[0]), operands.line(operands.output));
        let (length, count, parts) =
            (operands.inputs[0].order.len(), operands.output.order.len(), operands.output.parts);
        match self {
            Self::Matrix(entries) => return line::matrix(core, input, length, entries, output),
            &Self::Mix { step } => {
                let ticks = std::array::from_fn(|lane| operands.footprint.index(lane, 0)[Axis::TIME.0]);
                let oscillator = Oscillator { step, ticks, lanes: operands.lanes };
                return line::mix(core, &oscillator, [input.offset, output.offset], count);
            }
            Self::Interpolate(interpolator) => {
                let at = [1, 2].map(|port| operands.line(&operands.inputs[port]));
                return line::interpolate(core, interpolator, (input, length, parts), at, output, count);
            }
            _ => {}
        }
        let channels = if operands.lanes == Lanes::Along { Channels::Along } else { Channels::Across(operands.rows) };
        for (part, [input, output]) in
            [[input, output], [input.imag(), output.imag()]].into_iter().take(parts).enumerate()
        {
            let state = &mut operands.state[part * self.states()..][..self.states()];
            match self {
                Self::Fir { phases, hop } => {
                    for (index, phase) in phases.iter().enumerate() {
                        let outputs = Line { step: output.step * phases.len(), ..output.skip(index) };
                        line::fir(
                            core,
                            input.skip(phase.first),
                            *hop,
                            &phase.taps,
                            outputs,
                            (count - index).div_ceil(phases.len()),
                        );
                    }
                }
                Self::Reduce { reduction, window, first } => {
                    line::reduce(core, *reduction, input.skip(*first), *window, output, count)
                }
                Self::RealMatrix(entries) => {
                    for (index, row) in entries.chunks_exact(length).enumerate() {
                        line::fir(core, input, 0, row, output.skip(index), 1);
                    }
                }
                Self::Biquads(sections) => {
                    line::biquads(core, sections, state, [input, output], operands.count, channels)
                }
                Self::Sum { period, wrap } => {
                    let (period, mut done) = (period.unwrap_or(u64::MAX), 0);
                    while done < operands.count {
                        let into_period = (operands.first + done as u64) % period;
                        if into_period == 0 {
                            state[0] = State::default();
                        }
                        let count = (period - into_period).min((operands.count - done) as u64) as usize;
                        line::running_sum(
                            core,
                            *wrap,
                            &mut state[0],
                            [input.skip(done), output.skip(done)],
                            count,
                            channels,
                        );
                        done += count;
                    }
                }
                Self::Matrix(_) | Self::Mix { .. } | Self::Interpolate(_) | Self::Rows(_) => {}
            }
        }
    }
}

impl Operands<'_> {
    fn line(&self, place: &Place) -> Line {
        let step = place.parts * LANES;
        Line { offset: self.bases[place.local.0] + place.order[0] as usize * step, step }
    }

    /// Takes the rows out of their lanes into plain slices, calls the kernel on each, and puts the results back.
    fn row_by_row(&self, kernel: &dyn RowKernel, level: Level, arena: &mut [f32], prefetch: &mut Prefetch) {
        let length = |place: &Place| place.order.len() * place.parts;
        let pitch = |place: &Place| length(place).next_multiple_of(LANES);
        let start = |port: usize| self.scratch + self.inputs[..port].iter().map(pitch).sum::<usize>() * LANES;
        let patch = |place: &Place, start: usize| Patch {
            packing: if place.parts == 2 { Packing::Interleaved } else { Packing::Real },
            present: u16::MAX >> (LANES - self.rows),
            starts: Starts::Even { first: start, step: pitch(place) as isize },
            step: place.parts as isize,
            block_step: (place.parts * LANES) as isize,
        };
        let slots = |place| -> Slots {
            let place: &Place = place;
            Slots { base: self.bases[place.local.0], slots: &place.order }
        };

        let local = Writable::from(&mut *arena);
        for (port, input) in self.inputs.iter().enumerate() {
            transfer::put(&mut Core { level, local, prefetch }, slots(input), local, &patch(input, start(port)), false);
        }
        let results = start(self.inputs.len());
        let (inputs, rest) = arena.split_at_mut(results);
        let (outputs, scratch) = rest.split_at_mut(pitch(self.output) * LANES);
        for (lane, output) in outputs.chunks_exact_mut(pitch(self.output)).take(self.rows).enumerate() {
            let row = |port: usize| {
                self.inputs.get(port).map(|input| &inputs[start(port) + lane * pitch(input)..][..length(input)])
            };
            let rows: [&[f32]; MAX_ROW_INPUTS] = std::array::from_fn(|port| row(port).unwrap_or_default());
            kernel.run_at(
                level,
                &rows[..self.inputs.len()],
                &mut output[..length(self.output)],
                &mut scratch[..kernel.scratch_len()],
            );
        }
        let local = Writable::from(arena);
        transfer::get(
            &mut Core { level, local, prefetch },
            local.readable(),
            &patch(self.output, results),
            slots(self.output),
        );
    }
}
