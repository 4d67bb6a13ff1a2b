//! Reads facts into tables. Internal to `gnd`: nothing here is a stable interface.

pub mod code;
mod digest;
pub mod store;
pub mod tables;

/// Where each line ends: in LF, CRLF or CR.
pub fn line_end_offsets(bytes: &[u8]) -> impl Iterator<Item = usize> {
    memchr::memchr2_iter(b'\n', b'\r', bytes)
        .filter(|&at| bytes[at] == b'\n' || bytes.get(at + 1) != Some(&b'\n'))
}
