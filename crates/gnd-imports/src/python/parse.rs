//! The import statements of one Python file.

use std::borrow::Cow;

use encoding_rs::Encoding;
use gnd_rules::rule_file::Language;
use gnd_sources::Flaw;
use ruff_python_ast::statement_visitor::{StatementVisitor, walk_stmt};
use ruff_python_ast::{Expr, Stmt, UnaryOp};

use crate::Kind;
use crate::scan::refuse_too_deep;
use crate::scan::{unparsed, utf8};
use gnd_sources::code::Lines;

/// `import module`, or `from module import name` with `level` dots in front.
pub(crate) struct Import {
    pub(super) level: usize,
    pub(super) module: String,
    /// `None` also for a `*`.
    pub(super) name: Option<String>,
    pub(super) kind: Kind,
    pub(super) line: u32,
}

pub(super) fn imports(_: &str, bytes: &[u8]) -> Result<Vec<Import>, Flaw> {
    let text = decoded(bytes)?;
    refuse_too_deep(&text, Language::Python, false)?;
    let parsed = ruff_python_parser::parse_module(&text).map_err(|error| {
        unparsed(Lines::new(text.as_bytes()).at(error.location.start().into()), error.error)
    })?;
    let mut finder = Finder { kind: Kind::Top, imports: Vec::new() };
    finder.visit_body(&parsed.syntax().body);
    // Most imports stand at the top, so the lines of the rest are seldom counted.
    let last = finder.imports.iter().map(|(offset, _)| *offset).max().unwrap_or(0);
    let lines = Lines::new(&text.as_bytes()[..last]);
    Ok(finder
        .imports
        .into_iter()
        .map(|(offset, import)| Import { line: lines.at(offset), ..import })
        .collect())
}

/// In the encoding that a comment on one of the first two lines declares, or else in UTF-8.
fn decoded(bytes: &[u8]) -> Result<Cow<'_, str>, Flaw> {
    let declared = |line: &[u8]| {
        let line = String::from_utf8_lossy(line.trim_ascii_start().strip_prefix(b"#")?).to_lowercase();
        let label = line.split("coding").skip(1).find_map(|rest| rest.strip_prefix([':', '=']))?.trim_start();
        Some(label.split(|c: char| !c.is_ascii_alphanumeric() && !"-_.".contains(c)).next()?.to_owned())
    };
    let label = bytes
        .split(|&byte| byte == b'\n')
        .take(2)
        .find_map(declared)
        .filter(|label| !label.starts_with("utf") && !bytes.is_ascii());
    let Some(label) = label else {
        return utf8(bytes, "it is not UTF-8, and declares no other encoding").map(Cow::Borrowed);
    };
    let spellings = [
        label.clone(),
        label.replace('_', "-"),
        label.replace(['-', '_'], ""),
        label.replace("cp932", "sjis").replace("cp936", "gbk").replace("cp949", "euc-kr"),
    ];
    // Python knows more encodings. Nearly all keep ASCII as it is, and that is all that matters for imports.
    let encoding = spellings
        .iter()
        .find_map(|label| Encoding::for_label_no_replacement(label.as_bytes()))
        .unwrap_or(encoding_rs::WINDOWS_1252);
    Ok(encoding.decode(bytes).0)
}

struct Finder {
    kind: Kind,
    /// Each after its offset, and without its line.
    imports: Vec<(usize, Import)>,
}

/// `Some(true)` for `TYPE_CHECKING`, and `Some(false)` for its negation.
fn holds_for_type_checkers(test: &Expr) -> Option<bool> {
    match test {
        Expr::Name(name) => (name.id == "TYPE_CHECKING").then_some(true),
        Expr::Attribute(attribute) => (attribute.attr.as_str() == "TYPE_CHECKING").then_some(true),
        Expr::BoolOp(all) if all.op.is_and() => {
            all.values.iter().filter_map(holds_for_type_checkers).find(|&holds| holds)
        }
        Expr::UnaryOp(not) if not.op == UnaryOp::Not => {
            holds_for_type_checkers(&not.operand).map(|holds| !holds)
        }
        _ => None,
    }
}

impl Finder {
    fn body(&mut self, body: &[Stmt], kind: Kind) {
        let outer = self.kind;
        self.kind = outer.max(kind);
        self.visit_body(body);
        self.kind = outer;
    }

    fn add(&mut self, level: u32, module: &str, name: Option<&str>, is_lazy: bool, offset: usize) {
        let kind = self.kind.max(if is_lazy { Kind::Lazy } else { Kind::Top });
        self.imports.push((
            offset,
            Import {
                level: level as usize,
                module: module.into(),
                name: name.map(Into::into),
                kind,
                line: 0,
            },
        ));
    }
}

impl StatementVisitor<'_> for Finder {
    fn visit_stmt(&mut self, statement: &Stmt) {
        match statement {
            Stmt::Import(import) => import.names.iter().for_each(|alias| {
                self.add(0, &alias.name, None, import.is_lazy, import.range.start().into())
            }),
            Stmt::ImportFrom(import) => {
                let module = import.module.as_deref().unwrap_or_default();
                for name in import.names.iter().map(|alias| alias.name.as_str()) {
                    self.add(
                        import.level,
                        module,
                        Some(name).filter(|&name| name != "*"),
                        import.is_lazy,
                        import.range.start().into(),
                    );
                }
            }
            Stmt::FunctionDef(function) => self.body(&function.body, Kind::Lazy),
            Stmt::If(choice) => {
                let others =
                    choice.elif_else_clauses.iter().map(|clause| (clause.test.as_ref(), &clause.body));
                let mut is_never_run = false;
                for (test, body) in [(Some(&*choice.test), &choice.body)].into_iter().chain(others) {
                    let holds = test.and_then(holds_for_type_checkers);
                    self.body(body, if is_never_run || holds == Some(true) { Kind::Type } else { Kind::Top });
                    is_never_run |= holds == Some(false);
                }
            }
            _ => walk_stmt(self, statement),
        }
    }
}
