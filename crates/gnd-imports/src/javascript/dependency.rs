//! How the importer's own `package.json` declares the package that an import leads to.

use super::package_of;
use super::resolve::{Lead, Site, has_a_scheme, package_names, starts_with};
use crate::{Dependency, ImportKind};

/// npm lets `optionalDependencies` overrule `dependencies`. A peer is commonly in `devDependencies` too.
const LISTS: [(&str, Dependency); 4] = [
    ("optionalDependencies", Dependency::Optional),
    ("dependencies", Dependency::Runtime),
    ("peerDependencies", Dependency::Peer),
    ("devDependencies", Dependency::Dev),
];
/// These name a package together with its source, and so need no manifest.
const FETCHED: [&str; 5] = ["npm:", "jsr:", "http:", "https:", "//"];

impl Site<'_> {
    /// `None` for a file that is no package's.
    pub(super) fn dependency(&self, specifier: &str, lead: &Lead, kind: ImportKind) -> Option<Dependency> {
        let written = specifier.rsplit("/node_modules/").next().unwrap_or(specifier);
        let installed = match lead {
            Lead::Package { .. } if written.starts_with(['.', '/']) && !written.starts_with("//") => {
                return None;
            }
            Lead::Package { installed } => installed.as_deref(),
            Lead::Unknown => None,
            Lead::File(_) | Lead::Absent(_) => self.member(written).map(|_| None)?,
        };
        // A manifest that only sets `type` makes no package of its folder.
        let is_a_package = |manifest: &&serde_json::Value| {
            manifest.get("name").is_some() || LISTS.iter().any(|it| manifest.get(it.0).is_some())
        };
        let manifest = self.folders.iter().map(|folder| &folder.manifest).find(is_a_package);
        let declared = |name: &str| {
            let [own, types] = package_names(name);
            let names = [own].into_iter().chain((kind == ImportKind::Type).then_some(types));
            names
                .filter_map(|name| {
                    Some(
                        LISTS
                            .iter()
                            .find(|(list, _)| manifest.is_some_and(|it| it[list].get(&name).is_some()))?
                            .1,
                    )
                })
                .next()
        };
        let is_supplied = |name: &str| {
            self.folders.iter().flat_map(|folder| &folder.supplied).any(|start| starts_with(name, start))
        };
        let sort = |name: &str| match name {
            _ if nodejs_built_in_modules::is_nodejs_builtin_module(name) => Some(Dependency::Builtin),
            _ if FETCHED.iter().any(|scheme| name.starts_with(scheme)) => Some(Dependency::Runtime),
            _ => declared(name)
                .or_else(|| (has_a_scheme(name) || is_supplied(name)).then_some(Dependency::Builtin)),
        };
        let is_its_own = manifest.is_some_and(|it| it["name"] == package_of(written));
        sort(written).or_else(|| installed.and_then(sort)).or((!is_its_own).then_some(Dependency::Undeclared))
    }
}
