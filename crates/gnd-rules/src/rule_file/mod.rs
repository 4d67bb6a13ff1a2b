//! `gnd.yaml`: short rules over tables and graphs. Each rule is validated and planned here, before any fact is read.

mod breaches;
mod choice;
mod dbt;
mod digest;
mod facts;
mod graph;
mod joins;
mod kinds;
mod planned;
mod planner;
mod row_key;
mod scope;
mod sets;
mod sql;
mod steps;
mod subquery;
mod syntax;
mod tolerance;
mod vars;
mod written;

use gnd_core::cell::Instant;
use gnd_core::words::quoted;
use gnd_core::{Diagnostics, ErrorCode, Issues, Source, Span, TableId, sha256_hex};
use gnd_document::{
    Definitions, Fields, Node, Pairs, Record, Spanned, Tree, Within, canonical_form, record_schema, records,
};
use gnd_facts::{FactsSpec, ImportedSuite, ImportedTest, Origins, PerFacts, Pushdown};

pub use self::choice::RuleChoice;
use self::facts::WrittenFacts;
pub use self::graph::Matches;
pub use self::kinds::{explained_kinds, plans_of_test};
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
        /// Lists of patterns. `$name` stands for one wherever a pattern can.
sets: Option<Pairs<syntax::Names>>,
/// The folder of a dbt project. Its tests become rules, and its models, seeds and sources facts.
dbt: Option<Spanned<dbt::WrittenDbt>>,
/// Where each table is, by the name that rules know it by. Only a file with `dbt` may lack it.
facts: Option<Pairs<()>>,
        /// Each rule, by its name. Only a file with `dbt` may lack it.
rules: Option<Spanned<WrittenRules>>,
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
    /// The id of the first model of its dbt project. The others follow it.
    pub first_model: TableId,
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
    /// The project that its [`dbt`](RuleFile::dbt_settings) names.
    pub imported: Option<ImportedSuite>,
}

