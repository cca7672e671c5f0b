//! How the lines of one CoNLL file are split into fields.

use std::collections::BTreeMap;

use super::DOCSTART;
use crate::base::error::counted;
use crate::io::delimited::MOST_FIELDS;
use crate::io::stream::chunks::BOM;
use crate::prelude::*;

/// The start and the end of each field in its line.
pub type Fields = Vec<[u32; 2]>;

/// Whether text is `O`, or a type after the prefix of some scheme.
pub fn is_tag(text: &[u8]) -> bool {
    matches!(text, b"O" | [b'B' | b'I' | b'M' | b'E' | b'S' | b'L' | b'U', b'-', _, ..])
}

pub fn starts_document(line: &[u8]) -> bool {
    let line = line.strip_prefix(BOM).unwrap_or(line).trim_ascii_start();
    let rest = line.strip_prefix(DOCSTART.as_bytes());
    rest.is_some_and(|rest| rest.first().is_none_or(u8::is_ascii_whitespace))
}

/// The columns of CoNLL-U. The first numbers the tokens within each sentence, and so is no id.
pub const UNIVERSAL: [&str; 10] =
    ["", "form", "lemma", "upos", "xpos", "feats", "head", "deprel", "deps", "misc"];

/// Whether text is CoNLL-U: it is named so or starts with a comment, and its first token fits.
pub fn is_universal(name: &str, head: &[u8]) -> bool {
    let head = head.strip_prefix(BOM).unwrap_or(head);
    let mut lines = head.split(|&byte| byte == b'\n');
    let fits = |line: &[u8]| {
        line.starts_with(b"1") && line.split(|&byte| byte == b'\t').count() == UNIVERSAL.len()
    };
    name.to_ascii_lowercase().split('.').skip(1).any(|suffix| suffix == "conllu")
        || head.starts_with(b"# ") && lines.find(|line| !line.starts_with(b"#")).is_some_and(fits)
}

pub fn is_blank(line: &[u8]) -> bool {
    line.iter().all(u8::is_ascii_whitespace)
}

pub fn has_token(line: &[u8]) -> bool {
    !is_blank(line) && !starts_document(line)
}

pub fn field(line: &[u8], [start, end]: [u32; 2]) -> &[u8] {
    &line[start as usize..end as usize]
}

#[derive(Clone, Copy)]
pub struct ConllLayout {
    pub width: usize,
    /// Whether a line that has a tab is split at tabs only, so that any field may hold spaces.
    by_tabs: bool,
    /// How many fields at the end of every line are tags.
    tags: usize,
    is_universal: bool,
}

impl ConllLayout {
    pub const UNIVERSAL: Self =
        Self { width: UNIVERSAL.len(), by_tabs: true, tags: 0, is_universal: true };

    /// Whether it is one of CoNLL-U's comments, ranges such as `1-2` or empty nodes such as `8.1`.
    pub fn skips(&self, line: &[u8]) -> bool {
        self.is_universal
            && matches!(line.iter().find(|byte| !byte.is_ascii_digit()), Some(b'#' | b'-' | b'.'))
    }

    /// The layout of most of `lines`, each of which has a token.
    pub fn of(lines: &[&[u8]]) -> Self {
        let mut lines = lines.to_vec();
        // Comments are refused later, and must not outvote the tokens.
        if !lines.iter().all(|line| line.starts_with(b"# ")) {
            lines.retain(|line| !line.starts_with(b"# "));
        }
        let has_space =
            |line: &[u8]| line.split(|&b| b == b'\t').any(|cell| cell.trim_ascii().contains(&b' '));
        let by_tabs = 2 * lines.iter().filter(|line| has_space(line)).count() <= lines.len();
        // For each width, how many lines have it, and the fewest tags that one of them ends in.
        let (mut widths, mut fields) = (BTreeMap::new(), Fields::new());
        for line in lines {
            split(line, by_tabs && line.contains(&b'\t'), &mut fields);
            let (count, tags) = widths.entry(fields.len()).or_insert((0, usize::MAX));
            (*count, *tags) = (*count + 1, last_tags(line, &fields).min(*tags));
        }
        let commonest = widths.into_iter().max_by_key(|&(width, (count, _))| (count, width));
        let (width, (_, tags)) = commonest.unwrap_or((1, (0, 0)));
        Self { width, by_tabs, tags, is_universal: false }
    }

    /// Leaves one entry in `fields` for each column of a line that has a token.
    ///
    /// The token may hold spaces, or be blank before a tab. Such a line must end in as many tags
    /// as the others, or it could be one that lost or gained a tag.
    pub fn read(&self, line: &[u8], fields: &mut Fields) -> Result<(), Message> {
        let at_tabs = self.by_tabs && line.contains(&b'\t');
        split(line, at_tabs, fields);
        let (found, width) = (fields.len(), self.width);
        if line.starts_with(b"# ") && self.is_comment(line) {
            return Err(message!(
                "the line is a comment, which CoNLL columns cannot have";
                "remove the comments, and keep the tag as the last column"
            ));
        } else if found > MOST_FIELDS {
            return Err(message!(
                "the line has over a million fields"; "write each token on a line of its own"
            ));
        } else if found == width {
            return Ok(());
        }
        if at_tabs && found + 1 == width && line[..fields[0][0] as usize].contains(&b'\t') {
            fields.insert(0, [0, 0]);
            if self.tags > 0 && last_tags(line, fields) == self.tags {
                return Ok(());
            }
        } else if !at_tabs
            && found > width
            && width > 1
            && (self.tags == 0 || last_tags(line, fields) == self.tags)
        {
            fields[0][1] = fields[found - width][1];
            fields.drain(1..=found - width);
            return Ok(());
        }
        Err(message!(
            "the line has {} but others have {width}", counted(found as u64, "field");
            "give every token the same columns, or check whether the file was cut off. If it is \
             not CoNLL, give {INPUT_FORMAT}"
        ))
    }

    /// Whether a line that starts with `#` and a space is no line of the token `#`.
    fn is_comment(&self, line: &[u8]) -> bool {
        let words = || line.split(u8::is_ascii_whitespace).filter(|word| !word.is_empty());
        words().nth(2) == Some(b"=") || words().count() > self.width
    }
}

fn split(line: &[u8], at_tabs: bool, fields: &mut Fields) {
    let mut next = 0;
    let parts = line.split(|&byte| byte == b'\t' || byte == b' ' && !at_tabs).map(|part| {
        let start = next + part.len() - part.trim_ascii_start().len();
        next += part.len() + 1;
        [start as u32, (start + part.trim_ascii().len()) as u32]
    });
    fields.clear();
    fields.extend(parts.filter(|[start, end]| start < end).take(MOST_FIELDS + 1));
}

/// How many fields at the end of a line are tags. The first is never counted.
fn last_tags(line: &[u8], fields: &Fields) -> usize {
    fields.iter().skip(1).rev().take_while(|&&span| is_tag(field(line, span))).count()
}
