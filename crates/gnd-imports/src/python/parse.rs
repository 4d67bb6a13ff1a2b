//! The imports of one Python file.

use std::borrow::Cow;

use encoding_rs::{Encoding, WINDOWS_1252};
use gnd_facts::SourceError;
use memchr::memmem;
use ruff_python_ast::visitor::{Visitor, walk_expr, walk_stmt};
use ruff_python_ast::{Expr, ExprCall, Operator, Stmt, StmtIf, StmtImportFrom, UnaryOp};

use crate::ImportKind;
use crate::scan::{refuse_too_deep, unparsed, utf8};
use gnd_sources::code::{Lexer, LineIndex};

#[derive(Default)]
pub(crate) struct PyFile {
    pub(super) imports: Vec<PyImport>,
    /// The lines of the imports whose name or package is computed.
    pub(super) computed: Vec<u32>,
    /// Whether it does nothing but let other projects add to its package.
    pub(super) declares_a_namespace: bool,
}

/// `import module`, or `from module import name`.
pub(super) struct PyImport {
    pub(super) anchor: Anchor,
    pub(super) module: String,
    /// `None` also for a `*`.
    pub(super) name: Option<String>,
    pub(super) kind: ImportKind,
    pub(super) line: u32,
}

impl PyImport {
    /// The module as it is written, with its dots.
    pub(super) fn specifier(&self) -> Cow<'_, str> {
        match self.anchor {
            Anchor::SearchPath => self.module.as_str().into(),
            Anchor::Package(dots) | Anchor::Module(dots) => (".".repeat(dots) + &self.module).into(),
        }
    }
}

/// What the name of a module starts from.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Anchor {
    SearchPath,
    /// So many dots from the importer's package.
    Package(usize),
    /// So many dots from the importer itself, as in `import_module(".a", __name__)`.
    Module(usize),
}

pub(super) fn source(extension: &str, bytes: &[u8]) -> Result<PyFile, SourceError> {
    let text = decoded(bytes)?;
    refuse_too_deep(&text, Lexer::Python, false)?;
    let parsed = ruff_python_parser::parse_module(&text).map_err(|error| {
        unparsed(LineIndex::new(text.as_bytes()).at(error.location.start().into()), error.error)
    })?;
    let mut finder = PyFinder {
        kind: if extension.ends_with("pyi") { ImportKind::Type } else { ImportKind::Top },
        has_calls: ["import_module", "__import__"]
            .iter()
            .any(|name| memmem::find(text.as_bytes(), name.as_bytes()).is_some()),
        type_checking: vec!["TYPE_CHECKING", "MYPY"],
        import_module: vec!["import_module"],
        source: PyFile::default(),
    };
    finder.visit_body(&parsed.syntax().body);
    // A function may call a name that is only bound below it.
    if finder.import_module.len() > 1 {
        finder.source = PyFile::default();
        finder.visit_body(&parsed.syntax().body);
    }
    let mut source = finder.source;
    source.declares_a_namespace =
        source.imports.iter().all(|it| ["pkgutil", "pkg_resources"].contains(&&*it.module))
            && ["extend_path(", "declare_namespace("].iter().any(|call| text.contains(call));
    // Most imports stand at the top, so the lines of the rest are seldom counted.
    let last = source.places().map(|offset| *offset).max().unwrap_or(0);
    let lines = LineIndex::new(&text.as_bytes()[..last as usize]);
    source.places().for_each(|place| *place = lines.at(*place as usize));
    Ok(source)
}

impl PyFile {
    fn places(&mut self) -> impl Iterator<Item = &mut u32> {
        self.imports.iter_mut().map(|import| &mut import.line).chain(&mut self.computed)
    }
}

