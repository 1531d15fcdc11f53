//! Gathers rolled-up access history into frames.

use std::sync::Arc;

use chrono::NaiveDate;
use foldhash::HashMap;
use itertools::Itertools;
use polars::prelude::*;
use rayon::prelude::*;
use xxhash_rust::xxh3::xxh3_128;

use super::column::*;
use super::column_sets;
use super::frames::date_column;
use super::history::Facts;
use super::tables::FactTable;
use crate::domain::{AccountId, ListingSet, View, day_number};
use crate::support::error::Result;
use crate::support::interner::{Interner, Sorted};

/// What a number of queries have in common, besides their day, account and listings.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum QuerySubject {
    /// Every query, whatever its type and objects.
    Query,
    /// Empty where Snowflake gave none.
    Type(String),
    Object(String),
    Column {
        object: String,
        column: String,
    },
}

/// What an account was called on one day.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Labels {
    /// `CONSUMER_NAME`.
    pub company: Option<Arc<str>>,
    /// `ORGANIZATION.ACCOUNT_NAME`.
    pub account_name: Option<Arc<str>>,
}

impl Labels {
    /// From a view's three columns, any of which may be empty.
    pub fn new(company: &str, organization: &str, account_name: &str) -> Self {
        let joined = |parts: &[&str]| {
            let parts: Vec<&str> = parts.iter().map(|part| part.trim()).filter(|part| !part.is_empty()).collect();
            (!parts.is_empty()).then(|| parts.join(".").into())
        };
        Self { company: joined(&[company]), account_name: joined(&[organization, account_name]) }
    }

    /// Where a day has several, both sources keep the greatest of each, so that they agree.
    pub fn merge(&mut self, other: &Self) {
        for (ours, theirs) in [(&mut self.company, &other.company), (&mut self.account_name, &other.account_name)] {
            if theirs > ours {
                ours.clone_from(theirs);
            }
        }
    }
}

/// Four numbers in one, which sorts by them in turn.
fn packed(parts: [u32; 4]) -> u128 {
    parts.into_iter().fold(0, |whole, part| whole << 32 | u128::from(part))
}

/// The listings, the subject, the day and the queries.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct PackedCount(u128);

impl PackedCount {
    fn new(listings: u32, subject: u32, day: i32, queries: u32) -> Self {
        Self(packed([listings, subject, day.cast_unsigned(), queries]))
    }

    fn listings(self) -> u32 {
        (self.0 >> 96) as u32
    }

    fn subject(self) -> u32 {
        (self.0 >> 64) as u32
    }

    fn day(self) -> i32 {
        ((self.0 >> 32) as u32).cast_signed()
    }

    fn queries(self) -> u32 {
        self.0 as u32
    }
}

/// A row's table stands in the bits of the listings above these.
const LISTING_BITS: u32 = 30;

/// Rows hold ids, and each text and each [set of columns](super::column_sets) is stored once, so a row takes 16 bytes.
#[derive(Default)]
pub struct AccessFacts {
    pub accounts: Interner<AccountId>,
    pub listings: Interner<ListingSet>,
    pub subjects: Interner<QuerySubject>,
    kinds: SubjectKinds,
    /// The subjects in each, in ascending order. A row of columns has one of these ids as its subject.
    column_sets: Vec<Vec<u32>>,
    /// Those ids, by the sum of the subjects' hashes, which is quicker to look up than the subjects.
    set_of_hash: HashMap<u128, u32>,
    labels: HashMap<(i32, u32), Labels>,
    /// For each account.
    rows: Vec<Vec<PackedCount>>,
}

/// For each subject: its table, a number for its name, which the columns of one object share, and a hash of its id.
#[derive(Clone, Default)]
pub(crate) struct SubjectKinds {
    names: Interner<String>,
    of_subject: Vec<(FactTable, u32)>,
    hashes: Vec<u128>,
}

/// One account's counts of one day, sorted by table and listings, object, queries and subject.
pub(crate) struct SortedCounts(Vec<u128>);

impl SubjectKinds {
    /// Each pair of listings and subject must come once. This needs no access to the facts, so threads do it side by side.
    pub fn sort(&self, counts: impl IntoIterator<Item = (u32, u32, u32)>) -> SortedCounts {
        let key = |(listings, subject, queries): (u32, u32, u32)| {
            let (table, name) = self.of_subject[subject as usize];
            packed([(table as u32) << LISTING_BITS | listings, name, queries, subject])
        };
        SortedCounts(counts.into_iter().map(key).sorted_unstable().collect())
    }
}

