//! Numbers the distinct texts of a column, mostly without reading them.
//!
//! Polars holds each text as a 16-byte view. Texts that came from one dictionary entry have the same
//! view, so only the first with each view is looked at.

use foldhash::HashMap;
use polars_arrow::array::{Array, Utf8ViewArray};
use xxhash_rust::xxh3::{Xxh3Default, xxh3_128};

/// No text is this long.
const NULL: u128 = u128::MAX;

/// So many rows are hashed at a time, so that the processor can work on several at once.
const BATCH: usize = 64;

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
        match columns {
            [column] if column.null_count() == 0 => {
                Self::by_views(columns, column.views().iter().map(|view| view.as_u128()))
            }
            [column] => Self::by_views(columns, (0..rows).map(|row| view(column, row))),
            _ => {
                // A column that never changes tells no rows apart.
                let varies = |column: &&Utf8ViewArray| rows > 0 && Self::end_of_run(&[column], 0) < rows;
                let varying: Vec<_> = columns.iter().copied().filter(varies).collect();
                let mut views = vec![[0; 16]; varying.len() * BATCH];
                let together = (0..rows).step_by(BATCH).flat_map(|start| {
                    let count = BATCH.min(rows - start);
                    for (index, column) in varying.iter().enumerate() {
                        let slots = views[index..].iter_mut().step_by(varying.len());
                        slots.zip(start..start + count).for_each(|(slot, row)| *slot = view(column, row).to_le_bytes());
                    }
                    let hashes: [u128; BATCH] = std::array::from_fn(|row| {
                        xxh3_128(views[row * varying.len()..][..varying.len()].as_flattened())
                    });
                    hashes.into_iter().take(count)
                });
                Self::by_views(columns, together)
            }
        }
    }

    /// The first row after `start` that may differ from it.
    pub fn end_of_run(columns: &[&Utf8ViewArray], start: usize) -> usize {
        let rows = columns.first().map_or(0, |column| column.len());
        columns.iter().fold(rows, |end, column| match column.validity() {
            Some(_) => (start + 1..end).find(|&row| view(column, row) != view(column, start)).unwrap_or(end),
            None => {
                let views = &column.views()[start..end];
                start + views.iter().take_while(|view| view.as_u128() == views[0].as_u128()).count()
            }
        })
    }

    fn by_views(columns: &[&Utf8ViewArray], views: impl Iterator<Item = u128>) -> Self {
        let mut by_view = HashMap::default();
        let mut by_text = HashMap::default();
        let mut firsts = Vec::new();
        let mut hashes = Vec::new();
        let mut previous = None;
        let number = |(row, view): (usize, u128)| match previous {
            Some((same, number)) if same == view => number,
            _ => {
                let number = *by_view.entry(view).or_insert_with(|| {
                    *by_text.entry(hash_of_texts(columns, row)).or_insert_with_key(|&hash| {
                        hashes.push(hash);
                        firsts.push(row);
                        firsts.len() as u32 - 1
                    })
                });
                previous.insert((view, number)).1
            }
        };
        Self { numbers: views.enumerate().map(number).collect(), firsts, hashes }
    }
}

#[inline]
fn view(column: &Utf8ViewArray, row: usize) -> u128 {
    if column.validity().is_none_or(|valid| valid.get_bit(row)) { column.views()[row].as_u128() } else { NULL }
}

#[inline(never)]
fn hash_of_texts(columns: &[&Utf8ViewArray], row: usize) -> u128 {
    let hash = |column: &Utf8ViewArray| column.get(row).map_or(NULL, |text| xxh3_128(text.as_bytes()));
    match columns {
        [column] => hash(column),
        _ => {
            let mut hasher = Xxh3Default::new();
            columns.iter().for_each(|column| hasher.update(&hash(column).to_le_bytes()));
            hasher.digest128()
        }
    }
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
