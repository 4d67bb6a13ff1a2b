//! Six rules over generated orders and customers, by gnd, DuckDB and Polars, and how gnd's cost grows.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::ensure;
use serde_json::{Value as Json, json};

use super::measure::{check, measure};
use super::peers::{self, script};
use super::table::{self, Bar};

pub(super) const ROWS: usize = 5_000_000;
const ROUNDS: usize = 5;
const WIDE_COLUMNS: usize = 500;

pub(super) fn save(folder: PathBuf, rows: usize, seed: usize) -> anyhow::Result<PathBuf> {
    std::fs::create_dir_all(&folder)?;
    peers::succeed(script("orders")?.arg("save").arg(&folder).args([rows, seed].map(|it| it.to_string())))?;
    Ok(folder)
}

fn single_row_rules() -> Json {
    json!({
        "has_status": { "in": "orders", "required": "status" },
        "amount": { "in": "orders", "check": "amount between 0 and 10000" },
        "in_order": { "in": "orders", "check": "shipped >= placed" },
    })
}

pub(super) fn all_rules() -> Json {
    let mut rules = single_row_rules();
    rules["order_key"] = json!({ "in": "orders", "unique": "id" });
    rules["customer_key"] = json!({ "in": "customers", "unique": "id" });
    rules["buyer"] = json!({ "in": "orders", "references": { "customer": "customers.id" } });
    rules
}

pub(super) fn rule_file(scratch: &Path, name: &str, orders: &str, rules: Json) -> anyhow::Result<PathBuf> {
    let mut facts = json!({ "orders": { "file": orders, "key": "id" } });
    if rules.get("buyer").is_some() {
        facts["customers"] = json!(orders.replace("orders", "customers"));
    }
    let path = scratch.join(format!("{name}-{orders}.json"));
    std::fs::write(&path, json!({ "version": 1, "facts": facts, "rules": rules }).to_string())?;
    Ok(path)
}

pub(super) fn run(gnd: &Path, scratch: &Path) -> anyhow::Result<()> {
    let (head, base) = (save(scratch.join("head"), ROWS, 1)?, save(scratch.join("base"), ROWS, 2)?);
    let tenth = save(scratch.join("tenth"), ROWS / 10, 1)?;
    for (format, speed) in [("csv", 5.0), ("parquet", 4.5)] {
        let orders = format!("orders.{format}");
        let rules = rule_file(scratch, "all", &orders, all_rules())?;
        let mut duckdb = script("orders")?;
        duckdb.arg("check").arg(&head).arg(format);
        let mut polars = script("polars_orders")?;
        polars.arg(&head).arg(format);
        let mut compared = check(gnd, &rules, &head);
        compared.arg("--baseline").arg(&base);
        let small = check(gnd, &rules, &tenth);
        let commands = [(check(gnd, &rules, &head), 1), (duckdb, 1), (polars, 1), (compared, 1), (small, 3)];
        let [ours, theirs, polars, compared, small] = measure(commands, ROUNDS, scratch)?;
        ours.agrees_with(&theirs)?;
        ours.agrees_with(&polars)?;
        let keys = ["new", "standing"].map(|sort| compared.output["baseline"][sort].as_u64().unwrap_or(0));
        ensure!(
            keys.iter().all(|&count| count > 0) && compared.offending_rows() == ours.offending_rows(),
            "with a base: {keys:?}"
        );
        table::row(&format!("5 million orders, {format}"), &ours, "DuckDB", &theirs, Bar::ahead(speed, 0.5));
        table::row("  the same", &ours, "Polars", &polars, Bar::ahead(speed, 1.0));
        table::row("  with a baseline", &compared, "without", &ours, Bar::within(2.5, 2.0));
        table::row("  ten times the rows", &ours, "500,000", &small, Bar::within(12.0, 12.0));

        let rules = rule_file(scratch, "single", &orders, single_row_rules())?;
        let [large, small] =
            measure([&head, &tenth].map(|folder| (check(gnd, &rules, folder), 1)), ROUNDS, scratch)?;
        ensure!(
            large.offending_rows()["amount"] == theirs.output["amount"],
            "alone, a rule found other rows"
        );
        table::row("  only single-row rules", &large, "500,000", &small, Bar::within(12.0, 1.5));
    }
    Ok(())
}

/// Tables that are hard on a hash table, on a reader and on a report.
pub(super) fn odd_shapes(gnd: &Path, scratch: &Path) -> anyhow::Result<()> {
    let folders = [ROWS, ROWS / 10].map(|rows| scratch.join(rows.to_string()));
    for (folder, rows) in folders.iter().zip([ROWS, ROWS / 10]) {
        std::fs::create_dir_all(folder)?;
        peers::succeed(script("orders")?.arg("save-odd").arg(folder).arg(rows.to_string()))?;
    }
    let columns: Vec<String> = (0..WIDE_COLUMNS).map(|at| format!("c{at}")).collect();
    for (name, file, rule, finding) in [
        (
            "half the rows share a key",
            "skewed.csv",
            json!({ "in": "orders", "unique": "id" }),
            "but 2,500,000 rows do",
        ),
        (
            "every row fails",
            "failing.csv",
            json!({ "in": "orders", "check": "amount > 0" }),
            "but 5,000,000 do not",
        ),
        (
            "500 columns, 50,000 rows",
            "wide.csv",
            json!({ "in": "orders", "required": columns }),
            "but 5,000 cells",
        ),
    ] {
        let rules = rule_file(scratch, "odd", file, json!({ "odd": rule }))?;
        let as_text = |folder: &PathBuf| {
            let mut command = Command::new(gnd);
            command.arg("check").args([&rules, folder]).args(["--output", "json=/dev/null"]);
            (command, 1)
        };
        let [large, small] = measure(folders.each_ref().map(as_text), 3, scratch)?;
        ensure!(large.printed.contains(finding), "gnd printed {}", large.printed);
        table::row(name, &large, "a tenth", &small, Bar::within(12.0, 12.0));
    }
    Ok(())
}
