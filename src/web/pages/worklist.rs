//! `/worklist`: what one owner, or everyone, still has to do.

use std::collections::{HashMap, HashSet};

use askama::Template;
use axum::response::Response;
use itertools::Itertools;

use crate::analysis::{OpenSignal, Progress, Snapshot, WorkItem};
use crate::app::records;
use crate::domain::Note;
use crate::present::text::{name, short_name};
use crate::present::{Tone, notes, reasons, risk, signals};
use crate::support::error::Result;
use crate::support::format;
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
    let mut items = progress.worklist(&snapshot.consumers);
    items.retain(|item| index.entry(snapshot, &item.consumer().id).is_some_and(|entry| owner.passes(entry)));
    items
}

pub(super) fn lines(
    progress: &Progress,
    items: &[WorkItem<'_>],
    request: &PageRequest,
    snapshot: &Snapshot,
) -> Vec<WorkLine> {
    let last_notes: HashMap<&str, &Note> = progress.notes.iter().map(|note| (note.consumer.as_str(), note)).collect();
    let line = |&item: &WorkItem<'_>| {
        let consumer = item.consumer();
        let (label, tone, reason) = match item {
            WorkItem::Signal(signal) => (
                signals::label(signal.kind),
                signals::tone(signal.kind),
                format::one_line(&reasons::of_signal(signal), 600),
            ),
            WorkItem::FollowUp(_, note) => ("Follow-up due", Tone::Plain, reasons::of_follow_up(consumer, note)),
        };
        WorkLine {
            name: name(&consumer.name),
            address: request.consumer_address(&consumer.id),
            last_note: last_notes.get(consumer.id.as_str()).map(|note| notes::summary(note)),
            owner: consumer.owner().map(short_name),
            value: risk::annual_value(consumer, &snapshot.consumers),
            renewal: consumer
                .near_renewal(snapshot.today)
                .map(|renewal| format::capitalised(&signals::renewal(renewal))),
            label,
            tone,
            reason,
        }
    };
    items.iter().map(line).collect()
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

/// How many of these signals have no line. That of a follow-up names all its consumer's signals.
fn left_out<'a>(open: impl Iterator<Item = OpenSignal<'a>>, items: &[WorkItem<'_>]) -> usize {
    let (signals, follow_ups): (Vec<_>, Vec<_>) = items.iter().partition(|item| matches!(item, WorkItem::Signal(_)));
    let followed_up: HashSet<_> = follow_ups.into_iter().map(|item: &WorkItem<'_>| &item.consumer().id).collect();
    let listed = signals.into_iter().filter(|item| !followed_up.contains(&item.consumer().id)).count();
    open.filter(|signal| !followed_up.contains(&signal.consumer.id)).count() - listed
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
                .consumers
                .signals()
                .filter(|signal| index.entry(snapshot, &signal.consumer.id).is_some_and(|entry| owner.passes(entry)));
            let set_aside = left_out(open, &items);
            let (total, (items, pager)) = (items.len(), request.parameters.page_of(items));
            html(&WorklistPage {
                layout: request.layout("Worklist"),
                owner: Select::new("owner", "Owner", wanted, index.owner_choices().collect_vec()),
                is_known: wanted.is_none() || index.with_consumers(snapshot).any(|(_, entry)| owner.passes(entry)),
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
