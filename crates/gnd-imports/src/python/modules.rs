//! Every module of the scanned code, and where an import leads among them.

use std::collections::BTreeSet;

use foldhash::{HashMap, HashSet};
use gnd_sources::store::path::{ancestors, below, child, split};

use super::layout::{PyLayout, segment};
use super::parse::{Anchor, PyImport};
use super::search_path::SearchPath;
use super::{dotted, is_standard};
use crate::scan::{CodeScan, Target};

/// Where two share a name, the later one is imported.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum ModuleSort {
    /// A folder that holds only folders, as `google` does. Installed packages may well add to it.
    Portion,
    /// A folder of modules without `__init__.py`.
    Namespace,
    /// A file, which may be excluded or compiled.
    File,
}

struct PyModule {
    sort: ModuleSort,
    /// For a package, that of its folder.
    path: String,
    is_a_package: bool,
}

#[derive(Default)]
pub(super) struct Modules {
    by_name: HashMap<String, PyModule>,
    /// The top-level names through which some absolute import finds a file.
    proven: HashSet<String>,
    /// The name of each module by its path, without `.py`.
    by_path: HashMap<String, String>,
    search_path: SearchPath,
}

/// The module that an import is written in.
pub(super) struct PySite<'s> {
    pub(super) name: &'s str,
    pub(super) path: &'s str,
}

fn first_segment(name: &str) -> &str {
    name.split('.').next().unwrap_or_default()
}

/// `name`, and then each package that it lies in.
fn lineage(name: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(name), |name| Some(name.rsplit_once('.')?.0))
}

fn stem(path: &str) -> &str {
    let file = split(path).1;
    match file.rsplit_once('.') {
        // A compiled module names its platform too, as in `fast.cpython-311.so`.
        Some((_, "so" | "pyd")) => first_segment(file),
        Some((stem, _)) => stem,
        None => file,
    }
}

impl Modules {
    /// Returns the name of the file's module. `package` is the dotted name of the folder `origin`.
    pub(super) fn declare(
        &mut self,
        origin: &str,
        package: &str,
        path: &str,
        declares_a_namespace: bool,
    ) -> String {
        let (folder, _) = split(below(origin, path).unwrap_or_default());
        let name_of = |within: &str| dotted([package, &segment(within).replace('/', ".")]);
        for within in ancestors(folder).filter(|_| path != origin) {
            let is_a_namespace = within == folder && !declares_a_namespace;
            let sort = if is_a_namespace { ModuleSort::Namespace } else { ModuleSort::Portion };
            let path = child(origin, within).trim_end_matches('/').into();
            self.add(&name_of(within), PyModule { sort, path, is_a_package: true });
        }
        let is_a_package = stem(path) == "__init__";
        let own = if is_a_package || path == origin { String::new() } else { segment(stem(path)) };
        let name = Some(dotted([name_of(folder).as_str(), &own])).filter(|name| !name.is_empty());
        let name = name.unwrap_or("__init__".into());
        let path = if is_a_package { split(path).0 } else { path };
        let sort = if declares_a_namespace && is_a_package { ModuleSort::Portion } else { ModuleSort::File };
        self.add(&name, PyModule { sort, path: path.into(), is_a_package });
        name
    }

    fn add(&mut self, name: &str, module: PyModule) {
        if !name.is_empty() && self.by_name.get(name).is_none_or(|known| known.sort < module.sort) {
            self.by_name.insert(name.into(), module);
        }
    }

    pub(super) fn prove(&mut self, imported: &BTreeSet<&str>) {
        let finds_a_file =
            |name: &&&str| lineage(name).any(|outer| self.sort(outer) == Some(ModuleSort::File));
        self.proven = imported.iter().filter(finds_a_file).map(|name| first_segment(name).into()).collect();
    }

    /// The paths, without `.py`, of the modules that lie below the top and have a name for which `is_unexplained` holds.
    pub(super) fn namesakes(&self, is_unexplained: impl Fn(&str) -> bool) -> BTreeSet<&str> {
        let paths = self.by_name.values().map(|module| module.path.trim_end_matches(".py"));
        paths.filter(|path| !self.proven.contains(split(path).1) && is_unexplained(split(path).1)).collect()
    }

    pub(super) fn search_in(&mut self, search_path: SearchPath) {
        self.search_path = search_path;
        let path =
            |(name, module): (&String, &PyModule)| (module.path.trim_end_matches(".py").into(), name.clone());
        self.by_path = self.by_name.iter().map(path).collect();
    }

    fn sort(&self, name: &str) -> Option<ModuleSort> {
        self.by_name.get(name).map(|module| module.sort)
    }

    /// The folder of a package without `__init__.py`, which is a node only if it is imported.
    pub(super) fn namespace(&self, name: &str) -> Option<&str> {
        let known = self.by_name.get(name);
        known.filter(|module| module.sort < ModuleSort::File).map(|module| module.path.as_str())
    }

    pub(super) fn targets(
        &self,
        import: &PyImport,
        site: &PySite<'_>,
        layout: &PyLayout,
        scan: &CodeScan<'_>,
    ) -> Vec<Target> {
        let name = import.name.as_deref();
        let dots = match import.anchor {
            Anchor::SearchPath => return self.absolute(import, site, layout, scan),
            Anchor::Package(dots) if stem(site.path) != "__init__" => dots,
            Anchor::Package(dots) | Anchor::Module(dots) => dots - 1,
        };
        match lineage(site.name).chain([""]).nth(dots).map(|start| dotted([start, &import.module])) {
            Some(module) if !module.is_empty() || name.is_some() => self.within(&module, name, scan),
            _ => {
                vec![Target::Missing { name: import.specifier().into(), written: import.specifier().into() }]
            }
        }
    }

