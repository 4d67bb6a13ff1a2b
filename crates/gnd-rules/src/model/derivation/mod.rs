//! Structured derivations. A population's rows for a derived fact type are a claim, which is compared with what
//! the rule computes.

mod clause;
mod flow;
mod strata;
mod syntax;

use std::sync::Arc;

use gnd_core::{Diagnostic, Diagnostics, ErrorCode, Pool, Span};
use gnd_engine::{Definition, Precondition, Program, Reason, RowShape, Sources, Test};

pub(super) use self::flow::spread_redaction;
use self::strata::Dependency;
pub(super) use self::syntax::StructuredRule;
use super::compiler::{Declarations, ModelPlanner, Obligation, words};
use super::syntax::{Derivation, DerivationRule, FactTypeSyntax, ModelDocument, Storage};
use super::vocabulary::{FactTypeId, RoleId, Vocabulary};
use crate::Rule;

/// What computes the derived facts, and one rule for each claim. Without a structured derivation there is neither.
pub(super) fn compile(
    document: &ModelDocument,
    vocabulary: &Vocabulary,
    pool: &mut Pool,
    declarations: &mut Declarations,
    errors: &mut Diagnostics,
) -> (Program, Vec<Arc<Rule>>) {
    if !vocabulary.fact_types.iter().any(|fact_type| fact_type.is_computed) {
        return Default::default();
    }
    let ids = || (0..vocabulary.fact_types.len()).map(FactTypeId);
    let (mut definitions, mut dependencies, mut copies) = (Vec::new(), Vec::new(), Vec::new());
    for (id, written) in ids().zip(&document.fact_types) {
        let (mut clauses, mut reads) = (Vec::new(), Vec::new());
        if let Some(rule) = &written.derivation_rule
            && let DerivationRule::Structured(structured) = &rule.value
        {
            check_placement(written, rule.span, errors);
            for written in structured.clauses().unwrap_or_else(|| {
                errors.push(mixed_keys(rule.span));
                Vec::new()
            }) {
                let compiler = ModelPlanner::new(vocabulary, Some(id), rule.span, pool, declarations, errors);
                clauses.extend(clause::compile(&written, id, compiler, &mut reads));
            }
            copies.push((id.table(), vocabulary.claimed(id)));
            // Constraints see the claim of a derived type, but only what is computed of a semiderived one.
            let is_partial = written.derivation == Some(Derivation::Semiderived);
            copies.extend((is_partial).then(|| (vocabulary.computed(id), id.table())));
        }
        check_inputs(&reads, document, errors);
        definitions.push(Definition { table: vocabulary.computed(id), claim: id.table(), clauses });
        dependencies.push(reads);
    }
    let strata = strata::order(&dependencies, &definitions, vocabulary, errors);
    let as_read = |role: RoleId| match vocabulary[role.fact_type].is_computed {
        true => (vocabulary.claimed(role.fact_type), role.position),
        false => role.column(),
    };
    let sources = Arc::new(Sources {
        columns: ids().map(|id| vocabulary.roles(id).map(as_read).collect()).collect(),
        reads: dependencies.iter().map(|reads| reads.iter().map(|read| read.on.0).collect()).collect(),
    });
    let redacts = ids().flat_map(|id| vocabulary.roles(id)).any(|role| vocabulary[role].is_redacted);
    let mut rules = Vec::new();
    for (id, rule) in ids().filter_map(|id| Some((id, document.fact_types[id.0].derivation_rule.as_ref()?))) {
        if redacts {
            let roles = sources.upstream(id.0).flat_map(|source| vocabulary.roles(FactTypeId(source)));
            declarations
                .derived_from
                .insert(id, roles.filter(|&role| vocabulary[role].is_redacted).collect());
        }
        let compiler = ModelPlanner::new(vocabulary, Some(id), rule.span, pool, declarations, errors);
        rules.extend(claim(compiler, id, document.fact_types[id.0].derivation, &sources).map(Arc::new));
    }
    let widths = || vocabulary.fact_types.iter().map(|fact_type| fact_type.roles.len());
    let strata =
        strata.iter().map(|stratum| stratum.iter().map(|id| definitions[id.0].clone()).collect()).collect();
    (Program { added_tables: widths().chain(widths()).collect(), strata, copies }, rules)
}

