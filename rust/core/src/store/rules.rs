//! How the rules for labels are saved.

use super::{Reader, Writer};
use crate::labels::{MissingRule, Resolver, Rules, UnknownRule};
use crate::prelude::*;

impl Resolver {
    pub fn write(&self, out: &mut Writer) {
        let rules = &self.rules;
        out.list(&rules.labels, |out, labels| out.labels(labels));
        out.list(&rules.label_map, |out, (old, new)| {
            [old, new].into_iter().for_each(|l| out.label(l))
        });
        out.number(rules.fold_case);
        out.labels(&rules.ignore_true);
        out.number(rules.missing as u8);
        out.number(rules.unknown as u8);
        out.number(self.from_file);
    }

    pub fn read(input: &mut Reader) -> Result<Arc<Self>> {
        let rules = Rules {
            labels: input.option(Reader::labels)?,
            label_map: input.list(|input| Ok((input.label()?, input.label()?)))?,
            fold_case: input.flag()?,
            ignore_true: input.labels()?,
            missing: input.choice(MissingRule::ALL)?,
            unknown: input.choice(UnknownRule::ALL)?,
        };
        Self::new(rules, input.flag()?).map(Arc::new)
    }
}
