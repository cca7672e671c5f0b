//! Counts the tokens that a model has never seen.

use super::reader::{Sink, TokenReader};
use super::{Documents, Model, Vocabulary};
use crate::Result;
use crate::base::parallel::Runtime;

struct UnknownCounts<'a> {
    vocabulary: &'a Vocabulary,
    unknown: u64,
    tokens: u64,
}

impl Sink for UnknownCounts<'_> {
    fn vocabulary(&self) -> &Vocabulary {
        self.vocabulary
    }

    fn wants_unknown(&self) -> bool {
        false
    }

    fn unknown(&mut self, _: &[u8]) -> u32 {
        Vocabulary::UNKNOWN
    }

    fn take(&mut self, tokens: &mut [u32]) {
        self.unknown += tokens.iter().filter(|&&token| token == Vocabulary::UNKNOWN).count() as u64;
        self.tokens += tokens.len() as u64;
    }
}

impl Model {
    /// How many of the documents' tokens are unknown, and how many there are in all.
    pub fn count_unknown(&self, runtime: &Runtime, documents: &Documents) -> Result<(u64, u64)> {
        self.vocabulary.check_kind(documents.are_ids())?;
        let empty = || UnknownCounts { vocabulary: &self.vocabulary, unknown: 0, tokens: 0 };
        let threads = runtime.fold(
            documents.tasks(runtime.simd).into_iter(),
            || (TokenReader::new(runtime, &self.tokenizer, documents), empty()),
            |(reader, tally), mut rows| rows.try_for_each(|row| reader.read(row, tally)),
        )?;
        Ok(threads.iter().fold((0, 0), |sum, (_, own)| (sum.0 + own.unknown, sum.1 + own.tokens)))
    }
}
