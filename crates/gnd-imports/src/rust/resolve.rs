//! Which module a path leads to. Within a crate, re-exports are followed to where the thing is defined. Into another
//! crate they are not, since that crate's public names are what its users depend on.

use std::cell::{Cell, RefCell};

use foldhash::{HashMap, HashSet};

use super::parse::{Module, Role};
use crate::scan::Target;

const STANDARD: [&str; 5] = ["std", "core", "alloc", "proc_macro", "test"];
/// How many `use`s one look-up may pass through.
const MAX_HOPS: usize = 200;
/// How many meanings of one name, each under its own `cfg`, are followed.
const MAX_ALTERNATIVES: usize = 8;

#[derive(Default)]
pub(super) struct Names {
    pub(super) scopes: Vec<Scope>,
    /// By the scope of its root.
    pub(super) crates: HashMap<usize, Crate>,
    /// The look-ups that are under way, which a loop of globs comes back to.
    pending: RefCell<HashSet<(usize, String)>>,
    /// Which meaning of a name to follow, and the most that any name on the way had.
    alternative: Cell<(usize, usize)>,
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
    generates_items: bool,
    bindings: HashMap<String, Vec<Use>>,
    globs: Vec<Use>,
}

#[derive(PartialEq)]
struct Use {
    path: Vec<String>,
    is_public: bool,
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
        scope.generates_items |= module.generates_items;
        for mention in &module.mentions {
            let uses = match &mention.role {
                Role::Binds(name) => scope.bindings.entry(name.clone()).or_default(),
                Role::Glob => &mut scope.globs,
                Role::Qualifies => continue,
            };
            let own = Use { path: mention.path.clone(), is_public: mention.is_public };
            uses.extend((!uses.contains(&own)).then_some(own));
        }
    }

    pub(super) fn is_bound(&self, at: usize, name: &str) -> bool {
        self.scopes[at].bindings.contains_key(name)
    }

    /// One for each meaning that the path has. There is none for what is local, excluded, or no module's at all, as `Vec::new` is.
    pub(super) fn targets(&self, at: usize, path: &[String], is_a_use: bool) -> Vec<Target> {
        let (mut found, mut alternatives, mut tried) = (Vec::new(), 1, 0);
        while tried < alternatives.min(MAX_ALTERNATIVES) {
            self.pending.borrow_mut().clear();
            self.alternative.set((tried, 1));
            found.extend(self.path(at, path, is_a_use, 0));
            (alternatives, tried) = (alternatives.max(self.alternative.get().1), tried + 1);
        }
        let is_missing = is_a_use && found.iter().all(|found| matches!(found, Found::Missing));
        let target = |found| match found {
            Found::Module(scope) | Found::Within(scope) => (scope != at && self.scopes[scope].is_scanned)
                .then(|| Target::Inside(self.scopes[scope].name.clone())),
            Found::Outside(name) => Some(Target::Outside(name)),
            Found::Missing => is_missing.then(|| Target::Missing(path.join("::"))),
        };
        found.into_iter().filter_map(target).collect()
    }

    fn path(&self, at: usize, path: &[String], is_a_use: bool, hops: usize) -> Option<Found> {
        let (root, is_global) = (self.scopes[at].root, path.first()?.is_empty());
        let (first, rest) = path[usize::from(is_global)..].split_first()?;
        let krate = self.crates.get(&root)?;
        // The package `md-5` has the library `md5`.
        let is_meant =
            |(name, root): &(&String, &Option<usize>)| root.is_none() && name.replace('_', "") == *first;
        let another_crate = || match krate
            .externs
            .get(first)
            .or_else(|| krate.externs.iter().filter(|_| !rest.is_empty()).find(is_meant).map(|it| it.1))
        {
            Some(Some(other)) => Some(Found::Module(*other)),
            known => {
                (known.is_some() || STANDARD.contains(&first.as_str())).then(|| Found::Outside(first.clone()))
            }
        };
        // Only a module can be looked into, so a function or a macro of the same name does not hide a crate.
        let local = |scope| {
            self.name(scope, first, at, hops).filter(|found| {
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
            _ => local(at)
                .or_else(another_crate)
                .or_else(|| self.undeclared(at, first, is_a_use && !rest.is_empty(), || local(root)))?,
        };
        for segment in rest {
            found = match found {
                Found::Module(scope) if segment == "super" => {
                    self.scopes[scope].parent.map_or(Found::Missing, Found::Module)
                }
                Found::Module(scope) if self.scopes[scope].root != root => self.scopes[scope]
                    .children
                    .get(segment)
                    .map_or(Found::Within(scope), |&child| Found::Module(child)),
                Found::Module(scope) => self.name(scope, segment, at, hops).unwrap_or_else(|| {
                    let is_an_item = std::ptr::eq(segment, &path[path.len() - 1])
                        || segment.starts_with(char::is_uppercase);
                    let is_generated = self.scopes[scope].generates_items && is_an_item;
                    if self.is_open(scope) || is_generated || STANDARD.contains(&segment.as_str()) {
                        Found::Within(scope)
                    } else {
                        Found::Missing
                    }
                }),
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

    /// What the start of a path is that neither its module nor its manifest declares.
    fn undeclared(
        &self,
        at: usize,
        name: &str,
        is_imported_from: bool,
        at_root: impl Fn() -> Option<Found>,
    ) -> Option<Found> {
        let root = &self.scopes[self.scopes[at].root];
        // `extern crate a as b` at the root is seen everywhere.
        if root.bindings.get(name).is_some_and(|uses| uses[0].path[0].is_empty() || uses[0].path == ["crate"])
        {
            return at_root();
        }
        let is_a_module = is_imported_from
            && !name.starts_with(char::is_uppercase)
            && !self.is_open(at)
            && !self.scopes[at].items.contains_key(name);
        is_a_module.then(|| {
            if root.children.contains_key(name) { Found::Missing } else { Found::Outside(name.into()) }
        })
    }

    /// What `name` means in the module `at`, to code in the module `viewer`.
    fn name(&self, at: usize, name: &str, viewer: usize, hops: usize) -> Option<Found> {
        let scope = &self.scopes[at];
        if let Some(&child) = scope.children.get(name) {
            return Some(Found::Module(child));
        }
        let (item, key) = (scope.items.get(name).map(|&owner| Found::Within(owner)), (at, name.to_owned()));
        if hops > MAX_HOPS || !self.pending.borrow_mut().insert(key.clone()) {
            return item;
        }
        let is_inside =
            std::iter::successors(Some(viewer), |&inner| self.scopes[inner].parent).any(|outer| outer == at);
        let is_visible = |it: &&Use| it.is_public || is_inside;
        let (uses, (alternative, most)) = (
            Vec::from_iter(scope.bindings.get(name).into_iter().flatten().filter(is_visible)),
            self.alternative.get(),
        );
        self.alternative.set((alternative, most.max(uses.len())));
        let chosen = uses.get(alternative).or(uses.last());
        let bound = chosen
            .and_then(|it| self.path(at, &it.path, true, hops + 1))
            .filter(|found| !matches!(found, Found::Missing));
        let through_a_glob = |glob: &Use| match self.path(at, &glob.path, true, hops + 1)? {
            Found::Module(other) if self.scopes[other].root == scope.root => {
                self.name(other, name, at, hops + 1)
            }
            _ => None,
        };
        let found = match bound {
            Some(module @ Found::Module(_)) => Some(module),
            bound => {
                item.or(bound).or_else(|| scope.globs.iter().filter(is_visible).find_map(through_a_glob))
            }
        };
        // A search that failed stays marked, so that a web of globs is walked once.
        if found.is_some() {
            self.pending.borrow_mut().remove(&key);
        }
        found.or(chosen.map(|_| Found::Within(at)))
    }
}
