//! What flows between boxes.

use std::fmt;

use gedae_files::{MAX_RANK, show_shape};

use crate::BoxError;
use crate::ir::{AXES, Axis, LengthId, NodeId, Shape};

/// The most elements that a token may have. The product of two such sizes fits in an `i64`.
pub const MAX_ELEMENTS: usize = 1 << 31;

/// A node, seen as a stream or a constant of tokens.
///
/// Between boxes, the node has exactly this shape and type. Inside a box it may be smaller, or in double precision,
/// until an op needs it whole.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Wire {
    pub node: NodeId,
    pub rank: usize,
    pub shape: Shape,
    pub complex: bool,
    /// `None` for a constant.
    pub length: Option<LengthId>,
}

impl Wire {
    pub fn is_constant(&self) -> bool {
        self.length.is_none()
    }

    pub fn extents(&self) -> &[usize] {
        self.shape.extents(self.rank)
    }

    /// The token's axes, first to last.
    pub fn axes(&self) -> impl DoubleEndedIterator<Item = Axis> + use<> {
        (AXES - self.rank..AXES).map(Axis)
    }

    /// The token axis that NumPy would number `index`.
    pub fn axis(&self, index: i64) -> Result<Axis, BoxError> {
        let rank = self.rank as i64;
        if (-rank..rank).contains(&index) {
            return Ok(Axis(AXES - self.rank + index.rem_euclid(rank) as usize));
        }
        Err(match rank {
            0 => BoxError::new("this box works along an axis of the token, but these tokens are scalars")
                .fix("gather them into vectors with `stack`"),
            _ => BoxError::new(format!("a {self} token has no axis {index}")).fix(format!(
                "use an axis from {} to {}",
                -rank,
                rank - 1
            )),
        })
    }

    /// The same wire with another length of `axis`, to describe the result of an op.
    #[must_use]
    pub fn resized(self, axis: Axis, extent: usize) -> Self {
        Self { shape: self.shape.with(axis, extent), ..self }
    }

    /// Whether both have the same type and shape of token.
    pub fn same_token(&self, other: &Wire) -> bool {
        (self.rank, self.shape, self.complex) == (other.rank, other.shape, other.complex)
    }

    pub(crate) fn extents_text(&self) -> String {
        if self.rank == 0 { "a scalar".into() } else { show_shape(self.extents()) }
    }
}

/// Such as `complex 512×2048`, `real scalar` or `constant real 64`.
impl fmt::Display for Wire {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let constant = if self.is_constant() { "constant " } else { "" };
        let extents = show_shape(self.extents());
        write!(formatter, "{constant}{} {extents}", if self.complex { "complex" } else { "real" })
    }
}

/// The shape of a token with these extents, if there may be one.
pub fn token_shape(extents: &[usize]) -> Result<Shape, BoxError> {
    if extents.len() > MAX_RANK {
        let message = format!("a token has at most {MAX_RANK} axes, but {} has {}", show_shape(extents), extents.len());
        return Err(BoxError::new(message));
    }
    if extents.contains(&0) {
        return Err(BoxError::new(format!("a token of {} would hold nothing", show_shape(extents))));
    }
    check_size(extents).map(|()| Shape::new(extents))
}

pub(crate) fn check_size(extents: &[usize]) -> Result<(), BoxError> {
    if extents.iter().fold(1, |product: usize, &extent| product.saturating_mul(extent)) > MAX_ELEMENTS {
        return Err(BoxError::new(format!(
            "a token of {} is over the limit of {MAX_ELEMENTS} elements",
            show_shape(extents)
        ))
        .fix("keep the longest axis as time"));
    }
    Ok(())
}

/// The shape that both broadcast to, as in NumPy.
pub(crate) fn broadcast(first: Shape, second: Shape) -> Option<Shape> {
    Axis::all().try_fold(first, |shape, axis| match (first[axis], second[axis]) {
        (1, extent) => Some(shape.with(axis, extent)),
        (extent, other) => (other == 1 || other == extent).then_some(shape),
    })
}
