//! One try at a publish: compares, stages all that differs, and takes it in with one transaction.

use std::collections::{BTreeMap, BTreeSet};

use chrono::NaiveDate;
use itertools::Itertools;

use super::content::{Content, DayChecksum};
use super::events::{run_id, runs, status_changes, timestamp};
use super::remote::{LAST, Remote};
use super::stage::{StagingTable, all_of};
use super::tables::{COLLECTION_RUNS, PublishedTable, STATE, STATUS_CHANGES, sql};
use crate::config::SchemaName;
use crate::domain::Window;
use crate::snowflake::{self, Session};
use crate::support::clock;
use crate::support::error::{Context, Error, ErrorKind, Result};
use crate::support::format::{self, counted};

pub(crate) fn load(session: &mut Session, schema: &SchemaName, content: &Content<'_>) -> Result<()> {
    let today = content.daily.today;
    let remote = Remote::read(session, schema, content.runs.iter().map(run_id).min().unwrap_or_default())?;
    if let Some(last) = remote.last().filter(|last| clock::goes_back(today, *last)) {
        return Err(Error::new(format!("publish last ran for {last}, and {} is before that", today)).hint(format!(
            "if that date was a mistake: DELETE FROM {schema}.{} WHERE table_name = '{LAST}';",
            STATE.name
        )));
    }
    let now = snowflake::clock(session)?;
    let restated = content.parts.iter().map(|(table, checksums)| RestatedTable {
        table,
        checksums,
        days: differing(table, checksums, &remote),
    });
    let restated = restated.filter(|restated| !restated.days.is_empty()).collect_vec();
    let events = [
        (&STATUS_CHANGES, status_changes(content.consumers, &remote, now)),
        (&COLLECTION_RUNS, runs(&content.runs, &remote, now)),
    ];
    if restated.is_empty() && events.iter().all(|(_, rows)| rows.is_empty()) && remote.last() == Some(today) {
        tracing::info!("{schema} is up to date");
        return Ok(());
    }
    let this_publish = [LAST.to_owned(), today.to_string(), timestamp(now)];
    let state =
        restated.iter().flat_map(RestatedTable::state_rows).chain([this_publish]).map(|row| row.map(Some).into());

    // The slow part holds no lock, so a run that is killed in it is in nobody's way.
    let stage = |session: &mut Session| {
        let mut staging = StagingTable::open(session, schema)?;
        restated.iter().try_for_each(|restated| restated.stage(&mut staging, content))?;
        for (table, rows) in events.into_iter().chain([(&STATE, state.collect())]) {
            staging.add(table, |take| rows.into_iter().try_for_each(take))?;
        }
        Ok(staging.staged)
    };
    let staged = session.transaction(stage, |session, staged| {
        lock(session, schema, &remote)?;
        restated.iter().try_for_each(|restated| restated.clear(session, schema))?;
        session.execute(&sql("clear mark", schema), &[])?;
        staged.iter().try_for_each(|(table, rows)| {
            all_of(*rows, session.execute(&table.insert(schema), &[])).context(|| format!("cannot load {}", table.name))
        })
    })?;
    log_loaded(schema, &staged);
    restated.iter().for_each(RestatedTable::warn_of_emptied_days);
    Ok(())
}

/// Keeps other publishes out. It fails if one has ended since `remote` was read, as the comparison is then stale.
///
/// The UPDATE itself makes that test, because a SELECT in an open session may not see another session's fresh commit.
fn lock(session: &mut Session, schema: &SchemaName, remote: &Remote) -> Result<()> {
    if remote.mark.is_empty() {
        session.execute(&sql("first mark", schema), &[])?;
    }
    match session.execute(&sql("lock", schema), std::slice::from_ref(&remote.mark))? {
        Some(1..) => Ok(()),
        _ => Err(Error::new("another publish ended meanwhile").of_kind(ErrorKind::Interrupted)),
    }
}

fn log_loaded(schema: &SchemaName, staged: &[(&PublishedTable, u64)]) {
    let loaded = staged.iter().filter(|(table, _)| table.name != STATE.name);
    let loaded = format::list(loaded.map(|(table, rows)| format!("{} into {}", counted(*rows, "row"), table.name)), 9);
    tracing::info!("{schema}: loaded {}", if loaded.is_empty() { "no rows" } else { &loaded });
}

/// A table of which some days are loaded again.
struct RestatedTable<'a> {
    table: &'static PublishedTable,
    /// What each of its days should hold.
    checksums: &'a BTreeMap<NaiveDate, DayChecksum>,
    days: BTreeSet<NaiveDate>,
}

impl RestatedTable<'_> {
    /// The rows of PUBLISH_STATE that record these days.
    fn state_rows(&self) -> impl Iterator<Item = [String; 3]> {
        let loaded = self.checksums.iter().filter(|(day, part)| part.rows > 0 && self.days.contains(day));
        loaded.map(|(day, part)| [self.table.name.to_owned(), day.to_string(), format!("{:032x}", part.checksum)])
    }

    fn stage(&self, staging: &mut StagingTable<'_>, content: &Content<'_>) -> Result<()> {
        let Some((&first, &last)) = self.days.first().zip(self.days.last()) else { return Ok(()) };
        staging.add(self.table, |take| {
            content.each_row(self.table, Window::new(first, last), &mut |day, cells| {
                if self.days.contains(&day) { take(cells) } else { Ok(()) }
            })
        })
    }

    /// Deletes these days, and the record of them.
    fn clear(&self, session: &mut Session, schema: &SchemaName) -> Result<()> {
        let (name, days) = (self.table.name, serde_json::to_string(&self.days)?);
        if self.table.holds_one_day() {
            session.execute(&sql("clear settled day", schema).replace("{table}", name), &[])?;
        } else {
            session.execute(&sql("clear days", schema).replace("{table}", name), std::slice::from_ref(&days))?;
        }
        session.execute(&sql("clear state", schema), &[name.to_owned(), days]).map(drop)
    }

    fn warn_of_emptied_days(&self) {
        let emptied = self.days.iter().filter(|day| self.checksums.get(day).is_some_and(|part| part.rows == 0)).count();
        if emptied > 0 && !self.table.holds_one_day() {
            tracing::warn!("{}: emptied {}, on which the store has no rows", self.table.name, counted(emptied, "day"));
        }
    }
}

/// The days to load again. One that the store never read is left as it is, since the store may be the newer and emptier.
fn differing(table: &PublishedTable, parts: &BTreeMap<NaiveDate, DayChecksum>, remote: &Remote) -> BTreeSet<NaiveDate> {
    let (checksums, counts) = (remote.checksums.get(table.name), &remote.counts[table.name]);
    let differs = |(day, part): &(&NaiveDate, &DayChecksum)| {
        let checksum = checksums.and_then(|checksums| u128::from_str_radix(checksums.get(day)?, 16).ok());
        DayChecksum { rows: counts.get(day).copied().unwrap_or(0), checksum: checksum.unwrap_or(0) } != **part
    };
    // Nor do the days before its first row empty any: Snowflake may have forgotten those.
    let known = parts.iter().skip_while(|(_, part)| part.rows == 0 && !table.holds_one_day());
    let mut days: BTreeSet<NaiveDate> = known.filter(differs).map(|(day, _)| *day).collect();
    if table.holds_one_day() && (!days.is_empty() || counts.keys().any(|day| !parts.contains_key(day))) {
        days.extend(parts.keys().chain(counts.keys()).chain(checksums.into_iter().flat_map(BTreeMap::keys)));
    }
    days
}
