//! The tokeniser, and what the text models have learned.

use hitmiss_core::base::options::{SPLIT, UNK_MODEL};
use hitmiss_core::store::{Learned, load_text_model};
use hitmiss_core::text::{
    self, RunningCounts, Smoothing, Targets, TokenList, Training, UnknownWords, WordSplit,
    Workspace,
};
use numpy::PyReadwriteArray1;

use crate::documents::with_documents;
use crate::prelude::*;
use crate::runtime::InputError;
use crate::shards::Progress;

type Sizes = Option<(usize, usize)>;

/// The classes, each document's position among them, and perhaps its weight.
#[derive(FromPyObject)]
pub struct PyTargets<'py>(
    Object<'py>,
    PyReadonlyArray1<'py, u32>,
    Option<PyReadonlyArray1<'py, f64>>,
);

impl PyTargets<'_> {
    /// A copy that no other thread can change.
    fn read(self) -> PyResult<Targets> {
        let weights = self.2.map(|weights| weights.as_slice().map(Vec::from)).transpose()?;
        Ok(Targets {
            classes: option_labels("y", &self.0)?,
            codes: self.1.as_slice()?.into(),
            weights,
        })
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
        let split = choose(SPLIT, split, WordSplit::ALL)?;
        Ok(Self(text::Tokenizer { split, lowercase, ngrams, char_ngrams }))
    }

    #[classattr]
    const MAX_NGRAM: usize = text::Tokenizer::MAX_NGRAM;

    /// The texts of a batch, for a tokenizer in Python, or `None` if it holds tokens already.
    #[staticmethod]
    fn texts(documents: Object) -> PyResult<Option<Vec<String>>> {
        with_documents(&documents, |runtime, documents| documents.texts(runtime.simd))
    }

    fn tokens<'py>(&self, text: &Bound<'py, PyString>) -> PyResult<Bound<'py, PyList>> {
        let (py, text) = (text.py(), text.to_string_lossy());
        if text.len() > text::Tokenizer::MAX_TEXT {
            return Err(InputError::new_err("the text is past the limit of 256 MB; split it"));
        }
        let tokens = run(py, |runtime| {
            let mut tokens = TokenList::holding(Some(false));
            let keep = |window: &[u8], len| _ = tokens.push(&window[..len]);
            self.0.tokenize(&text, &mut Workspace::new(runtime), keep).map(|()| tokens)
        })?;
        to_list(py, &tokens, 0..tokens.len())
    }
}

/// Some of the tokens, as strings or ids.
fn to_list<'py>(
    py: Python<'py>,
    tokens: &TokenList,
    indexes: impl IntoIterator<Item = usize>,
) -> PyResult<Bound<'py, PyList>> {
    let list = PyList::empty(py);
    for index in indexes {
        py.check_signals()?;
        let token = String::from_utf8_lossy(tokens.token(index));
        match token.parse::<u64>() {
            Ok(id) if tokens.of_ids == Some(true) => list.append(id)?,
            _ => list.append(token)?,
        }
    }
    Ok(list)
}

