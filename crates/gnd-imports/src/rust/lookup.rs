//! What a path means, under every `cfg` at once. Within a crate, re-exports are followed to where the thing is defined.
//! Into another crate they are not, since that crate's public names are what its users depend on.

use foldhash::HashMap;

use super::names::{Crate, Extern, RustNames, Use};
use super::parse::as_written;

pub(super) const STANDARD: [&str; 5] = ["std", "core", "alloc", "proc_macro", "test"];
/// What starts a path without being a crate or a module.
const NO_CRATES: [&str; 22] = [
    "bool",
    "char",
    "clippy",
    "diagnostic",
    "f16",
    "f32",
    "f64",
    "f128",
    "i8",
    "i16",
    "i32",
    "i64",
    "i128",
    "isize",
    "rustfmt",
    "str",
    "u8",
    "u16",
    "u32",
    "u64",
    "u128",
    "usize",
];
/// How many `use`s one look-up may pass through. Past that, the module that it has come to stands for the item.
const MAX_HOPS: usize = 2000;

#[derive(Clone, PartialEq)]
pub(super) enum Resolution {
    Module(usize),
    /// Something that this module defines, or passes on.
    Within(usize),
    Outside(String),
    /// A name that this module is not known to have. A macro or a glob there may still supply it.
    Missing(usize, String),
}

/// How a path is written.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum PathKind {
    Use,
    /// The path before a `*`.
    Glob,
    InCode,
}

/// One look-up. It meets each name of each module once, so a web of globs is walked once.
pub(super) struct NameLookup<'n> {
    names: &'n RustNames,
    /// By module, name, and whether private `use`s are seen. What is still being looked up has no meaning yet.
    met: HashMap<(usize, &'n str, bool), Vec<Resolution>>,
    hops: usize,
    /// Whether it follows a `use` under `cfg(test)`, and whether it has come upon one.
    is_for_tests: bool,
    pub(super) has_met_tests: bool,
    /// The modules in which the last segment of the path itself was looked up.
    pub(super) named: Vec<usize>,
}

pub(super) fn is_a_type(name: &str) -> bool {
    name.starts_with(char::is_uppercase)
}

fn distinct(all: impl IntoIterator<Item = Resolution>) -> Vec<Resolution> {
    let mut kept = Vec::new();
    all.into_iter().for_each(|found| kept.extend((!kept.contains(&found)).then_some(found)));
    kept
}

/// A function may share its name with a module, and only the module can be looked into.
fn to_look_into(mut found: Vec<Resolution>) -> Vec<Resolution> {
    if found.iter().any(|it| matches!(it, Resolution::Module(_))) {
        found.retain(|it| !matches!(it, Resolution::Within(_)));
    }
    found
}

impl<'n> NameLookup<'n> {
    pub(super) fn new(names: &'n RustNames, is_for_tests: bool) -> Self {
        let met = HashMap::default();
        Self { names, met, hops: 0, is_for_tests, has_met_tests: false, named: Vec::new() }
    }

    /// Empty for what is local or no module's at all, as `Vec::new` is.
    pub(super) fn path(&mut self, at: usize, path: &'n [String], usage: PathKind) -> Vec<Resolution> {
        let is_global = path.first().is_some_and(String::is_empty);
        let Some((first, rest)) = path[usize::from(is_global)..].split_first() else { return Vec::new() };
        let goes_on = !rest.is_empty() || usage == PathKind::Glob;
        let mut found = self.start(at, first, usage, is_global, goes_on);
        for segment in rest {
            found = to_look_into(found);
            if self.hops == 0 {
                let modules = found
                    .iter()
                    .filter_map(|it| if let Resolution::Module(scope) = it { Some(*scope) } else { None });
                let modules: Vec<usize> = modules.collect();
                self.named = if modules.is_empty() { std::mem::take(&mut self.named) } else { modules };
            }
            found = distinct(
                found.into_iter().flat_map(|outer| self.step(outer, segment, at)).collect::<Vec<_>>(),
            );
        }
        match usage {
            PathKind::Glob => to_look_into(found),
            PathKind::InCode
                if rest.is_empty() || found.iter().any(|it| matches!(it, Resolution::Within(_))) =>
            {
                found.into_iter().filter(|it| !matches!(it, Resolution::Module(_))).collect()
            }
            _ => found,
        }
    }

