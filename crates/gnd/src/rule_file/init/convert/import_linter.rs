//! The contracts of import-linter, from `setup.cfg`, `.importlinter` or `pyproject.toml`.

use std::collections::{BTreeMap, BTreeSet};

use configparser::ini::Ini;
use gnd_console::Refusal;
use gnd_core::words::quoted;

use super::{Conversion, ConvertedRule, Project, items, python_matches, python_names};
use crate::rule_file::init::draft::{list, scalar};

/// In the order in which the tool looks.
const HOMES: [&str; 3] = ["setup.cfg", ".importlinter", "pyproject.toml"];
/// How deep `acyclic_siblings` looks by default. Hardly a package is deeper, so that is taken for any depth.
const USUAL_DEPTH: usize = 10;

/// Each option as a list. One that has been converted is taken out.
#[derive(Default)]
struct Options(BTreeMap<String, Vec<String>>);

impl Options {
    fn list(&mut self, key: &str) -> Vec<String> {
        self.0.remove(key).unwrap_or_default()
    }

    fn text(&mut self, key: &str) -> String {
        self.list(key).join(" ")
    }

    fn flag(&mut self, key: &str, usual: bool) -> bool {
        self.0.remove(key).map_or(usual, |words| words.concat().eq_ignore_ascii_case("true"))
    }

    fn leave_the_rest(self, owner: &str, conversion: &mut Conversion) {
        for (key, value) in self.0 {
            conversion.leave(format!("`{key} = {}` of {owner}", value.join(", ")), "which gnd does not know");
        }
    }
}

/// The general options, and those of each contract.
type Configuration = (Options, Vec<Options>);

fn of_ini(project: &Project<'_>, name: &str) -> Result<Option<Configuration>, Refusal> {
    let Some(text) = project.text(name)?.filter(|text| text.contains("[importlinter")) else {
        return Ok(None);
    };
    let mut ini = Ini::new();
    ini.set_multiline(true);
    let mut general = None;
    let mut contracts = Vec::new();
    for (section, settings) in ini.read(text).map_err(|cause| project.refusal(name, None, &cause))? {
        let lines = |value: Option<String>| {
            value
                .unwrap_or_default()
                .lines()
                .map(str::trim)
                .filter(|it| !it.is_empty())
                .map(Into::into)
                .collect()
        };
        let mut options = Options(settings.into_iter().map(|(key, value)| (key, lines(value))).collect());
        if section == "importlinter" {
            general = Some(options);
        } else if let Some(rest) = section.strip_prefix("importlinter:") {
            options.0.insert("id".into(), rest.rsplit(':').take(1).map(Into::into).collect());
            contracts.push(options);
        }
    }
    Ok(Some((general.unwrap_or_default(), contracts)))
}

fn of_toml(project: &Project<'_>, name: &str) -> Result<Option<Configuration>, Refusal> {
    let is_meant = project.text(name)?.is_some_and(|text| text.contains("importlinter"));
    let manifest = if is_meant { project.toml(name)? } else { None };
    let Some(mut table) = manifest.and_then(|it| it.get("tool")?.get("importlinter")?.as_table().cloned())
    else {
        return Ok(None);
    };
    let word = |value: &toml::Value| match value {
        toml::Value::String(text) => text.trim().to_owned(),
        toml::Value::Boolean(truth) => truth.to_string(),
        toml::Value::Integer(number) => number.to_string(),
        other => other.type_str().into(),
    };
    let words = |value: &toml::Value| {
        value.as_array().map_or(vec![word(value)], |all| all.iter().map(word).collect())
    };
    let options =
        |table: &toml::Table| Options(table.iter().map(|(key, value)| (key.clone(), words(value))).collect());
    let contracts = table.remove("contracts");
    let contracts =
        contracts.iter().filter_map(toml::Value::as_array).flatten().filter_map(toml::Value::as_table);
    Ok(Some((options(&table), contracts.map(options).collect())))
}

