//! Finds the imports in the syntax tree of one script.

use oxc_ast::ast::*;
use oxc_ast_visit::{Visit, walk};
use oxc_span::Span;
use oxc_syntax::scope::ScopeFlags;

use super::{File, ImportForm, as_relative};
use crate::ImportKind;

/// What AMD hands to a module without loading anything.
const AMD_SUPPLIES: [&str; 3] = ["require", "exports", "module"];

/// `start` is where the script stands in its file.
pub(super) fn find(program: &Program<'_>, start: usize, file: &mut File<'_>) {
    let requires = vec!["require".into(), "__non_webpack_require__".into()];
    let makers = vec!["createRequire".into()];
    JsFinder { file, start, kind: ImportKind::Top, requires, makers, has_own_define: false }
        .visit_program(program);
}

struct JsFinder<'f, 't> {
    file: &'f mut File<'t>,
    start: usize,
    kind: ImportKind,
    /// `require`, and the names that `createRequire` has given it.
    requires: Vec<String>,
    /// `createRequire`, and the names that it is imported under.
    makers: Vec<String>,
    /// Whether `define` is imported, and so is not AMD's.
    has_own_define: bool,
}

/// A statement is for types alone if it says so, or if each of its names does.
fn kind_of(statement: ImportOrExportKind, mut names: impl ExactSizeIterator<Item = bool>) -> ImportKind {
    if statement.is_type() || names.len() > 0 && names.all(|is_type| is_type) {
        ImportKind::Type
    } else {
        ImportKind::Top
    }
}

fn constant(expression: &Expression<'_>) -> Option<String> {
    match expression.get_inner_expression() {
        Expression::StringLiteral(text) => Some(text.value.to_string()),
        Expression::TemplateLiteral(template) if template.expressions.is_empty() => {
            template.quasis.first()?.value.cooked.as_deref().map(Into::into)
        }
        Expression::BinaryExpression(sum) if sum.operator == BinaryOperator::Addition => {
            // The right side is asked first, so that a long sum of variables is given up at once.
            let right = constant(&sum.right)?;
            Some(constant(&sum.left)? + &right)
        }
        _ => None,
    }
}

fn argument<'e, 'a>(arguments: &'e [Argument<'a>], at: usize) -> Option<&'e Expression<'a>> {
    arguments.get(at)?.as_expression().map(Expression::get_inner_expression)
}

fn property<'e, 'a>(object: Option<&'e Expression<'a>>, name: &str) -> Option<&'e Expression<'a>> {
    let Expression::ObjectExpression(object) = object? else { return None };
    let mut properties = object.properties.iter().filter_map(ObjectPropertyKind::as_property);
    properties.find(|it| it.key.is_specific_static_name(name)).map(|it| &it.value)
}

fn truth(expression: Option<&Expression<'_>>) -> Option<bool> {
    if let Expression::BooleanLiteral(literal) = expression? { Some(literal.value) } else { None }
}

/// The items of a list, or else the expression alone.
fn items<'e, 'a>(expression: &'e Expression<'a>) -> Vec<Option<&'e Expression<'a>>> {
    match expression {
        Expression::ArrayExpression(list) => list.elements.iter().map(|it| it.as_expression()).collect(),
        _ => vec![Some(expression)],
    }
}

/// The last two names of a callee, such as `["import.meta", "glob"]` or `["", "require"]`.
fn callee_name<'e>(callee: &'e Expression<'_>) -> Option<[&'e str; 2]> {
    let last = |expression: &'e Expression<'_>| match expression.get_inner_expression() {
        Expression::Identifier(name) => name.name.as_str(),
        Expression::StaticMemberExpression(member) => member.property.name.as_str(),
        Expression::ImportMeta(_) => "import.meta",
        _ => "?",
    };
    match callee.get_inner_expression() {
        Expression::Identifier(name) => Some(["", &name.name]),
        Expression::StaticMemberExpression(member) => Some([last(&member.object), &member.property.name]),
        _ => None,
    }
}

/// Whether it is `__dirname` or `import.meta.dirname`.
fn is_own_folder(expression: &Expression<'_>) -> bool {
    matches!(callee_name(expression), Some(["", "__dirname"] | ["import.meta", "dirname"]))
}

