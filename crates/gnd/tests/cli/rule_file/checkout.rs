//! A `git:` base is what a checkout of that commit would hold.

use serde_json::json;

use super::git::{committed, git};
use super::{assert_refused, compared, project, rules};
use crate::project::{Project, acyclic, assert_has};
use crate::support::population;

const CODE: &str = "version: 1\nfacts: { code: { python: shop } }\nrules: { r: { in: code, acyclic: true } }";

fn in_file(path: &str) -> String {
    rules("", "check: a > 0").replace("t.csv", &format!("'{path}'"))
}

/// Commits `project` with its folder `path` as a submodule.
fn with_submodule(project: Project, path: &str) -> Project {
    let steps = ["init -q -b main", "add -A", "commit -qm inner"];
    steps.iter().for_each(|step| _ = git(&project, &format!("-C {path} {step}")));
    git(&project, "init -q -b main");
    git(&project, &format!("submodule -q add ./{path} {path}"));
    git(&project, "submodule -q absorbgitdirs");
    committed(project)
}

#[test]
fn line_ends_and_encodings_are_those_that_the_commit_asks_for() {
    let table = b"a\r\n\"\xe9\r\nb\"\r\n";
    let project = project("encoding: windows-1252, quote: '\"'", "check: a is null", table)
        .with(".gitattributes", "*.csv text eol=crlf working-tree-encoding=windows-1252");
    let project = committed(project).with("old/t.csv", table);
    let [from_git, from_folder] =
        ["git:HEAD", "old"].map(|base| project.json(&format!("check --baseline {base}")));
    assert_eq!(from_git["baseline"]["standing"], 1);
    assert_eq!(from_git["baseline"]["population_sha256"], from_folder["baseline"]["population_sha256"]);
}

#[cfg(unix)]
#[test]
fn a_filter_is_run_and_one_that_fails_is_an_error() {
    let project = project("", "check: a > 0", "a\n-1\n")
        .with(".gitattributes", "*.csv filter=packed\n*.py filter=packed");
    let project = project.with("code.yaml", CODE).with("shop/a.py", "import shop.a\n");
    git(&project, "init -q -b main");
    let settings = ["clean gzip", "smudge gunzip", "required true"];
    settings.iter().for_each(|setting| _ = git(&project, &format!("config filter.packed.{setting}")));
    let project = committed(project);
    assert_eq!(["git:HEAD", "git:HEAD code.yaml"].map(|it| compared(&project, it)), [[0, 0, 1, 0]; 2]);
    git(&project, "config filter.packed.smudge false");
    let project = project.with("t.csv", "a\n-2\n").with("shop/a.py", "import shop.a, os\n");
    assert_refused(&project, "--baseline git:HEAD", &["git:HEAD:t.csv", "filter packed failed"]);
    assert_refused(
        &project,
        "code.yaml --baseline git:HEAD",
        &["git:HEAD:shop/a.py", "filter packed failed"],
    );
}

#[test]
fn a_submodule_is_read_at_the_commit_that_the_base_pins() {
    let project = Project::new(&[acyclic()], json!({}))
        .with_json("shop/lib/head.json", &population(&json!({ "uses": [["a", "a"]] })))
        .with("gnd.yaml", in_file("**/*.csv"))
        .with("code.yaml", CODE)
        .with("shop/lib/t.csv", "a\n-1\n")
        .with("shop/lib/a.py", "import shop.lib.a\n");
    let project = with_submodule(project, "shop/lib")
        .with_json("shop/lib/head.json", &population(&json!({ "uses": [["a", "a"], ["b", "b"]] })))
        .with("shop/lib/t.csv", "a\n-1\n-2\n")
        .with("shop/lib/b.py", "import shop.lib.b\n");
    git(&project, "-C shop/lib add -A");
    git(&project, "-C shop/lib commit -qm later");
    let checks = ["", "code.yaml", "model.json shop/lib/head.json"];
    assert_eq!(checks.map(|it| compared(&project, &format!("git:HEAD {it}"))), [[1, 1, 1, 0]; 3]);

    git(&project, "rm -qf shop/lib");
    let project = project.with("t.csv", "a\n-1\n").with("shop/c.py", "import os\n");
    assert_eq!(compared(&project, "git:HEAD"), [0, 0, 1, 0]);
    std::fs::remove_dir_all(project.path().join(".git/modules")).unwrap();
    for check in ["", "code.yaml"] {
        assert_refused(&project, &format!("{check} --baseline git:HEAD"), &["the submodule shop/lib"]);
    }
}

