//! Flags, and how they resolve into a job before any file is read.

use std::path::{Path, PathBuf};

use clap::error::ErrorKind;
use clap::{Args, CommandFactory, Parser, Subcommand};
use clap_complete::Shell;
use gnd_core::Limits;
use gnd_core::cell::Instant;
use gnd_facts::Database;
use gnd_report::{Format, Options, Resolved};
use gnd_rules::rule_file::RuleChoice;
use gnd_sources::store::Revision;

use super::other_arms::OtherArms;
use crate::job::{Job, QUERY_SECONDS};
use crate::rule_file::{self, DrawingFormat, Question, RowFormat, Schema, Sketch, Taking};
use gnd_console::{Outputs, formats};

pub(super) const EXIT_CODES: &str = "\
Exit codes:
  0   accepted
  1   a rule that must hold is broken (with --baseline: by a new row), or its snapshot is stale
  2   a rule had nothing to judge, or a model has no rules
  3   a file, a table or a column is missing or ill-formed, or a database failed
  4   a rule that must hold could not be decided
  64  the command line is wrong
  66  an input of --populations or `gnd coverage` is missing
  70  gnd itself failed
  74  the folder of --populations cannot be listed";

/// Checks rules over facts. Nothing passes without being judged, and only new violations need fail.
#[derive(Parser)]
#[command(name = "gnd", version, after_help = EXIT_CODES)]
pub(super) struct Arguments {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Judge the facts of a rule file, or a population by the rules of a model
    #[command(after_help = EXIT_CODES, override_usage = "gnd check [OPTIONS] [RULES [DIR]]\n       gnd check [OPTIONS] <MODEL> <POPULATION>")]
    Check(Box<CheckArguments>),
    /// Write a gnd.yaml to review, from the code and tables in a folder or from the configuration of another tool
    Init {
        /// The folder
        #[arg(default_value = ".")]
        dir: PathBuf,
        /// Look at the tables of this PostgreSQL database instead: a URL, or '$NAME' for the variable that holds one
        #[arg(long, value_name = "URL", group = "database")]
        postgres: Option<String>,
        /// Look at the tables of this Trino catalog and schema instead: a URL, or '$NAME'
        #[arg(long, value_name = "URL", group = "database")]
        trino: Option<String>,
        /// Look at the tables of this DuckDB database instead: its path from the folder
        #[arg(long, value_name = "FILE", group = "database")]
        duckdb: Option<String>,
        /// Look only at this schema of the database
        #[arg(long, value_name = "NAME", requires = "database")]
        schema: Option<String>,
        #[command(flatten)]
        limits: FactLimits,
    },
    /// Print some facts of a rule file as gnd read them
    Facts {
        /// Their name under `facts`
        name: String,
        #[command(flatten)]
        rules: RuleFileArguments,
        /// How to write the rows
        #[arg(long, value_enum, default_value_t = RowFormat::Csv)]
        format: RowFormat,
        #[command(flatten)]
        given: RunValues,
        #[command(flatten)]
        limits: FactLimits,
    },
    /// Print the shortest chains of imports from one module to another; exits 1 if there is none
    Why {
        /// The pattern of the modules that a chain starts at
        from: String,
        /// The pattern of those that it ends at
        to: String,
        #[command(flatten)]
        graph: GraphArguments,
        /// How many chains to show
        #[arg(long, value_name = "N", default_value_t = 10)]
        limit: usize,
    },
    /// Print an import graph as Mermaid or DOT, with what breaks a rule in red
    Graph {
        #[command(flatten)]
        graph: GraphArguments,
        /// Merge nodes into the name that this pattern matches, such as "shop.*", and leave out the rest; may be repeated
        #[arg(long, value_name = "PATTERN")]
        between: Vec<String>,
        /// Also draw the packages outside the scanned code
        #[arg(long)]
        external: bool,
        /// The language of the drawing
        #[arg(long, value_enum, default_value_t = DrawingFormat::Mermaid)]
        format: DrawingFormat,
    },
    /// Print the queries that a check would send to its databases
    Sql {
        /// The name of one rule [default: all]
        rule: Option<String>,
        /// The rule file [default: gnd.yaml, here or above]
        rules: Option<PathBuf>,
        #[command(flatten)]
        given: RunValues,
        #[command(flatten)]
        choice: Choice,
        #[command(flatten)]
        limits: FactLimits,
    },
    /// Store today's violations and row counts, as the --baseline of later checks
    Snapshot {
        #[command(flatten)]
        rules: RuleFileArguments,
        /// The file to write, or `-` for stdout
        #[arg(short, long, value_name = "FILE")]
        output: PathBuf,
        /// Only drop the file's resolved keys, and add none
        #[arg(long)]
        shrink_only: bool,
        /// Refresh only this rule, and keep the keys of the others; may be repeated
        #[arg(long = "rule", value_name = "NAME")]
        only: Vec<String>,
        /// Write it even if facts came empty or shrank, or the file is another rule file's
        #[arg(long)]
        force: bool,
        #[command(flatten)]
        given: RunValues,
        #[command(flatten)]
        choice: Choice,
        #[command(flatten)]
        limits: FactLimits,
    },
    /// Report every error in a rule file or a model, without reading facts
    Validate {
        /// The rule file or model [default: gnd.yaml, here or above]
        #[arg(value_name = "RULES|MODEL")]
        model: Option<PathBuf>,
        #[command(flatten)]
        given: RunValues,
        #[command(flatten)]
        choice: Choice,
        #[command(flatten)]
        outputs: Outputs,
        #[command(flatten)]
        limits: FileLimits,
    },
    /// Show which elements of a model some saved reports exercised
    Coverage {
        /// The model, in YAML or JSON
        model: PathBuf,
        /// A report that `gnd check --format json` wrote for this model; may be repeated
        #[arg(long, value_name = "REPORT")]
        check: Vec<PathBuf>,
        /// How to write the report
        #[arg(long, default_value = "text", value_parser = formats(is_text_or_json))]
        format: Format,
        #[command(flatten)]
        limits: FileLimits,
        #[command(flatten)]
        other_arms: OtherArms<true>,
    },
    /// Say what a kind of rule, a reason code or an error code means
    Explain {
        /// Such as `ring` or `opaque-value` [default: list them all]
        topic: Option<String>,
    },
    /// Print a script that completes gnd's commands in a shell
    Completions {
        /// The shell
        shell: Shell,
    },
    /// Print the manual page, for `man -l -`
    Man,
}

