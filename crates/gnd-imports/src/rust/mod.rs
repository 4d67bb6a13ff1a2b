//! Rust: the module tree of each library and binary, under every `cfg` at once.

mod manifest;
mod parse;
mod resolve;

use std::sync::Arc;

use foldhash::HashMap;
use gnd_sources::store::path::{child, joined, split};

use self::manifest::Package;
pub(crate) use self::parse::Module;
use self::parse::{Declaration, Role};
use self::resolve::{Crate, Names, Scope};
use crate::Kind;
use crate::scan::{Cache, Importer, Scan, Target, unparsed};

/// `#[path]` can make a file a module of itself, and many times over.
const MAX_MODULES: usize = 500_000;

/// One text of a module. Under different `cfg`s a module may have several.
#[derive(Clone)]
struct Part {
    scope: usize,
    file: String,
    /// The files that it is declared in, which it cannot declare in turn.
    declared_in: Vec<String>,
    within_file: String,
    /// Where its `mod a;` are looked for, and what their `#[path]` is relative to.
    folders: [String; 2],
    is_test: bool,
}

pub(crate) fn scan(scan: &mut Scan, cache: &Cache<Module>) {
    let (packages, mut names) = (manifest::packages(scan), Names::default());
    let (mut wave, mut parts) =
        (crates(scan, &packages, &mut names), Vec::<(Part, Importer, Arc<Module>)>::new());
    let (mut macros, mut calls) = (HashMap::<String, Arc<Module>>::default(), Vec::<(Part, String)>::new());
    loop {
        let parsed = scan.parse_all(
            &wave.iter().map(|part| part.file.as_str()).collect::<Vec<_>>(),
            cache,
            parse::module,
        );
        let mut ready: Vec<_> = std::mem::take(&mut wave).into_iter().zip(parsed).collect();
        // A macro declares its modules where it is called, and may be defined in a file that is read later.
        ready.extend(
            calls
                .extract_if(.., |(_, name)| macros.contains_key(name))
                .map(|(part, name)| (part, macros.get(&name).cloned())),
        );
        if ready.is_empty() {
            break;
        }
        while let Some((part, module)) = ready.pop() {
            let importer = scan.node(&names.scopes[part.scope].name, &part.file, &part.within_file);
            names.scopes[part.scope].is_open |= module.is_none();
            let Some(module) = module else { continue };
            names.learn(part.scope, &module);
            if parts.len() + wave.len() > MAX_MODULES {
                return scan
                    .fail(&part.file, unparsed(1, format!("there are more than {MAX_MODULES} modules")));
            }
            macros.extend(module.macros.iter().cloned());
            calls.extend(module.invoked.iter().map(|name| (part.clone(), name.clone())));
            let included = module
                .included
                .iter()
                .filter_map(|path| part.reading(joined(split(&part.file).0, path)?, scan));
            wave.extend(included.filter(|it| !scan.is_excluded(&it.file)));
            for declaration in &module.children {
                let scope = names.child(part.scope, &declaration.name);
                let (found, excluded): (Vec<Part>, _) = locate(scan, &part, declaration, scope)
                    .into_iter()
                    .partition(|it| !scan.is_excluded(&it.file));
                let usual = child(&part.folders[0], &format!("{}.rs", declaration.name));
                if found.is_empty()
                    && excluded.is_empty()
                    && !declaration.is_conditional
                    && !scan.is_excluded(&usual)
                {
                    scan.import(
                        &importer,
                        Target::Missing(format!("mod {}", declaration.name)),
                        Kind::Top,
                        declaration.line,
                    );
                }
                names.scopes[scope].is_scanned |= !found.is_empty();
                match &declaration.inline {
                    Some(inline) => ready.extend(found.into_iter().map(|part| (part, Some(inline.clone())))),
                    None => wave.extend(found),
                }
            }
            parts.push((part, importer, module));
        }
    }
    for (part, importer, module) in &parts {
        for mention in &module.mentions {
            // What is reached through a `use` is an edge only if it goes further than the `use` did.
            let is_through_a_use =
                mention.role == Role::Qualifies && names.is_bound(part.scope, &mention.path[0]);
            let known = if is_through_a_use {
                names.targets(part.scope, &mention.path[..1], false)
            } else {
                Vec::new()
            };
            for target in names
                .targets(part.scope, &mention.path, mention.role != Role::Qualifies)
                .into_iter()
                .filter(|it| !known.contains(it))
            {
                scan.import(
                    importer,
                    target,
                    if part.is_test { Kind::Test } else { mention.kind },
                    mention.line,
                );
            }
        }
    }
}

