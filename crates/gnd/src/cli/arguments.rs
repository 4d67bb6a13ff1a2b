//! Flags, and how they resolve into a job before any file is read.

use std::ffi::OsString;
use std::path::PathBuf;

use clap::error::ErrorKind;
use clap::{Args, CommandFactory, Parser, Subcommand, ValueEnum};
use gnd_core::Limits;
use gnd_core::words::listed;

use crate::pipeline::Job;

const EXIT_CODES: &str = "\
Exit codes:
  0   accepted
  1   a rule that must hold is broken (with --baseline: by a new row)
  2   a rule had nothing to judge
  3   a file is missing or ill-formed, and nothing was checked
  4   a rule that must hold could not be decided
  64  the command line is wrong
  70  gnd itself failed";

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
}

#[derive(Args)]
struct Check {
    /// The model, in YAML or JSON
    model: PathBuf,
    /// The facts, in YAML or JSON
    population: Option<PathBuf>,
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
    /// List every rule with its number of subjects, and every offending row
    #[arg(short, long)]
    verbose: bool,
    #[command(flatten)]
    common: Common,
    /// The most rows that one join may add; past it the rule is unchecked
    #[arg(long, value_name = "N", default_value_t = Limits::DEFAULT.join_rows, help_heading = "Limits")]
    max_join_rows: u64,
    /// How many threads to use [default: one for each core]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024), help_heading = "Limits")]
    threads: Option<u16>,
    #[command(flatten)]
    other_arms: OtherArms,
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

/// Flags of other checkers of this model language. They are known so that they can be refused by name.
#[derive(Args)]
struct OtherArms {
    #[arg(long, hide = true, num_args = 0..=1)]
    populations: Option<Option<OsString>>,
    #[arg(long, hide = true, num_args = 0..=1)]
    pre: Option<Option<OsString>>,
    #[arg(long, hide = true, num_args = 0..=1)]
    steps: Option<Option<OsString>>,
    #[arg(long, hide = true, num_args = 0..=1)]
    post: Option<Option<OsString>>,
    #[arg(long, hide = true, num_args = 0..=1)]
    anchors: Option<Option<OsString>>,
    #[arg(long, hide = true, num_args = 0..=1)]
    document: Option<Option<OsString>>,
    #[arg(long, hide = true, num_args = 0..=1)]
    composition: Option<Option<OsString>>,
    #[arg(long, hide = true, num_args = 0..=1)]
    sources: Option<Option<OsString>>,
    #[arg(long, hide = true, num_args = 0..=1)]
    compiled_operations: Option<Option<OsString>>,
    #[arg(long, hide = true)]
    admission: bool,
}

#[derive(Clone, Copy, ValueEnum)]
pub(super) enum Format {
    Text,
    Json,
}

pub(super) struct Invocation {
    pub(super) job: Job,
    pub(super) format: Format,
    pub(super) verbose: bool,
    pub(super) threads: Option<u16>,
}

impl Arguments {
    pub(super) fn resolve(self) -> Result<Invocation, clap::Error> {
        let check = match self.command {
            Command::Check(check) => *check,
            Command::Validate { model, common } => {
                let job = Job { limits: common.limits(), ..Job::validation(model) };
                return Ok(Invocation { job, format: common.format, verbose: false, threads: None });
            }
        };
        check.refuse_other_arms()?;
        if check.population.is_none() {
            let message = "a <POPULATION> is needed; `gnd validate <MODEL>` checks the model alone";
            return Err(usage_error(ErrorKind::MissingRequiredArgument, message.into()));
        }
        let Check {
            model,
            population,
            baseline,
            rule_ids,
            allow_vacuous,
            strict,
            verbose,
            common,
            threads,
            ..
        } = check;
        let limits = Limits { join_rows: check.max_join_rows, ..common.limits() };
        let job = Job { model, population, baseline, rule_ids, allow_vacuous, strict, limits };
        Ok(Invocation { job, format: common.format, verbose, threads })
    }
}

impl Common {
    fn limits(&self) -> Limits {
        Limits {
            file_bytes: self.max_file_bytes,
            depth: self.max_depth,
            alias_nodes: self.max_alias_nodes,
            ..Limits::DEFAULT
        }
    }
}

impl Check {
    fn refuse_other_arms(&self) -> Result<(), clap::Error> {
        let other = &self.other_arms;
        let flags = [
            ("--populations", "batch", other.populations.is_some()),
            ("--pre", "transition", other.pre.is_some()),
            ("--steps", "transition", other.steps.is_some()),
            ("--post", "transition", other.post.is_some()),
            ("--compiled-operations", "transition", other.compiled_operations.is_some()),
            ("--anchors", "anchor", other.anchors.is_some()),
            ("--document", "anchor", other.document.is_some()),
            ("--composition", "composition", other.composition.is_some()),
            ("--sources", "composition", other.sources.is_some()),
            ("--admission", "admission", other.admission),
        ];
        let (given, mut arms): (Vec<&str>, Vec<&str>) =
            flags.iter().filter(|flag| flag.2).map(|flag| (flag.0, flag.1)).unzip();
        if given.is_empty() {
            return Ok(());
        }
        let own = [
            ("--rule-ids", self.rule_ids),
            ("--baseline", self.baseline.is_some()),
            ("--allow-vacuous", self.allow_vacuous),
        ];
        let own: Vec<&str> = own.into_iter().filter(|flag| flag.1).map(|flag| flag.0).collect();
        arms.dedup();
        let message = if own.is_empty() {
            format!(
                "{}: the {} arm is unsupported; gnd checks one population against a model",
                given.join(", "),
                listed(arms, "or")
            )
        } else {
            format!(
                "{} cannot be used with {}: report version 15 is for one plain snapshot check",
                own.join(", "),
                given.join(", ")
            )
        };
        Err(usage_error(ErrorKind::ArgumentConflict, message))
    }
}

fn usage_error(kind: ErrorKind, message: String) -> clap::Error {
    let mut command = Arguments::command();
    match command.find_subcommand_mut("check") {
        Some(check) => check.error(kind, message),
        None => command.error(kind, message),
    }
}
