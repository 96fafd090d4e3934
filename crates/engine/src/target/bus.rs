//! Transfers in flight, and how they share the memory and the ring between local stores.
//!
//! Each SPE's controller does its transfers in order. One pays a fixed time for each entry, and then moves its lines at
//! an equal share of its route's bandwidth among the controllers that are busy on that route.

use std::collections::VecDeque;

use super::{Route, Target, Timings, Transfer};

/// What a transfer asks of the hardware.
#[derive(Clone, Copy, Debug)]
pub(super) struct Load {
    route: Route,
    commands: usize,
    entries_ns: f64,
    line_bytes: f64,
    /// Bytes a nanosecond, with the route to itself.
    top_rate: f64,
}

impl Load {
    /// `alone` is the published time of this kind of transfer.
    pub fn new(target: &Target, transfer: &Transfer, alone: &Timings) -> Self {
        let line = target.dma.line;
        // A run that may start anywhere on its alignment touches this many bytes of lines, on average.
        let step = transfer.alignment.min(line);
        let line_bytes = (transfer.runs * (transfer.run_bytes.next_multiple_of(step) + line - step)) as f64;
        Self {
            route: transfer.route,
            commands: transfer.commands.min(target.dma.queue),
            entries_ns: transfer.entries() as f64 * target.fitted.dma_entry_ns,
            line_bytes,
            top_rate: target.bandwidth.spe.min(line_bytes / alone.linear_ns(line_bytes)),
        }
    }
}

struct Queued<T> {
    tag: T,
    /// What is left to do.
    load: Load,
    start_ns: f64,
}

/// `T` is what the caller wants back when a transfer ends.
pub(super) struct Bus<'a, T> {
    target: &'a Target,
    /// By SPE.
    queues: Vec<VecDeque<Queued<T>>>,
    pub now_ns: f64,
}

impl<'a, T> Bus<'a, T> {
    pub fn new(target: &'a Target, spes: usize) -> Self {
        Self { target, queues: (0..spes).map(|_| VecDeque::new()).collect(), now_ns: 0.0 }
    }

    pub fn has_room(&self, spe: usize, load: &Load) -> bool {
        self.queues[spe].iter().map(|queued| queued.load.commands).sum::<usize>() + load.commands
            <= self.target.dma.queue
    }

    pub fn issue(&mut self, spe: usize, load: Load, tag: T) {
        self.queues[spe].push_back(Queued { tag, load, start_ns: self.now_ns });
    }

    /// Moves time on to `until_ns` or to the first end of a transfer, and hands over the SPE, tag, start and end of
    /// each that ends. Gives false if nothing will ever happen.
    pub fn advance(&mut self, until_ns: f64, mut ended: impl FnMut(usize, T, f64, f64)) -> bool {
        let active = || self.queues.iter().filter_map(VecDeque::front).map(|queued| &queued.load);
        let share = |route, bandwidth: f64| bandwidth / active().filter(|load| load.route == route).count() as f64;
        let memory = share(Route::Memory, self.target.bandwidth.memory * self.target.fitted.memory_efficiency);
        let between_stores = share(Route::LocalStores, self.target.bandwidth.between_stores);
        let rate = |load: &Load| load.top_rate.min(if load.route == Route::Memory { memory } else { between_stores });
        let left_ns = |load: &Load| load.entries_ns + load.line_bytes / rate(load);

        let idle_ns = until_ns - self.now_ns;
        let step_ns = active().map(left_ns).fold(idle_ns, f64::min);
        if step_ns.is_infinite() {
            return false;
        }
        self.now_ns = if step_ns == idle_ns { until_ns } else { self.now_ns + step_ns };
        for (spe, queue) in self.queues.iter_mut().enumerate() {
            if let Some(Queued { tag, start_ns, .. }) = queue.pop_front_if(|queued| left_ns(&queued.load) <= step_ns) {
                ended(spe, tag, start_ns, self.now_ns);
                queue.iter_mut().take(1).for_each(|next| next.start_ns = self.now_ns);
            } else if let Some(Queued { load, .. }) = queue.front_mut() {
                let on_entries = load.entries_ns.min(step_ns);
                load.entries_ns -= on_entries;
                load.line_bytes = (load.line_bytes - (step_ns - on_entries) * rate(load)).max(0.0);
            }
        }
        true
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The time for each of `spes` SPEs to put 64 runs at once.
    fn time_ns(spes: usize, route: Route, run_bytes: usize, alignment: usize) -> f64 {
        let mut target = Target::built_in("qs20").unwrap();
        (target.fitted.dma_entry_ns, target.fitted.memory_efficiency) = (0.0, 1.0);
        let (box_name, entry_bytes) = (String::new(), run_bytes);
        let transfer =
            Transfer { box_name, route, offset: 0, runs: 64, run_bytes, alignment, entry_bytes, commands: 1 };
        let mut bus = Bus::new(&target, spes);
        (0..spes).for_each(|spe| bus.issue(spe, Load::new(&target, &transfer, &target.routines.put), ()));
        while bus.advance(f64::INFINITY, |_, (), _, _| ()) {}
        bus.now_ns.round()
    }

    #[test]
    fn a_transfer_alone_takes_its_published_time_and_several_share_the_memory() {
        assert_eq!(time_ns(1, Route::Memory, 256, 128), 910.0);
        assert_eq!(time_ns(8, Route::Memory, 256, 128), 8.0 * 16384.0 / 25.6);
        assert_eq!(time_ns(8, Route::LocalStores, 256, 128), 910.0);
    }

    #[test]
    fn a_misaligned_run_pays_for_the_lines_that_it_touches() {
        // Seven of the eight places where it may start straddle two lines.
        assert_eq!(time_ns(8, Route::Memory, 128, 16), time_ns(8, Route::Memory, 128, 128) * 15.0 / 8.0);
    }
}
