//! The object types and fact types of a model, with every name resolved.

use std::collections::BTreeSet;
use std::ops::Index;

use foldhash::{HashMap, HashSet};
use gnd_core::words::quoted;
use gnd_core::{Diagnostic, Diagnostics, ErrorCode, Phrase, StoredColumn, TableId};

use super::identifier::Mentioned;
use super::primitive::Primitive;
use super::reading::{Sentence, normalized};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct ObjectTypeId(pub usize);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct FactTypeId(pub usize);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct RoleId {
    pub fact_type: FactTypeId,
    pub position: usize,
}

#[derive(Debug, Default)]
pub struct ObjectType {
    pub id: String,
    /// For messages: the declared name, or else the id.
    pub name: String,
    /// `None` if the model does not settle it. Such values are not type-checked.
    pub primitive: Option<Primitive>,
    pub(super) is_value: bool,
    pub(super) is_derived: bool,
    /// Stands in for a name that did not resolve, so that one mistake is reported once.
    pub(super) is_unknown: bool,
    /// The one value type whose values denote this entity.
    pub(super) identified_by: Option<ObjectTypeId>,
    pub(super) identifies: Vec<ObjectTypeId>,
    pub(super) supertypes: Vec<ObjectTypeId>,
    pub(super) subtypes: Vec<ObjectTypeId>,
    /// The roles that are declared with exactly this type.
    pub(super) plays: Vec<RoleId>,
}

#[derive(Debug)]
pub struct FactType {
    pub id: String,
    pub roles: Vec<Role>,
    /// Whether it has a structured derivation.
    pub is_computed: bool,
    /// The position of the reference population that its facts come from.
    pub owner: Option<usize>,
    pub(super) reading: Sentence,
    pub(super) role_positions: HashMap<String, usize>,
}

#[derive(Debug)]
pub struct Role {
    pub name: String,
    pub player: ObjectTypeId,
    /// Its values must be found in a document, and so cannot be blank.
    pub is_anchored: bool,
    pub is_redacted: bool,
}

#[derive(Debug, Default)]
pub struct Vocabulary {
    pub object_types: Vec<ObjectType>,
    pub fact_types: Vec<FactType>,
    pub(super) object_type_ids: HashMap<String, ObjectTypeId>,
    pub(super) fact_type_ids: HashMap<String, FactTypeId>,
    /// Ids whose declarations had errors. A reference to one is not a second error.
    pub(super) broken_ids: BTreeSet<String>,
}

impl Index<ObjectTypeId> for Vocabulary {
    type Output = ObjectType;

    fn index(&self, id: ObjectTypeId) -> &ObjectType {
        &self.object_types[id.0]
    }
}

impl Index<FactTypeId> for Vocabulary {
    type Output = FactType;

    fn index(&self, id: FactTypeId) -> &FactType {
        &self.fact_types[id.0]
    }
}

impl Index<RoleId> for Vocabulary {
    type Output = Role;

    fn index(&self, id: RoleId) -> &Role {
        &self[id.fact_type].roles[id.position]
    }
}

impl FactTypeId {
    pub fn table(self) -> TableId {
        TableId(self.0)
    }

    pub(super) fn role(self, position: usize) -> RoleId {
        RoleId { fact_type: self, position }
    }
}

impl RoleId {
    pub(super) fn column(self) -> StoredColumn {
        (self.fact_type.table(), self.position)
    }
}

impl FactType {
    pub fn role_position(&self, name: &str) -> Option<usize> {
        self.role_positions.get(name).copied()
    }
}

impl ObjectType {
    pub(super) fn answers_to(&self, label: &str) -> bool {
        let label = normalized(label);
        self.is_unknown || label == normalized(&self.id) || label == normalized(&self.name)
    }
}

impl Vocabulary {
    pub fn find_object_type(&self, id: &str) -> Option<ObjectTypeId> {
        self.object_type_ids.get(id).copied()
    }

    pub fn find_fact_type(&self, id: &str) -> Option<FactTypeId> {
        self.fact_type_ids.get(id).copied()
    }

    /// The table of the instances that a population lists. These tables follow those of the fact types.
    pub fn roster(&self, object_type: ObjectTypeId) -> TableId {
        TableId(self.fact_types.len() + object_type.0)
    }

    /// The table of what a derivation computes. These tables follow the rosters.
    pub fn computed(&self, fact_type: FactTypeId) -> TableId {
        TableId(self.fact_types.len() + self.object_types.len() + fact_type.0)
    }

    /// The table of what a population claims of a derived fact type. These tables come last.
    pub(super) fn claimed(&self, fact_type: FactTypeId) -> TableId {
        TableId(self.computed(fact_type).0 + self.fact_types.len())
    }

    pub fn player(&self, role: RoleId) -> &ObjectType {
        &self[self[role].player]
    }

