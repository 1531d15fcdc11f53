//! A period's report: its tables, and the page around them.

use std::cmp::{Ordering, Reverse};

use askama::Template;
use itertools::Itertools;

use super::bridge::{CHANGE_COLUMNS, bridge_grid, change_cells};
use super::cohorts::{cohort_path, share_path};
use super::grid::{Grid, GridCell};
use super::margin::MarginSection;
use super::page::Data;
use super::sales;
use super::text::WORKBOOK;
use crate::analysis::{
    Bridge, CostSplit, Movement, PeriodConsumer, PeriodObject, PeriodUsage, PeriodUse, Review, Step, ValueChange,
};
use crate::config::Config;
use crate::domain::{Total, UNATTRIBUTED, list_address, list_path, object_path, product_path, region_path};
use crate::present::amounts::{self, AmountText};
use crate::present::text::span;
use crate::present::{SentenceHtml, Tile, Tone, contracts, period, since_sent};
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
    sentences: Vec<SentenceHtml>,
    tiles: Vec<Tile>,
    usage: Option<UsageTables>,
    /// What it is set against.
    before: String,
    since_sent: Vec<String>,
    bridge: Option<BridgeTables>,
    sales: Grid,
    /// Each with what it splits the cost by.
    costs: Vec<(&'static str, Grid)>,
    margin: Option<MarginSection>,
}

impl askama::filters::HtmlSafe for ReviewBody<'_> {}

struct BridgeTables {
    steps: Grid,
    stopped: Grid,
    others: Grid,
}

struct UsageTables {
    products: Grid,
    arrivals: Grid,
    leavers: Grid,
    product_leavers: Grid,
    cohorts: Grid,
    top_objects: Grid,
    unused_objects: Grid,
    /// False if unread days may hide some.
    knows_arrivals: bool,
    knows_leavers: bool,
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
            .map(|(name, by)| (name, costs(review, by, root)));
        Self {
            review,
            sentences: period::sentences(review).into_iter().map(|sentence| sentence.under(root)).collect(),
            tiles: Tile::under(period::tiles(review), root),
            usage: review.usage.as_ref().map(|usage| UsageTables::of(review, usage, root)),
            before: period::before(review),
            since_sent: review
                .since_sent
                .iter()
                .flat_map(|since| since_sent::sentences(since, &review.total.currency))
                .collect(),
            bridge: review.bridge.as_ref().map(|bridge| BridgeTables::of(review, bridge, root)),
            sales: sales::grid(
                review.usage.as_ref().map_or(&[], |usage| &usage.sales),
                &review.period.to_string(),
                root,
            ),
            costs: costs.into_iter().filter(|(_, grid)| !grid.is_empty()).collect(),
            margin: review.margin.as_ref().map(|margin| MarginSection::of(margin, root)),
        }
    }
}

fn maybe_count(figure: Option<u64>) -> GridCell {
    GridCell::maybe(figure.map(count))
}

impl BridgeTables {
    fn of(review: &Review, bridge: &Bridge, root: Option<&str>) -> Self {
        let (stopped, others): (Vec<_>, Vec<_>) =
            review.value_changes.iter().partition(|change| change.step == Step::Churn);
        let changes = |changes: &[&ValueChange]| {
            Grid::of(&CHANGE_COLUMNS, changes, LISTED, WORKBOOK, |change| change_cells(change, &bridge.currency, root))
        };
        let address = |_: &Bridge, step: Option<Step>| {
            Some(format!("{}revenue?period={}&step={}#changes", root?, review.period, step.map_or("", Step::name)))
        };
        let steps = bridge_grid("Period", [bridge], |_| review.period.in_words(), address);
        Self { steps, stopped: changes(&stopped), others: changes(&others) }
    }
}

impl UsageTables {
    fn of(review: &Review, usage: &PeriodUsage, root: Option<&str>) -> Self {
        let (used, unused): (Vec<_>, Vec<_>) = usage.objects.iter().partition(|object| object.reads.consumers > 0);
        Self {
            products: products(review, usage, root),
            product_leavers: product_leavers(review, usage, root),
            arrivals: arrivals(usage, root),
            leavers: leavers(usage, &review.value_currency, root),
            cohorts: cohorts(usage, root),
            top_objects: top_objects(review, &used, root),
            unused_objects: Grid::of(&[("Object", ""), ("Last read", "num")], &unused, LISTED, WORKBOOK, |object| {
                vec![
                    GridCell::named(&object.reads.object, &object.reads.product)
                        .leading_to(root, &object_path(&object.reads.product, &object.reads.object)),
                    GridCell::Text(date(object.last_read)),
                ]
            }),
            knows_arrivals: usage.overall.totals.arrived().is_some(),
            knows_leavers: usage.overall.totals.moved(Movement::Lapsed).is_some(),
        }
    }
}

