//! Queries, filters, schemas and nested columns in each engine.

use serde_json::json;
use verdict::Verdict;

use super::project;
use super::server::{Schema, Server};
use crate::project::{Project, assert_has, each};
use crate::rule_file::findings;

fn query(schema: &Schema, sql: &str) -> String {
    format!(
        "q: {{ {}: \"{}\", query: \"{}\" }}",
        schema.server.engine,
        schema.server.url,
        sql.replace('#', &schema.name)
    )
}

fn with_vars(project: Project, vars: &str) -> Project {
    let text = std::fs::read_to_string(project.path().join("gnd.yaml")).unwrap();
    project.with("gnd.yaml", format!("{text}vars: {vars}\n"))
}

#[verdict::test]
fn variables_reach_a_query_as_literals(v: &Verdict) {
    Server::all(v, "they do, whatever they hold", |schema| {
        schema.table(
            "t",
            "id integer, day date, word varchar",
            "(1, DATE '2026-01-01', 'a'), (2, DATE '2026-02-01', 'it''s'), (3, DATE '2026-02-01', ':word')",
        );
        let facts = query(
            schema,
            "select id from #.t where day >= :since and (word = :word or word = ':word') and id-:least > 0 -- :none",
        );
        let project = with_vars(
            project(&[facts], &["r: { in: q, check: id < 0 }"]),
            "{ since: 2026-01-15, word: \"it's\", least: -1 }",
        );
        assert_eq!(findings(&project, ""), [json!([{ "id": 2 }, { "id": 3 }])]);
        findings(&project, "--var since=2026-01-01 --var word=')or('a'='a") == [json!([{ "id": 3 }])]
    });
}

#[verdict::test]
fn a_query_of_facts_that_share_a_database_runs_there(v: &Verdict) {
    Server::all(v, "it does, with their `where` and `missing`", |schema| {
        schema.table("t", "id integer, word varchar", "(1, 'a'), (2, 'NA'), (3, 'c')");
        let facts = [schema.facts("t", "missing: NA, where: id < 3"), "q: { query: 'with n as (select count(word) as words, count(*) as total from t) select * from n' }".into()];
        let check = project(&facts, &["r: { in: q, check: words = total }"]);
        assert_eq!(findings(&check, ""), [json!([{ "words": 1, "total": 2 }])]);

        check.run("sql").stdout.contains(&format!("\"{}\".\"t\"", schema.name))
    });
}

#[verdict::test]
fn bad_sql_and_missing_names_are_listed_beside_the_other_verdicts(v: &Verdict) {
    Server::all(v, "they are, with exit 3", |schema| {
        schema.table("t", "id integer", "(1), (1)");
        let facts =
            [query(schema, "select nothing from #.t"), schema.facts("gone", ""), schema.facts("t", "")];
        let rules = [
            "a: { in: q, required: id }",
            "b: { in: gone, required: id }",
            "c: { in: t, required: di }",
            "d: { in: t, unique: id }",
        ];
        let report = project(&facts, &rules).json("check");
        assert_eq!(
            each(&report["issues"], "rule_id"),
            json!(["rules:query", "database:no-table", "rules:unknown-column"])
        );
        assert_has(report["issues"][0]["message"].as_str().unwrap(), "gnd.yaml:3");
        assert_eq!(
            each(&report["verdicts"], "verdict"),
            json!(["unchecked", "unchecked", "unchecked", "fail"])
        );
        report["exit_code"] == 3
    });
}

#[verdict::test]
fn a_query_cannot_write(v: &Verdict) {
    Server::one(v, "postgres", "neither by a function nor by a statement", |schema| {
        schema
            .table("t", "id integer", "(1)")
            .server
            .run(&format!("CREATE SEQUENCE {}.counter", schema.name));
        for sql in [
            "select nextval('#.counter') as id",
            "with d as (delete from #.t returning id) select * from d",
            "select 1 as id) as t; delete from #.t; select (1",
        ] {
            assert_eq!(
                project(&[query(schema, sql)], &["r: { in: q, required: id }"]).run("check").exit,
                3,
                "{sql}"
            );
        }
        schema
            .server
            .run(&format!("SELECT count(*) FROM {0}.t, {0}.counter WHERE NOT is_called", schema.name))
            == ["1"]
    });
}

