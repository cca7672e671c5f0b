//! Decompresses a stream, and names the binary formats that are not text.

use std::io::{self, ErrorKind, Read};

use flate2::read::MultiGzDecoder;

use super::chunks::{Damage, Input};
use super::head::Head;
use crate::{Error, Result, refuse};

/// Downloads are sometimes compressed again. The limit stops a file that unpacks to itself.
const MOST_LAYERS: usize = 3;

pub fn unpack(mut head: Head) -> Result<Head> {
    let name = head.name;
    for _ in 0..MOST_LAYERS {
        head = match head.bytes[..] {
            [0x1f, 0x8b, ..] => head.through(|input| {
                Ok(Box::new(Unpacker("gzip", MultiGzDecoder::new(Packed(input)))))
            })?,
            // A frame, or the skippable one that parallel compressors start with.
            [0x28, 0xb5, 0x2f, 0xfd, ..] | [0x50..=0x5f, 0x2a, 0x4d, 0x18, ..] => {
                head.through(|input| match zstd::Decoder::new(Packed(input)) {
                    Ok(decoder) => Ok(Box::new(Unpacker("zstd", decoder))),
                    Err(source) => Err(Error::Io { path: name.into(), source }),
                })?
            }
            _ => break,
        };
    }
    if let Some((kind, remedy)) = binary_format(&head.bytes) {
        refuse!("{name} is {kind}; {remedy}");
    }
    Ok(head)
}

/// What the bytes are, and what to do about it. Signatures that could be text are checked further.
fn binary_format(bytes: &[u8]) -> Option<(&'static str, &'static str)> {
    const UNPACK: &str = "unpack it first, or compress it with gzip or zstd";
    const EXPORT: &str = "save the table as CSV, JSON Lines or Parquet";
    Some(match bytes {
        [b'B', b'Z', b'h', b'1'..=b'9', b'1', b'A', b'Y', b'&', ..] => ("a bz2 file", UNPACK),
        [0xfd, b'7', b'z', b'X', b'Z', ..] => ("an xz file", UNPACK),
        [0x04, 0x22, 0x4d, 0x18, ..] => ("an lz4 file", UNPACK),
        [b'7', b'z', 0xbc, 0xaf, ..] => ("a 7z archive", UNPACK),
        [b'P', b'K', 3, 4, ..] | [b'P', b'K', 5, 6, ..] => {
            ("a zip archive", "unpack it first or, if it is a workbook, name it *.xlsx")
        }
        [0x80, 2..=5, ..] => ("a pickle, which could run code if it were loaded", EXPORT),
        [b'P', b'A', b'R', b'1', 0x15, ..] => {
            ("Parquet", "give it as an uncompressed file named *.parquet, not through a pipe")
        }
        [b'A', b'R', b'R', b'O', b'W', b'1', 0, ..] | [0xff, 0xff, 0xff, 0xff, ..] => {
            ("Arrow IPC", "give it as an uncompressed file named *.arrow, not through a pipe")
        }
        [0x93, b'N', b'U', b'M', b'P', b'Y', ..] => {
            ("a NumPy array", "give it as an uncompressed file named *.npy, not through a pipe")
        }
        [0xd0, 0xcf, 0x11, 0xe0, ..] => ("an old Excel workbook", "save it as .xlsx or CSV"),
        [0x89, b'H', b'D', b'F', ..] => ("an HDF5 file", EXPORT),
        _ if bytes.starts_with(b"SQLite format 3\0") => ("an SQLite database", EXPORT),
        _ if bytes.get(257..262) == Some(b"ustar") && bytes[256] == 0 => {
            ("a tar archive", "unpack it first")
        }
        _ => return None,
    })
}

/// A failure to read the packed bytes, on its way through a decoder that is not to blame.
#[derive(Debug, thiserror::Error)]
#[error(transparent)]
struct Unread(io::Error);

struct Packed(Input);

impl Read for Packed {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        self.0.read(out).map_err(|error| io::Error::new(error.kind(), Unread(error)))
    }
}

/// A format's name and its decoder.
struct Unpacker<R>(&'static str, R);

impl<R: Read> Read for Unpacker<R> {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        let Self(format, decoder) = self;
        decoder.read(out).map_err(|error| match error.downcast() {
            Ok(Unread(error)) => error,
            Err(error) => {
                let state = match error.kind() {
                    ErrorKind::UnexpectedEof => "cut off".into(),
                    _ => format!("corrupt ({error})"),
                };
                Damage(format!("the {format} data is {state}; copy or write the file again")).into()
            }
        })
    }
}
