//! What the tables should hold, as the exports give it.

use std::collections::BTreeMap;

use chrono::NaiveDate;
use itertools::Itertools;
use xxhash_rust::xxh3::xxh3_128;

use super::tables::{CONSUMER_STATUS, DAILY_COST, DAILY_USAGE, PublishedTable, RENEWALS, REVENUE_BRIDGE, SIGNALS};
use crate::analysis::daily::Daily;
use crate::analysis::{Analysis, Consumers, ContractBook, DataWindow, DeliveryChecks, Progress, Renewal};
use crate::domain::Window;
use crate::present::tables::record::{Cell, Record};
use crate::present::tables::{BridgeMonth, consumer_row, priced, signal_rows};
use crate::store::CollectionRecord;
use crate::support::error::{Error, Result};

/// One row's cells as texts, in the order of its table's columns.
pub(super) type RowTexts = Vec<Option<String>>;

/// One day of a restated table.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct DayChecksum {
    pub rows: u64,
    /// The sum of its rows' hashes, which their order does not change.
    pub checksum: u128,
}

pub(crate) struct Content<'a> {
    pub(super) consumers: &'a Consumers,
    checks: &'a DeliveryChecks,
    progress: Progress,
    book: &'a ContractBook,
    renewals: Vec<Renewal>,
    pub(super) daily: Daily<'a>,
    pub runs: Vec<CollectionRecord>,
    /// Each restated table that there is data for, with every day that the store can speak for.
    pub(super) parts: Vec<(&'static PublishedTable, BTreeMap<NaiveDate, DayChecksum>)>,
}

impl<'a> Content<'a> {
    pub fn of(analysis: &'a Analysis<'_>, runs: Vec<CollectionRecord>) -> Result<Self> {
        let consumers = analysis.consumers()?;
        let usage = consumers.data_window.as_ref();
        let mut content = Self {
            consumers,
            checks: analysis.delivery()?,
            progress: analysis.progress(),
            book: analysis.book()?,
            renewals: analysis.renewals()?,
            daily: analysis.daily(),
            runs,
            parts: Vec::new(),
        };

        let covered =
            |data_window: &DataWindow| data_window.coverage.runs().iter().flat_map(|run| run.days()).collect_vec();
        let tables = [
            (&DAILY_USAGE, usage.map(covered)),
            (&DAILY_COST, analysis.costs()?.data_window.as_ref().map(covered)),
            (&CONSUMER_STATUS, usage.map(|usage| vec![usage.settled])),
            (&SIGNALS, usage.map(|usage| vec![usage.settled])),
            (&REVENUE_BRIDGE, usage.map(|usage| vec![usage.settled])),
            (&RENEWALS, usage.map(|usage| vec![usage.settled])),
        ];
        for (table, days) in tables.into_iter().filter_map(|(table, days)| Some((table, days?))) {
            let mut parts: BTreeMap<NaiveDate, DayChecksum> =
                days.into_iter().map(|day| (day, DayChecksum::default())).collect();
            content.each_row(table, Window::through(analysis.today), &mut |day, cells| {
                let part = parts.entry(day).or_default();
                *part = DayChecksum {
                    rows: part.rows + 1,
                    checksum: part.checksum.wrapping_add(xxh3_128(&serde_json::to_vec(&cells)?)),
                };
                Ok(())
            })?;
            content.parts.push((table, parts));
        }
        Ok(content)
    }

    /// Hands over a restated table's rows in the window, each with its day.
    pub(super) fn each_row(
        &self,
        table: &PublishedTable,
        within: Window,
        take: &mut dyn FnMut(NaiveDate, RowTexts) -> Result<()>,
    ) -> Result<()> {
        let daily = Daily { within, ..self.daily };
        match (table.name, &self.consumers.data_window) {
            (name, _) if name == DAILY_USAGE.name => {
                daily.usage(&mut |rows| hand_over(table, rows, |row| row.date, take))
            }
            (name, _) if name == DAILY_COST.name => daily.cost(&mut |rows| {
                hand_over(table, priced(rows, daily.inputs.config.pricing.currency()), |row| row.date, take)
            }),
            (name, Some(usage)) if name == SIGNALS.name => {
                hand_over(table, signal_rows(self.consumers, self.checks, &self.progress), |_| usage.settled, take)
            }
            (name, Some(usage)) if name == REVENUE_BRIDGE.name => hand_over(
                table,
                self.book.bridges(None).map(|one| (BridgeMonth::of(&one), one)),
                |_| usage.settled,
                take,
            ),
            (name, Some(usage)) if name == RENEWALS.name => hand_over(table, &self.renewals, |_| usage.settled, take),
            (_, Some(usage)) => {
                let rows = self.consumers.iter().map(|consumer| consumer_row(consumer, self.checks, &self.progress));
                hand_over(table, rows, |_| usage.settled, take)
            }
            (_, None) => Ok(()),
        }
    }
}

/// A restated table's first column is its day, and the others are its export's columns of the same names.
fn hand_over<R: Record>(
    table: &PublishedTable,
    rows: impl IntoIterator<Item = R>,
    day: impl Fn(&R) -> NaiveDate,
    take: &mut dyn FnMut(NaiveDate, RowTexts) -> Result<()>,
) -> Result<()> {
    let headings = R::headings();
    let position = |(name, _): &(&str, &str)| {
        let position = headings.iter().position(|heading| heading.name.eq_ignore_ascii_case(name));
        position.ok_or_else(|| Error::new(format!("no export has the column {name} of {}", table.name)))
    };
    let positions: Vec<usize> = table.columns[1..].iter().map(position).try_collect()?;
    rows.into_iter().try_for_each(|row| {
        let day = day(&row);
        let cells = row.cells();
        let texts = positions.iter().map(|&position| cells[position].text());
        take(day, [Cell::Date(day).text()].into_iter().chain(texts).collect())
    })
}
