//! The distinct users of each consumer's accounts.

use std::collections::BTreeMap;

use chrono::NaiveDate;
use itertools::{Itertools, izip};
use polars::frame::DataFrame;

use super::history::UsageHistory;
use crate::analysis::context::entities::EntityIndex;
use crate::analysis::context::keys::{AccountKey, ConsumerKey, ProductKey};
use crate::analysis::dormancy::decline::Users;
use crate::domain::{Access, Window};
use crate::facts::column::{ACCOUNT, DATE, LISTINGS, USERS_28D};
use crate::facts::frames::{dates, mapped};
use crate::facts::{FactTable, History};
use crate::support::error::Result;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum UsersOf {
    All,
    Paid,
    Product(ProductKey),
}

/// Each account's distinct users, day by day.
type UserSeries = BTreeMap<(ConsumerKey, UsersOf, AccountKey), Vec<(NaiveDate, u64)>>;

/// Gives some histories their users of some days, in place of those that they had.
pub(super) fn load_into(
    mut histories: Vec<&mut UsageHistory>,
    history: &dyn History,
    entities: &EntityIndex<'_>,
    days: Window,
) -> Result<()> {
    let mut is_wanted = vec![false; entities.consumers.count()];
    histories.iter().for_each(|own| is_wanted[own.consumer.0 as usize] = true);
    let mut series = UserSeries::new();
    for month in history.months(FactTable::Users, days) {
        add_rows(&mut series, &history.rows(FactTable::Users, month.window().clip(days))?, entities, &is_wanted)?;
    }
    // One person may use several listings, so an account's users are those of its most used one.
    for figures in series.values_mut() {
        figures.sort_by_key(|&(day, users)| (day, std::cmp::Reverse(users)));
        figures.dedup_by_key(|(day, _)| *day);
    }
    for own in &mut histories {
        let consumer = own.consumer;
        let mut take = |scope| {
            let accounts = series.range_mut((consumer, scope, AccountKey(0))..=(consumer, scope, AccountKey(u32::MAX)));
            Users(accounts.map(|(_, figures)| std::mem::take(figures)).collect())
        };
        own.users = take(own.product.map_or(UsersOf::All, UsersOf::Product));
        own.paid.iter_mut().for_each(|paid| paid.users = take(UsersOf::Paid));
    }
    Ok(())
}

/// `is_wanted` is by the consumer's key.
fn add_rows(series: &mut UserSeries, rows: &DataFrame, entities: &EntityIndex<'_>, is_wanted: &[bool]) -> Result<()> {
    let accounts = mapped(rows, ACCOUNT, |text| {
        let account = entities.find_account(text)?;
        entities.accounts[account].consumer.filter(|consumer| is_wanted[consumer.0 as usize]).zip(Some(account))
    })?;
    let has_unpaid = entities.segments.products.values().any(|own| own.access != Access::Paid);
    let scopes = mapped(rows, LISTINGS, |listing| {
        let product = entities.product_name(listing);
        let is_paid = entities.segments.access(product).access == Access::Paid;
        [
            Some(UsersOf::All),
            entities.products.find(product).map(UsersOf::Product),
            (is_paid && has_unpaid).then_some(UsersOf::Paid),
        ]
    })?;
    let known = izip!(accounts, scopes, dates(rows, DATE)?, rows.column(USERS_28D)?.i64()?.iter());
    let known = known
        .filter_map(|(account, scopes, day, users)| Some(((account?, scopes), (day, u64::try_from(users?).ok()?))));
    for (((consumer, account), scopes), run) in &known.chunk_by(|(key, _)| *key) {
        let run = run.map(|(_, figure)| figure).collect_vec();
        for scope in scopes.into_iter().flatten() {
            series.entry((consumer, scope, account)).or_default().extend(&run);
        }
    }
    Ok(())
}
