//! The last line of defence: once a claim has failed, the process cannot exit with success.
//!
//! A scope fails its test by panicking, but that can be swallowed (`#[should_panic]`), pre-empted
//! (`process::exit(0)`) or come too early (a detached thread). So failed scopes are also listed here, and a hook
//! that runs at exit reads the list.

#![allow(unsafe_code, reason = "the standard library has neither `atexit` nor `_exit`")]

use std::ffi::c_int;
use std::io::{self, Write};
use std::sync::{Arc, Mutex, MutexGuard, Once, PoisonError};

use crate::lines::{one_line, stopped_early, teardown_line};
use crate::state::Scope;

// SAFETY: these are the signatures of the C library's functions, and neither has a precondition.
unsafe extern "C" {
    safe fn atexit(hook: extern "C" fn()) -> c_int;
    safe fn _exit(status: c_int) -> !;
}

fn failed_scopes() -> MutexGuard<'static, Vec<Arc<Scope>>> {
    static FAILED: Mutex<Vec<Arc<Scope>>> = Mutex::new(Vec::new());
    FAILED.lock().unwrap_or_else(PoisonError::into_inner)
}

pub(crate) fn hold_against_the_process(scope: &Arc<Scope>) {
    static HOOK: Once = Once::new();
    HOOK.call_once(|| _ = atexit(refuse_success));
    let mut failed = failed_scopes();
    if !failed.iter().any(|other| Arc::ptr_eq(other, scope)) {
        failed.push(scope.clone());
    }
}

/// Exits with a status that already accounts for the failures of `scope`.
pub(crate) fn exit_for(scope: &Arc<Scope>, status: i32) -> ! {
    failed_scopes().retain(|other| !Arc::ptr_eq(other, scope));
    std::process::exit(status)
}

extern "C" fn refuse_success() {
    // Taken out first: a failing scope holds its own lock while it waits for this one.
    let failed = std::mem::take(&mut *failed_scopes());
    if !failed.is_empty() {
        let lines: Vec<String> = failed.iter().flat_map(|scope| last_words(scope)).collect();
        _ = io::stderr().write_all((lines.join("\n") + "\n").as_bytes());
        _exit(1);
    }
}

fn last_words(scope: &Scope) -> Vec<String> {
    let (state, mut lines) = (scope.state(), Vec::new());
    if !scope.is_main() {
        // What the test printed may have been captured and thrown away.
        let first = state.failures.first().map_or("", String::as_str);
        lines.push(one_line(&format!("verdict: test `{}` failed: {first}", scope.identity.test)));
    }
    lines.extend(state.cases.last().map(|case| exit_inside(case)));
    if state.failures_at_end != Some(state.failures.len()) {
        lines.push(teardown_line(state.failures.len()));
    }
    lines
}

pub(crate) fn exit_inside(case: &str) -> String {
    stopped_early(&format!("an exit inside case \"{case}\""))
}
