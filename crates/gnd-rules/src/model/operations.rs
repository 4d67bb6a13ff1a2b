//! Operations: how facts may change. They are validated, and a check of one population ignores them.

use foldhash::{HashMap, HashSet};
use gnd_core::words::quoted;
use gnd_core::{Diagnostic, Diagnostics, ErrorCode, Span};
use gnd_document::{Filled, FreeMap, Literal, NonEmpty, Pairs, Spanned, records};

use super::compiler::Declarations;
use super::identifier::{Identifier, Mentioned, check_distinct};
use super::logic::{AtomSyntax, Relationship, variable_name};
use super::provenance::{Origin, SourceKind, Status};
use super::reading::{Sentence, normalized, split_placeholder};
use super::vocabulary::{FactTypeId, ObjectTypeId, Vocabulary};
use crate::Modality;

records! {
    pub(super) struct Operation {
        id: Identifier,
        /// A sentence whose placeholders name some of the parameters.
        reading: Spanned<Filled>,
        parameters: NonEmpty<OperationInput>,
        preconditions: Option<Vec<Spanned<Requirement>>>,
        effects: NonEmpty<Spanned<Effect>>,
        dynamic_rules: Option<Vec<Spanned<DynamicRule>>>,
        frame: Frame,
        source: SourceKind,
        status: Spanned<Status>,
        rationale: Option<String>,
        provenance: Option<Spanned<FreeMap>>,
    }

    pub(super) struct OperationInput {
        name: Identifier,
        object_type: Mentioned,
    }

    pub(super) struct Requirement {
        id: Identifier,
        require: NonEmpty<AtomSyntax>,
        modality: Spanned<Modality>,
        source: SourceKind,
        status: Spanned<Status>,
        rationale: Option<String>,
        provenance: Option<Spanned<FreeMap>>,
    }

    pub(super) struct Effect {
        /// An effect has exactly one of its keys.
        create: Option<Creation>,
        assert: Option<AtomSyntax>,
        retract: Option<AtomSyntax>,
    }

    pub(super) struct Creation {
        object_type: Mentioned,
        param: Mentioned,
    }

    pub(super) struct DynamicRule {
        id: Identifier,
        subject: Subject,
        /// How the new value stands to the old.
        op: Relationship,
        modality: Spanned<Modality>,
        source: SourceKind,
        status: Spanned<Status>,
        rationale: Option<String>,
        provenance: Option<Spanned<FreeMap>>,
    }

    pub(super) struct Subject {
        fact_type: Mentioned,
        value_role: Mentioned,
        bind: Bind,
    }

    pub(super) struct Frame {
        modality: Modality,
    }
}

type Bind = Spanned<Pairs<Spanned<Literal<'static>>>>;

/// The [`Origin`] among the fields of an operation or of one of its obligations.
macro_rules! origin {
    ($of:expr) => {
        Origin {
            source: $of.source,
            status: $of.status.clone(),
            rationale: $of.rationale.clone(),
            provenance: $of.provenance.clone(),
        }
    };
}

