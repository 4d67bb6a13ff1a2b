//! Gives the Parquet decoder the parts of a file that it asks for, so that the whole is never in memory.

use std::fs::File;
use std::io::{BufReader, Read, Seek, SeekFrom};
use std::path::PathBuf;

use bytes::Bytes;
use parquet::errors::{ParquetError, Result};
use parquet::file::reader::{ChunkReader, Length};

use crate::store::Content;

#[derive(Clone)]
pub(super) enum Parts {
    /// It is opened for each part, since threads that share a handle share its position.
    OnDisk(PathBuf, u64),
    InMemory(Bytes),
}

impl Parts {
    pub(super) fn new(content: &Content) -> Self {
        match content {
            Content::OnDisk(path) => Self::OnDisk(path.clone(), content.size()),
            Content::InMemory(bytes) => Self::InMemory(Bytes::copy_from_slice(bytes)),
        }
    }
}

impl Length for Parts {
    fn len(&self) -> u64 {
        match self {
            Self::OnDisk(_, size) => *size,
            Self::InMemory(bytes) => bytes.len() as u64,
        }
    }
}

impl ChunkReader for Parts {
    type T = Box<dyn Read>;

    fn get_read(&self, start: u64) -> Result<Self::T> {
        Ok(match self {
            Self::OnDisk(path, _) => {
                let mut file = File::open(path)?;
                file.seek(SeekFrom::Start(start))?;
                Box::new(BufReader::new(file))
            }
            Self::InMemory(bytes) => Box::new(bytes.get_read(start)?),
        })
    }

    fn get_bytes(&self, start: u64, length: usize) -> Result<Bytes> {
        match self {
            Self::InMemory(bytes) => bytes.get_bytes(start, length),
            Self::OnDisk(_, size) if start.saturating_add(length as u64) > *size => {
                Err(ParquetError::EOF("a part lies past the end of the file".into()))
            }
            Self::OnDisk(..) => {
                let mut part = vec![0; length];
                self.get_read(start)?.read_exact(&mut part)?;
                Ok(part.into())
            }
        }
    }
}
