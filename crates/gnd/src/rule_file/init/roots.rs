//! The paths to scan for each language. They are written to hold tomorrow's packages too.

use std::collections::BTreeSet;
use std::path::Path;

use gnd_rules::rule_file::Language;
use gnd_sources::store::path::{ancestors, child, split};

use super::survey::{FOREIGN, portable};

/// Packages of these names are about the product, not part of it.
pub(super) const AUXILIARY: [&str; 8] =
    ["tests", "test", "docs", "doc", "examples", "scripts", "benchmarks", "tools"];
/// Frameworks keep code in these, beside `src`.
const BESIDE_SRC: [&str; 6] = ["app", "components", "lib", "pages", "server", "shared"];
/// Enough for `packages/group/name/src/name/__init__.py`.
const DEPTH: usize = 6;

pub(super) struct Roots {
    pub(super) paths: Vec<String>,
    /// The globs of the folders that hold packages, even where `paths` is the whole project.
    pub(super) globs: Vec<String>,
}

/// The folders that hold a file of one of these names.
fn marked(folder: &Path, markers: &[&str]) -> BTreeSet<String> {
    let is_own =
        |entry: &ignore::DirEntry| !AUXILIARY.iter().chain(&FOREIGN).any(|name| entry.file_name() == *name);
    let mut walk = ignore::WalkBuilder::new(folder);
    walk.require_git(false).parents(false).git_global(false).max_depth(Some(DEPTH)).filter_entry(is_own);
    let files = walk.build().flatten().filter(|entry| markers.iter().any(|name| entry.file_name() == *name));
    files.filter_map(|entry| portable(entry.path().parent()?, folder)).collect()
}

/// Those that lie in no other, apart from the project's own folder.
fn outermost(folders: &BTreeSet<String>) -> Vec<&str> {
    let is_inner =
        |own: &str| ancestors(own).skip(1).any(|outer| !outer.is_empty() && folders.contains(outer));
    folders.iter().map(String::as_str).filter(|own| !own.is_empty() && !is_inner(own)).collect()
}

impl Roots {
    pub(super) fn find(folder: &Path, language: Language) -> Self {
        let markers: &[&str] = match language {
            Language::Python => &["pyproject.toml", "setup.py"],
            Language::JavaScript => &["package.json", "deno.json"],
            Language::Rust => &["Cargo.toml"],
        };
        let packages =
            if language == Language::Python { marked(folder, &["__init__.py"]) } else { BTreeSet::new() };
        let mut projects = marked(folder, markers);
        // A template inside a package is no project of the workspace.
        projects.retain(|project| ancestors(project).skip(1).all(|outer| !packages.contains(outer)));
        let (at_the_top, nested): (Vec<&str>, Vec<&str>) =
            outermost(&projects).into_iter().partition(|it| !it.contains('/'));
        let globs: BTreeSet<String> = nested.iter().map(|project| child(split(project).0, "*")).collect();
        let has_src = |project: &str| folder.join(project).join("src").is_dir();
        let sources = |project: &str| {
            let is_all_in_src =
                has_src(project) && BESIDE_SRC.iter().all(|name| !folder.join(project).join(name).is_dir());
            if is_all_in_src { child(project, "src") } else { project.into() }
        };
        let own: Vec<String> = match language {
            _ if at_the_top.len() > 1 => vec![String::new()],
            Language::Rust if projects.contains("") => vec![String::new()],
            Language::Rust => at_the_top.iter().map(|&project| project.into()).collect(),
            Language::JavaScript => {
                let is_a_package = projects.contains("") && (projects.len() == 1 || has_src(""));
                at_the_top.into_iter().chain(is_a_package.then_some("")).map(sources).collect()
            }
            Language::Python => {
                let is_in_a_member = |path: &&str| ancestors(path).any(|outer| nested.contains(&outer));
                let mut own: Vec<&str> =
                    outermost(&packages).into_iter().filter(|it| !is_in_a_member(it)).collect();
                own.extend(packages.contains("").then_some(""));
                let in_src =
                    at_the_top.into_iter().chain([""]).filter(|it| projects.contains(*it) && has_src(it));
                own.iter()
                    .map(|package| python_root(package, &own))
                    .chain(in_src.map(|it| child(it, "src")))
                    .collect()
            }
        };
        let all: BTreeSet<String> = own.into_iter().chain(globs.iter().cloned()).collect();
        let paths = match all.contains("") {
            true => vec![".".into()],
            false => outermost(&all).into_iter().map(Into::into).collect(),
        };
        Self { paths, globs: globs.into_iter().collect() }
    }
}

/// A package, or else its folder if that is meant to hold several.
fn python_root(package: &str, all: &[&str]) -> String {
    let folder = split(package).0;
    let src = ancestors(folder).find(|outer| split(outer).1 == "src");
    match src {
        Some(src) => src.into(),
        None if all.iter().filter(|other| split(other).0 == folder).count() > 1 => folder.into(),
        None => package.into(),
    }
}
