//! One true and one predicted label in each row.
