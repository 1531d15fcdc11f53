//! What the daemon has done: its jobs' last runs, the collections, and the weekly reports as they were issued.

use std::io::{Read, Write};

use chrono::{DateTime, NaiveDate, Utc};
use flate2::Compression;
use flate2::read::GzDecoder;
use flate2::write::GzEncoder;
use rusqlite::{Connection, OptionalExtension, params};

use crate::store::database;
use crate::store::folder::Store;
use crate::support::error::{Context, Error, Result};

/// Marks a change that the daemon should show.
pub(in crate::store) const TOUCH: &str = "UPDATE meta SET value = value + 1 WHERE key = 'alerts_generation'";
/// The same for a note or a snooze, on which no figure depends.
pub(super) const TOUCH_NOTES: &str = "UPDATE meta SET value = value + 1 WHERE key = 'notes_generation'";
/// The same for a run of alerts, or for a message or a report that was queued.
pub(super) const TOUCH_SENT: &str =
    "INSERT INTO meta VALUES ('sent_generation', 1) ON CONFLICT (key) DO UPDATE SET value = value + 1";
/// The same for a roster that was recorded.
pub(super) const TOUCH_ROSTERS: &str =
    "INSERT INTO meta VALUES ('roster_generation', 1) ON CONFLICT (key) DO UPDATE SET value = value + 1";

/// Each number changes with a part of the store.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Revision {
    pub facts: i64,
    /// Edits of the roster, restatements, `forget` and a restore.
    pub records: i64,
    /// Notes and snoozes.
    pub notes: i64,
    /// Runs of alerts, and the messages and reports that were queued.
    pub sent: i64,
    /// Rosters that were recorded. A daemon follows the roster itself, and so need not follow this.
    pub rosters: i64,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct JobRecord {
    /// Every scheduled run up to this instant is done.
    pub done_through: Option<DateTime<Utc>>,
    pub last_success: Option<DateTime<Utc>>,
    pub last_failure: Option<DateTime<Utc>>,
    /// Failures since the last success.
    pub failures: u32,
}

