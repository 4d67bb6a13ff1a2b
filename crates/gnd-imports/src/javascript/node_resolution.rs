//! Finds the files that a name leads to by the rules of Node and `tsc`.

use std::sync::Arc;

use gnd_core::ErrorCode;
use gnd_facts::SourceError;
use oxc_resolver::{ResolveError, ResolveOptions, ResolverGeneric, TsConfig, TsconfigDiscovery};

use super::files::{Files, Project, absolute, from_top};
use super::{COMPONENTS, SCRIPTS};

/// A configuration file that cannot be read.
pub(super) type Broken = (String, SourceError);

pub(super) fn invalid(line: usize, cause: &str) -> SourceError {
    let cause = cause.split(" at line ").next().unwrap_or_default();
    let message = format!("this file does not parse, so imports cannot be resolved: {cause}");
    SourceError::new(ErrorCode::ImportsUnparsed, message, "mend it").at(line as u32)
}

/// What decides which of several files is found.
#[derive(Clone, Copy)]
pub(super) struct Mode {
    pub(super) is_typescript: bool,
    pub(super) is_required: bool,
    pub(super) is_for_types: bool,
}

pub(super) struct NodeResolution {
    /// By the [position](Mode::position) of their mode.
    resolvers: Vec<ResolverGeneric<Files>>,
}

impl Mode {
    fn position(self) -> usize {
        let flags = [self.is_typescript, self.is_required, self.is_for_types];
        flags.into_iter().enumerate().map(|(bit, is_set)| usize::from(is_set) << bit).sum()
    }

    fn at(position: usize) -> Self {
        let [is_typescript, is_required, is_for_types] = [0, 1, 2].map(|bit| position >> bit & 1 == 1);
        Self { is_typescript, is_required, is_for_types }
    }

    fn options(self) -> ResolveOptions {
        let texts = |groups: &[&[&str]]| groups.concat().into_iter().map(str::to_owned).collect::<Vec<_>>();
        // A declaration is a file of its own only to an import of types. Any other loads the code beside it.
        let for_types = |names: &'static [&'static str]| if self.is_for_types { names } else { &[] };
        let ordered = |plain: &[&str], typed: &[&str], declarations| match self.is_typescript {
            true => texts(&[typed, for_types(declarations), plain]),
            false => texts(&[plain, typed, for_types(declarations)]),
        };
        let (plain, typed) = SCRIPTS.split_at(4);
        let form = if self.is_required { "require" } else { "import" };
        ResolveOptions {
            tsconfig: Some(TsconfigDiscovery::Auto),
            extensions: [ordered(plain, typed, &[".d.ts"]), texts(&[&[".json", ".node"], &COMPONENTS])]
                .concat(),
            // TypeScript names the file that it will be compiled to, and prefers the source if both are there.
            extension_alias: vec![
                (".js".into(), ordered(&[".js"], &[".ts", ".tsx", ".jsx"], &[".d.ts"])),
                (".jsx".into(), ordered(&[".jsx"], &[".tsx"], &[".d.ts"])),
                (".mjs".into(), ordered(&[".mjs"], &[".mts"], &[".d.mts"])),
                (".cjs".into(), ordered(&[".cjs"], &[".cts"], &[".d.cts"])),
            ],
            condition_names: texts(&[&["source", form, "development", "node"], for_types(&["types"])]),
            main_fields: texts(&[&["source", "main", "module"], for_types(&["types", "typings"])]),
            builtin_modules: true,
            node_path: false,
            ..ResolveOptions::default()
        }
    }
}

impl NodeResolution {
    pub(super) fn new(project: &Arc<Project>) -> Self {
        let first =
            ResolverGeneric::new_with_file_system(Files(Some(project.clone())), Mode::at(0).options());
        let resolvers = (0..8).map(|position| first.clone_with_options(Mode::at(position).options()));
        Self { resolvers: resolvers.collect() }
    }

    /// The path from the top that `specifier` in `file` leads to. Code and its declaration each stand in for the other.
    pub(super) fn find(&self, file: &str, specifier: &str, mode: Mode) -> Result<String, ResolveError> {
        let find = |mode: Mode| self.resolvers[mode.position()].resolve_file(absolute(file), specifier);
        let found = find(mode).or_else(|_| find(Mode { is_for_types: !mode.is_for_types, ..mode }));
        found.map(|found| from_top(found.path()))
    }

    /// The one that the compiler would read `file` under.
    pub(super) fn tsconfig_of(&self, file: &str) -> Option<Arc<TsConfig>> {
        self.resolvers[0].find_tsconfig(absolute(file)).ok()?
    }

    pub(super) fn tsconfig_at(&self, path: &str) -> Option<Arc<TsConfig>> {
        self.resolvers[0].resolve_tsconfig(absolute(path)).ok()
    }
}

/// `None` if the error is about an import. A configuration that is not there may only be waiting to be installed.
pub(super) fn broken_configuration(error: &ResolveError) -> Option<Broken> {
    let whole = |path: &std::path::Path, cause| Some((from_top(path), invalid(1, cause)));
    match error {
        ResolveError::Json(error) => Some((from_top(&error.path), invalid(error.line, &error.message))),
        ResolveError::TsconfigLoadFailed { path, source } => {
            broken_configuration(source).or_else(|| whole(path, "it cannot be loaded"))
        }
        ResolveError::TsconfigSelfReference(path) => whole(path, "it refers to itself"),
        ResolveError::TsconfigCircularExtend(cycle) => whole(cycle.paths().first()?, "it extends itself"),
        _ => None,
    }
}