#[derive(Args)]
struct CheckArguments {
    /// The rule file or model [default: gnd.yaml, here or above]
    #[arg(value_name = "RULES|MODEL")]
    model: Option<PathBuf>,
    /// The folder that a rule file's paths are relative to, or a model's facts in YAML or JSON
    #[arg(value_name = "DIR|POPULATION")]
    population: Option<PathBuf>,
    /// Check every .json, .yaml and .yml file under this folder instead
    #[arg(long, value_name = "DIR")]
    populations: Option<PathBuf>,
    /// Fail only on violations that are new since this folder, snapshot, population or commit: `git:REV`, or `git:REV...` for its merge base with HEAD
    #[arg(long, value_name = "BASE")]
    baseline: Option<PathBuf>,
    #[command(flatten)]
    resolved: ResolvedKeys,
    #[command(flatten)]
    given: RunValues,
    #[command(flatten)]
    choice: Choice,
    /// Name each rule by its id and show its remedy (report version 15)
    #[arg(long)]
    rule_ids: bool,
    /// Exit 0 when vacuous rules are the only shortfall
    #[arg(long)]
    allow_vacuous: bool,
    /// Call a guarded rule vacuous if its atoms each match a fact, but never together
    #[arg(long)]
    strict: bool,
    /// Show the values that the model's `redact` hides
    #[arg(long)]
    unredacted: bool,
    #[command(flatten)]
    outputs: Outputs,
    /// List every rule with its number of subjects, and every offending row
    #[arg(short, long, help_heading = "Reports")]
    verbose: bool,
    /// How many rows of each rule to list in text, markdown and junit [default: 10; in junit 100]
    #[arg(long, value_name = "N", help_heading = "Reports")]
    limit: Option<usize>,
    #[command(flatten)]
    limits: FactLimits,
    /// The most rows that one join may add; past it the rule is unchecked
    #[arg(long, value_name = "N", default_value_t = Limits::DEFAULT.join_rows, help_heading = "Limits")]
    max_join_rows: u64,
    /// The most facts that one group of derivations may compute; past it they are unchecked
    #[arg(long, value_name = "N", default_value_t = Limits::DEFAULT.derived_facts, help_heading = "Limits")]
    max_derived_facts: u64,
    /// How many threads to use [default: one for each core]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024), help_heading = "Limits")]
    threads: Option<u16>,
    #[command(flatten)]
    other_arms: OtherArms<false>,
}

