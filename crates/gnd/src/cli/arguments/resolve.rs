//! How flags resolve into a job, before any file is read.

use std::path::{Path, PathBuf};

use clap::CommandFactory;
use clap::error::ErrorKind;
use clap_complete::Shell;
use gnd_console::Outputs;
use gnd_core::Limits;
use gnd_facts::Database;
use gnd_report::{Format, Options, Resolved};
use gnd_rules::rule_file::RuleChoice;
use gnd_sources::store::Revision;

use super::{
    Arguments, CheckArguments, Choice, Command, FactLimits, FileLimits, GraphArguments, ResolvedKeys,
    RuleFileArguments, RunValues, is_text_or_json,
};
use crate::job::Job;
use crate::rule_file::{self, Question, RowFormat, Schema, Sketch, Taking};

pub(in crate::cli) struct Invocation {
    pub(in crate::cli) action: Action,
    pub(in crate::cli) outputs: Outputs,
    pub(in crate::cli) threads: Option<u16>,
}

pub(in crate::cli) enum Action {
    Check { job: Job, options: Options },
    Batch { job: Job, folder: PathBuf },
    Coverage { job: Job, reports: Vec<PathBuf>, format: Format },
    Explain(Option<String>),
    Init { job: Job, schema: Option<Schema> },
    Sql { job: Job, rule: Option<String> },
    Facts { job: Job, name: String, format: RowFormat },
    Snapshot { job: Job, taking: Taking },
    Why { job: Job, question: Question },
    Graph { job: Job, sketch: Sketch },
    Completions(Shell),
    Man,
}

impl Action {
    pub(in crate::cli) fn job(&self) -> Option<&Job> {
        match self {
            Self::Check { job, .. }
            | Self::Batch { job, .. }
            | Self::Coverage { job, .. }
            | Self::Init { job, .. }
            | Self::Sql { job, .. }
            | Self::Facts { job, .. }
            | Self::Snapshot { job, .. }
            | Self::Why { job, .. }
            | Self::Graph { job, .. } => Some(job),
            Self::Explain(_) | Self::Completions(_) | Self::Man => None,
        }
    }
}

impl Arguments {
    pub(in crate::cli) fn resolve(self) -> Result<Invocation, clap::Error> {
        let action = match self.command {
            Command::Check(check) => return check.resolve().map_err(|message| usage_error("check", message)),
            Command::Validate { model, given, choice, outputs, limits } => {
                outputs.validate().map_err(|message| usage_error("validate", message))?;
                let job =
                    Job { only_validates: true, ..given.job(choice, limits.job(rule_file::locate(model))) };
                let action = Action::Check { job, options: Options::default() };
                return Ok(Invocation { action, outputs, threads: None });
            }
            Command::Init { dir, postgres, trino, duckdb, schema, limits } => {
                let given = gnd_sql::engines().into_iter().zip([postgres, trino, duckdb]);
                let mut databases = given.filter_map(|(engine, address)| {
                    Some(Database { engine, address: address?, driver: None, setup: Vec::new() })
                });
                let schema = databases.next().map(|database| Schema { database, name: schema });
                let job = Job { population: Some(dir.clone()), ..limits.job(dir.join(rule_file::NAME)) };
                Action::Init { job, schema }
            }
            Command::Sql { rule, rules, given, choice, limits } => {
                let is_a_rule_file =
                    |word: &String| [".yaml", ".yml", ".json"].iter().any(|end| word.ends_with(end));
                let (rule, rules) = match (rule, rules) {
                    (Some(file), None) if is_a_rule_file(&file) => (None, Some(file.into())),
                    both => both,
                };
                Action::Sql { job: given.job(choice, limits.job(rule_file::locate(rules))), rule }
            }
            Command::Facts { name, rules, format, given, limits } => {
                Action::Facts { job: given.job(Choice::default(), rules.job(&limits)), name, format }
            }
            Command::Snapshot { rules, output, shrink_only, only, force, given, choice, limits } => {
                let taking = Taking { file: output, shrinks_only: shrink_only, only, is_forced: force };
                taking.validate().map_err(|message| usage_error("snapshot", message))?;
                Action::Snapshot { job: given.job(choice, rules.job(&limits)), taking }
            }
            Command::Coverage { model, check, format, limits, other_arms } => {
                match other_arms.unsupported() {
                    Some(message) => return Err(usage_error("coverage", message)),
                    None => Action::Coverage { job: limits.job(model), reports: check, format },
                }
            }
            Command::Why { from, to, graph: GraphArguments { rules, facts, given, limits }, limit } => {
                Action::Why {
                    job: given.job(Choice::default(), rules.job(&limits)),
                    question: Question { from, to, facts, limit },
                }
            }
            Command::Graph {
                graph: GraphArguments { rules, facts, given, limits },
                between,
                external,
                format,
            } => {
                let sketch = Sketch { facts, between, has_externals: external, format };
                Action::Graph { job: given.job(Choice::default(), rules.job(&limits)), sketch }
            }
            Command::Explain { topic } => Action::Explain(topic),
            Command::Completions { shell } => Action::Completions(shell),
            Command::Man => Action::Man,
        };
        Ok(Invocation { action, outputs: Outputs::default(), threads: None })
    }
}

