//! Recognises the binary formats by their first bytes.

pub struct Signature {
    /// The format's name as an option, if it can be read when it is not compressed.
    pub format: Option<&'static str>,
    pub what: &'static str,
    /// What to do if it turns up where text was expected.
    pub remedy: &'static str,
}

impl Signature {
    /// Enough bytes to tell every format that can be read.
    pub const LENGTH: usize = 8;

    /// Where text could start with a format's magic number, more of its header is checked.
    pub fn of(bytes: &[u8]) -> Option<Self> {
        const UNPACK: &str = "unpack it first";
        const REPACK: &str = "unpack it first, or compress it with gzip or zstd";
        const EXPORT: &str = "save the table as CSV, JSON Lines or Parquet";
        let (format, what, remedy) = match bytes {
            [b'P', b'A', b'R', b'1', 0x15, ..] => (Some("parquet"), "Parquet", UNPACK),
            [b'A', b'R', b'R', b'O', b'W', b'1', 0, ..] | [0xff, 0xff, 0xff, 0xff, ..] => {
                (Some("arrow"), "Arrow IPC", UNPACK)
            }
            [b'F', b'E', b'A', b'1', 0, ..] => (Some("arrow"), "Feather", UNPACK),
            [0x93, b'N', b'U', b'M', b'P', b'Y', ..] => (Some("npy"), "a NumPy array", UNPACK),
            [b'P', b'K', 3, 4, ..] => (Some("xlsx"), "a zip archive or a workbook", UNPACK),
            [b'P', b'K', 5, 6, ..] => (None, "an empty zip archive", EXPORT),
            [b'B', b'Z', b'h', b'1'..=b'9', b'1', b'A', b'Y', b'&', ..] => {
                (None, "a bz2 file", REPACK)
            }
            [0xfd, b'7', b'z', b'X', b'Z', ..] => (None, "an xz file", REPACK),
            [0x04, 0x22, 0x4d, 0x18, ..] => (None, "an lz4 file", REPACK),
            [b'7', b'z', 0xbc, 0xaf, ..] => (None, "a 7z archive", REPACK),
            [0x80, 2..=5, ..] => (None, "a pickle, which could run code if it were loaded", EXPORT),
            [0xd0, 0xcf, 0x11, 0xe0, ..] => {
                (None, "an old or encrypted Excel workbook", "save it as .xlsx or CSV")
            }
            [b'R', b'D', b'X' | b'A', b'2' | b'3', b'\n', ..]
            | [b'X', b'\n', 0, 0, 0, 2 | 3, ..] => {
                (None, "an R data file", "save the table with write.csv")
            }
            [0x89, b'H', b'D', b'F', ..] => (None, "an HDF5 file", EXPORT),
            _ if bytes.starts_with(b"SQLite format 3\0") => (None, "an SQLite database", EXPORT),
            _ if bytes.get(256..262) == Some(b"\0ustar") => (None, "a tar archive", UNPACK),
            _ => return None,
        };
        Some(Self { format, what, remedy })
    }
}
