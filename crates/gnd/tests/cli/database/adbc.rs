//! Databases that are reached through their ADBC drivers.

use serde_json::json;
use verdict::Verdict;

use super::project;
use super::server::{Schema, Server};
use crate::project::{Project, assert_has};
use crate::rule_file::{assert_refused, findings};

/// The line of `facts` for a table of PostgreSQL or DuckDB.
pub(super) fn facts(schema: &Schema, table: &str, settings: &str) -> String {
    let driver = if schema.server.engine == "duckdb" { "driver: duckdb, " } else { "" };
    format!(
        "{table}: {{ adbc: \"{}\", {driver}table: {}.{table}, {settings} }}",
        schema.server.url, schema.name
    )
}

const ORDERS: [&str; 2] =
    ["id integer, customer text, total integer", "(1, 'a', 5), (2, 'b', NULL), (2, 'a', 7), (4, 'c', -1)"];
const RULES: [&str; 7] = [
    "one: { in: orders, unique: id }",
    "whole: { in: orders, required: total }",
    "buyer: { in: orders, references: { customer: customers.id } }",
    "once: { in: orders, count: { per: customer, max: 1 } }",
    "many: { in: orders, aggregate: { check: count(*) = (select count(*) from customers) + 1 } }",
    "positive: { in: orders, check: total > 0 }",
    "odd: { in: orders, check: id % 2 = 0 }",
];

/// Whether all the rules but the last ran in the database.
fn is_judged_rightly(facts: [String; 2]) -> bool {
    let project = project(&facts, &RULES);
    let expected = [
        json!([{ "id": 2 }, { "id": 2, "$n": 2 }]),
        json!([{ "id": 2, "total": null }]),
        json!([{ "id": 4, "customer": "c" }]),
        json!([{ "customer": "a", "$n": 2 }]),
        json!("pass"),
        json!([{ "id": 4, "total": -1 }]),
        json!([{ "id": 1 }]),
    ];
    assert_eq!(findings(&project, ""), expected);
    let text = project.run("check").stdout;
    assert_has(&text, "odd was evaluated locally");
    assert_has(&text, "6 rules ran in the warehouse");
    !project.run("sql").stdout.contains("FILTER")
}

#[verdict::test]
fn the_common_rules_run_in_portable_sql(v: &Verdict) {
    let in_schema = |schema: &Schema| {
        schema.table("orders", ORDERS[0], ORDERS[1]).table("customers", "id text", "('a'), ('b'), ('z')");
        is_judged_rightly([facts(schema, "orders", "key: id, where: id < 9"), facts(schema, "customers", "")])
    };
    Server::one(v, "duckdb", "they do through its driver", in_schema);
    Server::one(v, "duckdb", "they do through that of PostgreSQL, and that of SQLite", |schema| {
        Server::one(v, "postgres", "they do through its driver", in_schema);
        let file = sqlite(
            schema,
            &format!(
                "CREATE TABLE orders ({}); INSERT INTO orders VALUES {}; CREATE TABLE customers AS SELECT column1 AS id FROM (VALUES ('a'), ('b'), ('z'))",
                ORDERS[0], ORDERS[1]
            ),
        );
        is_judged_rightly(
            ["orders", "customers"]
                .map(|table| format!("{table}: {{ adbc: 'sqlite://{file}', table: {table}, key: id }}")),
        )
    });
}

fn sqlite(schema: &Schema, statements: &str) -> String {
    let file = format!("{}/{} a%.sqlite", schema.server.home, schema.name);
    rusqlite::Connection::open(&file).unwrap().execute_batch(statements).unwrap();
    file
}

#[verdict::test]
fn a_column_that_ignores_case_or_mixes_types_hides_no_offender(v: &Verdict) {
    Server::one(v, "duckdb", "none does in SQLite", |schema| {
        let file = sqlite(
            schema,
            "CREATE TABLE t (a text COLLATE NOCASE, b text COLLATE NOCASE, c text COLLATE RTRIM, d); INSERT INTO t VALUES ('x', 'X', 'x ', 1), ('X', 'X', 'x', '1')",
        );
        let rules = [
            "a: { in: t, references: { a: t.b } }",
            "b: { in: t, unique: a }",
            "c: { in: t, check: c = 'x' }",
            "d: { in: t, unique: d }",
        ];
        let found = findings(&project(&[format!("t: {{ adbc: 'sqlite://{file}', table: t }}")], &rules), "");
        found
            == [
                json!([{ "a": "x" }]),
                json!("pass"),
                json!([{ "c": "x " }]),
                json!([{ "d": 1 }, { "d": 1, "$n": 2 }]),
            ]
    });
}

