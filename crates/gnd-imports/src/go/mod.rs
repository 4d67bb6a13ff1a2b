//! Go: packages by their import paths, under every build constraint at once.

mod modules;
mod parse;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use foldhash::HashMap;
use gnd_sources::store::path::{ancestors, below, child, extension, joined, split};

use self::modules::{GoModule, MANIFEST};
use self::parse::GoFile;
use crate::scan::{CodeScan, Import, Target, unparsed};
use crate::{Dependency, ImportKind, ModuleNode};

/// The first segments of the standard library, and cgo's `C`.
const STANDARD: &str = "C archive bufio builtin bytes cmp compress container context crypto database debug embed encoding errors \
    expvar flag fmt go hash html image index io iter log maps math mime net os path plugin reflect regexp runtime simd slices sort \
    strconv strings structs sync syscall testing text time unicode unique unsafe uuid weak";

fn is_standard(path: &str) -> bool {
    path.split('/').next().is_some_and(|first| STANDARD.split(' ').any(|name| name == first))
}

/// Whether `./...` stands for a folder below a scanned one. The `go` command builds the others once they are imported.
fn is_seen(folder: &str) -> bool {
    !is_vendored(folder) && folder.split('/').all(|name| !name.starts_with(['.', '_']) && name != "testdata")
}

fn is_vendored(folder: &str) -> bool {
    split(folder).0.split('/').any(|name| name == "vendor")
}

#[derive(Default)]
struct Workspace {
    /// By their folders.
    modules: BTreeMap<String, GoModule>,
    /// The folder of each of them, by its path.
    folders: HashMap<String, String>,
    /// The folders that hold a Go file, which may be excluded.
    packages: BTreeSet<String>,
}

/// The files of the scanned packages, and of those that they import from folders which `./...` leaves out.
fn parse_packages(scan: &mut CodeScan<'_>) -> (Workspace, Vec<(String, Arc<GoFile>)>) {
    let under = |root: &String| {
        let files = scan.files_under(root, |_| true).into_iter();
        let is_named = |path: &str| below(root, path).is_some_and(|rest| is_seen(split(rest).0));
        Vec::from_iter(files.filter(|path| is_source(path) && is_named(path)))
    };
    let mut unread = BTreeSet::from_iter(scan.roots.keys().flat_map(under));
    let folders = unread.iter().map(|path| split(path).0.into()).collect();
    unread.retain(|path| !scan.is_excluded(path));
    let mut workspace = Workspace::new(scan, folders, &Vec::from_iter(unread.iter().map(String::as_str)));
    let mut parsed = Vec::new();
    while !unread.is_empty() {
        let round = std::mem::take(&mut unread);
        let paths = Vec::from_iter(round.iter().map(String::as_str));
        for (path, file) in paths.iter().zip(scan.parse_all(&paths, parse::source)) {
            let file = file.unwrap_or_default();
            for (specifier, _) in &file.imports {
                let is_unread = |it: &String| !workspace.packages.contains(it) && scan.is_scanned(it);
                let Some(folder) = workspace.folder_of(specifier, split(path).0).filter(is_unread) else {
                    continue;
                };
                let files =
                    Vec::from_iter(scan.tree.folder(&folder).entries.keys().map(|name| child(&folder, name)));
                let files = Vec::from_iter(files.into_iter().filter(|path| is_source(path)));
                if !files.is_empty() && !is_vendored(&folder) {
                    unread.extend(files.into_iter().filter(|path| !scan.is_excluded(path)));
                    workspace.packages.insert(folder);
                }
            }
            parsed.push((path.to_string(), file));
        }
    }
    (workspace, parsed)
}

fn is_source(path: &str) -> bool {
    extension(path) == "go" && !split(path).1.starts_with(['.', '_'])
}

pub(crate) fn scan(scan: &mut CodeScan<'_>) {
    let (workspace, files) = parse_packages(scan);
    let mut known = BTreeSet::new();
    let mut homeless = Vec::new();
    for (path, file) in &files {
        let folder = split(path).0;
        let Some(name) = workspace.name(folder).filter(|_| !file.is_ignored) else {
            homeless.extend((!file.is_ignored).then_some(path));
            continue;
        };
        let importer = scan.importer(&name, path);
        if known.insert(folder) {
            let own = scan.tree.relative(folder);
            let first_file = Some(importer.file.clone());
            scan.graph.nodes.push(ModuleNode {
                name: name.clone(),
                file: own.into(),
                first_file,
                within_file: String::new(),
            });
            spell_by_folder(scan, &name, folder);
        }
        let kind = if path.ends_with("_test.go") { ImportKind::Test } else { ImportKind::Top };
        for (specifier, line) in &file.imports {
            let (target, dependency) = workspace.resolve(scan, folder, specifier);
            // A test in `package a_test` imports the package that it belongs to.
            if !(kind == ImportKind::Test && matches!(&target, Target::Inside(own) if *own == name)) {
                scan.import(&importer, target, Import { specifier, kind, line: *line, dependency });
            }
        }
    }
    for path in homeless {
        let error = unparsed(1, "no valid go.mod above it says what its package is called");
        scan.refuse(path, gnd_facts::SourceError { help: "run `go mod init`".into(), ..error });
    }
    let vocabulary = &mut scan.graph.vocabulary;
    vocabulary.is_built_in = Some(is_standard);
    vocabulary.declared = workspace.modules.values().flat_map(|module| module.required.clone()).collect();
    let is_whole = |folder: &&String| workspace.packages.iter().any(|it| below(folder, it).is_some());
    let own = workspace.modules.keys().filter(is_whole).filter(|folder| scan.is_scanned(folder));
    scan.graph.vocabulary.own_prefixes = own.map(|folder| workspace.modules[folder].path.clone()).collect();
}

