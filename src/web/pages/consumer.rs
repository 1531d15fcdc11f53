//! `/consumers/ID`: all that is known of one consumer, and the forms with which to act.

use std::cmp::Reverse;

use askama::Template;
use axum::extract::Path;
use axum::response::{Html, IntoResponse, Redirect, Response};
use chrono::NaiveDate;
use itertools::Itertools;

use super::consumer_edits::{self, EditsCard};
use super::weekly::queries_chart;
use crate::analysis::{CheckOutcome, Consumer, Snapshot};
use crate::domain::{Note, NoteOutcome, PathName, Snooze, pending_follow_ups, url_encoded};
use crate::present::consumer::TeamView;
use crate::present::peers::Peers;
use crate::present::tables::edit_rows;
use crate::present::timeline::{self, Moment};
use crate::present::{Tile, access, contracts, notes, signals};
use crate::report::{Chart, Grid, GridCell};
use crate::roster::{Contract, ContractSource, Edit};
use crate::store::Journal;
use crate::support::format::{self, date};
use crate::web::error::HttpError;
use crate::web::page::{Layout, PageRequest, html};
use crate::web::published::Published;
use crate::web::query::Pager;

/// The most objects that are listed. `export object-usage` has them all.
const OBJECTS: usize = 100;

#[derive(Template)]
#[template(path = "console/consumer.html")]
struct ConsumerPage<'a> {
    layout: Layout,
    view: &'a TeamView<'a>,
    /// This page, to which the forms add their action.
    address: String,
    customer_version: String,
    /// Each with its label, its text and where it leads.
    facts: Vec<(&'static str, String, Option<String>)>,
    /// For each open signal, the note that dealt with it.
    handled: Vec<Option<&'a Note>>,
    /// The open signals, for the form to say which its author saw.
    seen: String,
    snooze: Option<Snooze>,
    /// The note whose follow-up has not ended.
    follow_up: Option<&'a Note>,
    /// Whether delivery was checked, and how their peers are doing.
    context: String,
    tiles: &'a [Tile],
    chart: Option<Chart>,
    products: Grid,
    objects: Grid,
    edits: EditsCard<'a>,
    cost: Grid,
    contracts: Grid,
    /// Where their earlier months can be restated, if their value comes from the roster.
    restate: Option<String>,
    timeline: Vec<Moment>,
    pager: Pager,
    may_act: bool,
    /// What to offer in the field for a name. Nothing if a proxy has named the person.
    name: Option<&'a str>,
    today: NaiveDate,
}

pub(in crate::web) async fn page(request: PageRequest, Path(PathName(id)): Path<PathName>) -> Response {
    request
        .answer(move |request| {
            let published = request.state.latest()?;
            let Snapshot { consumers, delivery, today, .. } = &published.snapshot;
            if let Some(view) = TeamView::of(&id, consumers, &published.year, delivery, *today) {
                return render(&view, &published, request).map(IntoResponse::into_response);
            }
            // The address may be from before the account was linked, or from before the customer's id changed.
            let customer = consumers.by_id(published.inputs.roster.current_id(&id));
            let customer = customer
                .ok_or_else(|| HttpError::not_found("no consumer has this id; the search finds them by name too"))?;
            let saved = request.parameters.get("saved").map(|saved| format!("?saved={}", url_encoded(saved)));
            Ok(Redirect::to(&(request.consumer_address(&customer.id) + &saved.unwrap_or_default())).into_response())
        })
        .await
}

fn render(view: &TeamView<'_>, published: &Published, request: &PageRequest) -> Result<Html<String>, HttpError> {
    let Published { snapshot, inputs, .. } = published;
    let consumer = view.consumer;
    let id = consumer.id.as_str();
    let journal = request.state.store.journal()?;
    let progress = &snapshot.progress;
    let notes =
        inputs.notes.iter().chain(&inputs.withdrawn_notes).filter(|note| note.consumer == id).cloned().collect_vec();
    let ids = inputs.roster.former_ids(id).chain([id]);
    let events: Vec<_> = ids.map(|id| journal.events_of(id)).flatten_ok().try_collect()?;
    let (timeline, pager) = request.parameters.page_of(timeline::of(
        view,
        &notes,
        &events,
        roster_moments(id, published, &journal)?,
        snapshot.today,
    ));
    let weeks = view.usage.products.iter().map(|product| product.name).zip(&view.year.products);
    let data_window = snapshot.usage.as_ref().filter(|_| consumer.overall.last_seen.is_some());
    let own_contracts = snapshot.book.customers.get(id).map_or(&[][..], |own| &own.contracts);
    html(&ConsumerPage {
        layout: request.layout(&consumer.name),
        view,
        address: request.consumer_address(id),
        customer_version: format!("{}report?consumer={}", request.root, url_encoded(id)),
        facts: facts(view, progress.held_until(consumer), request),
        handled: consumer.signals().map(|signal| progress.handling(signal)).collect(),
        seen: consumer.signals().map(|signal| signal.key().token()).join(" "),
        snooze: progress.snoozes.get(id).cloned(),
        follow_up: pending_follow_ups(&progress.notes).remove(id),
        context: context(view, snapshot),
        tiles: &view.usage.tiles,
        chart: data_window.map(|data_window| queries_chart(data_window, weeks)),
        products: products(consumer, request),
        objects: objects(view, request),
        edits: EditsCard::of(consumer, published, request),
        cost: cost(consumer, snapshot, request),
        contracts: contracts(own_contracts, &snapshot.book.currency),
        restate: own_contracts
            .iter()
            .any(|contract| contract.source == ContractSource::Roster)
            .then(|| format!("{}revenue/restate?consumer={}", request.root, url_encoded(id))),
        may_act: request.may_act(),
        name: request.name_to_offer(),
        today: snapshot.today,
        timeline,
        pager,
    })
}

