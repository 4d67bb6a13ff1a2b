//! The distributions that a Python project depends on, and the modules that they are likely to bring.

use configparser::ini::Ini;
use foldhash::HashMap;
use gnd_sources::code::FileTree;
use gnd_sources::store::path::{ancestors, child};
use ruff_python_ast::visitor::{Visitor, walk_expr};
use ruff_python_ast::{Expr, Stmt};
use toml::Value;

use super::is_standard;
use super::projects::{manifest, values};
use crate::Dependency;
use crate::scan::refuse_too_deep;

/// Distributions that are imported under quite another name, which a ban must use.
pub(super) const IMPORTED_AS: [(&str, &str); 24] = [
    ("attrs", "attr"),
    ("beautifulsoup4", "bs4"),
    ("django_cors_headers", "corsheaders"),
    ("django_filter", "django_filters"),
    ("djangorestframework", "rest_framework"),
    ("dnspython", "dns"),
    ("gitpython", "git"),
    ("grpcio", "grpc"),
    ("mysqlclient", "MySQLdb"),
    ("opencv_python", "cv2"),
    ("opencv_python_headless", "cv2"),
    ("pillow", "PIL"),
    ("protobuf", "google.protobuf"),
    ("pycryptodome", "Crypto"),
    ("pyjwt", "jwt"),
    ("pymongo", "bson"),
    ("pymupdf", "fitz"),
    ("pyserial", "serial"),
    ("pytest", "_pytest"),
    ("pyyaml", "yaml"),
    ("pyzmq", "zmq"),
    ("scikit_image", "skimage"),
    ("scikit_learn", "sklearn"),
    ("setuptools", "pkg_resources"),
];
/// An extra or a file of requirements with one of these words in its name is for those who work on the project.
const OF_DEVELOPERS: [&str; 12] = [
    "ci",
    "dev",
    "develop",
    "development",
    "doc",
    "docs",
    "lint",
    "local",
    "test",
    "testing",
    "tests",
    "typing",
];

/// What the files of one folder declare.
#[derive(Default)]
pub(super) struct Requirements {
    /// By their names, spelt as modules.
    pub(super) distributions: HashMap<String, Dependency>,
    /// Whether it is a project, which inherits nothing from the folders above.
    is_a_project: bool,
}

fn normalised(name: &str) -> String {
    name.to_lowercase().replace(['-', '.'], "_")
}

fn sort_of(name: &str, usual: Dependency) -> Dependency {
    if name.split(|c: char| !c.is_alphanumeric()).any(|word| OF_DEVELOPERS.contains(&word)) {
        Dependency::Dev
    } else {
        usual
    }
}

impl Requirements {
    pub(super) fn read(tree: &FileTree, folder: &str) -> Self {
        let mut all = Self::default();
        let text = |name: &str| {
            Some(child(folder, name))
                .filter(|path| tree.is_file(path))
                .and_then(|path| tree.undigested_text(&path).ok())
        };
        manifest(tree, folder).iter().for_each(|manifest| all.read_pyproject(manifest));
        text("setup.cfg").into_iter().for_each(|text| all.read_setup_cfg(text));
        text("setup.py").iter().for_each(|text| all.read_setup_py(text));
        if let Some(pipfile) = text("Pipfile").and_then(|text| text.parse().ok()).map(Value::Table) {
            all.add(keys(&pipfile, &["packages"]), Dependency::Runtime);
            all.add(keys(&pipfile, &["dev-packages"]), Dependency::Dev);
        }
        let entries = &tree.folder(folder).entries;
        let mut lists = Vec::from_iter(entries.keys().filter(|name| name.contains("requirements")).cloned());
        if entries.contains_key("requirements") {
            lists.extend(
                tree.folder(&child(folder, "requirements"))
                    .entries
                    .keys()
                    .map(|name| child("requirements", name)),
            );
        }
        for name in lists.iter().filter(|name| name.ends_with(".txt") || name.ends_with(".in")) {
            let own = gnd_sources::store::path::split(folder).1;
            all.add(text(name).unwrap_or_default().lines(), sort_of(&child(own, name), Dependency::Runtime));
        }
        all
    }

