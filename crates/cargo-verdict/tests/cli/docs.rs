//! Runs the examples of the manual and of `explain`.

use verdict::Verdict;

use crate::pages::{checkout, manual, run_page};
use crate::project::{Project, command};

#[verdict::test]
fn the_examples_print_what_they_show(v: &Verdict) {
    let commands: Vec<Option<String>> =
        manual(true).iter().flat_map(|page| run_page(page, |line| command(line, "docs"))).collect();
    let mismatches = || commands.iter().flatten().cloned().collect::<String>();
    v.min(8).detail(mismatches).p_all("each command does", &commands, |mismatch| mismatch.is_none());
}

#[verdict::test]
fn each_finding_is_explained_by_a_fixture_that_triggers_it_and_one_that_does_not(v: &Verdict) {
    let page = std::fs::read_to_string(checkout().join("docs/verdict-lint.md")).unwrap();
    let listing = Project::empty().run("explain").printed;
    let names: Vec<&str> = listing.lines().map(|line| line.split(' ').next().unwrap()).collect();
    v.min(13).p_all("each is in the manual", &names, |name| page.contains(&format!("| `{name}` |")));
    v.min(13).p_all("its examples are found, and spared", &names, |name| {
        let text = Project::empty().run(&format!("explain {name}")).printed;
        let (found, honest) = text.split_once("\nFound:\n").unwrap().1.split_once("\nInstead:\n").unwrap();
        let [found, honest] = [found, honest].map(|code| {
            Project::empty()
                .with("a.rs", code)
                .run("lint --deny unguarded-assert,unchecked-zip --format json")
        });
        found.kinds().contains(name) && honest.kinds().is_empty() && honest.exit == 0
    });
    Project::empty().run("explain silent-skips").says(64, "did you mean `silent-skip`?");
}
