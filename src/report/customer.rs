//! One consumer's page, for a renewal meeting. It is shown to them, so it is made from a [`CustomerView`] alone.

use askama::Template;
use itertools::Itertools;

use super::chart::{Chart, Series, Unit};
use super::grid::{Grid, GridCell};
use super::text::NO_TABLE;
use crate::domain::CalendarPeriod;
use crate::present::Tile;
use crate::present::customer::{CustomerView, WeekOfUse};
use crate::present::text::{name, span};
use crate::support::error::Result;
use crate::support::format;

#[derive(Template)]
#[template(path = "report/customer.html")]
struct CustomerPage<'a> {
    name: String,
    renewal: Option<String>,
    company: Option<&'a str>,
    year: String,
    settled: String,
    warning: Option<&'a str>,
    tiles: &'a [Tile],
    days: Chart,
    queries: Chart,
    products: Grid,
    objects: Grid,
    accounts: Grid,
}

/// `company` is the provider's name.
pub(crate) fn render_for_customer(view: &CustomerView<'_>, company: Option<&str>) -> Result<String> {
    let weeks = view.weeks.iter().skip_while(|week| week.queries.is_none()).collect_vec();
    let endings = weeks.iter().map(|week| week.last_day).collect_vec();
    let values =
        |figure: fn(&WeekOfUse) -> Option<u32>| weeks.iter().map(|week| figure(week).map(f64::from)).collect_vec();
    let days = Series { name: "Days with a query".to_owned(), colour: "c1", values: values(|week| week.active_days) };
    let page = CustomerPage {
        name: name(view.name),
        renewal: view.renewal.map(format::date),
        company,
        year: span(view.year),
        settled: format::date(view.year.last),
        warning: view.warning.as_deref(),
        tiles: &view.year_tiles,
        days: Chart::columns(&endings, &[days], &Unit { name: "days", is_count: true }),
        queries: Chart::line(&endings, &values(|week| week.queries), &Unit { name: "queries", is_count: true }),
        products: products(view),
        objects: objects(view),
        accounts: accounts(view),
    };
    Ok(page.render()?)
}

fn products(view: &CustomerView<'_>) -> Grid {
    let columns = [("Product", ""), ("Days with a query", "num"), ("Queries", "num"), ("Last query", "num wide")];
    Grid::of(&columns, &view.products, 40, NO_TABLE, |product| {
        vec![
            GridCell::named(product.name, ""),
            GridCell::count(product.active_days),
            GridCell::count(product.queries),
            GridCell::date(product.last_seen),
        ]
    })
}

fn objects(view: &CustomerView<'_>) -> Grid {
    let most_read = view.objects.first().map_or(0.0, |object| object.reads.queries as f64);
    let columns = [("Object", ""), ("Queries", "bar"), ("Last read in", "num")];
    Grid::of(&columns, &view.objects, 30, NO_TABLE, |object| {
        vec![
            GridCell::named(object.name, object.product),
            GridCell::bar(format::count(object.reads.queries), object.reads.queries as f64, most_read),
            GridCell::Text(CalendarPeriod::month_of(object.reads.last).in_words()),
        ]
    })
}

fn accounts(view: &CustomerView<'_>) -> Grid {
    Grid::of(&[("Account", ""), ("Last query", "num")], &view.accounts, 40, NO_TABLE, |account| {
        vec![GridCell::named(account.id, account.name.unwrap_or_default()), GridCell::date(account.last_seen)]
    })
}
