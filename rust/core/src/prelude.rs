//! The names that nearly every module uses. They all come from the three lowest layers.

pub use std::borrow::Cow;
pub use std::ops::Range;
pub use std::sync::{Arc, Mutex, OnceLock};

pub use hashbrown::{HashMap, HashSet};

pub use crate::base::error::{BadValue, Error, Field, Kind, Message, Result, quoted, some_of};
pub use crate::base::memory;
pub use crate::base::parallel::{Runtime, cached, lock, ranges};
pub use crate::base::simd::{Backend, Simd, prefetch, set_bits};
pub use crate::column::{Column, Dtype, Numbers};
pub use crate::labels::Label;
pub use crate::{message, refuse, vectorized};
