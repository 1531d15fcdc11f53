//! Everyone who is, was or should be a consumer, and the status of each.

use std::ops::Range;
use std::sync::Arc;

use chrono::NaiveDate;
use itertools::Itertools;
use rayon::prelude::*;

use super::history::{ListedUse, UsageHistories, UsageHistory};
use super::installs::EventKind;
use super::reshares::LiveReshares;
use super::{installs, retired, users};
use crate::analysis::context::consumer_windows::ConsumerWindows;
use crate::analysis::context::data_window::{DataWindow, ProviderDays};
use crate::analysis::context::entities::EntityIndex;
use crate::analysis::context::keys::ConsumerKey;
use crate::analysis::dormancy::assessment::DormancyAssessment;
use crate::analysis::dormancy::decline::{self, days_in};
use crate::analysis::dormancy::rule::{Assessor, DormancyRule};
use crate::domain::{Coverage, LAG_DAYS, Period, Segment, Status, View, Window, shifted};
use crate::facts::History;
use crate::roster::Customer;
use crate::support::error::Result;

pub const ONBOARDING_DAYS: i64 = 14;
/// An account or product that was used within so many days of another's uninstall is still in use.
const STILL_IN_USE_DAYS: i64 = 90;

/// The consumers that one thread judges at a time.
const GROUP: usize = 256;

pub(crate) struct Population {
    /// In the order of their ids.
    pub consumers: Vec<UsageHistory>,
    /// In the order of their consumers' ids, then of their names.
    pub products: Vec<UsageHistory>,
    /// For each consumer, their places in `products`.
    pub products_of: Vec<Range<usize>>,
    pub dormancy: Arc<DormancyRule>,
    /// Whether the events view was ever read.
    pub knows_installs: bool,
    users_read: Coverage,
}

/// The status of each of a population's histories, in their order.
#[derive(Default)]
pub(crate) struct Statuses {
    pub consumers: Vec<StatusDetail>,
    pub products: Vec<StatusDetail>,
    /// For each consumer who has begun on a paid product beside others, the status of their paid use.
    pub paid: Vec<Option<Box<StatusDetail>>>,
    /// For each consumer, of the use on which they are judged.
    pub recent: Vec<RecentDays>,
}

impl Statuses {
    fn with_capacity(consumers: usize) -> Self {
        Self {
            consumers: Vec::with_capacity(consumers),
            products: Vec::with_capacity(consumers),
            paid: Vec::with_capacity(consumers),
            recent: Vec::with_capacity(consumers),
        }
    }
}

/// A replay finds these with each status, while the history is in the cache.
#[derive(Clone, Copy)]
pub(crate) struct RecentDays {
    /// The last three active days, the newest first.
    pub last: [Option<NaiveDate>; 3],
    pub active_in_28: u32,
}

impl RecentDays {
    fn of(history: &UsageHistory, ConsumerDay { settled, visible, .. }: ConsumerDay<'_>) -> Self {
        let arrived = &history.days[..history.days.partition_point(|day| *day <= visible)];
        Self {
            last: [0, 1, 2].map(|back| arrived.iter().nth_back(back).copied()),
            active_in_28: days_in(arrived, Period::FourWeeks.ending(settled)) as u32,
        }
    }
}

/// One consumer's entry in the roster, and how far they are judged.
#[derive(Clone, Copy)]
struct ConsumerDay<'a> {
    customer: Option<&'a Customer>,
    settled: NaiveDate,
    visible: NaiveDate,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct StatusDetail {
    pub status: Status,
    /// In all of history, also in a replay.
    pub first_seen: Option<NaiveDate>,
    /// Nothing without any query.
    pub assessment: Option<DormancyAssessment>,
    pub users: Option<u64>,
    /// The day of the uninstall, or of the start of one who never queried.
    pub since: Option<NaiveDate>,
    pub has_installed: bool,
    /// Set if they are silent, and are active only because they pass the data on.
    pub reshares: Option<LiveReshares>,
}

/// Assesses a history on all of its days or, once one of its providers is retired, as [`retired`] says.
struct HistoryAssessor<'a> {
    whole: Assessor<'a>,
    listed: Option<(&'a ListedUse, Assessor<'a>)>,
}

