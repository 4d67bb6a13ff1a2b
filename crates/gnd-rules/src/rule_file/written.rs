//! A rule as it is written: the keys that every rule has, and those of the [kinds](super::kinds).

use gnd_core::words::{listed, quoted};
use gnd_core::{Diagnostics, ErrorCode, Span};
use gnd_document::{
    Definitions, Event, Fields, Filled, Node, Record, Shape, Spanned, Within, canonical_form, record_schema,
    records,
};
use serde_json::{Value as Json, json};

use super::Tolerance;
use super::digest::WITHOUT_EFFECT;
use super::joins::WrittenPairs;
use super::kinds::{Declare, KINDS, KindRow};
use super::syntax::{Either, Names, Word};

records! {
    pub(super) struct CommonKeys {
        /// The facts that the rule judges.
        facts as "in": Spanned<Word>,
        /// For `layers`, `independent` and `forbid`: also follow chains through other nodes.
        indirect: Option<Spanned<bool>>,
        /// For a graph rule: it holds inside each match of these patterns, and its own are relative to that.
within: Option<Spanned<Names>>,
/// For `independent`: the ways into a unit, relative to it.
through: Option<Spanned<Names>>,
/// For `layers` and `allow`: a module that is in none offends.
exhaustive: Option<Spanned<Either<bool, ExhaustiveApartFrom>>>,
/// The edges that a graph rule ignores, each as `from -> to`. Each must excuse something.
except: Option<Spanned<Names>>,
/// The patterns that may match no node, and the entries of `except` that may excuse nothing.
        allow_unmatched: Option<Spanned<Names>>,
        /// For `columns`: no other column may exist.
        exact: Option<Spanned<bool>>,
        /// A SQL condition. Only the rows for which it is true are judged.
        filter as "where": Option<Spanned<String>>,
        /// Each column, and the `facts.column` that it matches. The rule then reads the matching row as `facts.column`.
        join: Option<Spanned<WrittenPairs>>,
        /// More columns to show of each offending row.
        show: Option<Spanned<Names>>,
        /// How many subjects may offend, such as `25` or `1%`.
        tolerate: Option<Spanned<Tolerance>>,
        /// Words that `--select` and `--exclude` can choose the rule by.
        tags: Option<Names>,
        /// What to do when the rule fails.
        remedy: Option<Filled<2000>>,
        /// Makes breaking the rule a warning.
        advisory: Option<bool>,
        /// With fewer subjects the rule is unchecked. The default is 1, and 0 lets it pass with none.
        min_subjects: Option<Within<0>>,
        /// `false` makes every violation new. That is the default for a rule that reads the clock.
        baseline: Option<Either<bool, BaselineBy>>,
    }

    pub(super) struct ExhaustiveApartFrom {
/// The modules that may be in none.
apart_from: Spanned<Names>,
}

pub(super) struct BaselineBy {
        /// An offending row is standing if the base had one with the same values in these columns.
        by: Names,
    }
}

impl Either<bool, BaselineBy> {
    pub(super) fn known_by(&self) -> Vec<String> {
        let Self::Long(baseline) = self else { return Vec::new() };
        baseline.by.0.iter().map(|name| name.0.clone()).collect()
    }
}

pub(super) struct WrittenRule {
    pub(super) name: Spanned<String>,
    pub(super) common: CommonKeys,
    /// All that its digest holds of its text.
    pub(super) canonical: String,
    /// Exactly one is valid.
    kinds: Vec<(&'static KindRow, Span, Declare)>,
}

/// Faulty rules are reported and left out, so that the others are still validated.
pub(super) struct WrittenRules(pub(super) Vec<WrittenRule>);

impl std::fmt::Debug for WrittenRules {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        out.debug_list().entries(self.0.iter().map(|rule| &rule.canonical)).finish()
    }
}

impl Shape for WrittenRules {
    fn decode(node: Node<'_>, errors: &mut Diagnostics) -> Option<Self> {
        if matches!(node.event(), Event::Null) {
            return Some(Self(Vec::new()));
        }
        let entries = node.or_report(node.entries(), "a map from names to rules", errors)?;
        Some(Self(entries.filter_map(|(name, rule)| WrittenRule::decode(name, rule, errors)).collect()))
    }

    fn schema(definitions: &mut Definitions) -> Json {
        let rule = definitions.named("Rule", |definitions| {
            let mut schema = record_schema::<CommonKeys>(definitions);
            KINDS.iter().for_each(|kind| (kind.describe)(&mut schema, definitions));
            schema
        });
        json!({ "type": "object", "additionalProperties": rule })
    }
}

impl WrittenRule {
    fn decode(name: &Spanned<String>, node: Node<'_>, errors: &mut Diagnostics) -> Option<Self> {
        let mut keys = CommonKeys::KEYS.to_vec();
        keys.splice(1..1, KINDS.iter().map(|kind| kind.key));
        let fields = Fields::new(node, &keys, errors)?;
        let common = CommonKeys::from_fields(&fields, errors);
        let given = KINDS.iter().filter_map(|kind| Some((kind, fields.node(kind.key)?)));
        let kinds: Vec<_> =
            given.map(|(kind, node)| Some((kind, node.span(), (kind.decode)(node, errors)?))).collect();
        let kinds = kinds.into_iter().collect::<Option<_>>()?;
        let canonical = canonical_form(node, &WITHOUT_EFFECT);
        Some(Self { name: name.clone(), common: common?, canonical, kinds })
    }

    /// The one kind that the rule has.
    pub(super) fn kind(&self, errors: &mut Diagnostics) -> Option<(&'static str, &Declare)> {
        let (kind, declaration) = match &self.kinds[..] {
            [(kind, _, declaration)] => (kind, declaration),
            [] => {
                let message = format!("the rule {} has no kind", quoted(&self.name));
                let keys = Vec::from_iter(KINDS.iter().map(|it| quoted(it.key))).join(", ");
                let help = format!("add one of {}", keys);
                return errors.error(ErrorCode::RulesKind, self.name.span, message, help);
            }
            [(first, ..), (second, span, _), ..] => {
                let message = format!("this rule is both `{}` and `{}`", first.key, second.key);
                let help = "split it into one rule for each kind";
                return errors.error(ErrorCode::RulesKind, *span, message, help);
            }
        };
        let options = [
            ("indirect", self.common.indirect.as_ref().map(|it| it.span)),
            ("allow_unmatched", self.common.allow_unmatched.as_ref().map(|it| it.span)),
            ("within", self.common.within.as_ref().map(|it| it.span)),
            ("through", self.common.through.as_ref().map(|it| it.span)),
            ("exhaustive", self.common.exhaustive.as_ref().map(|it| it.span)),
            ("except", self.common.except.as_ref().map(|it| it.span)),
            ("exact", self.common.exact.as_ref().map(|it| it.span)),
            ("join", self.common.join.as_ref().map(|it| it.span)),
            ("show", self.common.show.as_ref().map(|it| it.span)),
        ];
        for (key, span) in
            options.into_iter().filter(|(key, span)| span.is_some() && !kind.options.contains(key))
        {
            let mut homes = Vec::from_iter(KINDS.iter().filter(|it| it.options.contains(&key)));
            homes.sort_by_key(|it| std::cmp::Reverse(it.options.len()));
            let help =
                format!("remove it; it belongs to {}", listed(homes.iter().map(|it| quoted(it.key)), "and"));
            let message = format!("`{key}` means nothing for `{}`", kind.key);
            errors.report(ErrorCode::RulesKind, span, message, help);
        }
        Some((kind.key, declaration))
    }
}
