//! Words the proposals as a commented rule file.

use gnd_core::words::{counted, printable};
use gnd_engine::Status;
use gnd_imports::Unknown;
use gnd_report::Verdict;

use super::code::Scanned;
use super::propose::{Proposal, Proposed};
use super::survey::{Survey, Surveyed, identifier, unused};
use crate::rule_file::listing::json_text;

const HEAD: &str = "\
# Proposed by `gnd init`. Every rule here that is not advisory holds today, but some may do so by chance: delete those.
# Then add rules that do not hold yet. With `gnd check --baseline git:origin/main...` only new violations fail.
# `gnd explain` lists the kinds of rule.
version: 1";

/// Stands for the address of a database. No name is written with this character.
const ADDRESS: &str = "\0";

const IMPORTS: [&str; 2] = ["import", "imports"];

/// In quotes, unless YAML would read it as this text anyway.
pub(super) fn scalar(text: &str) -> String {
    let is_plain = text.starts_with(char::is_alphabetic)
        && text.chars().all(|c| c.is_alphanumeric() || "_-./".contains(c))
        && !["true", "false", "null"].contains(&text.to_lowercase().as_str());
    if is_plain { text.into() } else { json_text(text).into() }
}

pub(super) fn list<'a>(items: impl Iterator<Item = &'a String>) -> String {
    format!("[{}]", items.map(|item| scalar(item)).collect::<Vec<_>>().join(", "))
}

/// The lines of an import graph under `facts`.
pub(super) fn facts_of_code(name: &str, code: &Scanned) -> Vec<String> {
    let one_or_more = |paths: &[String]| if let [only] = paths { scalar(only) } else { list(paths.iter()) };
    let size = counted(code.modules, "module", "modules");
    let mut lines =
        vec![format!("  {name}:\n    {}: {} # {size}", code.language.key, one_or_more(&code.roots))];
    let exclude = list(code.exclude.iter().chain(&code.unparsed));
    lines.extend(match (code.exclude.len(), code.unparsed.len()) {
        (0, 0) => None,
        (_, 0) => Some(format!("    exclude: {exclude}")),
        (0, _) => Some(format!("    exclude: {exclude} # these do not parse")),
        (_, count) => Some(format!("    exclude: {exclude} # the last {count} do not parse")),
    });
    let (aliased, rest): (Vec<&Unknown>, Vec<_>) = code.unknown.iter().partition(|it| !it.folders.is_empty());
    if !aliased.is_empty() {
        lines.push(
            "    alias: # no configuration spells these out, but their imports find files there".into(),
        );
    }
    lines.extend(
        aliased.iter().map(|it| format!("      {}: {}", scalar(&it.prefix), one_or_more(&it.folders))),
    );
    // A name that no package could have, and that finds no folder, is left for the user to explain.
    let could_be_a_package = |name: &&String| name.trim_start_matches('@').starts_with(char::is_alphanumeric);
    let mut packages = rest.iter().flat_map(|it| &it.packages).filter(could_be_a_package).peekable();
    if packages.peek().is_some() {
        lines.push(format!(
            "    external: {} # no manifest names these, and no file fits them",
            list(packages)
        ));
    }
    lines
}

#[derive(Default)]
pub(super) struct DraftFile {
    facts: Vec<String>,
    pub(super) rules: Vec<DraftRule>,
    names: foldhash::HashSet<String>,
}

pub(super) struct DraftRule {
    name: String,
    keys: String,
    /// How many rows break it today.
    offenders: usize,
    /// If it is worth having although it is broken, what one of its rows is, and what several are.
    worth_a_baseline: Option<[&'static str; 2]>,
}

impl DraftFile {
    pub(super) fn new(survey: &Survey, proposals: &[Proposal], code: &[Scanned]) -> Self {
        let mut draft = Self::default();
        for scanned in code {
            let name = if code.len() == 1 { "imports" } else { scanned.language.key };
            let name = unused(name, |name| survey.tables.iter().any(|table| table.spec.name == name));
            draft.code(&name, scanned);
        }
        for (table, proposal) in survey.tables.iter().zip(proposals) {
            draft.table(table, proposal, survey);
        }
        draft.facts.extend(survey.skipped.iter().map(|why| format!("  # skipped {}", printable(why))));
        draft
    }

    fn rule_on_imports(&mut self, facts: &str, suffix: &str, keys: &str) {
        self.rule(facts, suffix, keys, Some(IMPORTS));
    }