impl AccessFacts {
    /// Adds an account's queries of one day: each count with its listings and its subject, by the ids that this value's interners gave.
    pub fn add(&mut self, day: NaiveDate, account: u32, counts: impl IntoIterator<Item = (u32, u32, u32)>) {
        // Two spellings of one listing arrive from Snowflake as two counts, whose sum decides a column's set.
        let summed = counts
            .into_iter()
            .sorted()
            .coalesce(|a, b| if (a.0, a.1) == (b.0, b.1) { Ok((a.0, a.1, a.2 + b.2)) } else { Err((a, b)) });
        let counts = self.subject_kinds().sort(summed);
        self.add_sorted(day, account, &counts);
    }

    /// Of every subject that has an id so far.
    pub(crate) fn subject_kinds(&mut self) -> &SubjectKinds {
        let SubjectKinds { names, of_subject, hashes } = &mut self.kinds;
        for id in of_subject.len()..self.subjects.count() {
            let subject = &self.subjects[id as u32];
            of_subject.push((subject.table(), names.id(subject.name().to_owned())));
            hashes.push(xxh3_128(&id.to_le_bytes()));
        }
        &self.kinds
    }

    pub(crate) fn add_sorted(&mut self, day: NaiveDate, account: u32, counts: &SortedCounts) {
        let day = day_number(day);
        self.rows.resize_with(self.accounts.count(), Vec::new);
        let rows = &mut self.rows[account as usize];
        for equal in counts.0.chunk_by(|one, next| one >> 32 == next >> 32) {
            let listings = (equal[0] >> 96) as u32;
            let queries = (equal[0] >> 32) as u32;
            let subject = if listings >> LISTING_BITS == FactTable::Columns as u32 {
                let subjects = equal.iter().map(|&count| count as u32);
                let hash = subjects.clone().map(|id| self.kinds.hashes[id as usize]).fold(0, u128::wrapping_add);
                *self.set_of_hash.entry(hash).or_insert_with(|| {
                    self.column_sets.push(subjects.collect());
                    self.column_sets.len() as u32 - 1
                })
            } else {
                equal[0] as u32
            };
            rows.push(PackedCount::new(listings, subject, day, queries));
        }
    }

    pub fn label(&mut self, day: NaiveDate, account: u32, labels: &Labels) {
        self.labels.entry((day_number(day), account)).or_default().merge(labels);
    }

    /// The rows added since the last call, in stored order. Ids stay valid.
    pub fn take(&mut self) -> Result<Facts> {
        let mut rows = std::mem::take(&mut self.rows);
        let labels = std::mem::take(&mut self.labels);
        let sets = self.take_column_sets();
        let sets = Sorted::of(&sets, |set| set);
        let listings = self.listings.sorted(ListingSet::as_str);
        let subjects = self.subjects.sorted(QuerySubject::name);
        rows.par_iter_mut().for_each(|rows| {
            for row in rows.iter_mut() {
                let table = row.listings() >> LISTING_BITS;
                let set = row.listings() % (1 << LISTING_BITS);
                let ranks = if table == FactTable::Columns as u32 { &sets.ranks } else { &subjects.ranks };
                let table_and_set = table << LISTING_BITS | listings.ranks[set as usize];
                *row = PackedCount::new(table_and_set, ranks[row.subject() as usize], row.day(), row.queries());
            }
            sort_and_sum(rows);
        });

        let accounts = (0..).zip(&rows).sorted_by_key(|(account, _)| &self.accounts[*account]).collect_vec();
        let texts = IdTexts {
            accounts: &self.accounts,
            listings: &listings.values,
            subjects: &subjects.values,
            sets: &sets.values,
            labels,
        };
        let frames = FactTable::of(View::Access).par_iter().map(|&table| {
            let rows = TableRows::of(table, &accounts);
            let names = table.schema().iter_names().cloned().collect_vec();
            let columns = names.par_iter().map(|name| texts.column(name, &rows)).collect::<Result<_>>()?;
            Ok(DataFrame::new_infer_height(columns)?)
        });
        Ok(Facts::new(View::Access, frames.collect::<Result<_>>()?))
    }

