//! Reads the module tree of each crate, and then the files under `src` that it does not reach.

use std::collections::BTreeMap;
use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use gnd_sources::store::path::{ancestors, below, child, joined, split};

use super::manifest::Package;
use super::names::RustNames;
use super::parse::{self, ModItem, Module};
use crate::scan::{CodeScan, Importer, unparsed};

/// `#[path]` can make a file a module of itself, and many times over.
const MAX_MODULES: usize = 500_000;

/// One text of a module. Under different `cfg`s a module may have several.
#[derive(Clone)]
pub(super) struct Part {
    pub(super) scope: usize,
    file: String,
    /// The files that it is declared in, which it cannot declare in turn.
    declared_in: Vec<String>,
    within_file: String,
    /// Where its `mod a;` are looked for.
    modules_folder: String,
    /// What their `#[path]` is relative to.
    paths_folder: String,
    /// The folder of its manifest.
    pub(super) package: String,
    pub(super) is_test: bool,
}

impl Part {
    pub(super) fn root(scope: usize, file: &str, package: &Package) -> Self {
        let folder = split(file).0;
        Self {
            scope,
            file: file.into(),
            declared_in: Vec::new(),
            within_file: String::new(),
            modules_folder: folder.into(),
            paths_folder: folder.into(),
            package: package.folder.clone(),
            is_test: false,
        }
    }

    /// The same, in another file, if that is there and is not one that it lies in.
    fn reading(&self, file: String, scan: &CodeScan<'_>) -> Option<Self> {
        let declared_in = [&self.declared_in[..], std::slice::from_ref(&self.file)].concat();
        let is_new = scan.tree.is_file(&file) && !declared_in.contains(&file);
        is_new.then(|| Self { file, declared_in, ..self.clone() })
    }

    /// The file that an `include!` names. A leading `/` stands for the folder of the manifest.
    fn included(&self, path: &str) -> Option<String> {
        joined(if path.starts_with('/') { &self.package } else { split(&self.file).0 }, path)
    }

    /// The parts that a `mod` in this one stands for.
    fn locate(&self, declaration: &ModItem, scope: usize, scan: &CodeScan<'_>) -> Vec<Self> {
        let name = &declaration.name;
        let usual = child(&self.modules_folder, name);
        let part = |path: &Option<String>| {
            let part = Self { scope, is_test: self.is_test || declaration.is_test, ..self.clone() };
            let named = path.as_ref().map(|path| joined(&self.paths_folder, path));
            if declaration.inline.is_some() {
                let folder = named.unwrap_or(Some(usual.clone()))?;
                let within_file = format!("{}::{name}", self.within_file);
                let inline =
                    Self { within_file, modules_folder: folder.clone(), paths_folder: folder, ..part };
                return Some(inline);
            }
            let files =
                named.map_or_else(|| vec![format!("{usual}.rs"), child(&usual, "mod.rs")], Vec::from_iter);
            let part = files.into_iter().find_map(|file| part.reading(file, scan))?;
            let paths_folder = split(&part.file).0.to_owned();
            let modules_folder = if path.is_some() { paths_folder.clone() } else { usual.clone() };
            Some(Self { within_file: String::new(), modules_folder, paths_folder, ..part })
        };
        declaration.paths.iter().filter_map(part).collect()
    }
}

pub(super) struct ModuleWalk<'r, 'c> {
    scan: &'r mut CodeScan<'c>,
    names: &'r mut RustNames,
    parts: Vec<(Part, Importer, Arc<Module>)>,
    /// The files that are modules, or that one includes as text.
    reached: HashSet<String>,
    /// The macros that declare modules, and the calls of macros that are not yet known to.
    macros: HashMap<String, Arc<Module>>,
    calls: Vec<(Part, String)>,
}

/// Every part of the crates that have these `roots`.
pub(super) fn read(
    scan: &mut CodeScan<'_>,
    names: &mut RustNames,
    packages: &[Package],
    roots: Vec<Part>,
) -> Vec<(Part, Importer, Arc<Module>)> {
    // By their depth, since one of them may declare those below it.
    let mut strays = BTreeMap::<usize, Vec<(&Part, Vec<String>, String)>>::new();
    for package in packages {
        let own: Vec<&Part> = roots.iter().filter(|root| root.package == package.folder).collect();
        for (root, segments, file) in sources(scan, package, &own) {
            strays.entry(segments.len()).or_default().push((root, segments, file));
        }
    }
    let (parts, reached, macros, calls) = Default::default();
    let mut reading = ModuleWalk { scan, names, parts, reached, macros, calls };
    reading.follow(roots.clone());
    for files in strays.into_values() {
        let unreached: Vec<_> =
            files.into_iter().filter(|(.., file)| !reading.reached.contains(file)).collect();
        let wave = unreached
            .into_iter()
            .map(|(root, segments, file)| reading.stray(root, &segments, file))
            .collect();
        reading.follow(wave);
    }
    reading.parts
}

