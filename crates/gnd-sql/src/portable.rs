//! The SQL for an engine whose dialect gnd does not know: plain conditions and aggregates on columns as they are.
//!
//! It has no casts, no patterns but `LIKE`, and no condition where a value stands.

use std::collections::BTreeSet;

use gnd_core::cell::Decimal;
use gnd_engine::expression::{AggregateCall, Constant, Expression};
use gnd_engine::{Comparator, Fold};
use gnd_facts::{CellType, Form};

use crate::cell::Cell;
use crate::column::DbType;
use crate::dialect::Dialect;
use crate::formula::{constant_instant, sign};
use crate::logic::{Compiled, Inexact, Logic, unsupported, when};

pub(crate) const NOT_PORTABLE: &str = "portable SQL cannot say that";
const DAY_AND_MONTH_NAMES: &str = "'jan', 'feb', 'mar', 'apr', 'may', 'jun', 'jul', 'aug', 'sep', 'oct', 'nov', 'dec', 'mon', 'tue', 'wed', 'thu', 'fri', 'sat', 'sun'";

/// The cell of each column of an expression.
pub(crate) type Cells<'c> = &'c dyn Fn(usize) -> Compiled<Cell>;

pub(crate) fn cell(
    dialect: &dyn Dialect,
    column: Cell,
    markers: &[String],
    cell_type: Option<CellType>,
    form: Form,
) -> Compiled<Cell> {
    let Cell { sql, kind, .. } = &column;
    if cell_type.is_some() || !markers.is_empty() && *kind != DbType::Text {
        return unsupported(NOT_PORTABLE);
    }
    let is_filled = matches!(form, Form::Filled | Form::Measured) && *kind == DbType::Text;
    let markers = Vec::from_iter(markers.iter().cloned().chain(is_filled.then(String::new)));
    let (missing, recheck) = match kind {
        _ if !markers.is_empty() => {
            let missing = among(dialect, sql, &markers)?;
            // Some engines pad texts before they compare them, or ignore their case.
            let is_alike =
                when!("{sql} LIKE '% '").or(if markers == [""] { Logic::Never } else { ignores_case(sql) });
            (missing.clone(), missing.and(is_alike))
        }
        // Engines disagree on what NaN equals, but all put it outside the finite numbers.
        DbType::Float { .. } | DbType::Decimal { has_nan: true, .. } => {
            (Logic::Never, when!("NOT ({sql} BETWEEN -1e308 AND 1e308)"))
        }
        _ => (Logic::Never, Logic::Never),
    };
    Ok(Cell { missing, recheck, ..column })
}

fn among(dialect: &dyn Dialect, sql: &str, texts: &[String]) -> Compiled<Logic> {
    if !texts.iter().all(|text| dialect.can_spell(text)) {
        return unsupported(NOT_PORTABLE);
    }
    let literals = BTreeSet::from_iter(texts.iter().map(|text| dialect.literal(text)));
    Ok(when!("{sql} IN ({})", Vec::from_iter(literals).join(", ")))
}

fn holds_one_of(text: &str, characters: std::ops::RangeInclusive<char>) -> Logic {
    Logic::any(characters.map(|character| when!("{text} LIKE '%{character}%'")))
}

/// Whether the column's collation takes this text for one in another case.
fn ignores_case(text: &str) -> Logic {
    Logic::all([
        when!("{text} = upper({text})"),
        when!("{text} = lower({text})"),
        holds_one_of(&format!("lower({text})"), 'a'..='z'),
    ])
}

/// Holds for each text that the engine may compare otherwise than gnd: padded, a date or a truth value in another
/// spelling, or in a column that ignores case.
fn odd(text: &str) -> Logic {
    let is_a_mark = |at| when!("substring({text}, {at}, 1) IN (' ', '.', '/', '-')");
    let starts_with_a_day = [
        when!("substring({text}, 1, 1) BETWEEN '0' AND '9'"),
        Logic::any([2, 3, 5].map(is_a_mark)),
        when!("{text} LIKE '______%'"),
        when!("{text} NOT LIKE '____-__-__'"),
    ];
    Logic::any([
        when!("{text} LIKE ' %'"),
        when!("{text} LIKE '% '"),
        when!("lower({text}) IN ('true', 'false')").and(when!("{text} <> lower({text})")),
        Logic::all(starts_with_a_day),
        when!("lower(substring({text}, 1, 3)) IN ({DAY_AND_MONTH_NAMES})").and(holds_one_of(text, '0'..='9')),
        ignores_case(text),
    ])
}

/// Two are equal when their cells are.
pub(crate) fn key(cell: &Cell) -> Inexact {
    let odd = if cell.kind == DbType::Text { odd(&cell.sql) } else { Logic::Never };
    Inexact { sql: cell.sql.clone(), recheck: cell.recheck.clone().or(odd) }
}

fn is_exact(kind: DbType) -> bool {
    matches!(kind, DbType::Integer { .. } | DbType::Decimal { .. })
}

pub(crate) fn identities(cells: [&Cell; 2]) -> Compiled<[Inexact; 2]> {
    let [one, other] = cells.map(|cell| cell.kind);
    if one == other || is_exact(one) && is_exact(other) {
        Ok(cells.map(key))
    } else {
        unsupported(NOT_PORTABLE)
    }
}

