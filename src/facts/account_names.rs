//! The names that each account has had, by which a roster without locators is linked.

use std::collections::{BTreeMap, HashMap, HashSet};

use chrono::NaiveDate;
use itertools::{Itertools, izip};
use rayon::prelude::*;

use super::column::{ACCOUNT, ACCOUNT_NAME, DATE};
use super::frames::{dates, texts};
use super::history::History;
use super::tables::FactTable;
use crate::domain::{AccountId, Month, Window};
use crate::support::error::Result;

/// Every `ORGANIZATION.ACCOUNT` of each account, in upper case and the newest first.
pub fn account_names(history: &dyn History) -> Result<BTreeMap<AccountId, Vec<String>>> {
    let mut last_days = BTreeMap::<AccountId, HashMap<String, NaiveDate>>::new();
    for table in FactTable::all().filter(|table| table.schema().contains(ACCOUNT_NAME)) {
        let placed: HashSet<String> = last_days.keys().map(|account| account.locator().to_owned()).collect();
        let months = history.months(table, Window::through(NaiveDate::MAX));
        let named: Vec<_> =
            months.into_par_iter().map(|month| names_in(history, table, month)).collect::<Result<_>>()?;
        for (account, name, day) in named.into_iter().flatten() {
            // Such a row is counted under the known account that has its locator.
            let is_misplaced = table.may_misplace(&account) && placed.contains(account.locator());
            if !account.is_unknown() && (!is_misplaced || last_days.contains_key(&account)) {
                let last = last_days.entry(account).or_default().entry(name).or_insert(day);
                *last = day.max(*last);
            }
        }
    }
    let newest_first = |names: HashMap<String, NaiveDate>| {
        names.into_iter().sorted_by_key(|(name, day)| (*day, name.clone())).rev().map(|(name, _)| name).collect()
    };
    Ok(last_days.into_iter().map(|(account, names)| (account, newest_first(names))).collect())
}

/// Each account with a name that it had in the month, and a last day on which it had it.
fn names_in(history: &dyn History, table: FactTable, month: Month) -> Result<Vec<(AccountId, String, NaiveDate)>> {
    let rows = history.rows(table, month.window())?;
    let named = izip!(texts(&rows, ACCOUNT)?, texts(&rows, ACCOUNT_NAME)?, dates(&rows, DATE)?);
    let runs = named.coalesce(|one, next| match (one.0, one.1) == (next.0, next.1) {
        true => Ok((one.0, one.1, one.2.max(next.2))),
        false => Err((one, next)),
    });
    let whole = runs.filter(|(_, name, _)| name.contains('.'));
    Ok(whole.map(|(account, name, day)| (AccountId::stored(account), name.to_uppercase(), day)).collect())
}
