//! `cargo verdict lint`: finds tests that cannot fail. The findings are judged and reported as gnd's are.

mod catalogue;
mod doctests;
mod exemption;
mod function;
mod golden;
mod macro_body;
mod macro_rule;
mod project;
mod report;
mod site;
mod source;

use std::path::PathBuf;

use clap::Args;
use globset::{Glob, GlobSetBuilder};
use gnd_console::{INTERNAL, Outputs, Progress, Refusal};
use gnd_core::Limits;
use gnd_report::Options;

pub(crate) use self::catalogue::explain;
use self::catalogue::{Kind, Level};

pub(crate) const EXIT_CODES: &str = "\
Exit codes:
  0   no finding is an error
  1   one is (with --baseline: a new one)
  2   there are no tests
  3   the path or the baseline cannot be read
  4   a Rust file does not parse
  64  the command line is wrong";

#[derive(Args)]
pub(crate) struct Lint {
    /// A folder, or one file
    #[arg(default_value = ".")]
    path: PathBuf,
    /// Fail only on findings that are new since this folder or commit: `git:REV`, or `git:REV...` for its merge base with HEAD
    #[arg(long, value_name = "BASE")]
    baseline: Option<PathBuf>,
    /// Make a finding an error; may be repeated
    #[arg(long, value_name = "FINDING", value_delimiter = ',', value_parser = Kind::named)]
    deny: Vec<Kind>,
    /// Make a finding a warning; may be repeated
    #[arg(long, value_name = "FINDING", value_delimiter = ',', value_parser = Kind::named)]
    warn: Vec<Kind>,
    /// Leave out the files and folders that match, such as `tests/ui`; may be repeated
    #[arg(long, value_name = "GLOB", value_parser = glob)]
    exclude: Vec<Glob>,
    #[command(flatten)]
    outputs: Outputs,
    /// List every rule and every finding
    #[arg(short, long, help_heading = "Reports")]
    verbose: bool,
    /// How many findings of each kind to list in text, markdown and junit [default: 10; in junit 100]
    #[arg(long, value_name = "N", help_heading = "Reports")]
    limit: Option<usize>,
    /// The largest file to read
    #[arg(long, value_name = "N", default_value_t = MAX_FILE_BYTES, help_heading = "Limits")]
    max_file_bytes: u64,
    /// How many threads to use [default: one for each core]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024), help_heading = "Limits")]
    threads: Option<u16>,
}

/// A syntax tree takes some fifty times the size of its file.
const MAX_FILE_BYTES: u64 = Limits::DEFAULT.file_bytes / 64;

fn glob(text: &str) -> Result<Glob, String> {
    Glob::new(text.trim_start_matches("./").trim_end_matches('/')).map_err(|error| error.kind().to_string())
}

impl Lint {
    pub(crate) fn run(self) -> Result<u8, Refusal> {
        self.outputs.validate().map_err(Refusal::usage)?;
        if let Some(kind) = self.deny.iter().find(|kind| self.warn.contains(kind)) {
            return Err(Refusal::usage(format!(
                "--deny and --warn both name `{}`; keep one",
                kind.entry().name
            )));
        }
        let mut exclude = GlobSetBuilder::new();
        self.exclude.iter().for_each(|glob| _ = exclude.add(glob.clone()));
        let exclude = exclude.build().map_err(|error| Refusal::usage(format!("--exclude: {error}")))?;
        let threads = rayon::ThreadPoolBuilder::new().num_threads(self.threads.map_or(0, Into::into));
        threads
            .build_global()
            .map_err(|error| Refusal::new(INTERNAL, format!("{error}; lower --threads")))?;
        let progress = Progress::default();
        progress.stage(&format!("reading {}", self.path.display()));
        let report = progress.during(|| report::new(&self, &exclude));
        let options = Options { verbose: self.verbose, limit: self.limit, ..Options::default() };
        self.outputs.finish(report, &progress, options)
    }

    fn level(&self, kind: Kind) -> Level {
        match () {
            () if self.deny.contains(&kind) => Level::Error,
            () if self.warn.contains(&kind) => Level::Warning,
            () => kind.entry().level,
        }
    }

    /// What must be typed to run it again.
    fn flags(&self) -> Vec<String> {
        let names = |flag, kinds: &[Kind]| {
            Vec::from_iter(kinds.iter().map(|it| format!("{flag}={}", it.entry().name)))
        };
        (self.baseline.iter().map(|base| format!("--baseline={}", base.display())))
            .chain(names("--deny", &self.deny))
            .chain(names("--warn", &self.warn))
            .chain(self.exclude.iter().map(|glob| format!("--exclude={glob}")))
            .chain(
                (self.max_file_bytes != MAX_FILE_BYTES)
                    .then(|| format!("--max-file-bytes={}", self.max_file_bytes)),
            )
            .collect()
    }
}
