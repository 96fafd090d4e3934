//! Notices that files have changed, without drawing a frame to look.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, SystemTime};

const INTERVAL: Duration = Duration::from_secs(1);

/// A file's length and the time of its last change. A pipe has none, since what flows through it is no change.
type Stamp = Option<(u64, SystemTime)>;

fn stamp(path: &Path) -> Stamp {
    let file = path.metadata().ok().filter(|file| file.is_file())?;
    Some((file.len(), file.modified().ok()?))
}

#[derive(Default)]
pub struct Changes {
    seen: HashMap<PathBuf, Stamp>,
    count: u64,
}

impl Changes {
    /// Looks at these files, and returns how often any has been found to differ from its last look.
    pub fn count(&mut self, paths: &[PathBuf]) -> u64 {
        for path in paths {
            let now = stamp(path);
            self.count += u64::from(self.seen.insert(path.clone(), now).is_some_and(|before| before != now));
        }
        self.count
    }
}

/// Its thread ends when it is dropped.
pub struct Watch {
    pub paths: Vec<PathBuf>,
    changed: Arc<AtomicBool>,
}

impl Watch {
    pub fn new(context: &egui::Context, paths: Vec<PathBuf>) -> Self {
        let changed = Arc::new(AtomicBool::new(false));
        let (flag, context, watched) = (Arc::downgrade(&changed), context.clone(), paths.clone());
        let mut changes = Changes::default();
        let mut seen = changes.count(&watched);
        // Without a thread a change goes unseen until the next save, which looks for itself.
        let _ = std::thread::Builder::new().spawn(move || {
            loop {
                std::thread::sleep(INTERVAL);
                let Some(flag) = flag.upgrade() else { return };
                let now = changes.count(&watched);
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
