//! Takes each row of a file to the roll-up of its view. Most rows of access history need not be read for that.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Mutex, MutexGuard};

use chrono::NaiveDate;
use foldhash::HashMap;
use itertools::izip;

use super::access::{AccessRollup, REMEMBERED_TEXTS};
use super::blocks::RowHashes;
use super::budget::MemoryBudget;
use super::days::DateReader;
use super::layout::{FileRow, NamedCells, OnRow};
use super::options::ImportOptions;
use super::region::PendingRows;
use super::slice::{RepeatedCells, Slice};
use crate::domain::{self, View, Window};
use crate::facts::{Distinct, ListingFacts, RegionFacts};
use crate::source::views::{AccessColumn, Grain};
use crate::support::error::{Context, Error, Result};
use crate::support::threads::locked;

/// Reads the row of a block that has this number, unless it is no row of data. Numbers must ascend.
pub(super) type ReadRow<'a> = dyn FnMut(usize, &mut OnRow<'_>) -> Result<()> + 'a;

/// Takes a file's rows.
pub(super) trait RowSink {
    fn row(&mut self, row: &FileRow<'_>) -> Result<()>;

    fn slice(&mut self, slice: &Slice) -> Result<()> {
        slice.each_row(|row| self.row(row))
    }

    fn block(&mut self, hashes: &[Option<RowHashes>], read: &mut ReadRow<'_>) -> Result<()> {
        (0..hashes.len()).try_for_each(|index| read(index, &mut |row| self.row(row)))
    }
}

impl<F: FnMut(&FileRow<'_>) -> Result<()>> RowSink for F {
    fn row(&mut self, row: &FileRow<'_>) -> Result<()> {
        self(row)
    }
}

/// What the files held of one view.
#[derive(Clone, Debug, Default)]
pub(crate) struct ViewTotals {
    pub rows: u64,
    pub future_rows: u64,
    pub rows_without_token: u64,
    /// Whether any row of access history lacks its locator.
    pub lacks_locator: bool,
    pub lacks_region: bool,
    /// The days that have rows, also those after today.
    pub days: BTreeSet<NaiveDate>,
    /// For each file, the days from its first row to its last.
    pub file_spans: Vec<Window>,
}

/// What all files of an import add to.
pub(super) struct Rollups {
    pub seen: BTreeMap<View, ViewTotals>,
    pub access: AccessRollup,
    pub regions: BTreeMap<View, RegionFacts>,
    pub listings: BTreeMap<View, ListingFacts>,
    pub budget: MemoryBudget,
    /// Set once a file has failed, so that those that are read beside it stop.
    pub is_abandoned: bool,
}

/// Takes the rows of one file.
pub(super) struct FileRows<'a> {
    options: &'a ImportOptions,
    rollups: &'a Mutex<Rollups>,
    pub days: DateReader<'a>,
    pub pending: PendingRows,
    /// For each view, the days from the first row to the last.
    pub spans: BTreeMap<View, Window>,
    /// What the [hashes](RowHashes) of earlier rows stand for.
    known_days: HashMap<u128, NaiveDate>,
    known_contexts: HashMap<u128, u32>,
    known_shapes: HashMap<u128, u32>,
}

impl<'a> FileRows<'a> {
    pub fn new(options: &'a ImportOptions, rollups: &'a Mutex<Rollups>, days: DateReader<'a>) -> Self {
        Self {
            options,
            rollups,
            days,
            pending: PendingRows::default(),
            spans: BTreeMap::new(),
            known_days: HashMap::default(),
            known_contexts: HashMap::default(),
            known_shapes: HashMap::default(),
        }
    }

