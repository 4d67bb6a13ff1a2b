//! From the parser's tree to the engine's, refusing what no row could make sense of.

use gnd_core::cell::{Decimal, Instant};
use gnd_core::words::quoted;
use gnd_core::{ErrorCode, Span};
use gnd_document::Spanned;
use gnd_engine::Comparator;
use gnd_engine::expression::{AggregateCall, CONCATENATION, Constant, Expression, Operator};
use gnd_facts::{CellType, Form};
use sqlparser::ast::{BinaryOperator as Op, Expr, Ident, InTarget, UnaryOperator, Value};

use super::mentions::Mention;
use super::parse::{BadSql, parse};
use crate::rule_file::scope::{Field, Scope};

const MAX_DEPTH: usize = 100;
/// `between` and `in` repeat their operand, so nesting them multiplies.
const MAX_NODES: usize = 200_000;

/// What an expression is known to give.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Sort {
    /// A cell or null, which takes its type from what it meets.
    Open,
    Truth,
    Number,
    Text,
    Date,
    Interval,
}

impl Sort {
    pub(super) fn spoken(self) -> &'static str {
        ["a cell", "a condition", "a number", "text", "a date", "an interval"][self as usize]
    }
}

pub(super) type Typed = (Expression, Sort);

pub(super) struct Translator<'t, 's, 'a> {
    pub(super) text: &'t Spanned<String>,
    pub(super) scope: &'t mut Scope<'s, 'a>,
    /// Outside the aggregate functions of a summary: the columns that it is `per`.
    pub(super) per: Option<&'t [Field]>,
    /// Each mention of a column of the rows. Until the whole is known, [`Expression::Column`] is a position here.
    pub(super) mentions: Vec<Mention>,
    pub(super) aggregates: Vec<(String, AggregateCall)>,
    depth: usize,
    pub(super) nodes: usize,
}

impl<'t, 's, 'a> Translator<'t, 's, 'a> {
    pub(super) fn new(
        text: &'t Spanned<String>,
        per: Option<&'t [Field]>,
        scope: &'t mut Scope<'s, 'a>,
    ) -> Self {
        Self { text, scope, per, mentions: Vec::new(), aggregates: Vec::new(), depth: 0, nodes: 0 }
    }

    pub(super) fn whole(&mut self) -> Option<Expression> {
        match parse(self.text) {
            Ok(tree) => self.of_sort(&tree, Sort::Truth),
            Err(BadSql(word, message, help)) => self.refuse(&word, message, help),
        }
    }

    /// Where `word` stands in the rule file, or else the whole expression.
    pub(super) fn span_of(&self, word: &str) -> Span {
        let whole = self.text.span;
        let is_part = |c: char| c.is_alphanumeric() || c == '_';
        let written = self.scope.context.text.get(whole.start..whole.end).unwrap_or_default();
        let stands_alone = |&(at, _): &(usize, &str)| {
            !written[..at].ends_with(is_part) && !written[at + word.len()..].starts_with(is_part)
        };
        let found = written.match_indices(word).find(stands_alone).filter(|_| !word.is_empty());
        found.map_or(whole, |(at, _)| (whole.start + at..whole.start + at + word.len()).into())
    }

    pub(super) fn refuse<T>(
        &mut self,
        word: &str,
        message: impl Into<String>,
        help: impl Into<String>,
    ) -> Option<T> {
        self.scope.error(ErrorCode::RulesExpression, self.span_of(word), message, help)
    }

    pub(super) fn of_sort(&mut self, tree: &Expr, wanted: Sort) -> Option<Expression> {
        match self.typed(tree)? {
            (mut expression, sort)
                if sort == wanted
                    || sort == Sort::Open
                    || matches!((sort, wanted), (Sort::Text, Sort::Number | Sort::Date)) =>
            {
                let form = if wanted == Sort::Truth { Form::Filled } else { Form::Measured };
                self.read_as(&mut expression, form);
                Some(expression)
            }
            (_, sort) => {
                let help = if wanted == Sort::Truth {
                    "compare it with something, as in `qty > 0`"
                } else {
                    "check the brackets and the arguments"
                };
                self.refuse("", format!("{} stands where {} is needed", sort.spoken(), wanted.spoken()), help)
            }
        }
    }

