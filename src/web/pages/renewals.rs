//! `/renewals`: those that are coming, those that have passed, and whether risks came before the lost ones.

use askama::Template;
use axum::response::Response;
use chrono::NaiveDate;
use itertools::Itertools;

use crate::analysis::{Amount, Consumer, RENEWAL_DAYS, Renewal, RenewalResult, Snapshot, WarningScore};
use crate::domain::shifted;
use crate::present::amounts::AmountText;
use crate::present::contracts::money;
use crate::present::{Tile, Tone, renewals};
use crate::report::{Grid, GridCell};
use crate::support::format::{self, counted, date};
use crate::web::page::{Layout, PageRequest, html};
use crate::web::query::{Pager, Select};

#[derive(Template)]
#[template(path = "console/renewals.html")]
struct RenewalsPage {
    layout: Layout,
    has_any: bool,
    owners: Select,
    tiles: Vec<Tile>,
    score: Vec<String>,
    /// Each with its label and its address, and whether it is the one that is shown.
    tabs: [(String, String, bool); 2],
    list: Grid,
    pager: Pager,
}

fn tiles(coming: &[&Renewal], passed: &[&Renewal], Snapshot { consumers, book, today, .. }: &Snapshot) -> Vec<Tile> {
    let tile = |label: &str, renewals: Vec<&&Renewal>, value: fn(&Renewal) -> Option<u64>| {
        let values = renewals.iter().unique_by(|renewal| &renewal.consumer).map(|renewal| value(renewal)).collect_vec();
        let at_least = if values.contains(&None) { "≥ " } else { "" };
        let sum = money(values.iter().flatten().sum::<u64>(), &book.currency);
        match book.has_values() {
            true => Tile::new(label, format!("{at_least}{sum}"), counted(values.len(), "customer")),
            false => Tile::new(label, format::count(values.len()), ""),
        }
    };
    let soon = coming.iter().filter(|one| one.date <= shifted(*today, RENEWAL_DAYS) && one.after.is_none());
    let at_risk = soon.clone().filter(|one| consumers.by_id(&one.consumer).is_some_and(Consumer::is_at_risk));
    let recent = passed.iter().filter(|one| one.date > shifted(*today, -365));
    let (lost, kept) = recent.partition(|one| one.result == RenewalResult::Lost);
    vec![
        tile(&format!("Due within {RENEWAL_DAYS} days or overdue"), soon.collect(), |one| one.before),
        tile("Of those, with an open risk", at_risk.collect(), |one| one.before),
        tile("Renewed in the last year", kept, |one| one.after),
        tile("Lost in the last year", lost, |one| one.before),
    ]
}

fn customer(renewal: &Renewal, snapshot: &Snapshot, request: &PageRequest) -> GridCell {
    let root = snapshot.consumers.by_id(&renewal.consumer).map(|_| request.root.as_str());
    GridCell::consumer_under(root, &renewal.consumer, &renewal.name, renewal.owner.as_deref().unwrap_or_default())
}

fn due(day: NaiveDate, today: NaiveDate) -> GridCell {
    let when = match (day - today).num_days() {
        0 => "today".to_owned(),
        days @ 1.. => format!("in {}", counted(days, "day")),
        days => format!("{} overdue", counted(-days, "day")),
    };
    GridCell::Named(date(day), when)
}

fn use_in_the_year(renewal: &Renewal) -> GridCell {
    let Some(year) = renewal.year else { return GridCell::Text("Not known".to_owned()) };
    let queries = Amount::counted(year.queries, year.unread_days == 0).written(|queries| format::decimal(queries, 0));
    GridCell::Named(queries, format!("on {}", counted(year.days, "day")))
}

