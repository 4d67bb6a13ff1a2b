//! A view gives gnd the rows that it gives any other client, and no setting of the session changes how they are read.

use verdict::Verdict;

use super::project;
use super::server::{Schema, Server};

/// The one row of the view `t`, as `gnd facts` prints it. `rule` must hold for it.
fn row(schema: &Schema, query: &str, variables: &[(&str, &str)], rule: &str) -> String {
    let Server { engine, url, .. } = &schema.server;
    let facts = format!("t: {{ {engine}: \"{url}{query}\", table: {}.t }}", schema.name);
    let project = project(&[facts], &[format!("r: {{ in: t, check: \"{rule}\" }}")]);
    let [_, listed] = ["check", "facts t"].map(|command| {
        let output = project.command(command).envs(variables.iter().copied()).output().unwrap();
        let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        assert!(output.status.success(), "{stdout}{stderr}");
        stdout
    });
    listed.lines().nth(1).unwrap().into()
}

/// Both servers are in Kathmandu, where this is the next day.
const EVENING: &str = "CAST('2026-01-31 20:00:00 UTC' AS timestamp(0) with time zone)";

#[verdict::test]
fn a_view_sees_the_servers_zone_and_order_of_dates(v: &Verdict) {
    Server::one(v, "postgres", "or those that libpq's variables name", |schema| {
        schema.table("raw", "at timestamptz, written text", &format!("({EVENING}, '03/04/25')"));
        schema.server.run(&format!(
            "CREATE VIEW {0}.t AS SELECT at::date AS day, written::date, at FROM {0}.raw",
            schema.name
        ));
        let rule = "at = '2026-01-31 20:00:00'";
        let elsewhere = [("PGTZ", "America/Chicago"), ("PGDATESTYLE", "SQL, MDY")];
        assert_eq!(row(schema, "", &elsewhere, rule), "2026-01-31,2025-03-04,2026-01-31T20:00:00Z");
        row(schema, "", &[], rule) == "2026-02-01,2025-04-03,2026-01-31T20:00:00Z"
    });
    Server::one(v, "trino", "or the zone of the address", |schema| {
        schema.server.run(&format!(
            "CREATE VIEW {}.t AS SELECT CAST(from_unixtime(to_unixtime(at)) AS date) AS day, at FROM (VALUES {EVENING}) AS t (at)",
            schema.name
        ));
        let rule = "at = '2026-01-31 20:00:00'";
        assert_eq!(row(schema, "?timezone=UTC", &[], rule), "2026-01-31,2026-01-31T20:00:00Z");
        row(schema, "", &[], rule) == "2026-02-01,2026-01-31T20:00:00Z"
    });
}

#[verdict::test]
fn a_view_spells_values_as_it_does_for_psql(v: &Verdict) {
    Server::one(v, "postgres", "while gnd still reads them whole", |schema| {
        let values = "(0.1::float8 + 0.2::float8, 1.2345678, '1 day', 'ab', '2026-01-31')";
        schema.table("raw", "f float8, r real, i interval, b bytea, d date", values);
        schema.server.run(&format!(
            "CREATE VIEW {0}.t AS SELECT concat_ws(' ', f, i, b, d) AS spelt, f, r, b, d FROM {0}.raw",
            schema.name
        ));
        let options = "-cextra_float_digits=0 -cIntervalStyle=iso_8601 -cbytea_output=escape";
        let with_options = format!(
            "SET extra_float_digits = 0; SET IntervalStyle = iso_8601; SET bytea_output = escape; SELECT spelt FROM {}.t",
            schema.name
        );
        let spelt = schema.server.run(&with_options).concat();
        let rule = "f > 0.3 and r = 1.2345678 and d like '2026-01-%'";
        row(schema, "", &[("PGOPTIONS", options)], rule)
            == format!("{spelt},0.30000000000000004,1.2345678,\\x6162,2026-01-31")
    });
}
