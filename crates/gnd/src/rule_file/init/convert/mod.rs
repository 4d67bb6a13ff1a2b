//! Turns the configuration of another tool into a rule file. None is run, and nothing in it is dropped in silence.

mod cruiser;
mod globs;
mod import_linter;
mod tach;
mod trial;

use std::path::Path;

use gnd_console::Refusal;
use gnd_core::words::printable;
use gnd_core::{Issues, Limits};
use gnd_facts::{NodeName, Pattern, SourceError};
use gnd_imports::Graph;

pub(super) use self::trial::tried;
use super::code::Scanned;
use super::draft::{facts_of_code, list, scalar};
use super::survey::{identifier, unused};

const HEAD: &str = "\
# Converted by `gnd init`. With `gnd check --baseline git:origin/main...` only new violations fail, so exceptions that are
# only old debts can go. `gnd explain` lists the kinds of rule.
version: 1";
const LINE_WIDTH: usize = 110;

/// All the configurations in a folder.
#[derive(Default)]
pub(super) struct Conversion {
    /// The files that were converted.
    pub(super) origins: Vec<String>,
    /// Each with its name, and its `where`.
    facts: Vec<(String, Scanned, &'static str)>,
    sets: Vec<(String, Vec<String>)>,
    rules: Vec<ConvertedRule>,
    /// What was not converted, or not exactly.
    pub(super) left: Vec<String>,
}

#[derive(Clone, Default)]
struct ConvertedRule {
    name: String,
    /// What its own tool calls it.
    title: String,
    facts: String,
    /// Each with its YAML.
    keys: Vec<(&'static str, String)>,
    except: Vec<String>,
    /// The patterns and exceptions that its own tool needs to match. Others are allowed not to.
    required: Vec<String>,
    allow_unmatched: Vec<String>,
    notes: Vec<String>,
}

/// The project's folder.
struct Project<'p> {
    folder: &'p Path,
    limits: &'p Limits,
}

impl Project<'_> {
    /// `None` if there is no such file.
    fn text(&self, name: &str) -> Result<Option<String>, Refusal> {
        let path = self.folder.join(name);
        let is_filled = path.metadata().is_ok_and(|it| it.is_file() && it.len() > 0);
        let source = is_filled.then(|| gnd_document::read_source(&path, self.limits)).transpose()?;
        Ok(source.map(|source| source.text().into()))
    }

    fn toml(&self, name: &str) -> Result<Option<toml::Table>, Refusal> {
        let parse = |text: String| {
            text.parse().map_err(|error: toml::de::Error| {
                let line = text[..error.span().map_or(0, |span| span.start)].matches('\n').count() + 1;
                self.refusal(name, Some(line), error.message())
            })
        };
        self.text(name)?.map(parse).transpose()
    }

    fn refusal(&self, name: &str, line: Option<usize>, cause: &str) -> Refusal {
        let message = format!("this cannot be converted: {cause}");
        let error = SourceError::new(
            gnd_core::ErrorCode::ImportsUnparsed,
            message,
            "mend it, or move it away to start afresh",
        );
        let error = SourceError { line: line.map(|line| line as u32), ..error };
        let path = self.folder.join(name);
        Issues::from(error.into_issue(&path.strip_prefix(".").unwrap_or(&path).display().to_string(), "$"))
            .into()
    }

    /// The code that the configuration `origin` is about.
    fn scan(
        &self,
        origin: &str,
        language: &str,
        roots: Vec<String>,
        exclude: Vec<String>,
    ) -> Result<(Scanned, Graph), Refusal> {
        let cause = format!("{} holds no {language} source file", list(roots.iter()));
        let language = gnd_imports::languages().into_iter().find(|it| it.key == language);
        let scanned =
            language.and_then(|language| Scanned::new(self.folder, self.limits, language, roots, exclude));
        scanned.filter(|(_, graph)| !graph.nodes.is_empty()).ok_or_else(|| self.refusal(origin, None, &cause))
    }
}

/// The dotted names of a graph's modules, and of the packages that hold them.
fn python_names(graph: &Graph) -> std::collections::BTreeSet<&str> {
    let names = graph.nodes.iter().map(|node| NodeName::new(&node.name, Some(".")));
    names.flat_map(|name| (1..=name.depth()).map(move |depth| name.prefix(depth))).collect()
}

fn python_matches(pattern: &str, name: &str) -> bool {
    Pattern::new(pattern, Some(".")).matched(&NodeName::new(name, Some("."))).is_some()
}

/// A list on one line if that is short, and else on one line for each item, at `indent`.
fn items(texts: &[String], indent: usize) -> String {
    match (texts, list(texts.iter())) {
        ([only], _) => format!(" {}", scalar(only)),
        (_, short) if indent + short.len() < LINE_WIDTH => format!(" {short}"),
        _ => texts.iter().map(|text| format!("\n{:indent$}- {}", "", scalar(text))).collect(),
    }
}

