//! Any month's cost, attributed to those who read each region's copy in that month.

use std::collections::BTreeSet;

use super::attribution::{self, CostLine, UnreadCost};
use super::events::{self, CostEvent};
use super::ledger::Ledger;
use super::providers;
use super::readers::RegionReaders;
use super::spend::Spend;
use crate::analysis::amount::Gap;
use crate::analysis::context::data_window::DataWindow;
use crate::analysis::usage::histories::Histories;
use crate::domain::{Month, Window};
use crate::support::error::Result;

pub(crate) struct Showback<'a> {
    /// They know every account and listing up to today, so that each month is shown under today's names.
    pub histories: &'a Histories<'a>,
    ledger: Option<(DataWindow, Ledger<'a>)>,
    /// From the first day with a cost to the settled day. Nothing if the refresh view was never read.
    pub days: Option<Window>,
}

#[derive(Default)]
pub(crate) struct MonthLines {
    /// The dearest first.
    pub lines: Vec<CostLine>,
    pub unread: Vec<UnreadCost>,
    /// What the total lacks, also for providers that have served no region yet.
    pub unread_in_total: Spend,
    /// Each provider's cost.
    pub providers: Vec<(String, Spend)>,
    pub readers: RegionReaders,
    /// Whether any settled day of the month was read, so that no line means no cost.
    pub is_read: bool,
    /// Whether all were.
    pub is_complete: bool,
}

impl<'a> Showback<'a> {
    pub fn load(histories: &'a Histories<'a>) -> Result<Self> {
        let ledger = Ledger::of(histories.history, &histories.entities.inputs.config, histories.today)?;
        let days = ledger.as_ref().map(|(data_window, ledger)| {
            let firsts = ledger.regions().filter_map(|region_ledger| region_ledger.first_day());
            Window::new(firsts.fold(data_window.span.first, Ord::min), data_window.settled)
        });
        Ok(Self { histories, ledger, days })
    }

    pub fn cost_window(&self) -> Option<&DataWindow> {
        self.ledger.as_ref().map(|(data_window, _)| data_window)
    }

    /// A month's days that have settled, and their events. `None` if the refresh view was never read.
    pub fn events_of(&self, month: Month) -> Option<(Window, Vec<CostEvent>)> {
        let (read, ledger) = self.ledger.as_ref()?;
        let events = events::of_month(month, ledger, read, &self.histories.entities.inputs.config.cost);
        Some((month.window().clip(Window::new(read.span.first, read.settled)), events))
    }

    pub fn month(&self, month: Month) -> Result<MonthLines> {
        self.during(month.window())
    }

    /// `wanted` are a month's days from its first on.
    pub fn during(&self, wanted: Window) -> Result<MonthLines> {
        let with_cost = self.days.map(|days| wanted.clip(days)).filter(|days| !days.is_empty());
        let readers = self.histories.data_window().map(|usage| {
            let days = with_cost.unwrap_or(wanted.clip(Window::through(usage.settled)));
            RegionReaders::during(self.histories, days, days)
        });
        let readers = readers.transpose()?.unwrap_or_default();
        let Some((days, (data_window, ledger))) = with_cost.zip(self.ledger.as_ref()) else {
            let is_unsettled = self.days.is_some_and(|days| days.last < wanted.first);
            let gap = if is_unsettled { Gap::Unsettled } else { Gap::UnreadRefreshes };
            let spend = Spend::default().lacking(gap.into());
            let unread = vec![UnreadCost { region: None, products: BTreeSet::new(), spend }];
            return Ok(MonthLines { readers, unread, unread_in_total: spend, ..MonthLines::default() });
        };
        // The days before history began belong to the month too, and were not read.
        let so_far = Window::new(wanted.first, days.last);
        let shares = attribution::by_product(ledger, so_far, &self.histories.entities);
        Ok(MonthLines {
            lines: attribution::by_consumer(&shares, &readers, &self.histories.entities),
            unread: attribution::unread(ledger, so_far, &self.histories.entities),
            unread_in_total: ledger.unread(so_far),
            providers: providers::totals(ledger, so_far),
            is_read: data_window.coverage.read_in(days) > 0,
            is_complete: days == wanted && data_window.unread(days) == 0,
            readers,
        })
    }
}