    fn absolute(
        &self,
        import: &PyImport,
        site: &PySite<'_>,
        layout: &PyLayout,
        scan: &CodeScan<'_>,
    ) -> Vec<Target> {
        let name = import.name.as_deref();
        let first = first_segment(&import.module);
        let whole = dotted([import.module.as_str(), name.unwrap_or_default()]);
        if let Some(short) = layout.shortened(&import.module) {
            return self.within(short, name, scan);
        } else if let Some(short) = layout.shortened(&whole) {
            return self.within(short, None, scan);
        }
        let is_known = self.proven.contains(first);
        let prefixes = layout.prefixes(first, site.path, is_known);
        if prefixes != [""] {
            let within = |prefix: &&str| self.within(&dotted([*prefix, &import.module]), name, scan);
            return prefixes.iter().flat_map(within).collect();
        }
        // A folder without `__init__.py` hides no installed package, and one of only folders may be shared with some.
        let is_own = (is_known || self.sort(first).is_none())
            && match lineage(&whole).find_map(|outer| Some((outer, self.sort(outer)?))) {
                Some((outer, sort)) => sort > ModuleSort::Portion || outer == whole,
                None => false,
            };
        if is_own {
            return self.within(&import.module, name, scan);
        }
        let mut targets = self.beside_a_script(import, site, scan);
        for path in self.search_path.paths(&import.module, site.path) {
            // A package whose modules go by names of their own, such as `src`, gives them by their paths.
            let inner = name.and_then(|name| self.by_path.get(&child(&path, name)));
            let nearest =
                ancestors(&path).find_map(|outer| Some((self.by_path.get(outer)?, below(outer, &path)?)));
            match (inner, nearest) {
                (Some(inner), _) => targets.push(Target::Inside(inner.clone())),
                (None, Some((outer, rest))) => targets.extend(self.within(
                    &dotted([outer.as_str(), &rest.replace('/', ".")]),
                    name,
                    scan,
                )),
                (None, None) => {}
            }
        }
        targets.retain(|target| *target != Target::Inside(site.name.into()));
        targets.push(Target::Outside(whole));
        targets
    }

    /// A script's own folder is on its search path. Nothing says whether a file is run as one, so this adds to the outside edge.
    fn beside_a_script(&self, import: &PyImport, site: &PySite<'_>, scan: &CodeScan<'_>) -> Vec<Target> {
        let first = first_segment(&import.module);
        let Some((folder, _)) = site.name.rsplit_once('.').filter(|_| stem(site.path) != "__init__") else {
            return Vec::new();
        };
        let neighbour = dotted([folder, first]);
        let module = dotted([folder, &import.module]);
        let is_there = self.sort(folder) == Some(ModuleSort::Namespace)
            && neighbour != site.name
            && !is_standard(first)
            && self.sort(&module) == Some(ModuleSort::File);
        if is_there { self.within(&module, import.name.as_deref(), scan) } else { Vec::new() }
    }

    /// Where `from module import name` leads, when that is known to be the project's own.
    fn within(&self, module: &str, name: Option<&str>, scan: &CodeScan<'_>) -> Vec<Target> {
        let whole = dotted([module, name.unwrap_or_default()]);
        if self.by_name.contains_key(&whole) {
            return vec![Target::Inside(whole)];
        }
        match self.sort(module) {
            Some(ModuleSort::File)
                if self.is_generated(&whole, scan) && !self.is_generated(&dotted([module, "any"]), scan) =>
            {
                vec![Target::Inside(module.into()), Target::Inside(whole)]
            }
            Some(ModuleSort::File) => vec![Target::Inside(module.into())],
            // Without `__init__.py`, a package has nothing but modules to give.
            Some(_) => vec![self.absent(whole, scan)],
            None if module.is_empty() => vec![self.absent(whole, scan)],
            // A relative import may lead to a part of the package that is not scanned.
            None if lineage(module).all(|outer| self.sort(outer).is_none()) => vec![Target::Outside(whole)],
            None => {
                // Importing `a.b` runs `a` even if there is no `b`, and `a` may well supply it.
                let parent = lineage(module)
                    .nth(1)
                    .filter(|it| name.is_none() && self.sort(it) == Some(ModuleSort::File));
                let parent = parent.map(|parent| Target::Inside(parent.into()));
                [self.absent(module.into(), scan)].into_iter().chain(parent).collect()
            }
        }
    }

    fn absent(&self, name: String, scan: &CodeScan<'_>) -> Target {
        let as_a_package = dotted([name.as_str(), "__init__"]);
        match self.is_generated(&name, scan) || self.is_generated(&as_a_package, scan) {
            true => Target::Inside(name),
            false => Target::Missing { written: name.clone(), name },
        }
    }

    fn is_generated(&self, name: &str, scan: &CodeScan<'_>) -> bool {
        let nearest = lineage(name).find_map(|outer| Some((outer, self.by_name.get(outer)?)));
        nearest.is_some_and(|(outer, module)| {
            module.is_a_package
                && scan.is_generated(&format!("{}{}.py", module.path, name[outer.len()..].replace('.', "/")))
        })
    }
}
