//! The tokeniser, and what the text models have learned.

use std::sync::Mutex;

use hitmiss_core::labels::Label;
use hitmiss_core::parallel::lock;
use hitmiss_core::store::{Learned, load_text_model};
use hitmiss_core::text::{self, Smoothing, Split, Targets, Training, Workspace};
use numpy::{IntoPyArray, PyArray1, PyReadonlyArray1};
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyList, PyString, PyTuple};

use crate::documents::with_documents;
use crate::labels::{option_labels, to_tuple};
use crate::runtime::{InputError, choose, run};

const SPLITS: [(&str, Split); 3] =
    [("words", Split::Words), ("whitespace", Split::Whitespace), ("sklearn", Split::Sklearn)];

type Object<'py> = Bound<'py, PyAny>;
type Vector<'py, T> = Bound<'py, PyArray1<T>>;
type Sizes = Option<(usize, usize)>;

/// The classes, each document's position among them, and perhaps its weight.
#[derive(FromPyObject)]
pub struct PyTargets<'py>(
    Object<'py>,
    PyReadonlyArray1<'py, u32>,
    Option<PyReadonlyArray1<'py, f64>>,
);

/// A copy that no other thread can change.
struct HeldTargets(Vec<Label>, Vec<u32>, Option<Vec<f64>>);

impl HeldTargets {
    fn new(given: PyTargets) -> PyResult<Self> {
        let weights = given.2.map(|weights| weights.as_slice().map(Vec::from)).transpose()?;
        Ok(Self(option_labels("y", &given.0)?, given.1.as_slice()?.to_vec(), weights))
    }

    fn get(&self) -> Targets<'_> {
        Targets { classes: &self.0, codes: &self.1, weights: self.2.as_deref() }
    }
}

#[pyclass(frozen, module = "hitmiss._native")]
pub struct Tokenizer(text::Tokenizer);

#[pymethods]
impl Tokenizer {
    #[new]
    fn new(split: &str, lowercase: bool, ngrams: Sizes, char_ngrams: Sizes) -> PyResult<Self> {
        let [ngrams, char_ngrams] =
            [ngrams, char_ngrams].map(|sizes| sizes.map(|(low, high)| low..=high));
        Ok(Self(text::Tokenizer {
            split: choose("split=", split, &SPLITS)?,
            lowercase,
            ngrams,
            char_ngrams,
        }))
    }

    #[classattr]
    const MAX_NGRAM: usize = text::Tokenizer::MAX_NGRAM;

    fn tokens(&self, text: &Bound<PyString>) -> PyResult<Vec<String>> {
        let (py, text) = (text.py(), text.to_string_lossy());
        if text.len() > text::Tokenizer::MAX_TEXT {
            return Err(InputError::new_err("the text is past the limit of 256 MB; split it"));
        }
        run(py, |runtime| {
            let mut tokens = Vec::new();
            let keep = |window: &[u8], len| {
                tokens.push(String::from_utf8_lossy(&window[..len]).into_owned())
            };
            self.0.tokenize(&text, &mut Workspace::default(), runtime.simd, keep);
            Ok(tokens)
        })
    }
}

/// Its lock is taken only without the GIL.
#[pyclass(frozen, module = "hitmiss._native")]
pub struct TokenCounts(Mutex<text::TokenCounts>);

#[pymethods]
impl TokenCounts {
    #[new]
    #[pyo3(signature = (tokenizer, documents=None, targets=None))]
    fn new(
        tokenizer: &Tokenizer,
        documents: Option<Object>,
        targets: Option<PyTargets>,
    ) -> PyResult<Self> {
        let Some(documents) = documents else {
            return Ok(Self(text::TokenCounts::new(tokenizer.0.clone()).into()));
        };
        let targets = targets.map(HeldTargets::new).transpose()?;
        let counts = with_documents(&documents, |runtime, documents| {
            text::TokenCounts::of(
                runtime,
                &tokenizer.0,
                documents,
                targets.as_ref().map(HeldTargets::get),
            )
        });
        Ok(Self(counts?.into()))
    }

    /// `other` must be another object.
    fn absorb(&self, py: Python, other: &Self) -> PyResult<()> {
        run(py, |_| lock(&self.0).absorb(&lock(&other.0)))
    }

    /// Gives each class that is a position in `names` the name that stands there.
    fn name_classes(&self, py: Python, names: Object) -> PyResult<()> {
        let names = crate::labels::option_labels("names", &names)?;
        run(py, |_| {
            lock(&self.0).name_classes(&names);
            Ok(())
        })
    }

    fn n_cells(&self, py: Python) -> PyResult<usize> {
        run(py, |_| Ok(lock(&self.0).cells.len()))
    }

    fn classes<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyTuple>> {
        let classes = run(py, |_| Ok(lock(&self.0).sorted_classes()))?;
        to_tuple(py, &Vec::from_iter(classes.into_iter().map(|(label, _)| label)))
    }

    fn unigram(&self, py: Python, unk_weight: f64, vocab_size: Option<f64>) -> PyResult<TextModel> {
        let smoothing = Smoothing { alpha: 0.0, unk_weight, vocab_size };
        run(py, |runtime| lock(&self.0).unigram(runtime, smoothing)).map(TextModel)
    }

