//! The rules that make labels classes, which four of the tasks take.

use hitmiss_core::base::options;
use hitmiss_core::labels::{Resolver, Rules, UnknownRule};

use crate::labels::missing_rule;
use crate::prelude::*;

/// From what `hitmiss._inputs.options.LabelRules.checked` gives.
pub fn to_resolver(given: &Object) -> PyResult<Arc<Resolver>> {
    let (labels, label_map, fold_case, ignore_true, [missing, unknown], from_file) =
        given.extract::<(Option<Object>, Vec<(Object, Object)>, _, Object, [String; 2], _)>()?;
    let renamed = |label| option_label(options::LABEL_MAP, label);
    let label_map = label_map.iter().map(|(old, new)| Ok((renamed(old)?, renamed(new)?)));
    let mut rules = Rules {
        labels: labels.map(|labels| option_labels(options::LABELS, &labels)).transpose()?,
        label_map: label_map.collect::<PyResult<_>>()?,
        fold_case,
        ignore_true: option_labels(options::IGNORE_TRUE, &ignore_true)?,
        missing: missing_rule(&missing)?,
        unknown: choose(options::UNKNOWN, &unknown, UnknownRule::ALL)?,
    };
    rules.label_map.sort();
    rules.ignore_true.sort();
    Resolver::new(rules, from_file).map(Arc::new).map_err(to_python)
}
