//! The part of the journal that keeps each period's report as it was sent.

use chrono::NaiveDate;
use itertools::Itertools;
use rusqlite::{OptionalExtension, params};

use super::journal::{Journal, TOUCH_SENT, packed, unpacked};
use crate::domain::{SentReport, SentRevenue};
use crate::support::clock;
use crate::support::error::{Context, Result};

/// The keys of one period's pages, oldest first.
const KEYS: &str = "SELECT period FROM period_reports WHERE period = ?1 OR period GLOB ?1 || '@*' ORDER BY period";

impl Journal {
    /// A page that is sent again is kept beside the earlier ones, unless it is the same as the last.
    pub(crate) fn keep_period_report(&self, period: &str, html: &str, figures: &SentReport) -> Result<()> {
        if self.period_report(period).ok().flatten().is_some_and(|last| last == html) {
            return Ok(());
        }
        let SentReport { sent_on, last_day, currency, cost, credits, revenue } = figures;
        let (db, key) = (self.0.unchecked_transaction()?, format!("{period}@{}", clock::now().format("%FT%T%.6f")));
        db.execute("REPLACE INTO period_reports VALUES (?1, ?2)", params![key, packed(html)?])?;
        let values = params![key, sent_on, last_day, currency, cost, credits];
        db.execute("REPLACE INTO sent_reports VALUES (?1, ?2, ?3, ?4, ?5, ?6)", values)?;
        for (consumer, SentRevenue { cents, charged_cents }) in revenue {
            db.prepare_cached("REPLACE INTO sent_revenue VALUES (?1, ?2, ?3, ?4)")?.execute(params![
                key,
                consumer,
                cents,
                charged_cents
            ])?;
        }
        db.execute(TOUCH_SENT, [])?;
        Ok(db.commit()?)
    }

    fn period_keys(&self, period: &str) -> Result<Vec<String>> {
        Ok(self.0.prepare(KEYS)?.query_map([period], |row| row.get(0))?.try_collect()?)
    }

    /// The last that was sent.
    pub(crate) fn period_report(&self, period: &str) -> Result<Option<String>> {
        self.sent_page(period, self.period_keys(period)?.len())
    }

    /// The first that was sent has the number 1.
    pub(crate) fn sent_page(&self, period: &str, number: usize) -> Result<Option<String>> {
        let keys = self.period_keys(period)?;
        let Some(key) = keys.get(number.wrapping_sub(1)) else { return Ok(None) };
        let stored: Vec<u8> =
            self.0.query_row("SELECT html FROM period_reports WHERE period = ?1", [key], |row| row.get(0))?;
        unpacked(&stored).map(Some).context(|| format!("the report of {period} is damaged"))
    }

    /// The day on which each page was sent, oldest first. An earlier format did not record it.
    pub(crate) fn sent_days(&self, period: &str) -> Result<Vec<Option<NaiveDate>>> {
        let day = |key| self.0.query_row("SELECT sent_on FROM sent_reports WHERE report = ?1", [key], |row| row.get(0));
        Ok(self.period_keys(period)?.into_iter().map(|key| day(key).optional()).try_collect()?)
    }

    /// Those of the last page that was sent.
    pub(crate) fn sent_figures(&self, period: &str) -> Result<Option<SentReport>> {
        let Some(key) = self.period_keys(period)?.pop() else { return Ok(None) };
        let mut statement =
            self.0.prepare("SELECT consumer, cents, charged_cents FROM sent_revenue WHERE report = ?1")?;
        let revenue = statement.query_map([&key], |row| {
            let (consumer, cents, charged_cents) = row.try_into()?;
            Ok((consumer, SentRevenue { cents, charged_cents }))
        })?;
        let revenue = revenue.try_collect()?;
        let sql = "SELECT sent_on, last_day, currency, cost, credits FROM sent_reports WHERE report = ?1";
        let sent = self.0.query_row(sql, [&key], |row| {
            let (sent_on, last_day, currency, cost, credits) = row.try_into()?;
            Ok(SentReport { sent_on, last_day, currency, cost, credits, revenue })
        });
        Ok(sent.optional()?)
    }
}
