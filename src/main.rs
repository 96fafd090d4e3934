fn main() -> std::process::ExitCode {
    gedae::main(gedae::Registry::standard())
}
