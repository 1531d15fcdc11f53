//! `moved`: one account stops as another of the same organization starts, which is no reason to fear a loss.

use std::collections::HashMap;

use chrono::NaiveDate;
use itertools::Itertools;

use super::evidence::{Evidence, Move, MovedAccount};
use super::signal::{Detected, JudgedDay, ProductUse, Subject};
use crate::analysis::context::entities::{Account, EntityIndex};
use crate::analysis::context::keys::ConsumerKey;
use crate::domain::{Window, shifted};

/// The new account starts within this many days of the old one's last query, before or after.
const HANDOVER_DAYS: i64 = 30;
/// The use of each account is taken over at most so many days.
const COMPARED_DAYS: i64 = 91;
/// A visit is no move.
const FEWEST_DAYS: usize = 2;

/// Whether another consumer now has at least a third of the use that this one had, on the same products. A sandbox has not.
pub(super) fn carries_on(
    old: &[ProductUse<'_>],
    new: &[ProductUse<'_>],
    last_seen: NaiveDate,
    day: JudgedDay<'_>,
) -> bool {
    let per_day = |product: &ProductUse<'_>, days: Window| {
        let days = days.clip(Window::new(product.history.days.first().copied().unwrap_or(days.last), days.last));
        product.history.queries_in(days) as f64 / day.coverage.read_in(days).max(1) as f64
    };
    let since = Window::new(shifted(last_seen, 1), day.visible).clip(Window::ending(day.visible, COMPARED_DAYS));
    let kept = new.iter().filter(|product| product.is_in_use() && old.iter().any(|old| old.name == product.name));
    let now: f64 = kept.map(|product| per_day(product, since)).sum();
    3.0 * now >= old.iter().map(|product| per_day(product, Window::ending(last_seen, COMPARED_DAYS))).sum()
}

/// The accounts that have queried and are no customer's, by organization.
pub(super) struct Newcomers {
    /// Each account by its place among all.
    by_organization: HashMap<String, Vec<usize>>,
}

impl Newcomers {
    pub fn of(entities: &EntityIndex<'_>) -> Self {
        let is_listed = |account: &Account| entities.inputs.roster.accounts.contains_key(&account.id);
        let accounts =
            entities.accounts.iter().zip(0..).filter(|(account, _)| !account.days.is_empty() && !is_listed(account));
        Self {
            by_organization: accounts
                .filter_map(|(account, place)| Some((account.organization()?, place)))
                .into_group_map(),
        }
    }

    /// `carries_on` says whether another consumer has taken over this one's use.
    pub fn moved(
        &self,
        entities: &EntityIndex<'_>,
        consumer: ConsumerKey,
        last_seen: NaiveDate,
        day: JudgedDay<'_>,
        carries_on: impl Fn(ConsumerKey) -> bool,
    ) -> Option<Detected> {
        let distance = |account: &Account| (account.days[0] - last_seen).num_days().abs();
        let old = entities.accounts_of(consumer).map(|(_, account)| account);
        let old = old.filter(|account| account.days.binary_search(&last_seen).is_ok()).collect_vec();
        let is_successor = |new: &&Account| {
            let days = &new.days[..new.days.partition_point(|active| *active <= day.visible)];
            days.len() >= FEWEST_DAYS
                && distance(new) <= HANDOVER_DAYS
                && days.last() > Some(&last_seen)
                // Two accounts that were both there from the start are neighbours.
                && old.iter().all(|old| days[0] > shifted(old.days[0], 7))
                && new.consumer.is_some_and(|other| other != consumer && carries_on(other))
        };
        let peers = old.iter().filter_map(|account| self.by_organization.get(&account.organization()?)).flatten();
        let new = peers
            .map(|&place| &entities.accounts.as_slice()[place])
            .filter(is_successor)
            .min_by_key(|new| (distance(new), &new.id))?;
        let moved = |account: &Account, day| MovedAccount {
            id: account.id.clone(),
            name: account.account_name().unwrap_or_default().to_owned(),
            day,
        };
        let id = &entities.consumers[consumer];
        let evidence = Evidence::Moved(Move { from: moved(old.first()?, last_seen), to: moved(new, new.days[0]) });
        Some(Detected::open(Subject { consumer: id.clone(), product: None }, new.days[0], evidence))
    }
}