    fn add<'t>(&mut self, requirements: impl IntoIterator<Item = &'t str>, sort: Dependency) {
        for requirement in requirements {
            let name = requirement
                .trim()
                .split(|c: char| !c.is_alphanumeric() && !"-_.".contains(c))
                .next()
                .unwrap_or_default();
            if name.starts_with(char::is_alphabetic) {
                let known = self.distributions.entry(normalised(name)).or_insert(sort);
                *known = sort.min(*known);
            }
        }
    }

    fn read_pyproject(&mut self, manifest: &Value) {
        self.is_a_project |=
            manifest.get("project").is_some() || !values(manifest, &["tool", "poetry"]).is_empty();
        self.add(texts(manifest, &["project", "dependencies"]), Dependency::Runtime);
        for (extra, list) in entries(manifest, &["project", "optional-dependencies"]) {
            self.add(texts(list, &[]), sort_of(extra, Dependency::Optional));
        }
        let groups = entries(manifest, &["dependency-groups"])
            .chain(entries(manifest, &["tool", "pdm", "dev-dependencies"]));
        self.add(groups.flat_map(|(_, list)| texts(list, &[])), Dependency::Dev);
        self.add(texts(manifest, &["tool", "uv", "dev-dependencies"]), Dependency::Dev);
        self.add(texts(manifest, &["build-system", "requires"]), Dependency::Dev);
        for (name, details) in entries(manifest, &["tool", "poetry", "dependencies"]) {
            let is_optional = details.get("optional").and_then(Value::as_bool) == Some(true);
            self.add([name.as_str()], if is_optional { Dependency::Optional } else { Dependency::Runtime });
        }
        let groups = entries(manifest, &["tool", "poetry", "group"])
            .flat_map(|(_, group)| keys(group, &["dependencies"]));
        self.add(groups.chain(keys(manifest, &["tool", "poetry", "dev-dependencies"])), Dependency::Dev);
    }

    fn read_setup_cfg(&mut self, text: String) {
        let mut ini = Ini::new();
        ini.set_multiline(true);
        for (section, settings) in ini.read(text).unwrap_or_default() {
            self.is_a_project |= section == "options";
            for (key, list) in settings {
                let sort = match (section.as_str(), key.as_str()) {
                    ("options", "install_requires") => Dependency::Runtime,
                    ("options", "tests_require") => Dependency::Dev,
                    ("options.extras_require", extra) => sort_of(extra, Dependency::Optional),
                    _ => continue,
                };
                self.add(list.unwrap_or_default().lines(), sort);
            }
        }
    }

    /// It is not run, so only the lists that it spells out are seen.
    fn read_setup_py(&mut self, text: &str) {
        let is_safe = refuse_too_deep(text, gnd_sources::code::Lexer::Python, false).is_ok();
        let Some(parsed) = is_safe.then(|| ruff_python_parser::parse_module(text).ok()).flatten() else {
            return;
        };
        let body = &parsed.syntax().body;
        let assignments = body.iter().filter_map(Stmt::as_assign_stmt);
        let variables =
            assignments.filter_map(|it| Some((it.targets.first()?.as_name_expr()?.id.as_str(), &*it.value)));
        SetupCall { all: self, variables: variables.collect(), sort: None }.visit_body(body);
    }

    /// How the distribution that has `module` is declared here, if one is.
    fn declares(&self, module: &str) -> Option<Dependency> {
        let starts =
            module.match_indices('.').map(|(at, _)| &module[..at]).chain([module]).take(3).map(normalised);
        let affixes = [
            ("", ""),
            ("python_", ""),
            ("py", ""),
            ("django_", ""),
            ("", "_python"),
            ("", "_py"),
            ("", "_binary"),
            ("", "_sdk"),
            ("", "_api"),
        ];
        let likely = starts.flat_map(|name| affixes.map(|(before, after)| format!("{before}{name}{after}")));
        let is_of =
            |own: &str| module.strip_prefix(own).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'));
        let known = IMPORTED_AS.iter().filter(|(_, own)| is_of(own)).map(|(name, _)| name.to_string());
        likely.chain(known).filter_map(|name| self.distributions.get(&name).copied()).min()
    }
}

