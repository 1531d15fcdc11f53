//! `restate`: applies today's roster to earlier days, to correct a mistake.

use std::collections::HashSet;

use chrono::NaiveDate;

use crate::analysis::{Analysis, Inputs, Restated};
use crate::domain::Author;
use crate::roster::ValueRecord;
use crate::store::Store;
use crate::support::clock;
use crate::support::error::{Error, Result};

pub struct Restatement {
    /// By customer and month.
    pub changes: Vec<Restated>,
    records: Vec<ValueRecord>,
}

impl Restatement {
    /// It changes nothing. With a consumer, it is only about them.
    pub fn of(analysis: &Analysis<'_>, from: NaiveDate, consumer: Option<&str>, author: &Author) -> Result<Self> {
        let Analysis { history, inputs, today, .. } = *analysis;
        let roster = &inputs.roster;
        if from > today {
            return Err(Error::usage(format!("{from} is still to come, and only earlier days can be restated")));
        } else if consumer.is_some_and(|id| roster.contracts.by_customer.contains_key(id)) {
            return Err(Error::usage("their annual value comes from their contracts")
                .hint("correct the dates or the values there"));
        }
        let mut records = roster.as_records(&inputs.values, today, clock::now());
        records.retain(|record| consumer.is_none_or(|id| roster.current_id(&record.consumer) == id));
        for record in &mut records {
            (record.restated, record.is_first) = (Some((from, author.name.clone())), false);
        }
        let restated = Inputs { values: [&inputs.values[..], &records].concat().into(), ..inputs.clone() };
        let changes = analysis.book()?.restated_as(Analysis::new(history, &restated, today).book()?, from);
        let changed: HashSet<&str> = changes.iter().map(|change| change.consumer.as_str()).collect();
        records.retain(|record| changed.contains(roster.current_id(&record.consumer)));
        Ok(Self { changes, records })
    }

    /// In hundredths of the currency.
    pub fn total(&self) -> i64 {
        self.changes.iter().map(Restated::difference).sum()
    }

    pub fn save(&self, store: &Store, inputs: &Inputs, today: NaiveDate) -> Result<()> {
        let journal = store.journal()?;
        journal.remember(&inputs.roster, today)?;
        journal.restate(&self.records)
    }
}
