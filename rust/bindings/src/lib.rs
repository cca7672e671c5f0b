//! `hitmiss._native`: converts between Python and the core crate, and holds no algorithms.

mod arrays;
mod arrow;
mod classes;
mod corrections;
mod documents;
mod evaluation;
mod files;
mod finding;
mod indicators;
mod items;
mod label_state;
mod labels;
mod listing;
mod lists;
mod masks;
mod nested;
mod objects;
mod probabilities;
mod ratios;
mod resample;
mod rules;
mod runtime;
mod scores;
mod shards;
mod source;
mod spellings;
mod state;
mod text;
mod texts;
mod values;
mod view;

use numpy::{Element, PyArray1};
use pyo3::prelude::*;

type Object<'py> = Bound<'py, PyAny>;
type Vector<'py, T> = Bound<'py, PyArray1<T>>;

/// An array for each column of `rows`.
fn to_columns<'py, T: Element + Copy, const N: usize>(
    py: Python<'py>,
    rows: &[[T; N]],
) -> [Vector<'py, T>; N] {
    std::array::from_fn(|column| PyArray1::from_iter(py, rows.iter().map(|row| row[column])))
}

// Object arrays are read through borrowed pointers, which only the GIL keeps alive.
#[pymodule(gil_used = true)]
mod _native {
    #[pymodule_export]
    use super::arrow::{ArrowColumn, read_arrow};
    #[pymodule_export]
    use super::classes::ClassView;
    #[pymodule_export]
    use super::corrections::{holm, less_optimism, rank_range};
    #[pymodule_export]
    use super::documents::encode_classes;
    #[pymodule_export]
    use super::evaluation::TaskView;
    #[pymodule_export]
    use super::files::FileRequest;
    #[pymodule_export]
    use super::finding::PyCensus;
    #[pymodule_export]
    use super::indicators::indicator_sums;
    #[pymodule_export]
    use super::items::{ItemsView, matrix_of_label, multilabel_state, spans_state};
    #[pymodule_export]
    use super::label_state::{PyLabelState, labels_state};
    #[pymodule_export]
    use super::labels::slice_parts;
    #[pymodule_export]
    use super::listing::PyListing;
    #[pymodule_export]
    use super::masks::{decode_rgba, read_png};
    #[pymodule_export]
    use super::probabilities::{
        ScoresView, label_sets_at, matrix_at, positive_scores, probabilities_state,
    };
    #[pymodule_export]
    use super::ratios::ratios;
    #[pymodule_export]
    use super::resample::{
        bootstrap, changed_rows, intervals, paired_tests, paired_tests_of_many, tests_of_runs,
        training_margin, unpaired_tests,
    };
    #[pymodule_export]
    use super::rules::PyRules;
    #[pymodule_export]
    use super::runtime::{
        available_cpus, get_simd, get_threads, set_simd, set_threads, simd_backends,
    };
    #[pymodule_export]
    use super::scores::{loss_sum, ranking_areas, ranking_steps};
    #[pymodule_export]
    use super::shards::{Progress, ReadOptions};
    #[pymodule_export]
    use super::spellings::PySpellings;
    #[pymodule_export]
    use super::state::{PyState, load_state, slice_column, with_slice_column};
    #[pymodule_export]
    use super::text::{Corpus, TextModel, TokenCounts, Tokenizer, load_text};
    #[pymodule_export]
    use super::texts::{read_documents, to_csv};
    #[pymodule_export]
    use super::values::{ValuesView, values_state};
    #[pymodule_export]
    use super::view::PyView;

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
    #[pymodule_export]
    const MAGIC: &[u8] = hitmiss_core::store::MAGIC;
    #[pymodule_export]
    const MOST_PIXELS: u64 = hitmiss_core::io::mask::MOST_PIXELS;
    #[pymodule_export]
    const PROFILE: &str = if cfg!(debug_assertions) { "debug" } else { "release" };
}
