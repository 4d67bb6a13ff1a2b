//! What a function's assertions say about the sizes of its collections.

use foldhash::HashSet;
use syn::{BinOp, Expr, Lit};

use super::bindings::{Bindings, Lineage, Term};
use super::literal;
use super::values::conjuncts;

const SIZES: [&str; 9] = ["len", "count", "size", "shape", "dim", "length", "num_rows", "height", "nrows"];
const ENDS: [&str; 8] = ["first", "last", "next", "get", "peek", "find", "min", "max"];

#[derive(Default)]
pub(super) struct Guards {
    /// The keys of collections that have an element.
    filled: HashSet<String>,
    /// Those of which no more is known than that they are not empty.
    barely_filled: HashSet<String>,
    /// Those whose length is checked.
    measured: HashSet<String>,
    /// Pairs of equal length. Two empty ones are equal too.
    equal: Vec<[Lineage; 2]>,
}

/// The collection that this is the size of.
pub(super) fn sized<'a>(term: Term<'a>, bindings: &Bindings<'a>) -> Option<Term<'a>> {
    let term = bindings.resolved(term);
    match term.expression {
        Expr::MethodCall(call) if call.args.is_empty() && SIZES.contains(&&*call.method.to_string()) => {
            Some(term.part(&call.receiver))
        }
        _ => None,
    }
}

pub(super) fn is_zero(expression: &Expr) -> bool {
    matches!(literal(expression), Some(Lit::Int(number)) if number.base10_digits() == "0")
}

impl Guards {
    pub(super) fn fill(&mut self, lineage: Lineage) {
        self.filled.extend(lineage.keys);
    }

    fn fill_barely(&mut self, lineage: Lineage) {
        let (own, wider) = lineage.keys.split_at(lineage.narrowed_at.unwrap_or(lineage.keys.len()));
        self.barely_filled.extend(own.iter().cloned());
        self.filled.extend(wider.iter().cloned());
    }

    pub(super) fn has_element(&self, lineage: &Lineage) -> bool {
        let mut own = lineage.keys.iter().take(lineage.narrowed_at.unwrap_or(usize::MAX));
        lineage.is_fixed
            || lineage.keys.iter().any(|key| self.filled.contains(key))
            || own.any(|key| self.barely_filled.contains(key))
    }

    pub(super) fn is_measured(&self, lineage: &Lineage) -> bool {
        lineage.keys.iter().any(|key| self.measured.contains(key))
    }

    /// Learns from a condition that must have the value `holds`.
    pub(super) fn learn<'a>(&mut self, condition: Term<'a>, holds: bool, bindings: &Bindings<'a>) {
        for (term, holds) in conjuncts(condition, holds, bindings) {
            match term.expression {
                Expr::MethodCall(call) => {
                    let receiver = term.part(&call.receiver);
                    let witnessed = match (&*call.method.to_string(), holds, receiver.expression) {
                        ("is_empty", false, _) => {
                            self.fill_barely(bindings.lineage(receiver));
                            None
                        }
                        ("all", false, _) | ("any" | "contains" | "contains_key", true, _) => Some(receiver),
                        ("is_some", true, Expr::MethodCall(end))
                        | ("is_none", false, Expr::MethodCall(end))
                            if ENDS.contains(&&*end.method.to_string()) =>
                        {
                            Some(term.part(&end.receiver))
                        }
                        _ => None,
                    };
                    witnessed.into_iter().for_each(|it| self.fill(bindings.lineage(it)));
                }
                Expr::Binary(it) => {
                    let (left, right) = (term.part(&it.left), term.part(&it.right));
                    match (&it.op, holds) {
                        (BinOp::Eq(_), true) | (BinOp::Ne(_), false) => {
                            self.equality([left, right], bindings)
                        }
                        (BinOp::Ne(_), true) | (BinOp::Eq(_), false) => {
                            self.difference([left, right], bindings)
                        }
                        (BinOp::Gt(_), true) | (BinOp::Le(_), false) => {
                            self.excess([left, right], true, bindings)
                        }
                        (BinOp::Lt(_), true) | (BinOp::Ge(_), false) => {
                            self.excess([right, left], true, bindings)
                        }
                        (BinOp::Ge(_), true) | (BinOp::Lt(_), false) => {
                            self.excess([left, right], false, bindings)
                        }
                        (BinOp::Le(_), true) | (BinOp::Gt(_), false) => {
                            self.excess([right, left], false, bindings)
                        }
                        _ => {}
                    }
                }
                _ => {}
            }
        }
    }

    pub(super) fn equality<'a>(&mut self, sides: [Term<'a>; 2], bindings: &Bindings<'a>) {
        let sizes = sides.map(|side| sized(side, bindings));
        let [one, other] = [0, 1].map(|at| bindings.lineage(sizes[at].unwrap_or(sides[at])));
        self.measured.extend([&one, &other].into_iter().flat_map(|it| it.keys.iter().cloned()));
        match sizes {
            [Some(_), None] if !is_zero(bindings.resolved(sides[1]).expression) => self.fill(one),
            [None, Some(_)] if !is_zero(bindings.resolved(sides[0]).expression) => self.fill(other),
            [Some(_), Some(_)] | [None, None] => self.equal.push([one, other]),
            _ => {}
        }
    }

    pub(super) fn difference<'a>(&mut self, [one, other]: [Term<'a>; 2], bindings: &Bindings<'a>) {
        for (size, _) in [(one, other), (other, one)].into_iter().filter(|(_, it)| is_zero(it.expression)) {
            sized(size, bindings).into_iter().for_each(|it| self.fill_barely(bindings.lineage(it)));
        }
    }

    fn excess<'a>(&mut self, [larger, smaller]: [Term<'a>; 2], is_strict: bool, bindings: &Bindings<'a>) {
        let Some(collection) = sized(larger, bindings).map(|it| bindings.lineage(it)) else { return };
        if let Some(other) = sized(smaller, bindings) {
            self.measured.extend(bindings.lineage(other).keys.into_iter().chain(collection.keys.clone()));
        }
        if is_strict && is_zero(smaller.expression) {
            self.fill_barely(collection);
        } else if is_strict || !is_zero(smaller.expression) && sized(smaller, bindings).is_none() {
            self.fill(collection);
        }
    }

    /// Once all is learnt: what is as long as something with an element has one.
    pub(super) fn settle(&mut self) {
        let pairs = std::mem::take(&mut self.equal);
        for pair in pairs.iter().chain(pairs.iter().rev()) {
            if pair.iter().any(|side| self.has_element(side)) {
                self.filled.extend(pair.iter().flat_map(|side| side.keys.iter().cloned()));
            }
        }
    }
}