pub(super) fn check(
    operation: &Spanned<Operation>,
    vocabulary: &Vocabulary,
    declarations: &Declarations,
    errors: &mut Diagnostics,
) {
    origin!(operation).check(operation.span, errors);
    let names = operation.parameters.iter().map(|parameter| &parameter.name.0);
    check_distinct(names, ErrorCode::SemanticOpParamNamesDistinct, "rename one", errors);
    let typed = |it: &'_ OperationInput| {
        vocabulary.object_type(&it.object_type, ErrorCode::SemanticOpParamRef, errors)
    };
    let types: Vec<_> = operation.parameters.iter().map(typed).collect();
    let parameters =
        operation.parameters.iter().map(|parameter| parameter.name.as_str()).zip(types).collect();
    let mut checker = Checker { vocabulary, errors, parameters };
    checker.reading(operation);

    let preconditions = operation.preconditions.iter().flatten();
    let rules = operation.dynamic_rules.iter().flatten();
    let ids = preconditions.clone().map(|it| &it.id.0).chain(rules.clone().map(|it| &it.id.0));
    check_distinct(ids, ErrorCode::SemanticOpObligationIdsDistinct, "rename one", checker.errors);
    let obligations = preconditions.clone().map(|it| (origin!(it), &it.modality, it.span));
    for (origin, modality, span) in
        obligations.chain(rules.clone().map(|it| (origin!(it), &it.modality, it.span)))
    {
        origin.check(span, checker.errors);
        origin.check_modality(modality, ErrorCode::SemanticOpModalityPolicy, checker.errors);
    }
    let required: Vec<&AtomSyntax> =
        preconditions.flat_map(|precondition| precondition.require.iter()).collect();
    required.iter().for_each(|atom| _ = checker.atom(&atom.fact_type, &atom.bind));
    // Something that is being created cannot be required to be there already, or be created twice.
    let terms = required.iter().flat_map(|atom| &atom.bind.0);
    let mut existing: HashSet<&str> =
        terms.filter_map(|(_, term)| Some(&variable_name(term)?[1..])).collect();
    let mut touched = HashSet::default();
    for effect in operation.effects.iter() {
        let Some(changed) = checker.effect(effect, &mut existing) else { continue };
        if vocabulary[changed].is_computed {
            let message = "an effect cannot change a derived fact type".into();
            let help = "change what it is derived from";
            checker.error(ErrorCode::SemanticDerivationEffectOnDerived, effect.span, message, help);
        }
        touched.insert(changed);
    }
    rules.for_each(|rule| _ = checker.dynamic_rule(rule, &touched, declarations));
}

struct Checker<'a> {
    vocabulary: &'a Vocabulary,
    errors: &'a mut Diagnostics,
    parameters: HashMap<&'a str, Option<ObjectTypeId>>,
}

