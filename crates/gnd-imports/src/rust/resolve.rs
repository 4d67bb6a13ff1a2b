//! The edges that a path in a module gives.

use super::lookup::{NameLookup, PathKind, Resolution, is_a_type};
use super::names::RustNames;
use super::parse::{PathRole, PathUse, as_written};
use crate::ImportKind;
use crate::scan::Target;

/// No `#[macro_use]` is needed for these.
const STANDARD_MACROS: &str = "assert assert_eq assert_ne cfg cfg_select column compile_error concat dbg debug_assert \
    debug_assert_eq debug_assert_ne env eprint eprintln file format format_args include include_bytes include_str line \
    macro_rules matches module_path option_env panic print println stringify thread_local todo try unimplemented \
    unreachable vec write writeln";

impl RustNames {
    /// What only a `use` under `cfg(test)` leads to has the kind `test`, whatever the `kind` of the path itself.
    pub(super) fn targets(
        &self,
        at: usize,
        mention: &PathUse,
        kind: ImportKind,
    ) -> Vec<(Target, ImportKind)> {
        let PathUse { path, role, .. } = mention;
        if *role != PathRole::CallsMethod {
            return self.targets_of(at, path, role, kind);
        }
        // Types are not known, so each trait with such a method counts that a glob brings in.
        let traits =
            self.methods.get(&path[0]).filter(|_| !self.scopes[at].globs.is_empty()).into_iter().flatten();
        traits.flat_map(|name| self.targets_of(at, std::slice::from_ref(name), role, kind)).collect()
    }

    fn targets_of(
        &self,
        at: usize,
        path: &[String],
        role: &PathRole,
        kind: ImportKind,
    ) -> Vec<(Target, ImportKind)> {
        let mut lookup = NameLookup::new(self, kind == ImportKind::Test);
        let built = self.found_by(&mut lookup, at, path, role);
        let mut tested = Vec::new();
        if lookup.has_met_tests && kind != ImportKind::Test {
            tested = self.found_by(&mut NameLookup::new(self, true), at, path, role);
            tested.retain(|target| !built.contains(target));
        }
        let tested = tested.into_iter().map(|it| (it, ImportKind::Test));
        built.into_iter().map(|it| (it, kind)).chain(tested).collect()
    }

