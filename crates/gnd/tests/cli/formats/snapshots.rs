//! Each format, whole.

use verdict::Verdict;

use super::{FORMATS, shop};
use crate::project::{Project, checkout};
use crate::rule_file::project;

fn assert_snapshots(case: &str, project: &Project, flags: &str, formats: &[&str]) {
    for format in formats {
        let mut written = project.run(&format!("check {flags} --format {format}")).stdout;
        for asset in ["report.css", "rows.js", "drawings.js"] {
            let text =
                std::fs::read_to_string(checkout().join("crates/gnd-report/src/html").join(asset)).unwrap();
            written = written.replace(&text, asset);
        }
        let written = written.replace(env!("CARGO_PKG_VERSION"), "VERSION");
        insta::with_settings!({ prepend_module_to_snapshot => false, omit_expression => true }, {
            insta::assert_snapshot!(format!("{case}_{format}"), written);
        });
    }
}

#[test]
fn every_kind_of_verdict_against_a_base() {
    assert_snapshots("judged", &shop(), "--baseline base", &FORMATS);
}

#[test]
fn a_file_that_is_refused() {
    assert_snapshots("refused", &project("", "unique: idd", "id\n1\n"), "", &FORMATS[2..]);
}

#[verdict::test]
fn every_format_gives_the_same_exit_code(v: &Verdict) {
    let cases = [
        ("unique: id", "id\n1\n"),
        ("unique: id", "id\n1\n1\n"),
        ("unique: id", "id\n"),
        ("unique: x", "id\n1\n"),
    ];
    for (exit, (rule, table)) in
        (0..).zip(cases.into_iter().chain([("unique: id, min_subjects: 2", "id\n1\n")]))
    {
        let project = project("", rule, table);
        v.p_all(format!("each exits {exit}"), FORMATS, |format| {
            project.run(&format!("check --format {format}")).exit == exit
        });
    }
}

#[test]
fn in_junit_only_a_rule_that_was_judged_and_holds_is_a_plain_pass() {
    let states = |project: &Project, flags: &str| {
        let xml = project.run(&format!("check --format junit {flags}")).stdout;
        let xml = roxmltree::Document::parse(&xml).unwrap();
        let cases = xml.descendants().filter(|node| node.has_tag_name("testcase"));
        cases
            .map(|case| case.first_element_child().map_or("pass", |it| it.tag_name().name()))
            .collect::<Vec<_>>()
            .join(" ")
    };
    assert_eq!(
        states(&shop(), "--baseline base"),
        "pass failure skipped skipped failure skipped error error"
    );
    assert_eq!(states(&project("", "unique: id", "id\n"), "--allow-vacuous"), "skipped");
    assert_eq!(states(&project("", "unique: id, min_subjects: 0", "id\n"), ""), "skipped");
    assert_eq!(states(&project("", "unique: id, min_subjects: 2, advisory: true", "id\n1\n"), ""), "skipped");
}
