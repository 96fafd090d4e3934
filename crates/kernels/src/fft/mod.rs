//! Fourier transforms in place, depth first, with no reordering pass.
//!
//! The forward transform decimates in frequency and the inverse in time, so each undoes the other's order. Where the
//! points lie is left to two tables, which gets, puts and constants absorb. The arithmetic depends on the length alone:
//! both [`Lanes`] layouts, fused or not, give the same bits.

#[macro_use]
mod butterfly;
mod factors;
mod leaf;
mod pass;
mod radices;
mod square;
#[cfg(test)]
mod tests;

pub use factors::Factors;

use self::leaf::Leaves;
use self::square::Squares;
use crate::complex::PAIR;
use crate::memory::OwnedTable;
use crate::transfer::{Outlet, Packing};
use crate::{Core, LANES, Readable};

/// Complex elements that any current processor's L1 holds.
const ELEMENTS_IN_L1: usize = 256;

/// Whether `length` is made of primes that the transform has butterflies for.
pub fn supports(length: usize) -> bool {
    length > 0 && radices::choose(length).is_some()
}

/// Whether a transform of `length` can use [`Lanes::Along`].
pub fn supports_along(length: usize) -> bool {
    length.is_multiple_of(LANES * LANES)
}

/// What the lanes of an element hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Lanes {
    /// The same point of 16 rows.
    Across,
    /// 16 consecutive points of one row.
    Along,
}

impl Lanes {
    pub fn points_per_element(self) -> usize {
        if self == Self::Along { LANES } else { 1 }
    }
}

/// A pass with twiddles. It splits a block into `radix` smaller ones.
#[derive(Debug)]
struct Pass {
    radix: usize,
    /// Slots between the smaller blocks, padding included.
    stride: u32,
    /// For each butterfly that one call does, where its first point is, and where its twiddles are.
    offsets: OwnedTable,
    twiddle_offsets: OwnedTable,
    twiddles: Factors,
    /// Butterflies in a block, after which the twiddles repeat.
    period: usize,
    /// The work of a butterfly, for pacing prefetches. A pass that is bound by L2 leaves those to the others.
    weight: usize,
}

/// Where the points of a transform lie in its buffer. Cheap to make, unlike an [`Fft`].
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Layout {
    length: usize,
    lanes: Lanes,
    /// The radix and stride of each pass, outermost first. With [`Lanes::Along`] the last, within an element, is left out.
    digits: Vec<(usize, u32)>,
    /// The rows in each lane and the slots between them, as one more digit that no pass transforms.
    rows: (usize, u32),
}

impl Layout {
    /// # Panics
    /// Unless [`supports`] and, for [`Lanes::Along`], [`supports_along`] allow the length.
    pub fn new(length: usize, lanes: Lanes) -> Self {
        let mut radices = radices::choose(length).expect("boxes lower other lengths to supported ones");
        if lanes == Lanes::Along {
            assert!(supports_along(length));
            radices.pop();
        }
        let mut stride = 1_u32;
        let mut digits: Vec<_> = (radices.into_iter().rev())
            .map(|radix| {
                // A butterfly's points must not share a few cache sets, as they would at a large power of two apart.
                let padded = stride + u32::from(stride.is_multiple_of(if stride < 64 { 16 } else { 8 }));
                stride = padded * radix as u32;
                (radix, padded)
            })
            .collect();
        digits.reverse();
        Self { length, lanes, digits, rows: (1, 0) }
    }

    /// For several rows in each lane, `slots` apart. The tables of slots are still those of the first.
    ///
    /// # Panics
    /// Unless a row lies across the lanes, and fits both L1 and `slots`.
    #[must_use]
    pub fn repeated(&self, rows: usize, slots: usize) -> Self {
        assert!(self.lanes == Lanes::Across && self.depth_in_l1() == 0 && self.slot_count() <= slots);
        Self { rows: (rows, slots as u32), ..self.clone() }
    }

    pub fn length(&self) -> usize {
        self.length
    }

    pub fn lanes(&self) -> Lanes {
        self.lanes
    }

    /// Elements in the buffer, padding included.
    pub fn slot_count(&self) -> usize {
        let (rows, apart) = self.rows;
        (rows - 1) * apart as usize + self.digits.first().map_or(1, |&(radix, stride)| radix * stride as usize)
    }

    /// The slot of each element of the signal.
    pub fn signal_slots(&self) -> Vec<u32> {
        slots_of(self.digits.iter())
    }

    /// The slot of each element of the spectrum.
    pub fn spectrum_slots(&self) -> Vec<u32> {
        let reversed = slots_of(self.digits.iter().rev());
        if self.lanes == Lanes::Across {
            return reversed;
        }
        let tiles = reversed.len() / LANES;
        (0..reversed.len()).map(|element| reversed[element % tiles * LANES + element / tiles]).collect()
    }

    /// The table for [`Target::order`], from the outlet's element for each slot.
    pub fn target_order(&self, elements: &[u32]) -> Vec<u32> {
        slots_of(self.digits.iter().rev()).into_iter().map(|slot| elements[slot as usize]).collect()
    }

