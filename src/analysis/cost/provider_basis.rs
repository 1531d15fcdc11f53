//! What one provider's cost rests on: the days on which its views were read, and its list prices.

use std::collections::BTreeMap;

use chrono::NaiveDate;

use super::spend::Spend;
use crate::analysis::amount::{Gap, Gaps};
use crate::config::{Config, ListPrices};
use crate::domain::{AccountId, Coverage, LAG_DAYS, Region, View, Window, shifted};
use crate::facts::ProviderHistory;

/// A storage export may end so many days before the refresh export that it comes with.
const STORAGE_ENDS_EARLY_DAYS: i64 = 7;

pub(super) struct ProviderBasis {
    pub name: String,
    pub is_retired: bool,
    pub refresh: Coverage,
    pub storage: Coverage,
    pub usage: Coverage,
    /// The day of its last storage row, if the rows end just before the settled day.
    pub storage_ends: Option<NaiveDate>,
    /// The days that have settled for other providers, and not for this one, as it was read less lately.
    unsettled: Coverage,
    pub list_prices: Option<ListPrices>,
}

impl ProviderBasis {
    /// In the order of `providers`. `settled` is the settled day of them all together.
    pub fn of_each(
        providers: &[ProviderHistory<'_>],
        config: &Config,
        today: NaiveDate,
        settled: NaiveDate,
    ) -> Vec<Self> {
        let collected: BTreeMap<&str, Region> = providers
            .iter()
            .filter_map(|provider| Some((provider.name, AccountId::stored(provider.account?).region())))
            .collect();
        let basis = |provider: &ProviderHistory<'_>| {
            let refresh = provider.history.coverage(View::Refresh);
            let last_read = refresh.last().filter(|_| !provider.is_retired);
            Self {
                name: provider.name.to_owned(),
                is_retired: provider.is_retired,
                refresh: refresh.within(Window::through(today)),
                storage: provider.history.coverage(View::Storage),
                usage: provider.history.coverage(View::Access),
                storage_ends: None,
                unsettled: last_read
                    .map(|last| Window::new(shifted(last, 1 - LAG_DAYS), settled))
                    .into_iter()
                    .collect(),
                list_prices: config.list_prices(provider.name, &collected),
            }
        };
        providers.iter().map(basis).collect()
    }

    /// Stored data does not vanish, so if its rows end a few days early, the days since count as unread.
    pub fn end_storage_on(&mut self, last_row: NaiveDate, settled: NaiveDate) {
        let last_settled = self.storage.within(Window::through(settled)).last();
        if last_settled.is_some_and(|last| (1..STORAGE_ENDS_EARLY_DAYS).contains(&(last - last_row).num_days())) {
            self.storage = self.storage.within(Window::through(last_row));
            self.storage_ends = Some(last_row);
        }
    }

    /// The days whose refreshes were read, without those whose rows may not all have arrived by then.
    pub fn settled_refreshes(&self) -> Coverage {
        self.refresh.runs().iter().flat_map(|&run| self.unsettled.gaps_in(run).runs().to_vec()).collect()
    }

    /// Such a provider may serve any region.
    pub fn was_never_read(&self) -> bool {
        !self.is_retired && self.refresh.first().is_none()
    }

    /// The days of a window on which it may have had a cost. A retired provider has had none since its last day.
    pub fn days_in(&self, window: Window) -> Window {
        if !self.is_retired {
            return window;
        }
        window.clip(Window::through(self.refresh.last().unwrap_or(NaiveDate::MIN)))
    }

    /// Why its refreshes of a window are not all known.
    pub fn refresh_gaps(&self, window: Window) -> Gaps {
        if self.was_never_read() {
            return Gap::UnreadProvider.into();
        }
        let unsettled = self.unsettled.and(&self.refresh);
        Gap::UnreadRefreshes.when(self.refresh.unread_in(self.days_in(window)) > 0)
            | Gap::Unsettled.when(unsettled.read_in(window) > 0)
    }

    /// What any sum of its cost over a window lacks, whatever the rates.
    pub fn unread(&self, window: Window) -> Spend {
        let storage = match self.was_never_read() {
            true => Gap::UnreadProvider.into(),
            false => Gap::UnreadStorage.when(self.storage.unread_in(self.days_in(window)) > 0),
        };
        Spend::missing(self.refresh_gaps(window), storage)
    }
}
