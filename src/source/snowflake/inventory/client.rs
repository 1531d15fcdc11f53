//! Asks Snowflake one question of an inventory, and turns a denial into a gap.

use crate::domain::literal;
use crate::facts::inventory::{Gap, Observed};
use crate::snowflake::{Row, Session};
use crate::support::error::{ErrorKind, Result};

/// The LIMIT of each SHOW, and the most that Snowflake allows.
const PAGE_ROWS: usize = 10_000;

/// After this many failures in a row that are not denials, Snowflake is taken to be down.
const MOST_FAILURES: u32 = 3;

pub(super) struct InventoryClient<'a> {
    pub session: &'a mut Session,
    /// As SQL.
    pub role: String,
    pub failures: u32,
}

impl InventoryClient<'_> {
    /// The rows of a statement about `subject`. A denial's gap names the `grant`.
    pub fn ask<T>(
        &mut self,
        subject: &str,
        grant: &str,
        sql: &str,
        values: &[String],
        read: impl Fn(&Row<'_>) -> Result<T>,
    ) -> Observed<Vec<T>> {
        if self.failures >= MOST_FAILURES || self.session.stop().is_cancelled() {
            return Err(Gap::new(format!("Snowflake kept failing, so it was not asked for {subject}.")));
        }
        let rows = self.session.list(sql, values, read);
        self.failures =
            if rows.as_ref().is_err_and(|error| error.kind() != ErrorKind::Denied) { self.failures + 1 } else { 0 };
        rows.map_err(|error| match error.kind() {
            ErrorKind::Denied => Gap::new(format!("The role may not read {subject}.")).needs(grant.to_owned()),
            _ => Gap::new(format!("Reading {subject} failed: {}.", error.to_string().trim_end_matches('.'))),
        })
    }

    /// All rows of a SHOW that ends in its LIMIT. Snowflake gives at most that many, in the order of their
    /// names, and `FROM` goes on after a name.
    pub fn show<T>(
        &mut self,
        subject: &str,
        grant: &str,
        sql: &str,
        read: impl Fn(&Row<'_>) -> Result<T>,
    ) -> Observed<Vec<T>> {
        let mut rows = Vec::new();
        let mut statement = sql.to_owned();
        loop {
            let page =
                self.ask(subject, grant, &statement, &[], |row| Ok((row.text("name")?.to_owned(), read(row)?)))?;
            let next = page
                .last()
                .filter(|_| page.len() == PAGE_ROWS)
                .map(|(name, _)| format!("{sql} FROM {}", literal(name)));
            rows.extend(page.into_iter().map(|(_, row)| row));
            match next {
                Some(next) if next != statement => statement = next,
                _ => return Ok(rows),
            }
        }
    }
}

/// A statement with one name filled in.
pub(super) fn with_name(template: &str, name: &str) -> String {
    template.replace("{name}", name)
}
