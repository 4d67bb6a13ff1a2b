//! What git calls unchanged is read once. That must give what reading it twice gives.

use std::time::{Duration, UNIX_EPOCH};

use serde_json::{Value as Json, json};
use verdict::Verdict;

use super::git::{committed, git};
use crate::project::Project;

const RULES: &str = "version: 1
facts: { a: a.csv, b: parts, code: { python: app } }
rules:
  positive: { in: a, check: n > 0 }
  once: { in: b, unique: n }
  known: { in: a, references: { n: b.n } }
  few: { in: a, check: n <= (select max(n) from b) }
  layered: { in: code, layers: [app.web, app.db] }
";
/// Only a large table is read once, so each `_` stands for a long cell.
const FILES: [(&str, &str); 8] = [
    ("a.csv", "n,x\n-1,\n2,_\n9,\n"),
    ("parts/1.csv", "n,x\n2,_\n2,\n"),
    ("parts/2.csv", "n,x\n3,\n"),
    ("app/__init__.py", ""),
    ("app/web/page.py", "import app.db.pool"),
    ("app/web/form.py", ""),
    ("app/db/pool.py", "import app.web.form"),
    ("app/db/row.py", ""),
];
const EDITS: [(&str, Option<&str>); 9] = [
    ("a.csv", Some("n,x\n-2,\n2,_\n9,\n")),
    ("parts/1.csv", Some("n,x\n2,_\n3,\n")),
    ("parts/2.csv", None),
    ("parts/3.csv", Some("n,x\n9,\n9,\n")),
    ("app/db/pool.py", Some("import app.web.page")),
    ("app/db/pool.py", None),
    ("app/db/added.py", Some("from app.web import page")),
    ("app/db/deep/added.py", Some("from app.web import form")),
    ("app/db/row.py", Some("import app.web.form")),
];

fn padded(text: &str) -> String {
    text.replace('_', &"x".repeat(1 << 20))
}

/// The report against the last commit and against a copy of it, after edits that git is more or less aware of.
fn reports(seed: u64) -> [Json; 2] {
    let mut random = fastrand::Rng::with_seed(seed);
    let both = |project: Project, (name, text): &(&str, &str)| {
        project.with(name, padded(text)).with(&format!("old/{name}"), padded(text))
    };
    let mut project = committed(FILES.iter().fold(Project::empty().with("gnd.yaml", RULES), both));
    let (name, _) = FILES[random.usize(..FILES.len())];
    if let Some(flag) = random.choice([None, Some("--assume-unchanged"), Some("--skip-worktree")]).flatten() {
        git(&project, &format!("update-index {flag} {name}"));
    }
    for (name, text) in EDITS.into_iter().filter(|_| random.usize(..4) == 0) {
        match text {
            Some(text) => project = project.with(name, padded(text)),
            None => std::fs::remove_file(project.path().join(name)).unwrap(),
        }
    }
    if random.bool() {
        git(&project, "add -A");
    }
    ["git:HEAD", "old"].map(|base| {
        let report = project.json(&format!("check --baseline {base}"));
        json!([
            report["exit_code"],
            report["verdicts"],
            report["baseline"]["new"],
            report["baseline"]["resolved"]
        ])
    })
}

#[verdict::test]
fn a_commit_gives_what_a_copy_of_it_gives(v: &Verdict) {
    let all = Vec::from_iter((0..30).map(|seed| (seed, reports(seed))));
    v.p_all("the reports are equal", &all, |(_, [from_git, from_copy])| from_git == from_copy);
    v.p_all("both outcomes occur", [0, 1], |exit| all.iter().any(|(_, [report, _])| report[0] == *exit));
}

#[verdict::test]
fn an_edit_that_git_cannot_see_is_new(v: &Verdict) {
    let edits = [("a.csv", "n,x\n-7,\n2,_\n9,\n"), ("app/db/pool.py", "import app.web.page")];
    v.p_all("it fails", edits, |&(name, text)| {
        let project =
            FILES.iter().fold(Project::empty(), |project, (name, text)| project.with(name, padded(text)));
        let path = project.path().join(name);
        let backdate = || {
            std::fs::File::options()
                .write(true)
                .open(&path)?
                .set_modified(UNIX_EPOCH + Duration::from_secs(9))
        };
        backdate().unwrap();
        let project = committed(project.with("gnd.yaml", RULES)).with(name, padded(text));
        backdate().unwrap();
        git(&project, "config core.trustctime false");
        git(&project, "status --porcelain").is_empty() && project.run("check --baseline git:HEAD").exit == 1
    });
}
