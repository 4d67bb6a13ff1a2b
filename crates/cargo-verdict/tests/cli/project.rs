//! A folder of files, and runs of the binary in it.

use std::path::Path;
use std::process::Command;

use serde_json::Value as Json;
use tempfile::TempDir;

pub(crate) struct Project(TempDir);

pub(crate) struct Run {
    pub(crate) exit: i32,
    /// Stderr, and then stdout.
    pub(crate) printed: String,
    pub(crate) json: Json,
}

/// `[NAME=VALUE]… cargo verdict …`, or just the arguments. Crates that it builds go to the folder `target`.
pub(crate) fn command(line: &str, target: &str) -> Command {
    let (settings, arguments) = line.split_once("cargo verdict ").unwrap_or(("", line));
    let mut command = Command::new(env!("CARGO_BIN_EXE_cargo-verdict"));
    command.arg("verdict").args(arguments.split_whitespace());
    command.envs(settings.split_whitespace().map(|setting| setting.split_once('=').unwrap()));
    command.env("CARGO_TARGET_DIR", Path::new(env!("CARGO_TARGET_TMPDIR")).join(target));
    command.env("CARGO_NET_OFFLINE", "true").env("RUST_BACKTRACE", "0").env_remove("CARGO_TERM_COLOR");
    std::env::vars()
        .filter(|(name, _)| name.starts_with("NEXTEST"))
        .for_each(|(name, _)| _ = command.env_remove(name));
    command
}

impl Project {
    pub(crate) fn empty() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub(crate) fn with(self, name: &str, content: impl AsRef<[u8]>) -> Self {
        crate::pages::write(&self.path().join(name), content);
        self
    }

    pub(crate) fn path(&self) -> &Path {
        self.0.path()
    }

    pub(crate) fn run(&self, line: &str) -> Run {
        self.run_in("", line, "other")
    }

    pub(crate) fn run_in(&self, folder: &str, line: &str, target: &str) -> Run {
        let output = command(line, target).current_dir(self.path().join(folder)).output().unwrap();
        Run {
            exit: output.status.code().unwrap(),
            json: serde_json::from_slice(&output.stdout).unwrap_or_default(),
            printed: String::from_utf8([output.stderr, output.stdout].concat()).unwrap(),
        }
    }

    pub(crate) fn git(&self, line: &str) {
        let mut git = Command::new("git");
        git.args(["-c", "user.name=Test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false"]);
        git.env_remove("GIT_DIR").env_remove("GIT_INDEX_FILE").current_dir(self.path());
        assert!(git.args(line.split(' ')).output().unwrap().status.success());
    }
}

impl Run {
    #[track_caller]
    pub(crate) fn says(&self, exit: i32, text: &str) -> &Self {
        assert!(
            self.exit == exit && self.printed.contains(text),
            "not {exit} and {text:?}, but {}:\n{}",
            self.exit,
            self.printed
        );
        self
    }

    /// The kind of each row of a lint's JSON.
    pub(crate) fn kinds(&self) -> Vec<&str> {
        let rows = |verdict: &'_ Json| verdict["offending_facts"].as_array().map_or(0, Vec::len);
        let verdicts = self.json["verdicts"].as_array().unwrap_or_else(|| panic!("{}", self.printed));
        verdicts.iter().flat_map(|it| vec![it["constraint_type"].as_str().unwrap(); rows(it)]).collect()
    }
}
