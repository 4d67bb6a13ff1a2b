//! Finds the kind of rule that says what a forbidden dependency of dependency-cruiser does.

use gnd_core::words::quoted;
use serde_json::{Map, Value as Json};

use super::{conditions, regexes};
use crate::rule_file::init::convert::{ConvertedRule, globs};

/// The group of an expression that matches the name of one folder.
const ONE_FOLDER: &str = "[^/]+";

#[derive(Clone)]
pub(super) struct Restriction {
    pub(super) from: Map<String, Json>,
    pub(super) to: Map<String, Json>,
    is_about_folders: bool,
}

impl Restriction {
    pub(super) fn new(rule: &Json) -> Result<Self, String> {
        let is_known =
            |key: &&String| ["name", "severity", "comment", "from", "to", "scope"].contains(&key.as_str());
        if let Some(other) =
            rule.as_object().ok_or("which is no JSON object")?.keys().find(|key| !is_known(key))
        {
            return Err(format!("since gnd has no form for {}", quoted(other)));
        }
        let [from, to] = ["from", "to"].map(|end| rule[end].as_object().cloned().unwrap_or_default());
        Ok(Self { from, to, is_about_folders: rule["scope"] == "folder" })
    }

    /// Gives what is left of it to the `where` of a graph rule.
    fn set_filter(self, rule: &mut ConvertedRule) -> Result<(), String> {
        if !self.from.is_empty() || !self.to.is_empty() {
            rule.set("where", &conditions::of(&self)?);
        }
        Ok(())
    }
}

/// The node for a path of the tool's, which knows a package by a file in `node_modules`.
pub(super) fn node(path: &str) -> &str {
    let Some((_, rest)) = path.rsplit_once("node_modules/") else { return path };
    rest.match_indices('/').nth(usize::from(rest.starts_with('@'))).map_or(rest, |(at, _)| &rest[..at])
}

fn globs_of(regexes: &[String]) -> Result<Vec<String>, String> {
    let each = regexes.iter().map(|regex| {
        let globs = globs::of_regex(regex).filter(|_| !regex.contains("$1"));
        globs.ok_or_else(|| format!("since no pattern says what {} does", quoted(regex)))
    });
    Ok(each.collect::<Result<Vec<_>, _>>()?.concat())
}

/// Takes `path` and `pathNot` out of one end.
fn take_patterns(end: &mut Map<String, Json>) -> Result<Vec<String>, String> {
    let [included, excluded] =
        ["path", "pathNot"].map(|key| globs_of(&regexes(&end.remove(key).unwrap_or_default())));
    let included = Some(included?).filter(|it| !it.is_empty()).unwrap_or(vec!["**".into()]);
    // No scanned module lies there.
    let excluded = excluded?.into_iter().filter(|glob| !glob.contains("node_modules"));
    Ok(included.into_iter().chain(excluded.map(|glob| format!("!{glob}"))).collect())
}

pub(super) fn fill(
    rule: &mut ConvertedRule,
    mut asked: Restriction,
    excused: &[[&str; 2]],
) -> Result<(), String> {
    let modules = |end: usize| excused.iter().map(move |ends| format!("!{}", ends[end]));
    let except = Vec::from_iter(excused.iter().map(|[from, to]| format!("{from} -> {}", node(to))));
    let is_about_packages = asked.to.values().any(|value| value.to_string().contains("node_modules"));
    if asked.to.get("circular") == Some(&true.into()) {
        rule.except = except;
        return loops(rule, asked);
    } else if asked.is_about_folders {
        return Err("since gnd judges folders only for loops".into());
    } else if asked.from.get("orphan") == Some(&true.into()) {
        asked.from.remove("orphan");
        rule.set_all(
            "no_orphans",
            &Vec::from_iter(take_patterns(&mut asked.from)?.into_iter().chain(modules(0))),
        );
    } else if let Some(is_reachable) = asked.to.remove("reachable") {
        let [from, to] = [take_patterns(&mut asked.from)?, take_patterns(&mut asked.to)?];
        if is_reachable == true {
            rule.set_map("forbid", &[("from", &from), ("to", &to)]);
            rule.turn_on("indirect");
            rule.notes.extend(
                (!except.is_empty())
                    .then(|| "its known violations are chains, which only a baseline can excuse".into()),
            );
        } else {
            rule.set_map(
                "reachable",
                &[("from", &from), ("to", &Vec::from_iter(to.into_iter().chain(modules(1))))],
            );
        }
    } else if let Some([units, through]) = units(&asked) {
        // There only a folder is a unit.
        let files = Vec::from_iter(units.iter().map(|unit| format!("={unit}")));
        rule.set_all(
            "independent",
            &Vec::from_iter(units.iter().cloned().chain(files.iter().map(|it| format!("!{it}")))),
        );
        rule.allow_unmatched.extend(files);
        (!through.is_empty()).then(|| rule.set_all("through", &through));
        rule.except = except;
        asked.from.remove("path");
        asked.to.retain(|key, _| !key.starts_with("path"));
    } else if let ([Ok(from), Ok(to)], false) =
        ([&asked.from, &asked.to].map(|end| take_patterns(&mut end.clone())), is_about_packages)
        && asked.to.contains_key("path")
        && asked.from.keys().chain(asked.to.keys()).all(|key| key.starts_with("path"))
    {
        rule.set_map("forbid", &[("from", &from), ("to", &to)]);
        rule.except = except;
        return Ok(());
    } else {
        conditions::set_check(rule, &format!("not ({})", conditions::of(&asked)?), excused);
        return Ok(());
    }
    asked.set_filter(rule)
}