/// The name of a file whose path is made from the script's own place.
fn located(expression: &Expression<'_>) -> Option<String> {
    match expression {
        Expression::CallExpression(call) => {
            let first = argument(&call.arguments, 0)?;
            match callee_name(&call.callee)? {
                ["require" | "import.meta", "resolve"] => constant(first),
                [_, "join" | "resolve"] if is_own_folder(first) => {
                    let parts = (1..call.arguments.len()).map(|at| constant(argument(&call.arguments, at)?));
                    Some(format!("./{}", parts.collect::<Option<Vec<_>>>()?.join("/")))
                }
                _ => None,
            }
        }
        Expression::BinaryExpression(sum) if is_own_folder(&sum.left) => {
            Some(format!(".{}", constant(&sum.right)?))
        }
        Expression::TemplateLiteral(template) => match (&template.expressions[..], &template.quasis[..]) {
            ([folder], [_, rest]) if is_own_folder(folder) => {
                Some(format!(".{}", rest.value.cooked.as_deref()?))
            }
            _ => None,
        },
        _ => None,
    }
}

/// The first argument of `new URL(…, import.meta.url)`.
fn own_url<'e, 'a>(new: &'e NewExpression<'a>) -> Option<&'e Expression<'a>> {
    let base = argument(&new.arguments, 1).and_then(callee_name);
    argument(&new.arguments, 0)
        .filter(|_| new.callee.is_specific_id("URL") && base == Some(["import.meta", "url"]))
}

impl JsFinder<'_, '_> {
    fn add(&mut self, specifier: &str, form: ImportForm, kind: ImportKind, span: Span) {
        self.file.add(specifier, form, kind.max(self.kind), self.start + span.start as usize);
    }

    fn makes_a_require(&self, expression: &Expression<'_>) -> bool {
        let Expression::CallExpression(call) = expression.get_inner_expression() else { return false };
        callee_name(&call.callee).is_some_and(|[_, name]| self.makers.iter().any(|it| it == name))
    }

    /// Bundlers take the name in a `new URL` for a file beside the script or, failing that, for an alias or a package.
    fn address(&mut self, name: &str, span: Span) {
        self.add(&as_relative(name), ImportForm::Possible, ImportKind::Lazy, span);
        self.add(name, ImportForm::Possible, ImportKind::Lazy, span);
    }

    /// Adds each name that `expression` may give.
    fn named_by(
        &mut self,
        expression: Option<&Expression<'_>>,
        form: &ImportForm,
        kind: ImportKind,
        span: Span,
    ) {
        match expression.map(Expression::get_inner_expression) {
            Some(Expression::ConditionalExpression(choice)) => {
                self.named_by(Some(&choice.consequent), form, kind, span);
                self.named_by(Some(&choice.alternate), form, kind, span);
            }
            expression => match expression.and_then(constant) {
                Some(name) if *form == ImportForm::Amd && AMD_SUPPLIES.contains(&name.as_str()) => {}
                Some(name) => self.add(&name, form.clone(), kind, span),
                None => self.add("", ImportForm::Computed, kind, span),
            },
        }
    }

    fn amd(&mut self, list: &Expression<'_>, kind: ImportKind, span: Span) {
        items(list).into_iter().for_each(|item| self.named_by(item, &ImportForm::Amd, kind, span));
    }

    fn glob(&mut self, call: &CallExpression<'_>, is_eager: bool) {
        let options = argument(&call.arguments, 1);
        let patterns: Option<Vec<String>> = argument(&call.arguments, 0)
            .and_then(|patterns| items(patterns).into_iter().map(|item| constant(item?)).collect());
        let Some(patterns) = patterns else {
            return self.add("", ImportForm::Computed, ImportKind::Lazy, call.span);
        };
        let base = property(options, "base").and_then(constant);
        let based = |pattern: &str| match &base {
            Some(base) if pattern.starts_with('.') => format!("{}/{pattern}", base.trim_end_matches('/')),
            _ => pattern.into(),
        };
        let except: Vec<String> = patterns.iter().filter_map(|it| it.strip_prefix('!')).map(based).collect();
        let is_eager = is_eager || truth(property(options, "eager")) == Some(true);
        let kind = if is_eager { ImportKind::Top } else { ImportKind::Lazy };
        for pattern in patterns.iter().filter(|it| !it.starts_with('!')) {
            self.add(&based(pattern), ImportForm::Glob { except: except.clone() }, kind, call.span);
        }
    }

