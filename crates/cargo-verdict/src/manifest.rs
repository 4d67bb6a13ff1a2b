//! The file in which `run` says what its records are of, how it ended, and which they are.

use std::io::{self, Write};
use std::path::Path;

use gnd_core::words::quoted;

use crate::record::{each_line, escaped, unescaped};

pub(crate) const NAME: &str = "verdict-run.txt";
const TITLE: &str = "cargo-verdict run";
const VERSION: &str = "1";

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Ending {
    Passed,
    /// It ran to its end, and something failed.
    Failed,
    #[default]
    StoppedEarly,
}

impl Ending {
    const ALL: [Self; 3] = [Self::Passed, Self::Failed, Self::StoppedEarly];

    pub(crate) fn word(self) -> &'static str {
        ["passed", "failed", "stopped-early"][self as usize]
    }
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Manifest {
    pub(crate) backend: Option<String>,
    pub(crate) machine: Option<String>,
    pub(crate) ending: Ending,
}

impl Manifest {
    /// Each record is a file's name and its digest.
    pub(crate) fn save(&self, folder: &Path, records: &[[String; 2]]) -> io::Result<()> {
        gnd_console::save(&folder.join(NAME), |out: &mut dyn Write| {
            writeln!(out, "{TITLE}\t{VERSION}")?;
            for (key, name) in [("backend", &self.backend), ("box", &self.machine)] {
                name.iter().try_for_each(|name| writeln!(out, "{key}\t{}", escaped(name)))?;
            }
            records
                .iter()
                .try_for_each(|[name, digest]| writeln!(out, "record\t{}\t{digest}", escaped(name)))?;
            writeln!(out, "ending\t{}", self.ending.word())
        })
    }

    pub(crate) fn read(folder: &Path, mut record: impl FnMut(&str, &str)) -> Result<Self, String> {
        let (path, mut manifest, mut has_title, mut ending) =
            (folder.join(NAME), Self::default(), false, None);
        let mut line = |line: &str| {
            let damaged = || format!("{} is no line of this file; copy it as it was written", quoted(line));
            match line.trim_end_matches(' ').split('\t').collect::<Vec<_>>()[..] {
                [TITLE, VERSION] if !has_title => has_title = true,
                [TITLE, version] if !has_title => {
                    return Err(format!("it has version {}; update cargo-verdict", quoted(version)));
                }
                _ if !has_title || ending.is_some() => return Err(damaged()),
                ["backend", name] => manifest.backend = Some(unescaped(name).into()),
                ["box", name] => manifest.machine = Some(unescaped(name).into()),
                ["record", name, digest] if !name.contains(['/', '\\']) => record(&unescaped(name), digest),
                ["ending", word] => {
                    ending = Some(Ending::ALL.into_iter().find(|it| it.word() == word).ok_or_else(damaged)?)
                }
                _ => return Err(damaged()),
            }
            Ok(())
        };
        let rest = each_line(&path, &mut line)?;
        let last = String::from_utf8_lossy(rest.trim_ascii());
        let is_whole = last.is_empty() || line(&last).is_ok();
        let truncated = || format!("{}: it is truncated; copy the run's folder again", path.display());
        Ok(Self { ending: ending.filter(|_| is_whole).ok_or_else(truncated)?, ..manifest })
    }
}
