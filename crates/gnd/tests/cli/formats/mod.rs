//! The formats of a report, and where they are written.

mod hostile;
mod limits;
mod outputs;
mod places;
mod snapshots;
mod terminal;

use serde_json::Value as Json;

use crate::project::Project;

pub(crate) const FORMATS: [&str; 9] =
    ["text", "json", "sarif", "junit", "github", "gitlab", "markdown", "html", "csv"];

/// Against `base`, one rule for each way that a rule can end.
fn shop() -> Project {
    let rules = "\
version: 1
facts:
  orders: { file: orders.csv, key: id }
  uses: uses.csv
  refunds: refunds.csv
rules:
  one_id: { in: orders, unique: id }
  priced: { in: orders, check: total > 0, remedy: Look the price up. }
  has_note: { in: orders, required: note, advisory: true }
  enough: { in: orders, aggregate: { check: count(*) > 9 } }
  no_loops: { in: uses, acyclic: true }
  layered: { in: uses, layers: [web, core, db] }
  no_tests: { in: uses, forbid: { from: web, to: tests } }
  refunded: { in: refunds, required: id }
";
    Project::empty()
        .with("gnd.yaml", rules)
        .with("orders.csv", "id,total,note\n1,-5,gift\n2,120,\n30,0,late\n4,free,none\n")
        .with("base/orders.csv", "id,total,note\n1,-5,gift\n2,120,paid\n5,-1,gone\n")
        .with("uses.csv", "from,to\nweb.a,core.a\ncore.a,db.a\ndb.a,core.b\ncore.b,core.a\n")
        .with("base/uses.csv", "from,to\nweb.a,core.a\ncore.a,db.a\ndb.a,core.b\n")
        .with("refunds.csv", "id\n")
        .with("base/refunds.csv", "id\n")
}

fn parsed(project: &Project, arguments: &str) -> Json {
    serde_json::from_str(&project.run(arguments).stdout).unwrap()
}

fn results(project: &Project, flags: &str) -> Vec<Json> {
    parsed(project, &format!("check --format sarif {flags}"))["runs"][0]["results"]
        .as_array()
        .unwrap()
        .clone()
}