impl ResolvedKeys {
    fn choice(&self) -> Resolved {
        match self {
            Self { prune: true, .. } => Resolved::Prune,
            Self { allow_resolved: true, .. } => Resolved::Allow,
            Self { deny_resolved: true, .. } => Resolved::Deny,
            _ => Resolved::Fail,
        }
    }
}

impl RunValues {
    fn job(self, Choice { select, exclude }: Choice, job: Job) -> Job {
        Job { vars: self.vars, now: self.now, choice: RuleChoice { select, exclude }, ..job }
    }
}

impl RuleFileArguments {
    fn job(self, limits: &FactLimits) -> Job {
        Job { population: self.dir, ..limits.job(rule_file::locate(self.rules)) }
    }
}

impl FactLimits {
    fn job(&self, model: PathBuf) -> Job {
        Job { query_seconds: self.query_timeout, ..self.files.job(model) }
    }
}

impl FileLimits {
    fn job(&self, model: PathBuf) -> Job {
        let limits = Limits {
            file_bytes: self.max_file_bytes.unwrap_or(Limits::DEFAULT.file_bytes),
            streamed_bytes: self.max_file_bytes.unwrap_or(Limits::DEFAULT.streamed_bytes),
            depth: self.max_depth,
            alias_nodes: self.max_alias_nodes,
            ..Limits::DEFAULT
        };
        Job { limits, memory: self.max_memory, ..Job::new(model) }
    }
}

impl CheckArguments {
    fn resolve(self) -> Result<Invocation, String> {
        let own = [
            ("--rule-ids", self.rule_ids),
            ("--baseline", self.baseline.is_some()),
            ("--allow-vacuous", self.allow_vacuous),
        ];
        let own: Vec<&str> = own.into_iter().filter(|flag| flag.1).map(|flag| flag.0).collect();
        let others: Vec<String> =
            self.populations.iter().map(|_| "--populations".into()).chain(self.other_arms.flags()).collect();
        if !own.is_empty() && !others.is_empty() {
            let [own, others] = [own.join(", "), others.join(", ")];
            let why = "report version 15 is for one plain snapshot check";
            return Err(format!("{own} cannot be used with {others}: {why}"));
        }
        self.other_arms.unsupported().map_or(Ok(()), Err)?;
        self.outputs.validate()?;
        let model = match self.model {
            Some(model) if self.population.is_some() || self.populations.is_some() => model,
            None if self.populations.is_some() => return Err("--populations needs a <MODEL>".into()),
            given => rule_file::locate(given),
        };
        let mut job = Job {
            population: self.population,
            baseline: self.baseline,
            rule_ids: self.rule_ids,
            allow_vacuous: self.allow_vacuous,
            strict: self.strict,
            unredacted: self.unredacted,
            resolved: self.resolved.choice(),
            ..self.given.job(self.choice, self.limits.job(model))
        };
        let is_no_snapshot = |base: &Path| base.is_dir() || Revision::named_by(base).is_some();
        if let Some(flag) = job.resolved.flag()
            && job.baseline.as_deref().is_some_and(is_no_snapshot)
        {
            return Err(format!("{flag} needs a snapshot as its --baseline, since nothing else goes stale"));
        }
        if job.resolved == Resolved::Prune && job.snapshot().is_some_and(|path| !path.is_file()) {
            return Err("--prune cannot write to a pipe; give --baseline the snapshot's own file".into());
        }
        (job.limits.join_rows, job.limits.derived_facts) = (self.max_join_rows, self.max_derived_facts);
        let action = match (&job.population, self.populations) {
            (_, None) => Action::Check {
                job,
                options: Options { verbose: self.verbose, limit: self.limit, ..Options::default() },
            },
            (None, Some(_)) if !self.outputs.formats().all(is_text_or_json) => {
                return Err("--populations writes only text and json; for the other formats, check one population at a time".into());
            }
            (None, Some(_)) if !job.vars.is_empty() || !job.choice.is_everything() => {
                return Err(
                    "--var, --select and --exclude are for rule files, and --populations is for a model"
                        .into(),
                );
            }
            (None, Some(folder)) => Action::Batch { job, folder },
            (Some(_), Some(_)) => return Err("give a <POPULATION> or --populations, not both".into()),
        };
        Ok(Invocation { action, outputs: self.outputs, threads: self.threads })
    }
}

fn usage_error(subcommand: &str, message: String) -> clap::Error {
    let mut command = Arguments::command();
    command.build();
    match command.find_subcommand_mut(subcommand) {
        Some(subcommand) => subcommand.error(ErrorKind::ArgumentConflict, message),
        None => command.error(ErrorKind::ArgumentConflict, message),
    }
}
