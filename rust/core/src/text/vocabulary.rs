//! Finds the index of a token.

use std::ops::Deref;

use super::TokenList;
use super::cancel::CancelCheck;
use crate::labels::{Interner, Key};
use crate::prelude::*;

/// Ids below this are looked up in an array.
const SMALL_ID: u64 = 1 << 22;

/// A list of tokens, with the tables that search it.
pub struct Vocabulary {
    pub(crate) list: TokenList,
    pub(super) indexes: Interner<2>,
    /// The index of each id from 0 on, but for those that are too large for an array.
    pub(super) by_id: Vec<u32>,
    pub(super) has_large_ids: bool,
}

impl Deref for Vocabulary {
    type Target = TokenList;

    fn deref(&self) -> &TokenList {
        &self.list
    }
}

impl Vocabulary {
    pub const UNKNOWN: u32 = u32::MAX;

    pub fn holding(of_ids: Option<bool>) -> Self {
        let (indexes, by_id, has_large_ids) = Default::default();
        Self { list: TokenList::holding(of_ids), indexes, by_id, has_large_ids }
    }

    pub fn of(runtime: &Runtime, list: TokenList) -> Result<Self> {
        let (mut vocabulary, mut cancel) = (Self::holding(list.of_ids), CancelCheck::new(runtime));
        Self::check_room(list.len())?;
        vocabulary.indexes.reserve(list.len());
        for some in ranges(0..list.len(), 32) {
            cancel.step(some.len())?;
            some.clone().for_each(|index| vocabulary.indexes.prefetch(Key::of(list.token(index))));
            some.for_each(|index| vocabulary.enter(list.token(index), index as u32));
        }
        Ok(Self { list, ..vocabulary })
    }

    /// The token's index, or [`Self::UNKNOWN`].
    pub(super) fn find(&self, token: &[u8]) -> u32 {
        self.indexes.get(Key::of(token), token).unwrap_or(Self::UNKNOWN)
    }

    #[inline(always)]
    pub(super) fn find_id(&self, id: u64) -> u32 {
        match self.by_id.get(id as usize) {
            Some(&index) => index,
            None if id < SMALL_ID || !self.has_large_ids => Self::UNKNOWN,
            None => self.find(id.to_string().as_bytes()),
        }
    }

    /// The token's index, which is a new one if the token is.
    pub fn add(&mut self, token: &[u8]) -> u32 {
        let mut index = self.find(token);
        if index == Self::UNKNOWN {
            index = self.list.push(token);
            self.enter(token, index);
        }
        index
    }

    fn enter(&mut self, token: &[u8], index: u32) {
        self.indexes.insert(token, index);
        if self.of_ids != Some(true) {
            return;
        }
        match str::from_utf8(token).ok().and_then(|digits| digits.parse::<u64>().ok()) {
            Some(id @ ..SMALL_ID) => {
                self.by_id.resize(self.by_id.len().max(id as usize + 1), Self::UNKNOWN);
                self.by_id[id as usize] = index;
            }
            _ => self.has_large_ids = true,
        }
    }

    /// Fails unless there is memory for this many tokens, and for what is counted of each.
    pub(super) fn check_room(tokens: usize) -> Result<()> {
        memory::check_room::<[u8; 192]>(tokens)
    }

    /// Adds the tokens of `other`, and returns their indexes here.
    pub(super) fn absorb(&mut self, runtime: &Runtime, other: &TokenList) -> Result<Vec<u32>> {
        self.list.of_ids = self.of_ids.or(other.of_ids);
        let mut cancel = CancelCheck::new(runtime);
        Self::check_room(self.len() + other.len())?;
        other.tokens().map(|token| cancel.step(1).map(|()| self.add(token))).collect()
    }
}