fn named(consumer: &PeriodConsumer, root: Option<&str>) -> GridCell {
    GridCell::consumer_under(root, &consumer.id, &consumer.name, consumer.owner.as_deref().unwrap_or_default())
}

fn arrivals(usage: &PeriodUsage, root: Option<&str>) -> Grid {
    let arrivals = usage.consumers.iter().filter_map(|consumer| match consumer.movement? {
        Movement::FirstSeen => Some((consumer, ("New", Tone::Good))),
        Movement::Returned => Some((consumer, ("Returned", Tone::Plain))),
        Movement::Stayed | Movement::Lapsed => None,
    });
    let columns = [("Consumer", ""), ("Arrival", ""), ("Queries", "num")];
    Grid::of(&columns, &arrivals.collect_vec(), LISTED, WORKBOOK, |&(consumer, arrival)| {
        vec![named(consumer, root), GridCell::pill(arrival), GridCell::count(consumer.queries)]
    })
}

fn leavers(usage: &PeriodUsage, currency: &str, root: Option<&str>) -> Grid {
    let leavers = usage.consumers.iter().filter(|consumer| consumer.movement == Some(Movement::Lapsed)).collect_vec();
    let columns = [("Consumer", ""), ("Last query", "num"), ("Queries before", "num"), ("Still pays", "num")];
    let shown = if leavers.iter().any(|consumer| consumer.annual_value > Some(0.0)) { 4 } else { 3 };
    Grid::of(&columns[..shown], &leavers, LISTED, WORKBOOK, |consumer| {
        let pays = consumer.annual_value.map(|value| contracts::money((100.0 * value).round() as i64, currency));
        let last_query = GridCell::date(consumer.last_seen);
        vec![named(consumer, root), last_query, maybe_count(consumer.previous_queries), GridCell::maybe(pays)]
    })
}

fn top_objects(review: &Review, used: &[&PeriodObject], root: Option<&str>) -> Grid {
    let widest = used.first().map_or(0.0, |object| object.reads.consumers as f64);
    let columns = [("Object", ""), ("Consumers", "bar"), ("Before", "num"), ("Change", "num"), ("Queries", "num wide")];
    Grid::of(&columns, used, TOP_OBJECTS, WORKBOOK, |PeriodObject { reads, previous_consumers, .. }| {
        vec![
            GridCell::named(&reads.object, &reads.product)
                .leading_to(root, &object_path(&reads.product, &reads.object)),
            GridCell::bar(count(reads.consumers), reads.consumers as f64, widest).leading_to(
                root,
                &list_path(
                    &[("product", &reads.product), ("object", &reads.object), ("period", &review.period.to_string())],
                    Total::Consumers,
                ),
            ),
            maybe_count(*previous_consumers),
            change(review, reads.consumers, *previous_consumers),
            GridCell::count(reads.queries),
        ]
    })
}

/// It is not known if a day of either period was not read.
fn change(review: &Review, now: u64, before: Option<u64>) -> GridCell {
    GridCell::maybe(before.filter(|_| review.is_usage_comparable).map(|before| match now.cmp(&before) {
        Ordering::Greater => format!("+{}", count(now - before)),
        Ordering::Less => format!("−{}", count(before - now)),
        Ordering::Equal => "0".to_owned(),
    }))
}

