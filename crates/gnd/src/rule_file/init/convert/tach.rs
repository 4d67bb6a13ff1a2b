//! The modules of `tach.toml` and of each `tach.domain.toml`, as one `allow` rule.

use std::collections::{BTreeMap, BTreeSet};

use gnd_console::Refusal;
use gnd_core::words::{listed, quoted};
use gnd_imports::Graph;
use gnd_sources::store::path::{ancestors, below, child, split};
use toml::{Table, Value};

use super::{Conversion, ConvertedRule, Project, python_matches, python_names};

const FILE: &str = "tach.toml";
const DOMAIN_FILE: &str = "tach.domain.toml";
/// Stands for the code that is in no module.
const ROOT: &str = "<root>";
const USUALLY_EXCLUDED: [&str; 5] = ["**/tests", "**/docs", "**/*__pycache__", "**/*egg-info", "**/venv"];

#[derive(Clone, Default)]
struct TachModule {
    /// Each with whether it is deprecated. `None` allows any.
    depends_on: Option<Vec<(String, bool)>>,
    cannot_depend_on: Vec<String>,

    /// Counted from the top.
    layer: Option<usize>,
    is_a_utility: bool,
    is_unchecked: bool,
}

struct Tach<'t> {
    /// Each with whether it is closed.
    layers: Vec<(String, bool)>,
    modules: BTreeMap<String, TachModule>,
    /// The modules of the code.
    names: BTreeSet<&'t str>,
    conversion: &'t mut Conversion,
}

/// The text of each item, which may also be a table that has it at `key`, and whether that sets `flag`.
fn flagged(list: Option<Value>, key: &str, flag: &str) -> Option<Vec<(String, bool)>> {
    let item = |item: &Value| {
        Some((
            item.get(key).unwrap_or(item).as_str()?.into(),
            item.get(flag).and_then(Value::as_bool) == Some(true),
        ))
    };
    Some(list?.as_array()?.iter().filter_map(item).collect())
}

fn texts(list: Option<Value>) -> Option<Vec<String>> {
    Some(flagged(list, "path", "")?.into_iter().map(|(text, _)| text).collect())
}

fn tables(list: Option<Value>) -> Vec<Table> {
    list.iter().filter_map(Value::as_array).flatten().filter_map(Value::as_table).cloned().collect()
}

fn flag(table: &mut Table, key: &str) -> Option<bool> {
    table.remove(key)?.as_bool()
}

/// A path in a domain's file is relative to the domain, unless it starts with `//`.
fn in_domain(domain: &str, path: &str) -> String {
    match path.strip_prefix("//") {
        Some(whole) => whole.into(),
        None if domain.is_empty() || path == ROOT => path.into(),
        None if ["<domain_root>", "."].contains(&path) => domain.into(),
        None => format!("{domain}.{path}"),
    }
}

fn is_named(glob: &str, module: &str) -> bool {
    glob == module || glob.contains('*') && module != ROOT && python_matches(&format!("={glob}"), module)
}

