//! A month's or a quarter's report: its tables, and the page around them.

use askama::Template;
use itertools::Itertools;

use super::grid::{Grid, GridCell};
use super::margin::MarginSection;
use super::page::Data;
use super::sales;
use super::text::WORKBOOK;
use crate::analysis::{CostSplit, PeriodChange, PeriodUsage, Review};
use crate::config::Config;
use crate::present::Tile;
use crate::present::Tone;
use crate::present::amounts::{self, AmountText};
use crate::present::period;
use crate::present::text::span;
use crate::support::error::Result;
use crate::support::format::{self, count, date};

const LISTED: usize = 40;
const TOP_OBJECTS: usize = 15;

#[derive(Template)]
#[template(path = "report/review_page.html")]
struct ReviewPage<'a> {
    review: &'a Review,
    days: String,
    is_invented: bool,
    body: ReviewBody<'a>,
}

/// All but the heading, so that the console can show it too.
#[derive(Template)]
#[template(path = "report/review.html")]
pub(crate) struct ReviewBody<'a> {
    review: &'a Review,
    sentences: Vec<String>,
    tiles: Vec<Tile>,
    usage: Option<UsageTables>,
    sales: Grid,
    /// Each with what it splits the cost by.
    costs: Vec<(&'static str, Grid)>,
    margin: Option<MarginSection>,
}

impl askama::filters::HtmlSafe for ReviewBody<'_> {}

struct UsageTables {
    products: Grid,
    arrivals: Grid,
    leavers: Grid,
    cohorts: Grid,
    top_objects: Grid,
    unused_objects: Grid,
}

pub(crate) fn render_review(review: &Review, config: &Config, data: Data) -> Result<String> {
    let root = config.server.public_url().map(ToString::to_string);
    let body = ReviewBody::of(review, root.as_deref());
    Ok(ReviewPage { review, days: span(review.period.window()), is_invented: data == Data::Invented, body }.render()?)
}

impl<'a> ReviewBody<'a> {
    /// `root` is the console's address, if names can link to it.
    pub fn of(review: &'a Review, root: Option<&str>) -> Self {
        let costs = [("region", CostSplit::Region), ("product", CostSplit::Product), ("provider", CostSplit::Provider)]
            .map(|(name, by)| (name, costs(review, by)));
        Self {
            review,
            sentences: period::sentences(review),
            tiles: period::tiles(review),
            usage: review.usage.as_ref().map(|usage| UsageTables::of(review, usage, root)),
            sales: sales::grid(&review.sales),
            costs: costs.into_iter().filter(|(_, grid)| !grid.is_empty()).collect(),
            margin: review.margin.as_ref().map(|margin| MarginSection::of(margin, root)),
        }
    }
}

fn maybe_count(figure: Option<u64>) -> GridCell {
    GridCell::maybe(figure.map(count))
}

impl UsageTables {
    fn of(review: &Review, usage: &PeriodUsage, root: Option<&str>) -> Self {
        let with = |changes: &[PeriodChange]| {
            usage
                .consumers
                .iter()
                .filter(|row| row.change.is_some_and(|change| changes.contains(&change)))
                .collect_vec()
        };
        let unused = review.objects.iter().filter(|row| row.consumers == 0).collect_vec();
        let arrivals = with(&[PeriodChange::New, PeriodChange::Returned]);
        Self {
            products: products(usage),
            arrivals: Grid::of(
                &[("Consumer", ""), ("Arrival", ""), ("Queries", "num")],
                &arrivals,
                LISTED,
                WORKBOOK,
                |row| {
                    let (label, tone) = if row.change == Some(PeriodChange::New) {
                        ("New", Tone::Good)
                    } else {
                        ("Returned", Tone::Plain)
                    };
                    let name = GridCell::consumer_under(
                        root,
                        &row.consumer,
                        &row.name,
                        row.owner.as_deref().unwrap_or_default(),
                    );
                    vec![name, GridCell::Pill(label.to_owned(), tone), GridCell::count(row.queries)]
                },
            ),
            leavers: Grid::of(
                &[("Consumer", ""), ("Last query", "num"), ("Queries before", "num")],
                &with(&[PeriodChange::Left]),
                LISTED,
                WORKBOOK,
                |row| {
                    let name = GridCell::consumer_under(
                        root,
                        &row.consumer,
                        &row.name,
                        row.owner.as_deref().unwrap_or_default(),
                    );
                    vec![name, GridCell::date(row.last_seen), maybe_count(row.previous_queries)]
                },
            ),
            cohorts: cohorts(usage),
            top_objects: top_objects(review),
            unused_objects: Grid::of(&[("Object", ""), ("Last read", "num")], &unused, LISTED, WORKBOOK, |row| {
                vec![GridCell::named(&row.object, &row.product), GridCell::Text(date(row.last_read))]
            }),
        }
    }
}

