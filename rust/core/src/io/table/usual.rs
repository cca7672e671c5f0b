//! The names that people usually give to a column.

use crate::base::options::{self, ALL_PREDS, ALL_TRUTHS};

/// How to recognise the column for one option.
pub struct Usual {
    /// The option that names the column outright.
    pub option: &'static str,
    /// What the column holds, for messages.
    pub holds: &'static str,
    /// What to give if the table has a column for each class, where it may.
    pub for_each_class: Option<&'static [&'static str]>,
    /// Whole names, in lower case and with nothing between the words.
    pub names: &'static [&'static str],
    /// Words that mark a longer name, as in `predicted_sentiment`.
    pub marks: &'static [&'static str],
}

#[rustfmt::skip]
pub const TRUTH: Usual = Usual {
    option: options::TRUE,
    for_each_class: Some(&[ALL_TRUTHS, ALL_PREDS]),
    holds: "the truth",
    names: &[
        "label", "labels", "gold", "goldlabel", "labelgold", "target", "targets", "y", "ytrue",
        "ytest", "true", "truth", "truelabel", "labeltrue", "trueclass", "groundtruth", "gt",
        "actual", "expected", "reference",
    ],
    marks: &["true", "gold", "actual", "truth"],
};

#[rustfmt::skip]
pub const PRED: Usual = Usual {
    option: options::PRED,
    for_each_class: Some(&[ALL_PREDS]),
    holds: "the predictions",
    names: &[
        "pred", "preds", "prediction", "predictions", "predicted", "ypred", "yhat", "predlabel",
        "predictedlabel", "labelpred", "predclass", "predictedclass",
    ],
    marks: &["pred", "preds", "predicted", "prediction", "predictions"],
};

pub const SCORES: Usual = Usual {
    holds: "the scores",
    names: &[
        "score",
        "scores",
        "yscore",
        "prob",
        "probs",
        "proba",
        "yprob",
        "yproba",
        "probability",
        "probabilities",
        "logit",
        "logits",
    ],
    marks: &[],
    ..PRED
};

pub const VALUE: Usual = Usual {
    option: options::VALUE,
    for_each_class: None,
    holds: "the values",
    names: &["value", "values", "score", "scores", "grade", "correct", "iscorrect"],
    marks: &[],
};

#[rustfmt::skip]
pub const TRUE_TAGS: Usual = Usual {
    for_each_class: None,
    names: &[
        "tags", "nertags", "entities", "spans", "label", "labels", "gold", "target", "targets", "y",
        "ytrue", "true", "truth", "groundtruth", "expected", "reference", "references",
    ],
    ..TRUTH
};

pub const PRED_TAGS: Usual = Usual { for_each_class: None, ..PRED };

/// The truth, where a model learns from it.
pub const LABEL: Usual =
    Usual { option: options::LABEL, for_each_class: None, holds: "the labels", ..TRUTH };

#[rustfmt::skip]
pub const TEXT: Usual = Usual {
    option: options::TEXT,
    for_each_class: None,
    holds: "the text",
    names: &[
        "text", "texts", "sentence", "sentences", "document", "documents", "doc", "review",
        "reviews", "comment", "comments", "content", "message", "tweet", "body", "utterance",
        "commenttext", "reviewtext", "tweettext", "fulltext",
    ],
    marks: &[],
};

/// Words that mark a number about a label rather than the label.
const MEASURES: &[&str] =
    &["score", "scores", "prob", "probs", "proba", "probability", "confidence", "logit", "logits"];

impl Usual {
    /// How well a name fits: 2 for a usual name, 1 for a marked one, else 0.
    pub fn fit(&self, name: &str) -> u8 {
        let words = words(name);
        let has = |list: &[&str]| words.iter().any(|word| list.contains(&word.as_str()));
        match self.names.contains(&words.concat().as_str()) {
            true => 2,
            false => u8::from(has(self.marks) && !has(MEASURES)),
        }
    }
}

/// Whether the name is one for predicted labels, and not for a number about them.
pub fn names_predictions(name: &str) -> bool {
    PRED.fit(name) == 2 || ["predict", "predictionlabel"].contains(&&*words(name).concat())
}

/// Whether the column is an index that pandas or R wrote without a name.
pub fn is_index(name: &str) -> bool {
    let words = words(name);
    let words: Vec<_> = words.iter().map(String::as_str).collect();
    name.trim().is_empty() || matches!(words[..], ["unnamed", _] | ["index", "level", _])
}

/// Whether the column only numbers or names the rows.
pub fn is_id(name: &str) -> bool {
    let words = words(name);
    let words: Vec<_> = words.iter().map(String::as_str).collect();
    is_index(name) || matches!(words[..], [] | ["index" | "idx" | "uid" | "guid"] | [.., "id"])
}

/// Whether the name is one such as `patient_id`, and is not the number of a label.
pub fn may_name_groups(name: &str) -> bool {
    let words = words(name);
    let [owner @ .., last] = &words[..] else { return false };
    let is_label = [&TRUTH, &PRED].iter().any(|usual| usual.fit(&owner.join(" ")) > 0);
    last == "id" && !owner.is_empty() && !is_label && owner != ["class"]
}

/// Whether the column is an id, or of a kind that is often used as one.
pub fn may_be_id(name: &str) -> bool {
    const NAMES: &[&str] = &[
        "file",
        "filename",
        "filepath",
        "fname",
        "path",
        "image",
        "imagename",
        "imagepath",
        "key",
        "uuid",
        "url",
    ];
    is_id(name) || NAMES.contains(&words(name).concat().as_str())
}

/// Whether a row that holds this name is a header. Words that are common as labels do not count.
pub fn is_usual(name: &str) -> bool {
    const ALSO_LABELS: &[&str] = &["true", "y"];
    let joined = words(name).concat();
    let whole = [&TRUTH, &PRED].iter().any(|usual| usual.names.contains(&joined.as_str()));
    let marked = joined.starts_with("predict") && !name.trim().contains(' ');
    ((whole || marked) && !ALSO_LABELS.contains(&joined.as_str())) || joined == "id"
}

/// The same for a table of sentences.
pub fn is_usual_for_tags(name: &str) -> bool {
    is_usual(name) || !name.trim().contains(' ') && TRUE_TAGS.fit(name) + PRED_TAGS.fit(name) > 0
}

fn words(name: &str) -> Vec<String> {
    let words = name.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
    words.map(str::to_lowercase).collect()
}