/// Lets patterns name a package by its folder, as `internal/db`.
fn spell_by_folder(scan: &mut CodeScan<'_>, name: &str, folder: &str) {
    let own = scan.tree.relative(folder);
    if !own.is_empty() {
        scan.also_spelt(name, own);
    }
}

impl Workspace {
    fn new(scan: &mut CodeScan<'_>, packages: BTreeSet<String>, files: &[&str]) -> Self {
        let tree = scan.tree.clone();
        let has_a_manifest = |folder: &&str| tree.is_file(&child(folder, MANIFEST));
        let nearest = packages.iter().filter_map(|folder| ancestors(folder).find(has_a_manifest));
        let mut pending = Vec::from_iter(BTreeSet::from_iter(nearest).into_iter().map(str::to_owned));
        let mut workspace = Self::default();
        while let Some(folder) = pending.pop() {
            if workspace.modules.contains_key(&folder) || !has_a_manifest(&folder.as_str()) {
                continue;
            }
            let module = GoModule::read(&tree, &folder).unwrap_or_else(|error| {
                if files.iter().any(|path| below(&folder, path).is_some()) {
                    scan.fail(&child(&folder, MANIFEST), error);
                }
                GoModule::default()
            });
            pending.extend(module.used.iter().chain(module.replaced.iter().map(|(_, local)| local)).cloned());
            workspace.modules.insert(folder, module);
        }
        let folders =
            workspace.modules.iter().rev().map(|(folder, module)| (module.path.clone(), folder.clone()));
        Self { folders: folders.collect(), packages, ..workspace }
    }

    fn module_of(&self, folder: &str) -> Option<(&String, &GoModule)> {
        ancestors(folder)
            .find_map(|outer| self.modules.get_key_value(outer))
            .filter(|(_, it)| !it.path.is_empty())
    }

    /// The import path of a folder.
    fn name(&self, folder: &str) -> Option<String> {
        let (top, module) = self.module_of(folder)?;
        Some(child(&module.path, below(top, folder)?).trim_end_matches('/').into())
    }

    /// The folder that `path` stands for. As in Go, the module with the longest path has it, which may be one that is only required.
    fn folder_of(&self, path: &str, importer: &str) -> Option<String> {
        let (top, module) = self.module_of(importer)?;
        if path.starts_with('.') {
            return joined(importer, path);
        }
        for start in ancestors(path).filter(|start| !start.is_empty()) {
            let replaced = module.replaced.iter().rfind(|(name, _)| name == start).map(|(_, local)| local);
            match (module.path == start).then_some(top).or(replaced).or(self.folders.get(start)) {
                Some(folder) => return joined(folder, below(start, path)?),
                None if module.required.iter().any(|name| name == start) => return None,
                None => {}
            }
        }
        None
    }

    fn resolve(&self, scan: &mut CodeScan<'_>, importer: &str, path: &str) -> (Target, Option<Dependency>) {
        // A module may be called `image`, and the standard library still has `image/png`.
        let folder =
            self.folder_of(path, importer).filter(|it| !is_standard(path) || self.packages.contains(it));
        let name = folder.as_ref().and_then(|folder| self.name(folder)).unwrap_or(path.into());
        folder.iter().for_each(|folder| spell_by_folder(scan, &name, folder));
        let module = self.module_of(importer);
        // A later major version is a module of its own.
        let is_a_version = |name: &str| {
            name.strip_prefix('v').is_some_and(|it| it.parse::<u32>().is_ok_and(|major| major > 1))
        };
        let is_in = |start: &String| {
            below(start, path).is_some_and(|rest| !rest.split('/').next().is_some_and(is_a_version))
        };
        let is_required = || module.is_some_and(|(_, it)| it.required.iter().any(is_in));
        let dependency = match &folder {
            Some(folder) if self.packages.contains(folder) => return (Target::Inside(name), None),
            Some(folder) if scan.is_scanned(folder) => {
                let is_expected = !scan.tree.folder(folder).entries.is_empty() && !is_seen(folder)
                    || scan.is_generated(&child(folder, "any.pb.go"));
                return (
                    if is_expected {
                        Target::Inside(name)
                    } else {
                        Target::Missing { name, written: path.into() }
                    },
                    None,
                );
            }
            Some(folder) if self.module_of(folder).map(|it| it.0) == module.map(|it| it.0) => None,
            _ if is_required() => Some(Dependency::Runtime),
            _ if is_standard(path) => Some(Dependency::Builtin),
            _ => Some(Dependency::Undeclared),
        };
        (Target::Outside(name), dependency)
    }
}