impl JobRecord {
    pub fn success(at: DateTime<Utc>) -> Self {
        Self { done_through: Some(at), last_success: Some(at), last_failure: None, failures: 0 }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct IssuedReport {
    pub issued_on: NaiveDate,
    pub settled: NaiveDate,
}

/// One run of `collect`.
#[derive(Clone, Debug)]
pub struct CollectionRecord {
    pub started_at: DateTime<Utc>,
    pub finished_at: DateTime<Utc>,
    pub as_of: NaiveDate,
    pub statements: i64,
    pub rows: i64,
    pub error: Option<String>,
}

/// More than a year of hourly runs.
const COLLECTIONS_KEPT: i64 = 10_000;

/// Hundreds of times what a report takes, in bytes.
const LARGEST_REPORT: u64 = 256 << 20;

pub struct Journal(pub(super) Connection);

impl Store {
    pub fn revision(&self) -> Result<Revision> {
        let Some(db) = database::open(self)? else { return Ok(Revision::default()) };
        let count = |key: &str| db.query_row("SELECT value FROM meta WHERE key = ?1", [key], |row| row.get(0));
        Ok(Revision {
            facts: count("generation")?,
            records: count("alerts_generation")?,
            notes: count("notes_generation")?,
            sent: count("sent_generation").optional()?.unwrap_or(0),
            rosters: count("roster_generation").optional()?.unwrap_or(0),
        })
    }

    /// For reading. It neither creates a store nor upgrades one.
    pub fn existing_journal(&self) -> Result<Option<Journal>> {
        Ok(database::open(self)?.map(Journal))
    }

    pub fn journal(&self) -> Result<Journal> {
        database::open_or_create(self).map(Journal).context(|| self.cannot_write())
    }
}

impl Journal {
    pub fn job(&self, name: &str) -> Result<JobRecord> {
        let sql = "SELECT done_through, last_success, last_failure, failures FROM jobs WHERE name = ?1";
        let record = self.0.query_row(sql, [name], |row| {
            let (done_through, last_success, last_failure, failures) = row.try_into()?;
            Ok(JobRecord { done_through, last_success, last_failure, failures })
        });
        Ok(record.optional()?.unwrap_or_default())
    }

    pub fn record(&self, name: &str, job: &JobRecord) -> Result<()> {
        let values = params![name, job.done_through, job.last_success, job.last_failure, job.failures];
        self.0.execute("REPLACE INTO jobs VALUES (?1, ?2, ?3, ?4, ?5)", values)?;
        Ok(())
    }

    pub fn note_collection(&self, run: &CollectionRecord) -> Result<()> {
        let values = params![run.started_at, run.finished_at, run.as_of, run.statements, run.rows, run.error];
        self.0.execute("REPLACE INTO collections VALUES (?1, ?2, ?3, ?4, ?5, ?6)", values)?;
        self.0.execute("DELETE FROM collections WHERE rowid <= last_insert_rowid() - ?1", [COLLECTIONS_KEPT])?;
        Ok(())
    }

    /// In the order in which they ended.
    pub fn collections(&self) -> Result<Vec<CollectionRecord>> {
        let mut statement = self.0.prepare("SELECT * FROM collections ORDER BY rowid")?;
        let runs = statement.query_map([], |row| {
            let (started_at, finished_at, as_of, statements, rows, error) = row.try_into()?;
            Ok(CollectionRecord { started_at, finished_at, as_of, statements, rows, error })
        })?;
        Ok(runs.collect::<Result<_, _>>()?)
    }

    /// Adds a report to the archive. One that was already issued on that day stays as it is.
    pub fn issue(&self, report: IssuedReport, html: &str) -> Result<()> {
        let values = params![report.issued_on, report.settled, packed(html)?];
        self.0.execute("INSERT OR IGNORE INTO reports VALUES (?1, ?2, ?3)", values)?;
        Ok(())
    }

    /// The archive, newest first.
    pub fn reports(&self) -> Result<Vec<IssuedReport>> {
        let mut statement = self.0.prepare("SELECT issued_on, settled FROM reports ORDER BY issued_on DESC")?;
        let reports =
            statement.query_map([], |row| Ok(IssuedReport { issued_on: row.get(0)?, settled: row.get(1)? }))?;
        Ok(reports.collect::<Result<_, _>>()?)
    }

    pub fn report(&self, issued_on: NaiveDate) -> Result<Option<String>> {
        let sql = "SELECT html FROM reports WHERE issued_on = ?1";
        let stored: Option<Vec<u8>> = self.0.query_row(sql, [issued_on], |row| row.get(0)).optional()?;
        stored.as_deref().map(unpacked).transpose().context(|| format!("the report of {issued_on} is damaged"))
    }

    /// Calls `read` with each weekly and period report that is not damaged.
    pub(crate) fn read_reports(&self, mut read: impl FnMut(&str)) -> Result<()> {
        each_report(&self.0, |_, _, html| {
            html.iter().for_each(|html| read(html));
            Ok(())
        })
    }
}

/// Hands over each archived report with its table and its row. No query is open meanwhile, as one would hold up writers.
pub(in crate::store) fn each_report(
    db: &Connection,
    mut take: impl FnMut(&str, i64, Result<String>) -> Result<()>,
) -> Result<()> {
    for table in ["reports", "period_reports"] {
        let rows: Vec<i64> = db
            .prepare(&format!("SELECT rowid FROM {table}"))?
            .query_map([], |row| row.get(0))?
            .collect::<Result<_, _>>()?;
        for row in rows {
            let sql = format!("SELECT CAST(html AS BLOB) FROM {table} WHERE rowid = ?1");
            if let Some(stored) = db.query_row(&sql, [row], |row| row.get::<_, Vec<u8>>(0)).optional()? {
                take(table, row, unpacked(&stored))?;
            }
        }
    }
    Ok(())
}

pub(in crate::store) fn packed(html: &str) -> Result<Vec<u8>> {
    let mut packed = GzEncoder::new(Vec::new(), Compression::default());
    packed.write_all(html.as_bytes())?;
    Ok(packed.finish()?)
}

pub(in crate::store) fn unpacked(packed: &[u8]) -> Result<String> {
    let html = std::io::read_to_string(GzDecoder::new(packed).take(LARGEST_REPORT))?;
    if html.len() as u64 == LARGEST_REPORT {
        return Err(Error::new("it is larger than any report"));
    }
    Ok(html)
}