/// A constant, as the engine will read it beside a column of this kind.
fn constant(expression: &Expression, kind: DbType) -> Compiled<String> {
    Ok(match (expression, constant_instant(expression), kind) {
        (Expression::Literal(Constant::Number(number @ Decimal::Short(_))), _, kind)
            if !number.is_double() && (is_exact(kind) || kind == DbType::Float { is_single: false }) =>
        {
            number.to_string()
        }
        (_, Some(instant), DbType::Date) if instant.day().utc == instant.utc => {
            format!("'{}'", instant.utc.date())
        }
        (_, Some(instant), DbType::Time { is_zoned }) if instant.utc.subsec_nanosecond() % 1000 == 0 => {
            format!("'{}{}'", crate::dialect::clock(instant), if is_zoned { "+00:00" } else { "" })
        }
        _ => return unsupported(NOT_PORTABLE),
    })
}

fn cell_of(expression: &Expression, cells: Cells<'_>) -> Compiled<Cell> {
    if let Expression::Column(at) = expression { cells(*at) } else { unsupported(NOT_PORTABLE) }
}

fn compare(sides: &[Expression; 2], comparator: Comparator, cells: Cells<'_>) -> Compiled<Inexact> {
    let [left, right] = match sides.each_ref().map(|side| cell_of(side, cells)) {
        [Ok(one), Ok(other)] if one.kind != DbType::Text => identities([&one, &other])?,
        [Ok(cell), Err(_)] => [cell.value(), Inexact::sure(constant(&sides[1], cell.kind)?)],
        [Err(_), Ok(cell)] => [Inexact::sure(constant(&sides[0], cell.kind)?), cell.value()],
        _ => return unsupported(NOT_PORTABLE),
    };
    Ok(left.map(|left| format!("({left} {} {})", sign(comparator), right.sql)).rechecked_if(right.recheck))
}

pub(crate) fn truth(dialect: &dyn Dialect, expression: &Expression, cells: Cells<'_>) -> Compiled<Inexact> {
    Ok(match expression {
        Expression::Compare(sides, comparator) => compare(sides, *comparator, cells)?,
        Expression::Not(inner) => truth(dialect, inner, cells)?.map(|inner| format!("(NOT {inner})")),
        Expression::All(parts) | Expression::Any(parts) => {
            let parts = parts.iter().map(|part| truth(dialect, part, cells)).collect::<Compiled<Vec<_>>>()?;
            let joint = if matches!(expression, Expression::All(_)) { " AND " } else { " OR " };
            let sql = format!("({})", Vec::from_iter(parts.iter().map(|part| part.sql.as_str())).join(joint));
            Inexact { sql, recheck: Logic::any(parts.into_iter().map(|part| part.recheck)) }
        }
        Expression::IsNull(inner) => {
            let cell = cell_of(inner, cells)?;
            Inexact { sql: format!("({})", cell.absent().bare()), recheck: cell.recheck }
        }
        Expression::AmongTexts(inner, texts)
            if let cell @ Cell { kind: DbType::Text, .. } = cell_of(inner, cells)? =>
        {
            let among = among(dialect, &cell.value().sql, &Vec::from_iter(texts.spellings.iter().cloned()))?;
            key(&cell).map(|_| format!("({among})"))
        }
        Expression::AmongNumbers(inner, numbers) => {
            let cell = cell_of(inner, cells)?;
            let numbers = numbers
                .iter()
                .filter_map(|it| Decimal::plain(it))
                .map(|it| Expression::Literal(Constant::Number(it)));
            let listed =
                numbers.map(|number| constant(&number, cell.kind)).collect::<Compiled<BTreeSet<_>>>()?;
            cell.value().map(|value| format!("({value} IN ({}))", Vec::from_iter(listed).join(", ")))
        }
        _ if let cell @ Cell { kind: DbType::Truth, .. } = cell_of(expression, cells)? => cell.value(),
        _ => return unsupported(NOT_PORTABLE),
    })
}

/// Also gives the kind of its result.
pub(crate) fn aggregate(
    dialect: &dyn Dialect,
    call: &AggregateCall,
    cells: Cells<'_>,
) -> Compiled<(Inexact, DbType)> {
    let count = DbType::Integer { digits: 19 };
    let (filter, of) = match &call.of {
        Expression::Case(branches, otherwise)
            if let ([[filter, of]], Expression::Literal(Constant::Null)) = (&branches[..], &**otherwise) =>
        {
            (Some(truth(dialect, filter, cells)?), of)
        }
        of => (None, of),
    };
    let (name, value, kind) = match (call.fold, cell_of(of, cells)) {
        (Fold::Count, _) if matches!(of, Expression::Literal(Constant::Truth(_))) => {
            ("count", Inexact::sure("1"), count)
        }
        (Fold::Count, Ok(cell)) if call.is_distinct => {
            ("count", cell.value().rechecked_if(key(&cell).recheck), count)
        }
        (Fold::Count, Ok(cell)) => ("count", cell.value(), count),
        (Fold::Sum, Ok(cell)) if is_exact(cell.kind) => ("sum", cell.value(), cell.kind),
        (Fold::Min, Ok(cell)) if cell.kind.is_number() || cell.kind.is_instant() => {
            ("min", cell.value(), cell.kind)
        }
        (Fold::Max, Ok(cell)) if cell.kind.is_number() || cell.kind.is_instant() => {
            ("max", cell.value(), cell.kind)
        }
        _ => return unsupported(NOT_PORTABLE),
    };
    let value = match filter {
        Some(filter) => value
            .map(|value| format!("CASE WHEN {} THEN {value} END", filter.sql))
            .rechecked_if(filter.recheck),
        None => value,
    };
    let quantifier = if call.is_distinct { "DISTINCT " } else { "" };
    Ok((value.map(|value| format!("{name}({quantifier}{value})")), kind))
}
