//! Where each consumer stands, overall and with each product.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};

use chrono::NaiveDate;
use itertools::Itertools;

use super::history::{RECENT_WEEKS, UsageHistory};
use super::population::{Population, StatusDetail, Statuses};
use super::products::Product;
use super::totals::Totals;
use crate::analysis::context::consumer_windows::ConsumerWindows;
use crate::analysis::context::data_window::DataWindow;
use crate::analysis::context::entities::EntityIndex;
use crate::analysis::record::{Cell, ColumnType, Heading, Record, record, value};
use crate::domain::{Period, Region, SignalKind, Status, shifted};
use crate::support::format;

record! {
    pub struct ConsumerRow {
        /// The roster's `CUSTOMER_ID`, else the account as `REGION_GROUP.REGION.LOCATOR`.
        pub consumer: String,
        /// The roster's name, else the newest company name that is not null, else the account's name.
        pub name: String,
        /// Who looks after the consumer, from the roster.
        pub owner: Option<String>,
        /// `offboarded`, `uninstalled`, `onboarding`, `never_activated`, `dormant`, `declining` or `active`.
        pub status: Status,
        /// Why, in plain words.
        pub reason: String,
        /// The day of the first stored query.
        pub first_seen: Option<NaiveDate>,
        /// The day of the last query, which may be provisional.
        pub last_seen: Option<NaiveDate>,
        /// Days that were read after `last_seen`, up to the settled day. Null without any query.
        pub silent_days: Option<u64>,
        /// Distinct queries in the 7 days that end on the settled day.
        pub queries_7d: u64,
        /// The same, in 28 days.
        pub queries_28d: u64,
        /// Days with a query, of those 28.
        pub active_days_28d: u64,
        /// Days with a query, of the last 7.
        pub active_days_7d: u64,
        /// Queries in the 28 days before those.
        pub queries_previous_28d: u64,
        /// Days with a query, of the 28 before those.
        pub active_days_previous_28d: u64,
        /// `rising`, `steady`, `falling` or `new`, by active days or by an open signal on volume. Null if a day of either window was never read.
        pub trend: Option<Trend>,
        /// `first_seen`, `returned`, `stayed` or `lapsed` this week. Null if active in neither week, or if unread days hide which.
        pub movement: Option<Movement>,
        /// How often the consumer usually queries.
        pub rhythm: Option<String>,
        /// The day on which the silence became unusual.
        pub dormant_since: Option<NaiveDate>,
        /// The regions of its accounts.
        pub region: String,
        /// The newest `ORGANIZATION.ACCOUNT_NAME`.
        pub account_name: Option<String>,
        /// Days of the 7 that were never read. Above 0, the 7-day figures are lower bounds.
        pub unread_days_7d: u64,
        /// The same, of the 28.
        pub unread_days_28d: u64,
        /// Distinct users in the 28 days up to each account's last settled query. A lower bound across listings.
        pub users_28d: Option<u64>,
        /// From the roster.
        pub tier: Option<String>,
        /// From the roster.
        pub renewal_date: Option<NaiveDate>,
        /// Whether the roster marks it as one of your own teams.
        pub internal: bool,
        /// The last day on which its alerts are snoozed.
        pub snoozed_until: Option<NaiveDate>,
        /// The day on which its alert goes out, if that is held for an incident.
        pub held_until: Option<NaiveDate>,
        /// The gravest failed [delivery check](delivery.md) that keeps data from them.
        pub delivery_fault: Option<String>,
        /// The kind of its gravest open [signal](signals.md) that is a risk. An `active` consumer may have one.
        pub risk: Option<SignalKind>,
        /// What the customer pays in a year, from the roster.
        pub annual_value: Option<f64>,
        /// The day of the uninstall, if the status is `uninstalled`.
        pub uninstalled_on: Option<NaiveDate>,
        /// From 0 to 1, the share of [similar past silences](dormancy.md#the-odds) that lasted 120 days. Null without enough of them.
        pub chance_gone: Option<f64>,
        /// Whether their use has [moved](signals.md#a-move-to-another-account) to an account that the roster lacks.
        pub moved: bool,
        /// With several providers, those that they have queried or installed from.
        pub providers: Option<String>,
    }
}

impl ConsumerRow {
    /// The risk that must be shown beside the status, as that alone would read as all being well.
    pub(crate) fn hidden_risk(&self) -> Option<SignalKind> {
        self.risk.filter(|_| matches!(self.status, Status::Active | Status::Onboarding))
    }
}

/// A consumer's use of one product.
#[derive(Clone, Debug, PartialEq)]
pub struct AdoptionRow {
    pub product: String,
    /// The consumer's status and figures, for this product alone.
    pub standing: ConsumerRow,
}

