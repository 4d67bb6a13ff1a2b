mod allocator;

fn main() -> std::process::ExitCode {
    allocator::tune();
    gnd::cli::main()
}
