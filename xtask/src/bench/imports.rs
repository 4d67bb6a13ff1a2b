//! Architecture rules straight from source, beside the tools that each language has for them.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::process::Command;

use anyhow::ensure;
use serde_json::{Value as Json, json};

use super::measure::{check, measure};
use super::peers;
use super::table::{self, Bar};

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
    theirs.arg("--no-cache").arg(&contracts).current_dir(scratch);
    let results = measure([(ours, 3), (theirs, 1)], 7, scratch)?;
    let (ours, theirs) = (&results[0].printed, &results[1].printed);
    ensure!(ours.contains("883 modules, and 3041 imports") && ours.contains("fail=2"), "gnd printed {ours}");
    ensure!(
        theirs.contains("883 files, 3041 dependencies") && theirs.contains("0 kept, 2 broken"),
        "import-linter printed {theirs}"
    );
    table::row("Django from source", &results[0], "import-linter", &results[1], Bar::ahead(4.0, 1.0));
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
    // Its own `circular` misses a few imports on loops, so the loops are found again in the graph that it gives.
    let text = |name: &Json| name.as_str().unwrap_or_default().to_owned();
    let imports = |module: &Json| {
        (
            text(&module["source"]),
            items(&module["dependencies"]).map(|import| text(&import["resolved"])).collect(),
        )
    };
    let graph: BTreeMap<String, Vec<String>> = items(&results[1].output["modules"]).map(imports).collect();
    let ours: BTreeSet<_> = items(&results[0].output["verdicts"][0]["offending_facts"])
        .map(|edge| (text(&edge[0]), text(&edge[1])))
        .collect();
    ensure!(!ours.is_empty() && ours == on_loops(&graph), "the two graphs have different loops");
    table::row("webpack from source", &results[0], "dependency-cruiser", &results[1], Bar::ahead(1.0, 1.0));
    Ok(())
}

fn on_loops(graph: &BTreeMap<String, Vec<String>>) -> BTreeSet<(String, String)> {
    let mut edges = BTreeSet::new();
    for start in graph.keys() {
        let (mut reached, mut pending) = (BTreeSet::from([start]), vec![start]);
        while let Some(node) = pending.pop() {
            let next = graph.get(node).into_iter().flatten();
            edges.extend(next.clone().filter(|next| *next == start).map(|_| (node.clone(), start.clone())));
            pending.extend(next.filter(|next| reached.insert(*next)));
        }
    }
    edges
}
