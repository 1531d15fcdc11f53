//! The part of the journal that says why the last collection went on without an optional view.

use std::collections::BTreeMap;

use super::journal::Journal;
use crate::domain::{DEFAULT_PROVIDER, View};
use crate::support::error::Result;

impl Journal {
    /// Each reason, by provider and view.
    pub(crate) fn skipped_views(&self) -> Result<BTreeMap<(String, String), String>> {
        let mut statement = self.0.prepare("SELECT provider, view_name, reason FROM skipped_views")?;
        Ok(statement.query_map([], |row| Ok(((row.get(0)?, row.get(1)?), row.get(2)?)))?.collect::<Result<_, _>>()?)
    }

    /// They take the place of the provider's earlier ones.
    pub(crate) fn note_skipped_views(&self, provider: Option<&str>, skipped: &[(View, String)]) -> Result<()> {
        let (db, provider) = (self.0.unchecked_transaction()?, provider.unwrap_or(DEFAULT_PROVIDER));
        db.execute("DELETE FROM skipped_views WHERE provider = ?1", [provider])?;
        for (view, reason) in skipped {
            db.execute("INSERT INTO skipped_views VALUES (?1, ?2, ?3)", [provider, view.name(), reason])?;
        }
        Ok(db.commit()?)
    }
}