    pub(super) fn typed(&mut self, tree: &Expr) -> Option<Typed> {
        (self.depth, self.nodes) = (self.depth + 1, self.nodes + 1);
        if self.depth > MAX_DEPTH || self.nodes > MAX_NODES {
            let message = format!("this expression is more than {MAX_DEPTH} operators deep, or too large");
            return self.refuse("", message, "split it into several rules");
        }
        let typed = self.node(tree);
        self.depth -= 1;
        typed
    }

    fn node(&mut self, tree: &Expr) -> Option<Typed> {
        let not = |inner, negated: bool| if negated { Expression::Not(Box::new(inner)) } else { inner };
        let is_null = |inner| Expression::IsNull(Box::new(inner));
        let or_false = |inner| Expression::Coalesce(vec![inner, Expression::Literal(Constant::Truth(false))]);
        let condition = match tree {
            Expr::Nested(inner) => return self.typed(inner),
            Expr::Identifier(name) => return self.name(name),
            Expr::CompoundIdentifier(parts) => {
                return self.column(&parts.iter().map(|it| it.value.as_str()).collect::<Vec<_>>().join("."));
            }
            Expr::Value(constant) => return self.constant(&constant.value),
            Expr::Function(function) => return self.call(function),
            Expr::Cast { expr, data_type, format: None, .. } => return self.cast(expr, data_type),
            Expr::Extract { field, expr, .. } => {
                return self.extract(&field.to_string().to_lowercase(), expr);
            }
            Expr::Subquery(query) => return self.subquery(query),
            Expr::BinaryOp { left, op: Op::StringConcat, right } => {
                return self.scalar(&CONCATENATION, &[left, right]);
            }
            Expr::BinaryOp { left, op: op @ (Op::PGRegexMatch | Op::PGRegexNotMatch), right } => {
                let pattern = self.text_constant(right)?;
                not(self.matches(left, &pattern)?, *op == Op::PGRegexNotMatch)
            }
            Expr::Case { operand, conditions, else_result, .. } => {
                let mut branches = Vec::new();
                let mut sorts = Vec::new();
                for branch in conditions {
                    let test = match operand {
                        Some(operand) => self.comparison(operand, Comparator::Equal, &branch.condition)?,
                        None => self.of_sort(&branch.condition, Sort::Truth)?,
                    };
                    let (result, sort) = self.typed(&branch.result)?;
                    branches.push([test, result]);
                    sorts.push(sort);
                }
                let (otherwise, sort) = else_result
                    .as_ref()
                    .map_or(Some((Expression::Literal(Constant::Null), Sort::Open)), |it| self.typed(it))?;
                let choice = Expression::Case(branches, Box::new(otherwise));
                return Some((choice, common(sorts.into_iter().chain([sort]))));
            }
            Expr::UnaryOp { op: UnaryOperator::Not, expr } => not(self.of_sort(expr, Sort::Truth)?, true),
            Expr::UnaryOp { op: op @ (UnaryOperator::Minus | UnaryOperator::Plus), expr } => {
                return self.signed(expr, *op == UnaryOperator::Minus);
            }
            Expr::BinaryOp { op: op @ (Op::And | Op::Or), .. } => self.chain(tree, op)?,
            Expr::BinaryOp { left, op, right } => return self.binary(left, op, right),
            Expr::IsNull(inner) | Expr::IsNotNull(inner) => {
                not(is_null(self.typed(inner)?.0), matches!(tree, Expr::IsNotNull(_)))
            }
            Expr::IsTrue(inner) | Expr::IsNotTrue(inner) => not(
                or_false(not(not(self.of_sort(inner, Sort::Truth)?, true), true)),
                matches!(tree, Expr::IsNotTrue(_)),
            ),
            Expr::IsFalse(inner) | Expr::IsNotFalse(inner) => not(
                or_false(not(self.of_sort(inner, Sort::Truth)?, true)),
                matches!(tree, Expr::IsNotFalse(_)),
            ),
            Expr::IsDistinctFrom(left, right) | Expr::IsNotDistinctFrom(left, right) => {
                let both_null =
                    Expression::All(vec![is_null(self.typed(left)?.0), is_null(self.typed(right)?.0)]);
                let same =
                    Expression::Coalesce(vec![self.comparison(left, Comparator::Equal, right)?, both_null]);
                not(same, matches!(tree, Expr::IsDistinctFrom(..)))
            }
            Expr::Between { expr, negated, low, high } => {
                let above = self.comparison(expr, Comparator::AtLeast, low)?;
                let bounds = vec![above, self.comparison(expr, Comparator::AtMost, high)?];
                not(Expression::All(bounds), *negated)
            }
            Expr::In { expr, target: InTarget::List(items), negated, .. } => {
                not(self.among(expr, items)?, *negated)
            }
            Expr::Like { negated, any: false, expr, pattern, escape_char }
            | Expr::ILike { negated, any: false, expr, pattern, escape_char } => not(
                self.like(expr, pattern, escape_char.as_deref(), matches!(tree, Expr::ILike { .. }))?,
                *negated,
            ),
            _ => {
                let message = "this uses a part of SQL that rules do not have";
                return self.refuse(
                    "",
                    message,
                    "`gnd explain check` lists what they have; for the rest, give some facts a `query`",
                );
            }
        };
        Some((condition, Sort::Truth))
    }

