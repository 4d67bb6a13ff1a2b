//! `vars`: typed values that expressions and queries read as `:name`, and that a run may set.

use std::collections::BTreeMap;

use gnd_core::cell::{Decimal, Instant, plain_truth};
use gnd_core::words::{quoted, suggestion};
use gnd_core::{Diagnostic, Diagnostics, ErrorCode};
use gnd_document::{Definitions, Event, Literal, Node, Shape, Spanned};
use gnd_engine::expression::Constant;
use gnd_facts::FactsWindow;
use serde_json::{Value as Json, json};

/// `None` must be given in each run.
#[derive(Debug)]
pub(super) struct WrittenVar(Option<Constant>);

impl Shape for WrittenVar {
    fn decode(node: Node<'_>, errors: &mut Diagnostics) -> Option<Self> {
        let value = match node.literal() {
            None if matches!(node.event(), Event::Null) => return Some(Self(None)),
            None => None,
            Some(Literal::Boolean(truth)) => Some(Constant::Truth(*truth)),
            Some(Literal::Integer(number) | Literal::Float(number)) => {
                Decimal::loose(&number.to_string()).map(Constant::Number)
            }
            Some(Literal::Text(text)) => Some(date(text).unwrap_or_else(|| Constant::Text(text.to_string()))),
        };
        node.or_report(value, "a number, a date, a truth value or text", errors)
            .map(|value| Self(Some(value)))
    }

    fn schema(_: &mut Definitions) -> Json {
        json!({ "type": ["string", "number", "boolean", "null"] })
    }
}

/// Only a spelling that starts with the year makes a variable a date.
fn date(text: &str) -> Option<Constant> {
    Instant::read(text, None).ok().filter(|_| text.get(4..5) == Some("-")).map(Constant::Instant)
}

/// `text` as a value of the type of `usual`, or else the name of that type.
fn alike(usual: Option<&Constant>, text: &str) -> Result<Constant, &'static str> {
    let number = || Decimal::plain(text).map(Constant::Number);
    let truth = || plain_truth(text).map(Constant::Truth);
    match usual {
        Some(Constant::Number(_)) => number().ok_or("a number"),
        Some(Constant::Truth(_)) => truth().ok_or("`true` or `false`"),
        Some(Constant::Instant(_)) => date(text).ok_or("a date, such as 2026-01-31"),
        Some(_) => Ok(Constant::Text(text.into())),
        None => {
            Ok(number().or_else(truth).or_else(|| date(text)).unwrap_or_else(|| Constant::Text(text.into())))
        }
    }
}

#[derive(Default)]
pub(super) struct Vars(BTreeMap<String, Constant>);

impl Vars {
    /// `given` are the values of this run.
    pub(super) fn new(
        written: &[(Spanned<String>, WrittenVar)],
        given: &[(String, String)],
        errors: &mut Diagnostics,
    ) -> Option<Self> {
        let before = errors.error_count();
        let names = || written.iter().map(|(name, _)| name.as_str());
        for (unknown, _) in given.iter().filter(|(name, _)| names().all(|known| known != name)) {
            let message = format!("--var sets {}, which is not under `vars`", quoted(unknown));
            errors.push(Diagnostic::error(ErrorCode::CheckVar, None, message).suggest(unknown, names()));
        }
        let mut vars = BTreeMap::new();
        for (name, WrittenVar(usual)) in written {
            let is_a_word = name.starts_with(char::is_alphabetic)
                && name.chars().all(|c| c.is_alphanumeric() || c == '_');
            let mut refuse = |code, why: &str, help: String| {
                errors.error(code, name.span, format!("{} {why}", quoted(name)), help)
            };
            let value = match given.iter().rfind(|(set, _)| *set == name.value) {
                _ if !is_a_word => refuse(
                    ErrorCode::RulesSetting,
                    "could not be read as `:name`",
                    "use letters, digits and `_`".into(),
                ),
                Some((_, text)) => alike(usual.as_ref(), text).map_or_else(
                    |wanted| {
                        refuse(
                            ErrorCode::CheckVar,
                            &format!("cannot be {}", quoted(text)),
                            format!("give it {wanted}"),
                        )
                    },
                    Some,
                ),
                None if usual.is_none() => {
                    refuse(ErrorCode::CheckVar, "has no value", format!("add --var {}=VALUE", name.value))
                }
                None => usual.clone(),
            };
            vars.extend(value.map(|value| (name.value.clone(), value)));
        }
        (errors.error_count() == before).then_some(Self(vars))
    }

    /// Notes in `window` that it was read. Fails with a message and its help.
    pub(super) fn read(&self, name: &str, window: &mut FactsWindow) -> Result<&Constant, [String; 2]> {
        let Some(value) = self.0.get(name) else {
            let help = match self.0.len() {
                0 => format!("declare it, as in `vars: {{ {name}: 2026-01-01 }}`"),
                _ => suggestion(name, self.0.keys().map(String::as_str)),
            };
            return Err([format!("there is no variable {}", quoted(name)), help]);
        };
        let spelling = match value {
            Constant::Truth(truth) => truth.to_string(),
            Constant::Number(number) => number.to_string(),
            Constant::Instant(instant) => instant.utc.to_string(),
            Constant::Text(text) => text.clone(),
            Constant::Null | Constant::Interval { .. } => String::new(),
        };
        window.vars.insert(name.into(), spelling);
        Ok(value)
    }
}
