//! The ops that the engine runs, and the boxes that lower to them.
//!
//! A [`Registry`] holds [`BoxKind`]s. [`Builder::add_box`] checks one box against its kind and lowers it to nodes of an
//! [`ir::Program`].

mod boxes;
mod builder;
mod declare;
mod error;
mod expression;
pub mod ir;
pub mod reference;
mod value;
mod wire;

pub use builder::{Builder, Instance, MAX_ROW_INPUTS, Operand, Rates, Sink, Source};
pub use declare::{Argument, ArgumentType, BoxKind, Call, Family, FromValue, Omitted, OtherPorts, Port, Registry};
pub use error::{BoxError, Place};
pub use expression::{BUILTINS, Builtin, Expression, is_reserved};
pub use gedae_files::MAX_RANK;
pub use num_complex::Complex64;
pub use value::{Params, Value};
pub use wire::{MAX_ELEMENTS, Wire, token_shape};

#[cfg(doctest)]
#[doc = include_str!("../../../docs/writing-a-box.md")]
struct WritingABox;
