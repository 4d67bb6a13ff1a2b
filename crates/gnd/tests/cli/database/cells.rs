//! The cells of a database are read as those of a typed file are.

use serde_json::{Value as Json, json};
use verdict::Verdict;

use super::project;
use super::server::{Schema, Server};
use crate::project::each;
use crate::rule_file::{compared, findings};

/// For each rule on the table `t`, the ids of the rows that break it, or else its verdict.
fn offenders(schema: &Schema, rules: &[&str]) -> Json {
    let rules: Vec<_> =
        rules.iter().enumerate().map(|(at, rule)| format!("r{at}: {{ in: t, {rule} }}")).collect();
    let ids = |found: Json| if found.is_array() { each(&found, "id") } else { found };
    findings(&project(&[schema.facts("t", "key: id")], &rules), "").into_iter().map(ids).collect()
}

#[verdict::test]
fn a_row_that_the_rule_leaves_out_still_settles_its_column(v: &Verdict) {
    Server::each(v, "it does, and without one the check stops", |schema| {
        schema.table(
            "t",
            "id integer, n varchar, d varchar",
            "(1, '6,718', '6/2/2026'), (2, '0.5', '6/30/2026')",
        );
        schema.table("u", "n varchar", "('6,718')");
        let rules = ["check: n < 10, where: id = 1", "check: d >= date '2026-06-01', where: id = 1"];
        assert_eq!(offenders(schema, &rules), json!([[1], "pass"]));
        let open =
            |settings| project(&[schema.facts("u", settings)], &["r: { in: u, check: n < 10 }"]).run("check");
        assert_eq!(open("decimal: ','").exit, 0);
        open("").stderr.contains("the number `6,718` in `n` has two readings")
    });
}

#[verdict::test]
fn empty_strings_doubles_and_zones_mean_what_they_do_in_a_file(v: &Verdict) {
    Server::each(v, "they do", |schema| {
        let columns = "id integer, w varchar, x double precision, exact decimal(20, 17), at timestamp, z timestamp with time zone";
        let row = |id, w| {
            let times = "TIMESTAMP '2026-01-31 09:30:00', CAST('2026-01-31 10:30:00 +01:00' AS timestamp with time zone)";
            format!(
                "({id}, {w}, CAST('0.30000000000000004' AS double precision), 0.30000000000000004, {times})"
            )
        };
        schema.table("t", columns, &[row(1, "''"), row(2, "'7'"), row(3, "NULL")].join(", "));
        let rules = [
            "check: w <> ''",
            "required: w",
            "check: w > 5",
            "check: x = 0.1 + 0.2",
            "check: exact = 0.1 + 0.2, where: id = 1",
            "check: at = z",
            "references: { at: t.z }",
        ];
        offenders(schema, &rules) == json!([[1], [1, 3], "pass", "pass", [1], "pass", "pass"])
    });
}

#[verdict::test]
fn intervals_and_times_of_day_are_ordered_by_their_length(v: &Verdict) {
    Server::each(v, "they are", |schema| {
        let columns = "1 AS id, INTERVAL '9' DAY AS short, INTERVAL '10' DAY AS long, INTERVAL '9' YEAR AS few, \
            INTERVAL '10' YEAR AS many, TIME '09:30:00' AS early";
        schema.server.run(&format!("CREATE VIEW {}.t AS SELECT {columns}", schema.name));
        let rules =
            ["check: short < long and few < many and early > '9:00'", "check: long <= interval '200' hour"];
        offenders(schema, &rules) == json!(["pass", [1]])
    });
}

#[verdict::test]
fn an_enum_is_ordered_by_its_labels(v: &Verdict) {
    Server::one(v, "postgres", "it is, as in psql", |schema| {
        let state = format!("{}.state", schema.name);
        schema.server.run(&format!("CREATE TYPE {state} AS ENUM ('new', 'paid', 'done')"));
        schema.table(
            "t",
            &format!("id integer, was {state}, now {state}"),
            "(1, 'paid', 'done'), (2, 'done', 'new'), (3, NULL, 'new')",
        );
        let rules = [
            "check: was < now",
            "check: now >= 'paid'",
            "aggregate: { check: max(was) = 'done' and min(was) = 'paid' }",
            "required: was",
        ];
        assert_eq!(offenders(schema, &rules), json!([[2], [2, 3], "pass", [3]]));
        project(&[schema.facts("t", "")], &["r: { in: t, check: now < 'payd' }"]).run("check").exit == 3
    });
}

#[verdict::test]
fn a_row_without_a_key_is_known_by_all_its_cells(v: &Verdict) {
    Server::each(v, "it is, and a column that was added does not count", |schema| {
        let rules = ["r: { in: t, required: email }", "once: { in: t, unique: age }"];
        let on = |table| project(&[schema.facts(table, "").replacen(&format!("{table}:"), "t:", 1)], &rules);
        schema.table(
            "old",
            "name varchar, email varchar, age integer",
            "('a', NULL, 1), ('b', NULL, 1), ('c', 'x', 2)",
        );
        let rows = "('a', 'y', 1, 0), ('b', NULL, 1, 0), ('c', NULL, 2, 0)";
        schema.table("new", "name varchar, email varchar, age integer, added integer", rows);
        let today = on("new").with("known", on("old").run("snapshot -o -").stdout);
        compared(&today, "known") == [1, 2, 2, 2]
    });
}
