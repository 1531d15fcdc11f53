//! Records by day, in memory up to a limit and on disk past it.

use std::fs::File;
use std::os::unix::fs::FileExt;

use chrono::{Datelike, NaiveDate};

use super::days::FIRST_YEAR;
use crate::support::error::{Context, Result};

/// Makes a nameless file for what does not fit in memory.
pub(crate) type NewScratchFile = Box<dyn Fn() -> Result<File> + Send + Sync>;

type RecordBytes = [u8; 16];

/// Records are held and written in blocks of this many, so no buffer ever grows or moves.
const BLOCK: usize = 1 << 10;

pub(super) struct DayBuckets {
    new_file: NewScratchFile,
    /// How many full blocks may still stay in memory.
    room: usize,
    /// By [`place_of`] the day.
    days: Vec<Bucket>,
    /// With its length.
    file: Option<(File, u64)>,
}

#[derive(Default)]
struct Bucket {
    filling: Vec<RecordBytes>,
    held: Vec<Vec<RecordBytes>>,
    /// The offset of each block on disk.
    written: Vec<u64>,
}

/// No row from before the first year is imported, and so the place of those days stays empty.
fn place_of(day: NaiveDate) -> usize {
    usize::try_from(day.year() - FIRST_YEAR).map_or(0, |years| 366 * years + day.ordinal() as usize)
}

impl DayBuckets {
    /// `limit` is in records.
    pub fn new(new_file: NewScratchFile, limit: usize) -> Self {
        Self { new_file, room: limit / BLOCK, days: Vec::new(), file: None }
    }

    #[inline]
    pub fn push(&mut self, day: NaiveDate, record: u128) -> Result<()> {
        let place = place_of(day);
        if place >= self.days.len() {
            self.days.resize_with(place + 1, Bucket::default);
        }
        let filling = &mut self.days[place].filling;
        filling.push(record.to_le_bytes());
        if filling.len() < BLOCK { Ok(()) } else { self.put_block_away(place) }
    }

    #[cold]
    fn put_block_away(&mut self, place: usize) -> Result<()> {
        let bucket = &mut self.days[place];
        if self.room > 0 {
            self.room -= 1;
            bucket.held.push(std::mem::replace(&mut bucket.filling, Vec::with_capacity(BLOCK)));
            return Ok(());
        }
        let (file, length) = match &mut self.file {
            Some(file) => file,
            none => none.insert(((self.new_file)()?, 0)),
        };
        let bytes = bucket.filling.as_flattened();
        file.write_all_at(bytes, *length).context(|| "cannot write a scratch file in the state directory")?;
        bucket.written.push(*length);
        *length += bytes.len() as u64;
        bucket.filling.clear();
        Ok(())
    }

    /// Hands a day's records over in batches of about `size`. Those with one `hash` come in one batch.
    pub fn read(
        &self,
        day: NaiveDate,
        size: usize,
        hash: fn(u128) -> u64,
        mut on_batch: impl FnMut(&[u128]),
    ) -> Result<()> {
        let Some(Bucket { filling, held, written }) = self.days.get(place_of(day)) else { return Ok(()) };
        let count = filling.len() + (held.len() + written.len()) * BLOCK;
        let batches = count.div_ceil(size) as u64;
        let mut block = vec![RecordBytes::default(); BLOCK];
        let mut due = Vec::with_capacity(count.min(size));
        for batch in 0..batches {
            let mut take = |records: &[RecordBytes]| {
                due.extend(
                    records
                        .iter()
                        .map(|bytes| u128::from_le_bytes(*bytes))
                        .filter(|record| batches == 1 || hash(*record) % batches == batch),
                );
            };
            held.iter().chain([filling]).for_each(|records| take(records));
            for ((file, _), &offset) in self.file.iter().cycle().zip(written) {
                file.read_exact_at(block.as_flattened_mut(), offset)?;
                take(&block);
            }
            on_batch(&due);
            due.clear();
        }
        Ok(())
    }

    pub fn forget(&mut self, day: NaiveDate) {
        self.days.get_mut(place_of(day)).map(std::mem::take);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_day_larger_than_memory_comes_back_whole_with_equal_hashes_together() {
        let mut buckets = DayBuckets::new(Box::new(|| Ok(tempfile::tempfile()?)), 3 * BLOCK);
        let days = ["2026-03-01", "2026-03-02"].map(|day| day.parse().unwrap());
        for record in 0..10_000 {
            buckets.push(days[record as usize % 2], record).unwrap();
        }
        let mut batches = Vec::new();
        buckets.read(days[0], 640, |record| record as u64 / 10, |batch| batches.push(batch.to_vec())).unwrap();

        assert!(buckets.file.is_some() && batches.len() == 8);
        batches.iter_mut().for_each(|batch| batch.sort_unstable());
        assert!(batches.iter().all(|batch| batch.chunk_by(|a, b| a / 10 == b / 10).all(|equal| equal.len() == 5)));
        let mut all = batches.concat();
        all.sort_unstable();
        assert_eq!(all, (0..10_000).step_by(2).collect::<Vec<_>>());
    }
}
