//! The commands on facts in a database.

use serde_json::json;
use verdict::Verdict;

use super::project;
use super::server::{Schema, Server};
use crate::pages::run_page;
use crate::project::{Project, assert_has, checkout};
use crate::rule_file::{compared, findings};

fn shop(schema: &Schema) -> [String; 2] {
    schema.table(
        "orders",
        "id integer, customer_id integer, note varchar",
        "(1, 10, 'a'), (2, 11, NULL), (3, 99, 'c')",
    );
    schema.table("customers", "id integer, name varchar", "(10, 'x'), (11, 'y')");
    [schema.facts("orders", "key: id"), schema.facts("customers", "")]
}

const KNOWN: &str = "known: { in: orders, references: { customer_id: customers.id } }";

#[verdict::test]
fn a_snapshot_stands_for_yesterday(v: &Verdict) {
    Server::each(v, "only the row that came later is new", |schema| {
        let project = project(&shop(schema), &[KNOWN]).with("base/empty", "");
        assert_has(&project.run("check --baseline base").stderr, "gnd snapshot");
        assert_eq!(project.run("snapshot -o day").exit, 0);
        schema.server.run(&format!("INSERT INTO {}.orders VALUES (4, 99, 'd')", schema.name));
        compared(&project, "day") == [1, 1, 1, 0]
    });
}

#[verdict::test]
fn rules_span_a_database_and_a_file(v: &Verdict) {
    Server::each(v, "either may refer to the other", |schema| {
        let facts = [shop(schema)[0].clone(), "customers: customers.csv".into()];
        let project =
            project(&facts, &[KNOWN, "busy: { in: customers, references: { id: orders.customer_id } }"])
                .with("customers.csv", "id\n10\n12\n99\n");
        assert_has(
            &project.run("check").stdout,
            "known was evaluated locally, since it refers to facts that are elsewhere",
        );
        findings(&project, "") == [json!([{ "id": 2, "customer_id": 11 }]), json!([{ "id": 12 }])]
    });
}

#[verdict::test]
fn graph_rules_fetch_distinct_edges(v: &Verdict) {
    Server::each(v, "they judge those, and count every row", |schema| {
        schema.table(
            "t",
            "a varchar, b varchar, weak boolean",
            "('x', 'y', false), ('x', 'y', false), ('y', 'x', true), ('y', 'z', true), ('z', NULL, false)",
        );
        let rules = [
            "loops: { in: t, acyclic: true }",
            "strong: { in: t, acyclic: true, where: not weak }",
            "banned: { in: t, forbid: { from: x, to: z }, where: not weak }",
            "misspelt: { in: t, layers: [x, q] }",
        ];
        let project = project(&[schema.facts("t", "edge: [a, b]")], &rules);
        assert_has(&project.run("check -v").stdout, "this holds for 2 subjects");
        assert_has(&project.run("sql loops").stdout, "SELECT DISTINCT t.\"a\", t.\"b\" FROM");
        findings(&project, "")
            == [json!([["x", "y"], ["y", "x"]]), json!("pass"), json!("pass"), json!("pattern-unmatched")]
    });
}

#[verdict::test]
fn an_empty_table_is_vacuous(v: &Verdict) {
    Server::each(v, "for every kind of rule", |schema| {
        let kinds = [
            "unique: a",
            "required: a",
            "check: a > 0",
            "count: { per: a, max: 1 }",
            "aggregate: { check: count(*) > 0 }",
            "references: { a: t.a }",
        ];
        let rules: Vec<String> =
            kinds.iter().enumerate().map(|(at, kind)| format!("r{at}: {{ in: t, {kind} }}")).collect();
        findings(&project(&[schema.table("t", "a integer", "").facts("t", "")], &rules), "")
            == kinds.map(|_| json!("vacuous"))
    });
}

#[verdict::test]
fn facts_and_init_work_on_a_connection(v: &Verdict) {
    Server::each(v, "what init writes passes", |schema| {
        let listed = project(&shop(schema), &[KNOWN]).run("facts customers");
        assert_eq!(listed.stdout, "id,name\n10,x\n11,y\n");
        schema.server.run(&format!("INSERT INTO {}.customers VALUES (99, 'z')", schema.name));
        let (fresh, Server { engine, url, .. }) = (Project::empty(), &schema.server);
        let with_url = |arguments: &str| fresh.command(arguments).env("URL", url).output().unwrap();
        assert!(with_url(&format!("init --{engine} $URL --schema {}", schema.name)).status.success());
        let written = std::fs::read_to_string(fresh.path().join("gnd.yaml")).unwrap();
        ["\"$URL\"", "unique: [id]", "references: { customer_id: customers.id }"]
            .iter()
            .for_each(|part| assert_has(&written, part));
        with_url("check").status.success()
    });
}