impl Checker<'_> {
    fn error(&mut self, code: ErrorCode, span: Span, message: String, help: &str) {
        self.errors.push(Diagnostic::error(code, span, message).help(help));
    }

    fn reading(&mut self, operation: &Operation) {
        // The parameters that each label, alone or with a parameter's name after it, could mean.
        let mut meanings: HashMap<(String, Option<String>), HashSet<&str>> = HashMap::default();
        for (&name, object_type) in &self.parameters {
            let Some(object_type) = object_type.map(|id| &self.vocabulary[id]) else { return };
            for label in [name, &object_type.id, &object_type.name] {
                for qualifier in [None, Some(normalized(name))] {
                    meanings.entry((normalized(label), qualifier)).or_default().insert(name);
                }
            }
        }
        let mut claimed = HashSet::default();
        for placeholder in Sentence::parse(&operation.reading.0).placeholders {
            let (label, qualifier) = split_placeholder(&placeholder);
            let meant = meanings.get(&(normalized(label), qualifier.map(normalized)));
            if !meant.is_some_and(|meant| meant.len() == 1 && meant.iter().all(|&name| claimed.insert(name)))
            {
                let message =
                    format!("the placeholder {} names no single parameter of its own", quoted(&placeholder));
                let help = "write it as `{Type:parameter}`";
                self.error(ErrorCode::SemanticOpReadingPlaceholders, operation.reading.span, message, help);
            }
        }
    }

    fn parameter(&mut self, name: &str, span: Span, code: ErrorCode) -> Option<ObjectTypeId> {
        let found = self.parameters.get(name).copied();
        if found.is_none() {
            let mut known: Vec<&str> = self.parameters.keys().copied().collect();
            known.sort_unstable();
            let message = format!("unknown parameter {}", quoted(name));
            self.errors.push(Diagnostic::error(code, span, message).suggest(name, known));
        }
        found.flatten()
    }

    fn atom(&mut self, fact_type: &Mentioned, bind: &Bind) -> Option<FactTypeId> {
        let vocabulary = self.vocabulary;
        let fact_type = vocabulary.fact_type(fact_type, ErrorCode::SemanticOpAtomRef, self.errors);
        for (role, term) in &bind.0 {
            let role =
                fact_type.and_then(|of| vocabulary.role(of, role, ErrorCode::SemanticOpAtomRef, self.errors));
            let given = variable_name(term)
                .and_then(|name| self.parameter(&name[1..], term.span, ErrorCode::SemanticOpTermRef));
            if let Some((role, given)) = role.zip(given)
                && !vocabulary.compatible(vocabulary[role].player, given)
            {
                let message =
                    format!("a {} cannot be the {}", vocabulary[given].name, vocabulary.spoken_role(role));
                let help = "bind a parameter of the role's type";
                self.error(ErrorCode::SemanticOpTermTypeCompat, term.span, message, help);
            }
        }
        fact_type
    }

    /// Returns the fact type that the effect changes.
    fn effect<'e>(
        &mut self,
        effect: &'e Spanned<Effect>,
        existing: &mut HashSet<&'e str>,
    ) -> Option<FactTypeId> {
        match (&effect.create, &effect.assert, &effect.retract) {
            (Some(creation), None, None) => self.creation(creation, existing),
            (None, None, Some(atom)) => return self.atom(&atom.fact_type, &atom.bind),
            (None, Some(atom), None) => {
                let fact_type = self.atom(&atom.fact_type, &atom.bind)?;
                if atom.bind.0.len() < self.vocabulary[fact_type].roles.len() {
                    let message = "this leaves a role unbound".into();
                    let help = "an `assert` binds every role";
                    self.error(ErrorCode::SemanticOpEffectGround, atom.bind.span, message, help);
                }
                return Some(fact_type);
            }
            _ => {
                let help = "give `create`, `assert` or `retract`";
                self.error(ErrorCode::ShapeOneOf, effect.span, "an effect needs exactly one key".into(), help)
            }
        }
        None
    }

    fn creation<'e>(
        &mut self,
        Creation { object_type, param }: &'e Creation,
        existing: &mut HashSet<&'e str>,
    ) {
        const CODE: ErrorCode = ErrorCode::SemanticOpCreateParam;
        let created =
            self.vocabulary.object_type(object_type, ErrorCode::SemanticOpCreateRefMode, self.errors);
        if self
            .parameter(param, param.span, CODE)
            .zip(created)
            .is_some_and(|(declared, created)| declared != created)
        {
            let message = format!("{} is of another type", quoted(param));
            self.error(CODE, param.span, message, "create the parameter's own type");
        }
        if !existing.insert(param) {
            let message =
                format!("{} exists already: a precondition or another effect names it", quoted(param));
            self.error(CODE, param.span, message, "create a parameter of its own");
        }
        if created.is_some_and(|created| self.vocabulary[created].identified_by.is_none()) {
            let message = format!("no value identifies a new {}", quoted(object_type));
            let help = "create an entity whose reference has a `value_type`";
            self.error(ErrorCode::SemanticOpCreateRefMode, object_type.span, message, help);
        }
    }

    fn dynamic_rule(
        &mut self,
        rule: &DynamicRule,
        touched: &HashSet<FactTypeId>,
        declarations: &Declarations,
    ) -> Option<()> {
        let Subject { fact_type: name, value_role, bind } = &rule.subject;
        let fact_type = self.atom(name, bind)?;
        let value = self.vocabulary.role(fact_type, value_role, ErrorCode::SemanticOpAtomRef, self.errors)?;
        let settles_the_value = |key: &Vec<_>| {
            key.iter().all(|role: &super::RoleId| role.fact_type == fact_type && *role != value)
        };
        if !declarations.internal_keys.iter().any(settles_the_value) {
            let message = "this subject may have several values";
            let warning = Diagnostic::warning(ErrorCode::SemanticOpDynamicFunctional, name.span, message);
            self.errors.push(warning.help("add a `uniqueness` constraint over its other roles"));
        }
        if !touched.contains(&fact_type) && !self.vocabulary[fact_type].is_computed {
            let message = "no effect changes this subject, so the rule never applies";
            let warning = Diagnostic::warning(ErrorCode::SemanticOpDynamicUntouched, name.span, message);
            self.errors.push(warning.help("name a fact type that the operation asserts or retracts"));
        }
        Some(())
    }
}
