//! How a text model is saved: its parameters as JSON, then its counts or its weights.

use std::ops::RangeInclusive;

use super::{Content, Reader, Writer, seal, unseal};
use crate::prelude::*;
use crate::text::{
    Model, TokenCounts, TokenList, Tokenizer, Vocabulary, WeightTable, Weighting, Weights,
    WordSplit,
};

pub enum Learned {
    Counts(TokenCounts),
    Weights(Box<Model>),
}

/// The parameters and what was learned.
pub fn load_text_model(bytes: &[u8]) -> Result<(String, Learned)> {
    let (content, _, mut reader) = unseal(bytes)?;
    Reader::require(matches!(content, Content::TokenCounts | Content::LinearModel))?;
    let input = &mut reader;
    let (parameters, tokenizer, vocabulary) =
        (input.text()?.to_owned(), read_tokenizer(input)?, read_vocabulary(input)?);
    let learned = match content {
        Content::TokenCounts => Learned::Counts(read_counts(input, tokenizer, vocabulary)?),
        _ => Learned::Weights(read_weights(input, tokenizer, vocabulary)?.into()),
    };
    reader.finish()?;
    Ok((parameters, learned))
}

impl TokenCounts {
    pub fn to_bytes(&self, parameters: &str) -> Vec<u8> {
        seal(Content::TokenCounts, None, |out| {
            write_head(out, parameters, &self.tokenizer, &self.tokens);
            out.list(&self.classes, |out, (label, mass)| {
                out.label(label);
                out.float(*mass);
            });
            out.list(&self.cells, |out, &([token, class], count)| {
                out.number(token);
                out.number(class);
                out.float(count);
            });
        })
    }
}

impl Model {
    /// For a logistic classifier. The others are saved as their counts.
    pub fn to_bytes(&self, parameters: &str) -> Vec<u8> {
        seal(Content::LinearModel, None, |out| {
            write_head(out, parameters, &self.tokenizer, &self.vocabulary);
            out.labels(&self.classes);
            out.list(&self.bias, |out, &bias| out.float(bias));
            let rarity =
                if let Weighting::TfIdf(rarity) = &self.weighting { Some(rarity) } else { None };
            out.list(rarity, |out, rarity| rarity.iter().for_each(|&value| out.single(value)));
            for token in 0..self.vocabulary.len() {
                (0..self.bias.len())
                    .for_each(|column| out.single(self.weight(token, column) as f32));
            }
        })
    }
}

fn write_head(out: &mut Writer, parameters: &str, tokenizer: &Tokenizer, vocabulary: &TokenList) {
    out.text(parameters);
    out.number(tokenizer.split as u8);
    out.number(tokenizer.lowercase);
    for sizes in [&tokenizer.ngrams, &tokenizer.char_ngrams] {
        out.list(sizes, |out, sizes| {
            [sizes.start(), sizes.end()].into_iter().for_each(|&n| out.number(n as u64))
        });
    }
    out.list(vocabulary.of_ids, |out, of_ids| out.number(of_ids));
    out.list(vocabulary.tokens(), |out, token| out.text(&String::from_utf8_lossy(token)));
}

fn read_tokenizer(input: &mut Reader) -> Result<Tokenizer> {
    let sizes = |input: &mut Reader| -> Result<RangeInclusive<usize>> {
        let sizes = input.number()?..=input.index(Tokenizer::MAX_NGRAM + 1)?;
        Reader::require(*sizes.start() > 0 && !sizes.is_empty()).map(|()| sizes)
    };
    Ok(Tokenizer {
        split: input.choice(WordSplit::ALL)?,
        lowercase: input.flag()?,
        ngrams: input.option(sizes)?,
        char_ngrams: input.option(sizes)?,
    })
}

fn read_vocabulary(input: &mut Reader) -> Result<Vocabulary> {
    let mut vocabulary = Vocabulary::holding(input.option(Reader::flag)?);
    let tokens =
        input.list(|input| input.text().map(|token| _ = vocabulary.add(token.as_bytes())))?;
    Reader::require(tokens.len() == vocabulary.len()).map(|()| vocabulary)
}

fn read_counts(
    input: &mut Reader,
    tokenizer: Tokenizer,
    vocabulary: Vocabulary,
) -> Result<TokenCounts> {
    let classes = input.list(|input| Ok((input.label()?, input.amount()?)))?;
    Reader::require(!classes.is_empty() && classes.is_sorted_by(|x, y| x.0.key() < y.0.key()))?;
    let cells = input.list(|input| {
        Ok((
            [input.index(vocabulary.len())? as u32, input.index(classes.len())? as u32],
            input.amount()?,
        ))
    })?;
    Reader::require(vocabulary.is_sorted() && cells.is_sorted_by(|x, y| x.0 < y.0))?;
    Ok(TokenCounts { tokenizer, tokens: vocabulary.list, classes, cells })
}

fn read_weights(input: &mut Reader, tokenizer: Tokenizer, vocabulary: Vocabulary) -> Result<Model> {
    let (classes, bias, tokens) = (input.labels()?, input.list(Reader::float)?, vocabulary.len());
    Reader::require(
        classes.len() > 1 && bias.len() == if classes.len() == 2 { 1 } else { classes.len() },
    )?;
    Reader::require(bias.iter().all(|bias| bias.is_finite()))?;
    let rarity = input.option(|input| Ok(input.singles(tokens)?.collect()))?;
    let mut values = input.singles(tokens.saturating_mul(bias.len()))?;
    let mut rows = WeightTable::zeros(tokens, bias.len());
    (0..tokens).for_each(|token| {
        rows.row_mut(token).iter_mut().zip(&mut values).for_each(|(slot, value)| *slot = value)
    });
    let (weighting, weights) =
        (rarity.map_or(Weighting::Count, Weighting::TfIdf), Weights::Single(rows));
    Ok(Model { tokenizer, vocabulary, classes, weighting, weights, bias, speller: None })
}
