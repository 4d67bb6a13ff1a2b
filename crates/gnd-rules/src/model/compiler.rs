//! The plan of one constraint while it is being built, and the steps that families share.

use gnd_core::words::listed;
use gnd_core::{Diagnostic, Diagnostics, ErrorCode, Phrase, Pool, Span, Value};
use gnd_document::Literal;
use gnd_engine::{
    ColumnSet, Condition, Layout, Moments, Offence, Plan, Precondition, Reason, Relation, RowShape, RulePlan,
    Test,
};

use super::identifier::Mentioned;
use super::primitive::Primitive;
use super::vocabulary::{FactTypeId, ObjectTypeId, RoleId, Vocabulary};
use crate::Concealment;

/// What constraints say that other parts of the model depend on.
#[derive(Default)]
pub(super) struct Declarations {
    pub(super) anchored_roles: Vec<RoleId>,
    /// The fact types of each external uniqueness constraint.
    pub(super) external_keys: Vec<Vec<FactTypeId>>,
    pub(super) internal_keys: Vec<Vec<RoleId>>,
    /// For a derived fact type, the redacted roles of all that it is derived from.
    pub(super) derived_from: foldhash::HashMap<FactTypeId, Vec<RoleId>>,
    /// The first date term.
    pub(super) temporal_term: Option<Span>,
    pub(super) moments: Moments,
    /// One copy of each, or a model's plans would grow with its rules times its roles.
    column_sets: foldhash::HashMap<NamedColumns, ColumnSet>,
}

#[derive(PartialEq, Eq, Hash)]
enum NamedColumns {
    Roles(FactTypeId),
    Instances(ObjectTypeId),
    Beside(ObjectTypeId),
}

/// What a constraint demands, and of what.
pub(super) struct Obligation {
    statement: String,
    subjects: Relation,
    without_subjects: String,
}

impl Obligation {
    pub(super) fn new(statement: String, subjects: Relation) -> Self {
        Self { statement, subjects, without_subjects: "it found nothing to judge".into() }
    }

    /// Says how the rule can come to pass with no subjects.
    pub(super) fn without_subjects(self, why: impl Into<String>) -> Self {
        Self { without_subjects: why.into(), ..self }
    }
}

pub(super) struct ModelPlanner<'a> {
    pub(super) vocabulary: &'a Vocabulary,
    /// The fact type that the constraint stands under.
    pub(super) host: Option<FactTypeId>,
    /// The whole constraint.
    pub(super) span: Span,
    pub(super) pool: &'a mut Pool,
    pub(super) declarations: &'a mut Declarations,
    pub(super) errors: &'a mut Diagnostics,
    /// The roles that the constraint names, or else the roles of each column of its rows.
    pub(super) named_roles: Vec<RoleId>,
    pub(super) column_roles: Option<Vec<Vec<RoleId>>>,
    pub(super) plan: Plan,
    pub(super) preconditions: Vec<Precondition>,
    pub(super) preconditions_of_a_pass: Vec<Precondition>,
    offences: Vec<Offence>,
}

impl<'a> ModelPlanner<'a> {
    pub(super) fn new(
        vocabulary: &'a Vocabulary,
        host: Option<FactTypeId>,
        span: Span,
        pool: &'a mut Pool,
        declarations: &'a mut Declarations,
        errors: &'a mut Diagnostics,
    ) -> Self {
        let (plan, preconditions, preconditions_of_a_pass, offences) = Default::default();
        Self {
            vocabulary,
            host,
            span,
            pool,
            declarations,
            errors,
            named_roles: Vec::new(),
            column_roles: None,
            plan,
            preconditions,
            preconditions_of_a_pass,
            offences,
        }
    }

    /// A constraint under a fact type may show any of its roles, and so any that it is derived from.
    pub(super) fn concealment(&self) -> Concealment {
        let vocabulary = self.vocabulary;
        match (&self.column_roles, self.host) {
            (Some(columns), _) => Concealment::Columns(
                columns.iter().map(|roles| vocabulary.redacted_among(roles.clone())).collect(),
            ),
            (None, host) => {
                let sources =
                    host.and_then(|host| self.declarations.derived_from.get(&host)).into_iter().flatten();
                let hosted = host.into_iter().flat_map(|host| vocabulary.roles(host));
                Concealment::Whole(
                    vocabulary.redacted_among(hosted.chain(sources.chain(&self.named_roles).copied())),
                )
            }
        }
    }

    pub(super) fn finish(self, claim: Obligation) -> (String, RulePlan) {
        let Self { plan, preconditions, preconditions_of_a_pass, offences, .. } = self;
        let Obligation { statement, subjects, without_subjects } = claim;
        (
            statement,
            RulePlan { plan, preconditions, offences, preconditions_of_a_pass, subjects, without_subjects },
        )
    }

    pub(super) fn error(
        &mut self,
        code: ErrorCode,
        span: Span,
        message: impl Into<String>,
        help: impl Into<String>,
    ) {
        self.errors.push(Diagnostic::error(code, span, message).help(help));
    }