impl RuleFile {
    /// `Some` if the keys of the document say whether it is a rule file or belongs to a model.
    pub fn recognises(tree: &Tree) -> Option<bool> {
        let has = |key| tree.root().get(key).is_some();
        let is_model = ["object_types", "fact_types", "population"].into_iter().any(has);
        (is_model || has("rules") || has("dbt")).then_some(!is_model)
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
            schema["anyOf"] =
                serde_json::json!([{ "required": ["facts", "rules"] }, { "required": ["dbt"] }]);
            schema
        })
    }

    /// The plans, as the sources are offered them.
    pub fn pushdowns(&self) -> Vec<&Pushdown> {
        self.rules.iter().filter(|rule| rule.test.is_none()).map(|rule| &rule.pushdown).collect()
    }

    pub fn tests(&self) -> Vec<&ImportedTest> {
        self.rules.iter().filter_map(|rule| rule.test.as_ref()).collect()
    }

    fn validate(text: &str, root: Node<'_>, given: &Circumstances, errors: &mut Diagnostics) -> Option<Self> {
        let fields = Fields::new(root, Document::KEYS, errors)?;
        let document = Document::from_fields(&fields, errors);
        let has = |key| fields.node(key).is_some();
        for key in ["facts", "rules"].into_iter().filter(|key| !has(key) && !has("dbt")) {
            errors.report(
                ErrorCode::ShapeMissingKey,
                root.span(),
                format!("the key `{key}` is missing"),
                format!("add `{key}`, or `dbt` for the tests of a dbt project"),
            );
        }
        let entries = fields.node("facts").and_then(Node::entries).into_iter().flatten();
        let written: Vec<_> =
            entries.map(|(name, node)| WrittenFacts::decode(name, node, &given.origins, errors)).collect();
        let written: Vec<WrittenFacts> = written.into_iter().collect::<Option<_>>()?;
        let is_whole = has("dbt") || has("facts") && has("rules");
        let Document { vars, sets, rules, dbt, .. } = document.filter(|_| is_whole)?;
        let span = dbt.map(|it| it.span).or(rules.as_ref().map(|it| it.span))?;
        let written_rules = rules.map(|it| it.value.0).unwrap_or_default();
        let vars = Vars::new(vars.as_ref().map_or(&[], |vars| &vars.0), &given.vars, errors)?;
        let sets = sets::Sets::new(sets.as_ref().map_or(&[], |sets| &sets.0), errors)?;
        let specs =
            written.iter().enumerate().map(|(at, facts)| facts.validate(TableId(at), &given.origins, errors));
        let mut facts: PerFacts<FactsSpec> = specs.collect();
        let first_model = TableId(facts.len());
        given.imported.iter().for_each(|suite| dbt::add_facts(suite, span, &mut facts, errors));
        let mut subqueries = Vec::new();
        let context = &mut Context {
            text,
            given,
            vars: &vars,
            sets: &sets,
            facts: &mut facts,
            subqueries: &mut subqueries,
            errors,
        };
        facts::derive(&written, context);
        let (rules, left_out) = declare_rules(&written_rules, &written, span, context);
        facts.iter().for_each(|spec| facts::check_columns(spec, errors));
        facts::keep_specifiers(&mut facts);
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
        let mut file = Self { digest, facts, rules, left_out, subqueries, steps: Vec::new(), first_model };
        let all = (0..first_model.0).map(TableId).map(ReadStep::Facts).filter(|_| file.left_out.is_empty());
        match file.steps_to(all.chain(file.pushdowns().into_iter().flat_map(ReadStep::before))) {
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
    dbt: Span,
    context: &mut Context<'_>,
) -> (Vec<Declared<'w>>, Vec<String>) {
    let typed = Vec::from_iter((0..facts.len()).filter(|&at| facts[at].has_types()).map(TableId));
    let (models, tests) =
        context.given.imported.as_ref().map_or((&[][..], &[][..]), |it| (&it.models, &it.tests));
    let of_rule = |rule: &'w WrittenRule| Choosable {
        name: rule.name.value.clone(),
        facts: vec![rule.common.facts.0.clone()],
        tags: rule.common.tags.iter().flat_map(|tags| &tags.0).map(|tag| tag.0.as_str()).collect(),
    };
    let of_types = |id: &TableId| {
        let facts = facts[id.0].name.clone();
        Choosable { name: Types::rule_of(&facts), facts: vec![facts], tags: Vec::new() }
    };
    // As in dbt, a test is chosen with any model that it reads.
    let of_tests = tests.iter().map(|test| Choosable {
        name: test.name.clone(),
        facts: test.models.iter().map(|&at| models[at].name.clone()).collect(),
        tags: test
            .tags
            .iter()
            .chain(test.models.iter().flat_map(|&at| &models[at].tags))
            .map(String::as_str)
            .collect(),
    });
    let all = Vec::from_iter(rules.iter().map(of_rule).chain(typed.iter().map(of_types)).chain(of_tests));
    for taken in rules.iter().filter(|rule| all[rules.len()..].iter().any(|added| added.name == *rule.name)) {
        let message =
            format!("{} is the name of the rule that `types` adds, or of a dbt test", quoted(&taken.name));
        context.errors.report(ErrorCode::RulesName, taken.name.span, message, "rename this rule");
    }
    let chosen = context.given.choice.apply(&all, models, context.errors);
    let declare = |at: usize, context: &mut Context<'_>| match rules.get(at) {
        Some(rule) => Declared::written(rule, context),
        None if let Some(&id) = typed.get(at - rules.len()) => Declared::of_types(id, context),
        None => Some(Declared::of_test(
            &tests[at - rules.len() - typed.len()],
            [facts.len(), context.facts.len() - 1].map(TableId),
            dbt,
        )),
    };
    let (chosen, others): (Vec<usize>, Vec<usize>) = (0..all.len()).partition(|&at| chosen[at]);
    let mut unread = context.facts.clone();
    let mut aside =
        Context { facts: &mut unread, subqueries: &mut Vec::new(), errors: &mut *context.errors, ..*context };
    others.iter().for_each(|&at| _ = declare(at, &mut aside));
    let declared = chosen.into_iter().filter_map(|at| declare(at, context)).collect();
    (declared, others.into_iter().map(|at| all[at].name.clone()).collect())
}
