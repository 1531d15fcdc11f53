//! The calendar of each region, with its own holidays and quiet periods.

use std::borrow::Cow;
use std::collections::BTreeMap;

use chrono::NaiveDate;
use itertools::Itertools;
use rayon::prelude::*;

use super::calendar::Calendar;
use super::decline::days_in;
use super::holidays::{self, ProductsOf, SharedPauses};
use crate::analysis::context::consumer_windows::ConsumerWindows;
use crate::analysis::context::data_window::DataWindow;
use crate::analysis::context::entities::EntityIndex;
use crate::analysis::context::keys::{AccountKey, ConsumerKey, ProductKey, ProviderSet};
use crate::config::{DormancySettings, QuietPeriod};
use crate::domain::{Region, Window};

/// Each consumer with their active days, ascending.
pub(crate) type ConsumerDays<'a> = (ConsumerKey, &'a [NaiveDate]);

pub(super) struct RegionCalendar {
    pub calendar: Calendar,
    /// The days on which most daily jobs did not run, here or overall. Ascending.
    outages: Vec<NaiveDate>,
}

impl RegionCalendar {
    pub fn had_outage(&self, days: Window) -> bool {
        days_in(&self.outages, days) > 0
    }
}

/// The calendars of each set of providers that has other days than the whole.
pub(super) struct RegionCalendars {
    whole: CalendarsByRegion,
    by_providers: BTreeMap<ProviderSet, CalendarsByRegion>,
}

