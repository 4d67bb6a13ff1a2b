//! Runs the test command, and reads from its stderr what no record can show: a test process that was killed between
//! scopes, and tests that the runner never started.

use std::io::{self, IsTerminal, Read, Write};
use std::process::{Command, ExitStatus, Stdio};
use std::sync::mpsc::channel;
use std::time::Duration;

/// A server that a test left running may hold the pipe open for ever.
const GRACE: Duration = Duration::from_secs(2);
const KEPT_OF_A_LINE: usize = 4096;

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
    let mut child = command.stderr(Stdio::piped()).spawn()?;
    let mut pipe = child.stderr.take().ok_or(io::ErrorKind::BrokenPipe)?;
    let ((stops, seen), (reading, has_read)) = (channel(), channel::<()>());
    std::thread::spawn(move || {
        let (_until_it_ends, mut buffer, mut line) = (reading, vec![0; 1 << 16], Vec::new());
        while let Ok(length @ 1..) = pipe.read(&mut buffer) {
            _ = io::stderr().write_all(&buffer[..length]);
            for piece in buffer[..length].split_inclusive(|&byte| byte == b'\n') {
                line.extend(piece.iter().take(KEPT_OF_A_LINE - line.len()));
                if piece.ends_with(b"\n") {
                    let plain = anstream::adapter::strip_str(&String::from_utf8_lossy(&line)).to_string();
                    stop(plain.trim()).into_iter().for_each(|stop| _ = stops.send(stop));
                    line.clear();
                }
            }
        }
    });
    let status = child.wait()?;
    _ = has_read.recv_timeout(GRACE);
    // A test that was killed, and passed when it was tried again, has left the command's status alone.
    let mut stops: Vec<String> = seen.try_iter().filter(|_| !status.success()).collect();
    stops.extend(status.code().is_none().then(|| format!("the test command was killed ({status})")));
    stops.sort();
    stops.dedup();
    Ok(Ended { status, stops })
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
    let (state, test) = (state.rsplit(' ').next()?, rest.split_once("s] ")?.1);
    let is_a_signal = state.starts_with("SIG") && state.bytes().all(|byte| byte.is_ascii_uppercase());
    let test = test.strip_prefix('(').and_then(|counted| counted.split_once(") ")).map_or(test, |it| it.1);
    (is_a_signal || ["ABORT", "TIMEOUT", "TMT"].contains(&state))
        .then(|| format!("{test} was killed ({state})"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_runners_words_for_a_stop_are_known() {
        let cargo = "process didn't exit successfully: `deps/a-1` (signal: 9, SIGKILL: kill)";
        assert_eq!(stop(cargo).unwrap(), "deps/a-1 was killed (signal 9, SIGKILL: kill)");
        assert_eq!(
            stop("SIGABRT [   0.101s] (2/5) shop::a dies").unwrap(),
            "shop::a dies was killed (SIGABRT)"
        );
        assert_eq!(stop("TRY 2 TMT [  60.0s] shop hangs").unwrap(), "shop hangs was killed (TMT)");
        assert_eq!(stop("FAIL [   0.101s] (2/5) shop::a fails"), None);
        assert_eq!(stop("process didn't exit successfully: `deps/a-1` (exit status: 1)"), None);
    }
}
