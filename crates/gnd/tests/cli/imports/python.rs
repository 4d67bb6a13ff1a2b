use super::{edges, edges_from, edges_of, project};
use crate::project::{assert_has, assert_has_row};
use crate::rule_file::findings;

#[test]
fn a_name_is_a_module_if_there_is_one() {
    let files = [
        ("src/a/__init__.py", "from . import b, value\n"),
        (
            "src/a/b.py",
            "import os.path, a.b\nfrom ext import sub\nfrom ext2 import *\nfrom .c.d import thing\n",
        ),
        ("src/a/c/d.py", "from .. import b as other\nfrom a import c\n"),
        ("src/a/c/0001_first.py", "from ..b import *\n"),
        ("src/a/not-a-package/e.py", "import a\n"),
    ];
    let expected = [
        "a > a",
        "a > a.b",
        "a.b > a.b",
        "a.b > !os.path",
        "a.b > !ext.sub",
        "a.b > !ext2",
        "a.b > a.c.d",
        "a.c.0001_first > a.b",
        "a.c.d > a.b",
        "a.c.d > a.c",
        "a.not-a-package.e > a",
    ];
    assert_eq!(edges("python: src/a", &files), expected);
    assert_eq!(edges("python: ./src/", &files), expected);
    assert_eq!(edges("python: src/a/c", &files), ["a.c.0001_first > !a.b", "a.c.d > !a.b", "a.c.d > a.c"]);
}

#[test]
fn a_folder_without_init_is_a_package_unless_its_imports_say_otherwise() {
    assert_eq!(edges("python: ns", &[("ns/a.py", "import ns.b"), ("ns/b.py", "")]), ["ns.a > ns.b"]);
    assert_eq!(edges("python: app", &[("app/a.py", "import b"), ("app/b.py", "")]), ["a > b"]);
    assert_eq!(
        edges("python: [one, two.py]", &[("one/__init__.py", "import two"), ("two.py", "import one")]),
        ["one > two", "two > one"]
    );
}

#[test]
fn each_import_has_a_kind_and_a_place() {
    let text = "\u{feff}import top\r\nif t.TYPE_CHECKING:\r\n    import typed\r\nelse:\r\n    import run\r\nclass C:\r\n    import inner\r\n    async def f():\r\n        try:\r\n            import top\r\n        except E: import late\r\n'import quoted'";
    let project = project(
        "python: a.py",
        "forbid: { from: a, to: late }, where: external and kind = 'lazy'",
        &[("a.py", text)],
    );
    assert_eq!(
        edges_of(&project),
        ["a > !top", "a > !typed type", "a > !run", "a > !inner", "a > !top lazy", "a > !late lazy"]
    );
    assert_has_row(&project.run("check").stdout, " a.py:11 a imports late\n");
    assert_has(
        &project.run("facts imports").stdout,
        "from,to,kind,external,file,line,specifier,dependency\na,top,top,true,a.py,1,top,undeclared\n",
    );
}

#[test]
fn what_finds_nothing_ends_at_its_name_and_is_never_external() {
    let init = "from a.gone import x\nfrom ... import far\nfrom a import legacy, _fast\nfrom a._version import v\nfrom a.built import y\n";
    let files = [
        ("a/__init__.py", init),
        ("a/legacy/old.py", "print 1"),
        ("a/_fast.cpython-311.so", ""),
        ("a/built.py", "import x"),
        (".gitignore", "built.py"),
    ];
    assert_eq!(
        edges("python: a, exclude: [legacy, _version.py]", &files),
        [
            "a > a.gone",
            "a > ...",
            "a > a._fast",
            "a > a.legacy",
            "a > a._version",
            "a > a.built",
            "unresolved: a/__init__.py:1: `a.gone`",
            "unresolved: a/__init__.py:2: `...`",
        ]
    );
}

#[test]
fn a_module_without_imports_is_still_a_node() {
    let files = [("a/__init__.py", ""), ("a/web.py", "import os"), ("a/db.py", "")];
    assert_eq!(findings(&project("python: a", "layers: [a.web, a.db]", &files), ""), ["pass"]);
    assert_has(
        &project("python: a", "acyclic: true", &files).run("check").stdout,
        "imports: 3 modules, and 0 imports among them\n",
    );
}

#[test]
fn a_declared_encoding_is_followed() {
    let project = project("python: a.py", "acyclic: true", &[]);
    let project = project.with("a.py", b"#!/usr/bin/python\n# -*- coding: latin-1 -*-\nimport caf\xe9\n");
    assert_eq!(edges_of(&project), ["a > !café"]);
    assert_has(
        &project.with("a.py", b"import os\n# \xe9\n").run("check").stderr,
        "a.py:2: this file does not parse",
    );
}

