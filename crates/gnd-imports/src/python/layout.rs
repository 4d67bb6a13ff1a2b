//! The dotted name of each file, where a scanned path holds several projects or keeps its packages in a folder such as `src`.

use std::collections::{BTreeMap, BTreeSet};

use foldhash::{HashMap, HashSet};
use gnd_sources::code::FileTree;
use gnd_sources::store::path::{ancestors, below, child, split};

use super::{dotted, imported_from, is_identifier, is_standard, projects};

/// Each project of a workspace may have its own of these, which nothing else imports.
const AUXILIARY: [&str; 9] =
    ["tests", "test", "docs", "doc", "examples", "scripts", "benchmarks", "conftest", "setup"];

/// A scanned path.
pub(super) struct Root {
    pub(super) path: String,
    /// Its own dotted name, which is empty if it only holds packages.
    pub(super) package: String,
    pub(super) files: Vec<String>,
    /// The name that it would have, if it goes by its path to stay apart from another scanned one.
    pub(super) installed_as: Option<String>,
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
    /// Whether its `__init__.py` declares it a namespace, and so lets it join a plain package too.
    is_shared: bool,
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
pub(super) struct PyLayout {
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

impl PyLayout {
    /// `shared` are the packages whose `__init__.py` only declares a namespace.
    pub(super) fn new(
        tree: &FileTree,
        roots: &[Root],
        imported: &BTreeSet<&str>,
        shared: &HashSet<&str>,
    ) -> Self {
        let mut by_name = BTreeMap::<String, Vec<Unit>>::new();
        for unit in roots.iter().flat_map(|root| units(tree, root, imported, shared)) {
            by_name.entry(unit.name.clone()).or_default().push(unit);
        }
        let mut layout = Self::default();
        for (name, units) in by_name {
            let is_taken = roots.iter().filter(|root| root.installed_as.is_none()).any(|root| {
                match root.package.as_str() {
                    "" => [format!("{name}/__init__.py"), format!("{name}.py")]
                        .iter()
                        .any(|it| tree.is_file(&child(&root.path, it))),
                    package => package == name && tree.is_file(&child(&root.path, "__init__.py")),
                }
            });
            let public = || units.iter().filter(|unit| unit.is_public);
            // The portions of a namespace package make up one package.
            let is_one_package = public().filter(|unit| !unit.is_shared).count() <= 1
                || public().all(|unit| unit.is_namespace || unit.is_shared);
            let is_unambiguous = !is_taken && is_one_package;
            for Unit { path, project, folder_name, is_public, .. } in units {
                if is_public && is_unambiguous {
                    layout.shortened.insert(path);
                    layout.long_names.insert(dotted([folder_name.as_str(), &name]));
                } else {
                    let homes = layout.homes.entry(name.clone());
                    homes.or_default().push(Home { project, folder_name, is_public });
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

/// Gives their paths as names to the scanned paths that would bring plain packages of one name.
pub(super) fn keep_apart(tree: &FileTree, roots: &mut [Root], shared: &HashSet<&str>) {
    let mut bringers = BTreeMap::<String, BTreeSet<usize>>::new();
    for (at, root) in roots.iter().enumerate() {
        for folder in root.files.iter().filter_map(|file| file.strip_suffix("/__init__.py")) {
            let name = by_path(root, folder);
            if is_identifier(&name) && !AUXILIARY.contains(&name.as_str()) && !shared.contains(folder) {
                bringers.entry(name).or_default().insert(at);
            }
        }
    }
    for all in bringers.into_values() {
        let is_inside_another = |at: &usize| {
            all.iter().any(|other| other != at && below(&roots[*other].path, &roots[*at].path).is_some())
        };
        if all.len() == 1 || all.iter().take(2).any(is_inside_another) {
            continue;
        }
        for root in all.into_iter() {
            let root = &mut roots[root];
            let long = name_of_path(tree, &root.path);
            root.installed_as.get_or_insert(std::mem::replace(&mut root.package, long));
        }
    }
}

/// The dotted name of a folder, from the rule file's.
pub(super) fn name_of_path(tree: &FileTree, folder: &str) -> String {
    segment(&tree.relative(folder).replace("../", "")).replace('/', ".")
}

fn units(tree: &FileTree, root: &Root, imported: &BTreeSet<&str>, shared: &HashSet<&str>) -> Vec<Unit> {
    let is_a_package = |folder: &str| tree.is_file(&child(folder, "__init__.py"));
    let within = |path| ancestors(path).take_while(|outer| below(&root.path, outer).is_some());
    let sources: BTreeSet<&str> = root.files.iter().flat_map(|file| within(file.as_str())).collect();
    let own_name = root.installed_as.as_ref().unwrap_or(&root.package);
    let holds_packages = |folder: &str| folder == root.path && own_name.is_empty();
    // A stray `__init__.py` makes no package of `src`, or of a project's own folder.
    let is_loose = |folder: &str| {
        !is_a_package(folder)
            || split(folder).1 == "src"
            || holds_packages(folder)
            || tree.is_file(&child(folder, "pyproject.toml"))
    };
    let mut installed = HashMap::default();
    let mut units = Vec::new();
    match &root.installed_as {
        Some(name) if name.is_empty() => _ = installed.insert(root.path.clone(), root.path.as_str()),
        Some(name) => units.push(Unit {
            path: root.path.clone(),
            name: name.clone(),
            project: split(&root.path).0.into(),
            folder_name: root.package.rsplit_once('.').unwrap_or_default().0.into(),
            is_namespace: false,
            is_shared: false,
            is_public: true,
        }),
        None => {}
    }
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
            // A namespace such as `acme` in `acme/web` is the project's own if the project has no other, or the code names it.
            let is_a_portion = || {
                let has_no_other = || {
                    let is_no_package =
                        |it: &String| AUXILIARY.contains(&it.as_str()) || !is_a_package(&child(folder, it));
                    tree.folder(folder).entries.keys().all(|it| it != "src" && is_no_package(it))
                };
                let is_plain = |inner: &str| is_a_package(inner) && !projects::is_a_project(tree, inner);
                !AUXILIARY.contains(&name)
                    && inside.keys().any(|inner| is_plain(&child(&path, inner)))
                    && (imported_from(imported, name).next().is_some() || has_no_other())
            };
            let is_a_unit = match installed_by.is_some() || is_a_project {
                true => {
                    is_imported
                        || !is_imported_by_path
                            && (installed_by.is_some() || is_searched && (is_regular || is_a_portion()))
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
                    is_shared: shared.contains(path.as_str()),
                    path,
                });
            }
        }
    }
    units
}
