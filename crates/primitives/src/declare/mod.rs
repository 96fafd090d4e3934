//! How a box is declared. The palette, `--list`, validation and the reference page all come from this.

mod argument;
mod call;
mod kind;
mod manual;
mod registry;

pub use argument::{Argument, ArgumentType, Omitted};
pub use call::{Call, FromValue};
pub use kind::{BoxKind, Family, OtherPorts, Port};
pub use registry::Registry;