    fn context(
        &mut self,
        call: &CallExpression<'_>,
        recursive: Option<&Expression<'_>>,
        filter: Option<&Expression<'_>>,
    ) {
        let filter = match filter {
            Some(Expression::RegExpLiteral(literal)) if literal.regex.flags.contains(RegExpFlags::I) => {
                format!("(?i){}", literal.regex.pattern.text)
            }
            Some(Expression::RegExpLiteral(literal)) => literal.regex.pattern.text.to_string(),
            _ => String::new(),
        };
        let form = ImportForm::Context { is_recursive: truth(recursive).unwrap_or(true), filter };
        self.named_by(argument(&call.arguments, 0), &form, ImportKind::Top, call.span);
    }

    /// A script that is loaded by its address, which is the page's own unless it is made from `import.meta.url`.
    fn worker(&mut self, address: Option<&Expression<'_>>, span: Span) {
        match address {
            Some(Expression::NewExpression(new)) if let Some(name) = own_url(new) => match constant(name) {
                Some(name) if name.starts_with(char::is_alphanumeric) => self.address(&name, span),
                _ => self.named_by(Some(name), &ImportForm::Import, ImportKind::Lazy, span),
            },
            Some(address) if let Some(name) = constant(address) => {
                self.add(&as_relative(&name), ImportForm::Possible, ImportKind::Lazy, span)
            }
            Some(address) if let Some(name) = located(address) => {
                self.add(&name, ImportForm::Import, ImportKind::Lazy, span)
            }
            Some(_) => self.add("", ImportForm::Computed, ImportKind::Lazy, span),
            None => {}
        }
    }

    fn call(&mut self, call: &CallExpression<'_>) {
        let nth = |at| argument(&call.arguments, at);
        let is_a_list = |at| matches!(nth(at), Some(Expression::ArrayExpression(_)));
        let made = self.makes_a_require(&call.callee).then_some(["", "require"]);
        let name = made.or_else(|| callee_name(&call.callee));
        match name.unwrap_or_default() {
            ["", "require" | "requirejs"] | ["require", "ensure"] if is_a_list(0) => {
                nth(0).into_iter().for_each(|list| self.amd(list, ImportKind::Lazy, call.span))
            }
            ["", "define"]
                if !self.has_own_define
                    && let Some(list) =
                        (0..2).find(|&at| is_a_list(at) && nth(at + 1).is_some()).and_then(nth) =>
            {
                self.amd(list, ImportKind::Top, call.span)
            }
            ["" | "module" | "window" | "globalThis", name]
                if call.arguments.len() == 1 && self.requires.iter().any(|it| it == name) =>
            {
                self.named_by(nth(0), &ImportForm::Require, ImportKind::Top, call.span)
            }
            // The name starts from the program's first file, which is known only at run time.
            ["main", "require"] => self.add("", ImportForm::Computed, ImportKind::Top, call.span),
            ["jest", "requireActual"] | ["process", "getBuiltinModule"] => {
                self.named_by(nth(0), &ImportForm::Require, ImportKind::Top, call.span)
            }
            ["vi", "importActual"] | ["System", "import"] => {
                self.named_by(nth(0), &ImportForm::Import, ImportKind::Lazy, call.span)
            }
            ["import.meta" | "Astro", "glob"] => self.glob(call, false),
            ["import.meta", "globEager"] => self.glob(call, true),
            ["require", "context"] => self.context(call, nth(1), nth(2)),
            ["import.meta", "webpackContext"] => {
                self.context(call, property(nth(1), "recursive"), property(nth(1), "regExp"))
            }
            ["serviceWorker", "register"] | ["audioWorklet" | "paintWorklet", "addModule"] => {
                self.worker(nth(0), call.span)
            }
            [_, "importScripts"] => (0..call.arguments.len()).for_each(|at| self.worker(nth(at), call.span)),
            _ => {}
        }
    }

