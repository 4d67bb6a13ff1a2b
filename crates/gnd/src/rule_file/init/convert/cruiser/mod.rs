//! The rules of dependency-cruiser, from its configuration as JSON.

mod conditions;
mod shapes;

use gnd_console::Refusal;
use gnd_core::words::{listed, quoted};
use serde_json::{Map, Value as Json, json};

use self::shapes::Restriction;
use super::{Conversion, ConvertedRule, Project, globs};
use crate::rule_file::init::roots::Roots;

const FILE: &str = ".dependency-cruiser.json";
const KNOWN_VIOLATIONS: &str = ".dependency-cruiser-known-violations.json";
const MAX_EXTENSIONS: usize = 16;
/// The options that gnd needs no word on, since it finds the same by itself or they change only a report.
const NEEDLESS: [&str; 15] = [
    "babelConfig",
    "cache",
    "combinedDependencies",
    "doNotFollow",
    "enhancedResolveOptions",
    "externalModuleResolutionStrategy",
    "moduleSystems",
    "parser",
    "prefix",
    "preserveSymlinks",
    "progress",
    "reporterOptions",
    "skipAnalysisNotInRules",
    "tsConfig",
    "webpackConfig",
];

/// One expression, or a list of those.
fn regexes(value: &Json) -> Vec<String> {
    let all = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
    all.iter().filter_map(Json::as_str).map(Into::into).collect()
}

fn read(project: &Project<'_>, name: &str) -> Result<Option<Json>, Refusal> {
    let parse = |mut text: String| {
        _ = json_strip_comments::strip(&mut text);
        serde_json::from_str(&text)
            .map_err(|error| project.refusal(name, Some(error.line()), &error.to_string()))
    };
    project.text(name)?.map(parse).transpose()
}

/// What the rules of `dependency-cruiser/configs/recommended` ask for.
fn recommended(variant: &str) -> Json {
    let severity = |usual: &'static str| match variant {
        "-strict" => "error",
        "-warn-only" => "warn",
        _ => usual,
    };
    let rule = |name: &str, usual, from: Json, to: Json| json!({ "name": name, "severity": severity(usual), "from": from, "to": to });
    let of_tools = [
        r"(^|/)\.[^/]+\.([cm]?js|ts|json)$",
        r"\.d\.[cm]?ts$",
        r"(^|/)(tsconfig\.json|(babel|webpack)\.config\.([cm]?js|ts|json))$",
    ];
    let deprecated = "^(_linklist|_stream_wrap|constants|domain|punycode|sys)$";
    json!({ "forbidden": [
        rule("no-orphans", "warn", json!({ "orphan": true, "pathNot": of_tools }), json!({})),
        rule("no-circular", "error", json!({}), json!({ "circular": true })),
        rule("no-deprecated-core", "error", json!({}), json!({ "dependencyTypes": ["core"], "path": deprecated })),
        rule("no-duplicate-dep-types", "warn", json!({}), json!({ "moreThanOneDependencyType": true })),
        rule("no-non-package-json", "error", json!({}), json!({ "dependencyTypes": ["npm-no-pkg", "npm-unknown"] })),
        rule("not-to-deprecated", "warn", json!({}), json!({ "dependencyTypes": ["deprecated"] })),
        rule("not-to-unresolvable", "error", json!({}), json!({ "couldNotResolve": true })),
    ] })
}

/// A configuration with all that it extends. A rule takes what it lacks from one of the same name there.
fn extended(
    project: &Project<'_>,
    mut own: Json,
    conversion: &mut Conversion,
) -> Result<Map<String, Json>, Refusal> {
    let mut pending = regexes(&own["extends"]);
    for _ in 0..MAX_EXTENSIONS {
        let Some(name) = pending.pop() else { break };
        let base = match name.strip_prefix("dependency-cruiser/configs/recommended") {
            Some(variant) => Some(recommended(variant.trim_end_matches(".cjs").trim_end_matches(".js"))),
            None if name.ends_with(".json") => read(project, &name)?,
            None => None,
        };
        let Some(base) = base.filter(Json::is_object) else {
            pending.insert(0, name);
            continue;
        };
        let folder = gnd_sources::store::path::split(&name).0;
        pending.extend(
            regexes(&base["extends"])
                .into_iter()
                .map(|it| if it.starts_with('.') { format!("{folder}/{it}") } else { it }),
        );
        for list in ["forbidden", "allowed", "required"] {
            let mut rules = own[list].as_array().cloned().unwrap_or_default();
            for inherited in base[list].as_array().into_iter().flatten() {
                match rules
                    .iter_mut()
                    .find(|rule| rule["name"].is_string() && rule["name"] == inherited["name"])
                {
                    Some(rule) => inherit(rule, inherited),
                    None => rules.push(inherited.clone()),
                }
            }
            own[list] = rules.into();
        }
        own["options"] = own["options"].as_object().cloned().unwrap_or_default().into();
        inherit(&mut own["options"], &base["options"]);
        inherit(&mut own, &base);
    }
    pending.iter().for_each(|name| {
        conversion.leave(format!("what it extends from {}", quoted(name)), "which is no JSON file here")
    });
    Ok(own.as_object().cloned().unwrap_or_default())
}

fn inherit(own: &mut Json, base: &Json) {
    for (key, value) in base.as_object().into_iter().flatten() {
        own.as_object_mut().map(|own| own.entry(key).or_insert(value.clone()));
    }
}

