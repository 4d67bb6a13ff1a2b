//! The lint's peer in `cargo xtask bench`: it only parses the Rust files under a folder, on every core, with the same
//! syn and the same allocator. It prints how many it parsed.

use std::path::{Path, PathBuf};

use rayon::prelude::*;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn sources(path: &Path) -> Vec<PathBuf> {
    match path.read_dir() {
        Ok(entries) => entries.flatten().flat_map(|entry| sources(&entry.path())).collect(),
        Err(_) => Vec::from_iter(path.extension().is_some_and(|it| it == "rs").then(|| path.into())),
    }
}

fn main() {
    let parses = |path: &&PathBuf| {
        let parses = std::fs::read_to_string(path).is_ok_and(|text| syn::parse_file(&text).is_ok());
        proc_macro2::extra::invalidate_current_thread_spans();
        parses
    };
    let files = sources(&std::env::args_os().nth(1).map(PathBuf::from).unwrap_or_default());
    println!("{}", files.par_iter().with_max_len(1).filter(parses).count());
}
