//! Each kernel against plain scalar code, at every level that this processor has.

mod line;
mod map;
mod rows;
mod transfer;

use std::panic::{AssertUnwindSafe, catch_unwind};

use gedae_kernels::{Core, Level, Prefetch, uniform};

/// Numbers between -1 and 1.
fn noise(key: u64, count: usize) -> Vec<f32> {
    (0..count as u64).map(|position| 2.0 * uniform(key, position) - 1.0).collect()
}

/// The local store after `kernel` has run on it.
fn after(level: Level, local: &[f32], kernel: impl FnOnce(&mut Core)) -> Vec<f32> {
    let mut local = local.to_vec();
    kernel(&mut Core { level, local: local.as_mut_slice().into(), prefetch: &mut Prefetch::default() });
    local
}

/// `kernel` runs when it is given `size` numbers, and panics when it is given one fewer.
#[track_caller]
fn assert_needs(size: usize, kernel: impl Fn(Level, &mut [f32])) {
    for level in Level::available() {
        kernel(level, &mut vec![0.0; size]);
        let panic = catch_unwind(AssertUnwindSafe(|| kernel(level, &mut vec![0.0; size - 1]))).unwrap_err();
        assert_eq!(panic.downcast_ref::<&str>(), Some(&"a kernel left its memory"));
    }
}

#[track_caller]
fn assert_needs_local(size: usize, kernel: impl Fn(&mut Core)) {
    assert_needs(size, |level, local| drop(after(level, local, &kernel)));
}
