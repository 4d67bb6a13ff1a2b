//! A project with planted faults, beside real dbt.

use std::collections::BTreeMap;
use std::process::Command;

use serde_json::{Value as Json, json};
use verdict::Verdict;

use super::server::{Schema, Server};
use crate::project::{Project, REPORT_SCHEMA, assert_has, checkout, files_under};
use crate::support::items;

struct Depot<'a> {
    project: Project,
    schema: &'a Schema,
    dbt: &'a str,
}

impl<'a> Depot<'a> {
    /// Its models are built, and its tests are not yet run.
    fn new(schema: &'a Schema, dbt: &'a str) -> Self {
        let original = checkout().join("crates/gnd/tests/cli/database/dbt_project");
        let copy = |project: Project, file: std::path::PathBuf| {
            project
                .with(file.strip_prefix(&original).unwrap().to_str().unwrap(), std::fs::read(&file).unwrap())
        };
        let depot =
            Self { project: files_under(&original).into_iter().fold(Project::empty(), copy), schema, dbt };
        assert_eq!(depot.project.run("init").exit, 0);
        assert_eq!(depot.dbt("build --exclude-resource-type test"), Some(0));
        depot
    }

    fn output(&self, mut command: Command) -> std::process::Output {
        let address = Vec::from_iter(self.schema.server.url.split([':', '@', '/']));
        let [password, port] = [4, 6].map(|at| address.get(at).copied().unwrap_or("none"));
        command.envs([("ENGINE", self.schema.server.engine), ("SCHEMA", &self.schema.name), ("PORT", port)]);
        command.env("DBT_ENV_SECRET_PASSWORD", password).current_dir(self.project.path()).output().unwrap()
    }

    fn dbt(&self, arguments: &str) -> Option<i32> {
        let mut command = Command::new(self.dbt);
        command.args(arguments.split(' '));
        let output = self.output(command);
        println!("{}", String::from_utf8_lossy(&output.stdout));
        output.status.code()
    }

    fn gnd(&self, arguments: &str) -> String {
        let output = self.output(self.project.command(arguments));
        String::from_utf8([output.stdout, output.stderr].concat()).unwrap()
    }

    fn report(&self, flags: &str) -> Json {
        let report = serde_json::from_slice(
            &self.output(self.project.command(&format!("check --format json {flags}"))).stdout,
        )
        .unwrap();
        REPORT_SCHEMA.validate(&report).unwrap();
        report
    }

    fn read(&self, file: &str) -> String {
        std::fs::read_to_string(self.project.path().join(file)).unwrap()
    }

    /// `#` is the schema.
    fn change(&self, sql: &str) {
        let mut server = self.schema.server.clone();
        if server.engine == "duckdb" {
            server.url = self.project.path().join("depot.duckdb").display().to_string();
        }
        server.run(&sql.replace('#', &self.schema.name));
    }
}

fn by_name(report: &Json, field: &str) -> BTreeMap<String, Json> {
    let entry = |it: &Json| (it["address"].as_str().unwrap().replace("constraint:", ""), it[field].clone());
    items(&report["verdicts"]).iter().map(entry).collect()
}

fn verdicts_are_those_of_dbt(depot: &Depot<'_>) {
    assert_has(&depot.gnd("check"), "lacks the compiled SQL");
    assert_eq!(depot.dbt("test"), Some(1));
    let results: Json = serde_json::from_str(&depot.read("target/run_results.json")).unwrap();
    let entry = |result: &Json| {
        let status =
            result["status"].as_str().unwrap().replace("warn", "warning").replace("error", "unchecked");
        (result["unique_id"].as_str().unwrap().split('.').nth(2).unwrap().to_owned(), json!(status))
    };
    let expected = BTreeMap::from_iter(items(&results["results"]).iter().map(entry));
    let report = depot.report("");
    assert_eq!(by_name(&report, "verdict"), expected, "{:#}", report["issues"]);
    assert_eq!(
        report["counts"],
        json!({ "pass": 16, "fail": 17, "warning": 5, "unchecked": 1, "vacuous": 0 })
    );
    assert_eq!((&report["exit_code"], &report["issues_total"]), (&json!(3), &json!(1)));
    let rows = by_name(&report, "offending_facts");
    assert_eq!(rows["known_hub"], json!([{ "id": 3, "hub": 9 }]));
    assert_eq!(rows["light"], json!([{ "id": 3, "hub": 9 }]));
    assert_eq!(rows["routed_once"], json!([{ "id": 1, "hub": 1 }, { "id": 6, "hub": 1 }]));
    assert_eq!(rows["east_is_idle"], json!([{ "id": 2, "id_1": 2 }]));
}

