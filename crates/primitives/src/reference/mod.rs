//! Every op in plain double-precision loops: `--reference`, and the values of constants.

mod map;

pub(crate) use map::apply;
