//! MDX: Markdown in which a paragraph that starts with `import` or `export` is a script.

use gnd_facts::SourceError;

use super::component::Framework;
use super::{File, ImportForm};
use crate::ImportKind;

/// A script that has blank lines is tried up to each of them, but only so often.
const MAX_PARAGRAPHS: usize = 200;

/// The run of backticks or tildes with which `line` opens or closes a block of code.
fn fence(line: &str) -> Option<&str> {
    let line =
        line.trim_start_matches(|c: char| c.is_whitespace() || c.is_ascii_digit() || ">-*+.".contains(c));
    let mark = line.chars().next().filter(|mark| "`~".contains(*mark))?;
    let after = line.trim_start_matches(mark);
    Some(&line[..line.len() - after.len()]).filter(|run| run.len() >= 3 && !after.contains('`'))
}

fn starts_a_script(line: &str) -> bool {
    let after = line.strip_prefix("import").or(line.strip_prefix("export"));
    after.is_some_and(|after| after.starts_with([' ', '{', '*', '"', '\'']))
}

fn blank_out(prose: &mut String, text: &str) {
    prose.extend(std::iter::repeat_n(' ', text.len()));
}

impl File<'_> {
    /// Unless it `is_strict`, a paragraph that does not parse is prose, and a `<script>` is read as in a component.
    pub(super) fn mdx(&mut self, is_strict: bool) -> Result<(), SourceError> {
        let text = self.text;
        // The file with only its prose left, which may hold expressions.
        let mut prose = String::with_capacity(text.len());
        blank_out(&mut prose, &text[..self.yaml_frontmatter()]);
        let mut open_fence: Option<&str> = None;
        let mut is_in_a_paragraph = false;
        // The end of a paragraph that is no script as a whole, and that of a comment.
        let mut prose_until = 0;
        let mut comment_until = 0;
        let mut is_unwrapped = false;
        while let Some(line) = text[prose.len()..].split_inclusive('\n').next() {
            let start = prose.len();
            let continues = std::mem::take(&mut is_in_a_paragraph);
            match (open_fence, fence(line)) {
                _ if start < comment_until => {}
                (None, _) if line.starts_with("{/*") && !line.contains("*/") => {
                    comment_until = text[start..].find("*/").map_or(text.len(), |length| start + length)
                }
                // Docusaurus reads what stands in such a block as if the block were not there.
                (None, Some(_)) if line.contains("mdx-code-block") || std::mem::take(&mut is_unwrapped) => {
                    is_unwrapped = line.contains("mdx-code-block")
                }
                (Some(opening), Some(run)) if run.starts_with(opening) && line.trim_end().ends_with(run) => {
                    open_fence = None
                }
                (Some(_), _) => {}
                (None, Some(run)) => open_fence = Some(run),
                (None, None)
                    if starts_a_script(line)
                        && let Some(end) =
                            self.paragraphs_of_script(start, continues || !is_strict, &mut prose_until)? =>
                {
                    blank_out(&mut prose, &text[start..end]);
                    continue;
                }
                (None, None) => {
                    is_in_a_paragraph = !line.trim().is_empty();
                    for (at, part) in line.split_inclusive('`').enumerate() {
                        if at.is_multiple_of(2) {
                            prose.push_str(&part.replace('`', " "))
                        } else {
                            blank_out(&mut prose, part)
                        }
                    }
                    continue;
                }
            }
            blank_out(&mut prose, line);
        }
        if !is_strict {
            return self.blocks(&prose, 0, Framework::Vue);
        }
        self.markup(&prose, 0..prose.len(), false);
        Ok(())
    }

    /// Returns where the script ends. One that `may_be_prose` is that unless it parses, up to its paragraph's end or as one line.
    fn paragraphs_of_script(
        &mut self,
        start: usize,
        may_be_prose: bool,
        prose_until: &mut usize,
    ) -> Result<Option<usize>, SourceError> {
        let rest = &self.text[start..];
        let ends_a_paragraph = |&at: &usize| {
            let next = rest[at..].lines().next();
            start < *prose_until || next.is_some_and(|line| line.trim().is_empty() || fence(line).is_some())
        };
        let ends =
            rest.match_indices('\n').map(|(at, _)| at + 1).filter(ends_a_paragraph).chain([rest.len()]);
        let mut last = 0;
        let mut failure = None;
        for end in ends.take(if may_be_prose { 1 } else { MAX_PARAGRAPHS }) {
            last = end;
            match self
                .script(&rest[..end], start, "mjs")
                .or_else(|error| self.script(&rest[..end], start, "tsx").map_err(|_| error))
            {
                Ok(()) => return Ok(Some(start + end)),
                Err(error) => failure = failure.or(Some(error)),
            }
        }
        *prose_until = (*prose_until).max(start + last);
        failure.filter(|_| !may_be_prose).map_or(Ok(None), Err)
    }

    /// Returns where it ends. Astro wraps a page in the component that its `layout` names.
    fn yaml_frontmatter(&mut self) -> usize {
        let lines = self.text.split_inclusive('\n');
        let is_a_fence = |line: &str| line.trim_end() == "---";
        let mut following = lines.clone().skip(1);
        let count = following.position(is_a_fence).filter(|_| lines.clone().next().is_some_and(is_a_fence));
        let mut end = 0;
        for line in lines.take(count.map_or(0, |count| count + 2)) {
            if let Some(layout) = line.strip_prefix("layout:").filter(|layout| layout.contains('/')) {
                self.add(layout.trim().trim_matches(['"', '\'']), ImportForm::Possible, ImportKind::Top, end);
            }
            end += line.len();
        }
        end
    }
}
