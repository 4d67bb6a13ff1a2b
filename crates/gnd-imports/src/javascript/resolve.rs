//! Where an import leads and, if nowhere, whether it was meant for the project or for an installed package.

use std::sync::{Arc, Mutex, OnceLock};

use foldhash::HashMap;
use gnd_core::locked;
use gnd_sources::code::FileTree;
use gnd_sources::store::path::{ancestors, below, child, extension, joined, split};
use oxc_resolver::ResolveError;

use super::aliases::{Alias, Replacement, without_wildcard};
use super::builds::targets;
use super::config::FolderConfig;
use super::files::{Project, from_top};
use super::node_resolution::{Broken, Mode, NodeResolution, broken_configuration};
use super::parse::{ImportForm, JsImport};
use super::workspace::source_of;
use super::{is_a_declaration, is_source, package_of};
use crate::ImportKind;
use crate::languages::without_node_scheme;
use crate::scan::CodeScan;

/// The folders whose files are served at `/`.
const SERVED: [&str; 3] = ["", "public", "static"];

/// Paths are from the top.
#[derive(Clone, PartialEq)]
pub(super) enum Lead {
    File(String),
    /// A path at which there is nothing.
    Absent(String),
    /// An outside package, with the one that is really installed under that name, if that is another.
    Package {
        installed: Option<String>,
    },
    Unknown,
}

pub(super) struct Resolver {
    pub(super) project: Arc<Project>,
    pub(super) node: NodeResolution,
    /// Those of the rule file.
    pub(super) aliases: Vec<Alias>,
    pub(super) folders: Mutex<HashMap<String, Arc<FolderConfig>>>,
    /// Whether any package of the workspace uses React Native, and so may load the others for a platform.
    pub(super) has_platforms: OnceLock<bool>,
    /// The files that a glob finds, by its folder and its text. Many files may hold one glob.
    pub(super) globbed: Mutex<HashMap<[String; 2], Arc<[String]>>>,
}

/// One importing file, with what is configured above it.
pub(super) struct Site<'s> {
    pub(super) scan: &'s CodeScan<'s>,
    pub(super) resolver: &'s Resolver,
    pub(super) file: &'s str,
    /// From its own folder up.
    pub(super) folders: Vec<Arc<FolderConfig>>,
    /// How many of those are in its own package.
    own_folders: usize,
}

impl Resolver {
    pub(super) fn new(scan: &CodeScan<'_>, project: Project) -> Self {
        let mut aliases = Vec::new();
        for (name, paths) in &scan.code.aliases {
            let paths = paths.iter().filter_map(|path| scan.tree.rooted(without_wildcard(path)));
            aliases
                .extend(paths.map(|path| Alias::of_path(name, &scan.moved.in_base(&path).unwrap_or(path))));
        }
        let project = Arc::new(project);
        let node = NodeResolution::new(&project);
        let has_platforms = OnceLock::new();
        Self { node, project, aliases, folders: Mutex::default(), has_platforms, globbed: Mutex::default() }
    }

    pub(super) fn folder(&self, path: &str) -> Arc<FolderConfig> {
        let known = locked(&self.folders).get(path).cloned();
        known.unwrap_or_else(|| {
            let read = Arc::new(FolderConfig::read(&self.project.tree, path));
            locked(&self.folders).entry(path.into()).or_insert(read).clone()
        })
    }

    pub(super) fn site<'s>(&'s self, scan: &'s CodeScan<'s>, file: &'s str) -> Site<'s> {
        let folders: Vec<_> = ancestors(split(file).0).map(|path| self.folder(path)).collect();
        let own_folders =
            folders.iter().position(|folder| folder.has_a_manifest).map_or(folders.len(), |at| at + 1);
        Site { scan, resolver: self, file, folders, own_folders }
    }
}

pub(super) fn is_relative(specifier: &str) -> bool {
    matches!(specifier.split('/').next(), Some("." | ".."))
}

