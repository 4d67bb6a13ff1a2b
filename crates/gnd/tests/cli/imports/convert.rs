//! `gnd init` on the configuration of another tool.

use serde_json::json;
use verdict::Verdict;

use crate::project::{Project, assert_has};
use crate::support::items;

fn python() -> Project {
    let modules = ["", "web/", "web/views/", "orders/", "billing/", "db/", "util/"];
    modules
        .iter()
        .fold(Project::empty(), |project, folder| project.with(&format!("src/shop/{folder}__init__.py"), ""))
        .with("src/shop/web/views/__init__.py", "import shop.orders")
        .with("src/shop/db/__init__.py", "import shop.web  # tach-ignore")
}

/// The names of the rules that do not pass once `line` is added to `file`.
fn broken_by(project: &Project, file: &str, line: &str) -> String {
    let path = project.path().join(file);
    let before = std::fs::read_to_string(&path).unwrap_or_default();
    crate::pages::write(&path, format!("{before}\n{line}\n"));
    let report = project.json("check");
    std::fs::write(path, before).unwrap();
    let broken = items(&report["verdicts"]).iter().filter(|verdict| verdict["verdict"] != "pass");
    Vec::from_iter(
        broken.map(|verdict| verdict["address"].as_str().unwrap().trim_start_matches("constraint:")),
    )
    .join(" ")
}

fn converted(project: &Project) -> (String, String) {
    let run = project.run("init");
    assert_eq!(run.exit, 0, "{}", run.stderr);
    (run.stdout, std::fs::read_to_string(project.path().join("gnd.yaml")).unwrap())
}

const CONTRACTS: &str = "[importlinter]
root_package = shop
[importlinter:contract:layered]
type = layers
containers = shop
layers =
    web
    # These two may use each other.
    orders : billing
    (jobs) | db
exhaustive = True
exhaustive_ignores = util
ignore_imports = shop.db -> shop.web
[importlinter:contract:apart]
type = independence
modules =
    shop.billing
    shop.util
[importlinter:contract:pure]
type = forbidden
source_modules = shop.orders
forbidden_modules = requests
[importlinter:contract:private]
type = protected
protected_modules = shop.util
allowed_importers = shop.db
[importlinter:contract:own]
name = Ours
type = custom
";

#[verdict::test]
fn each_contract_of_import_linter_keeps_its_meaning(v: &Verdict) {
    let plantings = [
        ("orders", "import shop.billing", ""),
        ("db", "import shop.util", ""),
        ("db", "import shop.web.views", "layered"),
        ("stray", "", "layered"),
        ("util", "import shop.billing", "apart"),
        ("orders", "import requests.adapters", "pure"),
        ("web", "import shop.util", "private"),
    ];
    for home in ["setup.cfg", ".importlinter"] {
        let project = python().with(home, CONTRACTS);
        let (printed, written) = converted(&project);
        v.p_all("the custom one is named", [printed, written], |text| {
            text.contains("not converted: the contract `Ours`")
        });
        let found = plantings.map(|(package, line, _)| {
            let file = format!("src/shop/{package}/__init__.py");
            let broken = broken_by(&project, &file, line);
            (package == "stray").then(|| std::fs::remove_file(project.path().join(file)));
            broken
        });
        v.p_eq("these break", found, plantings.map(|it| it.2));
    }
}

#[test]
fn an_ignored_import_that_is_gone_fails_as_it_did_and_a_needless_one_does_not() {
    let manifest = |ignored: &str| {
        format!(
            "[tool.importlinter]\nroot_packages = ['shop']\n[[tool.importlinter.contracts]]\nname = 'No loops'\ntype = 'acyclic_siblings'\nancestors = 'shop'\nignore_imports = ['{ignored}']"
        )
    };
    let needless = python().with("pyproject.toml", manifest("shop.web.* -> shop.orders"));
    assert_has(&converted(&needless).0, "nothing is matched or excused by `=shop.web.* -> =shop.orders`");
    assert_eq!(broken_by(&needless, "src/shop/web/x.py", ""), "");
    assert_eq!(broken_by(&needless, "src/shop/web/x.py", "import shop.db"), "no_loops");
    let gone = python().with("pyproject.toml", manifest("shop.util -> shop.db"));
    assert_has(&converted(&gone).0, "cannot pass yet");
    assert_eq!(gone.run("check").exit, 4);
    let broken = python().with("pyproject.toml", "[tool.importlinter]\nroot_package = shop");
    assert_has(&broken.run("init").stderr, "pyproject.toml:2");
}

