//! Follows a name to its `let`, and an expression to the collection that it is drawn from.

use foldhash::HashMap;
use quote::ToTokens;
use syn::visit::Visit;
use syn::{Expr, Pat};

use super::guards::sized;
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
/// What a test gathers its offenders in.
const GATHERERS: [&str; 8] =
    ["BTreeMap", "BTreeSet", "Default", "HashMap", "HashSet", "String", "Vec", "VecDeque"];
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
    /// Whether its type is written, and is an array's.
    is_an_array: bool,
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
    /// Whether it ends at a value that has just been constructed, and that the test does not gather anything in.
    pub(super) is_fresh: bool,
    /// The function or method that it ends at, if the test shows nothing of its size.
    pub(super) found_by: Option<String>,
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
        bindings.push(Binding { time: self.time, until: usize::MAX, value, is_mutable, is_an_array: false });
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
            (Pat::Type(it), _) => self.bind_typed(it, value),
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

    pub(super) fn bind_typed(&mut self, typed: &syn::PatType, value: Option<Term<'a>>) {
        self.bind(&typed.pat, value);
        let owned = if let syn::Type::Reference(it) = &*typed.ty { &it.elem } else { &typed.ty };
        if let Pat::Ident(name) = &*typed.pat
            && let Some(binding) =
                self.by_name.get_mut(&name.ident.to_string()).and_then(|all| all.last_mut())
        {
            binding.is_an_array = matches!(**owned, syn::Type::Array(_));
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
        let mut is_mutable = false;
        let mut is_fallible = false;
        for _ in 0..STEPS {
            term = match term.expression {
                Expr::MethodCall(call) if ADAPTERS.contains(&&*call.method.to_string()) => {
                    is_fallible |= call.method == "unwrap" || call.method == "expect";
                    lineage.is_filtered |= FILTERS.contains(&&*call.method.to_string());
                    if lineage.is_filtered || CUTS.contains(&&*call.method.to_string()) {
                        lineage.narrowed_at.get_or_insert(lineage.keys.len());
                    }
                    term.part(&call.receiver)
                }
                Expr::Index(it) if matches!(*it.index, Expr::Range(_)) => term.part(&it.expr),
                // A range is as long as the collection that it counts.
                Expr::Range(syn::ExprRange {
                    end: Some(end), limits: syn::RangeLimits::HalfOpen(_), ..
                }) if let Some(counted) = sized(term.part(end), self) => counted,
                Expr::Try(it) => {
                    is_fallible = true;
                    term.part(&it.expr)
                }
                Expr::Await(it) => term.part(&it.base),
                Expr::Call(it) if it.args.len() == 1 && is_conversion(&it.func) => term.part(&it.args[0]),
                _ => {
                    is_mutable |= self.binding(term).is_some_and(|binding| binding.is_mutable);
                    lineage.is_fixed |= self.binding(term).is_some_and(|binding| binding.is_an_array);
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
        lineage.is_fixed |= self.is_fixed(term);
        let made = constructed(term.expression);
        lineage.is_fresh =
            made.as_ref().is_some_and(|name| !is_mutable || !GATHERERS.contains(&name.as_str()));
        lineage.found_by = finder(term.expression, is_fallible).filter(|_| made.is_none());
        lineage.is_endless = match term.expression {
            Expr::Range(it) => it.end.is_none(),
            Expr::MethodCall(it) => it.method == "cycle" || it.method == "sample_iter",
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

/// The type, if the expression makes an empty value of one.
fn constructed(expression: &Expr) -> Option<String> {
    let Expr::Call(call) = expression else { return None };
    let Expr::Path(function) = &*call.func else { return None };
    let mut names = function.path.segments.iter().rev().map(|segment| segment.ident.to_string());
    let is_empty = match names.next()?.as_str() {
        "new" | "default" | "empty" => call.args.is_empty(),
        name => name == "with_capacity",
    };
    names.next().filter(|_| is_empty)
}

/// The name of a call that may well find nothing. A plain getter most often shows what the test has just put in, and
/// `Kind::all()` a fixed list.
fn finder(expression: &Expr, is_fallible: bool) -> Option<String> {
    match expression {
        Expr::Call(call) if let Expr::Path(function) = &*call.func => {
            let name = last_name(&function.path);
            let is_a_list = call.args.is_empty() && function.path.segments.len() > 1;
            let only_passes_on = ["repeat", "timeout", "join_all", "try_join", "block_on"]
                .iter()
                .any(|it| name.starts_with(it));
            (!is_a_list && !only_passes_on).then_some(name)
        }
        Expr::MethodCall(call) => is_fallible.then(|| call.method.to_string()),
        _ => None,
    }
}

fn is_conversion(function: &Expr) -> bool {
    matches!(function, Expr::Path(it) if ["from", "from_iter"].contains(&&*last_name(&it.path)))
}
