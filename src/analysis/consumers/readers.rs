//! Who still depends on an object or a column, going by each reader's own rhythm.

use std::cmp::Reverse;

use chrono::NaiveDate;
use itertools::Itertools;

use super::consumer::Consumer;
use super::list::Consumers;
use crate::analysis::usage::year::{ObjectReads, Year};
use crate::domain::{Status, Window, shifted};

/// A reader takes up a successor within so many days of their last read, and has moved once they have passed.
const HANDOVER_DAYS: i64 = 30;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reliance<'a> {
    /// They read it in the recent days.
    Recent,
    /// They did not, but have waited about as long before.
    Rare,
    /// They have stopped, and read this other object since.
    Moved(&'a str),
    Stopped,
}

#[derive(Clone, Copy, Debug)]
pub struct ObjectReader<'a> {
    pub consumer: &'a Consumer,
    pub last_read: NaiveDate,
    pub reliance: Reliance<'a>,
    /// In the 28 days and in all: queries for an object, and days for a column.
    pub reads: [u64; 2],
}

/// Whether a silence is well past the longest that the reader has had.
fn is_overdue(last_read: NaiveDate, longest_wait: i64, settled: NaiveDate) -> bool {
    (settled - last_read).num_days() > HANDOVER_DAYS.max(longest_wait * 3 / 2)
}

impl<'a> ObjectReader<'a> {
    pub fn new(
        consumer: &'a Consumer,
        (last_read, longest_wait): (NaiveDate, i64),
        reads: [u64; 2],
        consumers: &Consumers,
    ) -> Self {
        let awaits_their_next_visit =
            consumer.overall.last_seen == Some(last_read) && consumer.status() == Status::Active;
        let reliance = match &consumers.data_window {
            Some(usage) if usage.recent_days().contains(last_read) => Reliance::Recent,
            Some(usage) if awaits_their_next_visit || !is_overdue(last_read, longest_wait, usage.settled) => {
                Reliance::Rare
            }
            _ => Reliance::Stopped,
        };
        Self { consumer, last_read, reliance, reads }
    }

    pub fn would_miss_it(&self) -> bool {
        matches!(self.reliance, Reliance::Recent | Reliance::Rare)
    }

    /// Those of the last year, the latest first.
    pub fn of_object(names: &(String, String), year: &'a Year, consumers: &'a Consumers) -> Vec<Self> {
        let settled = consumers.data_window.as_ref().map_or(NaiveDate::MIN, |usage| usage.settled);
        let readers = year.objects.get(names).into_iter().flat_map(|object| &object.readers).map(|(&place, reads)| {
            let reader = Self::new(
                &consumers[place],
                (reads.last, reads.longest_wait),
                [reads.queries_28d, reads.queries],
                consumers,
            );
            // One read shows no rhythm that could have been broken.
            let has_stopped = reads.longest_wait > 0 && is_overdue(reads.last, reads.longest_wait, settled);
            let moved_to = has_stopped.then(|| successor(&names.0, reads, place, year)).flatten();
            Self { reliance: moved_to.map_or(reader.reliance, Reliance::Moved), ..reader }
        });
        readers.sorted_by_key(|reader| Reverse((reader.last_read, reader.reads[1]))).collect()
    }
}

/// The product's object that a consumer took up as they left another, and reads most today.
fn successor<'a>(product: &str, left: &ObjectReads, place: usize, year: &'a Year) -> Option<&'a str> {
    let handover =
        Window::new(shifted(left.last, -HANDOVER_DAYS).max(shifted(left.first, 1)), shifted(left.last, HANDOVER_DAYS));
    let others = year
        .objects_of(place)
        .filter(|(own, _, reads)| *own == product && reads.queries_28d > 0 && handover.contains(reads.first));
    others.max_by_key(|(.., reads)| reads.queries_28d).map(|(_, object, _)| object)
}
