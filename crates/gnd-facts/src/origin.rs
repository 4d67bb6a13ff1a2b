//! Where facts come from.

use globset::{Glob, GlobBuilder, GlobSet};
use gnd_core::Span;

use crate::Pattern;

#[derive(Clone, Debug, Default)]
pub enum FactsOrigin {
    #[default]
    Files,
    Database(Database),
    Code(Code),
}

/// The databases and languages that a rule file may name. Their own crates list them.
pub struct Origins {
    pub engines: Vec<&'static Engine>,
    pub languages: Vec<&'static Language>,
}

/// A kind of database.
#[derive(Debug, PartialEq, Eq, Hash)]
pub struct Engine {
    /// Its key in the rule file, and what the schema says of that.
    pub key: &'static str,
    pub description: &'static str,
    pub name: &'static str,
    pub kind: EngineKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum EngineKind {
    Server,
    /// It runs inside gnd, and so can also run a query of facts that are elsewhere.
    Embedded,
    /// It stands for any database that has a driver.
    Drivers,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Database {
    pub engine: &'static Engine,
    /// A URL or a path, or `$NAME`.
    pub address: String,
    pub driver: Option<String>,
    /// For DuckDB, the statements that prepare each session.
    pub setup: Vec<String>,
}

impl Database {
    /// An empty database that lasts for one run, and is given the facts that its queries read.
    pub fn scratch(engine: &'static Engine) -> Self {
        Self { engine, address: String::new(), driver: None, setup: Vec::new() }
    }

    /// The environment variable that an address such as `$NAME` stands for.
    pub fn variable_in(address: &str) -> Option<&str> {
        Some(address.strip_prefix('$')?.trim_matches(['{', '}']))
    }

    /// Anything else could be a path, and loading a library runs its code.
    pub fn names_a_driver(name: &str) -> bool {
        !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || "_-".contains(c))
    }

    pub fn is_scratch(&self) -> bool {
        self.address.is_empty() && self.engine.kind == EngineKind::Embedded
    }
}

#[derive(Debug)]
pub struct Language {
    /// Its key in the rule file, and what the schema says of that.
    pub key: &'static str,
    pub description: &'static str,
    /// What parts the segments of its modules' names.
    pub separator: &'static str,
    /// The files that make a folder a project, for `gnd init`.
    pub manifests: &'static [&'static str],
    /// What to do about a scanned path that holds no source file.
    pub root_help: &'static str,
    /// Whether the settings `alias` and `external` apply.
    pub has_aliases: bool,
    /// Whether a module is in use once any module below it is.
    pub has_parents: bool,
    /// Whether names start with a domain, such as `github.com` or `org`.
    pub has_domains: bool,
    /// Whether a pattern could name a package outside the scanned code.
    pub could_be_a_package: fn(&str) -> bool,
    /// The one name of a module that code may spell in two ways, as `fs` and `node:fs`.
    pub canonical: fn(&str) -> &str,
}

#[derive(Clone, Debug)]
pub struct Code {
    pub language: &'static Language,
    /// Paths or globs.
    pub roots: Vec<(String, Span)>,
    pub exclude: GlobSet,
    /// Names that imports start with, each with the paths that it stands for.
    pub aliases: Vec<(String, Vec<String>)>,
    /// The packages that are known without a manifest. A `*` in one is any text.
    pub external: Vec<String>,
    /// Those of the rules on it. They tell a move that renames a layer from one that enters it.
    pub patterns: Vec<Pattern>,
    /// Whether the rule file reads `specifier`. An edge then has a row for each way in which it is written.
    pub has_each_specifier: bool,
}

impl Code {
    pub const COLUMNS: [&str; 8] =
        ["from", "to", "kind", "external", "file", "line", "specifier", "dependency"];
    pub const DEPENDENCIES: [&str; 7] =
        ["builtin", "runtime", "peer", "optional", "dev", "undeclared", "missing"];
    /// The columns that tell two edges apart.
    pub const IDENTITY: [&str; 3] = ["from", "to", "kind"];

    /// The code at `roots`, without settings.
    pub fn at(language: &'static Language, roots: &[String]) -> Self {
        let roots = roots.iter().map(|root| (root.clone(), Span::default())).collect();
        let exclude = GlobSet::empty();
        Self {
            language,
            roots,
            exclude,
            aliases: Vec::new(),
            external: Vec::new(),
            patterns: Vec::new(),
            has_each_specifier: false,
        }
    }

    /// The same, without what the valid ones of `exclude` match.
    pub fn without(self, exclude: &[String]) -> Self {
        let globs = exclude.iter().filter_map(|glob| Self::excluding(glob)).flatten();
        Self { exclude: GlobSet::new(globs).unwrap_or_default(), ..self }
    }

    /// What one entry of `exclude` matches: a path, and all below it.
    pub fn excluding(glob: &str) -> Option<[Glob; 2]> {
        let plain = Some(glob.trim_end_matches('/')).filter(|glob| !glob.starts_with('!'))?;
        // As in `.gitignore`, a name without a `/` is left out at any depth.
        let plain = match plain.contains('/') {
            true => plain.trim_start_matches("./").trim_start_matches('/').into(),
            false => format!("**/{plain}"),
        };
        let build = |text: &str| GlobBuilder::new(text).literal_separator(true).build().ok();
        Some([build(&format!("{plain}/**"))?, build(&plain)?])
    }
}
