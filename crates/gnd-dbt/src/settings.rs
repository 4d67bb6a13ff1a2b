//! dbt's own YAML files, whose values may call `env_var`.

use std::path::Path;
use std::sync::LazyLock;

use gnd_core::words::quoted;
use gnd_core::{ErrorCode, Issues, Limits};
use gnd_document::{Literal, Node, Tree, read_source};
use gnd_facts::SourceError;
use regex::Regex;

/// A call with its name and its default, and the filters that only give it a type.
static ENV_VAR: LazyLock<Option<Regex>> = LazyLock::new(|| {
    let default = r#"(?:,\s*(?:default\s*=\s*)?(?:'([^']*)'|"([^"]*)"|([\w.]+))\s*)?"#;
    let filters = r"(?:\|\s*(?:int|string|as_number|as_bool|as_text|as_native)\s*)*";
    Regex::new(&format!(r#"\{{\{{\s*env_var\(\s*['"]([^'"]+)['"]\s*{default}\)\s*{filters}\}}\}}"#)).ok()
});

pub(crate) fn has_jinja(text: &str) -> bool {
    ["{{", "{%", "{#"].iter().any(|start| text.contains(start))
}

pub(crate) struct YamlFile {
    pub(crate) name: String,
    pub(crate) tree: Tree,
    line_ends: Vec<usize>,
    pub(crate) written: String,
}

impl YamlFile {
    /// No error quotes the file, which may hold passwords.
    pub(crate) fn read(path: &Path, limits: &Limits) -> Result<Self, Issues> {
        let parsed = read_source(path, limits).and_then(|source| {
            let tree = Tree::parse(&source, limits).map_err(|fault| Issues::fatal(&source, *fault))?;
            Ok(Self {
                tree,
                line_ends: source.line_ends().collect(),
                written: source.text().into(),
                name: source.name,
            })
        });
        parsed.map_err(|mut issues| {
            for issue in &mut issues.errors {
                if let Some(excerpt) = issue.excerpt.take() {
                    issue.line = Some(excerpt.line as u32);
                    issue.message = "this is no valid YAML, or has a key twice".into();
                    issue.help = Some("correct it; `dbt debug` says more".into());
                    issue.related = None;
                }
            }
            issues
        })
    }

    pub(crate) fn line_of(&self, node: Node<'_>) -> u32 {
        self.line_ends.partition_point(|&end| end < node.span().start) as u32 + 1
    }

    pub(crate) fn error(
        &self,
        node: Node<'_>,
        message: impl Into<String>,
        help: impl Into<String>,
    ) -> Issues {
        let error = SourceError::new(ErrorCode::DbtProfile, message, help).at(self.line_of(node));
        error.into_issue(&self.name, "$").into()
    }

    /// The value at `key`, as text. `None` if it is absent or empty.
    pub(crate) fn get(&self, map: Node<'_>, key: &str) -> Result<Option<String>, Issues> {
        let text = map.get(key).map(|node| self.text(node)).transpose()?;
        Ok(text.filter(|text| !text.is_empty()))
    }

    pub(crate) fn text(&self, node: Node<'_>) -> Result<String, Issues> {
        match node.literal() {
            None => Ok(String::new()),
            Some(Literal::Boolean(truth)) => Ok(truth.to_string()),
            Some(Literal::Integer(number) | Literal::Float(number)) => Ok(number.to_string()),
            Some(Literal::Text(text)) => self.rendered(text, node),
        }
    }

    fn rendered(&self, template: &str, node: Node<'_>) -> Result<String, Issues> {
        let Some(pattern) = ENV_VAR.as_ref().filter(|it| !has_jinja(&it.replace_all(template, ""))) else {
            let help = "write a constant or `{{ env_var('NAME') }}`, or connect through `dbt: { adbc: … }`";
            return Err(self.error(node, "gnd renders no Jinja here but `env_var`", help));
        };
        let mut unset = None;
        let rendered = pattern.replace_all(template, |call: &regex::Captures<'_>| {
            let default = || (2..=4).find_map(|at| call.get(at)).map(|it| it.as_str().to_owned());
            let value = std::env::var(&call[1]).ok().or_else(default);
            value.unwrap_or_else(|| unset.insert(call[1].to_owned()).clone())
        });
        match unset {
            Some(name) => {
                let message = format!("the environment variable {} is not set", quoted(&name));
                Err(self.error(node, message, "set it, as for dbt"))
            }
            None => Ok(rendered.into()),
        }
    }
}
