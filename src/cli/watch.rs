//! What goes on beside a run: the progress bar, and Ctrl-C.

use std::sync::LazyLock;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use gedae_engine::run::Control;
use indicatif::{ProgressBar, ProgressStyle};

use super::INTERRUPTED;
use super::console::aside;

/// A run that ends sooner shows no bar.
const FIRST_DRAW: Duration = Duration::from_millis(500);
const REDRAW: Duration = Duration::from_millis(100);
/// How long work that cannot see a stop, such as opening a FIFO, may hold up the exit.
const GRACE: Duration = Duration::from_millis(800);

static CONTROL: LazyLock<Control> = LazyLock::new(Control::default);

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum OnInterrupt {
    /// The run finishes normally. A second Ctrl-C stops it.
    EndInput,
    Stop,
}

pub fn report_interruption() {
    aside("Interrupted. No file was written.\n");
}

/// Does `work`, which Ctrl-C reaches through its [`Control`].
pub fn watch<T>(mut on_interrupt: OnInterrupt, shows_progress: bool, work: impl FnOnce(&Control) -> T) -> T {
    let handler = move || match std::mem::replace(&mut on_interrupt, OnInterrupt::Stop) {
        OnInterrupt::EndInput => CONTROL.end_input(),
        OnInterrupt::Stop => {
            CONTROL.stop();
            thread::sleep(GRACE);
            report_interruption();
            std::process::exit(INTERRUPTED.into());
        }
    };
    // If the program that embeds this has a handler of its own, that one stays.
    ctrlc::set_handler(handler).ok();

    let Some(bar) = shows_progress.then(ProgressBar::no_length).filter(|bar| !bar.is_hidden()) else {
        return work(&CONTROL);
    };
    let (working, done) = mpsc::channel::<()>();
    thread::scope(|scope| {
        scope.spawn(move || {
            let mut pause = FIRST_DRAW;
            while done.recv_timeout(pause) == Err(RecvTimeoutError::Timeout) {
                draw(&bar);
                pause = REDRAW;
            }
            bar.finish_and_clear();
        });
        let _working = working;
        work(&CONTROL)
    })
}

fn draw(bar: &ProgressBar) {
    let progress = CONTROL.progress();
    let template = match progress.total {
        Some(_) => "{wide_bar} {percent:>3}%  {human_pos} of {human_len} tokens, {eta} left",
        None => "{spinner} {human_pos} tokens in {elapsed}; Ctrl-C finishes",
    };
    ProgressStyle::with_template(template).into_iter().for_each(|style| bar.set_style(style));
    bar.update(|state| {
        state.set_len(progress.total.unwrap_or(u64::MAX));
        state.set_pos(progress.tokens);
    });
}