    fn name(&mut self, name: &Ident) -> Option<Typed> {
        let now = self.scope.context.given.now;
        let instant = match name.value.to_lowercase().as_str() {
            "current_date" if name.quote_style.is_none() => now.day(),
            "current_timestamp" if name.quote_style.is_none() => now,
            _ => return self.column(&name.value),
        };
        Some(self.clock(instant))
    }

    pub(super) fn clock(&mut self, instant: Instant) -> Typed {
        self.scope.usage.reads_the_clock = true;
        (Expression::Literal(Constant::Instant(instant)), Sort::Date)
    }

    /// `written` starts with its colon.
    pub(super) fn variable(&mut self, written: &str) -> Option<Constant> {
        let name = written.trim_start_matches(':');
        match self.scope.context.vars.read(name, &mut self.scope.usage.window) {
            Ok(value) => Some(value.clone()),
            Err([message, help]) => self.refuse(name, message, help),
        }
    }

    fn column(&mut self, name: &str) -> Option<Typed> {
        let span = self.span_of(name);
        let column = self.scope.column(name, span);
        if let Some(per) = self.per {
            let Some(at) = per.iter().position(|grouped| grouped.column == column) else {
                let help = "put it in `min`, `max`, `sum`, `avg` or `count`, or in `per`";
                return self.refuse(name, format!("{} has many values in a group", quoted(name)), help);
            };
            return Some((Expression::Column(at), Sort::Open));
        }
        let is_text = self.scope.named(column).cell_type == Some(CellType::Text);
        let mention =
            Mention { name: name.into(), span, form: Form::Canonical, is_in_a_text_function: false };
        self.mentions.push(mention);
        let cell = Expression::Column(self.mentions.len() - 1);
        Some(if is_text { (Expression::Word(Box::new(cell)), Sort::Text) } else { (cell, Sort::Open) })
    }

    fn constant(&mut self, constant: &Value) -> Option<Typed> {
        let (literal, sort) = match constant {
            Value::Null => (Constant::Null, Sort::Open),
            Value::Placeholder(name) if name.starts_with(':') => match self.variable(name)? {
                truth @ Constant::Truth(_) => (truth, Sort::Truth),
                number @ Constant::Number(_) => (number, Sort::Number),
                instant @ Constant::Instant(_) => (instant, Sort::Date),
                text => (text, Sort::Text),
            },
            Value::Boolean(truth) => (Constant::Truth(*truth), Sort::Truth),
            Value::SingleQuotedString(text) => {
                let code = self.scope.spec().code();
                let text = code.map_or(text.as_str(), |code| (code.language.canonical)(text));
                (Constant::Text(text.into()), Sort::Text)
            }
            Value::Number(digits, false) if let Some(number) = Decimal::loose(digits) => {
                (Constant::Number(number), Sort::Number)
            }
            other => {
                let help = "write a decimal number, or text in 'single quotes'";
                return self.refuse(&other.to_string(), "rules have no such constant", help);
            }
        };
        Some((Expression::Literal(literal), sort))
    }

