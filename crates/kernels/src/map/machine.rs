//! Runs a program's steps on one tile of elements after another.

use std::ops::Range;

use fearless_simd::prelude::*;

use super::port::Elements;
use super::step::{Action, Address, Step};
use super::tile::Tile;
use super::{Arithmetic, Port, Ports, Program, TILE, rare};
use crate::complex::Complex;
use crate::level::parts;
use crate::math::{self, Logarithm, larger, smaller};
use crate::memory::Strided;
use crate::transfer::Store;
use crate::{Core, LANES, Writable};

pub(super) fn run(core: &mut Core, program: &Program, ports: &Ports, elements: Range<usize>) {
    dispatch!(core.level, simd => run_at(simd, core, program, ports, elements));
}

#[inline(always)]
fn run_at<S: Simd>(simd: S, core: &mut Core, program: &Program, ports: &Ports, elements: Range<usize>) {
    // Without AVX-512 the accumulators overflow the registers, which costs less than taking each step twice as often.
    let done = sweep::<S, TILE>(simd, core, program, ports, elements.clone());
    if const { S::f32s::LEN == LANES } {
        sweep::<S, 1>(simd, core, program, ports, done..elements.end);
    } else if const { 2 * S::f32s::LEN == LANES } {
        sweep::<S, 2>(simd, core, program, ports, done..elements.end);
    } else {
        sweep::<S, 4>(simd, core, program, ports, done..elements.end);
    }
}

/// Does as many whole tiles as there are, and returns the first element that is left.
#[inline(always)]
fn sweep<S: Simd, const N: usize>(
    simd: S,
    core: &mut Core,
    program: &Program,
    ports: &Ports,
    Range { start, end }: Range<usize>,
) -> usize {
    let count = Tile::<S, N>::ELEMENTS;
    let end = u32::try_from(end).expect("a row fits the local store");
    let weight = (count * (program.steps.len() + 1)).div_ceil(4);
    let mut machine = Machine { tile: Tile::<S, N>::new(simd), local: core.local, first: start as u32 };
    let output = (!program.order.is_empty()).then(|| ports.output.as_ref().expect("a put has a port"));
    while end - machine.first >= count as u32 {
        for step in &program.steps {
            machine.step(step, ports);
        }
        if let Some(port) = output {
            machine.put(port, &program.order[machine.first as usize..][..count], ports.streaming);
        }
        core.prefetch.advance(weight);
        machine.first += count as u32;
    }
    machine.first as usize
}

struct Machine<'a, S: Simd, const N: usize> {
    tile: Tile<S, N>,
    local: Writable<'a>,
    /// The tile's first element.
    first: u32,
}

/// Evaluates `$body` with `$half` as each accumulator that the step applies to.
macro_rules! each_half {
    ($step:ident, $half:ident => $body:expr) => {{
        if $step.halves[0] {
            let $half = 0;
            $body;
        }
        if $step.halves[1] {
            let $half = 1;
            $body;
        }
    }};
}

/// Evaluates `$body` with `$half` as each accumulator that the step applies to, and `$row` as the tile's vectors at its
/// address. Each spacing has code of its own, which then needs no arithmetic for their addresses.
macro_rules! each_row {
    ($machine:ident, $step:ident, $half:ident, $row:ident => $body:expr) => {
        each_half!($step, $half => each_row!(@among $machine, $step.addresses[$half], $row, $body,
            0 => step: 0 advance: 0, 16 => step: 16, _ => step: 32))
    };
    (@among $machine:ident, $address:expr, $row:ident, $body:expr, $($pattern:pat => $($field:ident: $value:literal)*),*) => {
        match $address.step {
            $($pattern => {
                let $row = $machine.at::<LANES>(Address { $($field: $value,)* ..$address });
                $body
            })*
        }
    };
}