#[verdict::test]
fn init_tries_on_the_whole_table_what_a_sample_suggested(v: &Verdict) {
    Server::one(
        v,
        "postgres",
        "a rule that a late row breaks is dropped, and no password is written",
        |schema| {
            let (name, url, fresh) = (&schema.name, &schema.server.url, Project::empty());
            schema.server.run(&format!(
                "CREATE TABLE {name}.t AS SELECT least(n, 60000) AS id FROM generate_series(1, 60001) n"
            ));
            assert_eq!(fresh.run(&format!("init --postgres {url} --schema {name}")).exit, 0);
            let written = std::fs::read_to_string(fresh.path().join("gnd.yaml")).unwrap();
            written.contains("required: [id]")
                && !written.contains("unique")
                && !written.contains("for-tests")
        },
    );
}

#[verdict::test]
fn names_and_values_stay_what_they_are(v: &Verdict) {
    Server::each(v, "quotes, semicolons and comment marks are only text", |schema| {
        let (table, value) = ("t\"; drop table t; --", "'; drop table t; /* \\");
        let row = format!("('{}'), ('other')", value.replace('\'', "''"));
        schema.table(&format!("\"{}\"", table.replace('"', "\"\"")), "\"c\"\"'; --\" varchar", &row);
        let facts = json!({ schema.server.engine: schema.server.url, "table": format!("{}.{table}", schema.name), "missing": ["');--\u{1b}"] });
        let rule =
            json!({ "in": "t", "check": format!("\"c\"\"'; --\" <> '{}'", value.replace('\'', "''")) });
        let project = project(&[format!("t: {facts}")], &[format!("\"r\\n; drop\": {rule}")]);
        let script = project.run("sql").stdout;
        assert!(
            script
                .lines()
                .all(|line| line.is_empty() || line.starts_with("-- ") || line.starts_with("SELECT "))
                && !script.contains('\u{1b}')
        );
        script
            .lines()
            .filter(|line| line.starts_with("SELECT"))
            .for_each(|query| _ = schema.server.run(query.trim_end_matches(';')));
        findings(&project, "") == [json!([{ "c\"'; --": value }])]
    });
}

#[verdict::test]
fn postgres_is_read_in_one_read_only_transaction(v: &Verdict) {
    Server::one(v, "postgres", "it is repeatable, and over TLS", |schema| {
        let settings = "current_setting('transaction_isolation') AS isolation, current_setting('transaction_read_only') AS read_only, ssl";
        schema.server.run(&format!(
            "CREATE VIEW {}.t AS SELECT {settings} FROM pg_stat_ssl WHERE pid = pg_backend_pid()",
            schema.name
        ));
        project(&[schema.facts("t", "")], &["r: { in: t, required: ssl }"])
            .run("facts t")
            .stdout
            .ends_with("repeatable read,on,true\n")
    });
}

#[verdict::test]
fn postgres_takes_its_usual_variables_and_modes(v: &Verdict) {
    Server::one(v, "postgres", "each connects, or is refused, as it should", |schema| {
        let (home, port) = (&schema.server.home, schema.server.url.split([':', '/']).nth(5).unwrap());
        schema.table("t", "a integer", "(1)");
        let exit = |address: &str, more: &[(&str, &str)]| {
            let project = project(
                &[format!("t: {{ postgres: \"{address}\", table: {}.T }}", schema.name)],
                &["r: { in: t, required: a }"],
            );
            let project = project.with("passwords", "*:*:postgres:gnd:for-tests\r\n");
            let usual = [
                ("PGUSER", "gnd"),
                ("PGPORT", port),
                ("PGDATABASE", "postgres"),
                ("PGPASSFILE", "passwords"),
            ];
            project
                .command("check")
                .envs(usual)
                .envs(more.iter().copied())
                .output()
                .unwrap()
                .status
                .code()
                .unwrap()
        };
        let root = format!("{home}/root.crt");
        let verified = |mode| [("PGSSLMODE", mode), ("PGSSLROOTCERT", &root[..])];
        let exits = [
            exit("postgresql://", &[("PGHOST", home)]),
            exit("host=localhost sslmode=require channel_binding=require", &[]),
            exit("postgres://localhost", &verified("verify-full")),
            exit("postgres://127.0.0.1", &verified("verify-ca")),
            exit("postgres://127.0.0.1", &verified("verify-full")),
            exit("postgres://localhost?sslmode=verify-ca", &[]),
        ];
        exits == [0, 0, 0, 0, 3, 3]
    });
}