impl HistoryAssessor<'_> {
    fn on(&mut self, settled: NaiveDate, visible: NaiveDate) -> Option<DormancyAssessment> {
        match self.listed.as_mut().filter(|(listed, _)| listed.after < visible) {
            Some((listed, assessor)) if listed.goes_on(visible) => assessor.on(settled, visible),
            Some((listed, _)) => self.whole.on(settled.min(shifted(listed.after, -LAG_DAYS)), listed.after),
            None => self.whole.on(settled, visible),
        }
    }
}

impl Population {
    /// It has only the distinct users that today's statuses need.
    pub(in crate::analysis) fn load(
        mut histories: UsageHistories,
        history: &dyn History,
        entities: &mut EntityIndex<'_>,
        data_window: &DataWindow,
    ) -> Result<Self> {
        retired::add_listed_use(&mut histories, history, entities, data_window.span)?;
        let (recent, baseline) = decline::windows(data_window.settled);
        users::load_into(
            histories.values_mut().collect(),
            history,
            entities,
            Window::new(baseline.first, recent.last),
        )?;
        entities.note_providers(history, data_window.span)?;

        let in_order = |usage_history: &UsageHistory| {
            (
                &entities.consumers[usage_history.consumer],
                usage_history.product.map(|product| &entities.products[product]),
            )
        };
        let (consumers, products): (Vec<_>, Vec<_>) =
            histories.into_values().sorted_by_key(in_order).partition(|usage_history| usage_history.product.is_none());
        let mut next = 0;
        let products_of = consumers.iter().map(|history| {
            let count = products[next..].iter().take_while(|product| product.consumer == history.consumer).count();
            next += count;
            next - count..next
        });
        Ok(Self {
            products_of: products_of.collect(),
            dormancy: DormancyRule::learn(&peers(&consumers, entities), entities, data_window).into(),
            consumers,
            products,
            knows_installs: history.coverage(View::Events).first().is_some_and(|first| first <= data_window.span.last),
            users_read: ProviderDays::read_by_all(
                &ProviderDays::of(history, View::Consumption),
                &history.coverage(View::Consumption),
            ),
        })
    }

    /// Those who pass a test, with their distinct users of all days, so that they can be judged on any.
    pub fn for_replay(
        &self,
        is_wanted: impl Fn(ConsumerKey) -> bool,
        history: &dyn History,
        entities: &EntityIndex<'_>,
        days: Window,
    ) -> Result<Self> {
        let wanted = self.consumers.iter().zip(&self.products_of).filter(|(own, _)| is_wanted(own.consumer));
        let mut part = Self {
            consumers: Vec::new(),
            products: Vec::new(),
            products_of: Vec::new(),
            dormancy: Arc::clone(&self.dormancy),
            knows_installs: self.knows_installs,
            users_read: self.users_read.clone(),
        };
        part.set_consumers(
            wanted.map(|(own, products)| (own.clone(), self.products[products.clone()].to_vec())).collect(),
            entities,
        );
        users::load_into(part.consumers.iter_mut().chain(&mut part.products).collect(), history, entities, days)?;
        Ok(part)
    }

    /// Takes out each consumer, with their products. What was learnt from all of them stays.
    pub fn take_consumers(&mut self) -> Vec<(UsageHistory, Vec<UsageHistory>)> {
        let mut products = std::mem::take(&mut self.products).into_iter();
        let own = self.products_of.drain(..).map(|own| products.by_ref().take(own.len()).collect());
        self.consumers.drain(..).zip(own).collect()
    }

    /// Only these are judged from now on.
    pub fn set_consumers(&mut self, mut all: Vec<(UsageHistory, Vec<UsageHistory>)>, entities: &EntityIndex<'_>) {
        self.take_consumers();
        all.sort_by_key(|(history, _)| &entities.consumers[history.consumer]);
        for (history, products) in all {
            self.consumers.push(history);
            self.products_of.push(self.products.len()..self.products.len() + products.len());
            self.products.extend(products);
        }
    }

    /// Rows after `visible` are taken as not having arrived.
    pub fn judge(&self, entities: &EntityIndex<'_>, data_window: &DataWindow, visible: NaiveDate) -> Statuses {
        self.judge_days(entities, &[(data_window, visible)]).pop().unwrap_or_default()
    }

