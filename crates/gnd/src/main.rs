gnd::use_the_allocator!();

fn main() -> std::process::ExitCode {
    std::process::ExitCode::from(gnd::cli::main(std::env::args_os().collect()))
}
