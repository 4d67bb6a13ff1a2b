#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    // The memory that held a file is soon needed for joins. Handing it back only has it cleared again.
    mimalloc::option_set(mimalloc::sys::mi_option_purge_delay, -1);
    gnd::cli::main()
}
