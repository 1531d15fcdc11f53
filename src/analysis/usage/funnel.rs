//! How far consumers have come: from a listing's page to a purchase, and from an entitlement to a habit.

use itertools::Itertools;

use super::history::UsageHistory;
use super::population::{Population, StatusDetail, Statuses};
use super::sales::SalesRow;
use crate::analysis::context::data_window::DataWindow;
use crate::analysis::context::entities::EntityIndex;
use crate::analysis::record::record;
use crate::domain::Status;

record! {
    #[derive(Default)]
    pub struct FunnelRow {
        /// `Customers` and `Internal teams` from the roster, `All consumers` without one, or a product.
        pub scope: String,
        /// Whether the scope is a product.
        pub is_product: bool,
        /// Those with an active entitlement. Null without a roster, and for a product, as entitlements name none.
        pub entitled: Option<u64>,
        /// Those who ever installed, or whose queries prove it. Null without events, or without an install step.
        pub installed: Option<u64>,
        /// Those who ever queried.
        pub queried: u64,
        /// Those whose status is `active`, with queries in at least 3 of the last 13 weeks.
        pub habitual: u64,
        /// For a product, the views of its listings' pages in all stored history. Null without LISTING_TELEMETRY_DAILY.
        pub views: Option<u64>,
        /// The requests for it that were completed.
        pub requests: Option<u64>,
        /// Those who ever began a trial of it. Null for a product without views, requests, trials or purchases.
        pub trials: Option<u64>,
        /// Those who ever purchased it.
        pub purchases: Option<u64>,
        /// The share of its trials that a purchase has followed so far, from 0 to 1. Null without a trial.
        pub trial_conversion: Option<f64>,
    }
}

type FunnelMember<'a> = (&'a UsageHistory, &'a StatusDetail);

pub(crate) fn funnel(
    population: &Population,
    statuses: &Statuses,
    entities: &EntityIndex<'_>,
    data_window: &DataWindow,
) -> Vec<FunnelRow> {
    let customer = |usage_history: &UsageHistory| entities.inputs.customer(&entities.consumers[usage_history.consumer]);
    let is_current = |(_, standing): &FunnelMember<'_>| standing.status != Status::Offboarded;
    let row = |scope: &str, members: &[FunnelMember<'_>], has_install_step: bool| {
        let count = |test: &dyn Fn(&UsageHistory, &StatusDetail) -> bool| {
            members.iter().filter(|(usage_history, standing)| test(usage_history, standing)).count() as u64
        };
        let active_weeks = |usage_history: &UsageHistory| {
            usage_history.recent_weeks(data_window).iter().rev().take(13).filter(|days| **days > 0).count()
        };
        let is_product = members.iter().any(|(usage_history, _)| usage_history.product.is_some());
        FunnelRow {
            scope: scope.to_owned(),
            is_product,
            entitled: (entities.inputs.roster.is_some() && !is_product).then_some(members.len() as u64),
            installed: (population.knows_installs && has_install_step)
                .then(|| count(&|_, standing| standing.has_installed)),
            queried: count(&|usage_history, _| !usage_history.days.is_empty()),
            habitual: count(&|usage_history, standing| {
                standing.status == Status::Active && active_weeks(usage_history) >= 3
            }),
            ..FunnelRow::default()
        }
    };

    let consumers = population.consumers.iter().zip(&statuses.consumers).filter(is_current).collect_vec();
    let listed = |is_internal| {
        consumers
            .iter()
            .copied()
            .filter(|(usage_history, _)| {
                customer(usage_history).is_some_and(|customer| customer.is_internal == is_internal)
            })
            .collect_vec()
    };
    let scopes = match entities.inputs.roster {
        Some(_) => vec![("Customers", listed(false), true), ("Internal teams", listed(true), false)],
        None => vec![("All consumers", consumers.clone(), true)],
    };
    let mut rows = scopes
        .iter()
        .filter(|(_, members, _)| !members.is_empty())
        .map(|(scope, members, installs)| row(scope, members, *installs))
        .collect_vec();

    let products = population.products.iter().zip(&statuses.products).filter(is_current);
    for (name, members) in products
        .into_group_map_by(|(usage_history, _)| &entities.products[usage_history.product.unwrap_or_default()])
        .into_iter()
        .sorted_by_key(|(name, _)| *name)
    {
        let is_installed = members.iter().any(|(usage_history, _)| !usage_history.events.is_empty());
        rows.push(row(name, &members, is_installed && !entities.inputs.config.products.is_organizational(name)));
    }
    rows
}

/// A product that people only looked at gets a row too.
pub(crate) fn add_sales(funnel: &mut Vec<FunnelRow>, sales: Vec<SalesRow>) {
    for SalesRow { product, views, requests, trials, purchases, trial_conversion, .. } in sales {
        let place = funnel.iter().position(|row| row.is_product && row.scope == product).unwrap_or_else(|| {
            funnel.push(FunnelRow { scope: product, is_product: true, ..FunnelRow::default() });
            funnel.len() - 1
        });
        let (trials, purchases) = (Some(trials), Some(purchases));
        funnel[place] = FunnelRow { views, requests, trials, purchases, trial_conversion, ..funnel[place].clone() };
    }
}
