//! Which module a path leads to. Within a crate, re-exports are followed to where the thing is defined. Into another
//! crate they are not, since that crate's public names are what its users depend on.

use std::cell::RefCell;

use foldhash::{HashMap, HashSet};

use super::parse::{Module, Role};
use crate::scan::Target;

const STANDARD: [&str; 5] = ["std", "core", "alloc", "proc_macro", "test"];
/// How many `use`s one look-up may pass through.
const MAX_HOPS: usize = 200;

#[derive(Default)]
pub(super) struct Names {
    pub(super) scopes: Vec<Scope>,
    /// By the scope of its root.
    pub(super) crates: HashMap<usize, Crate>,
    /// The look-ups that are under way, which a loop of globs comes back to.
    pending: RefCell<HashSet<(usize, String)>>,
}

pub(super) struct Crate {
    /// Each crate that it can name, with its root if that is scanned.
    pub(super) externs: HashMap<String, Option<usize>>,
    pub(super) is_2015: bool,
}

#[derive(Default)]
pub(super) struct Scope {
    pub(super) name: String,
    parent: Option<usize>,
    root: usize,
    pub(super) is_scanned: bool,
    /// Whether it may hold names that are not known.
    pub(super) is_open: bool,
    children: HashMap<String, usize>,
    /// Each item, with the module that defines it.
    items: HashMap<String, usize>,
    bindings: HashMap<String, Vec<String>>,
    globs: Vec<Vec<String>>,
}

#[derive(Clone)]
enum Found {
    Module(usize),
    /// Something that this module defines, or passes on.
    Within(usize),
    Outside(String),
    Missing,
}

impl Scope {
    pub(super) fn new(name: String, parent: Option<usize>, root: usize) -> Self {
        Self { name, parent, root, ..Self::default() }
    }
}

impl Names {
    pub(super) fn child(&mut self, parent: usize, name: &str) -> usize {
        let next = self.scopes.len();
        let child = *self.scopes[parent].children.entry(name.into()).or_insert(next);
        if child == next {
            self.scopes.push(Scope::new(
                format!("{}::{name}", self.scopes[parent].name),
                Some(parent),
                self.scopes[parent].root,
            ));
        }
        child
    }

    pub(super) fn learn(&mut self, at: usize, module: &Module) {
        let root = self.scopes[at].root;
        self.scopes[root].items.extend(module.exported.iter().map(|name| (name.clone(), at)));
        let scope = &mut self.scopes[at];
        scope.is_open |= module.is_open;
        scope.items.extend(module.items.iter().map(|name| (name.clone(), at)));
        // A `use` at the top outranks one in a function.
        let mut mentions: Vec<_> =
            module.mentions.iter().filter(|mention| mention.role != Role::Qualifies).collect();
        mentions.sort_by_key(|mention| mention.kind);
        for mention in mentions {
            match &mention.role {
                Role::Binds(name) => {
                    _ = scope.bindings.entry(name.clone()).or_insert_with(|| mention.path.clone())
                }
                _ => scope.globs.push(mention.path.clone()),
            }
        }
    }

    pub(super) fn is_bound(&self, at: usize, name: &str) -> bool {
        self.scopes[at].bindings.contains_key(name)
    }

    /// `None` for what is local, excluded, or no module's at all, as `Vec::new` is.
    pub(super) fn target(&self, at: usize, path: &[String], is_a_use: bool) -> Option<Target> {
        self.pending.borrow_mut().clear();
        match self.path(at, path, is_a_use, 0)? {
            Found::Module(scope) | Found::Within(scope) => (scope != at && self.scopes[scope].is_scanned)
                .then(|| Target::Inside(self.scopes[scope].name.clone())),
            Found::Outside(name) => Some(Target::Outside(name)),
            Found::Missing => is_a_use.then(|| Target::Missing(path.join("::"))),
        }
    }

