//! Python: dotted modules, resolved as the interpreter would once the scanned projects are installed.

mod layout;
mod modules;
mod package;
mod parse;
mod projects;
mod requirements;
mod search_path;

use std::collections::BTreeSet;
use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use gnd_sources::store::path::{ancestors, extension, split};
use rayon::prelude::*;

use self::layout::{PyLayout, Root};
use self::modules::{Modules, PySite};
use self::parse::Anchor;
pub(crate) use self::parse::PyFile;
use self::requirements::{IMPORTED_AS, Requirements};
use self::search_path::SearchPath;
use crate::scan::{CodeScan, Import, Target};

const SOURCES: [&str; 3] = ["py", "pyi", "pyw"];
const CYTHON: [&str; 3] = ["pyx", "pxd", "pxi"];
/// Modules that are built from source in another language.
const COMPILED: [&str; 2] = ["so", "pyd"];

/// What the code imports by absolute names, and how often.
type Imported = HashMap<String, usize>;
/// By their paths.
type PyImports = HashMap<String, Arc<PyFile>>;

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

/// The imported names that are `package` or lie in it, each without that start.
fn imported_from<'i>(imported: &'i BTreeSet<&str>, package: &'i str) -> impl Iterator<Item = &'i str> {
    let rests = imported.range(package..).map_while(move |name| name.strip_prefix(package));
    rests.filter_map(|rest| rest.strip_prefix('.').or(rest.is_empty().then_some("")))
}

pub(crate) fn scan(scan: &mut CodeScan<'_>) {
    let mut sources = PyImports::default();
    let paths: Vec<String> = scan.roots.keys().cloned().collect();
    let (mut roots, of_each): (Vec<Root>, Vec<Imported>) =
        paths.into_iter().map(|path| read(scan, path, &mut sources)).unzip();
    let imported: BTreeSet<&str> = of_each.iter().flat_map(Imported::keys).map(String::as_str).collect();
    let declaring = sources.iter().filter(|(_, source)| source.declares_a_namespace);
    let shared: HashSet<&str> = declaring.filter_map(|(path, _)| path.strip_suffix("/__init__.py")).collect();
    for (root, own) in roots.iter_mut().zip(&of_each) {
        root.package = package_of(scan, &root.path, own, &imported);
    }
    layout::keep_apart(&scan.tree, &mut roots, &shared);
    let layout = PyLayout::new(&scan.tree, &roots, &imported, &shared);
    let mut modules = Modules::default();
    let mut named = Vec::new();
    for root in &roots {
        for path in &root.files {
            let (origin, package) = layout.origin(root, path);
            let is_a_namespace = sources.get(path).is_some_and(|it| it.declares_a_namespace);
            let name = modules.declare(origin, package, path, is_a_namespace);
            if origin != root.path {
                scan.graph
                    .former_names
                    .insert(dotted([&*layout::by_path(root, origin), &name]), name.clone());
            }
            named.extend(sources.get(path).map(|source| (name, path, source)));
        }
    }
    modules.prove(&imported);
    let innermost = HashSet::from_iter(roots.iter().flat_map(|root| &root.files).map(|file| split(file).0));
    let folders = BTreeSet::from_iter(innermost.into_iter().flat_map(ancestors));
    let required = learn_packages(scan, &folders);
    modules.search_in(search_path(scan, &modules, &folders, &sources, &imported));
    let resolve = |(name, path, source): &(String, &String, &Arc<PyFile>)| -> Vec<Vec<(Target, _)>> {
        let site = PySite { name, path };
        let resolved = |import| {
            let targets = modules.targets(import, &site, &layout, scan);
            // An import that may well lead into the scanned code needs no declaration.
            let is_explained = targets.len() > 1;
            let dependency = |target: &Target| {
                let Target::Outside(module) = target else { return None };
                let found = requirements::dependency(&scan.tree, &required, split(path).0, module);
                found.filter(|&it| {
                    it != crate::Dependency::Undeclared
                        || !is_explained && import.anchor == Anchor::SearchPath
                })
            };
            targets
                .into_iter()
                .map(|target| {
                    let dependency = dependency(&target);
                    (target, dependency)
                })
                .collect()
        };
        source.imports.iter().map(resolved).collect()
    };
    let resolved: Vec<_> = named.par_iter().map(resolve).collect();
    for ((name, path, source), resolved) in named.iter().zip(resolved) {
        let importer = scan.node(name, path, "");
        source.computed.iter().for_each(|&line| scan.computed(&importer, line));
        for (import, targets) in source.imports.iter().zip(resolved) {
            let specifier = &import.specifier();
            for (target, dependency) in targets {
                if let Target::Inside(name) = &target
                    && let Some(folder) = modules.namespace(name).filter(|folder| !scan.is_excluded(folder))
                {
                    scan.node(name, folder, "");
                }
                scan.import(
                    &importer,
                    target,
                    Import { specifier, kind: import.kind, line: import.line, dependency },
                );
            }
        }
    }
}

