//! Java: the classes at the top level of each file, with all that the source shows them to use.

mod artifacts;
mod parse;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use gnd_facts::{NodeName, Pattern};
use gnd_sources::store::path::{ancestors, below, child, extension, split};

use self::artifacts::{Artifacts, DOMAINS, is_in_the_jdk};
use self::parse::{Class, JavaFile, is_lowercase};
use crate::ImportKind;
use crate::scan::{CodeScan, Import, Target};

/// What compiles beside Java and uses its classes, but has no parser here.
const DIALECTS: [&str; 3] = ["kt", "scala", "groovy"];
/// Beside a build file, these hold what is built, or what builds.
const OF_THE_BUILD: [&str; 6] = ["target", "build", "out", "buildSrc", ".gradle", ".mvn"];

fn dotted(package: &str, name: &str) -> String {
    if package.is_empty() { name.into() } else { format!("{package}.{name}") }
}

/// The two folders after the last `src` that Maven and Gradle would give it, as `test` and `java`.
fn source_set(path: &str) -> Option<[&str; 2]> {
    let folders = Vec::from_iter(split(path).0.split('/'));
    let is_a_sort =
        |name: &str| ["java", "resources", "kotlin", "scala", "groovy", "java-templates"].contains(&name);
    folders.windows(3).find(|it| it[0] == "src" && is_a_sort(it[2])).map(|it| [it[1], it[2]])
}

fn is_a_test(path: &str) -> bool {
    source_set(path).is_some_and(|[set, _]| {
        set == "it" || set.starts_with("test") || set.ends_with("Test") || set.ends_with("-test")
    })
}

/// All that the scanned code declares.
#[derive(Default)]
struct ClassPath<'f> {
    /// Whether only tests have each.
    classes: HashMap<String, bool>,
    /// A folder of each.
    packages: BTreeMap<&'f str, &'f str>,
    /// The first segments of all packages that are declared or imported.
    domains: HashSet<&'f str>,
}

/// One file, while its names are resolved.
struct Unit<'f> {
    path: &'f str,
    file: &'f JavaFile,
    is_a_test: bool,
}

pub(crate) fn scan(scan: &mut CodeScan<'_>) {
    let (files, excluded): (Vec<String>, Vec<String>) =
        sources(scan).into_iter().partition(|path| !scan.is_excluded(path));
    let (files, others): (Vec<&str>, Vec<&str>) =
        files.iter().map(String::as_str).partition(|path| extension(path) == "java");
    others.into_iter().for_each(|path| scan.refuse_dialect(path));
    let parsed = Vec::from_iter(files.iter().copied().zip(scan.parse_all(&files, parse::source)));
    // What uses an excluded class still has an edge, so its name must be known.
    let named = |path: &String| {
        Some(Arc::new(parse::source("", scan.tree.undigested_text(path).ok()?.as_bytes()).ok()?))
    };
    let unread = Vec::from_iter(
        excluded.iter().filter(|path| extension(path) == "java").map(|path| (path.as_str(), named(path))),
    );
    let mut units =
        Vec::from_iter(parsed.iter().chain(&unread).filter_map(|(path, file)| {
            Some(Unit { path, file: file.as_ref()?, is_a_test: is_a_test(path) })
        }));
    let class_path = ClassPath::new(&units);
    units.truncate(parsed.iter().filter(|(_, file)| file.is_some()).count());
    let mut artifacts = Artifacts::default();
    for unit in &units {
        let kind = if unit.is_a_test { ImportKind::Test } else { ImportKind::Top };
        for (at, class) in unit.file.classes.iter().enumerate() {
            let name = unit.name_of(class);
            let importer = match name.as_str() {
                "module-info" => scan.importer(&name, unit.path),
                // The class that a file is named after keeps its identity when both are renamed.
                _ => scan.node(&name, unit.path, if at == 0 { "" } else { &class.name }),
            };
            for (target, specifier, line) in class_path.uses(unit, at, scan) {
                let dependency = match &target {
                    Target::Inside(own) if *own == name => continue,
                    Target::Outside(name) => Some(artifacts.dependency(&scan.tree, split(unit.path).0, name)),
                    _ => None,
                };
                scan.import(&importer, target, Import { specifier, kind, line, dependency });
            }
        }
    }
    scan.graph.vocabulary.is_built_in = Some(is_in_the_jdk);
    scan.graph.vocabulary.own_prefixes = class_path.prefixes();
}

