//! The paths to scan for each language. They are written to hold tomorrow's packages too.

use std::collections::BTreeSet;
use std::path::Path;

use gnd_facts::Language;
use gnd_sources::store::path::{ancestors, below, child, split};

use super::survey::{FOREIGN, portable};

/// Packages of these names are about the product, not part of it.
pub(super) const AUXILIARY: [&str; 8] =
    ["tests", "test", "docs", "doc", "examples", "scripts", "benchmarks", "tools"];
/// Frameworks keep code in these, beside `src`.
const BESIDE_SRC: [&str; 6] = ["app", "components", "lib", "pages", "server", "shared"];
/// What is in these is about the product too, unless a manifest makes a package of it.
const AROUND: [&str; 13] = [
    "__mocks__",
    "__tests__",
    "build",
    "config",
    "cypress",
    "dist",
    "e2e",
    "example",
    "mock",
    "public",
    "static",
    "tools",
    "vendor",
];
const SCRIPTS: [&str; 9] = ["js", "jsx", "mjs", "cjs", "ts", "tsx", "vue", "svelte", "astro"];
/// What an application's first file is called.
const ENTRIES: [&str; 5] = ["App", "app", "index", "main", "server"];
/// Enough for `packages/group/name/src/name/__init__.py`.
const DEPTH: usize = 6;

pub(super) struct Roots {
    pub(super) paths: Vec<String>,
    /// The globs of the folders that hold packages, even where `paths` is the whole project.
    pub(super) globs: Vec<String>,
}

/// The files that are the product's, as far down as [`DEPTH`].
fn files(folder: &Path) -> Vec<String> {
    // A workspace may well have members among its tools.
    let is_skipped = |name: &&&str| **name != "tools";
    let is_own = move |entry: &ignore::DirEntry| {
        !AUXILIARY.iter().filter(is_skipped).chain(&FOREIGN).any(|name| entry.file_name() == *name)
    };
    let mut walk = ignore::WalkBuilder::new(folder);
    walk.require_git(false).parents(false).git_global(false).max_depth(Some(DEPTH)).filter_entry(is_own);
    walk.build().flatten().filter_map(|entry| portable(entry.path(), folder)).collect()
}

/// The folders that hold a file of one of these names.
fn marked(files: &[String], markers: &[&str]) -> BTreeSet<String> {
    let named = files.iter().map(|path| split(path)).filter(|(_, name)| markers.contains(name));
    named.map(|(folder, _)| folder.into()).collect()
}

/// The folder to scan for a file that `paths` leave out, if it looks like a part of the product.
fn left_out<'f>(file: &'f str, paths: &BTreeSet<String>, language: &Language) -> Option<&'f str> {
    let (folder, name) = split(file);
    let (stem, extension) = name.rsplit_once('.')?;
    let is_covered =
        |outer: &str| paths.contains(outer) || outer != folder && paths.contains(&child(outer, "*"));
    let holds_a_path =
        |outer: &&str| outer.is_empty() || paths.iter().any(|path| below(outer, path).is_some());
    let is_the_products =
        !ancestors(folder).any(|outer| is_covered(outer) || AROUND.contains(&split(outer).1));
    let outermost = ancestors(folder).take_while(|outer| !holds_a_path(outer)).last();
    match language.key {
        _ if !is_the_products => None,
        // What lies directly in a project's own folder is mostly configuration.
        "javascript" if SCRIPTS.contains(&extension) => {
            outermost.or(ENTRIES.contains(&stem).then_some(folder))
        }
        "python" if extension == "py" => outermost.or(paths.is_empty().then_some(folder)),
        _ => None,
    }
}

/// Those that lie in no other, apart from the project's own folder.
fn outermost(folders: &BTreeSet<String>) -> Vec<&str> {
    let is_inner =
        |own: &str| ancestors(own).skip(1).any(|outer| !outer.is_empty() && folders.contains(outer));
    folders.iter().map(String::as_str).filter(|own| !own.is_empty() && !is_inner(own)).collect()
}

impl Roots {
    /// A language that `is_alone` needs no manifest.
    pub(super) fn find(folder: &Path, language: &Language, is_alone: bool) -> Self {
        let files = files(folder);
        let packages =
            if language.key == "python" { marked(&files, &["__init__.py"]) } else { BTreeSet::new() };
        let mut projects = marked(&files, language.manifests);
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
        let own: Vec<String> = match language.key {
            _ if at_the_top.len() > 1 => vec![String::new()],
            "javascript" => {
                let is_a_package = projects.contains("") && (projects.len() == 1 || has_src(""));
                at_the_top.into_iter().chain(is_a_package.then_some("")).map(sources).collect()
            }
            "python" => {
                let is_in_a_member = |path: &&str| ancestors(path).any(|outer| nested.contains(&outer));
                let mut own: Vec<&str> =
                    outermost(&packages).into_iter().filter(|it| !is_in_a_member(it)).collect();
                own.extend(packages.contains("").then_some(""));
                let in_src =
                    at_the_top.into_iter().chain([""]).filter(|it| projects.contains(*it) && has_src(it));
                let roots = own.iter().map(|package| python_root(package, &own));
                roots.chain(in_src.map(|it| child(it, "src"))).collect()
            }
            _ if projects.contains("") => vec![String::new()],
            _ => at_the_top.iter().map(|&project| project.into()).collect(),
        };
        let mut all: BTreeSet<String> = own.into_iter().chain(globs.iter().cloned()).collect();
        // Without a manifest, the scripts of a project in another language are its assets.
        let is_used = !all.is_empty() || !projects.is_empty() || is_alone;
        let others: Vec<&str> =
            files.iter().filter(|_| is_used).filter_map(|file| left_out(file, &all, language)).collect();
        all.extend(others.into_iter().map(Into::into));
        let paths = match all.contains("") {
            true => vec![".".into()],
            false => outermost(&all).into_iter().map(Into::into).collect(),
        };
        Self { paths, globs: globs.into_iter().collect() }
    }
}

/// The folder of the Python package with this dotted name, or its file. The nearest to the top is taken.
pub(super) fn python_package(folder: &Path, name: &str) -> Option<String> {
    let path = name.replace('.', "/");
    let usual = ["", "src/"].map(|start| format!("{start}{path}"));
    let files = files(folder);
    let is_a_package = |it: &String| folder.join(it).join("__init__.py").is_file();
    let holds_code =
        |it: &String| files.iter().any(|file| file.ends_with(".py") && below(it, file).is_some());
    let others = files
        .iter()
        .flat_map(|file| ancestors(file))
        .filter(|it| it.ends_with(&format!("/{path}")))
        .map(String::from);
    let all = Vec::from_iter(usual.into_iter().chain(BTreeSet::from_iter(others)));
    let nearest = |is_fit: &dyn Fn(&String) -> bool| {
        all.iter().filter(|it| is_fit(it)).min_by_key(|it| it.matches('/').count()).cloned()
    };
    nearest(&is_a_package).or_else(|| nearest(&holds_code))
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
