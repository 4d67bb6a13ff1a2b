//! A valid rule file, and the reading of its facts with errors that point back into it.

use std::path::{Path, PathBuf};
use std::time::SystemTime;

use gnd_core::cell::Instant;
use gnd_core::words::{nearest, quoted};
use gnd_core::{Diagnostic, Diagnostics, ErrorCode, Issue, Issues, Pool};
use gnd_document::Node;
use gnd_report::Report;
use gnd_rules::rule_file::{Code, FactsSpec, Language, RuleFile};
use gnd_sources::SourceError;
use gnd_sources::store::Store;
use gnd_sources::tables::Found;

use super::gather::{Gathered, Gatherer};
use crate::load::Parsed;
use crate::pipeline::Job;

pub(super) struct Loaded {
    pub(super) file: RuleFile,
    parsed: Parsed,
    /// What its paths are relative to.
    pub(super) folder: PathBuf,
}

pub(super) fn issue(spec: &FactsSpec, (file, error): Found) -> Issue {
    error.into_issue(&file, &format!("$.facts.{}", spec.name))
}

impl Loaded {
    pub(super) fn new(job: &Job, parsed: Result<Parsed, Issues>, report: &mut Report) -> Option<Self> {
        let parsed = parsed.map_err(|issues| report.issues.extend(with_init_advice(issues, job))).ok()?;
        let clock = || {
            Instant::since_epoch(
                SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_micros() as i128 * 1000,
                true,
            )
        };
        let (file, issues) = RuleFile::load(
            &parsed.source,
            &parsed.tree,
            job.now.or_else(clock)?,
            job.baseline.is_some() || job.takes_a_snapshot,
        );
        report.issues.extend(issues);
        let file = file?;
        report.model.digest = Some(file.digest.clone());
        if let Some(given) = job.population.as_ref().filter(|given| !given.is_dir()) {
            let error = SourceError::new(
                ErrorCode::InputMissing,
                "this is no folder",
                "after a rule file, name the folder that its paths are relative to",
            );
            report.issues.error(error.into_issue(&given.display().to_string(), "$"));
            return None;
        }
        Some(Self { file, parsed, folder: folder(job).into() })
    }

    pub(super) fn placed(&self, diagnostics: impl IntoIterator<Item = Diagnostic>) -> Issues {
        let mut all = Diagnostics::default();
        diagnostics.into_iter().for_each(|diagnostic| all.push(diagnostic));
        all.into_issues(&self.parsed.source, |span| self.parsed.tree.path_at(span))
    }

    /// Facts of the head, which must exist and have every column that is named.
    pub(super) fn read(
        &self,
        spec: &FactsSpec,
        in_base: Option<&[String]>,
        gatherer: &mut Gatherer<'_>,
        pool: &mut Pool,
        issues: &mut Issues,
    ) -> Option<Gathered> {
        let (gathered, store) = (gatherer.gather(spec, in_base, None, pool), gatherer.store);
        issues.warn_of(gatherer.reader.warnings.drain(..).map(|found| issue(spec, found)));
        let gathered = gathered.map_err(|found| issues.error(issue(spec, found))).ok()?;
        if let Some(code) = &spec.code {
            let empty = gathered
                .as_ref()
                .and_then(|it| it.graph.as_ref())
                .map_or((0..code.roots.len()).collect(), |graph| graph.empty_roots.clone());
            issues.extend(self.placed(empty.iter().map(|&at| no_source(code, at, store))));
            return gathered.filter(|_| empty.is_empty());
        }
        let Some(gathered) = gathered else {
            let error = Diagnostic::error(
                ErrorCode::FactsNoFile,
                spec.path_span,
                format!("{} matches no file", store.shown(&spec.path)),
            );
            let help = match spec.path.contains("://") {
                true => {
                    "for a database, write `{ postgres: URL, table: NAME }`, or the same with `trino`".into()
                }
                false => store.advice(&spec.path),
            };
            issues.extend(self.placed([error.help(help)]));
            return None;
        };
        self.with_every_column(spec, gathered, issues)
    }

    pub(super) fn with_every_column(
        &self,
        spec: &FactsSpec,
        gathered: Gathered,
        issues: &mut Issues,
    ) -> Option<Gathered> {
        let read = &gathered.read;
        let names = || read.names.iter().flatten().map(String::as_str);
        let unknown = read.absent.iter().map(|&at| &spec.columns[at]).map(|column| {
            let message = format!("{} has no column {}", read.first_file, quoted(&column.name));
            let mut error = Diagnostic::error(ErrorCode::RulesUnknownColumn, column.span, message)
                .suggest(&column.name, names());
            let written = &self.parsed.source.text()[..column.span.start];
            let advice = match () {
                () if column.name.contains(',') => "; several columns are a list, as in `[a, b]`",
                () if nearest(&column.name, names()).is_some() => "",
                () if ["from", "to"].contains(&column.name.as_str()) => {
                    "; `edge` names the two columns that graph rules read"
                }
                () if written.trim_end_matches([' ', '"', '\\']).ends_with(['=', '>', '(']) => {
                    "; text is written in 'single quotes'"
                }
                () if spec.database.is_some() => "",
                () if read.absent.len() == spec.columns.len() && !spec.path.contains(".json") => {
                    "; if that is not its header, set `separator` or `header_row`"
                }
                () => "",
            };
            error.help = error.help.map(|help| help + advice);
            error
        });
        issues.extend(self.placed(unknown));
        read.absent.is_empty().then_some(gathered)
    }
}

fn folder(job: &Job) -> &Path {
    job.population.as_deref().or(job.model.parent()).unwrap_or(Path::new(""))
}

/// The files of the tables, in the head and in a base that is a folder. The rule file need not be valid.
pub(super) fn named_files(job: &Job, parsed: &Parsed) -> Vec<PathBuf> {
    let facts = parsed.tree.root().get("facts").and_then(Node::entries).into_iter().flatten();
    let paths: Vec<&str> = facts.filter_map(|(_, facts)| facts.get("file").unwrap_or(facts).text()).collect();
    let within = |folder: &Path| {
        let store = Store::Folder(folder.into());
        let found = paths.iter().flat_map(|path| store.list(path).unwrap_or_default());
        found.map(|path| store.shown(&path).into()).collect::<Vec<_>>()
    };
    [folder(job)].into_iter().chain(job.baseline.as_deref()).flat_map(within).collect()
}

fn no_source(code: &Code, root: usize, store: &Store) -> Diagnostic {
    let (path, span) = &code.roots[root];
    let error = Diagnostic::error(
        ErrorCode::ImportsNoSource,
        *span,
        format!("{} holds no {} source file", store.shown(path), code.language.key()),
    );
    let (folder, name) = path.trim_end_matches('/').rsplit_once('/').unwrap_or(("", path));
    let neighbours = store.entries(folder).unwrap_or_default();
    error.help(match nearest(name, neighbours.iter().map(|(name, _)| name.as_str())) {
        Some(near) if near != name => format!("did you mean `{}`?", Path::new(folder).join(near).display()),
        _ if code.language == Language::Rust => {
            "name a folder with a Cargo.toml, from the rule file's folder".into()
        }
        _ => "name a folder, from the rule file's folder, and check `exclude` and `.gitignore`".to_owned(),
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
