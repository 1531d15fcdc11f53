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

/// Queries by an id, of which few are in use at a time.
struct Tally {
    queries: Vec<u32>,
    /// The first `in_use` are the ids that have any.
    ids: Vec<u32>,
    in_use: usize,
}

impl Tally {
    fn new(ids: usize) -> Self {
        Self { queries: vec![0; ids], ids: vec![0; ids + 1], in_use: 0 }
    }

    /// `queries` is above 0.
    #[inline]
    fn add(&mut self, ids: &[u32], queries: u32) {
        for &id in ids {
            // Whether an id is new cannot be predicted, so this has no branch.
            self.ids[self.in_use] = id;
            self.in_use += usize::from(self.queries[id as usize] == 0);
            self.queries[id as usize] += queries;
        }
    }

    fn drain(&mut self) -> impl Iterator<Item = (u32, u32)> {
        let Self { queries, ids, in_use } = self;
        ids[..std::mem::take(in_use)].iter().map(|&id| (id, std::mem::take(&mut queries[id as usize])))
    }
}

/// The contexts in the order of their accounts and listings, which is the order in which they are counted.
pub(super) struct Contexts {
    ordered: Vec<RowContext>,
    /// For each id.
    places: Vec<u32>,
}

impl Contexts {
    pub fn of(by_id: &[RowContext]) -> Self {
        let ids = (0..by_id.len()).sorted_by_key(|&id| (by_id[id].account, by_id[id].listing)).collect_vec();
        let mut places = vec![0; ids.len()];
        ids.iter().zip(0..).for_each(|(&id, place)| places[id] = place);
        Self { ordered: ids.into_iter().map(|id| by_id[id]).collect(), places }
    }

    fn place(&self, record: QueryRecord) -> usize {
        self.places[record.context()] as usize
    }

    fn get(&self, record: QueryRecord) -> &RowContext {
        &self.ordered[self.place(record)]
    }
}

/// A batch of records in the order of their contexts' places. Each context has its single rows and then the others.
struct Grouped {
    records: Vec<QueryRecord>,
    /// Where each of those parts starts, and where the last ends.
    starts: Vec<u32>,
}

impl Grouped {
    fn of(records: &[u128], contexts: &Contexts) -> Self {
        let repeats = Repeats::among(records);
        let part =
            |&record| 2 * contexts.place(QueryRecord(record)) as u32 + u32::from(repeats.may_have(QueryRecord(record)));
        let parts = records.iter().map(part).collect_vec();
        let mut starts = vec![0; 2 * contexts.ordered.len() + 2];
        parts.iter().for_each(|&part| starts[part as usize + 2] += 1);
        (1..starts.len()).for_each(|index| starts[index] += starts[index - 1]);
        let mut ordered = vec![QueryRecord::default(); records.len()];
        for (&record, part) in records.iter().zip(parts) {
            let next = &mut starts[part as usize + 1];
            ordered[*next as usize] = QueryRecord(record);
            *next += 1;
        }
        Self { records: ordered, starts }
    }

    fn parts(&self, first: usize, count: usize) -> &[QueryRecord] {
        &self.records[self.starts[first] as usize..self.starts[first + count] as usize]
    }
}

pub(super) struct Counter<'a> {
    contexts: &'a Contexts,
    shapes: &'a [&'a [u32]],
    subjects: usize,
    /// Gives the id of two sets of listings together.
    union: &'a (dyn Fn(u32, u32) -> u32 + Sync),
    unions: HashMap<(u32, u32), u32>,
    /// The current account's, each with its set of listings. The first `in_use` count, and the others are all zero.
    tallies: Vec<(u32, Tally)>,
    in_use: usize,
    /// The queries of each shape, on the current account's current listing.
    by_shape: Tally,
}

impl<'a> Counter<'a> {
    pub fn new(
        contexts: &'a Contexts,
        shapes: &'a [&'a [u32]],
        subjects: usize,
        union: &'a (dyn Fn(u32, u32) -> u32 + Sync),
    ) -> Self {
        let by_shape = Tally::new(shapes.len());
        Self { contexts, shapes, subjects, union, unions: HashMap::default(), tallies: Vec::new(), in_use: 0, by_shape }
    }

    /// For each account it gives the labels that it went by, and each count with its listings and its subject.
    pub fn count(&mut self, records: &[u128], mut on_account: impl FnMut(u32, &[u32], &[(u32, u32, u32)])) {
        let grouped = Grouped::of(records, self.contexts);
        let (mut labels, mut counts, mut others, mut touches) = (Vec::new(), Vec::new(), Vec::new(), Vec::new());
        let used = self
            .contexts
            .ordered
            .iter()
            .enumerate()
            .filter(|(place, _)| !grouped.parts(2 * place, 2).is_empty())
            .collect_vec();
        for of_account in used.chunk_by(|(_, one), (_, next)| one.account == next.account) {
            // Most queries have one row, and only the others need be brought together.
            for of_listing in of_account.chunk_by(|(_, one), (_, next)| one.listing == next.listing) {
                self.add_singles(of_listing, &grouped);
            }
            others.clear();
            of_account.iter().for_each(|(place, _)| others.extend_from_slice(grouped.parts(2 * place + 1, 1)));
            others.sort_unstable();
            for query in others.chunk_by(|a, b| a.token() == b.token()) {
                self.add_query(query, &mut touches);
            }

            counts.clear();
            for (listings, tally) in &mut self.tallies[..std::mem::take(&mut self.in_use)] {
                counts.extend(tally.drain().map(|(subject, queries)| (*listings, subject, queries)));
            }
            labels.clear();
            labels.extend(of_account.iter().map(|(_, context)| context.labels).dedup());
            on_account(of_account[0].1.account, &labels, &counts);
        }
    }

    /// The queries with one row in some contexts of one listing. Each context comes with its place.
    fn add_singles(&mut self, contexts: &[(usize, &RowContext)], grouped: &Grouped) {
        let index = self.tally_of(contexts[0].1.listing);
        let (_, tally) = &mut self.tallies[index];
        for (place, context) in contexts {
            let singles = grouped.parts(2 * place, 1);
            if !singles.is_empty() {
                tally.add(&context.subjects, singles.len() as u32);
            }
            singles.iter().for_each(|record| self.by_shape.add(&[record.shape() as u32], 1));
        }
        self.by_shape.drain().for_each(|(shape, queries)| tally.add(self.shapes[shape as usize], queries));
    }

    fn add_query(&mut self, rows: &[QueryRecord], touches: &mut Vec<(u32, u32)>) {
        let contexts = self.contexts;
        let shapes = self.shapes;
        if rows[0] == rows[rows.len() - 1] {
            let context = contexts.get(rows[0]);
            self.add(context.listing, &context.subjects);
            return self.add(context.listing, shapes[rows[0].shape()]);
        }
        // Each subject counts once, under all the listings through which the query touched it.
        touches.clear();
        for row in rows {
            let context = contexts.get(*row);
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
        let index = self.tally_of(listings);
        self.tallies[index].1.add(subjects, 1);
    }

    fn tally_of(&mut self, listings: u32) -> usize {
        self.tallies[..self.in_use].iter().position(|(own, _)| *own == listings).unwrap_or_else(|| {
            if self.in_use == self.tallies.len() {
                self.tallies.push((listings, Tally::new(self.subjects)));
            }
            self.tallies[self.in_use].0 = listings;
            self.in_use += 1;
            self.in_use - 1
        })
    }
}
