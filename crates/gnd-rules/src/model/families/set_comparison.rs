//! `subset`, `equality` and `exclusion`: how the tuples of two role sequences relate.

use gnd_document::{NonEmpty, Spanned, records};
use gnd_engine::{Relation, RowShape};

use crate::model::compiler::{ModelPlanner, Obligation};
use crate::model::constraint::Family;
use crate::model::sequence::{self, RoleRef, Sequence};

type Roles = Spanned<NonEmpty<RoleRef>>;

records! {
    pub(super) struct Subset {
        /// Every tuple of these roles …
        subset_role_seq: Roles,
        /// … must be a tuple of these.
        superset_role_seq: Roles,
    }

    pub(super) struct Equality {
        role_seq_a: Roles,
        role_seq_b: Roles,
    }

    pub(super) struct Exclusion {
        role_seq_a: Roles,
        role_seq_b: Roles,
    }
}

impl Family for Subset {
    fn compile(&self, compiler: &mut ModelPlanner<'_>) -> Option<Obligation> {
        let [part, whole] = sides(compiler, [&self.subset_role_seq, &self.superset_role_seq])?;
        part.require_within(compiler, &whole, ["has no match", "have no match"]);
        compiler.vacuous_pass_without(&[part.rows], format!("there is no {}", part.spoken));
        Some(Obligation::new(format!("each {} must also be a {}", part.spoken, whole.spoken), part.rows))
    }
}

impl Family for Equality {
    fn compile(&self, compiler: &mut ModelPlanner<'_>) -> Option<Obligation> {
        let [a, b] = sides(compiler, [&self.role_seq_a, &self.role_seq_b])?;
        a.require_within(compiler, &b, ["is only on the first side", "are only on the first side"]);
        b.require_within(compiler, &a, ["is only on the second side", "are only on the second side"]);
        let statement = format!("each {} must be a {}, and the reverse", a.spoken, b.spoken);
        Some(Obligation::new(statement, either(compiler, &a, &b)))
    }
}

impl Family for Exclusion {
    fn compile(&self, compiler: &mut ModelPlanner<'_>) -> Option<Obligation> {
        let [a, b] = sides(compiler, [&self.role_seq_a, &self.role_seq_b])?;
        let both = compiler.plan.within(a.rows, 0..a.rows.width(), b.rows);
        let first = a.sequence.phrase(compiler.vocabulary);
        let phrase = first.words(", and ").then(b.sequence.phrase(compiler.vocabulary));
        compiler.offence(both, RowShape::List(both.width()), phrase, ["is both", "are both"]);
        for &fact_type in a.sequence.fact_types.iter().chain(&b.sequence.fact_types) {
            compiler.vacuous_pass_if_unknown(fact_type, &[]);
        }
        Some(Obligation::new(format!("no {} may also be a {}", a.spoken, b.spoken), either(compiler, &a, &b)))
    }
}

struct SetSide {
    sequence: Sequence,
    /// Distinct.
    rows: Relation,
    spoken: String,
}

impl SetSide {
    fn require_within(&self, compiler: &mut ModelPlanner<'_>, other: &Self, summary: [&'static str; 2]) {
        let lacking = compiler.plan.outside(self.rows, 0..self.rows.width(), other.rows);
        let [own, other] = [self, other].map(|side| side.sequence.phrase(compiler.vocabulary));
        let shape = RowShape::List(lacking.width());
        compiler.offence(lacking, shape, own.words(", but no fact says that ").then(other), summary);
    }
}

fn sides(compiler: &mut ModelPlanner<'_>, written: [&Roles; 2]) -> Option<[SetSide; 2]> {
    let [a, b] = written.map(|roles| Sequence::from_list(compiler, roles));
    let (a, b) = (a?, b?);
    sequence::check_comparable(compiler, &[&a, &b])?;
    sequence::add_preconditions(compiler, &[&a, &b]);
    Some([a, b].map(|sequence| SetSide {
        rows: sequence.distinct_rows(compiler),
        spoken: sequence.spoken(compiler.vocabulary),
        sequence,
    }))
}

/// The subjects of a rule about both sides.
fn either(compiler: &mut ModelPlanner<'_>, a: &SetSide, b: &SetSide) -> Relation {
    sequence::vacuous_pass_if_unjoined(compiler, &[&a.sequence, &b.sequence], &[a.rows, b.rows]);
    let all = compiler.plan.union(a.rows.width(), [a.rows, b.rows]);
    compiler.plan.distinct(all)
}