fn tests_are_chosen_and_placed(depot: &Depot<'_>) {
    let chosen = |selector| {
        Vec::from_iter(by_name(&depot.report(&format!("--select {selector}")), "verdict").into_keys())
    };
    assert_eq!(chosen("tag:faulty"), ["broken"]);
    assert_eq!(chosen("routed"), ["routed_once"]);
    assert_eq!(chosen("routed+"), ["not_null_loads_v2_hub", "routed_once"]);
    assert_eq!(chosen("loads"), ["not_null_loads_v1_hub", "not_null_loads_v2_hub"]);
    let line =
        depot.read("models/schema.yml").lines().position(|line| line.contains("only_warns")).unwrap() + 1;
    let annotations = depot.gnd("check --format github");
    assert_has(
        &annotations,
        &format!("::warning file=models/schema.yml,line={line},title=gnd%3A only_warns"),
    );
    assert_has(&annotations, "::error file=dbt_packages/ledger/models/schema.yml,line=6,");
    assert_has(&annotations, "::error file=tests/east_is_idle.sql,line=1,");
    assert_eq!(depot.gnd("sql --exclude faulty").matches("-- one scan").count(), 8);
}

fn only_new_rows_fail(depot: &Depot<'_>) {
    let rules = "rules: { own: { in: loads, references: { hub: raw.hubs.id } }, more: { in: routed, check: grams < 999 } }\n";
    std::fs::write(depot.project.path().join("gnd.yaml"), depot.read("gnd.yaml") + rules).unwrap();
    assert_has(&depot.gnd("snapshot --exclude faulty -o known"), "wrote known");
    let compared = |flags: &str| {
        let report = depot.report(&format!("--baseline known --exclude faulty {flags}"));
        [&report["exit_code"], &report["baseline"]["new"], &report["baseline"]["resolved"]]
            .map(|it| it.as_u64().unwrap())
    };
    // These three give only constants, or a number.
    assert_eq!(compared("--exclude even_ids --exclude summed --exclude wants_failures"), [0, 0, 0]);
    assert_eq!(compared(""), [1, 5, 0]);
    depot.change("UPDATE #.parcels SET hub = 2 WHERE id = 4; UPDATE #.parcels SET hub = NULL WHERE id = 6");
    assert_eq!(compared("--select has_hub"), [1, 1, 1]);
}

fn any_change_of_yaml_is_seen(depot: &Depot<'_>) {
    for file in ["dbt_project.yml", "models/schema.yml"] {
        let text = depot.read(file);
        std::fs::write(depot.project.path().join(file), format!("{text}# changed\n")).unwrap();
        assert_has(&depot.gnd("validate"), &format!("{file}: this has changed"));
        std::fs::write(depot.project.path().join(file), text).unwrap();
    }
}

fn empty_tables_are_vacuous(depot: &Depot<'_>) {
    depot.change("DELETE FROM #.parcels");
    let verdicts = by_name(&depot.report("--select parcels"), "verdict");
    assert_eq!(
        [&verdicts["has_hub"], &verdicts["even_ids"], &verdicts["has_parcels"]],
        ["vacuous", "vacuous", "fail"]
    );
    assert_eq!(depot.report("--select routed")["exit_code"], 2);
    assert_eq!(depot.report("--select returns")["exit_code"], 0);
}

#[verdict::test]
fn a_dbt_project_is_judged_as_dbt_judges_it(v: &Verdict) {
    let claim = "the project is, and only new rows fail";
    for engine in ["postgres", "duckdb"] {
        let Ok(dbt) = std::env::var("GND_TEST_DBT") else {
            v.skipped(
                verdict::Skip::environment("a machine where .ci/dbt has not been started"),
                format!("{engine}: {claim}"),
            );
            continue;
        };
        Server::one(v, engine, claim, |schema| {
            let depot = Depot::new(schema, &dbt);
            verdicts_are_those_of_dbt(&depot);
            tests_are_chosen_and_placed(&depot);
            only_new_rows_fail(&depot);
            empty_tables_are_vacuous(&depot);
            any_change_of_yaml_is_seen(&depot);
            depot.gnd("validate").contains("is valid")
        });
    }
}

