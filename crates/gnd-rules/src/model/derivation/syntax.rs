//! A structured derivation as it is written.

use gnd_document::{NonEmpty, Pairs, Spanned, keywords, records};

use crate::model::identifier::Mentioned;
use crate::model::logic::{AtomSyntax, ComparisonSyntax, TermSyntax};

pub(super) type Head = Spanned<Pairs<TermSyntax>>;

keywords! {
    pub(in crate::model) enum FoldName as "aggregate function" { Count = "count", Sum = "sum", Min = "min", Max = "max", Avg = "avg" }
}

records! {
    pub(in crate::model) struct StructuredRule {
        /// Facts that hold together. Give this or `clauses`.
        body: Option<NonEmpty<AtomSyntax>>,
        /// Facts that must not hold.
        negate: Option<NonEmpty<AtomSyntax>>,
        /// Several bodies, any of which derives a fact.
        clauses: Option<NonEmpty<ClauseSyntax>>,
        aggregate: Option<AggregateSyntax>,
        /// Applies to every clause, after any aggregate.
        filters as "where": Option<NonEmpty<ComparisonSyntax>>,
        /// A term for each role of the fact type. Either it stands here, or every clause has its own.
        head: Option<Head>,
    }

    pub(in crate::model) struct ClauseSyntax {
        body: NonEmpty<AtomSyntax>,
        negate: Option<NonEmpty<AtomSyntax>>,
        filters as "where": Option<NonEmpty<ComparisonSyntax>>,
        head: Option<Head>,
    }

    pub(in crate::model) struct AggregateSyntax {
        function as "fn": FoldName,
        of: TermSyntax,
        /// The variables that tell one contribution from another.
        over: NonEmpty<Mentioned>,
        /// A new variable for the result.
        result as "as": Mentioned,
    }
}

/// One clause, with what it shares with the others.
pub(super) struct Written<'w> {
    pub(super) body: &'w [AtomSyntax],
    pub(super) negate: &'w [AtomSyntax],
    pub(super) aggregate: Option<&'w AggregateSyntax>,
    pub(super) filters: Vec<&'w ComparisonSyntax>,
    pub(super) head: &'w Head,
}

impl StructuredRule {
    /// `None` if the keys do not go together.
    pub(super) fn clauses(&self) -> Option<Vec<Written<'_>>> {
        let clause = |body, negate, own_filters, head| {
            let own = Option::<&[ComparisonSyntax]>::into_iter(own_filters);
            let filters = own.chain(self.filters.as_deref()).flatten().collect();
            let negate = Option::unwrap_or_default(negate);
            Written { body, negate, aggregate: self.aggregate.as_ref(), filters, head }
        };
        match (&self.body, &self.negate, &self.clauses) {
            (Some(body), negate, None) => {
                self.head.as_ref().map(|head| vec![clause(body, negate.as_deref(), None, head)])
            }
            (None, None, Some(clauses)) => (clauses.iter())
                .map(|it| {
                    Some(clause(
                        &it.body,
                        it.negate.as_deref(),
                        it.filters.as_deref(),
                        it.head.as_ref().xor(self.head.as_ref())?,
                    ))
                })
                .collect(),
            _ => None,
        }
    }
}
