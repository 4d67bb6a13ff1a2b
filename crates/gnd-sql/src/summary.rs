//! The aggregates of groups. The engine computes and tests them, and sends those of the groups that may fail.

use gnd_core::cell::Decimal;
use gnd_core::{Pool, Table as Rows, Value};
use gnd_engine::expression::{
    AggregateCall, Constant, DEVIATION, Expression, Formula, Operator, single_value,
};
use gnd_engine::{Answer, Fold, Op, Relation, summarise};
use gnd_facts::{CellType, FactsSpec, Form, Needs, Pushdown};
use gnd_sources::tables::Sent;

use crate::cell::Cell;
use crate::column::DbType;
use crate::formula::{Class, Compiler, Operand};
use crate::logic::{Compiled, Inexact, Logic, unsupported, when};
use crate::portable::Cells;
use crate::readings::{Fraction, Readings, SqlNumber, SqlTime};
use crate::selection::{Selection, Selector};
use crate::shapes::TextShape;
use crate::table::{DbTable, Last, OWN, Query};

const COUNT_DIGITS: u32 = 15;

/// Its rows are the keys and the parts of the aggregates; whether the group may fail; and a number of rows. All groups that
/// do not fail come as one row, whose number is that of their subjects.
/// If the engine cannot test the groups, they all come, each with only its number of rows after the aggregates.
pub(crate) struct Summary {
    pub(crate) relation: Relation,
    pub(crate) query: Query,
    /// Facts with a column for each of the query's.
    pub(crate) spec: FactsSpec,
    pub(crate) recheck: Logic,
    keys: usize,
    is_tested: bool,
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
    /// If it `is_a_value`, its test is what a subquery selects.
    pub(crate) fn new(
        selector: &Selector<'_, '_>,
        table: &DbTable<'_>,
        relation: Relation,
        is_a_value: bool,
    ) -> Compiled<Self> {
        let Op::Summarise { input, per, aggregates, test } = selector.plan.op(relation) else {
            return unsupported("its plan has no SQL");
        };
        let rows = selector.one(*input)?;
        let mut operands = Vec::new();
        let mut keys = Vec::new();
        let has_sums = aggregates.iter().any(|aggregate| matches!(aggregate.fold, Fold::Sum | Fold::Average));
        let mut builder = GroupQuery { table, selection: rows.clone(), has_sums, columns: Vec::new() };
        for &column in per {
            let cell = selector.cell(&rows, column)?;
            keys.push(cell.sql.clone());
            operands.push(Some(Operand::Cell(builder.cell(table.key(&cell), &cell))));
        }
        let cells = |column| selector.cell(&rows, column);
        let operand = |column| cells(column).map(Operand::Cell);
        let compiler = table.readings().map(|readings| Compiler::new(readings, &operand));
        let mut again = Vec::new();
        let mut condition = test.expression.clone();
        for aggregate in aggregates {
            let (operand, aggregate) = match &compiler {
                _ if aggregate.fold == Fold::Given => {
                    substitute(&mut condition, operands.len(), &aggregate.of);
                    (Some(Operand::Number(SqlNumber::constant(0).into())), aggregate.clone())
                }
                Ok(compiler) => builder.aggregate(aggregate, compiler)?,
                Err(_) => (None, builder.portable(aggregate, &cells)?),
            };
            operands.push(operand);
            again.push(aggregate);
        }
        let operands = operands.into_iter().collect::<Option<Vec<_>>>().filter(|_| !is_a_value);
        let tested = |operands: Vec<Operand>| {
            Compiler::new(table.readings()?, &|column| Ok(operands[column].clone())).truth(&condition)
        };
        let outcome = operands.map(tested).transpose()?;
        let is_tested = outcome.is_some();
        let (query, spec) = builder.finish(&keys, outcome);
        let recheck = builder.selection.recheck;
        Ok(Self {
            relation,
            query,
            spec,
            recheck,
            keys: per.len(),
            is_tested,
            aggregates: again,
            test: test.clone(),
        })
    }

