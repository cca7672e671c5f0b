//! `hitmiss._native`: converts between Python and the core crate, and holds no algorithms.

mod arrays;
mod arrow;
mod classes;
mod corrections;
mod documents;
mod evaluation;
mod files;
mod finding;
mod items;
mod label_state;
mod labels;
mod listing;
mod lists;
mod masks;
mod nested;
mod objects;
mod prelude;
mod probabilities;
mod resample;
mod rules;
mod runtime;
mod shards;
mod sklearn;
mod source;
mod spellings;
mod state;
mod text;
mod texts;
mod values;
mod view;

use numpy::Element;

use crate::prelude::*;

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
    use super::{
        arrow::{ArrowColumn, read_arrow},
        classes::ClassView,
        corrections::{holm, less_optimism, rank_range},
        documents::encode_classes,
        evaluation::TaskView,
        files::count_files,
        finding::PyCensus,
        items::{ItemsView, matrix_of_label, multilabel_state, spans_state},
        label_state::{PyLabelState, labels_state},
        labels::slice_parts,
        listing::PyListing,
        masks::{decode_rgba, read_png},
        probabilities::{
            ScoresView, label_sets_at, matrix_at, positive_scores, probabilities_state,
        },
        resample::{
            bootstrap, changed_rows, intervals, paired_tests, paired_tests_of_many, tests_of_runs,
            training_margin, unpaired_tests,
        },
        runtime::{available_cpus, get_simd, get_threads, set_simd, set_threads, simd_backends},
        shards::Progress,
        sklearn::{indicator_sums, loss_sum, ranking_areas, ranking_steps, ratios},
        spellings::PySpellings,
        state::{PyState, load_state, with_slice_column},
        text::{Corpus, TextModel, TokenCounts, Tokenizer, load_text},
        texts::{read_documents, to_csv},
        values::{ValuesView, values_state},
        view::PyView,
    };

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
    #[pymodule_export]
    const MAGIC: &[u8] = hitmiss_core::store::MAGIC;
    #[pymodule_export]
    const MOST_PIXELS: u64 = hitmiss_core::io::mask::MOST_PIXELS;
    #[pymodule_export]
    const PROFILE: &str = if cfg!(debug_assertions) { "debug" } else { "release" };
}
