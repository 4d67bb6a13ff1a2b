//! `columns`: some columns exist, and are of their types.

use foldhash::{HashMap, HashSet};
use gnd_core::cell::column_key;
use gnd_core::words::listed;
use gnd_core::{ErrorCode, Pool, Table, Value};
use gnd_document::{Pairs, Spanned};
use gnd_engine::{Comparator, RowShape, Window};
use gnd_facts::{ColumnType, FactsRead, Form, Needs};

use super::{RuleBody, RuleKind};
use crate::rule_file::breaches::assignments;
use crate::rule_file::planner::{Claim, Planner};
use crate::rule_file::scope::{Field, RuleColumn, Scope};
use crate::rule_file::syntax::refuse_repeats;

const SUMMARY: [&str; 2] = ["column is not so", "columns are not so"];

pub(super) struct Columns {
    /// Each with its type. The field has the cells that are not of that.
    expected: Vec<(Field, ColumnType)>,
    is_exact: bool,
}

impl RuleKind for Columns {
    const KEY: &str = "columns";
    const SYNTAX: &str = "Each column that must exist, and its type.";
    const EXPLAINED: [&str; 2] = [
        "some columns exist, and are of their types: as the source declares them, or else by all their cells. `exact: true` forbids others",
        "`{ in: prices, columns: { sku: text, price: number } }`",
    ];
    const OPTIONS: &[&str] = &["exact"];
    type Written = Pairs<ColumnType>;

    fn declare(written: &Spanned<Self::Written>, scope: &mut Scope<'_, '_>) -> Option<Self> {
        let common = scope.common?;
        if let Some(filter) = &common.filter {
            return scope.error(
                ErrorCode::RulesKind,
                filter.span,
                "`where` means nothing for `columns`",
                "remove it",
            );
        } else if scope.spec().code().is_some() {
            let message = "the columns of an import graph are always the same";
            return scope.error(ErrorCode::RulesKind, written.span, message, "remove the rule");
        }
        refuse_repeats(written.0.iter().map(|(name, _)| (name.as_str(), name.span)), scope.context.errors);
        let mut expected = Vec::new();
        for (name, column_type) in &written.0 {
            let id = scope.context.facts[scope.facts].optional_column(name, name.span);
            let field = scope.unwritten_view(RuleColumn { join: None, id }, Form::Unlike(*column_type));
            expected.push((Field { name: name.value.clone(), ..field }, *column_type));
        }
        Some(Self { expected, is_exact: common.exact.as_ref().is_some_and(|exact| exact.value) })
    }
}

impl RuleBody for Columns {
    fn group_columns(&self) -> Option<&[Field]> {
        Some(&[])
    }

    fn plan(&self, planner: &mut Planner<'_>) -> Claim {
        let [subjects, by_header, by_cells] = [0, 4, 3].map(|width| planner.parameter(width));
        let mut first_misfits = Vec::new();
        for (at, (field, _)) in self.expected.iter().enumerate() {
            let cells = planner.plan.project(planner.rows, [field.at, planner.place()]);
            let misfits = planner.plan.present(cells, [0]);
            planner.offenders.push((misfits, 1));
            let ranked = planner.plan.window(misfits, [], Window::Rank);
            let first = planner.compared(ranked, Comparator::Equal, Value::count(1));
            first_misfits.push(planner.plan.append(first, Value::count(at)));
        }
        let first_misfits = planner.plan.union(4, first_misfits);
        let inputs = vec![(by_cells, vec![0, 1, 2]), (first_misfits, vec![3, 4, 5, 0])];
        let mistyped = planner.plan.join(inputs, vec![1, 2, 4, 3]);
        // Both have the column and its expected type, a place, what was found, and that again unless it is a cell.
        let both =
            [planner.plan.project(by_header, [0, 1, 2, 3, 3]), planner.plan.append(mistyped, Value::NULL)];
        let offending = planner.plan.union(5, both);
        planner.offending.push(offending);
        let key = ["column", "expected"].map(String::from);
        let phrase = assignments(&key).words(", found=").cell(3);
        let layout = planner.offence(offending, RowShape::Object(key.into()), phrase, SUMMARY, true);
        layout.shown = vec![("found".into(), 3)];
        // A known bad cell does not excuse the loss of its column.
        layout.known_by = vec![("column".into(), 0), ("expected".into(), 1), ("found".into(), 4)];
        layout.headings.push(("found".into(), 3));

        let types =
            self.expected.iter().map(|(field, expected)| format!("{}: {}", field.name, expected.word()));
        let only = if self.is_exact { "only " } else { "" };
        let statement = format!("{} must have {only}the columns {}", planner.spoken, listed(types, "and"));
        Claim {
            statement,
            subjects,
            without_subjects: "JSON without rows names no columns".into(),
            needs: Needs::Types,
        }
    }

    fn arguments(&self, read: &FactsRead, pool: &mut Pool) -> Vec<Table> {
        let Some(names) = &read.names else { return Vec::new() };
        let mut declared = HashMap::<&str, Vec<ColumnType>>::default();
        read.declared
            .iter()
            .for_each(|(key, column_type)| declared.entry(key).or_default().push(*column_type));
        let mut by_header = Vec::new();
        let mut by_cells = Vec::new();
        for (at, (field, expected)) in self.expected.iter().enumerate() {
            let [name, wanted] = [field.name.as_str(), expected.word()].map(|text| pool.text(text));
            let found = match declared.get(column_key(&field.name).as_str()) {
                _ if read.absent.contains(&field.column.id) => Some("missing"),
                Some(types) => types.iter().find(|it| !it.fits(*expected)).map(|it| spoken_type(*it)),
                None => {
                    by_cells.push([Value::count(at), name, wanted]);
                    None
                }
            };
            by_header.extend(found.map(|found| [name, wanted, Value::NULL, pool.text(found)]));
        }
        // To name a part of a struct is to expect the struct.
        let expected: HashSet<String> =
            self.expected.iter().map(|(field, _)| column_key(&field.name)).collect();
        let parents: HashSet<&str> = expected.iter().filter_map(|key| Some(key.split_once('.')?.0)).collect();
        let is_surplus =
            |name: &&String| !expected.contains(&column_key(name)) && !parents.contains(&*column_key(name));
        let surplus = Vec::from_iter(names.iter().filter(|_| self.is_exact).filter(is_surplus));
        let subjects = Table::new(Vec::new(), self.expected.len() + surplus.len());
        by_header.extend(
            surplus.iter().map(|name| [pool.text(name), Value::NULL, Value::NULL, pool.text("surplus")]),
        );
        vec![subjects, table_of(&by_header), table_of(&by_cells)]
    }
}

fn spoken_type(declared: ColumnType) -> &'static str {
    if declared == ColumnType::Any { "other" } else { declared.word() }
}

fn table_of<const WIDTH: usize>(rows: &[[Value; WIDTH]]) -> Table {
    let cells = |at| gnd_core::column(Vec::from_iter(rows.iter().map(|row: &[Value; WIDTH]| row[at])));
    Table::new((0..WIDTH).map(cells).collect(), rows.len())
}
