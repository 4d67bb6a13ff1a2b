//! `gnd sql`.

use gnd_core::words::quoted;
use gnd_core::{Diagnostic, ErrorCode, Pool};
use gnd_facts::Pushdown;
use gnd_report::Report;

use super::loaded::{Loaded, issue};
use crate::job::{Job, Parsed};

/// The queries of one rule, or of all, in paragraphs.
pub(crate) fn script(job: &Job, name: Option<&str>, report: &mut Report) -> Option<Vec<String>> {
    let loaded = Loaded::new(job, Parsed::new(job), report)?;
    let specs = &loaded.file.facts;
    let plans = report.issues.take(plans(&loaded, name).map_err(|error| loaded.placed([*error])))?;
    let is_read =
        |facts| name.is_none() || plans.iter().flat_map(|plan| plan.scans()).any(|scan| scan.facts == facts);
    let script = loaded.with_reader(&mut Pool::default(), &mut report.issues, |reader| {
        let wanted = specs.iter().filter(|spec| spec.database().is_some() && is_read(spec.id));
        let failed = wanted.filter(|&spec| reader.facts(&mut spec.clone(), &[]).is_none()).count();
        (failed == 0).then(|| reader.sources.databases.script(&plans, specs))
    })?;
    report.issues.take(script.map_err(|(facts, found)| issue(&specs[facts], found)))
}

fn plans<'l>(loaded: &'l Loaded<'_>, name: Option<&str>) -> Result<Vec<&'l Pushdown>, Box<Diagnostic>> {
    let plans =
        name.map_or(Ok(loaded.file.pushdowns()), |name| loaded.rule(name).map(|rule| vec![&rule.pushdown]))?;
    if plans
        .iter()
        .flat_map(|plan| plan.scans())
        .any(|scan| loaded.file.facts[scan.facts].database().is_some())
    {
        return Ok(plans);
    }
    let subject = name.map_or("no rule reads a".into(), |name| format!("{} reads no", quoted(name)));
    let message = format!("{subject} database, so there are no queries");
    let error = Diagnostic::error(ErrorCode::DatabaseAddress, None, message);
    Err(error.help("only facts with `postgres` or `trino` are checked in SQL").into())
}
