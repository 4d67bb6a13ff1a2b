//! A valid rule file, and the errors that point back into it.

use std::path::{Path, PathBuf};
use std::time::SystemTime;

use gnd_core::cell::Instant;
use gnd_core::words::{nearest, quoted};
use gnd_core::{Diagnostic, Diagnostics, ErrorCode, Issue, Issues};
use gnd_document::Node;
use gnd_facts::{Code, Database, FactsRead, FactsSpec, Found, ImportedSuite, Origins, SourceError};
use gnd_report::Report;
use gnd_rules::rule_file::{Circumstances, PlannedRule, RuleFile};
use gnd_sources::store::Store;
use gnd_sources::tables::frame_of;

use crate::job::Job;
use crate::job::Parsed;

pub(super) struct Loaded<'j> {
    pub(super) job: &'j Job,
    pub(super) file: RuleFile,
    parsed: Parsed,
    /// Its dbt project.
    pub(super) imported: Option<ImportedSuite>,
    /// What its paths are relative to.
    pub(super) folder: PathBuf,
}

pub(super) fn issue(spec: &FactsSpec, (file, error): Found) -> Issue {
    error.into_issue(&file, &format!("$.facts.{}", spec.name))
}

impl<'j> Loaded<'j> {
    pub(super) fn new(job: &'j Job, parsed: Result<Parsed, Issues>, report: &mut Report) -> Option<Self> {
        let parsed = report.issues.take(parsed.map_err(|issues| with_init_advice(issues, job)))?;
        let micros = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_micros();
        let engines = gnd_sql::engines();
        let import =
            |settings| gnd_dbt::import(&settings, job.folder(), &engines, !job.only_validates, &job.limits);
        let imported = report.issues.take(RuleFile::dbt_settings(&parsed.tree).map(import).transpose())?;
        report.inputs.extend(imported.iter().flat_map(|suite| suite.files.clone()));
        let given = Circumstances {
            imported,
            origins: Origins { engines, languages: gnd_imports::languages() },
            now: job.now.or(Instant::since_epoch(micros as i128 * 1000, true))?,
            is_compared: job.baseline.is_some() || job.takes_a_snapshot,
            vars: job.vars.clone(),
            choice: job.choice.clone(),
        };
        let (file, issues) = RuleFile::load(&parsed.source, &parsed.tree, &given);
        report.issues.extend(issues);
        let file = file?;
        report.model.digest = Some(file.digest.clone());
        if let Some(given) = job.population.as_ref().filter(|given| !given.is_dir()) {
            let help = "after a rule file, name the folder that its paths are relative to";
            let error = SourceError::new(ErrorCode::InputMissing, "this is no folder", help);
            report.issues.error(error.into_issue(&given.display().to_string(), "$"));
            return None;
        }
        let loaded = Self { job, file, parsed, imported: given.imported, folder: job.folder().into() };
        report.issues.take(
            loaded.placed(job.frames.keys().filter_map(|name| loaded.misplaced_frame(name))).into_result(),
        )?;
        Some(loaded)
    }

    fn is_read_by_a_rule(&self, frame: &str) -> bool {
        let RuleFile { facts, rules, subqueries, .. } = &self.file;
        let plans = rules.iter().map(|rule| &rule.pushdown).chain(subqueries);
        let scanned = plans.flat_map(|plan| plan.scans()).map(|scan| scan.facts);
        let mut read = scanned.chain(facts.iter().flat_map(FactsSpec::inputs));
        read.any(|id| frame_of(&facts[id], &self.job.frames).is_some_and(|(name, _)| name == frame))
    }

