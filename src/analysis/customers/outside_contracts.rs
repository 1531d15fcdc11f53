//! Contracts that were signed outside the Marketplace. Snowflake records no purchase for one, so it is told from what
//! the customer does next: they start on a private listing after a trial, or as they end a purchase.

use std::collections::HashSet;

use super::dealings::{ConsumerDealings, Dealings};
use crate::analysis::context::entities::EntityIndex;
use crate::analysis::context::keys::ListingKey;
use crate::analysis::usage::installs::{Event, EventKind, Term};
use crate::domain::{Segment, Window, shifted};

/// A sale that closes later than this after the start of a trial did not come of that trial.
const SALE_DAYS: i64 = 180;
/// A customer may have had the private listing of a product for this long before they end its purchase.
const OVERLAP_DAYS: i64 = 90;
/// Another product takes the place of a purchased one only if it starts within so many days of its end.
const HANDOVER_DAYS: i64 = 30;

/// One event for each trial that was won, and for each purchase that moved.
pub(in crate::analysis) fn outside_the_marketplace(dealings: &Dealings<'_>, entities: &EntityIndex<'_>) -> Vec<Event> {
    let events = || dealings.consumers.iter().flat_map(|own| &own.events);
    let sold: HashSet<ListingKey> =
        events().filter(|event| event.shows_purchase()).map(|event| event.listing).collect();
    let tried: HashSet<ListingKey> = events().filter(|event| event.is_trial()).map(|event| event.listing).collect();

    let mut contracts = Vec::new();
    for own in dealings.consumers.iter().filter(|own| entities.segments.of(own.consumer).segment != Segment::Prospect) {
        for &&event in &own.events {
            contracts.extend(match event.kind {
                EventKind::Trial | EventKind::LoggedTrial(_) => won(event, own, &tried, entities),
                EventKind::Cancel | EventKind::Term(Term { auto_renews: Some(false), .. }) => {
                    moved(event, own, [&sold, &tried], entities)
                }
                _ => None,
            });
        }
    }
    contracts
}

fn won(
    trial: Event,
    own: &ConsumerDealings<'_>,
    tried: &HashSet<ListingKey>,
    entities: &EntityIndex<'_>,
) -> Option<Event> {
    let days = Window::new(trial.day, shifted(trial.day, SALE_DAYS));
    let has_purchased = |listing| own.events.iter().any(|event| event.listing == listing && event.shows_purchase());
    let started = own.first_uses.iter().filter(|&(&(listing, product), &day)| {
        // Where the trial is of a product that is sold itself, taking up another does not win it.
        let is_the_full_product =
            product == trial.product || (entities.is_paid(product) && !entities.is_paid(trial.product));
        days.contains(day)
            && is_the_full_product
            && listing != trial.listing
            && (!tried.contains(&listing) || has_purchased(listing))
    });
    let signed =
        entities.customer(own.consumer).filter(|customer| customer.is_active && customer.annual_cents > Some(0));
    let signed = signed.and_then(|customer| customer.start).filter(|start| *start > trial.day && days.contains(*start));
    let (day, product) =
        started.map(|(&(_, product), &day)| (day, product)).chain(signed.map(|day| (day, trial.product))).min()?;
    Some(trial.followed_by_contract(day, product))
}

/// `public` are the listings that anyone has purchased, and those that anyone has tried.
fn moved(
    end: Event,
    own: &ConsumerDealings<'_>,
    public: [&HashSet<ListingKey>; 2],
    entities: &EntityIndex<'_>,
) -> Option<Event> {
    let started = own.first_uses.iter().filter(|&(&(listing, product), &day)| {
        let days_later = (day - end.day).num_days();
        let is_in_time = match product == end.product {
            true => days_later >= -OVERLAP_DAYS,
            false => days_later.abs() <= HANDOVER_DAYS && entities.is_paid(product),
        };
        is_in_time && public.iter().all(|listings| !listings.contains(&listing))
    });
    let (day, product) = started.map(|(&(_, product), &day)| (day, product)).min()?;
    Some(end.followed_by_contract(day, product))
}
