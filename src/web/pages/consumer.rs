//! `/consumers/ID`: all that is known of one consumer, and the forms with which to act.

use std::cmp::Reverse;

use askama::Template;
use axum::extract::Path;
use axum::response::{Html, IntoResponse, Redirect, Response};
use chrono::NaiveDate;
use itertools::Itertools;

use super::timeline::{self, Moment};
use super::weekly::queries_chart;
use crate::analysis::{ConsumerRow, Finding, SignalRow, Snapshot};
use crate::app::note::LONGEST_TEXT;
use crate::app::records;
use crate::domain::{Note, NoteOutcome, pending_follow_ups, url_encoded};
use crate::present::Tone;
use crate::report::{self, Chart, Grid, GridCell, Tile, signal_tone};
use crate::store::Snooze;
use crate::support::format::{self, date};
use crate::web::access::Visitor;
use crate::web::error::HttpError;
use crate::web::page::{Layout, PageRequest, html};
use crate::web::query::Pager;
use crate::web::state::Published;

/// The most objects that are listed. `export object-usage` has them all.
const OBJECTS: usize = 100;

#[derive(Template)]
#[template(path = "console/consumer.html")]
struct ConsumerPage<'a> {
    layout: Layout,
    row: &'a ConsumerRow,
    /// This page, to which the forms add their action.
    address: String,
    customer_version: String,
    status: (String, Tone),
    /// Each with its label, its text and where it leads.
    facts: Vec<(&'static str, String, Option<String>)>,
    /// Each with the note that dealt with it.
    signals: Vec<(&'a SignalRow, Option<&'a Note>)>,
    /// The same signals, for the form to say which its author saw.
    seen: String,
    signal_count: usize,
    /// The failed checks that keep data from them, and the titles of the others that affect them.
    faults: Vec<&'a Finding>,
    findings: String,
    snooze: Option<Snooze>,
    /// The note whose follow-up has not ended.
    follow_up: Option<&'a Note>,
    tiles: Vec<Tile>,
    chart: Option<Chart>,
    products: Grid,
    objects: Grid,
    accounts: Grid,
    cost: Grid,
    timeline: Vec<Moment>,
    pager: Pager,
    may_act: bool,
    /// What to offer in the field for a name. Nothing if a proxy has named the person.
    name: Option<&'a str>,
    today: NaiveDate,
}

pub(in crate::web) async fn page(request: PageRequest, Path(id): Path<String>) -> Response {
    request
        .answer(move |request| {
            let published = request.published()?;
            if let Some(row) = published.snapshot.consumer(&id) {
                return render(row, &published, request).map(IntoResponse::into_response);
            }
            // A link may have been sent before the roster listed the account.
            let customer = records::successor(&id, published.inputs.roster.as_ref());
            let customer = customer
                .ok_or_else(|| HttpError::not_found("no consumer has this id; the search finds them by name too"))?;
            Ok(Redirect::to(&request.consumer_address(customer)).into_response())
        })
        .await
}

fn render(row: &ConsumerRow, published: &Published, request: &PageRequest) -> Result<Html<String>, HttpError> {
    let (snapshot, roster, id) = (&published.snapshot, published.inputs.roster.as_ref(), row.consumer.as_str());
    let (store, ids) = (&request.state.store, records::accounts_of(id, roster).chain([id]).collect_vec());
    let journal = store.journal()?;
    let mut progress = records::progress(store, &published.inputs, snapshot.today)?;
    progress.notes.retain(|note| note.consumer == id);
    let notes = &progress.notes;
    let events = ids.iter().map(|id| journal.timeline_of(id)).flatten_ok().try_collect()?;
    let (timeline, pager) = request.parameters.page_of(timeline::of(row, snapshot, notes, events));
    let weeks = snapshot.weeks_of(id).map(|(used, weeks)| (used.product.as_str(), weeks));
    html(&ConsumerPage {
        layout: request.layout(&row.name),
        address: request.consumer_address(id),
        customer_version: format!("{}report?consumer={}", request.root, url_encoded(id)),
        status: report::standing(row),
        facts: facts(row, snapshot, request),
        signals: snapshot.signals.of(id).map(|signal| (signal, progress.handling(signal))).collect(),
        seen: snapshot.signals.of(id).map(|signal| signal.key().token()).join(" "),
        signal_count: snapshot.signals.rows.len(),
        faults: snapshot.delivery.faults().filter(|fault| fault.cut_off.contains(id)).take(20).collect(),
        findings: lesser_findings(id, snapshot),
        snooze: records::snoozes(store, roster, snapshot.today)?.into_iter().rfind(|snooze| snooze.consumer == id),
        follow_up: pending_follow_ups(notes).remove(id),
        tiles: report::consumer_tiles(row),
        chart: snapshot
            .usage
            .as_ref()
            .filter(|_| row.last_seen.is_some())
            .map(|data_window| queries_chart(data_window, weeks)),
        products: products(row, snapshot, request),
        objects: objects(row, snapshot, request),
        accounts: accounts(row, snapshot),
        cost: cost(row, snapshot, request),
        may_act: request.visitor != Visitor::Reader,
        name: (request.visitor == Visitor::Unnamed).then(|| request.person().unwrap_or_default()),
        today: snapshot.today,
        timeline,
        pager,
        row,
    })
}