    /// A frame that no rule would read must not seem to have passed.
    fn misplaced_frame(&self, name: &str) -> Option<Diagnostic> {
        let Some(spec) = self.file.facts.iter().find(|spec| spec.name == name) else {
            let error = Diagnostic::error(
                ErrorCode::RulesName,
                None,
                format!("a frame is named {}, and no facts are", quoted(name)),
            );
            return Some(error.suggest(name, self.file.facts.iter().map(|spec| spec.name.as_str())));
        };
        let (message, help) = match () {
            () if spec.code().is_some() || spec.database().is_some() => {
                ("are not read from a file", "give them a `file`")
            }
            () if self.job.choice.is_everything() && !self.is_read_by_a_rule(name) => {
                ("are read by no rule", "correct the frame's name, or add a rule `in` them")
            }
            () => return None,
        };
        let message = format!("the facts {} {message}, so their frame would not be checked", quoted(name));
        Some(Diagnostic::error(ErrorCode::RulesName, spec.path_span, message).help(help))
    }

    pub(super) fn placed(&self, diagnostics: impl IntoIterator<Item = Diagnostic>) -> Issues {
        let mut all = Diagnostics::default();
        diagnostics.into_iter().for_each(|diagnostic| all.push(diagnostic));
        all.into_issues(&self.parsed.source, |span| self.parsed.tree.path_at(span))
    }

    /// The rule of this name, or the error for a slip.
    pub(super) fn rule(&self, name: &str) -> Result<&PlannedRule, Box<Diagnostic>> {
        self.file.rules.iter().find(|rule| rule.name == name).ok_or_else(|| {
            let message = format!("there is no rule named {}", quoted(name));
            let error = Diagnostic::error(ErrorCode::RulesName, None, message);
            Box::new(error.suggest(name, self.file.rules.iter().map(|rule| rule.name.as_str())))
        })
    }

    /// What is wrong with a query stands at its place in the rule file.
    pub(super) fn failure(&self, spec: &FactsSpec, found: Found) -> Issues {
        match (&spec.query, found) {
            (
                Some(query),
                (
                    _,
                    SourceError {
                        code:
                            code @ (ErrorCode::RulesQuery | ErrorCode::DatabaseQuery | ErrorCode::DatabaseDriver),
                        message,
                        help,
                        ..
                    },
                ),
            ) => self.placed([
                Diagnostic::error(code, query.span, gnd_core::secrets::masked(&message)).help(help)
            ]),
            (_, found) => issue(spec, found).into(),
        }
    }

    /// Facts of the head must exist, and have every column that is named.
    pub(super) fn lacks(&self, spec: &FactsSpec, read: Option<&FactsRead>, store: &Store) -> Issues {
        let errors = match (read, spec.code()) {
            (Some(read), Some(code)) => {
                read.empty_roots.iter().map(|&at| no_source(code, at, store)).collect()
            }
            (None, Some(code)) => (0..code.roots.len()).map(|at| no_source(code, at, store)).collect(),
            (Some(read), None) => self.unknown_columns(spec, read),
            (None, None) => {
                let message = format!("{} matches no file", store.shown(&spec.path));
                let help = match spec.path.contains("://") {
                    true => {
                        "for a database, write `{ postgres: URL, table: NAME }`, or the same with `trino` or `adbc`; an object store takes a `query` in `duckdb`"
                            .into()
                    }
                    false => store.advice(&spec.path),
                };
                vec![Diagnostic::error(ErrorCode::FactsNoFile, spec.path_span, message).help(help)]
            }
        };
        self.placed(errors)
    }

