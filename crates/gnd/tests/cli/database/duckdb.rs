//! DuckDB, as a database and as the engine of queries on files.

use serde_json::json;
use verdict::Verdict;

use super::project;
use super::server::Server;
use crate::pages::run_page;
use crate::project::{Project, assert_has, checkout};
use crate::rule_file::git::committed;
use crate::rule_file::{assert_refused, compared, findings};

const SUITE: &str = r#"
version: 1
vars: { since: 2026-01-01 }
facts:
  orders:    { postgres: $DATABASE_URL, table: SALES.orders, key: id, where: placed >= :since, show: [owner] }
  unpaid:    { postgres: $DATABASE_URL, key: id, query: "select o.id, o.total, p.paid from SALES.orders o left join SALES.payments p using (id)" }
  events:    { duckdb: WAREHOUSE, table: main.events }
  lake:      { duckdb: ":memory:", query: "select * from read_parquet('s3://bucket/SALES/**/*.parquet')" }
  invoices:  { adbc: $DATABASE_URL, table: SALES.payments }
  customers: customers.csv
  prices:    prices.parquet
  active:    { from: customers, where: is_active }
  steps:     { key: sku, query: "select sku, price / lag(price) over (partition by sku order by valid_from) as step from prices" }
rules:
  email:   { in: customers, required: email, tolerate: 34% }
  buyer:   { in: orders, references: { customer: active.id }, baseline: { by: customer } }
  later:   { in: orders, join: { customer: customers.id }, check: placed >= customers.signed_up }
  loaded:  { in: events, aggregate: { check: "count(*) = (select count(*) from lake)" } }
  shape:   { in: prices, columns: { sku: text, price: number, valid_from: date, valid_to: date }, exact: true }
  history: { in: prices, no_overlap: { per: sku, from: valid_from, to: valid_to } }
  gentle:  { in: steps, check: step between 0.5 and 2 }
  paid:    { in: unpaid, check: "coalesce(paid, 0) = total" }
  once:    { in: invoices, unique: id }
"#;

#[verdict::test]
fn one_suite_reads_postgres_duckdb_s3_and_files(v: &Verdict) {
    Server::one(v, "duckdb", "it is there for the suite", |duckdb| {
        Server::one(v, "postgres", "each rule of the suite finds what was planted", |sales| {
            let orders = "(1, 'C9', '2025-12-30', 5, 'north'), (2, 'C3', '2026-01-05', 6, 'north'), (3, 'C2', '2026-02-09', 7, 'south')";
            sales.table(
                "orders",
                "id integer, customer text, placed date, total numeric, owner text",
                orders,
            );
            sales.table("payments", "id integer, paid numeric", "(1, 5), (3, 7)");
            let customers = "id,email,is_active,signed_up\nC1,a,true,2025-01-01\nC2,,true,2026-03-01\nC3,c,false,2025-01-01\n";
            let suite = SUITE.replace("SALES", &sales.name).replace("WAREHOUSE", &duckdb.server.url);
            let project = Project::empty().with("gnd.yaml", suite).with("customers.csv", customers);
            let s3 = std::env::var("GND_TEST_S3").unwrap();
            duckdb.server.run(&format!(
                "CREATE TABLE events AS SELECT range AS n, range % 2 AS day FROM range(7); LOAD httpfs;
                 CREATE SECRET (TYPE s3, KEY_ID 'gnd', SECRET 'for-tests', ENDPOINT '{s3}', USE_SSL false, URL_STYLE 'path');
                 COPY events TO 's3://bucket/{}' (FORMAT parquet, PARTITION_BY day);
                 COPY (FROM (VALUES ('A', 10, DATE '2026-01-01', DATE '2026-03-01'), ('A', 30, DATE '2026-02-01', NULL), ('B', 1, DATE '2026-01-01', NULL))
                       AS t(sku, price, valid_from, valid_to)) TO '{}/prices.parquet';",
                sales.name,
                project.path().display()
            ));
            let check = |flags: &str| {
                let mut command = project.command(&format!("check --format json {flags}"));
                command
                    .env("DATABASE_URL", &sales.server.url)
                    .env("AWS_ENDPOINT_URL", format!("http://{s3}"));
                let output = command
                    .env("AWS_ACCESS_KEY_ID", "gnd")
                    .env("AWS_SECRET_ACCESS_KEY", "for-tests")
                    .output()
                    .unwrap();
                let report: serde_json::Value = serde_json::from_slice(&output.stdout).unwrap();
                assert_eq!(report["issues"], json!([]));
                Vec::from_iter(report["verdicts"].as_array().unwrap().iter().map(crate::project::finding))
            };
            let expected = json!([
                "pass",
                [{ "id": 2, "customer": "C3", "owner": "north" }],
                [{ "id": 3, "placed": "2026-02-09", "customers.signed_up": "2026-03-01", "owner": "south" }],
                "pass",
                "pass",
                [{ "sku": "A", "valid_from": "2026-01-01", "valid_to": "2026-03-01" }, { "sku": "A", "valid_from": "2026-02-01", "valid_to": null }],
                [{ "sku": "A", "step": 3 }],
                [{ "id": 2, "paid": null, "total": 6 }],
                "pass",
            ]);
            assert_eq!(json!(check("")), expected);
            check("--var since=2026-02-01 --select buyer") == ["pass"]
        });
        std::path::Path::new(&duckdb.server.url).exists()
    });
}