    /// Compiles every item, so that each reports its errors, and gives the results if all have one.
    pub(super) fn all<T, U>(
        &mut self,
        items: impl IntoIterator<Item = T>,
        mut compile: impl FnMut(&mut Self, T) -> Option<U>,
    ) -> Option<Vec<U>> {
        let results: Vec<Option<U>> = items.into_iter().map(|item| compile(self, item)).collect();
        results.into_iter().collect()
    }

    pub(super) fn object_type(&mut self, name: &Mentioned) -> Option<ObjectTypeId> {
        self.vocabulary.object_type(name, ErrorCode::SemanticStringRef, self.errors)
    }

    pub(super) fn host_role(&mut self, name: &Mentioned) -> Option<RoleId> {
        self.vocabulary.role(self.host?, name, ErrorCode::SemanticStringRef, self.errors)
    }

    /// The value of a literal that meets values of `primitive`.
    pub(super) fn literal(&mut self, literal: &Literal<'_>, primitive: Option<Primitive>) -> Value {
        let value = self.pool.intern(&literal.scalar());
        match primitive {
            Some(Primitive::DateTime) => self.declarations.moments.literal(value, self.pool),
            _ => value,
        }
    }

    pub(super) fn facts(&mut self, of: FactTypeId) -> Relation {
        self.plan.scan(of.table(), self.vocabulary[of].roles.len())
    }

    /// Every value in `roles`, as one column.
    pub(super) fn values(&mut self, roles: impl IntoIterator<Item = RoleId>) -> Relation {
        self.plan.values(roles.into_iter().map(RoleId::column).collect(), Vec::new())
    }

    /// The columns whose values are instances of the type: roles, and the lists of a population.
    pub(super) fn instance_columns(&mut self, of: ObjectTypeId) -> ColumnSet {
        let vocabulary = self.vocabulary;
        let played = |each: ObjectTypeId| vocabulary[each].plays.iter().map(|role: &RoleId| role.column());
        let columns_of = |each: ObjectTypeId| played(each).chain([(vocabulary.roster(each), 0)]);
        self.shared_columns(NamedColumns::Instances(of), || {
            vocabulary.contributors(of).into_iter().flat_map(columns_of).collect()
        })
    }

    fn shared_columns(&mut self, key: NamedColumns, list: impl FnOnce() -> ColumnSet) -> ColumnSet {
        self.declarations.column_sets.entry(key).or_insert_with(list).clone()
    }

    /// Every occurrence of an instance of the type.
    pub(super) fn instances(&mut self, of: ObjectTypeId) -> Relation {
        let columns = self.instance_columns(of);
        self.plan.values(columns, Vec::new())
    }

    /// The instances of a type that a rule is about. Without any, the rule cannot pass. `opaque_member` is the
    /// reason to give for an opaque instance.
    pub(super) fn universe(&mut self, of: ObjectTypeId, opaque_member: Reason) -> Relation {
        let (among, instances) = (self.instance_columns(of), self.instances(of));
        self.preconditions.push(Precondition::Opaque { among, when: Vec::new(), reason: opaque_member });
        let why = format!("the population has no {}", self.vocabulary[of].name);
        self.vacuous_pass_without(&[instances], why);
        instances
    }

