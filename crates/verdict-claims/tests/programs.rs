//! The lines, streams, exit codes and records of whole programs. This binary runs itself as each of them.

#![allow(clippy::unwrap_used, clippy::panic, reason = "the programs fail in every way that there is")]

use std::path::Path;
use std::process::{Command, exit};

use verdict::claims::*;

/// A program, its stdout, its stderr without the indented lines, and its exit code.
struct Program {
    name: &'static str,
    body: fn(&Verdict),
    stdout: &'static str,
    stderr: &'static str,
    exit: i32,
}

const FORGED: &str = "a\tb\nFAIL: c\r\u{1b}[2J\\n";

const PROGRAMS: &[Program] = &[
    Program {
        name: "passing",
        body: |v| {
            v.p("plain", true);
            v.claim("silent", true);
            pf!(v, "leg {}", 2, true);
            v.case("a case", || v.pass_fail("dialect", true));
        },
        stdout: "plain: true\nleg 2: true\ndialect: PASS\n",
        stderr: "",
        exit: 0,
    },
    Program {
        name: "failing",
        body: |v| {
            v.p("plain", false);
            claimf!(v, "silent {}", 1, false);
            v.pass_fail("dialect", false);
            v.p_all("all", [0; 0], |_| true);
            v.fail("two\nlines");
        },
        stdout: "plain: false\ndialect: FAIL\nall (empty): false\nFAIL: two\nFAIL: lines\n",
        stderr: "FAIL: plain: false\nFAIL: silent 1: false\nFAIL: dialect: FAIL\nFAIL: all (empty): false\nFAIL: two\nFAIL: lines\n\
                 FAILED: 5 checks did not hold.\n",
        exit: 1,
    },
    Program {
        name: "skipping",
        body: |v| {
            v.skipped(Skip::backend("cpu"), "a");
            v.gated(false, Skip::environment("no avx"), "b", false);
            v.gated_all(false, Skip::outside_sweep("no trace"), "c", [0; 0], |_| false);
        },
        stdout: "a: true\nb: true\nc: true\n",
        stderr: "SKIPPED on cpu (vacuous): a\nOCANNL_TOOL_VERDICT_SKIP\tbackend\tverdict-claims/programs/main\ta\n\
                 SKIPPED on no avx (vacuous): b\nOCANNL_TOOL_VERDICT_SKIP\tenvironment\tverdict-claims/programs/main\tb\n\
                 SKIPPED on no trace (vacuous): c\nOCANNL_TOOL_VERDICT_SKIP\toutside-sweep\tverdict-claims/programs/main\tc\n",
        exit: 0,
    },
    Program {
        name: "no-claim",
        body: |v| v.case("a case is no claim", || {}),
        stdout: "FAIL: `main` made no claim and no skip, so it checked nothing\n",
        stderr: "FAIL: `main` made no claim and no skip, so it checked nothing\nFAILED: 1 check did not hold.\n",
        exit: 1,
    },
    Program {
        name: "panicking-case",
        body: |v| {
            v.case("first", || panic!("no\n{}", "header"));
            v.case("second", || v.p("it ran", true));
        },
        stdout: "first: the case ran to completion (raised no header): false\nit ran: true\n",
        stderr: "FAIL: first: the case ran to completion (raised no header): false\nFAILED: 1 check did not hold.\n",
        exit: 1,
    },
    Program {
        name: "panic",
        body: |v| {
            v.p("L", false);
            std::panic::resume_unwind(Box::new("without the hook's message"));
        },
        stdout: "L: false\n",
        stderr: "FAIL: L: false\nSTOPPED EARLY: a panic ended the run, so the claims after it were not evaluated.\n\
                 FAILED: 1 check did not hold.\n",
        exit: 2,
    },
    Program {
        name: "exit-in-a-case-after-a-failure",
        body: |v| {
            v.case("first", || v.p("L", false));
            v.case("second", || exit(0));
        },
        stdout: "L: false\n",
        stderr: "FAIL: L: false\n\
                 STOPPED EARLY: an exit inside case \"second\" ended the run, so the claims after it were not evaluated.\n\
                 FAILED: 1 check did not hold.\n",
        exit: 1,
    },
    Program { name: "exit-in-a-case", body: |v| v.case("only", || exit(7)), stdout: "", stderr: "", exit: 7 },
    Program {
        name: "negative-control",
        body: |v| {
            v.p("L", false);
            v.exit_negative_control();
        },
        stdout: "L: false\n",
        stderr: "FAIL: L: false\n",
        exit: 1,
    },
    Program {
        name: "negative-control-that-stopped-refusing",
        body: |v| {
            v.p("L", true);
            v.exit_negative_control();
        },
        stdout: "L: true\n",
        stderr: "",
        exit: 0,
    },
    Program {
        name: "holding-the-streams",
        body: |v| {
            let streams = (std::io::stdout().lock(), std::io::stderr().lock());
            std::thread::scope(|threads| {
                threads.spawn(|| v.p("worker", true));
                while v.passed_labels().is_empty() {}
                v.p("holder", true);
                drop(streams);
            });
        },
        stdout: "holder: true\nworker: true\n",
        stderr: "",
        exit: 0,
    },
    Program {
        name: "control",
        body: |v| v.p("it can fail", verdict::control(|v| v.p("L", false)) == ["L: false"]),
        stdout: "it can fail: true\n",
        stderr: "",
        exit: 0,
    },
    Program {
        name: "forging",
        body: |v| {
            v.p(FORGED, true);
            v.skipped(Skip::backend(FORGED), "L");
            v.detail(|| FORGED).pass_fail("L", false);
        },
        stdout: "a b FAIL: c  [2J\\n: true\nL: true\nL: FAIL (a b FAIL: c  [2J\\n)\n",
        stderr: "SKIPPED on a b FAIL: c  [2J\\n (vacuous): L\nOCANNL_TOOL_VERDICT_SKIP\tbackend\tverdict-claims/programs/main\tL\n\
                 FAIL: L: FAIL (a b FAIL: c  [2J\\n)\nFAILED: 1 check did not hold.\n",
        exit: 1,
    },
];

