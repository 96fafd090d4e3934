//! Sources whose length shows only as they run: pipes, and generators that end when the user says.
//!
//! Every SPE works out the same rounds, so all must believe the same lengths in each. The first to reach a round writes
//! down how much input has arrived, and the others read that.

use std::collections::VecDeque;
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};

use gedae_files::{FileError, Pipe};
use gedae_primitives::ir::{Count, SourceId};

use super::Control;
use super::progress::PATIENCE;

/// Rounds that one SPE may be ahead of another. Few, so that input piles up into full blocks when the SPEs are behind.
const LOGGED_ROUNDS: usize = 4;
/// Numbers that one read of a pipe may bring, and that may wait in its queue.
const READ_SIZE: usize = 1 << 16;
const QUEUE_SIZE: usize = 1 << 20;

#[derive(Default)]
pub(super) struct Live {
    state: Mutex<State>,
    changed: Condvar,
}

#[derive(Default)]
struct State {
    queues: Vec<Queue>,
    /// How long endless generators are, once the user has ended them.
    endless: Option<u64>,
    /// The supplies of each round from `first_round` on: each queue's, then the generators'.
    log: VecDeque<Count>,
    first_round: u64,
    /// The round that each worker will ask for next.
    cursors: Vec<u64>,
    /// Whether the run cannot go on until more input comes, so that even a full queue must take it.
    starved: bool,
    closed: bool,
}

struct Queue {
    source: SourceId,
    token: usize,
    waiting: VecDeque<f32>,
    arrived: u64,
    ended: bool,
    failure: Option<FileError>,
}

/// The lengths that a worker believes in one round.
#[derive(Clone, Debug, Default)]
pub(super) struct Supplies {
    pub pipes: Vec<(SourceId, Count)>,
    pub endless: Count,
}

impl State {
    fn current(&self) -> impl Iterator<Item = Count> {
        let pipes =
            self.queues.iter().map(|queue| Count { tokens: queue.arrived / queue.token as u64, complete: queue.ended });
        pipes.chain([self.endless.map_or(Count::ENDLESS, Count::exactly)])
    }
}

impl Live {
    fn lock(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn wait<'a>(&self, state: MutexGuard<'a, State>) -> MutexGuard<'a, State> {
        self.changed.wait_timeout(state, PATIENCE).unwrap_or_else(PoisonError::into_inner).0
    }

    /// Starts a thread that reads the pipe, and unless told to `keep` its data only counts it. Nothing can interrupt a
    /// read, so the thread is left to end by itself.
    pub fn listen(self: &Arc<Self>, source: SourceId, token: usize, mut pipe: Pipe, keep: bool) -> std::io::Result<()> {
        let waiting = VecDeque::with_capacity(QUEUE_SIZE + READ_SIZE);
        let mut state = self.lock();
        state.queues.push(Queue { source, token, waiting, arrived: 0, ended: false, failure: None });
        let (live, index) = (self.clone(), state.queues.len() - 1);
        let read_all = move || {
            let mut piece = vec![0.0; READ_SIZE];
            loop {
                let read = pipe.read(&mut piece);
                let mut state = live.lock();
                let queue = &mut state.queues[index];
                match read {
                    _ if queue.ended => return,
                    Ok(0) => queue.ended = true,
                    Ok(count) => {
                        queue.waiting.extend(&piece[..if keep { count } else { 0 }]);
                        queue.arrived += count as u64;
                    }
                    Err(failure) => queue.failure = Some(failure),
                }
                live.changed.notify_all();
                while state.queues[index].waiting.len() >= QUEUE_SIZE && !state.starved && !state.closed {
                    state = live.wait(state);
                }
                if state.closed || state.queues[index].ended || state.queues[index].failure.is_some() {
                    return;
                }
            }
        };
        std::thread::Builder::new().name("pipe".into()).spawn(read_all).map(drop)
    }

    pub fn close(&self) {
        self.lock().closed = true;
        self.changed.notify_all();
    }

    pub fn supplies(&self) -> Supplies {
        let state = self.lock();
        let pipes = state.queues.iter().map(|queue| queue.source).zip(state.current()).collect();
        Supplies { pipes, endless: state.current().last().unwrap_or(Count::ENDLESS) }
    }

    /// Starts the log afresh, for this many workers.
    pub fn begin(&self, workers: usize) {
        let mut state = self.lock();
        let room = (LOGGED_ROUNDS + 1) * (state.queues.len() + 1);
        (state.log, state.first_round, state.cursors) = (VecDeque::with_capacity(room), 0, vec![0; workers]);
    }

    /// Moves the oldest numbers that have arrived from a pipe into `to`.
    pub fn take(&self, source: SourceId, to: &mut [f32]) {
        let mut state = self.lock();
        let queue = state.queues.iter_mut().find(|queue| queue.source == source).expect("each pipe has a queue");
        let (front, back) = queue.waiting.as_slices();
        let (first, second) = to.split_at_mut(front.len().min(to.len()));
        first.copy_from_slice(&front[..first.len()]);
        second.copy_from_slice(&back[..second.len()]);
        queue.waiting.drain(..to.len());
        self.changed.notify_all();
    }

    /// Sets `supplies` to those of the worker's next round. If the last round was `idle`, that waits for something new.
    ///
    /// `enough` gives a length for endless generators that covers all earlier rounds.
    pub fn next_round(
        &self,
        worker: usize,
        supplies: &mut Supplies,
        idle: bool,
        control: &Control,
        abandoned: impl Fn() -> bool,
        enough: impl Fn(&Supplies) -> u64,
    ) -> Result<(), (SourceId, FileError)> {
        let mut state = self.lock();
        let width = state.queues.len() + 1;
        let offset = |state: &State| (state.cursors[worker] - state.first_round) as usize * width;
        while offset(&state) == state.log.len() {
            if abandoned() {
                return Ok(());
            }
            if control.has_input_ended() {
                // The program at the other end was probably interrupted too, so a torn last sample is no fault.
                state.queues.iter_mut().for_each(|queue| (queue.ended, queue.failure) = (true, None));
                state.endless.get_or_insert_with(|| enough(supplies));
            }
            let believed = supplies.pipes.iter().map(|(_, count)| *count).chain([supplies.endless]);
            state.starved = idle && state.current().eq(believed);
            if state.starved && state.queues.iter().any(|queue| queue.failure.is_some()) {
                // All that did arrive has been dealt with. A moment's grace lets an interrupt that caused this come first.
                state = self.wait(state);
                let failed = state.queues.iter_mut().find_map(|queue| Some((queue.source, queue.failure.take()?)));
                match failed.filter(|_| !control.has_input_ended()) {
                    Some(failed) => return Err(failed),
                    None => continue,
                }
            }
            if state.starved || state.log.len() >= LOGGED_ROUNDS * width {
                if state.starved && state.queues.iter().any(|queue| !queue.ended && queue.waiting.len() >= QUEUE_SIZE) {
                    self.changed.notify_all();
                }
                state = self.wait(state);
                continue;
            }
            for index in 0..width {
                let count = state.current().nth(index);
                state.log.extend(count);
            }
        }
        let logged = state.log.range(offset(&state)..).copied();
        supplies
            .pipes
            .iter_mut()
            .map(|(_, count)| count)
            .chain([&mut supplies.endless])
            .zip(logged)
            .for_each(|(to, from)| *to = from);
        state.cursors[worker] += 1;
        while state.cursors.iter().all(|cursor| *cursor > state.first_round) {
            state.log.drain(..width);
            state.first_round += 1;
        }
        self.changed.notify_all();
        Ok(())
    }
}