pub(super) fn convert(project: &Project<'_>, conversion: &mut Conversion) -> Result<(), Refusal> {
    let mut found = Vec::new();
    for home in HOMES {
        let configuration =
            if home.ends_with(".toml") { of_toml(project, home) } else { of_ini(project, home) }?;
        found.extend(configuration.map(|configuration| (home, configuration)));
    }
    let mut found = found.into_iter();
    let Some((home, (mut general, contracts))) = found.next() else { return Ok(()) };
    found.for_each(|(other, _)| {
        conversion
            .leave(format!("the contracts in {other}"), &format!("since import-linter reads only {home}"))
    });
    let packages = [general.list("root_package"), general.list("root_packages")].concat();
    let folder = |package: &String| {
        let cause = format!("no folder here holds the package {}", quoted(package));
        crate::rule_file::init::roots::python_package(project.folder, package)
            .ok_or_else(|| project.refusal(home, None, &cause))
    };
    if packages.is_empty() {
        return Err(project.refusal(home, None, "it names no `root_package`"));
    }
    let (scanned, graph) =
        project.scan(home, "python", packages.iter().map(folder).collect::<Result<_, _>>()?, Vec::new())?;
    let filter = if general.flag("exclude_type_checking_imports", false) { "kind <> 'type'" } else { "" };
    let facts = conversion.add_facts(home, scanned, filter);
    // Outside packages are always in the graph, and a contract of a custom type is named below.
    general.0.retain(|key, _| !["include_external_packages", "contract_types"].contains(&key.as_str()));
    general.leave_the_rest(home, conversion);
    let modules = python_names(&graph);
    for options in contracts {
        Contract { options, modules: &modules, conversion }.convert(&facts);
    }
    Ok(())
}

struct Contract<'c> {
    options: Options,
    modules: &'c BTreeSet<&'c str>,
    conversion: &'c mut Conversion,
}

fn negated(patterns: &[String]) -> impl Iterator<Item = String> {
    patterns.iter().map(|pattern| format!("!{pattern}"))
}