fn top_objects(review: &Review) -> Grid {
    let used = review.objects.iter().filter(|row| row.consumers > 0).collect_vec();
    let widest = used.first().map_or(0.0, |row| row.consumers as f64);
    Grid::of(
        &[("Object", ""), ("Consumers", "bar"), ("Before", "num wide"), ("Queries", "num")],
        &used,
        TOP_OBJECTS,
        WORKBOOK,
        |row| {
            let reach = GridCell::bar(count(row.consumers), row.consumers as f64, widest);
            vec![
                GridCell::named(&row.object, &row.product),
                reach,
                maybe_count(row.previous_consumers),
                GridCell::count(row.queries),
            ]
        },
    )
}

fn products(usage: &PeriodUsage) -> Grid {
    let columns = [
        ("Product", ""),
        ("Active", "num strong"),
        ("Before", "num"),
        ("Arrived", "num wide"),
        ("Left", "num wide"),
        ("Retention", "num"),
        ("Queries", "num wide"),
    ];
    Grid::of(&columns, &usage.products, LISTED, WORKBOOK, |row| {
        vec![
            GridCell::named(row.product.as_deref().unwrap_or_default(), ""),
            GridCell::count(row.active_consumers),
            maybe_count(row.previous_active_consumers),
            maybe_count(row.arrived),
            maybe_count(row.left),
            GridCell::maybe(row.retention.map(format::percent)),
            GridCell::count(row.queries),
        ]
    })
}

fn cohorts(usage: &PeriodUsage) -> Grid {
    let columns = [
        ("First query", ""),
        ("Consumers", "num"),
        ("Active before", "num wide"),
        ("Active", "num"),
        ("Retention", "bar"),
    ];
    Grid::of(&columns, &usage.cohorts, 3 * LISTED, WORKBOOK, |row| {
        vec![
            GridCell::named(row.cohort.as_deref().unwrap_or("At the start of history"), &row.product),
            GridCell::count(row.consumers),
            maybe_count(row.previous_active_consumers),
            GridCell::count(row.active_consumers),
            GridCell::bar(format::percent(row.retention), row.retention, 1.0),
        ]
    })
}

fn costs(review: &Review, by: CostSplit) -> Grid {
    let rows = review.costs.iter().filter(|row| row.by == by).collect_vec();
    Grid::of(
        &[("Name", ""), ("Credits", "num wide"), ("Before", "num"), ("Estimated cost", "num strong")],
        &rows,
        LISTED,
        WORKBOOK,
        |row| {
            let currency = &review.total.currency;
            let cost = match row.spend.cost() {
                Some(_) => row.spend.amount().money_in_full(currency),
                None => amounts::credits(row.spend.credits()),
            };
            vec![
                GridCell::named(&row.name, ""),
                GridCell::Text(row.spend.credits().written(format::amount)),
                GridCell::money(row.previous.amount(), currency),
                GridCell::Text(cost),
            ]
        },
    )
}
