//! Which list prices apply to each provider, as transfer is priced from its own home region.

use std::collections::BTreeMap;

use itertools::Itertools;

use super::file::Config;
use super::list_prices::ListPrices;
use super::snowflake::SnowflakeSettings;
use crate::domain::{DEFAULT_PROVIDER, Region};

impl Config {
    /// Why list prices are not used, although the config seems to ask for them.
    pub fn why_no_list_prices(&self) -> Option<&'static str> {
        match (self.pricing.edition.is_some(), self.names_a_home_region()) {
            (true, false) | (false, true) => Some("they need both `pricing.edition` and `pricing.home_region`"),
            (true, true) if self.pricing.currency() != "USD" => Some("they are in USD, and currencies are never mixed"),
            _ => None,
        }
    }

    fn names_a_home_region(&self) -> bool {
        let mut accounts = self.snowflake.iter().chain(&self.providers.0);
        self.pricing.home_region.is_some() || accounts.any(|account| account.home_region.is_some())
    }

    /// The list prices of one provider, if the config asks for them. `collected` has the region of each provider whose
    /// account a collection has shown.
    pub(crate) fn list_prices(&self, provider: &str, collected: &BTreeMap<&str, Region>) -> Option<ListPrices> {
        let edition = self.pricing.edition.filter(|_| self.why_no_list_prices().is_none())?;
        Some(ListPrices { edition, home: self.home_region(provider, collected).cloned() })
    }

    pub(super) fn home_region<'a>(
        &'a self,
        provider: &str,
        collected: &'a BTreeMap<&str, Region>,
    ) -> Option<&'a Region> {
        let configured = |settings: &'a SnowflakeSettings| settings.home_region.as_ref().map(|home| &home.0);
        let general = self.pricing.home_region.as_ref().map(|home| &home.0);
        let known = |name: &str| {
            let entry = self.providers.iter().find(|(listed, _)| *listed == name);
            entry.and_then(|(_, settings)| configured(settings)).or(collected.get(name))
        };
        match self.providers.iter().collect_vec()[..] {
            [] if provider == DEFAULT_PROVIDER => self.snowflake.as_ref().and_then(configured).or(general),
            [(only, settings)] if only == provider => configured(settings).or(general),
            // `pricing.home_region` is the first provider's, unless it is known to be another's.
            [(first, _), ref others @ ..] if first == provider => {
                known(first).or(general.filter(|_| others.iter().all(|(other, _)| known(other) != general)))
            }
            _ => known(provider),
        }
    }
}
