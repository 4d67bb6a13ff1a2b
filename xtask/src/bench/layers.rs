//! The same edges under many layers, units or keys, and under few.

use std::fmt::Write;
use std::path::Path;

use anyhow::ensure;
use serde_json::{Map, Value as Json, json};

use super::measure::{check, measure};
use super::table::{self, Bar};

const EDGES: usize = 200_000;
const NODES: usize = 20_000;

pub(super) fn run(gnd: &Path, scratch: &Path) -> anyhow::Result<()> {
    for kind in ["layers", "independent", "allow"] {
        let [many, few] = [1000, 100].map(|parts| -> anyhow::Result<_> {
            let folder = scratch.join(format!("{kind}{parts}"));
            std::fs::create_dir_all(&folder)?;
            std::fs::write(folder.join("edges.csv"), edges(parts)?)?;
            let rules = json!({ "version": 1, "facts": { "edges": "edges.csv" }, "rules": { "parts": rule(kind, parts) } });
            std::fs::write(folder.join("gnd.json"), rules.to_string())?;
            Ok((check(gnd, &folder.join("gnd.json"), &folder), 1))
        });
        let [many, few] = measure([many?, few?], 7, scratch)?;
        let found =
            [&many, &few].map(|run| run.output["verdicts"][0]["offending_facts"].as_array().map(Vec::len));
        ensure!(found == [Some(1); 2], "the planted edge was not what was found: {found:?}");
        table::row(&format!("1,000 parts, {kind}"), &many, "100", &few, Bar::within(2.0, 2.0));
    }
    Ok(())
}

fn rule(kind: &str, parts: usize) -> Json {
    let names = (0..parts).map(|part| format!("app.part{part}"));
    match kind {
        "allow" => {
            json!({ "in": "edges", "allow": Map::from_iter(names.map(|name| (name, json!("shared")))) })
        }
        _ => json!({ "in": "edges", kind: Vec::from_iter(names), "indirect": true }),
    }
}

/// Half of the nodes are shared, and every part reaches those. One edge leads from a part to the one above it.
fn edges(parts: usize) -> Result<String, std::fmt::Error> {
    let mut random = fastrand::Rng::with_seed(1);
    let own = |node: usize| format!("app.part{}.module{node}", node % parts);
    let mut text = format!("from,to\n{},{}\n", own(1), own(0));
    for edge in 1..EDGES {
        let [from, to] = [(); 2].map(|()| random.usize(..NODES / 2));
        match edge % 3 {
            0 => writeln!(text, "{},{}", own(from), own(to - to % parts + from % parts)),
            1 => writeln!(text, "{},shared.module{to}", own(from)),
            _ => writeln!(text, "shared.module{from},shared.module{to}"),
        }?;
    }
    Ok(text)
}
