//! JavaScript and TypeScript: files, resolved as Node, `tsc` and the project's bundler would once it is installed.

mod aliases;
mod builds;
mod config;
mod dependency;
mod files;
mod globs;
mod node_resolution;
mod parse;
mod resolve;
mod unknown;
mod workspace;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, LazyLock};

use gnd_core::locked;
use gnd_sources::store::Entry;
use gnd_sources::store::path::{ancestors, below, child, extension, split};
use rayon::prelude::*;

use self::aliases::Replacement;
use self::files::Project;
use self::node_resolution::Broken;
use self::parse::ImportForm;
pub(crate) use self::parse::JsImport;
use self::resolve::{Lead, Resolver, Site};
use self::unknown::Unknowns;
use crate::languages::without_node_scheme;
use crate::scan::{CodeScan, Import, Target};

const SCRIPTS: [&str; 8] = [".js", ".cjs", ".mjs", ".jsx", ".ts", ".tsx", ".cts", ".mts"];
const DECLARATIONS: [&str; 3] = [".d.ts", ".d.mts", ".d.cts"];
/// The packages that make components of `.md` files.
const COMPILE_MARKDOWN: [&str; 5] =
    ["@docusaurus/core", "mdsvex", "unplugin-vue-markdown", "vitepress", "vuepress"];
/// Files with scripts among other things, and an old name for a script.
const COMPONENTS: [&str; 7] = [".vue", ".svelte", ".astro", ".mdx", ".gts", ".gjs", ".es6"];
/// What compiles to JavaScript and imports as it does, but has no parser here.
const DIALECTS: [&str; 12] =
    ["coffee", "litcoffee", "cjsx", "civet", "imba", "ls", "marko", "riot", "svx", "res", "ets", "ripple"];

/// A regular expression of ours. It is `None` only if it is miswritten, which any test of it shows.
type LazyRegex = LazyLock<Option<regex::Regex>>;

fn is_source(path: &str) -> bool {
    SCRIPTS.iter().chain(&COMPONENTS).any(|known| known[1..].eq_ignore_ascii_case(extension(path)))
}

fn is_a_declaration(path: &str) -> bool {
    DECLARATIONS.iter().any(|extension| path.ends_with(extension))
}

/// Whether a page, or a file without an extension, holds a script.
fn holds_a_script(scan: &CodeScan<'_>, resolver: &Resolver, path: &str) -> bool {
    let says = |words: &[&str]| {
        scan.tree.undigested_text(path).is_ok_and(|text| words.iter().all(|word| text.contains(word)))
    };
    let compiles_markdown = |folder: &str| {
        let dependencies = &resolver.folder(folder).dependencies;
        COMPILE_MARKDOWN.iter().any(|name| dependencies.contains_key(*name))
    };
    match &*extension(path).to_lowercase() {
        "html" => says(&["<script", "module", "import"]),
        "md" => ancestors(split(path).0).any(compiles_markdown) && says(&["import"]),
        _ => scan.is_run_by(path, &["node", "bun", "deno", "tsx", "zx"]),
    }
}

/// `a.server` for both `a.server.js` and `a.server.d.ts`.
fn without_extension(path: &str) -> &str {
    let mut endings = DECLARATIONS.iter().chain(&SCRIPTS).chain(&COMPONENTS);
    endings.find_map(|it| path.strip_suffix(it)).unwrap_or(path)
}

/// `@a/b` for `@a/b/c`, and `a` for `a/b`.
fn package_of(specifier: &str) -> &str {
    let end = specifier.match_indices('/').nth(usize::from(specifier.starts_with('@')));
    end.map_or(specifier, |(at, _)| &specifier[..at])
}

/// The graph as it grows.
struct Building<'b, 'c> {
    scan: &'b mut CodeScan<'c>,
    /// The files that are nodes.
    known: BTreeSet<String>,
    /// Those that are yet to be read.
    wave: Vec<String>,
    unknowns: Unknowns,
    /// The start of each bare name that led into the scanned code, with one node that it led to.
    inner_names: BTreeMap<String, String>,
}

