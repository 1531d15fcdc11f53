//! `/worklist`: what one owner, or everyone, still has to do, with a row for each customer and its forms in place.

use askama::Template;
use axum::response::Response;
use axum_extra::extract::CookieJar;
use chrono::NaiveDate;
use itertools::Itertools;

use super::actions::{Body, submit};
use crate::analysis::{RECENT_WEEKS, WorkItem, WorkList};
use crate::app::edit::Editor;
use crate::app::snooze;
use crate::domain::NoteOutcome;
use crate::present::text::{name, short_name};
use crate::present::{Tone, delivery, notes, reasons, risk, signals};
use crate::report::sparkline;
use crate::support::error::Error;
use crate::support::format::{self, date};
use crate::web::index::OwnerFilter;
use crate::web::page::{Layout, OWNER_COOKIE, PageRequest, html, remembered};
use crate::web::published::Published;
use crate::web::query::{Pager, Select};

const TABS: [(WorkList, &str, &str); 4] = [
    (WorkList::Open, "To do", "No signal is waiting, and no follow-up is due."),
    (WorkList::FollowUp, "Awaiting a follow-up", "No follow-up is set for a later day."),
    (WorkList::Snoozed, "Snoozed", "Nobody is snoozed."),
    (WorkList::Handled, "Handled", "No open signal has been dealt with."),
];

/// One row of the list, on this page or on the overview.
pub(super) struct WorkLine {
    pub id: String,
    pub name: String,
    pub address: String,
    /// Each signal and follow-up, with its label, its tone and its reason.
    pub reasons: Vec<(&'static str, Tone, String)>,
    pub fault: Option<String>,
    /// The last note, and any snooze.
    pub done: Vec<String>,
    pub is_snoozed: bool,
    pub spark: String,
    pub owner: Option<String>,
    pub value: Option<String>,
    /// Only if it is near or overdue.
    pub renewal: Option<String>,
    /// The signals that the row shows, for its form to say which its author saw.
    pub seen: String,
}

pub(super) fn line(item: &WorkItem<'_>, request: &PageRequest, published: &Published) -> WorkLine {
    let consumer = item.consumer;
    let snapshot = &published.snapshot;
    let year = snapshot.consumers.index_of(&consumer.id).and_then(|index| published.year.of_consumer(index));
    let weeks = year.iter().flat_map(|year| year.queries.iter().tail(snapshot.whole_weeks().len().min(RECENT_WEEKS)));
    let follow_up = item.follow_up.map(|note| match note.follow_up.filter(|day| *day > snapshot.today) {
        Some(day) => ("Follow-up", Tone::Plain, format!("It is due on {}.", date(day))),
        None => ("Follow-up due", Tone::Plain, reasons::of_follow_up(consumer, note)),
    });
    let open = item.signals.iter().map(|&one| {
        (signals::label(one.kind), signals::tone(one.kind), format::one_line(&reasons::of_signal(one), 600))
    });
    let note = item.last_note.map(|note| format!("Last note, {}", notes::summary(note)));
    let snooze =
        item.snooze.map(|one| format!("Snoozed through {}: {}", date(one.until), format::one_line(&one.reason, 300)));
    // A follow-up that is due names all that is open.
    let seen = if item.follow_up.is_some() { consumer.signals().collect() } else { item.signals.clone() };
    WorkLine {
        id: consumer.id.clone(),
        name: name(&consumer.name),
        address: request.consumer_address(&consumer.id),
        reasons: follow_up.into_iter().chain(open).collect(),
        fault: delivery::fault(&snapshot.delivery, consumer.overall.fault).map(|fault| format::one_line(&fault, 300)),
        done: note.into_iter().chain(snooze).collect(),
        is_snoozed: item.snooze.is_some(),
        spark: sparkline(&weeks.copied().map(f64::from).collect_vec()),
        owner: consumer.owner().map(short_name),
        value: risk::annual_value(consumer, &snapshot.consumers),
        renewal: consumer.near_renewal(snapshot.today).map(|renewal| format::capitalised(&signals::renewal(renewal))),
        seen: seen.iter().map(|signal| signal.key().token()).join(" "),
    }
}

#[derive(Template)]
#[template(path = "console/worklist.html")]
struct WorklistPage<'a> {
    layout: Layout,
    owner: Select,
    is_own: bool,
    /// False if the owner who is asked for has no consumer.
    is_known: bool,
    to_do: usize,
    /// Each with its label and its address, and whether it is the one that is shown.
    tabs: Vec<(String, String, bool)>,
    show: &'static str,
    if_empty: &'static str,
    lines: Vec<WorkLine>,
    /// The consumer whose form is open, as the one before them was just saved.
    next: &'a str,
    /// The query with which a form leads back here.
    back: String,
    pager: Pager,
    owners: Vec<(String, String)>,
    may_act: bool,
    name: Option<&'a str>,
    today: NaiveDate,
}