fn comment(text: &str, indent: usize) -> String {
    format!("{:indent$}# {}\n", "", printable(text))
}

impl ConvertedRule {
    fn new(title: &str, facts: &str) -> Self {
        Self { title: title.into(), facts: facts.into(), ..Self::default() }
    }

    fn set(&mut self, key: &'static str, text: &str) {
        self.keys.push((key, format!(" {}", scalar(text))));
    }

    fn turn_on(&mut self, key: &'static str) {
        self.keys.push((key, " true".into()));
    }

    fn set_all(&mut self, key: &'static str, texts: &[String]) {
        self.keys.push((key, items(texts, 6)));
    }

    /// A key whose value is a map of lists.
    fn set_map(&mut self, key: &'static str, entries: &[(&str, &[String])]) {
        let entry = |(key, texts): &(&str, &[String])| format!("\n      {}:{}", scalar(key), items(texts, 8));
        self.keys.push((key, entries.iter().map(entry).collect()));
    }

    fn text(&self) -> String {
        let title = (identifier(&self.title) != self.name).then_some(&self.title);
        let mut text: String = title.into_iter().chain(&self.notes).map(|note| comment(note, 2)).collect();
        text += &format!("  {}:\n    in: {}\n", scalar(&self.name), self.facts);
        let lists = [("except", &self.except), ("allow_unmatched", &self.allow_unmatched)];
        let lists = lists
            .into_iter()
            .filter(|(_, texts)| !texts.is_empty())
            .map(|(key, texts)| (key, items(texts, 6)));
        text.extend(
            self.keys.iter().cloned().chain(lists).map(|(key, value)| format!("    {key}:{value}\n")),
        );
        text
    }
}

impl Conversion {
    pub(super) fn find(folder: &Path, limits: &Limits) -> Result<Self, Refusal> {
        let project = Project { folder, limits };
        let mut conversion = Self::default();
        for convert in [import_linter::convert, tach::convert, cruiser::convert] {
            convert(&project, &mut conversion)?;
        }
        Ok(conversion)
    }

    pub(super) fn is_empty(&self) -> bool {
        self.rules.is_empty()
    }

    /// Returns their name.
    fn add_facts(&mut self, origin: &str, scanned: Scanned, filter: &'static str) -> String {
        let name = unused("imports", |name| self.facts.iter().any(|known| known.0 == name));
        self.left.extend(scanned.unread());
        self.origins.push(origin.into());
        self.facts.push((name.clone(), scanned, filter));
        name
    }

    /// Returns what stands for it.
    fn add_set(&mut self, name: &str, patterns: Vec<String>) -> String {
        let name = unused(&identifier(name), |name| self.sets.iter().any(|known| known.0 == name));
        self.sets.push((name.clone(), patterns));
        format!("${name}")
    }

    fn add_rule(&mut self, name: &str, mut rule: ConvertedRule) {
        let words = identifier(name);
        let words = Vec::from_iter(words.split('_').filter(|word| !word.is_empty()).take(6)).join("_");
        let name = if words.is_empty() { "rule" } else { &words };
        rule.name = unused(name, |name| self.rules.iter().any(|known| known.name == name));
        let mut seen = foldhash::HashSet::default();
        rule.except.retain(|entry| seen.insert(entry.clone()));
        self.rules.push(rule);
    }

    fn leave(&mut self, what: impl std::fmt::Display, why: &str) {
        self.left.push(format!("not converted: {what}, {why}"));
    }

    /// What was left, as comments.
    pub(super) fn comments(&self) -> String {
        let lines: String = self.left.iter().map(|text| comment(text, 0)).collect();
        if lines.is_empty() { lines } else { format!("\n{lines}") }
    }

    fn text_with(&self, rules: &[ConvertedRule]) -> String {
        let mut text = format!("{HEAD}\n\nfacts:\n");
        for (name, scanned, filter) in &self.facts {
            let filter = (!filter.is_empty()).then(|| format!("    where: {filter}"));
            text.extend(facts_of_code(name, scanned).into_iter().chain(filter).map(|line| line + "\n"));
        }
        if !self.sets.is_empty() {
            text += "\nsets:\n";
            text.extend(
                self.sets
                    .iter()
                    .map(|(name, patterns)| format!("  {}:{}\n", scalar(name), items(patterns, 4))),
            );
        }
        text + "\nrules:\n"
            + &Vec::from_iter(rules.iter().map(ConvertedRule::text)).join("\n")
            + &self.comments()
    }

    pub(super) fn text(&self) -> String {
        self.text_with(&self.rules)
    }
}
