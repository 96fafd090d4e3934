//! Memory that kernels load vectors from and store them to.
//!
//! These types are like `&[Cell<f32>]`: they may alias, they stay on one thread, and they never lend a reference. So
//! the only hazard is leaving the allocation. Each view checks its whole extent once, when it is made, and each access
//! checks its indices against the view; in a loop over the view those checks cost nothing.
#![allow(unsafe_code)]

use std::cell::Cell;
use std::marker::PhantomData;

use fearless_simd::{Simd, SimdBase};

use crate::{LANES, Line, processor};

/// A run of `f32`s.
#[derive(Clone, Copy, Debug)]
pub struct Memory<'a, const WRITABLE: bool> {
    start: *mut f32,
    len: usize,
    borrow: PhantomData<&'a [Cell<f32>]>,
}

pub type Readable<'a> = Memory<'a, false>;
pub type Writable<'a> = Memory<'a, true>;

impl<'a> From<&'a [f32]> for Readable<'a> {
    fn from(slice: &'a [f32]) -> Self {
        Self { start: slice.as_ptr().cast_mut(), len: slice.len(), borrow: PhantomData }
    }
}

impl<'a> From<&'a mut [f32]> for Writable<'a> {
    fn from(slice: &'a mut [f32]) -> Self {
        Self { start: slice.as_mut_ptr(), len: slice.len(), borrow: PhantomData }
    }
}

impl<'a> Writable<'a> {
    /// Memory that several threads use at once.
    ///
    /// # Safety
    /// `start` must point at `len` initialised numbers that live for `'a`. While this thread writes one of them no
    /// other may use it, and while this thread reads one no other may write it.
    pub unsafe fn shared(start: *mut f32, len: usize) -> Self {
        Self { start, len, borrow: PhantomData }
    }

    pub fn readable(self) -> Readable<'a> {
        Memory { start: self.start, len: self.len, borrow: PhantomData }
    }

    #[inline(always)]
    pub fn set(self, index: usize, value: f32) {
        self.strided::<1>(index, 0, 1).set(0, 0, value);
    }
}

impl<'a, const WRITABLE: bool> Memory<'a, WRITABLE> {
    #[inline(always)]
    pub fn get(self, index: usize) -> f32 {
        self.strided::<1>(index, 0, 1).get(0, 0)
    }

    /// Where `index` would be. Nothing can be read through it.
    pub fn address(self, index: usize) -> usize {
        self.start.addr().wrapping_add(index.wrapping_mul(size_of::<f32>()))
    }

    /// `count` items of `WIDTH` numbers, `step` apart.
    #[inline(always)]
    pub(crate) fn strided<const WIDTH: usize>(
        self,
        offset: usize,
        step: isize,
        count: usize,
    ) -> Strided<'a, WRITABLE, WIDTH> {
        let reach = isize::try_from(count.saturating_sub(1)).ok().and_then(|steps| steps.checked_mul(step));
        // A last item before the start wraps around to more than any length.
        let furthest = reach.map_or(usize::MAX, |reach| offset.max(offset.wrapping_add_signed(reach)));
        assert!(count == 0 || WIDTH <= self.len && furthest <= self.len - WIDTH, "a kernel left its memory");
        Strided { start: self.start.wrapping_add(offset), step, count, borrow: PhantomData }
    }

    #[inline(always)]
    pub(crate) fn line<const WIDTH: usize>(self, line: Line, count: usize) -> Strided<'a, WRITABLE, WIDTH> {
        self.strided(line.offset, line.step as isize, count)
    }

    /// Items that start at `base + slots[n] * pitch`, each with `legs - 1` more that follow it `leg_step` apart.
    #[inline(always)]
    pub(crate) fn indexed<'s, const WIDTH: usize>(
        self,
        base: usize,
        Table { slots, last }: Table<'s>,
        pitch: usize,
        (legs, leg_step): (usize, usize),
    ) -> Indexed<'a, 's, WRITABLE, WIDTH> {
        let furthest = (last as usize).checked_mul(pitch).and_then(|offset| offset.checked_add(base));
        self.strided::<WIDTH>(furthest.expect("a kernel left its memory"), leg_step as isize, legs);
        Indexed { first: self.strided(base, leg_step as isize, legs), slots, pitch }
    }

    /// As [`Memory::strided`], for items whose `width` is known only now.
    #[inline(always)]
    pub(crate) fn ragged(self, offset: usize, width: usize, step: isize, count: usize) -> Ragged<'a, WRITABLE> {
        self.strided::<1>(offset.saturating_add(width.saturating_sub(1)), step, count);
        Ragged { firsts: self.strided(offset, step, count), width }
    }

    /// The one item at `offset`.
    #[inline(always)]
    pub(crate) fn item<const WIDTH: usize>(self, offset: usize) -> Strided<'a, WRITABLE, WIDTH> {
        assert!(WIDTH <= self.len && offset <= self.len - WIDTH, "a kernel left its memory");
        Strided { start: self.start.wrapping_add(offset), step: 0, count: 1, borrow: PhantomData }
    }
}

