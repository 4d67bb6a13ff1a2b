//! `gnd.yaml`: short rules over tables and graphs.

mod breaches;
mod code;
mod database;
mod declare;
mod dialect;
mod digest;
mod facts;
mod graph_rules;
mod outline;
mod planner;
mod sql;
mod streaming;
mod syntax;
mod table_rules;

use gnd_core::cell::Instant;
use gnd_core::words::quoted;
use gnd_core::{Diagnostic, Diagnostics, ErrorCode, Issues, Source, sha256_hex};
use gnd_document::{Definitions, Node, Shape, Tree, canonical_form, record_schema};

pub use self::code::{Code, Language};
pub use self::database::{Database, Engine};
pub use self::declare::Declared;
pub use self::dialect::{Dialect, Quote};
pub use self::facts::{Column, FactsSpec, Form, View};
pub use self::graph_rules::{Pattern, Vocabulary};
pub use self::outline::{Answer, Outline, Reach};
pub use self::planner::{Planned, Side};
pub use self::streaming::{Sifted, Streaming};
pub use self::syntax::CellType;
use self::syntax::Document;

/// A rule file without errors.
#[derive(Debug)]
pub struct RuleFile {
    pub digest: String,
    pub facts: Vec<FactsSpec>,
    /// As written, and then one for each `types`.
    pub rules: Vec<Declared>,
}

impl RuleFile {
    /// `Some` if the keys of the document say whether it is a rule file or belongs to a model.
    pub fn recognises(tree: &Tree) -> Option<bool> {
        let has = |key| tree.root().get(key).is_some();
        let is_model = ["object_types", "fact_types", "population"].into_iter().any(has);
        (is_model || has("rules")).then_some(!is_model)
    }

    /// `now` is what `current_timestamp` means. If it `is_compared` with a baseline, each row gets an identity.
    pub fn load(source: &Source, tree: &Tree, now: Instant, is_compared: bool) -> (Option<Self>, Issues) {
        let mut errors = Diagnostics::default();
        let rules = Self::validate(source.text(), tree.root(), now, is_compared, &mut errors)
            .filter(|_| errors.error_count() == 0);
        (rules, errors.into_issues(source, |span| tree.path_at(span)))
    }

    pub fn json_schema() -> serde_json::Value {
        Definitions::document("gnd rule file", record_schema::<Document>)
    }

    fn validate(
        text: &str,
        root: Node<'_>,
        now: Instant,
        is_compared: bool,
        errors: &mut Diagnostics,
    ) -> Option<Self> {
        let document = Document::decode(root, errors)?;
        let mut facts: Vec<FactsSpec> =
            document.facts.0.iter().map(|(name, written)| FactsSpec::new(name, written, errors)).collect();
        let mut rules = Vec::new();
        for (name, written) in &document.rules.entries {
            rules.extend(declare::rule(
                name,
                written,
                &mut declare::Context { text, now, is_compared, facts: &mut facts, errors },
            ));
        }
        for rule in (0..facts.len()).filter_map(|table| declare::types_rule(table, &mut facts, is_compared)) {
            if let Some((name, _)) = document.rules.entries.iter().find(|(name, _)| name.value == rule.name) {
                let message = format!("{} is the name of the rule that `types` adds", quoted(name));
                errors.push(
                    Diagnostic::error(ErrorCode::RulesName, name.span, message).help("rename this rule"),
                );
            }
            rules.push(rule);
        }
        facts.iter().for_each(|spec| Code::check_columns(spec, errors));
        if rules.is_empty() && errors.error_count() == 0 {
            let error = Diagnostic::error(
                ErrorCode::RulesNone,
                document.rules.span,
                "there are no rules, so nothing would be checked",
            );
            errors.push(error.help("add one, such as `one_id: { in: orders, unique: id }`"));
        }
        let written: foldhash::HashMap<&str, Node<'_>> = root
            .get("rules")
            .and_then(Node::entries)
            .into_iter()
            .flatten()
            .map(|(name, rule)| (name.as_str(), rule))
            .collect();
        for rule in &mut rules {
            rule.digest = digest::of(rule, written.get(rule.name.as_str()).copied(), &facts);
        }
        streaming::plan(&mut facts, &mut rules);
        Some(Self {
            digest: format!("sha256:{}", sha256_hex(canonical_form(root, &[]).as_bytes())),
            facts,
            rules,
        })
    }
}