impl RegionCalendars {
    pub fn learn(consumers: &[ConsumerDays<'_>], entities: &EntityIndex<'_>, data_window: &DataWindow) -> Self {
        let windows = ConsumerWindows::new(entities, data_window);
        // Only those who were read on the same days are peers, or a provider that was not read would look like a holiday.
        let learn = |days: &DataWindow| {
            let is_peer =
                |(consumer, _): &&ConsumerDays<'_>| windows.of(*consumer).coverage.and(&days.coverage) == days.coverage;
            CalendarsByRegion::learn(&consumers.iter().filter(is_peer).copied().collect_vec(), entities, days)
        };
        let lacking = windows.distinct().filter(|(_, own)| own.coverage != data_window.coverage);
        Self { by_providers: lacking.map(|(set, own)| (set, learn(own))).collect(), whole: learn(data_window) }
    }

    /// That of the region from which the consumer queried on that day.
    pub fn of(&self, consumer: ConsumerKey, day: NaiveDate, entities: &EntityIndex<'_>) -> &RegionCalendar {
        let own = Some(&self.by_providers)
            .filter(|all| !all.is_empty())
            .and_then(|all| all.get(&entities.providers_of(consumer)));
        own.unwrap_or(&self.whole).of(consumer, day, entities)
    }
}

struct CalendarsByRegion {
    /// The first is that of all consumers together.
    calendars: Vec<RegionCalendar>,
    of_account: foldhash::HashMap<AccountKey, usize>,
}

impl CalendarsByRegion {
    fn learn(consumers: &[ConsumerDays<'_>], entities: &EntityIndex<'_>, data_window: &DataWindow) -> Self {
        let settings = &entities.inputs.config.dormancy;
        let everyone = consumers.iter().map(|(_, days)| *days).collect_vec();
        let products_of = |index: usize, days| products_read(consumers[index].0, days, entities);
        let (calendar, overall) = learn_calendar(&everyone, &products_of, None, settings, data_window, &[]);

        let regions = members_by_region(consumers, entities).into_iter().collect_vec();
        let regional = regions.par_iter().map(|(region, members)| {
            let peers = members.days.iter().map(AsRef::as_ref).collect_vec();
            let products_of = |index: usize, days| products_read(members.consumers[index], days, entities);
            let (calendar, pauses) =
                learn_calendar(&peers, &products_of, Some(region), settings, data_window, &overall.holidays);
            let outages = pauses.outages.iter().merge(&overall.outages).dedup().copied().collect();
            RegionCalendar { calendar, outages }
        });
        let mut calendars = vec![RegionCalendar { calendar, outages: overall.outages.clone() }];
        calendars.par_extend(regional);
        let numbered = regions.iter().zip(1..);
        let of_account =
            numbered.flat_map(|((_, members), index)| members.accounts.iter().map(move |&account| (account, index)));
        Self { calendars, of_account: of_account.collect() }
    }

    fn of(&self, consumer: ConsumerKey, day: NaiveDate, entities: &EntityIndex<'_>) -> &RegionCalendar {
        let has_only_one = entities.accounts_of(consumer).nth(1).is_none();
        let used = entities
            .accounts_of(consumer)
            .filter(|(_, account)| has_only_one || account.days.binary_search(&day).is_ok());
        let index = used.min_by_key(|(_, account)| &account.id).and_then(|(account, _)| self.of_account.get(&account));
        &self.calendars[index.copied().unwrap_or(0)]
    }
}

#[derive(Default)]
struct RegionMembers<'a> {
    accounts: Vec<AccountKey>,
    consumers: Vec<ConsumerKey>,
    /// Each consumer's days in the region, so that several accounts of one consumer are one peer.
    days: Vec<Cow<'a, [NaiveDate]>>,
}

fn members_by_region<'a>(
    consumers: &[ConsumerDays<'_>],
    entities: &'a EntityIndex<'_>,
) -> BTreeMap<Region, RegionMembers<'a>> {
    let mut regions: BTreeMap<Region, RegionMembers<'a>> = BTreeMap::new();
    // A prospect is no peer, but has their region's calendar.
    for (key, account) in (0..).map(AccountKey).zip(&entities.accounts).filter(|(_, account)| !account.days.is_empty())
    {
        regions.entry(account.id.region()).or_default().accounts.push(key);
    }
    for &(consumer, _) in consumers {
        let used = entities.accounts_of(consumer).filter(|(_, account)| !account.days.is_empty());
        for (region, accounts) in used.into_group_map_by(|(_, account)| account.id.region()) {
            let members = regions.entry(region).or_default();
            members.consumers.push(consumer);
            members.days.push(match accounts[..] {
                [(_, account)] => Cow::Borrowed(&account.days),
                _ => accounts.iter().map(|(_, account)| &*account.days).kmerge().dedup().copied().collect(),
            });
        }
    }
    regions
}

fn products_read(consumer: ConsumerKey, days: Window, entities: &EntityIndex<'_>) -> Vec<ProductKey> {
    let visits = entities.accounts_of(consumer).flat_map(|(_, account)| account.visits.within(days));
    visits.map(|(product, _)| product).sorted().dedup().collect()
}

fn learn_calendar(
    peers: &[&[NaiveDate]],
    products_of: ProductsOf<'_>,
    region: Option<&Region>,
    settings: &DormancySettings,
    data_window: &DataWindow,
    wider_holidays: &[NaiveDate],
) -> (Calendar, SharedPauses) {
    let scoped = |weekday_users_only: bool| {
        let here = settings.scoped_quiet_periods.iter().filter(|scoped| scoped.applies_in(region));
        here.filter(move |scoped| scoped.weekday_users_only == weekday_users_only).map(|scoped| scoped.period)
    };
    let quiet: Vec<QuietPeriod> = settings.quiet_periods.iter().copied().chain(scoped(false)).collect();
    let weekday_quiet = scoped(true).collect_vec();
    let calendar = |holidays| Calendar::with_weekday_breaks(&data_window.coverage, &quiet, &weekday_quiet, holidays);
    let settled_days = Window::new(data_window.span.first, data_window.settled);
    let pauses = holidays::learn(peers, products_of, &calendar(&[]), settled_days, wider_holidays);
    (calendar(&pauses.holidays), pauses)
}
