//! The accounts that pass a listing on to others. Snowflake may not show those others' queries, so such an account can be
//! silent while the data is in use.

use chrono::NaiveDate;
use itertools::izip;

use crate::analysis::context::entities::EntityIndex;
use crate::analysis::context::keys::{AccountKey, ProductKey};
use crate::domain::{LAG_DAYS, Window, shifted};
use crate::facts::column::{ACCOUNT, ACCOUNT_NAME, DATE, LISTINGS, RESHARES};
use crate::facts::frames::{counts, dates, texts};
use crate::facts::{FactTable, History};
use crate::support::error::Result;

/// Reshares are live if the view showed them within so many days. It lags by two.
const LIVE_DAYS: i64 = 7;

/// One account's live reshares of one listing on one day.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Reshare {
    pub day: NaiveDate,
    pub account: AccountKey,
    pub product: ProductKey,
    count: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct LiveReshares {
    pub day: NaiveDate,
    pub count: u64,
}

/// In the order of their days.
pub(crate) fn load(history: &dyn History, entities: &mut EntityIndex<'_>, today: NaiveDate) -> Result<Vec<Reshare>> {
    let rows = history.rows(FactTable::Reshares, Window::through(today))?;
    let names = rows.column(ACCOUNT_NAME)?.str()?.iter();
    let rows =
        izip!(dates(&rows, DATE)?, texts(&rows, ACCOUNT)?, names, texts(&rows, LISTINGS)?, counts(&rows, RESHARES)?);
    let mut all = Vec::new();
    for (day, account, name, listing, count) in rows.filter(|(.., count)| *count > 0) {
        let account = entities.account(account);
        entities.accounts[account].note_names(day, None, name);
        all.push(Reshare { day, account, product: entities.product(listing), count });
    }
    all.sort_unstable();
    Ok(all)
}

/// Those of some reshares that are live on a day.
pub(crate) fn live_on(reshares: &[Reshare], day: NaiveDate) -> &[Reshare] {
    let days = Window::ending(day, LIVE_DAYS);
    &reshares
        [reshares.partition_point(|own| own.day < days.first)..reshares.partition_point(|own| own.day <= days.last)]
}

impl LiveReshares {
    /// Days that have passed since the last collection end no reshare.
    pub(crate) fn on(reshares: &[Reshare], settled: NaiveDate, visible: NaiveDate) -> Option<Self> {
        let day = visible.min(shifted(settled, LAG_DAYS));
        let last = live_on(reshares, day).chunk_by(|one, next| one.day == next.day).next_back()?;
        Some(Self { day: last[0].day, count: last.iter().map(|own| own.count).sum() })
    }
}
