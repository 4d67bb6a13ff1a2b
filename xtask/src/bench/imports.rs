//! Architecture rules straight from source, beside the tools that each language has for them.

use std::collections::BTreeSet;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, ensure};
use serde_json::{Value as Json, json};

use super::measure::{check, compare, measure};
use super::peers;

const LAYERS: [&str; 5] = ["django.contrib", "django.views", "django.forms", "django.db", "django.utils"];

fn items(list: &Json) -> impl Iterator<Item = &Json> {
    list.as_array().into_iter().flatten()
}

/// Layers with their chains, and loops between the top packages: what import-linter's two contracts check.
pub(super) fn python(gnd: &Path, scratch: &Path) -> anyhow::Result<()> {
    let (programs, rule_file, contracts) =
        (peers::install()?, scratch.join("python.json"), scratch.join("contracts.toml"));
    let found = Command::new(programs.join("python"))
        .args(["-c", "import sysconfig; print(sysconfig.get_path('purelib'))"])
        .output()?;
    let packages = String::from_utf8(found.stdout)?;
    let rules = json!({
        "layered": { "in": "imports", "layers": LAYERS, "indirect": true },
        "no_loops": { "in": "imports", "acyclic": { "between": "django.*" } },
    });
    std::fs::write(
        &rule_file,
        json!({ "version": 1, "facts": { "imports": { "python": "django" } }, "rules": rules }).to_string(),
    )?;
    let contract = |kind: &str, keys: String| {
        format!("[[tool.importlinter.contracts]]\nname = '{kind}'\ntype = '{kind}'\n{keys}\n")
    };
    let both = contract("layers", format!("layers = {LAYERS:?}"))
        + &contract("acyclic_siblings", "ancestors = ['django']\ndepth = 0".into());
    std::fs::write(&contracts, format!("[tool.importlinter]\nroot_package = 'django'\n{both}"))?;

    let (mut ours, mut theirs) = (Command::new(gnd), Command::new(programs.join("lint-imports")));
    ours.arg("check").arg(&rule_file).arg(packages.trim());
    theirs.arg("--no-cache").arg("--config").arg(&contracts).current_dir(scratch);
    let results = measure([(ours, 3), (theirs, 1)], 7, scratch)?;
    let (ours, theirs) = (&results[0].printed, &results[1].printed);
    ensure!(ours.contains("883 modules, and 3041 imports") && ours.contains("fail=2"), "gnd printed {ours}");
    ensure!(
        theirs.contains("883 files, 3041 dependencies") && theirs.contains("0 kept, 2 broken"),
        "import-linter printed {theirs}"
    );
    println!("Django 5.2 from source, 883 modules");
    compare(&results[0], "import-linter", &results[1]);
    Ok(())
}

/// Every import of webpack's `lib` that lies on a loop.
pub(super) fn javascript(gnd: &Path, scratch: &Path) -> anyhow::Result<()> {
    let (modules, package) = (peers::install_node()?, scratch.join("webpack"));
    // Both programs leave alone what lies in a `node_modules`.
    peers::succeed(Command::new("cp").arg("-R").arg(modules.join("webpack")).arg(&package))?;
    // With it, gnd also follows `require("webpack")` back into the package, and the answers would differ.
    std::fs::remove_file(package.join("package.json"))?;
    let rules = json!({ "version": 1, "facts": { "imports": { "javascript": "lib" } }, "rules": { "no_loops": { "in": "imports", "acyclic": true } } });
    std::fs::write(package.join("rules.json"), rules.to_string())?;
    let rule = json!({ "name": "no-loops", "severity": "error", "from": {}, "to": { "circular": true } });
    std::fs::write(
        package.join("cruise.json"),
        json!({ "forbidden": [rule], "options": { "includeOnly": "^lib/" } }).to_string(),
    )?;

    let mut theirs = Command::new(modules.join(".bin/depcruise"));
    theirs.args(["lib", "--config", "cruise.json", "--output-type", "json"]).current_dir(&package);
    let results = measure([(check(gnd, &package.join("rules.json"), &package), 3), (theirs, 1)], 3, scratch)?;
    let ours: BTreeSet<String> =
        items(&results[0].output["verdicts"][0]["offending_facts"]).map(Json::to_string).collect();
    let circular = |module: &Json| {
        let on_loops = items(&module["dependencies"]).filter(|import| import["circular"] == true);
        on_loops.map(|import| json!([module["source"], import["resolved"]]).to_string()).collect::<Vec<_>>()
    };
    let theirs: BTreeSet<String> = items(&results[1].output["modules"]).flat_map(circular).collect();
    ensure!(ours == theirs, "they differ in {:?}", ours.symmetric_difference(&theirs).next());
    ours.first().context("webpack should have loops")?;
    println!(
        "webpack's lib, {} files and {} imports on loops",
        items(&results[1].output["modules"]).count(),
        ours.len()
    );
    compare(&results[0], "dependency-cruiser", &results[1]);
    Ok(())
}
