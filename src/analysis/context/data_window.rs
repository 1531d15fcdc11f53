//! How far one view can be trusted.

use chrono::NaiveDate;

use super::keys::ProviderSet;
use crate::domain::{Coverage, LAG_DAYS, Period, View, Window, shifted};
use crate::facts::{History, ProviderHistory};

/// Whoever read an object within so many days still counts as its reader. It spans a quarterly user's wait.
pub const RECENT_DAYS: i64 = 120;
/// Whoever queries in the first days of history may have been there long before.
const OPENING_DAYS: i64 = 31;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DataWindow {
    pub view: View,
    /// The days that were read for any provider, up to today.
    pub coverage: Coverage,
    /// From the first day that was read to the last, or to today if that is earlier.
    pub span: Window,
    /// The last day whose rows have all arrived. Every window ends on it.
    pub settled: NaiveDate,
    pub newest_row: Option<NaiveDate>,
    /// Each provider's own days, if there are several.
    pub providers: Vec<ProviderDays>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ProviderDays {
    pub name: String,
    pub coverage: Coverage,
    /// Whether the config has stopped listing it, so that no day after its last is missing.
    pub is_retired: bool,
}

/// Days that were read for other providers, and not for this one.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ProviderGap {
    pub view: View,
    pub provider: String,
    pub days: Coverage,
    pub was_ever_read: bool,
}

impl ProviderDays {
    /// Nothing for one provider, whose days are those of the whole.
    pub(in crate::analysis) fn of(history: &dyn History, view: View) -> Vec<Self> {
        let providers = Some(history.providers()).filter(|providers| providers.len() > 1);
        let days = |provider: ProviderHistory<'_>| Self {
            name: provider.name.to_owned(),
            coverage: provider.history.coverage(view),
            is_retired: provider.is_retired,
        };
        providers.into_iter().flatten().map(days).collect()
    }

    /// The days of a window that a total lacks for this provider.
    pub(crate) fn gaps_in(&self, window: Window) -> Coverage {
        let awaited = if self.is_retired { self.coverage.last().unwrap_or(NaiveDate::MIN) } else { NaiveDate::MAX };
        self.coverage.gaps_in(window.clip(Window::through(awaited)))
    }

    /// Those of `days` that none of the providers lacks.
    pub(in crate::analysis) fn read_by_all<'a>(
        providers: impl IntoIterator<Item = &'a Self>,
        days: &Coverage,
    ) -> Coverage {
        let read = |days: Coverage, provider: &Self| {
            days.runs().iter().flat_map(|&run| provider.gaps_in(run).gaps_in(run).runs().to_vec()).collect()
        };
        providers.into_iter().fold(days.clone(), read)
    }
}

impl DataWindow {
    /// Nothing if no day up to today was read.
    pub fn of(history: &dyn History, view: View, today: NaiveDate) -> Option<Self> {
        let providers = ProviderDays::of(history, view);
        Some(Self { providers, ..Self::over(&history.coverage(view), view, today)? }.with_days_through(today))
    }

    /// As it was on an earlier day.
    pub(in crate::analysis) fn on(&self, day: NaiveDate) -> Option<Self> {
        let then = Self::over(&self.coverage.within(Window::through(day)), self.view, day)?;
        Some(Self { providers: self.providers.clone(), ..then }.with_days_through(day))
    }

    fn with_days_through(mut self, last: NaiveDate) -> Self {
        self.providers
            .iter_mut()
            .for_each(|provider| provider.coverage = provider.coverage.within(Window::through(last)));
        self
    }

    /// For a consumer of these providers: it settles with the slowest of them, and lacks the days that any lacks.
    ///
    /// The days before a provider's first are not held against them, as they were seen there only later.
    pub(in crate::analysis) fn of_providers(&self, set: ProviderSet) -> Self {
        let own = self.providers.iter().enumerate().filter(|(place, _)| set.contains(*place));
        // One who has only providers that are no longer listed stays as they were, as nothing more is known of them.
        let has_listed = own.clone().any(|(_, provider)| !provider.is_retired);
        let since_first = |(_, provider): (usize, &ProviderDays)| {
            let before = Window::new(self.span.first, shifted(provider.coverage.first()?, -1));
            Some(ProviderDays {
                coverage: provider.coverage.with(before),
                is_retired: provider.is_retired && has_listed,
                ..provider.clone()
            })
        };
        let coverage = ProviderDays::read_by_all(&own.filter_map(since_first).collect::<Vec<_>>(), &self.coverage);
        let last = coverage.last().filter(|_| coverage != self.coverage).unwrap_or(self.span.last);
        let span = Window::new(self.span.first, last);
        Self { coverage, span, settled: shifted(last, -LAG_DAYS), providers: Vec::new(), ..*self }
    }

    /// The days that were read for every provider.
    pub(crate) fn complete(&self) -> Coverage {
        ProviderDays::read_by_all(&self.providers, &self.coverage)
    }

    /// The providers that lack days of the window which others have.
    pub(crate) fn provider_gaps(&self, window: Window) -> Vec<ProviderGap> {
        let gaps = self.providers.iter().map(|provider| ProviderGap {
            view: self.view,
            provider: provider.name.clone(),
            days: provider.gaps_in(window).and(&self.coverage),
            was_ever_read: provider.coverage.first().is_some(),
        });
        gaps.filter(|gap| gap.days.first().is_some()).collect()
    }

    /// The listed providers that were not read for longer than the view's lag, each with its last day if it has one.
    pub(crate) fn stale_providers(&self) -> impl Iterator<Item = (&str, Option<NaiveDate>)> {
        let listed = self.providers.iter().filter(|provider| !provider.is_retired);
        listed
            .map(|provider| (provider.name.as_str(), provider.coverage.last()))
            .filter(|(_, last)| *last < Some(self.settled))
    }

    pub(in crate::analysis) fn over(all: &Coverage, view: View, today: NaiveDate) -> Option<Self> {
        let coverage = all.within(Window::through(today));
        let span = Window::new(coverage.first()?, all.last()?.min(today));
        Some(Self {
            view,
            coverage,
            span,
            settled: shifted(span.last, -LAG_DAYS),
            newest_row: None,
            providers: Vec::new(),
        })
    }

    pub fn window(&self, period: Period) -> Window {
        period.ending(self.settled)
    }

    /// The seven days that end so many weeks before the settled day.
    pub fn week(&self, weeks_ago: u64) -> Window {
        Window::ending(shifted(self.settled, -7 * weeks_ago as i64), 7)
    }

    /// The [`RECENT_DAYS`] up to the settled day, and the provisional days after it.
    pub fn recent_days(&self) -> Window {
        Window::new(shifted(self.settled, 1 - RECENT_DAYS), self.span.last)
    }

    /// How many weeks hold a settled day of history.
    pub fn week_count(&self) -> u64 {
        Window::new(self.span.first, self.settled).len().div_ceil(7)
    }

    /// The days that were never read, or not for every provider.
    pub fn unread(&self, window: Window) -> u64 {
        if self.providers.is_empty() { self.coverage.unread_in(window) } else { self.complete().unread_in(window) }
    }

    /// Whether the view has gone unread for longer than its own lag.
    pub fn is_stale(&self, today: NaiveDate) -> bool {
        (today - self.span.last).num_days() > LAG_DAYS
    }

    /// The start of history. A consumer first seen in it is not called new.
    pub fn opening(&self) -> Window {
        Window::new(self.span.first, shifted(self.span.first, OPENING_DAYS - 1))
    }
}
