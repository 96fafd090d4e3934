//! The built-in boxes, a file to each group.

mod arithmetic;
mod butterworth;
mod cfar;
mod design;
mod filters;
mod fourier;
mod linear;
mod peaks;
mod product;
mod radio;
mod shape;
mod sinks;
mod sources;
mod statistics;
mod subgraphs;
mod time;
mod token;
mod window;

use crate::BoxKind;

pub(crate) fn all() -> impl Iterator<Item = BoxKind> {
    [
        sources::boxes(),
        sinks::boxes(),
        arithmetic::boxes(),
        fourier::boxes(),
        window::boxes(),
        linear::boxes(),
        filters::boxes(),
        design::boxes(),
        butterworth::boxes(),
        statistics::boxes(),
        cfar::boxes(),
        peaks::boxes(),
        shape::boxes(),
        time::boxes(),
        radio::boxes(),
        subgraphs::boxes(),
    ]
    .into_iter()
    .flatten()
}
