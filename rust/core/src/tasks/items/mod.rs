//! What the tasks share whose rows each hold any number of items: labels, or entities.
//!
//! A task's [`Matcher`] turns each row into *marks*: a hit, a spurious item or a missed one, each of
//! some class. Keeping, merging, saving and scoring those is done here.

mod classes;
mod counts;
mod evaluation;
mod filter;
mod log;
mod metric;
mod problem;
mod recorder;

use super::state::{Block, Layout, SlicedState, Spec};
use crate::column::Shape;
use crate::ingest::{ColumnRole, Filter, Origin, Query, RawColumn, Reading, Schema};
use crate::io::table::Usual;
use crate::labels::{Extent, MissingRule, Named, Resolver, Settings, check_disjoint};
use crate::prelude::*;
use crate::store::{Content, Reader, Writer};
use crate::tasks::state::Counted;
use crate::tasks::{Changed, Pairs, Verdicts};

pub use classes::{Class, Namer, encode_items};
pub use counts::ItemCounts;
pub use evaluation::{Confusion, ItemEvaluation};
pub use filter::{Item, item_columns, list_items};
pub use log::{HIT, MISSED, Outcome, SPURIOUS, mark};
pub use recorder::{NO_CLASS, Recorder};

/// A task's own options, and how it compares a row's true and predicted items under them.
pub trait Matcher: Settings + Clone + Default + Send + Sync + 'static {
    const CONTENT: Content;
    /// Whether a row holds each class at most once, so that the others are its true negatives.
    const HAS_SETS: bool;
    /// How many kinds of remark it makes; see [`Recorder::remark`].
    const REMARKS: u32;
    /// Tells the user how to give a row that has no items, as opposed to a missing one.
    const IF_EMPTY: &str;

    /// What a row of a file holds, and the usual names of its truth and of its predictions.
    const COLUMNS: (Shape, [&Usual; 2]);
    /// One thread's buffers.
    type Reader: Send;

    /// What the text of a cell is split at.
    fn separator(&self) -> Option<&str>;

    /// Whether the user said that a field's lists of numbers are labels, even if they are floats.
    fn lists_labels(&self, _field: Field) -> bool {
        false
    }

    fn reader(simd: Backend, systems: usize) -> Self::Reader;

    fn add(&self, reader: &mut Self::Reader, block: &Block, out: &mut Recorder) -> Result<()>;

    /// As [`Spec::check_counters`].
    fn check_readers(&self, _readers: &[&Self::Reader]) -> Result<()> {
        Ok(())
    }

    /// Why all the rows together may not mean what was counted, and so get no score.
    fn doubt(&self, _whole: &ItemEvaluation) -> Option<Message> {
        None
    }

    fn write(&self, out: &mut Writer);

    fn read(input: &mut Reader) -> Result<Self>;
}

#[derive(Clone, Default)]
pub struct ItemSpec<M> {
    pub resolver: Arc<Resolver>,
    pub matcher: M,
    /// In a slice, the keys of the classes of the whole, which options may name.
    of_all_slices: Arc<HashSet<Label>>,
}

impl<M> ItemSpec<M> {
    pub fn new(resolver: Arc<Resolver>, matcher: M) -> Self {
        Self { resolver, matcher, of_all_slices: Arc::default() }
    }
}

/// As [`Resolver::found_keys`], for classes that the rules have made already.
fn found_keys(resolver: &Resolver, classes: &[Class]) -> Vec<Label> {
    let keys = || classes.iter().map(|class| &class.key);
    let applies = resolver.finds_classes() && keys().any(|key| matches!(key, Label::Text(_)));
    if applies { keys().cloned().collect() } else { Vec::new() }
}

impl<M: Matcher> Spec for ItemSpec<M> {
    const CONTENT: Content = M::CONTENT;

    type Counts = ItemCounts;
    type Counter = (M::Reader, Recorder);
    type Evaluation = ItemEvaluation;

    fn counter(&self, runtime: &Runtime, _: bool, systems: usize) -> Self::Counter {
        (M::reader(runtime.simd, systems), Recorder::new(self.resolver.clone(), systems))
    }

    fn add(&self, runtime: &Runtime, counter: &mut Self::Counter, block: &Block) -> Result<()> {
        counter.1.start_block(runtime, block)?;
        self.matcher.add(&mut counter.0, block, &mut counter.1)
    }

