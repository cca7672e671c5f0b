//! Decompresses a stream, and refuses it if it is not text.

use std::io::{self, BufRead, BufReader, ErrorKind, Read};

use flate2::bufread::GzDecoder;

use super::chunks::{ByteStream, StreamFault};
use super::lookahead::{Lookahead, SAMPLE};
use super::signature::Signature;
use crate::prelude::*;

/// Downloads are sometimes compressed again. The limit stops a file that unpacks to itself.
const MOST_LAYERS: usize = 3;

pub fn unpack(mut stream: Lookahead) -> Result<Lookahead> {
    let name = stream.name;
    for _ in 0..MOST_LAYERS {
        stream = match stream.bytes[..] {
            [0x1f, 0x8b, ..] => stream.through(|input| {
                let first = GzDecoder::new(BufReader::with_capacity(SAMPLE, Packed(input)));
                Ok(Box::new(Unpacker("gzip", Members(Some(first)))))
            })?,
            // Zstandard data starts with a frame. Parallel compressors write a skippable one first.
            [0x28, 0xb5, 0x2f, 0xfd, ..] | [0x50..=0x5f, 0x2a, 0x4d, 0x18, ..] => {
                stream.through(|input| match zstd_decoder(Packed(input)) {
                    Ok(decoder) => Ok(Box::new(Unpacker("zstd", decoder))),
                    Err(source) => Err(Error::Io { path: name.into(), source }),
                })?
            }
            _ => break,
        };
    }
    if let Some(Signature { what, remedy, .. }) = Signature::of(&stream.bytes) {
        refuse!("{name} is {what}"; "{remedy}");
    }
    Ok(stream)
}

/// Accepts the largest window that `zstd --long` writes, which a decoder refuses unless told.
fn zstd_decoder(input: Packed) -> io::Result<impl Read> {
    let mut decoder = zstd::Decoder::new(input)?;
    decoder.window_log_max(if usize::BITS == 64 { 31 } else { 30 })?;
    Ok(decoder)
}

/// The members of a gzip file, one after another. Zeros after a member are padding.
struct Members(Option<GzDecoder<BufReader<Packed>>>);

impl Read for Members {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        while let Some(member) = &mut self.0 {
            let count = member.read(out)?;
            if count > 0 || out.is_empty() {
                return Ok(count);
            }
            let rest = member.get_mut().fill_buf()?;
            match rest.iter().take_while(|&&byte| byte == 0).count() {
                0 if rest.is_empty() => self.0 = None,
                0 => self.0 = self.0.take().map(|member| GzDecoder::new(member.into_inner())),
                zeros => member.get_mut().consume(zeros),
            }
        }
        Ok(0)
    }
}

/// Marks a failure to read the compressed bytes, so that it is not reported as damaged data.
#[derive(Debug, thiserror::Error)]
#[error(transparent)]
struct Unread(io::Error);

struct Packed(ByteStream);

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
                StreamFault(
                    message!("the {format} data is {state}"; "copy or write the file again"),
                )
                .into()
            }
        })
    }
}