/// Each file among a package's sources, with the root of the nearest crate and the names of the modules on the way.
fn sources<'p>(
    scan: &CodeScan<'_>,
    package: &Package,
    roots: &[&'p Part],
) -> Vec<(&'p Part, Vec<String>, String)> {
    let usual = child(&package.folder, "src");
    let own_folders = roots.iter().map(|root| &root.paths_folder).filter(|folder| **folder != package.folder);
    let mut folders: Vec<&String> =
        own_folders.filter(|folder| below(&usual, folder).is_none()).chain([&usual]).collect();
    folders.retain(|folder| !package.is_auxiliary(folder));
    let is_foreign = |file: &str| {
        let mut between = ancestors(split(file).0).take_while(|folder| *folder != package.folder);
        between.any(|folder| scan.tree.is_file(&child(folder, "Cargo.toml")))
    };
    let files = folders.into_iter().flat_map(|folder| scan.files_under(folder, |_| true));
    let files = files.filter(|it| {
        it.ends_with(".rs") && !scan.is_excluded(it) && !package.is_auxiliary(it) && !is_foreign(it)
    });
    let place = |file: String| {
        // Of two that are as near, the library comes first.
        let holders = roots.iter().rev().filter(|root| root.paths_folder != package.folder);
        let nearest = holders
            .filter_map(|root| Some((*root, below(&root.paths_folder, &file)?)))
            .max_by_key(|(root, _)| root.paths_folder.len());
        let (root, rest) = nearest.or(roots.first().copied().zip(below(&usual, &file)))?;
        let path = rest.strip_suffix("/mod.rs").or(rest.strip_suffix(".rs"))?;
        Some((root, path.split('/').map(Into::into).collect(), file.clone()))
    };
    files.filter_map(place).collect()
}

impl ModuleWalk<'_, '_> {
    /// The part for a file that no visible `mod` declares, under the name that its path gives it.
    fn stray(&mut self, root: &Part, segments: &[String], file: String) -> Part {
        let scope = segments.iter().fold(root.scope, |outer, name| self.names.child(outer, name));
        let scanned = self.names.lineage(scope).map(|at| &self.names.scopes[at]).find(|it| it.is_scanned);
        let is_test = scanned.is_some_and(|outer| !outer.is_built);
        let modules_folder = file.strip_suffix("/mod.rs").unwrap_or(file.trim_end_matches(".rs")).into();
        Part { scope, is_test, modules_folder, paths_folder: split(&file).0.into(), file, ..root.clone() }
    }

    /// Reads `wave`, and all that it declares.
    fn follow(&mut self, mut wave: Vec<Part>) {
        loop {
            let files: Vec<&str> = wave.iter().map(|part| part.file.as_str()).collect();
            let parsed = self.scan.parse_all(&files, parse::module);
            let mut ready: Vec<_> = std::mem::take(&mut wave).into_iter().zip(parsed).collect();
            // A macro declares its modules where it is called, and may be defined in a file that is read later.
            let known = self.calls.extract_if(.., |(_, name)| self.macros.contains_key(name));
            ready.extend(known.map(|(part, name)| (part, self.macros.get(&name).cloned())));
            if ready.is_empty() {
                return;
            }
            while let Some((part, module)) = ready.pop() {
                if self.parts.len() + wave.len() > MAX_MODULES {
                    let cause = format!("there are more than {MAX_MODULES} modules");
                    return self.scan.fail(&part.file, unparsed(1, cause));
                }
                for (inner, inline) in self.add(part, module) {
                    match inline {
                        Some(_) => ready.push((inner, inline)),
                        None => wave.push(inner),
                    }
                }
            }
        }
    }

    /// Returns the parts that it declares or includes, each with its text if that is inline.
    fn add(&mut self, part: Part, module: Option<Arc<Module>>) -> Vec<(Part, Option<Arc<Module>>)> {
        let scope = &mut self.names.scopes[part.scope];
        scope.is_scanned = true;
        scope.is_built |= !part.is_test;
        scope.is_open |= module.is_none();
        let importer = self.scan.node(&scope.name, &part.file, &part.within_file);
        self.reached.insert(part.file.clone());
        let Some(module) = module else { return Vec::new() };
        self.names.learn(part.scope, &module, part.is_test);
        self.macros.extend(module.macros.iter().cloned());
        self.calls.extend(module.invoked.iter().map(|name| (part.clone(), name.clone())));
        self.reached.extend(module.quoted.iter().filter_map(|path| part.included(path)));
        let mut inner = Vec::new();
        for path in &module.included {
            let found = part.included(path).and_then(|file| part.reading(file, self.scan));
            self.names.scopes[part.scope].is_open |=
                found.as_ref().is_none_or(|it| self.scan.is_excluded(&it.file));
            inner.extend(found.map(|it| (it, None)));
        }
        for declaration in &module.children {
            let scope = self.names.child(part.scope, &declaration.name);
            self.names.scopes[scope].shares_macros |= declaration.shares_macros;
            let found = part.locate(declaration, scope, self.scan);
            let usual = child(&part.modules_folder, &format!("{}.rs", declaration.name));
            if found.is_empty() && !declaration.is_conditional && !self.scan.is_generated(&usual) {
                let written = format!("mod {}", declaration.name);
                let missing = self.names.scopes[scope].name.clone();
                self.scan.warn_of_missing(&importer, &missing, &written, declaration.line);
            }
            inner.extend(found.into_iter().map(|it| (it, declaration.inline.clone())));
        }
        inner.retain(|(it, _)| !self.scan.is_excluded(&it.file));
        self.parts.push((part, importer, module));
        inner
    }
}
