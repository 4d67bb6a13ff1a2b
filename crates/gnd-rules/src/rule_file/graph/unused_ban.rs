//! A ban on an outside package that nothing imports holds. This tells such a ban from a misspelt pattern.

use gnd_core::words::quoted;
use gnd_facts::{Language, NodeName, Pattern};

use super::{GraphNode, Nodes};

/// A shorter name is often one letter away from a built-in one, as `next` is from `net`.
const DISTINCT_LENGTHS: std::ops::Range<usize> = 6..40;

pub(in crate::rule_file) enum UnusedBan {
    OutsidePackage,
    /// With what was probably meant, if anything suggests it.
    Mistake(Option<String>),
}

/// What a `to` pattern is that matches none of `nodes`.
pub(in crate::rule_file) fn read(pattern: &Pattern, nodes: &Nodes<'_>, language: &Language) -> UnusedBan {
    let vocabulary = nodes.vocabulary;
    let separator = Some(language.separator);
    let lowered = pattern.text.to_lowercase();
    let is_within = |inner: &str, outer: &str| {
        Pattern::new(outer, separator).matched(&NodeName::new(inner, separator)).is_some()
    };
    let is_related = |text: &str| is_within(&pattern.text, text) || is_within(text, &pattern.text);
    let mut aliases = vocabulary.aliases.iter();
    if let Some((alias, meant)) = aliases.find(|(alias, _)| is_related(alias) || is_within(&lowered, alias)) {
        return UnusedBan::Mistake(Some(format!("{} is {} in this graph", quoted(alias), quoted(meant))));
    }
    let inside = || nodes.all.iter().filter(|node| node.is_inside);
    let package = NodeName::new(&pattern.text, separator).prefix(1);
    let is_built_in = |name: &str| vocabulary.is_built_in.is_some_and(|holds| holds(name));
    let is_known = is_built_in(if language.has_domains { &pattern.text } else { package })
        || vocabulary.declared.iter().any(|known| is_related(known));
    // The modules of Go and Java share their first segments with all the world.
    let starts_alike = |node: &GraphNode| match language.has_domains {
        true => nodes.names(node).iter().skip(1).any(|name| pattern.starts_like(name)),
        false => pattern.starts_like(&NodeName::new(&node.text, separator)),
    };
    let is_own = vocabulary.own_prefixes.iter().any(|own| is_within(&pattern.text, own));
    if is_own
        || !(is_known && language.has_domains) && inside().any(starts_alike)
        || !is_known && !(language.could_be_a_package)(&pattern.text)
    {
        return UnusedBan::Mistake(None);
    }
    let meant = |text: &str| UnusedBan::Mistake(Some(format!("did you mean {}?", quoted(text))));
    // A pattern often lacks the folder or the package that its module lies in.
    let anywhere = Pattern::new(&["**", &pattern.text].join(language.separator), separator);
    let dotted = Pattern::new(&pattern.text, None);
    let completed = |node: &'_ GraphNode| {
        let whole = NodeName::new(&node.text, separator);
        let loose = NodeName::new(&node.text, None);
        let found = anywhere.matched(&whole).map(|segments| whole.prefix(segments));
        found.or_else(|| dotted.matched(&loose).map(|segments| loose.prefix(segments))).map(str::to_owned)
    };
    if let Some(whole) = inside().filter(|_| !is_known).filter_map(completed).min() {
        return meant(&whole);
    }
    let is_distinct = !is_known && DISTINCT_LENGTHS.contains(&package.len());
    if let Some(built_in) = neighbours(package).filter(|_| is_distinct).find(|name| is_built_in(name)) {
        return meant(&built_in);
    }
    let packages = vocabulary.declared.iter().map(|known| NodeName::new(known, separator));
    let candidates = nodes.all.iter().flat_map(|node| nodes.names(node)).chain(packages);
    let package_segments = if pattern.text.starts_with('@') { 2 } else { 1 };
    let exact = if is_known { package_segments } else { 0 };
    let near = candidates.filter_map(|candidate| near_miss(pattern, &candidate, exact)).min();
    near.map_or(UnusedBan::OutsidePackage, meant)
}

/// The words that differ from `word` by one letter, or by the order of two.
fn neighbours(word: &str) -> impl Iterator<Item = String> {
    word.char_indices().chain([(word.len(), ' ')]).flat_map(move |(at, letter)| {
        let (start, rest) = word.split_at(at);
        let after = rest.strip_prefix(letter).unwrap_or(rest);
        let swapped =
            after.chars().next().map(|next| format!("{start}{next}{letter}{}", &after[next.len_utf8()..]));
        let changed = ('a'..='z')
            .chain(['_'])
            .flat_map(move |new| [rest, after].map(|end| format!("{start}{new}{end}")));
        changed.chain(swapped).chain([format!("{start}{after}")])
    })
}

/// The start of `name`, if the pattern would match it but for a slip in one segment after the first `exact`.
fn near_miss<'n>(pattern: &Pattern, name: &NodeName<'n>, exact: usize) -> Option<&'n str> {
    let mut differences = pattern.differences(name);
    let (at, written, real) = differences.next()?;
    let is_near = at >= exact && differences.next().is_none() && is_a_slip(written, real);
    is_near.then(|| name.prefix(at + 1))
}

fn is_a_slip(written: &str, real: &str) -> bool {
    let [written, real] = [written, real].map(|word| word.to_lowercase().replace('-', "_"));
    let sorted = |word: &str| {
        let mut letters: Vec<char> = word.chars().collect();
        letters.sort_unstable();
        letters
    };
    let distance = || strsim::osa_distance(&written, &real);
    match written.len().max(real.len()) {
        _ if written.len().abs_diff(real.len()) > 2 => false,
        // Among short names, as `fs` and `os`, only swapped letters are a slip.
        ..=3 => sorted(&written) == sorted(&real),
        4..=7 => distance() <= 1,
        _ => distance() <= 2,
    }
}
