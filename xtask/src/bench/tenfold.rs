//! The large workloads at ten times their size, where no table fits the processor's cache.

use std::path::Path;

use anyhow::ensure;

use super::measure::{check, measure};
use super::table::{self, Bar};
use super::{loops, orders, scale};

const ROUNDS: usize = 5;

pub(super) fn run(gnd: &Path, scratch: &Path) -> anyhow::Result<()> {
    let (large, usual) = (scratch.join("large"), scratch.join("usual"));
    let compare = |workload: &str, rules: &Path, file: &str| {
        let commands = [(&large, 1), (&usual, 3)].map(|(folder, runs)| {
            let mut command = check(gnd, rules, &folder.join(file));
            command.args(["--max-file-bytes", "8000000000"]);
            (command, runs)
        });
        let [large, usual] = measure(commands, ROUNDS, scratch)?;
        let counts = [&large, &usual].map(|run| run.offending_rows());
        let is_broken =
            |rules: &serde_json::Map<_, _>| !rules.is_empty() && rules.values().all(|rows| rows != 0);
        ensure!(
            counts.iter().all(|rules| rules.as_object().is_some_and(is_broken)),
            "not every planted fault was found: {counts:?}"
        );
        table::row(workload, &large, "5 million", &usual, Bar::within(12.0, 12.0));
        Ok(())
    };
    // One workload at a time, so that its files stay in the page cache.
    let fill = |generate: &dyn Fn(&Path, usize) -> anyhow::Result<()>| {
        [(&large, 10), (&usual, 1)].into_iter().try_for_each(|(folder, factor)| {
            _ = std::fs::remove_dir_all(folder);
            generate(folder, factor)
        })
    };

    fill(&|folder, factor| orders::save(folder.into(), orders::ROWS * factor, 1).map(drop))?;
    for format in ["csv", "parquet"] {
        let rules = orders::rule_file(scratch, "all", &format!("orders.{format}"), orders::all_rules())?;
        compare(&format!("50 million orders, {format}"), &rules, "")?;
    }

    let rules = scratch.join("loops.json");
    std::fs::write(&rules, loops::rule_file().to_string())?;
    fill(&|folder, factor| Ok(loops::generate(folder, loops::EDGES * factor)?))?;
    compare("50 million edges", &rules, "")?;

    let model = scratch.join("scale.orm.json");
    std::fs::write(&model, scale::model().to_string())?;
    fill(&|folder, factor| Ok(scale::generate(scale::FACTS * factor, folder)?))?;
    compare("50 million facts, JSON", &model, "population.json")
}