    /// The same for each of several days. It takes a consumer through all of them while their history is in the cache.
    pub fn judge_days(&self, entities: &EntityIndex<'_>, days: &[(&DataWindow, NaiveDate)]) -> Vec<Statuses> {
        let windows = days
            .iter()
            .map(|&(data_window, visible)| (ConsumerWindows::new(entities, data_window), visible))
            .collect_vec();
        let judge_consumer = |mut judged: Vec<Statuses>, (history, products): (&UsageHistory, &Range<usize>)| {
            let products = &self.products[products.clone()];
            let assessor = |history| self.assessor(history, entities);
            let mut overall = assessor(history);
            // Someone's only product needs no assessment of its own.
            let is_all = |product: &UsageHistory| product.days == history.days && history.listed.is_none();
            let mut by_product =
                products.iter().map(|product| (!is_all(product)).then(|| assessor(product))).collect_vec();
            let mut paid = history.paid.as_deref().map(|paid| (paid, assessor(paid)));
            let customer = entities.customer(history.consumer);
            for (statuses, (windows, visible)) in judged.iter_mut().zip(&windows) {
                let day = ConsumerDay { customer, settled: windows.of(history.consumer).settled, visible: *visible };
                let assessment = overall.on(day.settled, day.visible);
                statuses.consumers.push(self.status_detail(history, assessment, products, entities, day));
                statuses.paid.push(paid.as_mut().filter(|(paid, _)| paid.has_begun(day.visible)).map(
                    |(paid, assessor)| {
                        let products =
                            products.iter().filter(|own| own.product.is_some_and(|product| entities.is_paid(product)));
                        Box::new(self.status_detail(
                            paid,
                            assessor.on(day.settled, day.visible),
                            products,
                            entities,
                            day,
                        ))
                    },
                ));
                let is_paid_only = matches!(statuses.paid.last(), Some(Some(_)));
                statuses.recent.push(RecentDays::of(if is_paid_only { history.judged() } else { history }, day));
                for (product, own) in products.iter().zip(&mut by_product) {
                    let assessment = own.as_mut().map_or(assessment, |own| own.on(day.settled, day.visible));
                    statuses.products.push(self.status_detail(product, assessment, &[], entities, day));
                }
            }
            judged
        };
        let room = Statuses::with_capacity;
        let groups = self.consumers.par_chunks(GROUP).zip(self.products_of.par_chunks(GROUP));
        let groups: Vec<Vec<Statuses>> = groups
            .map(|(consumers, products)| {
                consumers.iter().zip(products).fold(days.iter().map(|_| room(GROUP)).collect(), judge_consumer)
            })
            .collect();
        let of_day = |day: usize| {
            let mut all = room(self.consumers.len());
            for group in &groups {
                all.consumers.extend_from_slice(&group[day].consumers);
                all.paid.extend_from_slice(&group[day].paid);
                all.recent.extend_from_slice(&group[day].recent);
                all.products.extend_from_slice(&group[day].products);
            }
            all
        };
        (0..days.len()).into_par_iter().map(of_day).collect()
    }

