//! Hands a job to the front end that its file is written for.

use gnd_console::guarded;
use gnd_report::Report;

use crate::job::{Job, Parsed};
use crate::{model, rule_file};

pub(crate) fn run(job: &Job) -> Report {
    guarded(job.report(), |report| {
        report.inputs.extend([&job.model].into_iter().chain(&job.population).chain(&job.baseline).cloned());
        let parsed = Parsed::new(job);
        report.model.line_ends = parsed.iter().flat_map(|parsed| parsed.source.line_ends()).collect();
        let front_end =
            if rule_file::is_meant(job, parsed.as_ref().ok()) { rule_file::run } else { model::run };
        front_end(job, parsed, report)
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
