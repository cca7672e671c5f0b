//! Refuses text that was printed for people to read, and would be miscounted as a table.

use super::first_lines::FirstLines;
use super::search::Reading;
use crate::io::delimited::{Fault, Separator};
use crate::prelude::*;

pub fn check(sample: FirstLines, reading: &Reading, is_whole: bool) -> Result<(), Fault> {
    for (index, (at, line)) in sample.lines().take(30).enumerate() {
        let line = line.trim_ascii();
        let is_above_rows = index == 0 || at <= reading.rows.start;
        if is_above_rows
            && line.strip_prefix(b"```").is_some_and(|l| l.iter().all(u8::is_ascii_alphabetic))
        {
            let problem = message!("the table is inside a code fence"; "remove both lines of ```");
            return Err(Fault::new(at, problem));
        }
        let is_drawn = line.iter().all(|byte| b"-+|: ".contains(byte)) && line.contains(&b'-');
        if index < 3 && is_drawn && line.len() > 6 && line.iter().any(|byte| b"+|".contains(byte)) {
            let problem = message!(
                "the table is drawn with lines, as Markdown and Spark print it"; "save it as CSV"
            );
            return Err(Fault::new(at, problem));
        }
    }
    if let (Separator::Spaces, Some(_)) = (&reading.separator, &reading.names) {
        let width =
            |line| FirstLines::new(line, true).rows(&Separator::Spaces, None).concat().len();
        let is_aligned = |line: &[u8]| memchr::memmem::find(line, b"  ").is_some();
        if let Some((at, _)) =
            reading.rows.lines().find(|(_, line)| is_aligned(line) && width(line) < reading.width)
        {
            let problem = message!(
                "the row has fewer cells than the header, and a printout in columns lined up with \
                 spaces cannot show which is empty";
                "save the table as CSV"
            );
            return Err(Fault::new(at, problem));
        }
    }
    let text = sample.rest().trim_ascii();
    let opened =
        [&b"["[..], b"array([", b"tensor(["].into_iter().find_map(|s| text.strip_prefix(s));
    let is_one_list = opened.is_some_and(|items| {
        let end = memchr::memchr2(b'[', b']', items).map_or(&[][..], |at| &items[at..]);
        let closes_last = end.starts_with(b"]") && memchr::memchr2(b'\n', b'\r', end).is_none();
        closes_last && !end.contains(&b'[') && items.iter().any(|byte| b", ".contains(byte))
    });
    if is_whole && is_one_list {
        let problem = message!(
            "the file is one printed list"; "write one label on each line, or save the list as JSON"
        );
        return Err(Fault::new(sample.start, problem));
    }
    Ok(())
}
