//! The facts of a rule file that are in databases, and `gnd sql`.

use gnd_core::words::{counted, quoted};
use gnd_core::{Diagnostic, ErrorCode, Issues, Pool, Table};
use gnd_report::Report;
use gnd_rules::rule_file::{Database, Declared, FactsSpec, Sifted};
use gnd_sources::tables::{Read, absent_columns};
use gnd_sql::{Databases, Failure, Fetched};

use super::gather::Gathered;
use super::loaded::{Loaded, issue};
use crate::load::Parsed;
use crate::pipeline::Job;

impl Loaded {
    /// The table must exist, and have every column that is named. None of its rows is read.
    pub(super) fn open(
        &self,
        spec: &FactsSpec,
        database: &Database,
        databases: &mut Databases,
        issues: &mut Issues,
    ) -> Option<Gathered> {
        let names = match databases.open(database, &spec.path) {
            Ok(names) => names,
            // A connection that failed is reported for the first of its tables.
            Err((place, error))
                if issues
                    .errors
                    .iter()
                    .any(|known| known.file == place && known.message == error.message) =>
            {
                return None;
            }
            Err(found) => {
                issues.error(issue(spec, found));
                return None;
            }
        };
        let none = Table::empty(spec.views.len() + 1);
        let read = Read {
            sifted: Sifted { suspects: none.clone(), ..Sifted::default() },
            rows: none,
            absent: absent_columns(spec, &names),
            names: Some(names),
            first_file: spec.path.clone(),
            ..Read::default()
        };
        self.with_every_column(spec, Gathered { read, graph: None, known_by: Vec::new() }, issues)
    }

    /// Runs the rules on the open databases. `specs` are the facts, with the columns that their rows are known by.
    pub(super) fn fetch(
        &self,
        job: &Job,
        specs: &[FactsSpec],
        databases: &mut Databases,
        pool: &mut Pool,
        issues: &mut Issues,
    ) -> Option<Fetched> {
        let rules: Vec<&Declared> = self.file.rules.iter().collect();
        let fetched = databases.fetch(specs, &rules, pool, &|stage| job.progress.stage(stage));
        let mut fetched = fetched.map_err(|failure| issues.error(self.issue_of(failure, databases))).ok()?;
        for (&facts, spellings) in &mut fetched.spellings {
            let open = spellings.iter_mut().flat_map(|it| it.open_number.iter_mut().chain(&mut it.open_date));
            open.for_each(|(place, _)| *place = databases.shown(&specs[facts]));
        }
        Some(fetched)
    }

    fn issue_of(&self, (facts, error): Failure, databases: &Databases) -> gnd_core::Issue {
        let spec = &self.file.facts[facts];
        issue(spec, (databases.shown(spec), error))
    }

    /// Where the rules of some facts ran, in words. `local` says why one ran here.
    pub(super) fn whereabouts(&self, facts: usize, local: &foldhash::HashMap<String, String>) -> Vec<String> {
        let Some(Database { engine, .. }) = self.file.facts[facts].database else { return Vec::new() };
        let rules = || self.file.rules.iter().filter(|rule| rule.facts == facts);
        let here = rules().filter_map(|rule| {
            Some(format!("{} was evaluated locally, since {}", rule.name, local.get(&rule.name)?))
        });
        let there = rules().filter(|rule| !local.contains_key(&rule.name)).count();
        (there > 0)
            .then(|| format!("{} ran in {}", counted(there, "rule", "rules"), engine.name()))
            .into_iter()
            .chain(here)
            .collect()
    }
}

/// The queries of one rule, or of all, in paragraphs.
pub(crate) fn script(job: &Job, name: Option<&str>, report: &mut Report) -> Option<Vec<String>> {
    let (loaded, issues) = (Loaded::new(job, Parsed::new(job), report)?, &mut report.issues);
    let (specs, all) = (&loaded.file.facts, &loaded.file.rules);
    let rules: Vec<&Declared> = all.iter().filter(|rule| name.is_none_or(|name| rule.name == name)).collect();
    let refusal = match name {
        Some(name) if rules.is_empty() => {
            let error = Diagnostic::error(
                ErrorCode::RulesName,
                None,
                format!("there is no rule named {}", quoted(name)),
            );
            Some(error.suggest(name, all.iter().map(|rule| rule.name.as_str())))
        }
        _ if !rules.iter().any(|rule| rule.reads_a_database(specs)) => {
            let subject = name.map_or("no rule reads a".into(), |name| format!("{} reads no", quoted(name)));
            let error = Diagnostic::error(
                ErrorCode::DatabaseAddress,
                None,
                format!("{subject} database, so there are no queries"),
            );
            Some(error.help("only facts with `postgres` or `trino` are checked in SQL"))
        }
        _ => None,
    };
    issues.extend(loaded.placed(refusal));
    let mut databases = job.databases();
    let is_read = |facts: usize| {
        name.is_none() || rules.iter().flat_map(|rule| rule.read_facts()).any(|read| read == facts)
    };
    for spec in (0..specs.len())
        .filter(|&facts| issues.error_total == 0 && is_read(facts))
        .map(|facts| &specs[facts])
        .collect::<Vec<_>>()
    {
        spec.database.iter().for_each(|database| _ = loaded.open(spec, database, &mut databases, issues));
    }
    let script = (issues.error_total == 0).then(|| databases.script(specs, &rules))?;
    script.map_err(|failure| issues.error(loaded.issue_of(failure, &databases))).ok()
}
