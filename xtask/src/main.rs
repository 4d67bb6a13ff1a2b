mod bench;
mod generated;

use std::path::{Path, PathBuf};

use clap::Parser;

#[derive(Parser)]
enum Task {
    /// Measure the release build beside its peers, which are installed outside the checkout
    Bench {
        /// Which benchmarks to run [default: all]
        names: Vec<bench::Name>,
        /// Leave the generated inputs in this folder, for profiling
        #[arg(long, value_name = "DIR")]
        keep: Option<PathBuf>,
    },
    /// Rewrite the files that are generated from the code
    Generate,
}

fn main() -> anyhow::Result<()> {
    match Task::parse() {
        Task::Bench { names, keep } => bench::run(&names, keep.as_deref()),
        Task::Generate => generated::write_all(),
    }
}

fn checkout() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("..")
}
