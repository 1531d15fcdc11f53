//! Active consumers week by week, and in each of the named periods. Free users count only towards their segment.

use std::collections::BTreeMap;

use chrono::NaiveDate;

use super::comparison::{Activity, Comparison, Totals};
use super::history::UsageHistory;
use crate::analysis::context::data_window::DataWindow;
use crate::analysis::context::entities::EntityIndex;
use crate::domain::{Period, Segment, Window};

#[derive(Clone, Copy, Debug)]
pub struct Week {
    pub days: Window,
    pub totals: Totals,
    /// Whether it starts in the first days of history, when first seen need not mean new.
    pub is_at_start: bool,
    /// Consumers who uninstalled in it, and have not come back.
    pub uninstalled: u64,
}

impl Week {
    pub fn is_whole(&self) -> bool {
        self.totals.now.unread_days == 0
    }
}

/// Every week of history, oldest first.
pub(crate) fn weeks(consumers: &[UsageHistory], uninstalls: &[NaiveDate], data_window: &DataWindow) -> Vec<Week> {
    let windows: Vec<Window> = (0..=data_window.week_count()).rev().map(|ago| data_window.week(ago)).collect();
    let totals = Comparison::of(consumers, windows.clone(), data_window).totals(|history| !history.is_free_user);
    let week = |(&days, totals): (&Window, Totals)| Week {
        days,
        totals,
        is_at_start: days.first <= data_window.opening().last,
        uninstalled: uninstalls.iter().filter(|day| days.contains(**day)).count() as u64,
    };
    windows[1..].iter().zip(totals).map(week).collect()
}

/// For each of [`Period::ALL`].
pub(crate) fn periods(consumers: &[UsageHistory], data_window: &DataWindow) -> [Activity; 4] {
    let mut periods = [Activity::default(); 4];
    for period in Period::ALL {
        periods[period as usize] = Comparison::with_previous(consumers, data_window.window(period), data_window)
            .totals(|history| !history.is_free_user)[0]
            .now;
    }
    periods
}

/// Each segment's use in each of [`Period::ALL`].
pub(crate) fn segments(
    consumers: &[UsageHistory],
    entities: &EntityIndex<'_>,
    data_window: &DataWindow,
) -> BTreeMap<Segment, [Totals; 4]> {
    let mut segments = BTreeMap::<_, [Totals; 4]>::new();
    for period in Period::ALL {
        let comparison = Comparison::with_previous(consumers, data_window.window(period), data_window);
        for (segment, group) in comparison.groups(|history| Some(entities.segments.of(history.consumer).segment)) {
            segments.entry(segment).or_default()[period as usize] = group.windows[0];
        }
    }
    segments
}
