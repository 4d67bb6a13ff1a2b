//! A Cargo package, from its manifest alone.

use gnd_sources::store::path::{ancestors, below, child, joined, split};
use toml::{Table, Value};

use crate::scan::{CodeScan, unparsed};
use crate::{Dependency, ImportKind};
use gnd_sources::code::LineIndex;

pub(super) const MANIFEST: &str = "Cargo.toml";

pub(super) struct Package {
    /// As code would spell it.
    pub(super) name: String,
    pub(super) folder: String,
    pub(super) is_2015: bool,
    /// Each is a crate's name and its root file.
    pub(super) library: Option<(String, String)>,
    pub(super) binaries: Vec<(String, String)>,
    pub(super) dependencies: Vec<CargoDependency>,
    /// The files and folders of its tests, examples, benches and build script.
    auxiliary: Vec<String>,
}

pub(super) struct CargoDependency {
    /// Both as code would spell them.
    pub(super) package: String,
    pub(super) renamed_to: Option<String>,
    pub(super) folder: Option<String>,
    pub(super) kind: ImportKind,
    pub(super) sort: Dependency,
    pub(super) line: u32,
}

impl Package {
    pub(super) fn manifest(&self) -> String {
        child(&self.folder, MANIFEST)
    }

    /// How it declares the crate that an outside path starts with.
    pub(super) fn dependency(&self, path: &str) -> Dependency {
        let library = path.split("::").next().unwrap_or(path);
        // A package may give its library another name, as `md-5` does `md5`.
        let is_of = |package: &str| {
            package == library || package.replace('_', "").contains(&library.replace('_', ""))
        };
        let sorts = |is_it: &dyn Fn(&str) -> bool| {
            self.dependencies.iter().filter(|it| is_it(&it.package)).map(|it| it.sort).min()
        };
        let built_in = || super::lookup::STANDARD.contains(&library).then_some(Dependency::Builtin);
        sorts(&|package| package == library)
            .or_else(built_in)
            .or_else(|| sorts(&is_of))
            .unwrap_or(Dependency::Undeclared)
    }

    pub(super) fn is_auxiliary(&self, path: &str) -> bool {
        self.auxiliary.iter().any(|outer| below(outer, path).is_some())
    }
}

pub(super) fn read(scan: &mut CodeScan<'_>, folder: &str) -> Option<(Value, String)> {
    let path = Some(child(folder, MANIFEST)).filter(|path| scan.tree.is_file(path))?;
    let parsed = scan.tree.text(&path).and_then(|text| match text.parse::<Table>() {
        Ok(table) => Ok((Value::Table(table), text)),
        Err(error) => Err(unparsed(
            LineIndex::new(text.as_bytes()).at(error.span().map_or(0, |span| span.start)),
            error.message(),
        )),
    });
    parsed.map_err(|cause| scan.fail(&path, cause)).ok()
}

fn at<'v>(value: &'v Value, keys: &[&str]) -> Option<&'v Value> {
    keys.iter().try_fold(value, |value, key| value.get(key))
}

pub(super) fn texts<'v>(value: &'v Value, keys: &[&str]) -> impl Iterator<Item = &'v str> + use<'v> {
    at(value, keys).and_then(Value::as_array).into_iter().flatten().filter_map(Value::as_str)
}