    fn signed(&mut self, operand: &Expr, is_negative: bool) -> Option<Typed> {
        let zero = Expression::Literal(Constant::Number(Decimal::Short(0.0)));
        let operator = if is_negative { Operator::Subtract } else { Operator::Add };
        let signed = match self.of_sort(operand, Sort::Number)? {
            Expression::Literal(Constant::Number(Decimal::Short(size))) if is_negative => {
                Expression::Literal(Constant::Number(Decimal::Short(0.0 - size)))
            }
            operand => Expression::Arithmetic(Box::new([zero, operand]), operator),
        };
        Some((signed, Sort::Number))
    }

    /// `a or b or c` leans to the left, and may be long.
    fn chain(&mut self, mut tree: &Expr, joint: &Op) -> Option<Expression> {
        let mut parts = Vec::new();
        while let Expr::BinaryOp { left, op, right } = tree
            && op == joint
        {
            parts.push(&**right);
            tree = left;
        }
        let in_order = [tree].into_iter().chain(parts.into_iter().rev());
        let parts = in_order.map(|part| self.of_sort(part, Sort::Truth)).collect::<Option<_>>()?;
        Some(if *joint == Op::And { Expression::All(parts) } else { Expression::Any(parts) })
    }

    fn binary(&mut self, left: &Expr, op: &Op, right: &Expr) -> Option<Typed> {
        use Comparator::*;
        let operators = [Op::Eq, Op::NotEq, Op::Lt, Op::LtEq, Op::Gt, Op::GtEq];
        let comparators = operators.into_iter().zip([Equal, Unequal, Less, AtMost, Greater, AtLeast]);
        if let Some((_, comparator)) = comparators.into_iter().find(|(known, _)| known == op) {
            if [left, right]
                .iter()
                .any(|side| matches!(side, Expr::Value(constant) if constant.value == Value::Null))
            {
                let message = "a comparison with null is never true or false";
                return self.refuse("", message, "write `is null` or `is not null`");
            }
            return Some((self.comparison(left, comparator, right)?, Sort::Truth));
        }
        let operator = match op {
            Op::Plus => Operator::Add,
            Op::Minus => Operator::Subtract,
            Op::Multiply => Operator::Multiply,
            Op::Divide => Operator::Divide,
            Op::Modulo => Operator::Remainder,
            _ => {
                let help = if op.to_string().ends_with("~*") {
                    "start the pattern with `(?i)`, and use `~`"
                } else {
                    "`gnd explain check` lists those that they have; for the rest, give some facts a `query`"
                };
                return self.refuse(&op.to_string(), format!("rules have no operator `{op}`"), help);
            }
        };
        let (mut left, one) = self.typed(left)?;
        let (mut right, other) = self.typed(right)?;
        self.read_as(&mut left, Form::Measured);
        self.read_as(&mut right, Form::Measured);
        let sort = match (operator, one, other) {
            (
                Operator::Add | Operator::Subtract,
                Sort::Open | Sort::Text,
                Sort::Open | Sort::Text | Sort::Number,
            )
            | (Operator::Add, Sort::Number, Sort::Open)
            | (Operator::Subtract, Sort::Date, Sort::Open | Sort::Text) => Sort::Open,
            (_, Sort::Open | Sort::Number | Sort::Text, Sort::Open | Sort::Number | Sort::Text)
            | (Operator::Subtract, Sort::Date | Sort::Open | Sort::Text, Sort::Date) => Sort::Number,
            (
                Operator::Add | Operator::Subtract,
                Sort::Date | Sort::Open | Sort::Text,
                Sort::Interval | Sort::Number,
            )
            | (Operator::Add, Sort::Interval | Sort::Number | Sort::Open, Sort::Date | Sort::Open)
            | (Operator::Add, Sort::Date, Sort::Open) => Sort::Date,
            _ => {
                let message = format!("`{op}` does not work on {} and {}", one.spoken(), other.spoken());
                return self.refuse("", message, "check the brackets");
            }
        };
        Some((Expression::Arithmetic(Box::new([left, right]), operator), sort))
    }
}

/// The sort that all have, if they agree.
pub(super) fn common(mut sorts: impl Iterator<Item = Sort>) -> Sort {
    sorts.next().filter(|&first| sorts.all(|sort| sort == first)).unwrap_or(Sort::Open)
}