pub(crate) fn scan(scan: &mut CodeScan<'_>) {
    let listed =
        scan.roots.keys().flat_map(|root| scan.files_under(root, |link| real_path(scan, link).is_none()));
    let listed: BTreeSet<String> = listed.filter(|path| !scan.is_excluded(path)).collect();
    let packages = workspace::packages(scan, &listed).map_err(|(path, error)| scan.fail(&path, error));
    let resolver =
        Resolver::new(scan, Project::new(&scan.tree, packages.unwrap_or_default(), scan.head_folder));
    let is_in_a_dialect = |path: &str| DIALECTS.contains(&extension(path));
    // Yarn generates `.pnp.cjs`, which lists every installed package.
    let is_read = |path: &str| {
        is_source(path) && !split(path).1.starts_with(".pnp.") || holds_a_script(scan, &resolver, path)
    };
    let known: BTreeSet<String> =
        listed.into_par_iter().filter(|path| is_read(path) || is_in_a_dialect(path)).collect();
    for path in known.iter().filter(|path| is_in_a_dialect(path)) {
        scan.node(&scan.tree.relative(path), path, "");
        scan.refuse_dialect(path);
    }
    let wave = known.iter().filter(|path| !is_in_a_dialect(path)).cloned().collect();
    let mut building =
        Building { scan, known, wave, unknowns: Unknowns::default(), inner_names: BTreeMap::new() };
    while !building.wave.is_empty() {
        building.read_wave(&resolver);
    }
    building.finish(&resolver);
}

/// Where a path that leads through a link really is, if that is in the scanned code.
fn real_path(scan: &CodeScan<'_>, path: &str) -> Option<String> {
    let tree = &scan.tree;
    let link = ancestors(path).find(|outer| tree.entry(outer) == Some(Entry::LinkedFolder))?;
    let target = tree.real_folder(link)?;
    let within = |root: &String| {
        let real = tree.real_folder(root)?;
        let rest = target.strip_prefix(real).ok()?.to_str()?.replace(std::path::MAIN_SEPARATOR, "/");
        gnd_sources::store::path::joined(root, &child(&rest, below(link, path)?))
    };
    scan.roots.keys().filter(|root| below(link, root).is_none()).find_map(within)
}

fn leads(site: &Site<'_>, import: &JsImport) -> Result<Vec<Lead>, Broken> {
    let mut leads = match &import.form {
        ImportForm::Computed => Vec::new(),
        ImportForm::Glob { except } => site.globbed(&import.specifier, except),
        ImportForm::Context { is_recursive, filter } => {
            site.in_context(&import.specifier, *is_recursive, filter)
        }
        _ => site.leads(import)?,
    };
    match import.form {
        ImportForm::Possible => leads.retain(|lead| match lead {
            Lead::File(_) => true,
            Lead::Absent(path) => site.tree().entry(split(path).0).is_some() && site.scan.is_generated(path),
            _ => false,
        }),
        ImportForm::Types if leads == [Lead::Unknown] => leads = vec![Lead::Package { installed: None }],
        _ => {}
    }
    for lead in &mut leads {
        if let Lead::File(path) | Lead::Absent(path) = lead
            && let Some(real) = real_path(site.scan, path)
        {
            *path = real;
        }
    }
    Ok(leads)
}

impl Building<'_, '_> {
    fn read_wave(&mut self, resolver: &Resolver) {
        let files = std::mem::take(&mut self.wave);
        let parsed = self.scan.parse_all(&Vec::from_iter(files.iter().map(String::as_str)), parse::imports);
        let parsed: Vec<Arc<Vec<JsImport>>> = parsed.into_iter().map(Option::unwrap_or_default).collect();
        let scan = &*self.scan;
        let resolve_all = |(path, imports): (&String, &Arc<Vec<JsImport>>)| {
            let site = resolver.site(scan, path);
            let each = imports.iter().map(|import| {
                let specifier = site.plain(&import.specifier);
                let declared = |lead: Lead| (site.dependency(specifier, &lead, import.kind), lead);
                (
                    specifier.to_owned(),
                    leads(&site, import).map(|leads| Vec::from_iter(leads.into_iter().map(declared))),
                )
            });
            (each.collect::<Vec<_>>(), site.broken_tsconfigs())
        };
        let resolved: Vec<_> = files.par_iter().zip(&parsed).map(resolve_all).collect();
        for ((path, imports), (resolved, broken)) in files.iter().zip(&parsed).zip(resolved) {
            broken.into_iter().for_each(|(path, error)| self.scan.fail(&path, error));
            let importer = self.scan.node(&self.scan.tree.relative(path), path, "");
            for (import, (specifier, leads)) in imports.iter().zip(resolved) {
                if import.form == ImportForm::Computed {
                    self.scan.computed(&importer, import.line);
                }
                for (dependency, lead) in
                    leads.map_err(|(path, error)| self.scan.fail(&path, error)).unwrap_or_default()
                {
                    if lead == Lead::Unknown {
                        self.unknowns.add(&specifier, path, import.line);
                    }
                    let target = self.target(import, &specifier, lead, resolver);
                    let JsImport { ref specifier, kind, line, .. } = *import;
                    self.scan.import(&importer, target, Import { specifier, kind, line, dependency });
                }
            }
        }
    }

