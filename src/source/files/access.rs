//! Rolls access rows up to daily facts, as `access.sql` does inside Snowflake.
//!
//! A row becomes a 16-byte record: a hash of the token, its context, and the objects that it touched.
//! Each distinct context and text of objects is parsed once. The records are then counted day by day.

use std::sync::Mutex;

use chrono::NaiveDate;
use foldhash::HashMap;
use itertools::Itertools;
use rayon::prelude::*;
use xxhash_rust::xxh3::{xxh3_64, xxh3_128};

use super::budget::MemoryBudget;
use super::count::{Contexts, Counter, QueryRecord, RowContext};
use super::layout::FileRow;
use super::spill::{DayBuckets, NewScratchFile};
use crate::domain::{AccountId, ListingSet, Region, Window};
use crate::facts::{AccessFacts, Facts, Labels, QuerySubject, accessed_objects};
use crate::source::views::AccessColumn;
use crate::support::error::{Context as _, Result};
use crate::support::interner::Interner;
use crate::support::threads::locked;

const RECORDS_IN_MEMORY: usize = 2 << 20;
/// What one thread counts at a time.
const BATCH: usize = 1 << 20;
/// Filter values can make every row's text unique, so the memory of texts has a limit.
pub(super) const REMEMBERED_TEXTS: usize = 1 << 18;
/// So can combinations of columns. Past this many subjects in shapes, a new shape is recorded subject by subject.
const SUBJECTS_IN_SHAPES: usize = 4 << 20;

pub(super) const CONTEXT: [AccessColumn; 8] = {
    use AccessColumn::*;
    [RegionGroup, Region, Locator, Company, Organization, AccountName, Listing, QueryType]
};
pub(super) const OBJECTS: [AccessColumn; 2] = [AccessColumn::ShareObjects, AccessColumn::ApplicationObjects];

pub(super) fn token_hash(token: &[u8]) -> u64 {
    xxh3_64(token)
}

pub(super) struct AccessRollup {
    facts: AccessFacts,
    labels: Interner<Labels>,
    contexts: Interner<RowContext>,
    /// The objects and columns that one row touched, sorted.
    shapes: Interner<Vec<u32>>,
    subjects_in_shapes: usize,
    context_of_cells: HashMap<u128, u32>,
    shape_of_text: HashMap<u128, u32>,
    key: Vec<u8>,
    records: DayBuckets,
}

impl AccessRollup {
    pub fn new(new_file: NewScratchFile) -> Self {
        Self {
            facts: AccessFacts::default(),
            labels: Interner::default(),
            contexts: Interner::default(),
            shapes: Interner::default(),
            subjects_in_shapes: 0,
            context_of_cells: HashMap::default(),
            shape_of_text: HashMap::default(),
            key: Vec::new(),
            records: DayBuckets::new(new_file, RECORDS_IN_MEMORY),
        }
    }

    /// It gives the row's context and shape, by which a row with the same cells can be added again, if it has one shape.
    pub fn add(&mut self, day: NaiveDate, row: &FileRow<'_>, budget: &mut MemoryBudget) -> Result<Option<(u32, u32)>> {
        let known_contexts = self.context_of_cells.len();
        let context = self.context(row);
        let token = token_hash(row.cell(AccessColumn::QueryToken));
        if self.context_of_cells.len() > known_contexts {
            budget.spend_on_name(self.key.len())?;
        }
        let objects = OBJECTS[usize::from(row.cell(OBJECTS[0]).is_empty())];
        let text = xxh3_128(row.cell(objects));
        let shape = match self.shape_of_text.get(&text) {
            Some(&shape) => shape,
            None => {
                let subjects = self.subjects_of(row, objects, budget)?;
                if self.subjects_in_shapes > SUBJECTS_IN_SHAPES
                    && subjects.len() > 1
                    && self.shapes.find(&subjects).is_none()
                {
                    for subject in subjects {
                        let shape = self.shapes.id(vec![subject]);
                        self.add_known(day, token, context, shape)?;
                    }
                    return Ok(None);
                }
                self.remember(text, subjects)
            }
        };
        self.add_known(day, token, context, shape).map(|()| Some((context, shape)))
    }

