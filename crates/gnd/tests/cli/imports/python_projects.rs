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

#[verdict::test]
fn a_loop_is_found_wherever_the_search_path_lies(v: &Verdict) {
    let declares = "__path__ = __import__('pkgutil').extend_path(__path__, __name__)";
    let cases: [(&str, &[(&str, &str)]); 9] = [
        (
            "app",
            &[
                ("app/__init__.py", "from app import x"),
                ("app/x.py", ""),
                ("app/main.py", "import db"),
                ("app/db.py", "import main"),
            ],
        ),
        (".", &[("back/api/r.py", "from core import c"), ("back/core/c.py", "from api import r")]),
        (
            "p",
            &[
                ("p/__init__.py", ""),
                ("p/apps/__init__.py", ""),
                ("p/apps/users/m.py", "from orders import m"),
                ("p/apps/orders/m.py", "from users.m import User"),
            ],
        ),
        (
            "'s/*'",
            &[
                ("s/a/pyproject.toml", ""),
                ("s/a/src/__init__.py", ""),
                ("s/a/src/x.py", "from src import y"),
                ("s/a/src/y.py", "from src.x import k"),
            ],
        ),
        (
            "'s/*'",
            &[
                ("s/a/pyproject.toml", "[tool.setuptools.package-dir]\nfoo = 'code'"),
                ("s/a/code/x.py", "import bar.y"),
                ("s/b/pyproject.toml", ""),
                ("s/b/bar/__init__.py", ""),
                ("s/b/bar/y.py", "import foo.x"),
            ],
        ),
        (
            "'src/acme/*'",
            &[("src/acme/a/__init__.py", "import acme.b"), ("src/acme/b/__init__.py", "import acme.a")],
        ),
        (
            "'m/*'",
            &[
                ("m/a/pyproject.toml", ""),
                ("m/a/src/acme/__init__.py", declares),
                ("m/a/src/acme/a.py", "from acme import b"),
                ("m/b/pyproject.toml", ""),
                ("m/b/src/acme/__init__.py", declares),
                ("m/b/src/acme/b.py", "import acme.a"),
            ],
        ),
        (
            "'s/**/*.py'",
            &[("s/__init__.py", ""), ("s/a.py", "from .sub import d"), ("s/sub/d.py", "from ..a import x")],
        ),
        (
            "s",
            &[
                ("s/__init__.py", ""),
                ("s/b.py", "import s.a"),
                ("s/a.py", "def f(): load('s.b')\nfrom importlib import import_module as load"),
            ],
        ),
    ];
    v.p_all("the check fails", cases, |(path, files)| {
        super::project(&format!("python: {path}"), "acyclic: true", files).run("check").exit == 1
    });
}

#[test]
fn a_module_named_after_the_package_that_it_wraps_is_not_that_package() {
    let files = [
        ("p/__init__.py", ""),
        ("p/cache/__init__.py", ""),
        ("p/cache/main.py", "import redis, memcache"),
        ("p/cache/redis.py", "import redis"),
        ("p/cache/memcache.py", "import memcache"),
        ("p/run", "#!/usr/bin/env python3\nimport p.cache"),
    ];
    let found = edges("python: p", &files);
    assert_eq!(found.iter().filter(|edge| !edge.contains('!')).collect::<Vec<_>>(), ["p.run > p.cache"]);
}

#[test]
fn each_portion_of_a_namespace_has_its_name_before_anything_imports_it() {
    let files = [
        ("m/a/pyproject.toml", ""),
        ("m/a/acme/web/__init__.py", "import flask"),
        ("m/b/pyproject.toml", ""),
        ("m/b/google/__init__.py", "__import__('pkg_resources').declare_namespace(__name__)"),
        ("m/b/google/mine.py", "from google.cloud import storage"),
    ];
    assert_eq!(
        edges("python: 'm/*'", &files),
        ["acme.web > !flask", "google > !pkg_resources lazy", "google.mine > !google.cloud.storage"]
    );
}

#[test]
fn packages_of_one_name_in_several_scanned_paths_stay_apart() {
    for (paths, folder) in [("[s/a/app, s/b/app]", ""), ("'s/*/src'", "src/")] {
        let names = ["a/app/__init__", "a/app/x", "a/app/y", "b/app/__init__", "b/app/x", "b/app/y"];
        let names = names.map(|name| format!("s/{}.py", name.replace("app", &format!("{folder}app"))));
        let texts = ["", "from app import y", "", "", "", "from app import x"];
        let files: Vec<(&str, &str)> = names.iter().map(String::as_str).zip(texts).collect();
        let expected = ["s.a.app.x > s.a.app.y", "s.b.app.y > s.b.app.x"];
        let expected = expected.map(|edge| edge.replace("app", &format!("{folder}app").replace('/', ".")));
        assert_eq!(edges(&format!("python: {paths}"), &files), expected);
    }
}

#[test]
fn a_manifest_that_does_not_parse_may_hide_where_the_packages_are() {
    let files = [("pyproject.toml", "[tool"), ("p/__init__.py", "import p.a"), ("p/a.py", "")];
    assert_eq!(super::project("python: p", "acyclic: true", &files).run("check").exit, 4);
}