    /// Adds to `answer` what the `rows` of the query say.
    pub(crate) fn answer(&self, plan: &Pushdown, mut answer: Answer, rows: &Rows, pool: &Pool) -> Answer {
        let last = self.query.sent.len() - 1;
        let size = |row| rows.cell(row, last).as_f64().unwrap_or(0.0) as usize;
        let may_fail = |&row: &usize| !self.is_tested || rows.cell(row, last - 1) == Value::TRUE;
        let (suspects, others): (Vec<usize>, Vec<usize>) =
            (0..rows.len()).filter(|&row| size(row) > 0).partition(may_fail);
        let picked = |column: &gnd_core::Column| {
            gnd_core::column(suspects.iter().map(|&row| column[row]).collect::<Vec<_>>())
        };
        let groups = Rows::new(rows.columns().iter().map(picked).collect(), suspects.len());
        if let (Needs::Value(_), Op::Summarise { aggregates, .. }) = (plan.needs, plan.plan.op(self.relation))
        {
            // Of no rows, a count is zero, and a sum of counts is null.
            let aggregates = if groups.is_empty() { aggregates } else { &self.aggregates };
            answer.value = Some(single_value(&groups, aggregates, &self.test, pool));
            return answer;
        }
        let summary = summarise(&groups, &Vec::from_iter(0..self.keys), &self.aggregates, &self.test, pool);
        let rows_unless = |outcomes: &[Value]| {
            let groups = (0..summary.len())
                .filter(|&group| !outcomes.contains(&summary.cell(group, summary.width() - 1)));
            groups.map(|group| size(suspects[group])).sum::<usize>()
        };
        let subjects = rows_unless(&[Value::NULL]) + others.into_iter().map(size).sum::<usize>();
        if let Some(&offending) = plan.offending.last() {
            answer = answer.with_count(offending, rows_unless(&[Value::NULL, Value::TRUE]));
        }
        answer.with_count(plan.subjects, subjects).with_rows(self.relation, summary)
    }
}

