//! From a listing's page to a purchase: views, requests, trials and purchases, by product.

use std::collections::BTreeMap;

use itertools::{Itertools, izip};

use super::installs::{Event, EventKind};
use crate::analysis::context::entities::EntityIndex;
use crate::analysis::record::record;
use crate::domain::Window;
use crate::facts::column::{EVENT, EVENTS, LISTINGS};
use crate::facts::frames::{counts, texts};
use crate::facts::{FactTable, History};
use crate::support::error::Result;

record! {
    #[derive(Default)]
    pub struct SalesRow {
        /// As in `adoption`.
        pub product: String,
        /// Views of its listings' pages. Null without LISTING_TELEMETRY_DAILY, which counts visits and not consumers.
        pub views: Option<u64>,
        /// Requests that were completed, from that view or else from the events.
        pub requests: Option<u64>,
        /// Consumers who began a trial.
        pub trials: u64,
        /// Consumers who made a purchase.
        pub purchases: u64,
        /// Those of the trials that a purchase has followed so far.
        pub converted_trials: u64,
        /// Their share of the trials, from 0 to 1. Null without a trial.
        pub trial_conversion: Option<f64>,
    }
}

/// The products that had any of these in the window. `events` go on past it, as a trial may convert later.
pub(crate) fn by_product<'a>(
    history: &dyn History,
    entities: &EntityIndex<'_>,
    events: impl Iterator<Item = &'a Event>,
    window: Window,
) -> Result<Vec<SalesRow>> {
    let mut rows = BTreeMap::<&str, SalesRow>::new();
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
    let own = events.filter_map(|event| Some(((entities.accounts[event.account].consumer?, event.product), event)));
    for ((_, product), events) in own.into_group_map() {
        // The change log repeats a state at every change, so only its first row stands in for a missing event.
        let days_of = |kind: EventKind, is_logged: fn(EventKind) -> bool| {
            let days = events.iter().filter(|event| event.kind == kind).map(|event| event.day).sorted().collect_vec();
            let first_logged = events.iter().filter(|event| is_logged(event.kind)).map(|event| event.day).min();
            if days.is_empty() { Vec::from_iter(first_logged) } else { days }
        };
        let trials = days_of(EventKind::Trial, |kind| matches!(kind, EventKind::LoggedTrial(_)));
        let purchases = days_of(EventKind::Purchase, |kind| kind == EventKind::LoggedPurchase);
        let (trial, has_purchased) =
            (trials.into_iter().find(|day| window.contains(*day)), purchases.iter().any(|day| window.contains(*day)));
        if trial.is_some() || has_purchased {
            let row = rows.entry(&entities.products[product]).or_default();
            row.trials += u64::from(trial.is_some());
            row.purchases += u64::from(has_purchased);
            row.converted_trials += u64::from(trial.is_some_and(|trial| purchases.last() >= Some(&trial)));
        }
    }
    let finished = |(product, row): (&str, SalesRow)| SalesRow {
        product: product.to_owned(),
        trial_conversion: (row.trials > 0).then(|| row.converted_trials as f64 / row.trials as f64),
        ..row
    };
    Ok(rows.into_iter().map(finished).collect())
}
