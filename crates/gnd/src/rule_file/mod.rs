//! The commands on a rule file.

mod check;
mod dbt;
mod earlier;
mod explore;
mod init;
mod listing;
mod loaded;
mod own_base;
mod reader;
mod script;
mod shrinkage;
mod side;
mod snapshot;
mod sources;
mod spellings;
mod whole;

use std::path::{Path, PathBuf};

use gnd_core::words::counted;
use gnd_core::{Issues, Pool};
use gnd_report::{Body, Report};
use gnd_rules::rule_file::RuleFile;

pub(crate) use self::explore::{Chains, Drawing, DrawingFormat, Question, Sketch};
pub(crate) use self::init::{Schema, init};
pub(crate) use self::listing::{FactListing, RowFormat};
use self::loaded::Loaded;
pub(crate) use self::script::script;
pub(crate) use self::snapshot::{Taking, take};
use crate::job::Job;
use crate::job::Parsed;

pub(crate) const NAME: &str = "gnd.yaml";
const NAMES: [&str; 2] = [NAME, "gnd.yml"];

/// The file that was given; the rule file in a folder that was given; or else the nearest one here or above.
pub(crate) fn locate(given: Option<PathBuf>) -> PathBuf {
    let within = |folder: &Path| NAMES.into_iter().map(|name| folder.join(name)).find(|path| path.exists());
    let levels = || std::env::current_dir().map_or(1, |here| here.ancestors().count());
    match given {
        Some(folder) if folder.is_dir() => within(&folder).unwrap_or(folder.join(NAME)),
        Some(given) => given,
        None => (0..levels()).find_map(|up| within(Path::new(&"../".repeat(up)))).unwrap_or(NAME.into()),
    }
}

/// Whether the job is about a rule file. Its keys decide; if they cannot, its name and the other argument do.
pub(crate) fn is_meant(job: &Job, parsed: Option<&Parsed>) -> bool {
    job.text.is_some()
        || parsed.and_then(|parsed| RuleFile::recognises(&parsed.tree)).unwrap_or_else(|| {
            NAMES.iter().any(|name| job.model.ends_with(name))
                || job.population.as_ref().map_or(!job.only_validates, |path| path.is_dir())
        })
}

pub(crate) fn run(job: &Job, parsed: Result<Parsed, Issues>, report: &mut Report) -> Option<Body> {
    report.request.is_rule_file = true;
    if !job.only_validates {
        report.request.rule_ids = true;
        report.request.population.get_or_insert_with(|| ".".into());
    }
    if let Ok(parsed) = &parsed {
        report.inputs.extend(loaded::named_files(job, parsed));
    }
    let loaded = Loaded::new(job, parsed, report)?;
    if job.only_validates {
        let RuleFile { first_model, rules, .. } = loaded.file;
        let tables =
            counted(first_model.0 + loaded.imported.map_or(0, |suite| suite.models.len()), "table", "tables");
        return Some(Body::Valid(format!("{}, {}", tables, counted(rules.len(), "rule", "rules"))));
    }
    if let Some(issue) = own_base::refusal(job, &loaded.folder) {
        report.issues.error(issue);
        return None;
    }
    crate::suite::check(&loaded, Pool::default(), report).map(Body::Judged)
}