    /// The use on which the risks of the consumer at this index are judged, with its status.
    pub fn judged<'a>(&'a self, index: usize, statuses: &'a Statuses) -> (&'a UsageHistory, &'a StatusDetail) {
        match &statuses.paid[index] {
            Some(detail) => (self.consumers[index].judged(), detail),
            None => (&self.consumers[index], &statuses.consumers[index]),
        }
    }

    fn assessor<'a>(&'a self, history: &'a UsageHistory, entities: &'a EntityIndex<'_>) -> HistoryAssessor<'a> {
        let of = |days| self.dormancy.assessor(days, history.consumer, entities);
        HistoryAssessor {
            whole: of(&history.days),
            listed: history.listed.as_deref().map(|listed| (listed, of(&listed.history.days))),
        }
    }

    /// What some days of one consumer's queries show, under that consumer's threshold.
    pub fn assessment(
        &self,
        days: &[NaiveDate],
        consumer: ConsumerKey,
        entities: &EntityIndex<'_>,
        settled: NaiveDate,
        visible: NaiveDate,
    ) -> Option<DormancyAssessment> {
        self.dormancy.assessor(days, consumer, entities).on(settled, visible)
    }

    /// The first day of the unbroken run of settled days, up to this one, on which a consumer was declining.
    pub fn declining_since(
        &self,
        usage_history: &UsageHistory,
        entities: &EntityIndex<'_>,
        settled: NaiveDate,
    ) -> NaiveDate {
        let customer = entities.customer(usage_history.consumer);
        let mut assessor = self.assessor(usage_history, entities);
        let was_declining = |&settled: &NaiveDate| {
            let day = ConsumerDay { customer, settled, visible: shifted(settled, LAG_DAYS) };
            self.status_detail(usage_history, assessor.on(settled, day.visible), &[], entities, day).status
                == Status::Declining
        };
        (1..).map(|ago| shifted(settled, -ago)).take_while(was_declining).last().unwrap_or(settled)
    }

    fn status_detail<'a>(
        &self,
        usage_history: &UsageHistory,
        mut assessment: Option<DormancyAssessment>,
        products: impl IntoIterator<Item = &'a UsageHistory>,
        entities: &EntityIndex<'_>,
        ConsumerDay { customer, settled, visible }: ConsumerDay<'_>,
    ) -> StatusDetail {
        // Old figures for users must not stand beside new ones for queries.
        let knows_users =
            assessment.is_some_and(|assessment| self.users_read.contains(assessment.last_seen.min(settled)));
        let users = knows_users.then(|| usage_history.users.latest(settled)).flatten();
        // The users of a retired provider drop out of the count, which is no decline.
        let is_comparable = usage_history
            .listed
            .as_ref()
            .is_none_or(|listed| settled <= listed.after || decline::windows(settled).1.first > listed.after);
        if let Some((assessment, users)) = assessment.as_mut().zip(users).filter(|_| is_comparable) {
            assessment.decline = assessment.decline.or_else(|| usage_history.users.decline_to(users, settled));
        }

        let uninstalls = installs::standing_uninstalls(&usage_history.events, settled, visible);
        let uninstalled = uninstalls.iter().map(|event| event.day).max().filter(|&day| {
            // An install from before history has no event, and shows only in its queries.
            let in_use = |days: &[NaiveDate]| days_in(days, Window::new(shifted(day, -STILL_IN_USE_DAYS), visible)) > 0;
            let mut accounts = entities
                .accounts_of(usage_history.consumer)
                .filter(|(number, _)| uninstalls.iter().all(|event| event.account != *number));
            let mut products = products
                .into_iter()
                .filter(|other| uninstalls.iter().all(|event| Some(event.product) != other.product));
            let is_kept =
                accounts.any(|(_, account)| in_use(&account.days)) || products.any(|other| in_use(&other.days));
            !is_kept && assessment.is_none_or(|assessment| assessment.last_seen <= day)
        });
        let installed =
            usage_history.events.iter().find(|event| event.is_install() && event.day <= visible).map(|event| event.day);
        let listed = customer.and_then(|customer| customer.start);
        let start = if usage_history.product.is_none() { listed.or(installed) } else { installed };

        let is_silent = assessment.is_none_or(|assessment| assessment.is_overdue);
        let reshares =
            LiveReshares::on(&usage_history.reshares, settled, visible).filter(|_| is_silent && uninstalled.is_none());
        if let Some(assessment) = assessment.as_mut().filter(|_| {
            reshares.is_some() || entities.segments.on(usage_history.consumer, visible) == Segment::Prospect
        }) {
            assessment.odds = None;
        }
        let is_yet_to_leave = entities.segments.of(usage_history.consumer).former_from > Some(visible);
        let (status, since) = match assessment {
            _ if customer.is_some_and(|customer| !customer.is_active) && !is_yet_to_leave => (Status::Offboarded, None),
            _ if uninstalled.is_some() => (Status::Uninstalled, uninstalled),
            _ if reshares.is_some() => (Status::Active, None),
            None if start.is_some_and(|start| settled < shifted(start, ONBOARDING_DAYS)) => (Status::Onboarding, start),
            None => (Status::NeverActivated, start),
            Some(assessment) => (assessment.status(), None),
        };
        StatusDetail {
            status,
            first_seen: usage_history.days.first().copied(),
            assessment,
            users,
            since,
            has_installed: usage_history.events.iter().any(|event| event.kind != EventKind::Request)
                || assessment.is_some()
                || reshares.is_some(),
            reshares,
        }
    }
}

/// Those from whom holidays and odds are learnt, each with the days on which they are judged. Prospects are none of them.
pub(crate) fn peers<'a>(
    consumers: &'a [UsageHistory],
    entities: &EntityIndex<'_>,
) -> Vec<(ConsumerKey, &'a [NaiveDate])> {
    let peers = consumers.iter().filter(|history| !entities.segments.is_prospect(history.consumer));
    peers.map(|history| (history.consumer, history.judged().days.as_ref())).collect()
}
