//! `cargo verdict sweep`: finds the claims that no run of a fleet evaluated.

mod evidence;
mod fleet;
mod gather;
mod render;
mod survey;

use std::path::PathBuf;

use clap::{Args, ValueEnum};
use gnd_console::{Refusal, print};

use self::fleet::{Fleet, Given};
use self::survey::Survey;

pub(crate) const EXIT_CODES: &str = "\
Exit codes:
  0   no findings, or only potential ones
  1   a claim was evaluated by no run of a complete fleet
  2   the runs hold no claim
  3   a record is malformed, or there is no run that passed
  4   with --require-complete, a backend or a box is missing
  64  the command line is wrong";

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    Text,
    Json,
    Markdown,
}

#[derive(Args)]
pub(crate) struct Sweep {
    /// Every backend that should have a run
    #[arg(long, value_name = "A,B", value_delimiter = ',', required = true, value_parser = crate::name)]
    backends: Vec<String>,
    /// Every machine that should have a run; without them, environment skips are only potential findings
    #[arg(long, value_name = "X,Y", value_delimiter = ',', value_parser = crate::name)]
    boxes: Vec<String>,
    /// How to write the report
    #[arg(long, value_enum, default_value_t = Format::Text)]
    format: Format,
    /// Fail if a backend or a box has no run that passed
    #[arg(long)]
    require_complete: bool,
    /// Folders that hold runs, at any depth. `BACKEND=DIR` or `BACKEND@BOX=DIR` names records that `run` did not
    #[arg(value_name = "DIR", required = true)]
    folders: Vec<PathBuf>,
}

impl Sweep {
    pub(crate) fn run(self) -> Result<u8, Refusal> {
        let fleet = Fleet::new(self.backends, self.boxes);
        let given: Vec<Given> = self.folders.into_iter().map(Given::new).collect();
        let gathered = gather::runs(&given, &fleet).map_err(Refusal::ill_formed_for)?;
        let survey = Survey::new(&fleet, gathered, self.require_complete);
        print(|out| match self.format {
            Format::Text => render::text(&survey, out),
            Format::Json => render::json(&survey, out),
            Format::Markdown => render::markdown(&survey, out),
        })?;
        Ok(survey.conclusion().0)
    }
}