/// How the project of a file in `folder` declares an outside module. `None` for a part of the project that is not scanned.
pub(super) fn dependency(
    tree: &FileTree,
    all: &HashMap<&str, Requirements>,
    folder: &str,
    module: &str,
) -> Option<Dependency> {
    let first = module.split('.').next().unwrap_or(module);
    if is_standard(first) || first == "__future__" {
        return Some(Dependency::Builtin);
    }
    let above = || ancestors(folder).filter_map(|outer| Some((outer, all.get(outer)?)));
    let project = above().position(|(_, it)| it.is_a_project);
    let own = || above().take(project.map_or(usize::MAX, |at| at + 1));
    let has_it = |(outer, _): (&str, _)| {
        ["", "src/"].iter().any(|start| {
            ["/__init__.py", ".py"]
                .iter()
                .any(|end| tree.is_file(&child(outer, &format!("{start}{first}{end}"))))
        })
    };
    let declared = own().filter_map(|(_, it)| it.declares(module)).min();
    declared.or_else(|| (!own().last().is_some_and(has_it)).then_some(Dependency::Undeclared))
}

fn texts<'v>(value: &'v Value, path: &[&str]) -> impl Iterator<Item = &'v str> + use<'v> {
    values(value, path).into_iter().filter_map(Value::as_str)
}

fn entries<'v>(value: &'v Value, path: &[&str]) -> impl Iterator<Item = (&'v String, &'v Value)> + use<'v> {
    values(value, path).into_iter().filter_map(Value::as_table).flatten()
}

fn keys<'v>(value: &'v Value, path: &[&str]) -> impl Iterator<Item = &'v str> + use<'v> {
    entries(value, path).map(|(key, _)| key.as_str())
}

struct SetupCall<'s> {
    all: &'s mut Requirements,
    variables: HashMap<&'s str, &'s Expr>,
    /// That of the list which is being visited.
    sort: Option<Dependency>,
}

impl<'s> SetupCall<'s> {
    fn visit_as(&mut self, sort: Dependency, list: &'s Expr) {
        let outer = self.sort.replace(sort);
        self.visit_expr(list);
        self.sort = outer;
    }
}

impl<'s> Visitor<'s> for SetupCall<'s> {
    fn visit_expr(&mut self, expression: &'s Expr) {
        match (expression, self.sort) {
            (Expr::StringLiteral(text), Some(sort)) => self.all.add([text.value.to_str()], sort),
            // Each is followed once, since it may name itself.
            (Expr::Name(name), Some(_)) if let Some(value) = self.variables.remove(name.id.as_str()) => {
                self.visit_expr(value)
            }
            (Expr::Dict(extras), Some(sort)) => {
                for item in &extras.items {
                    let extra = item.key.as_ref().and_then(Expr::as_string_literal_expr);
                    self.visit_as(extra.map_or(sort, |it| sort_of(it.value.to_str(), sort)), &item.value);
                }
            }
            (Expr::Call(call), None) => {
                let lists = [
                    ("install_requires", Dependency::Runtime),
                    ("extras_require", Dependency::Optional),
                    ("tests_require", Dependency::Dev),
                ];
                for (keyword, sort) in lists
                    .into_iter()
                    .filter_map(|(name, sort)| Some((call.arguments.find_keyword(name)?, sort)))
                {
                    self.all.is_a_project = true;
                    self.visit_as(sort, &keyword.value);
                }
            }
            _ => walk_expr(self, expression),
        }
    }
}
