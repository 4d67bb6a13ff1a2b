//! `tolerate`: how many of a rule's subjects may offend.

use gnd_core::cell::{Decimal, Exact};
use gnd_core::{Diagnostics, ErrorCode};
use gnd_document::{Definitions, Node, Shape};
use serde_json::{Value as Json, json};

use super::syntax::Marker;

#[derive(Clone, Debug)]
pub enum Tolerance {
    Subjects(usize),
    Percent(Decimal),
}

impl Shape for Tolerance {
    fn decode(node: Node<'_>, errors: &mut Diagnostics) -> Option<Self> {
        let Marker(text) = Marker::decode(node, errors)?;
        let tolerance = match text.strip_suffix('%') {
            Some(share) => Decimal::loose(share.trim())
                .filter(|it| (0.0..100.0).contains(&it.to_float()))
                .map(Self::Percent),
            None => text.parse().ok().map(Self::Subjects),
        };
        let help = "write a whole number of subjects, such as `25`, or a share below 100%, such as `1%`";
        tolerance.or_else(|| {
            errors.error(
                ErrorCode::RulesBounds,
                node.span(),
                "this is no tolerance that a rule can exceed",
                help,
            )
        })
    }

    fn schema(_: &mut Definitions) -> Json {
        json!({ "anyOf": [{ "type": "integer", "minimum": 0 }, { "type": "string", "pattern": "^[0-9.]+ ?%$" }] })
    }
}

impl Tolerance {
    pub fn allows(&self, offending: usize, subjects: usize) -> bool {
        let exact = |count: usize| Exact::from(count as i64);
        match self {
            Self::Subjects(most) => offending <= *most,
            Self::Percent(share) => Exact::new(share)
                .is_some_and(|share| exact(100 * offending).compare(&share.times(&exact(subjects))).is_le()),
        }
    }
}

impl std::fmt::Display for Tolerance {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Subjects(most) => write!(out, "{most}"),
            Self::Percent(share) => write!(out, "{share}%"),
        }
    }
}