pub(super) fn has_a_scheme(specifier: &str) -> bool {
    let is_a_scheme = |word: &str| {
        !word.is_empty() && word.chars().all(|c| c.is_ascii_alphanumeric() || "+-._".contains(c))
    };
    specifier.starts_with("//") || specifier.split_once(':').is_some_and(|(scheme, _)| is_a_scheme(scheme))
}

/// Whether `name` is `start`, or lies below it. A `*` in `start` is any text.
pub(super) fn starts_with(name: &str, start: &str) -> bool {
    match start.split_once('*') {
        Some((before, after)) => {
            name.strip_prefix(before).is_some_and(|rest| rest.contains(after.trim_matches('*')))
        }
        None => below(start.trim_end_matches('/'), name).is_some(),
    }
}

impl Site<'_> {
    pub(super) fn tree(&self) -> &FileTree {
        &self.scan.tree
    }

    /// Without loaders, as in `raw-loader!./a`, and without a query, as in `./a?raw`.
    pub(super) fn plain<'i>(&self, specifier: &'i str) -> &'i str {
        let is_a_file =
            |name: &str| joined(split(self.file).0, name).is_some_and(|path| self.tree().is_file(&path));
        if !specifier.contains(['!', '?']) || is_a_file(specifier) {
            return specifier;
        }
        let last = specifier.rsplit('!').find(|part| !part.is_empty()).unwrap_or(specifier);
        last.split('?').next().unwrap_or(last)
    }

    /// A tsconfig whose parent does not parse would lose that one's aliases.
    pub(super) fn broken_tsconfigs(&self) -> Vec<Broken> {
        let tsconfig = self.resolver.node.tsconfig_of(self.file);
        let diagnostics = tsconfig.iter();
        diagnostics.flat_map(|it| it.diagnostics()).filter_map(|it| broken_configuration(&it.error)).collect()
    }

    pub(super) fn leads(&self, import: &JsImport) -> Result<Vec<Lead>, Broken> {
        let specifier = self.plain(&import.specifier);
        let is_typescript = ["ts", "tsx", "cts", "mts", "gts"].contains(&extension(self.file));
        let is_required = import.form == ImportForm::Require;
        let mode = Mode { is_typescript, is_required, is_for_types: import.kind == ImportKind::Type };
        let mut lead = self.lead(specifier, mode)?;
        if matches!(import.form, ImportForm::Amd | ImportForm::Require)
            && self.may_be_an_amd_name(import, &lead, specifier)
        {
            let found =
                self.folders.iter().find_map(|folder| self.file_at(&joined(&folder.path, specifier)?, mode));
            lead = found.filter(|path| path != self.file).map_or(lead, Lead::File);
        }
        Ok(self.in_every_build(lead, specifier, mode))
    }

    /// A `require` inside AMD's `define` names its modules as `define` does.
    fn may_be_an_amd_name(&self, import: &JsImport, lead: &Lead, specifier: &str) -> bool {
        let is_undeclared =
            *lead == Lead::Unknown || matches!(lead, Lead::Package { .. }) && !self.has_a_manifest();
        let is_built_in = nodejs_built_in_modules::is_nodejs_builtin_module(specifier);
        is_undeclared && (import.form == ImportForm::Amd || !is_built_in && specifier.contains('/'))
    }

    pub(super) fn file_at(&self, path: &str, mode: Mode) -> Option<String> {
        self.resolver.node.find(self.file, &format!("/{path}"), mode).ok()
    }

    fn lead(&self, specifier: &str, mode: Mode) -> Result<Lead, Broken> {
        if specifier.contains("/node_modules/") && specifier.starts_with(['.', '/']) {
            return Ok(Lead::Package { installed: None });
        } else if is_relative(specifier) {
            return match self.resolver.node.find(self.file, specifier, mode) {
                Ok(path) => Ok(Lead::File(path)),
                Err(error) if let Some(broken) = broken_configuration(&error) => Err(broken),
                Err(_) => Ok(joined(split(self.file).0, specifier)
                    .map_or(Lead::Package { installed: None }, Lead::Absent)),
            };
        }
        let mut meant = None;
        for (alias, replaced) in
            self.own_aliases().into_iter().filter_map(|it| Some((it, it.apply(specifier)?)))
        {
            match replaced {
                Replacement::Path(path) if let Some(found) = self.file_at(&path, mode) => {
                    return Ok(Lead::File(found));
                }
                Replacement::Path(path) => meant = meant.or(self.is_sound(alias).then_some(path)),
                Replacement::Package(name) => {
                    match self.aliased_again(&name, mode).map_or_else(|| self.bare(&name, None, mode), Ok)? {
                        Lead::Package { .. } => return Ok(Lead::Package { installed: Some(name) }),
                        Lead::Unknown => {}
                        lead => return Ok(lead),
                    }
                }
            }
        }
        self.bare(specifier, meant, mode)
    }

    /// Nuxt lets one alias start from another, as in `~/utils`.
    fn aliased_again(&self, name: &str, mode: Mode) -> Option<Lead> {
        self.first_file(self.own_aliases(), name, mode).map(Lead::File)
    }

    fn first_file<'a>(
        &self,
        aliases: impl IntoIterator<Item = &'a Alias>,
        name: &str,
        mode: Mode,
    ) -> Option<String> {
        aliases.into_iter().find_map(|alias| self.file_at(&alias.apply(name)?.into_path()?, mode))
    }

    /// Those of the rule file, the nearest first, and then those that the file's own package is built with.
    pub(super) fn own_aliases(&self) -> Vec<&Alias> {
        let mut aliases: Vec<&Alias> = self.resolver.aliases.iter().collect();
        aliases.sort_by_key(|alias| {
            let shared = match &alias.replacement {
                Replacement::Path(path) => ancestors(path).find(|outer| below(outer, self.file).is_some()),
                Replacement::Package(_) => None,
            };
            std::cmp::Reverse((alias.key.name().map(str::len), shared.map(str::len)))
        });
        aliases.extend(self.folders[..self.own_folders].iter().flat_map(|folder| &folder.aliases));
        aliases
    }

    /// An alias of something that is not there, and is not generated, was misspelt or misread. It shows nothing.
    fn is_sound(&self, alias: &Alias) -> bool {
        let Replacement::Path(path) = &alias.replacement else { return false };
        let path = without_wildcard(path.split('$').next().unwrap_or(path));
        alias.key.name() != Some("")
            && (self.tree().entry(path).is_some() || self.scan.is_generated(&child(path, "index.js")))
    }

    /// `meant` is where an alias has pointed it, without finding a file.
    fn bare(&self, specifier: &str, meant: Option<String>, mode: Mode) -> Result<Lead, Broken> {
        let outside = Lead::Package { installed: self.installed_as(specifier) };
        if specifier.starts_with('/') && !has_a_scheme(specifier) {
            return Ok(self.served(specifier, meant, mode));
        }
        let member = self.member(specifier);
        if let Some(source) = member
            .and_then(|(folder, rest)| source_of(rest, folder, self.tree()).map(|it| child(folder, &it)))
        {
            return Ok(Lead::File(source));
        }
        match self.resolver.node.find(self.file, specifier, mode) {
            // A declaration that stands in for an installed package only gives that its types.
            Ok(path) if is_a_declaration(&path) && member.is_none() && self.is_declared(specifier) => {
                return Ok(if mode.is_for_types { Lead::File(path) } else { outside });
            }
            Ok(path) => return Ok(Lead::File(path)),
            Err(ResolveError::Builtin { .. } | ResolveError::Ignored(_)) => return Ok(outside),
            Err(error) if let Some(broken) = broken_configuration(&error) => return Err(broken),
            // `#name` may stand for a package.
            Err(ResolveError::NotFound(other))
                if specifier.starts_with('#') && !other.starts_with(['#', '.', '/']) =>
            {
                return Ok(Lead::Package { installed: Some(other) });
            }
            Err(_) => {}
        }
        if let Some((folder, rest)) = member {
            return Ok(self.in_member(folder, rest, mode));
        }
        if has_a_scheme(specifier) || self.is_declared(specifier) {
            return Ok(outside);
        }
        if let Some(path) = self.last_resort(specifier, mode) {
            return Ok(Lead::File(path));
        }
        let meant =
            meant.or_else(|| self.meant_by_tsconfig(specifier)).or_else(|| self.meant_by_manifest(specifier));
        Ok(match meant {
            Some(path) if path.split('/').any(|segment| segment == "node_modules") => outside,
            Some(path) if self.scan.is_scanned(&path) || self.scan.is_generated(&format!("{path}.js")) => {
                Lead::Absent(path)
            }
            _ if self.is_known_elsewhere(specifier) => outside,
            _ => Lead::Unknown,
        })
    }

    /// The folder of the workspace's package that `specifier` names, and the rest of it.
    pub(super) fn member<'a>(&'a self, specifier: &'a str) -> Option<(&'a str, &'a str)> {
        let name = package_of(specifier);
        Some((self.resolver.project.packages.get(name)?, below(name, specifier)?))
    }

    /// For a package whose manifest leads to nothing, as when it is not built.
    fn in_member(&self, folder: &str, rest: &str, mode: Mode) -> Lead {
        let found = self.file_at(&child(folder, &child("src", rest)), mode);
        let holds_no_root = |root: &&String| below(folder, root).is_none();
        let root = self.scan.roots.keys().find(|root| !holds_no_root(root) && !self.scan.is_scanned(folder));
        found.map_or_else(
            || Lead::Absent(joined(root.map_or(folder, String::as_str), rest).unwrap_or(folder.into())),
            Lead::File,
        )
    }

    /// Bundlers read `/src/a` from the project's folder, and a browser from what is served.
    fn served(&self, specifier: &str, meant: Option<String>, mode: Mode) -> Lead {
        let starts = self.folders[..self.own_folders]
            .iter()
            .rev()
            .flat_map(|it| SERVED.map(|name| child(&it.path, name)));
        let paths: Vec<String> = starts.filter_map(|start| joined(&start, specifier)).collect();
        let is_likely =
            |path: &&String| self.scan.is_scanned(path) && self.tree().entry(split(path).0).is_some();
        match paths.iter().find_map(|path| self.file_at(path, mode)) {
            Some(found) => Lead::File(found),
            None if let Some(path) = meant.as_ref().or(paths.iter().find(is_likely)) => {
                Lead::Absent(path.clone())
            }
            None if self.is_declared(specifier)
                || !is_source(specifier) && split(specifier).1.contains('.') =>
            {
                Lead::Package { installed: None }
            }
            None => Lead::Unknown,
        }
    }

    /// The aliases of test runners, of the packages above, and of the tsconfigs that do not include the file.
    fn last_resort(&self, specifier: &str, mode: Mode) -> Option<String> {
        let in_tsconfig = |path: &String| {
            let tsconfig = self.resolver.node.tsconfig_at(path)?;
            let all = [&tsconfig].into_iter().chain(&tsconfig.references_resolved);
            let mut paths = all.flat_map(|it| it.resolve_path_alias_or_base_url(specifier));
            paths.find_map(|path| self.file_at(&from_top(&path), mode))
        };
        self.folders.iter().find_map(|folder| {
            let aliased = self.first_file(folder.aliases.iter().chain(&folder.last_resorts), specifier, mode);
            aliased.or_else(|| folder.tsconfigs.iter().find_map(in_tsconfig))
        })
    }

    /// Where the file's tsconfig points a name. One that is only looked for in a folder must start with a folder there.
    pub(super) fn meant_by_tsconfig(&self, specifier: &str) -> Option<String> {
        let tsconfig = self.resolver.node.tsconfig_of(self.file)?;
        let path = from_top(tsconfig.resolve_path_alias_or_base_url(specifier).first()?);
        let is_named = |key: &String| match key.split_once('*') {
            Some((start, _)) => !start.is_empty() && specifier.starts_with(start),
            None => key == specifier,
        };
        let is_an_alias = tsconfig.compiler_options.paths.iter().any(|paths| paths.keys().any(is_named));
        let starts_with_a_folder = || {
            let (first, _) = specifier.split_once('/')?;
            self.tree().entry(&format!("{}{first}", path.strip_suffix(specifier)?))
        };
        (is_an_alias || starts_with_a_folder().is_some()).then_some(path)
    }

    /// Where the `imports` of the package's manifest point a `#name`.
    pub(super) fn meant_by_manifest(&self, specifier: &str) -> Option<String> {
        let package = self.package();
        let targets = targets(&package.manifest["imports"], specifier, &[]);
        joined(&package.path, targets.iter().rfind(|path| path.starts_with('.'))?)
    }

    /// The folder of the file's own manifest, or else the top.
    pub(super) fn package(&self) -> &FolderConfig {
        &self.folders[self.own_folders - 1]
    }

    fn has_a_manifest(&self) -> bool {
        self.folders.iter().any(|folder| folder.has_a_manifest)
    }

    /// Whether the rule file, a manifest above the file, or a framework there knows the name.
    fn is_declared(&self, specifier: &str) -> bool {
        let names = package_names(specifier);
        let knows = |folder: &Arc<FolderConfig>| {
            names.iter().any(|name| folder.dependencies.contains_key(name))
                || folder.supplied.iter().any(|start| starts_with(specifier, start))
        };
        self.scan.code.external.iter().any(|start| starts_with(specifier, start))
            || self.folders.iter().any(knows)
    }

    /// Whether it is installed for something else, or nothing says which packages there are.
    fn is_known_elsewhere(&self, specifier: &str) -> bool {
        let could_be_a_package =
            specifier.starts_with(|c: char| c.is_alphanumeric() || c == '@') && !specifier.starts_with("@/");
        let names = package_names(specifier);
        let members = || self.resolver.project.packages.values().map(|path| self.resolver.folder(path));
        could_be_a_package
            && (!self.has_a_manifest()
                || members().any(|member| names.iter().any(|name| member.dependencies.contains_key(name)))
                || self.folders.iter().any(|folder| names.iter().any(|name| folder.locks(self.tree(), name))))
    }

    /// `axios` for `npm:axios@1`, and for a name whose version is that.
    fn installed_as(&self, specifier: &str) -> Option<String> {
        let name = package_of(specifier);
        let version = self.folders.iter().find_map(|folder| folder.dependencies.get(name));
        let (source, rest) = version.map_or((specifier, ""), |version| (version, &specifier[name.len()..]));
        let real = source.strip_prefix("npm:").or(source.strip_prefix("jsr:"))?;
        let end = real.rfind('@').filter(|&at| at > 0).unwrap_or(real.len());
        Some(without_node_scheme(&format!("{}{rest}", &real[..end])).into())
    }

    /// The folders that `/` may stand for.
    pub(super) fn project_folders(&self) -> impl Iterator<Item = &str> {
        self.folders[..self.own_folders].iter().rev().map(|folder| folder.path.as_str())
    }
}

/// The package of `specifier`, and the one that holds its types.
pub(super) fn package_names(specifier: &str) -> [String; 2] {
    let name = package_of(specifier);
    [name.into(), format!("@types/{}", name.trim_start_matches('@').replace('/', "__"))]
}
