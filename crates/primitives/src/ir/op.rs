//! What each op computes. Every input is zero outside its extents, in time too.

use std::fmt;
use std::sync::Arc;

use gedae_kernels::Level;
pub use gedae_kernels::line::Reduction;
use num_complex::Complex64;

use super::{AXES, Array, Axis, NodeId, SourceId};

/// The first input is `x`. An op with an `axis` leaves the other axes alone, and broadcasts its inputs over them.
#[derive(Clone, Debug)]
pub enum Op {
    Source(SourceId),
    /// A constant that is made when the run starts.
    Data(LazyArray),
    /// A constant taken from a whole stream, by a run of its own that comes first.
    Hold(Summary),
    /// A later node, which must be a single-precision stream. `None` until the loop is closed.
    Feedback(Option<NodeId>),
    /// Each element's index along the axis, in double precision. Every other extent is 1.
    Index(Axis),
    /// Elementwise. Inputs broadcast to the node's shape and length.
    Map(Function),

    /// Axis `a` of the result is axis `from[a]` of `x`. Time stays where it is.
    Permute {
        from: [Axis; AXES],
    },
    /// `y[i] = x[map(i)]`.
    Remap {
        axis: Axis,
        map: IndexMap,
    },
    /// With `x` read as one flat run of elements, token `t` is those from `t * hop + offset` on. `hop` is positive.
    Regroup {
        hop: usize,
        offset: i64,
    },
    /// The inputs end to end along a token axis. All are real, or all complex.
    Concat {
        axis: Axis,
    },

    /// Complex to complex along a token axis; the inverse divides by the length. On a stream, the length must be one
    /// that `gedae_kernels::fft::supports`.
    Fft {
        axis: Axis,
        direction: Direction,
    },
    /// `y[m] = Σ taps[k] * u[m * down + offset - k]`, where `u` is `x` with `up - 1` zeros after each element. The
    /// second input is the taps: a real, constant vector.
    Fir {
        axis: Axis,
        up: usize,
        down: usize,
        offset: i64,
    },
    /// `y[m]` reduces `x[m * window..(m + 1) * window]`.
    Reduce {
        axis: Axis,
        reduction: Reduction,
        window: usize,
    },
    /// A recurrence, with its state in double precision and zero at first.
    Scan {
        axis: Axis,
        scan: Scan,
    },
    /// `y[t] = x[t] * cis(step * t)` along time, on a complex stream of single numbers. The second input is `step`, a
    /// real constant number.
    Mix,
    /// `y[j] = Σ m[j, k] * x[k]` along a token axis. The second input is `m`, a constant that is complex only if `x` is.
    Matrix {
        axis: Axis,
    },
    /// `x` at fractional indices along a token axis, linear for 2 taps and Lanczos for more. The second and third
    /// inputs are the indices' floor and what is left, both real and as long as the result along `axis`.
    Interpolate {
        axis: Axis,
        taps: usize,
    },
    /// An opaque kernel on whole rows along a token axis.
    Rows {
        axis: Axis,
        kernel: Arc<dyn RowKernel>,
    },
}

/// The elementwise functions. Those down to [`Function::Power`] take complex values; the rest are composed for them.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Function {
    /// No inputs: a real constant.
    Literal(f64),
    /// Rounds, widens, broadcasts or makes complex the first input, as the node's type asks.
    Identity,
    Add,
    Subtract,
    Multiply,
    Negate,
    /// The second input where the first, which is real, is not zero; otherwise the third.
    Select,
    Real,
    Imag,
    /// `re² + im²`.
    Power,
    /// The complex number with these two real parts.
    Complex,
    /// `exp(1j * x)`.
    Cis,
    Sin,
    Cos,
    /// `gedae_kernels::uniform(key, x)`, for a whole number `x`.
    Uniform {
        key: u64,
    },
    Divide,
    /// Takes the divisor's sign.
    Modulo,
    Pow,
    Min,
    Max,
    /// Of `(y, x)`.
    Atan2,
    Hypot,
    /// Comparisons give 1 or 0.
    Less,
    LessOrEqual,
    Equal,
    Abs,
    Sqrt,
    Exp,
    Log,
    Log2,
    Log10,
    /// `10 * log10(x)` of `(x, floor)`, or the floor if that is more or `x` is negative.
    Decibels,
    Tan,
    Asin,
    Acos,
    Floor,
    /// Ties go to even.
    Round,
}

impl Function {
    /// Whether even a single-precision node reads its input in double precision.
    pub fn takes_double(self) -> bool {
        matches!(self, Self::Cis | Self::Sin | Self::Cos | Self::Uniform { .. })
    }
}

/// Where a view finds its element `i`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum IndexMap {
    /// `floor((i * mul + add) / div)`. `div` is positive, `mul` is not zero, and along time it is positive too.
    Affine { mul: i64, add: i64, div: i64 },
    /// `(i + add)` modulo the input's extent, on a token axis.
    Wrap { add: i64 },
}

impl IndexMap {
    pub fn shift(add: i64) -> Self {
        Self::Affine { mul: 1, add, div: 1 }
    }

    /// The input's index for `index`, where the input has this `extent`.
    pub fn apply(self, index: i64, extent: i64) -> i64 {
        match self {
            Self::Affine { mul, add, div: 1 } => index.saturating_mul(mul).saturating_add(add),
            Self::Affine { mul, add, div } => index.saturating_mul(mul).saturating_add(add).div_euclid(div),
            Self::Wrap { add } => (index + add).rem_euclid(extent.max(1)),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Direction {
    Forward,
    Inverse,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scan {
    /// The second input is a real constant `[sections, 6]`, as for SciPy's `sosfilt`.
    Biquads,
    /// The sum so far, started afresh at each multiple of `period`.
    Sum { period: Option<u64> },
    /// The sum so far less the nearest whole number: a phase in turns.
    Turns,
}

/// What [`Op::Hold`] keeps of a stream. Both are zero for a stream of no tokens.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Summary {
    First,
    Mean,
}

/// A constant's values, put off so that checking and planning compute nothing.
#[derive(Clone)]
pub struct LazyArray(pub Arc<dyn Fn() -> Result<Array, String> + Send + Sync>);

impl fmt::Debug for LazyArray {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("LazyArray")
    }
}

/// Arithmetic on one row at a time. Any SPE may call it on any row, so it keeps no state; it should not allocate.
pub trait RowKernel: fmt::Debug + Send + Sync {
    /// How many numbers of scratch space [`RowKernel::run`] needs.
    fn scratch_len(&self) -> usize {
        0
    }

    /// Fills `output` from one row of each input. A complex row has real and imaginary parts side by side.
    fn run(&self, inputs: &[&[f32]], output: &mut [f32], scratch: &mut [f32]);

    /// What an SPE calls. A kernel with code for several instruction sets learns here which one the run uses.
    fn run_at(&self, _level: Level, inputs: &[&[f32]], output: &mut [f32], scratch: &mut [f32]) {
        self.run(inputs, output, scratch);
    }

    /// The same row in double precision, for a reference run. With `None`, that uses [`RowKernel::run`].
    fn reference(&self, _inputs: &[Vec<Complex64>]) -> Option<Vec<Complex64>> {
        None
    }
}
