//! Chains against a baseline.

use super::project;
use crate::project::{Project, assert_has};
use crate::rule_file::compared;
use crate::rule_file::git::committed;

/// Both `low` modules reach `mid`, and only `side` reaches `top`.
fn layered() -> Project {
    let files = [
        ("p/__init__.py", ""),
        ("p/low/a.py", "import p.util"),
        ("p/low/b.py", "import p.util"),
        ("p/low/side.py", "import p.far"),
        ("p/util.py", "import p.mid"),
        ("p/near.py", "import p.far"),
        ("p/far.py", "import p.top"),
        ("p/mid.py", ""),
        ("p/top.py", ""),
    ];
    project("python: p", "layers: [p.top, p.mid, p.low], indirect: true", &files)
}

const FURTHER: &str = "import p.mid\nimport p.near";

#[test]
fn a_chain_that_reaches_a_further_layer_is_new_and_the_added_import_is_to_blame() {
    let project = committed(layered()).with("p/util.py", FURTHER).with("p/far.py", "import p.top, p.near");
    assert_eq!(compared(&project, "git:HEAD"), [1, 2, 3, 0]);
    let text = project.run("check --baseline git:HEAD").stdout;
    assert_eq!(
        text.lines().skip(1).take(3).collect::<Vec<_>>(),
        [
            "  p/util.py:2  p.util imports p.near",
            "    added, in the chain p.low.a -> p.util -> p.near -> p.far -> p.top",
            "  … 2 more that were drawn into a chain",
        ]
    );
    let annotations = project.run("check --baseline git:HEAD --format github").stdout;
    assert_eq!(annotations.matches("::error").count(), 1);
    assert_has(&annotations, "::error file=p/util.py,line=2,");
    assert_has(&annotations, "gnd: FAILED: 1 of 1 rule has new violations.");
}

#[test]
fn a_snapshot_knows_what_each_chain_reaches() {
    let project = layered();
    assert_eq!(project.run("snapshot -o known").exit, 0);
    assert_eq!(compared(&project, "known"), [0, 0, 5, 0]);
    let project = project.with("p/util.py", FURTHER);
    assert_eq!(compared(&project, "known"), [1, 2, 3, 0]);
    assert_has(&project.run("check --baseline known").stdout, "it now reaches p.top too");
    assert_has(&project.run("snapshot -o known").stdout, "r gains 2 keys");
    assert_eq!(compared(&project, "known"), [0, 0, 5, 0]);
}
