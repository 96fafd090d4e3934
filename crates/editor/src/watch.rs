//! Notices that files have changed, without drawing a frame to look.

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

const INTERVAL: Duration = Duration::from_secs(1);

/// Its thread ends when it is dropped.
pub struct Watch {
    pub paths: Vec<PathBuf>,
    changed: Arc<AtomicBool>,
}

impl Watch {
    pub fn new(context: &egui::Context, paths: Vec<PathBuf>) -> Self {
        let changed = Arc::new(AtomicBool::new(false));
        let (flag, context, watched) = (Arc::downgrade(&changed), context.clone(), paths.clone());
        let stamp = |path: &PathBuf| path.metadata().ok().map(|file| (file.len(), file.modified().ok()));
        let mut seen: Vec<_> = watched.iter().map(stamp).collect();
        // Without a thread a change goes unseen until the next save, which looks for itself.
        let _ = std::thread::Builder::new().spawn(move || {
            loop {
                std::thread::sleep(INTERVAL);
                let Some(flag) = flag.upgrade() else { return };
                let now: Vec<_> = watched.iter().map(stamp).collect();
                if std::mem::replace(&mut seen, now) != seen {
                    flag.store(true, Ordering::Relaxed);
                    context.request_repaint();
                }
            }
        });
        Self { paths, changed }
    }

    pub fn take_change(&self) -> bool {
        self.changed.swap(false, Ordering::Relaxed)
    }
}
