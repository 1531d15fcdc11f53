//! Which accounts have each listing installed, and which have dropped it.

use std::collections::BTreeMap;

use chrono::NaiveDate;
use itertools::{Itertools, izip};
use polars::frame::DataFrame;

use crate::domain::{AccountId, Region};
use crate::facts::column::{ACCOUNT, AT, DATE, EVENT, LISTINGS};
use crate::facts::frames::{dates, texts};
use crate::support::error::Result;

/// By global name: for each account, the day of its uninstall, or `None` if its last event is an install.
#[derive(Default)]
pub(super) struct Installs(BTreeMap<String, BTreeMap<AccountId, Option<NaiveDate>>>);

impl Installs {
    pub fn of(events: &DataFrame) -> Result<Self> {
        let is_install = texts(events, EVENT)?.map(|event| match event {
            "GET" | "TRIAL" | "PURCHASE" => Some(true),
            "UNINSTALL" => Some(false),
            _ => None,
        });
        let times = events.column(AT)?.i64()?.iter();
        let rows = izip!(dates(events, DATE)?, times, is_install, texts(events, LISTINGS)?, texts(events, ACCOUNT)?);
        let mut installs = Self::default();
        for (day, _, is_install, listing, account) in rows.sorted() {
            let Some(is_install) = is_install else { continue };
            let (accounts, account) = (installs.0.entry(listing.to_owned()).or_default(), AccountId::stored(account));
            let uninstalled = (!is_install).then_some(day);
            // Snowflake documents a region only for some events, so the others go by their locator.
            if account.region().is_unknown() {
                let alike = accounts.iter_mut().filter(|(known, _)| known.locator() == account.locator());
                alike.for_each(|(_, state)| *state = uninstalled);
            }
            accounts.insert(account, uninstalled);
        }
        Ok(installs)
    }

    pub fn holders(&self, listing: &str) -> impl Iterator<Item = &AccountId> + use<'_> {
        let accounts = self.0.get(listing).into_iter().flatten();
        accounts.filter(|(_, uninstalled)| uninstalled.is_none()).map(|(account, _)| account)
    }

    /// Whether the account has dropped the listing on `day` or since.
    pub fn is_dropped_since(&self, listing: &str, account: &AccountId, day: NaiveDate) -> bool {
        let Some(accounts) = self.0.get(listing) else { return false };
        let without_region = || accounts.get(&AccountId::new(&Region::parse(""), account.locator()));
        accounts.get(account).or_else(without_region).is_some_and(|uninstalled| *uninstalled >= Some(day))
    }
}
