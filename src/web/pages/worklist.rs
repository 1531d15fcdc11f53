//! `/worklist`: what one owner, or everyone, still has to do.

use std::collections::HashMap;

use askama::Template;
use axum::response::Response;
use itertools::Itertools;

use crate::analysis::{NearRenewal, Progress, Snapshot, WorkItem};
use crate::app::records;
use crate::domain::Note;
use crate::present::Tone;
use crate::report::signal_tone;
use crate::support::error::Result;
use crate::support::format::{self, date};
use crate::web::index::OwnerFilter;
use crate::web::page::{Layout, PageRequest, html};
use crate::web::query::{Pager, Select};
use crate::web::state::Published;

/// One line of the list, on this page or on the overview.
pub(super) struct WorkLine {
    pub name: String,
    pub address: String,
    pub label: &'static str,
    pub tone: Tone,
    pub reason: String,
    pub last_note: Option<String>,
    pub owner: Option<String>,
    pub value: Option<String>,
    /// Only if it is near or overdue.
    pub renewal: Option<String>,
}

/// It is read for each request, so that a note shows at once.
pub(super) fn progress(request: &PageRequest, published: &Published) -> Result<Progress> {
    records::progress(&request.state.store, &published.inputs, published.snapshot.today)
}

pub(super) fn items<'a>(progress: &'a Progress, published: &'a Published, owner: &OwnerFilter) -> Vec<WorkItem<'a>> {
    let Published { snapshot, index, .. } = published;
    let mut items = progress.worklist(&snapshot.signals);
    items.retain(|item| index.entry(snapshot, item.consumer()).is_some_and(|entry| owner.passes(entry)));
    items
}

pub(super) fn lines(
    progress: &Progress,
    items: &[WorkItem<'_>],
    request: &PageRequest,
    snapshot: &Snapshot,
) -> Vec<WorkLine> {
    let last_notes: HashMap<&str, &Note> = progress.notes.iter().map(|note| (note.consumer.as_str(), note)).collect();
    let line = |item: &WorkItem<'_>| {
        let row = snapshot.consumer(item.consumer())?;
        let (label, tone, reason) = match item {
            WorkItem::Signal(signal) => {
                (signal.kind.label(), signal_tone(signal.kind), format::one_line(&signal.reason, 600))
            }
            WorkItem::FollowUp(note) => ("Follow-up due", Tone::Plain, follow_up_reason(note, snapshot)?),
        };
        let renewal = NearRenewal::of(row.renewal_date, snapshot.today);
        Some(WorkLine {
            name: format::one_line(&row.name, 120),
            address: request.consumer_address(&row.consumer),
            last_note: last_notes.get(item.consumer()).map(|note| note.in_words()),
            owner: row.owner.as_deref().map(|owner| format::one_line(owner, 80)),
            value: row.annual_value.map(|value| snapshot.signals.money(value)),
            renewal: renewal.map(|renewal| format::capitalised(&renewal.in_words())),
            label,
            tone,
            reason,
        })
    };
    items.iter().filter_map(line).collect()
}

fn follow_up_reason(note: &Note, snapshot: &Snapshot) -> Option<String> {
    let open = snapshot.signals.of(&note.consumer).map(|signal| signal.kind.label().to_lowercase()).unique().join(", ");
    let open = if open.is_empty() { "No signal is open now".to_owned() } else { format!("Still open: {open}") };
    Some(format!("The follow-up was set for {}. {open}.", date(note.follow_up?)))
}

#[derive(Template)]
#[template(path = "console/worklist.html")]
struct WorklistPage {
    layout: Layout,
    owner: Select,
    is_own: bool,
    /// False if the owner who is asked for has no consumer.
    is_known: bool,
    total: usize,
    /// How many open signals are left out, as they are handled or snoozed, and where to find them.
    set_aside: Option<(usize, String)>,
    lines: Vec<WorkLine>,
    pager: Pager,
}

pub(in crate::web) async fn page(request: PageRequest) -> Response {
    request
        .answer(|request| {
            let published = request.published()?;
            let Published { snapshot, index, .. } = &*published;
            let own = request.person().and_then(|person| index.owner_called(person));
            // An empty `owner` asks for everyone's.
            let wanted =
                if request.parameters.given("owner").is_some() { request.parameters.get("owner") } else { own };
            let (progress, owner) = (progress(request, &published)?, OwnerFilter::named(wanted));
            let items = items(&progress, &published, &owner);
            let open = snapshot
                .signals
                .rows
                .iter()
                .filter(|signal| index.entry(snapshot, &signal.consumer).is_some_and(|entry| owner.passes(entry)));
            let set_aside = open.count() - items.iter().filter(|item| matches!(item, WorkItem::Signal(_))).count();
            let (total, (items, pager)) = (items.len(), request.parameters.page_of(items));
            html(&WorklistPage {
                layout: request.layout("Worklist"),
                owner: Select::new("owner", "Owner", wanted, index.owner_choices().collect_vec()),
                is_known: wanted.is_none() || index.with_rows(snapshot).any(|(_, entry)| owner.passes(entry)),
                is_own: wanted.is_some() && wanted == own,
                set_aside: (set_aside > 0)
                    .then(|| (set_aside, request.consumers_address("signal=any&owner", wanted.unwrap_or_default()))),
                lines: lines(&progress, &items, request, snapshot),
                total,
                pager,
            })
        })
        .await
}
