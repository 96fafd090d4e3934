//! The built-in boxes, a file to each group.

mod arithmetic;

use crate::BoxKind;

pub(crate) fn all() -> impl Iterator<Item = BoxKind> {
    [arithmetic::boxes()].into_iter().flatten()
}
