//! Cost by provider and region. The rows of a region sum to its row in `regions`.

use itertools::Itertools;

use super::ledger::Ledger;
use super::provider_basis::ProviderBasis;
use super::spend::Spend;
use crate::domain::Window;

/// One provider's part of one region's cost.
#[derive(Clone, Debug)]
pub struct ProviderCost {
    pub provider: String,
    pub region: String,
    pub spend: Spend,
    pub unread_days: u64,
}

/// In the order of providers, then regions.
pub(super) fn shares(ledger: &Ledger<'_>, window: Window) -> Vec<ProviderCost> {
    let mut shares = Vec::new();
    for (place, provider) in ledger.providers().iter().enumerate() {
        let regions =
            ledger.regions().filter(|region| region.entries(window).iter().any(|entry| entry.provider == place));
        shares.extend(regions.map(|region_ledger| ProviderCost {
            provider: provider.name.clone(),
            region: region_ledger.region.name().to_owned(),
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
