//! Who arrived, returned and left.

use std::collections::HashSet;

use super::grid::{Grid, GridCell};
use super::text::left_out;
use crate::analysis::{Consumer, DataWindow, Movement, Snapshot};
use crate::domain::{Total, consumer_path, list_path};
use crate::present::status::rhythm_of;
use crate::present::text::name;
use crate::support::format::{self, counted, short_date};

const LISTED: usize = 8;
/// The appendix lists everyone up to this number. Beyond it nobody could be looked up there, so it keeps to the busiest.
const WHOLE_APPENDIX: usize = 1000;
const SHORT_APPENDIX: usize = 100;

pub(super) struct ChangesSection {
    pub groups: Vec<Group>,
    pub everyone: Grid,
}

pub(super) struct Group {
    pub title: &'static str,
    pub colour: &'static str,
    pub meaning: &'static str,
    pub count: String,
    /// Where the console lists them all.
    pub address: Option<String>,
    /// A name, an address and a detail.
    pub members: Vec<(String, Option<String>, String)>,
    /// Says how many of the count are named in another group instead.
    pub elsewhere: Option<String>,
    pub left_out: Option<String>,
}

impl Group {
    fn new(
        snapshot: &Snapshot,
        title: &'static str,
        colour: &'static str,
        meaning: &'static str,
        members: Vec<&Consumer>,
        detail: &dyn Fn(&Consumer) -> String,
    ) -> Self {
        let root = snapshot.console_url.as_deref();
        let movement =
            if title == "Arrived" { "first_seen".to_owned() } else { title.to_lowercase().replace(' ', "_") };
        let list = list_path(&[("period", "7d"), ("movement", &movement), ("free_users", "no")], Total::Consumers);
        Self {
            address: root.map(|root| format!("{root}{list}")),
            title,
            colour,
            meaning,
            count: format::count(members.len()),
            elsewhere: None,
            left_out: left_out(members.len(), LISTED, "consumers"),
            members: members
                .into_iter()
                .take(LISTED)
                .map(|consumer| {
                    (
                        name(&consumer.name),
                        root.map(|root| format!("{root}{}", consumer_path(&consumer.id))),
                        detail(consumer),
                    )
                })
                .collect(),
        }
    }
}

fn last_query(consumer: &Consumer) -> String {
    consumer.overall.last_seen.map(|day| format!("Last query {}", short_date(day))).unwrap_or_default()
}

fn with_rhythm(consumer: &Consumer) -> String {
    match (consumer.moved(&consumer.overall).is_some(), consumer.overall.uninstalled_on()) {
        (true, _) => "Moved to another account".to_owned(),
        (false, Some(day)) => format!("Uninstalled {}", short_date(day)),
        (false, None) => format!("{} · {}", last_query(consumer), rhythm_of(&consumer.overall).unwrap_or_default()),
    }
}

/// Its count is whole, as it is a term of the weekly movement. Whoever is in a graver group is named only there.
fn lapsed(snapshot: &Snapshot) -> Group {
    let (mut rest, mut places) =
        (Consumer::busiest_first(snapshot.consumers.with_movement(Movement::Lapsed)), Vec::new());
    let total = rest.len();
    let graver: [(_, HashSet<_>); 2] = [
        ("Went quiet", snapshot.consumers.went_quiet().map(|consumer| &consumer.id).collect()),
        ("Uninstalled", snapshot.consumers.uninstalled().map(|consumer| &consumer.id).collect()),
    ];
    for (title, members) in graver {
        let before = rest.len();
        rest.retain(|consumer| !members.contains(&consumer.id));
        let count = before - rest.len();
        places.extend((count > 0).then(|| format!("{} under “{title}”", format::count(count))));
    }
    Group {
        count: format::count(total),
        elsewhere: (!places.is_empty())
            .then(|| format!("The count includes {}, not named again here.", places.join(" and "))),
        left_out: left_out(total, total - rest.len() + LISTED, "consumers"),
        ..Group::new(
            snapshot,
            "Lapsed",
            "c2",
            "Active last week but not this one, which is often normal",
            rest,
            &with_rhythm,
        )
    }
}

impl ChangesSection {
    pub fn of(snapshot: &Snapshot, data_window: &DataWindow) -> Self {
        let products = |consumer: &Consumer| {
            format::list(consumer.products.iter().flat_map(|usage| usage.product.as_deref()).map(name), 2)
        };
        let moved = |movement| Consumer::busiest_first(snapshot.consumers.with_movement(movement));

        let (title, meaning) = match data_window.week(0).first <= data_window.opening().last {
            true => ("First seen", "History has only just begun, so they may not be new"),
            false => ("Arrived", "First query ever"),
        };
        let mut groups = vec![
            Group::new(snapshot, title, "c3", meaning, moved(Movement::FirstSeen), &|consumer| {
                format!("{} · {}", products(consumer), counted(consumer.overall.week.now.days, "active day"))
            }),
            Group::new(
                snapshot,
                "Went quiet",
                "c4",
                "Now silent for longer than their own rhythm allows",
                Consumer::busiest_first(snapshot.consumers.went_quiet()),
                &with_rhythm,
            ),
        ];
        let uninstalled = Consumer::busiest_first(snapshot.consumers.uninstalled());
        if !uninstalled.is_empty() {
            groups.push(Group::new(
                snapshot,
                "Uninstalled",
                "c6",
                "Removed the listing, and have not queried since",
                uninstalled,
                &last_query,
            ));
        }
        // Without both weeks, an unread day would pass for an absence.
        if snapshot.comparable_week().is_some() {
            let usually = |consumer: &Consumer| format::capitalised(&rhythm_of(&consumer.overall).unwrap_or_default());
            groups.insert(
                1,
                Group::new(
                    snapshot,
                    "Returned",
                    "c1",
                    "Back after a week or more",
                    moved(Movement::Returned),
                    &usually,
                ),
            );
            groups.push(lapsed(snapshot));
        }

        Self { groups, everyone: everyone(snapshot) }
    }
}

fn everyone(snapshot: &Snapshot) -> Grid {
    let columns = [
        ("Consumer", ""),
        ("Status", ""),
        ("Active days, of 28", "num"),
        ("28 days before", "num"),
        ("Queries, 28 days", "num wide"),
        ("First seen", "num wide"),
        ("Last seen", "num"),
    ];
    let limit = if snapshot.consumers.len() <= WHOLE_APPENDIX { WHOLE_APPENDIX } else { SHORT_APPENDIX };
    Grid::of(&columns, &Consumer::busiest_first(snapshot.consumers.iter()), limit, "consumers", |consumer| {
        let usage = &consumer.overall;
        vec![
            GridCell::consumer(consumer, &consumer.id, snapshot),
            GridCell::standing(consumer, usage),
            GridCell::count(usage.four_weeks.now.days),
            GridCell::maybe(usage.trend.map(|_| format::count(usage.four_weeks.before.days))),
            GridCell::count(usage.four_weeks.now.queries),
            GridCell::date(usage.detail.first_seen),
            GridCell::date(usage.last_seen),
        ]
    })
}
