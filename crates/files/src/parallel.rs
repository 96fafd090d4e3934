//! Shares out the work that comes before or after a run, while the cores are idle.

use std::num::NonZero;
use std::sync::{LazyLock, Mutex, PoisonError};
use std::thread;

/// Asking reads several of the system's files, so it is done once.
static CORES: LazyLock<usize> = LazyLock::new(|| thread::available_parallelism().map_or(1, NonZero::get));

/// What `work` makes of each item, in their order. Threads take the items in that order too.
pub(crate) fn map<T: Send, R: Send>(items: impl IntoIterator<Item = T>, work: impl Fn(T) -> R + Sync) -> Vec<R> {
    map_with(items, || (), |(), item| work(item))
}

/// The same, where each thread has a `scratch` of its own for all its items.
pub(crate) fn map_with<T: Send, R: Send, S>(
    items: impl IntoIterator<Item = T>,
    scratch: impl Fn() -> S + Sync,
    work: impl Fn(&mut S, T) -> R + Sync,
) -> Vec<R> {
    let items: Vec<_> = items.into_iter().collect();
    let threads = if items.len() < 2 { 1 } else { CORES.min(items.len()) };
    let queue = Mutex::new(items.into_iter().enumerate());
    let next = || queue.lock().unwrap_or_else(PoisonError::into_inner).next();
    let drain = || {
        let mut scratch = scratch();
        std::iter::from_fn(next).map(|(place, item)| (place, work(&mut scratch, item))).collect::<Vec<_>>()
    };
    let mut results = thread::scope(|scope| {
        // A thread that cannot start leaves its share to the others.
        let helpers: Vec<_> = (1..threads).flat_map(|_| thread::Builder::new().spawn_scoped(scope, drain)).collect();
        let mut results = drain();
        for helper in helpers {
            results.extend(helper.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
        }
        results
    });
    results.sort_unstable_by_key(|(place, _)| *place);
    results.into_iter().map(|(_, result)| result).collect()
}

/// Does both, side by side if there is a core for each.
pub(crate) fn join<A: Send, B>(helper: impl FnOnce() -> A + Send, own: impl FnOnce() -> B) -> std::io::Result<(A, B)> {
    thread::scope(|scope| {
        let helper = thread::Builder::new().spawn_scoped(scope, helper)?;
        let own = own();
        Ok((helper.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)), own))
    })
}
