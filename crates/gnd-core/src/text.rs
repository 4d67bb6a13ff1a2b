//! Text from bytes. A byte order mark is dropped, and may say that they are UTF-16.

use std::borrow::Cow;

/// What is not valid becomes U+FFFD.
pub fn lossy_text(bytes: &[u8]) -> Cow<'_, str> {
    encoding_rs::UTF_8.decode(bytes).0
}

/// The text and, if some of it is not valid, where in it the first such character stands.
pub fn checked_text(bytes: &[u8]) -> (Cow<'_, str>, Option<usize>) {
    let (text, _, is_malformed) = encoding_rs::UTF_8.decode(bytes);
    let fault = is_malformed.then(|| text.find(char::REPLACEMENT_CHARACTER).unwrap_or(0));
    (text, fault)
}
