//! Cells and names that mean something to a format's reader stay text.

use pulldown_cmark::{Event, Options, Parser, Tag};
use serde_json::{Value as Json, json};
use verdict::Verdict;

use super::{FORMATS, parsed, results};
use crate::project::Project;

/// What every format must show as it is.
const SHOWN: [&str; 7] = ["=<script>x</script>", "]]>", "::error::", "%0A", "a|b", "![i](x)", "@all"];
const CONTROLS: &str = "\n::error::x\u{1b}[2J\u{7}\u{9b}\u{202e}\u{ffff}##[error]";

fn hostile() -> String {
    format!("{} {{0}} `*_{CONTROLS}", SHOWN.join(" "))
}

/// The text is a rule, its remedy, its facts, a column, a cell, a node and a layer. The file's name is as bad as one may be.
fn project() -> Project {
    let (text, file) =
        (hostile(), if cfg!(windows) { "=a%0A,b.json" } else { "::error::=a%0A,<b>|\u{1b}.json" });
    let (facts, layer) = (format!("::error::{text}"), "<script>|]]>");
    let rules = json!({
        "version": 1,
        "facts": { &facts: { "file": file, "edge": [text, "to"] } },
        "rules": {
            &text: { "in": facts, "unique": [text], "remedy": text },
            "loops": { "in": facts, "acyclic": true },
            "layers": { "in": facts, "layers": [layer, "low"] },
        },
    });
    let rows =
        json!([{ &text: text, "to": text }, { &text: text, "to": "x" }, { &text: "low", "to": layer }]);
    Project::empty()
        .with("gnd.yaml", rules.to_string().replace('\u{9b}', "\\u009b").replace('\u{ffff}', "\\uffff"))
        .with_json(file, &rows)
}

fn written(format: &str) -> String {
    let run = project().run(&format!("check --format {format}"));
    assert_eq!((run.exit, run.stderr.as_str()), (1, ""));
    run.stdout
}

fn shows_it(v: &Verdict, text: &str) {
    v.detail(|| text).p_all("each piece is shown as it is", SHOWN, |piece| text.contains(piece));
}

#[verdict::test]
fn no_format_holds_a_control(v: &Verdict) {
    // JSON has its own escapes, and must keep every character.
    v.p_none("none does", FORMATS.into_iter().filter(|&format| format != "json"), |format| {
        written(format).contains(['\u{1b}', '\u{7}', '\u{9b}', '\u{202e}', '\u{ffff}', '\r'])
    });
}

#[verdict::test]
fn text(v: &Verdict) {
    let text = written("text");
    shows_it(v, &text);
    v.p_none("no line commands a runner", text.lines(), |line| {
        line.trim_start().starts_with("::") || line.contains("##[")
    });
    let coloured = written("text --color always");
    assert_eq!(anstream::adapter::strip_str(&coloured).to_string(), text);
}

#[test]
fn json() {
    assert_eq!(project().json("check")["verdicts"][0]["offending_facts"][0][hostile()], hostile());
}

#[verdict::test]
fn sarif(v: &Verdict) {
    let result = &results(&project(), "")[0];
    let text = result["message"]["text"].as_str().unwrap();
    v.p("it holds no link and no placeholder", !text.contains("[i](") && text.contains("{{0}}"));
    shows_it(v, &text.replace("\\[", "[").replace("\\]", "]"));
    let uri = result["locations"][0]["physicalLocation"]["artifactLocation"]["uri"].as_str().unwrap();
    v.p("the path is encoded", uri.contains("%3Da%250A%2C") && !uri.contains([':', '<', '|']));
}

#[verdict::test]
fn junit(v: &Verdict) {
    let xml = written("junit");
    let xml = roxmltree::Document::parse(&xml).unwrap();
    let elements: Vec<_> = xml.descendants().filter(|node| node.is_element()).collect();
    assert_eq!(elements.len(), 2 + 3 * 2);
    shows_it(v, elements[2].attribute("name").unwrap());
    shows_it(v, elements[3].text().unwrap());
}

#[verdict::test]
fn github(v: &Verdict) {
    let text = written("github");
    let lines: Vec<&str> = text.lines().collect();
    assert_eq!((lines.len(), lines[4]), (5, "gnd: FAILED: 3 of 3 rules are broken."));
    let (properties, message) = lines[0].strip_prefix("::error ").unwrap().split_once("::").unwrap();
    let keys: Vec<&str> = properties.split(',').map(|property| property.split_once('=').unwrap().0).collect();
    assert_eq!(keys, ["file", "line", "title"]);
    let message = message.replace("%0A", "\n").replace("%25", "%");
    assert_eq!(message.lines().count(), 2);
    message.lines().for_each(|line| shows_it(v, line));
}

#[verdict::test]
fn gitlab(v: &Verdict) {
    let found = parsed(&project(), "check --format gitlab");
    ["description", "check_name"]
        .into_iter()
        .for_each(|field| shows_it(v, found[0][field].as_str().unwrap()));
}

#[verdict::test]
fn markdown(v: &Verdict) {
    let text = written("markdown");
    let events: Vec<Event<'_>> =
        Parser::new_ext(&text, Options::all() - Options::ENABLE_SMART_PUNCTUATION).collect();
    v.p_none("there is no markup but gnd's", &events, |event| match event {
        Event::Html(_) | Event::Start(Tag::Link { .. } | Tag::Image { .. } | Tag::Emphasis) => true,
        Event::InlineHtml(tag) => !["<code>", "</code>"].contains(&&**tag),
        _ => false,
    });
    // A cell that was split at `|` would lose its end.
    let cells = events.split(|event| *event == Event::Start(Tag::TableCell)).skip(1).map(|cell| {
        let cell = cell.iter().take_while(|event| !matches!(event, Event::End(_)));
        cell.map(|event| if let Event::Text(text) | Event::Code(text) = event { &text[..] } else { "" })
            .collect::<String>()
    });
    let cells: Vec<String> = cells.collect();
    [1, 3].into_iter().for_each(|at| shows_it(v, &cells[at]));
}

#[verdict::test]
fn html(v: &Verdict) {
    let page = written("html");
    assert_eq!([page.matches("<script").count(), page.matches("</script").count()], [2, 2]);
    assert!(!page.contains("]]>&") && !page.contains("<b>|"));
    let heading = page.split("<h2>").nth(2).unwrap();
    shows_it(v, &heading.replace("&lt;", "<").replace("&gt;", ">"));
    let rows = page.split_once(r#"id="rows">"#).unwrap().1.split_once("</script>").unwrap().0;
    shows_it(v, serde_json::from_str::<Json>(rows).unwrap()["rules"][0]["rows"][0][4][0].as_str().unwrap());
}

#[verdict::test]
fn csv(v: &Verdict) {
    let text = written("csv");
    let (mut cells, mut is_quoted) = (vec![String::new()], false);
    for c in text.trim_end().replace(",\"\"\"", ",\"”").chars() {
        match c {
            '"' => is_quoted = !is_quoted,
            ',' | '\n' if !is_quoted => cells.push(String::new()),
            c => cells.last_mut().unwrap().push(c),
        }
    }
    assert_eq!(cells.len(), 5 * 11);
    v.p_none("no cell starts a formula", &cells, |cell| cell.trim_start().starts_with(['=', '+', '-', '@']));
    shows_it(v, &cells[11 + 8]);
}
