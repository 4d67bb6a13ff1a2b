//! The aggregates of groups. The engine computes and tests them, and sends those of the groups that may fail.

use gnd_core::{Pool, Table as Rows, Value};
use gnd_engine::expression::{AggregateCall, Expression, Formula, Operator};
use gnd_engine::{Fold, Op, Relation, summarise};
use gnd_facts::{CellType, FactsSpec, Form};
use gnd_sources::tables::Sent;

use crate::cell::Cell;
use crate::column::DbType;
use crate::formula::{Class, Compiler, Operand};
use crate::logic::{Compiled, Inexact, Logic, unsupported, when};
use crate::readings::{Fraction, Readings, SqlNumber, SqlTime};
use crate::selection::{Selection, Selector};
use crate::shapes::TextShape;
use crate::table::{DbTable, Last, OWN, Query};

const COUNT_DIGITS: u32 = 15;

/// Its rows are the keys and the parts of the aggregates; whether the group may fail; and a number of rows. All groups that
/// do not fail come as one row, whose number is that of their subjects.
pub(crate) struct Summary {
    pub(crate) relation: Relation,
    pub(crate) query: Query,
    /// Facts with a column for each of the query's.
    pub(crate) spec: FactsSpec,
    pub(crate) recheck: Logic,
    keys: usize,
    /// The rule's aggregates, over the one row that each group comes as.
    aggregates: Vec<AggregateCall>,
    test: Formula,
}

struct GroupQuery<'b, 'a> {
    table: &'b DbTable<'a>,
    selection: Selection,
    /// Whether some aggregate adds up, and so is another number beside a double.
    has_sums: bool,
    /// Each with its kind, and whether it keeps its spelling.
    columns: Vec<(String, DbType, bool)>,
}

impl Summary {
    pub(crate) fn new(
        selector: &Selector<'_, '_>,
        table: &DbTable<'_>,
        relation: Relation,
    ) -> Compiled<Self> {
        let Op::Summarise { input, per, aggregates, test } = selector.plan.op(relation) else {
            return unsupported("its plan has no SQL");
        };
        let (rows, mut operands, mut keys) = (selector.one(*input)?, Vec::new(), Vec::new());
        let has_sums = aggregates.iter().any(|aggregate| matches!(aggregate.fold, Fold::Sum | Fold::Average));
        let mut builder = GroupQuery { table, selection: rows.clone(), has_sums, columns: Vec::new() };
        for &column in per {
            let cell = selector.cell(&rows, column)?;
            keys.push(cell.sql.clone());
            operands.push(Operand::Cell(builder.cell(table.readings.key(&cell), &cell)));
        }
        let cell = |column| selector.cell(&rows, column).map(Operand::Cell);
        let (compiler, mut again) = (Compiler::new(table.readings, &cell), Vec::new());
        for aggregate in aggregates {
            let (operand, aggregate) = builder.aggregate(aggregate, &compiler)?;
            operands.push(operand);
            again.push(aggregate);
        }
        let operand = |column: usize| Ok(operands[column].clone());
        let outcome = Compiler::new(table.readings, &operand).truth(&test.expression)?;
        let (query, spec) = builder.finish(&keys, outcome);
        let recheck = builder.selection.recheck;
        Ok(Self { relation, query, spec, recheck, keys: per.len(), aggregates: again, test: test.clone() })
    }

    /// From the query's rows: the summary of the groups that may fail, and how many subjects all groups have.
    pub(crate) fn judge(&self, rows: &Rows, pool: &Pool) -> (Rows, usize) {
        let [may_fail, size] = [2, 1].map(|back| self.query.sent.len() - back);
        let size = |row| rows.cell(row, size).as_f64().unwrap_or(0.0) as usize;
        let (suspects, others): (Vec<usize>, Vec<usize>) =
            (0..rows.len()).partition(|&row| rows.cell(row, may_fail) == Value::TRUE);
        let picked = |column: &gnd_core::Column| {
            gnd_core::column(suspects.iter().map(|&row| column[row]).collect::<Vec<_>>())
        };
        let groups = Rows::new(rows.columns().iter().map(picked).collect(), suspects.len());
        let summary = summarise(&groups, &Vec::from_iter(0..self.keys), &self.aggregates, &self.test, pool);
        let decided =
            (0..summary.len()).filter(|&group| summary.cell(group, summary.width() - 1) != Value::NULL);
        let subjects = decided.map(|group| suspects[group]).chain(others).map(size).sum();
        (summary, subjects)
    }
}

