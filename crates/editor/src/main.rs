use std::process::ExitCode;

use gedae_editor::Registry;

fn main() -> ExitCode {
    gedae_editor::main(Registry::standard())
}
