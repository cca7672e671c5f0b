//! The kinds of evaluation, each in a folder of its own.

pub mod labels;