    /// The elements in each of the runs that the first pass reads, or `None` if the transform is too short to have one.
    #[inline]
    pub fn leg_length(&self) -> Option<usize> {
        (self.twiddled_passes() > 0).then(|| self.digits[1..].iter().map(|digit| digit.0).product())
    }

    /// The first pass whose blocks fit L1.
    fn depth_in_l1(&self) -> usize {
        self.digits.iter().take_while(|(radix, stride)| radix * *stride as usize > ELEMENTS_IN_L1 * 9 / 8).count()
    }

    /// The first slot of each butterfly of the pass at `depth`, in a block that fits L1 or else in its own.
    fn slots_in_call(&self, depth: usize) -> Vec<u32> {
        let digits = self.digits.iter().enumerate().skip(depth.min(self.depth_in_l1()));
        slots_of([&self.rows].into_iter().chain(digits.filter(|(own, _)| *own != depth).map(|(_, digit)| digit)))
    }

    fn twiddled_passes(&self) -> usize {
        self.digits.len().saturating_sub(usize::from(self.lanes == Lanes::Across))
    }
}

/// The slots of all numbers with these digits, most significant first, in counting order.
fn slots_of<'a>(digits: impl Iterator<Item = &'a (usize, u32)>) -> Vec<u32> {
    digits.fold(vec![0], |slots, &(radix, stride)| {
        slots.iter().flat_map(|slot| (0..radix as u32).map(move |digit| slot + digit * stride)).collect()
    })
}

fn offsets_of(slots: Vec<u32>) -> OwnedTable {
    OwnedTable::new(slots.into_iter().map(|slot| slot * PAIR as u32).collect())
}

/// The signal in system memory, as runs of [`Layout::leg_length`] elements whose lanes adjoin.
pub struct Legs<'a> {
    pub starts: LegStarts<'a>,
    pub step: isize,
    pub packing: Packing,
}

pub enum LegStarts<'a> {
    /// Each follows the one before.
    From(Readable<'a>, usize),
    Each(&'a [(Readable<'a>, usize); LANES]),
}

/// System memory that takes the spectrum of a row along the lanes, in place of the buffer.
pub struct Target<'a> {
    pub outlet: Outlet<'a>,
    /// From [`Layout::target_order`].
    pub order: &'a [u32],
}

#[derive(Clone, Copy, Debug)]
pub enum Kind<Spectrum> {
    Forward,
    /// Forward, with each bin's `re² + im²` in place of its real part. The imaginary parts are left as junk.
    Power,
    Inverse,
    /// Forward, times a spectrum, and inverse.
    Convolve(Spectrum),
}

impl<Spectrum> Kind<Spectrum> {
    #[inline]
    pub fn starts_forward(&self) -> bool {
        !matches!(self, Self::Inverse)
    }

    #[inline]
    pub fn ends_inverse(&self) -> bool {
        matches!(self, Self::Inverse | Self::Convolve(_))
    }

    #[inline]
    pub fn map<'a, Other>(&'a self, convert: impl FnOnce(&'a Spectrum) -> Other) -> Kind<Other> {
        match self {
            Self::Forward => Kind::Forward,
            Self::Power => Kind::Power,
            Self::Inverse => Kind::Inverse,
            Self::Convolve(spectrum) => Kind::Convolve(convert(spectrum)),
        }
    }
}

/// What one call does.
#[derive(Clone, Copy)]
pub struct Work<'a> {
    /// With a table from [`Fft::spectrum`].
    pub kind: Kind<&'a Factors>,
    /// From [`Fft::window`]: multiplies the signal before a forward transform.
    pub window: Option<&'a Factors>,
    /// Multiplies the result of an inverse transform.
    pub scale: Option<f32>,
    /// Nothing reads the elements of an inverse transform's result that come before this one, so they need not be stored.
    pub first_needed: usize,
}

/// A transform of one length, with its twiddles.
#[derive(Debug)]
pub struct Fft {
    layout: Layout,
    passes: Vec<Pass>,
    /// The leaves of a block that fits L1; with [`Lanes::Along`], all elements in the order of their frequencies'
    /// residues.
    leaf_offsets: OwnedTable,
}

