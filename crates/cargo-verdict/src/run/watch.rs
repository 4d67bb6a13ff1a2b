//! Runs the test command, and reads from its output what no record can show: a test process that ended between
//! scopes, and tests that the runner never started.

use std::io::{self, IsTerminal, Read, Write};
use std::process::{Command, ExitStatus, Stdio};
use std::sync::mpsc::{Sender, channel};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use gnd_core::locked;
use gnd_core::words::counted;

/// A server that a test left running may hold the pipe open for ever.
const GRACE: Duration = Duration::from_secs(2);
const KEPT_OF_A_LINE: usize = 4096;
const SHORT_STOPS: [&str; 15] = [
    "ABRT", "ALRM", "BUS", "FPE", "HUP", "ILL", "INT", "KILL", "PIPE", "QUIT", "SEGV", "TERM", "TIMEOUT",
    "TMT", "TRAP",
];

pub(super) struct Ended {
    pub(super) status: ExitStatus,
    /// The runner's own words for each such stop.
    pub(super) stops: Vec<String>,
}

pub(super) fn run(command: &mut Command) -> io::Result<Ended> {
    if io::stderr().is_terminal()
        && ["CARGO_TERM_COLOR", "NO_COLOR"].iter().all(|it| std::env::var_os(it).is_none())
    {
        command.env("CARGO_TERM_COLOR", "always");
    }
    let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()?;
    let (stdout, stderr) = child.stdout.take().zip(child.stderr.take()).ok_or(io::ErrorKind::BrokenPipe)?;
    let (reading, has_read) = channel::<()>();
    let started = relay(stdout, io::stdout(), reading.clone(), track_binaries);
    let killed = relay(stderr, io::stderr(), reading, |stops: &mut Vec<_>, line| stops.extend(stop(line)));
    let status = child.wait()?;
    _ = has_read.recv_timeout(GRACE);
    // A test that was killed, and passed when it was tried again, has left the command's status alone.
    let mut stops = if status.success() { Vec::new() } else { locked(&killed).clone() };
    if stops.is_empty() {
        stops.extend(locked(&started).iter().map(|&tests| {
            format!("a binary of {} exited before its result", counted(tests, "test", "tests"))
        }));
    }
    stops.extend(status.code().is_none().then(|| format!("the test command was killed ({status})")));
    stops.sort();
    stops.dedup();
    Ok(Ended { status, stops })
}

/// Passes a pipe on as it comes, and folds its lines into the value returned. `reading` is dropped at its end.
fn relay<T: Default + Send + 'static>(
    mut pipe: impl Read + Send + 'static,
    mut out: impl Write + Send + 'static,
    reading: Sender<()>,
    note: fn(&mut T, &str),
) -> Arc<Mutex<T>> {
    let notes = Arc::<Mutex<T>>::default();
    let shared = notes.clone();
    std::thread::spawn(move || {
        let (_until_it_ends, mut buffer, mut line) = (reading, vec![0; 1 << 16], Vec::new());
        while let Ok(length @ 1..) = pipe.read(&mut buffer) {
            _ = out.write_all(&buffer[..length]).and_then(|()| out.flush());
            for piece in buffer[..length].split_inclusive(|&byte| byte == b'\n') {
                line.extend(piece.iter().take(KEPT_OF_A_LINE - line.len()));
                if piece.ends_with(b"\n") {
                    let plain = anstream::adapter::strip_str(&String::from_utf8_lossy(&line)).to_string();
                    note(&mut locked(&shared), plain.trim());
                    line.clear();
                }
            }
        }
    });
    notes
}

/// Keeps the sizes of the binaries that have started and given no result. A result also closes those that its own
/// tests started, which may exit as they please.
fn track_binaries(started: &mut Vec<usize>, line: &str) {
    match line.split(' ').collect::<Vec<_>>()[..] {
        ["running", tests, "test" | "tests"] => started.extend(tests.parse::<usize>()),
        ["test", "result:", _, ref counts @ ..] => {
            let passed_failed_ignored_measured = counts.iter().step_by(2).take(4);
            let tests =
                passed_failed_ignored_measured.flat_map(|it| it.parse()).fold(0, usize::saturating_add);
            let own = started.iter().rposition(|&size| size == tests);
            started.truncate(own.unwrap_or(started.len().saturating_sub(1)));
        }
        _ => {}
    }
}

fn stop(line: &str) -> Option<String> {
    if let Some(rest) = line.strip_prefix("process didn't exit successfully: `") {
        let (process, signal) = rest.rsplit_once("` (signal: ")?;
        // The compiler, when it is killed, has run no test.
        return (!process.contains(" --crate-name "))
            .then(|| format!("{process} was killed (signal {signal}"));
    }
    if let Some(rest) = line.strip_prefix("warning: ").filter(|rest| rest.contains(" not run due to ")) {
        return Some(rest.into());
    }
    let (state, rest) = line.split_once(" [")?;
    let test = rest.split_once("s] ")?.1;
    // After `TRY 2`, nextest shortens `SIGABRT` to `ABRT`, and a signal that it has no name for is `SIG 34`.
    let state =
        state.strip_prefix("TRY ").and_then(|rest| rest.split_once(' ')).map_or(state, |(_, it)| it.trim());
    let name = state.strip_prefix("SIG");
    let is_a_signal = name.is_some_and(|it| {
        it.bytes().all(|byte| byte == b' ' || byte.is_ascii_uppercase() || byte.is_ascii_digit())
    });
    let test = test.strip_prefix('(').and_then(|counted| counted.split_once(") ")).map_or(test, |it| it.1);
    (is_a_signal || state.starts_with("ABORT") || SHORT_STOPS.contains(&state))
        .then(|| format!("{test} was killed ({state})"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_binary_without_a_result_stays_open_unless_a_test_started_it() {
        let open = |lines: &[&str]| {
            let mut started = Vec::new();
            lines.iter().for_each(|line| track_binaries(&mut started, line));
            started
        };
        let result = "test result: ok. 2 passed; 0 failed; 1 ignored; 0 measured; 7 filtered out";
        assert_eq!(open(&["running 5 tests", "running 3 tests", result]), [5]);
        assert_eq!(open(&["running 3 tests", "running 1 test", result]), [0; 0]);
    }

    #[test]
    fn each_runners_words_for_a_stop_are_known() {
        let cargo = "process didn't exit successfully: `deps/a-1` (signal: 9, SIGKILL: kill)";
        assert_eq!(stop(cargo).unwrap(), "deps/a-1 was killed (signal 9, SIGKILL: kill)");
        assert_eq!(
            stop("SIGABRT [   0.101s] (2/5) shop::a dies").unwrap(),
            "shop::a dies was killed (SIGABRT)"
        );
        assert_eq!(stop("TRY 2 TMT [  60.0s] shop hangs").unwrap(), "shop hangs was killed (TMT)");
        assert_eq!(stop("TRY 2 ABRT [  0.1s] (1/1) shop dies").unwrap(), "shop dies was killed (ABRT)");
        assert_eq!(stop("TRY 3 SIG 34 [  0.1s] shop dies").unwrap(), "shop dies was killed (SIG 34)");
        assert_eq!(stop("TRY 2 FAIL [   0.101s] shop::a fails"), None);
        assert_eq!(stop("FAIL [   0.101s] (2/5) shop::a fails"), None);
        assert_eq!(stop("process didn't exit successfully: `deps/a-1` (exit status: 1)"), None);
    }
}
