//! Workspaces, and folders that are no packages.

use verdict::Verdict;

use super::edges;

#[verdict::test]
fn the_members_of_a_workspace_import_each_other_by_name(v: &Verdict) {
    let layouts = [
        ("src/", ""),
        ("", ""),
        ("lib/", "[tool.poetry]\npackages = [{ include = \"*\", from = \"lib\" }]"),
        ("py/", "[tool.hatch.build.targets.wheel]\npackages = [\"py/any\"]"),
    ];
    let cases = layouts.iter().flat_map(|layout| [".", "libs", "'libs/*'"].map(|root| (layout, root)));
    v.p_all("the loop is found", cases, |&((folder, manifest), root)| {
        let [one, two] = ["one", "two"].map(|name| format!("libs/the-{name}/{folder}{name}/__init__.py"));
        let files = [
            ("libs/the-one/pyproject.toml", *manifest),
            ("libs/the-two/pyproject.toml", manifest),
            (&one, "import two"),
            (&two, "from one import x"),
        ];
        edges(&format!("python: {root}"), &files) == ["one > two", "two > one"]
    });
}

#[test]
fn packages_of_one_name_in_two_projects_stay_apart() {
    let project =
        ["pyproject.toml", "app/__init__.py", "app/a.py", "app/b.py", "tests/__init__.py", "tests/t.py"];
    let paths: Vec<String> =
        ["x", "y"].iter().flat_map(|name| project.map(|file| format!("s/{name}/{file}"))).collect();
    let imports = [
        ("s/x/app/a.py", "import app.b"),
        ("s/y/app/b.py", "import app.a"),
        ("s/y/tests/t.py", "import tests"),
    ];
    let files: Vec<_> = paths.iter().map(|path| (path.as_str(), "")).chain(imports).collect();
    for root in [".", "'s/*'"] {
        assert_eq!(
            edges(&format!("python: {root}"), &files),
            ["s.x.app.a > s.x.app.b", "s.y.app.b > s.y.app.a", "s.y.tests.t > s.y.tests"]
        );
    }
}

#[test]
fn a_member_is_one_node_under_both_its_names_and_portions_make_one_namespace() {
    let files = [
        ("a/pyproject.toml", ""),
        ("a/src/acme/a/__init__.py", "import acme.b, acme.installed"),
        ("b/pyproject.toml", ""),
        ("b/src/acme/b/__init__.py", ""),
        ("run.py", "import acme.a\nfrom b.src.acme import b"),
    ];
    assert_eq!(
        edges("python: .", &files),
        ["acme.a > acme.b", "acme.a > !acme.installed", "run > acme.a", "run > acme.b"]
    );
}

#[test]
fn a_folder_without_init_hides_no_installed_package() {
    let files = [
        ("celery/worker.py", "import helper"),
        ("celery/helper.py", ""),
        ("app/__init__.py", "import celery\nfrom celery import shared_task\nfrom celery.result import R"),
    ];
    assert_eq!(
        edges("python: .", &files),
        [
            "app > !celery",
            "app > !celery.shared_task",
            "app > !celery.result.R",
            "celery.worker > celery.helper",
            "celery.worker > !helper"
        ]
    );
}

#[test]
fn a_folder_on_the_search_path_is_found_by_its_imports() {
    let files = [
        ("apps/users/__init__.py", ""),
        ("apps/users/models.py", ""),
        ("manage.py", "from users import models"),
    ];
    assert_eq!(edges("python: .", &files), ["manage > users.models"]);
}