impl Fft {
    pub fn new(layout: Layout) -> Self {
        let (lanes, width) = (layout.lanes, layout.lanes.points_per_element());
        let roots: Vec<[f32; 2]> = (0..layout.length)
            .map(|k| (-std::f64::consts::TAU * k as f64 / layout.length as f64).sin_cos())
            .map(|(sin, cos)| [cos as f32, sin as f32])
            .collect();
        let passes = (0..layout.twiddled_passes())
            .map(|depth| {
                let (radix, stride) = layout.digits[depth];
                let period: usize = layout.digits[depth + 1..].iter().map(|digit| digit.0).product();
                let blocks = layout.length / (radix * period * width);
                let twiddles = Factors::new(lanes, period * 2 * (radix - 1), |entry, lane| {
                    let (butterfly, leg) = (entry / 2 / (radix - 1), entry / 2 % (radix - 1) + 1);
                    roots[(butterfly * width + lane) * leg * blocks][entry % 2]
                });
                let (slots, size) = (layout.slots_in_call(depth), 2 * (radix - 1) * width);
                Pass {
                    radix,
                    stride,
                    twiddle_offsets: OwnedTable::new(
                        (0..slots.len()).map(|index| (index % period * size) as u32).collect(),
                    ),
                    offsets: offsets_of(slots),
                    twiddles,
                    period,
                    weight: if depth >= layout.depth_in_l1() { radix } else { 0 },
                }
            })
            .collect();
        let leaf_slots = match lanes {
            Lanes::Along => slots_of(layout.digits.iter().rev()),
            Lanes::Across => layout.slots_in_call(layout.twiddled_passes()),
        };
        Self { layout, passes, leaf_offsets: offsets_of(leaf_slots) }
    }

    /// The table for [`Work::window`], from each point's weight. The layout must have a [`Layout::leg_length`].
    pub fn window(&self, weight: impl Fn(usize) -> f32) -> Factors {
        let (pass, width) = (&self.passes[0], self.layout.lanes.points_per_element());
        Factors::new(self.layout.lanes, pass.radix * pass.offsets.len(), |entry, lane| {
            weight((entry % pass.radix * pass.period + entry / pass.radix % pass.period) * width + lane)
        })
    }

    /// The table for [`Kind::Convolve`], from each frequency's real and imaginary part.
    pub fn spectrum(&self, factor: impl Fn(usize) -> [f32; 2]) -> Factors {
        let (slots, width) = (self.layout.spectrum_slots(), self.layout.lanes.points_per_element());
        // Leaves are visited in the order of their slots, or of `leaf_offsets`.
        let mut visits: Vec<usize> = (0..slots.len()).collect();
        match self.layout.lanes {
            Lanes::Across => visits.sort_unstable_by_key(|element| slots[*element]),
            Lanes::Along => visits.sort_by_key(|element| element % (slots.len() / LANES)),
        }
        Factors::new(self.layout.lanes, 2 * slots.len() * self.layout.rows.0, |entry, lane| {
            factor(visits[entry / 2 % slots.len()] * width + lane)[entry % 2]
        })
    }

    /// Does `work` on the buffer at `base`. With a `source`, the buffer's own contents are ignored. Only a forward
    /// transform along the lanes may have a `target`.
    pub fn run(&self, core: &mut Core, base: usize, source: Option<&Legs>, target: Option<&Target>, work: &Work) {
        if self.layout.lanes == Lanes::Across {
            self.descend::<false>(core, 0, base, 0, source, work);
            if self.passes.is_empty() {
                work.scale.inspect(|scale| leaf::scale(core, base, self.layout.slot_count(), *scale));
            }
            return;
        }
        // Sixteen leaves that are transposed together come from all over the row, so no block can finish first.
        if work.kind.starts_forward() {
            self.descend::<true>(core, 0, base, 0, source, &Work { kind: Kind::Forward, ..*work });
        }
        Squares { base, offsets: &self.leaf_offsets }.run(core, work.kind, target);
        if work.kind.ends_inverse() {
            self.descend::<true>(core, 0, base, 0, None, &Work { kind: Kind::Inverse, ..*work });
        }
    }

    /// Finishes the block numbered `block` at `depth` before touching the next. Once a block fits L1, each further
    /// pass sweeps all of it.
    fn descend<const ALONG: bool>(
        &self,
        core: &mut Core,
        depth: usize,
        base: usize,
        block: usize,
        source: Option<&Legs>,
        work: &Work,
    ) {
        let Some(pass) = self.passes.get(depth) else {
            if let (false, Some(&(radix, _))) = (ALONG, self.layout.digits.last()) {
                let leaves = Leaves { base, offsets: &self.leaf_offsets, first: block * self.leaf_offsets.len() };
                with_radix!(radix, R => leaves.run::<R>(core, work.kind));
            }
            return;
        };
        if work.kind.starts_forward() {
            with_radix!(pass.radix, twiddled R => pass.forward::<R, ALONG>(core, base, source, work.window));
        }
        let (inner, blocks) = (
            Work { window: None, scale: None, first_needed: 0, ..*work },
            if pass.weight == 0 { pass.radix } else { 1 },
        );
        // Along the lanes, nothing lies beneath the last pass.
        for position in 0..if ALONG && depth + 1 == self.passes.len() { 0 } else { blocks } {
            let base = base + position * pass.stride as usize * PAIR;
            self.descend::<ALONG>(core, depth + 1, base, block * blocks + position, None, &inner);
        }
        if work.kind.ends_inverse() {
            with_radix!(pass.radix, twiddled R => pass.inverse::<R, ALONG>(core, base, work.scale, work.first_needed / pass.period));
        }
    }
}