fn products(review: &Review, usage: &PeriodUsage, root: Option<&str>) -> Grid {
    let columns = [
        ("Product", ""),
        ("Active", "num strong"),
        ("Before", "num"),
        ("Change", "num"),
        ("Arrived", "num wide"),
        ("No query", "num wide"),
        ("Stayed active", "num wide"),
        ("Queries", "num"),
        ("Change in queries", "num"),
    ];
    Grid::of(&columns, &usage.products, LISTED, WORKBOOK, |PeriodUse { product, totals }| {
        let (product, period, before) =
            (product.as_deref().unwrap_or_default(), review.period.to_string(), totals.previous());
        let listed = |figure, movement, total| {
            maybe_count(figure).leading_to(
                root,
                &list_path(&[("product", product), ("period", &period), ("movement", movement)], total),
            )
        };
        vec![
            GridCell::named(product, "").leading_to(root, &product_path(product)),
            listed(Some(totals.now.consumers), "active", Total::Consumers),
            listed(before.map(|before| before.consumers), "active_before", Total::Consumers),
            change(review, totals.now.consumers, before.map(|before| before.consumers)),
            listed(totals.arrived(), "arrived", Total::Consumers),
            listed(totals.moved(Movement::Lapsed), "lapsed", Total::Consumers),
            GridCell::maybe(totals.retention().map(format::percent)),
            listed(Some(totals.now.queries), "active", Total::Queries),
            change(review, totals.now.queries, before.map(|before| before.queries)),
        ]
    })
}

/// Those who went on with other products.
fn product_leavers(review: &Review, usage: &PeriodUsage, root: Option<&str>) -> Grid {
    let stayed = usage.consumers.iter().filter(|consumer| consumer.queries > 0 && review.is_usage_comparable);
    let leavers = stayed.flat_map(|consumer| {
        consumer.left_products.iter().map(move |(product, queries)| (consumer, product.as_str(), *queries))
    });
    let leavers = leavers.sorted_by_key(|(.., queries)| Reverse(*queries)).collect_vec();
    Grid::of(
        &[("Consumer", ""), ("Product", ""), ("Queries before", "num")],
        &leavers,
        LISTED,
        WORKBOOK,
        |&(consumer, product, queries)| {
            vec![
                named(consumer, root),
                GridCell::named(product, "").leading_to(root, &product_path(product)),
                GridCell::count(queries),
            ]
        },
    )
}

fn cohorts(usage: &PeriodUsage, root: Option<&str>) -> Grid {
    let columns =
        [("First query", ""), ("Consumers", "num"), ("Active before", "num"), ("Active", "num"), ("Retention", "bar")];
    Grid::of(&columns, &usage.cohorts, 3 * LISTED, WORKBOOK, |row| {
        let cohort = row.cohort.map_or_else(|| "At the start of history".to_owned(), |cohort| cohort.to_string());
        vec![
            GridCell::named(&cohort, row.product.as_deref().unwrap_or_default()),
            GridCell::count(row.consumers).leading_to(root, &cohort_path(row, None)),
            maybe_count(row.totals.previous().map(|before| before.consumers))
                .leading_to(root, &cohort_path(row, Some("active_before"))),
            maybe_count(row.active()).leading_to(root, &cohort_path(row, Some("active"))),
            row.share()
                .map_or(GridCell::maybe(None), |share| GridCell::bar(format::percent(share), share, 1.0))
                .leading_to(root, &share_path(row)),
        ]
    })
}

fn costs(review: &Review, by: CostSplit, root: Option<&str>) -> Grid {
    let rows = review.costs.iter().filter(|row| row.by == by).collect_vec();
    Grid::of(
        &[("Name", ""), ("Credits", "num wide"), ("Estimated cost", "num strong"), ("Before", "num")],
        &rows,
        LISTED,
        WORKBOOK,
        |row| {
            let currency = &review.total.currency;
            let cost = match row.spend.cost() {
                Some(_) => row.spend.amount().money_in_full(currency),
                None => amounts::credits(row.spend.credits()),
            };
            let path = match by {
                CostSplit::Region => Some(region_path(&row.name)),
                CostSplit::Product if row.name == UNATTRIBUTED => None,
                CostSplit::Product | CostSplit::Provider => {
                    let filter = if by == CostSplit::Product { "product" } else { "provider" };
                    Some(list_address(&[
                        (filter, &row.name),
                        ("period", &review.period.to_string()),
                        ("movement", "active"),
                    ]))
                }
            };
            vec![
                GridCell::named(&row.name, "").leading_to(root.filter(|_| path.is_some()), &path.unwrap_or_default()),
                GridCell::Text(row.spend.credits().written(format::amount)),
                GridCell::Text(cost),
                GridCell::money(row.previous.amount(), currency),
            ]
        },
    )
}
