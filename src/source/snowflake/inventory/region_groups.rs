//! The government and VPS region groups in which each listing has consumers. Snowflake shows a listing's
//! refreshes for one group at a time.

use std::collections::{BTreeMap, BTreeSet};

use chrono::NaiveDate;
use itertools::Itertools;

use crate::domain::{AccountId, ListingSet, RETAINED_DAYS, Window};
use crate::facts::column::{ACCOUNT, LISTINGS};
use crate::facts::frames::texts;
use crate::facts::inventory::private_group;
use crate::facts::{FactTable, History};
use crate::support::error::Result;

/// By global name.
#[derive(Default)]
pub struct RegionGroups(BTreeMap<String, BTreeSet<String>>);

impl RegionGroups {
    /// Those with a query in the last year, or an event at any time.
    pub fn of(history: &dyn History, today: NaiveDate) -> Result<Self> {
        let mut groups = Self::default();
        for (table, window) in
            [(FactTable::Usage, Window::ending(today, RETAINED_DAYS)), (FactTable::Events, Window::through(today))]
        {
            for month in history.months(table, window) {
                let rows = history.rows(table, month.window().clip(window))?;
                for (account, listings) in texts(&rows, ACCOUNT)?.zip(texts(&rows, LISTINGS)?).unique() {
                    let region = AccountId::stored(account).region();
                    let Some(group) = private_group(&region) else { continue };
                    for listing in ListingSet::members(listings) {
                        groups.0.entry(listing.to_owned()).or_default().insert(group.to_owned());
                    }
                }
            }
        }
        Ok(groups)
    }

    pub(super) fn of_listing(&self, global_name: &str) -> impl Iterator<Item = &str> {
        self.0.get(global_name).into_iter().flatten().map(String::as_str)
    }
}