fn facts(
    view: &TeamView<'_>,
    held_until: Option<NaiveDate>,
    request: &PageRequest,
) -> Vec<(&'static str, String, Option<String>)> {
    let Consumer { id, customer, segment, .. } = view.consumer;
    let filter =
        |name: &str, value: &Option<String>| value.as_ref().map(|value| request.consumers_address(name, value));
    let facts = [
        (
            "Segment",
            Some(access::segment_label(*segment).to_owned()),
            Some(request.consumers_address("segment", segment.name())),
        ),
        ("Owner", customer.owner.clone(), filter("owner", &customer.owner)),
        ("Annual value", view.annual_value.clone(), None),
        ("Renewal", customer.renewal.map(date), None),
        ("Tier", customer.tier.clone(), filter("tier", &customer.tier)),
        ("Usually queries", view.rhythm.as_deref().map(format::capitalised), None),
        ("Alert held until", held_until.map(date), None),
        ("Id", (*id != view.consumer.name).then(|| id.clone()), None),
    ];
    facts
        .into_iter()
        .filter_map(|(label, text, address)| Some((label, format::one_line(&text?, 200), address)))
        .collect()
}

fn context(view: &TeamView<'_>, Snapshot { consumers, delivery, .. }: &Snapshot) -> String {
    let checked = match delivery.checked_at.map(|at| date(at.date_naive())) {
        None => "Delivery has not been checked.".to_owned(),
        Some(day) if view.faults.is_empty() && delivery.with(CheckOutcome::NotChecked).next().is_some() => {
            format!(
                "Delivery was checked on {day}, though not every check could be made. None found a fault that keeps data from them."
            )
        }
        Some(day) if view.faults.is_empty() => {
            format!("Delivery was checked on {day}, and no fault keeps data from them.")
        }
        Some(day) => format!("Delivery was checked on {day}."),
    };
    format!("{checked} {}", Peers::of(consumers).sentences(view.consumer))
}

fn products(consumer: &Consumer, request: &PageRequest) -> Grid {
    let columns =
        [("Product", ""), ("Status", ""), ("Active days", "num wide"), ("Queries", "num"), ("Last query", "num wide")];
    Grid::all(&columns, &consumer.products, |usage| {
        vec![
            request.product_cell(
                usage.product.as_deref().unwrap_or_default(),
                &usage
                    .access
                    .filter(|_| !usage.is_paid())
                    .map(|own| format::capitalised(own.access.name()))
                    .unwrap_or_default(),
            ),
            GridCell::standing(consumer, usage),
            GridCell::count(usage.four_weeks.now.days),
            GridCell::count(usage.four_weeks.now.queries),
            GridCell::date(usage.last_seen),
        ]
    })
}

fn objects(view: &TeamView<'_>, request: &PageRequest) -> Grid {
    let read = view.usage.objects.iter().sorted_by_key(|object| Reverse(object.reads.queries_28d)).collect_vec();
    let columns = [("Object", ""), ("28 days", "num"), ("Year", "num wide"), ("Last read", "num")];
    Grid::of(&columns, &read, OBJECTS, "object-usage", |object| {
        vec![
            request.object_cell(object.product, object.name),
            GridCell::count(object.reads.queries_28d),
            GridCell::count(object.reads.queries),
            GridCell::Text(date(object.reads.last)),
        ]
    })
}

/// The edits about them or their accounts, what the roster has said of their value, and the ids whose place they have taken.
fn roster_moments(id: &str, published: &Published, journal: &Journal) -> Result<Vec<Moment>, HttpError> {
    let (roster, consumers) = (&published.inputs.roster, &published.snapshot.consumers);
    let is_theirs =
        |edit: &Edit| edit.consumer == id || edit.account().is_some_and(|account| roster.consumer_of(account) == id);
    let edits = edit_rows(roster, consumers)
        .filter(|row| is_theirs(row.edit))
        .map(|row| timeline::edit(row.edit, consumers, row.account_name));
    let values = published.inputs.values.iter().filter(|record| roster.current_id(&record.consumer) == id);
    // An id that another has taken the place of has not left.
    let values =
        values.filter(|record| record.value.is_some() || !roster.customers.contains_key(id) || record.consumer == id);
    Ok(edits
        .chain(timeline::values(values, &consumers.currency))
        .chain(journal.former_ids(id)?.into_iter().map(timeline::former_id))
        .collect())
}

/// The latest first.
fn contracts(contracts: &[Contract], currency: &str) -> Grid {
    let latest_first = contracts.iter().sorted_by_key(|contract| Reverse(contract.days));
    Grid::all(
        &[("Covers", ""), ("From", "num"), ("Through", "num"), ("Annual value", "num strong")],
        latest_first,
        |one| {
            vec![
                GridCell::named(one.product.as_deref().unwrap_or("All paid products"), contracts::source(one.source)),
                GridCell::Text(date(one.days.first)),
                GridCell::date(one.renewal().map(|_| one.days.last)),
                GridCell::Text(contracts::money(one.annual_cents, one.other_currency.as_deref().unwrap_or(currency))),
            ]
        },
    )
}

fn cost(consumer: &Consumer, snapshot: &Snapshot, request: &PageRequest) -> Grid {
    let lines = snapshot.costs.consumers.iter().filter(|line| line.consumer == consumer.id && line.name.is_some());
    Grid::all(&[("Product and region", ""), ("Credits", "num wide"), ("Estimated cost", "num")], lines, |line| {
        let cost = GridCell::money(line.own_spend().amount(), &snapshot.currency);
        vec![
            request.product_cell(&line.product, &line.region),
            GridCell::Text(format::amount(line.spend.used.credits)),
            cost,
        ]
    })
}
