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

use super::constraint::Kind;

/// The constraints that stand under a fact type.
pub(super) const HOSTED: &[Kind] = &[
    Kind::of::<uniqueness::InternalUniqueness>("uniqueness"),
    Kind::of::<mandatory::Mandatory>("mandatory"),
    Kind::of::<value::ValueRule>("value"),
    Kind::of::<ring::Ring>("ring"),
    Kind::of::<frequency::InternalFrequency>("frequency"),
    Kind::of::<comparison::FactComparison>("value-comparison"),
    Kind::of::<unjudged::Anchored>("anchored"),
];

pub(super) const TOP_LEVEL: &[Kind] = &[
    Kind::of::<uniqueness::ExternalUniqueness>("uniqueness"),
    Kind::of::<mandatory::DisjunctiveMandatory>("mandatory-disjunctive"),
    Kind::of::<value::ValueRule>("value"),
    Kind::of::<frequency::ExternalFrequency>("frequency"),
    Kind::of::<set_comparison::Subset>("subset"),
    Kind::of::<set_comparison::Equality>("equality"),
    Kind::of::<set_comparison::Exclusion>("exclusion"),
    Kind::of::<exclusive_or::ExclusiveOr>("exclusive-or"),
    Kind::of::<comparison::JoinComparison>("value-comparison"),
    Kind::of::<cardinality::Cardinality>("cardinality"),
    Kind::of::<partition::Partition>("subtype-partition"),
    Kind::of::<guarded::Guarded>("guarded"),
    Kind::of::<unjudged::Textual>("textual"),
];

keywords! { enum Internal as "scope under a fact type" { Internal = "internal" } }
keywords! { enum External as "scope at the top level" { External = "external" } }