    pub(super) fn offence(
        &mut self,
        rows: Relation,
        shape: RowShape,
        phrase: Phrase,
        summary: [&'static str; 2],
    ) {
        self.offences.push(Offence { rows, layout: Layout::new(shape, phrase, summary) });
    }

    pub(super) fn vacuous_if_all_empty(&mut self, fact_types: &[FactTypeId]) {
        let when = fact_types.iter().map(|&fact_type| Test::NoRows(self.facts(fact_type))).collect();
        let verb = if fact_types.len() == 1 { "has" } else { "have" };
        let why = format!("{} {verb} no facts", self.named(fact_types, "and"));
        self.preconditions.push(Precondition::Vacuous { when, why });
    }

    pub(super) fn vacuous_if_uncovered(&mut self, fact_types: &[FactTypeId]) {
        for &fact_type in fact_types {
            let when = vec![Test::Rows(self.plan.incomplete(fact_type.table()))];
            self.preconditions.push(Precondition::Vacuous { when, why: self.uncovered(fact_type) });
        }
    }

    fn uncovered(&self, fact_type: FactTypeId) -> String {
        let id = &self.vocabulary[fact_type].id;
        format!("`{id}` is not in the population's `covers`, so a fact that is missing may only be unlisted")
    }

    /// Turns a pass into `vacuous` if none of `universes` has a row.
    pub(super) fn vacuous_pass_without(&mut self, universes: &[Relation], why: impl Into<String>) {
        let when = universes.iter().copied().map(Test::NoRows).collect();
        self.preconditions_of_a_pass.push(Precondition::Vacuous { when, why: why.into() });
    }

    /// Turns a pass into `vacuous` if the fact type has no facts and is not in `covers`, and each of `when` has a row.
    pub(super) fn vacuous_pass_if_unknown(&mut self, fact_type: FactTypeId, when: &[Relation]) {
        let unknown =
            [Test::NoRows(self.facts(fact_type)), Test::Rows(self.plan.incomplete(fact_type.table()))];
        let when = unknown.into_iter().chain(when.iter().copied().map(Test::Rows)).collect();
        let id = &self.vocabulary[fact_type].id;
        let why = format!("`{id}` has no facts, and is not in the population's `covers`");
        self.preconditions_of_a_pass.push(Precondition::Vacuous { when, why });
    }

    /// Leaves the rule unchecked if each of `when` has a row. With none, it always does.
    pub(super) fn unchecked_if(&mut self, when: &[Relation], reason: Reason, why: impl Into<String>) {
        let when = when.iter().copied().map(Test::Rows).collect();
        self.preconditions.push(Precondition::Unchecked { when, reason, why: why.into() });
    }

    pub(super) fn unchecked_if_opaque(&mut self, roles: impl IntoIterator<Item = RoleId>) {
        self.unchecked_if_opaque_among(roles.into_iter().map(RoleId::column).collect());
    }

    pub(super) fn unchecked_if_opaque_among(&mut self, among: ColumnSet) {
        let precondition = Precondition::Opaque { among, when: Vec::new(), reason: Reason::OpaqueValue };
        self.preconditions.push(precondition);
    }

    pub(super) fn unchecked_if_any_role_opaque(&mut self, fact_types: &[FactTypeId]) {
        fact_types
            .iter()
            .for_each(|&fact_type| self.unchecked_if_opaque_and(fact_type, &[], Reason::OpaqueValue));
    }

    /// Leaves the rule unchecked if the fact type holds an opaque value and each of `when` has a row.
    pub(super) fn unchecked_if_opaque_and(
        &mut self,
        fact_type: FactTypeId,
        when: &[Relation],
        reason: Reason,
    ) {
        let roles = self.vocabulary.roles(fact_type);
        let among =
            self.shared_columns(NamedColumns::Roles(fact_type), || roles.map(RoleId::column).collect());
        let when = when.iter().copied().map(Test::Rows).collect();
        self.preconditions.push(Precondition::Opaque { among, when, reason });
    }

    /// Leaves the rule unchecked if the fact type is not in `covers` and `subjects` has a row.
    pub(super) fn unchecked_if_uncovered(
        &mut self,
        fact_type: FactTypeId,
        subjects: Relation,
        reason: Reason,
    ) {
        let incomplete = self.plan.incomplete(fact_type.table());
        self.unchecked_if(&[incomplete, subjects], reason, self.uncovered(fact_type));
    }

    /// A rule about all instances of a type reads whole facts, so an opaque value beside one stops it too.
    pub(super) fn unchecked_if_opaque_beside(&mut self, object_type: ObjectTypeId) {
        let vocabulary = self.vocabulary;
        let roles = || {
            fact_types_of(&vocabulary[object_type].plays).into_iter().flat_map(|each| vocabulary.roles(each))
        };
        let among =
            self.shared_columns(NamedColumns::Beside(object_type), || roles().map(RoleId::column).collect());
        self.unchecked_if_opaque_among(among);
    }

    /// Leaves the rule unchecked if one of `conditions` is undecided for a row, which `phrase` then words.
    pub(super) fn unchecked_if_undecided(
        &mut self,
        rows: Relation,
        conditions: Vec<Condition>,
        phrase: Phrase,
        reason: Option<Reason>,
    ) {
        let layout = Layout::new(RowShape::Unlisted, phrase, UNDECIDED);
        let rows = Offence { rows, layout }.into();
        self.preconditions.push(Precondition::Undecided { rows, conditions, reason });
    }

    pub(super) fn named(&self, fact_types: &[FactTypeId], conjunction: &str) -> String {
        let names = fact_types.iter().map(|&fact_type| format!("`{}`", self.vocabulary[fact_type].id));
        listed(names, conjunction)
    }
}

pub(super) const UNDECIDED: [&str; 2] = ["case is undecided", "cases are undecided"];

/// The fact types of `roles`, each once, in order of first mention.
pub(super) fn fact_types_of(roles: &[RoleId]) -> Vec<FactTypeId> {
    let mut seen = foldhash::HashSet::default();
    roles.iter().map(|role| role.fact_type).filter(|&fact_type| seen.insert(fact_type)).collect()
}

/// A phrase that starts with these words.
pub(super) fn words(words: impl Into<String>) -> Phrase {
    Phrase::default().words(words)
}

/// A phrase that starts with this cell.
pub(super) fn cell(column: usize) -> Phrase {
    Phrase::default().cell(column)
}

pub(super) fn joined(phrases: impl IntoIterator<Item = Phrase>, separator: &str) -> Phrase {
    phrases.into_iter().reduce(|all, next| all.words(separator).then(next)).unwrap_or_default()
}
