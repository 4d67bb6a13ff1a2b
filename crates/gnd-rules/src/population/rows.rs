//! The inner loop of reading: lists of facts and of instances become columns.

use std::sync::Arc;

use crate::model::{FactType, FactTypeId, Model, ObjectType, ObjectTypeId, Role, Vocabulary};
use gnd_core::words::{listed, quoted};
use gnd_core::{
    Diagnostic, Diagnostics, ErrorCode, LineCounter, Lines, MAX_ROWS, Pool, Source, Span, Stored, Value,
};
use gnd_document::{Event, Events, Fatal, Literal, mismatch};

use super::alike::Alike;
use super::columns::FactColumns;

pub(super) const OPAQUE_KEY: &str = "$opaque";
/// So many facts are read one by one before a try to read those that are [`Alike`], and twice as many after each try
/// that gains little.
pub(super) const TURN: usize = 1 << 14;

pub(super) struct RowReader<'a> {
    model: &'a Model,
    lines: LineCounter<'a>,
    text: &'a str,
    pub(super) errors: Diagnostics,
    /// The span and path of the first opaque value.
    pub(super) first_opaque: Option<(Span, String)>,
}

/// What a column accepts.
pub(super) struct Accepted<'a> {
    player: &'a ObjectType,
    is_anchored: bool,
}

impl<'a> Accepted<'a> {
    pub(super) fn of_roles(fact_type: &FactType, vocabulary: &'a Vocabulary) -> Vec<Self> {
        let slot = |role: &Role| Self { player: &vocabulary[role.player], is_anchored: role.is_anchored };
        fact_type.roles.iter().map(slot).collect()
    }

    #[inline(always)]
    pub(super) fn accepts(&self, literal: &Literal<'_>) -> bool {
        let is_blank_anchor =
            self.is_anchored && literal.as_text().is_some_and(|text| text.trim().is_empty());
        !is_blank_anchor && self.player.primitive.is_none_or(|primitive| primitive.accepts(literal))
    }
}

/// A value that is not a plain, fitting scalar.
enum Unusual {
    End,
    Map,
    Refused { error: Diagnostic, is_open: bool },
}

impl<'a> RowReader<'a> {
    pub(super) fn new(source: &'a Source, model: &'a Model) -> Self {
        let lines = LineCounter::new(source.text());
        Self { model, lines, text: source.text(), errors: Diagnostics::default(), first_opaque: None }
    }

    /// Reads the start of `expected`, "a list" or "a map". Anything else is reported and skipped.
    pub(super) fn open(
        &mut self,
        events: &mut impl Events,
        expected: &str,
        path: impl FnOnce() -> String,
    ) -> Result<bool, Fatal> {
        let event = events.next()?;
        if event.kind() == expected {
            return Ok(true);
        }
        let mut error = mismatch(expected, &event);
        if matches!(event, Event::Null) {
            let empty = if expected == "a list" { "[]" } else { "{}" };
            error = error.help(format!("write `{}` if there are none", empty));
        }
        let is_open = matches!(event, Event::ListStart | Event::MapStart);
        self.refuse(events, error, is_open, path).map(|()| false)
    }

    /// Reports the value that was just begun, and reads past it.
    #[cold]
    fn refuse(
        &mut self,
        events: &mut impl Events,
        error: Diagnostic,
        is_open: bool,
        path: impl FnOnce() -> String,
    ) -> Result<(), Fatal> {
        self.errors.push_error_with(|| Diagnostic { span: Some(events.span()), ..error }.path(path()));
        if is_open { events.skip_rest() } else { Ok(()) }
    }

    pub(super) fn instances(
        &mut self,
        events: &mut impl Events,
        of: ObjectTypeId,
        path: &str,
        pool: &mut Pool,
        stored: &mut Stored,
    ) -> Result<(), Fatal> {
        if !self.open(events, "a list", || path.into())? {
            return Ok(());
        }
        let slot = Accepted { player: &self.model.vocabulary[of], is_anchored: false };
        let (lines, mut columns) = (Arc::make_mut(&mut stored.lines), FactColumns::new(1));
        columns.fill(pool, |columns| {
            let row = add_row(columns, events)?;
            let (error, is_open) = match cell(events, &slot, columns, 0)? {
                None => {
                    lines.push(self.lines.line_at(events.span().start));
                    return Ok(true);
                }
                Some(Unusual::End) => {
                    columns.remove_row();
                    return Ok(false);
                }
                Some(Unusual::Map) => (not_a_scalar(&Event::MapStart), true),
                Some(Unusual::Refused { error, is_open }) => (error, is_open),
            };
            self.refuse(events, error, is_open, || format!("{path}[{row}]")).map(|()| true)
        })?;
        stored.rows = columns.finish();
        Ok(())
    }

