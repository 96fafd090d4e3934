//! What the machine does at a time, to the elements in its accumulators.

use super::{Arithmetic, Operand};

/// An [`Operand`], in the form that is quickest to find a tile in.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Address {
    pub offset: u32,
    /// 0, 16 or 32, unless it is a table of one number an element.
    pub step: u8,
    /// From the first element of the row to that of a tile, for each element between.
    pub advance: u8,
}

impl From<Operand> for Address {
    fn from(Operand { line, temporary }: Operand) -> Self {
        let step = line.step.try_into().expect("a row's elements adjoin");
        let offset = line.offset.try_into().expect("a local store is smaller than 16 GiB");
        Self { offset, step, advance: if temporary { 0 } else { step } }
    }
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Step {
    pub action: Action,
    /// Which accumulators an action on single ones applies to, each with its own address.
    pub halves: [bool; 2],
    pub addresses: [Address; 2],
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub(super) enum Action {
    // On single accumulators.
    Load,
    Store,
    Splat,
    Add,
    Subtract,
    Multiply,
    /// By one number an element.
    ScaleByTable,
    Negate,

    /// From this input port. A real number may go to either accumulator.
    Get(u8),
    ComplexMultiply,
    /// By one complex number an element.
    MultiplyByTable,
    /// Of the first accumulator, the second and the first address, into the first accumulator.
    Single(Arithmetic),
    /// Of both accumulators and the addresses. A second result goes to the first address.
    Double(Arithmetic),
    Ramp(u32),
    Widen,
    Narrow,
    Join,
    Uniform(u64),
}
