//! `gnd.yaml`: short rules over tables and graphs. Each rule is validated and planned here, before any fact is read.

mod breaches;
mod digest;
mod facts;
mod graph;
mod kinds;
mod planned;
mod planner;
mod row_key;
mod scope;
mod sql;
mod syntax;
mod written;

use gnd_core::cell::Instant;
use gnd_core::words::quoted;
use gnd_core::{Diagnostics, ErrorCode, Issues, Source, TableId, sha256_hex};
use gnd_document::{
    Definitions, Fields, Node, Pairs, Record, Spanned, Tree, Within, canonical_form, record_schema, records,
};
use gnd_facts::{FactsSpec, Origins, PerFacts, Pushdown};

use self::facts::WrittenFacts;
pub use self::graph::Matches;
pub use self::kinds::explained_kinds;
use self::planned::Declared;
pub use self::planned::PlannedRule;
use self::scope::Context;
use self::written::WrittenRules;

records! {
    struct Document {
        version: Within<1, 1>,
        /// Where each table is, by the name that rules know it by.
        facts: Pairs<()>,
        /// Each rule, by its name.
        rules: Spanned<WrittenRules>,
    }
}

/// A rule file without errors.
pub struct RuleFile {
    pub digest: String,
    pub facts: PerFacts<FactsSpec>,
    /// As written, and then one for each `types`.
    pub rules: Vec<PlannedRule>,
}

/// What a rule file means beyond its text.
pub struct Circumstances {
    pub origins: Origins,
    /// What `current_timestamp` means.
    pub now: Instant,
    /// Whether offending rows will be compared with those of another day, and so each needs an identity.
    pub is_compared: bool,
}

impl RuleFile {
    /// `Some` if the keys of the document say whether it is a rule file or belongs to a model.
    pub fn recognises(tree: &Tree) -> Option<bool> {
        let has = |key| tree.root().get(key).is_some();
        let is_model = ["object_types", "fact_types", "population"].into_iter().any(has);
        (is_model || has("rules")).then_some(!is_model)
    }

    pub fn load(source: &Source, tree: &Tree, given: &Circumstances) -> (Option<Self>, Issues) {
        let mut errors = Diagnostics::default();
        let file = Self::validate(source.text(), tree.root(), given, &mut errors);
        (file, errors.into_issues(source, |span| tree.path_at(span)))
    }

    pub fn json_schema(origins: &Origins) -> serde_json::Value {
        Definitions::document("gnd rule file", |definitions| {
            let mut schema = record_schema::<Document>(definitions);
            schema["properties"]["facts"]["additionalProperties"] = facts::schema(origins, definitions);
            schema
        })
    }

    /// The plans, as the sources are offered them.
    pub fn pushdowns(&self) -> Vec<&Pushdown> {
        self.rules.iter().map(|rule| &rule.pushdown).collect()
    }

    fn validate(text: &str, root: Node<'_>, given: &Circumstances, errors: &mut Diagnostics) -> Option<Self> {
        let fields = Fields::new(root, Document::KEYS, errors)?;
        let document = Document::from_fields(&fields, errors);
        let entries = fields.node("facts")?.entries()?;
        let written: Vec<_> =
            entries.map(|(name, node)| WrittenFacts::decode(name, node, &given.origins, errors)).collect();
        let written: Vec<WrittenFacts> = written.into_iter().collect::<Option<_>>()?;
        let Spanned { value: WrittenRules(written_rules), span } = document?.rules;
        let specs =
            written.iter().enumerate().map(|(at, facts)| facts.validate(TableId(at), &given.origins, errors));
        let mut facts: PerFacts<FactsSpec> = specs.collect();
        let context = &mut Context { text, given, facts: &mut facts, errors };
        let mut rules =
            Vec::from_iter(written_rules.iter().filter_map(|rule| Declared::written(rule, context)));
        for id in context.facts.keys() {
            let Some(rule) = Declared::of_types(id, context) else { continue };
            if let Some(taken) = written_rules.iter().find(|written| *written.name == rule.name) {
                let message = format!("{} is the name of the rule that `types` adds", quoted(&rule.name));
                context.errors.report(ErrorCode::RulesName, taken.name.span, message, "rename this rule");
            }
            rules.push(rule);
        }
        facts.iter().for_each(|spec| facts::check_columns(spec, errors));
        if errors.error_count() > 0 {
            return None;
        } else if rules.is_empty() {
            let help = "add one, such as `one_id: { in: orders, unique: id }`";
            let message = "there are no rules, so nothing would be checked";
            return errors.error(ErrorCode::RulesNone, span, message, help);
        }
        // Only now are the views known, and with them the width of each table.
        let rules = rules.into_iter().map(|rule| rule.plan(&facts)).collect();
        let digest = format!("sha256:{}", sha256_hex(canonical_form(root, &[]).as_bytes()));
        Some(Self { digest, facts, rules })
    }
}