    /// The roles and the lists of instances that hold values of `primitive`.
    pub(super) fn columns_of(&self, primitive: Primitive) -> Vec<StoredColumn> {
        let types = self.object_types.iter().enumerate().filter(|(_, it)| it.primitive == Some(primitive));
        let columns = |(at, it): (usize, &ObjectType)| {
            let roles = it.plays.iter().map(|role| role.column());
            roles.chain([(self.roster(ObjectTypeId(at)), 0)]).collect::<Vec<_>>()
        };
        types.flat_map(columns).collect()
    }

    pub(super) fn object_type(
        &self,
        name: &Mentioned,
        code: ErrorCode,
        errors: &mut Diagnostics,
    ) -> Option<ObjectTypeId> {
        let found = self.find_object_type(name);
        if found.is_none() && !self.broken_ids.contains(name.as_str()) {
            let known = self.object_types.iter().filter(|known| !known.is_unknown).map(|known| &known.id);
            let known = known.chain(&self.broken_ids).map(String::as_str);
            errors.push_error_with(|| unknown(code, "object type", name).suggest(name, known));
        }
        found
    }

    pub(super) fn fact_type(
        &self,
        name: &Mentioned,
        code: ErrorCode,
        errors: &mut Diagnostics,
    ) -> Option<FactTypeId> {
        let found = self.find_fact_type(name);
        if found.is_none() && !self.broken_ids.contains(name.as_str()) {
            let known =
                self.fact_types.iter().map(|known| &known.id).chain(&self.broken_ids).map(String::as_str);
            errors.push_error_with(|| unknown(code, "fact type", name).suggest(name, known));
        }
        found
    }

    pub(super) fn role(
        &self,
        of: FactTypeId,
        name: &Mentioned,
        code: ErrorCode,
        errors: &mut Diagnostics,
    ) -> Option<RoleId> {
        let found = self[of].role_position(name).map(|position| of.role(position));
        if found.is_none() {
            errors.push_error_with(|| {
                let message = format!("`{}` has no role {}", self[of].id, quoted(name));
                Diagnostic::error(code, name.span, message)
                    .suggest(name, self[of].roles.iter().map(|role| &*role.name))
            });
        }
        found
    }

    pub fn roles(&self, of: FactTypeId) -> impl Iterator<Item = RoleId> + use<> {
        (0..self[of].roles.len()).map(move |position| of.role(position))
    }

    /// The type itself and everything above it.
    pub(super) fn ancestors(&self, of: ObjectTypeId) -> Vec<ObjectTypeId> {
        self.reach(of, |object_type| &object_type.supertypes)
    }

    /// The type itself and everything below it.
    pub(super) fn descendants(&self, of: ObjectTypeId) -> Vec<ObjectTypeId> {
        self.reach(of, |object_type| &object_type.subtypes)
    }

    fn reach(&self, start: ObjectTypeId, next: impl Fn(&ObjectType) -> &[ObjectTypeId]) -> Vec<ObjectTypeId> {
        let (mut reached, mut seen) = (vec![start], HashSet::from_iter([start]));
        let mut visited = 0;
        while let Some(&current) = reached.get(visited) {
            reached.extend(next(&self[current]).iter().filter(|&&other| seen.insert(other)));
            visited += 1;
        }
        reached
    }

    /// Whether one thing could be of both types: they are one type, or share a supertype.
    pub(super) fn compatible(&self, left: ObjectTypeId, right: ObjectTypeId) -> bool {
        if left == right || self[left].is_unknown || self[right].is_unknown {
            return true;
        }
        let above_left: HashSet<ObjectTypeId> = self.ancestors(left).into_iter().collect();
        self.ancestors(right).iter().any(|ancestor| above_left.contains(ancestor))
    }

    /// The types whose values are instances of `of`: its subtypes and, for a value type, what those identify.
    pub(super) fn contributors(&self, of: ObjectTypeId) -> Vec<ObjectTypeId> {
        let mut types = self.descendants(of);
        if self[of].is_value {
            types.extend(types.clone().iter().flat_map(|&value_type| &self[value_type].identifies));
        }
        types.sort_unstable();
        types.dedup();
        types
    }

    /// A fact in words. Roles for which `cell` gives no column read as `some Type`.
    pub(super) fn fact_phrase(&self, of: FactTypeId, cell: impl Fn(usize) -> Option<usize>) -> Phrase {
        self[of].reading.phrase(|position| match cell(position) {
            Some(column) => Phrase::default().cell(column),
            None => Phrase::default().words(format!("some {}", self.player(of.role(position)).name)),
        })
    }

    /// The reading with its types' names, in quotes.
    pub(super) fn spoken(&self, of: FactTypeId) -> String {
        format!("\"{}\"", self.fact_phrase(of, Some).fill(|position| &self.player(of.role(position)).name))
    }

    /// `importer in "Module imports Module"`.
    pub(super) fn spoken_role(&self, role: RoleId) -> String {
        format!("{} in {}", self[role].name, self.spoken(role.fact_type))
    }
}

fn unknown(code: ErrorCode, what: &str, name: &Mentioned) -> Diagnostic {
    Diagnostic::error(code, name.span, format!("unknown {what} {}", quoted(name)))
}
