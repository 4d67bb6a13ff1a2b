//! Checks the declarations of object types and fact types, and builds the [`Vocabulary`] from them.

use foldhash::HashSet;
use gnd_core::words::{counted, quoted};
use gnd_core::{Diagnostic, Diagnostics, ErrorCode, Span};
use gnd_document::{Node, Spanned};

use super::compiler::Declarations;
use super::identifier::check_distinct;
use super::reading::{Sentence, split_placeholder};
use super::syntax::{
    Derivation, DerivationRule, FactTypeSyntax, Kind, ModelDocument, ObjectTypeSyntax, ReferenceMode,
    WrittenReference,
};
use super::vocabulary::{FactType, FactTypeId, ObjectType, ObjectTypeId, Role, Vocabulary};

/// Types are numbered in the order of `document`.
pub(super) fn vocabulary(document: &ModelDocument, root: Node<'_>, errors: &mut Diagnostics) -> Vocabulary {
    let mut vocabulary = Vocabulary::default();
    for (at, written) in document.object_types.iter().enumerate() {
        check_object_type(written, errors);
        vocabulary.object_type_ids.entry(written.id.to_string()).or_insert(ObjectTypeId(at));
        let given = written.name.clone();
        vocabulary.object_types.push(ObjectType {
            id: written.id.to_string(),
            name: given.filter(|name| !name.is_empty()).unwrap_or_else(|| written.id.to_string()),
            is_value: written.kind == Kind::Value,
            is_derived: is_derived(written.derivation),
            ..ObjectType::default()
        });
    }
    for (at, written) in document.fact_types.iter().enumerate() {
        vocabulary.fact_type_ids.entry(written.id.to_string()).or_insert(FactTypeId(at));
    }
    let sections = ["object_types", "fact_types"].into_iter().filter_map(|key| root.get(key)?.items());
    let written_ids = sections.flatten().filter_map(|declaration| declaration.get("id")?.text());
    let is_broken =
        |id: &&str| vocabulary.find_object_type(id).is_none() && vocabulary.find_fact_type(id).is_none();
    vocabulary.broken_ids = written_ids.filter(is_broken).map(str::to_owned).collect();

    link_subtypes(document, &mut vocabulary, errors);
    resolve_references(document, &mut vocabulary, errors);
    document.fact_types.iter().for_each(|written| add_fact_type(written, &mut vocabulary, errors));
    for (at, written) in document.fact_types.iter().enumerate() {
        check_fact_type(written, FactTypeId(at), &vocabulary, errors);
    }
    vocabulary
}

fn is_derived(derivation: Option<Derivation>) -> bool {
    matches!(derivation, Some(Derivation::Derived | Derivation::Semiderived))
}

fn missing_key(key: &str, span: Span, because: &str) -> Diagnostic {
    Diagnostic::error(ErrorCode::ShapeMissingKey, span, format!("the key `{key}` is missing"))
        .help(format!("add it: {because}"))
}

fn check_object_type(written: &Spanned<ObjectTypeSyntax>, errors: &mut Diagnostics) {
    let is_subtype = written.subtype_of.is_some();
    let needs = [
        (
            written.kind == Kind::Entity && !is_subtype && written.reference.is_none(),
            "reference",
            "an entity needs something that identifies it, such as `{ mode: popular, value_type: name }`",
        ),
        (
            written.kind == Kind::Value && written.primitive.is_none(),
            "primitive",
            "a value type needs one, such as `String`",
        ),
        (
            is_subtype && written.inherits_reference.is_none(),
            "inherits_reference",
            "a subtype says `true` or `false`",
        ),
        (
            is_derived(written.derivation) && written.derivation_rule.is_none(),
            "derivation_rule",
            "the type is derived",
        ),
    ];
    for (_, key, because) in needs.into_iter().filter(|&(is_missing, ..)| is_missing) {
        errors.push(missing_key(key, written.span, because));
    }
    if let Some(rule) = &written.derivation_rule
        && matches!(rule.value, DerivationRule::Structured(_))
    {
        let code = ErrorCode::SemanticDerivationStructuredOnObjectType;
        let error = Diagnostic::error(code, rule.span, "an object type cannot have a structured derivation");
        errors.push(error.help("describe the rule as text, or derive a fact type with one role instead"));
    }
    if let Some(reference) = &written.reference {
        check_reference(reference, errors);
    }
}

