//! Kernels that combine the elements of a row: filters, reductions, recurrences, matrices, mixing and interpolation.
//!
//! Each lane is a row. All but [`matrix`] and [`mix`] treat the parts of a complex element as two real rows.

mod filter;
mod interpolate;
mod mix;
mod recurrence;

pub use filter::{Coefficient, Reduction, fir, matrix, reduce};
pub use interpolate::{Interpolator, interpolate};
pub use mix::{Oscillator, mix};
pub use recurrence::{Biquad, Channels, State, biquads, running_sum};
