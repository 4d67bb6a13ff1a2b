//! The servers of the tests, and a way to fill them that shares nothing with gnd's own.

use std::io::Write;
use std::process::{Command, Stdio};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use serde_json::Value as Json;
use verdict::{Skip, Verdict};

#[derive(Clone)]
pub(super) struct Server {
    /// `postgres`, `trino` or `duckdb`.
    pub(super) engine: &'static str,
    /// For DuckDB, the file of a schema.
    pub(super) url: String,
    /// Its folder, which holds `root.crt`.
    pub(super) home: String,
}

/// A schema of one test's own, which is dropped with this.
pub(super) struct Schema {
    pub(super) server: Server,
    pub(super) name: String,
}

impl Server {
    /// `None` after recording that `claim` was skipped.
    pub(super) fn find(v: &Verdict, engine: &'static str, claim: &str) -> Option<Self> {
        let variable = |end: &str| std::env::var(format!("GND_TEST_{}{end}", engine.to_uppercase())).ok();
        let found = variable("").zip(variable("_HOME")).map(|(url, home)| Self { engine, url, home });
        if found.is_none() {
            v.skipped(
                Skip::environment(format!("a machine where .ci/{engine} has not been started")),
                format!("{engine}: {claim}"),
            );
        }
        found
    }

    /// Makes `claim` of each engine, with a schema of its own.
    pub(super) fn each(v: &Verdict, claim: &str, holds: impl Fn(&Schema) -> bool) {
        for engine in ["postgres", "trino"] {
            Self::one(v, engine, claim, &holds);
        }
    }

    /// The same, with DuckDB too.
    pub(super) fn all(v: &Verdict, claim: &str, holds: impl Fn(&Schema) -> bool) {
        Self::each(v, claim, &holds);
        Self::one(v, "duckdb", claim, holds);
    }

    pub(super) fn one(v: &Verdict, engine: &'static str, claim: &str, holds: impl Fn(&Schema) -> bool) {
        if let Some(server) = Self::find(v, engine, claim) {
            v.p(format!("{engine}: {claim}"), holds(&server.schema()));
        }
    }

    pub(super) fn is_trino(&self) -> bool {
        self.engine == "trino"
    }

    pub(super) fn schema(mut self) -> Schema {
        static MADE: AtomicUsize = AtomicUsize::new(0);
        let name = format!("s{}_{}", std::process::id(), MADE.fetch_add(1, Relaxed));
        if self.engine == "duckdb" {
            self.url = format!("{}/of_{name}.duckdb", self.home);
        }
        self.run(&format!("CREATE SCHEMA {name}"));
        Schema { server: self, name }
    }

    /// Returns the first cell of each row.
    #[track_caller]
    pub(super) fn run(&self, sql: &str) -> Vec<String> {
        if self.is_trino() {
            return self.run_in_trino(sql);
        }
        let mut shell = Command::new("psql");
        shell.args([&self.url, "-XqAt", "-v", "ON_ERROR_STOP=1"]).env("PGCLIENTENCODING", "UTF8");
        if self.engine == "duckdb" {
            shell = Command::new(std::env::var("GND_TEST_DUCKDB").unwrap());
            shell.args(["-unsigned", "-bail", "-list", "-noheader", &self.url]);
        }
        let mut child =
            shell.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        child.stdin.take().unwrap().write_all(sql.as_bytes()).unwrap();
        let output = child.wait_with_output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap().lines().map(Into::into).collect()
    }

    fn run_in_trino(&self, sql: &str) -> Vec<String> {
        let agent: ureq::Agent = ureq::Agent::config_builder().proxy(None).build().into();
        let host = self.url.split(['@', '/']).nth(3).unwrap();
        let request = agent.post(format!("http://{host}/v1/statement")).header("X-Trino-Catalog", "memory");
        let (mut response, mut cells) =
            (request.header("X-Trino-User", "gnd").send(sql).unwrap(), Vec::new());
        loop {
            let page: Json = serde_json::from_reader(response.body_mut().as_reader()).unwrap();
            assert!(page["error"].is_null(), "{}", page["error"]["message"]);
            cells.extend(
                crate::support::items(&page["data"])
                    .iter()
                    .map(|row| row[0].as_str().map_or(row[0].to_string(), Into::into)),
            );
            let Some(next) = page["nextUri"].as_str() else { return cells };
            response = agent.get(next).header("X-Trino-User", "gnd").call().unwrap();
        }
    }
}

impl Schema {
    /// `rows` is as after `VALUES`.
    pub(super) fn table(&self, name: &str, columns: &str, rows: &str) -> &Self {
        self.server.run(&format!("CREATE TABLE {}.{name} ({columns})", self.name));
        if !rows.is_empty() {
            self.server.run(&format!("INSERT INTO {}.{name} VALUES {rows}", self.name));
        }
        self
    }

    /// The line of `facts` for one of its tables.
    pub(super) fn facts(&self, table: &str, settings: &str) -> String {
        format!(
            "{table}: {{ {}: \"{}\", table: {}.{table}, {settings} }}",
            self.server.engine, self.server.url, self.name
        )
    }
}

impl Drop for Schema {
    fn drop(&mut self) {
        if self.server.engine == "duckdb" {
            _ = std::fs::remove_file(&self.server.url);
        } else if !std::thread::panicking() {
            self.server.run(&format!("DROP SCHEMA {} CASCADE", self.name));
        }
    }
}