    fn unknown_columns(&self, spec: &FactsSpec, read: &FactsRead) -> Vec<Diagnostic> {
        let names = || read.names.iter().flatten().chain(&read.nested).map(String::as_str);
        let unknown = read
            .absent
            .iter()
            .map(|&at| &spec.columns[at])
            .filter(|column| !column.is_optional)
            .enumerate()
            .map(|(at, column)| {
                let message = format!("{} has no column {}", read.place, quoted(&column.name));
                // Each suggestion costs a look at every name, and no report shows so many errors.
                if at >= Diagnostics::KEPT_ERRORS {
                    return Diagnostic::error(ErrorCode::RulesUnknownColumn, column.span, message);
                }
                let mut error = Diagnostic::error(ErrorCode::RulesUnknownColumn, column.span, message)
                    .suggest(&column.name, names());
                let written = &self.parsed.source.text()[..column.span.start];
                let advice = match () {
                    () if column.name.contains(['(', '|']) => {
                        "; for an expression, use `check`, or give some facts a `query`"
                    }
                    () if column.name.contains(',') => "; several columns are a list, as in `[a, b]`",
                    () if nearest(&column.name, names()).is_some() => "",
                    () if ["from", "to"].contains(&column.name.as_str()) => {
                        "; `edge` names the two columns that graph rules read"
                    }
                    () if written.trim_end_matches([' ', '"', '\\']).ends_with(['=', '>', '(']) => {
                        "; text is written in 'single quotes'"
                    }
                    () if spec.database().is_some() || self.job.has_a_frame_for(spec) => "",
                    () if read.absent.len() == spec.columns.len() && !spec.path.contains(".json") => {
                        "; if that is not its header, set `separator` or `header_row`"
                    }
                    () => "",
                };
                error.help = error.help.map(|help| help + advice);
                error
            });
        unknown.collect()
    }
}

/// The files of the tables, in the head and in a base that is a folder. The rule file need not be valid.
pub(super) fn named_files(job: &Job, parsed: &Parsed) -> Vec<PathBuf> {
    let facts = parsed.tree.root().get("facts").and_then(Node::entries).into_iter().flatten();
    let paths = Vec::from_iter(facts.flat_map(|(_, facts)| paths_of(facts)));
    let within = |folder: &Path| {
        let store = Store::Folder(folder.into());
        let found = paths.iter().flat_map(|path| store.list(path).unwrap_or_default());
        found.map(|path| store.shown(&path).into()).collect::<Vec<_>>()
    };
    [job.folder()].into_iter().chain(job.baseline.as_deref()).flat_map(within).collect()
}

/// All that may be the path of a file in one entry of `facts`.
fn paths_of(facts: Node<'_>) -> Vec<String> {
    let text = |key| facts.get(key).and_then(Node::text);
    let spelt_out = |address: &str| match Database::variable_in(address) {
        Some(name) => std::env::var(name).unwrap_or_default(),
        None => address.into(),
    };
    let bare = |uri: String| {
        uri.split_once(':').map_or(uri.clone(), |(_, path)| path.strip_prefix("//").unwrap_or(path).into())
    };
    let in_the_query = text("query").into_iter().flat_map(|query| query.split(['\'', '"']));
    let files = text("file")
        .or(facts.text())
        .into_iter()
        .chain(in_the_query.filter(|it| gnd_sources::tables::is_table_file(it)));
    let databases = text("duckdb").map(spelt_out).into_iter().chain(text("adbc").map(spelt_out).map(bare));
    files.map(Into::into).chain(databases).filter(|path: &String| !path.is_empty()).collect()
}

fn no_source(code: &Code, root: usize, store: &Store) -> Diagnostic {
    let (path, span) = &code.roots[root];
    let message = format!("{} holds no {} source file", store.shown(path), code.language.key);
    let error = Diagnostic::error(ErrorCode::ImportsNoSource, *span, message);
    let (folder, name) = path.trim_end_matches('/').rsplit_once('/').unwrap_or(("", path));
    let neighbours = store.entries(folder).unwrap_or_default();
    error.help(match nearest(name, neighbours.iter().map(|(name, _)| name.as_str())) {
        Some(near) if near != name => format!("did you mean `{}`?", Path::new(folder).join(near).display()),
        _ => code.language.root_help.into(),
    })
}

fn with_init_advice(mut issues: Issues, job: &Job) -> Issues {
    for issue in issues
        .errors
        .iter_mut()
        .filter(|issue| issue.code == ErrorCode::InputMissing && job.model.ends_with(super::NAME))
    {
        issue.help = Some("`gnd init` writes one from the code and tables in a folder".into());
    }
    issues
}