fn facts(row: &ConsumerRow, snapshot: &Snapshot, request: &PageRequest) -> Vec<(&'static str, String, Option<String>)> {
    let filter =
        |name: &str, value: &Option<String>| value.as_ref().map(|value| request.consumers_address(name, value));
    let facts = [
        ("Owner", row.owner.clone(), filter("owner", &row.owner)),
        ("Annual value", row.annual_value.map(|value| snapshot.signals.money(value)), None),
        ("Renewal", row.renewal_date.map(date), None),
        ("Tier", row.tier.clone(), filter("tier", &row.tier)),
        ("Usually queries", row.rhythm.as_deref().map(format::capitalised), None),
        ("Alert held until", row.held_until.map(date), None),
        ("Id", Some(row.consumer.clone()), None),
    ];
    facts
        .into_iter()
        .filter_map(|(label, text, address)| Some((label, format::one_line(&text?, 200), address)))
        .collect()
}

fn lesser_findings(consumer: &str, snapshot: &Snapshot) -> String {
    let findings = snapshot
        .delivery
        .findings
        .iter()
        .filter(|finding| finding.affected.contains(consumer) && !finding.cut_off.contains(consumer));
    findings.map(|finding| finding.row.check.title().to_lowercase()).unique().join("; ")
}

fn products(row: &ConsumerRow, snapshot: &Snapshot, request: &PageRequest) -> Grid {
    let columns =
        [("Product", ""), ("Status", ""), ("Active days", "num wide"), ("Queries", "num"), ("Last query", "num wide")];
    Grid::all(&columns, snapshot.adoption_of(&row.consumer), |used| {
        vec![
            request.product_cell(&used.product, ""),
            GridCell::standing(&used.standing),
            GridCell::count(used.standing.active_days_28d),
            GridCell::count(used.standing.queries_28d),
            GridCell::maybe(used.standing.last_seen.map(date)),
        ]
    })
}

fn objects(row: &ConsumerRow, snapshot: &Snapshot, request: &PageRequest) -> Grid {
    let place = snapshot.place_of(&row.consumer).unwrap_or_default();
    let read = snapshot.detail.objects.iter().filter_map(|(names, year)| Some((names, year.readers.get(&place)?)));
    let read = read.sorted_by_key(|(_, reads)| Reverse((reads.queries_28d, reads.queries))).collect_vec();
    let columns = [("Object", ""), ("28 days", "num"), ("Year", "num wide"), ("Last read", "num")];
    Grid::of(&columns, &read, OBJECTS, "object-usage", |((product, object), reads)| {
        vec![
            request.object_cell(product, object),
            GridCell::count(reads.queries_28d),
            GridCell::count(reads.queries),
            GridCell::Text(date(reads.last)),
        ]
    })
}

fn accounts(row: &ConsumerRow, snapshot: &Snapshot) -> Grid {
    let accounts = snapshot.accounts.iter().filter(|account| account.consumer == row.consumer);
    Grid::all(&[("Account", ""), ("Roster", ""), ("Last query", "num")], accounts, |account| {
        let entitled = account
            .entitled
            .map_or("Not listed", |is_active| if is_active { "Entitled" } else { "No longer entitled" });
        vec![
            GridCell::named(account.account_name.as_deref().unwrap_or(&account.account), &account.account),
            GridCell::Text(entitled.to_owned()),
            GridCell::maybe(account.last_seen.map(date)),
        ]
    })
}

fn cost(row: &ConsumerRow, snapshot: &Snapshot, request: &PageRequest) -> Grid {
    let lines = snapshot.costs.consumers.iter().filter(|line| line.consumer == row.consumer && line.name.is_some());
    Grid::all(&[("Product and region", ""), ("Credits", "num wide"), ("Estimated cost", "num")], lines, |line| {
        let cost = report::money_cell(line.own_spend().amount(), &snapshot.currency);
        vec![
            request.product_cell(&line.product, &line.region),
            GridCell::Text(format::amount(line.spend.used.credits)),
            cost,
        ]
    })
}