fn check_reference(reference: &Spanned<WrittenReference>, errors: &mut Diagnostics) {
    let mode = reference.mode.word();
    let by_value = matches!(reference.mode, ReferenceMode::Popular | ReferenceMode::General);
    let by_unit = reference.mode == ReferenceMode::UnitBased;
    let keys = [
        ("value_type", by_value, reference.value_type.is_some()),
        ("unit", by_unit, reference.unit.is_some()),
        ("measure_type", by_unit, reference.measure_type.is_some()),
    ];
    for (key, is_needed, is_given) in keys {
        if is_needed && !is_given {
            errors.push(missing_key(key, reference.span, &format!("the mode `{mode}` needs it")));
        } else if is_given && !is_needed {
            let message = format!("the mode `{mode}` takes no `{key}`");
            let error = Diagnostic::error(ErrorCode::ShapeUnknownKey, reference.span, message);
            errors.push(error.help("remove the key, or change the mode"));
        }
    }
}

fn link_subtypes(document: &ModelDocument, vocabulary: &mut Vocabulary, errors: &mut Diagnostics) {
    for (subtype, written) in document.object_types.iter().enumerate() {
        for name in written.subtype_of.iter().flat_map(|names| names.iter()) {
            if let Some(supertype) = vocabulary.object_type(name, ErrorCode::SemanticSubtypeRef, errors) {
                vocabulary.object_types[subtype].supertypes.push(supertype);
                vocabulary.object_types[supertype.0].subtypes.push(ObjectTypeId(subtype));
            }
        }
    }
}

/// What the supertypes of an entity say about one thing.
#[derive(Clone, Copy, PartialEq)]
enum Inherited<T> {
    Nothing,
    One(T),
    Conflict,
}

impl<T: Copy + PartialEq> Inherited<T> {
    fn with(self, other: Self) -> Self {
        match (self, other) {
            (Self::Nothing, any) | (any, Self::Nothing) => any,
            _ if self == other => self,
            _ => Self::Conflict,
        }
    }

    fn settled(self) -> Option<T> {
        if let Self::One(value) = self { Some(value) } else { None }
    }
}

/// Gives each type its identifying value type and its primitive, where the model settles them.
fn resolve_references(document: &ModelDocument, vocabulary: &mut Vocabulary, errors: &mut Diagnostics) {
    const CODE: ErrorCode = ErrorCode::SemanticReferenceValueType;
    let types = &document.object_types;
    let mut resolved = vec![(Inherited::Nothing, Inherited::Nothing); types.len()];
    let mut inherits = vec![false; types.len()];
    for (at, written) in types.iter().enumerate() {
        let name = written.reference.as_ref().and_then(|reference| reference.value_type.as_ref());
        let named = name.and_then(|name| {
            let found = vocabulary.object_type(name, CODE, errors)?;
            if !vocabulary[found].is_value {
                let message = format!("{} is an entity, not a value type", quoted(name));
                let error = Diagnostic::error(CODE, name.span, message);
                errors.push(error.help("name an object type with `kind: value`"));
            }
            Some(found)
        });
        match if written.kind == Kind::Value { Some(ObjectTypeId(at)) } else { named } {
            Some(value_type) => {
                let primitive = types[value_type.0].primitive.as_ref();
                let inherited = primitive.map_or(Inherited::Nothing, |it| Inherited::One(it.value));
                resolved[at] = (Inherited::One(value_type), inherited);
            }
            None => inherits[at] = written.inherits_reference == Some(true),
        }
    }
    // An entry changes at most four times, so this ends quickly even on a cycle of subtypes.
    let mut changed: Vec<usize> = (0..types.len()).collect();
    while let Some(supertype) = changed.pop() {
        let (value_type, primitive) = resolved[supertype];
        for &ObjectTypeId(subtype) in
            vocabulary.object_types[supertype].subtypes.iter().filter(|it| inherits[it.0])
        {
            let merged = (resolved[subtype].0.with(value_type), resolved[subtype].1.with(primitive));
            if std::mem::replace(&mut resolved[subtype], merged) != merged {
                changed.push(subtype);
            }
        }
    }
    for (at, (value_type, primitive)) in resolved.into_iter().enumerate() {
        vocabulary.object_types[at].primitive = primitive.settled();
        if let Some(value_type) = value_type.settled().filter(|value_type| value_type.0 != at) {
            vocabulary.object_types[at].identified_by = Some(value_type);
            vocabulary.object_types[value_type.0].identifies.push(ObjectTypeId(at));
        }
    }
}

