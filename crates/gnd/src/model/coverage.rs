//! `gnd coverage`: reads saved reports, and files what they say under the model's elements.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use gnd_core::words::quoted;
use gnd_document::read_source;
use gnd_report::census::{Census, CensusClass, Element};
use gnd_rules::model::Model;
use serde_json::Value as Json;

use super::load::LoadedModel;
use crate::job::Job;
use gnd_console::Refusal;

const VERDICTS: [&str; 5] = ["pass", "fail", "warning", "unchecked", "vacuous"];
const QUOTED_FIELDS: [&str; 9] = [
    "constraint_ref",
    "constraint_type",
    "derivation_ref",
    "derivation",
    "modality",
    "source",
    "status",
    "verdict",
    "reason_code",
];

pub(crate) fn run(job: &Job, reports: &[PathBuf]) -> Result<Census, Refusal> {
    reports.iter().chain([&job.model]).try_for_each(|path| Refusal::unless_present(path))?;
    let mut validation = job.report();
    let LoadedModel { model, .. } =
        LoadedModel::new(job, &mut validation).ok_or_else(|| Refusal::from(validation.issues.clone()))?;
    let (keys, elements): (Vec<String>, Vec<Element>) = elements(&model).into_iter().unzip();
    let positions: HashMap<String, usize> = keys.into_iter().zip(0..).collect();
    let (reports_read, refused) = Default::default();
    let mut census = Census {
        model: validation.request.model,
        version: model.version,
        digest: model.digest,
        reports: reports_read,
        refused,
        elements,
    };
    for path in reports {
        let (report, name) = (read_report(job, path, &census.digest)?, path.display().to_string());
        if census.reports.contains(&name) {
            continue;
        }
        let entries = report["coverage"].as_object().into_iter().flatten();
        let coverage = entries.map(|(id, entry)| (format!("fact_type:{id}"), entry.clone()));
        let verdicts = [("verdicts", "constraint_ref"), ("derivations", "derivation_ref")]
            .into_iter()
            .flat_map(|(list, key)| {
                report[list].as_array().into_iter().flatten().map(move |verdict| {
                    let quote = QUOTED_FIELDS
                        .into_iter()
                        .filter_map(|field| Some((field, verdict.get(field)?.clone())));
                    (verdict[key].as_str().unwrap_or_default().to_owned(), Json::from_iter(quote))
                })
            });
        for (key, quote) in coverage.chain(verdicts) {
            let is_whole = quote["facts"].is_u64()
                || quote["verdict"].as_str().is_some_and(|word| VERDICTS.contains(&word));
            // A rule in prose has a verdict, but is no element.
            let at = match positions.get(&key) {
                Some(&at) if is_whole => at,
                None if quote["verdict"] == "unchecked" && key.starts_with("derivation:") => continue,
                _ => {
                    let message = format!("{name} is damaged at {}; run the check again", quoted(&key));
                    return Err(Refusal::ill_formed(message));
                }
            };
            census.elements[at].evidence.push((name.clone(), quote));
        }
        census.refused.extend(matches!(report["exit_code"].as_u64(), Some(3 | 70)).then(|| name.clone()));
        census.reports.push(name);
    }
    Ok(census)
}

/// Each element with the name that a report knows it by, in the order of the model.
fn elements(model: &Model) -> Vec<(String, Element)> {
    let element =
        |address, class, is_positional| Element { address, class, is_positional, evidence: Vec::new() };
    let named = |address: String, class| (address.clone(), element(address, class, false));
    let elements = model.rules.iter().map(|rule| {
        (rule.position.clone(), element(rule.address(), CensusClass::Constraint, rule.id.is_none()))
    });
    let mut rules = elements.peekable();
    let mut all: Vec<_> =
        model.operations.iter().map(|id| named(format!("operation:{id}"), CensusClass::Operation)).collect();
    for fact_type in &model.vocabulary.fact_types {
        let (id, hosted) = (&fact_type.id, format!("fact_types[{}]", fact_type.id));
        all.push(named(format!("fact_type:{id}"), CensusClass::FactType));
        all.extend(fact_type.is_computed.then(|| named(format!("derivation:{id}"), CensusClass::Derivation)));
        all.extend(std::iter::from_fn(|| rules.next_if(|(position, _)| position.starts_with(&hosted))));
    }
    all.extend(rules);
    all
}

fn read_report(job: &Job, path: &Path, digest: &str) -> Result<Json, Refusal> {
    let refuse = |cause: String| Err(Refusal::ill_formed(format!("{} {cause}", path.display())));
    let report: Json = match serde_json::from_str(read_source(path, &job.limits)?.text()) {
        Ok(report) => report,
        Err(error) => {
            return refuse(format!("is not JSON ({error}); save a report with `gnd check --format json`"));
        }
    };
    let version = &report["schema_version"];
    if !matches!(version.as_u64(), Some(7 | 9)) {
        let advice = match version.as_u64() {
            Some(15) => "a check without --rule-ids, --baseline and --allow-vacuous writes those",
            Some(11 | 12) => "there is no coverage for a model with date terms or reference populations",
            _ => "save the report of one population with `gnd check --format json`",
        };
        return refuse(format!("has schema_version {version}; check evidence requires 7 or 9: {advice}"));
    }
    if report["command"] != "check" || !report["verdicts"].is_array() || !report["coverage"].is_object() {
        return refuse("is no report of a check; save one with `gnd check --format json`".into());
    }
    // A report has no digest if its model did not load, and then it has no verdicts either.
    if report["model_digest"] != digest
        && !(report["model_digest"].is_null()
            && report["exit_code"].as_u64() >= Some(3)
            && report["verdicts"][0].is_null())
    {
        return refuse(
            "was written for another model, or by another program [coverage:model-digest-mismatch]; run the check again".into(),
        );
    }
    Ok(report)
}
