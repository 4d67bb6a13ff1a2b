//! The checks on a claim of `verdict`, and on an `assert!`.

use proc_macro2::Span;
use syn::{Expr, Lit};

use super::super::catalogue::Kind;
use super::bindings::{Bindings, Lineage, Term};
use super::guards::sized;
use super::values::{self, Form, Quantifier};
use super::walk::{Need, Walker};
use super::{bare, briefly, last_name, literal, remedies, source_of, string};

/// Each method, and what its arguments are: a gate, a skip, a label, a value, a population, a predicate that must
/// be true or false, sides that must be equal or not, or another.
const METHODS: [(&str, &str); 22] = [
    ("asserts", "l-"),
    ("case", "l-"),
    ("claim", "lv"),
    ("fail", "-"),
    ("gated", "gslv"),
    ("gated_all", "gslxt"),
    ("gated_alli", "gslxt"),
    ("gated_exists", "gslx-"),
    ("p", "lv"),
    ("p_all", "lxt"),
    ("p_all2", "lxxt"),
    ("p_alli", "lxt"),
    ("p_close", "lxx-"),
    ("p_empty", "lx-"),
    ("p_eq", "lee"),
    ("p_exists", "lx-"),
    ("p_ne", "lnn"),
    ("p_none", "lxf"),
    ("p_pairwise_distinct", "lx--"),
    ("pass_fail", "lv"),
    ("pass_fail_all2", "lxxt"),
    ("skipped", "sl"),
];

pub(super) fn is_claim_method(name: &str) -> bool {
    METHODS.iter().any(|method| method.0 == name)
}

pub(super) struct Claim<'a> {
    method: &'static str,
    arguments: Vec<(u8, &'a Expr)>,
    may_be_empty: bool,
    /// Whether `min` makes it a claim about the size too.
    has_floor: bool,
    at: Span,
    code: String,
}

impl<'a> Claim<'a> {
    pub(super) fn of_method(call: &'a syn::ExprMethodCall) -> Option<Self> {
        let &(method, roles) =
            METHODS.iter().find(|(name, roles)| call.method == name && call.args.len() == roles.len())?;
        let options = std::iter::successors(Some(call), |call| {
            if let Expr::MethodCall(earlier) = bare(&call.receiver) { Some(earlier) } else { None }
        });
        let has = |name: &str| options.clone().take(4).any(|option| option.method == name);
        Some(Self {
            method,
            arguments: roles.bytes().zip(&call.args).collect(),
            may_be_empty: has("may_be_empty"),
            has_floor: has("min"),
            at: call.method.span(),
            code: format!("{method}({})", source_of(&call.args)),
        })
    }

    pub(super) fn of_macro(call: &syn::Macro, arguments: &'a [Expr]) -> Option<Self> {
        let name = last_name(&call.path);
        let (method, arguments) = match (&*name, arguments) {
            ("pf" | "claimf", [_, label, .., value]) => ("p", vec![(b'l', label), (b'v', value)]),
            ("pf_all2", [_, label, .., got, want, agree]) => {
                ("p_all2", vec![(b'l', label), (b'x', got), (b'x', want), (b't', agree)])
            }
            _ => return None,
        };
        Some(Self {
            method,
            arguments,
            may_be_empty: false,
            has_floor: false,
            at: call.bang_token.span,
            code: source_of(call),
        })
    }

    fn all(&self, role: u8) -> impl Iterator<Item = &'a Expr> {
        self.arguments.iter().filter(move |argument| argument.0 == role).map(|argument| argument.1)
    }

    /// What must be true. That of `p_eq(…, value, true)` too.
    fn value(&self) -> Option<&'a Expr> {
        let is_true = |side: &Expr| matches!(literal(side), Some(Lit::Bool(truth)) if truth.value);
        self.one(b'v').or(self.one(b'e').filter(|_| self.all(b'e').skip(1).any(is_true)))
    }

    fn one(&self, role: u8) -> Option<&'a Expr> {
        self.all(role).next()
    }
}