impl Part {
    /// The same, in another file, if that is there and is not one that it lies in.
    fn reading(&self, file: String, scan: &Scan) -> Option<Self> {
        let declared_in = [&self.declared_in[..], std::slice::from_ref(&self.file)].concat();
        (scan.tree.is_file(&file) && !declared_in.contains(&file)).then(|| Self {
            file,
            declared_in,
            ..self.clone()
        })
    }
}

/// Declares each crate with the edges of its manifest, and returns their root files.
fn crates(scan: &mut Scan, packages: &[Package], names: &mut Names) -> Vec<Part> {
    let mut roots = Vec::new();
    let mut declare = |names: &mut Names, name: String, file: &str| {
        let (scope, folder) = (names.scopes.len(), split(file).0.to_owned());
        names.scopes.push(Scope::new(name, None, scope));
        names.scopes[scope].is_scanned = true;
        roots.push(Part {
            scope,
            file: file.into(),
            declared_in: Vec::new(),
            within_file: String::new(),
            folders: [folder.clone(), folder],
            is_test: false,
        });
        scope
    };
    let libraries: HashMap<&str, (usize, &str)> = (packages.iter())
        .filter_map(|package| {
            Some((package, package.library.as_ref().filter(|(_, file)| !scan.is_excluded(file))?))
        })
        .map(|(package, (name, file))| {
            (package.folder.as_str(), (declare(names, name.clone(), file), name.as_str()))
        })
        .collect();
    for package in packages {
        let (library, mut externs) = (libraries.get(package.folder.as_str()), HashMap::default());
        let binaries =
            package.binaries.iter().filter(|(_, file)| !scan.is_excluded(file)).map(|(name, file)| {
                // A binary often has the name of a library.
                let is_taken = names.scopes.iter().any(|scope| scope.name == *name);
                let owner = library.map_or(name.as_str(), |(_, library)| library);
                declare(
                    names,
                    if !is_taken {
                        name.clone()
                    } else if owner == name {
                        format!("{name}::main")
                    } else {
                        format!("{owner}::{name}")
                    },
                    file,
                )
            });
        let binaries: Vec<usize> = binaries.collect();
        for dependency in &package.dependencies {
            let inside = dependency.folder.as_deref().and_then(|folder| libraries.get(folder));
            externs.insert(
                inside
                    .filter(|_| !dependency.is_renamed)
                    .map_or(dependency.name.clone(), |(_, name)| (*name).into()),
                inside.map(|it| it.0),
            );
            for &root in library
                .map_or(&binaries[..], |(root, _)| std::slice::from_ref(root))
                .iter()
                .filter(|&&root| Some(root) != inside.map(|it| it.0))
            {
                let target = inside.map_or(Target::Outside(dependency.name.clone()), |(_, name)| {
                    Target::Inside((*name).into())
                });
                scan.import(
                    &scan.importer(&names.scopes[root].name, &package.manifest()),
                    target,
                    dependency.kind,
                    dependency.line,
                );
            }
        }
        externs.extend(library.map(|&(root, name)| (name.to_owned(), Some(root))));
        let own = binaries.into_iter().chain(library.map(|it| it.0));
        names
            .crates
            .extend(own.map(|root| (root, Crate { externs: externs.clone(), is_2015: package.is_2015 })));
    }
    roots
}

/// The parts that a `mod` in `outer` stands for.
fn locate(scan: &Scan, outer: &Part, declaration: &Declaration, scope: usize) -> Vec<Part> {
    let (name, [usual, beside]) = (&declaration.name, &outer.folders);
    let part = |path: &Option<String>| {
        let part = Part { scope, is_test: outer.is_test || declaration.is_test, ..outer.clone() };
        let named = path.as_ref().map(|path| joined(beside, path));
        if declaration.inline.is_some() {
            let folder = named.unwrap_or(Some(child(usual, name)))?;
            return Some(Part {
                within_file: format!("{}::{name}", outer.within_file),
                folders: [folder.clone(), folder],
                ..part
            });
        }
        let files = named.map_or_else(
            || [format!("{name}.rs"), format!("{name}/mod.rs")].map(|file| child(usual, &file)).into(),
            Vec::from_iter,
        );
        let part = files.into_iter().find_map(|file| part.reading(file, scan))?;
        let beside = split(&part.file).0.to_owned();
        Some(Part {
            within_file: String::new(),
            folders: [if path.is_some() { beside.clone() } else { child(usual, name) }, beside],
            ..part
        })
    };
    declaration.paths.iter().filter_map(part).collect()
}