fn sources(scan: &CodeScan<'_>) -> BTreeSet<String> {
    let is_a_project = |folder: &str| {
        scan.code.language.manifests.iter().any(|name| scan.tree.is_file(&child(folder, name)))
    };
    let is_source = |root: &str, path: &str| {
        let is_built =
            |folder: &str| OF_THE_BUILD.contains(&split(folder).1) && is_a_project(split(folder).0);
        let sort = source_set(path).map(|[_, sort]| sort);
        (extension(path) == "java" || DIALECTS.contains(&extension(path)) && sort.is_some())
            && (sort != Some("resources")
                || source_set(&child(root, "any")).is_some_and(|[_, sort]| sort == "resources"))
            && !ancestors(path).take_while(|outer| below(outer, root).is_none()).any(is_built)
    };
    let under = |root: &String| {
        Vec::from_iter(scan.files_under(root, |_| true).into_iter().filter(|path| is_source(root, path)))
    };
    scan.roots.keys().flat_map(under).collect()
}

impl Unit<'_> {
    /// `package-info.java` stands for its package.
    fn name_of(&self, class: &Class) -> String {
        match split(self.path).1.trim_end_matches(".java") {
            _ if !class.name.is_empty() => dotted(&self.file.package, &class.name),
            "package-info" if !self.file.package.is_empty() => self.file.package.clone(),
            stem => dotted(&self.file.package, stem),
        }
    }
}

/// The part of a name before its class.
fn package_of(name: &str) -> &str {
    let length: usize = name.split('.').take_while(|it| is_lowercase(it)).map(|it| it.len() + 1).sum();
    &name[..length.saturating_sub(1)]
}