fn loops(rule: &mut ConvertedRule, mut asked: Restriction) -> Result<(), String> {
    asked.to.remove("circular");
    // What must hold for every edge of a loop is what `where` says.
    let of_each = asked.to.remove("viaOnly").and_then(|it| it.as_object().cloned()).unwrap_or_default();
    asked.from.retain(|key, value| {
        key != "pathNot" || regexes(value).iter().any(|it| !it.contains("node_modules") || it.contains('|'))
    });
    // A `where` on paths would cut the loops that pass through other modules, and so miss them.
    let paths = [&mut asked.from, &mut asked.to].map(|end| ["path", "pathNot"].map(|key| end.remove(key)));
    if paths.iter().flatten().any(Option::is_some) {
        rule.notes.push(
            "every loop offends here, and not only those through its paths; a baseline accepts the others"
                .into(),
        );
    }
    if !asked.to.is_empty() {
        rule.notes.push(
            "a loop offends here only if all its edges meet the `where`; dependency-cruiser needs only one"
                .into(),
        );
    }
    asked.to.extend(of_each);
    if asked.is_about_folders {
        rule.set("within", "**");
        rule.keys.push(("acyclic", " { between: \"*\" }".into()));
        rule.notes.push("this looks for loops among the files and folders of each folder".into());
    } else {
        rule.turn_on("acyclic");
    }
    asked.set_filter(rule)
}

/// The units and their ways in, if `to.pathNot` excuses the folder that a group of `from.path` has matched.
fn units(asked: &Restriction) -> Option<[Vec<String>; 2]> {
    let from = asked.from.get("path")?.as_str()?;
    let pieces = from.split('(').skip(1).filter(|it| !it.starts_with('?'));
    let groups = pieces
        .map(|piece| Some(piece.split_once(')')?.0.trim_start_matches('^')))
        .collect::<Option<Vec<_>>>()?;
    let own = format!("${}", groups.iter().rposition(|group| *group == ONE_FOLDER)? + 1);
    let spelt_out = |regex: &String| {
        let whole = groups.iter().zip(1..).fold(regex.clone(), |regex, (group, at)| {
            regex.replace(&format!("${at}"), &format!("(?:{group})"))
        });
        globs::of_regex(&if regex.starts_with('$') { format!("^{whole}") } else { whole })
    };
    let units = globs::of_regex(from).filter(|units| units.iter().all(|unit| unit.ends_with("/*")))?;
    let (itself, excused): (Vec<String>, Vec<String>) =
        regexes(asked.to.get("pathNot")?).into_iter().partition(|it| it.contains(&own));
    let bare = |globs: &[String]| {
        Vec::from_iter(globs.iter().map(|glob| glob.trim_start_matches("**/*").to_owned()))
    };
    let [itself, targets, excused] = [itself, regexes(asked.to.get("path")?), excused]
        .map(|all| Some(all.iter().map(spelt_out).collect::<Option<Vec<_>>>()?.concat()));
    if bare(&itself?) != bare(&units) {
        return None;
    }
    // What a pattern matches of a unit, relative to that. The empty text is all of it.
    let inner = |glob: &String| {
        let of_unit = |unit: &String| match glob.strip_prefix(unit) {
            Some(rest) => Some(rest.trim_start_matches('/').to_owned()),
            None => (unit.strip_suffix("/*") == Some(glob)).then(String::new),
        };
        units.iter().find_map(of_unit).or(glob.starts_with("**/").then(|| glob.clone()))
    };
    let [hidden, open] =
        [targets?, excused?].map(|globs| globs.iter().map(inner).collect::<Option<Vec<_>>>());
    let (hidden, open) = hidden.zip(open.filter(|open| !open.contains(&String::new())))?;
    let mut through = Vec::new();
    if !hidden.contains(&String::new()) {
        through.extend(["**".into()].into_iter().chain(hidden.iter().map(|glob| format!("!{glob}"))));
        open.iter().all(|glob| hidden.iter().any(|outer| glob.starts_with(outer))).then_some(())?;
    }
    Some([units, [through, open].concat()])
}
