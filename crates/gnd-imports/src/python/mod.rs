//! Python: dotted modules, resolved as the interpreter would once the scanned projects are installed.

mod layout;
mod modules;
mod package;
mod parse;
mod projects;

use std::collections::BTreeSet;
use std::sync::Arc;

use foldhash::HashMap;
use gnd_sources::store::path::{ancestors, split};
use rayon::prelude::*;

use self::layout::{Layout, Root};
use self::modules::{Modules, Site};
use self::parse::Anchor;
pub(crate) use self::parse::Source;
use crate::scan::{Cache, Scan, Target, extension};

const SOURCES: [&str; 3] = ["py", "pyi", "pyw"];
const CYTHON: [&str; 3] = ["pyx", "pxd", "pxi"];
/// Modules that are built from source in another language.
const COMPILED: [&str; 2] = ["so", "pyd"];

/// What the code imports by absolute names, and how often.
type Imported = HashMap<String, usize>;

fn is_identifier(name: &str) -> bool {
    !name.starts_with(|c: char| c.is_ascii_digit())
        && name.chars().all(|c| c.is_alphanumeric() || c == '_')
        && !name.is_empty()
}

/// Whether any Python from 3.8 on has it in its standard library.
fn is_standard(package: &str) -> bool {
    [8, 14].into_iter().any(|minor| ruff_python_stdlib::sys::is_known_standard_library(minor, package))
}

fn dotted<'a>(parts: impl IntoIterator<Item = &'a str>) -> String {
    let mut name = String::with_capacity(64);
    for part in parts.into_iter().filter(|part| !part.is_empty()) {
        name.extend((!name.is_empty()).then_some('.'));
        name.push_str(part);
    }
    name
}

pub(crate) fn scan(scan: &mut Scan<'_>, cache: &Cache<Source>) {
    let mut sources = HashMap::default();
    let mut imported = Imported::default();
    let paths: Vec<String> = scan.roots.keys().cloned().collect();
    let roots: Vec<Root> =
        paths.into_iter().map(|path| read(scan, path, cache, &mut sources, &mut imported)).collect();
    let layout = Layout::new(&scan.tree, &roots, &imported);
    let mut modules = Modules::default();
    let mut named = Vec::new();
    for root in &roots {
        for path in &root.files {
            let (origin, package) = layout.origin(root, path);
            let name = modules.declare(origin, package, path);
            if origin != root.path {
                scan.graph
                    .former_names
                    .insert(dotted([&*layout::by_path(root, origin), &name]), name.clone());
            }
            named.extend(sources.get(path).map(|source| (name, path, source)));
        }
    }
    modules.prove(&imported);
    let resolve = |(name, path, source): &(String, &String, &Arc<Source>)| -> Vec<Vec<Target>> {
        let site = Site { name, path };
        source.imports.iter().map(|import| modules.targets(import, &site, &layout, scan)).collect()
    };
    let resolved: Vec<_> = named.par_iter().map(resolve).collect();
    for ((name, path, source), resolved) in named.iter().zip(resolved) {
        let importer = scan.node(name, path, "");
        source.computed.iter().for_each(|&line| scan.computed(&importer, line));
        for (import, targets) in source.imports.iter().zip(resolved) {
            for target in targets {
                if let Target::Inside(name) = &target
                    && let Some(folder) = modules.namespace(name).filter(|folder| !scan.is_excluded(folder))
                {
                    scan.node(name, folder, "");
                }
                scan.import(&importer, target, import.kind, import.line);
            }
        }
    }
    learn_packages(scan, &roots);
}

/// Parses the files of one scanned path into `sources`, and counts their absolute imports into `imported`.
fn read(
    scan: &mut Scan<'_>,
    path: String,
    cache: &Cache<Source>,
    sources: &mut HashMap<String, Arc<Source>>,
    imported: &mut Imported,
) -> Root {
    let mut files = scan.files_under(&path, |_| true);
    files
        .retain(|file| [&SOURCES[..], &CYTHON, &COMPILED].iter().any(|sort| sort.contains(&extension(file))));
    let wanted = files.iter().map(String::as_str).filter(|file| !scan.is_excluded(file));
    let (readable, others): (Vec<&str>, Vec<&str>) =
        wanted.partition(|file| SOURCES.contains(&extension(file)));
    for file in others.into_iter().filter(|file| CYTHON.contains(&extension(file))) {
        scan.refuse_dialect(file);
        sources.insert(file.into(), Arc::default());
    }
    let mut own = Imported::default();
    for (file, source) in readable.iter().zip(scan.parse_all(&readable, cache, parse::source)) {
        let source = source.unwrap_or_default();
        for import in source.imports.iter().filter(|import| import.anchor == Anchor::SearchPath) {
            *own.entry(dotted([import.module.as_str(), import.name.as_deref().unwrap_or_default()]))
                .or_default() += 1;
        }
        sources.insert((*file).into(), source);
    }
    let folder_name = scan.head_folder.file_name().unwrap_or_default().to_string_lossy();
    let mut package = package::name(&scan.tree, &path, &folder_name, &own);
    // The projects that a glob finds are named as they would be in a scan of the folder above, so that their tests stay apart.
    if package.is_empty() && scan.is_globbed(&path) && projects::is_a_project(&scan.tree, &path) {
        package = layout::segment(&scan.tree.relative(&path).replace("../", "")).replace('/', ".");
    }
    own.into_iter().for_each(|(name, count)| *imported.entry(name).or_default() += count);
    Root { path, package, files }
}

fn learn_packages(scan: &mut Scan<'_>, roots: &[Root]) {
    let files = roots.iter().flat_map(|root| &root.files);
    let folders: BTreeSet<&str> = files.flat_map(|file| ancestors(split(file).0)).collect();
    let vocabulary = &mut scan.graph.vocabulary;
    vocabulary.is_built_in = Some(is_standard);
    vocabulary.declared =
        folders.into_iter().flat_map(|folder| projects::dependencies(&scan.tree, folder)).collect();
    vocabulary.aliases =
        projects::IMPORTED_AS.map(|(package, module)| (package.into(), module.into())).into();
}