impl Record for AdoptionRow {
    fn headings() -> Vec<Heading> {
        let mut headings = ConsumerRow::headings();
        headings.insert(
            1,
            Heading {
                name: "product",
                kind: ColumnType::Text,
                meaning: "The configured name, else the listing's title, else its global name.",
            },
        );
        headings
    }

    fn cells(&self) -> Vec<Cell<'_>> {
        let mut cells = self.standing.cells();
        cells.insert(1, Cell::Text(self.product.as_str().into()));
        cells
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Trend {
    New,
    Rising,
    Steady,
    Falling,
}

value!(Trend, Text, |trend| match trend {
    Trend::New => "new",
    Trend::Rising => "rising",
    Trend::Steady => "steady",
    Trend::Falling => "falling",
});

/// This week against the one before.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Movement {
    FirstSeen,
    Returned,
    Stayed,
    Lapsed,
}

value!(Movement, Text, |movement| match movement {
    Movement::FirstSeen => "first_seen",
    Movement::Returned => "returned",
    Movement::Stayed => "stayed",
    Movement::Lapsed => "lapsed",
});

/// Each consumer's use, overall and by product.
#[derive(Default)]
pub(crate) struct Adoption {
    /// In the order of their ids.
    pub consumers: Vec<ConsumerRow>,
    pub by_product: Vec<AdoptionRow>,
    pub recent_weeks: Vec<[u8; RECENT_WEEKS]>,
    pub totals: [Totals; 4],
    /// Most used first.
    pub products: Vec<Product>,
}

impl Adoption {
    pub fn of(
        population: &Population,
        statuses: &Statuses,
        entities: &EntityIndex<'_>,
        data_window: &DataWindow,
    ) -> Self {
        let entitlements = entities.inputs.roster.iter().flat_map(|roster| &roster.accounts);
        let entitled_in = entitlements.map(|(account, entitlement)| (entitlement.customer.as_str(), account.region()));
        let windows = ConsumerWindows::new(entities, data_window);
        let rows = ConsumerRows { entities, data_window, windows, entitled_in: entitled_in.into_group_map() };
        let mut adoption = Self::default();
        for (usage_history, standing) in population.consumers.iter().zip(&statuses.consumers) {
            Totals::add(&mut adoption.totals, usage_history);
            adoption.recent_weeks.push(usage_history.recent_weeks(data_window));
            adoption.consumers.push(rows.row(usage_history, standing));
        }

        let mut products = BTreeMap::new();
        for (usage_history, standing) in population.products.iter().zip(&statuses.products) {
            let name = &entities.products[usage_history.product.unwrap_or_default()];
            products.entry(name).or_insert_with(|| Product::called(name)).add(
                usage_history,
                standing.status,
                data_window,
            );
            adoption
                .by_product
                .push(AdoptionRow { product: name.clone(), standing: rows.row(usage_history, standing) });
        }
        adoption.products =
            products.into_values().sorted_by_key(|product| Reverse(product.row.active_consumers_28d)).collect();
        adoption
    }

    /// A consumer's own row, and their row for each product with that product's name.
    pub fn rows_of(&mut self, id: &str) -> impl Iterator<Item = (Option<&str>, &mut ConsumerRow)> {
        let own = self.consumers.binary_search_by(|row| row.consumer.as_str().cmp(id)).ok();
        let first = self.by_product.partition_point(|row| row.standing.consumer.as_str() < id);
        let products = self.by_product[first..].iter_mut().take_while(move |row| row.standing.consumer == id);
        let own = own.map(|index| (None, &mut self.consumers[index]));
        own.into_iter().chain(products.map(|row| (Some(row.product.as_str()), &mut row.standing)))
    }
}

struct ConsumerRows<'a> {
    entities: &'a EntityIndex<'a>,
    data_window: &'a DataWindow,
    windows: ConsumerWindows<'a>,
    /// The regions of each customer's entitlements, for those who have not been seen in any.
    entitled_in: HashMap<&'a str, Vec<Region>>,
}

