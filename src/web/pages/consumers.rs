//! `/consumers`: everyone, to be searched, filtered, sorted and downloaded.

use std::cmp::Ordering;

use askama::Template;
use axum::http::header;
use axum::response::Response;
use itertools::Itertools;

use crate::analysis::{Consumer, RENEWAL_DAYS};
use crate::domain::Segment;
use crate::domain::{SignalKind, Status};
use crate::export::{self, Format};
use crate::present::access;
use crate::present::tables::consumer_row;
use crate::present::{Tone, risk, signals, status};
use crate::support::error::{Error, Result};
use crate::support::format;
use crate::web::index::{IndexEntry, OwnerFilter, caseless};
use crate::web::page::{Layout, PageRequest, html};
use crate::web::query::{Pager, Parameters, Select};
use crate::web::state::Published;

/// What a column is sorted by. The unknown comes last in both directions.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum SortKey {
    Number(i64),
    Text(String),
}

struct Column {
    /// The value of `sort`.
    name: &'static str,
    heading: &'static str,
    class: &'static str,
    /// Whether the first click puts the largest first.
    is_descending: bool,
    key: fn(&Consumer) -> Option<SortKey>,
}

fn text(text: Option<&String>) -> Option<SortKey> {
    text.map(|text| SortKey::Text(text.to_lowercase()))
}

fn day(day: Option<chrono::NaiveDate>) -> Option<SortKey> {
    day.map(|day| SortKey::Number(day.to_epoch_days().into()))
}

fn number(number: impl TryInto<i64>) -> Option<SortKey> {
    number.try_into().ok().map(SortKey::Number)
}

#[rustfmt::skip]
const COLUMNS: [Column; 9] = [
    Column { name: "name", heading: "Consumer", class: "", is_descending: false, key: |consumer| text(Some(&consumer.name)) },
    Column { name: "status", heading: "Status", class: "", is_descending: false, key: |consumer| number(2 * consumer.status() as i64 - i64::from(consumer.is_at_risk())) },
    Column { name: "priority", heading: "Signals", class: "", is_descending: false, key: |consumer| number(consumer.signals().next()?.priority) },
    Column { name: "owner", heading: "Owner", class: "", is_descending: false, key: |consumer| text(consumer.customer.owner.as_ref()) },
    Column { name: "annual_value", heading: "Annual value", class: "num", is_descending: true, key: |consumer| number((consumer.annual_value()? * 100.0) as i64) },
    Column { name: "renewal_date", heading: "Renewal", class: "num", is_descending: false, key: |consumer| day(consumer.customer.renewal) },
    Column { name: "active_days_28d", heading: "Active days", class: "num", is_descending: true, key: |consumer| number(consumer.overall.four_weeks.now.days) },
    Column { name: "queries_28d", heading: "Queries", class: "num", is_descending: true, key: |consumer| number(consumer.overall.four_weeks.now.queries) },
    Column { name: "last_seen", heading: "Last query", class: "num", is_descending: true, key: |consumer| day(consumer.overall.last_seen) },
];

/// The column to sort by, and whether the largest come first. By default those to call first come first.
fn order(parameters: &Parameters) -> Result<(&'static Column, bool)> {
    let name = parameters.get("sort").unwrap_or("priority");
    let column = COLUMNS.iter().find(|column| column.name == name);
    let column = column.ok_or_else(|| {
        Error::usage(format!("`sort` is one of {}", COLUMNS.iter().map(|column| column.name).join(", ")))
    })?;
    Ok((column, parameters.get("order").map_or(column.is_descending, |order| order == "desc")))
}

/// A misspelt value would otherwise read as "nobody is in trouble".
fn one_of(filter: &str, value: Option<&str>, known: &[&str]) -> Result<()> {
    match value.is_none_or(|value| known.contains(&value)) {
        true => Ok(()),
        false => Err(Error::usage(format!("`{filter}` is one of {}", known.join(", ")))),
    }
}

