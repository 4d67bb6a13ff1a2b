//! Reference populations: fixed facts, in files beside the model, that own some fact types.

use gnd_core::words::quoted;
use gnd_core::{Diagnostic, Diagnostics, ErrorCode};
use gnd_document::{Filled, NonEmpty, Spanned, records};

use super::identifier::{Mentioned, check_distinct};
use super::vocabulary::Vocabulary;

records! {
    pub(super) struct ReferenceSyntax {
        id: Spanned<Filled<128>>,
        /// Relative to the model's folder, and inside it.
        path: Spanned<Filled<4096>>,
        /// Of the file's exact bytes, in lower-case hexadecimal.
        sha256: Mentioned,
        /// The fact types whose facts come from this file alone.
        fact_types: NonEmpty<Mentioned>,
    }
}

#[derive(Clone, Debug)]
pub struct Reference {
    pub id: String,
    pub path: String,
    pub sha256: String,
}

/// Marks each owned fact type with the position of its owner.
pub(super) fn declare(
    written: &[ReferenceSyntax],
    vocabulary: &mut Vocabulary,
    errors: &mut Diagnostics,
) -> Vec<Reference> {
    const CODE: ErrorCode = ErrorCode::ReferenceDeclaration;
    let ids: Vec<Mentioned> =
        written.iter().map(|it| Mentioned { value: it.id.0.clone(), span: it.id.span }).collect();
    check_distinct(&ids, CODE, "rename one", errors);
    let owned = written.iter().flat_map(|it| it.fact_types.iter());
    check_distinct(owned, CODE, "a fact type has one owner", errors);
    for (owner, ReferenceSyntax { path, sha256, fact_types, .. }) in written.iter().enumerate() {
        if path.0.contains(['\\', ':']) || path.0.split('/').any(|part| matches!(part, "" | "." | "..")) {
            let message = format!("{} is not a plain path inside the model's folder", quoted(&path.0));
            let error = Diagnostic::error(CODE, path.span, message);
            errors.push(error.help("write it as `folder/file.json`, without `.` or `..`"));
        }
        if sha256.len() != 64 || !sha256.bytes().all(|byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f')) {
            let error = Diagnostic::error(CODE, sha256.span, "this is no SHA-256 digest");
            errors.push(error.help("write the 64 lower-case digits that `sha256sum` prints"));
        }
        for name in fact_types.iter() {
            let Some(id) = vocabulary.fact_type(name, CODE, errors) else { continue };
            if vocabulary[id].is_computed {
                let message = "a derived fact type cannot be fixed";
                errors.push(Diagnostic::error(CODE, name.span, message).help("list only asserted ones"));
            }
            vocabulary.fact_types[id.0].owner = Some(owner);
        }
    }
    written
        .iter()
        .map(|it| Reference { id: it.id.0.clone(), path: it.path.0.clone(), sha256: it.sha256.to_string() })
        .collect()
}