/// An empty name stands for everyone.
fn has_consumers(owner: &str, published: &Published) -> bool {
    let owner = OwnerFilter::named(Some(owner).filter(|owner| !owner.is_empty()));
    published.index.with_consumers(&published.snapshot).any(|(_, entry)| owner.passes(entry))
}

pub(in crate::web) async fn page(request: PageRequest) -> Response {
    request
        .answer(|request| {
            let (published, parameters) = (request.state.latest()?, &request.parameters);
            let snapshot = &published.snapshot;
            let index = &published.index;
            let own = request.person().and_then(|person| index.owner_called(person));
            let has_consumers = |owner: &&str| has_consumers(owner, &published);
            let remembered_owner = request.remembered_owner.as_deref().filter(has_consumers);
            // An empty `owner` asks for everyone's.
            let wanted = parameters.given("owner").or(remembered_owner).map(str::trim);
            let wanted = wanted.map_or(own, |wanted| Some(wanted).filter(|wanted| !wanted.is_empty()));
            let shown = parameters.get("show").map(str::parse::<WorkList>).transpose();
            let shown = shown
                .map_err(|_| Error::usage("`show` is open, follow_up, snoozed or handled"))?
                .unwrap_or(WorkList::Open);
            let owner = OwnerFilter::named(wanted);
            let mut lists = snapshot.progress.worklists(&snapshot.consumers).map(|mut items| {
                items.retain(|item| index.entry(snapshot, &item.consumer.id).is_some_and(|entry| owner.passes(entry)));
                items
            });
            let address =
                |list: WorkList| parameters.with(&[("owner", wanted.unwrap_or_default()), ("show", list.into())]);
            let tabs = TABS.iter().zip(&lists).map(|(&(list, label, _), items)| {
                (format!("{label} ({})", format::count(items.len())), address(list), list == shown)
            });
            let (tabs, to_do) = (tabs.collect(), lists[0].len());
            let (items, pager) = parameters.page_of(std::mem::take(&mut lists[shown as usize]));
            let page = html(&WorklistPage {
                layout: request.layout("Worklist"),
                owner: Select::new("owner", "Owner", wanted, index.owner_choices()),
                is_known: wanted.as_ref().is_none_or(has_consumers),
                is_own: wanted.is_some() && wanted == own,
                show: shown.into(),
                if_empty: TABS[shown as usize].2,
                lines: items.iter().map(|item| line(item, request, &published)).collect(),
                next: parameters.get("next").unwrap_or_default(),
                back: format!(
                    "{}&page={}",
                    address(shown),
                    parameters.get("page").and_then(|page| page.parse().ok()).unwrap_or(1)
                ),
                owners: index
                    .owner_choices()
                    .collect_vec()
                    .split_last()
                    .map(|(_, named)| named.to_vec())
                    .unwrap_or_default(),
                may_act: request.may_act(),
                name: request.name_to_offer(),
                today: snapshot.today,
                to_do,
                tabs,
                pager,
            })?;
            let chosen = parameters.given("owner").map(|owner| remembered(OWNER_COOKIE, owner));
            Ok((chosen.into_iter().fold(CookieJar::new(), CookieJar::add), page))
        })
        .await
}

/// Assigns or snoozes all the rows that are ticked.
pub(in crate::web) async fn change_several(request: PageRequest, body: Body) -> Response {
    submit(request, body, |action| {
        let consumers: Vec<_> = action.form.all("id").map(|id| action.consumer(id)).try_collect()?;
        if consumers.is_empty() {
            return Err(Error::usage("tick at least one customer in the list").into());
        }
        if action.form.get("do") == Some("assign") {
            let owner = action.form.get("owner").ok_or_else(|| Error::usage("say who is to own them"))?;
            let mut editor = Editor::new(action.roster, action.author.clone(), action.today);
            consumers.iter().try_for_each(|consumer| editor.assign(consumer, Some(owner)))?;
            editor.save(action.store)?;
            return Ok(action.back_to_list(if action.request.state.catch_up() { "several" } else { "late" }, None));
        }
        let until = action.date("until")?.ok_or_else(|| Error::usage("a snooze needs a last day"))?;
        let reason = action.form.get("reason").unwrap_or_default();
        for consumer in consumers {
            snooze::set(action.store, action.roster, action.today, &consumer.id, until, reason, &action.author)?;
        }
        Ok(action.back_to_list("several", None))
    })
    .await
}
