//! Turns text in any encoding into UTF-8. UTF-8 itself is checked later, and only where it is used.

use std::io::{BufRead, BufReader};

use encoding_rs::{DecoderResult, Encoding, UTF_8, UTF_16BE, UTF_16LE};

use super::chunks::{BOM, ByteStream, StreamFault, generated};
use super::lookahead::{Lookahead, SAMPLE};
use crate::base::options::ENCODING;
use crate::prelude::*;

/// What to tell someone whose text is not UTF-8.
pub fn remedy() -> String {
    format!("give the file's {ENCODING} (such as cp1252, shift_jis or cp949)")
}

/// A byte order mark outranks the encoding that was `given`, and is left out.
pub fn to_utf8<'a>(stream: Lookahead<'a>, given: Option<&str>) -> Result<Lookahead<'a>> {
    let name = stream.name;
    if matches!(stream.bytes[..], [0xff, 0xfe, 0, 0, ..] | [0, 0, 0xfe, 0xff, ..]) {
        refuse!("{name} is UTF-32 text"; "save it as UTF-8");
    }
    let apparent = utf16_without_mark(&stream.bytes);
    let given = given.map(|given| named(given, apparent)).transpose()?;
    let marked = Encoding::for_bom(&stream.bytes).map(|(encoding, _)| encoding);
    let mut stream = match marked.or(given).or(apparent).filter(|&encoding| encoding != UTF_8) {
        Some(encoding) => stream.through(|input| Ok(transcoded(input, encoding)))?,
        None => stream,
    };
    if stream.bytes.starts_with(BOM) {
        stream.skip(BOM.len());
    }
    // Scraped text holds a stray control character now and then, but not many.
    let start = &stream.bytes[..stream.bytes.len().min(1024)];
    if start.iter().filter(|&&byte| matches!(byte, 0 | 2..=8)).count() * 64 > start.len() {
        refuse!(
            "{name} is not text in a known encoding"; "save it as CSV in UTF-8, or {}", remedy()
        );
    }
    Ok(stream)
}

/// Line ends and delimiters are ASCII, so in UTF-16 zeros gather at even or at odd offsets.
fn utf16_without_mark(bytes: &[u8]) -> Option<&'static Encoding> {
    let (pairs, _) = bytes[..bytes.len().min(1024)].as_chunks::<2>();
    let zeros = |side: usize| pairs.iter().filter(|pair| pair[side] == 0).count();
    let gather = |side| zeros(side) > pairs.len() / 16 && zeros(side) > 4 * zeros(1 - side);
    [(1, UTF_16LE), (0, UTF_16BE)].into_iter().find(|&(side, _)| gather(side)).map(|found| found.1)
}

/// Knows the names of the web's standard, and those that Python's `codecs.lookup` gives instead.
fn named(name: &str, apparent: Option<&'static Encoding>) -> Result<&'static Encoding> {
    let dashed = name.trim().to_ascii_lowercase().replace(['_', ' '], "-");
    let joined = dashed.replace('-', "");
    let label = match joined.as_str() {
        "utf8sig" | "ascii" | "usascii" => "utf-8",
        "utf16" => return Ok(apparent.unwrap_or(UTF_16LE)),
        "utf16le" => "utf-16le",
        "utf16be" => "utf-16be",
        "iso885916" => "iso-8859-16",
        "iso2022jp" => "iso-2022-jp",
        "cp932" => "shift_jis",
        "cp949" => "euc-kr",
        "cp950" | "big5hkscs" => "big5",
        "cp874" => "windows-874",
        "macroman" => "macintosh",
        "maccyrillic" => "x-mac-cyrillic",
        _ => name,
    };
    let find = |label: &str| Encoding::for_label_no_replacement(label.as_bytes());
    match [label, &dashed, &joined].into_iter().find_map(find) {
        Some(encoding) => Ok(encoding),
        None => refuse!(
            "{} is not an encoding that can be read", quoted(name);
            "give {ENCODING} a name such as utf-8, utf-16, cp1252, latin-1, shift_jis, gbk or \
             cp949"
        ),
    }
}

/// Unlike the reader of encoding_rs_io, it fails on bad bytes and does not replace them.
fn transcoded(input: ByteStream, encoding: &'static Encoding) -> ByteStream {
    let mut input = BufReader::with_capacity(SAMPLE, input);
    let (mut decoder, mut is_malformed) = (encoding.new_decoder_without_bom_handling(), false);
    generated(move |out| {
        // The fault waits for the text before it to be read, so that its line is known.
        if is_malformed {
            return Err(StreamFault(message!(
            "the text is not valid {}", encoding.name();
            "give the right {ENCODING}, or check whether the file was cut off"
            ))
            .into());
        }
        let bytes = input.fill_buf()?;
        let is_last = bytes.is_empty();
        out.resize(SAMPLE, 0);
        let (result, read, written) =
            decoder.decode_to_utf8_without_replacement(bytes, out, is_last);
        input.consume(read);
        out.truncate(written);
        is_malformed = matches!(result, DecoderResult::Malformed(..));
        Ok(!is_last || result != DecoderResult::InputEmpty)
    })
}
