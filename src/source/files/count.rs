//! Counts one day's distinct queries, for each account, set of listings and [subject](crate::facts::QuerySubject).

use foldhash::HashMap;
use itertools::Itertools;

/// One row. Sorting brings the rows of one query together from wherever they were.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct QueryRecord(pub u128);

impl QueryRecord {
    pub fn new(token: u64, context: u32, shape: u32) -> Self {
        Self(u128::from(token) << 64 | u128::from(context) << 32 | u128::from(shape))
    }

    pub fn token(self) -> u64 {
        (self.0 >> 64) as u64
    }

    fn context(self) -> usize {
        (self.0 >> 32) as u32 as usize
    }

    fn shape(self) -> usize {
        self.0 as u32 as usize
    }
}

/// The tokens that several rows may have. Each has two bits, by its lowest ones: whether it was seen, and seen again.
struct Repeats(Vec<[u64; 2]>);

impl Repeats {
    fn among(records: &[u128]) -> Self {
        let mut repeats = Self(vec![[0; 2]; (records.len() / 4).next_power_of_two()]);
        for &record in records {
            let (word, bit) = repeats.place(QueryRecord(record));
            let [seen, again] = &mut repeats.0[word];
            *again |= *seen & bit;
            *seen |= bit;
        }
        repeats
    }

    fn place(&self, record: QueryRecord) -> (usize, u64) {
        ((record.token() >> 6) as usize & (self.0.len() - 1), 1 << (record.token() & 63))
    }

    fn may_have(&self, record: QueryRecord) -> bool {
        let (word, bit) = self.place(record);
        self.0[word][1] & bit != 0
    }
}

/// All of a row but its day, token and objects, as ids.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct RowContext {
    pub account: u32,
    pub labels: u32,
    pub listing: u32,
    /// The query itself, and its type.
    pub subjects: [u32; 2],
}

/// One account's counts on one set of listings.
struct ListingCounts {
    listings: u32,
    /// For each subject.
    queries: Vec<u32>,
    touched: Vec<u32>,
}

pub(super) struct Counter<'a> {
    contexts: &'a [RowContext],
    shapes: &'a [&'a [u32]],
    accounts: usize,
    subjects: usize,
    /// Gives the id of two sets of listings together.
    union: &'a (dyn Fn(u32, u32) -> u32 + Sync),
    unions: HashMap<(u32, u32), u32>,
    /// The first `in_use` are the current account's, and the others are all zero.
    tallies: Vec<ListingCounts>,
    in_use: usize,
}

impl<'a> Counter<'a> {
    pub fn new(
        contexts: &'a [RowContext],
        shapes: &'a [&'a [u32]],
        accounts: usize,
        subjects: usize,
        union: &'a (dyn Fn(u32, u32) -> u32 + Sync),
    ) -> Self {
        Self { contexts, shapes, accounts, subjects, union, unions: HashMap::default(), tallies: Vec::new(), in_use: 0 }
    }

    /// For each account it gives the labels that it went by, and each count with its listings and its subject.
    pub fn count(&mut self, records: &[u128], mut on_account: impl FnMut(u32, &[u32], &[(u32, u32, u32)])) {
        let repeats = Repeats::among(records);
        let (mut records, ends) = self.by_account(records);
        let mut labels = Vec::new();
        let mut counts = Vec::new();
        let mut touches = Vec::new();
        let mut start = 0;
        for (account, end) in (0..).zip(ends) {
            let records = &mut records[start..end];
            start = end;
            if records.is_empty() {
                continue;
            }
            // Most queries have one row, and only the others need be brought together.
            let single = itertools::partition(records.iter_mut(), |record| !repeats.may_have(*record));
            records[single..].sort_unstable();
            labels.clear();
            labels.extend(records.iter().map(|record| self.contexts[record.context()].labels).dedup());
            for query in records.chunk_by(|a, b| a.token() == b.token()) {
                self.add_query(query, &mut touches);
            }
            counts.clear();
            for ListingCounts { listings, queries, touched } in &mut self.tallies[..std::mem::take(&mut self.in_use)] {
                counts.extend(
                    touched
                        .drain(..)
                        .map(|subject| (*listings, subject, std::mem::take(&mut queries[subject as usize]))),
                );
            }
            on_account(account, &labels, &counts);
        }
    }

    /// The records in the order of their accounts, and where each account's end.
    fn by_account(&self, records: &[u128]) -> (Vec<QueryRecord>, Vec<usize>) {
        let account = |record: &u128| self.contexts[QueryRecord(*record).context()].account as usize;
        let mut next = vec![0; self.accounts + 1];
        records.iter().for_each(|record| next[account(record) + 1] += 1);
        (1..next.len()).for_each(|index| next[index] += next[index - 1]);
        let mut ordered = vec![QueryRecord::default(); records.len()];
        for record in records {
            let index = &mut next[account(record)];
            ordered[*index] = QueryRecord(*record);
            *index += 1;
        }
        (ordered, next)
    }

    fn add_query(&mut self, rows: &[QueryRecord], touches: &mut Vec<(u32, u32)>) {
        let contexts = self.contexts;
        let shapes = self.shapes;
        if rows[0] == rows[rows.len() - 1] {
            let context = &contexts[rows[0].context()];
            self.add(context.listing, &context.subjects);
            return self.add(context.listing, shapes[rows[0].shape()]);
        }
        // Each subject counts once, under all the listings through which the query touched it.
        touches.clear();
        for row in rows {
            let context = &contexts[row.context()];
            touches
                .extend(context.subjects.iter().chain(shapes[row.shape()]).map(|&subject| (subject, context.listing)));
        }
        touches.sort_unstable();
        touches.dedup();
        for of_subject in touches.chunk_by(|a, b| a.0 == b.0) {
            let union = |one, &(_, other): &(u32, u32)| {
                *self.unions.entry((one, other)).or_insert_with(|| (self.union)(one, other))
            };
            let listings = of_subject[1..].iter().fold(of_subject[0].1, union);
            self.add(listings, &[of_subject[0].0]);
        }
    }

    fn add(&mut self, listings: u32, subjects: &[u32]) {
        let index =
            self.tallies[..self.in_use].iter().position(|tally| tally.listings == listings).unwrap_or_else(|| {
                if self.in_use == self.tallies.len() {
                    self.tallies.push(ListingCounts { listings, queries: vec![0; self.subjects], touched: Vec::new() });
                }
                self.tallies[self.in_use].listings = listings;
                self.in_use += 1;
                self.in_use - 1
            });
        let ListingCounts { queries, touched, .. } = &mut self.tallies[index];
        for &subject in subjects {
            if queries[subject as usize] == 0 {
                touched.push(subject);
            }
            queries[subject as usize] += 1;
        }
    }
}