#[verdict::test]
fn a_where_lets_the_server_pass_over_partitions(v: &Verdict) {
    Server::one(v, "postgres", "no query of facts with one reads an old partition", |schema| {
        schema.server.run(
            &"CREATE TABLE #.t (id integer, at timestamptz) PARTITION BY RANGE (at);
            CREATE TABLE #.old PARTITION OF #.t FOR VALUES FROM ('2025-01-01Z') TO ('2026-01-01Z');
            CREATE TABLE #.new PARTITION OF #.t FOR VALUES FROM ('2026-01-01Z') TO ('2027-01-01Z')"
                .replace('#', &schema.name),
        );
        let reads_old = |settings: &str, filter: &str| {
            let rules = [
                format!("a: {{ in: t, unique: id, {filter} }}"),
                format!("b: {{ in: t, check: id > 0, {filter} }}"),
            ];
            let script = project(&[schema.facts("t", settings)], &rules).run("sql").stdout;
            let plans = script
                .lines()
                .filter(|line| line.starts_with("SELECT"))
                .map(|sql| schema.server.run(&format!("EXPLAIN {sql}")).concat());
            Vec::from_iter(plans.map(|plan| plan.contains(" old")))
        };
        let filter = "where: at >= date '2026-03-01'";
        // With only a `where` of rules, the table's rows are still counted.
        assert_eq!(reads_old("", filter), [false, true, false, false]);
        reads_old(filter, "") == [false; 3]
    });
}

#[verdict::test]
fn declared_types_and_nested_columns_are_those_of_a_file(v: &Verdict) {
    Server::all(v, "they are", |schema| {
        let name = &schema.name;
        let rows = match schema.server.engine {
            "postgres" => {
                schema.server.run(&format!("CREATE TYPE {name}.address AS (zip text, floor integer)"));
                format!("(1, ROW('0150', 2)::{name}.address, ARRAY[1], '{{\"a\": {{\"b\": 7}}}}'::jsonb), (2, NULL, NULL, '{{\"a\": null}}')")
            }
            "trino" => "(1, CAST(ROW('0150', 2) AS row(zip varchar, floor integer)), ARRAY[1], JSON '{\"a\": {\"b\": 7}}'), (2, NULL, NULL, JSON '{\"a\": null}')".into(),
            _ => "(1, {'zip': '0150', 'floor': 2}, [1], '{\"a\": {\"b\": 7}}'::json), (2, NULL, NULL, '{\"a\": null}')".into(),
        };
        schema.server.run(&format!(
            "CREATE TABLE {name}.t AS SELECT * FROM (VALUES {rows}) AS t(id, address, tags, doc)"
        ));
        let rules = [
            "a: { in: t, required: [address.zip, tags] }",
            "b: { in: t, check: address.floor + doc.a.b < 9 }",
            "c: { in: t, columns: { id: text, address: struct, address.floor: number, tags: list, gone: any }, exact: true }",
            "d: { in: t, columns: { doc: list } }",
        ];
        let found = findings(&project(&[schema.facts("t", "key: id")], &rules), "");
        assert_eq!(found[0], json!([{ "id": 2, "address.zip": null }, { "id": 2, "tags": null }]));
        assert_eq!(found[1], json!([{ "id": 1, "address.floor": 2, "doc.a.b": 7 }]));
        assert_eq!(
            [each(&found[2], "column"), each(&found[2], "found")],
            [json!(["doc", "gone", "id"]), json!(["surplus", "missing", "integer"])]
        );
        each(&found[3], "column") == json!(["doc"])
    });
}