#[test]
fn a_submodule_that_the_clone_leaves_empty_is_empty_in_the_base() {
    let project = Project::empty().with("gnd.yaml", CODE).with("shop/a.py", "import shop.a\n");
    let project = with_submodule(project.with("shop/theme/b.py", "import shop.a\n"), "shop/theme");
    git(&project, "clone -q . clone");
    assert_eq!(compared(&project, "git:HEAD clone"), [0, 0, 1, 0]);
}

#[test]
fn a_file_whose_object_is_missing_is_not_absent() {
    let project =
        project("", "check: a > 0", "a\n1\n").with("code.yaml", CODE).with("shop/a.py", "import os\n");
    let project = committed(project).with("t.csv", "a\n2\n").with("shop/a.py", "import re\n");
    for (check, file) in [("", "t.csv"), ("code.yaml", "shop/a.py")] {
        let id = git(&project, &format!("rev-parse HEAD:{file}"));
        std::fs::remove_file(project.path().join(format!(".git/objects/{}/{}", &id[..2], id[2..].trim())))
            .unwrap();
        assert_refused(&project, &format!("{check} --baseline git:HEAD"), &[file, "lacks the object"]);
    }
}

#[cfg(unix)]
#[test]
fn a_link_to_what_the_commit_does_not_hold_is_an_error() {
    let elsewhere = Project::empty().with("t.csv", "a\n1\n");
    let project = Project::empty().with(".gitignore", "/cache").with("cache/t.csv", "a\n1\n");
    std::os::unix::fs::symlink(elsewhere.path(), project.path().join("outside")).unwrap();
    std::os::unix::fs::symlink("cache/t.csv", project.path().join("t.csv")).unwrap();
    let project = committed(project.with("shop/a.py", "import shop.a\n"));
    for (path, cause) in
        [("t.csv", "does not hold"), ("*.csv", "does not hold"), ("outside/*.csv", "outside the")]
    {
        std::fs::write(project.path().join("gnd.yaml"), in_file(path)).unwrap();
        assert_refused(&project, "--baseline git:HEAD", &["baseline:link", cause]);
    }
    assert_has(&project.with("gnd.yaml", CODE).run("check --baseline git:HEAD").stdout, "new=0 standing=1");
}

#[cfg(unix)]
#[test]
fn a_link_on_the_way_to_the_folder_leads_where_it_did() {
    let project = project("", "check: a > 0", "").with("v1/t.csv", "a\n1\n").with("v2/t.csv", "a\n-1\n");
    let link = project.path().join("current");
    std::os::unix::fs::symlink("v1", &link).unwrap();
    let project = committed(project);
    std::fs::remove_file(&link).unwrap();
    std::os::unix::fs::symlink("v2", &link).unwrap();
    assert_eq!(compared(&project, "git:HEAD gnd.yaml current"), [1, 1, 0, 0]);
}

#[cfg(unix)]
#[test]
fn a_linked_folder_is_part_of_its_table_in_the_base_too() {
    let project = Project::empty().with("parts/t.csv", "a\n1\n").with("shared/t.csv", "a\n-1\n");
    std::os::unix::fs::symlink("../shared", project.path().join("parts/linked")).unwrap();
    std::os::unix::fs::symlink(".", project.path().join("parts/again")).unwrap();
    let project = committed(project);
    for path in ["parts", "parts/**/*.csv"] {
        std::fs::write(project.path().join("gnd.yaml"), in_file(path)).unwrap();
        assert_eq!(compared(&project, "git:HEAD"), [0, 0, 1, 0], "{path}");
    }
}
