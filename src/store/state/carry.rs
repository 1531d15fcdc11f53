//! Carries what people recorded from one database into another, for `restore` and `merge`.

use std::collections::HashSet;

use chrono::NaiveDate;
use itertools::Itertools;
use rusqlite::types::Value;
use rusqlite::{Connection, OptionalExtension, params_from_iter};

use super::roster_entries::ROSTER_CHECKSUM;
use super::tables::{self, Role};
use crate::support::error::Result;

/// Gives the id that a consumer of one database has in the other.
pub(crate) type Rename<'a> = &'a dyn Fn(&str) -> String;

/// Adds the records that `to` lacks, and settles each snooze that both have.
pub(in crate::store) fn records(from: &Connection, to: &Connection, rename: Rename<'_>) -> Result<()> {
    // The events say which snoozes each database has known, so those go first.
    snoozes(from, to, rename)?;
    for table in tables::with_role(Role::Records) {
        rows(table.name, "TRUE", from, to, rename)?;
    }
    to.execute("DELETE FROM meta WHERE key = ?1", [ROSTER_CHECKSUM])?;
    Ok(())
}

/// Adds the rows of a table that meet a condition, unless `to` has their key.
pub(in crate::store) fn rows(
    table: &str,
    condition: &str,
    from: &Connection,
    to: &Connection,
    rename: Rename<'_>,
) -> Result<()> {
    let mut select = from.prepare(&format!("SELECT * FROM {table} WHERE {condition}"))?;
    let (width, consumer) = (select.column_count(), select.column_index("consumer").ok());
    let mut insert = to.prepare(&format!("INSERT OR IGNORE INTO {table} VALUES ({})", vec!["?"; width].join(", ")))?;
    let cells = |row: &rusqlite::Row<'_>| (0..width).map(|cell| row.get(cell)).collect::<Result<Vec<Value>, _>>();
    for row in select.query_map([], cells)? {
        let mut row = row?;
        if let Some(Value::Text(id)) = consumer.map(|index| &mut row[index]) {
            *id = rename(id);
        }
        insert.execute(params_from_iter(row))?;
    }
    Ok(())
}

/// Of two snoozes, the one that replaced the other stands. If neither did, the one that runs longer stands.
fn snoozes(from: &Connection, to: &Connection, rename: Rename<'_>) -> Result<()> {
    let select = "SELECT until, changed_at, cleared_on, consumer FROM snoozes";
    let read = |row: &rusqlite::Row<'_>| <(NaiveDate, Option<String>, Option<NaiveDate>, String)>::try_from(row);
    let knows = |db: &Connection, consumer: &str, changed_at: &Option<String>| {
        let sql = "SELECT EXISTS (SELECT 1 FROM events WHERE consumer = ?1 AND at = ?2)";
        db.query_row(sql, (consumer, changed_at), |row| row.get::<_, bool>(0))
    };
    let mut standing = HashSet::new();
    for offered in from.prepare(select)?.query_map([], read)? {
        let (until, changed_at, cleared_on, id) = offered?;
        let consumer = rename(&id);
        let stands = match to.query_row(&format!("{select} WHERE consumer = ?1"), [&consumer], read).optional()? {
            _ if knows(to, &consumer, &changed_at)? => false,
            None => true,
            Some((held_until, held_changed_at, held_cleared_on, _)) => {
                knows(from, &id, &held_changed_at)?
                    || (cleared_on.is_none() && (held_cleared_on.is_some() || until > held_until))
            }
        };
        if stands {
            to.execute("DELETE FROM snoozes WHERE consumer = ?1", [&consumer])?;
            standing.insert(format!("'{}'", id.replace('\'', "''")));
        }
    }
    rows("snoozes", &format!("consumer IN ({})", standing.iter().join(", ")), from, to, rename)
}