impl GroupQuery<'_, '_> {
    /// Returns its name among the groups.
    fn column(&mut self, value: Inexact, kind: DbType, is_verbatim: bool) -> String {
        self.selection.add_recheck(value.recheck);
        self.columns.push((value.sql, kind, is_verbatim));
        format!("c{}", self.columns.len() - 1)
    }

    fn cell(&mut self, value: Inexact, like: &Cell) -> Cell {
        Cell {
            is_verbatim: like.is_verbatim,
            ..Cell::new(self.column(value, like.kind, like.is_verbatim), like.kind)
        }
    }

    fn term(&mut self, term: SqlNumber) -> SqlNumber {
        let name = self.column(term.value, DbType::Decimal { digits: term.digits, has_nan: false }, false);
        SqlNumber { value: Inexact::sure(name), ..term }
    }

    fn count(&mut self, of: Inexact, quantifier: &str) -> SqlNumber {
        self.term(SqlNumber::integer(of.map(|of| format!("count({quantifier}{of})")), COUNT_DIGITS))
    }

    /// What the test reads, and what gives the aggregate again from the columns that are sent.
    fn aggregate(
        &mut self,
        AggregateCall { fold, is_distinct, of }: &AggregateCall,
        compiler: &Compiler<'_>,
    ) -> Compiled<(Operand, AggregateCall)> {
        let (readings, at) = (self.table.readings, self.columns.len());
        let again = |fold, of| AggregateCall { fold, is_distinct: false, of };
        let quantifier = if *is_distinct { "DISTINCT " } else { "" };
        let cell = compiler.cell(if let Expression::Word(inner) = of { inner } else { of })?;
        let number: Fraction = match (fold, &cell) {
            (Fold::Count, _) if !is_distinct => self
                .count(compiler.is_null(of)?.map(|is_null| format!("CASE WHEN NOT {is_null} THEN 1 END")), "")
                .into(),
            (Fold::Count, Some(cell)) => {
                self.count(cell.value().rechecked_if(readings.key(cell).recheck), quantifier).into()
            }
            (Fold::Count, None) => self.count(readings.spelling(compiler.text(of)?), quantifier).into(),
            (Fold::Sum | Fold::Average, _)
                if *is_distinct && !cell.as_ref().is_some_and(|cell| cell.kind.is_number()) =>
            {
                return unsupported("it adds up distinct values that are no column of numbers");
            }
            (Fold::Sum, _) => {
                self.term(readings.total(compiler.number(of)?.plain("adds up")?, quantifier)?).into()
            }
            (Fold::Average, _) => {
                let term = compiler.number(of)?.plain("averages")?;
                let top = self.term(readings.total(term.clone(), quantifier)?);
                let under = Some(self.count(term.value, quantifier));
                let quotient =
                    Expression::Arithmetic(Box::new([at, at + 1].map(Expression::Column)), Operator::Divide);
                return Ok((Operand::Number(Fraction { top, under }), again(Fold::Sum, quotient)));
            }
            (Fold::Min | Fold::Max, _) => {
                let extreme =
                    |value: &str| format!("{}({value})", if *fold == Fold::Min { "min" } else { "max" });
                match (compiler.cell(of)?, &compiler.classes(of)?[..]) {
                    (Some(cell), _) => {
                        let operand = self.extreme(&cell, extreme, readings)?;
                        return Ok((operand, again(*fold, Expression::Column(at))));
                    }
                    (None, classes)
                        if classes.iter().all(|class| {
                            matches!(class, Class::Number)
                                || matches!(class, Class::Cell { kind, .. } if kind.is_number())
                        }) =>
                    {
                        let term = compiler.number(of)?.plain("orders")?;
                        self.term(SqlNumber { value: term.value.map(extreme), ..term }).into()
                    }
                    _ => return unsupported("it takes the least or the greatest of computed dates or texts"),
                }
            }
        };
        Ok((Operand::Number(number), again(Fold::Sum, Expression::Column(at))))
    }