#[test]
fn init_proposes_the_layers_that_the_code_keeps() {
    let mut files = vec![
        ("src/shop/__init__.py", ""),
        ("src/shop/db.py", ""),
        ("src/shop/old.py", "print 1"),
        ("tests/__init__.py", "import shop"),
    ];
    files.extend([
        ("src/shop/web.py", "from . import db, orders"),
        ("src/shop/orders/__init__.py", "from .. import db"),
        ("src/shop/orders/x.py", "import shop.db"),
    ]);
    let proposed = |files: &[(&str, &str)]| {
        let project = files
            .iter()
            .fold(crate::project::Project::empty(), |project, (name, text)| project.with(name, text));
        assert_eq!(["init", "check"].map(|command| project.run(command).exit), [0, 0]);
        std::fs::read_to_string(project.path().join("gnd.yaml")).unwrap()
    };
    assert_has(&proposed(&files), "python: src # 6 modules\n    exclude: [\"/src/shop/old.py\"]");
    assert_has(&proposed(&files), "layers: [shop.web, shop.orders, shop.db] }");
    files.push(("src/shop/db.py", "import shop.orders"));
    assert_has(&proposed(&files), "layers: [shop.web, shop.db] }");
}

#[test]
fn the_codes_own_imports_choose_its_dotted_name() {
    let code = |folder: &str, name: &str, more: &str, source: &str| {
        let (a, b, import) =
            (format!("{folder}/a.py"), format!("{folder}/b.py"), format!("import {name}.b, a_type"));
        edges(
            &format!("python: {source}"),
            &[(&a, &import), (&b, ""), (&format!("{folder}/__init__.py"), ""), (more, "")],
        )
        .remove(0)
    };
    assert_eq!(code("src/acme/shop", "acme.shop", "x", "src/acme/shop"), "acme.shop.a > !a_type");
    let stray = [
        ("shop", "__init__.py", "shop"),
        ("src/shop", "src/__init__.py", "src"),
        ("src/shop", "x", "."),
        ("shop", "shop/a_type.py", "shop"),
    ];
    assert_eq!(
        stray.map(|(folder, more, source)| code(folder, "shop", more, source)),
        ["shop.a > !a_type"; 4]
    );
    assert_eq!(
        edges("python: app", &[("app/app.py", "import app.b"), ("app/b.py", "")]),
        ["app.app > app.b"]
    );
    assert_eq!(
        edges("python: [x/src, y/src]", &[("x/src/m.py", "import one"), ("y/src/m.py", "import two")]),
        ["m > !one", "m > !two"]
    );
}

#[test]
fn a_call_with_a_constant_name_is_a_lazy_import() {
    let text = "\
import importlib as il
from importlib import import_module as load
il.import_module('p.a')
x = [load(name='p.' + 'b')]
load('.c', __package__)
load('..d', 'p.sub')
__import__('p', fromlist=['e'])
load(name)
load('.a', other)
";
    let modules = ["p/__init__.py", "p/a.py", "p/b.py", "p/c.py", "p/d.py", "p/e.py"].map(|it| (it, ""));
    let files = [&modules[..], &[("p/m.py", text)]].concat();
    assert_eq!(
        edges_from("p.m", "python: p", &files)[2..],
        ["p.a lazy", "p.b lazy", "p.c lazy", "p.d lazy", "p.e lazy"]
    );
    let run = project("python: p", "acyclic: true", &files).run("check");
    assert_eq!(run.exit, 0);
    assert_has(
        &run.stdout,
        "2 imports have a name that is computed at run time, and no edge; the first is at p/m.py:8",
    );
}

#[test]
fn type_checking_is_known_under_any_name_and_a_stub_holds_only_types() {
    let text = "from typing import TYPE_CHECKING as TC\nALSO = TC\nif TC: import a\nif ALSO: import b\nif OTHER: import c";
    assert_eq!(
        edges_from("m", "python: .", &[("m.py", text), ("m.pyi", "import d")])[1..],
        ["!a type", "!b type", "!c", "!d type"]
    );
}

#[test]
fn a_generated_module_is_banned_under_its_own_name() {
    let files =
        [("p/__init__.py", ""), ("p/db.py", "from p import api_pb2, value"), (".gitignore", "*_pb2.py")];
    assert_eq!(edges("python: p", &files), ["p.db > p", "p.db > p.api_pb2"]);
}
