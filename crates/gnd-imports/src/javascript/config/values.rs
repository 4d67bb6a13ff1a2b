//! Works out the constants and paths that a configuration spells out, without running it.

use std::cell::Cell;

use foldhash::HashMap;
use gnd_sources::store::path::{joined, split};
use oxc_ast::ast::*;
use oxc_span::Span;

/// Starts a path from the top, to tell it from `/src`, which a bundler reads from the project's own folder.
pub(super) const TOP: &str = "/\0";
/// Names can refer to each other, in a loop or many times over.
const MAX_STEPS: usize = 100_000;
const MAX_DEPTH: usize = 64;
const MAX_TEXT_BYTES: usize = 4096;

#[derive(Clone, Debug)]
pub(super) enum JsValue {
    Text(String),
    Pattern(String),
    List(Vec<JsValue>),
    Object(Vec<(String, JsValue)>),
    Unknown,
}

impl JsValue {
    pub(super) fn text(&self) -> Option<&str> {
        if let Self::Text(text) = self { Some(text) } else { None }
    }

    pub(super) fn get(&self, name: &str) -> Option<&Self> {
        let Self::Object(entries) = self else { return None };
        entries.iter().rfind(|(key, _)| key == name).map(|(_, value)| value)
    }

    /// Its items, or else itself.
    pub(super) fn items(&self) -> &[Self] {
        if let Self::List(items) = self { items } else { std::slice::from_ref(self) }
    }
}

/// A function that only returns an expression, such as `dir => path.join(__dirname, dir)`.
pub(super) struct Helper<'a> {
    pub(super) parameters: &'a FormalParameters<'a>,
    pub(super) result: &'a Expression<'a>,
}

pub(super) struct ConfigReader<'a> {
    /// The configuration's own path, and the folder that its tool is run in.
    file: &'a str,
    project: &'a str,
    /// Each value of a name, after the block in which the name has it.
    pub(super) constants: HashMap<&'a str, Vec<(Span, &'a Expression<'a>)>>,
    pub(super) helpers: HashMap<&'a str, Helper<'a>>,
    steps: Cell<usize>,
    depth: Cell<usize>,
}

type CallArguments<'a> = [(&'a str, JsValue)];

fn path(from_top: &str) -> JsValue {
    JsValue::Text(format!("{TOP}/{from_top}"))
}

/// As `path.resolve` does from `start`. A last `/` stays, since an alias may need it.
fn resolved(start: &str, parts: &[&str]) -> Option<JsValue> {
    let mut folder = start.to_owned();
    for part in parts {
        folder = match part.strip_prefix(TOP) {
            Some(from_top) => joined("", from_top)?,
            None => joined(&folder, part)?,
        };
    }
    Some(path(&(folder + if parts.last()?.ends_with('/') { "/" } else { "" })))
}

impl<'a> ConfigReader<'a> {
    pub(super) fn new(file: &'a str, project: &'a str) -> Self {
        let [steps, depth] = [0, 0].map(Cell::new);
        Self { file, project, constants: HashMap::default(), helpers: HashMap::default(), steps, depth }
    }

    pub(super) fn value(&self, expression: &'a Expression<'a>) -> JsValue {
        self.within(expression, &[])
    }

    fn within(&self, expression: &'a Expression<'a>, arguments: &CallArguments<'a>) -> JsValue {
        self.steps.set(self.steps.get() + 1);
        self.depth.set(self.depth.get() + 1);
        let is_affordable = self.steps.get() < MAX_STEPS && self.depth.get() < MAX_DEPTH;
        let value =
            is_affordable.then(|| self.evaluate(expression.get_inner_expression(), arguments)).flatten();
        self.depth.set(self.depth.get() - 1);
        value
            .filter(|value| value.text().is_none_or(|text| text.len() <= MAX_TEXT_BYTES))
            .unwrap_or(JsValue::Unknown)
    }

    fn evaluate(&self, expression: &'a Expression<'a>, arguments: &CallArguments<'a>) -> Option<JsValue> {
        let of = |inner| self.within(inner, arguments);
        let text = |inner| of(inner).text().map(str::to_owned);
        Some(match expression {
            Expression::StringLiteral(literal) => JsValue::Text(literal.value.to_string()),
            Expression::RegExpLiteral(literal) => JsValue::Pattern(literal.regex.pattern.text.to_string()),
            Expression::TemplateLiteral(template) => {
                let mut whole = String::new();
                for (at, part) in template.quasis.iter().enumerate() {
                    whole.push_str(part.value.cooked.as_deref()?);
                    whole.push_str(&template.expressions.get(at).map_or(Some(String::new()), text)?);
                }
                JsValue::Text(whole)
            }
            Expression::BinaryExpression(sum) if sum.operator == BinaryOperator::Addition => {
                JsValue::Text(text(&sum.left)? + &text(&sum.right)?)
            }
            Expression::Identifier(name) => self.named(name, arguments)?,
            Expression::StaticMemberExpression(member) => {
                match (&member.object, member.property.name.as_str()) {
                    (Expression::ImportMeta(_), "url" | "filename") => path(self.file),
                    (Expression::ImportMeta(_), "dirname") => path(split(self.file).0),
                    (url, "pathname" | "href") => of(url),
                    (object, name) => of(object).get(name)?.clone(),
                }
            }
            Expression::ArrayExpression(list) => {
                let items = |element: &'a ArrayExpressionElement<'a>| match element {
                    ArrayExpressionElement::SpreadElement(spread) => of(&spread.argument).items().to_vec(),
                    _ => element.as_expression().map(of).into_iter().collect(),
                };
                JsValue::List(list.elements.iter().flat_map(items).collect())
            }
            Expression::ObjectExpression(object) => {
                JsValue::Object(object.properties.iter().flat_map(|it| self.entries(it, arguments)).collect())
            }
            // Either branch may be the one that is built.
            Expression::ConditionalExpression(choice) => {
                match [of(&choice.consequent), of(&choice.alternate)] {
                    [JsValue::Object(one), JsValue::Object(other)] => JsValue::Object([one, other].concat()),
                    both => JsValue::List(both.iter().flat_map(JsValue::items).cloned().collect()),
                }
            }
            Expression::LogicalExpression(choice) => of(&choice.right),
            Expression::CallExpression(call) => self.called(&call.callee, &call.arguments, arguments)?,
            Expression::NewExpression(new) => self.called(&new.callee, &new.arguments, arguments)?,
            _ => return None,
        })
    }

