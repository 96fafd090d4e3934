//! Runs a stage's code on this computer's cores: binds it to kernels and tables, and fires it on groups of rows.

mod bind;
mod constants;
mod cursor;
mod fire;
mod line;
mod map;
mod mover;
mod patches;
mod system;
mod transform;

pub(crate) use bind::Bound;
pub(crate) use constants::Constants;
pub(crate) use fire::{Firer, Memories, Observer, Workspace};
pub(crate) use system::{Region, SystemMemory};

/// Numbers from [`gedae_files::Bulk::aligned`].
pub(crate) type Pages = gedae_files::Bulk<f32>;
