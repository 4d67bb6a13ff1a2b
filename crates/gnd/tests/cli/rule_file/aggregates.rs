//! Aggregates that get worse, against a folder and against a snapshot.

use verdict::Verdict;

use super::{compared, project};
use crate::project::{Project, assert_has};

/// Each rule is a check, the cells of `a` in the base and in the head, and whether that is new.
const CHANGES: &[(&str, &str, &str, bool)] = &[
    ("sum(a) <= 10", "9 9", "9 9", false),
    ("sum(a) <= 10", "9 9", "9 8", false),
    ("sum(a) <= 10", "9 9", "9 10", true),
    ("10 > sum(a)", "9 9", "9 8", false),
    ("10 > sum(a)", "9 9", "9 10", true),
    ("not sum(a) > 10", "9 9", "9 8", false),
    ("not sum(a) > 10", "9 9", "9 10", true),
    ("count(*) >= 2 + 3", "1 1", "1 1 1", false),
    ("count(*) >= 2 + 3", "1 1", "1", true),
    ("avg(a) between 1 and 2", "3 3 4", "3 3 3", false),
    ("avg(a) between 1 and 2", "3 3 4", "3 4 4", true),
    ("avg(a) between 1 and 2", "3 3 4", "0 1 1", true),
    ("avg(a) between 1 and 2", "3 3 4", "4 3 3", false),
    ("sum(a) not between 1 and 9", "5", "8", true),
    ("sum(a) <= 10 and count(*) < 5", "9 9", "5 5 5", false),
    ("sum(a) <= 10 and count(*) < 3", "9 9", "5 5 5", true),
    ("sum(a) <= 10 or count(*) > 5", "9 9", "5 5 5", false),
    ("sum(a) <= 10 or count(*) > 5", "9 9", "12", true),
    ("sum(a) = 10", "9 9", "10 8", false),
    ("sum(a) = 10", "9 9", "9 8", true),
    ("sum(a) <= count(*)", "9 9", "10 8", false),
    ("sum(a) <= count(*)", "9 9", "9 8", true),
    ("sum(a) / count(*) < 2", "9 9", "9 8", true),
    ("sum(a) <= 10", "9 9", "1 many", true),
    ("sum(a) <= 10", "1 many", "9 9", true),
    ("sum(a) <= 10", "1 many", "1 many", false),
    ("sum(a) <= 10", "100000000000000000000 1", "1 100000000000000000000", false),
    ("sum(a) <= 10", "100000000000000000000 1", "100000000000000000000 2", true),
    ("sum(a) <= 100000000000000000000", "100000000000000000000 1", "100000000000000000000 2", true),
    ("max(a) >= date '2026-02-01'", "2026-01-05", "2026-01-06", false),
    ("max(a) >= date '2026-02-01'", "2026-01-05", "2026-01-04", true),
    ("max(a + interval '1' day) >= date '2026-02-01'", "2026-01-05", "2026-01-06", false),
    ("max(a + interval '1' day) >= date '2026-02-01'", "2026-01-05", "2026-01-04", true),
    ("max(lower(a)) < 'c'", "D", "d", false),
    ("max(lower(a)) < 'c'", "D", "E", true),
];

/// Each change twice, for a whole table and for a group. Its rows are those whose `n` is its position.
fn changes() -> Project {
    let mut rules = "version: 1\nfacts: { t: t.csv }\nrules:\n".to_owned();
    let mut tables = ["n,a\n"; 2].map(String::from);
    for (n, (check, base, head, _)) in CHANGES.iter().enumerate() {
        for (name, per) in [("whole", ""), ("group", "per: n, ")] {
            rules += &format!(
                "  {name}{n}: {{ in: t, where: n = {n}, aggregate: {{ {per}check: \"{check}\" }} }}\n"
            );
        }
        for (table, cells) in tables.iter_mut().zip([base, head]) {
            table.extend(cells.split(' ').map(|cell| format!("{n},{cell}\n")));
        }
    }
    let [base, head] = tables;
    Project::empty().with("gnd.yaml", rules).with("base/t.csv", base).with("t.csv", head)
}

#[verdict::test]
fn a_figure_may_only_move_towards_its_bound(v: &Verdict) {
    let project = changes();
    assert_eq!(project.run("snapshot gnd.yaml base -o day").exit, 0);
    let reports = ["base", "day"].map(|base| project.json(&format!("check --baseline {base}")));
    v.p_all("it is new exactly if it got worse", CHANGES.iter().enumerate(), |(n, change)| {
        let verdicts = reports.iter().flat_map(|it| [2 * n, 2 * n + 1].map(|at| &it["verdicts"][at]));
        verdicts.map(|it| &it["novelty"]).eq([if change.3 { "new" } else { "standing" }; 4])
    });
}

#[test]
fn a_group_that_got_worse_is_new_alone_and_stays_so_until_it_is_accepted() {
    let rule = "aggregate: { per: g, check: sum(a) <= 10 }";
    let project = project("", rule, "g,a\nx,20\ny,20\nz,20\n");
    project.run("snapshot -o day");
    let project = project.with("t.csv", "g,a\nx,21\ny,19\nz,1\n");
    assert_eq!(compared(&project, "day"), [1, 1, 1, 1]);
    assert_has(&project.run("check --baseline day --prune").stdout, "21  in the base, sum(a)=20");
    project.run("snapshot --shrink-only -o day");
    assert_eq!(compared(&project, "day"), [1, 1, 1, 0]);
    assert_has(&project.run("snapshot -o day").stdout, "r gains 1 key\n");
    assert_eq!(compared(&project, "day"), [0, 0, 2, 0]);
}

#[test]
fn a_whole_table_that_got_worse_says_what_it_was() {
    let project = project("", "aggregate: { check: sum(a) <= 10 }", "a\n12\n").with("base/t.csv", "a\n11\n");
    assert_has(
        &project.run("check --baseline base").stdout,
        "sum(a)=12; in the base, sum(a)=11 (gnd.yaml:5)\n",
    );
}