    fn rule(&mut self, facts: &str, suffix: &str, keys: &str, worth_a_baseline: Option<[&'static str; 2]>) {
        let name = unused(&format!("{facts}_{suffix}"), |name| self.names.contains(name));
        self.names.insert(name.clone());
        self.rules.push(DraftRule {
            name,
            keys: format!("in: {}, {keys}", scalar(facts)),
            offenders: 0,
            worth_a_baseline,
        });
    }

    fn code(&mut self, name: &str, code: &Scanned) {
        self.facts.extend(facts_of_code(name, code));
        let filter = if code.has_tests { ", where: kind <> 'test'" } else { "" };
        // The modules of one crate commonly use each other, as the classes of one package do. Go itself refuses loops.
        let has_usual_loops = ["rust", "java", "go"].contains(&code.language.key);
        if !has_usual_loops {
            self.rule_on_imports(name, "no_loops", "acyclic: true");
        }
        for between in &code.between {
            let keys = format!("acyclic: {{ between: {} }}{filter}", scalar(between));
            self.rule_on_imports(name, "no_loops_between_parts", &keys);
        }
        if code.between.is_empty() && has_usual_loops {
            self.rule_on_imports(name, "no_loops", &format!("acyclic: true{filter}"));
        }
        for layers in &code.layers {
            self.rule_on_imports(name, "layers", &format!("layers: {}{filter}", list(layers.iter())));
        }
    }

    fn table(&mut self, table: &Surveyed, Proposal { key, rules }: &Proposal, survey: &Survey) {
        let columns = |positions: &[usize]| list(positions.iter().map(|&at| &table.names[at]));
        let (spec, dialect, lines) = (&table.spec, &table.spec.dialect, &mut self.facts);
        lines.push(format!("  {}:", scalar(&spec.name)));
        lines
            .extend(spec.database().iter().map(|database| format!("    {}: {ADDRESS}", database.engine.key)));
        let setting = if spec.database().is_some() { "table" } else { "file" };
        let size = counted(table.rows.len(), "row", "rows");
        let at_least = if table.is_a_sample { "at least " } else { "" };
        lines.push(format!("    {setting}: {} # {at_least}{size}", scalar(&spec.path)));
        lines.extend(dialect.sheet.iter().map(|sheet| format!("    sheet: {}", scalar(sheet))));
        lines.extend(dialect.table.iter().map(|table| format!("    table: {}", scalar(table))));
        lines.extend(
            (!dialect.missing.is_empty()).then(|| format!("    missing: {}", list(dialect.missing.iter()))),
        );
        lines.push(match key.is_empty() {
            true => {
                "    # key: [] # no columns were found that tell its rows apart; name those that identify one"
                    .into()
            }
            false => format!("    key: {}", columns(key)),
        });
        lines.extend(table.notes.iter().map(|note| format!("    # {}", printable(note))));
        for rule in rules {
            let (suffix, kind) = match *rule {
                Proposed::Unique => ("key".into(), format!("unique: {}", columns(key))),
                Proposed::Required(ref filled) => {
                    ("required".into(), format!("required: {}", columns(filled)))
                }
                Proposed::Reference { ref pairs, table: other, .. } => {
                    let other = &survey.tables[other];
                    let pair = |&[column, target]: &[usize; 2]| {
                        format!(
                            "{}: {}",
                            scalar(&table.names[column]),
                            scalar(&format!("{}.{}", other.spec.name, other.names[target]))
                        )
                    };
                    let suffix = format!("{}_known", identifier(&table.names[pairs[0][0]]));
                    (
                        suffix,
                        format!("references: {{ {} }}", Vec::from_iter(pairs.iter().map(pair)).join(", ")),
                    )
                }
            };
            self.rule(
                &spec.name,
                &suffix,
                &kind,
                matches!(rule, Proposed::Reference { .. }).then_some(["row", "rows"]),
            );
        }
    }

    /// Makes advisory the rules on code that are broken and the references that nearly hold, and returns how many they are. Other rules that do not hold are dropped,
    /// unless imports that cannot be followed are all that is in their way.
    pub(super) fn soften(&mut self, verdicts: &[Verdict]) -> usize {
        let mut verdicts = verdicts.iter();
        self.rules.retain_mut(|rule| {
            let Some(Verdict { finding, gap, .. }) = verdicts.next() else { return false };
            rule.offenders = finding.parts.iter().map(|part| part.rows.len()).sum();
            let nearly_holds = super::propose::is_nearly_all(
                finding.subjects.saturating_sub(rule.offenders),
                finding.subjects,
            );
            let is_worth_it = rule.worth_a_baseline.is_some_and(|rows| rows == IMPORTS || nearly_holds);
            finding.status == Status::Held || is_worth_it && finding.status == Status::Broken || gap.is_some()
        });
        self.rules.iter().filter(|rule| rule.offenders > 0).count()
    }

    pub(super) fn text(&self, address: &str) -> String {
        let rule = |DraftRule { name, keys, offenders, worth_a_baseline }: &DraftRule| match (
            offenders,
            worth_a_baseline,
        ) {
            (0, _) | (_, None) => format!("  {name}: {{ {keys} }}\n"),
            (_, Some([one, many])) => format!(
                "  # Broken by {} today. With a baseline it need not be advisory.\n  {name}: {{ {keys}, advisory: true }}\n",
                counted(*offenders, one, many)
            ),
        };
        let base = "git:origin/main...`";
        let head = HEAD
            .replace(base, if address.is_empty() { base } else { "FILE`, after `gnd snapshot -o FILE`," });
        let facts = self.facts.join("\n").replace(ADDRESS, &json_text(address));
        let rules = self.rules.iter().map(rule).collect::<String>();
        format!("{head}\n\nfacts:\n{}\n\nrules:\n{}", facts, rules)
    }
}
