//! JUnit XML, one case for each rule. Only a rule that was judged and holds is a plain pass.

use std::io::{self, Write};

use gnd_core::words::printable;
use gnd_engine::Status;
use quick_junit::{NonSuccessKind, TestCase, TestCaseStatus, TestSuite};

use crate::entry::Gravity;
use crate::report::Grade;
use crate::{Body, Judgement, Options, Report, Verdict, message, text};

const SHOWN_ROWS: usize = 100;

pub(crate) fn write(report: &Report, options: Options, out: &mut dyn Write) -> io::Result<()> {
    let file = printable(report.rooted(&report.request.model));
    let (mut suite, mut cases) = (TestSuite::new(&file), Vec::new());
    let mut warnings = String::new();
    for entry in report.troubles() {
        let words = format!("{}:{}: {}", printable(report.rooted(entry.file)), entry.line, entry.message);
        if entry.level == Gravity::Error {
            // GitLab keeps only one of several cases with one name.
            let name = format!("error {}: {}", cases.len() + 1, entry.name);
            let mut status = TestCaseStatus::non_success(NonSuccessKind::Error);
            status.set_type(entry.name).set_message(&words).set_description(&words);
            cases.push(TestCase::new(name, status));
        } else {
            warnings += &format!("warning: {words}\n");
        }
    }
    match &report.body {
        Body::Judged(judgement) => {
            let options = Options { limit: Some(options.rows(SHOWN_ROWS)), is_coloured: false, ..options };
            for verdict in judgement.all() {
                cases.push(case(report, verdict, judgement, options)?);
            }
        }
        Body::Valid(_) => cases.push(TestCase::new("is valid", TestCaseStatus::success())),
        Body::Refused | Body::Fault(_) => {}
    }
    for mut case in cases {
        case.set_classname(&file);
        suite.add_test_case(case);
    }
    if !warnings.is_empty() {
        suite.set_system_err(warnings);
    }
    let mut all = quick_junit::Report::new(report.tool());
    all.add_test_suite(suite);
    // Jenkins's schema allows this count only on a suite, and the crate writes it on the root too.
    let xml = all.to_string().map_err(io::Error::other)?;
    out.write_all(xml.replacen(&format!(r#" skipped="{}""#, all.skipped), "", 1).as_bytes())
}

fn case(report: &Report, verdict: &Verdict, judgement: &Judgement, options: Options) -> io::Result<TestCase> {
    let name = printable(verdict.rule.name());
    let mut status = match report.level(verdict) {
        None if verdict.finding.status == Status::Held || verdict.is_tolerated() => {
            let mut case = TestCase::new(name, TestCaseStatus::success());
            verdict
                .threshold
                .iter()
                .for_each(|threshold| _ = case.set_system_out(&*printable(&threshold.said)));
            return Ok(case);
        }
        Some(Gravity::Error) if verdict.grade() == Grade::Fail => {
            TestCaseStatus::non_success(NonSuccessKind::Failure)
        }
        Some(Gravity::Error) => TestCaseStatus::non_success(NonSuccessKind::Error),
        _ => TestCaseStatus::skipped(),
    };
    let besides = message::undecided_besides(verdict).map(|why| format!("; {why}")).unwrap_or_default();
    let headline = format!("[{}] {}{besides}", verdict.marks(), report.headline(verdict, &judgement.pool));
    let (headline, mut details) = (printable(&headline), Vec::new());
    text::write_details(report, verdict, judgement, options, &mut details)?;
    status
        .set_message(&headline)
        .set_description(format!("{headline}\n{}", String::from_utf8_lossy(&details)));
    if report.level(verdict) == Some(Gravity::Error) {
        status.set_type(verdict.grade().word());
    }
    Ok(TestCase::new(name, status))
}