#[verdict::test]
fn the_types_that_a_driver_sends_raw_are_read_as_people_know_them(v: &Verdict) {
    Server::one(v, "duckdb", "the driver of PostgreSQL is there for that", |duckdb| {
        Server::one(v, "postgres", "they are", |schema| {
            schema.table(
                "t",
                "cash money, code char(4), net cidr, price numeric",
                "(1.5, 'a', '10.0.0.0/8', 2.50)",
            );
            project(&[facts(schema, "t", "")], &["r: { in: t, required: cash }"]).run("facts t").stdout
                == "cash,code,net,price\n1.5,a,10.0.0.0/8,2.5\n"
        });
        std::path::Path::new(&duckdb.server.home).join("drivers/postgresql.toml").exists()
    });
}

fn at(settings: &str) -> Project {
    project(&[format!("t: {{ {settings}, table: t }}")], &["r: { in: t, required: a }"])
}

#[test]
fn a_driver_is_named_and_never_a_path() {
    assert_refused(
        &at("adbc: 'nosuchdb://user:hunter2@localhost/db'"),
        "",
        &["database:driver", "nosuchdb://localhost/db", "dbc install nosuchdb"],
    );
    assert!(
        !at("adbc: 'nosuchdb://user:hunter2@localhost/db?api_key=hunter2'")
            .run("check")
            .stderr
            .contains("hunter2")
    );
    assert_refused(
        &at("adbc: 'x://localhost', driver: ./libevil.so"),
        "",
        &["gnd.yaml:3", "never the path of a library"],
    );
    assert_refused(&at("adbc: './libevil.so://localhost'"), "", &["no scheme that names its driver"]);
}

#[verdict::test]
fn a_driver_neither_writes_nor_hides_a_lost_connection(v: &Verdict) {
    Server::one(v, "duckdb", "that of SQLite makes no file", |_| {
        Server::one(v, "postgres", "its driver does neither", |schema| {
            schema.server.run(&format!("CREATE SEQUENCE {}.counter", schema.name));
            let of = |query: &str| {
                project(
                    &[format!("t: {{ adbc: '{}', query: \"{query}\" }}", schema.server.url)],
                    &["r: { in: t, check: a % 2 >= 0 }"],
                )
            };
            assert_refused(
                &of(&format!("select nextval('{}.counter') as a", schema.name)),
                "",
                &["gnd.yaml:3"],
            );
            assert_eq!(schema.server.run(&format!("SELECT is_called FROM {}.counter", schema.name)), ["f"]);
            let dying = "CASE WHEN a = 90000 AND current_query() NOT LIKE '%cou' || 'nt%' THEN pg_terminate_backend(pg_backend_pid()) END";
            let run =
                of(&format!("select a from generate_series(1, 100000) a where {dying} IS NULL")).run("check");
            run.exit == 3 && run.stdout.is_empty() && run.stderr.contains("gnd.yaml:3")
        });
        let project = at("adbc: 'sqlite:none.db'");
        project.run("check").exit == 3 && !project.path().join("none.db").exists()
    });
}

#[verdict::test]
fn a_driver_quotes_no_piece_of_a_password(v: &Verdict) {
    Server::one(v, "duckdb", "it does not, in a URL or among keywords", |_| {
        ["postgresql://gnd:s3cret/@127.0.0.1:1/db", "host=127.0.0.1 port=1 password=top s3cret"].iter().all(
            |address| {
                let run = at(&format!("adbc: '{address}', driver: postgresql")).run("check");
                run.exit == 3 && run.stderr.contains("cannot connect") && !run.stderr.contains("s3cret")
            },
        )
    });
}
