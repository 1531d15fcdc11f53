//! The lengths of the pauses between a consumer's active days.

use itertools::Itertools;

/// Nearly all pauses are shorter than this, and counting those is several times as fast as sorting them.
const SHORT: usize = 32;

/// Each length with how often it came, the shortest first. Two active days in a row have a pause of 0.
pub(super) struct Pauses(Vec<(u32, u32)>);

impl FromIterator<u32> for Pauses {
    fn from_iter<I: IntoIterator<Item = u32>>(pauses: I) -> Self {
        let (mut short, mut long) = ([0; SHORT], Vec::new());
        // A bit for each short length that came.
        let mut lengths = 0u32;
        for pause in pauses {
            match short.get_mut(pause as usize) {
                Some(count) => (*count, lengths) = (*count + 1, lengths | 1 << pause),
                None => long.push(pause),
            }
        }
        let mut all = Vec::with_capacity(lengths.count_ones() as usize + long.len());
        while lengths != 0 {
            all.push((lengths.trailing_zeros(), short[lengths.trailing_zeros() as usize]));
            lengths &= lengths - 1;
        }
        long.sort_unstable();
        all.extend(long.into_iter().dedup_with_count().map(|(count, pause)| (pause, count as u32)));
        Self(all)
    }
}

impl Pauses {
    /// How many pauses pass a test of their length, and their days together.
    pub fn total(&self, counts: impl Fn(u32) -> bool) -> (u32, u32) {
        let counted = self.0.iter().filter(|(length, _)| counts(*length));
        counted.fold((0, 0), |(pauses, days), (length, count)| (pauses + count, days + length * count))
    }

    /// The length that so many pauses come before, from the longest down. It is 0 if there are too few.
    pub fn nth_longest(&self, longer: u32) -> u32 {
        let mut passed = 0;
        let found = self.0.iter().rev().find(|(_, count)| {
            passed += count;
            passed > longer
        });
        found.map_or(0, |(length, _)| *length)
    }

    /// The mean days from one active day to the next.
    pub fn spacing(&self) -> f64 {
        let (pauses, days) = self.total(|_| true);
        1.0 + f64::from(days) / f64::from(pauses)
    }

    /// The pause between the runs of a schedule, if most silence is spent in pauses of one length.
    pub fn steady(&self) -> Option<u32> {
        let (pauses, silence) = self.total(|_| true);
        // Someone who is mostly present has breaks, not a schedule.
        if silence < pauses {
            return None;
        }
        let mut passed = 0;
        let &(typical, _) = self.0.iter().find(|(length, count)| {
            passed += length * count;
            2 * passed >= silence
        })?;
        let (alike, their_days) = self.total(|length| length.abs_diff(typical) <= (typical / 6).max(1));
        // Weekends are steady too, and a run that lasts a few days is still one run.
        (typical >= 5 && alike >= 3 && 4 * their_days >= 3 * silence).then_some(typical)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn short_and_long_pauses_are_ranked_together() {
        let pauses: Pauses = [0, 40, 3, 0, 31, 32, 40].into_iter().collect();
        assert_eq!([0, 1, 2, 3, 4, 5, 6, 7].map(|longer| pauses.nth_longest(longer)), [40, 40, 32, 31, 3, 0, 0, 0]);
        assert_eq!(pauses.total(|length| length < 32), (4, 34));
    }
}
