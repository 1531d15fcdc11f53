//! How the provider's past silences ended, as that was known in each month.
//!
//! A silence counts from the month after its 120th day, even if it ended sooner. Counting returns as they come
//! would overstate them, as a departure takes 120 days to show.

use std::collections::BTreeMap;

use chrono::NaiveDate;

use super::calendar::{Calendar, DaysOff};
use super::rhythm::SHORTEST_LIMIT;
use super::silence::{Silence, SilenceKind};
use crate::domain::{Month, Window, shifted};

/// A consumer who is silent for so many days has gone.
pub(super) const GONE_DAYS: u32 = 120;
/// Fewer silences than this give no odds.
const FEWEST_FOR_ODDS: u32 = 10;

/// One past silence, as evidence.
pub(super) struct Outcome {
    kind: SilenceKind,
    known_from: Month,
    /// Nothing if the consumer had gone.
    ended_after: Option<u32>,
}

impl Outcome {
    /// `next` is the query that ended it. Nothing until its 120th day has been read.
    pub fn of(silence: &Silence, next: Option<NaiveDate>, calendar: &Calendar) -> Option<Self> {
        let read_until = calendar.coverage().last()?;
        let decided_on = calendar.reaches(DaysOff::default(), silence.last_seen, GONE_DAYS, read_until)?;
        let length = |next| calendar.count(silence.rest, Window::new(shifted(silence.last_seen, 1), shifted(next, -1)));
        (decided_on <= read_until).then(|| Self {
            kind: silence.kind,
            known_from: Month::of(decided_on).plus(1),
            ended_after: next.filter(|next| *next <= decided_on).map(length),
        })
    }
}

/// Past silences of one kind.
#[derive(Clone, Debug)]
pub(super) struct Tally {
    pub gone: u32,
    /// Entry `n` counts those that lasted at least `n` days, and then ended.
    ended: [u32; GONE_DAYS as usize],
}

impl Tally {
    pub const EMPTY: Self = Self { gone: 0, ended: [0; GONE_DAYS as usize] };

    pub fn is_empty(&self) -> bool {
        self.gone + self.ended[0] == 0
    }

    pub fn ended_after(&self, days: u32) -> u32 {
        self.ended.get(days as usize).copied().unwrap_or(0)
    }

    pub fn add(&mut self, ended_after: Option<u32>) {
        match ended_after {
            Some(days) => self.ended.iter_mut().take(days as usize + 1).for_each(|count| *count += 1),
            None => self.gone += 1,
        }
    }
}

/// For each kind, and each month that added to it, all that was known by then.
#[derive(Debug, Default)]
pub(super) struct SilenceEvidence(BTreeMap<(SilenceKind, Month), Tally>);

impl SilenceEvidence {
    pub fn of(mut outcomes: Vec<Outcome>) -> Self {
        outcomes.sort_unstable_by_key(|outcome| (outcome.kind, outcome.known_from));
        let mut tallies = BTreeMap::new();
        for of_kind in outcomes.chunk_by(|a, b| a.kind == b.kind) {
            let mut tally = Tally::EMPTY;
            for of_month in of_kind.chunk_by(|a, b| a.known_from == b.known_from) {
                of_month.iter().for_each(|outcome| tally.add(outcome.ended_after));
                tallies.insert((of_month[0].kind, of_month[0].known_from), tally.clone());
            }
        }
        Self(tallies)
    }

    pub fn known_on(&self, kind: SilenceKind, day: NaiveDate) -> &Tally {
        let newest = self.0.range(..=(kind, Month::of(day))).next_back();
        newest.filter(|((other, _), _)| *other == kind).map_or(&Tally::EMPTY, |(_, tally)| tally)
    }

    /// What became of the silences of its kind that lasted as long as this one has.
    pub fn odds(&self, silence: &Silence, calendar: &Calendar, settled: NaiveDate) -> Option<Odds> {
        let so_far = Window::new(shifted(silence.last_seen, 1), settled);
        let length = calendar.count(silence.rest, so_far);
        if length < SHORTEST_LIMIT || calendar.count(DaysOff::default(), so_far) >= GONE_DAYS {
            return None;
        }
        let tally = self.known_on(silence.kind, settled);
        let odds = Odds { gone: tally.gone, ended: tally.ended_after(length) };
        (odds.gone + odds.ended >= FEWEST_FOR_ODDS).then_some(odds)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Odds {
    pub gone: u32,
    pub ended: u32,
}

impl Odds {
    pub fn chance_gone(self) -> f64 {
        f64::from(self.gone) / f64::from(self.gone + self.ended)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::domain::Coverage;

    fn day(text: &str) -> NaiveDate {
        text.parse().unwrap()
    }

    #[test]
    fn a_silence_is_evidence_from_the_month_after_its_120th_day() {
        let calendar = Calendar::new(&Coverage::default().with(Window::new(day("2025-01-01"), day("2025-12-31"))), &[]);
        let days: Vec<_> = Window::new(day("2025-01-01"), day("2025-03-01")).days().collect();
        let silence = Silence::after(&days, &calendar);
        // The 120th day after 1 March is 29 June.
        let returns = [Some("2025-03-09"), Some("2025-06-29"), Some("2025-06-30"), None];
        let outcomes = returns.map(|next| Outcome::of(&silence, next.map(day), &calendar).unwrap());
        let evidence = SilenceEvidence::of(outcomes.into());
        let known = |kind, on| {
            let tally = evidence.known_on(kind, day(on));
            (tally.gone, [7, 8, 119, 120].map(|days| tally.ended_after(days)))
        };
        assert_eq!(known(SilenceKind::Steady, "2025-06-30"), (0, [0; 4]));
        assert_eq!(known(SilenceKind::Steady, "2025-07-01"), (2, [2, 1, 1, 0]));
        assert_eq!(known(SilenceKind::Irregular(3), "2025-12-01"), (0, [0; 4]));
    }
}
