//! What `gnd init` writes for source code.

use verdict::Verdict;

use crate::project::{Project, assert_has};

fn with(project: Project, files: &[(&str, &str)]) -> Project {
    files.iter().fold(project, |project, (name, text)| project.with(name, text))
}

#[verdict::test]
fn a_package_that_is_added_later_is_scanned(v: &Verdict) {
    let crate_with = |name: &str, other: &str| {
        format!("[package]\nname = \"{name}\"\n[dependencies]\n{other} = {{ path = \"../{other}\" }}")
    };
    let manifests =
        [("a", "b"), ("b", "x"), ("c", "a"), ("b", "c")].map(|(name, other)| crate_with(name, other));
    let cases: [[&[(&str, &str)]; 2]; 4] = [
        [
            &[
                ("package.json", r#"{ "workspaces": ["m/*"] }"#),
                ("m/a/package.json", r#"{ "name": "a" }"#),
                ("m/a/src/index.js", "import './x'"),
                ("m/a/src/x.js", ""),
            ],
            &[
                ("m/c/package.json", r#"{ "name": "c" }"#),
                ("m/c/index.js", "import 'a'"),
                ("m/a/src/x.js", "import 'c'"),
            ],
        ],
        [
            &[("m/a/pyproject.toml", ""), ("m/a/src/a/__init__.py", "import a.x"), ("m/a/src/a/x.py", "")],
            &[("m/c/pyproject.toml", ""), ("m/c/c/__init__.py", "import a"), ("m/a/src/a/x.py", "import c")],
        ],
        [
            &[("src/a/__init__.py", "import a.x"), ("src/a/x.py", "")],
            &[("src/c/__init__.py", "import a"), ("src/a/x.py", "import c")],
        ],
        [
            &[
                ("m/a/Cargo.toml", &manifests[0]),
                ("m/a/src/lib.rs", ""),
                ("m/b/Cargo.toml", &manifests[1]),
                ("m/b/src/lib.rs", ""),
            ],
            &[("m/c/Cargo.toml", &manifests[2]), ("m/c/src/lib.rs", ""), ("m/b/Cargo.toml", &manifests[3])],
        ],
    ];
    v.p_all("its loop fails the check", cases, |[today, tomorrow]| {
        let project = with(Project::empty(), today);
        ["init", "check"].map(|command| project.run(command).exit) == [0, 0]
            && with(project, tomorrow).run("check").exit == 1
    });
}

#[test]
fn it_writes_the_aliases_that_it_can_show_and_leaves_the_rest_unchecked() {
    let files =
        [("package.json", "{}"), ("src/a.js", "import '@own/b'; import 'plugin'"), ("src/lib/b.js", "")];
    let project = with(Project::empty(), &files);
    assert_eq!(["init", "check"].map(|command| project.run(command).exit), [0, 0]);
    let written = std::fs::read_to_string(project.path().join("gnd.yaml")).unwrap();
    assert_has(&written, "\"@own\": src/lib\n    external: [plugin]");

    let project = with(Project::empty(), &files).with("src/c.js", "import '#nowhere'");
    assert_has(&project.run("init").stdout, "no rule on the imports can pass yet");
    assert_eq!(project.run("check").exit, 4);
}

#[verdict::test]
fn no_part_of_the_product_is_left_out(v: &Verdict) {
    let member = [("m/a/package.json", "{}"), ("m/a/i.js", "import './j'"), ("m/a/j.js", "")];
    let cases: [(&str, &[(&str, &str)]); 6] = [
        ("routes/a.js", &[("package.json", "{}"), ("client/package.json", "{}"), ("client/src/a.js", "")]),
        ("server.js", &[&member[..], &[("package.json", "{}")]].concat()),
        (
            "apps/web/src/a.js",
            &[&member[..], &[("package.json", "{}"), ("apps/web/project.json", "{}")]].concat(),
        ),
        ("tools/t/a.js", &[&member[..], &[("package.json", "{}"), ("tools/t/package.json", "{}")]].concat()),
        ("electron/a.js", &[("package.json", "{}"), ("src/a.js", "")]),
        ("js/a.js", &[]),
    ];
    v.p_all("a loop in it fails the check", cases, |(file, others)| {
        let neighbour = file.replace(".js", "2.js");
        let name = |path: &str| format!("import './{}'", path.rsplit('/').next().unwrap());
        let project = with(Project::empty(), others).with(file, name(&neighbour)).with(&neighbour, "");
        project.run("init").exit == 0 && project.with(&neighbour, name(file)).run("check").exit == 1
    });
}

#[test]
fn it_says_which_code_it_cannot_read() {
    let files =
        [("package.json", "{}"), ("src/a.js", "import './b'"), ("src/b.js", ""), ("src/c.coffee", "")];
    assert_has(&with(Project::empty(), &files).run("init").stdout, "skipped `*.coffee`: gnd cannot read");
}
