//! One consumer's page, for a renewal meeting. It is shown to them, so it has their use and nothing else: no
//! status, signal or tier of ours, and no name, total or notice of any other consumer.

use askama::Template;
use itertools::Itertools;

use super::chart::{Chart, Series, Unit};
use super::grid::{Grid, GridCell};
use super::headline::Tile;
use super::text::{NO_TABLE, name, span};
use crate::analysis::{ConsumerDetail, ConsumerRow, DataWindow, Depth, Snapshot, WeekOfUse};
use crate::domain::Period;
use crate::support::error::Result;
use crate::support::format;

#[derive(Template)]
#[template(path = "report/consumer.html")]
struct ConsumerPage<'a> {
    name: String,
    renewal: Option<String>,
    company: Option<&'a str>,
    four_weeks: String,
    settled: String,
    warning: Option<String>,
    tiles: Vec<Tile>,
    days: Chart,
    queries: Chart,
    products: Grid,
    objects: Grid,
    accounts: Grid,
}

/// From a snapshot of [`Depth::Detail`]. Nothing if no consumer has that id.
pub(crate) fn render_for_customer(snapshot: &Snapshot, consumer: &str) -> Result<Option<String>> {
    snapshot.require(Depth::Detail)?;
    let Some((place, data_window)) = snapshot.place_of(consumer).zip(snapshot.usage.as_ref()) else { return Ok(None) };
    let detail = ConsumerDetail::from_detail(consumer, place, &snapshot.detail, data_window);
    detail.map(|detail| render_consumer(snapshot, data_window, &snapshot.consumers[place], &detail)).transpose()
}

pub fn render_consumer(
    snapshot: &Snapshot,
    data_window: &DataWindow,
    row: &ConsumerRow,
    detail: &ConsumerDetail,
) -> Result<String> {
    let weeks = detail.weeks.iter().skip_while(|week| !week.is_read).collect_vec();
    let endings = weeks.iter().map(|week| week.days.last).collect_vec();
    let values = |figure: fn(&WeekOfUse) -> u64| {
        weeks.iter().map(|week| week.is_read.then(|| figure(week) as f64)).collect_vec()
    };
    let days = Series { name: "Days with a query".to_owned(), colour: "c1", values: values(|week| week.active_days) };
    let warning = match row.unread_days_28d {
        _ if data_window.is_stale(snapshot.today) => {
            Some(format!("Usage was read only up to {}.", format::date(data_window.span.last)))
        }
        0 => None,
        unread => Some(format!("Usage was never read for {unread} of these 28 days, so the figures are lower bounds.")),
    };
    let page = ConsumerPage {
        name: name(&row.name),
        renewal: row.renewal_date.filter(|day| *day >= snapshot.today).map(format::date),
        company: snapshot.company.as_deref(),
        four_weeks: span(data_window.window(Period::FourWeeks)),
        settled: format::date(data_window.settled),
        tiles: consumer_tiles(row),
        days: Chart::columns(&endings, &[days], &Unit { name: "days", is_count: true }),
        queries: Chart::line(&endings, &values(|week| week.queries), &Unit { name: "queries", is_count: true }),
        products: products(snapshot, row),
        objects: objects(detail),
        accounts: accounts(snapshot, row),
        warning,
    };
    Ok(page.render()?)
}

pub(crate) fn consumer_tiles(row: &ConsumerRow) -> Vec<Tile> {
    let tile = |label, value: String, detail: String| Tile { label, value, change: None, detail, spark: String::new() };
    let before = |figure: u64| {
        row.trend.map_or_else(String::new, |_| format!("{} in the 28 days before", format::count(figure)))
    };
    let mut tiles = vec![
        tile("Active days, of 28", format::count(row.active_days_28d), before(row.active_days_previous_28d)),
        tile("Queries, 28 days", format::count(row.queries_28d), before(row.queries_previous_28d)),
    ];
    tiles.extend(row.users_28d.map(|users| tile("Distinct users", format::count(users), "in 28 days".to_owned())));
    tiles.extend(row.last_seen.zip(row.first_seen).map(|(last, first)| {
        tile("Last query", format::short_date(last), format!("The first on record was on {}", format::date(first)))
    }));
    tiles
}

fn products(snapshot: &Snapshot, row: &ConsumerRow) -> Grid {
    let columns = [("Product", ""), ("Days with a query", "num"), ("Queries", "num"), ("Last query", "num wide")];
    Grid::of(&columns, snapshot.adoption_of(&row.consumer), 40, NO_TABLE, |used| {
        let standing = &used.standing;
        vec![
            GridCell::named(&used.product, ""),
            GridCell::count(standing.active_days_28d),
            GridCell::count(standing.queries_28d),
            GridCell::maybe(standing.last_seen.map(format::date)),
        ]
    })
}

fn objects(detail: &ConsumerDetail) -> Grid {
    let most_read = detail.objects.first().map_or(0.0, |object| object.queries as f64);
    let columns = [("Object", ""), ("Queries", "bar"), ("Last read in", "num")];
    Grid::of(&columns, &detail.objects, 30, NO_TABLE, |used| {
        vec![
            GridCell::named(&used.object, &used.product),
            GridCell::bar(format::count(used.queries), used.queries as f64, most_read),
            GridCell::Text(used.month.clone()),
        ]
    })
}

fn accounts(snapshot: &Snapshot, row: &ConsumerRow) -> Grid {
    let accounts = snapshot.accounts.iter().filter(|account| account.consumer == row.consumer).collect_vec();
    Grid::of(&[("Account", ""), ("Last query", "num")], &accounts, 40, NO_TABLE, |account| {
        vec![
            GridCell::named(&account.account, account.name.as_deref().unwrap_or_default()),
            GridCell::maybe(account.last_seen.map(format::date)),
        ]
    })
}
