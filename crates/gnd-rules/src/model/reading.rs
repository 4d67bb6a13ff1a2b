//! Readings: sentences such as `{Module} imports {Module}`, from which messages are worded.

use gnd_core::Phrase;

#[derive(Debug)]
pub(super) struct Sentence {
    /// The words before each placeholder, then those after the last.
    words: Vec<String>,
    /// What stands between the braces of each placeholder.
    pub(super) placeholders: Vec<String>,
}

impl Sentence {
    /// A brace that opens or closes no placeholder is an ordinary character.
    pub(super) fn parse(text: &str) -> Self {
        let (mut words, mut placeholders, mut pending) = (Vec::new(), Vec::new(), String::new());
        for piece in text.split_inclusive('}') {
            match piece.strip_suffix('}').and_then(|piece| piece.rsplit_once('{')) {
                Some((before, placeholder)) if !placeholder.is_empty() => {
                    words.push(std::mem::take(&mut pending) + before);
                    placeholders.push(placeholder.to_owned());
                }
                _ => pending.push_str(piece),
            }
        }
        words.push(pending);
        Self { words, placeholders }
    }

    /// The sentence, with each role's place filled by `role`.
    pub(super) fn phrase(&self, role: impl Fn(usize) -> Phrase) -> Phrase {
        self.words.iter().enumerate().fold(Phrase::default(), |phrase, (at, words)| {
            let phrase = phrase.words(words);
            if at < self.placeholders.len() { phrase.then(role(at)) } else { phrase }
        })
    }
}

/// The type label of a `{Type:role}` placeholder, and its qualifier.
pub(super) fn split_placeholder(placeholder: &str) -> (&str, Option<&str>) {
    placeholder.split_once(':').map_or((placeholder, None), |(label, qualifier)| (label, Some(qualifier)))
}

/// Labels match whatever their case and separators: `EmailAddress` is `email_address`.
pub(super) fn normalized(label: &str) -> String {
    let letters = label.chars().filter(|c| c.is_alphanumeric());
    letters.flat_map(char::to_uppercase).flat_map(char::to_lowercase).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn stray_and_empty_braces_are_words() {
        let reading = Sentence::parse("} {A:x} has {} { {B}!");
        assert_eq!(reading.placeholders, ["A:x", "B"]);
        assert_eq!(reading.phrase(|role| Phrase::default().cell(role)).fill(|role| role), "} 0 has {} { 1!");
    }
}
