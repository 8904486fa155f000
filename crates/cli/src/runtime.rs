//! The program's threads.

use std::io;

use tokio::runtime::{Builder, Runtime};

pub fn named(name: &str) -> io::Result<Runtime> {
    // Unoptimised, a question that starts its way again needs more than the usual 2 MiB. Only what is used takes memory.
    Builder::new_multi_thread().enable_all().thread_name(name).thread_stack_size(8 << 20).build()
}