/// Evenly spaced items of `WIDTH` numbers, all inside one [`Memory`].
#[derive(Clone, Copy, Debug)]
pub(crate) struct Strided<'a, const WRITABLE: bool, const WIDTH: usize> {
    start: *mut f32,
    step: isize,
    count: usize,
    borrow: PhantomData<&'a [Cell<f32>]>,
}

impl<'a, const WRITABLE: bool, const WIDTH: usize> Strided<'a, WRITABLE, WIDTH> {
    pub const EMPTY: Self = Self { start: std::ptr::null_mut(), step: 0, count: 0, borrow: PhantomData };

    /// The same items, cut down to one vector from `at` on.
    #[inline(always)]
    pub fn plane(self, at: usize) -> Strided<'a, WRITABLE, LANES> {
        assert!(LANES <= WIDTH && at <= WIDTH - LANES);
        Strided { start: self.start.wrapping_add(at), step: self.step, count: self.count, borrow: PhantomData }
    }

    #[inline(always)]
    pub fn count(self) -> usize {
        self.count
    }

    /// `count` items from `first` on. With a constant count, indices into them need no checks.
    #[inline(always)]
    pub fn window(self, first: usize, count: usize) -> Self {
        assert!(first <= self.count && count <= self.count - first);
        Self { start: self.start.wrapping_offset((first as isize).wrapping_mul(self.step)), count, ..self }
    }

    /// One item, with no step.
    #[inline(always)]
    pub fn only(self, item: usize) -> Self {
        Self { step: 0, ..self.window(item, 1) }
    }

    /// Requests an item, which need not exist.
    #[inline(always)]
    pub fn prefetch(self, item: usize) {
        processor::prefetch(self.start.wrapping_offset((item as isize).wrapping_mul(self.step)).addr(), false);
    }

    /// A pointer to a `T` that lies wholly inside item `item`, `at` numbers from its start.
    #[inline(always)]
    fn pointer<T>(self, item: usize, at: usize) -> *mut T {
        let numbers = size_of::<T>() / size_of::<f32>();
        assert!(item < self.count && numbers <= WIDTH && at <= WIDTH - numbers);
        self.start.wrapping_offset(item as isize * self.step).wrapping_add(at).cast()
    }

    #[inline(always)]
    pub fn get(self, item: usize, at: usize) -> f32 {
        // SAFETY: `pointer` stays inside the memory, which holds aligned, initialised numbers.
        unsafe { self.pointer::<f32>(item, at).read() }
    }

    /// The bits of an item's first two numbers.
    #[inline(always)]
    pub fn get_pair(self, item: usize) -> u64 {
        // SAFETY: `pointer` stays inside the memory, which holds initialised numbers.
        unsafe { self.pointer::<u64>(item, 0).read_unaligned() }
    }

    #[inline(always)]
    pub fn load<S: Simd, V: SimdBase<S>>(self, _: S, item: usize, at: usize) -> V {
        // SAFETY: `pointer` stays inside the memory. `SimdBase` is sealed: a vector is numbers, of which any bits are
        // valid, and an empty token for `S`, which the caller has shown.
        unsafe { self.pointer::<V>(item, at).read_unaligned() }
    }
}