#[verdict::test]
fn trino_is_reached_through_its_profile(v: &Verdict) {
    Server::one(v, "trino", "a test runs there", |schema| {
        schema.table("t", "a integer", "(1), (3), (NULL)");
        let (host, port) = schema.server.url.split(['@', '/']).nth(3).unwrap().split_once(':').unwrap();
        let name = &schema.name;
        let manifest =
            crate::rule_file::dbt::manifest("trino", name, &format!("\"memory\".\"{name}\".\"t\""));
        let output =
            format!("type: trino, host: {host}, port: {port}, user: gnd, database: memory, schema: {name}");
        crate::rule_file::findings(&crate::rule_file::dbt::project_with(&manifest, &output), "")
            == [json!([{ "a": 3 }])]
    });
}

#[verdict::test]
fn any_other_warehouse_is_reached_through_its_driver(v: &Verdict) {
    Server::one(v, "duckdb", "a test runs there, beside a rule on the same file", |schema| {
        schema.table("t", "a integer", "(1), (3), (NULL)");
        let Schema { server: Server { url, .. }, name } = schema;
        let manifest = crate::rule_file::dbt::manifest("duckdb", name, &format!("{name}.t"));
        let own = format!(
            "facts: {{ u: {{ duckdb: '{url}', table: {name}.t }} }}\nrules: {{ r: {{ in: u, check: a > 0 }} }}"
        );
        [format!("{{ adbc: '{url}', driver: duckdb }}"), ".".into()].iter().all(|dbt| {
            let project = crate::rule_file::dbt::project_with(
                &manifest,
                &format!("type: duckdb, path: '{url}', schema: {name}"),
            );
            let project = project.with("gnd.yaml", format!("version: 1\ndbt: {dbt}\n{own}\n"));
            crate::rule_file::findings(&project, "") == [json!("pass"), json!([{ "a": 3 }])]
        })
    });
}

#[verdict::test]
fn unique_follows_the_collation_of_its_column(v: &Verdict) {
    Server::one(v, "duckdb", "it does", |schema| {
        schema.table("t", "a varchar COLLATE nocase", "('x'), ('X'), ('y')");
        let Schema { server: Server { url, .. }, name } = schema;
        let mut manifest = crate::rule_file::dbt::manifest("duckdb", name, &format!("{name}.t"));
        manifest["nodes"]["test.p.values.1"]["test_metadata"] =
            json!({ "name": "unique", "kwargs": { "column_name": "a" } });
        let project = crate::rule_file::dbt::project_with(
            &manifest,
            &format!("type: duckdb, path: '{url}', schema: {name}"),
        );
        crate::rule_file::findings(&project.with("models/t.yml", "version: 2"), "")
            == [json!([{ "a": "X" }, { "a": "x" }])]
    });
}

fn in_postgres(schema: &Schema, manifest: &Json) -> Project {
    let address = Vec::from_iter(schema.server.url.split([':', '@', '/']));
    let output = format!(
        "type: postgres, host: localhost, port: {}, user: gnd, pass: {}, dbname: postgres, schema: dev, threads: 4",
        address[6], address[4]
    );
    crate::rule_file::dbt::project_with(manifest, &output)
}

#[verdict::test]
fn a_deferred_row_without_a_key_is_known_by_its_cells(v: &Verdict) {
    Server::one(v, "postgres", "it is read where the SQL says, and another is new", |schema| {
        schema.table("t", "id integer, a integer, b integer", "(NULL, 3, 1), (7, 3, 1)");
        let mut manifest = crate::rule_file::dbt::manifest("postgres", "dev", "\"dev\".\"t\"");
        manifest["nodes"]["model.p.t"]["primary_key"] = json!(["id"]);
        manifest["nodes"]["test.p.values.1"]["compiled_code"] =
            json!(format!("select a from \"{}\".\"t\" group by a", schema.name));
        let project = in_postgres(schema, &manifest);
        assert_eq!(project.run("snapshot -o s").exit, 0);
        schema.server.run(&format!("UPDATE {}.t SET b = 2", schema.name));
        crate::rule_file::compared(&project, "s") == [1, 1, 1, 1]
    });
}

#[verdict::test]
fn many_failing_queries_stop_no_other(v: &Verdict) {
    Server::one(v, "postgres", "each is an error of its own test", |schema| {
        schema.table("t", "a integer", "(1)");
        let mut manifest = crate::rule_file::dbt::manifest("postgres", "dev", &format!("{}.t", schema.name));
        for at in 0..150 {
            let mut test = manifest["nodes"]["test.p.values.1"].clone();
            test["name"] = json!(format!("absent_{at}"));
            test["test_metadata"] =
                json!({ "name": "not_null", "kwargs": { "column_name": format!("c{at}") } });
            manifest["nodes"][format!("test.p.{at}")] = test;
        }
        let report = in_postgres(schema, &manifest).json("check");
        report["issues_total"] == 150 && report["counts"]["pass"] == 1
    });
}
