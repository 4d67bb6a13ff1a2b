//! Runs the examples of the README and of `docs/`.
//!
//! A `console` block holds commands and what they print; a line `...` stands for any lines. A block whose
//! first line is a comment that names a file, such as `# model.yaml`, is written to that file.

use std::path::Path;

use verdict::Verdict;

use crate::project::{Project, checkout, files_under};

const FROM_A_CHECKOUT: &str = "cargo run -q -p gnd -- ";

/// Runs one page in a folder that holds the examples, and returns what was wrong with each command, if anything.
fn run_page(page: &Path) -> Vec<Option<String>> {
    let mut project =
        files_under(&checkout().join("examples")).iter().fold(Project::empty(), |project, file| {
            project
                .with(file.strip_prefix(checkout()).unwrap().to_str().unwrap(), std::fs::read(file).unwrap())
        });
    let text = std::fs::read_to_string(page).unwrap().replace("\r\n", "\n");
    let (mut commands, mut folder, mut exit) = (Vec::new(), String::new(), None);
    for (language, block) in text.split("```").skip(1).step_by(2).map(|block| block.split_once('\n').unwrap())
    {
        let first_line = block.lines().next().unwrap_or_default();
        if let Some(name) =
            first_line.strip_prefix("# ").filter(|name| name.contains('.') && !name.contains(' '))
        {
            project = project.with(&format!("{folder}{name}"), block);
        }
        for step in format!("\n{block}").split("\n$ ").skip(1).filter(|_| language == "console") {
            let (command, expected) = step.split_once('\n').unwrap_or((step, ""));
            let printed = if let Some(into) = command.strip_prefix("cd ") {
                folder = format!("{folder}{into}/");
                String::new()
            } else if command == "echo $?" {
                exit.take().unwrap()
            } else {
                let (command, saved_as) =
                    command.split_once(" > ").map_or((command, None), |(run, file)| (run, Some(file)));
                let arguments =
                    command.strip_prefix("gnd ").or(command.strip_prefix(FROM_A_CHECKOUT)).unwrap();
                let mut output =
                    project.command(arguments).current_dir(project.path().join(&folder)).output().unwrap();
                if let Some(file) = saved_as {
                    project = project.with(&format!("{folder}{file}"), std::mem::take(&mut output.stdout));
                }
                exit = output.status.code().map(|code| code.to_string());
                String::from_utf8([output.stderr, output.stdout].concat()).unwrap()
            };
            let [expected_lines, printed_lines] =
                [expected, &printed].map(|text| text.lines().map(str::trim_end).collect::<Vec<_>>());
            let mismatch = || format!("{}: `{command}` printed {printed:?}. ", page.display());
            commands.push((!matches(&expected_lines, &printed_lines)).then(mismatch));
        }
    }
    commands
}

fn matches(expected: &[&str], printed: &[&str]) -> bool {
    match expected.split_first() {
        None => printed.is_empty(),
        Some((line, rest)) if line.trim() == "..." => {
            (0..=printed.len()).any(|skipped| matches(rest, &printed[skipped..]))
        }
        Some((line, rest)) => printed.first() == Some(line) && matches(rest, &printed[1..]),
    }
}

#[verdict::test]
fn the_examples_print_what_they_show(v: &Verdict) {
    let mut manual = files_under(&checkout().join("docs"));
    manual.retain(|file| file.extension().is_some_and(|extension| extension == "md"));
    for (name, pages) in [("README", vec![checkout().join("README.md")]), ("manual", manual)] {
        let commands: Vec<Option<String>> = pages.iter().flat_map(|page| run_page(page)).collect();
        let mismatches = || commands.iter().flatten().cloned().collect::<String>();
        v.detail(mismatches)
            .p_all(format!("each command of the {name} does"), &commands, |mismatch| mismatch.is_none());
    }
}
