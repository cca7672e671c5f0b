//! How counts by slice are saved: options, systems, three flags, groups, and each slice's value, rows and counts.

use super::{GroupNames, Kept, Layout, PerSlice, Slice, SlicedState, Spec, State};
use crate::prelude::*;
use crate::store::{Reader, seal, unseal};
use crate::tally::{Part, Tally};

impl<S: Spec> SlicedState<S> {
    pub fn to_bytes(&self, runtime: &Runtime) -> Result<Vec<u8>> {
        let (slices, mut outcome) = (self.slices(runtime)?, Ok(()));
        let bytes = seal(S::CONTENT, None, |out| {
            self.spec.write(out);
            out.number(self.is_comparison);
            out.list(&self.names, |out, name| out.text(name));
            let Layout { weighted, grouped, sliced, .. } = self.layout();
            [weighted, grouped, sliced].into_iter().for_each(|flag| out.number(flag));
            self.group_names().write(out);
            out.number(slices.len() as u64);
            outcome = slices.iter().try_for_each(|(value, rows, counts)| {
                out.label(value);
                out.number(*rows);
                counts.write(runtime, out)
            });
        });
        outcome.map(|()| bytes)
    }

    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        let (content, _, mut input) = unseal(bytes)?;
        Reader::require(content == S::CONTENT)?;
        let (blank, is_comparison) = (Self::new(S::read(&mut input)?), input.flag()?);
        let named = blank.naming(input.list(|input| input.text().map(String::from))?)?;
        let (weighted, grouped, sliced) = (input.flag()?, input.flag()?, input.flag()?);
        let layout = Layout { weighted, grouped, sliced, ..named.layout() };
        let names = GroupNames::read(&mut input)?;
        let slices = input.list(|input| {
            let (value, rows) = (input.label()?, input.number()?);
            Reader::require(rows > 0 && (sliced || value == Label::Missing))?;
            Ok((value, rows, blank.spec.read_counts(input, Layout { rows, ..layout })?.into()))
        })?;
        input.finish()?;
        Tally::checked_rows(slices.iter().map(|slice| slice.1))?;
        slices
            .windows(2)
            .try_for_each(|two: &[Slice<S::Counts>]| two[0].2.check_fits(&two[1].2))?;
        // A comparison has names from its first rows on, and one system never has.
        let has_names = !named.names.is_empty();
        Reader::require(has_names == is_comparison || is_comparison && slices.is_empty())?;
        Reader::require(slices.is_sorted_by(|a, b| a.0 < b.0))?;
        Ok(State { is_comparison, ..named.holding(PerSlice::new(layout, slices, names)) })
    }
}
