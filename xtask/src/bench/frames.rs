//! Four rules over a frame that is already in memory, by the Python module and by its peers.

use std::path::Path;
use std::process::Command;

use anyhow::{Context, ensure};

use super::measure::measure;
use super::orders;
use super::peers::{self, script};
use super::table::{self, Bar};
use crate::checkout;

pub(super) fn run(scratch: &Path) -> anyhow::Result<()> {
    // Not into the peers' environment, where another package has a command named gnd.
    let module = scratch.join("module");
    let mut pip = Command::new(peers::install()?.join("pip"));
    pip.args(["install", "--quiet", "--disable-pip-version-check", "--target"]);
    peers::succeed(pip.arg(&module).arg(checkout()))?;

    let folder = orders::save(scratch.join("orders"), orders::ROWS, 1)?;
    let [ours, pandera, dataframely] = ["gnd", "pandera", "dataframely"].map(|tool| -> anyhow::Result<_> {
        let mut command = script("frames")?;
        command.arg(tool).arg(&folder).env("PYTHONPATH", &module);
        Ok((command, 1))
    });
    let mut results = measure([ours?, pandera?, dataframely?], 0, scratch)?;
    for result in &mut results {
        result.seconds = result.output["seconds"].as_f64().context("the script gave no time")?;
    }
    let [ours, pandera, dataframely] = &results;
    for (name, theirs) in [("pandera", pandera), ("dataframely", dataframely)] {
        let counts = [ours, theirs].map(|it| &it.output["counts"]);
        ensure!(counts[0] == counts[1], "gnd counts {}, and {name} {}", counts[0], counts[1]);
        table::row("5 million orders in a frame", ours, name, theirs, Bar::ahead(1.0, 1.5));
    }
    Ok(())
}
