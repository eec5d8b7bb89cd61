//! The `dialint` command.

fn main() -> std::process::ExitCode {
    dialint::run_command_line().into()
}
