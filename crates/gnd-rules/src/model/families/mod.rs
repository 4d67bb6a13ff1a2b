//! One file for each family of constraints: how it is written, what it demands, and its plan.

mod cardinality;
mod comparison;
mod count_bound;
mod exclusive_or;
mod frequency;
mod guarded;
mod mandatory;
mod partition;
mod ring;
mod set_comparison;
mod uniqueness;
mod unjudged;
mod value;

use gnd_document::keywords;

use super::constraint::FamilyRow;

/// The constraints that stand under a fact type.
pub(super) const HOSTED: &[FamilyRow] = &[
    FamilyRow::of::<uniqueness::InternalUniqueness>("uniqueness"),
    FamilyRow::of::<mandatory::Mandatory>("mandatory"),
    FamilyRow::of::<value::ValueRule>("value"),
    FamilyRow::of::<ring::Ring>("ring"),
    FamilyRow::of::<frequency::InternalFrequency>("frequency"),
    FamilyRow::of::<comparison::FactComparison>("value-comparison"),
    FamilyRow::of::<unjudged::Anchored>("anchored"),
];

pub(super) const TOP_LEVEL: &[FamilyRow] = &[
    FamilyRow::of::<uniqueness::ExternalUniqueness>("uniqueness"),
    FamilyRow::of::<mandatory::DisjunctiveMandatory>("mandatory-disjunctive"),
    FamilyRow::of::<value::ValueRule>("value"),
    FamilyRow::of::<frequency::ExternalFrequency>("frequency"),
    FamilyRow::of::<set_comparison::Subset>("subset"),
    FamilyRow::of::<set_comparison::Equality>("equality"),
    FamilyRow::of::<set_comparison::Exclusion>("exclusion"),
    FamilyRow::of::<exclusive_or::ExclusiveOr>("exclusive-or"),
    FamilyRow::of::<comparison::JoinComparison>("value-comparison"),
    FamilyRow::of::<cardinality::Cardinality>("cardinality"),
    FamilyRow::of::<partition::Partition>("subtype-partition"),
    FamilyRow::of::<guarded::Guarded>("guarded"),
    FamilyRow::of::<unjudged::Textual>("textual"),
];

keywords! { enum Internal as "scope under a fact type" { Internal = "internal" } }
keywords! { enum External as "scope at the top level" { External = "external" } }