    fn extreme(
        &mut self,
        cell: &Cell,
        extreme: impl Fn(&str) -> String,
        readings: Readings,
    ) -> Compiled<Operand> {
        let value = cell.value();
        Ok(match cell.kind {
            kind if kind.is_number() => {
                let recheck = match self.has_sums {
                    true => readings.number_of_cell(cell)?.top.value.recheck,
                    false => readings.infinite(cell),
                };
                let least = self.cell(value.rechecked_if(recheck).map(extreme), cell);
                Operand::Number(readings.number_of_cell(&least)?)
            }
            kind if kind.is_instant() => {
                let extreme = value.rechecked_if(readings.instant_of_cell(cell)?.value.recheck).map(extreme);
                let least = self.cell(extreme, cell);
                let SqlTime { value, is_day } = readings.instant_of_cell(&least)?;
                Operand::Instant(SqlTime { value: Inexact::sure(value.sql), is_day })
            }
            DbType::Text => {
                let is_more = [TextShape::QuantityLike, TextShape::Respelt]
                    .map(|shape| when!("{}", readings.has_shape(&value.sql, shape)));
                let ordered = readings.by_code_points(value.rechecked_if(Logic::any(is_more))).map(extreme);
                Operand::Cell(self.cell(ordered, cell))
            }
            _ => return unsupported("it takes the least or the greatest of truth values or UUIDs"),
        })
    }

    fn finish(&self, keys: &[String], outcome: Inexact) -> (Query, FactsSpec) {
        let named = self.columns.iter().enumerate().map(|(at, column)| format!("{} AS c{at}, ", column.0));
        let group_by = format!(" GROUP BY {}", keys.join(", "));
        let grouping = if keys.is_empty() { " HAVING count(*) > 0" } else { &group_by };
        let (from, filter) = (self.table.called(OWN), self.selection.chosen().clause());
        let groups =
            format!("SELECT {}count(*) AS size FROM {from}{filter}{grouping}", named.collect::<String>());
        let may_fail = outcome.recheck.or(when!("NOT {}", outcome.sql));
        let tested = format!(
            "SELECT *, coalesce({may_fail}, false) AS suspect, {} IS NOT NULL AS decided FROM ({groups}) AS g",
            outcome.sql
        );
        let shown = |(at, column): (usize, &(String, DbType, bool))| {
            self.table.sendable(format!("CASE WHEN suspect THEN c{at} END"), column.1)
        };
        let (list, mut sent): (Vec<String>, Vec<Sent>) = self.columns.iter().enumerate().map(shown).unzip();
        let positions: Vec<String> = (1..=list.len() + 1).map(|at| at.to_string()).collect();
        let rows = format!("FROM ({tested}) AS g WHERE suspect OR decided GROUP BY {}", positions.join(", "));
        let sql = format!("SELECT {}, suspect, sum(size) {rows}", list.join(", "));
        sent.extend([Sent::Truth, Sent::Decimal]);
        let mut spec =
            FactsSpec::default().showing(&Vec::from_iter((0..sent.len()).map(|at| format!("c{at}"))));
        // A sum of decimals may have the digits of a double, and stays exact in this form.
        spec.views[keys.len()..].iter_mut().for_each(|view| view.form = Form::Ordered);
        for (column, (.., is_verbatim)) in spec.columns.iter_mut().zip(&self.columns) {
            column.cell_type = is_verbatim.then_some(CellType::Text);
        }
        (Query { sql, sent, last: Last::Nothing }, spec)
    }
}