    /// Each set as its object and its text, in the order of their ids.
    fn take_column_sets(&mut self) -> Vec<(String, String)> {
        self.set_of_hash.clear();
        let named = |set: Vec<u32>| {
            let columns = column_sets::joined(set.iter().map(|&subject| self.subjects[subject].column()));
            (self.subjects[set[0]].name().to_owned(), columns)
        };
        std::mem::take(&mut self.column_sets).into_par_iter().map(named).collect()
    }
}

/// Two spellings of one region arrive from Snowflake as two rows, which become one here.
fn sort_and_sum(rows: &mut Vec<PackedCount>) {
    rows.sort_unstable();
    rows.dedup_by(|next, row| {
        let same = next.0 >> 32 == row.0 >> 32;
        if same {
            row.0 += u128::from(next.queries());
        }
        same
    });
}

/// What the numbers in sorted rows stand for.
struct IdTexts<'a> {
    accounts: &'a Interner<AccountId>,
    listings: &'a [&'a ListingSet],
    subjects: &'a [&'a QuerySubject],
    sets: &'a [&'a (String, String)],
    labels: HashMap<(i32, u32), Labels>,
}

impl IdTexts<'_> {
    fn column(&self, name: &str, rows: &TableRows<'_>) -> Result<Column> {
        let label = |pick: fn(&Labels) -> Option<&str>| {
            Column::new(name.into(), rows.each(|account, row| self.labels.get(&(row.day(), account)).and_then(pick)))
        };
        let subjects = || rows.each(|_, row| row.subject());
        match name {
            DATE => Ok(date_column(DATE, rows.each(|_, row| row.day()))),
            QUERIES => Ok(Int64Chunked::from_vec(name.into(), rows.each(|_, row| row.queries().into())).into_column()),
            NAME => Ok(label(|labels| labels.company.as_deref())),
            ACCOUNT_NAME => Ok(label(|labels| labels.account_name.as_deref())),
            ACCOUNT => gather(name, self.accounts.iter().map(AccountId::as_str), rows.each(|account, _| account)),
            LISTINGS => {
                let sets = rows.each(|_, row| row.listings() % (1 << LISTING_BITS));
                gather(name, self.listings.iter().map(|set| set.as_str()), sets)
            }
            COLUMN => gather(name, self.sets.iter().map(|(_, columns)| columns.as_str()), subjects()),
            OBJECT if rows.table == FactTable::Columns => {
                gather(name, self.sets.iter().map(|(object, _)| object.as_str()), subjects())
            }
            _ => gather(name, self.subjects.iter().map(|subject| subject.name()), subjects()),
        }
    }
}

/// One table's rows, account by account.
struct TableRows<'a> {
    table: FactTable,
    accounts: Vec<(u32, &'a [PackedCount])>,
}

impl<'a> TableRows<'a> {
    /// `accounts` holds the sorted rows of all tables.
    fn of(table: FactTable, accounts: &[(u32, &'a Vec<PackedCount>)]) -> Self {
        let own = |rows: &'a [PackedCount]| {
            let start = |table: u32| rows.partition_point(|row| row.listings() >> LISTING_BITS < table);
            &rows[start(table as u32)..start(table as u32 + 1)]
        };
        Self { table, accounts: accounts.iter().map(|&(account, rows)| (account, own(rows))).collect() }
    }

    fn each<T>(&self, value: impl Fn(u32, PackedCount) -> T) -> Vec<T> {
        let mut values = Vec::with_capacity(self.accounts.iter().map(|(_, rows)| rows.len()).sum());
        self.accounts.iter().for_each(|&(account, rows)| values.extend(rows.iter().map(|&row| value(account, row))));
        values
    }
}

fn gather<'a>(name: &str, texts: impl Iterator<Item = &'a str>, ids: Vec<u32>) -> Result<Column> {
    Ok(StringChunked::from_iter_values(name.into(), texts).into_column().take_slice(&ids)?)
}

impl QuerySubject {
    fn table(&self) -> FactTable {
        match self {
            Self::Query => FactTable::Usage,
            Self::Type(_) => FactTable::Types,
            Self::Object(_) => FactTable::Objects,
            Self::Column { .. } => FactTable::Columns,
        }
    }

    fn name(&self) -> &str {
        match self {
            Self::Query => "",
            Self::Type(name) | Self::Object(name) | Self::Column { object: name, .. } => name,
        }
    }

    fn column(&self) -> &str {
        match self {
            Self::Column { column, .. } => column,
            _ => "",
        }
    }
}