    fn found_by<'n>(
        &'n self,
        lookup: &mut NameLookup<'n>,
        at: usize,
        path: &'n [String],
        role: &PathRole,
    ) -> Vec<Target> {
        let scope = &self.scopes[at];
        let usage = match role {
            PathRole::Binds(_) => PathKind::Use,
            PathRole::Glob => PathKind::Glob,
            PathRole::Qualifies | PathRole::CallsMacro | PathRole::CallsMethod => PathKind::InCode,
        };
        let is_bare = usage == PathKind::InCode && path.len() == 1;
        let may_be_of_a_glob =
            usage == PathKind::InCode && !scope.globs.is_empty() && scope.conditional.contains(&path[0]);
        let is_through_a_use =
            usage == PathKind::InCode && scope.bindings.contains_key(&path[0]) && !may_be_of_a_glob;
        if is_bare && is_through_a_use {
            return Vec::new();
        }
        let may_mean_something = !is_bare || self.words.contains(&path[0]);
        let mut found = if may_mean_something { lookup.path(at, path, usage) } else { Vec::new() };
        if *role == PathRole::CallsMacro && found.is_empty() {
            found = self.textual_macro(at, as_written(&path[0]));
        }
        if usage == PathKind::Glob {
            // Any name that is used here may have come from those.
            for source in found.clone() {
                if let Resolution::Module(other) = source
                    && self.scopes[other].root == scope.root
                {
                    found.extend(lookup.foreign_globs_of(other, at));
                }
            }
        }
        // What one `cfg` lacks and another has is no mistake.
        let is_found = found.iter().any(|found| !matches!(found, Resolution::Missing(..)));
        // A module that only passes the thing on is named all the same, unless it lies above either end.
        let is_above = |named: usize, found: &Resolution| match found {
            Resolution::Module(other) | Resolution::Within(other) | Resolution::Missing(other, _) => {
                self.holds(named, *other)
            }
            Resolution::Outside(_) => false,
        };
        let is_passed =
            |&named: &usize| !self.holds(named, at) && !found.iter().any(|found| is_above(named, found));
        let passed: Vec<Resolution> =
            lookup.named.iter().copied().filter(is_passed).map(Resolution::Within).collect();
        found.extend(passed);
        // What is reached through a `use` is an edge only if it goes further than the `use` did.
        let known = if is_through_a_use { lookup.path(at, &path[..1], PathKind::Use) } else { Vec::new() };
        let known: Vec<Target> =
            known.iter().flat_map(|found| self.edges(at, found, &path[..1], usage)).collect();
        let edges =
            found.iter().flat_map(|found| self.edges(at, found, path, usage)).map(|target| match target {
                Target::Missing { name, .. } if is_found => Target::Inside(name),
                target => target,
            });
        edges.filter(|target| !known.contains(target)).collect()
    }

    fn edges(&self, at: usize, found: &Resolution, path: &[String], usage: PathKind) -> Vec<Target> {
        let inside = |other: usize| (other != at).then(|| Target::Inside(self.scopes[other].name.clone()));
        let (outer, segment) = match found {
            Resolution::Module(other) | Resolution::Within(other) => {
                return inside(*other).into_iter().collect();
            }
            Resolution::Outside(name) => return vec![Target::Outside(name.clone())],
            Resolution::Missing(outer, segment) => (*outer, segment),
        };
        let scope = &self.scopes[outer];
        let is_last = path.last() == Some(segment) && usage != PathKind::Glob;
        let is_an_item = is_a_type(segment) || is_last && usage == PathKind::InCode;
        let may_be_there = scope.is_open
            || !scope.is_scanned
            || !scope.globs.is_empty()
            || scope.generates_items && (is_last || is_an_item)
            || super::lookup::STANDARD.contains(&segment.as_str());
        let is_suspect = !may_be_there && usage != PathKind::InCode && path.contains(segment);
        let name = if is_an_item { scope.name.clone() } else { format!("{}::{segment}", scope.name) };
        let written = match is_suspect {
            true => Some(Target::Missing { name, written: path.join("::") }),
            // What a macro or a glob supplies at the end of a path is an item of that module.
            false => (!(is_an_item || may_be_there && is_last)).then_some(Target::Inside(name)),
        };
        let is_the_modules_own = may_be_there || is_an_item || is_last && scope.parent.is_some();
        written.into_iter().chain(inside(outer).filter(|_| is_the_modules_own)).collect()
    }

    /// Where a macro is from that no `use` names: a module before this one, or a crate under `#[macro_use]`.
    fn textual_macro(&self, at: usize, name: &str) -> Vec<Resolution> {
        let is_visible = |&definer: &usize| {
            let reach = self.lineage(definer).find(|&outer| !self.scopes[outer].shares_macros);
            self.holds(reach.unwrap_or(self.scopes[definer].root), at)
        };
        let definers = self.macros.get(name).map_or(&[][..], Vec::as_slice);
        let visible: Vec<Resolution> =
            definers.iter().copied().filter(is_visible).map(Resolution::Within).collect();
        if !visible.is_empty() || STANDARD_MACROS.split_whitespace().any(|it| it == name) {
            return visible;
        }
        let root = self.scopes[at].root;
        let lookup = NameLookup::new(self, true);
        let crates = self.scopes[root].macro_crates.iter().filter_map(|it| lookup.other_crate(root, it));
        let (scanned, outside): (Vec<Resolution>, Vec<Resolution>) =
            crates.partition(|it| matches!(it, Resolution::Module(_)));
        let exports = |it: &Resolution| matches!(it, Resolution::Module(other) if self.scopes[*other].items.contains_key(name));
        let is_its_namesake = |it: &Resolution| matches!(it, Resolution::Outside(package) if name.starts_with(package.as_str()));
        let namesakes = outside.iter().filter(|it| is_its_namesake(it)).cloned();
        let likely: Vec<Resolution> = scanned.into_iter().filter(exports).chain(namesakes).collect();
        // An outside crate is not read, so each that may have the macro counts.
        if likely.is_empty() { outside } else { likely }
    }
}
