//! `/consumers`: everyone, to be searched, filtered, sorted, split and downloaded.

use askama::Template;
use axum::response::Response;
use itertools::Itertools;

use crate::analysis::{Amount, Consumer, Consumers, Gap, Snapshot};
use crate::domain::{PeriodLength, Segment, SignalKind, Status, Total, Window, column_path};
use crate::present::amounts::AmountText;
use crate::present::tables::{ListedUse, consumer_row};
use crate::present::{Tone, access, risk, signals, status};
use crate::report::{Grid, GridCell};
use crate::support::error::Result;
use crate::support::format;
use crate::web::days::Days;
use crate::web::index::{caseless, sort_key};
use crate::web::list_row::Row;
use crate::web::page::{Layout, PageRequest, html};
use crate::web::published::Published;
use crate::web::query::{Pager, Parameters, Select, one_of};
use crate::web::selection::{COLUMNS, Column, MOVEMENTS, SPLITS, Totals, order, selected};
use crate::web::{csv, figure_filters};

const OTHER_MATCHES: usize = 12;

#[derive(Template)]
#[template(path = "console/consumers.html")]
struct ConsumersPage<'a> {
    layout: Layout,
    filters: Vec<Select>,
    /// The parameters that the form of filters has no field for.
    kept: Vec<(&'static str, &'a str)>,
    is_filtered: bool,
    found: String,
    /// Whose figures, of which days.
    about: String,
    /// Each with its id, its label and its figure.
    totals: Vec<(&'static str, &'static str, String)>,
    /// What the list is split by, with its groups.
    split: Option<(&'static str, Grid)>,
    /// The products, objects and columns that the search finds.
    others: Grid,
    headings: Vec<SortHeading>,
    lines: Vec<ConsumerLine<'a>>,
    pager: Pager,
}

struct SortHeading {
    column: &'static Column,
    address: String,
    /// As ARIA names it, if the list is sorted by this column.
    direction: Option<&'static str>,
}

struct ConsumerLine<'a> {
    consumer: &'a Consumer,
    row: Row<'a>,
    address: String,
    status: (String, Tone),
    /// The gravest first.
    signals: Vec<SignalKind>,
    value: Option<String>,
}

impl ConsumerLine<'_> {
    fn at_least(&self) -> &'static str {
        if self.row.change.now.unread_days > 0 { "≥ " } else { "" }
    }
}

fn pair(value: &str, label: &str) -> (String, String) {
    (value.to_owned(), label.to_owned())
}

/// The last 7 days, and then the months, quarters and years of history, the newest first.
fn periods(Published { snapshot, inputs, .. }: &Published) -> Vec<(String, String)> {
    let months =
        snapshot.usage.iter().flat_map(|usage| Window::new(usage.span.first, usage.settled).months()).collect_vec();
    let periods = [PeriodLength::Month, PeriodLength::Quarter, PeriodLength::Year].into_iter().flat_map(|length| {
        months
            .iter()
            .rev()
            .map(move |month| inputs.config.report.fiscal_year_start.period_of(length, month.first_day()))
            .dedup()
    });
    [pair("7d", "Last 7 days")]
        .into_iter()
        .chain(periods.map(|period| (period.to_string(), period.in_words())))
        .collect()
}