impl<const WIDTH: usize> Strided<'_, true, WIDTH> {
    #[inline(always)]
    pub fn set(self, item: usize, at: usize, value: f32) {
        // SAFETY: `pointer` stays inside the memory, which is writable and lent to no reference.
        unsafe { self.pointer::<f32>(item, at).write(value) }
    }

    #[inline(always)]
    pub fn store<S: Simd, V: SimdBase<S>>(self, item: usize, at: usize, value: V) {
        // SAFETY: as for `set`; a vector has no padding.
        unsafe { self.pointer::<V>(item, at).write_unaligned(value) }
    }

    /// Whether every item starts a cache line.
    #[inline(always)]
    pub fn starts_lines(self) -> bool {
        (self.start.addr() | (self.step as usize).wrapping_mul(size_of::<f32>()))
            .is_multiple_of(LANES * size_of::<f32>())
    }

    /// Stores; if `STREAMING`, past the caches, and then the items must start cache lines.
    #[inline(always)]
    pub fn put<S: Simd, const STREAMING: bool>(self, item: usize, at: usize, value: S::f32s) {
        let pointer = self.pointer::<S::f32s>(item, at);
        if STREAMING {
            assert!(self.starts_lines() && at.is_multiple_of(S::f32s::LEN));
            // SAFETY: as for `set`, and the pointer is aligned to the vector's size.
            unsafe { processor::stream::<S>(pointer, value) }
        } else {
            self.store(item, at, value);
        }
    }
}

/// Evenly spaced items of any one width, all inside one [`Memory`]. A vector may overhang an item's ends.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Ragged<'a, const WRITABLE: bool> {
    firsts: Strided<'a, WRITABLE, 1>,
    width: usize,
}

impl<const WRITABLE: bool> Ragged<'_, WRITABLE> {
    /// Where a vector `at` numbers into `item` starts, and a bit for each of its lanes that lies inside the item.
    #[inline(always)]
    fn overlap(self, item: usize, at: isize) -> (*mut f32, u16) {
        let before = |end: isize| !(u32::MAX << end.saturating_sub(at).clamp(0, LANES as isize)) as u16;
        (self.firsts.pointer::<f32>(item, 0).wrapping_offset(at), before(self.width as isize) & !before(0))
    }

    /// Gives zeros in the lanes that lie outside the item.
    #[inline(always)]
    pub fn load<S: Simd>(self, simd: S, item: usize, at: isize) -> S::f32s {
        let (pointer, lanes) = self.overlap(item, at);
        // SAFETY: these lanes lie inside the item, and so inside the memory.
        unsafe { processor::load_lanes(simd, pointer, lanes) }
    }
}

impl Ragged<'_, true> {
    /// Leaves out the lanes that lie outside the item.
    #[inline(always)]
    pub fn store<S: Simd>(self, simd: S, item: usize, at: isize, value: S::f32s) {
        let (pointer, lanes) = self.overlap(item, at);
        // SAFETY: these lanes lie inside the item, and so inside the memory, which is writable and lent to no reference.
        unsafe { processor::store_lanes(simd, pointer, lanes, value) }
    }
}

/// Room for some items on a kernel's own stack.
#[repr(align(64))]
pub(crate) struct Room<const WIDTH: usize, const COUNT: usize = LANES>([[f32; WIDTH]; COUNT]);

impl<const WIDTH: usize, const COUNT: usize> Room<WIDTH, COUNT> {
    #[inline(always)]
    pub fn new() -> Self {
        Self([[0.0; WIDTH]; COUNT])
    }

    #[inline(always)]
    pub fn items(&mut self) -> Strided<'_, true, WIDTH> {
        Writable::from(self.0.as_flattened_mut()).strided(0, WIDTH as isize, COUNT)
    }
}

/// Slots, and one that none of them is beyond.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Table<'s> {
    slots: &'s [u32],
    last: u32,
}

impl<'s> Table<'s> {
    #[inline(always)]
    pub fn new(slots: &'s [u32]) -> Self {
        Self { slots, last: slots.iter().fold(0, |last, slot| last.max(*slot)) }
    }
}

/// A [`Table`] that is searched once, and used for many calls.
#[derive(Debug)]
pub(crate) struct OwnedTable {
    slots: Vec<u32>,
    last: u32,
}

impl OwnedTable {
    pub fn new(slots: Vec<u32>) -> Self {
        Self { last: Table::new(&slots).last, slots }
    }

    #[inline(always)]
    pub fn len(&self) -> usize {
        self.slots.len()
    }