    fn named(&self, identifier: &IdentifierReference<'a>, arguments: &CallArguments<'a>) -> Option<JsValue> {
        let name = identifier.name.as_str();
        let values = self.constants.get(name).into_iter().flatten();
        let visible = values.filter(|(block, _)| block.contains_inclusive(identifier.span));
        match name {
            _ if let Some((_, value)) = arguments.iter().find(|(own, _)| *own == name) => Some(value.clone()),
            "__dirname" => Some(path(split(self.file).0)),
            "__filename" => Some(path(self.file)),
            _ if let Some((_, value)) = visible.min_by_key(|(block, _)| block.size()) => {
                Some(self.within(value, arguments))
            }
            // As after `const { dirname } = import.meta`.
            "dirname" => Some(path(split(self.file).0)),
            _ => None,
        }
    }

    fn entries(
        &self,
        property: &'a ObjectPropertyKind<'a>,
        arguments: &CallArguments<'a>,
    ) -> Vec<(String, JsValue)> {
        match property {
            ObjectPropertyKind::ObjectProperty(property) => {
                let computed =
                    || self.within(property.key.as_expression()?, arguments).text().map(str::to_owned);
                let key = property.key.static_name().map(Into::into).or_else(computed);
                key.map(|key| (key, self.within(&property.value, arguments))).into_iter().collect()
            }
            ObjectPropertyKind::SpreadProperty(spread) => match self.within(&spread.argument, arguments) {
                JsValue::Object(entries) => entries,
                _ => Vec::new(),
            },
        }
    }

    fn called(
        &self,
        callee: &'a Expression<'a>,
        given: &'a [Argument<'a>],
        arguments: &CallArguments<'a>,
    ) -> Option<JsValue> {
        let values = given.iter().flat_map(|argument| match argument {
            Argument::SpreadElement(spread) => self.within(&spread.argument, arguments).items().to_vec(),
            _ => argument.as_expression().map(|it| self.within(it, arguments)).into_iter().collect(),
        });
        let values: Vec<JsValue> = values.collect();
        let (object, name) = match callee.get_inner_expression() {
            Expression::Identifier(name) if let Some(helper) = self.helpers.get(name.name.as_str()) => {
                return Some(self.within(helper.result, &helper.bound(values)));
            }
            Expression::Identifier(name) => (None, name.name.as_str()),
            Expression::StaticMemberExpression(member) => {
                (Some(&member.object), member.property.name.as_str())
            }
            _ => return None,
        };
        let texts: Vec<&str> = values.iter().map(JsValue::text).collect::<Option<_>>()?;
        match (name, &texts[..]) {
            ("resolve", [name])
                if object.is_some_and(|it| it.is_specific_id("require")) && !name.starts_with('.') =>
            {
                Some(JsValue::Text((*name).into()))
            }
            ("resolve", [_, ..]) => resolved(self.project, &texts),
            ("join", [_, ..]) => Some(JsValue::Text(texts.join("/"))),
            ("cwd", []) => Some(path(self.project)),
            ("dirname", [file]) => resolved("", &[file, ".."]),
            ("URL", [relative, base]) if base.ends_with('/') => resolved("", &[base, relative]),
            ("URL", [relative, base]) => resolved(
                "",
                &[
                    base,
                    "..",
                    relative,
                    if relative.ends_with('.') || relative.ends_with('/') { "./" } else { "." },
                ],
            ),
            ("RegExp", [pattern]) => Some(JsValue::Pattern((*pattern).into())),
            ("fileURLToPath" | "pathToFileURL" | "normalizePath" | "normalize" | "realpathSync", [_]) => {
                values.first().cloned()
            }
            ("toString", []) => Some(self.within(object?, arguments)),
            _ => None,
        }
    }
}

impl<'a> Helper<'a> {
    fn bound(&self, mut values: Vec<JsValue>) -> Vec<(&'a str, JsValue)> {
        let name = |pattern: &'a BindingPattern<'a>| {
            pattern.get_binding_identifier().map_or("", |it| it.name.as_str())
        };
        let rest = JsValue::List(values.split_off(self.parameters.items.len().min(values.len())));
        let named = self.parameters.items.iter().map(|parameter| name(&parameter.pattern)).zip(values);
        named.chain(self.parameters.rest.as_ref().map(|it| (name(&it.rest.argument), rest))).collect()
    }
}