fn coming_grid(renewals: Vec<&Renewal>, snapshot: &Snapshot, request: &PageRequest) -> Grid {
    let columns = [
        ("Customer", ""),
        ("Renewal", ""),
        ("Annual value", "num"),
        ("Risk", ""),
        ("Last contact", "num wide"),
        ("Queries in the contract year", "num wide"),
        ("Active days by week", "wide"),
    ];
    Grid::all(&columns, renewals, |renewal| {
        let (consumer, written) =
            (snapshot.consumers.by_id(&renewal.consumer), |cents| money(cents, &snapshot.book.currency));
        let risk = consumer.and_then(|consumer| consumer.risk(&consumer.overall));
        let none = if consumer.is_some_and(Consumer::is_unlinked) { "Not linked" } else { "None" };
        let signed = renewal.after.map(|cents| format!("{} is signed", written(cents))).unwrap_or_default();
        vec![
            customer(renewal, snapshot, request),
            due(renewal.date, snapshot.today),
            GridCell::Named(renewal.before.map_or("–".to_owned(), written), signed),
            risk.map_or(GridCell::pill((none, Tone::Plain)), |risk| GridCell::signal(risk.kind)),
            GridCell::date(renewal.last_contact),
            use_in_the_year(renewal),
            GridCell::spark(
                &consumer.map(|consumer| consumer.recent_weeks.map(f64::from).to_vec()).unwrap_or_default(),
            ),
        ]
    })
}

fn passed_grid(renewals: Vec<&Renewal>, snapshot: &Snapshot, request: &PageRequest) -> Grid {
    let columns = [
        ("Customer", ""),
        ("Renewal", ""),
        ("Result", ""),
        ("Before", "num"),
        ("After", "num"),
        ("Warning", "wide"),
        ("Contact", "num wide"),
        ("Queries in the contract year", "num wide"),
    ];
    Grid::all(&columns, renewals, |renewal| {
        let value = |cents: Option<u64>| GridCell::maybe(cents.map(|cents| money(cents, &snapshot.book.currency)));
        // The contracts may only be out of date.
        let last_query = snapshot.consumers.by_id(&renewal.consumer).and_then(|consumer| consumer.judged().last_seen);
        let queries_on = last_query.filter(|day| renewal.result == RenewalResult::Lost && *day >= renewal.date);
        vec![
            customer(renewal, snapshot, request),
            GridCell::Named(
                date(renewal.date),
                queries_on.map(|day| format!("queried on {}", date(day))).unwrap_or_default(),
            ),
            GridCell::pill(renewals::result(renewal.result)),
            value(renewal.before),
            value(renewal.after),
            GridCell::Text(renewals::warning(renewal)),
            GridCell::date(renewal.last_contact.filter(|_| renewal.was_contacted())),
            use_in_the_year(renewal),
        ]
    })
}

pub(in crate::web) async fn page(request: PageRequest) -> Response {
    request
        .answer(|request| {
            let published = request.published()?;
            let (snapshot, all) = (&published.snapshot, published.renewals(request)?);
            let owner = request.parameters.get("owner");
            let is_chosen = |renewal: &&Renewal| {
                owner.is_none_or(|owner| {
                    renewal.owner.as_ref().is_some_and(|own| own.to_lowercase() == owner.to_lowercase())
                })
            };
            let chosen = all.iter().filter(is_chosen).cloned().collect_vec();
            let (coming, mut passed): (Vec<_>, Vec<_>) =
                chosen.iter().partition(|one| one.result == RenewalResult::Open);
            passed.reverse();
            let owners =
                all.iter().filter_map(|renewal| renewal.owner.clone()).unique_by(|owner| owner.to_lowercase()).sorted();
            let shows_passed = request.parameters.get("show") == Some("passed");
            let tab = |label: &str, show: &str, rows: &[&Renewal]| {
                let address = request.parameters.with(&[("show", show)]) + "#list";
                (format!("{label} ({})", format::count(rows.len())), address, shows_passed == (show == "passed"))
            };
            let tabs = [tab("Coming", "coming", &coming), tab("Passed", "passed", &passed)];
            let tiles = tiles(&coming, &passed, snapshot);
            let (rows, pager) = request.parameters.page_of(if shows_passed { passed } else { coming });
            let score = WarningScore::of(&chosen).map(|score| renewals::score(&score, &snapshot.book.currency));
            html(&RenewalsPage {
                layout: request.layout("Renewals"),
                has_any: !all.is_empty(),
                owners: Select::new(
                    "owner",
                    "Owner",
                    owner,
                    owners.map(|owner| (owner.clone(), format::one_line(&owner, 80))),
                ),
                list: if shows_passed {
                    passed_grid(rows, snapshot, request)
                } else {
                    coming_grid(rows, snapshot, request)
                },
                score: score.unwrap_or_default(),
                tiles,
                tabs,
                pager,
            })
        })
        .await
}
