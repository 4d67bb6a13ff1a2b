//! JavaScript and TypeScript: files, resolved as Node and `tsc` would once the workspace is installed.

mod files;
mod parse;
mod workspace;

use std::collections::BTreeMap;
use std::sync::Arc;

use gnd_sources::Flaw;
use oxc_resolver::{ResolveError, ResolveOptions, ResolverGeneric, TsconfigDiscovery};
use rayon::prelude::*;

use self::files::{Files, absolute, from_top};
pub(crate) use self::parse::Import;
use crate::scan::{Cache, Scan, Target, unparsed};
use crate::tree::{ancestors, below, child, joined, split};

const SOURCES: [&str; 8] = [".js", ".cjs", ".mjs", ".jsx", ".ts", ".tsx", ".cts", ".mts"];
/// The folders that packages are usually built into.
const OUTPUTS: [&str; 4] = ["dist", "build", "lib", "out"];

pub(crate) fn scan(scan: &mut Scan, cache: &Cache<Vec<Import>>) {
    let tree = scan.tree.clone();
    let mut files: Vec<String> = tree
        .roots
        .iter()
        .flat_map(|root| tree.files_under(root, |folder| !scan.is_excluded(folder)))
        .collect();
    files.retain(|path| SOURCES.iter().any(|extension| path.ends_with(extension)) && !scan.is_excluded(path));
    files.sort();
    files.dedup();
    let files: Vec<&str> = files.iter().map(String::as_str).collect();
    let parsed = scan.parse_all(&files, cache, parse::imports);
    let resolver = Resolver::new(scan);
    let resolve_all = |(path, imports): (&&str, &Option<Arc<Vec<Import>>>)| {
        imports
            .iter()
            .flat_map(|imports| imports.iter())
            .map(|import| resolver.target(path, import))
            .collect::<Vec<_>>()
    };
    let resolved: Vec<_> = files.par_iter().zip(&parsed).map(resolve_all).collect();
    for ((path, imports), targets) in files.iter().zip(&parsed).zip(resolved) {
        let importer = scan.node(&tree.relative(path), path, "");
        for (import, target) in imports.iter().flat_map(|imports| imports.iter()).zip(targets) {
            match target {
                Err((path, flaw)) => scan.fail(&path, flaw),
                Ok(None) => {}
                Ok(Some(Target::Inside(file))) => {
                    // A style sheet or a JSON file is a node too.
                    let name = tree.relative(&file);
                    if files.binary_search(&file.as_str()).is_err() {
                        scan.node(&name, &file, "");
                    }
                    scan.import(&importer, Target::Inside(name), import.kind, import.line);
                }
                Ok(Some(target)) => scan.import(&importer, target, import.kind, import.line),
            }
        }
    }
}

struct Resolver<'a> {
    scan: &'a Scan,
    packages: Arc<BTreeMap<String, String>>,
    /// For JavaScript and for TypeScript, each for `import` and for `require`.
    resolvers: [[ResolverGeneric<Files>; 2]; 2],
}

fn options(is_typescript: bool, condition: &str) -> ResolveOptions {
    let texts = |words: &[&str]| words.iter().map(|&word| word.to_owned()).collect::<Vec<_>>();
    let (scripts, typed) = SOURCES.split_at(4);
    let extensions = if is_typescript { [typed, &[".d.ts"], scripts] } else { [scripts, typed, &[".d.ts"]] };
    // TypeScript names the file that it will be compiled to.
    let compiled: [(&str, &[&str]); 4] = [
        (".js", &[".ts", ".tsx", ".d.ts", ".jsx"]),
        (".jsx", &[".tsx"]),
        (".mjs", &[".mts", ".d.mts"]),
        (".cjs", &[".cts", ".d.cts"]),
    ];
    ResolveOptions {
        tsconfig: Some(TsconfigDiscovery::Auto),
        extensions: texts(&[&extensions.concat()[..], &[".json", ".node", ".vue", ".svelte"]].concat()),
        extension_alias: compiled
            .map(|(own, sources)| (own.to_owned(), texts(&[&[own], sources].concat())))
            .into(),
        condition_names: texts(&["source", "development", condition, "node", "types"]),
        main_fields: texts(&["source", "main", "module", "types"]),
        builtin_modules: true,
        node_path: false,
        ..ResolveOptions::default()
    }
}

impl<'a> Resolver<'a> {
    fn new(scan: &'a Scan) -> Self {
        let packages = Arc::new(workspace::packages(&scan.tree));
        let first = ResolverGeneric::new_with_file_system(
            Files(Some((scan.tree.clone(), packages.clone()))),
            options(false, "import"),
        );
        let resolvers = [false, true].map(|is_typescript| {
            ["import", "require"].map(|condition| first.clone_with_options(options(is_typescript, condition)))
        });
        Self { scan, packages, resolvers }
    }

    fn is_scanned(&self, path: &str) -> bool {
        self.scan.tree.roots.iter().any(|root| below(root, path).is_some())
    }