    #[inline(always)]
    pub fn table(&self) -> Table<'_> {
        Table { slots: &self.slots, last: self.last }
    }
}

/// Copies of one [`Strided`] view, each moved on by an entry of a table. The first and the furthest were checked.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Indexed<'a, 's, const WRITABLE: bool, const WIDTH: usize> {
    first: Strided<'a, WRITABLE, WIDTH>,
    slots: &'s [u32],
    pitch: usize,
}

impl<'a, const WRITABLE: bool, const WIDTH: usize> Indexed<'a, '_, WRITABLE, WIDTH> {
    #[inline(always)]
    pub fn at(self, entry: usize) -> Strided<'a, WRITABLE, WIDTH> {
        // SAFETY: it is a reference. A volatile read keeps the optimiser from working out neighbouring entries' addresses
        // in a vector, from which they are slow to extract.
        let slot = unsafe { std::ptr::read_volatile(&self.slots[entry]) };
        Strided { start: self.first.start.wrapping_add(slot as usize * self.pitch), ..self.first }
    }

    /// `count` entries from `first` on. With a constant count, indices into them need no checks.
    #[inline(always)]
    pub fn entries(self, first: usize, count: usize) -> Self {
        Self { slots: &self.slots[first..][..count], ..self }
    }
}

/// `N` runs of evenly spaced items that start anywhere, and share their spacing and count.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Bundle<'a, const WRITABLE: bool, const WIDTH: usize, const N: usize> {
    starts: [*mut f32; N],
    /// Has every bit that is set in the offset of a start within its cache line.
    misalignment: usize,
    step: isize,
    count: usize,
    borrow: PhantomData<&'a [Cell<f32>]>,
}

impl<'a, const WRITABLE: bool, const WIDTH: usize, const N: usize> Bundle<'a, WRITABLE, WIDTH, N> {
    #[inline(always)]
    pub fn new(step: isize, count: usize, start: impl Fn(usize) -> (Memory<'a, WRITABLE>, usize)) -> Self {
        let mut starts = [std::ptr::null_mut(); N];
        for (run, pointer) in starts.iter_mut().enumerate() {
            let (memory, offset) = start(run);
            *pointer = memory.strided::<WIDTH>(offset, step, count).start;
        }
        Self::of(starts, step, count)
    }

    /// Runs that start `apart`, so that checking the first and the last checks all.
    #[inline(always)]
    pub fn even(memory: Memory<'a, WRITABLE>, first: usize, apart: isize, step: isize, count: usize) -> Self {
        let heads = memory.strided::<WIDTH>(first, apart, if count == 0 { 0 } else { N });
        for run in [0, N as isize - 1] {
            memory.strided::<WIDTH>(first.wrapping_add_signed(run.wrapping_mul(apart)), step, count);
        }
        let mut starts = [heads.start; N];
        unroll!(run < N => starts[run % N] = heads.start.wrapping_offset((run as isize).wrapping_mul(apart)));
        Self::of(starts, step, count)
    }

    #[inline(always)]
    fn of(starts: [*mut f32; N], step: isize, count: usize) -> Self {
        let misalignment = starts.iter().fold(0, |bits, start| bits | start.addr());
        Self { starts, misalignment, step, count, borrow: PhantomData }
    }

    #[inline(always)]
    pub fn run(&self, run: usize) -> Strided<'a, WRITABLE, WIDTH> {
        Strided { start: self.starts[run], step: self.step, count: self.count, borrow: PhantomData }
    }
}

impl<const WIDTH: usize, const N: usize> Bundle<'_, true, WIDTH, N> {
    /// As [`Strided::put`], with checks that are the same for every run.
    #[inline(always)]
    pub fn put<S: Simd, const STREAMING: bool>(&self, run: usize, item: usize, at: usize, value: S::f32s) {
        if STREAMING {
            let further = item.wrapping_mul(self.step as usize).wrapping_mul(size_of::<f32>());
            assert!(
                (self.misalignment | further).is_multiple_of(LANES * size_of::<f32>())
                    && at.is_multiple_of(S::f32s::LEN)
            );
            // SAFETY: as for `Strided::set`. The item starts a cache line, so the pointer is aligned to the vector's size.
            unsafe { processor::stream::<S>(self.run(run).pointer(item, at), value) }
        } else {
            self.run(run).store(item, at, value);
        }
    }
}
