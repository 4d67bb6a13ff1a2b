//! Import graphs from source.

mod aliases;
mod bad_input;
mod bans;
mod baseline;
mod builds;
mod chains;
mod columns;
mod components;
mod convert;
mod files;
mod gaps;
mod go;
mod init;
mod java;
mod javascript;
mod kinds;
mod python;
mod python_projects;
mod rust;

use serde_json::Value as Json;

use crate::project::Project;

/// The facts `imports` are `source`, and the rule `r` is in them.
fn project(source: &str, rule: &str, files: &[(&str, &str)]) -> Project {
    let rules =
        format!("version: 1\nfacts:\n  imports: {{ {source} }}\nrules:\n  r: {{ in: imports, {rule} }}\n");
    files
        .iter()
        .fold(Project::empty().with("gnd.yaml", rules), |project, (name, text)| project.with(name, text))
}

/// Each edge as `from > to`, with its kind unless that is `top`, and `!` if it is external. Then each warning's first line.
fn edges_of(project: &Project) -> Vec<String> {
    let run = project.run("facts imports --format jsonl");
    assert_eq!(run.exit, 0, "{}", run.stderr);
    let spoken = |line: &str| {
        let edge: Json = serde_json::from_str(line).unwrap();
        let [from, to, kind] = ["from", "to", "kind"].map(|column| edge[column].as_str().unwrap());
        format!(
            "{from} > {}{to} {}",
            if edge["external"] == true { "!" } else { "" },
            kind.replace("top", "")
        )
        .trim_end()
        .to_owned()
    };
    let warnings = run
        .stderr
        .lines()
        .filter_map(|line| line.strip_prefix("warning[imports:"))
        .map(|line| line[..=line.rfind('`').unwrap()].replace(']', ""));
    run.stdout.lines().map(spoken).chain(warnings).collect()
}

fn edges(source: &str, files: &[(&str, &str)]) -> Vec<String> {
    edges_of(&project(source, "acyclic: true", files))
}

/// The edges that start at `from`, without that start.
fn edges_from(from: &str, source: &str, files: &[(&str, &str)]) -> Vec<String> {
    let start = format!("{from} > ");
    edges(source, files).iter().filter_map(|edge| Some(edge.strip_prefix(&start)?.into())).collect()
}
