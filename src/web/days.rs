//! The days that a list's figures are for.

use std::sync::Arc;

use super::error::HttpError;
use super::published::Published;
use super::query::Parameters;
use crate::analysis::{Change, Changes, Use};
use crate::domain::{CalendarPeriod, Period, Window, typed_date};
use crate::support::error::Error;
use crate::support::format;

pub(super) struct Days {
    /// Those that have settled.
    pub window: Window,
    pub in_words: String,
    source: Source,
}

enum Source {
    Week,
    FourWeeks,
    Chosen(Arc<Changes>),
}

impl Days {
    /// `period` is `7d`, `28d`, the last day of a week, or a period as `report --period` takes it.
    pub fn chosen(parameters: &Parameters, published: &Published) -> Result<Self, HttpError> {
        let usage = published.snapshot.usage.as_ref();
        let settled = usage.map_or(published.snapshot.today, |usage| usage.settled);
        let last = |period: Period, words: &str, source| {
            Ok(Self { window: period.ending(settled), in_words: words.to_owned(), source })
        };
        let (days, in_words) = match parameters.get("period").map(|name| (name, typed_date(name))) {
            None | Some(("28d", _)) => return last(Period::FourWeeks, "the last 28 days", Source::FourWeeks),
            Some(("7d", _)) => return last(Period::Week, "the last 7 days", Source::Week),
            Some((_, Ok(ending))) => {
                let week = Period::Week.ending(ending);
                ([week, week.previous()], format!("the week to {}", format::date(ending)))
            }
            Some((name, Err(_))) => {
                let period = CalendarPeriod::parse(name, published.inputs.config.report.fiscal_year_start)
                    .map_err(Error::usage)?;
                (period.same_days(settled), period.in_words())
            }
        };
        if days[0].last > settled || usage.is_none_or(|usage| usage.coverage.read_in(days[0]) == 0) {
            return Err(HttpError::not_found(&format!("no settled usage of {in_words} is stored")));
        }
        Ok(Self { window: days[0], in_words, source: Source::Chosen(published.changes_on(days)?) })
    }

    pub fn is_chosen(&self) -> bool {
        matches!(self.source, Source::Chosen(_))
    }

    /// `usage` has its index among the uses of the consumer at the index `consumer`.
    pub fn change(&self, consumer: usize, (index, usage): (usize, &Use)) -> Change {
        match &self.source {
            Source::Week => usage.week,
            Source::FourWeeks => usage.four_weeks,
            Source::Chosen(changes) => changes.of(consumer, index),
        }
    }
}