    /// `Inside` holds a path from the top. `None` is for an excluded file, and an error for a configuration that cannot be read.
    fn target(&self, file: &str, import: &Import) -> Result<Option<Target>, (String, Flaw)> {
        let resolver = &self.resolvers[usize::from(file.trim_end_matches('x').ends_with("ts"))]
            [usize::from(import.is_required)];
        // What stands before a `!` are a bundler's loaders.
        let specifier = import.specifier.rsplit('!').next().unwrap_or_default();
        let find = |specifier: &str| {
            resolver.resolve_file(absolute(file), specifier).map(|found| from_top(found.path()))
        };
        let (meant, is_found) = match find(specifier) {
            Ok(path) => (Some(path), true),
            Err(ResolveError::Builtin { .. } | ResolveError::Ignored(_)) => (None, false),
            Err(error) if let Some(path) = broken_configuration(&error) => {
                return Err((path, unparsed(1, "it is no valid configuration")));
            }
            // `#name` may stand for a package.
            Err(ResolveError::NotFound(other))
                if specifier.starts_with('#') && !other.starts_with(['#', '.', '/']) =>
            {
                (None, false)
            }
            Err(_) => {
                let meant = self.meant(resolver, file, specifier);
                let source = meant
                    .iter()
                    .flat_map(|path| self.unbuilt(specifier, path))
                    .find_map(|path| find(&format!("/{path}")).ok());
                source.map_or((meant, false), |source| (Some(source), true))
            }
        };
        let is_excluded = |path: &str| {
            self.scan.is_excluded(path)
                || !is_found
                    && SOURCES.iter().any(|extension| self.scan.is_excluded(&format!("{path}{extension}")))
        };
        Ok(match meant {
            Some(path) if is_excluded(&path) => None,
            Some(path) if self.is_scanned(&path) => {
                Some(if is_found { Target::Inside(path) } else { Target::Missing(specifier.into()) })
            }
            // A relative name means another file in each folder.
            Some(path) if specifier.starts_with('.') => Some(Target::Outside(self.scan.tree.relative(&path))),
            _ => Some(Target::Outside(specifier.into())),
        })
    }

    /// Where an import that found nothing was pointing, if that is in the project.
    fn meant(&self, resolver: &ResolverGeneric<Files>, file: &str, specifier: &str) -> Option<String> {
        if specifier.starts_with('.') {
            return joined(split(file).0, specifier);
        }
        let tsconfig = resolver.find_tsconfig(absolute(file)).ok().flatten();
        let options = tsconfig.as_ref().map(|tsconfig| &tsconfig.compiler_options);
        let aliased = options.and_then(|options| options.paths.as_deref()).into_iter().flatten().find_map(
            |(alias, targets)| {
                let rest = match alias.split_once('*') {
                    Some((start, end)) => {
                        specifier.strip_prefix(start).filter(|_| !start.is_empty())?.strip_suffix(end)?
                    }
                    None => (alias == specifier).then_some("")?,
                };
                Some(from_top(targets.first()?).replace('*', rest))
                    .filter(|path| !path.contains("node_modules"))
            },
        );
        let based = || {
            let base = from_top(options?.base_url.as_ref()?);
            self.scan
                .tree
                .folder(&child(&base, specifier.split_once('/')?.0))
                .entries
                .keys()
                .next()
                .and_then(|_| joined(&base, specifier))
        };
        let in_a_package = || {
            ancestors(specifier).find_map(|name| joined(self.packages.get(name)?, below(name, specifier)?))
        };
        // No package has such a name, so it is an alias that only a bundler knows.
        let is_an_alias = ["#", "@/", "~/"].iter().any(|start| specifier.starts_with(start));
        aliased.or_else(in_a_package).or_else(based).or_else(|| is_an_alias.then(|| file.into()))
    }

    /// Where the source of `path` may be, if `specifier` names a package whose entries are built files.
    fn unbuilt(&self, specifier: &str, path: &str) -> impl Iterator<Item = String> {
        let folder = ancestors(specifier)
            .find_map(|name| self.packages.get(name))
            .filter(|folder| below(folder, path).is_some());
        let candidates = folder.map(|folder| {
            let rest = below(folder, path).unwrap_or_default();
            [
                child(
                    folder,
                    &child("src", OUTPUTS.iter().find_map(|output| below(output, rest)).unwrap_or(rest)),
                ),
                path.into(),
            ]
        });
        candidates.into_iter().flatten()
    }
}

fn broken_configuration(error: &ResolveError) -> Option<String> {
    match error {
        ResolveError::Json(error) => Some(from_top(&error.path)),
        ResolveError::TsconfigLoadFailed { path, source } => {
            broken_configuration(source).or(Some(from_top(path)))
        }
        ResolveError::TsconfigNotFound(path) | ResolveError::TsconfigSelfReference(path) => {
            Some(from_top(path))
        }
        ResolveError::TsconfigCircularExtend(cycle) => cycle.paths().first().map(|path| from_top(path)),
        _ => None,
    }
}