/// Parses the files of one scanned path into `sources`, and counts their absolute imports. The path is yet to be named.
fn read(scan: &mut CodeScan<'_>, path: String, sources: &mut PyImports) -> (Root, Imported) {
    let mut files = scan.files_under(&path, |_| true);
    files.retain(|file| {
        let extension = extension(file);
        [&SOURCES[..], &CYTHON, &COMPILED].iter().any(|sort| sort.contains(&extension))
            || extension.is_empty() && scan.is_run_by(file, &["python", "uv"])
    });
    let wanted = files.iter().map(String::as_str).filter(|file| !scan.is_excluded(file));
    let (readable, others): (Vec<&str>, Vec<&str>) =
        wanted.partition(|file| SOURCES.contains(&extension(file)) || extension(file).is_empty());
    for file in others.into_iter().filter(|file| CYTHON.contains(&extension(file))) {
        scan.refuse_dialect(file);
        sources.insert(file.into(), Arc::default());
    }
    let mut own = Imported::default();
    for (file, source) in readable.iter().zip(scan.parse_all(&readable, parse::source)) {
        let source = source.unwrap_or_default();
        for import in source.imports.iter().filter(|import| import.anchor == Anchor::SearchPath) {
            *own.entry(dotted([import.module.as_str(), import.name.as_deref().unwrap_or_default()]))
                .or_default() += 1;
        }
        sources.insert((*file).into(), source);
    }
    (Root { path, package: String::new(), files, installed_as: None }, own)
}

fn package_of(scan: &CodeScan<'_>, root: &str, own: &Imported, everywhere: &BTreeSet<&str>) -> String {
    let folder_name = scan.head_folder.file_name().unwrap_or_default().to_string_lossy();
    let package = package::name(&scan.tree, root, &folder_name, own, everywhere);
    // The projects that a glob finds are named as they would be in a scan of the folder above, so that their tests stay apart.
    let is_a_member = package.is_empty() && scan.is_globbed(root) && projects::is_a_project(&scan.tree, root);
    if is_a_member { layout::name_of_path(&scan.tree, root) } else { package }
}

fn search_path(
    scan: &CodeScan<'_>,
    modules: &Modules,
    folders: &BTreeSet<&str>,
    sources: &PyImports,
    imported: &BTreeSet<&str>,
) -> SearchPath {
    let firsts: HashSet<&str> = imported.iter().filter_map(|name| name.split('.').next()).collect();
    let declared = &scan.graph.vocabulary.declared;
    let unexplained = modules.namesakes(|name| {
        firsts.contains(name) && !is_standard(name) && declared.iter().all(|it| it != name)
    });
    let imports_its_name = |path: &&str| {
        let files = [format!("{path}.py"), format!("{path}/__init__.py")];
        let mut imports =
            files.iter().filter_map(|file| sources.get(file)).flat_map(|source| &source.imports);
        imports
            .any(|it| it.anchor == Anchor::SearchPath && it.module.split('.').next() == Some(split(path).1))
    };
    let wrappers = unexplained.iter().copied().filter(imports_its_name).collect();
    let mut search_path = SearchPath::new(&scan.tree, &unexplained, &wrappers, imported);
    for (name, folder) in folders.iter().flat_map(|folder| projects::renamed_packages(&scan.tree, folder)) {
        search_path.add(&name, &folder, "");
    }
    search_path
}

/// Returns what each of `folders` requires.
fn learn_packages<'f>(
    scan: &mut CodeScan<'_>,
    folders: &BTreeSet<&'f str>,
) -> HashMap<&'f str, Requirements> {
    let broken = folders.iter().filter_map(|folder| projects::broken_manifest(&scan.tree, folder));
    for (path, error) in broken.filter(|(path, _)| !scan.is_excluded(path)).collect::<Vec<_>>() {
        scan.fail(&path, error);
    }
    let required =
        HashMap::from_iter(folders.iter().map(|&folder| (folder, Requirements::read(&scan.tree, folder))));
    let declared = BTreeSet::from_iter(required.values().flat_map(|it| it.distributions.keys()));
    let vocabulary = &mut scan.graph.vocabulary;
    vocabulary.is_built_in = Some(is_standard);
    vocabulary.declared = declared.into_iter().cloned().collect();
    // The others are also imported under their own names.
    let aliases = IMPORTED_AS
        .into_iter()
        .filter(|(package, _)| !["attrs", "pymongo", "pymupdf", "pytest", "setuptools"].contains(package));
    vocabulary.aliases = aliases.map(|(package, module)| (package.into(), module.into())).collect();
    required
}
