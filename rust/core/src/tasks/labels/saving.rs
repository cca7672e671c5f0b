//! How a matrix or a comparison is saved.

use super::{LabelSpec, LabelState};
use crate::labels::{MAX_LABELS, Resolver};
use crate::prelude::*;
use crate::store::{Content, Reader, Writer, seal, unseal};
use crate::tally::storage::TRUTH;
use crate::tally::{Cell, Cells, Entry, JointRows, Storage, Sums, Tally, pairs};

impl LabelState {
    pub fn to_bytes(&self, runtime: &Runtime) -> Result<Vec<u8>> {
        let (tally, spec) = (self.tally(runtime)?, &self.spec);
        let content = match tally.storage {
            Storage::Joint(_) => Content::JointComparison,
            Storage::Pairs(_) if self.is_comparison => Content::Comparison,
            Storage::Pairs(_) => Content::Matrix,
        };
        Ok(seal(content, None, |out| {
            spec.resolver.write(out);
            out.list(&self.names, |out, name| out.text(name));
            out.list(spec.threshold, Writer::float);
            out.list(spec.class_axis, |out, axis| out.signed(axis.into()));
            out.list(&spec.order, |out, order| out.labels(order));
            out.number(spec.gridded);
            [&tally.labels, &tally.groups, &tally.slices]
                .into_iter()
                .for_each(|list| out.labels(list));
            match &tally.storage {
                Storage::Pairs(tables) => write_tables(out, tables),
                Storage::Joint(joint) => joint.rows.write(out),
            }
            // These come last and only if there are any, so other files keep their layout.
            if !spec.system_thresholds.is_empty() {
                out.list(&spec.system_thresholds, |out, (name, &at)| {
                    out.text(name);
                    out.float(at);
                });
            }
        }))
    }

    pub fn from_bytes(runtime: &Runtime, bytes: &[u8]) -> Result<Self> {
        let (content, _, mut reader) = unseal(bytes)?;
        let kinds = [Content::Matrix, Content::Comparison, Content::JointComparison];
        Reader::require(kinds.contains(&content))?;
        let input = &mut reader;
        let resolver = Resolver::read(input)?;
        let names = input.list(|input| input.text().map(String::from))?;
        let named = Self::new(LabelSpec {
            threshold: input.option(Reader::float)?,
            class_axis: input.option(Reader::signed)?,
            order: input.option(Reader::labels)?.map(Arc::from),
            gridded: input.flag()?,
            ..LabelSpec::new(resolver)
        })
        .naming(names);
        Reader::require(
            named.as_ref().is_ok_and(|blank| !blank.spec.threshold.is_some_and(f64::is_nan)),
        )?;
        let mut blank = named?;
        blank.is_comparison = content != Content::Matrix;
        let tally = read_tally(runtime, input, content, blank.systems())?;
        // A comparison has names from its first rows on, and a matrix never has.
        let has_names = !blank.names.is_empty();
        Reader::require(has_names == blank.is_comparison || !has_names && tally.rows == 0)?;
        if !input.is_empty() {
            let named = input.list(|input| Ok((input.text()?.to_string(), input.float()?)))?;
            Reader::require(!named.is_empty() && named.is_sorted_by(|x, y| x.0 < y.0))?;
            Reader::require(
                blank.spec.threshold.is_none() && !named.iter().any(|(_, at)| at.is_nan()),
            )?;
            blank.spec.system_thresholds = named.into_iter().collect();
            Reader::require(blank.check_thresholds().is_ok())?;
        }
        reader.finish()?;
        blank.with_tally(tally)
    }
}

fn write_tables(out: &mut Writer, tables: &[Arc<Cells>]) {
    let weighted = tables[0].is_weighted();
    out.number(weighted);
    for cells in tables {
        out.list(cells.iter(), |out, Entry { cell, sums }| {
            cell.codes().into_iter().for_each(|code| out.number(code));
            out.number(sums.rows);
            if weighted {
                [sums.mass, sums.squares].into_iter().for_each(|sum| out.float(sum));
            }
        });
    }
}

fn read_tally(
    runtime: &Runtime,
    input: &mut Reader,
    content: Content,
    systems: usize,
) -> Result<Tally> {
    let mut sorted_list = |limit: usize| -> Result<Arc<[Label]>> {
        let list = input.labels()?;
        Reader::require(list.len() <= limit && list.is_sorted_by(|x, y| x < y))?;
        Ok(list.into())
    };
    let labels = sorted_list(MAX_LABELS)?;
    let (groups, slices) = (sorted_list(i32::MAX as usize)?, sorted_list(MAX_LABELS)?);
    // Rows without groups or slices have the code 0 for them.
    let sizes = [slices.len().max(1), groups.len().max(1), labels.len()];
    let storage = match content {
        Content::JointComparison => read_joint_rows(input, sizes, systems)?.into(),
        _ => Storage::Pairs(read_tables(runtime, input, sizes, systems)?),
    };
    Ok(Tally::new([labels, groups, slices], systems, storage))
}

/// `sizes` are what the codes of slices, groups and labels must be below.
fn read_joint_rows(input: &mut Reader, sizes: [usize; 3], systems: usize) -> Result<JointRows> {
    let rows = JointRows::read(input)?;
    let has_shape = rows.width == TRUTH + 1 + systems && matches!(rows.lanes, 0 | 2);
    Reader::require(systems > 2 && has_shape && !rows.is_empty())?;
    for row in rows.iter() {
        let is_known = |(column, &code): (usize, &u32)| (code as usize) < sizes[column.min(TRUTH)];
        Reader::require(row.key.iter().enumerate().all(is_known) && row.weights().are_possible())?;
    }
    Ok(rows)
}

fn read_tables(
    runtime: &Runtime,
    input: &mut Reader,
    [slices, groups, labels]: [usize; 3],
    systems: usize,
) -> Result<Vec<Arc<Cells>>> {
    let weighted = input.flag()?;
    let (mut tables, mut shared_truths) = (Vec::new(), None);
    for (a, b) in pairs(systems) {
        runtime.check()?;
        let entries = input.list(|input| {
            let mut code = |size| input.index(size).map(|code| code as u32);
            let (slice, group) = (code(slices)?, code(groups)?);
            let cell = Cell::new(slice, group, code(labels)?, code(labels)?, code(labels)?);
            let mut entry = Sums::unweighted(input.number()?).of(cell);
            if weighted {
                (entry.sums.mass, entry.sums.squares) = (input.amount()?, input.amount()?);
            }
            Reader::require(entry.sums.are_possible() && (a != b || cell.a() == cell.b()))?;
            Ok(entry)
        })?;
        Reader::require(entries.is_sorted_by(|x, y| x.cell < y.cell))?;
        Tally::checked_rows(entries.iter().map(|entry| entry.sums.rows))?;
        let cells = Cells::collect(runtime, &entries, weighted)?;
        if systems > 2 {
            // Every pair of systems was counted on the same rows.
            let truths =
                cells.remap(runtime, |cell| Some(cell.with_labels([cell.truth(), 0, 0])))?;
            let truths = Vec::from_iter(truths.iter().map(|entry| (entry.cell, entry.sums.rows)));
            Reader::require(*shared_truths.get_or_insert_with(|| truths.clone()) == truths)?;
        }
        tables.push(Arc::new(cells));
    }
    Ok(tables)
}
