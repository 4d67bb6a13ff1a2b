//! Where an import leads and, if nowhere, whether it was meant for the project or for an installed package.

use std::collections::BTreeMap;
use std::sync::Arc;

use gnd_sources::store::Entry;
use gnd_sources::store::path::{ancestors, below, child, joined, split};
use gnd_sources::{Flaw, locked};
use oxc_resolver::{ResolveError, ResolveOptions, ResolverGeneric, TsconfigDiscovery};

use super::files::{Files, Project, absolute, from_top};
use super::workspace::{dependencies, json, source_of};
use super::{COMPONENTS, Import, SOURCES};
use crate::scan::{Scan, Target};
use gnd_sources::code::Tree;

/// A configuration file that cannot be read.
pub(super) type Broken = (String, Flaw);

pub(super) fn invalid(line: usize, cause: &str) -> Flaw {
    let message = format!(
        "this file does not parse, so imports cannot be resolved: {}",
        cause.split(" at line ").next().unwrap_or_default()
    );
    Flaw::new("imports:unparsed", message, "mend it").at(line as u32)
}

pub(super) struct Resolver {
    project: Arc<Project>,
    /// For JavaScript and for TypeScript, each for `import` and for `require`.
    resolvers: [[ResolverGeneric<Files>; 2]; 2],
    /// The names of the packages that the manifest in a folder depends on.
    declared: std::sync::Mutex<foldhash::HashMap<String, Arc<foldhash::HashSet<String>>>>,
}

fn options(is_typescript: bool, condition: &str) -> ResolveOptions {
    let texts = |words: &[&str]| words.iter().map(|&word| word.to_owned()).collect::<Vec<_>>();
    let (scripts, typed) = SOURCES.split_at(4);
    let extensions = if is_typescript { [typed, &[".d.ts"], scripts] } else { [scripts, typed, &[".d.ts"]] };
    // TypeScript names the file that it will be compiled to, and prefers the source if both are there.
    let alias = |own: &str, sources: &[&str], declarations: &str| {
        let files = if is_typescript { [sources, &[own]].concat() } else { [&[own], sources].concat() };
        (own.to_owned(), texts(&[&files[..], &[declarations]].concat()))
    };
    ResolveOptions {
        tsconfig: Some(TsconfigDiscovery::Auto),
        extensions: texts(&[&extensions.concat()[..], &[".json", ".node"], &COMPONENTS].concat()),
        extension_alias: vec![
            alias(".js", &[".ts", ".tsx", ".jsx"], ".d.ts"),
            alias(".jsx", &[".tsx"], ".d.ts"),
            alias(".mjs", &[".mts"], ".d.mts"),
            alias(".cjs", &[".cts"], ".d.cts"),
        ],
        condition_names: texts(&["source", "development", condition, "node", "types"]),
        main_fields: texts(&["source", "main", "module", "types"]),
        builtin_modules: true,
        node_path: false,
        ..ResolveOptions::default()
    }
}

impl Resolver {
    pub(super) fn new(tree: &Arc<Tree>, packages: BTreeMap<String, String>) -> Self {
        let project = Arc::new(Project { tree: tree.clone(), packages, incomplete: Default::default() });
        let first =
            ResolverGeneric::new_with_file_system(Files(Some(project.clone())), options(false, "import"));
        let resolvers = [false, true].map(|is_typescript| {
            ["import", "require"].map(|condition| first.clone_with_options(options(is_typescript, condition)))
        });
        Self { project, resolvers, declared: Default::default() }
    }

