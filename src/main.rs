//! The `seatwatch` binary.

use std::process::ExitCode;

/// Books are millions of small values, made on one thread and freed on another.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    seatwatch::run()
}
