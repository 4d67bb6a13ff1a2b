//! `--baseline git:REV`.

use std::process::Command;

use serde_json::json;

use super::{assert_refused, compared, rules};
use crate::project::{Project, acyclic, assert_has};
use crate::support::population;

pub(crate) fn git(project: &Project, arguments: &str) -> String {
    let mut git = Command::new("git");
    git.current_dir(project.path())
        .env("GIT_CONFIG_GLOBAL", project.path().join("none"))
        .env("GIT_CONFIG_NOSYSTEM", "1");
    // Under a hook these point at the repository of the checkout.
    git.env_remove("GIT_DIR").env_remove("GIT_WORK_TREE").env_remove("GIT_INDEX_FILE");
    let output = git
        .args(["-c", "user.name=test", "-c", "user.email=test@example.com"])
        .args(arguments.split(' '))
        .output()
        .unwrap();
    assert!(output.status.success(), "git {arguments}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

pub(crate) fn committed(project: Project) -> Project {
    ["init -q -b main", "add -A", "commit -qm change"].iter().for_each(|step| _ = git(&project, step));
    project
}

fn repository(table: &str) -> Project {
    committed(super::project("", "check: a > 0", table))
}

#[test]
fn a_commit_gives_what_its_folder_would_and_nothing_is_written() {
    let files = [("in/1.csv", "a\n-1\n"), ("in/deep/2 ü.csv", "a\n-2\n"), ("in/.hidden.csv", "b\n")];
    let project = Project::empty()
        .with("sub/rules/gnd.yaml", rules("", "check: a > 0").replace("t.csv", "'../in/**/*.csv'"));
    let project = committed(
        files.iter().fold(project, |project, (name, table)| project.with(&format!("sub/{name}"), table)),
    );
    let project = files.iter().fold(project.with("old/rules/empty", ""), |project, (name, table)| {
        project.with(&format!("old/{name}"), table)
    });
    let project = project.with("sub/in/1.csv", "a\n-3\n");
    let before = git(&project, "status --porcelain");
    let [mut from_git, from_folder] = ["git:HEAD", "old/rules"]
        .map(|base| project.json(&format!("check sub/rules/gnd.yaml --baseline {base}")));
    assert_eq!(["new", "standing", "resolved"].map(|count| &from_git["baseline"][count]), [1, 1, 1]);
    assert_eq!(std::mem::replace(&mut from_git["baseline"]["population"], json!("old/rules")), "git:HEAD");
    assert_eq!((from_git, git(&project, "status --porcelain")), (from_folder, before));
}

#[test]
fn three_dots_mean_the_merge_base() {
    let project = repository("a\n-1\n");
    git(&project, "branch topic");
    let project = committed(project.with("t.csv", "a\n1\n"));
    git(&project, "checkout -q topic");
    assert_eq!(
        ["git:main", "git:main..."].map(|base| compared(&project, base)),
        [[1, 1, 0, 0], [0, 0, 1, 0]]
    );
}

#[cfg(unix)]
#[test]
fn links_inside_the_commit_are_followed() {
    let project = Project::empty().with("gnd.yaml", rules("", "check: a > 0")).with("real.csv", "a\n-1\n");
    std::os::unix::fs::symlink("real.csv", project.path().join("t.csv")).unwrap();
    std::os::unix::fs::symlink("real", project.path().join("link")).unwrap();
    let project = committed(project.with("real/1.csv", "a\n-1\n"));
    assert_eq!(compared(&project, "git:HEAD"), [0, 0, 1, 0]);
    assert_eq!(
        compared(
            &project.with("gnd.yaml", rules("", "check: a > 0").replace("t.csv", "link/*.CSV")),
            "git:HEAD"
        ),
        [0, 0, 1, 0]
    );
}

#[test]
fn each_way_to_lack_the_base_says_what_to_do() {
    assert_refused(
        &super::project("", "required: a", "a\n1\n"),
        "--baseline git:HEAD",
        &["not in a git repository", "a folder"],
    );
    let project =
        committed(repository("version https://git-lfs.github.com/spec/v1\n").with("t.csv", "a\n1\n"));
    assert_refused(&project, "--baseline git:HEAD~1", &["Git LFS pointer", "git lfs install"]);
    assert_refused(&project, "--baseline git:mian...", &["no revision `mian`", "git fetch"]);
    assert_refused(&project, "--baseline git:--all", &["no revision `--all`"]);
    git(&project, &format!("clone -q --depth 1 file://{} shallow", project.path().display()));
    assert_refused(&project, "shallow/gnd.yaml --baseline git:HEAD~1", &["shallow clone", "fetch-depth: 0"]);
}

#[test]
fn a_population_has_a_base_in_git_too() {
    let project = committed(Project::new(&[acyclic()], json!({ "uses": [["a", "a"]] })));
    let later = population(&json!({ "uses": [["a", "a"], ["b", "b"]] }));
    let project = project.with_json("head.json", &later).with_json("added.json", &later);
    assert_has(&project.text("--baseline git:HEAD").stdout, "BASELINE git:HEAD\n  new=1 standing=1 ");
    assert_refused(&project, "model.json added.json --baseline git:HEAD", &["the commit has no added.json"]);
}
