//! The days on which each consumer had an open risk, by what was told or by a replay.

use std::collections::{BTreeMap, HashMap};

use chrono::NaiveDate;

use crate::domain::{Coverage, SignalKind, Window, shifted};

/// The end of a risk that did not recover is not recorded. A silence is taken to last a year, and another risk half that.
const UNRECOVERED_DAYS: [i64; 2] = [365, 180];

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Warnings {
    /// The day of the first alert that is on record.
    pub(crate) first_told: Option<NaiveDate>,
    days: BTreeMap<String, Vec<Window>>,
}

/// An alert, or the notice that its signal has ended well.
pub struct Told<'a> {
    pub consumer: &'a str,
    pub day: NaiveDate,
    pub signal: SignalKind,
    pub is_recovery: bool,
}

impl Warnings {
    /// `told` is oldest first.
    pub fn told<'a>(told: impl Iterator<Item = Told<'a>>) -> Self {
        let (mut warnings, mut open) = (Self::default(), HashMap::<_, Vec<usize>>::new());
        for Told { consumer, day, signal, is_recovery } in told {
            warnings.first_told.get_or_insert(day);
            // A consumer's statuses share one episode.
            let episode = open.entry((consumer, Some(signal).filter(|signal| !signal.is_status()))).or_default();
            let days = warnings.days.entry(consumer.to_owned()).or_default();
            if is_recovery {
                episode.drain(..).for_each(|index| days[index].last = shifted(day, -1));
            } else if signal.is_risk() {
                episode.push(days.len());
                days.push(Window::new(day, shifted(day, UNRECOVERED_DAYS[usize::from(!signal.is_status())])));
            }
        }
        warnings
    }

    pub(crate) fn add(&mut self, consumer: &str, day: NaiveDate) {
        let days = self.days.entry(consumer.to_owned()).or_default();
        match days.last_mut().filter(|run| run.last == shifted(day, -1)) {
            Some(run) => run.last = day,
            None => days.push(Window::new(day, day)),
        }
    }

    /// The first of some days on which a risk was open.
    pub(crate) fn first_in(&self, consumer: &str, days: Window) -> Option<NaiveDate> {
        self.days.get(consumer)?.iter().copied().collect::<Coverage>().within(days).first()
    }
}
