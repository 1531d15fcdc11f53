//! Whether each consumer is a customer, a prospect, a former customer or one of the provider's own teams.

use chrono::NaiveDate;
use itertools::Itertools;

use super::dealings::{ConsumerDealings, Dealings};
use crate::analysis::context::entities::EntityIndex;
use crate::analysis::context::keys::ListingKey;
use crate::analysis::context::segments::ConsumerSegment;
use crate::analysis::contracts::book::ContractBook;
use crate::analysis::contracts::customer::CustomerContracts;
use crate::analysis::usage::installs::EventKind;
use crate::domain::{Segment, Window, shifted};

/// Whoever is outside the roster, and has used a paid product on so many days, is a customer whom it lacks.
const CUSTOMER_DAYS: usize = 4;
/// Snowflake allows no longer trial.
const LONGEST_TRIAL_DAYS: i64 = 90;

/// By the consumer's key.
pub(in crate::analysis) fn of_consumers(
    dealings: &Dealings<'_>,
    book: &ContractBook,
    entities: &EntityIndex<'_>,
) -> Vec<ConsumerSegment> {
    let mut all = dealings.consumers.iter().map(|own| segment(own, book, entities)).collect_vec();
    // A provider who has only free users would otherwise have no figures at all.
    if dealings.consumers.iter().zip(&all).all(|(own, segment)| segment.is_free_user || own.reads.is_empty()) {
        all.iter_mut().for_each(|segment| segment.is_free_user = false);
    }
    all
}

fn segment(own: &ConsumerDealings<'_>, book: &ContractBook, entities: &EntityIndex<'_>) -> ConsumerSegment {
    let listed = |segment| ConsumerSegment { segment, ..ConsumerSegment::default() };
    let id = &entities.consumers[own.consumer];
    let ended_on = book.customers.get(id).and_then(CustomerContracts::ended_on);
    let is_under_contract =
        entities.inputs.roster.contracts.by_customer.get(id).map(|_| ended_on.is_none_or(|day| day > book.today));
    match entities.customer(own.consumer) {
        Some(customer) if customer.is_internal => listed(Segment::Internal),
        Some(customer) if is_under_contract.unwrap_or(customer.is_active) => listed(Segment::Customer),
        Some(_) => ConsumerSegment { former_from: ended_on.map(|day| day.min(book.today)), ..listed(Segment::Former) },
        None => {
            let days = first_paid_days(own, entities);
            let customer_from = days.get(CUSTOMER_DAYS - 1).copied().into_iter().chain(own.first_payment).min();
            let has_installed =
                own.events.iter().any(|event| event.kind == EventKind::Get && entities.is_paid(event.product));
            ConsumerSegment {
                segment: if customer_from.is_some() { Segment::Customer } else { Segment::Prospect },
                customer_from,
                former_from: None,
                is_free_user: customer_from.is_none() && days.is_empty() && !has_installed,
            }
        }
    }
}

/// The first few days on which they queried or reshared a paid product, other than on trial.
fn first_paid_days(own: &ConsumerDealings<'_>, entities: &EntityIndex<'_>) -> Vec<NaiveDate> {
    let trials = own.events.iter().filter_map(|event| match event.kind {
        EventKind::Trial => Some((event.listing, Window::new(event.day, shifted(event.day, LONGEST_TRIAL_DAYS)))),
        EventKind::LoggedTrial(end) => Some((event.listing, Window::ending(end, LONGEST_TRIAL_DAYS + 1))),
        _ => None,
    });
    let trials = trials.collect_vec();
    let is_on_trial =
        |listing: ListingKey, day| trials.iter().any(|(tried, days)| *tried == listing && days.contains(day));

    let mut days = Vec::new();
    for reads in &own.reads {
        for &(listing, _) in entities.listings_in(reads.set).iter().filter(|(_, product)| entities.is_paid(*product)) {
            days.extend(reads.days.iter().copied().filter(|day| !is_on_trial(listing, *day)).take(CUSTOMER_DAYS));
        }
    }
    let reshared = own.reshares.iter().filter(|reshare| entities.is_paid(reshare.product)).map(|reshare| reshare.day);
    days.into_iter().chain(reshared.dedup().take(CUSTOMER_DAYS)).sorted().dedup().collect()
}