/// Expands `$apply!(|arguments| result)` for each function that is written once for both precisions, in `$vector`s.
macro_rules! in_either_precision {
    ($function:expr, $vector:ty, $simd:ident, $apply:ident, $otherwise:expr) => {{
        let (zero, one) = (<$vector>::splat($simd, 0.0), <$vector>::splat($simd, 1.0));
        match $function {
            Arithmetic::Add => $apply!(|a, b| a + b),
            Arithmetic::Subtract => $apply!(|a, b| a - b),
            Arithmetic::Multiply => $apply!(|a, b| a * b),
            Arithmetic::Divide => $apply!(|a, b| a / b),
            Arithmetic::Abs => $apply!(|a| a.abs()),
            Arithmetic::Sqrt => $apply!(|a| a.sqrt()),
            Arithmetic::Floor => $apply!(|a| a.floor()),
            Arithmetic::Round => $apply!(|a| a.round_ties_even()),
            Arithmetic::Min => $apply!(|a, b| smaller(a, b)),
            Arithmetic::Max => $apply!(|a, b| larger(a, b)),
            Arithmetic::Less => $apply!(|a, b| a.simd_lt(b).select(one, zero)),
            Arithmetic::LessOrEqual => $apply!(|a, b| a.simd_le(b).select(one, zero)),
            Arithmetic::Equal => $apply!(|a, b| a.simd_eq(b).select(one, zero)),
            Arithmetic::Select => $apply!(|test, yes, no| test.simd_eq(zero).select(no, yes)),
            Arithmetic::Power => $apply!(|a, b| math::power(a, b)),
            Arithmetic::Modulo => $apply!(|a, b| {
                // The quotient may round up to a whole number, which leaves a remainder of the wrong sign.
                let rest = (-(a / b).floor()).mul_add(b, a);
                (rest * one.copysign(b)).simd_lt(zero).select(rest + b, rest)
            }),
            _ => $otherwise,
        }
    }};
}

impl<'a, S: Simd, const N: usize> Machine<'a, S, N> {
    const ELEMENTS: usize = Tile::<S, N>::ELEMENTS;

