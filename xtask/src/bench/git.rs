//! What a `git:` baseline costs when nearly all is the same in the base.

use std::io::Write;
use std::path::Path;
use std::process::Command;

use anyhow::ensure;
use serde_json::json;

use super::measure::{check, measure};
use super::table::{self, Bar};
use super::{imports, orders, peers};

pub(super) fn run(gnd: &Path, scratch: &Path) -> anyhow::Result<()> {
    let code = imports::django(scratch)?;
    let rules = json!({ "layered": { "in": "imports", "layers": imports::LAYERS } });
    let rules = imports::python_rules(&code, rules)?;
    let change = ("django/utils/text.py", "import django.views\n");
    compare("git: baseline, 1 file of 883 changed", gnd, (&rules, &code), change, (5, scratch))?;

    let tables = orders::save(scratch.join("tables"), orders::ROWS, 1)?;
    let rules = orders::rule_file(&tables, "all", "orders.csv", orders::all_rules())?;
    let change = ("customers.csv", "cust-0000001,DE\n");
    compare("git: baseline, the small table changed", gnd, (&rules, &tables), change, (1, scratch))
}

/// Commits the folder, and then adds to one file a line that breaks one rule.
fn compare(
    workload: &str,
    gnd: &Path,
    (rules, folder): (&Path, &Path),
    (file, line): (&str, &str),
    (runs, scratch): (usize, &Path),
) -> anyhow::Result<()> {
    let git = |arguments: &[&str]| {
        let mut git = Command::new("git");
        git.args(["-c", "user.name=Bench", "-c", "user.email=bench@example.com", "-c", "gc.auto=0"]);
        peers::succeed(git.args(arguments).current_dir(folder))
    };
    git(&["init", "--quiet"])?;
    git(&["add", "--all"])?;
    git(&["commit", "--quiet", "--message=Base"])?;
    // Git reads again each file that is as young as its index.
    std::thread::sleep(std::time::Duration::from_secs(1));
    git(&["update-index", "--refresh", "--force-write-index"])?;
    std::fs::File::options().append(true).open(folder.join(file))?.write_all(line.as_bytes())?;

    let mut compared = check(gnd, rules, folder);
    compared.args(["--baseline", "git:HEAD"]).current_dir(folder);
    let [compared, alone] = measure([(compared, runs), (check(gnd, rules, folder), runs)], 7, scratch)?;
    let keys = &compared.output["baseline"];
    ensure!(
        matches!(keys["new"].as_u64(), Some(1..=2)) && keys["standing"] != 0,
        "the change was not what was new: {keys}"
    );
    ensure!(compared.offending_rows() == alone.offending_rows(), "with a base, gnd found other rows");
    table::row(workload, &compared, "without", &alone, Bar::within(1.25, 2.0));
    Ok(())
}
