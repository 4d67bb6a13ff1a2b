//! What `gnd init` takes for a table, a key and a reference.

use crate::project::{Project, assert_has};

fn written(project: &Project) -> String {
    assert_eq!(project.run("init").stderr, "");
    assert_eq!(project.run("check").exit, 0);
    std::fs::read_to_string(project.path().join("gnd.yaml")).unwrap()
}

#[test]
fn a_folder_of_partitions_is_one_table() {
    let project = Project::empty()
        .with("lake/events/day=1/a.csv", "id\n1\n")
        .with("lake/events/day=2/b.csv", "id\n2\n");
    assert_has(&written(&project), "events:\n    file: lake/events # 2 rows");
    let project = Project::empty().with("day=1/a.csv", "id\n1\n").with("day=2/b.csv", "id\n2\n");
    assert_has(&written(&project), "# 2 rows");
}

#[test]
fn a_reference_that_nearly_holds_is_advisory() {
    let shop = |known: usize| {
        let orders =
            String::from_iter((0..10).map(|id| format!("{id},{}\n", if id < known { 1 } else { 99 })));
        written(
            &Project::empty()
                .with("customers.csv", "id\n1\n2\n")
                .with("orders.csv", format!("id,customer_id\n{orders}")),
        )
    };
    assert_has(&shop(9), "Broken by 1 row today");
    assert_has(&shop(9), "references: { customer_id: customers.id }, advisory: true");
    assert!(!shop(5).contains("references"));
}

#[test]
fn the_keys_of_a_sqlite_file_are_taken() {
    let project = Project::empty();
    let tables = "create table a (id, code primary key); create table b (n, x references a); insert into a values (1, 5); insert into b values (1, 5)";
    rusqlite::Connection::open(project.path().join("t.db")).unwrap().execute_batch(tables).unwrap();
    ["key: [code]", "references: { x: a.code }"].iter().for_each(|part| {
        assert_has(
            &written(&Project::empty().with("t.db", std::fs::read(project.path().join("t.db")).unwrap())),
            part,
        )
    });
}

#[test]
fn beside_code_samples_are_left_alone() {
    let code = Project::empty()
        .with("pyproject.toml", "")
        .with("shop/__init__.py", "")
        .with("shop/a.py", "import shop.b")
        .with("shop/b.py", "");
    let tables = ["examples/iris.csv", "docs/table.csv", "data/sample_orders.csv", "data/countries.csv"];
    let written = written(&tables.iter().fold(code, |project, path| project.with(path, "id\n1\n")));
    assert_eq!(tables.map(|path| written.contains(path)), [false, false, false, true]);
}
