//! Follows a name to its `let`, and an expression to the collection that it is drawn from.

use foldhash::HashMap;
use quote::ToTokens;
use syn::visit::Visit;
use syn::{Expr, Pat};

use super::{bare, last_name, literal};

/// Methods whose result is drawn from their receiver, and is empty if that is.
const ADAPTERS: [&str; 48] = [
    "as_bytes",
    "as_ref",
    "as_slice",
    "as_str",
    "by_ref",
    "bytes",
    "char_indices",
    "chars",
    "chunks",
    "chunks_exact",
    "clone",
    "cloned",
    "collect",
    "collect_vec",
    "copied",
    "drain",
    "enumerate",
    "expect",
    "filter",
    "filter_map",
    "flat_map",
    "flatten",
    "inspect",
    "into_iter",
    "into_keys",
    "into_par_iter",
    "into_values",
    "iter",
    "iter_mut",
    "keys",
    "lines",
    "map",
    "par_iter",
    "peekable",
    "rev",
    "skip",
    "skip_while",
    "sorted",
    "step_by",
    "take",
    "take_while",
    "to_owned",
    "to_vec",
    "unwrap",
    "values",
    "windows",
    "zip",
    "zip_eq",
];
const FILTERS: [&str; 6] = ["filter", "filter_map", "flat_map", "flatten", "skip_while", "take_while"];
/// With the filters, what can leave nothing of a collection that has an element.
const CUTS: [&str; 3] = ["chunks_exact", "skip", "windows"];
/// How many names are followed from one expression.
const STEPS: usize = 32;

/// An expression, and the moment at which its names are to be looked up.
#[derive(Clone, Copy)]
pub(super) struct Term<'a> {
    pub(super) expression: &'a Expr,
    time: usize,
}

impl<'a> Term<'a> {
    pub(super) fn part(self, expression: &'a Expr) -> Self {
        Self { expression: bare(expression), ..self }
    }
}

struct Binding<'a> {
    /// Its position among all of the function's.
    time: usize,
    /// When its block was closed.
    until: usize,
    value: Option<Term<'a>>,
    is_mutable: bool,
}

#[derive(Default)]
pub(super) struct Bindings<'a> {
    by_name: HashMap<String, Vec<Binding<'a>>>,
    /// The names of the open blocks, each with its position under that name.
    open: Vec<(String, usize)>,
    time: usize,
}

/// Where a collection comes from.
#[derive(Default)]
pub(super) struct Lineage {
    /// Names for it, and then for each that it is drawn from.
    pub(super) keys: Vec<String>,
    /// Whether that ends at a literal or a constant.
    pub(super) is_fixed: bool,
    pub(super) is_endless: bool,
    pub(super) is_filtered: bool,
    /// How many keys come before the first filter or cut.
    pub(super) narrowed_at: Option<usize>,
}

impl<'a> Bindings<'a> {
    pub(super) fn now(&self, expression: &'a Expr) -> Term<'a> {
        Term { expression: bare(expression), time: self.time }
    }

    pub(super) fn depth(&self) -> usize {
        self.open.len()
    }

    pub(super) fn close(&mut self, depth: usize) {
        self.time += 1;
        for (name, at) in self.open.drain(depth..) {
            self.by_name.entry(name).and_modify(|bindings| bindings[at].until = self.time);
        }
    }

    pub(super) fn bind_name(&mut self, name: String, value: Option<Term<'a>>, is_mutable: bool) {
        let bindings = self.by_name.entry(name.clone()).or_default();
        self.open.push((name, bindings.len()));
        bindings.push(Binding { time: self.time, until: usize::MAX, value, is_mutable });
        self.time += 1;
    }

    pub(super) fn bind(&mut self, pattern: &Pat, value: Option<Term<'a>>) {
        struct Names(Vec<String>);
        impl Visit<'_> for Names {
            fn visit_pat_ident(&mut self, it: &syn::PatIdent) {
                self.0.push(it.ident.to_string());
            }
        }
        match (pattern, value) {
            (Pat::Ident(it), _) => self.bind_name(it.ident.to_string(), value, it.mutability.is_some()),
            (Pat::Type(it), _) => self.bind(&it.pat, value),
            (Pat::Tuple(parts), Some(whole @ Term { expression: Expr::Tuple(values), .. }))
                if parts.elems.len() == values.elems.len() =>
            {
                parts
                    .elems
                    .iter()
                    .zip(&values.elems)
                    .for_each(|(part, value)| self.bind(part, Some(whole.part(value))))
            }
            _ => {
                let mut names = Names(Vec::new());
                names.visit_pat(pattern);
                names.0.into_iter().for_each(|name| self.bind_name(name, None, false));
            }
        }
    }