#[derive(Args)]
#[group(multiple = false, requires = "baseline")]
struct ResolvedKeys {
    /// Drop the resolved keys from the snapshot of --baseline, and go on
    #[arg(long)]
    prune: bool,
    /// Do not exit 1 because the snapshot of --baseline holds resolved keys
    #[arg(long)]
    allow_resolved: bool,
    /// Exit 1 if the snapshot of --baseline holds resolved keys, even those of an advisory rule
    #[arg(long)]
    deny_resolved: bool,
}

#[derive(Args)]
struct RuleFileArguments {
    /// The rule file [default: gnd.yaml, here or above]
    rules: Option<PathBuf>,
    /// The folder that its paths are relative to [default: its own]
    dir: Option<PathBuf>,
}

#[derive(Args)]
struct GraphArguments {
    #[command(flatten)]
    rules: RuleFileArguments,
    /// The name of the facts [default: the only graph]
    #[arg(long = "in", value_name = "FACTS")]
    facts: Option<String>,
    #[command(flatten)]
    given: RunValues,
    #[command(flatten)]
    limits: FactLimits,
}

#[derive(Args)]
struct RunValues {
    /// Give one of the rule file's `vars` another value; may be repeated
    #[arg(long = "var", value_name = "NAME=VALUE", value_parser = assignment)]
    vars: Vec<(String, String)>,
    /// What `current_date` and `current_timestamp` mean, such as 2026-01-31 or 2026-01-31T09:30Z [default: the clock]
    #[arg(long, value_name = "TIME", value_parser = instant)]
    now: Option<Instant>,
}

#[derive(Args, Default)]
struct Choice {
    /// Only the rules whose name, facts or tag matches this glob, which `rule:`, `facts:` or `tag:` may narrow; may be repeated
    #[arg(long, value_name = "GLOB")]
    select: Vec<String>,
    /// Not the rules that match this; may be repeated
    #[arg(long, value_name = "GLOB")]
    exclude: Vec<String>,
}

#[derive(Args)]
struct FactLimits {
    #[command(flatten)]
    files: FileLimits,
    /// How long one query of a database may take
    #[arg(long, value_name = "SECONDS", default_value_t = QUERY_SECONDS, value_parser = clap::value_parser!(u64).range(1..=1_000_000), help_heading = "Limits")]
    query_timeout: u64,
}

#[derive(Args)]
struct FileLimits {
    /// The largest file to read, once it is decompressed [default: 2 GiB, but any size for a table that is streamed]
    #[arg(long, value_name = "N", help_heading = "Limits")]
    max_file_bytes: Option<u64>,
    /// The most memory to take, such as 4GB [default: three quarters of what the machine or container has]
    #[arg(long, value_name = "SIZE", value_parser = super::memory::size, help_heading = "Limits")]
    max_memory: Option<u64>,
    /// How deeply lists and maps may nest
    #[arg(long, value_name = "N", default_value_t = Limits::DEFAULT.depth, help_heading = "Limits")]
    max_depth: usize,
    /// The most nodes that YAML aliases may add to a file
    #[arg(long, value_name = "N", default_value_t = Limits::DEFAULT.alias_nodes, help_heading = "Limits")]
    max_alias_nodes: u64,
}

pub(super) struct Invocation {
    pub(super) action: Action,
    pub(super) outputs: Outputs,
    pub(super) threads: Option<u16>,
}

pub(super) enum Action {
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
    pub(super) fn job(&self) -> Option<&Job> {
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
    pub(super) fn resolve(self) -> Result<Invocation, clap::Error> {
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

fn is_text_or_json(format: Format) -> bool {
    matches!(format, Format::Text | Format::Json)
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

fn assignment(text: &str) -> Result<(String, String), &'static str> {
    text.split_once('=')
        .map(|(name, value)| (name.into(), value.into()))
        .ok_or("write a name, `=` and a value, such as since=2026-01-31")
}

fn instant(text: &str) -> Result<Instant, &'static str> {
    Instant::read(text, None).map_err(|_| "write a date, or a date and a time, such as 2026-01-31T09:30Z")
}

fn usage_error(subcommand: &str, message: String) -> clap::Error {
    let mut command = Arguments::command();
    command.build();
    match command.find_subcommand_mut(subcommand) {
        Some(subcommand) => subcommand.error(ErrorKind::ArgumentConflict, message),
        None => command.error(ErrorKind::ArgumentConflict, message),
    }
}