pub(super) fn convert(project: &Project<'_>, conversion: &mut Conversion) -> Result<(), Refusal> {
    let Some(mut top) = project.toml(FILE)? else { return Ok(()) };
    let roots = texts(top.remove("source_roots")).unwrap_or(vec![".".into()]);
    let exclude = texts(top.remove("exclude")).unwrap_or(USUALLY_EXCLUDED.map(Into::into).into());
    let anchored = |glob: String| {
        if glob.starts_with("**") { glob } else { format!("/{}", glob.trim_start_matches("./")) }
    };
    let (scanned, graph) =
        project.scan(FILE, "python", roots, exclude.into_iter().map(anchored).collect())?;
    let filter =
        if flag(&mut top, "ignore_type_checking_imports") == Some(false) { "" } else { "kind <> 'type'" };
    let mut rule = ConvertedRule::new("modules", &conversion.add_facts(FILE, scanned, filter));
    rule.except = ignored_imports(project, &graph)?;
    if !rule.except.is_empty() {
        rule.notes.push(
            "a `# tach-ignore` excuses one line, and its exception every import between those two modules"
                .into(),
        );
    }
    let layers = flagged(top.remove("layers"), "name", "closed").unwrap_or_default();
    let mut tach = Tach { layers, modules: BTreeMap::new(), names: python_names(&graph), conversion };
    let mut files = vec![(
        FILE.to_owned(),
        String::new(),
        Table::from_iter(["modules", "interfaces"].iter().filter_map(|key| top.remove_entry(*key))),
    )];
    for folder in BTreeSet::from_iter(graph.nodes.iter().flat_map(|node| ancestors(split(&node.file).0))) {
        let domain = graph.roots.iter().filter_map(|root| below(root, folder)).min_by_key(|rest| rest.len());
        let path = child(folder, DOMAIN_FILE);
        files.extend(
            project.toml(&path)?.zip(domain).map(|(table, domain)| (path, domain.replace('/', "."), table)),
        );
    }
    files.iter_mut().for_each(|(_, domain, table)| tach.add_modules(domain, table));
    let root_module =
        top.remove("root_module").and_then(|it| Some(it.as_str()?.to_lowercase())).unwrap_or("ignore".into());
    tach.allow(&root_module, rule.clone());
    tach.deprecations(&rule);
    if flag(&mut top, "forbid_circular_dependencies") == Some(true) {
        tach.loops(&rule);
    }
    for (path, domain, mut table) in files {
        tach.interfaces(&domain, tables(table.remove("interfaces")), &rule);
        table
            .keys()
            .for_each(|key| tach.conversion.leave(format!("`{key}` of {path}"), "which gnd does not know"));
    }
    for (key, _) in top.iter().filter(|(key, value)| value.as_bool() != Some(*key == "respect_gitignore")) {
        let why = match key.as_str() {
            "exact" => "since gnd lets a list name more than is used",
            "external" => {
                "which is for `tach check-external`; write `{ where: external, check: \"dependency <> 'undeclared'\" }`"
            }
            "cache" | "disable_logging" | "plugins" | "rules" => "which is about how tach runs",
            _ => "which gnd has no form for",
        };
        conversion.leave(format!("`{key}` of {FILE}"), why);
    }
    Ok(())
}

/// The edges whose import has a `# tach-ignore` on its line, or alone above it.
fn ignored_imports(project: &Project<'_>, graph: &Graph) -> Result<Vec<String>, Refusal> {
    let mut ignored = Vec::new();
    for edges in graph.edges.chunk_by(|one, other| one.file == other.file) {
        let text = std::fs::read(project.folder.join(&*edges[0].file)).unwrap_or_default();
        let text = gnd_core::lossy_text(&text);
        let lines = if text.contains("tach-ignore") { Vec::from_iter(text.lines()) } else { continue };
        let is_ignored = |line: usize| {
            let above = line
                .checked_sub(1)
                .and_then(|at| lines.get(at))
                .filter(|it| it.trim_start().starts_with('#'));
            lines.get(line).into_iter().chain(above).any(|text| text.contains("tach-ignore"))
        };
        let inner = edges.iter().filter(|edge| !edge.is_external && is_ignored(edge.line as usize - 1));
        ignored.extend(inner.map(|edge| format!("={} -> ={}", edge.from, edge.to)));
    }
    Ok(ignored)
}