    #[inline(always)]
    fn at<const WIDTH: usize>(&self, address: Address) -> Strided<'a, true, WIDTH> {
        let offset = address.offset as usize + self.first as usize * usize::from(address.advance);
        self.local.strided(offset, address.step.into(), Self::ELEMENTS)
    }

    #[inline(always)]
    fn combine(&mut self, step: &Step, function: impl Fn(S::f32s, S::f32s) -> S::f32s) {
        let simd = self.tile.simd;
        each_row!(self, step, half, other => {
            inlined!(self.tile.update(half, |own, element, at| function(own, other.load(simd, element, at))))
        });
    }

    #[inline(always)]
    fn step(&mut self, step: &Step, ports: &Ports) {
        let simd = self.tile.simd;
        match step.action {
            Action::Load => each_row!(self, step, half, row => self.tile.load(half, row)),
            Action::Store => each_row!(self, step, half, row => self.tile.store(half, row)),
            Action::Splat => each_half!(step, half => {
                let numbers = self.at::<1>(step.addresses[half]);
                inlined!(self.tile.update(half, |_, element, _| S::f32s::splat(simd, numbers.get(element, 0))))
            }),
            Action::Add => inlined!(self.combine(step, |a, b| a + b)),
            Action::Subtract => inlined!(self.combine(step, |a, b| a - b)),
            Action::Multiply => inlined!(self.combine(step, |a, b| a * b)),
            Action::Negate => each_half!(step, half => inlined!(self.tile.update(half, |a, _, _| -a))),
            Action::Get(port) => self.get(ports.inputs[usize::from(port)].as_ref().expect("each get has a port"), step),
            Action::ScaleByTable => each_half!(step, half => {
                let numbers = self.at::<1>(Address { step: 1, ..step.addresses[half] });
                inlined!(self.tile.update(half, |own, element, _| own * numbers.get(element, 0)))
            }),
            Action::MultiplyByTable => {
                let [real, imaginary] = step.addresses.map(|address| Address { step: 1, ..address });
                let (real, imaginary) = (self.at::<1>(real), self.at::<1>(imaginary));
                inlined!(self.multiply_by(|element, _| Complex::splat(
                    simd,
                    real.get(element, 0),
                    imaginary.get(element, 0)
                )));
            }
            Action::ComplexMultiply if step.addresses.iter().all(|address| address.step == 0) => {
                let fixed = |half: usize| Address { step: 0, advance: 0, ..step.addresses[half] };
                self.multiply([fixed(0), fixed(1)]);
            }
            Action::ComplexMultiply => self.multiply(step.addresses),
            Action::Single(function) => self.single(function, step),
            Action::Double(function) => self.double(function, step),
            Action::Ramp(pace) => {
                let start = S::f64s::splat(simd, f64::from(self.first) * f64::from(pace));
                let pace = S::f64s::splat(simd, pace.into());
                inlined!(self.tile.update_doubles(|own, element, _| own + pace.mul_add(element as f64, start)));
            }
            Action::Widen => inlined!(self.tile.spread(|value, _| {
                let (low, high): (S::f64s, S::f64s) = value.widen();
                (low.bitcast(), high.bitcast())
            })),
            Action::Join => inlined!(self.tile.spread(|low, high| low.interleave(high))),
            Action::Narrow => inlined!(self.narrow(|low, high| (low.narrow(high), S::f32s::splat(simd, 0.0)))),
            Action::Uniform(key) => inlined!(self.tile.aside(|tile| {
                inlined!(tile.gather(|low, high| (rare::draw::<S>(key, low.bitcast(), high.bitcast()), low)));
            })),
        }
    }

    #[inline(always)]
    fn multiply(&mut self, [real, imaginary]: [Address; 2]) {
        let (simd, real, imaginary) = (self.tile.simd, self.at::<LANES>(real), self.at::<LANES>(imaginary));
        inlined!(self.multiply_by(|element, at| Complex {
            re: real.load(simd, element, at),
            im: imaginary.load(simd, element, at)
        }));
    }

    #[inline(always)]
    fn multiply_by(&mut self, factor: impl Fn(usize, usize) -> Complex<S>) {
        inlined!(self.tile.update_both(|re, im, element, at| {
            let product = Complex { re, im }.times(factor(element, at));
            (product.re, product.im)
        }));
    }

    #[inline(always)]
    fn narrow(&mut self, function: impl Fn(S::f64s, S::f64s) -> (S::f32s, S::f32s)) {
        inlined!(self.tile.gather(|low, high| function(low.bitcast(), high.bitcast())));
    }

    #[inline(always)]
    fn get(&mut self, port: &Port<false>, step: &Step) {
        let (simd, first) = (self.tile.simd, self.first as usize);
        macro_rules! pairs {
            ($from:ident, $load:ident) => {{
                let from = $from.window(first, Self::ELEMENTS);
                inlined!(self.tile.update_both(|_, _, element, at| {
                    let Complex { re, im } = Complex::$load(simd, from, element, at).settled();
                    (re, im)
                }))
            }};
        }
        match port.0 {
            Elements::Real(from) => each_half!(step, half => self.tile.load(half, from.window(first, Self::ELEMENTS))),
            Elements::Interleaved(from) => pairs!(from, load_interleaved),
            Elements::Planar(from) => pairs!(from, load),
        }
    }

    #[inline(always)]
    fn put(&self, port: &Port<true>, order: &[u32], streaming: bool) {
        match streaming && port.starts_lines() {
            true => self.put_as::<true>(port, order),
            false => self.put_as::<false>(port, order),
        }
    }

    #[inline(always)]
    fn put_as<const STREAMING: bool>(&self, port: &Port<true>, order: &[u32]) {
        let (simd, tile) = (self.tile.simd, &self.tile);
        macro_rules! each_item {
            ($to:ident, |$element:ident, $item:ident| $store:expr) => {{
                assert!(!STREAMING || $to.starts_lines());
                unroll!($element < Self::ELEMENTS => {
                    let $item = order[$element] as usize;
                    if $item < $to.count() {
                        $store;
                    }
                })
            }};
        }
        let (interleaved, planar) = (Store::<true, STREAMING>, Store::<false, STREAMING>);
        match port.0 {
            Elements::Real(to) => each_item!(to, |element, item| for at in parts(simd) {
                to.put::<S, STREAMING>(item, at, tile.vector(element, at));
            }),
            Elements::Interleaved(to) => {
                each_item!(to, |element, item| inlined!(
                    interleaved.vectors(simd, to, item, |at| tile.vector(element, at))
                ))
            }
            Elements::Planar(to) => {
                each_item!(to, |element, item| inlined!(planar.vectors(simd, to, item, |at| tile.vector(element, at))))
            }
        }
    }

    #[inline(always)]
    fn single(&mut self, function: Arithmetic, step: &Step) {
        let simd = self.tile.simd;
        macro_rules! apply {
            (|$a:ident| $result:expr) => {
                inlined!(self.tile.update_both(|$a, kept, _, _| ($result, kept)))
            };
            (|$a:ident, $b:ident| $result:expr) => {
                inlined!(self.tile.update_both(|$a, $b, _, _| ($result, $b)))
            };
            (|$a:ident, $b:ident, $c:ident| $result:expr) => {{
                let third = self.at::<LANES>(step.addresses[0]);
                inlined!(self.tile.update_both(|$a, $b, element, at| {
                    let $c: S::f32s = third.load(simd, element, at);
                    ($result, $b)
                }))
            }};
        }
        match function {
            Arithmetic::Cis => inlined!(self.narrow(|low, high| math::cis_single(simd, low, high))),
            Arithmetic::Hypot => apply!(|x, y| math::hypot(simd, x, y)),
            Arithmetic::Atan2 => apply!(|y, x| math::atan2(simd, y, x)),
            Arithmetic::Exp => apply!(|x| math::exp(simd, x)),
            Arithmetic::Log => Logarithm::NATURAL.apply(simd, &mut self.tile.halves[0]),
            Arithmetic::Log2 => Logarithm::BINARY.apply(simd, &mut self.tile.halves[0]),
            Arithmetic::Log10 => Logarithm::DECIMAL.apply(simd, &mut self.tile.halves[0]),
            Arithmetic::Decibels => {
                Logarithm::DECIBELS.apply(simd, &mut self.tile.halves[0]);
                let (half, floor) = (0, self.at::<LANES>(step.addresses[0]));
                inlined!(self.tile.update(half, |level, element, at| {
                    let floor: S::f32s = floor.load(simd, element, at);
                    floor.simd_gt(level).select(floor, level)
                }));
            }
            _ => in_either_precision!(
                function,
                S::f32s,
                simd,
                apply,
                self.tile.aside(|tile| rare::single(tile, function))
            ),
        }
    }

    #[inline(always)]
    fn double(&mut self, function: Arithmetic, step: &Step) {
        let simd = self.tile.simd;
        macro_rules! apply {
            (|$a:ident $(, $b:ident $(, $c:ident)?)?| $result:expr) => {{
                $(let $b = self.at::<{ 2 * LANES }>(step.addresses[0]);
                $(let $c = self.at::<{ 2 * LANES }>(step.addresses[1]);)?)?
                inlined!(self.tile.update_doubles(|$a, _element, _at| {
                    $(let $b: S::f64s = $b.load(simd, _element, _at);
                    $(let $c: S::f64s = $c.load(simd, _element, _at);)?)?
                    $result
                }))
            }};
        }
        match function {
            Arithmetic::Negate => apply!(|a| -a),
            Arithmetic::Splat => {
                let words = self.at::<2>(step.addresses[0]);
                inlined!(self.tile.update_both(|_, _, element, _| {
                    let word = |index| u64::from(words.get(element, index).to_bits());
                    let vector = S::u64s::splat(simd, word(1) << 32 | word(0)).bitcast();
                    (vector, vector)
                }));
            }
            _ => in_either_precision!(function, S::f64s, simd, apply, {
                let other = self.at::<{ 2 * LANES }>(step.addresses[0]);
                inlined!(self.tile.aside(|tile| rare::double(tile, function, other)));
            }),
        }
    }
}
