//! Matrix products and interpolation.

use std::sync::Arc;

use gedae_kernels::rows::Product;

use super::product::product_of;
use crate::ArgumentType::Extent;
use crate::ir::{Axis, Function, Op, Reduction};
use crate::wire::broadcast;
use crate::{BoxError, BoxKind, Builder, Family, Port, Wire};

const MOST_TAPS: usize = 64;
const ROWS: Axis = Axis(Axis::LAST.0 - 1);

pub(super) fn boxes() -> Vec<BoxKind> {
    vec![matmul(), interpolate()]
}

fn matmul() -> BoxKind {
    let help = "The matrix product `x @ y`, as in NumPy. It is fastest when one side is a constant.";
    BoxKind::new("matmul", Family::Transforms, help)
        .input("x", "Vectors or matrices.")
        .input("y", "Vectors or matrices.")
        .lower(|builder, call| {
            let (x, y) = (call.input("x")?, call.input("y")?);
            let y_inner = if y.rank > 1 { ROWS } else { Axis::LAST };
            if x.rank == 0 || y.rank == 0 || x.shape[Axis::LAST] != y.shape[y_inner] {
                let message = format!("{} and {} have no matrix product", x.extents_text(), y.extents_text());
                return Err(BoxError::new(message).at_port("y").fix("`x` needs as many columns as `y` has rows"));
            }
            if y.is_constant() && y.rank <= 2 {
                let transposed = builder.move_axis(y, y_inner, Axis::LAST);
                Ok(apply_matrix(builder, transposed, x, Axis::LAST))
            } else if x.is_constant() && x.rank <= 2 {
                Ok(apply_matrix(builder, x, y, y_inner))
            } else {
                sum_of_products(builder, x, y).map_err(|error| error.at_port("y"))
            }
        })
}

/// Multiplies each line of `x` along `axis` by a constant matrix, or by a vector, which removes the axis.
fn apply_matrix(builder: &mut Builder, matrix: Wire, x: Wire, axis: Axis) -> Wire {
    let x = if matrix.complex { builder.to_complex(x) } else { x };
    let product = builder.op(Op::Matrix { axis }, &[x, matrix], x.resized(axis, matrix.shape[ROWS]));
    if matrix.rank == 1 { builder.drop_axis(product, axis) } else { product }
}

fn sum_of_products(builder: &mut Builder, x: Wire, y: Wire) -> Result<Wire, BoxError> {
    if y.rank == 1 {
        let products = builder.multiply(x, y);
        let sums = builder.reduce(products, Axis::LAST, Reduction::Sum);
        return Ok(builder.drop_axis(sums, Axis::LAST));
    }
    // Both become [..., row, inner, column]; a vector `x` has no rows.
    let left: Vec<_> = x.axes().map(Some).chain([None]).collect();
    let mut right: Vec<_> = y.axes().map(Some).collect();
    if x.rank > 1 {
        right.insert(y.rank - 2, None);
    }
    let (left, right) = (builder.arrange(x, &left), builder.arrange(y, &right));
    if broadcast(left.shape, right.shape).is_none() {
        let message = format!("the leading axes of {} and {} do not broadcast", x.extents_text(), y.extents_text());
        return Err(BoxError::new(message));
    }
    if let Some(product) = product_of(x, y).filter(|_| !x.is_constant() && !y.is_constant()) {
        return whole_matrices(builder, x, y, product);
    }
    let products = builder.multiply(left, right);
    let sums = builder.reduce(products, ROWS, Reduction::Sum);
    Ok(builder.drop_axis(sums, ROWS))
}

/// Gives the kernel each matrix as one row.
fn whole_matrices(builder: &mut Builder, x: Wire, y: Wire, product: Product) -> Result<Wire, BoxError> {
    let [x, y] = [x, y].map(|matrices| {
        let leading = &matrices.extents()[..matrices.rank - 2];
        let rows = builder.reshape(matrices, &[leading, &[matrices.shape[ROWS] * matrices.shape[Axis::LAST]]].concat());
        if product.complex { builder.to_complex(rows) } else { rows }
    });
    let result = builder.broadcast(x.resized(Axis::LAST, product.rows * product.columns), y.resized(Axis::LAST, 1))?;
    let flat = builder.op(Op::Rows { axis: Axis::LAST, kernel: Arc::new(product) }, &[x, y], result);
    Ok(builder.reshape(flat, &[&flat.extents()[..flat.rank - 1], &[product.rows, product.columns]].concat()))
}

fn interpolate() -> BoxKind {
    let help = "The values of `x` at fractional indices, with zeros beyond its ends. The other axes broadcast.";
    BoxKind::new("interpolate", Family::Transforms, help)
        .input("x", "Real or complex values.")
        .port(Port::new("at", "The indices. If it has fewer axes than `x`, they lie along its last.").real())
        .default(
            "taps",
            Extent { least: 2 },
            8,
            "2 is linear. A larger even number is Lanczos, with weights that sum to 1.",
        )
        .along_axis()
        .lower(|builder, call| {
            let ((mut x, mut axis), mut at) = (call.axis()?, call.input("at")?);
            let taps: usize = call.get("taps")?;
            if taps % 2 == 1 || taps > MOST_TAPS {
                let message = format!("expected an even number up to {MOST_TAPS}, but found {taps}");
                return Err(BoxError::new(message).at_argument("taps"));
            }
            if at.rank < x.rank {
                at = builder.move_axis(Wire { rank: x.rank, ..at }, Axis::LAST, axis);
            } else if at.rank > x.rank {
                (x, axis) = (builder.move_axis(x, axis, Axis::LAST), Axis::LAST);
            }
            let result = builder.broadcast(x.resized(axis, at.shape[axis]), at).map_err(|error| {
                let message =
                    format!("the other axes of {} and {} do not broadcast", x.extents_text(), at.extents_text());
                BoxError { message, ..error.at_port("at") }
            })?;
            // A constant's index is split while it is in double precision, so that a large one keeps its fraction.
            let floor = builder.map(Function::Floor, &[at]);
            let fraction = builder.subtract(at, floor);
            Ok(builder.op(Op::Interpolate { axis, taps }, &[x, floor, fraction], result))
        })
}