    fn lazily(&mut self, visit: impl FnOnce(&mut Self)) {
        let outer = std::mem::replace(&mut self.kind, ImportKind::Lazy);
        visit(self);
        self.kind = outer;
    }
}

impl<'a> Visit<'a> for JsFinder<'_, '_> {
    fn visit_import_declaration(&mut self, it: &ImportDeclaration<'a>) {
        let is_type = |name: &ImportDeclarationSpecifier<'_>| match name {
            ImportDeclarationSpecifier::ImportSpecifier(name) => name.import_kind.is_type(),
            _ => false,
        };
        let names = it.specifiers.as_ref().map_or(&[][..], |names| names);
        for name in names {
            self.has_own_define |= name.local().name == "define";
            if matches!(name, ImportDeclarationSpecifier::ImportSpecifier(it) if it.imported.name() == "createRequire")
            {
                self.makers.push(name.local().name.to_string());
            }
        }
        let kind = kind_of(it.import_kind, names.iter().map(is_type));
        self.add(&it.source.value, ImportForm::Import, kind, it.span);
    }

    fn visit_export_from_declaration(&mut self, it: &ExportFromDeclaration<'a>) {
        let kind = kind_of(it.export_kind, it.specifiers.iter().map(|name| name.export_kind.is_type()));
        self.add(&it.source.value, ImportForm::Import, kind, it.span);
    }

    fn visit_export_all_declaration(&mut self, it: &ExportAllDeclaration<'a>) {
        self.add(&it.source.value, ImportForm::Import, kind_of(it.export_kind, [].into_iter()), it.span);
    }

    fn visit_ts_import_equals_declaration(&mut self, it: &TSImportEqualsDeclaration<'a>) {
        if let TSModuleReference::ExternalModuleReference(reference) = &it.module_reference {
            let kind = kind_of(it.import_kind, [].into_iter());
            self.add(&reference.expression.value, ImportForm::Require, kind, it.span);
        }
    }

    fn visit_ts_import_type(&mut self, it: &TSImportType<'a>) {
        self.add(&it.source.value, ImportForm::Import, ImportKind::Type, it.span);
        walk::walk_ts_import_type(self, it);
    }

    fn visit_import_expression(&mut self, it: &ImportExpression<'a>) {
        self.named_by(Some(&it.source), &ImportForm::Import, ImportKind::Lazy, it.span);
        walk::walk_import_expression(self, it);
    }

    fn visit_call_expression(&mut self, it: &CallExpression<'a>) {
        self.call(it);
        walk::walk_call_expression(self, it);
    }

    fn visit_new_expression(&mut self, it: &NewExpression<'a>) {
        if matches!(callee_name(&it.callee), Some([_, "Worker" | "SharedWorker"])) {
            self.worker(argument(&it.arguments, 0), it.span);
        } else if let Some(name) = own_url(it).and_then(constant).filter(|name| super::super::is_source(name))
        {
            // The address of a script may be kept in a variable before it is loaded.
            self.address(&name, it.span);
        }
        walk::walk_new_expression(self, it);
    }

    fn visit_variable_declarator(&mut self, it: &VariableDeclarator<'a>) {
        if it.init.as_ref().is_some_and(|value| self.makes_a_require(value)) {
            self.requires.extend(it.id.get_identifier_name().map(|name| name.to_string()));
        }
        walk::walk_variable_declarator(self, it);
    }

    fn visit_assignment_expression(&mut self, it: &AssignmentExpression<'a>) {
        if self.makes_a_require(&it.right) {
            self.requires.extend(it.left.get_identifier_name().map(Into::into));
        }
        walk::walk_assignment_expression(self, it);
    }

    fn visit_function(&mut self, it: &Function<'a>, flags: ScopeFlags) {
        self.lazily(|finder| walk::walk_function(finder, it, flags));
    }

    fn visit_arrow_function_expression(&mut self, it: &ArrowFunctionExpression<'a>) {
        self.lazily(|finder| walk::walk_arrow_function_expression(finder, it));
    }
}
