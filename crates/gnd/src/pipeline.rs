//! Hands a job to the front end that its file is written for.

use gnd_console::guarded;
use gnd_core::ErrorCode;
use gnd_facts::SourceError;
use gnd_report::Report;

use crate::job::{Job, Parsed};
use crate::{model, rule_file};

pub(crate) fn run(job: &Job) -> Report {
    guarded(job.report(), |report| {
        report.inputs.extend([&job.model].into_iter().chain(&job.population).chain(&job.baseline).cloned());
        let parsed = Parsed::new(job);
        report.model.line_ends = parsed.iter().flat_map(|parsed| parsed.source.line_ends()).collect();
        if rule_file::is_meant(job, parsed.as_ref().ok()) {
            return rule_file::run(job, parsed, report);
        } else if !job.vars.is_empty() || !job.choice.is_everything() {
            let message = "--var, --select and --exclude are for rule files, and this is a model";
            report.issues.error(
                SourceError::new(ErrorCode::CheckSelection, message, "leave them out")
                    .into_issue(&report.request.model, "$"),
            );
            return None;
        }
        model::run(job, parsed, report)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_panic_becomes_a_report_with_exit_70() {
        let report =
            guarded(Job::new("model.yaml".into()).report(), |_| panic!("index {} is out of range", 7));
        assert_eq!(report.outcome().exit_code(), 70);
        assert!(
            matches!(report.body, gnd_report::Body::Fault(message) if message == "index 7 is out of range")
        );
    }
}
