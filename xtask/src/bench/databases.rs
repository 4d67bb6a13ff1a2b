//! Rules inside PostgreSQL, Trino and DuckDB, beside the same rules as hand-written SQL.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, ensure};
use serde_json::{Value as Json, json};

use super::measure::{check, measure};
use super::peers::{script, succeed};
use super::table::{self, Bar};
use super::{flights, orders};
use crate::checkout;

const ROUNDS: usize = 5;
const BAR: f64 = 1.2;
const MEGABYTES: f64 = 100.0;

/// The server of the tests, which is stopped again if it was started here.
pub(super) struct Server {
    engine: &'static str,
    pub(super) url: String,
    starter: Option<PathBuf>,
    /// What its starter has exported.
    variables: Vec<(String, String)>,
}

impl Server {
    pub(super) fn new(engine: &'static str) -> anyhow::Result<Self> {
        let variable = format!("GND_TEST_{}", engine.to_uppercase());
        if let Ok(url) = std::env::var(&variable) {
            return Ok(Self { engine, url, starter: None, variables: Vec::new() });
        }
        let starter = checkout().join(".ci").join(engine);
        let printed = String::from_utf8(
            Command::new(&starter).arg("start").stderr(std::io::stderr()).output()?.stdout,
        )?;
        let exported = printed.split_whitespace().filter_map(|word| word.split_once('='));
        let variables = Vec::from_iter(exported.map(|(name, value)| (name.to_owned(), value.to_owned())));
        let url = variables
            .iter()
            .find(|(name, _)| *name == variable)
            .context("the server did not start")?
            .1
            .clone();
        Ok(Self { engine, url, starter: Some(starter), variables })
    }

    /// Moves each of the facts to the table of its name.
    fn rule_file(&self, schema: &str, mut file: Json, scratch: &Path) -> anyhow::Result<PathBuf> {
        for (name, facts) in file["facts"].as_object_mut().into_iter().flatten() {
            let key = facts.get("key").cloned();
            *facts = json!({ self.engine: self.url, "table": format!("{schema}.{name}") });
            key.into_iter().for_each(|key| facts["key"] = key);
        }
        let path = scratch.join(format!("{schema}.json"));
        std::fs::write(&path, file.to_string())?;
        Ok(path)
    }

    fn compare(&self, workload: &str, gnd: &Path, rule_file: &Path, scratch: &Path) -> anyhow::Result<()> {
        let (mut ours, mut by_hand, text) =
            (check(gnd, rule_file, scratch), script("by_hand")?, scratch.join("report.txt"));
        ours.arg("--output").arg(format!("text={}", text.display()));
        by_hand.args([self.engine, &self.url]).envs(self.variables.clone());
        ours.envs(self.variables.clone());
        let [ours, theirs] = measure([(ours, 1), (by_hand, 1)], ROUNDS, scratch)?;
        ours.agrees_with(&theirs)?;
        ensure!(!std::fs::read_to_string(text)?.contains("evaluated locally"), "a rule did not run as SQL");
        match self.engine {
            // It runs inside each of the two processes.
            "duckdb" => table::row(workload, &ours, "hand-written SQL", &theirs, Bar::within(BAR, 2.0)),
            _ => table::row_under(workload, &ours, "hand-written SQL", &theirs, Bar::within(BAR, MEGABYTES)),
        }
        Ok(())
    }

    pub(super) fn psql(&self, statement: &str) -> Command {
        let mut psql = Command::new("psql");
        psql.args([
            &self.url,
            "-Xq",
            "-v",
            "ON_ERROR_STOP=1",
            "-c",
            "SET client_min_messages = warning",
            "-c",
            statement,
        ]);
        psql
    }

    fn copy(&self, file: &Path, table: &str, options: &str) -> anyhow::Result<()> {
        succeed(
            self.psql(&format!("COPY {table} FROM STDIN (FORMAT csv, HEADER{options})"))
                .stdin(File::open(file)?),
        )
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.starter.iter().for_each(|starter| _ = Command::new(starter).arg("stop").status());
    }
}