impl<'a> Walker<'a, '_> {
    fn found(&mut self, kind: Kind, claim: &Claim<'_>, instead: String) {
        self.facts.sites.push(self.function.site(kind, claim.at, &claim.code, instead));
    }

    pub(super) fn claim(&mut self, claim: &Claim<'a>) {
        self.claims += 1;
        self.checks_in_doubt += usize::from(self.loops == 0 && ["asserts", "case"].contains(&claim.method));
        let text = claim.one(b'l').and_then(|label| self.label(claim, label));
        let label = claim.one(b'l').map(briefly).unwrap_or_default();
        let mut populations: Vec<Lineage> =
            claim.all(b'x').map(|it| self.bindings.lineage(self.bindings.now(it))).collect();
        // A label that says so is the other honest way to skip.
        let says_skipped = text.is_some_and(|text| text.to_lowercase().contains("skipped"));
        let constant = format!("claim the fact itself, or write `v.skipped(…, {label})`");
        if let Some(value) = claim.value().map(|value| self.bindings.now(value)) {
            self.checked(value);
            let key =
                || claim.one(b'l').map(|it| self.bindings.key(self.bindings.now(it))).unwrap_or_default();
            if values::is_constant(value, true, &self.bindings) {
                let site = self.function.site(Kind::ConstantClaim, claim.at, &claim.code, constant);
                self.doubts.extend((!says_skipped).then(|| (site, Need::Refutation(key()))));
            } else if values::is_constant(value, false, &self.bindings) {
                self.refuted.insert(key());
            } else if let Some((gate, is_open)) = values::folded_gate(value, &self.bindings) {
                let gate = if is_open { briefly(gate) } else { format!("!({})", briefly(gate)) };
                self.found(
                    Kind::FoldedGate,
                    claim,
                    format!("write `if {gate} {{ v.p({label}, …) }} else {{ v.skipped(…, {label}) }}`"),
                );
            } else {
                let quantifiers = self.quantifiers(value);
                populations.extend(quantifiers.iter().map(|it| self.bindings.lineage(it.population)));
                for quantifier in quantifiers.into_iter().filter(|_| !claim.may_be_empty) {
                    let is_whole = values::leaves(value, &self.bindings).len() == 1;
                    let instead = match claim.method {
                        "p" | "p_eq" | "gated" if is_whole => {
                            remedies::for_a_claim(&quantifier, &label, claim.one(b'g'))
                        }
                        _ => remedies::for_a_part(&quantifier),
                    };
                    let site = self.function.site(Kind::UnguardedClaim, claim.at, &claim.code, instead);
                    self.doubts.push((site, self.element_for(&quantifier)));
                }
            }
        }
        self.predicate(claim);
        self.sides(claim);
        self.gates(claim, &populations);
        for population in claim.all(b'x').map(|it| self.bindings.now(it)).collect::<Vec<_>>() {
            self.compared_through_zip(population);
            (!claim.may_be_empty && claim.one(b'g').is_none())
                .then(|| self.guards.fill(self.bindings.lineage(population)));
        }
    }

    /// A control may want any predicate, since it is about the population.
    fn predicate(&mut self, claim: &Claim<'a>) {
        for (role, holds) in [(b't', true), (b'f', false)] {
            let predicate = claim.one(role).map(|it| self.bindings.resolved(self.bindings.now(it)));
            if let Some(term @ Term { expression: Expr::Closure(closure), .. }) = predicate
                && !matches!(bare(&closure.body), Expr::Path(_))
                && values::is_constant(term.part(&closure.body), holds, &self.bindings)
                && !self.is_in_a_control
                && !claim.has_floor
            {
                let label = claim.one(b'l').map(briefly).unwrap_or_default();
                let instead = format!(
                    "claim the fact itself or, if any element will do, write `v.p_exists({label}, …)`"
                );
                self.found(Kind::ConstantClaim, claim, instead);
            }
        }
    }

    /// Those of `p_eq` and `p_ne`, which may be sizes.
    fn sides(&mut self, claim: &Claim<'a>) {
        for role in *b"en" {
            let terms: Vec<Term<'a>> = claim.all(role).map(|it| self.bindings.now(it)).collect();
            terms.iter().for_each(|&term| self.mention(term));
            match terms[..] {
                [one, other]
                    if role == b'e'
                        && claim.value().is_none()
                        && values::are_one_literal([one, other], &self.bindings) =>
                {
                    self.found(Kind::ConstantClaim, claim, "claim the fact itself, or delete the line".into())
                }
                [one, other] if role == b'e' => self.guards.equality([one, other], &self.bindings),
                [one, other] => self.guards.difference([one, other], &self.bindings),
                _ => {}
            }
        }
    }

    /// Its text or its format, if that is a literal.
    fn label(&mut self, claim: &Claim<'a>, label: &'a Expr) -> Option<String> {
        let label = self.bindings.resolved(self.bindings.now(label));
        let text = match label.expression {
            Expr::Macro(it) if last_name(&it.mac.path).starts_with("format") => {
                self.arguments(&it.mac).first().and_then(string)
            }
            other => string(other),
        };
        if let Some(text) = &text {
            self.facts.labels.push(text.clone());
            if text.contains(['\n', '\r']) {
                let joined =
                    gnd_core::words::shortened(&text.split_whitespace().collect::<Vec<_>>().join(" "), 60)
                        .into_owned();
                self.found(Kind::LabelLineBreak, claim, format!("write `{joined:?}`"));
            }
        }
        let is_skip = claim.one(b's').is_some();
        if is_skip || claim.method.starts_with("pass_fail") {
            let instead = format!(
                "write `v.{}({}, …)`",
                claim.method.replace("pass_fail", "p"),
                briefly(label.expression)
            );
            let site =
                (!is_skip).then(|| self.function.site(Kind::MixedDialect, claim.at, &claim.code, instead));
            self.dialects.add(self.bindings.key(label), self.function, site);
        }
        text
    }

    /// The gate of a gated claim, and the conditions that it stands under.
    fn gates(&mut self, claim: &Claim<'a>, populations: &[Lineage]) {
        let gates = claim
            .one(b'g')
            .map(|gate| self.bindings.now(gate))
            .into_iter()
            .chain(self.conditions.iter().copied());
        let read =
            gates.flat_map(|gate| values::leaves(gate, &self.bindings)).flat_map(|(leaf, _)| {
                match leaf.expression {
                    Expr::Binary(it) => [&it.left, &it.right]
                        .into_iter()
                        .filter_map(|side| sized(leaf.part(side), &self.bindings))
                        .collect(),
                    Expr::MethodCall(it)
                        if ["is_empty", "any", "all"].iter().any(|name| it.method == name) =>
                    {
                        vec![leaf.part(&it.receiver)]
                    }
                    Expr::MethodCall(it) if it.method == "is_some" || it.method == "is_none" => {
                        match bare(&it.receiver) {
                            Expr::MethodCall(end)
                                if ["first", "last", "next"].iter().any(|name| end.method == name) =>
                            {
                                vec![leaf.part(&end.receiver)]
                            }
                            _ => Vec::new(),
                        }
                    }
                    _ => Vec::new(),
                }
            });
        let is_guarded = |it: &Term<'a>| {
            let keys = self.bindings.lineage(*it).keys;
            populations.iter().any(|population| population.keys.first().is_some_and(|own| keys.contains(own)))
        };
        if let Some(read) = read.collect::<Vec<_>>().into_iter().find(is_guarded) {
            let instead =
                format!("gate on what fills `{}`, not on its size", briefly(Bindings::root(read.expression)));
            self.found(Kind::GateReadsPopulation, claim, instead);
        }
    }

    /// Those of a value's parts that hold for an empty collection.
    fn quantifiers(&self, value: Term<'a>) -> Vec<Quantifier<'a>> {
        let leaves = values::leaves(value, &self.bindings);
        let mut found: Vec<_> = leaves
            .iter()
            .filter_map(|&(leaf, holds)| values::quantifier(leaf, holds, &self.bindings))
            .collect();
        // `code == 0 && stderr.is_empty()` is about one outcome, not about a population.
        let has_other_parts = found.len() < values::conjuncts(value, true, &self.bindings).len();
        found.retain(|it| {
            let lineage = self.bindings.lineage(it.population);
            it.form != Form::Empty || lineage.is_filtered || !has_other_parts && !lineage.is_fresh
        });
        found.sort_by_key(|it| it.form == Form::Empty);
        found
    }

    /// A value that must be true.
    fn checked(&mut self, value: Term<'a>) {
        self.guards.learn(value, true, &self.bindings);
        self.mention(value);
        for (leaf, holds) in values::leaves(value, &self.bindings) {
            let quantifier = values::quantifier(leaf, holds, &self.bindings);
            // That a `zip` is empty compares no pair, unless it was filtered for those that differ.
            let compares = |it: &Quantifier<'a>| {
                it.form != Form::Empty || self.bindings.lineage(it.population).is_filtered
            };
            quantifier.filter(compares).into_iter().for_each(|it| self.compared_through_zip(it.population));
        }
    }

    pub(super) fn assertion(&mut self, call: &syn::Macro, arguments: &'a [Expr]) {
        let (name, terms) =
            (last_name(&call.path), Vec::from_iter(arguments.iter().map(|it| self.bindings.now(it))));
        terms.iter().for_each(|&term| self.mention(term));
        let quantifiers = match terms[..] {
            [value, ..] if name.ends_with("assert") || name == "ensure" => {
                self.checked(value);
                self.asserted(call, value);
                self.quantifiers(value)
            }
            [one, other, ..] if name.ends_with("_eq") => {
                if values::are_one_literal([one, other], &self.bindings) {
                    self.constant(call);
                }
                self.guards.equality([one, other], &self.bindings);
                values::none_of([one, other], &self.bindings).into_iter().collect()
            }
            [one, other, ..] if name.ends_with("_ne") => {
                self.guards.difference([one, other], &self.bindings);
                Vec::new()
            }
            _ => Vec::new(),
        };
        for quantifier in
            quantifiers.into_iter().filter(|_| self.function.checks_asserts && self.function.is_test_code)
        {
            let instead = match quantifier.form {
                Form::Empty => "assert first that what it was picked from is not empty".into(),
                _ => format!(
                    "write `assert_ne!({}, 0)` first",
                    remedies::size_of(quantifier.population.expression)
                ),
            };
            let site =
                self.function.site(Kind::UnguardedAssert, call.bang_token.span, &source_of(call), instead);
            self.doubts.push((site, self.element_for(&quantifier)));
        }
    }

    fn element_for(&self, quantifier: &Quantifier<'a>) -> Need {
        let lineage = self.bindings.lineage(quantifier.population);
        // What is to be empty was narrowed to the offenders on purpose.
        let narrowed_at = lineage.narrowed_at.filter(|_| quantifier.form != Form::Empty);
        Need::Element(Lineage { narrowed_at, ..lineage })
    }
}