impl Tach<'_> {
    fn add_modules(&mut self, domain: &str, file: &mut Table) {
        let own = file.remove("root").and_then(|it| it.as_table().cloned());
        let own = own.map(|table| {
            Table::from_iter(table.into_iter().chain([("path".into(), "<domain_root>".into())]))
        });
        for mut table in own.into_iter().chain(tables(file.remove("modules"))) {
            let whole = |paths: Vec<String>| Vec::from_iter(paths.iter().map(|path| in_domain(domain, path)));
            let one = table.remove("path").map(|path| Value::Array(vec![path]));
            let paths = whole(texts(one.or(table.remove("paths"))).unwrap_or_default());
            let layer = table.remove("layer");
            let depends_on = flagged(table.remove("depends_on"), "path", "deprecated");
            let module = TachModule {
                depends_on: depends_on
                    .map(|all| all.into_iter().map(|(path, it)| (in_domain(domain, &path), it)).collect()),
                cannot_depend_on: whole(texts(table.remove("cannot_depend_on")).unwrap_or_default()),

                layer: self
                    .layers
                    .iter()
                    .position(|(name, _)| layer.as_ref().and_then(Value::as_str) == Some(name)),
                is_a_utility: flag(&mut table, "utility") == Some(true),
                is_unchecked: flag(&mut table, "unchecked") == Some(true),
            };
            let owner = listed(paths.iter().map(|path| quoted(path)), "and");
            for (key, _) in table.iter().filter(|(_, value)| value.as_bool() != Some(false)) {
                let why = match key.as_str() {
                    "visibility" => "which tach holds only against `depends_on`, and not against the code",
                    _ => "which `allow` has no form for; a `forbid` may do",
                };
                self.conversion.leave(format!("`{key}` of the module {owner}"), why);
            }
            for path in &paths {
                let matches = Vec::from_iter(
                    self.names.iter().copied().chain([ROOT]).filter(|name| is_named(path, name)),
                );
                if matches.is_empty() {
                    self.conversion
                        .leave(format!("the module {}", quoted(path)), "which is not in the scanned code");
                } else if path.contains('*') {
                    self.conversion
                        .left
                        .push(format!("the modules {} are spelt out as they are today", quoted(path)));
                }
                self.modules.extend(matches.into_iter().map(|name| (name.into(), module.clone())));
            }
        }
    }

    fn may_use(&self, from: &str, to: &str) -> bool {
        let [importer, imported] = [from, to].map(|name| &self.modules[name]);

        match importer.layer.zip(imported.layer) {
            _ if importer.is_unchecked => true,
            Some((own, other)) if other < own => false,
            Some((own, other)) if own < other => {
                self.layers[own + 1..other].iter().all(|(_, is_closed)| !is_closed)
            }
            _ if importer.cannot_depend_on.iter().any(|glob| is_named(glob, to)) => false,
            _ => {
                imported.is_a_utility
                    || importer
                        .depends_on
                        .as_ref()
                        .is_none_or(|all| all.iter().any(|(glob, _)| is_named(glob, to)))
            }
        }
    }

    /// The modules, without the root.
    fn those(&self, is_kept: impl Fn(&str, &TachModule) -> bool) -> Vec<String> {
        self.modules
            .iter()
            .filter(|(name, module)| *name != ROOT && is_kept(name, module))
            .map(|(name, _)| name.clone())
            .collect()
    }

    /// The patterns of the code that is in `module`, and in no module inside it.
    fn alone(&self, module: &str) -> Vec<String> {
        let inner = self.those(|name, _| name != module && python_matches(module, name));
        [module.into()].into_iter().chain(inner.iter().map(|name| format!("!{name}"))).collect()
    }

    fn allow(&mut self, root_module: &str, mut rule: ConvertedRule) {
        let has_a_root = ["allow", "dependenciesonly"].contains(&root_module);
        match has_a_root {
            true => {
                _ = self
                    .modules
                    .entry(ROOT.into())
                    .or_insert(TachModule { depends_on: Some(Vec::new()), ..TachModule::default() })
            }
            false => _ = self.modules.remove(ROOT),
        }
        if self.modules.is_empty() {
            return self.conversion.leave(FILE, "which has no module to judge");
        }
        let mut groups = vec![("utilities".to_owned(), self.those(|_, module| module.is_a_utility))];
        groups.extend(
            self.layers
                .iter()
                .zip(0..)
                .map(|((name, _), at)| (format!("{name}_layer"), self.those(|_, it| it.layer == Some(at)))),
        );
        groups.retain(|(_, members)| members.len() > 1);
        groups.push(("unassigned".into(), self.alone("**")));
        let mut sets = BTreeMap::new();
        let mut lists = Vec::new();
        for (from, module) in &self.modules {
            let may_use_the_root =
                if has_a_root { from != ROOT && self.may_use(from, ROOT) } else { root_module == "ignore" };
            let mut allowed = self.those(|to, _| to != from && self.may_use(from, to));
            let denied = self.those(|to, _| to != from && !self.may_use(from, to));
            let lies_in = |name: &String, outer: &[String]| outer.iter().any(|it| python_matches(it, name));
            let mut set = |at: usize| {
                sets.entry(at)
                    .or_insert_with(|| self.conversion.add_set(&groups[at].0, groups[at].1.clone()))
                    .clone()
            };
            let mut list = Vec::new();
            if may_use_the_root && (module.depends_on.is_none() || module.is_unchecked) {
                list.extend(["**".into()].into_iter().chain(denied.iter().map(|name| format!("!{name}"))));
                allowed.retain(|name| lies_in(name, &denied));
            } else {
                let open = [&allowed[..], std::slice::from_ref(from)].concat();
                match may_use_the_root {
                    true => list.push(set(groups.len() - 1)),
                    false => list.extend(
                        denied.iter().filter(|name| lies_in(name, &open)).map(|name| format!("!{name}")),
                    ),
                }
                for (at, (_, members)) in
                    groups.iter().enumerate().filter(|(_, it)| it.1.iter().all(|name| open.contains(name)))
                {
                    list.extend(allowed.iter().any(|name| members.contains(name)).then(|| set(at)));
                    allowed.retain(|name| !members.contains(name));
                }
            }
            lists.push((if from == ROOT { "**" } else { from.as_str() }, [list, allowed].concat()));
        }
        rule.set_map("allow", &Vec::from_iter(lists.iter().map(|(key, list)| (*key, &list[..]))));
        if root_module == "forbid" {
            rule.turn_on("exhaustive");
        }
        self.conversion.add_rule("modules", rule);
    }

    fn deprecations(&mut self, usual: &ConvertedRule) {
        for (from, module) in self.modules.iter().filter(|(name, _)| *name != ROOT) {
            let globs = Vec::from_iter(
                module.depends_on.iter().flatten().filter(|(_, is_deprecated)| *is_deprecated),
            );
            let targets = self.those(|to, _| globs.iter().any(|(glob, _)| is_named(glob, to)));
            if !targets.is_empty() {
                let mut rule =
                    ConvertedRule::new(&format!("the deprecated dependencies of {from}"), &usual.facts);
                let to = Vec::from_iter(targets.iter().flat_map(|target| self.alone(target)));
                rule.set_map("forbid", &[("from", &self.alone(from)), ("to", &to)]);
                rule.turn_on("advisory");
                self.conversion.add_rule(&format!("deprecated_{from}"), rule);
            }
        }
    }

    /// tach looks for loops only among the declared dependencies, and `allow` holds the code to those.
    fn loops(&mut self, usual: &ConvertedRule) {
        let mut rule = ConvertedRule::new("forbid_circular_dependencies", &usual.facts);
        rule.set_map("acyclic", &[("between", &self.those(|_, _| true))]);
        let is_open = |_: &str, it: &TachModule| {
            it.depends_on.is_none() || it.is_unchecked || it.is_a_utility || it.layer.is_some()
        };
        if !self.those(is_open).is_empty() || !usual.except.is_empty() {
            rule.turn_on("advisory");
            rule.notes.push(
                "tach looks for loops only in `depends_on`, and this in the code, so it is advisory".into(),
            );
        }
        self.conversion.add_rule("no_loops", rule);
    }

    /// A graph knows modules, and not the names in them. So an interface hides only the submodules that it exposes nothing of.
    fn interfaces(&mut self, domain: &str, interfaces: Vec<Table>, usual: &ConvertedRule) {
        let mut exposed = BTreeMap::<String, Vec<String>>::new();
        for mut interface in interfaces {
            let expose = texts(interface.remove("expose")).unwrap_or_default();
            let owners = texts(interface.remove("from")).unwrap_or(vec![".*".into()]);
            let whole =
                |owner: &String| regex::Regex::new(&format!("^(?:{})$", in_domain(domain, owner))).ok();
            let regexes = Vec::from_iter(owners.iter().filter_map(whole));
            for module in self.those(|name, _| regexes.iter().any(|regex| regex.is_match(name))) {
                exposed.entry(module).or_default().extend(expose.clone());
            }
            let keys =
                listed(["expose"].into_iter().chain(interface.keys().map(String::as_str)).map(quoted), "and");
            let what = format!(
                "{keys} of the interface of {}",
                listed(owners.iter().map(|it| quoted(&in_domain(domain, it))), "and")
            );
            self.conversion.leave(what, "for the names in a module, which gnd does not see");
        }
        for (module, expose) in exposed {
            // What an expression surely starts with. One that starts openly may expose anything.
            let start = |regex: &String| {
                let end = regex.find(|c: char| !c.is_alphanumeric() && c != '_').unwrap_or(regex.len());
                let is_sure = !regex.contains('|') && !regex[end..].starts_with(['?', '*', '{']);
                if is_sure { regex[..end].to_owned() } else { String::new() }
            };
            let starts = Vec::from_iter(expose.iter().map(start));
            let is_hidden = |name: &&&str| match name.rsplit_once('.') {
                Some((parent, own)) => parent == module && !starts.iter().any(|start| own.starts_with(start)),
                None => false,
            };
            let hidden =
                self.names.iter().filter(is_hidden).filter(|name| !self.modules.contains_key(**name));
            let to = Vec::from_iter(hidden.flat_map(|name| self.alone(name)));
            let from = self.those(|name, it| name != module && !it.is_unchecked);
            if !to.is_empty() && !from.is_empty() {
                let mut rule = ConvertedRule::new(
                    &format!("the submodules that the interface of {module} hides today"),
                    &usual.facts,
                );
                let (inner, outer): (Vec<String>, Vec<String>) =
                    from.into_iter().partition(|name| python_matches(&module, name));
                rule.set_map(
                    "forbid",
                    &[("from", &[outer, vec![format!("!{module}")], inner].concat()), ("to", &to)],
                );
                rule.except = usual.except.clone();
                self.conversion.add_rule(&format!("interface_{module}"), rule);
            }
        }
    }
}
