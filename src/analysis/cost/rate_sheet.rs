//! The contract's rates for a credit and for storage, from RATE_SHEET_DAILY.

use std::collections::BTreeMap;

use chrono::NaiveDate;
use itertools::{Itertools, izip};

use crate::config::Pricing;
use crate::domain::{Region, Window};
use crate::facts::column::{CURRENCY, DATE, GROUP, HIGHEST, LOWEST, REGION};
use crate::facts::frames::{dates, texts};
use crate::facts::{FactTable, History};
use crate::support::error::Result;

/// A region's newest rate, after discounts.
#[derive(Clone, Debug)]
pub struct ContractRate {
    pub region: String,
    pub kind: RateKind,
    pub range: RateRange,
    pub date: NaiveDate,
    /// Whether costs are priced by it.
    pub is_used: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RateKind {
    Credit,
    Storage,
}

/// For each index in [`Rates`](crate::config::Rates) that the sheet fills, the services that give it, the best first.
const PARTS: [(usize, RateKind, &[&str]); 2] =
    [(0, RateKind::Credit, &["REPLICATION", "WAREHOUSE_METERING"]), (2, RateKind::Storage, &["STORAGE"])];

/// One day's rates of a region's accounts.
#[derive(Clone, Debug)]
pub struct RateRange {
    pub currency: String,
    pub lowest: f64,
    pub highest: f64,
}

impl RateRange {
    /// The sheet does not say which account holds a listing's copy, so one of several rates would be a guess.
    pub fn agreed(&self) -> Option<f64> {
        (self.lowest == self.highest).then_some(self.lowest)
    }
}

/// By region, service and day.
#[derive(Default)]
pub(super) struct RateSheet(BTreeMap<Region, BTreeMap<String, BTreeMap<NaiveDate, RateRange>>>);

impl RateSheet {
    pub fn load(history: &dyn History, today: NaiveDate) -> Result<Self> {
        let (rows, mut sheet) = (history.rows(FactTable::Rates, Window::through(today))?, Self::default());
        let ranges = rows.column(LOWEST)?.f64()?.iter().zip(rows.column(HIGHEST)?.f64()?.iter());
        for (region, service, day, currency, range) in
            izip!(texts(&rows, REGION)?, texts(&rows, GROUP)?, dates(&rows, DATE)?, texts(&rows, CURRENCY)?, ranges)
        {
            let (Some(lowest), Some(highest)) = range else { continue };
            let days = sheet.0.entry(Region::parse(region)).or_default().entry(service.to_owned()).or_default();
            let kept = days.entry(day).or_insert(RateRange { currency: currency.to_owned(), lowest, highest });
            (kept.lowest, kept.highest) = (kept.lowest.min(lowest), kept.highest.max(highest));
        }
        Ok(sheet)
    }

    fn newest(&self, region: &Region, services: &[&str], day: NaiveDate) -> Option<(&NaiveDate, &RateRange)> {
        services.iter().find_map(|service| self.0.get(region)?.get(*service)?.range(..=day).next_back())
    }

    /// A rate holds until the sheet gives another. It has none for transfer.
    pub fn on(&self, region: &Region, day: NaiveDate, currency: &str) -> [Option<f64>; 3] {
        let mut rates = [None; 3];
        for (place, _, services) in PARTS {
            let range = self.newest(region, services, day).filter(|(_, range)| range.currency == currency);
            rates[place] = range.and_then(|(_, range)| range.agreed());
        }
        rates
    }

    pub fn rows(&self, pricing: &Pricing, today: NaiveDate) -> Vec<ContractRate> {
        let row = |(region, (place, kind, services)): (&Region, (usize, RateKind, &[&str]))| {
            let (&date, range) = self.newest(region, services, today)?;
            let used = pricing.rates(None, region, today, || self.on(region, today, pricing.currency()))[place];
            Some(ContractRate {
                region: region.name().to_owned(),
                kind,
                range: range.clone(),
                date,
                is_used: used.is_some_and(|rate| rate.is_from_rate_sheet),
            })
        };
        self.0.keys().cartesian_product(PARTS).filter_map(row).collect()
    }
}
