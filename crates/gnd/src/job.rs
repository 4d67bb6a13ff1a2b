//! What a command was asked to do.

use std::path::{Path, PathBuf};
use std::time::Duration;

use gnd_console::Progress;
use gnd_core::cell::Instant;
use gnd_core::{ErrorCode, Issues, Limits, Source};
use gnd_document::{Tree, read_source};
use gnd_report::{Report, Request, Resolved, Tool};
use gnd_rules::rule_file::RuleChoice;
use gnd_sources::store::Revision;
use gnd_sources::tables::Frames;
use gnd_sql::Databases;

/// The command line turns these issues into usage errors.
pub(crate) const USAGE_ERRORS: [ErrorCode; 4] =
    [ErrorCode::CheckNoPopulation, ErrorCode::CheckOwnBase, ErrorCode::CheckSelection, ErrorCode::CheckVar];

pub(crate) const QUERY_SECONDS: u64 = 3600;

#[derive(Clone, Debug, Default)]
pub(crate) struct Job {
    /// A model or a rule file.
    pub(crate) model: PathBuf,
    /// For a rule file, the folder that its paths are relative to.
    pub(crate) population: Option<PathBuf>,
    /// The rules themselves, if `model` is only their name.
    pub(crate) text: Option<String>,
    pub(crate) frames: Frames,
    pub(crate) only_validates: bool,
    pub(crate) baseline: Option<PathBuf>,
    pub(crate) takes_a_snapshot: bool,
    pub(crate) resolved: Resolved,
    pub(crate) rule_ids: bool,
    pub(crate) allow_vacuous: bool,
    pub(crate) strict: bool,
    pub(crate) unredacted: bool,
    /// In place of the clock.
    pub(crate) now: Option<Instant>,
    /// The name and the value of each `--var`.
    pub(crate) vars: Vec<(String, String)>,
    pub(crate) choice: RuleChoice,
    pub(crate) limits: Limits,
    /// In bytes, if it is given.
    pub(crate) memory: Option<u64>,
    /// For each query of a database.
    pub(crate) query_seconds: u64,
    pub(crate) progress: Progress,
}

impl Job {
    pub(crate) fn has_a_frame_for(&self, spec: &gnd_facts::FactsSpec) -> bool {
        gnd_sources::tables::frame_of(spec, &self.frames).is_some()
    }

    pub(crate) fn new(model: PathBuf) -> Self {
        Self { model, query_seconds: QUERY_SECONDS, ..Self::default() }
    }

    /// The baseline, if it is a file or a pipe. For a rule file, that is a snapshot.
    pub(crate) fn snapshot(&self) -> Option<&Path> {
        self.baseline
            .as_deref()
            .filter(|path| Revision::named_by(path).is_none() && path.exists() && !path.is_dir())
    }

    /// What the paths of a rule file are relative to.
    pub(crate) fn folder(&self) -> &Path {
        self.population.as_deref().or(self.model.parent()).unwrap_or(Path::new(""))
    }

    pub(crate) fn databases(&self) -> Databases {
        let progress = self.progress.clone();
        Databases::new(Duration::from_secs(self.query_seconds), self.folder(), move |stage| {
            progress.stage(stage)
        })
    }

    /// A report that nothing has been found for yet.
    pub(crate) fn report(&self) -> Report {
        let request = Request {
            tool: Tool::Gnd,
            model: self.model.display().to_string(),
            population: self.population.as_ref().map(|path| path.display().to_string()),
            rule_ids: self.rule_ids || self.allow_vacuous || self.baseline.is_some(),
            allow_vacuous: self.allow_vacuous,
            resolved: self.resolved,
            strict: self.strict,
            unredacted: self.unredacted,
            is_rule_file: false,
            names_population: self.population.is_some(),
            flags: self.flags(),
            has_a_command: self.text.is_none() && self.frames.is_empty(),
        };
        Report::new(request)
    }

    /// What must be typed to run it again. `--unredacted` is left for each run to choose.
    fn flags(&self) -> Vec<String> {
        let limits =
            |it: Limits| [it.streamed_bytes, it.depth as u64, it.alias_nodes, it.join_rows, it.derived_facts];
        let names = [
            "--max-file-bytes",
            "--max-depth",
            "--max-alias-nodes",
            "--max-join-rows",
            "--max-derived-facts",
        ];
        let limits = names.into_iter().zip(limits(self.limits).into_iter().zip(limits(Limits::DEFAULT)));
        let timeout = (self.query_seconds != QUERY_SECONDS).then(|| self.query_seconds.to_string());
        let base = self.baseline.as_ref().map(|base| base.display().to_string());
        let now = self.now.map(|now| now.to_string());
        let valued = [
            ("--baseline", base),
            ("--query-timeout", timeout),
            ("--now", now),
            ("--max-memory", self.memory.map(|it| it.to_string())),
        ];
        let valued = valued
            .into_iter()
            .chain(limits.map(|(name, (own, usual))| (name, (own != usual).then(|| own.to_string()))));
        let valued = valued.filter_map(|(name, value)| Some((name, value?))).flat_map(|(name, value)| {
            match value.starts_with('-') {
                true => vec![format!("{name}={value}")],
                false => vec![name.into(), value],
            }
        });
        let switches = [
            ("--rule-ids", self.rule_ids),
            ("--allow-vacuous", self.allow_vacuous),
            ("--strict", self.strict),
        ];
        let switches = switches.into_iter().filter(|switch| switch.1).map(|switch| switch.0);
        let vars = self.vars.iter().map(|(name, value)| format!("--var={name}={value}"));
        let select = self.choice.select.iter().map(|selector| format!("--select={selector}"));
        let exclude = self.choice.exclude.iter().map(|selector| format!("--exclude={selector}"));
        valued
            .chain(vars)
            .chain(select)
            .chain(exclude)
            .chain(switches.chain(self.resolved.flag()).map(Into::into))
            .collect()
    }
}

/// A model or a rule file. It is read once, since it may be a pipe.
pub(crate) struct Parsed {
    pub(crate) source: Source,
    pub(crate) tree: Tree,
}

impl Parsed {
    pub(crate) fn new(job: &Job) -> Result<Self, Issues> {
        match &job.text {
            Some(text) => Self::of(Source::new(job.model.display().to_string(), text.clone()), job),
            None => Self::of(read_source(&job.model, &job.limits)?, job),
        }
    }

    pub(crate) fn of(source: Source, job: &Job) -> Result<Self, Issues> {
        let tree = Tree::parse(&source, &job.limits).map_err(|fault| Issues::fatal(&source, *fault))?;
        Ok(Self { source, tree })
    }
}
