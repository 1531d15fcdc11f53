//! Numbers the distinct texts of a column, mostly without reading them.
//!
//! Polars holds each text as a 16-byte view. Texts that came from one dictionary entry have the same
//! view, so only the first with each view is looked at.

use std::ops::Range;

use foldhash::HashMap;
use polars_arrow::array::{Array, Utf8ViewArray};
use xxhash_rust::xxh3::xxh3_128;

/// No text is this long.
const NULL: u128 = u128::MAX;

/// So many rows are hashed at a time, a column after the other.
const BATCH: usize = 1024;

#[derive(Default)]
pub struct Distinct {
    /// For each row. Equal rows have equal numbers, which count from 0 in the order of first appearance.
    pub numbers: Vec<u32>,
    /// For each number, the first row that has it.
    pub firsts: Vec<usize>,
    /// For each number, a hash of its texts, which holds for other rows too.
    pub hashes: Vec<u128>,
}

impl Distinct {
    /// Of whole rows, across columns of one length.
    pub fn of(columns: &[&Utf8ViewArray], rows: usize) -> Self {
        let mut numbering = Numbering {
            columns,
            distinct: Self { numbers: Vec::with_capacity(rows), ..Self::default() },
            ..Numbering::default()
        };
        match columns {
            [column] if column.null_count() == 0 => numbering.add(column.views().iter().map(|view| view.as_u128())),
            [column] => numbering.add((0..rows).map(|row| view(column, row))),
            _ => {
                // A column that never changes tells no rows apart.
                let varies = |column: &&Utf8ViewArray| rows > 0 && Self::end_of_run(&[column], 0) < rows;
                let varying: Vec<_> = columns.iter().copied().filter(varies).collect();
                for start in (0..rows).step_by(BATCH) {
                    numbering.add(hashes_of_views(&varying, start..rows.min(start + BATCH)).into_iter());
                }
            }
        }
        numbering.distinct
    }

    /// The first row after `start` that may differ from it.
    pub fn end_of_run(columns: &[&Utf8ViewArray], start: usize) -> usize {
        let rows = columns.first().map_or(0, |column| column.len());
        columns.iter().fold(rows, |end, column| match column.validity() {
            Some(_) if column.null_count() == rows => end,
            Some(_) => (start + 1..end).find(|&row| view(column, row) != view(column, start)).unwrap_or(end),
            None => {
                let views = &column.views()[start..end];
                start + views.iter().take_while(|view| view.as_u128() == views[0].as_u128()).count()
            }
        })
    }
}

#[derive(Default)]
struct Numbering<'a> {
    columns: &'a [&'a Utf8ViewArray],
    distinct: Distinct,
    by_view: HashMap<u128, u32>,
    by_text: HashMap<u128, u32>,
    joined: Vec<u8>,
}

impl Numbering<'_> {
    /// Takes the next rows, each as its view or as a hash of its views.
    fn add(&mut self, views: impl Iterator<Item = u128>) {
        let mut previous = None;
        for view in views {
            let number = match previous {
                Some((same, number)) if same == view => number,
                _ => self.by_view.get(&view).copied().unwrap_or_else(|| self.number_of_new(view)),
            };
            previous = Some((view, number));
            self.distinct.numbers.push(number);
        }
    }

    #[cold]
    fn number_of_new(&mut self, view: u128) -> u32 {
        let Distinct { numbers, firsts, hashes } = &mut self.distinct;
        let hash = hash_of_texts(self.columns, numbers.len(), &mut self.joined);
        let number = *self.by_text.entry(hash).or_insert_with(|| {
            hashes.push(hash);
            firsts.push(numbers.len());
            firsts.len() as u32 - 1
        });
        self.by_view.insert(view, number);
        number
    }
}

/// This is NH, the hash of UMAC. It takes one multiplication for each view, and two rows that differ have the same
/// hash under at most one key in 2^64.
fn hashes_of_views(columns: &[&Utf8ViewArray], rows: Range<usize>) -> Vec<u128> {
    let mut hashes = vec![0u128; rows.len()];
    for (index, column) in columns.iter().enumerate() {
        let key = xxh3_128(&index.to_le_bytes());
        let add = |(hash, view): (&mut u128, u128)| {
            let half = |shift: u32| u128::from(((view >> shift) as u64).wrapping_add((key >> shift) as u64));
            *hash = hash.wrapping_add(half(0) * half(64));
        };
        match column.null_count() {
            0 => hashes.iter_mut().zip(column.views()[rows.clone()].iter().map(|view| view.as_u128())).for_each(add),
            _ => hashes.iter_mut().zip(rows.clone().map(|row| view(column, row))).for_each(add),
        }
    }
    hashes
}

#[inline]
fn view(column: &Utf8ViewArray, row: usize) -> u128 {
    if column.validity().is_none_or(|valid| valid.get_bit(row)) { column.views()[row].as_u128() } else { NULL }
}

/// `joined` is a buffer.
#[inline(never)]
fn hash_of_texts(columns: &[&Utf8ViewArray], row: usize, joined: &mut Vec<u8>) -> u128 {
    if let [column] = columns {
        return column.get(row).map_or(NULL, |text| xxh3_128(text.as_bytes()));
    }
    joined.clear();
    for text in columns.iter().map(|column| column.get(row)) {
        // UTF-8 has neither of these bytes.
        joined.extend_from_slice(text.map_or(&[0xfe], str::as_bytes));
        joined.push(0xff);
    }
    xxh3_128(joined)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn equal_texts_with_different_views_are_one_and_null_is_not_empty() {
        let long = Some("longer than the twelve bytes of a view");
        let [one, other] = [[long, Some(""), long, None, long], [Some("a"), None, Some("a"), None, Some("b")]]
            .map(Utf8ViewArray::from_slice);
        assert_eq!(Distinct::of(&[&one], 5).numbers, [0, 1, 0, 2, 0]);
        let both = Distinct::of(&[&one, &other], 5);
        assert_eq!((both.numbers, both.firsts), (vec![0, 1, 0, 2, 3], vec![0, 1, 3, 4]));
    }
}