impl Contract<'_> {
    fn convert(mut self, facts: &str) {
        let id = self.options.text("id");
        let title = Some(self.options.text("name")).filter(|name| !name.is_empty()).unwrap_or(id.clone());
        let mut rule = ConvertedRule::new(&title, facts);
        let edge = |entry: &String| {
            Vec::from_iter(entry.split("->").map(|end| self.pattern(end.trim(), false))).join(" -> ")
        };
        rule.except = self.options.0.get("ignore_imports").into_iter().flatten().map(edge).collect();
        self.options.list("ignore_imports");
        if ["", "error"].contains(&self.options.text("unmatched_ignore_imports_alerting").as_str()) {
            rule.required = rule.except.clone();
        }
        let remedy = self.options.text("broken_contract_guidance");
        let mut rules = match self.options.text("type").as_str() {
            "layers" => vec![self.layers(rule)],
            "independence" => vec![self.independence(rule)],
            "forbidden" => self.forbidden(&rule),
            "protected" => self.protected(&rule),
            "acyclic_siblings" => vec![self.acyclic_siblings(rule)],
            other => {
                return self.conversion.leave(
                    format!("the contract {}", quoted(&title)),
                    &format!("whose type {} is not built in", quoted(other)),
                );
            }
        };
        if rules.is_empty() {
            self.conversion
                .leave(format!("the contract {}", quoted(&title)), "which has nothing to judge today");
        }
        rules.iter_mut().filter(|_| !remedy.is_empty()).for_each(|rule| rule.set("remedy", &remedy));
        let name = if id.contains(char::is_alphabetic) { &id } else { &title };
        rules.into_iter().for_each(|rule| self.conversion.add_rule(name, rule));
        self.options.leave_the_rest(&format!("the contract {}", quoted(&title)), self.conversion);
    }

    /// There `**` is at least one segment, and a name means only its own module unless it `is_a_package`.
    fn pattern(&self, expression: &str, is_a_package: bool) -> String {
        let is_exact = !is_a_package
            && (self.modules.contains(expression) || expression.contains('*'))
            && !expression.ends_with("**");
        let pattern = expression.replace("**", "*.**");
        format!("{}{}", if is_exact { "=" } else { "" }, pattern.trim_end_matches(".**"))
    }

    fn patterns(&self, expressions: &[String], are_packages: bool) -> Vec<String> {
        expressions.iter().map(|expression| self.pattern(expression, are_packages)).collect()
    }

    /// With today's matches in the place of each wildcard.
    fn spelt_out(&self, expressions: &[String]) -> Vec<String> {
        let matches = |expression: &String| match expression.contains('*') {
            true => {
                let pattern = self.pattern(expression, false);
                self.modules.iter().filter(|it| python_matches(&pattern, it)).map(|&it| it.into()).collect()
            }
            false => vec![expression.clone()],
        };
        expressions.iter().flat_map(matches).collect()
    }

    fn layers(&mut self, mut rule: ConvertedRule) -> ConvertedRule {
        let containers = self.options.list("containers");
        if !containers.is_empty() {
            let containers = Vec::from_iter(containers.iter().map(|it| it.replace("**", "*.**")));
            rule.required.extend(containers.clone());
            rule.set_all("within", &containers);
        }
        let mut levels = String::new();
        for level in self.options.list("layers") {
            let mut names = Vec::new();
            for layer in level.split(['|', ':']).map(str::trim) {
                let name = layer.trim_matches(['(', ')']).to_owned();
                if name == layer { &mut rule.required } else { &mut rule.allow_unmatched }.push(name.clone());
                names.push(name);
            }
            let level = match &names[..] {
                [only] => scalar(only),
                _ if level.contains('|') => list(names.iter()),
                _ => scalar(&self.conversion.add_set(
                    &format!("{}_layer", names[0].rsplit('.').next().unwrap_or_default()),
                    names.clone(),
                )),
            };
            levels += &format!("\n      - {level}");
        }
        rule.keys.push(("layers", levels));
        rule.turn_on("indirect");
        match (self.options.flag("exhaustive", false), &self.options.list("exhaustive_ignores")[..]) {
            (false, _) => {}
            (true, []) => rule.turn_on("exhaustive"),
            (true, ignored) => {
                rule.keys.push(("exhaustive", format!("\n      apart_from:{}", items(ignored, 8))))
            }
        }
        rule
    }

    fn independence(&mut self, mut rule: ConvertedRule) -> ConvertedRule {
        let modules = self.options.list("modules");
        rule.required.extend(modules.iter().filter(|it| !it.contains('*')).cloned());
        rule.set_all("independent", &self.patterns(&modules, true));
        rule.turn_on("indirect");
        rule
    }

    fn forbidden(&mut self, rule: &ConvertedRule) -> Vec<ConvertedRule> {
        let are_packages = self.options.flag("as_packages", true);
        let is_indirect = !self.options.flag("allow_indirect_imports", false);
        let [sources, targets] = ["source_modules", "forbidden_modules"].map(|key| self.options.list(key));
        let ban = |sources: &[String], targets: &[String]| {
            let mut rule = rule.clone();
            let [from, to] = [sources, targets].map(|expressions| self.patterns(expressions, are_packages));
            rule.required.extend(from.iter().filter(|it| !it.contains('*')).cloned());
            rule.set_map("forbid", &[("from", &from), ("to", &to)]);
            is_indirect.then(|| rule.turn_on("indirect"));
            rule
        };
        // The tool skips each pair of which one lies in the other.
        let overlap = |one: &str, other: &str| {
            one == other || are_packages && (python_matches(one, other) || python_matches(other, one))
        };
        let [all_sources, all_targets] = [&sources, &targets].map(|expressions| self.spelt_out(expressions));
        if !all_sources.iter().any(|source| all_targets.iter().any(|target| overlap(source, target))) {
            return vec![ban(&sources, &targets)];
        }
        let of_source = |source: &String| {
            let others =
                Vec::from_iter(all_targets.iter().filter(|target| !overlap(source, target)).cloned());
            let mut rule = (!others.is_empty()).then(|| ban(std::slice::from_ref(source), &others))?;
            rule.notes.push(
                "its sources and targets overlap, so it is spelt out for each of today's sources".into(),
            );
            Some(rule)
        };
        all_sources.iter().filter_map(of_source).collect()
    }

    fn protected(&mut self, rule: &ConvertedRule) -> Vec<ConvertedRule> {
        let are_packages = self.options.flag("as_packages", true);
        let [protected, allowed] =
            ["protected_modules", "allowed_importers"].map(|key| self.options.list(key));
        let allowed = self.patterns(&allowed, are_packages);
        let has_wildcards = protected.iter().any(|it| it.contains('*'));
        let of_module = |module: String| {
            let mut rule = rule.clone();
            let own = [module];
            let from =
                Vec::from_iter(["**".into()].into_iter().chain(negated(&own)).chain(negated(&allowed)));
            rule.set_map("forbid", &[("from", &from), ("to", &own)]);
            rule.notes.extend(has_wildcards.then(|| "its wildcard is spelt out for today's modules".into()));
            rule
        };
        self.patterns(&self.spelt_out(&protected), are_packages).into_iter().map(of_module).collect()
    }

    fn acyclic_siblings(&mut self, mut rule: ConvertedRule) -> ConvertedRule {
        let depth = self.options.text("depth").parse().unwrap_or(USUAL_DEPTH);
        let [ancestors, skipped] = ["ancestors", "skip_descendants"].map(|key| self.options.list(key));
        let ends = if depth >= USUAL_DEPTH {
            vec![".**".into()]
        } else {
            Vec::from_iter((0..=depth).map(|it| ".*".repeat(it)))
        };
        let ancestors = self.patterns(&ancestors, true);
        rule.required.extend(ancestors.iter().map(|ancestor| format!("{ancestor}{}", ends[0])));
        let within =
            ancestors.iter().flat_map(|ancestor| ends.iter().map(move |end| format!("{ancestor}{end}")));
        rule.set_all("within", &Vec::from_iter(within.chain(negated(&self.patterns(&skipped, true)))));
        rule.keys.push(("acyclic", " { between: \"*\" }".into()));
        rule
    }
}
