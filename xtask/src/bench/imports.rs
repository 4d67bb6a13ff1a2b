//! Architecture rules straight from source, beside the tools that each language has for them.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, ensure};
use serde_json::{Value as Json, json};

use super::measure::{Measurement, check, measure};
use super::peers;
use super::table::{self, Bar};

pub(super) const LAYERS: [&str; 5] =
    ["django.contrib", "django.views", "django.forms", "django.db", "django.utils"];

fn text(name: &Json) -> String {
    name.as_str().unwrap_or_default().to_owned()
}

fn offending_edges(run: &Measurement) -> BTreeSet<(String, String)> {
    items(&run.output["verdicts"][0]["offending_facts"])
        .map(|edge| (text(&edge[0]), text(&edge[1])))
        .collect()
}

fn items(list: &Json) -> impl Iterator<Item = &Json> {
    list.as_array().into_iter().flatten()
}

/// Copies Django's package into a project of its own, and returns that.
pub(super) fn django(scratch: &Path) -> anyhow::Result<PathBuf> {
    let found = Command::new(peers::install()?.join("python"))
        .args(["-c", "import sysconfig; print(sysconfig.get_path('purelib'))"])
        .output()?;
    let package = Path::new(String::from_utf8(found.stdout)?.trim()).join("django");
    let project = scratch.join("project");
    std::fs::create_dir_all(&project)?;
    peers::succeed(Command::new("cp").arg("-R").arg(package).arg(&project))?;
    Ok(project)
}

pub(super) fn python_rules(project: &Path, rules: Json) -> anyhow::Result<PathBuf> {
    let path = project.join("rules.json");
    let whole = json!({ "version": 1, "facts": { "imports": { "python": "django" } }, "rules": rules });
    std::fs::write(&path, whole.to_string())?;
    Ok(path)
}

pub(super) fn python(gnd: &Path, scratch: &Path) -> anyhow::Result<()> {
    let project = django(scratch)?;
    beside_ruff(gnd, &project, scratch)?;
    beside_import_linter(gnd, &project, scratch)
}

/// ruff only prints the graph, so its edges are judged here, outside its time.
fn beside_ruff(gnd: &Path, project: &Path, scratch: &Path) -> anyhow::Result<()> {
    let rules = python_rules(project, json!({ "layered": { "in": "imports", "layers": LAYERS } }))?;
    let mut ruff = Command::new(peers::install()?.join("ruff"));
    ruff.args(["analyze", "graph", "--quiet", "--preview", "django"]).current_dir(project);
    let [ours, theirs] = measure([(check(gnd, &rules, project), 3), (ruff, 3)], 7, scratch)?;

    let module = |file: &str| file.trim_end_matches(".py").trim_end_matches("/__init__").replace('/', ".");
    let layer =
        |module: &str| LAYERS.iter().position(|layer| format!("{module}.").starts_with(&format!("{layer}.")));
    let files = theirs.output.as_object().into_iter().flatten();
    let edges = files.flat_map(|(from, all)| items(all).map(move |to| (module(from), module(&text(to)))));
    let upward = edges.filter(|(from, to)| layer(from).zip(layer(to)).is_some_and(|(from, to)| to < from));
    let found = offending_edges(&ours);
    ensure!(!found.is_empty() && found == upward.collect(), "the two graphs break the layers differently");
    table::row("Django from source", &ours, "ruff analyze graph", &theirs, Bar::ahead(2.5, 1.0));
    Ok(())
}

