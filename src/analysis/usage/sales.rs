//! From a listing's page to a purchase: views, requests, trials and purchases, by product.

use std::collections::{BTreeMap, BTreeSet};

use itertools::{Itertools, izip};

use super::histories::Histories;
use super::installs::EventKind;
use crate::domain::Window;
use crate::facts::FactTable;
use crate::facts::column::{EVENT, EVENTS, LISTINGS};
use crate::facts::frames::{counts, texts};
use crate::support::error::Result;

#[derive(Clone, Debug, Default)]
pub struct Sales {
    pub product: String,
    /// Visits to its pages. `None` without LISTING_TELEMETRY_DAILY.
    pub views: Option<u64>,
    pub requests: Option<u64>,
    /// The ids of the consumers who began a trial, and of those who purchased.
    pub tried_by: BTreeSet<String>,
    pub purchased_by: BTreeSet<String>,
    /// The consumers whose trial led to a purchase, or to a contract outside the Marketplace.
    pub converted_trials: u64,
}

impl Sales {
    pub fn trials(&self) -> u64 {
        self.tried_by.len() as u64
    }

    pub fn purchases(&self) -> u64 {
        self.purchased_by.len() as u64
    }

    pub fn trial_conversion(&self) -> Option<f64> {
        (self.trials() > 0).then(|| self.converted_trials as f64 / self.trials() as f64)
    }
}

/// The products that had any of these in the window. A trial in it may convert later.
pub(crate) fn by_product(
    Histories { history, entities, events, .. }: &Histories<'_>,
    window: Window,
) -> Result<Vec<Sales>> {
    let mut rows = BTreeMap::<&str, Sales>::new();
    let (visits, logged) = (history.rows(FactTable::Telemetry, window)?, history.rows(FactTable::Events, window)?);
    for (listing, event, count) in izip!(texts(&visits, LISTINGS)?, texts(&visits, EVENT)?, counts(&visits, EVENTS)?) {
        let row = rows.entry(entities.product_name(listing)).or_default();
        *row.views.get_or_insert(0) += if event.starts_with("LISTING VIEW/") { count } else { 0 };
        *row.requests.get_or_insert(0) += if event == "REQUEST/COMPLETED" { count } else { 0 };
    }
    for (listing, _) in texts(&logged, LISTINGS)?.zip(texts(&logged, EVENT)?).filter(|(_, event)| *event == "REQUEST") {
        let row = rows.entry(entities.product_name(listing)).or_default();
        *row.requests.get_or_insert(0) += u64::from(row.views.is_none());
    }
    let own =
        events.iter().filter_map(|event| Some(((entities.accounts[event.account].consumer?, event.product), event)));
    for ((consumer, product), events) in own.into_group_map() {
        // The change log repeats a state at every change, so only its first row stands in for a missing event.
        let days_of = |kind: EventKind, is_logged: fn(EventKind) -> bool| {
            let days = events.iter().filter(|event| event.kind == kind).map(|event| event.day).sorted().collect_vec();
            let first_logged = events.iter().filter(|event| is_logged(event.kind)).map(|event| event.day).min();
            if days.is_empty() { Vec::from_iter(first_logged) } else { days }
        };
        let trials = days_of(EventKind::Trial, |kind| matches!(kind, EventKind::LoggedTrial(_)));
        let purchases = days_of(EventKind::Purchase, |kind| kind == EventKind::LoggedPurchase);
        let contracted =
            events.iter().filter(|event| matches!(event.kind, EventKind::Contract(_))).map(|event| event.day).max();
        let (trial, has_purchased) =
            (trials.into_iter().find(|day| window.contains(*day)), purchases.iter().any(|day| window.contains(*day)));
        if trial.is_some() || has_purchased {
            let row = rows.entry(&entities.products[product]).or_default();

            let id = || entities.consumers[consumer].clone();
            row.tried_by.extend(trial.map(|_| id()));
            row.purchased_by.extend(has_purchased.then(id));
            row.converted_trials +=
                u64::from(trial.is_some_and(|trial| purchases.last() >= Some(&trial) || contracted >= Some(trial)));
        }
    }
    Ok(rows.into_iter().map(|(product, row)| Sales { product: product.to_owned(), ..row }).collect())
}
