//! The part of the journal that keeps the roster's history.

use chrono::NaiveDate;
use rusqlite::{Connection, Row, Transaction, TransactionBehavior, params};

use super::forgotten::refuse_if_forgotten;
use super::journal::{Journal, TOUCH};
use crate::roster::{ListedValue, Roster, ValueRecord};
use crate::support::clock;
use crate::support::error::Result;

impl Journal {
    pub(crate) fn restate(&self, records: &[ValueRecord]) -> Result<()> {
        let db = Transaction::new_unchecked(&self.0, TransactionBehavior::Immediate)?;
        records.iter().try_for_each(|record| refuse_if_forgotten(&db, &record.consumer))?;
        add(&db, records)?;
        db.execute(TOUCH, [])?;
        Ok(db.commit()?)
    }

    /// Oldest first.
    pub(crate) fn roster_values(&self) -> Result<Vec<ValueRecord>> {
        read(&self.0)
    }
}

/// Call it within the transaction that remembers the roster.
pub(super) fn record_changes(db: &Connection, roster: &Roster, today: NaiveDate) -> Result<()> {
    add(db, &roster.unrecorded(&read(db)?, today, clock::now()))
}

fn read(db: &Connection) -> Result<Vec<ValueRecord>> {
    db.prepare("SELECT * FROM roster_values ORDER BY rowid")?.query_and_then([], record)?.collect()
}

fn record(row: &Row<'_>) -> Result<ValueRecord> {
    let (
        consumer,
        at,
        day,
        is_active,
        is_internal,
        has_contracts,
        cents,
        currency,
        start,
        renewal,
        name,
        tier,
        owner,
        is_first,
        from,
        by,
    ) = row.try_into()?;
    let [is_active, is_internal, has_contracts]: [Option<bool>; 3] = [is_active, is_internal, has_contracts];
    let value = is_active.map(|is_active| ListedValue {
        annual_cents: Option::map(cents, i64::unsigned_abs),
        is_internal: is_internal.unwrap_or_default(),
        has_contracts: has_contracts.unwrap_or_default(),
        currency,
        start,
        renewal,
        is_active,
        name,
        tier,
        owner,
    });
    Ok(ValueRecord { consumer, at, day, value, is_first, restated: Option::zip(from, by) })
}

fn add(db: &Connection, records: &[ValueRecord]) -> Result<()> {
    let mut insert = db.prepare(&format!("REPLACE INTO roster_values VALUES ({})", ["?"; 16].join(", ")))?;
    for ValueRecord { consumer, at, day, value, is_first, restated } in records {
        let (value, (from, author)) = (value.as_ref(), restated.clone().unzip());
        insert.execute(params![
            consumer,
            at,
            day,
            value.map(|value| value.is_active),
            value.map(|value| value.is_internal),
            value.map(|value| value.has_contracts),
            value.and_then(|value| value.annual_cents).map(u64::cast_signed),
            value.map(|value| &value.currency),
            value.map(|value| value.start),
            value.map(|value| value.renewal),
            value.map(|value| &value.name),
            value.map(|value| &value.tier),
            value.map(|value| &value.owner),
            is_first,
            from,
            author,
        ])?;
    }
    Ok(())
}