    fn path(&self, at: usize, path: &[String], is_a_use: bool, hops: usize) -> Option<Found> {
        let (root, is_global) = (self.scopes[at].root, path.first()?.is_empty());
        let (first, rest) = path[usize::from(is_global)..].split_first()?;
        let krate = self.crates.get(&root)?;
        let another_crate = || match krate.externs.get(first) {
            Some(Some(other)) => Some(Found::Module(*other)),
            known => {
                (known.is_some() || STANDARD.contains(&first.as_str())).then(|| Found::Outside(first.clone()))
            }
        };
        // Only a module can be looked into, so a function or a macro of the same name does not hide a crate.
        let local = |scope| {
            self.name(scope, first, hops).filter(|found| {
                rest.is_empty() || !matches!(found, Found::Within(_)) || first.starts_with(char::is_uppercase)
            })
        };
        let mut found = match first.as_str() {
            "crate" => Found::Module(root),
            "self" => Found::Module(at),
            "super" => self.scopes[at].parent.map_or(Found::Missing, Found::Module),
            _ if is_global => another_crate().or_else(|| local(root))?,
            _ if krate.is_2015 && is_a_use => another_crate()
                .filter(|_| !self.scopes[root].children.contains_key(first))
                .or_else(|| local(root))?,
            _ => (local(at).or_else(another_crate))
                // `extern crate a as b` at the root is seen everywhere.
                .or_else(|| {
                    self.scopes[root]
                        .bindings
                        .get(first)
                        .filter(|path| path[0].is_empty() || path[..] == ["crate"])
                        .and_then(|_| local(root))
                })
                .or_else(|| {
                    (is_a_use
                        && !first.starts_with(char::is_uppercase)
                        && !self.is_open(at)
                        && !self.scopes[at].items.contains_key(first))
                    .then(|| Found::Outside(first.clone()))
                })?,
        };
        for segment in rest {
            found =
                match found {
                    Found::Module(scope) if segment == "super" => {
                        self.scopes[scope].parent.map_or(Found::Missing, Found::Module)
                    }
                    Found::Module(scope) if self.scopes[scope].root != root => self.scopes[scope]
                        .children
                        .get(segment)
                        .map_or(Found::Within(scope), |&child| Found::Module(child)),
                    Found::Module(scope) => self
                        .name(scope, segment, hops)
                        .unwrap_or(if self.is_open(scope) { Found::Within(scope) } else { Found::Missing }),
                    // The name as it is written, up to the first type.
                    Found::Outside(name)
                        if !name.rsplit("::").next().unwrap_or_default().starts_with(char::is_uppercase) =>
                    {
                        Found::Outside(format!("{name}::{segment}"))
                    }
                    ended => return Some(ended),
                };
        }
        Some(found)
    }

    fn is_open(&self, at: usize) -> bool {
        let scope = &self.scopes[at];
        scope.is_open || !scope.is_scanned || !scope.globs.is_empty()
    }

    /// What `name` means in one module.
    fn name(&self, at: usize, name: &str, hops: usize) -> Option<Found> {
        let scope = &self.scopes[at];
        if let Some(&child) = scope.children.get(name) {
            return Some(Found::Module(child));
        }
        let (item, key) = (scope.items.get(name).map(|&owner| Found::Within(owner)), (at, name.to_owned()));
        if hops > MAX_HOPS || !self.pending.borrow_mut().insert(key.clone()) {
            return item;
        }
        let bound = scope
            .bindings
            .get(name)
            .and_then(|path| self.path(at, path, true, hops + 1))
            .filter(|found| !matches!(found, Found::Missing));
        let through_a_glob = |glob: &Vec<String>| match self.path(at, glob, true, hops + 1)? {
            Found::Module(other) if self.scopes[other].root == scope.root => self.name(other, name, hops + 1),
            _ => None,
        };
        let found = match bound {
            Some(module @ Found::Module(_)) => Some(module),
            bound => item.or(bound).or_else(|| scope.globs.iter().find_map(through_a_glob)),
        };
        // A search that failed stays marked, so that a web of globs is walked once.
        if found.is_some() {
            self.pending.borrow_mut().remove(&key);
        }
        found.or(scope.bindings.contains_key(name).then_some(Found::Within(at)))
    }
}
