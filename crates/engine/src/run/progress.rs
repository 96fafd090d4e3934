//! How SPEs tell each other how far they are: a counter each, and a bell for those that have gone to sleep.

#[cfg(not(test))]
use std::sync::{Condvar, Mutex, atomic};
use std::time::Duration;

use atomic::{AtomicU64, AtomicUsize, Ordering};
#[cfg(test)]
use loom::sync::{Condvar, Mutex, atomic};

/// A sleeper wakes this often to look at flags that ring no bell, such as a stop from outside the run.
pub(super) const PATIENCE: Duration = Duration::from_millis(20);

/// On cache lines of its own, so that one SPE's progress does not slow another.
#[repr(align(128))]
struct Counter(AtomicU64);

pub(super) struct Board {
    counters: Vec<Counter>,
    sleepers: AtomicUsize,
    lock: Mutex<()>,
    bell: Condvar,
    /// How often a waiter looks before it sleeps.
    spins: usize,
}

impl Board {
    pub fn new(counters: usize, spins: usize) -> Self {
        let counters = (0..counters).map(|_| Counter(AtomicU64::new(0))).collect();
        Self { counters, sleepers: AtomicUsize::new(0), lock: Mutex::new(()), bell: Condvar::new(), spins }
    }

    pub fn read(&self, counter: usize) -> u64 {
        self.counters[counter].0.load(Ordering::Acquire)
    }

    /// Whoever reads `value` also sees all that this thread did before.
    pub fn publish(&self, counter: usize, value: u64) {
        self.counters[counter].0.store(value, Ordering::Release);
        self.ring();
    }

    /// Wakes the sleepers to look again.
    pub fn ring(&self) {
        // With the fence in `sleep_until`: either this sees the sleeper, or the sleeper sees what came before this.
        atomic::fence(Ordering::SeqCst);
        if self.sleepers.load(Ordering::Relaxed) > 0 {
            drop(self.lock.lock());
            self.bell.notify_all();
        }
    }

    pub fn wait_until(&self, ready: impl Fn() -> bool) {
        for _ in 0..self.spins {
            if ready() {
                return;
            }
            std::hint::spin_loop();
        }
        self.sleep_until(ready);
    }

    /// Gives the core up at once, for when the thread that is awaited may need it.
    pub fn sleep_until(&self, ready: impl Fn() -> bool) {
        let mut guard = self.lock.lock().unwrap_or_else(std::sync::PoisonError::into_inner);
        self.sleepers.fetch_add(1, Ordering::Relaxed);
        atomic::fence(Ordering::SeqCst);
        while !ready() {
            guard = self.bell.wait_timeout(guard, PATIENCE).unwrap_or_else(std::sync::PoisonError::into_inner).0;
        }
        self.sleepers.fetch_sub(1, Ordering::Relaxed);
    }
}

/// `cargo test -p gedae-engine --lib progress`. Loom's timed waits never time out, so a lost wake-up shows as a
/// deadlock. Every unit test gets loom's types, so a test that runs a plan belongs in `tests/`.
#[cfg(test)]
mod tests {
    use loom::cell::Cell;
    use loom::sync::Arc;

    use super::*;

    struct Ring(Board, Cell<u64>);

    #[test]
    fn a_ring_of_one_token_neither_races_nor_hangs() {
        const WRITTEN: usize = 0;
        const READ: usize = 1;
        let mut model = loom::model::Builder::new();
        // Without a bound the search takes over a minute. LOOM_MAX_PREEMPTIONS raises it.
        model.preemption_bound.get_or_insert(3);
        model.check(|| {
            let ring = Arc::new(Ring(Board::new(2, 1), Cell::new(0)));
            let shared = ring.clone();
            let producer = loom::thread::spawn(move || {
                for tick in 0..2 {
                    shared.0.wait_until(|| shared.0.read(READ) >= tick);
                    shared.1.set(10 + tick);
                    shared.0.publish(WRITTEN, tick + 1);
                }
            });
            for tick in 0..2 {
                ring.0.wait_until(|| ring.0.read(WRITTEN) > tick);
                assert_eq!(ring.1.get(), 10 + tick);
                ring.0.publish(READ, tick + 1);
            }
            producer.join().unwrap();
        });
    }
}
