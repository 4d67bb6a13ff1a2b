//! Python: dotted modules, resolved as the interpreter would with the scanned paths on its search path.

mod package;
mod parse;

use std::sync::Arc;

use foldhash::HashMap;
use gnd_sources::store::Entry;
use gnd_sources::store::path::{ancestors, below, child, split};
use rayon::prelude::*;

pub(crate) use self::parse::Import;
use crate::scan::{Cache, Scan, Target};

/// Files that are modules, but have no imports to read.
const COMPILED: [&str; 4] = ["so", "pyd", "pyx", "pyi"];

#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Module {
    /// Excluded, or compiled. Importing it is no edge and no fault.
    Unscanned,
    /// A folder without `__init__.py`. It is a node only if it is imported.
    Namespace,
    File,
}

/// Every module by its name, with its path.
type Modules = HashMap<String, (Module, String)>;

fn is_identifier(name: &str) -> bool {
    !name.starts_with(|c: char| c.is_ascii_digit())
        && name.chars().all(|c| c.is_alphanumeric() || c == '_')
        && !name.is_empty()
}

fn dotted<'a>(parts: impl IntoIterator<Item = &'a str>) -> String {
    let mut name = String::with_capacity(64);
    for part in parts.into_iter().filter(|part| !part.is_empty()) {
        name.extend((!name.is_empty()).then_some('.'));
        name.push_str(part);
    }
    name
}

pub(crate) fn scan(scan: &mut Scan, cache: &Cache<Vec<Import>>, folder_name: &str) {
    let (tree, mut modules, mut packages, mut sources) =
        (scan.tree.clone(), Modules::default(), Vec::new(), Vec::new());
    for root in &tree.roots {
        let is_entered = |folder: &str| {
            let listed = tree.folder(folder);
            let has = |name: &str| listed.entries.get(name) == Some(&Entry::File);
            is_identifier(split(folder).1) && !has("pyvenv.cfg") || has("__init__.py")
        };
        let files = tree.files_under(root, |folder| is_entered(folder) && !split(folder).1.contains('.'));
        let is_source = |path: &&str| {
            split(path).1.split_once('.').is_some_and(|(_, extension)| extension == "py")
                && !scan.is_excluded(path)
        };
        let paths: Vec<&str> = files.iter().map(String::as_str).filter(is_source).collect();
        let parsed = scan.parse_all(&paths, cache, parse::imports);
        let absolute =
            parsed.iter().flatten().flat_map(|imports| imports.iter()).filter(|import| import.level == 0);
        let mut imported = HashMap::<String, usize>::default();
        absolute.for_each(|import| {
            *imported
                .entry(dotted([import.module.as_str(), import.name.as_deref().unwrap_or_default()]))
                .or_default() += 1
        });
        let package = package::name(&tree, root, folder_name, &imported);
        // A project's own folder may hold its packages in `src`.
        let inner = Some(child(root, "src"))
            .filter(|_| package.is_empty() && !imported.keys().any(|name| name.starts_with("src.")));
        for path in &files {
            let (root, position) = (
                inner.as_ref().filter(|inner| below(inner, path).is_some()).unwrap_or(root),
                paths.binary_search(&path.as_str()).ok(),
            );
            let declared = declare(&mut modules, &package, root, path, position.is_some());
            sources.extend(declared.zip(position).map(|(name, at)| (name, path.clone(), parsed[at].clone())));
        }
        packages.push((package, root));
    }
    let resolved = |(name, path, imports): &(String, String, Option<Arc<Vec<Import>>>)| {
        let imports = imports.iter().flat_map(|imports| imports.iter());
        imports
            .map(|import| resolve(import, name, split(path).1 == "__init__.py", &modules))
            .collect::<Vec<_>>()
    };
    for ((name, path, imports), resolved) in
        sources.iter().zip(sources.par_iter().map(resolved).collect::<Vec<_>>())
    {
        let importer = scan.node(name, path, "");
        for (import, targets) in imports.iter().flat_map(|imports| imports.iter()).zip(resolved) {
            for target in targets {
                match &target {
                    Target::Inside(name) if let (Module::Namespace, folder) = &modules[name] => {
                        _ = scan.node(name, folder, "")
                    }
                    Target::Missing(name)
                        if packages
                            .iter()
                            .any(|(package, root)| would_be_excluded(scan, name, package, root)) =>
                    {
                        continue;
                    }
                    _ => {}
                }
                scan.import(&importer, target, import.kind, import.line);
            }
        }
    }
}

/// Returns the name of the file's module, if it is one.
fn declare(modules: &mut Modules, package: &str, root: &str, path: &str, is_scanned: bool) -> Option<String> {
    let (folder, file) = split(below(root, path)?);
    let (stem, extension) = if path == root { ("", "py") } else { file.split_once('.')? };
    if extension != "py" && !COMPILED.contains(&extension.rsplit('.').next()?) {
        return None;
    }
    let mut add = |within: &str, stem: &str, module: Module, path: String| {
        let name = Some(dotted([package].into_iter().chain(within.split('/')).chain([stem])))
            .filter(|name| !name.is_empty())?;
        let module = if is_scanned { module } else { Module::Unscanned };
        if modules.get(&name).is_none_or(|known| known.0 < module) {
            modules.insert(name.clone(), (module, path));
        }
        Some(name)
    };
    ancestors(folder).for_each(|within| {
        _ = add(within, "", Module::Namespace, child(root, within).trim_end_matches('/').into())
    });
    add(folder, if stem == "__init__" { "" } else { stem }, Module::File, path.into())
}

fn would_be_excluded(scan: &Scan, module: &str, package: &str, root: &str) -> bool {
    let path =
        module.strip_prefix(package).map(|rest| child(root, &rest.trim_start_matches('.').replace('.', "/")));
    path.is_some_and(|path| scan.is_excluded(&path) || scan.is_excluded(&(path + ".py")))
}

fn resolve(import: &Import, importer: &str, is_package: bool, modules: &Modules) -> Vec<Target> {
    let own: Vec<&str> = if import.level == 0 { Vec::new() } else { importer.split('.').collect() };
    let kept = if import.level == 0 {
        Some(0)
    } else {
        (own.len() + usize::from(is_package)).checked_sub(import.level)
    };
    let Some(kept) = kept.filter(|&kept| kept > 0 || import.level == 0) else {
        return vec![Target::Missing(".".repeat(import.level) + &import.module)];
    };
    let module = dotted(own[..kept].iter().copied().chain([import.module.as_str()]));
    let whole = dotted([module.as_str(), import.name.as_deref().unwrap_or_default()]);
    let found = |name: &str| {
        modules.get(name).map(|(module, _)| {
            Vec::from_iter((*module != Module::Unscanned).then(|| Target::Inside(name.into())))
        })
    };
    found(&whole).or_else(|| found(&module)).unwrap_or_else(|| {
        let mut outer = module.rmatch_indices('.').map(|(dot, _)| &module[..dot]);
        match outer.find_map(|name| Some((name, modules.get(name)?.0))) {
            None => vec![Target::Outside(whole)],
            // Importing `a.b` runs `a` even if there is no `b`, and `a` may well supply it.
            Some((name, _)) if import.name.is_none() && module[name.len() + 1..].find('.').is_none() => {
                [Target::Missing(module.clone())]
                    .into_iter()
                    .chain(found(name).into_iter().flatten())
                    .collect()
            }
            Some(_) => vec![Target::Missing(module.clone())],
        }
    })
}
