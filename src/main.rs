use std::{mem::ManuallyDrop, process::ExitCode};

use fullbook::cli::Cli;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::io::Result<ExitCode> {
    // HTTP has threads of its own. The tasks here mostly hand work to each other, which is cheapest
    // on few threads.
    let threads =
        std::thread::available_parallelism().map_or(1, |cores| cores.get().div_ceil(2).min(4));
    let runtime =
        tokio::runtime::Builder::new_multi_thread().worker_threads(threads).enable_all().build()?;
    // lapin's own threads use the runtime until the process ends, and would panic if it went first.
    Ok(ManuallyDrop::new(runtime).block_on(Cli::from_arguments().run()))
}
