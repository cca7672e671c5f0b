//! The options that messages name, each between two marks.
//!
//! Python shows `header=True` where the command shows `--header`. The marks tell them which words
//! are options. They are control characters, which [`crate::base::error::quoted`] escapes, so a user's
//! text is never taken for one.

pub const MARKS: [char; 2] = ['\x02', '\x03'];

/// An option whose name or value is known only at run time, as in `id='key'`.
pub fn marked(spelling: &str) -> String {
    format!("{}{spelling}{}", MARKS[0], MARKS[1])
}

macro_rules! options {
    ($($name:ident: $spelling:literal,)*) => {
        $(pub const $name: &str = concat!("\x02", $spelling, "\x03");)*
    };
}

options! {
    TRUE: "true=",
    PRED: "pred=",
    ALL_PREDS: "pred='*'",
    ALL_TRUTHS: "true='*'",
    TRUE_FILE: "true_file=",
    ID: "id=",
    NO_ID: "id=False",
    TRUE_ID: "true_id=",
    WHERE: "where=",
    TEXT: "text=",
    LABEL: "label=",
    KEEP: "keep=",
    COLUMNS: "columns=",
    ONLY: "only=",
    CONFUSION: "confusion=",
    LIMIT: "limit=",
    SAMPLE_WEIGHT: "sample_weight=",
    GROUPS: "groups=",
    SLICES: "slices=",
    MEAN_OVER: "mean_over=",
    INPUT_FORMAT: "input_format=",
    AS_LINES: "input_format=\"lines\"",
    AS_TSV: "input_format=\"tsv\"",
    AS_CONLL: "input_format=\"conll\"",
    AS_SPANS: "task=\"spans\"",
    DELIMITER: "delimiter=",
    BACKSLASH: "escape=\"\\\\\"",
    HEADER: "header=True",
    NO_HEADER: "header=False",
    SKIP_ROWS: "skip_rows=",
    ENCODING: "encoding=",
    AS_MULTILABEL: "task=\"multilabel\"",
    AS_PROBABILITIES: "task=\"probabilities\"",
    AS_VALUES: "task=\"values\"",
    THRESHOLD: "threshold=",
    VALUE: "value=",
    BOUNDS: "bounds=",
    LOWER_IS_BETTER: "lower_is_better=",
    LOGITS: "logits=True",
    NO_LOGITS: "logits=False",
    CONFIDENCE_IN: "confidence_in=",
    NO_CONFIDENCE_IN: "confidence_in=False",
    SENTENCE: "sentence=",
    RECORDS: "records=",
    MULTILABEL: "multilabel=True",
    CURVES: "curves=",
    KEEP_CURVES: "curves=True",
    NO_CURVES: "curves=False",
    MAX_THRESHOLDS: "max_thresholds=",
    SEPARATOR: "separator=",
    INDICATORS: "indicators=",
    ARE_INDICATORS: "indicators=True",
    ARE_LABELS: "indicators=False",
    SCHEME: "scheme=",
    WITHOUT_PREFIXES: "scheme=\"IO\"",
    STRICT_TAGS: "strict_tags=True",
    MATCH: "match=",
    TAGS: "tags=",
    LABELS: "labels=",
    LABEL_MAP: "label_map=",
    FOLD_CASE: "fold_case=True",
    IGNORE_TRUE: "ignore_true=",
    MISSING_DROP: "missing=\"drop\"",
    MISSING_WRONG: "missing=\"wrong\"",
    MISSING: "missing=",
    UNKNOWN: "unknown=",
    POS_LABEL: "pos_label=",
    INCLUDE: "include=",
    EXCLUDE: "exclude=",
    ZERO_DIVISION: "zero_division=",
    STRATIFY: "stratify=True",
    BY_AUTO: "method=\"auto\"",
    BY_BOOTSTRAP: "method=\"bootstrap\"",
    BY_PERMUTATION: "method=\"permutation\"",
    METHOD: "method=",
    MARGIN: "margin=",
    GUARANTEE: "guarantee=",
    ALTERNATIVE: "alternative=",
    SPLIT: "split=",
    UNK_MODEL: "unk_model=",
    UNIFORM: "unk_model=\"uniform\"",
    CLASS_PRIOR: "class_prior=",
    UNKNOWN_WRONG: "unknown=\"wrong\"",
}

/// Declares an enum whose variants each have a name, by which an option chooses them.
#[macro_export]
macro_rules! choices {
    ($(#[$all:meta])* pub enum $name:ident { $($(#[$own:meta])* $variant:ident: $text:literal,)+ }) => {
        $(#[$all])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum $name { $($(#[$own])* $variant,)+ }

        impl $name {
            /// Saved files know a variant by its position here, so a new one goes last.
            pub const ALL: &[(&str, Self)] = &[$(($text, Self::$variant)),+];

            pub const fn name(self) -> &'static str {
                Self::ALL[self as usize].0
            }
        }
    };
}