/// In the encoding that a comment on one of the first two lines declares, or else in UTF-8.
fn decoded(bytes: &[u8]) -> Result<Cow<'_, str>, SourceError> {
    let declared = |line: &[u8]| {
        let line = String::from_utf8_lossy(line.trim_ascii_start().strip_prefix(b"#")?).to_lowercase();
        let label = line.split("coding").skip(1).find_map(|rest| rest.strip_prefix([':', '=']))?.trim_start();
        Some(label.split(|c: char| !c.is_ascii_alphanumeric() && !"-_.".contains(c)).next()?.to_owned())
    };
    let label = bytes.split(|&byte| byte == b'\n').take(2).find_map(declared);
    let Some(label) = label.filter(|label| !label.starts_with("utf")) else {
        return utf8(bytes, "it is not UTF-8, and declares no other encoding");
    };
    // Python spells some names its own way, and knows more. Nearly all keep ASCII, which is all that imports need.
    let label = label.replace('_', "-").replace("cp932", "sjis").replace("cp936", "gbk");
    Ok(Encoding::for_label_no_replacement(label.as_bytes()).unwrap_or(WINDOWS_1252).decode(bytes).0)
}

struct PyFinder<'a> {
    kind: ImportKind,
    /// Whether the file names a function that imports. Only then are its expressions visited.
    has_calls: bool,
    /// The names that `TYPE_CHECKING` has here, and those that `import_module` has.
    type_checking: Vec<&'a str>,
    import_module: Vec<&'a str>,
    /// With offsets in place of lines.
    source: PyFile,
}

/// `b` for both `b` and `a.b`.
fn last_name(expression: &Expr) -> Option<&str> {
    match expression {
        Expr::Name(name) => Some(&name.id),
        Expr::Attribute(attribute) => Some(&attribute.attr),
        _ => None,
    }
}

fn constant(expression: &Expr) -> Option<String> {
    match expression {
        Expr::StringLiteral(text) => Some(text.value.to_str().into()),
        Expr::FString(text) => {
            let literals = text.value.literals().count();
            let parts = text.value.elements().map(|part| Some(&*part.as_literal()?.value));
            parts.collect::<Option<String>>().filter(|_| literals == 0)
        }
        Expr::BinOp(sum) if sum.op == Operator::Add => Some(constant(&sum.left)? + &constant(&sum.right)?),
        _ => None,
    }
}

/// What `import_module(name, package)` imports, if that is known before it runs.
fn imported_by(call: &ExprCall) -> Option<(Anchor, String)> {
    let written = constant(call.arguments.find_argument_value("name", 0)?)?;
    let module = written.trim_start_matches('.');
    let dots = written.len() - module.len();
    if dots == 0 {
        return Some((Anchor::SearchPath, written));
    }
    let package = call.arguments.find_argument_value("package", 1)?;
    match last_name(package) {
        Some("__package__") => Some((Anchor::Package(dots), module.into())),
        Some("__name__") if package.is_name_expr() => Some((Anchor::Module(dots), module.into())),
        _ => {
            let package = constant(package)?;
            let start = package.rsplitn(dots, '.').last()?;
            Some((Anchor::SearchPath, super::dotted([start, module])))
        }
    }
}

impl<'a> PyFinder<'a> {
    /// `Some(true)` for `TYPE_CHECKING`, and `Some(false)` for its negation.
    fn holds_for_type_checkers(&self, test: &Expr) -> Option<bool> {
        match test {
            Expr::BoolOp(all) if all.op.is_and() => {
                all.values.iter().filter_map(|test| self.holds_for_type_checkers(test)).find(|&holds| holds)
            }
            Expr::UnaryOp(not) if not.op == UnaryOp::Not => {
                self.holds_for_type_checkers(&not.operand).map(|holds| !holds)
            }
            _ => self.type_checking.contains(&last_name(test)?).then_some(true),
        }
    }

    fn under(&mut self, kind: ImportKind, visit: impl FnOnce(&mut Self)) {
        let outer = self.kind;
        self.kind = outer.max(kind);
        visit(self);
        self.kind = outer;
    }

