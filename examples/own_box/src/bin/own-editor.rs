//! The editor, with our boxes in its palette.

fn main() -> std::process::ExitCode {
    gedae_editor::main(own_box::registry())
}
