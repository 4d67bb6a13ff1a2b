//! Ctrl-C and SIGTERM leave no query running, and no draft behind.

use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use verdict::Verdict;

use super::project;
use super::server::Server;
use crate::project::Project;

const SIGNALS: [(&str, i32); 2] = [("INT", 130), ("TERM", 143)];

pub(super) fn signal(child: &Child, name: &str) {
    assert!(
        Command::new("sh").args(["-c", &format!("kill -{name} {}", child.id())]).status().unwrap().success()
    );
}

#[track_caller]
fn wait_until(has_happened: impl Fn() -> bool) {
    let started = Instant::now();
    while !has_happened() {
        assert!(started.elapsed() < Duration::from_secs(60));
        std::thread::sleep(Duration::from_millis(1));
    }
}

/// Whether each signal, sent while a report is written, leaves only the earlier report. The rule has many offenders.
fn leaves_no_draft(facts: String, more: impl Fn(Project) -> Project) -> bool {
    let project = more(project(&[facts], &["r: { in: t, check: a < 0 }"])).with("out/report", "earlier");
    let files = || project.path().join("out").read_dir().unwrap().count();
    let endings = SIGNALS.map(|(name, _)| {
        let mut check =
            project.command("check --output json=out/report").stdout(Stdio::null()).spawn().unwrap();
        wait_until(|| files() == 2);
        signal(&check, name);
        (check.wait().unwrap().code(), files())
    });
    endings == SIGNALS.map(|(_, code)| (Some(code), 1))
        && std::fs::read(project.path().join("out/report")).unwrap() == b"earlier"
}

const ROWS: usize = 100_000;

#[test]
fn a_draft_is_removed() {
    let rows: String = (0..ROWS).map(|row| format!("{row}\n")).collect();
    assert!(leaves_no_draft("t: t.csv".into(), |project| project.with("t.csv", format!("a\n{rows}"))));
}

#[verdict::test]
fn a_draft_is_removed_after_queries(v: &Verdict) {
    Server::one(v, "postgres", "one listener serves both", |schema| {
        schema
            .server
            .run(&format!("CREATE VIEW {}.t AS SELECT a FROM generate_series(1, {ROWS}) a", schema.name));
        leaves_no_draft(schema.facts("t", ""), |project| project)
    });
}

#[verdict::test]
fn a_query_is_cancelled(v: &Verdict) {
    Server::one(v, "postgres", "by either signal", |schema| {
        let name = &schema.name;
        schema.server.run(&format!("CREATE VIEW {name}.t AS SELECT 1 AS a FROM pg_sleep(600)"));
        let sleeping = format!(
            "SELECT 1 FROM pg_stat_activity WHERE wait_event = 'PgSleep' AND query LIKE '%\"{name}\"%'"
        );
        let project = project(&[schema.facts("t", "")], &["r: { in: t, required: a }"]);
        let codes = SIGNALS.map(|(name, _)| {
            let mut check = project.command("check").spawn().unwrap();
            wait_until(|| !schema.server.run(&sleeping).is_empty());
            signal(&check, name);
            wait_until(|| schema.server.run(&sleeping).is_empty());
            check.wait().unwrap().code()
        });
        codes == SIGNALS.map(|(_, code)| Some(code))
    });
}

#[cfg(target_os = "linux")]
#[verdict::test]
fn a_file_is_synced_before_it_is_renamed(v: &Verdict) {
    let claim = "for a report, a snapshot and a new rule file";
    if Command::new("strace").args(["-o", "/dev/null", "true"]).status().is_ok_and(|status| status.success())
    {
        let project = Project::empty().with("t.csv", "id\n1\n2\n");
        v.p_all(claim, ["init", "check --output json=report", "snapshot -o day"], |arguments| {
            let mut strace = Command::new("strace");
            strace
                .args(["-f", "-e", "trace=fsync,/^rename", env!("CARGO_BIN_EXE_gnd")])
                .args(arguments.split(' '));
            let calls =
                String::from_utf8(strace.current_dir(project.path()).output().unwrap().stderr).unwrap();
            calls.split_once("rename").is_some_and(|(before, _)| before.contains("fsync("))
        });
    } else {
        v.skipped(verdict::Skip::environment("a machine where strace cannot run"), claim);
    }
}
