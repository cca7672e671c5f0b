//! Gives each distinct token a dense index.

use crate::labels::{Interner, Key};
use crate::parallel::Runtime;
use crate::{Result, refuse};

/// Ids below this are looked up in an array.
const SMALL_ID: u64 = 1 << 22;

/// A token of `TokenIds` is held as its digits.
#[derive(Clone)]
pub struct Vocabulary {
    indexes: Interner<2>,
    bytes: Vec<u8>,
    bounds: Vec<usize>,
    by_id: Vec<u32>,
    has_large_ids: bool,
    /// Whether the tokens are ids, once that is known.
    pub of_ids: Option<bool>,
}

impl Default for Vocabulary {
    fn default() -> Self {
        let (indexes, bytes, by_id, has_large_ids, of_ids) = Default::default();
        Self { indexes, bytes, bounds: vec![0], by_id, has_large_ids, of_ids }
    }
}

impl Vocabulary {
    pub const UNKNOWN: u32 = u32::MAX;

    pub fn len(&self) -> usize {
        self.bounds.len() - 1
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    #[inline(always)]
    pub fn token(&self, index: usize) -> &[u8] {
        &self.bytes[self.bounds[index]..self.bounds[index + 1]]
    }

    pub fn tokens(&self) -> impl ExactSizeIterator<Item = &[u8]> {
        (0..self.len()).map(|index| self.token(index))
    }

    /// The index of `window[..len]`, or [`Self::UNKNOWN`].
    #[inline(always)]
    pub fn find(&self, window: &[u8], len: usize) -> u32 {
        self.indexes.get(Key::leading(window, len), &window[..len]).unwrap_or(Self::UNKNOWN)
    }

    /// Starts to load what [`Self::find_key`] will read, if the token is short enough for that.
    #[inline(always)]
    pub fn request(&self, window: &[u8], len: usize) -> Option<Key<2>> {
        let key = Some(Key::leading(window, len)).filter(Key::is_short)?;
        self.indexes.prefetch(key);
        Some(key)
    }

    #[inline(always)]
    pub fn find_key(&self, key: Key<2>) -> u32 {
        self.indexes.get(key, &[]).unwrap_or(Self::UNKNOWN)
    }

    #[inline(always)]
    pub fn find_id(&self, id: u64) -> u32 {
        match self.by_id.get(id as usize) {
            Some(&index) => index,
            None if id < SMALL_ID => Self::UNKNOWN,
            None => self.find_digits(id),
        }
    }

    /// The index of each id from 0 on, unless some ids are too large for an array.
    pub fn indexes_by_id(&self) -> Option<&[u32]> {
        (!self.has_large_ids).then_some(&self.by_id)
    }

    #[cold]
    fn find_digits(&self, id: u64) -> u32 {
        let digits = id.to_string();
        self.find(digits.as_bytes(), digits.len())
    }

    #[inline(always)]
    pub fn add(&mut self, window: &[u8], len: usize) -> u32 {
        match self.find(window, len) {
            Self::UNKNOWN => self.push(&window[..len]),
            index => index,
        }
    }

    #[inline(always)]
    pub fn add_id(&mut self, id: u64) -> u32 {
        match self.find_id(id) {
            Self::UNKNOWN => self.push(id.to_string().as_bytes()),
            index => index,
        }
    }

    #[inline(never)]
    fn push(&mut self, token: &[u8]) -> u32 {
        let index = self.len() as u32;
        self.indexes.insert(token, index);
        self.bytes.extend_from_slice(token);
        self.bounds.push(self.bytes.len());
        let id = || std::str::from_utf8(token).ok()?.parse::<usize>().ok();
        if let Some(id) =
            (self.of_ids == Some(true)).then(id).flatten().filter(|&id| id < SMALL_ID as usize)
        {
            self.by_id.resize(self.by_id.len().max(id + 1), Self::UNKNOWN);
            self.by_id[id] = index;
        } else {
            self.has_large_ids = true;
        }
        index
    }

    pub fn holding(of_ids: Option<bool>) -> Self {
        Self { of_ids, ..Self::default() }
    }

    /// Fails if this vocabulary is of ids and the other of text, or the reverse.
    pub fn check_kind(&self, of_ids: Option<bool>) -> Result<()> {
        match self.of_ids.zip(of_ids) {
            Some((true, false)) => {
                refuse!("the model was fitted on TokenIds; give it TokenIds, not text")
            }
            Some((false, true)) => {
                refuse!("the model was fitted on text; give it text, not TokenIds")
            }
            _ => Ok(()),
        }
    }

    /// Adds the tokens of `other`, and returns their indexes here.
    pub fn absorb(&mut self, other: &Self) -> Vec<u32> {
        self.of_ids = self.of_ids.or(other.of_ids);
        other.tokens().map(|token| self.add(token, token.len())).collect()
    }

    /// The same tokens in an order that does not depend on how they arrived, and where each went.
    pub fn sorted(&self, runtime: &Runtime) -> Result<(Self, Vec<u32>)> {
        let lead = |token: &[u8]| match self.of_ids {
            Some(true) => token.len() as u64,
            _ => u64::from_be_bytes(std::array::from_fn(|i| token.get(i).copied().unwrap_or(0))),
        };
        let mut order: Vec<_> = self.tokens().map(lead).zip(0_usize..).collect();
        runtime.sort_by(&mut order, |x, y| {
            x.0.cmp(&y.0).then_with(|| self.token(x.1).cmp(self.token(y.1)))
        })?;
        let (mut sorted, mut moved) = (Self::holding(self.of_ids), vec![0; self.len()]);
        sorted.indexes.reserve(self.len());
        for some in order.chunks(1 << 16) {
            runtime.check()?;
            some.iter().for_each(|&(_, old)| moved[old] = sorted.push(self.token(old)));
        }
        Ok((sorted, moved))
    }
}
