//! Finds the aliases in the configuration of a bundler or a framework, wherever in the script they stand.

use gnd_sources::code::{FileTree, Lexer};
use gnd_sources::store::path::{child, joined};
use oxc_allocator::Allocator;
use oxc_ast::ast::*;
use oxc_ast_visit::{Visit, walk};
use oxc_span::{GetSpan, SourceType, Span};
use oxc_syntax::scope::ScopeFlags;
use regex::Regex;

use super::values::{ConfigReader, Helper, JsValue, TOP};
use crate::javascript::aliases::{Alias, Key, Replacement};
use crate::javascript::parse::program;
use crate::scan::refuse_too_deep;

const ALIASES: [&str; 5] =
    ["alias", "resolveAlias", "moduleNameMapper", "extraNodeModules", "_moduleAliases"];
/// What stands under these keys is only for tests.
const FOR_TESTS: [&str; 2] = ["test", "jest"];
/// The settings that name a folder which other names start from.
const FOLDERS: [&str; 4] = ["root", "srcDir", "lib", "modules"];

#[derive(Default)]
pub(super) struct BundlerSettings {
    pub(super) aliases: Vec<Alias>,
    pub(super) for_tests: Vec<Alias>,
    /// Each of [`FOLDERS`] that is set, after the key that it stands under, as in `files.lib`.
    folders: Vec<(String, String)>,
}

impl BundlerSettings {
    pub(super) fn folder(&self, setting: &str) -> Option<&str> {
        self.folders.iter().find(|(name, _)| name.ends_with(setting)).map(|(_, path)| path.as_str())
    }

    /// What a script does not spell out is left out, and the imports that need it are then reported as unknown.
    pub(super) fn read(tree: &FileTree, file: &str, project: &str) -> Self {
        let text = tree.text(file).unwrap_or_default();
        let text = if file.ends_with("rc") || file.ends_with(".json") { format!("({text})") } else { text };
        let source_type = SourceType::from_path(file).unwrap_or(SourceType::unambiguous());
        let allocator = Allocator::default();
        let is_shallow = refuse_too_deep(&text, Lexer::JavaScript, true).is_ok();
        let Some(Ok(program)) = is_shallow.then(|| program(&allocator, &text, source_type)) else {
            return Self::default();
        };
        let evaluator = ConfigReader::new(file, project);
        let mut finder =
            SettingFinder { evaluator, keys: Vec::new(), scope: program.span, found: Vec::new() };
        finder.visit_program(&program);
        let mut reading = ScriptReader { tree, root: project.into(), settings: Self::default() };
        for found in &finder.found {
            if let FoundSettings::Folder(setting, value) = found {
                reading.folders(setting, &finder.evaluator.value(value), project);
            }
        }
        for found in &finder.found {
            match *found {
                FoundSettings::Aliases(table) => reading.table(&finder.evaluator.value(table)),
                FoundSettings::ForTests(table) => {
                    let others = reading.settings.aliases.len();
                    reading.table(&finder.evaluator.value(table));
                    reading.settings.for_tests.extend(reading.settings.aliases.drain(others..));
                }
                FoundSettings::Alias(KeyName::Written(name), target) => {
                    reading.alias(&JsValue::Text(name.into()), &finder.evaluator.value(target))
                }
                FoundSettings::Alias(KeyName::Computed(name), target) => {
                    reading.alias(&finder.evaluator.value(name), &finder.evaluator.value(target))
                }
                FoundSettings::Folder(..) => {}
            }
        }
        reading.settings
    }
}

struct ScriptReader<'t> {
    tree: &'t FileTree,
    /// What `/src` starts from.
    root: String,
    settings: BundlerSettings,
}