impl ConsumerRows<'_> {
    fn row(&self, usage_history: &UsageHistory, standing: &StatusDetail) -> ConsumerRow {
        let Self { entities, data_window: whole, windows, entitled_in } = self;
        // Every consumer's figures are for the same days, of which their own providers may lack some.
        let data_window = &DataWindow { settled: whole.settled, ..windows.of(usage_history.consumer).clone() };
        let providers = entities.providers_of(usage_history.consumer);
        let providers = whole.providers.iter().enumerate().filter(|(place, _)| providers.has_seen(*place));
        let (inputs, id) = (entities.inputs, &entities.consumers[usage_history.consumer]);
        let (week, four_weeks) = (data_window.window(Period::Week), data_window.window(Period::FourWeeks));
        let customer = inputs.customer(id).cloned().unwrap_or_default();
        let annual_value = customer.annual_value();
        let seen_in =
            entities.accounts_of(usage_history.consumer).map(|(_, account)| account.id.region()).collect_vec();
        let regions = entitled_in.get(id.as_str()).filter(|_| seen_in.is_empty()).unwrap_or(&seen_in);

        ConsumerRow {
            consumer: id.clone(),
            name: entities.name(usage_history.consumer).to_owned(),
            owner: customer.owner,
            status: standing.status,
            reason: standing.reason(data_window) + &caveat(usage_history, whole, windows.of(usage_history.consumer)),
            providers: Some(providers.map(|(_, provider)| &provider.name).join(", ")).filter(|names| !names.is_empty()),
            first_seen: usage_history.days.first().copied(),
            last_seen: usage_history.days.last().copied(),
            silent_days: standing.assessment.map(|assessment| assessment.silent_days),
            queries_7d: usage_history.during(Period::Week).queries,
            queries_28d: usage_history.during(Period::FourWeeks).queries,
            active_days_28d: usage_history.during(Period::FourWeeks).days,
            active_days_7d: usage_history.during(Period::Week).days,
            queries_previous_28d: usage_history.four_weeks_before.queries,
            active_days_previous_28d: usage_history.four_weeks_before.days,
            trend: trend(usage_history, data_window),
            movement: movement(usage_history, data_window),
            rhythm: standing.assessment.map(|assessment| assessment.rhythm()),
            dormant_since: standing
                .assessment
                .and_then(|assessment| assessment.dormant_since())
                .filter(|_| standing.status == Status::Dormant),
            region: regions.iter().map(|region| region.name()).sorted().dedup().join(", "),
            account_name: entities.account_name(usage_history.consumer).map(str::to_owned),
            unread_days_7d: data_window.unread(week),
            unread_days_28d: data_window.unread(four_weeks),
            users_28d: standing.users,
            tier: customer.tier,
            renewal_date: customer.renewal,
            internal: customer.is_internal,
            snoozed_until: inputs.snoozed.get(id).copied(),
            held_until: inputs.held.get(id).copied(),
            delivery_fault: None,
            risk: None,
            moved: false,
            annual_value,
            uninstalled_on: standing.since.filter(|_| standing.status == Status::Uninstalled),
            chance_gone: standing
                .assessment
                .and_then(|assessment| assessment.chance_gone())
                .filter(|_| !matches!(standing.status, Status::Offboarded | Status::Uninstalled)),
        }
    }
}

/// What a reason must add, if a provider that the consumer may use has not been read lately.
fn caveat(usage_history: &UsageHistory, whole: &DataWindow, own: &DataWindow) -> String {
    match whole.stale_providers().find(|(_, last)| last.is_none()) {
        Some((name, _)) if usage_history.days.is_empty() => format!(" They may use {name}, which has never been read."),
        _ if own.span.last < whole.settled => {
            format!(" This is as of {}, as a provider has not been read since.", format::date(own.span.last))
        }
        _ => match usage_history.listed.as_ref() {
            Some(listed) if listed.goes_on(whole.span.last) && listed.after > shifted(whole.settled, -90) => {
                " This leaves out their use of a provider that is no longer in the config.".to_owned()
            }
            Some(listed) if !listed.goes_on(whole.span.last) => {
                format!(" This is as of {}, as a provider has not been read since.", format::date(listed.after))
            }
            _ => String::new(),
        },
    }
}

fn movement(usage_history: &UsageHistory, data_window: &DataWindow) -> Option<Movement> {
    let week = data_window.window(Period::Week);
    match (usage_history.week_before.days > 0, usage_history.during(Period::Week).days > 0) {
        (true, true) => Some(Movement::Stayed),
        (true, false) => (data_window.unread(week) == 0).then_some(Movement::Lapsed),
        (false, true) if week.contains(usage_history.days[0]) => Some(Movement::FirstSeen),
        (false, true) => (data_window.unread(week.previous()) == 0).then_some(Movement::Returned),
        (false, false) => None,
    }
}

/// A change counts when it is at least three days and a quarter of the larger figure.
fn trend(usage_history: &UsageHistory, data_window: &DataWindow) -> Option<Trend> {
    let (recent, first_seen) = (data_window.window(Period::FourWeeks), *usage_history.days.first()?);
    let (before, now) = (usage_history.four_weeks_before.days, usage_history.during(Period::FourWeeks).days);
    let has_moved = before.abs_diff(now) >= 3 && 4 * before.abs_diff(now) >= before.max(now);
    (data_window.unread(recent) + data_window.unread(recent.previous()) == 0).then(|| match has_moved {
        _ if first_seen >= recent.first && !data_window.opening().contains(first_seen) => Trend::New,
        true if now > before => Trend::Rising,
        true => Trend::Falling,
        false => Trend::Steady,
    })
}
