//! Scores documents: a bias, plus the rows of their tokens.

use super::documents::Sink;
use super::rows::{Real, Rows};
use super::spelling::Speller;
use super::{Documents, Tokenizer, Vocabulary, Workspace};
use crate::labels::{Key, Label};
use crate::parallel::Runtime;
use crate::simd::Backend;
use crate::{Result, vectorized};

/// What a token's row is multiplied by.
pub enum Weighting {
    Count,
    /// With each token's inverse document frequency.
    TfIdf(Vec<f32>),
}

pub enum Weights {
    Exact(Rows<f64>),
    Single(Rows<f32>),
    /// For many classes, most of which never saw a given token.
    Sparse {
        /// Token `i` has the classes and weights `present[starts[i]..starts[i + 1]]`.
        starts: Vec<usize>,
        present: Vec<(u32, f64)>,
        /// For each class, the weight of a token that only other classes saw.
        absent: Vec<f64>,
        unknown: f64,
    },
}

pub struct Model {
    pub tokenizer: Tokenizer,
    pub vocabulary: Vocabulary,
    pub classes: Vec<Label>,
    pub weighting: Weighting,
    pub weights: Weights,
    /// One for each column: each class, or just the second of two for a sigmoid.
    pub bias: Vec<f64>,
    pub(crate) speller: Option<Speller>,
}

impl Weighting {
    /// Turns `tokens` into the distinct known ones and their values, in order.
    pub(super) fn features(
        &self,
        tokens: &mut Vec<u32>,
        is_chars: impl Fn(u32) -> bool,
        out: &mut Vec<(u32, f32)>,
    ) {
        tokens.sort_unstable();
        tokens.truncate(tokens.partition_point(|&token| token != Vocabulary::UNKNOWN));
        let start = out.len();
        out.extend(tokens.chunk_by(|x, y| x == y).map(|run| (run[0], run.len() as f32)));
        self.weigh(&mut out[start..], is_chars);
    }

    /// Turns one document's counts into values. Words and character n-grams each get length 1.
    pub(super) fn weigh(&self, features: &mut [(u32, f32)], is_chars: impl Fn(u32) -> bool) {
        let Self::TfIdf(rarity) = self else { return };
        let mut squares = [0.0; 2];
        for (token, value) in &mut *features {
            let damped = if *value > 1.0 { 1.0 + libm::logf(*value) } else { 1.0 };
            *value = damped * rarity[*token as usize];
            squares[usize::from(is_chars(*token))] += f64::from(*value).powi(2);
        }
        let scales = squares.map(|sum| sum.sqrt().recip() as f32);
        features
            .iter_mut()
            .for_each(|(token, value)| *value *= scales[usize::from(is_chars(*token))]);
    }
}

/// One thread's buffers, and what it found in the current document.
struct Reader<'a> {
    model: &'a Model,
    tokens: Vec<u32>,
    /// Tokens that are looked up together, so that their cache misses overlap.
    requested: Vec<Key<2>>,
    /// The weight of each id, and last of any other, for a model of one column.
    by_id: Option<&'a [f64]>,
    /// What was scored on the way: ids by that table, and the spelling of unknown tokens.
    direct: f64,
    /// The tokens of all documents so far that are not in `tokens`.
    passed: u64,
    features: Vec<(u32, f32)>,
    singles: Vec<f32>,
    doubles: Vec<f64>,
}

impl Sink for Reader<'_> {
    #[inline(always)]
    fn text(&mut self, window: &[u8], len: usize) {
        if self.model.speller.is_none()
            && let Some(key) = self.model.vocabulary.request(window, len)
        {
            self.requested.push(key);
            if self.requested.len() == 128 {
                self.look_up();
            }
            return;
        }
        let token = self.model.vocabulary.find(window, len);
        self.tokens.push(token);
        if let (Some(speller), Vocabulary::UNKNOWN) = (&self.model.speller, token) {
            self.direct += speller.log_chance(&window[..len]);
        }
    }

    #[inline(always)]
    fn ids(&mut self, ids: impl ExactSizeIterator<Item = u64>) {
        let vocabulary = &self.model.vocabulary;
        let Some(weights @ [_, ..]) = self.by_id else {
            return self.tokens.extend(ids.map(|id| vocabulary.find_id(id)));
        };
        self.passed += ids.len() as u64;
        // Two sums take turns, so that an addition need not wait for the last.
        let each = ids.map(|id| weights[(weights.len() - 1).min(id as usize)]);
        let (one, other) = each.fold((0.0, 0.0), |(one, other), weight| (other, one + weight));
        self.direct += one + other;
    }
}