/// Those who pass every filter, in their order.
fn selected<'a>(published: &'a Published, parameters: &Parameters) -> Result<Vec<&'a Consumer>> {
    let Published { snapshot, index, .. } = published;
    let (words, owner) =
        (caseless(parameters.get("q").unwrap_or_default()), OwnerFilter::named(parameters.get("owner")));
    let days = parameters
        .get("renewal")
        .map(str::parse::<i64>)
        .transpose()
        .map_err(|_| Error::usage("`renewal` is a number of days, such as 90"))?;
    let finding =
        parameters.get("check").map(|key| snapshot.delivery.findings.iter().find(|finding| finding.key() == key));
    let [status, signal, product, region, tier, provider] =
        ["status", "signal", "product", "region", "tier", "provider"]
            .map(|filter| parameters.get(filter).map(str::to_lowercase));
    let segment = parameters.get("segment").map(str::to_lowercase);
    one_of("segment", segment.as_deref(), &Segment::ALL.iter().map(|segment| segment.name()).collect_vec())?;
    one_of("status", status.as_deref(), &Status::ALL.map(Status::name))?;
    let kinds = SignalKind::ALL.iter().map(|kind| kind.name());
    one_of("signal", signal.as_deref(), &kinds.chain(["any", "risk"]).collect_vec())?;
    let is = |wanted: &str, text: &str| text.to_lowercase() == wanted;
    let passes = |&(consumer, entry): &(&Consumer, &IndexEntry)| {
        entry.has_words(&words)
            && owner.passes(entry)
            && segment.as_ref().is_none_or(|segment| segment == consumer.segment.name())
            && status.as_ref().is_none_or(|status| status == consumer.status().name())
            && signal.as_deref().is_none_or(|signal| match signal {
                "risk" => consumer.is_at_risk(),
                _ => consumer.signals().any(|open| signal == "any" || signal == open.kind.name()),
            })
            && product.as_ref().is_none_or(|product| {
                consumer.products.iter().flat_map(|usage| &usage.product).any(|one| is(product, one))
            })
            && provider.as_ref().is_none_or(|provider| consumer.providers.iter().any(|one| is(provider, one)))
            && region.as_ref().is_none_or(|region| consumer.regions.iter().any(|one| is(region, one)))
            && tier.as_ref().is_none_or(|tier| consumer.customer.tier.as_ref().is_some_and(|one| is(tier, one)))
            && days.is_none_or(|days| {
                // The date of one who has left is past, and not overdue.
                let earliest = if consumer.status() == Status::Offboarded { 0 } else { -RENEWAL_DAYS };
                consumer
                    .customer
                    .renewal
                    .is_some_and(|day| (earliest..=days).contains(&(day - snapshot.today).num_days()))
            })
            && finding.is_none_or(|finding| finding.is_some_and(|finding| finding.affected.contains(&consumer.id)))
    };
    let (column, is_descending) = order(parameters)?;
    let mut keyed = index
        .with_consumers(snapshot)
        .filter(passes)
        .map(|(consumer, _)| ((column.key)(consumer), consumer))
        .collect_vec();
    keyed.sort_by(|(one, consumer), (other, other_consumer)| {
        let by_key = one
            .as_ref()
            .zip(other.as_ref())
            .map_or(Ordering::Equal, |(one, other)| if is_descending { other.cmp(one) } else { one.cmp(other) });
        one.is_none().cmp(&other.is_none()).then(by_key).then_with(|| consumer.name.cmp(&other_consumer.name))
    });
    Ok(keyed.into_iter().map(|(_, consumer)| consumer).collect())
}

#[derive(Template)]
#[template(path = "console/consumers.html")]
struct ConsumersPage<'a> {
    layout: Layout,
    filters: Vec<Select>,
    /// The parameters that the form of filters has no field for.
    kept: Vec<(&'static str, &'a str)>,
    is_filtered: bool,
    found: String,
    download: String,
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
    address: String,
    status: (String, Tone),
    /// The gravest first.
    signals: Vec<SignalKind>,
    value: Option<String>,
}