fn add_fact_type(written: &FactTypeSyntax, vocabulary: &mut Vocabulary, errors: &mut Diagnostics) {
    let id = FactTypeId(vocabulary.fact_types.len());
    let mut roles = Vec::new();
    for (position, role) in written.roles.iter().enumerate() {
        let player = vocabulary
            .object_type(&role.object_type, ErrorCode::SemanticRoleRef, errors)
            .unwrap_or_else(|| {
                let name = role.object_type.to_string();
                let unknown =
                    ObjectType { id: name.clone(), name, is_unknown: true, ..ObjectType::default() };
                vocabulary.object_types.push(unknown);
                ObjectTypeId(vocabulary.object_types.len() - 1)
            });
        vocabulary.object_types[player.0].plays.push(id.role(position));
        let is_redacted = role.redact == Some(true) || written.redact == Some(true);
        roles.push(Role { name: role.role_name.to_string(), player, is_anchored: false, is_redacted });
    }
    let role_positions =
        roles.iter().enumerate().map(|(position, role)| (role.name.clone(), position)).collect();
    let is_computed = matches!(written.derivation_rule.as_deref(), Some(DerivationRule::Structured(_)));
    let mut reading = Sentence::parse(&written.reading.0);
    if !reading_fits(&reading, written.reading.span, &roles, vocabulary, errors) {
        // Rules are still worded from it, on the way to their own errors.
        reading = Sentence::parse(&"{_}".repeat(roles.len()));
    }
    let id = written.id.to_string();
    vocabulary.fact_types.push(FactType { id, roles, reading, role_positions, is_computed, owner: None });
}

fn reading_fits(
    reading: &Sentence,
    span: Span,
    roles: &[Role],
    vocabulary: &Vocabulary,
    errors: &mut Diagnostics,
) -> bool {
    let labels = reading.placeholders.iter().map(|placeholder| split_placeholder(placeholder).0);
    let message = if reading.placeholders.len() != roles.len() {
        let found = counted(reading.placeholders.len(), "placeholder", "placeholders");
        format!("the reading has {found}, and the fact type {}", counted(roles.len(), "role", "roles"))
    } else if let Some((label, role)) =
        labels.zip(roles).find(|(label, role)| !vocabulary[role.player].answers_to(label))
    {
        let label = quoted(label);
        format!("the placeholder {label} stands for the role `{}`, which is of another type", role.name)
    } else {
        return true;
    };
    let expected: Vec<String> =
        roles.iter().map(|role| format!("{{{}}}", vocabulary[role.player].name)).collect();
    let error = Diagnostic::error(ErrorCode::SemanticReadingPlaceholders, span, message);
    errors.push(error.help(format!("name the roles' types in order: {}", quoted(&expected.join(" … ")))));
    false
}

fn check_fact_type(
    written: &Spanned<FactTypeSyntax>,
    id: FactTypeId,
    vocabulary: &Vocabulary,
    errors: &mut Diagnostics,
) {
    let names = written.roles.iter().map(|role| &role.role_name.0);
    let help = "rename one: a fact names each of its roles";
    check_distinct(names, ErrorCode::SemanticRoleNamesDistinct, help, errors);
    let roles = vocabulary[id].roles.len();
    if let Some(arity) = written.arity.as_ref().filter(|arity| arity.value.0 != roles as u64) {
        let actual = counted(roles, "role", "roles");
        let message = format!("the arity is {}, but the fact type has {}", arity.value.0, actual);
        let help = "correct it, or leave it out";
        errors.push(Diagnostic::error(ErrorCode::SemanticFactTypeArity, arity.span, message).help(help));
    }
    if is_derived(written.derivation) && written.derivation_rule.is_none() {
        errors.push(missing_key("derivation_rule", written.span, "the fact type is derived"));
    }
    if let Some(name) = &written.objectified_as {
        vocabulary.object_type(name, ErrorCode::SemanticStringRef, errors);
    }
    check_distinct(written.depends_on.iter().flatten(), ErrorCode::ShapeDuplicate, "remove one", errors);
    for name in written.depends_on.iter().flatten() {
        vocabulary.fact_type(name, ErrorCode::SemanticDependsOnRef, errors);
    }
}

/// An entity with `mode: external` needs an external uniqueness constraint that identifies it.
pub(super) fn check_external_references(
    document: &ModelDocument,
    vocabulary: &Vocabulary,
    declarations: &Declarations,
    errors: &mut Diagnostics,
) {
    let players = |fact_type: &FactTypeId| vocabulary[*fact_type].roles.iter().map(|role| role.player);
    let in_every_fact_type = |key: &Vec<FactTypeId>| {
        let mut sets = key.iter().map(|fact_type| players(fact_type).collect::<HashSet<_>>());
        let first = sets.next().unwrap_or_default();
        sets.fold(first, |common, next| &common & &next)
    };
    let identified: HashSet<ObjectTypeId> =
        declarations.external_keys.iter().flat_map(in_every_fact_type).collect();
    for (at, written) in document.object_types.iter().enumerate() {
        if let Some(reference) = written.reference.as_ref().filter(|it| it.mode == ReferenceMode::External)
            && !identified.contains(&ObjectTypeId(at))
        {
            let message =
                format!("nothing identifies `{}`, whose reference mode is `external`", written.id.as_str());
            let help = "add a `uniqueness` constraint with `scope: external` over fact types in which it plays a role";
            errors.push(
                Diagnostic::error(ErrorCode::SemanticExternalRefUc, reference.span, message).help(help),
            );
        }
    }
}
