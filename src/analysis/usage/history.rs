//! Each consumer's whole history, overall and with each product.

use std::cell::OnceCell;
use std::collections::BTreeMap;
use std::sync::Arc;

use chrono::NaiveDate;
use itertools::Itertools;
use rayon::prelude::*;

use super::installs::Event;
use super::reads::{Reads, summed_by_day};
use super::reshares::Reshare;
use crate::analysis::context::data_window::DataWindow;
use crate::analysis::context::entities::EntityIndex;
use crate::analysis::context::keys::{AccountKey, ConsumerKey, ProductKey};
use crate::analysis::dormancy::decline::Users;
use crate::domain::Window;

/// By consumer, and by product or for all of them.
pub(crate) type UsageHistories = BTreeMap<(ConsumerKey, Option<ProductKey>), UsageHistory>;

/// All that is known of one consumer, or of one consumer's use of one product.
#[derive(Clone, Default)]
pub(crate) struct UsageHistory {
    pub consumer: ConsumerKey,
    pub product: Option<ProductKey>,
    /// Every day with a query, ascending, provisional ones too.
    pub days: Arc<[NaiveDate]>,
    /// The queries on each of `days`.
    pub queries: Arc<[u32]>,
    /// In the order in which they happened.
    pub events: Vec<Event>,
    pub users: Users,
    /// Set if some of this use went through a provider that the config no longer lists.
    pub listed: Option<Box<ListedUse>>,
    /// Whether the consumer is a prospect who has had only free products and trials.
    pub is_free_user: bool,
    /// In the order of their days.
    pub reshares: Vec<Reshare>,
    /// For a consumer who has both paid products and others, their use of the paid ones.
    pub paid: Option<Box<UsageHistory>>,
    /// For a consumer with several accounts, each one's use of the products that they are judged on.
    pub accounts: Vec<(AccountKey, UsageHistory)>,
}

/// The part of a history that went through the listed providers.
#[derive(Clone)]
pub(crate) struct ListedUse {
    /// The last day of the provider that is no longer listed. Later days are judged on this part alone.
    pub after: NaiveDate,
    pub history: UsageHistory,
}

impl UsageHistory {
    pub fn without_queries(consumer: ConsumerKey, product: Option<ProductKey>) -> Self {
        Self { consumer, product, ..Self::default() }
    }

    fn of_reads<'a>(
        consumer: ConsumerKey,
        product: Option<ProductKey>,
        reads: impl Iterator<Item = &'a Reads>,
    ) -> Self {
        let mut history = Self::without_queries(consumer, product);
        match reads.exactly_one() {
            Ok(only) => (history.days, history.queries) = (only.days.clone(), only.queries.clone()),
            Err(all) => history
                .set_days(all.flat_map(|own| own.days.iter().copied().zip(own.queries.iter().copied())).collect()),
        }
        history
    }

    /// Whether it has a query, an install or a reshare up to a day.
    pub fn has_begun(&self, day: NaiveDate) -> bool {
        let installed = self.events.iter().find(|event| event.is_install()).map(|event| event.day);
        let firsts = [self.days.first().copied(), installed, self.reshares.first().map(|own| own.day)];
        firsts.into_iter().flatten().any(|first| first <= day)
    }

    /// The use on which a consumer's risks are judged, once all of it is known.
    pub fn judged(&self) -> &Self {
        self.paid.as_deref().unwrap_or(self)
    }

    /// The active days of a window, each with its queries.
    pub fn within(&self, window: Window) -> impl Iterator<Item = (NaiveDate, u32)> + Clone {
        let first = self.days.partition_point(|day| *day < window.first);
        let days = self.days[first..].iter().copied().take_while(move |day| *day <= window.last);
        days.zip(self.queries[first..].iter().copied())
    }

    pub fn queries_in(&self, window: Window) -> u64 {
        self.within(window).map(|(_, queries)| u64::from(queries)).sum()
    }

    /// Takes days with their queries in any order.
    pub(super) fn set_days(&mut self, pairs: Vec<(NaiveDate, u32)>) {
        (self.days, self.queries) = summed_by_day(pairs);
    }

    /// Active days in each recent week, oldest first.
    pub fn recent_weeks(&self, data_window: &DataWindow) -> [u8; RECENT_WEEKS] {
        let mut weeks = [0; RECENT_WEEKS];
        let ages =
            self.days.iter().rev().filter_map(|day| usize::try_from((data_window.settled - *day).num_days()).ok());
        for age in ages.take_while(|age| *age < 7 * RECENT_WEEKS) {
            weeks[RECENT_WEEKS - 1 - age / 7] += 1;
        }
        weeks
    }
}