#[pyclass(frozen, module = "hitmiss._native")]
pub struct TokenCounts(RunningCounts);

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
        let targets = targets.map(PyTargets::read).transpose()?;
        let counts = with_documents(&documents, |runtime, documents| {
            text::TokenCounts::of(runtime, &tokenizer.0, documents, targets)
        });
        Ok(Self(counts?.into()))
    }

    fn plus(&self, py: Python, other: &Self) -> PyResult<Self> {
        run(py, |runtime| self.0.plus(runtime, &other.0)).map(Self)
    }

    /// The same counts, with `names` for the sorted classes.
    fn renamed(&self, py: Python, names: Object) -> PyResult<Self> {
        let names = option_labels("names", &names)?;
        run(py, |runtime| Ok(Self(self.0.total(runtime)?.renamed(runtime, &names)?.into())))
    }

    fn has_tokens(&self) -> bool {
        self.0.has_tokens()
    }

    fn classes<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyTuple>> {
        to_tuple(py, &self.0.classes())
    }

    fn unigram(
        &self,
        py: Python,
        unk_weight: f64,
        vocab_size: f64,
        unk_model: &str,
    ) -> PyResult<TextModel> {
        let models = [
            ("uniform", UnknownWords::Uniform(vocab_size)),
            ("characters", UnknownWords::Characters),
            ("subwords", UnknownWords::Subwords),
        ];
        let unk_model = choose(UNK_MODEL, unk_model, &models)?;
        let smoothing = Smoothing { alpha: 0.0, unk_weight, unk_model };
        run(py, |runtime| self.0.total(runtime)?.unigram(runtime, smoothing)).map(TextModel)
    }

    fn naive_bayes(
        &self,
        py: Python,
        alpha: f64,
        unk_weight: f64,
        vocab_size: f64,
        prior: Option<Vec<f64>>,
    ) -> PyResult<TextModel> {
        let smoothing =
            Smoothing { alpha, unk_weight, unk_model: UnknownWords::Uniform(vocab_size) };
        run(py, |runtime| self.0.total(runtime)?.naive_bayes(runtime, smoothing, prior))
            .map(TextModel)
    }

    fn to_bytes<'py>(&self, py: Python<'py>, parameters: &str) -> PyResult<Bound<'py, PyBytes>> {
        let bytes = run(py, |runtime| Ok(self.0.total(runtime)?.to_bytes(parameters)))?;
        Ok(PyBytes::new(py, &bytes))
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
        passes: &Progress,
    ) -> PyResult<(TextModel, usize, bool)> {
        let (corpus, targets) = (self.0.take().ok_or_else(used_up)?, targets.read()?);
        let (tfidf, c, tolerance, max_passes, seed) = training;
        let training = Training { tfidf, c, tolerance, max_passes, seed };
        let begin_pass = || passes.advance(1);
        let (model, passes, converged) =
            run(py, |runtime| corpus.fit(runtime, &targets, training, &begin_pass))?;
        Ok((TextModel(model), passes, converged))
    }
}

#[pyclass(frozen, module = "hitmiss._native")]
pub struct TextModel(text::Model);

#[pymethods]
impl TextModel {
    /// Fills `out` with the scores, document by document, and returns how many tokens there were.
    fn score(&self, documents: Object, mut out: PyReadwriteArray1<f64>) -> PyResult<u64> {
        let out = out.as_slice_mut()?;
        with_documents(&documents, |runtime, documents| self.0.score(runtime, documents, out))
    }

    /// How many tokens are unknown, and how many there are in all.
    fn count_unknown(&self, documents: Object) -> PyResult<(u64, u64)> {
        with_documents(&documents, |runtime, documents| self.0.count_unknown(runtime, documents))
    }

    /// The position of each document's likeliest class.
    fn predict<'py>(&self, documents: Object<'py>) -> PyResult<Vector<'py, u32>> {
        let positions = with_documents(&documents, |runtime, documents| {
            let mut positions = vec![0; documents.len()];
            self.0.predict(runtime, documents, &mut positions).map(|()| positions)
        })?;
        Ok(positions.into_pyarray(documents.py()))
    }

    /// The indexes of the first document's known tokens, and their values.
    fn features(&self, documents: Object) -> PyResult<(Vec<u32>, Vec<f32>)> {
        with_documents(&documents, |runtime, documents| {
            Ok(self.0.features(runtime, documents)?.into_iter().unzip())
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
        to_list(py, vocabulary, indexes.unwrap_or_else(|| (0..vocabulary.len()).collect()))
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

/// The parameters and the counts or weights of a saved text model.
#[pyfunction]
pub fn load_text<'py>(py: Python<'py>, bytes: &[u8]) -> PyResult<(String, Object<'py>)> {
    let (parameters, learned) = run(py, |_| load_text_model(bytes))?;
    let learned = match learned {
        Learned::Counts(counts) => TokenCounts(counts.into()).into_bound_py_any(py)?,
        Learned::Weights(model) => TextModel(*model).into_bound_py_any(py)?,
    };
    Ok((parameters, learned))
}
