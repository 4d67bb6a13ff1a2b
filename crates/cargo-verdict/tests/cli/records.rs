//! What `sweep` makes of records that are damaged, foreign, stale or of another library.

use verdict::Verdict;

use crate::project::Project;

/// Lines part at `;`, and fields at spaces.
fn record(lines: &str) -> String {
    lines.split("; ").map(|line| format!("OCANNL_TOOL_VERDICT_{}\n", line.replace(' ', "\t"))).collect()
}

const SKIPS: &str = "ACTION p/t/a .; SKIP backend p/t/a fused; END";
const EVALUATES: &str = "ACTION p/t/a .; EVALUATED p/t/a fused; END";
const SWEEP: &str = "sweep --backends cpu,gpu cpu gpu";
/// Version 1, as `run` writes it for `EVALUATES`.
const MANIFEST: &str =
    "cargo-verdict run\t1\nbackend\tgpu\nbox\tx\nrecord\ta.tsv\t1e223ade3adecd08\nending\tpassed\n";

fn fleet(of_the_gpu: impl AsRef<[u8]>) -> Project {
    Project::empty().with("cpu/a.tsv", record(SKIPS)).with("gpu/a.tsv", of_the_gpu)
}

#[verdict::test]
fn a_record_that_is_cut_anywhere_is_named_and_is_no_evidence(v: &Verdict) {
    let whole = record(EVALUATES);
    fleet(&whole).run(SWEEP).says(0, "verdict: no findings");
    v.min(90).p_all("it is, with and without a manifest", 0..whole.len() - 1, |&length| {
        let project = fleet(&whole[..length]);
        let loose = project.run(SWEEP);
        let listed = project.with("gpu/verdict-run.txt", MANIFEST).run(SWEEP);
        let is_refused =
            loose.exit == 3 || loose.printed.contains("1 potential finding; the backend gpu is missing");
        is_refused && listed.exit == 3 && [loose, listed].iter().all(|run| run.printed.contains("a.tsv"))
    });
}

#[test]
fn a_malformed_or_foreign_file_exits_3_with_its_line() {
    fleet("id\tname\n").run(SWEEP).says(3, "a.tsv:1: this is no line of a record");
    let in_utf16 = "\u{feff}id\tname\n".encode_utf16().flat_map(u16::to_le_bytes);
    fleet(Vec::from_iter(in_utf16)).run(SWEEP).says(3, "a.tsv:1: this is no line of a record");
    fleet(record(EVALUATES).replace('\n', "\r")).run(SWEEP).says(3, "bare carriage return");
    for (lines, cause) in [
        ("ACTION p/t/a .; SKIP outside p/t/a fused; END", "a.tsv:2: `outside` is no scope"),
        ("ACTION p/t/a .; SKIP outside-sweep p/t/a; END", "wrong number of fields"),
        ("ACTION p/t/a .; EVALUATE p/t/a fused; END", "did you mean `EVALUATED`?"),
        ("ACTION p/t/b .; EVALUATED p/t/a fused; END", "in the record of `p/t/b`"),
        ("EVALUATED p/t/a fused; END", "its start is lost"),
        ("ACTION p/t/a .; END; ACTION p/t/a .; END", "a second record"),
    ] {
        fleet(record(lines)).run(SWEEP).says(3, cause);
    }
    Project::empty().with("cpu/.keep", "").run("sweep --backends cpu cpu").says(3, "there are no records");
    Project::empty().run("sweep --backends cpu absent").says(3, "absent: cannot list it");
}

#[test]
fn a_record_survives_a_checkout_on_windows() {
    let saved = |text: &str| format!("\u{feff}{}", text.replace('\n', "\r\n").trim_end());
    let project = fleet(saved(&record(EVALUATES)))
        .with("gpu/verdict-run.txt", saved(MANIFEST))
        .with("gpu/.DS_Store", "\0");
    project.run(SWEEP).says(0, "verdict: no findings\n");
}

#[test]
fn a_failed_run_is_no_evidence_and_a_record_of_another_run_is_not_counted() {
    let failed = fleet(record(EVALUATES)).with("gpu/b.tsv", record("ACTION p/t/b .; FAIL p/t/b x; END"));
    failed.run(SWEEP).says(0, "it failed, so it is no evidence").says(0, "1 potential finding");
    let stale = fleet(record(SKIPS)).with("gpu/verdict-run.txt", MANIFEST);
    stale.run(SWEEP).says(3, "a.tsv: the record is truncated or replaced");
    let stale = stale
        .with("gpu/verdict-run.txt", MANIFEST.replace("1e223ade3adecd08", "f503a77f3134f2fd"))
        .with("gpu/old.tsv", record(EVALUATES))
        .with("gpu/before/older.tsv", record(EVALUATES));
    stale.run(SWEEP).says(1, "old.tsv: this run did not write it").says(1, "older.tsv: this run did not");
    let stale = stale.with("gpu/verdict-run.txt", MANIFEST.replace("a.tsv", "lost.tsv"));
    stale.run(SWEEP).says(3, "lost.tsv: cannot read it");
    stale
        .with("gpu/verdict-run.txt", MANIFEST.replace("run\t1", "run\t2"))
        .run(SWEEP)
        .says(3, "update cargo-verdict");
}

#[test]
fn a_claim_is_its_executable_and_its_label() {
    fleet(record(&EVALUATES.replace("p/t/a", "p/t/b"))).run(SWEEP).says(1, "p/t/a: fused (skipped on cpu)");
}

#[test]
fn a_backend_skip_on_another_box_does_not_clear_an_environment_skip() {
    let project = Project::empty()
        .with("one/a.tsv", record(&SKIPS.replace("backend", "environment")))
        .with("two/a.tsv", record(SKIPS));
    let run = project.run("sweep --backends cpu,gpu --boxes x,y cpu@x=one cpu@y=two");
    run.says(1, "Findings: 1 claim evaluated on no box\n  p/t/a: fused (skipped on cpu@x, cpu@y)");
    project.run("sweep --backends cpu,gpu one").says(3, "its backend is not known");
    project.run("sweep --backends cpu,gpu cup=one").says(3, "did you mean `cpu`?");
}

#[test]
fn records_of_skips_alone_are_intersected() {
    let both = record("SKIP backend a.exe both; SKIP backend a.exe one; SKIP outside-sweep a.exe traced");
    let project = Project::empty()
        .with("cpu/log", both)
        .with("gpu/a", record("ACTION a.exe .; SKIP backend a.exe both"));
    project.run(SWEEP).says(1, "1 claim evaluated on no backend\n  a.exe: both (skipped on cpu, gpu)");
}

#[test]
fn skips_alone_never_vouch_for_a_rust_test() {
    fleet(record("SKIP backend p/t/b other")).run(SWEEP).says(0, "the backend gpu is missing");
    fleet(record("SKIP backend b.exe other")).run(SWEEP).says(1, "p/t/a: fused (skipped on cpu)");
}
