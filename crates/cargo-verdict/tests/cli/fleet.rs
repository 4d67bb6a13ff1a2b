//! Real runs of `examples/fleet`, on two backends and two boxes.

use crate::pages::copy_examples;
use crate::project::Project;

#[test]
fn a_sweep_finds_what_no_backend_and_no_box_evaluated() {
    let project = Project::empty();
    copy_examples(project.path());
    let run = |line: &str| project.run_in("examples/fleet", line, "fleet");
    for (backend, features) in [("scalar", ""), ("wide", "--features wide")] {
        for (machine, memory) in [("small", 8), ("large", 64)] {
            let flags = format!("--backend {backend} --box {machine} --out runs/{machine}/{backend}");
            run(&format!("BOX_MEMORY={memory} cargo verdict run {flags} -- cargo test {features}"))
                .says(0, "the run passed");
        }
    }
    let sweep = |rest: &str| {
        let run = run(&format!("sweep --backends scalar,wide --format json {rest}"));
        let finding = |it: &serde_json::Value| {
            let sort = if it["is_potential"] == true { "?" } else { "!" };
            format!("{sort} {} {}", it["scope"].as_str().unwrap(), it["label"].as_str().unwrap())
        };
        (
            run.exit,
            run.json["findings"].as_array().unwrap().iter().map(finding).collect::<Vec<_>>().join("; "),
        )
    };
    let whole = "! backend eight lanes add up; ! environment a huge list adds up";
    assert_eq!(sweep("--boxes small,large runs"), (1, whole.into()));
    let without_a_box =
        "! backend eight lanes add up; ? environment a huge list adds up; ? environment a long list adds up";
    assert_eq!(sweep("--boxes small,large runs/small"), (1, without_a_box.into()));
    let without_both =
        "? backend eight lanes add up; ? backend four lanes add up; ? environment a huge list adds up";
    assert_eq!(sweep("--boxes small,large runs/large/scalar"), (0, without_both.into()));
    assert_eq!(sweep("--boxes small,large --require-complete runs/large/scalar").0, 4);
    assert_eq!(sweep("runs").1, whole.replace("! env", "? env"));
    run("sweep --backends scalar,wide --boxes small,large runs/small").says(1, "the box large is missing");
    run("sweep --backends scalar,wide --format markdown runs")
        .says(1, "| `fleet/sums/lanes` | eight lanes add up |");
}
