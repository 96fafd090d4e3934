//! Axes and shapes at one fixed rank, so that broadcasting and transposing need no cases.

/// Time, the four axes that a token may have, and one spare for lowerings that split an axis in two.
pub const AXES: usize = 6;

/// Axis 0 is time. A token's axes are aligned to the right, so its last axis is always [`Axis::LAST`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Axis(pub usize);

impl Axis {
    pub const TIME: Axis = Axis(0);
    pub const LAST: Axis = Axis(AXES - 1);

    pub fn all() -> impl DoubleEndedIterator<Item = Axis> {
        (0..AXES).map(Axis)
    }

    pub fn of_token() -> impl DoubleEndedIterator<Item = Axis> {
        (1..AXES).map(Axis)
    }
}

/// A token's extents, with ones on the axes that it lacks and on time.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Shape(pub [usize; AXES]);

impl Shape {
    pub const SCALAR: Shape = Shape([1; AXES]);

    /// # Panics
    /// If `extents` has [`AXES`] entries or more.
    pub fn new(extents: &[usize]) -> Self {
        assert!(extents.len() < AXES, "a token has fewer than {AXES} axes");
        let mut shape = Self::SCALAR;
        shape.0[AXES - extents.len()..].copy_from_slice(extents);
        shape
    }

    /// The last `rank` extents.
    pub fn extents(&self, rank: usize) -> &[usize] {
        &self.0[AXES - rank..]
    }

    pub fn elements(&self) -> usize {
        self.0.iter().product()
    }

    #[must_use]
    pub fn with(mut self, axis: Axis, extent: usize) -> Self {
        self.0[axis.0] = extent;
        self
    }

    /// The axis along which elements are neighbours in C order: the last that is longer than 1, or else time.
    pub fn innermost(&self) -> Axis {
        Axis::of_token().rfind(|&axis| self[axis] > 1).unwrap_or(Axis::TIME)
    }

    /// Elements between neighbours along `axis`, in C order.
    pub fn stride(&self, axis: Axis) -> usize {
        self.0[axis.0 + 1..].iter().product()
    }
}

impl std::ops::Index<Axis> for Shape {
    type Output = usize;

    fn index(&self, axis: Axis) -> &usize {
        &self.0[axis.0]
    }
}
