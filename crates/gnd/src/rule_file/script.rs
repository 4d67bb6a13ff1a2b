//! `gnd sql`.

use gnd_core::words::quoted;
use gnd_core::{Diagnostic, ErrorCode, Pool};
use gnd_facts::Pushdown;
use gnd_report::Report;
use gnd_rules::rule_file::ReadStep;

use super::loaded::Loaded;
use crate::job::{Job, Parsed};

/// The queries of one rule, or of all, in paragraphs.
pub(crate) fn script(job: &Job, name: Option<&str>, report: &mut Report) -> Option<Vec<String>> {
    let loaded = Loaded::new(job, Parsed::new(job), report)?;
    let specs = &loaded.file.facts;
    let tests = Vec::from_iter(
        loaded.file.tests().into_iter().filter(|test| name.is_none_or(|name| test.name == name)),
    );
    let of_tests = loaded.imported.iter().flat_map(|suite| gnd_sql::test_script(&suite.database, &tests));
    let plans = match name {
        _ if tests.is_empty() => {
            report.issues.take(plans(&loaded, name).map_err(|error| loaded.placed([*error])))?
        }
        Some(_) => Vec::new(),
        // Beside some tests, it is no fault if no rule reads a database.
        None => plans(&loaded, None).unwrap_or_default(),
    };
    // A plan cannot be compiled without the values of its subqueries, so those are run.
    let is_needed = |step: &ReadStep| !matches!(step, ReadStep::Facts(id) if specs[*id].database().is_none());
    let steps =
        loaded.file.steps_to(plans.iter().flat_map(|plan| ReadStep::before(plan)).filter(is_needed)).ok()?;
    let subqueries = steps.iter().filter_map(|step| {
        if let ReadStep::Subquery(id) = step { Some(&loaded.file.subqueries[id.0]) } else { None }
    });
    loaded.with_reader(&mut Pool::default(), &mut report.issues, |reader| {
        let side = reader.follow(specs.clone(), &steps, &[])?;
        let bound = Vec::from_iter(subqueries.chain(plans).map(|plan| plan.bound(&side.values)));
        let script =
            reader.sources.databases.script(&Vec::from_iter(bound.iter().map(AsRef::as_ref)), &side.specs);
        let script =
            reader.issues.take(script.map_err(|(facts, found)| loaded.failure(&specs[facts], found)))?;
        Some(script.into_iter().chain(of_tests).collect())
    })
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
    Err(error.help("only facts in a database, or with a `query`, are checked in SQL").into())
}