impl ScriptReader<'_> {
    fn folders(&mut self, setting: &str, value: &JsValue, project: &str) {
        for text in
            value.items().iter().filter_map(JsValue::text).filter(|text| !text.contains("node_modules"))
        {
            let Some(path) =
                text.strip_prefix(TOP).map_or_else(|| joined(project, text), |path| joined("", path))
            else {
                continue;
            };
            match setting {
                "resolve.modules" | "module-resolver.root" => {
                    self.settings.aliases.push(Alias::of_path("", &path))
                }
                ".root" => self.root = path.clone(),
                _ => {}
            }
            self.settings.folders.push((setting.into(), path));
        }
    }

    fn table(&mut self, table: &JsValue) {
        for item in table.items() {
            match (item, item.get("find").or(item.get("name")), item.get("replacement").or(item.get("alias")))
            {
                (_, Some(name), Some(target)) => self.alias(name, target),
                (JsValue::Object(_), ..) if let Some(entries) = item.get("entries") => self.table(entries),
                (JsValue::Object(entries), ..) => {
                    entries.iter().for_each(|(name, target)| self.alias(&JsValue::Text(name.clone()), target))
                }
                _ => {}
            }
        }
    }

    fn alias(&mut self, name: &JsValue, targets: &JsValue) {
        let key = match name {
            JsValue::Text(name) if !name.starts_with('^') => Some(Key::new(name)),
            JsValue::Text(pattern) | JsValue::Pattern(pattern) => Regex::new(pattern).ok().map(Key::Pattern),
            _ => None,
        };
        for target in targets.items().iter().filter_map(JsValue::text) {
            // Babel writes a group as `\1`.
            let alias = key
                .clone()
                .zip(self.replacement(&target.replace('\\', "$")))
                .map(|(key, replacement)| Alias { key, replacement });
            self.settings.aliases.extend(alias);
        }
    }

    fn replacement(&self, target: &str) -> Option<Replacement> {
        if let Some((_, package)) = target.rsplit_once("node_modules/") {
            return Some(Replacement::Package(package.into()));
        }
        let first = target.split('/').next().unwrap_or_default();
        let path = match target.strip_prefix(TOP) {
            Some(from_top) => joined("", from_top)?,
            None if first == "<rootDir>" => joined(&self.root, &target[first.len()..])?,
            None if matches!(first, "" | "." | "..")
                || self.tree.entry(&child(&self.root, first)).is_some() =>
            {
                joined(&self.root, target)?
            }
            None => return Some(Replacement::Package(target.into())),
        };
        Some(Replacement::Path(path + if target.ends_with('/') { "/" } else { "" }))
    }
}

#[derive(Clone, Copy)]
enum KeyName<'a> {
    Written(&'a str),
    Computed(&'a Expression<'a>),
}

enum FoundSettings<'a> {
    Aliases(&'a Expression<'a>),
    ForTests(&'a Expression<'a>),
    Alias(KeyName<'a>, &'a Expression<'a>),
    Folder(String, &'a Expression<'a>),
}

struct SettingFinder<'a> {
    evaluator: ConfigReader<'a>,
    /// Those of the objects that the visit is in.
    keys: Vec<String>,
    /// The block that the visit is in.
    scope: Span,
    found: Vec<FoundSettings<'a>>,
}

fn ends_in(expression: &Expression<'_>, names: &[&str]) -> bool {
    let last =
        expression.get_inner_expression().as_member_expression().and_then(|it| it.static_property_name());
    last.is_some_and(|name| names.contains(&name))
}

fn returned<'a>(body: &'a FunctionBody<'a>) -> Option<&'a Expression<'a>> {
    if let Statement::ReturnStatement(last) = body.statements.last()? { last.argument.as_ref() } else { None }
}

impl<'a> SettingFinder<'a> {
    fn helper(
        &mut self,
        name: &'a str,
        parameters: &'a FormalParameters<'a>,
        result: Option<&'a Expression<'a>>,
    ) {
        self.evaluator.helpers.extend(result.map(|result| (name, Helper { parameters, result })));
    }
}

