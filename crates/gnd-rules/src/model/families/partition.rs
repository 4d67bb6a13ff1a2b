//! `subtype-partition`: subtypes share no instance, leave none of their supertype out, or both.

use foldhash::HashSet;
use gnd_core::ErrorCode;
use gnd_core::words::listed;
use gnd_document::{NonEmpty, records};
use gnd_engine::{Precondition, Reason, RowShape, Test};

use super::uniqueness::repeated;
use crate::model::compiler::{ModelPlanner, Obligation, cell};
use crate::model::constraint::Family;
use crate::model::identifier::Mentioned;

records! {
    pub(super) struct Partition {
        supertype: Mentioned,
        subtypes: NonEmpty<Mentioned>,
        /// No instance is of two of the subtypes.
        exclusive: Option<bool>,
        /// Every instance of the supertype is of one of the subtypes.
        exhaustive: Option<bool>,
    }
}

impl Family for Partition {
    fn compile(&self, compiler: &mut ModelPlanner<'_>) -> Option<Obligation> {
        let vocabulary = compiler.vocabulary;
        let supertype = compiler.object_type(&self.supertype);
        let subtypes = compiler.all(self.subtypes.iter(), ModelPlanner::object_type);
        let (exclusive, exhaustive) = (self.exclusive == Some(true), self.exhaustive == Some(true));
        let how_many = match (exclusive, exhaustive) {
            (true, true) => "exactly",
            (true, false) => "at most",
            (false, true) => "at least",
            (false, false) => {
                let help = "add `exclusive: true`, `exhaustive: true` or both";
                let message = "this partition demands nothing";
                compiler.error(ErrorCode::SemanticPartitionAssertsNothing, compiler.span, message, help);
                return None;
            }
        };
        let (supertype, subtypes) = (supertype?, subtypes?);
        let name = &vocabulary[supertype].name;
        subtypes.iter().chain([&supertype]).for_each(|&each| compiler.unchecked_if_opaque_beside(each));

        let descendants: HashSet<_> = vocabulary.descendants(supertype).into_iter().collect();
        let mut members = Vec::new();
        for &subtype in &subtypes {
            let (instances, subtype_name) = (compiler.instances(subtype), &vocabulary[subtype].name);
            let reason = Reason::SubtypeDerivationOnly;
            if !descendants.contains(&subtype) {
                let why = format!("{subtype_name} is not declared a subtype of {name}");
                compiler.unchecked_if(&[], reason, why);
            } else if vocabulary[subtype].is_derived {
                let why = format!(
                    "{subtype_name} is derived by a rule in prose, and the population shows no member of it"
                );
                let when = vec![Test::NoRows(instances)];
                compiler.preconditions.push(Precondition::Unchecked { when, reason, why });
            }
            members.push(compiler.plan.distinct(instances));
        }
        let members = compiler.plan.union(1, members);
        let instances = compiler.universe(supertype, Reason::SubtypeDerivationOnly);
        if exclusive {
            let overlap = repeated(compiler, members);
            let phrase = cell(0).words(" is of ").cell(1).words(" subtypes");
            compiler.offence(overlap, RowShape::List(1), phrase, ["is of several", "are of several"]);
        }
        if exhaustive {
            let left_out = compiler.plan.except(instances, members);
            let phrase = cell(0).words(" is of no subtype");
            compiler.offence(left_out, RowShape::List(1), phrase, ["is of none", "are of none"]);
        }

        let names = listed(subtypes.iter().map(|&subtype| &vocabulary[subtype].name), "and");
        let statement = format!("every {name} must be {how_many} one of {names}");
        Some(Obligation::new(statement, compiler.plan.distinct(instances)))
    }
}
