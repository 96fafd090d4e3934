//! Whole arrays in double precision: constants, and every value under `--reference`.

use gedae_files::Bulk;

use super::Shape;

/// `[ticks, …shape]` in C order, with real and imaginary parts side by side. A constant has one tick.
#[derive(Clone, Debug, PartialEq)]
pub struct Array {
    pub ticks: usize,
    pub shape: Shape,
    pub complex: bool,
    pub scalars: Bulk<f64>,
}