    fn binding(&self, term: Term<'a>) -> Option<&Binding<'a>> {
        let Expr::Path(name) = term.expression else { return None };
        let all = self.by_name.get(&name.path.get_ident()?.to_string())?;
        let earlier = &all[..all.partition_point(|binding| binding.time < term.time)];
        earlier.iter().rev().take(STEPS * STEPS).find(|binding| term.time < binding.until)
    }

    /// What a name stands for, unless it can have changed since.
    pub(super) fn resolved(&self, term: Term<'a>) -> Term<'a> {
        let value = |&term: &Term<'a>| self.binding(term).filter(|binding| !binding.is_mutable)?.value;
        std::iter::successors(Some(term), value).take(STEPS).last().unwrap_or(term)
    }

    /// Equal for two spellings of one thing.
    pub(super) fn key(&self, term: Term<'a>) -> String {
        match (term.expression, self.binding(term)) {
            (_, Some(binding)) => format!("#{}", binding.time),
            (Expr::Field(it), _) => {
                format!("{}.{}", self.key(term.part(&it.base)), it.member.to_token_stream())
            }
            (Expr::MethodCall(it), _) => {
                format!("{}.{}({})", self.key(term.part(&it.receiver)), it.method, it.args.to_token_stream())
            }
            (other, _) => other.to_token_stream().to_string(),
        }
    }

    /// What a chain of adapters starts from, as it is written.
    pub(super) fn root(mut expression: &Expr) -> &Expr {
        while let Expr::MethodCall(call) = bare(expression)
            && ADAPTERS.contains(&&*call.method.to_string())
        {
            expression = &call.receiver;
        }
        bare(expression)
    }

    pub(super) fn lineage(&self, mut term: Term<'a>) -> Lineage {
        let mut lineage = Lineage::default();
        for _ in 0..STEPS {
            term = match term.expression {
                Expr::MethodCall(call) if ADAPTERS.contains(&&*call.method.to_string()) => {
                    lineage.is_filtered |= FILTERS.contains(&&*call.method.to_string());
                    if lineage.is_filtered || CUTS.contains(&&*call.method.to_string()) {
                        lineage.narrowed_at.get_or_insert(lineage.keys.len());
                    }
                    term.part(&call.receiver)
                }
                Expr::Index(it) if matches!(*it.index, Expr::Range(_)) => term.part(&it.expr),
                Expr::Try(it) => term.part(&it.expr),
                Expr::Await(it) => term.part(&it.base),
                Expr::Call(it) if it.args.len() == 1 && is_conversion(&it.func) => term.part(&it.args[0]),
                _ => {
                    let value = self.binding(term).and_then(|binding| binding.value);
                    // Two lists that start empty are not one list, and two calls need not give one result.
                    let is_new =
                        !lineage.keys.is_empty() && matches!(term.expression, Expr::Call(_) | Expr::Macro(_));
                    lineage.keys.extend((!is_new).then(|| self.key(term)));
                    let Some(value) = value else { break };
                    value
                }
            };
        }
        lineage.is_fixed = self.is_fixed(term);
        lineage.is_endless = match term.expression {
            Expr::Range(it) => it.end.is_none(),
            Expr::MethodCall(it) => it.method == "cycle",
            Expr::Call(it) => {
                matches!(&*it.func, Expr::Path(it) if last_name(&it.path).starts_with("repeat"))
            }
            _ => false,
        };
        lineage
    }

    fn is_fixed(&self, term: Term<'a>) -> bool {
        let is_constant = |expression: &'a Expr| match self.resolved(term.part(expression)).expression {
            Expr::Path(it) => !last_name(&it.path).contains(char::is_lowercase),
            other => literal(other).is_some(),
        };
        match term.expression {
            Expr::Array(it) => !it.elems.is_empty(),
            Expr::Repeat(it) => is_constant(&it.len),
            Expr::Range(it) => {
                let [start, end] = [&it.start, &it.end].map(|end| end.to_token_stream().to_string());
                it.start.iter().chain(&it.end).all(|end| is_constant(end))
                    && (start != end || matches!(it.limits, syn::RangeLimits::Closed(_)))
            }
            Expr::Macro(it) => {
                let name = last_name(&it.mac.path);
                !it.mac.tokens.is_empty()
                    && (name.ends_with("vec") || name.starts_with("include") || name == "array")
            }
            Expr::Lit(syn::ExprLit { lit: syn::Lit::Str(text), .. }) => !text.value().is_empty(),
            other => is_constant(other),
        }
    }
}

fn is_conversion(function: &Expr) -> bool {
    matches!(function, Expr::Path(it) if ["from", "from_iter"].contains(&&*last_name(&it.path)))
}