impl<'f> ClassPath<'f> {
    fn new(units: &[Unit<'f>]) -> Self {
        let mut all = Self { domains: DOMAINS.into_iter().collect(), ..Self::default() };
        for Unit { path, file, is_a_test } in units {
            for class in file.classes.iter().filter(|class| !class.name.is_empty()) {
                *all.classes.entry(dotted(&file.package, &class.name)).or_insert(true) &= is_a_test;
            }
            all.packages.entry(&file.package).or_insert(split(path).0);
            let names = file.imports.iter().map(|import| &import.written).chain([&file.package]);
            all.domains.extend(names.filter_map(|name| Some(name.split_once('.')?.0)));
        }
        all
    }

    /// Among the packages of each organisation, the start that they share.
    fn prefixes(&self) -> Vec<String> {
        let mut shared = BTreeMap::<Vec<&str>, Vec<&str>>::new();
        for segments in
            self.packages.keys().filter(|it| !it.is_empty()).map(|it| Vec::from_iter(it.split('.')))
        {
            let known = shared.entry(segments.iter().take(2).copied().collect()).or_insert(segments.clone());
            known.truncate(known.iter().zip(&segments).take_while(|(one, other)| one == other).count());
        }
        shared.into_values().map(|segments| segments.join(".")).collect()
    }

    /// The scanned class of this simple name in a package, if the unit can see one.
    fn class_in(&self, package: &str, name: &str, unit: &Unit<'_>) -> Option<String> {
        Some(dotted(package, name))
            .filter(|it| self.classes.get(it).is_some_and(|&of_tests| unit.is_a_test || !of_tests))
    }

    /// The scanned class that a whole name is, or lies in.
    fn class_of(&self, name: &str) -> Option<Target> {
        let ends = name.match_indices('.').map(|(at, _)| at).chain([name.len()]);
        ends.map(|end| &name[..end])
            .find(|start| self.classes.contains_key(*start))
            .map(|class| Target::Inside(class.into()))
    }

    /// Where a whole name leads.
    fn target(&self, name: &str, scan: &CodeScan<'_>) -> Target {
        let package = package_of(name);
        let absent = |folder: &&str| match name[package.len()..].split('.').nth(1) {
            None => Target::Inside(package.into()),
            Some(class) if scan.is_generated(&child(folder, &format!("{class}.java"))) => {
                Target::Inside(dotted(package, class))
            }
            Some(class) => Target::Missing { name: dotted(package, class), written: name.into() },
        };
        self.class_of(name)
            .or_else(|| self.packages.get(package).map(absent))
            .unwrap_or(Target::Outside(name.into()))
    }

    /// Whether a dotted name in code is that of a class, and no path through the fields of a variable.
    fn is_qualified(&self, name: &str, file: &JavaFile) -> bool {
        let package = package_of(name);
        let first = name.split('.').next().unwrap_or_default();
        let is_like_a_class = name[package.len()..].contains(char::is_lowercase);
        let is_a_variable = file.variables.contains(first) || ["this", "super"].contains(&first);
        match self.domains.contains(first) {
            _ if package == name => false,
            true => package != first || is_like_a_class && !is_a_variable,
            false => is_like_a_class && !is_a_variable,
        }
    }

    /// All that the class at `at` of a unit uses: where each leads, how it is written, and its line.
    fn uses<'u>(&self, unit: &Unit<'u>, at: usize, scan: &CodeScan<'_>) -> Vec<(Target, &'u str, u32)> {
        let file = unit.file;
        let simple = |written: &'u str| written.rsplit('.').next().unwrap_or(written);
        let mentions = |class: &Class, name: &str| class.mentions.iter().any(|(mention, _)| mention == name);
        let imported = HashSet::from_iter(file.imports.iter().map(|import| simple(&import.written)));
        let wildcards =
            Vec::from_iter(file.imports.iter().filter_map(|it| Some((it.written.strip_suffix(".*")?, it))));
        let mut uses = Vec::new();
        for (name, line) in &file.classes[at].mentions {
            if name.contains('.') {
                let outside = || self.is_qualified(name, file).then(|| self.target(name, scan));
                uses.extend(
                    self.class_of(name).or_else(outside).map(|target| (target, name.as_str(), *line)),
                );
            } else if imported.contains(name.as_str()) {
                continue;
            } else if let Some(class) = self.class_in(&file.package, name, unit) {
                uses.push((Target::Inside(class), name, *line));
            } else if let Some((class, import)) =
                wildcards.iter().find_map(|(package, it)| Some((self.class_in(package, name, unit)?, it)))
            {
                uses.push((Target::Inside(class), &import.written, import.line));
            } else if !is_lowercase(name) {
                let packages = wildcards.iter().map(|(package, _)| *package).chain(["java.lang"]);
                let named = packages.filter(|package| is_named_by(&scan.code.patterns, package, name));
                uses.extend(
                    named.map(|package| (Target::Outside(dotted(package, name)), name.as_str(), *line)),
                );
            }
        }
        for import in &file.imports {
            let name = import.written.trim_end_matches(".*");
            let target = self.target(name, scan);
            let is_spelt_out = || {
                name != import.written
                    && matches!(&target, Target::Inside(it) if self.packages.contains_key(&**it))
            };
            // An import that no class is seen to use counts for the first.
            let is_used_by = |class: &Class| match is_spelt_out() {
                true => {
                    class.mentions.iter().any(|(mention, _)| self.class_in(name, mention, unit).is_some())
                }
                false => mentions(class, simple(&import.written)),
            };
            let is_its_own = match file.classes.iter().any(is_used_by) {
                true => !is_spelt_out() && is_used_by(&file.classes[at]),
                false => at == 0,
            };
            uses.extend(is_its_own.then_some((target, import.written.as_str(), import.line)));
        }
        uses
    }
}

/// Nothing says which classes an outside package has. So a wildcard is taken to bring one only if a rule names it there.
fn is_named_by(patterns: &[Pattern], package: &str, class: &str) -> bool {
    let mut inner =
        patterns.iter().filter(|it| it.text.strip_prefix(package).is_some_and(|rest| rest.starts_with('.')));
    inner.any(|pattern| pattern.matched(&NodeName::new(&dotted(package, class), Some("."))).is_some())
}
