//! The digest of a file's content, which is never shown or stored. It is BLAKE3, since on a processor without SHA
//! instructions SHA-256 takes longer than checking the file.

use std::io::{self, Read};

pub(crate) fn of_bytes(bytes: &[u8]) -> String {
    blake3::hash(bytes).to_string()
}

pub(crate) fn of_reader(reader: impl Read) -> io::Result<String> {
    Ok(blake3::Hasher::new().update_reader(reader)?.finalize().to_string())
}
