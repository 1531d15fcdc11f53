//! Whether risks came before the renewals that were lost. It counts, and shows no cause.

use itertools::Itertools;
use serde::Serialize;

use super::renewals::{Renewal, RenewalResult};

/// Of the renewals that have a result.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct WarningScore {
    /// Those before which too little use was read. They are in none of the other figures.
    pub not_watched: u64,
    pub lost: Losses,
    pub lost_after_a_warning: Losses,
    /// Of the days between the first warning and the renewal, for those that were lost.
    pub median_warned_days: Option<f64>,
    pub warned_and_contacted: Outcomes,
    pub warned_and_not_contacted: Outcomes,
    pub not_warned: Outcomes,
    /// The losses without a warning, the largest first.
    pub missed: Vec<MissedLoss>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
pub struct Losses {
    pub renewals: u64,
    /// Of those that had one.
    pub annual_value: f64,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Outcomes {
    pub renewals: u64,
    /// Those that were renewed, at any value.
    pub kept: u64,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct MissedLoss {
    pub consumer: String,
    pub name: String,
    pub renewal_date: chrono::NaiveDate,
    pub annual_value: Option<f64>,
}

impl WarningScore {
    /// `None` if no renewal has a result.
    pub fn of(renewals: &[Renewal]) -> Option<Self> {
        let decided = renewals.iter().filter(|renewal| renewal.result != RenewalResult::Open);
        let (watched, others): (Vec<&Renewal>, Vec<_>) =
            decided.partition(|one| one.is_watched || one.warned_days.is_some());
        let lost = watched.iter().copied().filter(|renewal| renewal.result == RenewalResult::Lost);
        let losses = |all: &mut dyn Iterator<Item = &Renewal>| {
            let (renewals, cents) =
                all.fold((0, 0), |(count, cents), one| (count + 1, cents + one.before.unwrap_or(0)));
            Losses { renewals, annual_value: cents as f64 / 100.0 }
        };
        let outcomes = |is_meant: fn(&Renewal) -> bool| {
            let results = watched.iter().filter(|renewal| is_meant(renewal)).map(|renewal| renewal.result);
            let kept = results.clone().filter(|result| *result != RenewalResult::Lost).count() as u64;
            Outcomes { renewals: results.count() as u64, kept }
        };
        let days = lost.clone().filter_map(|renewal| renewal.warned_days).sorted().collect_vec();
        let missed =
            lost.clone().filter(|one| one.warned_days.is_none()).sorted_by_key(|one| std::cmp::Reverse(one.before));
        let missed = missed.map(|one| MissedLoss {
            consumer: one.consumer.clone(),
            name: one.name.clone(),
            renewal_date: one.date,
            annual_value: one.before.map(|cents| cents as f64 / 100.0),
        });
        (watched.len() + others.len() > 0).then(|| Self {
            not_watched: others.len() as u64,
            lost: losses(&mut lost.clone()),
            lost_after_a_warning: losses(&mut lost.clone().filter(|renewal| renewal.warned_days.is_some())),
            median_warned_days: (!days.is_empty())
                .then(|| (days[(days.len() - 1) / 2] + days[days.len() / 2]) as f64 / 2.0),
            warned_and_contacted: outcomes(|one| one.warned_days.is_some() && one.was_contacted()),
            warned_and_not_contacted: outcomes(|one| one.warned_days.is_some() && !one.was_contacted()),
            not_warned: outcomes(|one| one.warned_days.is_none()),
            missed: missed.collect(),
        })
    }
}