pub(super) fn postgres(gnd: &Path, scratch: &Path) -> anyhow::Result<()> {
    let (server, folder) = (Server::new("postgres")?, orders::save(scratch.join("head"), orders::ROWS, 1)?);
    succeed(&mut server.psql(
        "DROP SCHEMA IF EXISTS shop CASCADE; CREATE SCHEMA shop; CREATE UNLOGGED TABLE shop.customers (id text, country text); \
        CREATE UNLOGGED TABLE shop.orders (id bigint, customer text, status text, amount numeric(9, 2), placed date, shipped date, channel text)",
    ))?;
    for table in ["orders", "customers"] {
        server.copy(&folder.join(format!("{table}.csv")), &format!("shop.{table}"), "")?;
    }
    succeed(&mut server.psql("VACUUM ANALYZE shop.orders, shop.customers"))?;
    let file = json!({ "version": 1, "facts": { "orders": { "key": "id" }, "customers": {} }, "rules": orders::all_rules() });
    server.compare(
        "5 million orders in PostgreSQL",
        gnd,
        &server.rule_file("shop", file, scratch)?,
        scratch,
    )?;
    succeed(&mut server.psql("DROP SCHEMA shop CASCADE"))?;
    flight_days(&server, gnd, scratch)
}

/// Not timed: two real days, of which the first is known only by its snapshot.
fn flight_days(server: &Server, gnd: &Path, scratch: &Path) -> anyhow::Result<()> {
    succeed(script("flights")?.arg("save").arg(scratch))?;
    succeed(&mut server.psql("DROP SCHEMA IF EXISTS nyc CASCADE; CREATE SCHEMA nyc"))?;
    for table in ["airlines", "airports", "planes", "weather", "flights"] {
        let file = scratch.join(format!("{table}.csv"));
        let column = |name: &str| match name {
            "year" | "month" | "day" | "hour" | "flight" | "arr_time" | "air_time" | "distance" => {
                format!("{name} integer")
            }
            "wind_speed" | "dewp" | "temp" => format!("{name} float8"),
            "time_hour" => format!("{name} timestamptz"),
            _ => format!("{name} text"),
        };
        let columns: Vec<String> = std::fs::read_to_string(&file)?
            .lines()
            .take(1)
            .flat_map(|header| header.split(','))
            .map(column)
            .collect();
        succeed(&mut server.psql(&format!("CREATE TABLE nyc.{table} ({})", columns.join(", "))))?;
        server.copy(&file, &format!("nyc.{table}"), ", NULL 'NA'")?;
    }
    let each = |statement: &str| {
        succeed(
            &mut server.psql(&["weather", "flights"].map(|table| statement.replace('#', table)).join("; ")),
        )
    };
    let (rule_file, snapshot) =
        (server.rule_file("nyc", flights::rules(), scratch)?, scratch.join("2-november"));
    each(
        "ALTER TABLE nyc.# RENAME TO all_#; CREATE TABLE nyc.# AS SELECT * FROM nyc.all_# WHERE (month, day) <= (11, 2); ANALYZE nyc.#",
    )?;
    succeed(
        Command::new(gnd).arg("snapshot").arg(&rule_file).arg("-o").arg(&snapshot).stdout(std::io::stderr()),
    )?;
    each("INSERT INTO nyc.# SELECT * FROM nyc.all_# WHERE (month, day) = (11, 3)")?;
    let report: Json = serde_json::from_slice(
        &check(gnd, &rule_file, scratch).arg("--baseline").arg(snapshot).output()?.stdout,
    )?;
    let keys = &report["baseline"];
    eprintln!("flights on 3 November: new {}, standing {}", keys["new"], keys["standing"]);
    ensure!(keys["new"] == 150 && keys["standing"] == 52_042, "from files, 150 are new and 52,042 standing");
    flight_month(server, gnd, scratch)?;
    succeed(&mut server.psql("DROP SCHEMA nyc CASCADE"))
}

/// Not timed: January, a day at a time, against a snapshot that is renewed after each red day.
fn flight_month(server: &Server, gnd: &Path, scratch: &Path) -> anyhow::Result<()> {
    let rule =
        json!({ "in": "flights", "references": { "dest": "airports.faa" }, "baseline": { "by": "dest" } });
    let file =
        json!({ "version": 1, "facts": { "flights": {}, "airports": {} }, "rules": { "airport": rule } });
    let rule_file = server.rule_file("nyc", file, scratch)?;
    let snapshot = scratch.join("january");
    let renew = || {
        succeed(
            Command::new(gnd)
                .arg("snapshot")
                .arg(&rule_file)
                .arg("-o")
                .arg(&snapshot)
                .stdout(std::io::stderr()),
        )
    };
    let load = |day| {
        succeed(&mut server.psql(&format!(
            "INSERT INTO nyc.flights SELECT * FROM nyc.all_flights WHERE (month, day) = (1, {day})"
        )))
    };
    let judge = || {
        let report: Json = serde_json::from_slice(
            &check(gnd, &rule_file, scratch).arg("--baseline").arg(&snapshot).output()?.stdout,
        )?;
        anyhow::Ok((
            report["exit_code"] != 0,
            report["verdicts"][0]["offending_facts"].as_array().map_or(0, Vec::len),
        ))
    };
    succeed(&mut server.psql("TRUNCATE nyc.flights"))?;
    load(1).and_then(|()| renew())?;
    let mut red_days = 0;
    let mut bad_rows = judge()?.1;
    for day in 2..=31 {
        load(day)?;
        let (is_red, rows) = judge()?;
        ensure!(rows > std::mem::replace(&mut bad_rows, rows), "{day} January has no bad row");
        red_days += usize::from(is_red);
        is_red.then(renew).transpose()?;
    }
    eprintln!("flights in January: {bad_rows} to unknown airports, {red_days} red days");
    succeed(&mut server.psql("INSERT INTO nyc.flights (dest) VALUES ('???')"))?;
    ensure!(red_days == 0 && judge()?.0, "only a new unknown airport should fail");
    Ok(())
}

