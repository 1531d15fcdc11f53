//! Which consumers a list has, by the parameters of its address, and what they add up to.

use std::cmp::Ordering;

use itertools::Itertools;

use super::days::Days;
use super::figure_filters;
use super::index::{OwnerFilter, caseless, sort_key};
use super::list_row::{Row, Test, test};
use super::published::Published;
use super::query::{Parameters, one_of};
use crate::analysis::{RENEWAL_DAYS, Snapshot};
use crate::domain::{Segment, SignalKind, Status};
use crate::support::error::{Error, Result};

/// Each value of the filter `movement`, with its label. All but the last three are about the chosen period.
pub(super) const MOVEMENTS: [(&str, &str); 11] = [
    ("active", "Queried in it"),
    ("active_before", "Queried in the one before"),
    ("stayed", "Queried in both"),
    ("arrived", "Arrived: new or returned"),
    ("first_seen", "Were first seen"),
    ("returned", "Returned"),
    ("lapsed", "Queried only in the one before"),
    ("ever", "Have ever queried"),
    ("left", "Went quiet or uninstalled this week"),
    ("went_quiet", "Went quiet this week"),
    ("uninstalled", "Uninstalled this week"),
];
pub(super) const SPLITS: [&str; 5] = ["tier", "segment", "owner", "region", "provider"];

#[derive(Clone, Copy, Default)]
pub(super) struct Totals {
    pub consumers: u64,
    pub signals: u64,
    pub value: Option<f64>,
    pub at_risk: Option<f64>,
    pub days: u64,
    pub queries: u64,
    pub queries_before: u64,
    /// Whether some days of the period were never read, so that the counts are lower bounds.
    pub has_unread: bool,
    /// The same of the period before.
    pub had_unread: bool,
    /// Whether a customer has no annual value, and whether one at risk has none. Each sum is then a lower bound.
    pub lacks_values: [bool; 2],
}

impl Totals {
    pub fn of<'a>(rows: impl IntoIterator<Item = &'a Row<'a>>) -> Self {
        rows.into_iter().fold(Self::default(), |sum, row| Self {
            consumers: sum.consumers + 1,
            signals: sum.signals + row.signals().count() as u64,
            value: sum
                .value
                .into_iter()
                .chain(row.value().filter(|_| row.consumer.segment == Segment::Customer))
                .sum1(),
            at_risk: sum.at_risk.into_iter().chain(row.value_at_risk()).sum1(),
            days: sum.days + row.change.now.days,
            queries: sum.queries + row.change.now.queries,
            queries_before: sum.queries_before + row.change.before.queries,
            lacks_values: [
                sum.lacks_values[0] || (row.consumer.segment == Segment::Customer && row.value().is_none()),
                sum.lacks_values[1] || (row.is_at_risk() && row.value_at_risk().is_none()),
            ],
            had_unread: sum.had_unread || row.change.before.unread_days > 0,
            has_unread: sum.has_unread || row.change.now.unread_days > 0,
        })
    }
}

/// What a column is sorted by. The unknown comes last in both directions.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum SortKey {
    Number(i64),
    Text(String),
}

