//! Runs the examples of the README and of `docs/`.

use verdict::Verdict;

use crate::pages::{checkout, manual, run_page};
use crate::project::Project;

const FROM_A_CHECKOUT: &str = "cargo run -q -p gnd -- ";

#[verdict::test]
fn the_examples_print_what_they_show(v: &Verdict) {
    let project = Project::empty();
    let gnd = |line: &str| {
        project.command(line.strip_prefix("gnd ").or(line.strip_prefix(FROM_A_CHECKOUT)).unwrap())
    };
    for (name, pages) in [("README", vec![checkout().join("README.md")]), ("manual", manual(false))] {
        let commands: Vec<Option<String>> = pages.iter().flat_map(|page| run_page(page, gnd)).collect();
        let mismatches = || commands.iter().flatten().cloned().collect::<String>();
        v.detail(mismatches)
            .p_all(format!("each command of the {name} does"), &commands, |mismatch| mismatch.is_none());
    }
}