    fn naive_bayes(
        &self,
        py: Python,
        alpha: f64,
        unk_weight: f64,
        vocab_size: f64,
        prior: Option<Vec<f64>>,
    ) -> PyResult<TextModel> {
        let smoothing = Smoothing { alpha, unk_weight, vocab_size: Some(vocab_size) };
        run(py, |runtime| lock(&self.0).naive_bayes(runtime, smoothing, prior)).map(TextModel)
    }

    fn to_bytes<'py>(&self, py: Python<'py>, parameters: &str) -> PyResult<Bound<'py, PyBytes>> {
        Ok(PyBytes::new(py, &run(py, |runtime| lock(&self.0).to_bytes(runtime, parameters))?))
    }
}

#[pyclass(module = "hitmiss._native")]
pub struct Corpus(Option<text::Corpus>);

fn used_up() -> PyErr {
    InputError::new_err("the corpus has been fitted already")
}

#[pymethods]
impl Corpus {
    #[new]
    fn new(tokenizer: &Tokenizer) -> Self {
        Self(Some(text::Corpus::new(tokenizer.0.clone())))
    }

    /// Returns how many documents there are now.
    fn add(&mut self, documents: Object) -> PyResult<usize> {
        let corpus = self.0.as_mut().ok_or_else(used_up)?;
        with_documents(&documents, |runtime, documents| corpus.add(runtime, documents))
    }

    /// The model, the passes that it took, and whether it converged.
    fn fit(
        &mut self,
        py: Python,
        targets: PyTargets,
        training: (bool, f64, f64, usize, u64),
    ) -> PyResult<(TextModel, usize, bool)> {
        let (corpus, targets) = (self.0.take().ok_or_else(used_up)?, HeldTargets::new(targets)?);
        let (tfidf, c, tolerance, max_passes, seed) = training;
        let training = Training { tfidf, c, tolerance, max_passes, seed };
        let fit = run(py, |runtime| corpus.fit(runtime, targets.get(), training))?;
        Ok((TextModel(fit.model), fit.passes, fit.converged))
    }
}

#[pyclass(frozen, module = "hitmiss._native")]
pub struct TextModel(text::Model);

#[pymethods]
impl TextModel {
    /// The scores, document by document, and how many tokens there were.
    fn score<'py>(&self, documents: Object<'py>) -> PyResult<(Vector<'py, f64>, u64)> {
        let (scores, tokens) = with_documents(&documents, |runtime, documents| {
            let mut scores = vec![0.0; documents.len() * self.0.bias.len()];
            self.0.score(runtime, documents, &mut scores).map(|tokens| (scores, tokens))
        })?;
        Ok((scores.into_pyarray(documents.py()), tokens))
    }

    /// The indexes of the first document's known tokens, and their values.
    fn features(&self, documents: Object) -> PyResult<(Vec<u32>, Vec<f32>)> {
        with_documents(&documents, |runtime, documents| {
            Ok(self.0.features(documents, runtime.simd)?.into_iter().unzip())
        })
    }

    /// The weights of some tokens, or of all, for each of `columns` in turn.
    #[pyo3(signature = (columns, tokens=None))]
    fn weights<'py>(
        &self,
        py: Python<'py>,
        columns: Vec<usize>,
        tokens: Option<Vec<usize>>,
    ) -> Vector<'py, f64> {
        let tokens = tokens.unwrap_or_else(|| (0..self.0.vocabulary.len()).collect());
        let each = columns
            .iter()
            .flat_map(|&column| tokens.iter().map(move |&token| self.0.weight(token, column)));
        PyArray1::from_iter(py, each)
    }

    /// Some tokens, or all, as strings or ids.
    #[pyo3(signature = (indexes=None))]
    fn tokens<'py>(
        &self,
        py: Python<'py>,
        indexes: Option<Vec<usize>>,
    ) -> PyResult<Bound<'py, PyList>> {
        let vocabulary = &self.0.vocabulary;
        let each =
            indexes.unwrap_or_else(|| (0..vocabulary.len()).collect()).into_iter().map(|index| {
                let token = String::from_utf8_lossy(vocabulary.token(index));
                match token.parse::<u64>() {
                    Ok(id) if vocabulary.of_ids == Some(true) => id.into_bound_py_any(py),
                    _ => token.into_bound_py_any(py),
                }
            });
        PyList::new(py, each.collect::<PyResult<Vec<_>>>()?)
    }

    #[getter]
    fn classes<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyTuple>> {
        to_tuple(py, &self.0.classes)
    }

    #[getter]
    fn bias(&self) -> Vec<f64> {
        self.0.bias.clone()
    }

    fn to_bytes<'py>(&self, py: Python<'py>, parameters: &str) -> PyResult<Bound<'py, PyBytes>> {
        Ok(PyBytes::new(py, &run(py, |_| Ok(self.0.to_bytes(parameters)))?))
    }
}

/// The parameters and the counts or weights in a saved file, unless it holds no text model.
#[pyfunction]
pub fn load_text<'py>(py: Python<'py>, bytes: &[u8]) -> PyResult<Option<(String, Object<'py>)>> {
    let Some((parameters, learned)) = run(py, |_| load_text_model(bytes))? else { return Ok(None) };
    let learned = match learned {
        Learned::Counts(counts) => TokenCounts(counts.into()).into_bound_py_any(py)?,
        Learned::Weights(model) => TextModel(model).into_bound_py_any(py)?,
    };
    Ok(Some((parameters, learned)))
}