#[verdict::test]
fn the_modules_of_tach_become_one_list(v: &Verdict) {
    let configuration = r#"source_roots = ["src"]
exact = true
layers = ["ui", "core"]
modules = [
  { path = "shop.web", layer = "ui", depends_on = [] },
  { paths = ["shop.orders", "shop.billing"], layer = "core", depends_on = [{ path = "shop.db", deprecated = true }] },
  { path = "shop.util", utility = true, depends_on = [] },
]"#;
    let project = python()
        .with("tach.toml", configuration)
        .with("src/shop/db/tach.domain.toml", "[root]\ndepends_on = ['//shop.billing']");
    let (printed, written) = converted(&project);
    v.p(
        "what has no form is named",
        printed.contains("`exact` of tach.toml") && written.contains("except: \"=shop.db -> =shop.web\""),
    );
    let plantings = [
        ("web", "import shop.billing, shop.util, shop", ""),
        ("db", "import shop.billing\nif TYPE_CHECKING: import shop.orders", ""),
        ("db", "import shop.orders", "modules"),
        ("orders", "import shop.billing", "modules"),
        ("orders", "import shop.web.views", "modules"),
        ("orders", "import shop.db", "deprecated_shop_orders"),
    ];
    let found = plantings
        .map(|(package, line, _)| broken_by(&project, &format!("src/shop/{package}/__init__.py"), line));
    v.p_eq("these break", found, plantings.map(|it| it.2));
}

#[verdict::test]
fn the_rules_of_dependency_cruiser_keep_their_meaning(v: &Verdict) {
    let rule = |name: &str, from, to| json!({ "name": name, "severity": "error", "from": from, "to": to });
    let configuration = json!({
        "extends": "dependency-cruiser/configs/recommended-strict",
        "forbidden": [
            rule("apart", json!({ "path": "^src/f/([^/]+)/" }), json!({ "path": "^src/f/[^/]+/", "pathNot": ["^src/f/$1/", "^src/f/[^/]+/index\\.js$"] })),
            rule("pure", json!({ "path": "^src/lib/" }), json!({ "path": "^src/f/" })),
            rule("shipped", json!({ "pathNot": "\\.test\\.js$" }), json!({ "dependencyTypes": ["npm-dev"] })),
            rule("licensed", json!({}), json!({ "license": "GPL" })),
        ],
    });
    let known = json!([{ "from": "src/lib/old.js", "to": "src/f/b/index.js", "rule": { "name": "pure" } }]);
    let files = [
        ("f/a/index.js", "import '../b'"),
        ("f/b/index.js", "import './x'"),
        ("f/b/x.js", ""),
        ("lib/old.js", "import '../f/b'"),
    ];
    let project = files
        .iter()
        .fold(Project::empty(), |project, (name, text)| project.with(&format!("src/{name}"), text));
    let project = project
        .with("package.json", r#"{ "devDependencies": { "jest": "1" } }"#)
        .with_json(".dependency-cruiser.json", &configuration);
    let project = project.with_json(".dependency-cruiser-known-violations.json", &known);
    let (printed, _) = converted(&project);
    v.p_all(
        "what has no form is named",
        ["`licensed`", "`not-to-deprecated`", "`no-duplicate-dep-types`"],
        |name| printed.contains(name),
    );
    let plantings = [
        ("f/a/index.js", "", ""),
        ("f/a/index.js", "import '../b/x'", "apart"),
        ("lib/old.js", "import '../f/a'", "pure"),
        ("f/b/x.js", "import 'jest'", "shipped"),
        ("f/b/x.js", "import './index'", "no_circular"),
        ("f/b/x.js", "import 'node:punycode'", "no_deprecated_core"),
        ("f/b/x.js", "import './gone'", "not_to_unresolvable"),
        ("alone.js", "", "no_orphans"),
    ];
    v.p_eq(
        "these break",
        plantings.map(|(file, line, _)| broken_by(&project, &format!("src/{file}"), line)),
        plantings.map(|it| it.2),
    );
}

#[test]
fn a_configuration_that_is_a_program_is_named_and_never_run() {
    let program = "require('fs').writeFileSync('ran', '')";
    let project = Project::empty()
        .with("package.json", "{}")
        .with("src/a.js", "import './b'")
        .with("src/b.js", "")
        .with(".dependency-cruiser.cjs", program);
    assert_has(&converted(&project).1, "# not converted: .dependency-cruiser.cjs, which is a program");
    assert!(!project.path().join("ran").exists());
}

#[test]
fn without_one_only_the_layers_of_parts_that_use_each_other_are_proposed() {
    let project = python()
        .with("src/shop/db/__init__.py", "")
        .with("src/shop/orders/__init__.py", "import shop.db")
        .with("src/shop/billing/__init__.py", "import shop.util");
    assert_has(&converted(&project).1, "layers: [shop.web, shop.orders, shop.db] }");
}
