//! Functions, aggregates and patterns.

use gnd_core::cell::{Decimal, Instant};
use gnd_core::words::quoted;
use gnd_engine::expression::{
    AggregateCall, Constant, Expression, FUNCTIONS, Gives, Parameter, ScalarFunction,
};
use gnd_engine::{Comparator, Fold};
use gnd_facts::Form;
use regex::Regex;
use sqlparser::ast::{
    DuplicateTreatment, Expr, Function, FunctionArg, FunctionArgExpr, FunctionArguments, Value,
};

use super::translate::{Sort, Translator, Typed, common};

/// These are no rows of [`FUNCTIONS`]: they have a syntax of their own, take null, or work on a constant once.
const SPECIAL_FORMS: [&str; 8] =
    ["coalesce", "nullif", "greatest", "least", "regexp_like", "cast", "extract", "now"];
const FOLDS: [(&str, Fold); 7] = [
    ("count", Fold::Count),
    ("sum", Fold::Sum),
    ("avg", Fold::Average),
    ("min", Fold::Min),
    ("max", Fold::Max),
    ("median", Fold::Median),
    ("stddev", Fold::Deviation),
];
const MAX_CONSTANT: f64 = 1000.0;

/// The functions that work on one row.
pub(super) fn scalar_names() -> impl Iterator<Item = &'static str> {
    FUNCTIONS.iter().map(|function| function.name).chain(SPECIAL_FORMS)
}

pub(super) fn function_names() -> Vec<&'static str> {
    scalar_names().chain(FOLDS.map(|(name, _)| name)).collect()
}