/// Layers with their chains, and loops between the top packages: what import-linter's two contracts check.
fn beside_import_linter(gnd: &Path, project: &Path, scratch: &Path) -> anyhow::Result<()> {
    let contracts = scratch.join("contracts.toml");
    let rules = json!({
        "layered": { "in": "imports", "layers": LAYERS, "indirect": true },
        "no_loops": { "in": "imports", "acyclic": { "between": "django.*" } },
    });
    let rule_file = python_rules(project, rules)?;
    let contract = |kind: &str, keys: String| {
        format!("[[tool.importlinter.contracts]]\nname = '{kind}'\ntype = '{kind}'\n{keys}\n")
    };
    let both = contract("layers", format!("layers = {LAYERS:?}"))
        + &contract("acyclic_siblings", "ancestors = ['django']\ndepth = 0".into());
    std::fs::write(&contracts, format!("[tool.importlinter]\nroot_package = 'django'\n{both}"))?;

    let mut ours = Command::new(gnd);
    ours.arg("check").arg(&rule_file);
    let mut theirs = Command::new(peers::install()?.join("lint-imports"));
    theirs.arg("--no-cache").arg(&contracts).current_dir(project);
    let results = measure([(ours, 3), (theirs, 1)], 7, scratch)?;
    let (ours, theirs) = (&results[0].printed, &results[1].printed);
    ensure!(ours.contains("883 modules, and 3041 imports") && ours.contains("fail=2"), "gnd printed {ours}");
    ensure!(
        theirs.contains("883 files, 3041 dependencies") && theirs.contains("0 kept, 2 broken"),
        "import-linter printed {theirs}"
    );
    table::row("  with chains and loops", &results[0], "import-linter", &results[1], Bar::ahead(4.0, 1.0));
    Ok(())
}

/// Every import of webpack's `lib` that lies on a loop.
pub(super) fn javascript(gnd: &Path, scratch: &Path) -> anyhow::Result<()> {
    let (modules, package) = (peers::install_node()?, scratch.join("webpack"));
    // Both programs leave alone what lies in a `node_modules`.
    peers::succeed(Command::new("cp").arg("-R").arg(modules.join("webpack")).arg(&package))?;
    // With it, gnd also follows `require("webpack")` back into the package, and the answers would differ.
    std::fs::remove_file(package.join("package.json"))?;
    let rules = json!({ "version": 1, "facts": { "imports": { "javascript": "lib" } }, "rules": { "no_loops": { "in": "imports", "acyclic": true, "where": "kind <> 'type'" } } });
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

    let imports = |module: &Json| {
        (
            text(&module["source"]),
            items(&module["dependencies"]).map(|import| text(&import["resolved"])).collect(),
        )
    };
    let graph: BTreeMap<String, Vec<String>> = items(&results[1].output["modules"]).map(imports).collect();
    let ours = offending_edges(&results[0]);
    // gnd also follows `require.resolve`, and a choice between two names.
    let theirs = on_loops(&graph);
    ensure!(
        !theirs.is_empty() && theirs.is_subset(&ours),
        "dependency-cruiser found a loop that gnd did not"
    );

    beside_rev_dep(gnd, &modules, &package, scratch)?;
    table::row("  only its `lib`", &results[0], "dependency-cruiser", &results[1], Bar::ahead(1.0, 1.0));
    Ok(())
}

/// Both read the whole package.
fn beside_rev_dep(gnd: &Path, modules: &Path, package: &Path, scratch: &Path) -> anyhow::Result<()> {
    let rules = json!({ "no_loops": { "in": "imports", "acyclic": true, "where": "kind <> 'type'" } });
    let whole = json!({ "version": 1, "facts": { "imports": { "javascript": "." } }, "rules": rules });
    let rule_file = package.join("whole.json");
    std::fs::write(&rule_file, whole.to_string())?;
    let commands = [(check(gnd, &rule_file, package), 3), (rev_dep(modules, package)?, 3)];
    let [ours, theirs] = measure(commands, 7, scratch)?;
    // It prints some of the loops, a file a line.
    let named = theirs.printed.lines().filter_map(|line| line.trim().strip_prefix("➞ ")?.split(' ').next());
    let named = BTreeSet::from_iter(named.map(String::from));
    let in_loops = BTreeSet::from_iter(offending_edges(&ours).into_iter().map(|(from, _)| from));
    ensure!(!named.is_empty() && named.is_subset(&in_loops), "rev-dep found a loop that gnd did not");
    table::row("webpack from source", &ours, "rev-dep circular", &theirs, Bar::ahead(2.0, 1.0));
    Ok(())
}

/// The program itself, without the Node.js script that starts it.
fn rev_dep(modules: &Path, package: &Path) -> anyhow::Result<Command> {
    let platform =
        std::fs::read_dir(modules.join("@rev-dep"))?.next().context("rev-dep has no binary here")??;
    let mut command = Command::new("sh");
    // It prints to stderr.
    command
        .args(["-c", "exec \"$0\" circular 2>&1"])
        .arg(platform.path().join("bin/rev-dep"))
        .current_dir(package);
    Ok(command)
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
