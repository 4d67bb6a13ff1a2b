//! The dotted name of each file, where a scanned path holds several projects or keeps its packages in a folder such as `src`.

use std::collections::{BTreeMap, BTreeSet};

use foldhash::{HashMap, HashSet};
use gnd_sources::code::Tree;
use gnd_sources::store::path::{ancestors, below, child, split};

use super::{Imported, dotted, is_identifier, is_standard, projects};

/// Each project of a workspace may have its own of these, which nothing else imports.
const AUXILIARY: [&str; 9] =
    ["tests", "test", "docs", "doc", "examples", "scripts", "benchmarks", "conftest", "setup"];

/// A scanned path.
pub(super) struct Root {
    pub(super) path: String,
    /// Its own dotted name, which is empty if it only holds packages.
    pub(super) package: String,
    pub(super) files: Vec<String>,
}

/// A package or module that lies directly in a folder of the search path.
struct Unit {
    path: String,
    name: String,
    /// The folder of the code that sees it first.
    project: String,
    /// The dotted name that its folder has by its path.
    folder_name: String,
    is_namespace: bool,
    /// Whether other projects are meant to import it.
    is_public: bool,
}

/// A unit that keeps the name of its path, so that it stays apart from others of its name.
pub(super) struct Home {
    project: String,
    folder_name: String,
    is_public: bool,
}

#[derive(Default)]
pub(super) struct Layout {
    /// The paths of the units that go by the name under which they are imported.
    shortened: HashSet<String>,
    /// The names that those have by their paths, under which some code may import them too.
    long_names: HashSet<String>,
    /// The other units, by the name under which they are imported.
    homes: HashMap<String, Vec<Home>>,
}

/// A segment of a path as one of a name. A dot in it would split it.
pub(super) fn segment(name: &str) -> String {
    name.replace('.', "-")
}

/// The dotted name that a folder has by its path.
pub(super) fn by_path(root: &Root, folder: &str) -> String {
    let within = below(&root.path, folder).unwrap_or_default();
    dotted([root.package.as_str(), &segment(within).replace('/', ".")])
}

impl Layout {
    pub(super) fn new(tree: &Tree, roots: &[Root], imported: &Imported) -> Self {
        let imported: BTreeSet<&str> = imported.keys().map(String::as_str).collect();
        let mut by_name = BTreeMap::<String, Vec<Unit>>::new();
        for unit in roots.iter().flat_map(|root| units(tree, root, &imported)) {
            by_name.entry(unit.name.clone()).or_default().push(unit);
        }
        let mut layout = Self::default();
        for (name, units) in by_name {
            let is_taken = roots.iter().any(|root| match root.package.as_str() {
                "" => [format!("{name}/__init__.py"), format!("{name}.py")]
                    .iter()
                    .any(|it| tree.is_file(&child(&root.path, it))),
                package => package == name && tree.is_file(&child(&root.path, "__init__.py")),
            });
            let public = || units.iter().filter(|unit| unit.is_public);
            // The portions of a namespace package make up one package.
            let is_unambiguous =
                !is_taken && (public().count() == 1 || public().all(|unit| unit.is_namespace));
            for Unit { path, project, folder_name, is_public, .. } in units {
                if is_public && is_unambiguous {
                    layout.shortened.insert(path);
                    layout.long_names.insert(dotted([folder_name.as_str(), &name]));
                } else {
                    layout.homes.entry(name.clone()).or_default().push(Home {
                        project,
                        folder_name,
                        is_public,
                    });
                }
            }
        }
        layout
    }