    pub(super) fn facts(
        &mut self,
        events: &mut impl Events,
        of: FactTypeId,
        path: &str,
        pool: &mut Pool,
        stored: &mut Stored,
    ) -> Result<(), Fatal> {
        if !self.open(events, "a list", || path.into())? {
            return Ok(());
        }
        let fact_type = &self.model.vocabulary[of];
        let slots = Accepted::of_roles(fact_type, &self.model.vocabulary);
        let start = events.span().start;
        // The last row in which each role was given.
        let mut given = vec![usize::MAX; slots.len()];
        let (lines, mut columns) = (Arc::make_mut(&mut stored.lines), FactColumns::new(slots.len()));
        let mut turn = TURN;
        loop {
            let (turn_end, mut has_more) = (columns.rows() + turn, true);
            columns.fill(pool, |columns| {
                match events.next()? {
                    Event::End => has_more = false,
                    Event::MapStart => {
                        lines.push(self.lines.line_at(events.span().start));
                        self.fact(events, fact_type, &slots, columns, &mut given, path)?;
                    }
                    event => {
                        let names = listed(fact_type.roles.iter().map(|role| quoted(&role.name)), "and");
                        let error =
                            mismatch("a map", &event).help(format!("a fact is a map with the keys {names}"));
                        let (is_open, row) = (matches!(event, Event::ListStart), add_row(columns, events)?);
                        self.refuse(events, error, is_open, || format!("{path}[{row}]"))?;
                    }
                }
                Ok::<_, Fatal>(has_more && columns.rows() < turn_end)
            })?;
            if !has_more {
                break;
            }
            if columns.rows() == TURN {
                // The size of the first facts tells how many more the file can hold.
                let at = events.span().end;
                let most =
                    self.text.len().saturating_sub(at) / (at.saturating_sub(start) / TURN).max(1) * 5 / 4;
                columns.expect(most);
                pool.expect(most);
            }
            if self.errors.error_count() == 0 {
                self.alike(events, (fact_type, &slots), &mut columns, lines, pool);
            }
            turn = if columns.rows() - turn_end < TURN { turn * 2 } else { TURN };
        }
        stored.rows = columns.finish();
        if self.first_opaque.is_some() {
            let columns = stored.rows.columns();
            let opaque = (0..columns.len()).filter(|&at| columns[at].contains(&Value::OPAQUE));
            let role = |at: usize| format!("the role `{}` of `{}`", fact_type.roles[at].name, fact_type.id);
            let described = opaque.map(|at| (at, format!("{} holds an opaque value", role(at))));
            stored.opaque_columns = described.collect();
        }
        Ok(())
    }

