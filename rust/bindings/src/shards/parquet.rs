//! Decodes a small Parquet shard without Python, where opening it would cost more than its rows.
//!
//! It takes only columns of plain numbers and text. Whatever else a shard holds, and whatever is
//! wrong with it, is left to pyarrow, so both ways give the same rows and the same errors.

use std::cell::Cell;
use std::panic::{self, AssertUnwindSafe};
use std::sync::{Arc, Once};

use arrow_schema::{DataType, FieldRef, Schema};
use bytes::Bytes;
use hitmiss_core::Result;
use hitmiss_core::base::parallel::Runtime;
use hitmiss_core::column::Column;
use hitmiss_core::io::{Consumer, Heading, Place, Rows, Source, Worker};
use hitmiss_core::labels::Label;
use parquet::arrow::ProjectionMask;
use parquet::arrow::arrow_reader::{
    ArrowReaderMetadata, ArrowReaderOptions, ParquetRecordBatchReaderBuilder,
};

use crate::arrow::{Chunk, ChunkOptions};

/// A shard is small if it has no more bytes and rows than these. It is decoded as one batch.
pub const MOST_BYTES: u64 = 1 << 20;
const MOST_ROWS: i64 = 1 << 16;

/// Opens the same shard through pyarrow.
type Fallback = Box<dyn Fn() -> Result<Box<dyn Source>> + Send>;

pub fn open(name: &str, file: Vec<u8>, fallback: Fallback) -> Result<Box<dyn Source>> {
    let file = Bytes::from(file);
    let load = || ArrowReaderMetadata::load(&file, ArrowReaderOptions::new()).ok();
    let Some(footer) = quietly(load).filter(|footer| is_simple(&file, footer)) else {
        return fallback();
    };
    let columns = footer.schema().fields().iter().map(|field| field.name().clone()).collect();
    Ok(Box::new(SmallParquet { name: name.into(), columns, file, footer, fallback }))
}

/// Whether it is one small file, whose columns are just the fields of its schema.
fn is_simple(file: &[u8], footer: &ArrowReaderMetadata) -> bool {
    let schema = footer.schema();
    // pandas does not store an index of consecutive numbers. One that has a name is a column.
    let may_add_a_column = |pandas: &String| {
        pandas.contains(r#""range""#) && !pandas.contains(r#"{"kind": "range", "name": null"#)
    };
    (1..=MOST_ROWS).contains(&footer.metadata().file_metadata().num_rows())
        && !schema.fields().iter().any(|field| matches!(field.data_type(), DataType::Struct(_)))
        && !schema.metadata().get("pandas").is_some_and(may_add_a_column)
        && !schema.metadata().contains_key("huggingface")
        && memchr::memmem::find(file, b"PAR1PAR1").is_none()
}

struct SmallParquet {
    name: String,
    columns: Vec<String>,
    file: Bytes,
    footer: ArrowReaderMetadata,
    fallback: Fallback,
}

impl SmallParquet {
    fn decode(&self, wanted: &[usize]) -> Option<Vec<Chunk>> {
        let (fields, metadata) = (self.footer.schema().fields(), self.footer.metadata());
        let mut decoded = fields.to_vec();
        for &column in wanted {
            decoded[column] = as_plain(&fields[column])?;
        }
        let options = ArrowReaderOptions::new().with_schema(Arc::new(Schema::new(decoded)));
        let footer = ArrowReaderMetadata::try_new(metadata.clone(), options).ok()?;
        let mask = ProjectionMask::roots(footer.parquet_schema(), wanted.iter().copied());
        let rows = metadata.file_metadata().num_rows() as usize;
        let builder = ParquetRecordBatchReaderBuilder::new_with_metadata(self.file.clone(), footer);
        let mut batches = builder.with_projection(mask).with_batch_size(rows).build().ok()?;
        let batch = batches.next()?.ok()?;
        if batch.num_rows() != rows || batches.next().is_some() {
            return None;
        }
        let chunk = |&column: &usize| {
            let data = batch.column_by_name(&self.columns[column])?.to_data();
            Chunk::new(&data, ChunkOptions { extension: None, in_file: true }).ok()
        };
        wanted.iter().map(chunk).collect()
    }
}

/// The field as it is decoded, if it is plain. As views, repeated texts take no more memory.
fn as_plain(field: &FieldRef) -> Option<FieldRef> {
    let plain = match field.data_type() {
        _ if field.extension_type_name().is_some() => return None,
        DataType::Dictionary(_, values) if values.is_string() => DataType::Utf8View,
        text if text.is_string() => DataType::Utf8View,
        own if own.is_integer() || own.is_floating() || *own == DataType::Boolean => own.clone(),
        _ => return None,
    };
    Some(Arc::new(field.as_ref().clone().with_data_type(plain)))
}

impl Source for SmallParquet {
    fn name(&self) -> &str {
        &self.name
    }

    fn columns(&self) -> &[String] {
        &self.columns
    }

    fn heading(&self) -> Heading {
        Heading::Named
    }

    fn peek(&self, column: usize) -> Vec<String> {
        (self.fallback)().map_or_else(|_| Vec::new(), |source| source.peek(column))
    }

    fn is_sampled(&self) -> bool {
        false
    }

    fn order(&self, column: usize) -> Result<Option<Vec<Label>>> {
        (self.fallback)()?.order(column)
    }

    fn workers(self: Box<Self>, wanted: &[usize], threads: usize) -> Result<Vec<Box<dyn Worker>>> {
        match quietly(|| self.decode(wanted)) {
            Some(columns) => Ok(vec![Box::new(Decoded { columns, is_fetched: false })]),
            None => (self.fallback)()?.workers(wanted, threads),
        }
    }
}

struct Decoded {
    columns: Vec<Chunk>,
    is_fetched: bool,
}

impl Worker for Decoded {
    fn fetch(&mut self, _: &Runtime) -> Result<bool> {
        Ok(!std::mem::replace(&mut self.is_fetched, true))
    }

    fn parse(&mut self, _: &Runtime, consume: Consumer) -> Result<()> {
        consume(self)
    }
}

impl Rows for Decoded {
    fn column(&self, slot: usize) -> Column<'_> {
        self.columns[slot].column()
    }

    fn place(&self, _: usize, row: usize) -> Place {
        Place::Row(row as u64)
    }
}

/// Gives `None`, and prints nothing, if `read` panics, as the decoder may on a damaged file.
pub(super) fn quietly<T>(read: impl FnOnce() -> Option<T>) -> Option<T> {
    thread_local!(static IS_QUIET: Cell<bool> = const { Cell::new(false) });
    static HOOK: Once = Once::new();
    HOOK.call_once(|| {
        let report = panic::take_hook();
        panic::set_hook(Box::new(move |info| {
            if !IS_QUIET.get() {
                report(info);
            }
        }));
    });
    IS_QUIET.set(true);
    let outcome = panic::catch_unwind(AssertUnwindSafe(read));
    IS_QUIET.set(false);
    outcome.ok()?
}
