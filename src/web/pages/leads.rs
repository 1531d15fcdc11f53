//! `/leads`: the prospects, the most promising first, and what it costs to serve them.

use askama::Template;
use axum::response::Response;
use itertools::Itertools;

use crate::analysis::{Consumer, Snapshot};
use crate::domain::{Period, Segment, SignalKind, region_path};
use crate::present::text::short_name;
use crate::present::{Tile, amounts, reasons};
use crate::report::{Grid, GridCell};
use crate::support::format;
use crate::web::page::{Layout, PageRequest, html};
use crate::web::published::Published;
use crate::web::query::Pager;

#[derive(Template)]
#[template(path = "console/leads.html")]
struct LeadsPage {
    layout: Layout,
    tiles: Vec<Tile>,
    leads: Grid,
    pager: Pager,
    regions: Grid,
    all_prospects: String,
}

fn tiles(snapshot: &Snapshot) -> Vec<Tile> {
    let Some(periods) = snapshot.segments.get(&Segment::Prospect) else { return Vec::new() };
    let totals = periods[Period::FourWeeks as usize];
    let prospects = snapshot.consumers.in_segment(Segment::Prospect);
    let with = |kind| {
        format::count(
            snapshot.consumers.iter().filter(|consumer| consumer.signals().any(|signal| signal.kind == kind)).count(),
        )
    };
    let at_least = if totals.now.unread_days > 0 { "≥ " } else { "" };
    vec![
        Tile::new("Requests", with(SignalKind::Requested), "Asked for the full product, and do not have it"),
        Tile::new("Leads", with(SignalKind::Lead), "Query regularly, and more than most"),
        Tile::new(
            "Active prospects, 28 days",
            format!("{at_least}{}", format::count(totals.now.consumers)),
            format!("Of {} ever", format::count(prospects.count())),
        ),
    ]
}

fn row(consumer: &Consumer, published: &Published, request: &PageRequest) -> Vec<GridCell> {
    let usage = &consumer.overall;
    let uses =
        consumer.products.iter().filter(|usage| usage.last_seen.is_some()).filter_map(|usage| usage.product.as_deref());
    let likely = published.suggestions(request).iter().find(|suggestion| suggestion.account == consumer.id);
    let doubt = likely.map(|one| format!("They may be the customer {}: see Links.", short_name(&one.customer_name)));
    let why = consumer.signals().map(reasons::of_signal).chain(doubt).join(" ");
    vec![
        GridCell::link(
            &consumer.name,
            consumer.owner().or(consumer.account_name.as_deref()).unwrap_or_default(),
            request.consumer_address(&consumer.id),
        ),
        consumer.signals().next().map_or(GridCell::Text(String::new()), |signal| GridCell::signal(signal.kind)),
        GridCell::Named(format::list(uses.map(short_name), 3), format::one_line(&why, 600)),
        GridCell::spark(&consumer.recent_weeks.map(f64::from)),
        GridCell::count(usage.four_weeks.now.days),
        GridCell::count(usage.four_weeks.now.queries),
        GridCell::date(usage.detail.first_seen),
        GridCell::date(usage.last_seen),
    ]
}

fn regions(snapshot: &Snapshot) -> Grid {
    let regions = snapshot.costs.regions.iter().filter(|region| region.only_prospects);
    Grid::all(
        &[("Region", ""), ("Active prospects", "num"), ("Estimated cost", "num"), ("For each", "num")],
        regions,
        |region| {
            vec![
                GridCell::named(&region.name, "").leading_to(Some(""), &region_path(&region.name)),
                GridCell::maybe(region.active_consumers.map(format::count)),
                GridCell::Text(amounts::money_or_credits(&region.four_weeks(), &snapshot.currency)),
                GridCell::money(region.per_consumer, &snapshot.currency),
            ]
        },
    )
}

pub(in crate::web) async fn page(request: PageRequest) -> Response {
    request
        .answer(|request| {
            let published = request.published()?;
            let snapshot = &published.snapshot;
            let (leads, pager) = request.parameters.page_of(snapshot.consumers.leads());
            let columns = [
                ("Prospect", ""),
                ("Signal", ""),
                ("What they use", "prose"),
                ("Active days by week", "wide"),
                ("Active days", "num wide"),
                ("Queries", "num"),
                ("Since", "num"),
                ("Last query", "num wide"),
            ];
            html(&LeadsPage {
                layout: request.layout("Leads"),
                tiles: tiles(snapshot),
                leads: Grid::all(&columns, leads, |consumer| row(consumer, &published, request)),
                regions: regions(snapshot),
                all_prospects: request.consumers_address("segment", "prospect"),
                pager,
            })
        })
        .await
}
