//! Work that must not hold up the window.

use std::sync::mpsc::{self, Receiver, TryRecvError};

use gedae_document::Diagnostic;

/// A thread's result, to come. Dropping the job abandons the thread, so nothing ever waits for one.
pub struct Job<T>(Receiver<T>);

/// Wakes the window when its thread ends, even by a panic.
struct Wake(egui::Context);

impl Drop for Wake {
    fn drop(&mut self) {
        self.0.request_repaint();
    }
}

impl<T: Send + 'static> Job<T> {
    pub fn start(context: &egui::Context, work: impl FnOnce() -> T + Send + 'static) -> Self {
        let (sender, receiver) = mpsc::channel();
        let wake = Wake(context.clone());
        // A thread that cannot start drops its sender, which `finish` reports.
        let _ = std::thread::Builder::new().spawn(move || {
            let (_wake, sender) = (wake, sender);
            sender.send(work())
        });
        Self(receiver)
    }

    /// The result, once there is one.
    pub fn finish(&self) -> Option<Result<T, Diagnostic>> {
        match self.0.try_recv() {
            Ok(result) => Some(Ok(result)),
            Err(TryRecvError::Empty) => None,
            Err(TryRecvError::Disconnected) => Some(Err(Diagnostic::error("the engine stopped unexpectedly")
                .with_help("this is a bug in gedae or in a box; the terminal has the details"))),
        }
    }
}
