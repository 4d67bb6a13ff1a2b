//! The commands on a model.

pub(crate) mod batch;
mod check;
pub(crate) mod coverage;
mod load;
mod redact;

use gnd_core::{Diagnostic, ErrorCode, Issues, Source};
use gnd_report::{Body, Report};
use gnd_rules::model::Model;

use self::load::LoadedModel;
use crate::job::{Job, Parsed};

pub(crate) fn run(job: &Job, parsed: Result<Parsed, Issues>, report: &mut Report) -> Option<Body> {
    let refuse = |report: &mut Report, error: Diagnostic| {
        report.issues.extend(Issues::fatal(&Source::new(report.request.model.clone(), String::new()), error));
        None
    };
    if job.population.is_none() && !job.only_validates {
        let error = Diagnostic::error(ErrorCode::CheckNoPopulation, None, "a model needs a <POPULATION>");
        return refuse(report, error.help("`gnd validate <MODEL>` checks it alone"));
    }
    if let Some(flag) = job.resolved.flag() {
        let message = format!("{flag} is for the snapshot of a rule file");
        let error = Diagnostic::error(ErrorCode::CheckBaselineUnsupported, None, message);
        return refuse(report, error.help("check a model without it"));
    }
    let loaded = LoadedModel::from_parsed(job, parsed, report)?;
    let Some(head) = &job.population else { return Some(loaded.summary()) };
    if let Some(refusal) = report.request.rule_ids.then(|| refusal(job, &loaded.model)).flatten() {
        report.request.rule_ids = false;
        return refuse(report, refusal.path("model"));
    }
    check::run(job, &loaded, head, report)
}

/// Why report version 15 cannot describe this check, if it cannot.
fn refusal(job: &Job, model: &Model) -> Option<Diagnostic> {
    let features = [
        (model.is_temporal, "temporal terms"),
        (!model.redactions.is_empty(), "a redaction policy"),
        (!model.references.is_empty(), "reference populations"),
    ];
    if let Some((_, feature)) = features.into_iter().find(|&(is_used, _)| is_used) {
        let message = format!("report version 15 cannot describe a model with {feature}");
        let error = Diagnostic::error(ErrorCode::CheckRuleIdsUnsupported, None, message);
        return Some(error.help("check it without --rule-ids, --baseline and --allow-vacuous, or move those rules to a model of their own"));
    }
    let message = "a model with structured derivations cannot be checked against a baseline";
    let help = "use --rule-ids without --baseline, or move the derivations to a model of their own";
    let error = Diagnostic::error(ErrorCode::CheckBaselineUnsupported, None, message).help(help);
    (job.baseline.is_some() && !model.derivations.is_empty()).then_some(error)
}
