//! `ring`: the shape of a relation between things of one type, such as having no loops.

use gnd_core::{ErrorCode, Phrase};
use gnd_document::{Spanned, keywords, records};
use gnd_engine::{Condition, Relation, RowShape};

use crate::model::compiler::{ModelPlanner, Obligation, words};
use crate::model::constraint::Family;
use crate::model::vocabulary::FactTypeId;

keywords! {
    pub(super) enum Variant as "ring variant" {
        Irreflexive = "irreflexive",
        Asymmetric = "asymmetric",
        Intransitive = "intransitive",
        Antisymmetric = "antisymmetric",
        Acyclic = "acyclic",
        AsymmetricIntransitive = "asymmetric-intransitive",
        AcyclicIntransitive = "acyclic-intransitive",
        Symmetric = "symmetric",
        SymmetricIrreflexive = "symmetric-irreflexive",
        SymmetricIntransitive = "symmetric-intransitive",
        PurelyReflexive = "purely-reflexive",
        Reflexive = "reflexive",
        Transitive = "transitive",
    }
}

records! {
    pub(super) struct Ring {
        variant: Spanned<Variant>,
    }
}

impl Family for Ring {
    fn compile(&self, compiler: &mut ModelPlanner<'_>) -> Option<Obligation> {
        let (vocabulary, host) = (compiler.vocabulary, compiler.host?);
        if !matches!(&vocabulary[host].roles[..], [from, to] if vocabulary.compatible(from.player, to.player))
        {
            let message = format!("{} does not relate things of one type", vocabulary.spoken(host));
            let help =
                "a ring needs exactly two roles, of one object type or of types with a common supertype";
            compiler.error(ErrorCode::SemanticRingBinary, self.variant.span, message, help);
            return None;
        }
        compiler.vacuous_if_all_empty(&[host]);
        compiler.unchecked_if_any_role_opaque(&[host]);
        let facts = compiler.facts(host);
        let edges = compiler.plan.distinct(facts);
        let mut graph = RingGraph { compiler, host, facts, edges };
        let parts: &[fn(&mut RingGraph<'_, '_>)] = match self.variant.value {
            Variant::Irreflexive => &[irreflexive],
            Variant::Asymmetric => &[asymmetric],
            Variant::Intransitive => &[intransitive],
            Variant::Antisymmetric => &[antisymmetric],
            Variant::Acyclic => &[acyclic],
            Variant::AsymmetricIntransitive => &[asymmetric, intransitive],
            Variant::AcyclicIntransitive => &[acyclic, intransitive],
            Variant::Symmetric => &[symmetric],
            Variant::SymmetricIrreflexive => &[symmetric, irreflexive],
            Variant::SymmetricIntransitive => &[symmetric, intransitive],
            Variant::PurelyReflexive => &[purely_reflexive],
            Variant::Reflexive => &[reflexive],
            Variant::Transitive => &[transitive],
        };
        parts.iter().for_each(|part| part(&mut graph));
        let property = self.variant.word().replace("purely-", "purely ").replace('-', " and ");
        Some(Obligation::new(format!("{} must be {property}", vocabulary.spoken(host)), facts))
    }
}

struct RingGraph<'c, 'a> {
    compiler: &'c mut ModelPlanner<'a>,
    host: FactTypeId,
    facts: Relation,
    /// The facts without duplicates.
    edges: Relation,
}

impl RingGraph<'_, '_> {
    /// The fact that relates two columns of a row.
    fn says(&self, from: usize, to: usize) -> Phrase {
        self.compiler.vocabulary.fact_phrase(self.host, |role| Some([from, to][role]))
    }

    fn both_ways(&mut self) -> Relation {
        self.compiler.plan.within(self.edges, [1, 0], self.edges)
    }

    fn self_edges(&mut self) -> Relation {
        self.compiler.plan.filter(self.edges, Condition::same(0, 1))
    }

    fn forbid_reversed(&mut self, rows: Relation) {
        let phrase = self.says(0, 1).words(", and ").then(self.says(1, 0));
        let summary = ["fact also holds in reverse", "facts also hold in reverse"];
        self.compiler.offence(rows, RowShape::List(2), phrase, summary);
    }
}

fn irreflexive(graph: &mut RingGraph<'_, '_>) {
    let (rows, phrase) = (graph.self_edges(), graph.says(0, 1));
    let summary = ["thing relates to itself", "things relate to themselves"];
    graph.compiler.offence(rows, RowShape::List(2), phrase, summary);
}

fn asymmetric(graph: &mut RingGraph<'_, '_>) {
    let rows = graph.both_ways();
    graph.forbid_reversed(rows);
}

fn antisymmetric(graph: &mut RingGraph<'_, '_>) {
    let both_ways = graph.both_ways();
    let rows = graph.compiler.plan.filter(both_ways, !Condition::same(0, 1));
    graph.forbid_reversed(rows);
}

fn symmetric(graph: &mut RingGraph<'_, '_>) {
    let rows = graph.compiler.plan.outside(graph.edges, [1, 0], graph.edges);
    let phrase = graph.says(0, 1).words(", but no fact says that ").then(graph.says(1, 0));
    let summary = ["fact lacks its reverse", "facts lack their reverse"];
    graph.compiler.offence(rows, RowShape::List(2), phrase, summary);
}

fn acyclic(graph: &mut RingGraph<'_, '_>) {
    let (rows, phrase) = (graph.compiler.plan.loop_edges(graph.facts), graph.says(0, 1));
    graph.compiler.offence(rows, RowShape::LoopEdge, phrase, ["edge", "edges"]);
}

fn intransitive(graph: &mut RingGraph<'_, '_>) {
    let rows = graph.compiler.plan.triangles(graph.edges);
    let phrase = graph.says(0, 1).words(", ").then(graph.says(1, 2)).words(", and ").then(graph.says(0, 2));
    let summary = ["chain has a shortcut", "chains have a shortcut"];
    graph.compiler.offence(rows, RowShape::List(3), phrase, summary);
}

fn transitive(graph: &mut RingGraph<'_, '_>) {
    let chains =
        graph.compiler.plan.join(vec![(graph.edges, vec![0, 1]), (graph.edges, vec![1, 2])], vec![0, 1, 2]);
    let rows = graph.compiler.plan.outside(chains, [0, 2], graph.edges);
    let chain = graph.says(0, 1).words(" and ").then(graph.says(1, 2));
    let phrase = chain.words(", but no fact says that ").then(graph.says(0, 2));
    let summary = ["chain lacks its shortcut", "chains lack their shortcuts"];
    graph.compiler.offence(rows, RowShape::List(3), phrase, summary);
}

fn purely_reflexive(graph: &mut RingGraph<'_, '_>) {
    let (rows, phrase) = (graph.compiler.plan.filter(graph.edges, !Condition::same(0, 1)), graph.says(0, 1));
    let summary = ["fact relates two things", "facts relate two things"];
    graph.compiler.offence(rows, RowShape::List(2), phrase, summary);
}

/// Only what relates to something has to relate to itself.
fn reflexive(graph: &mut RingGraph<'_, '_>) {
    let (members, self_edges) = (graph.compiler.values([graph.host.role(0)]), graph.self_edges());
    let rows = graph.compiler.plan.except(members, self_edges);
    let phrase = words("no fact says that ").then(graph.says(0, 0));
    let summary = ["thing does not relate to itself", "things do not relate to themselves"];
    graph.compiler.offence(rows, RowShape::List(1), phrase, summary);
}
