//! How a text file may be compressed.

use std::io::Read;

use flate2::read::MultiGzDecoder;
use gnd_core::ErrorCode;
use gnd_facts::SourceError;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Compression {
    Gzip,
    Zstd,
}

impl Compression {
    pub(super) fn of_start(start: &[u8]) -> Option<Self> {
        match start {
            [0x1F, 0x8B, ..] => Some(Self::Gzip),
            // The second is a frame to skip, with which `pzstd` starts.
            [0x28, 0xB5, 0x2F, 0xFD, ..] | [0x50..=0x5F, 0x2A, 0x4D, 0x18, ..] => Some(Self::Zstd),
            _ => None,
        }
    }

    pub(super) fn name(self) -> &'static str {
        ["gzip", "zstd"][self as usize]
    }

    pub(super) fn decoder<'a>(
        self,
        stored: impl Read + Send + 'a,
    ) -> Result<Box<dyn Read + Send + 'a>, SourceError> {
        Ok(match self {
            Self::Gzip => Box::new(MultiGzDecoder::new(stored)),
            Self::Zstd => Box::new(zstd::Decoder::new(stored).map_err(|error| self.damaged(&error))?),
        })
    }

    pub(super) fn damaged(self, error: &std::io::Error) -> SourceError {
        let message = format!("the {} file is truncated or damaged: {error}", self.name());
        SourceError::new(ErrorCode::FactsDamaged, message, "copy or export it again")
    }
}