impl<'a> Visit<'a> for SettingFinder<'a> {
    fn visit_variable_declarator(&mut self, it: &VariableDeclarator<'a>) {
        let it = self.alloc(it);
        if let Some((name, value)) = it.id.get_binding_identifier().zip(it.init.as_ref()) {
            let name = name.name.as_str();
            match value.get_inner_expression() {
                Expression::ArrowFunctionExpression(arrow) => {
                    let result = match &arrow.body {
                        ArrowFunctionBody::FunctionBody(body) => returned(body),
                        body => body.as_expression(),
                    };
                    self.helper(name, &arrow.params, result)
                }
                Expression::FunctionExpression(function) => {
                    self.helper(name, &function.params, function.body.as_deref().and_then(returned))
                }
                value => self.evaluator.constants.entry(name).or_default().push((self.scope, value)),
            }
        }
        walk::walk_variable_declarator(self, it);
    }

    fn visit_function(&mut self, it: &Function<'a>, flags: ScopeFlags) {
        let it = self.alloc(it);
        if let Some(name) = &it.id {
            self.helper(name.name.as_str(), &it.params, it.body.as_deref().and_then(returned));
        }
        walk::walk_function(self, it, flags);
    }

    fn visit_statements(&mut self, it: &oxc_allocator::Vec<'a, Statement<'a>>) {
        let Some((first, last)) = it.first().zip(it.last()) else { return };
        let outer = std::mem::replace(&mut self.scope, first.span().merge(last.span()));
        walk::walk_statements(self, it);
        self.scope = outer;
    }

    fn visit_object_property(&mut self, it: &ObjectProperty<'a>) {
        let it = self.alloc(it);
        let key = it.key.static_name().unwrap_or_default();
        if ALIASES.contains(&&*key) {
            let is_for_tests = self.keys.iter().any(|outer| FOR_TESTS.contains(&outer.as_str()));
            let setting = if is_for_tests { FoundSettings::ForTests } else { FoundSettings::Aliases };
            self.found.push(setting(&it.value));
        } else if FOLDERS.contains(&&*key) {
            let setting = format!("{}.{key}", self.keys.last().map_or("", String::as_str));
            self.found.push(FoundSettings::Folder(setting, &it.value));
        }
        self.keys.push(key.into());
        walk::walk_object_property(self, it);
        self.keys.pop();
    }

    /// Babel names a plug-in and its options in one list.
    fn visit_array_expression(&mut self, it: &ArrayExpression<'a>) {
        let is_the_resolver = matches!(it.elements.first(), Some(ArrayExpressionElement::StringLiteral(name)) if name.value.ends_with("module-resolver"));
        self.keys.extend(is_the_resolver.then(|| "module-resolver".into()));
        walk::walk_array_expression(self, it);
        self.keys.truncate(self.keys.len() - usize::from(is_the_resolver));
    }

    fn visit_assignment_expression(&mut self, it: &AssignmentExpression<'a>) {
        let it = self.alloc(it);
        match &it.left {
            AssignmentTarget::StaticMemberExpression(member)
                if ALIASES.contains(&member.property.name.as_str()) =>
            {
                self.found.push(FoundSettings::Aliases(&it.right))
            }
            AssignmentTarget::StaticMemberExpression(member) if ends_in(&member.object, &ALIASES) => self
                .found
                .push(FoundSettings::Alias(KeyName::Written(member.property.name.as_str()), &it.right)),
            AssignmentTarget::ComputedMemberExpression(member) if ends_in(&member.object, &ALIASES) => {
                self.found.push(FoundSettings::Alias(KeyName::Computed(&member.expression), &it.right))
            }
            _ => {}
        }
        walk::walk_assignment_expression(self, it);
    }

    fn visit_call_expression(&mut self, it: &CallExpression<'a>) {
        let it = self.alloc(it);
        let arguments: Vec<_> = it.arguments.iter().filter_map(Argument::as_expression).collect();
        // webpack-chain writes `alias.set(a, b).set(c, d)`.
        let mut receiver = it.callee.as_member_expression().map(|member| member.object());
        while let Some(Expression::CallExpression(earlier)) =
            receiver.filter(|_| ends_in(&it.callee, &["set"]))
        {
            receiver = earlier.callee.as_member_expression().map(|member| member.object());
        }
        let is_on_aliases = receiver.is_some_and(|receiver| ends_in(receiver, &ALIASES));
        match arguments[..] {
            [name, target] if is_on_aliases && ends_in(&it.callee, &["set"]) => {
                self.found.push(FoundSettings::Alias(KeyName::Computed(name), target))
            }
            [first, ref tables @ ..] if ends_in(first, &ALIASES) => {
                self.found.extend(tables.iter().map(|table| FoundSettings::Aliases(table)))
            }
            _ if is_on_aliases
                || it.callee.is_specific_id("alias")
                || it.callee.is_specific_id("addWebpackAlias") =>
            {
                self.found.extend(arguments.iter().map(|table| FoundSettings::Aliases(table)))
            }
            _ => {}
        }
        walk::walk_call_expression(self, it);
    }
}
