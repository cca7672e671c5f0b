//! Turns the bytes of a file into UTF-8 text, in chunks of whole records.
//!
//! Decompression, transcoding and the rewriting of escaped quotes each wrap the stream before
//! them. Nothing here knows the format of a record.

pub(super) mod chunks;
pub(super) mod encoding;
pub(super) mod escapes;
pub(super) mod lookahead;
pub(super) mod signature;
pub(super) mod unpack;
