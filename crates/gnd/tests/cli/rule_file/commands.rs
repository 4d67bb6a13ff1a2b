//! `gnd init`, `gnd facts`, and finding the rule file.

use serde_json::json;

use super::{findings, project};
use crate::project::{Project, assert_has, assert_has_row, checkout, files_under};

fn written(project: &Project) -> String {
    std::fs::read_to_string(project.path().join("gnd.yaml")).unwrap()
}

#[test]
fn the_rule_file_is_found_above_and_dir_moves_its_paths() {
    let project = project("", "check: a > 0", "a\n-1\n").with("deep/er/t.csv", "a\n1\n");
    let below = project.command("check").current_dir(project.path().join("deep/er")).output().unwrap();
    assert_has_row(&String::from_utf8(below.stdout).unwrap(), " ../../t.csv:2 -1");
    assert_eq!(findings(&project, "gnd.yaml deep/er"), ["pass"]);
}

#[test]
fn init_proposes_what_holds_and_its_file_passes() {
    let project = Project::empty()
        .with("data/Customers.csv", "id,Full: name,null\n1,Ann,x\n2,Bo,\n3,Cy,\n")
        .with("data/orders-01.csv", "order_id,customerId,qty,weight\n10,1,1,NA\n11,1,2,0.5\n")
        .with("data/orders-02.csv", "order_id,customerId,qty,weight\n12,3,3,2\n")
        .with(
            "data/lines.jsonl",
            "{\"order_id\":10,\"line\":1}\n{\"order_id\":10,\"line\":2}\n{\"order_id\":11,\"line\":1}\n",
        )
        .with("data/empty.csv", "a,b\n")
        .with("data/torn.csv", "a,b\n1,\"x\n")
        .with("package.json", "{ \"name\": \"x\" }")
        .with("node_modules/x/t.csv", "a\n1\n");
    let run = project.run("init");
    assert_has(&run.stdout, "skipped data/torn.csv: line 2: a quote opens");
    let file = written(&project);
    let rules: Vec<&str> = file.split_once("rules:\n").unwrap().1.lines().map(str::trim).collect();
    assert_eq!(
        rules,
        [
            "customers_key: { in: customers, unique: [id] }",
            "customers_required: { in: customers, required: [id, \"Full: name\"] }",
            "lines_key: { in: lines, unique: [order_id, line] }",
            "lines_required: { in: lines, required: [order_id, line] }",
            "lines_order_id_known: { in: lines, references: { order_id: orders.order_id } }",
            "orders_key: { in: orders, unique: [order_id] }",
            "orders_required: { in: orders, required: [order_id, customerId, qty] }",
            "orders_customerid_known: { in: orders, references: { customerId: customers.id } }",
        ]
    );
    assert_has(&file, "file: \"data/orders-*.csv\" # 3 rows\n    key: [order_id]\n");
    assert_eq!([run.exit, project.run("check").exit], [0, 0]);

    let again = project.with("gnd.yaml", "mine");
    assert_eq!((again.run("init").exit, written(&again)), (3, "mine".into()));
}

#[test]
fn init_reads_every_format_and_writes_nothing_without_a_table() {
    let saved = files_under(&checkout().join("crates/gnd/tests/fixtures/formats"));
    let project = saved.iter().fold(Project::empty(), |project, file| {
        project.with(file.file_name().unwrap().to_str().unwrap(), std::fs::read(file).unwrap())
    });
    assert_has(&project.run("init").stdout, &format!("with {} tables", saved.len()));
    assert_eq!(project.run("check").exit, 0);
    let bare = Project::empty().with("a.csv", "a\n");
    assert_eq!((bare.run("init").exit, bare.path().join("gnd.yaml").exists()), (3, false));
}

#[test]
fn facts_prints_every_column_as_it_was_read_and_as_text() {
    let project = project(
        "missing: NA",
        "required: a",
        "Title\nA;b;c\n1,50;NA;31 Jan 2026\n007;=1+1;\"x\"\"\u{1b}\"\n",
    );
    assert_eq!(project.run("facts t").stdout, "A,b,c\n1.5,,2026-01-31\n007,\"'=1+1\",\"x\"\"\\u{1b}\"\n");
    let rows: Vec<serde_json::Value> = project
        .run("facts t --format jsonl")
        .stdout
        .lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect();
    assert_eq!(
        rows,
        [
            json!({ "A": 1.5, "b": null, "c": "2026-01-31" }),
            json!({ "A": "007", "b": "=1+1", "c": "x\"\u{1b}" })
        ]
    );
    assert_eq!(
        super::project("", "aggregate: { check: count(*) > 0 }", ",a\n0,10\n1,25\n").run("facts t").stdout,
        "a\n10\n25\n"
    );
    assert_eq!(
        super::project("", "required: a", "a\n@scope/name\n@A(1)/b\n").run("facts t").stdout,
        "a\n@scope/name\n\"'@A(1)/b\"\n"
    );
    let unknown = project.run("facts tt");
    assert_eq!((unknown.exit, unknown.stdout.as_str()), (3, ""));
    assert_has(&unknown.stderr, "did you mean `t`?");
}
