//! Flags, and how they resolve into a job before any file is read.

use std::path::PathBuf;

use clap::error::ErrorKind;
use clap::{Args, CommandFactory, Parser, Subcommand, ValueEnum};
use gnd_core::Limits;

use super::other_arms::OtherArms;
use crate::pipeline::Job;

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
    /// Judge a population by the rules of a model
    #[command(after_help = EXIT_CODES, override_usage = "gnd check [OPTIONS] <MODEL> <POPULATION>")]
    Check(Box<Check>),
    /// Report every error in a model, without reading facts
    Validate {
        /// The model, in YAML or JSON
        model: PathBuf,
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
    /// The model, in YAML or JSON
    model: PathBuf,
    /// The facts, in YAML or JSON
    population: Option<PathBuf>,
    /// Check every .json, .yaml and .yml file under this folder instead
    #[arg(long, value_name = "DIR")]
    populations: Option<PathBuf>,
    /// Mark each violation new or standing against this earlier population; only new ones fail
    #[arg(long, value_name = "BASE")]
    baseline: Option<PathBuf>,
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
    /// The largest file to read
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
}

impl Arguments {
    pub(super) fn resolve(self) -> Result<Invocation, clap::Error> {
        let (action, format) = match self.command {
            Command::Check(check) => return check.resolve().map_err(|message| usage_error("check", message)),
            Command::Validate { model, common } => {
                (Action::Check { job: common.job(model), verbose: false }, common.format)
            }
            Command::Coverage { model, check, common, other_arms } => match other_arms.unsupported() {
                Some(message) => return Err(usage_error("coverage", message)),
                None => (Action::Coverage { job: common.job(model), reports: check }, common.format),
            },
            Command::Explain { topic } => (Action::Explain(topic), Format::Text),
        };
        Ok(Invocation { action, format, threads: None })
    }
}

impl Common {
    fn job(&self, model: PathBuf) -> Job {
        let limits = Limits {
            file_bytes: self.max_file_bytes,
            depth: self.max_depth,
            alias_nodes: self.max_alias_nodes,
            ..Limits::DEFAULT
        };
        Job { limits, ..Job::validation(model) }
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
        let Self { population, baseline, rule_ids, allow_vacuous, strict, unredacted, verbose, .. } = self;
        let mut job = Job {
            population,
            baseline,
            rule_ids,
            allow_vacuous,
            strict,
            unredacted,
            ..self.common.job(self.model)
        };
        (job.limits.join_rows, job.limits.derived_facts) = (self.max_join_rows, self.max_derived_facts);
        let action = match (&job.population, self.populations) {
            (Some(_), None) => Action::Check { job, verbose },
            (None, Some(folder)) => Action::Batch { job, folder },
            (Some(_), Some(_)) => return Err("give a <POPULATION> or --populations, not both".into()),
            (None, None) => {
                return Err("a <POPULATION> is needed; `gnd validate <MODEL>` checks the model alone".into());
            }
        };
        Ok(Invocation { action, format: self.common.format, threads: self.threads })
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
