//! Flags, and how they resolve into a job before any file is read.

use std::path::PathBuf;

use clap::error::ErrorKind;
use clap::{Args, CommandFactory, Parser, Subcommand, ValueEnum};
use gnd_core::Limits;
use gnd_core::cell::Instant;

use super::other_arms::OtherArms;
use crate::pipeline::Job;
use crate::rule_file::{self, RowFormat};

const EXIT_CODES: &str = "\
Exit codes:
  0   accepted
  1   a rule that must hold is broken (with --baseline: by a new row)
  2   a rule had nothing to judge
  3   a file is missing or ill-formed, and nothing was checked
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
    Check(Box<Check>),
    /// Look at the code and tables in a folder, and write a gnd.yaml to review
    Init {
        /// The folder
        #[arg(default_value = ".")]
        dir: PathBuf,
        #[command(flatten)]
        limits: FileLimits,
    },
    /// Print some facts of a rule file as gnd read them
    Facts {
        /// Their name under `facts`
        name: String,
        /// The rule file [default: gnd.yaml, here or above]
        rules: Option<PathBuf>,
        /// The folder that its paths are relative to [default: its own]
        dir: Option<PathBuf>,
        /// How to write the rows
        #[arg(long, value_enum, default_value_t = RowFormat::Csv)]
        format: RowFormat,
        #[command(flatten)]
        limits: FileLimits,
    },
    /// Report every error in a rule file or a model, without reading facts
    Validate {
        /// The rule file or model [default: gnd.yaml, here or above]
        #[arg(value_name = "RULES|MODEL")]
        model: Option<PathBuf>,
        #[command(flatten)]
        common: Common,
    },
    /// Show which elements of a model some saved reports exercised
    Coverage {
        /// The model, in YAML or JSON
        model: PathBuf,
        /// A report that `gnd check --format json` wrote for this model; may be repeated
        #[arg(long, value_name = "REPORT")]
        check: Vec<PathBuf>,
        #[command(flatten)]
        common: Common,
        #[command(flatten)]
        other_arms: OtherArms<true>,
    },
    /// Say what a kind of rule, a reason code or an error code means
    Explain {
        /// Such as `ring` or `opaque-value` [default: list them all]
        topic: Option<String>,
    },
}