pub(super) struct Column {
    /// The value of `sort`.
    pub name: &'static str,
    pub heading: &'static str,
    pub class: &'static str,
    /// Whether the first click puts the largest first.
    pub is_descending: bool,
    key: fn(Row<'_>) -> Option<SortKey>,
}

fn day(day: Option<chrono::NaiveDate>) -> Option<SortKey> {
    day.map(|day| SortKey::Number(day.to_epoch_days().into()))
}

fn number(number: impl TryInto<i64>) -> Option<SortKey> {
    number.try_into().ok().map(SortKey::Number)
}

#[rustfmt::skip]
pub(super) const COLUMNS: [Column; 10] = [
    Column { name: "name", heading: "Consumer", class: "", is_descending: false, key: |row| Some(SortKey::Text(row.entry.sort_key.clone())) },
    Column { name: "status", heading: "Status", class: "", is_descending: false, key: |row| number(2 * row.usage.status() as i64 - i64::from(row.is_at_risk())) },
    Column { name: "priority", heading: "Signals", class: "", is_descending: false, key: |row| number(row.signals().next()?.priority) },
    Column { name: "owner", heading: "Owner", class: "", is_descending: false, key: |row| Some(SortKey::Text(sort_key(row.consumer.owner()?))) },
    Column { name: "annual_value", heading: "Annual value", class: "num", is_descending: true, key: |row| number((row.value()? * 100.0) as i64) },
    Column { name: "renewal_date", heading: "Renewal", class: "num", is_descending: false, key: |row| day(row.consumer.customer.renewal) },
    Column { name: "active_days_28d", heading: "Active days", class: "num", is_descending: true, key: |row| number(row.change.now.days) },
    Column { name: "queries_28d", heading: "Queries", class: "num", is_descending: true, key: |row| number(row.change.now.queries) },
    Column { name: "queries_before", heading: "Before", class: "num", is_descending: true, key: |row| number(row.change.before.queries) },
    Column { name: "last_seen", heading: "Last query", class: "num", is_descending: true, key: |row| day(row.usage.last_seen) },
];

/// The column to sort by, and whether the largest come first. By default those to call first come first.
pub(super) fn order(parameters: &Parameters) -> Result<(&'static Column, bool)> {
    let name = one_of(parameters, "sort", COLUMNS.iter().map(|column| column.name))?;
    let column = COLUMNS.iter().find(|column| Some(column.name) == name).unwrap_or(&COLUMNS[2]);
    Ok((column, parameters.get("order").map_or(column.is_descending, |order| order == "desc")))
}

fn tests<'a>(snapshot: &'a Snapshot, parameters: &'a Parameters) -> Result<Vec<Test<'a>>> {
    let text = |filter| parameters.get(filter).map(str::to_lowercase);
    let has = |texts: &[String], wanted: &String| texts.iter().any(|text| text.to_lowercase() == *wanted);
    let days = parameters.get("renewal").map(str::parse::<i64>).transpose();
    let days = days.map_err(|_| Error::usage("`renewal` is a number of days, such as 90"))?;
    let finding = parameters.get("check").map(|key| snapshot.delivery.findings.iter().find(|one| one.key() == key));
    let signal = one_of(parameters, "signal", SignalKind::ALL.iter().map(|kind| kind.name()).chain(["any", "risk"]))?;
    let group = one_of(parameters, "split", SPLITS)?.zip(parameters.given("group").map(str::to_lowercase));
    let tests = [
        test(parameters.get("q").map(caseless), |row, words| row.entry.has_words(words)),
        test(Some(OwnerFilter::named(parameters.get("owner"))), |row, owner| owner.passes(row.entry)),
        test(one_of(parameters, "segment", Segment::ALL.iter().map(|one| one.name()))?, |row, name| {
            row.consumer.segment.name() == *name
        }),
        test(one_of(parameters, "status", Status::ALL.map(Status::name))?, |row, name| {
            row.usage.status().name() == *name
        }),
        test(one_of(parameters, "movement", MOVEMENTS.map(|(name, _)| name))?, |row, name| {
            row.has_moved(name, snapshot)
        }),
        test(one_of(parameters, "free_users", ["no", "only"])?, |row, wanted| {
            row.consumer.is_free_user == (*wanted == "only")
        }),
        test(one_of(parameters, "delivery", ["failing"])?, |row, _| row.usage.fault.is_some()),
        test(signal, |row, signal| match *signal {
            "risk" => row.is_at_risk(),
            _ => row.signals().any(|open| *signal == "any" || *signal == open.kind.name()),
        }),
        test(text("provider"), move |row, provider| has(&row.consumer.providers, provider)),
        test(text("region"), move |row, region| has(&row.consumer.regions, region)),
        test(text("tier"), move |row, tier| has(row.consumer.customer.tier.as_slice(), tier)),
        test(days, |row, days| {
            // The date of one who has left is past, and not overdue.
            let earliest = if row.consumer.segment == Segment::Former { 0 } else { -RENEWAL_DAYS };
            row.consumer
                .customer
                .renewal
                .is_some_and(|day| (earliest..=*days).contains(&(day - snapshot.today).num_days()))
        }),
        test(finding, |row, finding| finding.is_some_and(|finding| finding.affected.contains(&row.consumer.id))),
        test(group, |row, (split, group)| row.group(split).to_lowercase() == *group),
    ];
    Ok(tests.into_iter().flatten().collect())
}

/// Those who pass every filter, in their order.
pub(super) fn selected<'a>(published: &'a Published, parameters: &'a Parameters, days: &Days) -> Result<Vec<Row<'a>>> {
    let snapshot = &published.snapshot;
    let index = &published.index;
    let (mut tests, (column, is_descending)) = (tests(snapshot, parameters)?, order(parameters)?);
    let product = parameters.get("product").map(|wanted| {
        let names = snapshot.products.iter().map(|product| product.name.as_str());
        names
            .clone()
            .find(|name| *name == wanted)
            .or(names.into_iter().find(|name| name.to_lowercase() == wanted.to_lowercase()))
            .unwrap_or(wanted)
    });
    tests.extend(figure_filters::tests(published, parameters, product, days)?);
    let rows = index.with_consumers(snapshot).enumerate().filter_map(|(place, (consumer, entry))| {
        let own = consumer.uses().enumerate().find(|(_, usage)| usage.product.as_deref() == product)?;
        Some(Row { consumer, entry, usage: own.1, change: days.change(place, own) })
    });
    let mut keyed =
        rows.filter(|row| tests.iter().all(|passes| passes(*row))).map(|row| ((column.key)(row), row)).collect_vec();
    keyed.sort_by(|(one, row), (other, other_row)| {
        let both = one.as_ref().zip(other.as_ref());
        let by_key =
            both.map_or(Ordering::Equal, |(one, other)| if is_descending { other.cmp(one) } else { one.cmp(other) });
        one.is_none().cmp(&other.is_none()).then(by_key).then_with(|| row.entry.sort_key.cmp(&other_row.entry.sort_key))
    });
    Ok(keyed.into_iter().map(|(_, row)| row).collect())
}
