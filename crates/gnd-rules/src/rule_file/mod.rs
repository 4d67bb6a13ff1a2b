//! `gnd.yaml`: short rules over tables and graphs. Each rule is validated and planned here, before any fact is read.

mod breaches;
mod choice;
mod digest;
mod facts;
mod graph;
mod joins;
mod kinds;
mod planned;
mod planner;
mod row_key;
mod scope;
mod sql;
mod steps;
mod subquery;
mod syntax;
mod tolerance;
mod vars;
mod written;

use gnd_core::cell::Instant;
use gnd_core::words::quoted;
use gnd_core::{Diagnostics, ErrorCode, Issues, Source, TableId, sha256_hex};
use gnd_document::{
    Definitions, Fields, Node, Pairs, Record, Spanned, Tree, Within, canonical_form, record_schema, records,
};
use gnd_facts::{FactsSpec, Origins, PerFacts, Pushdown};

pub use self::choice::RuleChoice;
use self::facts::WrittenFacts;
pub use self::graph::Matches;
pub use self::kinds::explained_kinds;
use self::planned::Declared;
pub use self::planned::PlannedRule;
use self::scope::Context;
pub use self::steps::ReadStep;
pub use self::subquery::subquery_value;
pub use self::tolerance::Tolerance;
use self::written::WrittenRules;
use crate::rule_file::choice::Choosable;
use crate::rule_file::kinds::Types;
use crate::rule_file::vars::{Vars, WrittenVar};
use crate::rule_file::written::WrittenRule;

records! {
    struct Document {
        version: Within<1, 1>,
        /// Values that expressions and queries read as `:name`. `--var name=value` sets one for a run.
        vars: Option<Pairs<WrittenVar>>,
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
    /// Those that were chosen: as written, and then one for each `types`.
    pub rules: Vec<PlannedRule>,
    /// The names of the others.
    pub left_out: Vec<String>,
    /// The plan of each, by its [id](gnd_engine::expression::SubqueryId).
    pub subqueries: Vec<Pushdown>,
    /// All that must be read and run before the rules.
    pub steps: Vec<ReadStep>,
}

/// What a rule file means beyond its text.
pub struct Circumstances {
    pub origins: Origins,
    /// What `current_timestamp` means.
    pub now: Instant,
    /// Whether offending rows will be compared with those of another day, and so each needs an identity.
    pub is_compared: bool,
    /// The names and values of `--var`.
    pub vars: Vec<(String, String)>,
    pub choice: RuleChoice,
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
        let Document { vars, rules: Spanned { value: WrittenRules(written_rules), span }, .. } = document?;
        let vars = Vars::new(vars.as_ref().map_or(&[], |vars| &vars.0), &given.vars, errors)?;
        let specs =
            written.iter().enumerate().map(|(at, facts)| facts.validate(TableId(at), &given.origins, errors));
        let mut facts: PerFacts<FactsSpec> = specs.collect();
        let mut subqueries = Vec::new();
        let context =
            &mut Context { text, given, vars: &vars, facts: &mut facts, subqueries: &mut subqueries, errors };
        facts::derive(&written, context);
        let (rules, left_out) = declare_rules(&written_rules, &written, context);
        facts.iter().for_each(|spec| facts::check_columns(spec, errors));
        if errors.error_count() > 0 {
            return None;
        } else if rules.is_empty() {
            let help = "add one, such as `one_id: { in: orders, unique: id }`";
            let message = "there are no rules, so nothing would be checked";
            return errors.error(ErrorCode::RulesNone, span, message, help);
        }
        // Only now are the views known, and with them the width of each table.
        let rules: Vec<PlannedRule> = rules.into_iter().map(|rule| rule.plan(&facts)).collect();
        let subqueries = Vec::from_iter(subqueries.iter().map(|subquery| subquery.plan(&facts)));
        let digest = format!("sha256:{}", sha256_hex(canonical_form(root, &[]).as_bytes()));
        let mut file = Self { digest, facts, rules, left_out, subqueries, steps: Vec::new() };
        let all = file.facts.keys().map(ReadStep::Facts).filter(|_| file.left_out.is_empty());
        match file.steps_to(all.chain(file.rules.iter().flat_map(|rule| ReadStep::before(&rule.pushdown)))) {
            Ok(steps) => file.steps = steps,
            Err(id) => {
                let message =
                    format!("the `where` of {} needs those facts themselves", quoted(&file.facts[id].name));
                let help = "give the whole table facts of its own, and make these `from` those";
                return errors.error(ErrorCode::RulesLoop, file.facts[id].path_span, message, help);
            }
        }
        Some(file)
    }

    /// All that `wanted` need, and themselves. Fails with facts that need themselves.
    pub fn steps_to(&self, wanted: impl IntoIterator<Item = ReadStep>) -> Result<Vec<ReadStep>, TableId> {
        let mut wanted = Vec::from_iter(wanted);
        // No transaction should stay open while files are read.
        wanted
            .sort_by_key(|step| !matches!(step, ReadStep::Facts(id) if self.facts[*id].database().is_none()));
        ReadStep::ordered(wanted, &self.facts, &self.subqueries)
    }
}

/// The rules that are chosen, and the names of the others. Those are validated too, but add no column to what is read.
fn declare_rules<'w>(
    rules: &'w [WrittenRule],
    facts: &[WrittenFacts],
    context: &mut Context<'_>,
) -> (Vec<Declared<'w>>, Vec<String>) {
    let typed = Vec::from_iter(context.facts.keys().filter(|id| facts[id.0].has_types()));
    let of_rule = |rule: &'w WrittenRule| Choosable {
        name: rule.name.value.clone(),
        facts: rule.common.facts.0.clone(),
        tags: rule.common.tags.iter().flat_map(|tags| &tags.0).map(|tag| tag.0.as_str()).collect(),
    };
    let of_types = |id: &TableId| {
        let facts = facts[id.0].name.clone();
        Choosable { name: Types::rule_of(&facts), facts, tags: Vec::new() }
    };
    let all = Vec::from_iter(rules.iter().map(of_rule).chain(typed.iter().map(of_types)));
    for taken in rules.iter().filter(|rule| all[rules.len()..].iter().any(|added| added.name == *rule.name)) {
        let message = format!("{} is the name of the rule that `types` adds", quoted(&taken.name));
        context.errors.report(ErrorCode::RulesName, taken.name.span, message, "rename this rule");
    }
    let chosen = context.given.choice.apply(&all, context.errors);
    let declare = |at: usize, context: &mut Context<'_>| match rules.get(at) {
        Some(rule) => Declared::written(rule, context),
        None => Declared::of_types(typed[at - rules.len()], context),
    };
    let (chosen, others): (Vec<usize>, Vec<usize>) = (0..all.len()).partition(|&at| chosen[at]);
    let mut unread = context.facts.clone();
    let mut aside =
        Context { facts: &mut unread, subqueries: &mut Vec::new(), errors: &mut *context.errors, ..*context };
    others.iter().for_each(|&at| _ = declare(at, &mut aside));
    let declared = chosen.into_iter().filter_map(|at| declare(at, context)).collect();
    (declared, others.into_iter().map(|at| all[at].name.clone()).collect())
}
