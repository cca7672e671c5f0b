//! Saved files. `docs/limits.md` describes the format.

mod rules;
mod text;
mod wire;

pub use text::{Learned, load_text_model};
pub use wire::{Reader, Writer};

use crate::prelude::*;

pub const MAGIC: &[u8; 8] = b"\x89HITMISS";
/// Raise it with any change of layout, and go on reading every earlier one.
const VERSION: u8 = 2;

crate::choices! {
    /// What a file holds. Its code counts from 1.
    pub enum Content {
        Matrix: "matrix",
        Comparison: "comparison",
        TokenCounts: "token_counts",
        LinearModel: "linear_model",
        /// A comparison that keeps joint rows, not a table for each pair.
        JointComparison: "joint_comparison",
        Values: "values",
        Probabilities: "probabilities",
        Multilabel: "multilabel",
        Spans: "spans",
    }
}

/// The same file, with the name of the one column that its slices were read from.
pub fn with_slice_column(bytes: &[u8], name: &str) -> Result<Vec<u8>> {
    let (content, _, body) = unseal(bytes)?;
    Ok(seal(content, Some(name), |out| out.0.extend(body.0)))
}

/// Wraps what `write` writes in the header and the checksum.
pub fn seal(content: Content, column: Option<&str>, write: impl FnOnce(&mut Writer)) -> Vec<u8> {
    let mut writer = Writer([&MAGIC[..], &[VERSION, content as u8 + 1]].concat());
    writer.list(column, Writer::text);
    write(&mut writer);
    let checksum = crc32fast::hash(&writer.0);
    writer.0.extend(checksum.to_le_bytes());
    writer.0
}

/// Checks the header and the checksum. The name is any that [`with_slice_column`] gave.
pub fn unseal(bytes: &[u8]) -> Result<(Content, Option<&str>, Reader<'_>)> {
    if !bytes.starts_with(MAGIC) {
        refuse!("this is not a file that hitmiss saved"; "give one that save() wrote");
    }
    let (sealed, checksum) = bytes.split_at(bytes.len() - 4);
    let intact = crc32fast::hash(sealed).to_le_bytes() == checksum;
    let (Some([version, content, body @ ..]), true) = (sealed.get(MAGIC.len()..), intact) else {
        return Err(wire::damaged());
    };
    let known = Content::ALL.get(usize::from(*content).wrapping_sub(1));
    let Some(&(_, content)) = known.filter(|_| (1..=VERSION).contains(version)) else {
        refuse!("the file has format version {version}, from a later hitmiss"; "upgrade to read it");
    };
    let mut body = Reader(body);
    let column = if *version > 1 { body.option(Reader::text)? } else { None };
    Ok((content, column, body))
}