    fn start(
        &mut self,
        at: usize,
        first: &'n str,
        usage: PathKind,
        is_global: bool,
        goes_on: bool,
    ) -> Vec<Resolution> {
        let scopes = &self.names.scopes;
        let root = scopes[at].root;
        match first {
            "crate" => return vec![Resolution::Module(root)],
            "self" => return vec![Resolution::Module(at)],
            "super" => return scopes[at].parent.map(Resolution::Module).into_iter().collect(),
            _ => {}
        }
        let is_2015 = self.names.crates.get(&root).is_some_and(|it| it.is_2015);
        let is_of_a_block = first != as_written(first);
        let is_from_the_root = is_global || is_2015 && usage != PathKind::InCode && !is_of_a_block;
        let is_a_root_module = is_2015 && scopes[root].children.contains_key(first);
        let is_imported = goes_on || usage != PathKind::InCode;
        let other_crate = self.other_crate(root, as_written(first)).filter(|_| is_imported);
        if is_from_the_root
            && !is_a_root_module
            && let Some(other) = other_crate
        {
            return vec![other];
        }
        let mut local = self.name(if is_from_the_root { root } else { at }, first, at);
        if goes_on && !is_a_type(first) {
            // Neither a function nor a macro hides a crate, as after `use anyhow::anyhow`.
            local.retain(|found| match (found, &other_crate) {
                (Resolution::Within(_), _) => false,
                (Resolution::Outside(name), Some(Resolution::Outside(package))) => {
                    !name.starts_with(&format!("{package}::"))
                }
                _ => true,
            });
        }
        match other_crate {
            _ if !local.is_empty() => local,
            Some(other) => vec![other],
            // A function of a block hides no module.
            None if goes_on && is_of_a_block => self.start(at, as_written(first), usage, is_global, goes_on),
            None if goes_on => self.undeclared(at, first, usage),
            None => Vec::new(),
        }
    }

    pub(super) fn other_crate(&self, root: usize, name: &str) -> Option<Resolution> {
        match self.names.crates.get(&root)?.externs.get(name) {
            Some(Extern::Scanned(other)) => Some(Resolution::Module(*other)),
            Some(Extern::Outside(package)) => Some(Resolution::Outside(package.clone())),
            None => STANDARD.contains(&name).then(|| Resolution::Outside(name.into())),
        }
    }

    /// What the start of a path is that neither its module nor its manifest declares.
    fn undeclared(&mut self, at: usize, name: &'n str, usage: PathKind) -> Vec<Resolution> {
        let scope = &self.names.scopes[at];
        let root = &self.names.scopes[scope.root];
        // `extern crate a as b` at the root is seen everywhere.
        if root.bindings.get(name).is_some_and(|uses| uses[0].path[0].is_empty() || uses[0].path == ["crate"])
        {
            return self.name(scope.root, name, at);
        }
        if is_a_type(name)
            || NO_CRATES.contains(&name)
            || name == "$"
            || scope.items.contains_key(name)
            || scope.bindings.contains_key(name)
        {
            return Vec::new();
        }
        let is_a_library = self.names.packages_behind(scope.root, name).next().is_some();
        let from_globs = self.foreign_globs(at).into_iter().filter_map(|found| match found {
            Resolution::Outside(outer) => Some(Resolution::Outside(format!("{outer}::{name}"))),
            _ => None,
        });
        let mut found: Vec<Resolution> = from_globs.collect();
        if is_a_library {
            found.push(Resolution::Outside(name.into()));
        } else if found.is_empty() && usage != PathKind::InCode && !scope.is_open {
            let is_misplaced = root.children.contains_key(name);
            let missing = is_misplaced.then(|| Resolution::Missing(scope.root, name.into()));
            found.push(missing.unwrap_or(Resolution::Outside(name.into())));
        }
        found
    }

    fn step(&mut self, outer: Resolution, segment: &'n str, viewer: usize) -> Vec<Resolution> {
        let scopes = &self.names.scopes;
        match outer {
            Resolution::Module(at) if segment == "super" => {
                scopes[at].parent.map(Resolution::Module).into_iter().collect()
            }
            Resolution::Module(at) if scopes[at].root != scopes[viewer].root => {
                let child = scopes[at].children.get(segment);
                vec![child.map_or(Resolution::Within(at), |&child| Resolution::Module(child))]
            }
            Resolution::Module(at) => {
                let mut found = self.name(at, segment, viewer);
                if found.is_empty() {
                    let passed_on = self.foreign_globs_of(at, viewer).into_iter();
                    found = passed_on.flat_map(|outer| self.step(outer, segment, viewer)).collect();
                    found.push(Resolution::Missing(at, segment.into()));
                }
                found
            }
            // The name as it is written, up to the first type.
            Resolution::Outside(name) if !is_a_type(name.rsplit("::").next().unwrap_or_default()) => {
                vec![Resolution::Outside(format!("{name}::{segment}"))]
            }
            ended => vec![ended],
        }
    }

