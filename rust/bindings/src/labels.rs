//! Single Python values to labels, and back.

use hitmiss_core::column::Decode;
use hitmiss_core::labels::{MissingRule, Setting, combination};
use pyo3::types::{IntoPyDict, PyBool, PyFloat, PyInt};

use crate::prelude::*;

/// The label that `value` stands for, or what is wrong with it.
pub fn to_label(value: &Bound<PyAny>) -> Result<Label, Message> {
    if let Some(label) = builtin(value) {
        return label;
    }
    let kind = value.get_type().name().map(|name| name.to_string()).unwrap_or_default();
    if matches!(&*kind, "NAType" | "NaTType" | "MaskedConstant") {
        return Ok(Label::Missing);
    }
    if value.len().is_ok() {
        return Err(message!(
            "a {kind} stands where one label should";
            "flatten sequences of unequal length first. Sets of labels need hm.Multilabel \
             ({AS_MULTILABEL}), and sentences hm.Spans ({AS_SPANS})"
        ));
    }
    match &*kind {
        "Decimal" => return decimal(value).map_err(|error| error.to_string().into()),
        "UUID" => return Ok(Label::text(&value.to_string())),
        _ => {}
    }
    // numpy's scalars, and tensors of one element. A date would unwrap to its nanoseconds.
    let unwrapped = value.call_method0("item").ok().filter(|_| !kind.contains("time"));
    unwrapped.as_ref().and_then(builtin).unwrap_or_else(|| {
        Err(message!("a {kind} cannot be a label"; "convert the values to int or str"))
    })
}

fn decimal(value: &Bound<PyAny>) -> PyResult<Label> {
    match Label::from_float(value.extract()?) {
        // A float may have lost the last digits.
        Label::Int(_) => value.call_method0("__round__")?.extract().map(Label::Int),
        other => Ok(other),
    }
}

fn builtin(value: &Bound<PyAny>) -> Option<Result<Label, Message>> {
    Some(if let Ok(text) = value.cast::<PyString>() {
        let problem = |_| message!("the text holds a lone surrogate"; "repair or replace it");
        text.to_str().map(Label::text).map_err(problem)
    } else if let Ok(flag) = value.cast::<PyBool>() {
        Ok(Label::Bool(flag.is_true()))
    } else if let Ok(number) = value.cast::<PyInt>() {
        let wide = number.extract::<i64>().map(i128::from).or_else(|_| number.extract());
        wide.map(Label::Int)
            .map_err(|_| message!("the number needs more than 128 bits"; "make it a str"))
    } else if let Ok(number) = value.cast::<PyFloat>() {
        Ok(Label::from_float(number.value()))
    } else if let Ok(bytes) = value.cast::<PyBytes>() {
        Decode::utf8(bytes.as_bytes()).map(Label::text)
    } else {
        return value.is_none().then_some(Ok(Label::Missing));
    })
}

/// The label in an option such as `pos_label=`.
pub fn option_label(option: &str, value: &Bound<PyAny>) -> PyResult<Label> {
    to_label(value).map_err(|problem| to_python(problem.at(option).into()))
}

pub fn option_labels(option: &str, values: &Bound<PyAny>) -> PyResult<Vec<Label>> {
    values.try_iter()?.map(|value| option_label(option, &value?)).collect()
}

pub fn to_object<'py>(py: Python<'py>, label: &Label) -> PyResult<Bound<'py, PyAny>> {
    match label {
        Label::Bool(flag) => flag.into_bound_py_any(py),
        Label::Int(wide) => match i64::try_from(*wide) {
            Ok(number) => number.into_bound_py_any(py),
            Err(_) => wide.into_bound_py_any(py),
        },
        Label::Fraction(_) => label.to_float().into_bound_py_any(py),
        Label::Text(text) => (&**text).into_bound_py_any(py),
        Label::Missing => Ok(py.None().into_bound(py)),
    }
}

pub fn to_tuple<'py>(py: Python<'py>, labels: &[Label]) -> PyResult<Bound<'py, PyTuple>> {
    PyTuple::new(py, labels.iter().map(|label| to_object(py, label)).collect::<PyResult<Vec<_>>>()?)
}

/// The name and value of each column that a slice combines. It is empty for a plain slice.
#[pyfunction]
pub fn slice_parts<'py>(slice: &Bound<'py, PyAny>) -> PyResult<Vec<(String, Bound<'py, PyAny>)>> {
    let label = option_label(hitmiss_core::base::options::SLICES, slice)?;
    let parts = combination::split(&label).into_iter().flatten();
    parts.map(|(name, value)| Ok((name.into(), to_object(slice.py(), &value)?))).collect()
}

pub fn missing_rule(name: &str) -> PyResult<MissingRule> {
    crate::runtime::choose(hitmiss_core::base::options::MISSING, name, MissingRule::ALL)
}

pub fn to_setting<'py>(py: Python<'py>, setting: &Setting) -> PyResult<Bound<'py, PyAny>> {
    match setting {
        Setting::One(label) => to_object(py, label),
        Setting::Float(bits) => f64::from_bits(*bits).into_bound_py_any(py),
        Setting::List(all) => {
            let each = all.iter().map(|own| to_setting(py, own));
            PyTuple::new(py, each.collect::<PyResult<Vec<_>>>()?).map(Bound::into_any)
        }
        Setting::Map(pairs) => {
            let each =
                pairs.iter().map(|(key, own)| Ok((to_object(py, key)?, to_setting(py, own)?)));
            each.collect::<PyResult<Vec<_>>>()?.into_py_dict(py).map(Bound::into_any)
        }
    }
}