    fn rollups(&self) -> Result<MutexGuard<'a, Rollups>> {
        Some(locked(self.rollups))
            .filter(|rollups| !rollups.is_abandoned)
            .ok_or_else(|| Error::new("another file failed"))
    }

    /// For a row of access history that was counted, it gives the day, the context and the shape.
    fn add(&mut self, rollups: &mut Rollups, row: &FileRow<'_>) -> Result<Option<(NaiveDate, u32, u32)>> {
        let day = self.days.of(row).context(|| row.spec.view.date_column())?;
        let Rollups { seen, access, listings, budget, .. } = rollups;
        let options = self.options;
        let seen = seen.entry(row.spec.view).or_default();
        seen.days.insert(day);
        let span = self.spans.entry(row.spec.view).or_insert(Window::new(day, day));
        *span = Window::new(span.first.min(day), span.last.max(day));
        if day > options.today {
            seen.future_rows += 1;
            return Ok(None);
        }
        seen.rows += 1;
        let cells = NamedCells { row, mark: options.decimal_mark, order: self.days.order() };
        match row.spec.grain {
            Grain::Query => {}
            Grain::Region { read, figures } => {
                return self.pending.push(read(day, &cells)?, figures, &cells, budget).map(|()| None);
            }
            Grain::Listing { add } => {
                let facts = listings.entry(row.spec.view).or_default();
                let before = facts.bytes();
                add(day, &cells, facts)?;
                return budget.spend(facts.bytes() - before).map(|()| None);
            }
        }

        seen.lacks_locator |= row.cell(AccessColumn::Locator).is_empty();
        seen.lacks_region |= row.cell(AccessColumn::Region).is_empty();
        let token = row.cell(AccessColumn::QueryToken);
        seen.rows_without_token += u64::from(token.is_empty());
        // Rounded tokens collide, and queries would go uncounted.
        if domain::may_be_rounded(token)
            && !options.accept_rounded
            && domain::is_rounded(&row.access_text(AccessColumn::QueryToken))
        {
            return Err(
                domain::rounded(&row.access_text(AccessColumn::QueryToken)).within(AccessColumn::QueryToken.name())
            );
        }
        Ok(access.add(day, row, budget)?.map(|(context, shape)| (day, context, shape)))
    }
}

impl RowSink for FileRows<'_> {
    fn row(&mut self, row: &FileRow<'_>) -> Result<()> {
        self.add(&mut *self.rollups()?, row).map(drop)
    }

    /// A row is read only if it has a day, a context or objects that no earlier row of the file had.
    fn slice(&mut self, slice: &Slice) -> Result<()> {
        let Some(RepeatedCells { days, contexts, objects, tokens }) = &slice.repeated else {
            return slice.each_row(|row| self.row(row));
        };
        let mut day_of = empty_slots(days);
        let known = |own: &Distinct, all: &HashMap<u128, u32>| {
            own.hashes.iter().map(|hash| all.get(hash).copied()).collect::<Vec<_>>()
        };
        let mut context_of = known(contexts, &self.known_contexts);
        let mut shape_of = known(objects, &self.known_shapes);
        let mut rollups = self.rollups()?;
        let mut repeats = 0;
        for (index, (&day, &context_number, &objects_number, &token)) in
            izip!(days, &contexts.numbers, &objects.numbers, tokens).enumerate()
        {
            let known_day = &mut day_of[day as usize];
            let known_context = &mut context_of[context_number as usize];
            let known_shape = &mut shape_of[objects_number as usize];
            if let (Some(token), Some(day), Some(context), Some(shape)) =
                (token, *known_day, *known_context, *known_shape)
            {
                rollups.access.add_known(day, token.get(), context, shape)?;
                repeats += 1;
            } else if let Some((day, context, shape)) = slice.with_row(index, |row| self.add(&mut rollups, row))? {
                (*known_day, *known_context, *known_shape) = (Some(day), Some(context), Some(shape));
                remember(&mut self.known_contexts, contexts.hashes[context_number as usize], context);
                remember(&mut self.known_shapes, objects.hashes[objects_number as usize], shape);
            }
        }
        rollups.seen.entry(View::Access).or_default().rows += repeats;
        Ok(())
    }

    /// A row is read only if it has a day, a context or objects that no earlier row of the file had.
    fn block(&mut self, hashes: &[Option<RowHashes>], read: &mut ReadRow<'_>) -> Result<()> {
        let mut rollups = self.rollups()?;
        let mut repeats = 0;
        for (index, hashes) in hashes.iter().enumerate() {
            if let Some(hashes) = hashes
                && let Some(&day) = self.known_days.get(&hashes.day)
                && let Some(&context) = self.known_contexts.get(&hashes.context)
                && let Some(&shape) = self.known_shapes.get(&hashes.objects)
            {
                rollups.access.add_known(day, hashes.token, context, shape)?;
                repeats += 1;
                continue;
            }
            read(index, &mut |row| {
                if let Some(((day, context, shape), hashes)) = self.add(&mut rollups, row)?.zip(*hashes) {
                    remember(&mut self.known_days, hashes.day, day);
                    remember(&mut self.known_contexts, hashes.context, context);
                    remember(&mut self.known_shapes, hashes.objects, shape);
                }
                Ok(())
            })?;
        }
        rollups.seen.entry(View::Access).or_default().rows += repeats;
        Ok(())
    }
}

fn remember<T>(known: &mut HashMap<u128, T>, hash: u128, value: T) {
    if known.len() >= REMEMBERED_TEXTS {
        known.clear();
    }
    known.insert(hash, value);
}

/// A slot for what each number stands for.
fn empty_slots<T: Clone>(numbers: &[u32]) -> Vec<Option<T>> {
    vec![None; numbers.iter().max().map_or(0, |last| *last as usize + 1)]
}
