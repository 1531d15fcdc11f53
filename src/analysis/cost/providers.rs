//! Cost by provider and region. The rows of a region sum to its row in `regions`.

use itertools::Itertools;

use super::ledger::Ledger;
use super::provider_basis::ProviderBasis;
use super::spend::Spend;
use crate::analysis::amount::Amount;
use crate::analysis::record::record;
use crate::domain::Window;

record! {
    pub struct ProviderCostRow {
        /// Its name in `[[providers]]`, or `default` without those.
        pub provider: String,
        /// The region that holds the copy.
        pub region: String,
        /// The provider's credits there in the 28 days.
        pub credits_28d: Amount,
        /// The sum of the priced parts. Null if none is.
        pub cost_28d: Amount,
        /// Bytes transferred.
        pub bytes_28d: f64,
        /// Null without a rate.
        pub compute_cost_28d: Option<f64>,
        /// Null without a rate.
        pub transfer_cost_28d: Option<f64>,
        /// Null without a rate, or if storage was not read.
        pub storage_cost_28d: Option<f64>,
        /// Whether all three parts are priced, and were read, on every day.
        pub cost_complete: bool,
        /// Days of the 28 on which the provider's refresh view was never read.
        pub unread_days_28d: u64,
        /// The currency of every cost.
        pub currency: String,
    }
}

record! {
    pub struct DailyProviderCostRow {
        /// The day, in UTC.
        pub date: chrono::NaiveDate,
        /// As in `provider-cost`.
        pub provider: String,
        /// The region that holds the copy.
        pub region: String,
        /// Credits used.
        pub credits: f64,
        /// Bytes transferred.
        pub bytes: u64,
        /// The sum of the priced parts. Null if none is.
        pub cost: Option<f64>,
        /// Whether all three parts are priced, and were read.
        pub cost_complete: bool,
        /// The currency of every cost.
        pub currency: String,
        /// Whether the day is after the refresh view's settled day.
        pub provisional: bool,
    }
}

/// One provider's part of one region's cost.
pub(super) struct ProviderShare<'a> {
    pub provider: &'a str,
    pub region: &'a str,
    pub spend: Spend,
    pub unread_days: u64,
}

/// In the order of providers, then regions.
pub(super) fn shares<'a>(ledger: &'a Ledger<'_>, window: Window) -> Vec<ProviderShare<'a>> {
    let mut shares = Vec::new();
    for (place, provider) in ledger.providers().iter().enumerate() {
        let regions =
            ledger.regions().filter(|region| region.entries(window).iter().any(|entry| entry.provider == place));
        shares.extend(regions.map(|region_ledger| ProviderShare {
            provider: &provider.name,
            region: region_ledger.region.name(),
            spend: region_ledger.spend_of_provider(place, window),
            unread_days: provider.refresh.unread_in(provider.days_in(window)),
        }));
    }
    shares
}

/// Each provider's cost in all regions. One without a row is left out only if it is known to have had no refresh.
pub(super) fn totals(ledger: &Ledger<'_>, window: Window) -> Vec<(String, Spend)> {
    let shares = shares(ledger, window);
    let total = |provider: &ProviderBasis| {
        let own = shares.iter().filter(|share| share.provider == provider.name).map(|share| share.spend);
        let unread = || (!provider.refresh_gaps(window).is_empty()).then(|| provider.unread(window));
        Some((provider.name.clone(), own.sum1().or_else(unread)?))
    };
    ledger.providers().iter().filter_map(total).collect()
}

pub(super) fn by_provider(ledger: &Ledger<'_>, window: Window) -> Vec<ProviderCostRow> {
    let row = |ProviderShare { provider, region, spend, unread_days }| ProviderCostRow {
        provider: provider.to_owned(),
        region: region.to_owned(),
        credits_28d: spend.credits(),
        cost_28d: spend.amount(),
        bytes_28d: spend.used.bytes,
        compute_cost_28d: spend.compute.cost.value(),
        transfer_cost_28d: spend.transfer.cost.value(),
        storage_cost_28d: spend.storage.cost.value(),
        cost_complete: spend.is_complete(),
        unread_days_28d: unread_days,
        currency: ledger.currency().to_owned(),
    };
    shares(ledger, window).into_iter().map(row).collect()
}
