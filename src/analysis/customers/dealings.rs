//! All that each consumer has had to do with each listing: queries, events, reshares and charges.

use std::collections::{BTreeMap, BTreeSet};

use chrono::NaiveDate;

use crate::analysis::context::charges::Charge;
use crate::analysis::context::entities::EntityIndex;
use crate::analysis::context::keys::{ConsumerKey, ListingKey, ProductKey};
use crate::analysis::usage::installs::Event;
use crate::analysis::usage::reads::Reads;
use crate::analysis::usage::reshares::Reshare;

pub(in crate::analysis) struct Dealings<'a> {
    /// By the consumer's key.
    pub(super) consumers: Vec<ConsumerDealings<'a>>,
    pub(super) charged_products: BTreeSet<String>,
}

#[derive(Clone, Default)]
pub(super) struct ConsumerDealings<'a> {
    pub consumer: ConsumerKey,
    pub reads: Vec<&'a Reads>,
    /// In order.
    pub events: Vec<&'a Event>,
    pub reshares: Vec<&'a Reshare>,
    /// The first day of a purchase, or of a month with a charge.
    pub first_payment: Option<NaiveDate>,
    /// The day of the first query or install of each listing.
    pub first_uses: BTreeMap<(ListingKey, ProductKey), NaiveDate>,
}

impl<'a> Dealings<'a> {
    pub fn of(
        reads: &'a [Reads],
        events: &'a [Event],
        reshares: &'a [Reshare],
        charges: &[Charge],
        entities: &EntityIndex<'_>,
    ) -> Self {
        let blank = |key| ConsumerDealings { consumer: ConsumerKey(key), ..ConsumerDealings::default() };
        let mut consumers: Vec<_> = (0..entities.consumers.count() as u32).map(blank).collect();
        for reads in reads {
            let own = &mut consumers[reads.consumer.0 as usize];
            own.reads.push(reads);
            entities.listings_in(reads.set).iter().for_each(|&listing| own.note_use(listing, reads.days[0]));
        }
        for event in events {
            let Some(consumer) = entities.accounts[event.account].consumer else { continue };
            let own = &mut consumers[consumer.0 as usize];
            own.events.push(event);
            if event.is_install() {
                own.note_use((event.listing, event.product), event.day);
            }
            if event.shows_purchase() {
                own.first_payment.get_or_insert(event.day);
            }
        }
        for reshare in reshares {
            if let Some(consumer) = entities.accounts[reshare.account].consumer {
                consumers[consumer.0 as usize].reshares.push(reshare);
            }
        }
        let mut charged_products = BTreeSet::new();
        for charge in charges.iter().filter(|charge| charge.amount > 0.0) {
            charged_products.insert(&charge.product);
            if let Some(consumer) = charge.consumer.as_deref().and_then(|id| entities.consumers.find(id)) {
                let first = consumers[consumer.0 as usize].first_payment.get_or_insert(NaiveDate::MAX);
                *first = charge.month.first_day().min(*first);
            }
        }
        Self { consumers, charged_products: charged_products.into_iter().cloned().collect() }
    }
}

impl ConsumerDealings<'_> {
    fn note_use(&mut self, listing: (ListingKey, ProductKey), day: NaiveDate) {
        self.first_uses.entry(listing).and_modify(|first| *first = day.min(*first)).or_insert(day);
    }
}
