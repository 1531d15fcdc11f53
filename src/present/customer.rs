//! One consumer's use, as they may be shown it.
//!
//! [`CustomerView`] has no field for a status, a signal, a tier, a value or a note, and none for any other consumer.
//! So a page that is made from it cannot show one.

use std::cmp::Reverse;

use chrono::NaiveDate;
use itertools::Itertools;

use super::tile::Tile;
use crate::analysis::{Consumer, Consumers, DataWindow, ObjectReads, Use, YEAR_WEEKS, Year};
use crate::domain::{Period, Window};
use crate::support::format::{self, count, date};

pub struct CustomerView<'a> {
    pub name: &'a str,
    /// Unless it is past.
    pub renewal: Option<NaiveDate>,
    /// Their contract year so far, or the last year. It ends on the settled day.
    pub year: Window,
    pub four_weeks: Window,
    /// Why the figures may be too low.
    pub warning: Option<String>,
    /// Those of the 28 days.
    pub tiles: Vec<Tile>,
    pub year_tiles: Vec<Tile>,
    /// Those of the last year that history covers, oldest first.
    pub weeks: Vec<WeekOfUse>,
    pub products: Vec<ProductUse<'a>>,
    /// Those of the last year, the most read first.
    pub objects: Vec<ObjectUse<'a>>,
    pub accounts: Vec<OwnAccount<'a>>,
}

pub struct WeekOfUse {
    pub last_day: NaiveDate,
    /// `None`, like the queries, if a day of it was never read.
    pub active_days: Option<u32>,
    pub queries: Option<u32>,
}

/// In the contract year.
pub struct ProductUse<'a> {
    pub name: &'a str,
    pub active_days: u64,
    pub queries: u64,
    pub last_seen: Option<NaiveDate>,
}

pub struct ObjectUse<'a> {
    pub product: &'a str,
    pub name: &'a str,
    pub reads: ObjectReads,
}

pub struct OwnAccount<'a> {
    pub id: &'a str,
    pub name: Option<&'a str>,
    pub last_seen: Option<NaiveDate>,
}

impl<'a> CustomerView<'a> {
    /// `None` if no consumer has this id.
    pub fn of(id: &str, consumers: &'a Consumers, year: &'a Year, today: NaiveDate) -> Option<Self> {
        let data_window = consumers.data_window.as_ref()?;
        let index = consumers.index_of(id)?;
        let consumer = &consumers[index];
        let own_year = year.of_consumer(index)?;
        let week = |ago: u64| {
            let days = data_window.week(ago);
            let read = |weeks: &[u32]| (data_window.unread(days) == 0).then_some(weeks[YEAR_WEEKS - 1 - ago as usize]);
            WeekOfUse {
                last_day: days.last,
                active_days: read(&own_year.active_days),
                queries: read(&own_year.queries),
            }
        };
        let products = consumer.products.iter().map(|usage| ProductUse {
            name: usage.product.as_deref().unwrap_or_default(),
            active_days: usage.year.days,
            queries: usage.year.queries,
            last_seen: usage.last_seen,
        });
        let objects = year.objects_of(index).map(|(product, name, reads)| ObjectUse { product, name, reads });
        let accounts = consumer.accounts.iter();
        let accounts = accounts.map(|account| OwnAccount {
            id: &account.account,
            name: account.name.as_deref(),
            last_seen: account.last_seen,
        });
        Some(Self {
            name: &consumer.name,
            renewal: consumer.customer.renewal.filter(|day| *day >= today),
            year: consumer.contract_year,
            four_weeks: data_window.window(Period::FourWeeks),
            warning: warning(consumer, data_window, today),
            tiles: tiles(&consumer.overall),
            year_tiles: year_tiles(consumer),
            weeks: (0..data_window.week_count().min(YEAR_WEEKS as u64)).rev().map(week).collect(),
            products: products.collect(),
            objects: objects.sorted_by_key(|object| Reverse(object.reads.queries)).collect(),
            accounts: accounts.collect(),
        })
    }
}

fn warning(consumer: &Consumer, data_window: &DataWindow, today: NaiveDate) -> Option<String> {
    match consumer.overall.year.unread_days {
        _ if data_window.is_stale(today) => Some(format!("Usage was read only up to {}.", date(data_window.span.last))),
        0 => None,
        unread => Some(format!("Usage was never read for {unread} of these days, so the figures are lower bounds.")),
    }
}

fn year_tiles(consumer: &Consumer) -> Vec<Tile> {
    let (usage, since) = (&consumer.overall, format!("since {}", date(consumer.contract_year.first)));
    let lately = usage.four_weeks.now.queries;
    let lately = if lately > 0 { format!(", {} of them in the last 28 days", count(lately)) } else { String::new() };
    let mut tiles = vec![
        Tile::new("Queries", count(usage.year.queries), format!("{since}{lately}")),
        Tile::new("Days with a query", count(usage.year.days), since),
    ];
    let users = usage.detail.users.filter(|users| *users > 0);
    tiles.extend(users.map(|users| Tile::new("Distinct users", count(users), "in 28 days")));
    tiles.extend(last_query(usage));
    tiles
}

fn last_query(usage: &Use) -> Option<Tile> {
    let first = format!("The first on record was on {}", date(usage.detail.first_seen?));
    Some(Tile::new("Last query", format::short_date(usage.last_seen?), first))
}

fn tiles(usage: &Use) -> Vec<Tile> {
    let four_weeks = usage.four_weeks;
    let before =
        |figure: u64| usage.trend.map_or_else(String::new, |_| format!("{} in the 28 days before", count(figure)));
    let mut tiles = vec![
        Tile::new("Active days, of 28", count(four_weeks.now.days), before(four_weeks.before.days)),
        Tile::new("Queries, 28 days", count(four_weeks.now.queries), before(four_weeks.before.queries)),
    ];
    if let Some(users) = usage.detail.users {
        tiles.push(Tile::new("Distinct users", count(users), "in 28 days"));
    }
    tiles.extend(last_query(usage));
    tiles
}