    fn followed(&mut self, at: usize, used: &'n Use, usage: PathKind) -> Vec<Resolution> {
        self.has_met_tests |= used.is_for_tests;
        if used.is_for_tests && !self.is_for_tests {
            return Vec::new();
        } else if self.hops >= MAX_HOPS {
            return vec![Resolution::Within(at)];
        }
        self.hops += 1;
        let found = self.path(at, &used.path, usage);
        self.hops -= 1;
        found
    }

    /// What `name` means in the module `at`, to code in the module `viewer`.
    fn name(&mut self, at: usize, name: &'n str, viewer: usize) -> Vec<Resolution> {
        let scope = &self.names.scopes[at];
        let child = scope.children.get(name).map(|&child| Resolution::Module(child));
        let mut found: Vec<Resolution> =
            child.into_iter().chain(scope.items.get(name).map(|&it| Resolution::Within(it))).collect();
        let is_inside = self.names.holds(at, viewer);
        let key = (at, name, is_inside);
        if let Some(known) = self.met.get(&key) {
            return known.clone();
        }
        self.met.insert(key, found.clone());
        let is_visible = |it: &&Use| it.is_public || is_inside;
        let mut is_bound = false;
        for used in scope.bindings.get(name).into_iter().flatten().filter(is_visible) {
            is_bound |= self.is_for_tests || !used.is_for_tests;
            found.extend(self.followed(at, used, PathKind::Use));
        }
        // A module hides only other modules, and not a function of its name.
        let is_hidden =
            found.iter().any(|it| !matches!(it, Resolution::Module(_))) && !scope.conditional.contains(name);
        if !is_hidden && (self.names.words.contains(name) || !is_a_type(name)) {
            let own = found.len();
            for glob in scope.globs.iter().filter(is_visible) {
                for source in self.followed(at, glob, PathKind::Glob) {
                    let Resolution::Module(other) = source else { continue };
                    match &self.names.scopes[other] {
                        inner if inner.root == scope.root => found.extend(self.name(other, name, at)),
                        foreign => found.extend(foreign.children.get(name).map(|&it| Resolution::Module(it))),
                    }
                }
            }
            if own > 0 && !scope.conditional.contains(name) {
                found.extract_if(own.., |it| !matches!(it, Resolution::Within(_))).for_each(drop);
            }
        }
        let found = if found.is_empty() && is_bound { vec![Resolution::Within(at)] } else { distinct(found) };
        self.met.insert(key, found.clone());
        found
    }

    fn foreign_globs(&mut self, at: usize) -> Vec<Resolution> {
        self.foreign_globs_of(at, at)
    }

    /// The modules of other crates whose names `at` has by globs, directly or not. Which names those are is not known.
    pub(super) fn foreign_globs_of(&mut self, at: usize, viewer: usize) -> Vec<Resolution> {
        let is_inside = self.names.holds(at, viewer);
        let key = (at, "*", is_inside);
        if let Some(known) = self.met.get(&key) {
            return known.clone();
        }
        self.met.insert(key, Vec::new());
        let scopes = &self.names.scopes;
        let mut found = Vec::new();
        for glob in scopes[at].globs.iter().filter(|it| it.is_public || is_inside) {
            for source in self.followed(at, glob, PathKind::Glob) {
                match source {
                    Resolution::Module(other) if scopes[other].root == scopes[at].root => {
                        found.extend(self.foreign_globs_of(other, at))
                    }
                    Resolution::Outside(ref name)
                        if is_a_type(name.rsplit("::").next().unwrap_or_default()) => {}
                    Resolution::Module(_) | Resolution::Outside(_) => found.push(source),
                    Resolution::Within(_) | Resolution::Missing(..) => {}
                }
            }
        }
        let found = distinct(found);
        self.met.insert(key, found.clone());
        found
    }
}

impl RustNames {
    /// The outside packages whose library may be called `name`, as that of `md-5` is `md5` and that of `rustls-webpki` is `webpki`.
    pub(super) fn packages_behind<'a>(
        &'a self,
        root: usize,
        name: &'a str,
    ) -> impl Iterator<Item = &'a String> {
        let is_known = |it: &&Crate| it.externs.contains_key(name) || STANDARD.contains(&name);
        let externs =
            self.crates.get(&root).filter(|it| !is_known(it)).into_iter().flat_map(|it| it.externs.values());
        let packages =
            externs.filter_map(|it| if let Extern::Outside(package) = it { Some(package) } else { None });
        packages.filter(move |package| {
            let is_its_end = package.strip_suffix(name).is_some_and(|start| start.ends_with('_'));
            let is_its_start = matches!(package.strip_prefix(name), Some("_rs" | "_rust" | "_lib"));
            *package != name
                && (is_its_end || is_its_start || package.chars().filter(|&c| c != '_').eq(name.chars()))
        })
    }
}