    /// The folder that a file's name starts from, and the dotted name of that.
    pub(super) fn origin<'a>(&self, root: &'a Root, file: &'a str) -> (&'a str, &'a str) {
        let unit = ancestors(file)
            .take_while(|outer| *outer != root.path)
            .find(|outer| self.shortened.contains(*outer));
        unit.map_or((&root.path, &root.package), |unit| (split(unit).0, ""))
    }

    /// `name` without the folders above its package, if that goes by a short name.
    pub(super) fn shortened<'n>(&self, name: &'n str) -> Option<&'n str> {
        let ends = name.match_indices('.').map(|(at, _)| at).chain([name.len()]);
        let long = ends.map(|end| &name[..end]).find(|start| self.long_names.contains(*start))?;
        Some(&name[long.rfind('.')? + 1..])
    }

    /// What must stand before an absolute import that starts with `first`, for each module that it may mean.
    pub(super) fn prefixes(&self, first: &str, importer: &str, is_known: bool) -> Vec<&str> {
        let homes = self.homes.get(first).map_or(&[][..], Vec::as_slice);
        let own = homes.iter().filter(|home| below(&home.project, importer).is_some());
        if let Some(nearest) = own.max_by_key(|home| home.project.len()) {
            return vec![&nearest.folder_name];
        }
        let public = homes.iter().filter(|home| home.is_public && !is_known);
        let prefixes: Vec<&str> = public.map(|home| home.folder_name.as_str()).collect();
        if prefixes.is_empty() { vec![""] } else { prefixes }
    }
}

/// The imported names that are `package` or lie in it, each without that start.
fn imported_from<'i>(imported: &'i BTreeSet<&str>, package: &'i str) -> impl Iterator<Item = &'i str> {
    let rests = imported.range(package..).map_while(move |name| name.strip_prefix(package));
    rests.filter_map(|rest| rest.strip_prefix('.').or(rest.is_empty().then_some("")))
}

fn units(tree: &Tree, root: &Root, imported: &BTreeSet<&str>) -> Vec<Unit> {
    let is_a_package = |folder: &str| tree.is_file(&child(folder, "__init__.py"));
    let within = |path| ancestors(path).take_while(|outer| below(&root.path, outer).is_some());
    let sources: BTreeSet<&str> = root.files.iter().flat_map(|file| within(file.as_str())).collect();
    let holds_packages = |folder: &str| folder == root.path && root.package.is_empty();
    // A stray `__init__.py` makes no package of `src`, or of a project's own folder.
    let is_loose = |folder: &str| {
        !is_a_package(folder)
            || split(folder).1 == "src"
            || holds_packages(folder)
            || tree.is_file(&child(folder, "pyproject.toml"))
    };
    let mut installed = HashMap::default();
    let mut units = Vec::new();
    for folder in sources.iter().copied().filter(|&path| !tree.is_file(path) && within(path).all(is_loose)) {
        let is_a_project = projects::is_a_project(tree, folder) || holds_packages(folder);
        if is_a_project {
            installed.extend(projects::search_folders(tree, folder).into_iter().map(|inner| (inner, folder)));
        }
        let folder_name = by_path(root, folder);
        let installed_by = installed.get(folder).copied();
        let is_searched = is_a_project && !is_a_package(folder);
        for entry in tree.folder(folder).entries.keys().filter(|_| !folder_name.is_empty()) {
            let path = child(folder, entry);
            let name = entry.strip_suffix(".py").unwrap_or(entry);
            let is_importable = sources.contains(path.as_str()) && is_identifier(name) && name != "__init__";
            if !is_importable || installed.contains_key(&path) {
                continue;
            }
            let is_regular = is_a_package(&path);
            let is_namespace = !is_regular && !tree.is_file(&path);
            let inside = &tree.folder(&path).entries;
            let finds_something = |rest: &str| {
                let next = rest.split('.').next().unwrap_or_default();
                inside.contains_key(next)
                    || inside.contains_key(&format!("{next}.py"))
                    || !is_namespace && (is_searched || installed_by.is_some())
            };
            let is_imported = !is_standard(name) && imported_from(imported, name).any(finds_something);
            let is_imported_by_path =
                imported_from(imported, &dotted([folder_name.as_str(), name])).next().is_some();
            let is_a_unit = match installed_by.is_some() || is_a_project {
                true => {
                    is_imported
                        || !is_imported_by_path && (installed_by.is_some() || is_searched && is_regular)
                }
                // Outside a project only the imports show that a folder is on the search path.
                false => is_regular && is_imported && !is_imported_by_path,
            };
            if is_a_unit {
                units.push(Unit {
                    project: installed_by.unwrap_or(folder).into(),
                    is_public: !AUXILIARY.contains(&name) || installed_by.is_some(),
                    name: name.into(),
                    folder_name: folder_name.clone(),
                    is_namespace,
                    path,
                });
            }
        }
    }
    units
}