impl Translator<'_, '_, '_> {
    pub(super) fn call(&mut self, function: &Function) -> Option<Typed> {
        let name = function.name.to_string().to_lowercase();
        let FunctionArguments::List(list) = &function.args else { return self.misused(&name) };
        // `None` is a `*`.
        let argument = |argument| match argument {
            &FunctionArg::Unnamed(FunctionArgExpr::Expr(ref tree)) => Some(Some(tree)),
            FunctionArg::Unnamed(FunctionArgExpr::Wildcard) => Some(None),
            _ => None,
        };
        let Some(arguments) = list.args.iter().map(argument).collect::<Option<Vec<_>>>() else {
            return self.misused(&name);
        };
        let is_distinct = list.duplicate_treatment == Some(DuplicateTreatment::Distinct);
        if let Some(&(_, fold)) = FOLDS.iter().find(|(known, _)| *known == name) {
            return match arguments[..] {
                [of] if of.is_some() || fold == Fold::Count && !is_distinct => {
                    self.aggregate(function, fold, is_distinct, of)
                }
                _ => self.misused(&name),
            };
        }
        let Some(arguments) = arguments
            .into_iter()
            .collect::<Option<Vec<_>>>()
            .filter(|_| !is_distinct && function.filter.is_none())
        else {
            return self.misused(&name);
        };
        match (name.as_str(), &arguments[..]) {
            _ if let Some(function) = FUNCTIONS.iter().find(|it| it.name == name) => {
                self.scalar(function, &arguments)
            }
            ("coalesce", [_, ..]) => {
                let (parts, sorts): (Vec<_>, Vec<_>) =
                    arguments.iter().map(|part| self.typed(part)).collect::<Option<_>>()?;
                Some((Expression::Coalesce(parts), common(sorts.into_iter())))
            }
            ("nullif", [of, unwanted]) => {
                let is_unwanted = self.comparison(of, Comparator::Equal, unwanted)?;
                let (value, sort) = self.typed(of)?;
                Some((
                    Expression::Case(vec![[is_unwanted, Expression::Literal(Constant::Null)]], value.into()),
                    sort,
                ))
            }
            ("greatest", [_, ..]) => self.extreme(&arguments, Comparator::AtLeast),
            ("least", [_, ..]) => self.extreme(&arguments, Comparator::AtMost),
            ("now", []) => Some(self.clock(self.scope.context.given.now)),
            ("regexp_like", [of, pattern]) => {
                let pattern = self.text_constant(pattern)?;
                Some((self.matches(of, &pattern)?, Sort::Truth))
            }
            ("date", [text]) => {
                let text = self.text_constant(text)?;
                let instant = Instant::read(&text, None).ok().or_else(|| self.no_date(&text))?;
                Some((Expression::Literal(Constant::Instant(instant)), Sort::Date))
            }
            ("interval", [text]) => {
                let text = self.text_constant(text)?;
                let help =
                    "write a whole number and a unit from `second` to `year`, as in `interval '1' day`";
                let interval = interval(&text)
                    .or_else(|| self.refuse("", format!("{} is no interval", quoted(&text)), help))?;
                Some((Expression::Literal(interval), Sort::Interval))
            }
            _ => self.misused(&name),
        }
    }

    /// The first of `values` that compares so with each later one. Nulls are passed over, as in PostgreSQL and DuckDB.
    fn extreme(&mut self, values: &[&Expr], comparator: Comparator) -> Option<Typed> {
        let is_null = |(value, _): Typed| Expression::IsNull(Box::new(value));
        let mut branches = Vec::new();
        let mut sorts = Vec::new();
        for (at, value) in values.iter().enumerate() {
            let mut tests = vec![Expression::Not(is_null(self.typed(value)?).into())];
            for later in &values[at + 1..] {
                tests.push(Expression::Any(vec![
                    is_null(self.typed(later)?),
                    self.comparison(value, comparator, later)?,
                ]));
            }
            let (result, sort) = self.typed(value)?;
            branches.push([Expression::All(tests), result]);
            sorts.push(sort);
        }
        let [_, last] = branches.pop()?;
        Some((Expression::Case(branches, last.into()), common(sorts.into_iter())))
    }

    fn misused<T>(&mut self, name: &str) -> Option<T> {
        let usage = match name {
            _ if let Some(function) = FUNCTIONS.iter().find(|it| it.name == name) => function.usage.into(),
            "coalesce" | "nullif" | "greatest" | "least" => format!("{name}(x, 0)"),
            "now" => "now()".into(),
            "regexp_like" => "regexp_like(x, '^[a-z]+$')".into(),
            "count" => "count(*), count(x) or count(distinct x)".into(),
            _ => format!("{name}(x)"),
        };
        self.refuse(name, format!("{} is not given what it takes", quoted(name)), format!("write {usage}"))
    }

    fn aggregate(
        &mut self,
        written: &Function,
        fold: Fold,
        is_distinct: bool,
        of: Option<&Expr>,
    ) -> Option<Typed> {
        let name = written.name.to_string();
        let Some(per) = self.per.take() else {
            let message = format!("`{name}` works on a group of rows, and this is about one row");
            let help = "use it in the `check` of an `aggregate` rule, and not inside another";
            return self.refuse(&name, message, help);
        };
        let (of, sort) = match (of, fold) {
            (None, _) => (Expression::Literal(Constant::Truth(true)), Sort::Number),
            (Some(of), Fold::Min | Fold::Max) => {
                let (mut of, sort) = self.typed(of)?;
                self.read_as(&mut of, Form::Ordered);
                (of, sort)
            }
            (Some(of), Fold::Count) => (self.typed(of)?.0, Sort::Number),
            (Some(of), _) => (self.of_sort(of, Sort::Number)?, Sort::Number),
        };
        let of = match &written.filter {
            Some(filter) => Expression::Case(
                vec![[self.of_sort(filter, Sort::Truth)?, of]],
                Expression::Literal(Constant::Null).into(),
            ),
            None => of,
        };
        self.per = Some(per);
        let at = self.position_of(written.to_string(), AggregateCall { fold, is_distinct, of });
        Some((Expression::Column(per.len() + at), sort))
    }

    /// Among the aggregates, to which it is added if its label is new.
    pub(super) fn position_of(&mut self, label: String, call: AggregateCall) -> usize {
        self.aggregates.iter().position(|(known, _)| *known == label).unwrap_or_else(|| {
            self.aggregates.push((label, call));
            self.aggregates.len() - 1
        })
    }

    pub(super) fn scalar(&mut self, function: &'static ScalarFunction, written: &[&Expr]) -> Option<Typed> {
        if !function.arity.contains(&written.len()) {
            return self.misused(function.name);
        }
        let is_small = |number: f64| number.fract() == 0.0 && number.abs() <= MAX_CONSTANT;
        let argument = |(tree, parameter): (&&Expr, Parameter)| match parameter {
            Parameter::Text => self.as_written(tree),
            Parameter::Number => self.of_sort(tree, Sort::Number),
            Parameter::Date => self.of_sort(tree, Sort::Date),
            Parameter::Position | Parameter::Length => match self.of_sort(tree, Sort::Number)? {
                // Engines disagree on what these would mean.
                Expression::Literal(Constant::Number(it))
                    if !it.is_integer() || it.to_float() < f64::from(parameter == Parameter::Position) =>
                {
                    self.misused(function.name)
                }
                count => Some(count),
            },
            Parameter::Unit => match self.text_constant(tree)?.to_lowercase() {
                unit if Instant::UNITS.contains(&unit.as_str()) => {
                    Some(Expression::Literal(Constant::Text(unit)))
                }
                _ => self.misused(function.name),
            },
            Parameter::Constant => match self.typed(tree)?.0 {
                small @ Expression::Literal(Constant::Number(Decimal::Short(it))) if is_small(it) => {
                    Some(small)
                }
                _ => self.misused(function.name),
            },
        };
        let arguments = written.iter().zip(function.each_parameter()).map(argument).collect::<Option<_>>()?;
        let sort = match function.gives {
            Gives::Integer | Gives::Amount => Sort::Number,
            Gives::Respelling | Gives::Text => Sort::Text,
            Gives::Instant => Sort::Date,
        };
        Some((Expression::Call(function, arguments), sort))
    }

    pub(super) fn as_written(&mut self, tree: &Expr) -> Option<Expression> {
        let before = self.mentions.len();
        let (mut expression, _) = self.typed(tree)?;
        self.mentions[before..].iter_mut().for_each(|mention| mention.is_in_a_text_function = true);
        self.read_as(&mut expression, Form::AsWritten);
        Some(expression)
    }

    pub(super) fn text_constant(&mut self, tree: &Expr) -> Option<String> {
        let text = match tree {
            Expr::Value(constant) if let Value::SingleQuotedString(text) = &constant.value => text.clone(),
            Expr::Value(constant)
                if let Value::Placeholder(name) = &constant.value
                    && let Constant::Text(text) = self.variable(name)? =>
            {
                text
            }
            _ => return self.refuse("", "a pattern must be a constant", "write it in 'single quotes'"),
        };
        let is_javascript =
            self.scope.spec().code().is_some_and(|it| (it.language.canonical)("node:fs") == "fs");
        if is_javascript && text.trim_start_matches('^').starts_with("node:") {
            let help =
                "leave `node:` out or, for all built-in modules, write `forbid: { from: …, to: \"node:*\" }`";
            let message = "`node:fs` is called `fs` in an import graph, so this would miss it";
            return self.refuse(&text, message, help);
        }
        Some(text)
    }

    pub(super) fn matches(&mut self, of: &Expr, pattern: &str) -> Option<Expression> {
        match Regex::new(pattern) {
            Ok(regex) => Some(Expression::Matches(Box::new(self.as_written(of)?), regex)),
            Err(error) => {
                let error = error.to_string();
                let cause = error.lines().last().unwrap_or_default().trim_start_matches("error: ");
                let help = "patterns have the syntax of RE2, without look-around or back-references";
                self.refuse(pattern, format!("this is no valid pattern: {cause}"), help)
            }
        }
    }

    pub(super) fn like(
        &mut self,
        of: &Expr,
        pattern: &Expr,
        escape: Option<&Expr>,
        ignores_case: bool,
    ) -> Option<Expression> {
        let escape = escape.map_or(Some(String::new()), |escape| self.text_constant(escape))?.chars().next();
        let mut regex = String::from(if ignores_case { "(?si)^" } else { "(?s)^" });
        let pattern = self.text_constant(pattern)?;
        let mut characters = pattern.chars();
        while let Some(character) = characters.next() {
            regex += &match character {
                _ if Some(character) == escape => {
                    regex::escape(&characters.next().unwrap_or(character).to_string())
                }
                '%' => ".*".into(),
                '_' => ".".into(),
                _ => regex::escape(&character.to_string()),
            };
        }
        self.matches(of, &(regex + "$"))
    }
}

/// Pairs of a whole number and a unit, such as `1 day 12 hours`.
fn interval(text: &str) -> Option<Constant> {
    let words = text.split_whitespace().collect::<Vec<_>>();
    let mut months = 0;
    let mut seconds = 0;
    for pair in words.chunks(2) {
        let count = i64::from(pair[0].parse::<i32>().ok()?);
        match pair.get(1)?.to_lowercase().trim_end_matches('s') {
            "year" => months += 12 * count,
            "month" => months += count,
            unit => {
                let lengths =
                    [("week", 604_800), ("day", 86_400), ("hour", 3600), ("minute", 60), ("second", 1)];
                seconds += i128::from(count) * lengths.into_iter().find(|(known, _)| *known == unit)?.1;
            }
        }
    }
    (!words.is_empty()).then_some(Constant::Interval { months, nanoseconds: seconds * 1_000_000_000 })
}
