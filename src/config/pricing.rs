//! `[pricing]`: the rates that turn credits and bytes into money.

use std::collections::BTreeMap;

use chrono::NaiveDate;
use serde::Deserialize;

use super::list_prices::{Edition, ListPrices};
use super::values::{Amount, ByRegion, Day};
use crate::domain::Region;

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Pricing {
    currency: Currency,
    credit: Option<Amount>,
    transfer_per_tb: Option<Amount>,
    storage_per_tb_month: Option<Amount>,
    changes: RateChanges,
    regions: ByRegion<Contract>,
    pub(super) edition: Option<Edition>,
    pub(super) home_region: Option<HomeRegion>,
    /// Whether RATE_SHEET_DAILY prices what has no configured rate.
    rate_sheet: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Rate {
    pub value: f64,
    pub is_list_price: bool,
    pub is_from_rate_sheet: bool,
}

/// For a credit, a terabyte transferred, and a terabyte stored for a month. A missing rate leaves its part unpriced.
pub type Rates = [Option<Rate>; 3];

/// The rates that the config sets, in the order of [`Rates`].
type OwnRates = [Option<Amount>; 3];

impl Pricing {
    pub fn currency(&self) -> &str {
        &self.currency.0
    }

    /// Key by key: the region's own rate on that day, else the general one, else the rate sheet's if the config asks
    /// for that, else the list price.
    pub(crate) fn rates(
        &self,
        list_prices: Option<&ListPrices>,
        region: &Region,
        day: NaiveDate,
        sheet: impl FnOnce() -> [Option<f64>; 3],
    ) -> Rates {
        let sheet = self.rate_sheet.then(sheet).unwrap_or_default();
        let general = self.changes.applied([self.credit, self.transfer_per_tb, self.storage_per_tb_month], day);
        let regional = self
            .regions
            .0
            .get(region)
            .map(|own| own.changes.applied([own.credit, own.transfer_per_tb, own.storage_per_tb_month], day));
        let listed = list_prices.map(|prices| prices.of(region)).unwrap_or_default();
        std::array::from_fn(|part| match regional.unwrap_or_default()[part].or(general[part]) {
            Some(Amount(value)) => Some(Rate { value, is_list_price: false, is_from_rate_sheet: false }),
            None => sheet[part].or(listed[part]).map(|value| Rate {
                value,
                is_list_price: sheet[part].is_none(),
                is_from_rate_sheet: sheet[part].is_some(),
            }),
        })
    }

    pub(crate) fn uses_rate_sheet(&self) -> bool {
        self.rate_sheet
    }

    /// The regions that have rates of their own.
    pub fn named_regions(&self) -> impl Iterator<Item = &Region> {
        self.regions.0.keys()
    }
}

#[derive(Clone, Debug, Deserialize)]
#[serde(try_from = "String")]
pub struct HomeRegion(pub(super) Region);

impl TryFrom<String> for HomeRegion {
    type Error = &'static str;

    fn try_from(name: String) -> Result<Self, Self::Error> {
        let region = Region::written(&name);
        if region.has_cloud() {
            Ok(Self(region))
        } else {
            Err("expected a region as CURRENT_REGION() gives it, such as \"AWS_US_WEST_2\"")
        }
    }
}

#[derive(Clone, Debug, Deserialize)]
#[serde(try_from = "String")]
pub(super) struct Currency(pub String);

impl Default for Currency {
    fn default() -> Self {
        Self("USD".to_owned())
    }
}

impl TryFrom<String> for Currency {
    type Error = &'static str;

    fn try_from(code: String) -> Result<Self, Self::Error> {
        if code.len() == 3 && code.bytes().all(|letter| letter.is_ascii_alphabetic()) {
            Ok(Self(code.to_uppercase()))
        } else {
            Err("expected a three-letter code such as \"USD\"")
        }
    }
}

/// One region's own rates.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Contract {
    credit: Option<Amount>,
    transfer_per_tb: Option<Amount>,
    storage_per_tb_month: Option<Amount>,
    changes: RateChanges,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct RateChange {
    from: Day,
    credit: Option<Amount>,
    transfer_per_tb: Option<Amount>,
    storage_per_tb_month: Option<Amount>,
}

/// Rates by the day from which they hold.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(try_from = "Vec<RateChange>")]
struct RateChanges(BTreeMap<NaiveDate, OwnRates>);

impl RateChanges {
    fn applied(&self, first: OwnRates, day: NaiveDate) -> OwnRates {
        self.0
            .range(..=day)
            .fold(first, |before, (_, change)| std::array::from_fn(|part| change[part].or(before[part])))
    }
}

impl TryFrom<Vec<RateChange>> for RateChanges {
    type Error = String;

    fn try_from(written: Vec<RateChange>) -> Result<Self, Self::Error> {
        let mut changes = BTreeMap::new();
        for RateChange { from: Day(day), credit, transfer_per_tb, storage_per_tb_month } in written {
            if changes.insert(day, [credit, transfer_per_tb, storage_per_tb_month]).is_some() {
                return Err(format!("two changes are from {day}"));
            }
        }
        Ok(Self(changes))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::config::Config;
    use crate::domain::DEFAULT_PROVIDER;

    fn rates(pricing: &str, region: &str, day: &str) -> Rates {
        let config = Config::parse(&format!("[pricing]\n{pricing}"), "".as_ref()).unwrap();
        let listed = config.list_prices(DEFAULT_PROVIDER, &BTreeMap::new());
        config.pricing.rates(listed.as_ref(), &Region::parse(region), day.parse().unwrap(), Default::default)
    }

    #[test]
    fn each_provider_has_its_own_home_region_and_none_is_guessed() {
        let homes = |key_of_eu: &str, collected: &[(&str, &str)]| {
            let text = format!(
                "pricing.home_region = 'AWS_US_WEST_2'\nproviders = [{{ name = 'us' }}, {{ name = 'eu'{key_of_eu} }}]"
            );
            let config = Config::parse(&text, "".as_ref()).unwrap();
            let collected = collected.iter().map(|(name, region)| (*name, Region::parse(region))).collect();
            ["us", "eu"].map(|name| config.home_region(name, &collected).map_or("unknown", Region::name).to_owned())
        };
        assert_eq!(homes("", &[]), ["AWS_US_WEST_2", "unknown"]);
        assert_eq!(homes(", home_region = 'AWS_EU_WEST_1'", &[]), ["AWS_US_WEST_2", "AWS_EU_WEST_1"]);
        assert_eq!(homes("", &[("us", "AWS_US_EAST_1"), ("eu", "AWS_EU_WEST_2")]), ["AWS_US_EAST_1", "AWS_EU_WEST_2"]);
        assert_eq!(homes("", &[("eu", "AWS_US_WEST_2")]), ["unknown", "AWS_US_WEST_2"]);
    }

    #[test]
    fn a_region_overrides_key_by_key_and_a_change_holds_from_its_day() {
        let pricing = "credit = 3
        transfer_per_tb = 20
        changes = [{ from = 2026-09-01, transfer_per_tb = 25 }, { from = 2026-07-01, credit = 4 }]
        regions.gcp_us_central1 = { transfer_per_tb = 90, changes = [{ from = '2026-08-01', credit = 5 }] }";
        let values = |region, day| rates(pricing, region, day).map(|rate| rate.map(|rate| rate.value));
        assert_eq!(values("AWS_US_EAST_1", "2026-06-30"), [Some(3.0), Some(20.0), None]);
        assert_eq!(values("AWS_US_EAST_1", "2026-07-01"), [Some(4.0), Some(20.0), None]);
        assert_eq!(values("AWS_US_EAST_1", "2026-09-01"), [Some(4.0), Some(25.0), None]);
        assert_eq!(values("GCP_US_CENTRAL1", "2026-07-31"), [Some(4.0), Some(90.0), None]);
        assert_eq!(values("GCP_US_CENTRAL1", "2026-09-01"), [Some(5.0), Some(90.0), None]);
    }

    #[test]
    fn list_prices_fill_in_only_what_is_not_set_and_only_in_dollars() {
        let pricing = "edition = 'enterprise'\nhome_region = 'AWS_US_WEST_2'\ntransfer_per_tb = 0\n";
        let found =
            rates(pricing, "AWS_US_EAST_1", "2026-03-16").map(|rate| rate.map(|rate| (rate.value, rate.is_list_price)));
        assert_eq!(found, [(3.0, true), (0.0, false), (23.0, true)].map(Some));
        assert_eq!(rates(&format!("{pricing}currency = 'eur'"), "AWS_US_EAST_1", "2026-03-16")[0], None);
        assert!(Config::parse("pricing.edition = 'enterprise'", "".as_ref()).unwrap().why_no_list_prices().is_some());
    }

    #[test]
    fn what_could_mean_two_rates_or_none_is_refused() {
        let twice = "changes = [{ from = 2026-07-01, credit = 4 }, { from = 2026-07-01, credit = 5 }]";
        for pricing in [twice, "currency = 'dollars'", "home_region = 'oregon'", "credit = -1"] {
            assert!(toml::from_str::<Pricing>(pricing).is_err(), "{pricing}");
        }
    }
}