fn filters(published: &Published, parameters: &Parameters) -> Vec<Select> {
    let snapshot = &published.snapshot;
    let index = &published.index;
    let select = |name, label, choices: Vec<(String, String)>| Select::new(name, label, parameters.get(name), choices);
    let named = |names: &mut dyn Iterator<Item = &String>| {
        names.sorted_by_key(|name| sort_key(name)).map(|name| pair(name, &format::one_line(name, 60))).collect_vec()
    };
    let if_any = |has_any: bool, choices: &[(&str, &str)]| {
        choices.iter().filter(|_| has_any).map(|(value, label)| pair(value, label)).collect()
    };
    let kinds = SignalKind::ALL.iter().map(|kind| pair(kind.name(), signals::label(*kind)));
    let providers = snapshot.usage.iter().flat_map(|usage| &usage.providers).map(|provider| &provider.name);
    let renewals = [("30", "Within 30 days"), ("90", "Within 90 days"), ("180", "Within 180 days")];
    let has_free_users = snapshot.consumers.iter().any(|consumer| consumer.is_free_user);
    let filters = [
        select("product", "Product", named(&mut snapshot.products.iter().map(|product| &product.name))),
        select("period", "Period", periods(published)).unfiltered_as("Last 28 days"),
        select("movement", "Who", if_any(true, &MOVEMENTS)),
        select("status", "Status today", Status::ALL.map(|status| pair(status.name(), &status::label(status))).into()),
        select(
            "signal",
            "Signal",
            [pair("any", "Any signal"), pair("risk", "Any risk")].into_iter().chain(kinds).collect(),
        ),
        select("owner", "Owner", index.owner_choices().collect()),
        select(
            "segment",
            "Segment",
            Segment::ALL.iter().map(|one| pair(one.name(), access::segment_label(*one))).collect(),
        ),
        select("free_users", "Free users", if_any(has_free_users, &[("no", "Left out"), ("only", "Only those")]))
            .unfiltered_as("Included"),
        select("provider", "Provider", named(&mut providers.into_iter())),
        select("region", "Region", named(&mut index.regions.iter())),
        select("tier", "Tier", named(&mut index.tiers.iter())),
        select("renewal", "Renewal", if_any(snapshot.consumers.has_renewals(), &renewals)),
        select("delivery", "Delivery", if_any(snapshot.delivery.checked_at.is_some(), &[("failing", "Failing")])),
        select("split", "Split by", SPLITS.map(|split| pair(split, &format::capitalised(split))).into())
            .unfiltered_as("Nothing"),
    ];
    filters.into_iter().filter(Select::is_useful).collect()
}

/// The annual value and the value at risk. Neither if nobody at all has a value.
fn values(sum: Totals, consumers: &Consumers) -> [Option<String>; 2] {
    let written = |(value, is_lower_bound): (Option<f64>, bool)| {
        let amount = value.or((!is_lower_bound).then_some(0.0)).map_or(Amount::default(), Amount::exact);
        amount.lacking(Gap::UnknownRevenue.when(is_lower_bound)).written(|value| risk::money(value, consumers))
    };
    [(sum.value, sum.lacks_values[0]), (sum.at_risk, sum.lacks_values[1])]
        .map(|one| consumers.total_value().map(|_| written(one)))
}

fn totals(sum: Totals, Snapshot { consumers, .. }: &Snapshot) -> Vec<(&'static str, &'static str, String)> {
    let counted = |count| Amount::counted(count, !sum.has_unread).written(|count| format::decimal(count, 0));
    let [value, at_risk] = values(sum, consumers);
    let totals = [
        (Total::Consumers, "Consumers", Some(format::count(sum.consumers))),
        (Total::ActiveDays, "Active days", Some(counted(sum.days))),
        (Total::Queries, "Queries", Some(counted(sum.queries))),
        (Total::AnnualValue, "Annual value", value),
        (Total::AtRisk, "Of that, at risk", at_risk),
        (Total::Signals, "Open signals", Some(format::count(sum.signals))),
    ];
    totals.into_iter().filter_map(|(total, label, figure)| Some((total.into(), label, figure?))).collect()
}

fn split(by: &'static str, rows: &[Row<'_>], request: &PageRequest, Snapshot { consumers, .. }: &Snapshot) -> Grid {
    let groups = rows.iter().into_group_map_by(|row| row.group(by).to_lowercase()).into_values();
    let groups = groups.map(|rows| (rows[0].group(by), Totals::of(rows)));
    let groups = groups.sorted_by_key(|(name, sum)| (std::cmp::Reverse((sum.queries, sum.consumers)), sort_key(name)));
    let columns = [
        ("Group", ""),
        ("Consumers", "num"),
        ("Annual value", "num"),
        ("At risk", "num wide"),
        ("Active days", "num wide"),
        ("Queries", "num strong"),
        ("Before", "num"),
    ];
    Grid::all(&columns, groups, |(name, sum)| {
        let address = request.parameters.with(&[("group", &name)]);
        let [value, at_risk] = values(sum, consumers).map(GridCell::maybe);
        let label = GridCell::link(&if name.is_empty() { format!("No {by}") } else { name }, "", address.clone());
        let count = GridCell::count(sum.consumers).leading_to(Some(&address), "#total-consumers");
        let figures = [(sum.days, sum.has_unread), (sum.queries, sum.has_unread), (sum.queries_before, sum.had_unread)]
            .map(|(count, has_unread)| {
                GridCell::Text(Amount::counted(count, !has_unread).written(|count| format::decimal(count, 0)))
            });
        [label, count, value, at_risk].into_iter().chain(figures).collect()
    })
}