    fn row_filter(&self, runtime: &Runtime, systems: usize, query: &Query) -> Filter<'_> {
        let (reader, recorder) = self.counter(runtime, true, systems);
        let systems = query.systems.clone();
        Box::new(filter::ItemFilter { spec: self, reader, recorder, systems })
    }

    fn check_counters(&self, counters: &[&Self::Counter]) -> Result<()> {
        self.matcher.check_readers(&Vec::from_iter(counters.iter().map(|counter| &counter.0)))
    }

    fn finish(&self, runtime: &Runtime, counter: Self::Counter) -> Result<Vec<ItemCounts>> {
        counter.1.finish(runtime)
    }

    fn evaluate(&self, runtime: &Runtime, of: Counted<ItemCounts>) -> Result<ItemEvaluation> {
        let mut made = ItemEvaluation::new(runtime, self, of)?;
        made.doubt = self.matcher.doubt(&made).filter(|_| self.of_all_slices.is_empty());
        Ok(made)
    }

    fn changed(&self, _: &Runtime, counts: &ItemCounts, of: Pairs) -> Result<Vec<Changed>> {
        let mut verdicts = Verdicts::default();
        let takes_in = of.options.takes_in(|label| self.resolver.key(label))?;
        for piece in &counts.pieces {
            let counts = Vec::from_iter(piece.classes.iter().map(|class| takes_in(&class.key)));
            let is_right = |own: Outcome| own.is_right(|class| counts[class]);
            for row in piece.log.rows() {
                let rights = row.outcomes().map(|own| (!own.is_dropped()).then(|| is_right(own)));
                verdicts.add(row.sums.rows, rights);
            }
        }
        Ok(of.systems.iter().map(|&pair| verdicts.changed(pair)).collect())
    }

    fn class_keys(&self, counts: &ItemCounts) -> Vec<Label> {
        counts.pieces.iter().flat_map(|piece| found_keys(&self.resolver, &piece.classes)).collect()
    }

    fn check(
        runtime: &Runtime,
        state: &SlicedState<Self>,
        system: usize,
        origin: Option<&Origin>,
    ) -> Result<()> {
        let rows = || state.pieces().flat_map(|own| &own.pieces).flat_map(|own| own.log.rows());
        if rows().any(|row| row.outcome(system).classes(HIT).next().is_some()) {
            return Ok(());
        }
        let whole = state.evaluate(runtime, [system; 2])?;
        let each = || whole.labels().zip(whole.outcomes(false));
        let truths = Vec::from_iter(each().filter(|own| own.1.fn_ > 0.0).map(|own| own.0.clone()));
        let preds = Vec::from_iter(each().filter(|own| own.1.fp > 0.0).map(|own| own.0.clone()));
        if whole.n_given > 0 || each().any(|(_, own)| own.fp > 0.0 && own.fn_ > 0.0) {
            return Ok(());
        }
        // Entities of other types altogether are as a rule another column, such as the chunks.
        let are_many = truths.len() + preds.len() > 2 && !M::HAS_SETS
            || truths.len() + preds.len() > 3 && rows().nth(10).is_some();
        let extent = match origin {
            Some(_) => Extent::File { are_many },
            None => Extent::Arrays { rows: each().map(|own| own.1.fp).sum() },
        };
        let checked = check_disjoint(&state.spec.resolver, [&truths, &preds], extent);
        Ok(checked.map_err(|doubt| Origin::blame(origin, doubt))?)
    }

    fn for_slices(&self, _: &Runtime, whole: &ItemCounts) -> Result<Self> {
        let classes = whole.pieces.iter().flat_map(|piece| &*piece.classes);
        let keys = classes.map(|class| class.key.clone()).collect();
        Ok(Self { of_all_slices: Arc::new(keys), ..self.clone() })
    }

    fn write(&self, out: &mut Writer) {
        self.resolver.write(out);
        self.matcher.write(out);
    }

    fn read(input: &mut Reader) -> Result<Self> {
        Ok(Self::new(Resolver::read(input)?, M::read(input)?))
    }

    fn read_counts(&self, input: &mut Reader, layout: Layout) -> Result<ItemCounts> {
        ItemCounts::read(input, layout, M::HAS_SETS, M::REMARKS)
    }
}

impl<M: Matcher> Reading for ItemSpec<M> {
    fn schema(&self) -> Schema {
        let [truth, prediction] =
            M::COLUMNS.1.map(|usual| ColumnRole { shape: M::COLUMNS.0, usual });
        let allows_unpaired = self.resolver.rules.missing != MissingRule::Error;
        Schema { truth: Some(truth), prediction, allows_unpaired, sentences: !M::HAS_SETS }
    }

    fn convert<'c>(&self, origin: &Origin, raw: RawColumn<'c, '_>) -> Result<Column<'c>> {
        let RawColumn { column, first, scratch, simd } = raw;
        let are_labels = self.matcher.lists_labels(origin.field);
        // Without a first value to go by, no cell is taken for a row of scores.
        let first = if are_labels { Some(&Label::Missing) } else { first };
        let lists = column.split_cells(self.matcher.separator(), first, scratch, simd);
        match lists.map_err(|bad| bad.in_field(origin.field))? {
            Column::Matrix(floats)
                if are_labels && origin.columns.indexes.len() == 1 && floats.classes.is_empty() =>
            {
                Ok(Column::List(floats.into_lists(simd)))
            }
            column => Ok(column),
        }
    }

    fn within_cells(&self) -> Option<u8> {
        let separator = self.matcher.separator()?.trim_matches(' ');
        separator.bytes().next().filter(|_| separator.len() == 1)
    }

    fn resolver(&self) -> Option<&Arc<Resolver>> {
        Some(&self.resolver)
    }
}

impl<M: Matcher> Settings for ItemSpec<M> {
    fn settings(&self) -> Vec<Named> {
        self.matcher.settings().into_iter().chain(self.resolver.rules.settings()).collect()
    }
}
