//! Rust: the module tree of each library and binary, under every `cfg` at once.

mod lookup;
mod manifest;
mod modules;
mod names;
mod parse;
mod resolve;
mod workspace;

use std::collections::BTreeMap;

use foldhash::HashMap;
use rayon::prelude::*;

use self::manifest::{CargoDependency, Package};
use self::modules::Part;
use self::names::{Crate, Extern, RustNames};
pub(crate) use self::parse::Module;
use self::parse::PathUse;
use crate::ImportKind;
use crate::scan::{CodeScan, Import, Target};

pub(crate) fn scan(scan: &mut CodeScan<'_>) {
    let packages = workspace::packages(scan);
    let mut names = RustNames::default();
    let roots = crates(scan, &packages, &mut names);
    let parts = modules::read(scan, &mut names, &packages, roots);
    let resolve = |(part, _, module): &(Part, _, std::sync::Arc<Module>)| -> Vec<Vec<(Target, ImportKind)>> {
        let kind = |mention: &PathUse| if part.is_test { ImportKind::Test } else { mention.kind };
        module.mentions.iter().map(|mention| names.targets(part.scope, mention, kind(mention))).collect()
    };
    for ((part, importer, module), resolved) in
        parts.iter().zip(parts.par_iter().map(resolve).collect::<Vec<_>>())
    {
        let root = names.scopes[part.scope].root;
        let package =
            packages.binary_search_by(|it| it.folder.cmp(&part.package)).ok().map(|at| &packages[at]);
        for (mention, targets) in module.mentions.iter().zip(resolved) {
            for (target, kind) in targets {
                let mut dependency = None;
                if let Target::Outside(name) = &target {
                    dependency = package.map(|package| package.dependency(name));
                    let library = name.split("::").next().unwrap_or_default();
                    for package in names.packages_behind(root, library) {
                        scan.also_spelt(name, format!("{package}{}", &name[library.len()..]));
                    }
                }
                let specifier = &mention.path.join("::");
                scan.import(importer, target, Import { specifier, kind, line: mention.line, dependency });
            }
        }
    }
    learn_packages(scan, &packages);
}

/// Declares each crate with the edges of its manifest, and returns their root files.
fn crates(scan: &mut CodeScan<'_>, packages: &[Package], names: &mut RustNames) -> Vec<Part> {
    let mut roots = Vec::new();
    // By the folder of their package.
    let mut libraries = HashMap::default();
    let mut namesakes = HashMap::<&str, usize>::default();
    packages.iter().flat_map(|it| &it.library).for_each(|(name, _)| *namesakes.entry(name).or_default() += 1);
    for package in packages {
        if let Some((name, file)) = &package.library {
            // Libraries of one name, in different workspaces, stay apart under their folders.
            let folder = scan.tree.relative(&package.folder).replace("../", "").replace('/', "::");
            let is_apart = namesakes[name.as_str()] > 1 && !folder.is_empty();
            let root = names.root(if is_apart { format!("{folder}::{name}") } else { name.clone() });
            libraries.insert(package.folder.as_str(), (root, name));
            roots.extend((!scan.is_excluded(file)).then(|| Part::root(root, file, package)));
        }
    }
    for package in packages {
        let library = libraries.get(package.folder.as_str()).copied();
        let mut binaries = Vec::new();
        for (name, file) in package.binaries.iter().filter(|(_, file)| !scan.is_excluded(file)) {
            // A binary often has the name of a library.
            let name = match library.map_or(name, |(_, library)| library) {
                _ if names.scopes.iter().all(|scope| scope.name != *name) => name.clone(),
                owner if owner == name => format!("{name}::main"),
                owner => format!("{owner}::{name}"),
            };
            let root = names.root(name);
            roots.push(Part::root(root, file, package));
            binaries.push(root);
        }
        let is_read = package.library.as_ref().is_some_and(|(_, file)| !scan.is_excluded(file));
        let dependents = library.filter(|_| is_read).map_or(binaries.clone(), |(root, _)| vec![root]);
        let mut externs = HashMap::default();
        for dependency in &package.dependencies {
            let inside = dependency.folder.as_deref().and_then(|folder| libraries.get(folder));
            let (spelt, known_as, target) = match inside {
                Some(&(root, name)) => {
                    (name, Extern::Scanned(root), Target::Inside(names.scopes[root].name.clone()))
                }
                None => {
                    let name = &dependency.package;
                    (name, Extern::Outside(name.clone()), Target::Outside(name.clone()))
                }
            };
            externs.insert(dependency.renamed_to.as_ref().unwrap_or(spelt).clone(), known_as);
            for &root in dependents.iter().filter(|&&root| Some(root) != inside.map(|it| it.0)) {
                let importer = scan.importer(&names.scopes[root].name, &package.manifest());
                let CargoDependency { kind, line, sort, .. } = *dependency;
                let specifier = dependency.renamed_to.as_ref().unwrap_or(&dependency.package);
                scan.import(
                    &importer,
                    target.clone(),
                    Import { specifier, kind, line, dependency: Some(sort) },
                );
            }
        }
        externs.extend(library.map(|(root, name)| (name.clone(), Extern::Scanned(root))));
        let own = binaries.into_iter().chain(library.map(|(root, _)| root));
        names
            .crates
            .extend(own.map(|root| (root, Crate { externs: externs.clone(), is_2015: package.is_2015 })));
    }
    roots
}

fn learn_packages(scan: &mut CodeScan<'_>, packages: &[Package]) {
    let dependencies = || packages.iter().flat_map(|package| &package.dependencies);
    let declared: Vec<String> = dependencies().map(|it| it.package.clone()).collect();
    let renamed = dependencies().filter_map(|it| Some((it.renamed_to.clone()?, it.package.clone())));
    let own = packages.iter().filter_map(|it| Some((it.name.clone(), it.library.as_ref()?.0.clone())));
    let aliases: BTreeMap<String, String> =
        renamed.filter(|(name, _)| !declared.contains(name)).chain(own).collect();
    let graph = &mut scan.graph;
    for edge in graph.edges.iter().filter(|edge| edge.is_external) {
        let library = edge.to.split("::").next().unwrap_or_default();
        for (name, _) in aliases.iter().filter(|(name, package)| *package == library && *name != library) {
            graph.former_names.insert(format!("{name}{}", &edge.to[library.len()..]), edge.to.clone());
        }
    }
    graph.vocabulary.is_built_in = Some(|name| lookup::STANDARD.contains(&name));
    graph.vocabulary.aliases = aliases.into_iter().filter(|(name, meant)| name != meant).collect();
    graph.vocabulary.declared = declared;
}