pub(super) fn convert(project: &Project<'_>, conversion: &mut Conversion) -> Result<(), Refusal> {
    let Some(own) = read(project, FILE)? else {
        let scripts = ["js", "cjs", "mjs", "ts"].map(|extension| format!(".dependency-cruiser.{extension}"));
        for script in scripts.iter().filter(|name| project.folder.join(name).is_file()) {
            let command = format!(
                "node -e \"import('./{script}').then(it => console.log(JSON.stringify(it.default)))\" > {FILE}"
            );
            conversion.leave(
                script,
                &format!("which is a program, and gnd runs none. Run `{command}`, and `gnd init` again"),
            );
        }
        return Ok(());
    };
    if !own.is_object() {
        return Err(project.refusal(FILE, None, "it is no JSON object"));
    }
    let mut top = extended(project, own, conversion)?;
    let mut options = top.remove("options").and_then(|it| it.as_object().cloned()).unwrap_or_default();
    let has_types = options.remove("tsPreCompilationDeps").is_some_and(|it| it != false);
    let (roots, exclude) = scanned_paths(project, &mut options);
    let (scanned, _) = project.scan(FILE, "javascript", roots, exclude)?;
    let facts = conversion.add_facts(FILE, scanned, if has_types { "" } else { "kind <> 'type'" });
    let listed_here = options.remove("knownViolations");
    let known = listed_here
        .or(read(project, KNOWN_VIOLATIONS)?)
        .and_then(|it| it.as_array().cloned())
        .unwrap_or_default();
    let mut rules = |list: &str| top.remove(list).and_then(|it| it.as_array().cloned()).unwrap_or_default();
    let [mut forbidden, allowed, required] = ["forbidden", "allowed", "required"].map(&mut rules);
    if !allowed.is_empty() {
        forbidden.push(json!({ "name": "not-in-allowed", "severity": top.remove("allowedSeverity"), "allowed": allowed }));
    }
    for written in &forbidden {
        let name = written["name"].as_str().unwrap_or("unnamed");
        let own = known.iter().filter(|it| it["rule"]["name"] == name);
        let excused = own.filter_map(|it| Some([it["from"].as_str()?, it["to"].as_str()?]));
        match converted(written, &Vec::from_iter(excused), ConvertedRule::new(name, &facts)) {
            Ok(rule) => conversion.add_rule(name, rule),
            Err(why) => conversion.leave(
                format!(
                    "the rule {}, {}",
                    quoted(name),
                    json!({ "from": written["from"], "to": written["to"] })
                ),
                &why,
            ),
        }
    }
    required.iter().for_each(|rule| {
        conversion.leave(format!("the `required` rule {rule}"), "which gnd has no form for")
    });
    let (needless, others): (Vec<&String>, Vec<&String>) =
        options.keys().partition(|key| NEEDLESS.contains(&key.as_str()));
    if !needless.is_empty() {
        let keys = Vec::from_iter(needless.into_iter().map(|key| quoted(key))).join(", ");
        conversion.leave(format!("the options {keys}"), "which gnd does not need");
    }
    let rest = top.keys().filter(|key| !["$schema", "extends", "allowedSeverity"].contains(&key.as_str()));
    let rest = listed(others.into_iter().chain(rest).map(|key| quoted(key)), "and");
    (!rest.is_empty()).then(|| conversion.leave(format!("{rest} of {FILE}"), "which gnd has no form for"));
    Ok(())
}

/// The tool is given its paths on the command line, so those are found as for any project. Takes the options that it can follow.
fn scanned_paths(project: &Project<'_>, options: &mut Map<String, Json>) -> (Vec<String>, Vec<String>) {
    let mut take = |key: &str| {
        let value = options.get(key).filter(|it| it.as_object().is_none_or(|keys| keys.len() == 1))?;
        let all = regexes(value.get("path").unwrap_or(value))
            .iter()
            .map(|it| globs::of_regex(it))
            .collect::<Option<Vec<_>>>()?;
        let all = Some(all.concat()).filter(|it| !it.is_empty())?;
        options.remove(key);
        Some(Vec::from_iter(all.iter().map(|glob| glob.trim_start_matches('=').to_owned())))
    };
    let anchored = |glob: String| if glob.starts_with("**") { glob } else { format!("/{glob}") };
    let exclude = take("exclude").unwrap_or_default().into_iter().map(anchored).collect();
    let language = gnd_imports::languages().into_iter().find(|it| it.key == "javascript");
    let usual =
        || language.map(|language| Roots::find(project.folder, language, true).paths).unwrap_or_default();
    (take("includeOnly").unwrap_or_else(usual), exclude)
}

/// `excused` are its known violations. Fails with the reason.
fn converted(
    written: &Json,
    excused: &[[&str; 2]],
    mut rule: ConvertedRule,
) -> Result<ConvertedRule, String> {
    if written["severity"] == "ignore" {
        return Err("whose severity is `ignore`".into());
    }
    match written["allowed"].as_array() {
        Some(allowed) => {
            let each =
                allowed.iter().map(|it| conditions::of(&Restriction::new(it)?).map(|it| format!("({it})")));
            let check = each.collect::<Result<Vec<_>, _>>()?.join(" or ");
            conditions::set_check(&mut rule, &check, excused);
        }
        None => shapes::fill(&mut rule, Restriction::new(written)?, excused)?,
    }
    let caveats = [
        ("\"npm-dev\"", "a package that is also in another list of its manifest is not `dev` here"),
        ("\"dynamic\"", "a `require` inside a function is `lazy` here, as an `import()` is"),
    ];
    let text = written.to_string();
    rule.notes
        .extend(caveats.iter().filter(|(word, _)| text.contains(word)).map(|(_, note)| note.to_string()));
    if written["severity"] != "error" {
        rule.turn_on("advisory");
    }
    if let Some(comment) = written["comment"].as_str().filter(|it| !it.trim().is_empty()) {
        rule.set("remedy", &gnd_core::words::shortened(comment, 1999));
    }
    Ok(rule)
}