#[verdict::test]
fn trino_takes_a_password_over_tls(v: &Verdict) {
    Server::one(v, "trino", "the right one, from a server that is trusted", |schema| {
        let (host, root) = (
            std::env::var("GND_TEST_TRINO_TLS").unwrap(),
            format!("?sslrootcert={}/root.crt", schema.server.home),
        );
        let check = |who: &str, root: &str| {
            let facts = format!("t: {{ trino: \"https://{who}@{host}/tpch/tiny{root}\", table: nation }}");
            project(&[facts], &["r: { in: t, unique: nationkey }"]).run("check")
        };
        assert_has(&check("gnd:wrong", &root).stderr, "(HTTP 401): Access Denied: Invalid credentials");
        assert_has(&check("gnd:for-tests", "").stderr, "certificate");
        assert_has(&check("gnd:pass€", &root).stderr, "ISO-8859-1");
        assert_eq!(check("zoë:pässwört", &root).stderr, "");
        check("gnd:for-tests", &root).exit == 0
    });
}

#[verdict::test]
fn the_examples_of_the_guide_print_what_they_show(v: &Verdict) {
    let (claim, page) = ("each command of the guide does", checkout().join("docs/databases.md"));
    // verdict: allow(silent-skip) `find` records the skip.
    let Some(server) = Server::find(v, "postgres", claim) else { return };
    let text = std::fs::read_to_string(&page).unwrap();
    server.run(&format!(
        "DROP SCHEMA IF EXISTS sales CASCADE; {}",
        text.split("```").find_map(|block| block.strip_prefix("sql")).unwrap()
    ));
    let commands = run_page(&page, |line| {
        let mut command = Project::empty().command(line.strip_prefix("gnd ").unwrap());
        command.env("DATABASE_URL", &server.url);
        command
    });
    v.detail(|| commands.iter().flatten().cloned().collect::<String>()).p_all(
        format!("postgres: {claim}"),
        &commands,
        |mismatch| mismatch.is_none(),
    );
}

#[verdict::test]
fn postgres_has_types_of_its_own(v: &Verdict) {
    Server::one(v, "postgres", "each is read as people know it", |schema| {
        schema.server.run(&format!("CREATE DOMAIN {}.price AS numeric(5, 2)", schema.name));
        let columns = format!(
            "ip inet, cash money, price {}.price, tags integer[], since timestamp, until date",
            schema.name
        );
        schema.table("t", &columns, "('10.0.0.1', 1234.5, 2.5, '{1,2}', '1900-01-01', 'infinity'), (NULL, NULL, 'NaN', NULL, NULL, NULL)");
        let rules = [
            "r: { in: t, check: ip = '10.0.0.1' and cash > price }",
            "s: { in: t, check: since is null and until is null }",
        ];
        let project = project(
            &[schema.facts("t", "missing: ['1900-01-01 00:00:00', infinity]")],
            &[&rules[..], &["u: { in: t, check: since is null }"]].concat(),
        );
        assert_has(&project.run("facts t").stdout, "10.0.0.1,1234.5,2.5,\"{1,2}\",,\n,,,,,\n");
        project.run("check").exit == 0
    });
}

#[verdict::test]
fn trino_has_types_that_it_cannot_cast_to_json(v: &Verdict) {
    Server::one(v, "trino", "rows, arrays and maps of them are read all the same", |schema| {
        let id = "12151fd2-7586-11e9-8f9e-2a86e4085a59";
        let event =
            r#"row("the id" uuid, "At, (" timestamp(3) with time zone, date double, tags array(char(2)))"#;
        let rest = "ROW(TIME '01:02:03', INTERVAL '1' DAY), MAP(ARRAY[DATE '2026-01-31'], ARRAY[ARRAY[X'0a', NULL]])";
        schema.server.run(&format!(
            "CREATE VIEW {}.t AS SELECT CAST(a AS {event}) AS a, b, c FROM (VALUES \
            (ROW(UUID '{id}', TIMESTAMP '2026-01-31 12:00:00 +02:00', 1.5, ARRAY['x']), {rest}), \
            (ROW(UUID '{id}', TIMESTAMP '2026-01-31 10:00:00 UTC', 1.5, ARRAY['x']), {rest}), \
            (NULL, NULL, NULL)) AS t (a, b, c)",
            schema.name
        ));
        let project =
            project(&[schema.facts("t", "")], &["r: { in: t, unique: a }", "s: { in: t, required: a }"]);
        let listed = project.run("facts t");
        let cells = [
            &format!(r#"{{"the id":"{id}","At, (":"2026-01-31 10:00:00.000 UTC","date":1.5,"tags":["x"]}}"#),
            r#"{"":"01:02:03","":"1 00:00:00.000"}"#,
            r#"{"2026-01-31":["\\x0a",null]}"#,
        ];
        cells
            .iter()
            .for_each(|cell| assert_has(&(listed.stdout.replace("\"\"", "\"") + &listed.stderr), cell));
        findings(&project, "").iter().map(|rows| crate::support::items(rows).len()).eq([2, 1])
    });
}