    #[inline]
    pub fn add_known(&mut self, day: NaiveDate, token: u64, context: u32, shape: u32) -> Result<()> {
        self.records.push(day, QueryRecord::new(token, context, shape).0)
    }

    fn remember(&mut self, text: u128, subjects: Vec<u32>) -> u32 {
        let known = self.shapes.count();
        let size = subjects.len();
        let shape = self.shapes.id(subjects);
        self.subjects_in_shapes += size * (self.shapes.count() - known);
        if self.shape_of_text.len() >= REMEMBERED_TEXTS {
            self.shape_of_text.clear();
        }
        self.shape_of_text.insert(text, shape);
        shape
    }

    fn context(&mut self, row: &FileRow<'_>) -> u32 {
        self.key.clear();
        for field in CONTEXT {
            self.key.extend_from_slice(row.cell(field));
            self.key.push(0);
        }
        *self.context_of_cells.entry(xxh3_128(&self.key)).or_insert_with(|| {
            let [group, region, locator, company, organization, name, listing, kind] =
                CONTEXT.map(|field| row.access_text(field));
            self.contexts.id(RowContext {
                account: self.facts.accounts.id(AccountId::new(&Region::new(&group, &region), &locator)),
                labels: self.labels.id(Labels::new(&company, &organization, &name)),
                listing: self.facts.listings.id(ListingSet::of_query([&*listing])),
                subjects: [QuerySubject::Query, QuerySubject::Type(kind.to_uppercase())]
                    .map(|subject| self.facts.subjects.id(subject)),
            })
        })
    }

    fn subjects_of(&mut self, row: &FileRow<'_>, objects: AccessColumn, budget: &mut MemoryBudget) -> Result<Vec<u32>> {
        let mut ids = Vec::new();
        let mut add = |subject: QuerySubject, bytes: usize| {
            let known = self.facts.subjects.count();
            ids.push(self.facts.subjects.id(subject));
            if self.facts.subjects.count() > known { budget.spend_on_name(bytes) } else { Ok(()) }
        };
        for object in accessed_objects(&row.access_text(objects)).context(|| objects.name())? {
            let name_bytes = object.name.len();
            for column in object.columns {
                let bytes = name_bytes + column.len();
                add(QuerySubject::Column { object: object.name.clone(), column }, bytes)?;
            }
            add(QuerySubject::Object(object.name), name_bytes)?;
        }
        Ok(ids.into_iter().sorted_unstable().dedup().collect())
    }

    /// The facts of some days, whose records are then gone.
    pub fn take(&mut self, days: Window) -> Result<Facts> {
        let contexts = Contexts::of(&self.contexts.iter().copied().collect_vec());
        let shapes = self.shapes.iter().map(Vec::as_slice).collect_vec();

        let subjects = self.facts.subjects.count();
        let records = &self.records;
        let labels = &self.labels;
        let kinds = self.facts.subject_kinds().clone();
        let facts = Mutex::new(&mut self.facts);
        let union = |one, other| {
            let sets = &mut locked(&facts).listings;
            sets.id(sets[one].with(&sets[other]))
        };
        let new_counter = || Counter::new(&contexts, &shapes, subjects, &union);
        days.days().collect_vec().into_par_iter().try_for_each_init(new_counter, |counter, day| {
            records.read(
                day,
                BATCH,
                |record| QueryRecord(record).token(),
                |batch| {
                    counter.count(batch, |account, names, counts| {
                        let counts = kinds.sort(counts.iter().copied());
                        let mut facts = locked(&facts);
                        names.iter().for_each(|&names| facts.label(day, account, &labels[names]));
                        facts.add_sorted(day, account, &counts);
                    });
                },
            )
        })?;
        days.days().for_each(|day| self.records.forget(day));
        self.facts.take()
    }
}
