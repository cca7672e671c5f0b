//! Turns a document into the indexes of its tokens.

use super::cancel::CancelCheck;
use super::documents::{Document, bad_document};
use super::{Documents, Tokenizer, Vocabulary, Workspace};
use crate::labels::Key;
use crate::prelude::*;

/// Tokens are looked up this many at a time, so that their cache misses overlap.
const BATCH: usize = 128;
/// A document with more tokens than this comes in parts.
pub const PART: usize = CancelCheck::STRIDE;

/// Takes the tokens of a document.
pub trait Sink {
    fn vocabulary(&self) -> &Vocabulary;

    /// Whether unknown tokens matter. If not, each is simply [`Vocabulary::UNKNOWN`].
    fn wants_unknown(&self) -> bool {
        true
    }

    /// The index for a token that was not in the vocabulary when its batch was looked up.
    fn unknown(&mut self, token: &[u8]) -> u32;

    /// Takes some of the tokens, in an order that depends only on the document.
    fn take(&mut self, tokens: &mut [u32]);
}

/// Adds each unknown token to the vocabulary, and passes on the tokens with its size.
pub struct Learner<'a, F>(pub &'a mut Vocabulary, pub F);

impl<F: FnMut(&mut [u32], usize)> Sink for Learner<'_, F> {
    fn vocabulary(&self) -> &Vocabulary {
        self.0
    }

    fn unknown(&mut self, token: &[u8]) -> u32 {
        self.0.add(token)
    }

    fn take(&mut self, tokens: &mut [u32]) {
        self.1(tokens, self.0.len());
    }
}

/// The state with which one thread reads a batch of documents.
pub struct TokenReader<'a> {
    tokenizer: &'a Tokenizer,
    documents: &'a Documents<'a>,
    pub space: Workspace<'a>,
    pending: PendingTokens,
}

struct PendingTokens {
    /// Short tokens that have not been looked up. Their number is kept apart, in a register.
    keys: [Key<2>; BATCH],
    /// Indexes that the sink has not taken.
    tokens: Vec<u32>,
}

impl<'a> TokenReader<'a> {
    pub fn new(runtime: &'a Runtime, tokenizer: &'a Tokenizer, documents: &'a Documents) -> Self {
        let pending = PendingTokens { keys: [Key::of(&[]); BATCH], tokens: Vec::new() };
        Self { tokenizer, documents, space: Workspace::new(runtime), pending }
    }

    pub fn read(&mut self, row: usize, sink: &mut dyn Sink) -> Result<()> {
        let Self { tokenizer, documents, space, pending } = self;
        let mut held = 0;
        match documents.get(row, space.cancel.runtime.simd)? {
            Document::Text(text) => tokenizer.tokenize(
                &text,
                space,
                #[inline(always)]
                |window, len| held = pending.push(held, window, len, sink),
            )?,
            Document::Tokens(tokens) => {
                for token in tokens {
                    space.cancel.step(1)?;
                    held = pending.push(held, token.as_bytes(), token.len(), sink);
                }
            }
            Document::Ids(ids, span) => {
                pending.push_ids(ids, span, row, &mut space.cancel, sink)?
            }
        }
        pending.look_up(held, sink);
        pending.hand_over(1, sink);
        Ok(())
    }
}

impl PendingTokens {
    /// Adds `window[..len]` to the `held` keys, and returns how many there are then.
    #[inline(always)]
    fn push(&mut self, held: usize, window: &[u8], len: usize, sink: &mut dyn Sink) -> usize {
        if len >= size_of::<Key<2>>() {
            self.push_long(&window[..len], sink);
            return held;
        }
        self.keys[held % BATCH] = Key::leading(window, len);
        if held + 1 == BATCH {
            self.look_up(BATCH, sink);
        }
        (held + 1) % BATCH
    }

    #[cold]
    fn push_long(&mut self, token: &[u8], sink: &mut dyn Sink) {
        self.tokens.push(match sink.vocabulary().find(token) {
            Vocabulary::UNKNOWN if sink.wants_unknown() => sink.unknown(token),
            index => index,
        });
        self.hand_over(PART, sink);
    }

    #[inline(never)]
    fn look_up(&mut self, held: usize, sink: &mut dyn Sink) {
        let start = self.tokens.len();
        self.tokens.resize(start + held, 0);
        let found = &mut self.tokens[start..];
        sink.vocabulary().indexes.get_all(&self.keys[..held], Vocabulary::UNKNOWN, found);
        if sink.wants_unknown() {
            for (index, key) in found.iter_mut().zip(&self.keys) {
                if *index == Vocabulary::UNKNOWN {
                    *index = key.spelled(|token| sink.unknown(token));
                }
            }
        }
        self.hand_over(PART, sink);
    }

    fn push_ids(
        &mut self,
        ids: &Numbers,
        span: Range<usize>,
        row: usize,
        cancel: &mut CancelCheck,
        sink: &mut dyn Sink,
    ) -> Result<()> {
        let mut copies = [0; BATCH];
        for some in ranges(span, BATCH) {
            cancel.step(some.len())?;
            let (copies, start) = (&mut copies[..some.len()], self.tokens.len());
            ids.read_keys(some.start, copies, cancel.runtime.simd);
            if copies.iter().fold(0, |signs, &id| signs | id as i64) < 0 {
                let problem = message!("a token id is negative"; "remove the padding");
                return Err(bad_document(row, problem));
            }
            let vocabulary = sink.vocabulary();
            self.tokens.extend(copies.iter().map(|&id| vocabulary.find_id(id)));
            if sink.wants_unknown() {
                for (index, id) in self.tokens[start..].iter_mut().zip(copies) {
                    if *index == Vocabulary::UNKNOWN {
                        *index = sink.unknown(id.to_string().as_bytes());
                    }
                }
            }
            self.hand_over(PART, sink);
        }
        Ok(())
    }

    #[inline(always)]
    fn hand_over(&mut self, least: usize, sink: &mut dyn Sink) {
        if self.tokens.len() >= least {
            sink.take(&mut self.tokens);
            self.tokens.clear();
        }
    }
}
