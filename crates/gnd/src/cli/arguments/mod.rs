//! The commands and their flags.

mod resolve;

use std::path::PathBuf;

use clap::{Args, Parser, Subcommand};
use clap_complete::Shell;
use gnd_core::Limits;
use gnd_core::cell::Instant;
use gnd_report::Format;

pub(super) use self::resolve::{Action, Invocation};
use super::other_arms::OtherArms;
use crate::job::QUERY_SECONDS;
use crate::rule_file::{DrawingFormat, RowFormat};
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

fn assignment(text: &str) -> Result<(String, String), &'static str> {
    text.split_once('=')
        .map(|(name, value)| (name.into(), value.into()))
        .ok_or("write a name, `=` and a value, such as since=2026-01-31")
}

fn instant(text: &str) -> Result<Instant, &'static str> {
    Instant::read(text, None).map_err(|_| "write a date, or a date and a time, such as 2026-01-31T09:30Z")
}

fn is_text_or_json(format: Format) -> bool {
    matches!(format, Format::Text | Format::Json)
}
