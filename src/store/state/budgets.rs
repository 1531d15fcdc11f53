//! The part of the journal that keeps each month's budgets, as the config has only today's.

use rusqlite::{OptionalExtension, params};
use serde::{Deserialize, Serialize};

use super::journal::Journal;
use crate::config::Config;
use crate::domain::Month;
use crate::support::error::Result;

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct MonthBudgets {
    pub currency: String,
    /// That of all regions, which has no name, and then each region's.
    pub limits: Vec<(Option<String>, f64)>,
}

impl MonthBudgets {
    pub fn of(config: &Config) -> Self {
        let limits =
            config.cost.budgets().map(|(region, limit)| (region.map(|region| region.name().to_owned()), limit));
        Self { currency: config.pricing.currency().to_owned(), limits: limits.collect() }
    }
}

impl Journal {
    /// The last ones of a month stand for it.
    pub(crate) fn note_budgets(&self, month: Month, budgets: &MonthBudgets) -> Result<()> {
        if self.budgets(month)?.as_ref() != Some(budgets) {
            self.0.execute(
                "REPLACE INTO month_budgets VALUES (?1, ?2)",
                params![month.first_day(), serde_json::to_string(budgets)?],
            )?;
        }
        Ok(())
    }

    /// `None` if no daemon ran in that month.
    pub(crate) fn budgets(&self, month: Month) -> Result<Option<MonthBudgets>> {
        let sql = "SELECT budgets FROM month_budgets WHERE month = ?1";
        let json: Option<String> = self.0.query_row(sql, [month.first_day()], |row| row.get(0)).optional()?;
        Ok(json.as_deref().map(serde_json::from_str).transpose()?)
    }
}