fn mixed_keys(span: Span) -> Diagnostic {
    Diagnostic::error(ErrorCode::SemanticDerivationRuleShape, span, "this rule's keys do not go together")
        .help("give `body` and `head`; or `clauses`, with one `head` here or one in each clause")
}

fn check_placement(written: &FactTypeSyntax, span: Span, errors: &mut Diagnostics) {
    let (message, help) = if matches!(written.derivation, None | Some(Derivation::Asserted)) {
        ("an asserted fact type cannot have a structured rule", "add `derivation: derived` or `semiderived`")
    } else if written.storage == Some(Storage::Stored) {
        ("a structured rule computes its facts", "remove `storage: stored`")
    } else {
        return;
    };
    errors.push(Diagnostic::error(ErrorCode::SemanticDerivationRuleShape, span, message).help(help));
}

fn check_inputs(reads: &[Dependency], document: &ModelDocument, errors: &mut Diagnostics) {
    for read in reads {
        if let Some(DerivationRule::Prose) = document.fact_types[read.on.0].derivation_rule.as_deref() {
            let message = "this fact type is derived by a rule in prose";
            let error = Diagnostic::error(ErrorCode::SemanticDerivationOpaqueDependency, read.span, message);
            errors.push(error.help("give it a structured rule, or make it asserted"));
        }
    }
}

/// The rule that the population's rows are what follows.
fn claim(
    mut compiler: ModelPlanner<'_>,
    id: FactTypeId,
    kind: Option<Derivation>,
    sources: &Arc<Sources>,
) -> Option<Rule> {
    let (vocabulary, kind) = (compiler.vocabulary, kind.filter(|&kind| kind != Derivation::Asserted)?);
    let fact_type = &vocabulary[id];
    compiler.preconditions.push(Precondition::OpaqueUpstream { sources: sources.clone(), start: id.0 });
    let why = format!("`{}` is not in the population's `covers`, so nothing is claimed of it", fact_type.id);
    let when = vec![Test::Rows(compiler.plan.incomplete(id.table()))];
    compiler.preconditions.push(Precondition::Unchecked { when, reason: Reason::DerivationNotCovered, why });
    if !fact_type.is_computed {
        compiler.unchecked_if(&[], Reason::DerivationRuleOpaque, "its rule is prose");
    }
    let width = fact_type.roles.len();

    let [computed, claimed] =
        [vocabulary.computed(id), vocabulary.claimed(id)].map(|table| compiler.plan.scan(table, width));
    let shape = RowShape::Object(fact_type.roles.iter().map(|role| role.name.clone()).collect());
    let fact = vocabulary.fact_phrase(id, Some);
    let missing = compiler.plan.except(computed, claimed);
    let phrase = words("missing: ").then(fact.clone());
    compiler.offence(missing, shape.clone(), phrase, ["fact is missing", "facts are missing"]);
    let mut statement = format!("{} must list all that follows from its rule", vocabulary.spoken(id));
    if kind == Derivation::Derived {
        let surplus = compiler.plan.except(claimed, computed);
        let phrase = words("does not follow: ").then(fact);
        compiler.offence(surplus, shape, phrase, ["fact does not follow", "facts do not follow"]);
        statement += ", and no more";
    }
    let both = compiler.plan.union(width, [computed, claimed]);
    let claim = Obligation::new(statement, compiler.plan.distinct(both))
        .without_subjects("nothing follows, and nothing is claimed");

    let (concealment, span) = (compiler.concealment(), compiler.span);
    let (statement, plan) = compiler.finish(claim);
    let position = format!("derivation:{}", fact_type.id);
    Some(Rule { source: "explicit", concealment, ..Rule::new(position, span, kind.word(), statement, plan) })
}