impl Model {
    fn reader<'a>(&'a self, by_id: Option<&'a [f64]>) -> (Reader<'a>, Workspace) {
        let (tokens, requested, direct, passed, features, singles, doubles) = Default::default();
        (
            Reader {
                model: self,
                tokens,
                requested,
                by_id,
                direct,
                passed,
                features,
                singles,
                doubles,
            },
            Workspace::default(),
        )
    }

    /// Saves one look-up for each id, if there are enough of them to pay for the table.
    fn weights_by_id(&self, documents: &Documents) -> Option<Vec<f64>> {
        let (Weights::Exact(rows), Documents::Ids { ids, .. }) = (&self.weights, documents) else {
            return None;
        };
        let indexes = self
            .vocabulary
            .indexes_by_id()
            .filter(|all| rows.width == 1 && all.len() < ids.len())?;
        let each = indexes.iter().chain([&Vocabulary::UNKNOWN]);
        Some(each.map(|&index| rows.row(rows.tokens().min(index as usize))[0]).collect())
    }

    /// Fills `out` with a score for each document and column. Returns how many tokens there were.
    pub fn score(&self, runtime: &Runtime, documents: &Documents, out: &mut [f64]) -> Result<u64> {
        self.vocabulary.check_kind(documents.are_ids())?;
        let by_id = self.weights_by_id(documents);
        let (width, simd, mut rest) = (self.bias.len(), runtime.simd, out);
        let tasks = documents
            .tasks(simd)
            .into_iter()
            .map(|rows| (rest.split_off_mut(..rows.len() * width), rows));
        let threads = runtime.fold(
            tasks,
            || (self.reader(by_id.as_deref()), 0),
            |((reader, space), tokens), (out, rows)| {
                for (row, out) in rows.zip(out.unwrap_or_default().chunks_mut(width)) {
                    reader.tokens.clear();
                    reader.direct = 0.0;
                    documents.read(row, &self.tokenizer, space, simd, reader)?;
                    reader.look_up();
                    *tokens += reader.tokens.len() as u64;
                    reader.add_up(out, simd);
                    out.iter_mut()
                        .zip(&self.bias)
                        .for_each(|(score, bias)| *score += bias + reader.direct);
                }
                Ok(())
            },
        )?;
        Ok(threads.iter().map(|((reader, _), tokens)| reader.passed + tokens).sum())
    }

    pub fn weight(&self, token: usize, column: usize) -> f64 {
        match &self.weights {
            Weights::Exact(rows) => rows.row(token)[column],
            Weights::Single(rows) => rows.row(token)[column].into(),
            Weights::Sparse { starts, present, absent, .. } => {
                let own = &present[starts[token]..starts[token + 1]];
                own.binary_search_by_key(&(column as u32), |(class, _)| *class)
                    .map_or(absent[column], |at| own[at].1)
            }
        }
    }

    /// The known tokens of the first document, and what each one's row is multiplied by.
    pub fn features(&self, documents: &Documents, simd: Backend) -> Result<Vec<(u32, f32)>> {
        self.vocabulary.check_kind(documents.are_ids())?;
        let (mut reader, mut space) = self.reader(None);
        if !documents.is_empty() {
            documents.read(0, &self.tokenizer, &mut space, simd, &mut reader)?;
            reader.look_up();
        }
        reader.find_features();
        Ok(reader.features)
    }
}

impl Reader<'_> {
    fn look_up(&mut self) {
        let vocabulary = &self.model.vocabulary;
        self.tokens.extend(self.requested.drain(..).map(|key| vocabulary.find_key(key)));
    }

    fn find_features(&mut self) {
        let Model { tokenizer, vocabulary, weighting, .. } = self.model;
        self.features.clear();
        let is_chars = |token| tokenizer.is_bracketed(vocabulary.token(token as usize));
        weighting.features(&mut self.tokens, is_chars, &mut self.features);
    }

    #[inline(always)]
    fn add_up(&mut self, out: &mut [f64], simd: Backend) {
        match &self.model.weights {
            Weights::Exact(rows) if rows.width == 1 => out[0] = rows.sum_column(&self.tokens),
            Weights::Exact(rows) => {
                add_rows(
                    rows,
                    self.tokens.iter().map(|&token| (token, 1.0)),
                    &mut self.doubles,
                    out,
                    simd,
                );
            }
            Weights::Single(rows) => {
                self.find_features();
                add_rows(rows, self.features.iter().copied(), &mut self.singles, out, simd);
            }
            Weights::Sparse { starts, present, absent, unknown } => {
                // Counted rather than subtracted, because an absent token's weight may be -inf.
                let (seen, mut known) = (&mut self.doubles, 0.0);
                seen.clear();
                seen.resize(out.len(), 0.0);
                out.fill(0.0);
                for span in self
                    .tokens
                    .iter()
                    .filter_map(|&token| starts.get(token as usize..token as usize + 2))
                {
                    known += 1.0;
                    for &(class, weight) in &present[span[0]..span[1]] {
                        out[class as usize] += weight;
                        seen[class as usize] += 1.0;
                    }
                }
                let times =
                    |count: f64, weight: f64| if count > 0.0 { count * weight } else { 0.0 };
                let strangers = times(self.tokens.len() as f64 - known, *unknown);
                for ((score, seen), &absent) in out.iter_mut().zip(&*seen).zip(absent) {
                    *score += times(known - seen, absent) + strangers;
                }
            }
        }
    }
}

#[inline(always)]
fn add_rows<T: Real>(
    rows: &Rows<T>,
    tokens: impl Iterator<Item = (u32, T)> + Clone,
    sums: &mut Vec<T>,
    out: &mut [f64],
    simd: Backend,
) {
    sums.resize(rows.stride, T::default());
    vectorized!(simd, |_| rows.sum(tokens, sums));
    out.iter_mut().zip(&*sums).for_each(|(score, &sum)| *score = sum.into());
}
