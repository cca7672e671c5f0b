//! Saved files with a right checksum. Whatever loads must be usable, and save and load again.
#![no_main]

use std::borrow::Cow;

use hitmiss_core::base::parallel::Runtime;
use hitmiss_core::column::{Dtype, Numbers};
use hitmiss_core::stats::{self, Alternative, IntervalMethod, Plan, Test, TestMethod};
use hitmiss_core::store::{Learned, load_text_model};
use hitmiss_core::tasks::ByClass;
use hitmiss_core::tasks::labels::{LabelEvaluation, LabelState};
use hitmiss_core::tasks::multilabel::Multilabel;
use hitmiss_core::tasks::probabilities::ScoreSpec;
use hitmiss_core::tasks::spans::Spans;
use hitmiss_core::tasks::state::{SlicedState, Spec};

use hitmiss_core::tasks::values::ValueSpec;
use hitmiss_core::tasks::{Detail, Evaluation, Measure, Needs, Question, ScoreOptions, inference};
use hitmiss_core::text::{Documents, Model, Smoothing, TokenCounts, UnknownWords};
use hitmiss_fuzz::{Choices, message};

const METRICS: [&str; 7] =
    ["accuracy", "balanced_accuracy", "mcc", "kappa_linear", "f1", "f1_macro", "npv_weighted"];

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    // The options take the place of the checksum.
    let Some((body, checksum)) = data.split_last_chunk::<4>() else { return };
    let Some((mut choices, _)) = Choices::split::<4>(checksum) else { return };
    let bytes = [body, &crc32fast::hash(body).to_le_bytes()].concat();
    let runtime = &choices.runtime();
    if let Ok(state) = LabelState::from_bytes(runtime, &bytes).map_err(message) {
        use_labels(runtime, &state, &mut choices);
    }
    use_state::<ValueSpec>(runtime, &bytes, &mut choices, &["mean", "mean_macro", "pass@2"]);
    let ranked =
        ["roc_auc", "roc_auc_ovo", "average_precision_micro", "recall@fpr0.1", "ece", "brier"];
    use_state::<ScoreSpec>(runtime, &bytes, &mut choices, &ranked);
    let of_items = ["f1_micro", "f1_macro", "recall_weighted", "jaccard_samples", "hamming_loss"];
    use_state::<Multilabel>(runtime, &bytes, &mut choices, &of_items);
    use_state::<Spans>(runtime, &bytes, &mut choices, &of_items[..3]);
    match load_text_model(&bytes).map_err(message) {
        Ok((_, Learned::Counts(counts))) => use_counts(runtime, counts),
        Ok((_, Learned::Weights(model))) => {
            predict(runtime, &model);
            let saved = model.to_bytes("");
            let Ok((_, Learned::Weights(again))) = load_text_model(&saved) else { panic!() };
            assert_eq!(again.to_bytes(""), saved);
        }
        Err(_) => {}
    }
});

fn use_labels(runtime: &Runtime, state: &LabelState, choices: &mut Choices) {
    let saved = state.to_bytes(runtime).unwrap();
    let again = LabelState::from_bytes(runtime, &saved).unwrap();
    assert_eq!(again.to_bytes(runtime).unwrap(), saved);

    let mut states = vec![state.system(runtime, choices.below(state.systems())).unwrap()];
    states.extend(state.merge(runtime, &again).map_err(message));
    states.extend(state.by_slice(runtime).unwrap().into_iter().map(|(_, slice)| slice));
    states.push(again);
    let state = choices.among(&states);
    let rows = state.evaluate(runtime, [0, choices.below(state.systems())]).unwrap();
    assert!(rows.skipped_for_truth() <= rows.sizes().skipped);
    assert!(rows.groups().unwrap_or(0) as u64 <= rows.sizes().rows);
    assert!(rows.confused_pairs(runtime, 3).unwrap().len() <= 3);
    score(runtime, &rows, choices);
}