/// Puts `value` in the place of a column.
fn substitute(expression: &mut Expression, column: usize, value: &Expression) {
    match expression {
        Expression::Column(at) if *at == column => *expression = value.clone(),
        _ => expression.parts_mut().into_iter().for_each(|part| substitute(part, column, value)),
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

    fn portable(&mut self, call: &AggregateCall, cells: Cells<'_>) -> Compiled<AggregateCall> {
        let of = Expression::Column(self.columns.len());
        let (value, kind) = crate::portable::aggregate(self.table.dialect, call, cells)?;
        self.column(value, kind, false);
        Ok(AggregateCall {
            fold: if call.fold == Fold::Count { Fold::Sum } else { call.fold },
            is_distinct: false,
            of,
        })
    }

    /// What the test reads, if SQL can compute that exactly, and what gives the aggregate again from the columns that are sent.
    fn aggregate(
        &mut self,
        AggregateCall { fold, is_distinct, of }: &AggregateCall,
        compiler: &Compiler<'_>,
    ) -> Compiled<(Option<Operand>, AggregateCall)> {
        let readings = self.table.readings()?;
        let at = self.columns.len();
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
            (Fold::Given, _) => return unsupported("a subquery is no aggregate"),
            (Fold::Median | Fold::Deviation, _) if *is_distinct => {
                return unsupported("it orders or squares distinct values");
            }
            (Fold::Median, _) if !readings.dialect.has_percentiles() => {
                return unsupported("the engine has no exact median");
            }
            (Fold::Median, _) => {
                let term = compiler.number(of)?.plain("orders")?;
                let [lower, upper] = ["", " DESC"].map(|order| {
                    let middle = term
                        .value
                        .clone()
                        .map(|value| format!("percentile_disc(0.5) WITHIN GROUP (ORDER BY {value}{order})"));
                    self.term(SqlNumber { value: middle, ..term.clone() }).into()
                });
                let median =
                    Fraction { under: Some(SqlNumber::constant(2)), ..readings.plus(lower, '+', upper)? };
                let sum =
                    Expression::Arithmetic(Box::new([at, at + 1].map(Expression::Column)), Operator::Add);
                let half = Expression::Arithmetic(
                    Box::new([sum, Expression::Literal(Constant::Number(Decimal::Short(2.0)))]),
                    Operator::Divide,
                );
                return Ok((Some(Operand::Number(median)), again(Fold::Sum, half)));
            }
            (Fold::Deviation, _) => {
                let term = compiler.number(of)?.plain("squares")?;
                let square = readings.times(term.clone().into(), term.clone().into())?.top;
                self.count(term.value.clone(), "");
                self.term(readings.total(term, "")?);
                self.term(readings.total(square, "")?);
                return Ok((
                    None,
                    again(
                        Fold::Sum,
                        Expression::Call(&DEVIATION, (at..at + 3).map(Expression::Column).collect()),
                    ),
                ));
            }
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
                return Ok((Some(Operand::Number(Fraction { top, under })), again(Fold::Sum, quotient)));
            }
            (Fold::Min | Fold::Max, _) => {
                let extreme =
                    |value: &str| format!("{}({value})", if *fold == Fold::Min { "min" } else { "max" });
                match (compiler.cell(of)?, &compiler.classes(of)?[..]) {
                    (Some(cell), _) => {
                        let operand = self.extreme(&cell, extreme, readings)?;
                        return Ok((Some(operand), again(*fold, Expression::Column(at))));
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
                    (
                        None,
                        [
                            Class::Instant
                            | Class::Cell { kind: DbType::Date | DbType::Time { .. }, is_verbatim: false },
                        ],
                    ) => {
                        let SqlTime { value, is_day } = compiler.instant(of)?;
                        let name = self.column(
                            value.map(extreme),
                            if is_day { DbType::Date } else { DbType::Time { is_zoned: false } },
                            false,
                        );
                        return Ok((
                            Some(Operand::Instant(SqlTime { value: Inexact::sure(name), is_day })),
                            again(*fold, Expression::Column(at)),
                        ));
                    }
                    _ => return unsupported("it takes the least or the greatest of computed texts"),
                }
            }
        };
        Ok((Some(Operand::Number(number)), again(Fold::Sum, Expression::Column(at))))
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

    /// Every group.
    fn untested(&self, rows: &str) -> (String, Vec<Sent>) {
        let (list, sent): (Vec<String>, _) =
            self.columns.iter().map(|(sql, kind, _)| self.table.sendable(sql.clone(), *kind)).unzip();
        (format!("SELECT {}, count(*) FROM {rows}", list.join(", ")), sent)
    }

    fn tested(&self, rows: &str, outcome: Inexact) -> (String, Vec<Sent>) {
        let named = self.columns.iter().enumerate().map(|(at, column)| format!("{} AS c{at}, ", column.0));
        let groups = format!("SELECT {}count(*) AS size FROM {rows}", named.collect::<String>());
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
        sent.push(Sent::Truth);
        (format!("SELECT {}, suspect, sum(size) {rows}", list.join(", ")), sent)
    }

    fn finish(&self, keys: &[String], outcome: Option<Inexact>) -> (Query, FactsSpec) {
        let grouping = if keys.is_empty() { String::new() } else { format!(" GROUP BY {}", keys.join(", ")) };
        let rows = format!("{}{}{grouping}", self.table.called(OWN), self.selection.chosen().clause());
        let (sql, mut sent) =
            outcome.map_or_else(|| self.untested(&rows), |outcome| self.tested(&rows, outcome));
        sent.push(Sent::Decimal);
        let mut spec =
            FactsSpec::default().showing(&Vec::from_iter((0..sent.len()).map(|at| format!("c{at}"))));
        // A sum of decimals may have the digits of a double, and stays exact in this form.
        spec.views[keys.len()..].iter_mut().for_each(|view| view.form = Form::Ordered);
        for (column, (.., is_verbatim)) in spec.columns.iter_mut().zip(&self.columns) {
            column.cell_type = is_verbatim.then_some(CellType::Text);
        }
        (Query { sql, sent, last: Last::Nothing, rest: String::new() }, spec)
    }
}