#[verdict::test]
fn init_takes_the_declared_keys(v: &Verdict) {
    for engine in ["postgres", "duckdb"] {
        Server::one(v, engine, "it does, of several columns too", |schema| {
            schema.table(
                "shelves",
                "id integer, aisle integer, level integer, PRIMARY KEY (level, aisle)",
                "(1, 1, 1), (2, 1, 2)",
            );
            schema.table("boxes", &format!("n integer, a integer, b integer, FOREIGN KEY (b, a) REFERENCES {}.shelves (level, aisle)", schema.name), "(1, 1, 2)");
            let project = Project::empty();
            assert_eq!(
                project
                    .run(&format!("init --{engine} {} --schema {}", schema.server.url, schema.name))
                    .stderr,
                ""
            );
            let written = std::fs::read_to_string(project.path().join("gnd.yaml")).unwrap();
            assert_has(&written, "key: [level, aisle]");
            written.contains("references: { b: shelves.level, a: shelves.aisle }")
        });
    }
}

fn of_files(facts: &str, rule: &str, table: &str) -> Project {
    let file = format!("version: 1\nfacts: {{ {facts} }}\nrules: {{ r: {{ {rule} }} }}\n");
    Project::empty().with("gnd.yaml", file).with("t.csv", table)
}

#[verdict::test]
fn a_query_is_given_numbers_however_they_are_spelt(v: &Verdict) {
    Server::one(v, "duckdb", "it is, and codes stay text", |_| {
        let facts = "t: t.csv, q: { query: 'select max(v) as most, min(zip) as zip from t' }";
        ["1e-05", "1e3", "+1000", "\"1,000.00\""].iter().all(|odd| {
            let table = format!("v,zip\n5.5,01234\n1000.0,20000\n{odd},30000\n");
            findings(&of_files(facts, "in: q, check: most = 1000 and length(zip) = 5", &table), "")
                == ["pass"]
        })
    });
}

#[verdict::test]
fn the_greatest_of_no_rows_of_a_query_is_null(v: &Verdict) {
    Server::one(v, "duckdb", "it is", |_| {
        let rule = "in: t, check: a >= (select max(a) from q where a > 99)";
        let project = of_files("t: t.csv, q: { query: select * from t }", rule, "b,a\nx,1\nx,2\nx,\n");
        findings(&project, "") == ["vacuous"]
    });
}

#[verdict::test]
fn a_rule_on_a_query_answers_for_its_inputs(v: &Verdict) {
    Server::one(v, "duckdb", "their loss of rows and their `where` count", |_| {
        let with = |settings: &str, table| {
            let facts = format!(
                "t: {{ file: t.csv, max_shrink: 5%, {settings} }}, q: {{ query: select max(a) as a from t }}"
            );
            of_files(&facts, "in: q, check: a < 0", table)
        };
        let snapshot = with("where: a > 0", "a\n1\n2\n3\n").run("snapshot -o -").stdout;
        let exit = |project: Project| project.with("s", &snapshot).run("check --baseline s").exit;
        let later = [
            ("where: a > 0", "a\n1\n2\n3\n"),
            ("where: a > 0", "a\n2\n3\n"),
            ("where: a > -1", "a\n1\n2\n3\n"),
        ];
        later.map(|(settings, table)| exit(with(settings, table))) == [0, 4, 1]
    });
}

#[verdict::test]
fn a_part_of_json_that_no_row_mentions_is_no_column(v: &Verdict) {
    Server::all(v, "it is refused, though one that is null is not", |schema| {
        schema.table("t", "address json", r#"(JSON '{"zip": null}')"#);
        let exit = |part| {
            let rule = format!("r: {{ in: t, check: address.{part} is null }}");
            project(&[schema.facts("t", "")], &[&rule]).run("check").exit
        };
        ["zip", "zpi"].map(exit) == [0, 3]
    });
}
