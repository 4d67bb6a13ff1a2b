//! Object-Role Modeling models: object types, fact types and constraints.

mod compiler;
mod constraint;
mod declare;
mod derivation;
mod families;
mod identifier;
mod logic;
mod operations;
mod primitive;
mod provenance;
mod reading;
mod redaction;
mod reference;
mod sequence;
mod syntax;
mod vocabulary;

use std::sync::Arc;

use gnd_core::{Diagnostics, Issues, Pool, Source, sha256_hex};
use gnd_document::{Definitions, Node, Shape, Tree, canonical_form, record_schema};
use gnd_engine::{Moments, Program};

use self::compiler::{Declarations, ModelPlanner};
pub use self::primitive::Primitive;
pub use self::redaction::Redaction;
pub use self::reference::Reference;
use self::syntax::ModelDocument;
pub use self::vocabulary::{FactType, FactTypeId, ObjectType, ObjectTypeId, Role, RoleId, Vocabulary};
use crate::Rule;

/// A model without errors. Only [`Model::load`] makes one.
#[derive(Debug)]
#[non_exhaustive]
pub struct Model {
    pub id: Option<String>,
    pub version: u64,
    pub digest: String,
    pub vocabulary: Vocabulary,
    /// The rules of each fact type, then those of the top level.
    pub rules: Vec<Arc<Rule>>,
    /// Computes the derived facts.
    pub program: Program,
    pub moments: Moments,
    /// A rule for each derived fact type, if any has a structured derivation.
    pub derivations: Vec<Arc<Rule>>,
    pub operations: Vec<String>,
    pub redactions: Vec<Redaction>,
    pub references: Vec<Reference>,
    /// Whether it has a `Duration` or a date term.
    pub is_temporal: bool,
    /// The literals of the rules. Facts are interned into a copy of it.
    pub pool: Pool,
}

impl Model {
    /// The model if it has no errors, and everything that is wrong with it.
    pub fn load(source: &Source, tree: &Tree) -> (Option<Self>, Issues) {
        let mut errors = Diagnostics::default();
        let model = Self::validate(tree.root(), &mut errors).filter(|_| errors.error_count() == 0);
        (model, errors.into_issues(source, |span| tree.path_at(span)))
    }

    pub fn json_schema() -> serde_json::Value {
        Definitions::document("gnd model", record_schema::<ModelDocument>)
    }

    fn validate(root: Node<'_>, errors: &mut Diagnostics) -> Option<Self> {
        syntax::refuse_a_population(root, errors)?;
        let document = ModelDocument::decode(root, errors)?;
        document.check_version(errors);
        identifier::check_unique(document.ids(), errors);
        let mut vocabulary = declare::vocabulary(&document, root, errors);
        derivation::spread_redaction(&document, &mut vocabulary);

        let hosted = document.fact_types.iter().enumerate().flat_map(|(host, fact_type)| {
            let constraints = fact_type.constraints.iter().flatten().enumerate();
            constraints.map(move |(at, constraint)| (Some(FactTypeId(host)), at, &constraint.0))
        });
        let top_level = document.constraints.iter().flatten().enumerate();
        let (mut pool, mut declarations, mut rules) = (Pool::default(), Declarations::default(), Vec::new());
        let (program, derivations) =
            derivation::compile(&document, &vocabulary, &mut pool, &mut declarations, errors);
        for (host, at, constraint) in
            hosted.chain(top_level.map(|(at, constraint)| (None, at, &constraint.0)))
        {
            let position = match host {
                Some(host) => format!("fact_types[{}].constraints[{at}]", vocabulary[host].id),
                None => format!("constraints[{at}]"),
            };
            let compiler =
                ModelPlanner::new(&vocabulary, host, constraint.span, &mut pool, &mut declarations, errors);
            rules.extend(constraint.compile(position, compiler).map(Arc::new));
        }

        let is_temporal = document.check_temporal(declarations.temporal_term, errors);
        declare::check_external_references(&document, &vocabulary, &declarations, errors);
        for operation in document.operations.iter().flat_map(|operations| operations.iter()) {
            operations::check(operation, &vocabulary, &declarations, errors);
        }
        let mut moments = declarations.moments;
        moments.columns = vocabulary.columns_of(Primitive::DateTime);
        for role in declarations.anchored_roles {
            vocabulary.fact_types[role.fact_type.0].roles[role.position].is_anchored = true;
        }

        let pinned = document.reference_populations.as_deref().map_or(&[][..], Vec::as_slice);
        let references = reference::declare(pinned, &mut vocabulary, errors);
        let all_operations = document.operations.iter().flat_map(|all| all.iter());
        let operations = all_operations.map(|operation| operation.id.to_string()).collect();
        let (version, redactions) = (document.version.value.0, redaction::declared(&document));

        // A check never reads the operations, so they are no part of what it judged.
        let digest = format!("sha256:{}", sha256_hex(canonical_form(root, &["operations"]).as_bytes()));
        let id = document.model_id.map(|id| id.0);
        Some(Self {
            id,
            version,
            digest,
            vocabulary,
            rules,
            program,
            moments,
            derivations,
            operations,
            redactions,
            references,
            is_temporal,
            pool,
        })
    }
}
