//! JavaScript and TypeScript: files, resolved as Node and `tsc` would once the workspace is installed.

mod files;
mod parse;
mod resolve;
mod workspace;

use std::collections::BTreeSet;
use std::sync::Arc;

use rayon::prelude::*;

pub(crate) use self::parse::Import;
use self::resolve::Resolver;
use crate::scan::{Cache, Scan, Target};

const SOURCES: [&str; 8] = [".js", ".cjs", ".mjs", ".jsx", ".ts", ".tsx", ".cts", ".mts"];
/// Files with their code in `<script>` blocks.
const COMPONENTS: [&str; 2] = [".vue", ".svelte"];

fn is_source(path: &str) -> bool {
    SOURCES.iter().chain(&COMPONENTS).any(|extension| path.ends_with(extension))
}

pub(crate) fn scan(scan: &mut Scan, cache: &Cache<Vec<Import>>) {
    let tree = scan.tree.clone();
    let listed =
        tree.roots.iter().flat_map(|root| tree.files_under(root, |folder| !scan.is_excluded(folder)));
    let mut known: BTreeSet<String> =
        listed.filter(|path| is_source(path) && !scan.is_excluded(path)).collect();
    let packages =
        workspace::packages(&tree).map_err(|(path, flaw)| scan.fail(&path, flaw)).unwrap_or_default();
    let (resolver, mut wave) = (Resolver::new(&tree, packages), Vec::from_iter(known.iter().cloned()));
    // A hidden file is read once something imports it.
    while !wave.is_empty() {
        let files = std::mem::take(&mut wave);
        let parsed =
            scan.parse_all(&files.iter().map(String::as_str).collect::<Vec<_>>(), cache, parse::imports);
        let resolve_all = |(path, imports): (&String, &Option<Arc<Vec<Import>>>)| {
            imports
                .iter()
                .flat_map(|imports| imports.iter())
                .map(|import| resolver.target(scan, path, import))
                .collect::<Vec<_>>()
        };
        let resolved: Vec<_> = files.par_iter().zip(&parsed).map(resolve_all).collect();
        for ((path, imports), targets) in files.iter().zip(&parsed).zip(resolved) {
            let importer = scan.node(&tree.relative(path), path, "");
            for (import, target) in imports.iter().flat_map(|imports| imports.iter()).zip(targets) {
                match target {
                    Err((path, flaw)) => scan.fail(&path, flaw),
                    Ok(None) => {}
                    Ok(Some(Target::Inside(file))) => {
                        let name = tree.relative(&file);
                        match (known.insert(file.clone()), is_source(&file)) {
                            (true, true) => wave.push(file),
                            // A style sheet or a JSON file is a node too.
                            (true, false) => _ = scan.node(&name, &file, ""),
                            (false, _) => {}
                        }
                        scan.import(&importer, Target::Inside(name), import.kind, import.line);
                    }
                    Ok(Some(target)) => scan.import(&importer, target, import.kind, import.line),
                }
            }
        }
    }
}
