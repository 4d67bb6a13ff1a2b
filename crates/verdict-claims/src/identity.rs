//! Names for a scope that are the same in every build and on every machine.

use std::env;

/// The test name of a binary that [`crate::main`] runs.
pub(crate) const MAIN: &str = "main";

#[derive(Debug)]
pub(crate) struct Identity {
    /// As the test runner lists it.
    pub(crate) test: String,
    /// ` in function`, if the test was named after a thread that may be only a worker.
    pub(crate) inside: String,
    /// `package/target/test`.
    pub(crate) executable: String,
}

impl Identity {
    /// Only a macro knows the `package` when it is compiled. Cargo and nextest also name it when they run it.
    pub(crate) fn new(package: Option<&str>, test: &str) -> Self {
        let target = target();
        let package = package.map(str::to_owned).or_else(|| env::var("CARGO_PKG_NAME").ok());
        Self {
            test: test.into(),
            inside: String::new(),
            executable: format!("{}/{target}/{test}", package.as_ref().unwrap_or(&target)),
        }
    }

    /// The test harness names a test's thread after it. Elsewhere, the function that holds the closure `F` serves.
    pub(crate) fn of_closure<F>() -> Self {
        let function = without_crate(std::any::type_name::<F>().trim_end_matches("::{{closure}}"));
        match thread_of_a_test().filter(|name| name != MAIN) {
            Some(test) if test != function => {
                Self { inside: format!(" in `{function}`"), ..Self::new(None, &test) }
            }
            _ => Self::new(None, function),
        }
    }
}

/// The name of this thread, if a test could have that.
pub(crate) fn thread_of_a_test() -> Option<String> {
    let is_a_path = |name: &&str| name.chars().all(|c| c.is_alphanumeric() || matches!(c, '_' | ':'));
    std::thread::current().name().filter(is_a_path).map(Into::into)
}

pub(crate) fn without_crate(path: &str) -> &str {
    path.split_once("::").map_or(path, |(_, rest)| rest)
}

fn target() -> String {
    let path = env::current_exe().unwrap_or_default();
    without_hash(&path.file_stem().unwrap_or_default().to_string_lossy()).replace('-', "_")
}

/// Cargo ends the name of a test binary with a hash of how it was built.
fn without_hash(file: &str) -> &str {
    match file.rsplit_once('-') {
        Some((name, hash)) if hash.len() == 16 && hash.bytes().all(|byte| byte.is_ascii_hexdigit()) => name,
        _ => file,
    }
}
