//! The rules that make labels classes, which four of the tasks take.

use hitmiss_core::base::options;
use hitmiss_core::labels::{Resolver, Rules, UnknownRule};

use crate::labels::missing_rule;
use crate::prelude::*;

#[pyclass(frozen, name = "Rules", module = "hitmiss._native")]
pub struct PyRules(pub Arc<Resolver>);

#[pymethods]
impl PyRules {
    #[new]
    fn new(
        labels: Option<Object>,
        label_map: Vec<(Object, Object)>,
        fold_case: bool,
        ignore_true: Object,
        missing: &str,
        unknown: &str,
        from_file: bool,
    ) -> PyResult<Self> {
        let renamed = |label| option_label(options::LABEL_MAP, label);
        let label_map = label_map.iter().map(|(old, new)| Ok((renamed(old)?, renamed(new)?)));
        let mut rules = Rules {
            labels: labels.map(|labels| option_labels(options::LABELS, &labels)).transpose()?,
            label_map: label_map.collect::<PyResult<_>>()?,
            fold_case,
            ignore_true: option_labels(options::IGNORE_TRUE, &ignore_true)?,
            missing: missing_rule(missing)?,
            unknown: choose(options::UNKNOWN, unknown, UnknownRule::ALL)?,
        };
        rules.label_map.sort();
        rules.ignore_true.sort();
        Ok(Self(Resolver::new(rules, from_file).map_err(to_python)?.into()))
    }
}