#[verdict::test]
fn the_examples_of_queries_print_what_they_show(v: &Verdict) {
    Server::one(v, "duckdb", "each command of the page does", |_| {
        let commands = run_page(&checkout().join("docs/queries.md"), |line| {
            Project::empty().command(line.strip_prefix("gnd ").unwrap())
        });
        assert_eq!(commands, [None]);
        commands.len() == 1
    });
}

fn of_csv(query: &str, rule: &str, table: &str) -> Project {
    project(
        &["t: { file: t.csv, missing: '-' }".into(), format!("q: {{ key: id, query: \"{query}\" }}")],
        &[format!("r: {{ in: q, {rule} }}")],
    )
    .with("t.csv", table)
}

#[verdict::test]
fn a_query_is_given_the_cells_as_gnd_read_them(v: &Verdict) {
    Server::one(v, "duckdb", "it is", |_| {
        let table = "id;price;code;day;seen;flag;none;long\n1;0,1;007;31.01.2026;2026-01-31T10:00:00.5+02:00;TRUE;;12345678901234567890123\n2;0,2;-;01.02.2026;;false;;1\n";
        let types = "select id, typeof(columns(* exclude (id, none))) from t";
        let row = of_csv(types, "required: id", table).run("facts q --format jsonl").stdout;
        ["DECIMAL(38,1)", "VARCHAR", "DATE", "TIMESTAMP WITH TIME ZONE", "BOOLEAN", "DECIMAL(38,0)"]
            .iter()
            .for_each(|it| assert_has(&row, it));
        let sums = "select 1 as id, sum(price) as p, count(code) as c, max(day) as d, max(seen) as s, max(long) as l, count(none) as n from t";
        let sums = of_csv(sums, "required: id", table).run("facts q").stdout;
        assert_eq!(
            sums,
            "id,p,c,d,s,l,n\n1,0.3,1,2026-02-01,2026-01-31T08:00:00.5Z,12345678901234567890123,0\n"
        );
        findings(
            &of_csv(
                "select id, lower(name) as name, price * 2 as twice from t",
                "required: name",
                "id,name,price\n",
            ),
            "",
        ) == ["vacuous"]
    });
}

#[verdict::test]
fn a_query_of_files_has_a_baseline_in_git(v: &Verdict) {
    Server::one(v, "duckdb", "it has, and can read no file by itself", |_| {
        let query = "select id, a - lag(a) over (order by id) as step from t";
        let project = committed(of_csv(query, "check: step > 0", "id,a\n1,5\n2,4\n3,3\n"))
            .with("t.csv", "id,a\n1,5\n2,4\n3,6\n4,1\n");
        assert_eq!(compared(&project, "git:HEAD"), [1, 1, 1, 1]);
        of_csv("select * from t join read_csv('t.csv') using (id)", "required: id", "id\n1\n")
            .run("check")
            .exit
            == 3
    });
}

#[test]
fn without_its_library_the_message_says_how_to_install_it() {
    let output = of_csv("select * from t", "required: id", "id\n1\n")
        .command("check")
        .env("GND_DUCKDB_LIBRARY", "/none/libduckdb.so")
        .output()
        .unwrap();
    assert_eq!(output.status.code(), Some(3));
    ["database:driver", "gnd.yaml:4", "dbc install duckdb"]
        .iter()
        .for_each(|part| assert_has(&String::from_utf8_lossy(&output.stderr), part));
}

#[verdict::test]
fn a_query_that_fails_late_or_runs_on_gives_no_verdict(v: &Verdict) {
    Server::one(v, "duckdb", "neither does, and no file is made", |_| {
        let of = |path: &str, query: &str| {
            project(
                &[format!("t: {{ duckdb: '{path}', query: \"{query}\" }}")],
                &["r: { in: t, check: 'a !~ ''\\bx''' }"],
            )
        };
        assert_refused(
            &of(
                ":memory:",
                "select case when range = 400000 then error('late') else 'a' end as a from range(500000)",
            ),
            "",
            &["gnd.yaml:3", "late"],
        );
        assert_refused(
            &of(":memory:", "select 'a' as a from range(1000000000000) where hash(range) = 1"),
            "--query-timeout 1",
            &["database:timeout"],
        );
        let project = of("none.duckdb", "select 1 as a");
        assert_refused(&project, "", &["none.duckdb", "no such file"]);
        !project.path().join("none.duckdb").exists()
    });
}

#[verdict::test]
fn its_own_types_are_read_as_those_of_parquet(v: &Verdict) {
    Server::one(v, "duckdb", "they are", |schema| {
        let columns = "at_ns timestamp_ns, half decimal(2, 2), size enum('small', 'large'), huge hugeint";
        let rows = "('2026-01-31 00:00:00.000000001', 0.5, 'large', 1), ('2026-01-31 00:00:00.000000002', 0.5, 'small', 99999999999999999999999999999999999999)";
        schema.table("t", columns, rows);
        let rules = [
            "a: { in: t, unique: at_ns }",
            "b: { in: t, check: at_ns > date '2026-01-31' }",
            "c: { in: t, check: half like '0.5' }",
            "d: { in: t, check: size > 'small' }",
            "e: { in: t, check: huge * huge > 0 }",
        ];
        json!(findings(&project(&[schema.facts("t", "")], &rules), ""))
            == json!(["pass", "pass", "pass", [{ "size": "small" }], "pass"])
    });
}
