//! 1,000 tests of a dbt project over 100 tables in PostgreSQL, beside `dbt test`.

use std::fmt::Write;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, ensure};
use serde_json::{Value as Json, json};

use super::databases::Server;
use super::measure::measure;
use super::peers::succeed;
use super::table::{self, Bar};

const TABLES: usize = 100;
const THREADS: usize = 4;

/// In every tenth table, one row lacks its status.
fn rows(table: usize) -> String {
    let status =
        format!("CASE WHEN n > 1 OR {table} % 10 > 0 THEN (ARRAY['new', 'paid', 'sent'])[n % 3 + 1] END");
    format!(
        "CREATE UNLOGGED TABLE many.t{table} AS SELECT n AS id, 'c' || n AS code, CAST(n * 7919::bigint % 100000 + 1 AS integer) AS parent, {status} AS status, \
         n % 5 AS grade, DATE '2026-01-01' + n % 365 AS day FROM generate_series(1, 100000) n; ANALYZE many.t{table};"
    )
}

/// Six `not_null`, one `unique`, two `accepted_values` and one `relationships`.
fn model(table: usize) -> Json {
    let parent = format!("ref('t{}')", (table + 1) % TABLES);
    let columns = [
        ("id", json!("unique")),
        ("parent", json!({ "relationships": { "arguments": { "to": parent, "field": "id" } } })),
        ("status", json!({ "accepted_values": { "arguments": { "values": ["new", "paid", "sent"] } } })),
        (
            "grade",
            json!({ "accepted_values": { "arguments": { "values": [0, 1, 2, 3, 4], "quote": false } } }),
        ),
    ];
    let tested = columns.map(|(name, test)| json!({ "name": name, "data_tests": ["not_null", test] }));
    let others = ["code", "day"].map(|name| json!({ "name": name, "data_tests": ["not_null"] }));
    json!({ "name": format!("t{table}"), "columns": Vec::from_iter(tested.into_iter().chain(others)) })
}

fn write_project(url: &str, folder: &Path) -> anyhow::Result<()> {
    let parts = Vec::from_iter(url.split([':', '@', '/']));
    let [_, _, _, user, password, host, port, database] = parts[..] else {
        anyhow::bail!("the address has not all its parts")
    };
    let output = json!({ "type": "postgres", "host": host, "port": port.parse::<u16>()?, "user": user, "password": password, "dbname": database, "schema": "many", "threads": THREADS });
    std::fs::create_dir_all(folder.join("models"))?;
    std::fs::write(
        folder.join("profiles.yml"),
        json!({ "many": { "target": "dev", "outputs": { "dev": output } } }).to_string(),
    )?;
    std::fs::write(
        folder.join("dbt_project.yml"),
        "name: many\nprofile: many\nflags: { send_anonymous_usage_stats: false }\n",
    )?;
    std::fs::write(folder.join("gnd.yaml"), "version: 1\ndbt: .\n")?;
    for table in 0..TABLES {
        std::fs::write(folder.join(format!("models/t{table}.sql")), "select 1")?;
        std::fs::write(
            folder.join(format!("models/t{table}.yml")),
            json!({ "version": 2, "models": [model(table)] }).to_string(),
        )?;
    }
    Ok(())
}

pub(super) fn run(gnd: &Path, scratch: &Path) -> anyhow::Result<()> {
    let server = Server::new("postgres")?;
    let dbt = Server::new("dbt")?;
    let mut load = String::from("DROP SCHEMA IF EXISTS many CASCADE; CREATE SCHEMA many;");
    (0..TABLES).try_for_each(|table| load.write_str(&rows(table)))?;
    succeed(&mut server.psql(&load))?;
    succeed(&mut server.psql("VACUUM"))?;
    write_project(&server.url, scratch)?;
    let command = |program: &Path, arguments: &[&str]| {
        let mut command = Command::new(program);
        command.args(arguments).current_dir(scratch);
        (command, 1)
    };
    let dbt = Path::new(&dbt.url);
    let [compiling] = measure([command(dbt, &["compile"])], 0, scratch)?;
    let ours = command(&std::path::absolute(gnd)?, &["check", "--format", "json"]);
    let [theirs, ours] = measure([command(dbt, &["test"]), (ours.0, 3)], 0, scratch)?;
    let summary = theirs.printed.lines().rfind(|line| line.contains("Done.")).context("dbt did not end")?;
    ensure!(summary.contains("PASS=990 WARN=0 ERROR=10 "), "dbt printed {summary}");
    ensure!(
        ours.output["counts"]["pass"] == 990 && ours.output["counts"]["fail"] == 10,
        "gnd counts {}",
        ours.output["counts"]
    );
    table::row("1,000 dbt tests", &ours, "dbt test", &theirs, Bar::ahead(5.0, 1.0));
    eprintln!("dbt compile: {}", compiling.cost());
    Ok(())
}
