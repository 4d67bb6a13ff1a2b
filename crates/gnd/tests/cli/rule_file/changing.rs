//! Pipes, and files that change while they are read.
#![cfg(unix)]

use std::io::Write;
use std::process::{Child, Command, Stdio};

use super::{project, rules};
use crate::project::{Project, assert_has, assert_has_row};

fn make_a_pipe(project: &Project, name: &str) {
    assert!(Command::new("mkfifo").arg(project.path().join(name)).status().unwrap().success());
}

fn start(project: &Project) -> Child {
    project.command("check").stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
}

/// Checks `gnd.yaml`, and calls `meanwhile` once gnd has opened the pipe, and before that gives it `rows`.
fn with_a_pause(
    project: &Project,
    pipe: &str,
    rows: &str,
    meanwhile: impl FnOnce(),
) -> (Option<i32>, String) {
    make_a_pipe(project, pipe);
    let check = start(project);
    let mut writer = std::fs::File::options().write(true).open(project.path().join(pipe)).unwrap();
    meanwhile();
    writer.write_all(rows.as_bytes()).unwrap();
    drop(writer);
    let output = check.wait_with_output().unwrap();
    (output.status.code(), String::from_utf8([output.stdout, output.stderr].concat()).unwrap())
}

#[test]
fn a_pipe_is_a_file_even_if_it_must_be_read_twice() {
    let project = Project::empty().with("gnd.yaml", rules("", "check: n < 1000"));
    let (exit, output) = with_a_pause(&project, "t.csv", "n,m\n\"2,500\",1\n0.5,1\n", || {});
    assert_eq!(exit, Some(1));
    assert_has_row(&output, "t.csv:2 2,500");
}

#[test]
fn a_table_that_changes_while_it_is_read_never_passes() {
    let changes: [fn(&std::path::Path) -> std::io::Result<()>; 3] = [
        |folder| std::fs::write(folder.join("1.csv"), "n\n-1\n"),
        |folder| std::fs::rename(folder.join(".next"), folder.join("1.csv")),
        |folder| std::fs::rename(folder.join(".next"), folder.join("0.csv")),
    ];
    for change in changes {
        let project = Project::empty().with("gnd.yaml", rules("", "check: n > 0").replace("t.csv", "d"));
        let project = project.with("d/1.csv", "n\n1\n").with("d/.next", "n\n2\n");
        let (exit, output) =
            with_a_pause(&project, "d/2.csv", "n\n1\n", || change(&project.path().join("d")).unwrap());
        assert_eq!(exit, Some(3), "{output}");
        assert_has(&output, "while");
    }
}

#[test]
fn all_the_tables_of_a_sqlite_file_are_read_in_one_transaction() {
    let rules = "version: 1
facts: { orders: { file: shop.db, table: orders }, pause: pause.csv, buyers: { file: shop.db, table: buyers } }
rules:
  r: { in: orders, references: { buyer: buyers.id } }";
    let project = project("", "", "").with("gnd.yaml", rules);
    let writer = rusqlite::Connection::open(project.path().join("shop.db")).unwrap();
    let tables = "create table orders (buyer); create table buyers (id); insert into orders values (1); insert into buyers values (2)";
    writer.execute_batch(&format!("pragma journal_mode = wal; {tables}")).unwrap();
    // The rule is broken before and after, and would hold for the orders of one state and the buyers of the other.
    let commit = || {
        writer.execute_batch("begin; update orders set buyer = 2; update buyers set id = 1; commit").unwrap()
    };
    let (exit, output) = with_a_pause(&project, "pause.csv", "a\n1\n", commit);
    assert_eq!(exit, Some(1), "{output}");
}