pub(super) fn duckdb(gnd: &Path, scratch: &Path) -> anyhow::Result<()> {
    let mut server = Server::new("duckdb")?;
    let folder = orders::save(scratch.join("head"), orders::ROWS, 1)?;
    let shell = std::mem::replace(&mut server.url, scratch.join("warehouse.duckdb").display().to_string());
    let load = "CREATE SCHEMA shop; CREATE TABLE shop.orders AS FROM 'orders.parquet'; CREATE TABLE shop.customers AS FROM 'customers.parquet'";
    succeed(Command::new(shell).args([&server.url, "-c", load]).current_dir(folder))?;
    let file = json!({ "version": 1, "facts": { "orders": { "key": "id" }, "customers": {} }, "rules": orders::all_rules() });
    server.compare("5 million orders in DuckDB", gnd, &server.rule_file("shop", file, scratch)?, scratch)
}

/// One run. Each ten-millionth event has the id of the one before, and each five-millionth an unknown user.
pub(super) fn lake(gnd: &Path, scratch: &Path) -> anyhow::Result<()> {
    let server = Server::new("duckdb")?;
    let id = "range - (range % 10000000 = 9999999)::int";
    let user = "CASE WHEN range % 5000000 = 0 THEN -1 ELSE range * 7919 % 1000000 END";
    let save = format!(
        "COPY (SELECT {id} AS id, {user} AS user_id FROM range(500000000)) TO 'events.parquet' (COMPRESSION zstd); \
         COPY (SELECT range AS id FROM range(1000000)) TO 'users.parquet'"
    );
    succeed(Command::new(&server.url).args(["-c", &save]).current_dir(scratch))?;
    let facts = |name: &str| json!({ "duckdb": ":memory:", "key": "id", "query": format!("select * from '{name}.parquet'") });
    let rules = json!({ "key": { "in": "events", "unique": "id" }, "user": { "in": "events", "references": { "user_id": "users.id" } } });
    let file = json!({ "version": 1, "facts": { "events": facts("events"), "users": facts("users") }, "rules": rules });
    std::fs::write(scratch.join("lake.json"), file.to_string())?;
    let mut capped = Command::new("sh");
    capped
        .args(["-c", "ulimit -v 2000000 && exec \"$0\" check lake.json --format json"])
        .arg(std::path::absolute(gnd)?);
    capped.current_dir(scratch).envs(server.variables.clone());
    let [run] = measure([(capped, 1)], 0, scratch)?;
    ensure!(run.offending_rows() == json!({ "key": 100, "user": 100 }), "gnd printed {}", run.printed);
    eprintln!("500 million rows under a cap of 2 GB: {}", run.cost());
    Ok(())
}

pub(super) fn trino(gnd: &Path, scratch: &Path) -> anyhow::Result<()> {
    let server = Server::new("trino")?;
    let file = json!({
        "version": 1,
        "facts": { "orders": { "key": "orderkey" }, "customer": {}, "lineitem": { "key": ["orderkey", "linenumber"] } },
        "rules": {
            "order_key": { "in": "orders", "unique": "orderkey" },
            "line_key": { "in": "lineitem", "unique": ["orderkey", "linenumber"] },
            "buyer": { "in": "orders", "references": { "custkey": "customer.custkey" } },
            "has_status": { "in": "orders", "required": "orderstatus" },
            "total": { "in": "orders", "check": "totalprice between 1000 and 450000" },
            "on_time": { "in": "lineitem", "check": "receiptdate - commitdate <= 117" },
        },
    });
    server.compare("`tpch.sf1` in Trino", gnd, &server.rule_file("tpch.sf1", file, scratch)?, scratch)
}
