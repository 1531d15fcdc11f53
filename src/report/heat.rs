//! The consumer-by-week heat map.

use std::cmp::Reverse;

use itertools::Itertools;

use super::chart::{Tick, week_ticks};
use crate::analysis::{Consumer, DataWindow, RECENT_WEEKS, Snapshot};
use crate::domain::{Status, Window, consumer_path};
use crate::present::text::name;
use crate::present::{Tone, status};
use crate::support::format;

/// Each band that is drawn: its status, whether its consumers have a risk besides, and the most rows that it may take.
const BANDS: [(Status, bool, usize); 6] = [
    (Status::Dormant, false, 20),
    (Status::Uninstalled, false, 10),
    (Status::Declining, false, 15),
    (Status::Active, true, 15),
    (Status::Active, false, 20),
    (Status::Offboarded, false, 10),
];

pub(super) struct Heat {
    pub ticks: Vec<Tick>,
    pub bands: Vec<Band>,
    pub has_unread: bool,
    pub left_out: Option<String>,
}

pub(super) struct Band {
    pub title: String,
    pub tone: Tone,
    pub rows: Vec<Strip>,
}

pub(super) struct Strip {
    pub name: String,
    pub address: Option<String>,
    /// Each week's CSS class and tooltip.
    pub cells: Vec<(String, String)>,
}

impl Heat {
    pub fn of(snapshot: &Snapshot, data_window: &DataWindow) -> Self {
        let weeks =
            (0..data_window.week_count().min(RECENT_WEEKS as u64)).rev().map(|ago| data_window.week(ago)).collect_vec();
        let cell = |(&days, week): (&u8, &Window)| match (days, data_window.unread(*week)) {
            (0, 1..) => ("unread".to_owned(), format!("{}: not read in full", format::short_date(week.last))),
            _ => (format!("h{days}"), format!("{}: {}", format::short_date(week.last), format::counted(days, "day"))),
        };
        let band = |(status, is_at_risk, cap): (Status, bool, usize)| {
            let is_member = |consumer: &&Consumer| {
                consumer.status() == status
                    && consumer.hidden_risk(&consumer.overall).is_some() == is_at_risk
                    && consumer.recent_weeks.iter().any(|days| *days > 0)
            };
            let members = snapshot.consumers.iter().filter(is_member).sorted_by_key(|Consumer { overall, .. }| {
                Reverse((overall.dormant_since(), overall.four_weeks.now.days, overall.four_weeks.before.days))
            });
            let rows = members.take(cap).map(|consumer| Strip {
                name: name(&consumer.name),
                address: snapshot.console_url.as_ref().map(|root| format!("{root}{}", consumer_path(&consumer.id))),
                cells: consumer.recent_weeks[RECENT_WEEKS - weeks.len()..].iter().zip(&weeks).map(cell).collect(),
            });
            let (title, tone) = match is_at_risk {
                true => ("Active, at risk".to_owned(), Tone::Warn),
                false => (status::label(status), status::tone(status)),
            };
            Band { title, tone, rows: rows.collect() }
        };
        let bands = BANDS.into_iter().map(band).filter(|band| !band.rows.is_empty()).collect_vec();
        let (shown, all) = (bands.iter().map(|band| band.rows.len()).sum::<usize>(), snapshot.consumers.len());
        Self {
            ticks: week_ticks(&weeks.iter().map(|week| week.last).collect_vec()),
            has_unread: weeks.iter().any(|week| data_window.unread(*week) > 0),
            left_out: (shown < all).then(|| {
                format!(
                    "This shows {} of {} consumers: the latest to go dormant, and the most active of the rest. Those with no query in these weeks are left out.",
                    format::count(shown),
                    format::count(all),
                )
            }),
            bands,
        }
    }
}
