//! Python: dotted modules, resolved as the interpreter would with the scanned paths on its search path.

mod parse;

use foldhash::HashMap;

pub(crate) use self::parse::Import;
use crate::scan::{Cache, Scan, Target};
use crate::tree::{ancestors, below, child, split};

/// Files that are modules, but have no imports to read.
const COMPILED: [&str; 4] = ["so", "pyd", "pyx", "pyi"];

#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Module {
    /// A folder without `__init__.py`. It is a node only if it is imported.
    Namespace,
    /// Excluded, or compiled. Importing it is no edge and no fault.
    Unscanned,
    File,
    Package,
}

/// Every module by its name, with its path.
type Modules = HashMap<String, (Module, String)>;

fn is_identifier(name: &str) -> bool {
    !name.starts_with(|c: char| c.is_ascii_digit())
        && name.chars().all(|c| c.is_alphanumeric() || c == '_')
        && !name.is_empty()
}

fn dotted<'a>(parts: impl IntoIterator<Item = &'a str>) -> String {
    parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join(".")
}

pub(crate) fn scan(scan: &mut Scan, cache: &Cache<Vec<Import>>, folder_name: &str) {
    let (tree, mut modules, mut parsed) = (scan.tree.clone(), Modules::default(), HashMap::default());
    let mut packages = Vec::new();
    for root in &tree.roots {
        let is_entered = |folder: &str| {
            is_identifier(split(folder).1) && !tree.is_file(&child(folder, "pyvenv.cfg"))
                || tree.is_file(&child(folder, "__init__.py"))
        };
        let files = tree.files_under(root, |folder| is_entered(folder) && !split(folder).1.contains('.'));
        let is_source = |path: &&str| {
            split(path).1.split_once('.').is_some_and(|(_, extension)| extension == "py")
                && !scan.is_excluded(path)
        };
        let sources: Vec<&str> = files.iter().map(String::as_str).filter(is_source).collect();
        let imports = scan.parse_all(&sources, cache, parse::imports);
        let package = package_name(
            scan,
            root,
            folder_name,
            imports.iter().flatten().flat_map(|imports| imports.iter()),
        );
        parsed.extend(sources.iter().map(|&path| path.to_owned()).zip(imports));
        files.iter().for_each(|path| declare(&mut modules, &package, root, path, parsed.contains_key(path)));
        packages.push((package, root));
    }
    let mut sources: Vec<_> = modules.iter().filter(|(_, (module, _))| *module >= Module::File).collect();
    sources.sort_by_key(|(name, _)| *name);
    for (name, (module, path)) in sources {
        let importer = scan.node(name, path, "");
        for import in parsed[path].iter().flat_map(|imports| imports.iter()) {
            for target in resolve(import, name, *module == Module::Package, &modules) {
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

/// The name of the package at `root`. It is empty for a folder that only holds packages, such as `src`.
fn package_name<'a>(
    scan: &Scan,
    root: &str,
    folder_name: &str,
    imports: impl Iterator<Item = &'a Import>,
) -> String {
    let tree = &scan.tree;
    let name_of = |path: &'_ str| {
        if tree.is_own_folder(path) {
            folder_name.to_owned()
        } else {
            split(path).1.trim_end_matches(".py").to_owned()
        }
    };
    let outer = ancestors(root).skip(1).take_while(|folder| tree.is_file(&child(folder, "__init__.py")));
    let mut parts: Vec<String> = [root].into_iter().chain(outer).map(name_of).collect();
    parts.reverse();
    if parts.len() > 1 || tree.is_file(root) || tree.is_file(&child(root, "__init__.py")) {
        return dotted(parts.iter().map(String::as_str));
    }
    // It may be a namespace package, or lie in one. The code's own imports tell.
    let absolute: foldhash::HashSet<&str> =
        imports.filter(|import| import.level == 0).map(|import| import.module.as_str()).collect();
    let is_imported = |name: &str| {
        absolute.iter().any(|module| {
            module.strip_prefix(name).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
        })
    };
    let (name, inside) = (name_of(root), tree.folder(root));
    let is_inside =
        |name: &str| inside.entries.contains_key(name) || inside.entries.contains_key(&format!("{name}.py"));
    let holds_packages = !is_identifier(&name)
        || is_inside(&name)
        || !is_imported(&name)
            && (tree.is_own_folder(root)
                || name == "src"
                || name == "lib"
                || absolute.iter().any(|module| is_inside(module.split('.').next().unwrap_or_default())));
    if holds_packages { String::new() } else { name }
}

fn declare(modules: &mut Modules, package: &str, root: &str, path: &str, is_scanned: bool) {
    let (folder, file) = split(below(root, path).unwrap_or_default());
    let Some((stem, extension)) =
        if path == root { Some(("", "py")) } else { file.split_once('.') }.filter(|(_, extension)| {
            *extension == "py" || COMPILED.contains(&extension.rsplit('.').next().unwrap_or_default())
        })
    else {
        return;
    };
    let mut add = |within: &str, stem: &str, module: Module, path: String| {
        let name = dotted([package].into_iter().chain(within.split('/')).chain([stem]));
        if !name.is_empty() && modules.get(&name).is_none_or(|known| known.0 < module) {
            modules.insert(name, (module, path));
        }
    };
    let (stem, module) = if stem == "__init__" { ("", Module::Package) } else { (stem, Module::File) };
    add(folder, stem, if is_scanned && extension == "py" { module } else { Module::Unscanned }, path.into());
    ancestors(folder).for_each(|within| {
        add(within, "", Module::Namespace, child(root, within).trim_end_matches('/').into())
    });
}

fn would_be_excluded(scan: &Scan, module: &str, package: &str, root: &str) -> bool {
    let path =
        module.strip_prefix(package).map(|rest| child(root, &rest.trim_start_matches('.').replace('.', "/")));
    path.is_some_and(|path| scan.is_excluded(&path) || scan.is_excluded(&(path + ".py")))
}

fn resolve(import: &Import, importer: &str, is_package: bool, modules: &Modules) -> Vec<Target> {
    let own: Vec<&str> = importer.split('.').collect();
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
