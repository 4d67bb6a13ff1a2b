//! The table of languages. Each has a folder, and a Cargo feature with the name of its key.

use gnd_facts::Language;

use crate::scan::CodeScan;

/// Fills the graph of a scan.
pub(crate) type Parser = fn(&mut CodeScan<'_>);

macro_rules! parser {
    ($feature:literal, $module:ident) => {{
        #[cfg(feature = $feature)]
        let parser: Option<Parser> = Some(crate::$module::scan);
        #[cfg(not(feature = $feature))]
        let parser = None;
        parser
    }};
}

const USUAL: Language = Language {
    key: "",
    description: "",
    separator: ".",
    manifests: &[],
    root_help: "name a folder, from the rule file's folder, and check `exclude` and `.gitignore`",
    has_aliases: false,
    has_parents: true,
    has_domains: false,
    could_be_a_package: |pattern| is_spelt_with("_.*", pattern),
    canonical: |name| name,
};

pub(crate) static LANGUAGES: &[(Language, Option<Parser>)] = &[
    (
        Language {
            key: "python",
            description: "The import graph of Python packages, or of folders that hold them. Each path may be a glob.",
            manifests: &["pyproject.toml", "setup.py", "requirements.txt"],
            ..USUAL
        },
        parser!("python", python),
    ),
    (
        Language {
            key: "javascript",
            description: "The import graph of the JavaScript and TypeScript in some folders. Each path may be a glob.",
            separator: "/",
            manifests: &["package.json", "deno.json", "project.json"],
            has_aliases: true,
            has_parents: false,
            could_be_a_package: |pattern| {
                let is_named = pattern.starts_with(|c: char| c.is_alphanumeric() || c == '@');
                is_named && !pattern.starts_with("@/") && is_spelt_with("@/_-.*:", pattern)
            },
            canonical: without_node_scheme,
            ..USUAL
        },
        parser!("javascript", javascript),
    ),
    (
        Language {
            key: "rust",
            description: "The import graph of Cargo workspaces or packages. Each path may be a glob.",
            separator: "::",
            manifests: &["Cargo.toml"],
            root_help: "name a folder with a Cargo.toml, from the rule file's folder",
            could_be_a_package: |pattern| is_spelt_with("_*:", pattern),
            ..USUAL
        },
        parser!("rust", rust),
    ),
    (
        Language {
            key: "go",
            description: "The import graph of the Go packages in some folders, which may hold several modules. Each path may be a glob.",
            separator: "/",
            manifests: &["go.mod", "go.work"],
            root_help: "name a folder of a Go module, from the rule file's folder, such as `.`; it stands for all below it",
            has_parents: false,
            has_domains: true,
            could_be_a_package: |pattern| pattern.split('/').next().is_some_and(|host| host.contains('.')),
            ..USUAL
        },
        parser!("go", go),
    ),
    (
        Language {
            key: "java",
            description: "The graph of the Java classes in Maven or Gradle projects, or in source folders. Each path may be a glob.",
            manifests: &[
                "pom.xml",
                "build.gradle",
                "build.gradle.kts",
                "settings.gradle",
                "settings.gradle.kts",
            ],
            has_domains: true,
            ..USUAL
        },
        parser!("java", java),
    ),
];

/// Also those that were compiled out, which can then name their feature.
pub fn languages() -> Vec<&'static Language> {
    LANGUAGES.iter().map(|(language, _)| language).collect()
}

fn is_spelt_with(marks: &str, pattern: &str) -> bool {
    pattern.chars().all(|c| c.is_alphanumeric() || marks.contains(c))
}

pub(crate) fn without_node_scheme(name: &str) -> &str {
    const ONLY_WITH_SCHEME: [&str; 5] = ["test", "test/reporters", "sqlite", "sea", "quic"];
    name.strip_prefix("node:")
        .filter(|bare| !bare.is_empty() && !ONLY_WITH_SCHEME.contains(bare))
        .unwrap_or(name)
}
