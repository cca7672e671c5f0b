//! How the rules for labels are saved.

use super::{Reader, Writer};
use crate::labels::{MissingRule, Rules, UnknownRule};
use crate::prelude::*;

impl Rules {
    pub fn write(&self, out: &mut Writer) {
        out.list(&self.labels, |out, labels| out.labels(labels));
        out.list(&self.label_map, |out, (old, new)| {
            [old, new].into_iter().for_each(|l| out.label(l))
        });
        out.number(self.fold_case);
        out.labels(&self.ignore_true);
        out.number(self.missing as u8);
        out.number(self.unknown as u8);
    }

    pub fn read(input: &mut Reader) -> Result<Self> {
        Ok(Self {
            labels: input.option(Reader::labels)?,
            label_map: input.list(|input| Ok((input.label()?, input.label()?)))?,
            fold_case: input.flag()?,
            ignore_true: input.labels()?,
            missing: MissingRule::ALL[input.index(3)?].1,
            unknown: [UnknownRule::Auto, UnknownRule::Wrong][input.index(2)?],
        })
    }
}