    fn target(&mut self, import: &JsImport, specifier: &str, lead: Lead, resolver: &Resolver) -> Target {
        let is_bare = !specifier.starts_with(['.', '/']);
        match &lead {
            Lead::File(path) | Lead::Absent(path) if self.scan.is_scanned(path) => {
                let name = self.scan.tree.relative(path);
                if is_bare {
                    self.inner_names.entry(package_of(specifier).into()).or_insert(name.clone());
                }
                self.inside(name, &lead, specifier)
            }
            Lead::File(path) | Lead::Absent(path) => {
                // A package goes by its name. Any other name means another file elsewhere, so the path stands for it.
                let path = self.scan.tree.relative(path);
                let is_a_package = resolver.project.packages.contains_key(package_of(specifier));
                let (name, other) =
                    if is_a_package { (specifier.into(), path) } else { (path, specifier.into()) };
                if is_bare {
                    self.scan.also_spelt(&name, other);
                }
                Target::Outside(name)
            }
            Lead::Package { installed } => {
                Target::Outside(self.package(import, specifier, installed.clone()))
            }
            Lead::Unknown => Target::Outside(specifier.into()),
        }
    }

    fn inside(&mut self, name: String, lead: &Lead, specifier: &str) -> Target {
        match lead {
            Lead::File(path) if !self.scan.is_excluded(path) && self.known.insert(path.clone()) => {
                match is_source(path) {
                    true => self.wave.push(path.clone()),
                    // A style sheet or a JSON file is a node too.
                    false => _ = self.scan.node(&name, path, ""),
                }
            }
            Lead::Absent(path) => {
                let guesses = ["", ".ts", ".js", ".tsx", ".jsx", ".json", "/index.ts", "/index.js"];
                let guess = |end: &&str| {
                    format!("{}{end}", if end.is_empty() { path } else { without_extension(path) })
                };
                let is_expected = config::is_generated_types(specifier)
                    || guesses.iter().map(guess).any(|path| self.scan.is_generated(&path));
                // Patterns may name the file that it will be.
                for end in [".ts", ".js"].iter().filter(|_| !split(path).1.contains('.')) {
                    if self.scan.is_generated(&format!("{path}{end}")) {
                        self.scan.also_spelt(&name, format!("{name}{end}"));
                    }
                }
                if !is_expected {
                    return Target::Missing { name, written: specifier.into() };
                }
            }
            _ => {}
        }
        Target::Inside(name)
    }

    /// The name of an outside package's node.
    fn package(&mut self, import: &JsImport, specifier: &str, installed: Option<String>) -> String {
        let specifier = specifier.rsplit("/node_modules/").next().unwrap_or(specifier);
        let name = without_node_scheme(specifier);
        if name != specifier || nodejs_built_in_modules::is_nodejs_builtin_module(name) && !name.contains(':')
        {
            self.scan.also_spelt(name, format!("node:{name}"));
        }
        if specifier != import.specifier {
            self.scan.also_spelt(name, import.specifier.clone());
        }
        installed.into_iter().for_each(|installed| self.scan.also_spelt(name, installed));
        name.into()
    }

    fn finish(self, resolver: &Resolver) {
        let Self { scan, known, unknowns, mut inner_names, .. } = self;
        scan.graph.gaps.unknown = unknowns.explained(&scan.tree, &known);
        for declaration in known.iter().filter(|path| path.ends_with(".d.ts")) {
            let beside = [".js", ".jsx"].map(|end| format!("{}{end}", without_extension(declaration)));
            let code = beside.iter().find(|path| known.contains(*path));
            scan.graph
                .former_names
                .extend(code.map(|code| (scan.tree.relative(declaration), scan.tree.relative(code))));
        }
        let folders = locked(&resolver.folders);
        let aliases = resolver.aliases.iter().chain(folders.values().flat_map(|folder| &folder.aliases));
        let aliases = aliases.filter_map(|alias| match &alias.replacement {
            Replacement::Path(path) => Some((alias.key.name().filter(|name| !name.is_empty())?, path)),
            Replacement::Package(_) => None,
        });
        let members = resolver.project.packages.iter().map(|(name, folder)| (name.as_str(), folder));
        let leads_inside =
            |path: &str| scan.is_scanned(path) || scan.roots.keys().any(|root| below(path, root).is_some());
        let named: BTreeSet<_> = aliases.chain(members).filter(|(_, path)| leads_inside(path)).collect();
        inner_names.extend(named.into_iter().map(|(name, path)| (name.into(), scan.tree.relative(path))));
        let declared = folders.values().flat_map(|folder| folder.dependencies.keys().chain(&folder.supplied));
        let declared: BTreeSet<&String> = declared.chain(&scan.code.external).collect();
        let vocabulary = &mut scan.graph.vocabulary;
        vocabulary.is_built_in = Some(nodejs_built_in_modules::is_nodejs_builtin_module);
        vocabulary.declared = declared.into_iter().cloned().collect();
        vocabulary.aliases = inner_names.into_iter().collect();
    }
}
