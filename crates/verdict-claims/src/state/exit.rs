//! The last line of defence: once a claim has failed, and while a scope is open, the process cannot exit with success.
//!
//! A scope fails its test by panicking, but that can be swallowed (`#[should_panic]`), pre-empted
//! (`process::exit(0)`) or come too early (a detached thread). So scopes are also listed here, and a hook
//! that runs at exit reads the list.

#![allow(unsafe_code, reason = "the standard library has neither `atexit` nor `_exit`")]

use std::collections::BTreeMap;
use std::ffi::c_int;
use std::io::{self, Write};
use std::sync::{Arc, Mutex, MutexGuard, Once, PoisonError};

use super::Scope;
use crate::identity::Identity;
use crate::lines::{one_line, stopped_early, teardown_line};

/// Changes the status from inside a hook. glibc lets a hook call `exit` again, and then runs the remaining ones, among
/// them the one that writes a coverage profile.
#[cfg(all(target_os = "linux", target_env = "gnu"))]
fn exit_with_failure() -> ! {
    // SAFETY: this is the signature of the C library's function, which has no precondition.
    unsafe extern "C" {
        safe fn exit(status: c_int) -> !;
    }
    exit(1)
}

#[cfg(not(all(target_os = "linux", target_env = "gnu")))]
fn exit_with_failure() -> ! {
    // SAFETY: this is the signature of the C library's function, which has no precondition.
    unsafe extern "C" {
        safe fn _exit(status: c_int) -> !;
    }
    _exit(1)
}

/// glibc tells a hook the status that the process is exiting with.
#[cfg(all(target_os = "linux", target_env = "gnu"))]
fn install_hook() {
    // SAFETY: this is glibc's signature, and the pointer is only handed back to the hook.
    unsafe extern "C" {
        safe fn on_exit(hook: extern "C" fn(c_int, *mut ()), argument: *mut ()) -> c_int;
    }
    extern "C" fn hook(status: c_int, _: *mut ()) {
        // A parent sees only the lowest byte.
        refuse_success(status as u8 == 0);
    }
    on_exit(hook, std::ptr::null_mut());
}

#[cfg(not(all(target_os = "linux", target_env = "gnu")))]
fn install_hook() {
    // SAFETY: this is the signature of the C library's function, which has no precondition.
    unsafe extern "C" {
        safe fn atexit(hook: extern "C" fn()) -> c_int;
    }
    extern "C" fn hook() {
        refuse_success(true);
    }
    atexit(hook);
}

/// The scopes that are open or have failed.
fn watched() -> MutexGuard<'static, Vec<Arc<Scope>>> {
    static WATCHED: Mutex<Vec<Arc<Scope>>> = Mutex::new(Vec::new());
    WATCHED.lock().unwrap_or_else(PoisonError::into_inner)
}

pub(crate) fn watch(scope: &Arc<Scope>) {
    static HOOK: Once = Once::new();
    HOOK.call_once(install_hook);
    let mut watched = watched();
    if !watched.iter().any(|other| Arc::ptr_eq(other, scope)) {
        watched.push(scope.clone());
    }
}

pub(crate) fn release(scope: &Arc<Scope>) {
    watched().retain(|other| !Arc::ptr_eq(other, scope));
}

/// Exits with a status that already accounts for the failures of `scope`.
pub(crate) fn exit_for(scope: &Arc<Scope>, status: i32) -> ! {
    release(scope);
    std::process::exit(status)
}

fn refuse_success(may_be_success: bool) {
    // Taken out first: a failing scope holds its own lock while it waits for this one.
    let watched = std::mem::take(&mut *watched());
    let words = watched.iter().map(|scope| (&scope.identity.test, last_words(scope, may_be_success)));
    // A property test fails a scope for each input that it shrinks through. The last is the smallest.
    let by_test: BTreeMap<_, _> = words.filter(|(_, lines)| !lines.is_empty()).collect();
    if !by_test.is_empty() {
        let lines: Vec<String> = by_test.into_values().flatten().collect();
        _ = io::stderr().write_all((lines.join("\n") + "\n").as_bytes());
        exit_with_failure();
    }
}

/// Nothing, unless the scope fails the process.
fn last_words(scope: &Scope, may_be_success: bool) -> Vec<String> {
    let state = scope.state();
    let is_open = state.failures_at_end.is_none();
    let is_cut_short = may_be_success && is_open && scope.process == std::process::id();
    let cut_short = is_cut_short.then(|| "the process exited while its scope was open".to_owned());
    let Some(first) = state.failures.first().or(cut_short.as_ref()) else { return Vec::new() };
    let mut lines = Vec::new();
    if !scope.is_main() || state.failures.is_empty() {
        // What the test printed may have been captured and thrown away.
        let Identity { test, inside, .. } = &scope.identity;
        lines.push(one_line(&format!("verdict: test `{test}` failed{inside}: {first}")));
    }
    match state.cases.last() {
        Some(case) => lines.push(exit_inside(case)),
        None if state.failures.is_empty() => lines.push(stopped_early("an exit")),
        None => {}
    }
    if state.failures_at_end != Some(state.failures.len()) {
        lines.push(teardown_line(state.failures.len().max(1)));
    }
    lines
}

pub(crate) fn exit_inside(case: &str) -> String {
    stopped_early(&format!("an exit inside case \"{case}\""))
}