/// The history of every consumer, and of each product that they have had anything to do with.
pub(crate) fn all(
    reads: &[Reads],
    events: &[Event],
    reshares: &[Reshare],
    entities: &EntityIndex<'_>,
) -> UsageHistories {
    let events =
        events.iter().filter_map(|event| Some((entities.accounts[event.account].consumer?, *event))).into_group_map();
    let reshares =
        reshares.iter().filter_map(|own| Some((entities.accounts[own.account].consumer?, *own))).into_group_map();
    let of_consumer = |consumer: ConsumerKey| {
        let own = reads.partition_point(|reads| reads.consumer < consumer)
            ..reads.partition_point(|reads| reads.consumer <= consumer);
        let facts = ConsumerFacts {
            consumer,
            reads: &reads[own],
            events: events.get(&consumer).map_or(&[], Vec::as_slice),
            reshares: reshares.get(&consumer).map_or(&[], Vec::as_slice),
            entities,
            whole: OnceCell::new(),
        };
        facts.histories().into_iter().map(move |history| ((consumer, history.product), history))
    };
    (0..entities.consumers.count() as u32).into_par_iter().map(ConsumerKey).flat_map_iter(of_consumer).collect()
}

struct ConsumerFacts<'a> {
    consumer: ConsumerKey,
    reads: &'a [Reads],
    events: &'a [Event],
    reshares: &'a [Reshare],
    entities: &'a EntityIndex<'a>,
    /// That of all the reads.
    whole: OnceCell<UsageHistory>,
}

impl ConsumerFacts<'_> {
    fn histories(&self) -> Vec<UsageHistory> {
        let entities = self.entities;
        let read = self.reads.iter().flat_map(|reads| entities.products_in(reads.set)).copied();
        let others = self.events.iter().map(|event| event.product).chain(self.reshares.iter().map(|own| own.product));
        let products = read.chain(others).sorted().dedup().collect_vec();
        let mut all =
            products.iter().map(|&product| self.history(Some(product), None, |other| other == product)).collect_vec();

        let is_paid = |product| entities.is_paid(product);
        let has_paid =
            all.iter().any(|history| history.product.is_some_and(is_paid) && history.has_begun(NaiveDate::MAX));
        let is_judged = |product| !has_paid || is_paid(product);
        let mut overall = self.history(None, None, |_| true);
        if !products.iter().copied().all(is_judged) {
            overall.paid = Some(Box::new(self.history(None, None, is_judged)));
        }
        let accounts = self.reads.iter().map(|reads| reads.account).dedup().collect_vec();
        if accounts.len() > 1 {
            overall.accounts =
                accounts.into_iter().map(|account| (account, self.history(None, Some(account), is_judged))).collect();
            overall.accounts.retain(|(_, history)| !history.days.is_empty());
        }
        all.push(overall);
        all
    }

    /// Of one account or of all, with the products that pass a test. A query on two of those counts once.
    fn history(
        &self,
        product: Option<ProductKey>,
        account: Option<AccountKey>,
        counts: impl Fn(ProductKey) -> bool,
    ) -> UsageHistory {
        let is_own = |other| account.is_none_or(|account| account == other);
        let is_counted =
            |reads: &&Reads| is_own(reads.account) && self.entities.products_in(reads.set).iter().copied().any(&counts);
        let of_reads = |reads: Vec<&Reads>| UsageHistory::of_reads(self.consumer, product, reads.into_iter());
        // The histories that have all of a consumer's reads share their days.
        let with_days = match self.reads.iter().all(|reads| is_counted(&reads)) {
            true => {
                let whole = self.whole.get_or_init(|| of_reads(self.reads.iter().collect()));
                UsageHistory {
                    days: whole.days.clone(),
                    queries: whole.queries.clone(),
                    ..UsageHistory::without_queries(self.consumer, product)
                }
            }
            false => of_reads(self.reads.iter().filter(is_counted).collect()),
        };
        UsageHistory {
            is_free_user: self.entities.segments.of(self.consumer).is_free_user,
            events: self
                .events
                .iter()
                .filter(|event| is_own(event.account) && counts(event.product))
                .copied()
                .collect(),
            reshares: self.reshares.iter().filter(|own| is_own(own.account) && counts(own.product)).copied().collect(),
            ..with_days
        }
    }
}

/// How many weeks the per-consumer, per-product and per-region series hold.
pub const RECENT_WEEKS: usize = 26;