    fn add(&mut self, anchor: Anchor, module: &str, name: Option<&str>, is_lazy: bool, offset: u32) {
        let kind = self.kind.max(if is_lazy { ImportKind::Lazy } else { ImportKind::Top });
        let import =
            PyImport { anchor, module: module.into(), name: name.map(Into::into), kind, line: offset };
        self.source.imports.push(import);
    }

    /// Notes that `alias` now stands for what `name` does.
    fn bind(&mut self, alias: &'a str, name: &str) {
        for names in [&mut self.type_checking, &mut self.import_module] {
            if names.contains(&name) && !names.contains(&alias) {
                names.push(alias);
            }
        }
    }

    fn import_from(&mut self, import: &'a StmtImportFrom) {
        let module = import.module.as_deref().unwrap_or_default();
        let anchor =
            if import.level == 0 { Anchor::SearchPath } else { Anchor::Package(import.level as usize) };
        for alias in &import.names {
            let name = Some(alias.name.as_str()).filter(|&name| name != "*");
            self.add(anchor, module, name, import.is_lazy, import.range.start().into());
            alias.asname.iter().for_each(|own| self.bind(own, &alias.name));
        }
    }

    fn choice(&mut self, choice: &'a StmtIf) {
        let others = choice.elif_else_clauses.iter().map(|clause| (clause.test.as_ref(), &clause.body));
        let mut is_never_run = false;
        for (test, body) in [(Some(&*choice.test), &choice.body)].into_iter().chain(others) {
            test.into_iter().for_each(|test| self.visit_expr(test));
            let holds = test.and_then(|test| self.holds_for_type_checkers(test));
            let kind = if is_never_run || holds == Some(true) { ImportKind::Type } else { ImportKind::Top };
            self.under(kind, |finder| finder.visit_body(body));
            is_never_run |= holds == Some(false);
        }
    }

    fn call(&mut self, call: &ExprCall) {
        let offset = call.arguments.range.start().into();
        let Some((anchor, module)) = imported_by(call) else { return self.source.computed.push(offset) };
        // `__import__("a", fromlist=["b"])` is `from a import b`.
        let names = match call.arguments.find_argument_value("fromlist", 3) {
            Some(Expr::List(list)) => &list.elts[..],
            Some(Expr::Tuple(tuple)) => &tuple.elts[..],
            _ => &[],
        };
        let names: Vec<String> = names.iter().filter_map(constant).filter(|name| name != "*").collect();
        let level = call.arguments.find_argument_value("level", 4).and_then(Expr::as_number_literal_expr);
        let level = level.and_then(|number| number.value.as_int()?.as_usize()).filter(|&dots| dots > 0);
        let anchor = level.map_or(anchor, Anchor::Package);
        for name in names.iter().map(|name| Some(name.as_str())).chain(names.is_empty().then_some(None)) {
            self.add(anchor, &module, name, true, offset);
        }
    }
}

impl<'a> Visitor<'a> for PyFinder<'a> {
    fn visit_stmt(&mut self, statement: &'a Stmt) {
        match statement {
            Stmt::Import(import) => import.names.iter().for_each(|alias| {
                self.add(Anchor::SearchPath, &alias.name, None, import.is_lazy, import.range.start().into())
            }),
            Stmt::ImportFrom(import) => self.import_from(import),
            Stmt::FunctionDef(_) => self.under(ImportKind::Lazy, |finder| walk_stmt(finder, statement)),
            Stmt::If(choice) => self.choice(choice),
            Stmt::Assign(assignment)
                if let ([Expr::Name(alias)], Some(name)) =
                    (&assignment.targets[..], last_name(&assignment.value)) =>
            {
                self.bind(&alias.id, name);
                self.visit_expr(&assignment.value);
            }
            _ => walk_stmt(self, statement),
        }
    }

    fn visit_expr(&mut self, expression: &'a Expr) {
        if !self.has_calls {
            return;
        }
        if let Expr::Call(call) = expression
            && last_name(&call.func)
                .is_some_and(|name| name == "__import__" || self.import_module.contains(&name))
        {
            self.call(call);
        }
        walk_expr(self, expression);
    }
}