    /// `Inside` holds a path from the top. `None` is for an excluded file.
    pub(super) fn target(&self, scan: &Scan, file: &str, import: &Import) -> Result<Option<Target>, Broken> {
        let (tree, resolver) = (
            &scan.tree,
            &self.resolvers[usize::from(file.trim_end_matches('x').ends_with("ts"))]
                [usize::from(import.is_required)],
        );
        let find = |specifier: &str| {
            resolver.resolve_file(absolute(file), specifier).map(|found| from_top(found.path()))
        };
        // What stands before a `!` are a bundler's loaders.
        let specifier = import
            .specifier
            .rsplit_once('!')
            .filter(|_| find(&import.specifier).is_err())
            .map_or(&*import.specifier, |(_, last)| last);
        let package = ancestors(specifier)
            .find_map(|name| Some((self.project.packages.get(name)?, below(name, specifier)?)));
        let source = package.and_then(|(folder, rest)| Some(child(folder, &source_of(rest, folder, tree)?)));
        let (meant, is_found) = match source.map_or_else(|| find(specifier), Ok) {
            Ok(path) => (Some(path), true),
            Err(ResolveError::Builtin { .. } | ResolveError::Ignored(_)) => (None, false),
            Err(error) if let Some(broken) = broken_configuration(&error) => return Err(broken),
            // `#name` may stand for a package.
            Err(ResolveError::NotFound(other))
                if specifier.starts_with('#') && !other.starts_with(['#', '.', '/']) =>
            {
                (None, false)
            }
            Err(_) if specifier.starts_with('.') => (joined(split(file).0, specifier), false),
            Err(_) if let Some((folder, rest)) = package => {
                match find(&format!("/{}", child(folder, &child("src", rest)))) {
                    Ok(source) => (Some(source), true),
                    Err(_) => (
                        tree.roots
                            .iter()
                            .find(|root| below(folder, root).is_some())
                            .cloned()
                            .or(joined(folder, rest)),
                        false,
                    ),
                }
            }
            Err(_) if self.is_declared(file, specifier) => (None, false),
            Err(_) => match self.aliased(resolver, file, specifier) {
                None if ancestors(file).any(|folder| locked(&self.project.incomplete).contains(folder))
                    && specifier.contains(['@', '/']) =>
                {
                    return Ok(Some(Target::Doubtful(specifier.into())));
                }
                meant => (meant, false),
            },
        };
        let is_excluded = |path: &str| {
            let guesses = SOURCES
                .iter()
                .flat_map(|extension| [format!("{path}{extension}"), format!("{path}/index{extension}")]);
            scan.is_excluded(path) || !is_found && guesses.into_iter().any(|guess| scan.is_excluded(&guess))
        };
        let is_scanned = |path: &str| {
            let is_linked = |root: &str| {
                ancestors(path)
                    .take_while(|outer| *outer != root)
                    .any(|outer| tree.entry(outer) == Some(Entry::LinkedFolder))
            };
            tree.roots.iter().any(|root| below(root, path).is_some() && !is_linked(root))
        };
        Ok(match meant {
            Some(path) if is_excluded(&path) => None,
            Some(path) if is_scanned(&path) => {
                Some(if is_found { Target::Inside(path) } else { Target::Missing(specifier.into()) })
            }
            // A relative name means another file in each folder.
            Some(path) if specifier.starts_with('.') => Some(Target::Outside(tree.relative(&path))),
            _ => Some(Target::Outside(specifier.into())),
        })
    }

    /// Whether a manifest above `file` depends on the package.
    fn is_declared(&self, file: &str, specifier: &str) -> bool {
        let declared = |folder: &str| {
            let read = || {
                Arc::new(
                    dependencies(&json(&self.project.tree, folder, "package.json").unwrap_or_default())
                        .map(|(name, _)| name.clone())
                        .collect(),
                )
            };
            locked(&self.declared).entry(folder.into()).or_insert_with(read).clone()
        };
        ancestors(split(file).0).map(declared).any(|names| {
            ancestors(specifier).any(|name| names.contains(name) || names.contains(&format!("@types/{name}")))
        })
    }

    /// Where a name that is no declared package and found nothing was pointing, if that seems to be in the project.
    fn aliased(&self, resolver: &ResolverGeneric<Files>, file: &str, specifier: &str) -> Option<String> {
        let (tree, tsconfig) = (&self.project.tree, resolver.find_tsconfig(absolute(file)).ok().flatten());
        let options = tsconfig.as_ref().map(|tsconfig| &tsconfig.compiler_options);
        let starts_in = |base: &str| {
            let has_entries = |first| !tree.folder(&child(base, first)).entries.is_empty();
            specifier
                .split_once('/')
                .filter(|(first, _)| has_entries(first))
                .and_then(|_| joined(base, specifier))
        };
        let by_paths = options.and_then(|options| options.paths.as_deref()).into_iter().flatten().find_map(
            |(alias, targets)| {
                let target =
                    Some(from_top(targets.first()?)).filter(|path| !path.contains("node_modules"))?;
                match alias.split_once('*') {
                    Some(("", _)) => starts_in(target.trim_end_matches(['*', '/'])),
                    Some((start, end)) => {
                        Some(target.replace('*', specifier.strip_prefix(start)?.strip_suffix(end)?))
                    }
                    None => (alias == specifier).then_some(target),
                }
            },
        );
        let own_package =
            ancestors(split(file).0).find(|folder| tree.is_file(&child(folder, "package.json")));
        let by_base = || {
            starts_in(
                &options
                    .and_then(|options| options.base_url.as_deref())
                    .map(from_top)
                    .or(own_package.map(Into::into))?,
            )
        };
        // No package has such a name.
        let is_an_alias = ["#", "@/", "~/", "$"].iter().any(|start| specifier.starts_with(start));
        by_paths.or_else(by_base).or_else(|| is_an_alias.then(|| file.into()))
    }
}

fn broken_configuration(error: &ResolveError) -> Option<Broken> {
    let whole = |path: &std::path::Path, cause| Some((from_top(path), invalid(1, cause)));
    match error {
        ResolveError::Json(error) => Some((from_top(&error.path), invalid(error.line, &error.message))),
        ResolveError::TsconfigLoadFailed { path, source } => {
            broken_configuration(source).or_else(|| whole(path, "it cannot be loaded"))
        }
        ResolveError::TsconfigNotFound(path) => whole(path, "a tsconfig extends it, and it is not there"),
        ResolveError::TsconfigSelfReference(path) => whole(path, "it refers to itself"),
        ResolveError::TsconfigCircularExtend(cycle) => whole(cycle.paths().first()?, "it extends itself"),
        _ => None,
    }
}
