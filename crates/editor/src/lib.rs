//! The editor of gedae graphs, as a library, so that a program can offer it with boxes of its own:
//!
//! ```no_run
//! fn main() -> std::process::ExitCode {
//!     let registry = gedae_editor::Registry::standard();
//!     // registry.register(…);
//!     gedae_editor::main(registry)
//! }
//! ```
//!
//! It holds no rule about graphs. The engine checks, plans and runs them, always on another thread.

mod app;
mod canvas;
mod check;
mod chooser;
mod command;
mod diagram;
mod inspector;
mod job;
mod list;
mod notation;
mod palette;
mod probe;
mod request;
mod run;
mod selection;
mod session;
mod start;
mod store;
mod tables;
mod theme;
mod trace;
mod watch;
mod workspace;

use std::path::PathBuf;
use std::process::ExitCode;

pub use app::Editor;
use clap::Parser;
pub use gedae_primitives::Registry;

/// Draws, runs and tunes gedae dataflow graphs.
#[derive(Parser)]
#[command(name = "gedae-editor", version)]
struct Arguments {
    /// The graph to open. Without one, the start screen offers recent files and examples
    #[arg(value_name = "GRAPH.ron")]
    graph: Option<PathBuf>,
}

/// Reads the command line, and runs the editor's window until it is closed.
pub fn main(registry: Registry) -> ExitCode {
    let arguments = Arguments::parse();
    let state_folder = dirs::data_local_dir().unwrap_or_default().join("gedae");
    let viewport = egui::ViewportBuilder::default().with_app_id("gedae-editor");
    let viewport = viewport.with_inner_size([1440.0, 900.0]).with_min_inner_size([900.0, 560.0]);
    let create = |creation: &eframe::CreationContext| -> Result<Box<dyn eframe::App>, _> {
        let mut editor = Editor::new(&creation.egui_ctx, registry, state_folder);
        arguments.graph.inspect(|path| editor.open(path));
        Ok(Box::new(editor))
    };
    match eframe::run_native("gedae", eframe::NativeOptions { viewport, ..Default::default() }, Box::new(create)) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!(
                "error: cannot open a window: {error}\nThe editor needs a display with OpenGL; gedae-run needs neither."
            );
            ExitCode::FAILURE
        }
    }
}

impl eframe::App for Editor {
    fn ui(&mut self, ui: &mut egui::Ui, _: &mut eframe::Frame) {
        self.show(ui);
    }
}
