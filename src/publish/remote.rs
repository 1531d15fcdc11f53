//! What the schema holds now.

use std::collections::{BTreeMap, BTreeSet};

use chrono::{DateTime, NaiveDate, Utc};

use super::tables::{self, Dataset, PublishedTable, sql};
use crate::config::SchemaName;
use crate::domain::date_of;
use crate::snowflake::{Row, Session};
use crate::support::error::{Context, Error, ErrorKind, Result};
use crate::support::format;

/// The table name under which PUBLISH_STATE records the last publish.
pub(super) const LAST: &str = "PUBLISH";

pub(super) struct Remote {
    /// By table, then day.
    pub checksums: BTreeMap<String, BTreeMap<NaiveDate, String>>,
    /// What the last publish left, and the next will change. Empty before the first.
    pub mark: String,
    pub counts: BTreeMap<&'static str, BTreeMap<NaiveDate, u64>>,
    /// Each consumer's name and status in its last change.
    pub statuses: BTreeMap<String, (String, Option<String>)>,
    pub last_change: Option<DateTime<Utc>>,
    pub runs: BTreeSet<String>,
    pub last_run: Option<DateTime<Utc>>,
}

impl Remote {
    /// Runs before `oldest_run` are not listed.
    pub fn read(session: &mut Session, schema: &SchemaName, oldest_run: String) -> Result<Self> {
        let day = |row: &Row<'_>| Ok::<_, Error>(row.number("DATE")?.map(date_of).unwrap_or_default());
        let text = |row: &Row<'_>, column| row.text(column).map(str::to_owned);
        // First, so that whatever another publish changes after it is noticed before this one commits.
        let (mut checksums, mut mark) = (BTreeMap::<_, BTreeMap<_, _>>::new(), String::new());
        for (table, day, checksum) in session
            .list(&sql("state", schema), &[], |row| Ok((text(row, "TABLE_NAME")?, day(row)?, text(row, "CHECKSUM")?)))?
        {
            if table == LAST {
                mark = mark.max(checksum.clone());
            }
            checksums.entry(table).or_default().insert(day, checksum);
        }
        let mut counts = BTreeMap::new();
        for table in tables::ALL.into_iter().filter(|table| table.dataset == Dataset::Table) {
            let statement =
                sql(if table.holds_one_day() { "settled day" } else { "days" }, schema).replace("{table}", table.name);
            let days = session.list(&statement, &[], |row| Ok((day(row)?, row.number("ROW_COUNT")?.unwrap_or(0))))?;
            counts.insert(table.name, days.into_iter().collect());
        }
        let statuses = session.list(&sql("statuses", schema), &[], |row| {
            Ok((
                text(row, "CONSUMER")?,
                (text(row, "NAME")?, row.get("STATUS")?.map(str::to_owned)),
                row.instant("EVENT_TIME")?,
            ))
        })?;
        let runs = session
            .list(&sql("runs", schema), &[oldest_run], |row| Ok((text(row, "RUN_ID")?, row.instant("EVENT_TIME")?)))?;
        Ok(Self {
            last_change: statuses.iter().filter_map(|(.., at)| *at).max(),
            statuses: statuses.into_iter().map(|(consumer, status, _)| (consumer, status)).collect(),
            last_run: runs.iter().filter_map(|(_, at)| *at).max(),
            runs: runs.into_iter().map(|(id, _)| id).collect(),
            checksums,
            mark,
            counts,
        })
    }

    /// The date of the last publish.
    pub fn last(&self) -> Option<NaiveDate> {
        self.checksums.get(LAST)?.keys().next_back().copied()
    }
}

/// The names of the tables that are not there. One that lacks a column is an error.
pub(crate) fn missing_tables(session: &mut Session, schema: &SchemaName) -> Result<Vec<&'static str>> {
    let column = |row: &Row<'_>| Ok((row.text("TABLE_NAME")?.to_owned(), row.text("COLUMN_NAME")?.to_owned()));
    let found = session.list(&sql("columns", schema), std::slice::from_ref(&schema.schema), column)?;
    let mut missing = Vec::new();
    for PublishedTable { name, columns, .. } in tables::ALL {
        let has = |column: &str| found.iter().any(|(table, found)| table == name && found == column);
        let lacking: Vec<&str> = columns.iter().map(|(column, _)| *column).filter(|column| !has(column)).collect();
        if found.iter().all(|(table, _)| table != name) {
            missing.push(*name);
        } else if !lacking.is_empty() {
            return Err(Error::new(format!("{schema}.{name} exists, but has no column {}", format::list(lacking, 5)))
                .hint("sharepulse replaces no table; rename that one, or set another `publish.schema`"));
        }
    }
    Ok(missing)
}

/// Creates what is missing. It does so outside any transaction, as DDL would commit one.
pub(crate) fn create_tables(session: &mut Session, schema: &SchemaName) -> Result<()> {
    let missing = match missing_tables(session, schema) {
        Err(error) if error.kind() == ErrorKind::Denied => {
            session
                .execute(&sql("database", schema), &[])
                .context(|| "the role neither sees the database nor may create it")?;
            tracing::info!("created the database {}", schema.database);
            missing_tables(session, schema)?
        }
        missing => missing?,
    };
    if missing.len() == tables::ALL.len() {
        match session.execute(&sql("schema", schema), &[]) {
            // The schema may be there, and the role may still create tables in it.
            Err(error) if error.kind() == ErrorKind::Denied => {}
            result => drop(result?),
        }
    }
    for table in tables::ALL.into_iter().filter(|table| missing.contains(&table.name)) {
        session.execute(&table.create(schema), &[]).context(|| format!("cannot create {}", table.name))?;
    }
    Ok(())
}