fn other_matches(published: &Published, request: &PageRequest) -> Result<Grid> {
    let words = caseless(request.parameters.get("q").unwrap_or_default());
    let matches = |name: &str| {
        let name = caseless(name);
        words.split_whitespace().all(|word| name.contains(word))
    };
    let mut found = Vec::new();
    if !words.trim().is_empty() {
        let products = published.snapshot.products.iter().filter(|product| matches(&product.name)).take(OTHER_MATCHES);
        found.extend(products.map(|product| (request.product_cell(&product.name, ""), "Product")));
        let objects =
            published.objects.iter().map(|known| &known.reads).filter(|one| matches(&one.object)).take(OTHER_MATCHES);
        found.extend(objects.map(|one| (request.object_cell(&one.product, &one.object), "Object")));
        let columns = published
            .columns(request)?
            .known
            .iter()
            .map(|known| &known.reads)
            .filter(|one| matches(&one.column))
            .take(OTHER_MATCHES);
        found.extend(columns.map(|one| {
            let address = format!("{}{}", request.root, column_path(&one.product, &one.object, &one.column));
            (GridCell::link(&one.column, &format!("{} · {}", one.object, one.product), address), "Column")
        }));
    }
    Ok(Grid::all(&[("Name", ""), ("Kind", "num")], found, |(name, kind)| vec![name, GridCell::Text(kind.to_owned())]))
}

fn headings(parameters: &Parameters, (sorted_by, is_descending): (&Column, bool)) -> Vec<SortHeading> {
    let heading = |column: &'static Column| {
        let is_sorted = column.name == sorted_by.name;
        let next = if is_sorted { !is_descending } else { column.is_descending };
        let address = parameters.with(&[("sort", column.name), ("order", if next { "desc" } else { "asc" })]);
        SortHeading {
            column,
            address,
            direction: is_sorted.then_some(if is_descending { "descending" } else { "ascending" }),
        }
    };
    COLUMNS.iter().map(heading).collect()
}

pub(in crate::web) async fn page(request: PageRequest) -> Response {
    request
        .answer(|request| {
            let (published, parameters) = (request.published()?, &request.parameters);
            let (snapshot, days) = (&published.snapshot, Days::chosen(&request.parameters, &published)?);
            let rows = selected(&published, parameters, &days)?;
            let (sum, all) = (Totals::of(&rows), snapshot.consumers.len() as u64);
            let by = one_of(parameters, "split", SPLITS)?;
            let split = by.map(|by| (by, split(by, &rows, request, snapshot)));
            let (rows, pager) = parameters.page_of(rows);
            let lines = rows.into_iter().map(|row| ConsumerLine {
                consumer: row.consumer,
                address: request.consumer_address(&row.consumer.id),
                status: status::standing(row.consumer, row.usage),
                signals: row.signals().map(|signal| signal.kind).sorted().dedup().collect(),
                value: row.value().map(|value| risk::money(value, &snapshot.consumers)),
                row,
            });
            let product =
                parameters.get("product").map_or("all products".to_owned(), |name| format::one_line(name, 80));
            let of_all =
                if sum.consumers < all { format!("{} of ", format::count(sum.consumers)) } else { String::new() };
            html(&ConsumersPage {
                layout: request.layout("Consumers"),
                filters: filters(&published, parameters),
                kept: ["q", "sort", "order", "check"]
                    .into_iter()
                    .chain(figure_filters::NAMES)
                    .filter_map(|key| Some((key, parameters.get(key)?)))
                    .collect(),
                is_filtered: parameters.without(&["sort", "order"]).any(|(_, value)| !value.is_empty()),
                found: [of_all + &format::count(all)]
                    .into_iter()
                    .chain(figure_filters::in_words(parameters))
                    .join(", "),
                about: format!("Active days and queries are those of {product} in {}.", days.in_words),
                totals: totals(sum, snapshot),
                others: other_matches(&published, request)?,
                headings: headings(parameters, order(parameters)?),
                lines: lines.collect(),
                split,
                pager,
            })
        })
        .await
}

/// Every page of the same list. It has the columns of `export consumers`, and then the list's own figures.
pub(in crate::web) async fn download(request: PageRequest) -> Response {
    request
        .answer(|request| {
            let published = request.published()?;
            let days = Days::chosen(&request.parameters, &published)?;
            let (rows, period) = (selected(&published, &request.parameters, &days)?, days.in_words);
            let rows = rows.into_iter().map(|Row { consumer, usage, change, .. }| {
                (
                    consumer_row(consumer, &published.snapshot.delivery, &published.snapshot.progress),
                    ListedUse { usage, change, period: &period },
                )
            });
            Ok(csv::download(request, "consumers", rows)?)
        })
        .await
}