const THREADS: usize = 64;
const CLAIMS_A_THREAD: usize = 200;

fn thread_label(thread: usize, claim: usize) -> String {
    format!("thread {thread} claim {claim} {}", "x".repeat(100))
}

/// Every other claim is false.
fn many_threads(v: &Verdict) {
    let start = std::sync::Barrier::new(THREADS);
    std::thread::scope(|threads| {
        for thread in 0..THREADS {
            let start = &start;
            threads.spawn(move || {
                start.wait();
                (0..CLAIMS_A_THREAD).for_each(|claim| v.p(thread_label(thread, claim), claim % 2 == 0));
            });
        }
    });
}

const OFFENDER_LINE: u32 = line!() + 2;
fn offender(v: &Verdict) {
    v.p_all("L", 0..100, |number| !(70..90).contains(number));
}

fn main() {
    let wanted = std::env::var("PROGRAM").unwrap_or_default();
    verdict::main(match wanted.as_str() {
        "" => check_everything,
        "threads" => many_threads,
        "offender" => offender,
        name => PROGRAMS.iter().find(|program| program.name == name).unwrap().body,
    });
}

struct Run {
    stdout: String,
    stderr: String,
    exit: i32,
}

fn command(program: &str) -> Command {
    let mut command = Command::new(std::env::current_exe().unwrap());
    command
        .env("PROGRAM", program)
        .env("CARGO_PKG_NAME", env!("CARGO_PKG_NAME"))
        .env("RUST_BACKTRACE", "0")
        .env_remove("VERDICT_RECORDS")
        .env_remove("VERDICT_REASONS");
    command
}

fn run(command: &mut Command) -> Run {
    let output = command.output().unwrap();
    let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    Run { stdout, stderr, exit: output.status.code().unwrap() }
}

fn records(folder: &Path) -> Vec<String> {
    folder.read_dir().unwrap().map(|entry| std::fs::read_to_string(entry.unwrap().path()).unwrap()).collect()
}

fn check_everything(v: &Verdict) {
    for program in PROGRAMS {
        let Run { stdout, stderr, exit } = run(&mut command(program.name));
        let stderr: String = stderr.split_inclusive('\n').filter(|line| !line.starts_with(' ')).collect();
        let is_expected =
            (stdout.as_str(), stderr.as_str(), exit) == (program.stdout, program.stderr, program.exit);
        v.detail(|| format!("{stdout:?}, {stderr:?}, exit {exit}"))
            .p(format!("{} prints and exits as it should", program.name), is_expected);
    }
    v.case("places", || check_places(v));
    v.case("runners", || check_runner_flags(v));
    v.case("records", || check_records(v));
    v.case("threads", || check_threads(v));
}