fn filters(published: &Published, parameters: &Parameters) -> Vec<Select> {
    let Published { snapshot, index, .. } = published;
    let select = |name, label, choices: Vec<(String, String)>| Select::new(name, label, parameters.get(name), choices);
    let same = |text: &String| (text.clone(), format::one_line(text, 60));
    let pair = |value: &str, label: &str| (value.to_owned(), label.to_owned());
    let statuses = Status::ALL.map(|status| pair(status.name(), &status::label(status)));
    let kinds = SignalKind::ALL.iter().map(|kind| pair(kind.name(), signals::label(*kind)));
    let segments = Segment::ALL.iter().map(|segment| pair(segment.name(), access::segment_label(*segment)));
    let has_renewals = snapshot.consumers.has_renewals();
    let renewals =
        ["30", "90", "180"].into_iter().filter(|_| has_renewals).map(|days| pair(days, &format!("Within {days} days")));
    let filters = [
        select("owner", "Owner", index.owner_choices().collect()),
        select("segment", "Segment", segments.collect()),
        select("status", "Status", statuses.into()),
        select(
            "signal",
            "Signal",
            [pair("any", "Any signal"), pair("risk", "Any risk")].into_iter().chain(kinds).collect(),
        ),
        select(
            "product",
            "Product",
            snapshot.products.iter().map(|product| &product.name).sorted().map(same).collect(),
        ),
        select(
            "provider",
            "Provider",
            published
                .snapshot
                .usage
                .iter()
                .flat_map(|usage| &usage.providers)
                .map(|provider| same(&provider.name))
                .collect(),
        ),
        select("region", "Region", index.regions.iter().map(same).collect()),
        select("tier", "Tier", index.tiers.iter().map(same).collect()),
        select("renewal", "Renewal", renewals.collect()),
    ];
    filters.into_iter().filter(Select::is_useful).collect()
}

pub(in crate::web) async fn page(request: PageRequest) -> Response {
    request
        .answer(|request| {
            let (published, parameters) = (request.published()?, &request.parameters);
            let (found, (sorted_by, is_descending)) = (selected(&published, parameters)?, order(parameters)?);
            let (count, all) = (found.len(), published.snapshot.consumers.len());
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
            let (found, pager) = parameters.page_of(found);
            let lines = found.into_iter().map(|consumer| ConsumerLine {
                consumer,
                address: request.consumer_address(&consumer.id),
                status: status::standing(consumer, &consumer.overall),
                signals: consumer.signals().map(|signal| signal.kind).sorted().dedup().collect(),
                value: risk::annual_value(consumer, &published.snapshot.consumers),
            });
            html(&ConsumersPage {
                layout: request.layout("Consumers"),
                filters: filters(&published, parameters),
                kept: ["q", "sort", "order", "check"]
                    .into_iter()
                    .filter_map(|key| Some((key, parameters.get(key)?)))
                    .collect(),
                is_filtered: count < all,
                found: if count < all {
                    format!("{} of {}", format::count(count), format::count(all))
                } else {
                    format::count(all)
                },
                download: format!("consumers.csv{}", parameters.with(&[])),
                headings: COLUMNS.iter().map(heading).collect(),
                lines: lines.collect(),
                pager,
            })
        })
        .await
}

/// Every page of the same list, with the columns of `export consumers`.
pub(in crate::web) async fn download(request: PageRequest) -> Response {
    request
        .answer(|request| {
            let (published, mut csv) = (request.published()?, Vec::new());
            let mut sink = Format::Csv.sink(&mut csv);
            export::listed(
                &mut *sink,
                selected(&published, &request.parameters)?
                    .into_iter()
                    .map(|consumer| consumer_row(consumer, &published.snapshot.delivery)),
            )?;
            sink.finish()?;
            drop(sink);
            let attachment = (header::CONTENT_DISPOSITION, "attachment; filename=\"consumers.csv\"");
            Ok(([(header::CONTENT_TYPE, "text/csv; charset=utf-8"), attachment], csv))
        })
        .await
}
