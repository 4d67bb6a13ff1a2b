//! The modules of every crate, and the names that each defines and brings in.

use foldhash::{HashMap, HashSet};

use super::parse::{Module, PathRole};
use crate::ImportKind;

#[derive(Default)]
pub(super) struct RustNames {
    pub(super) scopes: Vec<Namespace>,
    /// By the scope of its root.
    pub(super) crates: HashMap<usize, Crate>,
    /// Every name that some module defines or brings in. No other word needs looking up.
    pub(super) words: HashSet<String>,
    /// The traits that have each method.
    pub(super) methods: HashMap<String, Vec<String>>,
    /// The modules that define each `macro_rules!`.
    pub(super) macros: HashMap<String, Vec<usize>>,
}

pub(super) struct Crate {
    /// Each crate that it can name.
    pub(super) externs: HashMap<String, Extern>,
    pub(super) is_2015: bool,
}

#[derive(Clone)]
pub(super) enum Extern {
    /// The scope of its root.
    Scanned(usize),
    /// The name of its package.
    Outside(String),
}

#[derive(Default)]
pub(super) struct Namespace {
    pub(super) name: String,
    pub(super) parent: Option<usize>,
    pub(super) root: usize,
    pub(super) is_scanned: bool,
    /// Whether some text of it is compiled without `cfg(test)`.
    pub(super) is_built: bool,
    /// Whether it may hold names that are not known.
    pub(super) is_open: bool,
    /// Whether `#[macro_use]` lets its macros out.
    pub(super) shares_macros: bool,
    /// The crates whose macros it takes with `#[macro_use]`.
    pub(super) macro_crates: Vec<String>,
    pub(super) children: HashMap<String, usize>,
    /// Each item, with the module that defines it.
    pub(super) items: HashMap<String, usize>,
    pub(super) generates_items: bool,
    /// The names that it has only under some `cfg`.
    pub(super) conditional: HashSet<String>,
    pub(super) bindings: HashMap<String, Vec<Use>>,
    pub(super) globs: Vec<Use>,
}

#[derive(PartialEq)]
pub(super) struct Use {
    pub(super) path: Vec<String>,
    pub(super) is_public: bool,
    pub(super) is_for_tests: bool,
}

impl RustNames {
    /// Adds the root of a crate, and returns its scope.
    pub(super) fn root(&mut self, name: String) -> usize {
        let root = self.scopes.len();
        self.scopes.push(Namespace { name, root, ..Namespace::default() });
        root
    }

    pub(super) fn child(&mut self, parent: usize, name: &str) -> usize {
        let next = self.scopes.len();
        let child = *self.scopes[parent].children.entry(name.into()).or_insert(next);
        if child == next {
            let Namespace { name: outer, root, .. } = &self.scopes[parent];
            let name = format!("{outer}::{name}");
            let scope = Namespace { name, parent: Some(parent), root: *root, ..Namespace::default() };
            self.scopes.push(scope);
        }
        child
    }

    /// `at`, and then each module that it lies in.
    pub(super) fn lineage(&self, at: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(at), |&inner| self.scopes[inner].parent)
    }

    pub(super) fn holds(&self, outer: usize, inner: usize) -> bool {
        self.lineage(inner).any(|it| it == outer)
    }

    pub(super) fn learn(&mut self, at: usize, module: &Module, is_test: bool) {
        let root = self.scopes[at].root;
        self.scopes[root].items.extend(module.exported.iter().map(|name| (name.clone(), at)));
        module.macro_names.iter().for_each(|name| self.macros.entry(name.clone()).or_default().push(at));
        self.words.extend(module.items.iter().cloned());
        for (method, owner) in &module.methods {
            let owners = self.methods.entry(method.clone()).or_default();
            owners.extend((!owners.contains(owner)).then(|| owner.clone()));
        }
        let scope = &mut self.scopes[at];
        scope.conditional.extend(module.conditional.iter().cloned());
        scope.is_open |= module.is_open;
        scope.shares_macros |= module.shares_macros;
        scope.macro_crates.extend(module.macro_crates.iter().cloned());
        scope.items.extend(module.items.iter().map(|name| (name.clone(), at)));
        scope.generates_items |= module.generates_items;
        for mention in &module.mentions {
            let uses = match &mention.role {
                PathRole::Binds(name) => {
                    self.words.insert(name.clone());
                    scope.bindings.entry(name.clone()).or_default()
                }
                PathRole::Glob => &mut scope.globs,
                PathRole::Qualifies | PathRole::CallsMacro | PathRole::CallsMethod => continue,
            };
            let is_for_tests = is_test || mention.kind == ImportKind::Test;
            let own = Use { path: mention.path.clone(), is_public: mention.is_public, is_for_tests };
            uses.extend((!uses.contains(&own)).then_some(own));
        }
    }
}
