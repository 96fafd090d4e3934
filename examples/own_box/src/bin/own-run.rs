//! `gedae-run`, with our boxes in it.

fn main() -> std::process::ExitCode {
    gedae::main(own_box::registry())
}
