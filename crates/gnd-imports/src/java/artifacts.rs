//! What the Maven and Gradle files above a class depend on.
//!
//! Only a jar says which packages it holds, and none is read. So a package is taken to be in the artifact whose
//! coordinates share the most words with the start of its name.

use foldhash::HashMap;
use gnd_sources::code::FileTree;
use gnd_sources::store::path::{ancestors, below, child};

use crate::Dependency;

const IN_THE_JDK: &str = "java jdk sun com.sun.java com.sun.jdi com.sun.management com.sun.net com.sun.nio com.sun.security com.sun.source \
    com.sun.tools javax.accessibility javax.annotation.processing javax.crypto javax.imageio javax.lang javax.management javax.naming \
    javax.net javax.print javax.rmi javax.script javax.security javax.smartcardio javax.sound javax.sql javax.swing javax.tools \
    javax.transaction.xa javax.xml.catalog javax.xml.crypto javax.xml.datatype javax.xml.namespace javax.xml.parsers javax.xml.stream \
    javax.xml.transform javax.xml.validation javax.xml.xpath javax.xml.XMLConstants org.ietf.jgss org.w3c.dom org.xml.sax";
/// The first segments of most packages.
pub(super) const DOMAINS: [&str; 9] = ["com", "dev", "io", "jakarta", "java", "javax", "jdk", "net", "org"];
/// These stand before the names of many libraries that have nothing to do with each other.
const UMBRELLAS: [&str; 7] = ["apache", "codehaus", "commons", "eclipse", "github", "google", "squareup"];
/// Packages whose artifacts share no telling word with them.
const OTHERWISE_NAMED: [(&str, &str); 4] = [
    ("com.google.common.truth", "truth"),
    ("com.google.common", "guava"),
    ("javax.annotation", "jsr305"),
    ("reactor", "projectreactor"),
];

fn lies_in(name: &str, package: &str) -> bool {
    name.strip_prefix(package).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
}

pub(super) fn is_in_the_jdk(name: &str) -> bool {
    IN_THE_JDK.split(' ').any(|package| lies_in(name, package))
}

/// The words of an artifact's coordinates, and how it is depended on.
type Artifact = (Vec<String>, Dependency);

fn words(coordinates: &str) -> Vec<String> {
    coordinates.split(|c: char| !c.is_alphanumeric()).map(str::to_lowercase).collect()
}

/// By the folder that declares them.
#[derive(Default)]
pub(super) struct Artifacts(HashMap<String, Vec<Artifact>>);

impl Artifacts {
    /// The build files above `folder` count too, since modules inherit from those.
    pub(super) fn dependency(&mut self, tree: &FileTree, folder: &str, name: &str) -> Dependency {
        if is_in_the_jdk(name) {
            return Dependency::Builtin;
        }
        let project =
            ancestors(folder).find(|outer| below(outer, folder).is_some_and(|rest| rest.starts_with("src/")));
        let folders = || ancestors(project.unwrap_or(folder));
        for outer in folders() {
            if !self.0.contains_key(outer) {
                self.0.insert(outer.into(), [of_maven(tree, outer), of_gradle(tree, outer)].concat());
            }
        }
        let segments = name
            .split('.')
            .enumerate()
            .skip_while(|&(at, it)| at == 0 && DOMAINS.contains(&it) || UMBRELLAS.contains(&it));
        let telling = Vec::from_iter(segments.take(3).map(|(_, it)| it.to_lowercase()));
        let other = OTHERWISE_NAMED
            .iter()
            .find(|(package, _)| lies_in(name, package))
            .map(|(_, word)| word.to_string());
        let likeness = |words: &[String]| {
            let is_like = telling.first().into_iter().chain(&other).any(|word| words.contains(word));
            is_like.then(|| std::cmp::Reverse(telling.iter().filter(|word| words.contains(word)).count()))
        };
        let likely = folders()
            .flat_map(|outer| &self.0[outer])
            .filter_map(|(words, sort)| Some((likeness(words)?, *sort)));
        likely.min().map_or(Dependency::Undeclared, |(_, sort)| sort)
    }
}

fn text(tree: &FileTree, folder: &str, name: &str) -> Option<String> {
    Some(child(folder, name))
        .filter(|path| tree.is_file(path))
        .and_then(|path| tree.undigested_text(&path).ok())
}

fn of_maven(tree: &FileTree, folder: &str) -> Vec<Artifact> {
    let text = text(tree, folder, "pom.xml").unwrap_or_default();
    let Ok(pom) = roxmltree::Document::parse(&text) else { return Vec::new() };
    let is_the_projects = |node: &roxmltree::Node<'_, '_>| {
        let owner = node.ancestors().nth(2);
        node.has_tag_name("dependency")
            && owner.is_some_and(|it| it.has_tag_name("project") || it.has_tag_name("profile"))
    };
    let artifact = |node: roxmltree::Node<'_, '_>| {
        let field = |name: &str| {
            node.children()
                .find(|it| it.has_tag_name(name))
                .and_then(|it| it.text())
                .unwrap_or_default()
                .trim()
        };
        let sort = match (field("scope"), field("optional")) {
            ("test", _) => Dependency::Dev,
            ("provided" | "system", _) => Dependency::Peer,
            (_, "true") => Dependency::Optional,
            _ => Dependency::Runtime,
        };
        let joined = field("artifactId").replace('-', "");
        ([field("groupId"), field("artifactId"), &joined].map(words).concat(), sort)
    };
    pom.descendants().filter(is_the_projects).map(artifact).collect()
}

/// A script is a program, so this reads only the lines that name a configuration and an artifact.
fn of_gradle(tree: &FileTree, folder: &str) -> Vec<Artifact> {
    let Some(script) = text(tree, folder, "build.gradle").or_else(|| text(tree, folder, "build.gradle.kts"))
    else {
        return Vec::new();
    };
    let catalog = ancestors(folder).find_map(|outer| text(tree, outer, "gradle/libs.versions.toml"));
    let catalog: toml::Table = catalog.and_then(|text| text.parse().ok()).unwrap_or_default();
    let libraries = catalog.get("libraries").and_then(toml::Value::as_table);
    let artifact = |line: &str| {
        let (configuration, rest) = line.trim().split_once([' ', '('])?;
        let sort = match configuration.to_lowercase().as_str() {
            "api" | "implementation" | "compile" | "runtimeonly" => Dependency::Runtime,
            "compileonly" | "compileonlyapi" | "providedcompile" => Dependency::Peer,
            other
                if other.contains("test")
                    && ["implementation", "api", "only", "compile"].iter().any(|it| other.ends_with(it)) =>
            {
                Dependency::Dev
            }
            _ => return None,
        };
        let mut all = words(rest.split("//").next()?);
        all.retain(|word| !word.is_empty());
        let listed = libraries
            .into_iter()
            .flatten()
            .find(|(alias, _)| all.first().is_some_and(|it| it == "libs") && all[1..] == words(alias));
        let texts = listed
            .into_iter()
            .flat_map(|(_, it)| [Some(it), it.get("module"), it.get("group"), it.get("name")]);
        all.extend(texts.flatten().filter_map(toml::Value::as_str).flat_map(words));
        Some((all, sort))
    };
    script.lines().filter_map(artifact).collect()
}