    fn alike(
        &self,
        events: &mut impl Events,
        (fact_type, slots): (&FactType, &[Accepted<'_>]),
        columns: &mut FactColumns,
        lines: &mut Lines,
        pool: &mut Pool,
    ) {
        events.pass_json_items(|after| {
            let Some(alike) = Alike::new(self.text, after, fact_type, slots) else { return after };
            let (sample, mut counter) = (&alike.layout.sample, self.lines.clone());
            let [before, first, last] = [after, sample.start, sample.end].map(|at| counter.line_at(at));
            let end = alike.read(after, columns, pool);
            let each = std::iter::successors(Some(first), |line| Some(line.saturating_add(last - before)));
            each.take(columns.rows() - lines.len()).for_each(|line| lines.push(line));
            end
        });
    }

    #[inline]
    fn fact(
        &mut self,
        events: &mut impl Events,
        fact_type: &FactType,
        slots: &[Accepted<'_>],
        columns: &mut FactColumns,
        given: &mut [usize],
        path: &str,
    ) -> Result<(), Fatal> {
        let (start, row) = (events.span(), add_row(columns, events)?);
        let mut count = 0;
        while let Event::Key(key) = events.next()? {
            // Facts nearly always give their roles in the declared order.
            let in_order = fact_type.roles.get(count).is_some_and(|role| role.name == key);
            let Some(column) = (if in_order { Some(count) } else { fact_type.role_position(key) }) else {
                let key = key.to_owned();
                self.errors.push_error_with(|| {
                    let message = format!("`{}` has no role {}", fact_type.id, quoted(&key));
                    let error = Diagnostic::error(ErrorCode::PopulationExtraRole, events.span(), message);
                    error
                        .path(format!("{path}[{row}].{key}"))
                        .suggest(&key, fact_type.roles.iter().map(|role| &*role.name))
                });
                events.skip_value()?;
                continue;
            };
            let path = || format!("{path}[{row}].{}", fact_type.roles[column].name);
            if std::mem::replace(&mut given[column], row) == row {
                let message = format!("duplicate key `{}`", fact_type.roles[column].name);
                let error = Diagnostic::error(ErrorCode::InputDuplicateKey, events.span(), message);
                let help = "give each role once; in YAML, start each fact with `- `";
                return Err(error.path(path()).help(help).into());
            }
            count += 1;
            match cell(events, &slots[column], columns, column)? {
                None | Some(Unusual::End) => {}
                Some(Unusual::Map) => self.opaque(events, path)?,
                Some(Unusual::Refused { error, is_open }) => self.refuse(events, error, is_open, path)?,
            }
        }
        if count < slots.len() {
            self.errors.push_error_with(|| {
                let missing = fact_type.roles.iter().zip(given).filter(|(_, last)| **last != row);
                let roles = listed(missing.map(|(role, _)| quoted(&role.name)), "or");
                let message = format!("this fact gives no {}", roles);
                let end = events.span();
                let end = if end.end > end.start { end.end } else { start.end.max(start.start + 1) };
                let span = Span { end, ..start };
                let error = Diagnostic::error(ErrorCode::PopulationMissingRole, span, message)
                    .path(format!("{path}[{row}]"));
                error.help("give every role a value, or leave the whole fact out")
            });
        }
        Ok(())
    }

    /// Reads the rest of a map that stands where a value belongs. Only `{ $opaque: label }` may.
    #[cold]
    fn opaque(&mut self, events: &mut impl Events, path: impl Fn() -> String) -> Result<(), Fatal> {
        let start = events.span();
        let (mut entries, mut is_marker) = (0, true);
        while let Event::Key(key) = events.next()? {
            entries += 1;
            is_marker &= key == OPAQUE_KEY;
            match events.next()? {
                Event::Literal(Literal::Text(label)) => is_marker &= !label.is_empty(),
                Event::ListStart | Event::MapStart => is_marker = events.skip_rest().map(|()| false)?,
                _ => is_marker = false,
            }
        }
        if is_marker && entries == 1 {
            self.first_opaque.get_or_insert_with(|| (start, path()));
        } else {
            self.errors.push_error_with(|| {
                let help = "write a scalar, or `{ $opaque: label }` for a value that could not be read";
                Diagnostic { span: Some(start), ..not_a_scalar(&Event::MapStart) }.path(path()).help(help)
            });
        }
        Ok(())
    }
}

#[inline]
fn add_row(columns: &mut FactColumns, events: &impl Events) -> Result<usize, Fatal> {
    let row = columns.rows();
    if row >= MAX_ROWS {
        let message = format!("this list has more than {MAX_ROWS} items");
        let error = Diagnostic::error(ErrorCode::InputTooLarge, events.span(), message);
        return Err(error.help("check the facts in parts").into());
    }
    columns.add_row();
    Ok(row)
}

#[inline(always)]
fn cell(
    events: &mut impl Events,
    slot: &Accepted<'_>,
    columns: &mut FactColumns,
    column: usize,
) -> Result<Option<Unusual>, Fatal> {
    let literal = match events.next()? {
        Event::Literal(literal) => literal,
        Event::End => return Ok(Some(Unusual::End)),
        Event::MapStart => return Ok(Some(Unusual::Map)),
        other => {
            let is_open = matches!(other, Event::ListStart);
            return Ok(Some(Unusual::Refused { error: not_a_scalar(&other), is_open }));
        }
    };
    if !slot.accepts(&literal) {
        return Ok(Some(Unusual::Refused { error: misfit(&literal, slot.player), is_open: false }));
    }
    match literal {
        Literal::Text(text) => columns.set_text(column, &text),
        Literal::Integer(number) | Literal::Float(number) => columns.set_number(column, number),
        Literal::Boolean(truth) => columns.set(column, Value::boolean(truth)),
    }
    Ok(None)
}

#[cold]
fn not_a_scalar(found: &Event<'_>) -> Diagnostic {
    let error = mismatch("text, a number or a boolean", found);
    if matches!(found, Event::Null) {
        error.help("what has no value has no fact: leave the whole entry out")
    } else {
        error
    }
}

#[cold]
fn misfit(literal: &Literal<'_>, player: &ObjectType) -> Diagnostic {
    match player.primitive.filter(|primitive| !primitive.accepts(literal)) {
        Some(primitive) => {
            let wanted = format!("{} has the primitive {}", player.name, primitive.word());
            let message = format!("{wanted}, and this is {}", literal.kind());
            Diagnostic::error(ErrorCode::PopulationTypeMismatch, None, message)
                .help(format!("write {}", primitive.spelling()))
        }
        None => {
            let message = "an anchored value cannot be blank";
            Diagnostic::error(ErrorCode::PopulationAnchoredEmptyString, None, message)
                .help("write the text that the source document has")
        }
    }
}