#[derive(Args)]
struct Check {
    /// The rule file or model [default: gnd.yaml, here or above]
    #[arg(value_name = "RULES|MODEL")]
    model: Option<PathBuf>,
    /// The folder that a rule file's paths are relative to, or a model's facts in YAML or JSON
    #[arg(value_name = "DIR|POPULATION")]
    population: Option<PathBuf>,
    /// Check every .json, .yaml and .yml file under this folder instead
    #[arg(long, value_name = "DIR")]
    populations: Option<PathBuf>,
    /// Fail only on violations that are new since this folder, population or commit: `git:REV`, or `git:REV...` for its merge base with HEAD
    #[arg(long, value_name = "BASE")]
    baseline: Option<PathBuf>,
    /// What `current_date` and `current_timestamp` mean, such as 2026-01-31 or 2026-01-31T09:30Z [default: the clock]
    #[arg(long, value_name = "TIME", value_parser = instant)]
    now: Option<Instant>,
    /// Name each rule by its id and show its remedy (report version 15)
    #[arg(long)]
    rule_ids: bool,
    /// Exit 0 when vacuous rules are the only shortfall
    #[arg(long)]
    allow_vacuous: bool,
    /// Call a rule vacuous if it would pass without subjects
    #[arg(long)]
    strict: bool,
    /// Show the values that the model's `redact` hides
    #[arg(long)]
    unredacted: bool,
    /// List every rule with its number of subjects, and every offending row
    #[arg(short, long)]
    verbose: bool,
    #[command(flatten)]
    common: Common,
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
struct Common {
    /// How to write the report
    #[arg(long, value_enum, default_value_t = Format::Text)]
    format: Format,
    #[command(flatten)]
    limits: FileLimits,
}

#[derive(Args)]
struct FileLimits {
    /// The largest file to read, once it is decompressed
    #[arg(long, value_name = "N", default_value_t = Limits::DEFAULT.file_bytes, help_heading = "Limits")]
    max_file_bytes: u64,
    /// How deeply lists and maps may nest
    #[arg(long, value_name = "N", default_value_t = Limits::DEFAULT.depth, help_heading = "Limits")]
    max_depth: usize,
    /// The most nodes that YAML aliases may add to a file
    #[arg(long, value_name = "N", default_value_t = Limits::DEFAULT.alias_nodes, help_heading = "Limits")]
    max_alias_nodes: u64,
}

#[derive(Clone, Copy, ValueEnum)]
pub(super) enum Format {
    Text,
    Json,
}

pub(super) struct Invocation {
    pub(super) action: Action,
    pub(super) format: Format,
    pub(super) threads: Option<u16>,
}

pub(super) enum Action {
    Check { job: Job, verbose: bool },
    Batch { job: Job, folder: PathBuf },
    Coverage { job: Job, reports: Vec<PathBuf> },
    Explain(Option<String>),
    Init(Job),
    Facts { job: Job, name: String, format: RowFormat },
}

impl Arguments {
    pub(super) fn resolve(self) -> Result<Invocation, clap::Error> {
        let (action, format) = match self.command {
            Command::Check(check) => return check.resolve().map_err(|message| usage_error("check", message)),
            Command::Validate { model, common } => {
                let job = Job { only_validates: true, ..common.limits.job(rule_file::locate(model)) };
                (Action::Check { job, verbose: false }, common.format)
            }
            Command::Init { dir, limits } => (
                Action::Init(Job { population: Some(dir.clone()), ..limits.job(dir.join(rule_file::NAME)) }),
                Format::Text,
            ),
            Command::Facts { name, rules, dir, format, limits } => (
                Action::Facts {
                    job: Job { population: dir, ..limits.job(rule_file::locate(rules)) },
                    name,
                    format,
                },
                Format::Text,
            ),
            Command::Coverage { model, check, common, other_arms } => match other_arms.unsupported() {
                Some(message) => return Err(usage_error("coverage", message)),
                None => (Action::Coverage { job: common.limits.job(model), reports: check }, common.format),
            },
            Command::Explain { topic } => (Action::Explain(topic), Format::Text),
        };
        Ok(Invocation { action, format, threads: None })
    }
}

impl FileLimits {
    fn job(&self, model: PathBuf) -> Job {
        let limits = Limits {
            file_bytes: self.max_file_bytes,
            depth: self.max_depth,
            alias_nodes: self.max_alias_nodes,
            ..Limits::DEFAULT
        };
        Job { limits, ..Job::new(model) }
    }
}

impl Check {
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
            return Err(format!(
                "{} cannot be used with {}: report version 15 is for one plain snapshot check",
                own.join(", "),
                others.join(", ")
            ));
        }
        self.other_arms.unsupported().map_or(Ok(()), Err)?;
        let Self { population, baseline, rule_ids, allow_vacuous, strict, unredacted, now, verbose, .. } =
            self;
        let model = match self.model {
            Some(model) if population.is_some() || self.populations.is_some() => model,
            None if self.populations.is_some() => return Err("--populations needs a <MODEL>".into()),
            given => rule_file::locate(given),
        };
        let mut job = Job {
            population,
            baseline,
            rule_ids,
            allow_vacuous,
            strict,
            unredacted,
            now,
            ..self.common.limits.job(model)
        };
        (job.limits.join_rows, job.limits.derived_facts) = (self.max_join_rows, self.max_derived_facts);
        let action = match (&job.population, self.populations) {
            (_, None) => Action::Check { job, verbose },
            (None, Some(folder)) => Action::Batch { job, folder },
            (Some(_), Some(_)) => return Err("give a <POPULATION> or --populations, not both".into()),
        };
        Ok(Invocation { action, format: self.common.format, threads: self.threads })
    }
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