fn check_places(v: &Verdict) {
    let Run { stdout, stderr, .. } = run(&mut command("offender"));
    let place = format!("FAIL: L: false\n  at {}:{OFFENDER_LINE}:7, first offender at index 70\n", file!());
    v.detail(|| &stderr)
        .p("stderr gives the claim's line and the first offender", stderr.starts_with(&place));
    v.p("stdout gives neither", stdout == "L: false\n");
    let stderr = run(command("panicking-case").env("RUST_BACKTRACE", "1")).stderr;
    v.detail(|| &stderr).p(
        "a backtrace follows the case's line",
        stderr.starts_with("FAIL: first") && stderr.contains("   0: "),
    );
}

fn check_runner_flags(v: &Verdict) {
    let answers = [
        ("--list --format terse", "main: test\n"),
        ("--list --format terse --ignored", ""),
        ("--ignored", ""),
        ("--exact another", ""),
        ("--exact main --nocapture", "it can fail: true\n"),
        ("an-argument-of-its-own", "it can fail: true\n"),
    ];
    v.p_all("a runner's flags are answered", answers, |(flags, answer)| {
        let run = run(command("control").args(flags.split(' ')));
        (run.stdout.as_str(), run.exit) == (answer, 0)
    });
}

fn check_records(v: &Verdict) {
    let folder = tempfile::tempdir().unwrap();
    let recorded = |program: &str, into: &str| {
        let into = folder.path().join(into);
        let exit =
            run(command(program).env("VERDICT_RECORDS", &into).arg("a\tb").current_dir(folder.path())).exit;
        (exit, if into.is_dir() { records(&into) } else { Vec::new() })
    };
    let (name, working_folder) = ("verdict-claims/programs/main", folder.path().canonicalize().unwrap());
    let lines = [
        format!("ACTION\t{name}\t{}\ta\\tb", working_folder.display()),
        format!("EVALUATED\t{name}\ta\\tb\\nFAIL: c\\r [2J\\\\n"),
        format!("SKIP\tbackend\t{name}\tL"),
        format!("FAIL\t{name}\tL"),
        "END".into(),
    ];
    let expected = lines.map(|line| format!("OCANNL_TOOL_VERDICT_{line}\n")).concat();
    recorded("passing", "new/folder");
    v.p_all2(
        "a retry replaces the record, and no label forges a line",
        recorded("forging", "new/folder").1,
        [expected],
        String::eq,
    );
    v.p_all("a run that is cut short has no end line", ["panic", "exit-in-a-case"], |program| {
        matches!(&recorded(program, program).1[..], [record] if record.contains("_ACTION") && !record.contains("_END"))
    });
    v.p_all2("a control leaves no record", recorded("control", "control").1, [3], |record, &lines| {
        record.lines().count() == lines
    });
    std::fs::write(folder.path().join("a-file"), "").unwrap();
    v.p("a record that cannot be written fails the run", recorded("passing", "a-file").0 == 1);
}

fn check_threads(v: &Verdict) {
    let folder = tempfile::tempdir().unwrap();
    let Run { stdout, stderr, .. } = run(command("threads").env("VERDICT_RECORDS", folder.path()));
    let claims = || {
        (0..THREADS).flat_map(|thread| {
            (0..CLAIMS_A_THREAD).map(move |claim| (thread_label(thread, claim), claim % 2 == 0))
        })
    };
    let sorted = |lines: &mut dyn Iterator<Item = String>| {
        let mut lines = Vec::from_iter(lines);
        lines.sort();
        lines
    };
    let printed = sorted(&mut stdout.lines().map(str::to_owned));
    v.p_all2(
        "no line is lost or torn",
        printed,
        sorted(&mut claims().map(|(label, holds)| format!("{label}: {holds}"))),
        String::eq,
    );
    let (failures, lines) = (THREADS * CLAIMS_A_THREAD / 2, Vec::from_iter(stderr.lines()));
    let is_whole = |pair: &&[&str]| {
        pair[0].starts_with("FAIL: thread ") && pair[0].ends_with("x: false") && pair[1].starts_with("  at ")
    };
    v.min(failures).p_all("each failure is followed by its own place", lines.chunks_exact(2), is_whole);
    v.p("every failure is counted", lines.last() == Some(&verdict::teardown_line(failures).as_str()));
    let record = records(folder.path()).concat();
    let recorded =
        sorted(&mut record.lines().filter_map(|line| Some(line.split_once("/main\tthread")?.1.to_owned())));
    v.p_all2(
        "every claim is recorded",
        recorded,
        sorted(&mut claims().map(|(label, _)| label.replacen("thread", "", 1))),
        String::eq,
    );
}
