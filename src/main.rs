//! The `dialint` command.

/// Sessions move between threads, which would queue for the system allocator's locks.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    dialint::run_command_line().into()
}
