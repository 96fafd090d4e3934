//! The editor, used through its window.

mod driver;
mod editing;
mod monkey;
mod running;