fn score(runtime: &Runtime, evaluation: &LabelEvaluation, choices: &mut Choices) {
    let (options, metric) = (&ScoreOptions::default(), choices.among(&METRICS));
    _ = evaluation.estimate(runtime, metric, options).map_err(message);
    _ = (evaluation as &dyn ByClass).per_class("f1", 0.0).map_err(message);
    _ = (evaluation as &dyn ByClass)
        .class_intervals(runtime, &["recall".into()], 0.95, false)
        .map_err(message);

    let plan = Plan { draws: 16, stratify: choices.flag(), seed: 0 };
    let needs = Needs { systems: 2, stratify: plan.stratify, detail: Detail::Replicates };
    let asked = Question { measures: &[Measure::Named(metric)], options, needs };
    let Ok(problem) = evaluation.pose(runtime, asked).map_err(message) else { return };
    if choices.flag() {
        use IntervalMethod::*;
        let method = choices.among(&[Auto, Percentile, Basic, Bca, Wilson, Exact]);
        _ = stats::intervals(runtime, &problem, method, 0.95, plan).map_err(message);
    } else {
        use TestMethod::*;
        let method = choices.among(&[Auto, Bootstrap, Permutation, McNemar]);
        let test = Test {
            method,
            alternative: Alternative::TwoSided,
            confidence: 0.95,
            plan,
            margin: None,
        };
        _ = stats::paired(runtime, &problem, &[[0, 1]], test).map_err(message);
    }
}

fn use_state<S: Spec>(runtime: &Runtime, bytes: &[u8], choices: &mut Choices, metrics: &[&str]) {
    let Ok(state) = SlicedState::<S>::from_bytes(bytes).map_err(message) else { return };
    let again = SlicedState::<S>::from_bytes(&state.to_bytes(runtime).unwrap()).unwrap();
    let state = state.merge(runtime, &again).unwrap_or(state);
    let pair = [0, choices.below(state.layout().systems)];
    let Ok(rows) = state.evaluate(runtime, pair).map_err(message) else { return };
    let (measures, options) = ([Measure::Named(choices.among(metrics))], &ScoreOptions::default());
    let plan = Plan { draws: 16, stratify: choices.flag(), seed: 0 };
    let method = choices.among(&[IntervalMethod::Auto, IntervalMethod::Bca]);
    _ = inference::intervals(runtime, &rows, &measures, options, (method, 0.95), plan)
        .map_err(message);
    let method = choices.among(&[TestMethod::Auto, TestMethod::Bootstrap, TestMethod::Permutation]);
    let test =
        Test { method, alternative: Alternative::TwoSided, confidence: 0.95, plan, margin: None };
    _ = inference::paired(runtime, &rows, &measures, options, test).map_err(message);
}

fn use_counts(runtime: &Runtime, counts: TokenCounts) {
    let saved = counts.to_bytes("");
    let Ok((_, Learned::Counts(again))) = load_text_model(&saved) else { panic!() };
    assert_eq!(again.to_bytes(""), saved);
    let counts = counts.merge(runtime, &again).unwrap();
    for unk_model in [UnknownWords::Uniform(1e6), UnknownWords::Characters, UnknownWords::Subwords]
    {
        let smoothing = Smoothing { alpha: 1.0, unk_weight: 0.05, unk_model };
        let models =
            [counts.unigram(runtime, smoothing), counts.naive_bayes(runtime, smoothing, None)];
        for model in models.into_iter().flat_map(|model| model.map_err(message)) {
            predict(runtime, &model);
        }
    }
}

/// Scores the model's own tokens and an unknown one.
fn predict(runtime: &Runtime, model: &Model) {
    let own: Vec<_> = model.vocabulary.tokens().map(String::from_utf8_lossy).collect();
    let ids: Vec<i64> = own.iter().flat_map(|token| token.parse()).chain([7]).collect();
    let (texts, offsets) = ([Cow::from(own.join(" ") + " unheard")], [0, ids.len() as i64]);
    let documents = match model.vocabulary.of_ids {
        Some(true) => {
            Documents::Ids { ids: Numbers::from_slice(&ids, Dtype::I64), offsets: &offsets }
        }
        _ => Documents::Texts(&texts),
    };
    if model.score(runtime, &documents, &mut vec![0.0; model.bias.len()]).is_ok() {
        for (token, _) in model.features(runtime, &documents).unwrap() {
            model.weight(token as usize, model.bias.len() - 1);
        }
    }
}