pub(super) fn package(scan: &mut CodeScan<'_>, folder: String) -> Option<Package> {
    let (manifest, text) = read(scan, &folder)?;
    let name = at(&manifest, &["package", "name"])?.as_str()?;
    let workspace = ancestors(&folder).find_map(|outer| {
        read(scan, outer).filter(|(it, _)| it.get("workspace").is_some()).map(|(it, _)| (outer, it))
    });
    let (tree, identifier) = (&scan.tree, |name: &str| name.replace('-', "_"));
    let file = |path: &str| joined(&folder, path).filter(|path| tree.is_file(path));
    let setting = |table: Option<&Value>, key: &str| table?.get(key)?.as_str().map(str::to_owned);

    let library = file(&setting(manifest.get("lib"), "path").unwrap_or("src/lib.rs".into()));
    let library =
        library.map(|path| (identifier(&setting(manifest.get("lib"), "name").unwrap_or(name.into())), path));
    let usual =
        |bin: &str| file(&format!("src/bin/{bin}.rs")).or_else(|| file(&format!("src/bin/{bin}/main.rs")));
    let declared = manifest.get("bin").and_then(Value::as_array).into_iter().flatten().filter_map(|bin| {
        let bin_name = setting(Some(bin), "name")?;
        let source = setting(Some(bin), "path")
            .map_or_else(|| usual(&bin_name).or_else(|| file("src/main.rs")), |path| file(&path))?;
        Some((identifier(&bin_name), source))
    });
    let mut binaries: Vec<(String, String)> = declared.collect();
    if at(&manifest, &["package", "autobins"]).and_then(Value::as_bool) != Some(false) {
        let listed = tree.folder(&child(&folder, "src/bin"));
        let stems = listed.entries.keys().map(|entry| entry.trim_end_matches(".rs"));
        let found = stems.filter_map(|bin| Some((identifier(bin), usual(bin)?)));
        for found in file("src/main.rs").map(|path| (identifier(name), path)).into_iter().chain(found) {
            binaries.extend(
                binaries.iter().all(|known| known.0 != found.0 && known.1 != found.1).then_some(found),
            );
        }
    }

    let platforms = manifest.get("target").and_then(Value::as_table).into_iter().flat_map(Table::values);
    let mut dependencies = Vec::new();
    for section in [&manifest].into_iter().chain(platforms) {
        for (list, kind) in [
            ("dependencies", ImportKind::Top),
            ("build-dependencies", ImportKind::Top),
            ("dev-dependencies", ImportKind::Test),
        ] {
            for (key, own) in section
                .get(list)
                .or(section.get(list.replace('-', "_")))
                .and_then(Value::as_table)
                .into_iter()
                .flatten()
            {
                let inherited = workspace.as_ref().filter(|_| own.get("workspace").is_some());
                let (base, details) = inherited
                    .and_then(|(base, workspace)| {
                        Some((*base, at(workspace, &["workspace", "dependencies", key])?))
                    })
                    .unwrap_or((&folder, own));
                let package = setting(Some(details), "package");
                let patched = || {
                    workspace.as_ref().and_then(|(base, top)| {
                        let mut sources = top.get("patch")?.as_table()?.values();
                        let name = package.as_ref().unwrap_or(key);
                        joined(base, sources.find_map(|source| at(source, &[name, "path"]))?.as_str()?)
                    })
                };
                let folder = setting(Some(details), "path").map_or_else(patched, |path| joined(base, &path));
                let sort = match kind {
                    ImportKind::Test => Dependency::Dev,
                    _ if own.get("optional").and_then(Value::as_bool) == Some(true) => Dependency::Optional,
                    _ => Dependency::Runtime,
                };
                dependencies.push(CargoDependency {
                    sort,
                    package: identifier(package.as_ref().unwrap_or(key)),
                    renamed_to: package.as_ref().map(|_| identifier(key)),
                    folder,
                    kind,
                    line: line_of(&text, list, key),
                });
            }
        }
    }
    let inherited = || at(&workspace.as_ref()?.1, &["workspace", "package", "edition"])?.as_str();
    let is_2015 = at(&manifest, &["package", "edition"])
        .is_none_or(|edition| edition.as_str().or_else(inherited) == Some("2015"));
    let auxiliary = auxiliary(&manifest, &folder);
    Some(Package { name: identifier(name), is_2015, library, binaries, dependencies, auxiliary, folder })
}

fn auxiliary(manifest: &Value, folder: &str) -> Vec<String> {
    let targets =
        ["test", "example", "bench"].iter().filter_map(|list| manifest.get(list)?.as_array()).flatten();
    let files = targets.filter_map(|target| target.get("path")).chain(at(manifest, &["package", "build"]));
    // A target with a folder of its own has its modules there.
    let own = files.filter_map(Value::as_str).map(|path| match split(path) {
        (outer, "main.rs" | "mod.rs") if outer.contains('/') => outer,
        _ => path,
    });
    own.chain(["tests", "examples", "benches"]).filter_map(|path| joined(folder, path)).collect()
}

/// The line that names `key` under a heading for `list`.
fn line_of(text: &str, list: &str, key: &str) -> u32 {
    let mut is_in_the_list = false;
    let names_it = |line: &str| {
        let words: Vec<&str> =
            line.split(['[', ']', '.', '=', ' ', '\t', '"']).filter(|word| !word.is_empty()).collect();
        if line.trim_start().starts_with('[') {
            is_in_the_list = words.last() == Some(&list) && words[0] != "workspace";
            return words.ends_with(&[list, key]);
        }
        is_in_the_list && words.first() == Some(&key)
    };
    text.lines().position(names_it).map_or(1, |at| at as u32 + 1)
}
