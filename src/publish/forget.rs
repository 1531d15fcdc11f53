//! Deletes the published rows of consumers who were forgotten, from the table that is otherwise insert-only too.

use itertools::Itertools;

use super::tables::{OF_CONSUMERS, sql};
use crate::analysis::Consumers;
use crate::config::SchemaName;
use crate::facts::Forgotten;
use crate::snowflake::Session;
use crate::support::error::{Context, Result};
use crate::support::format::counted;

/// The store has only digests of their ids, so each table is asked whom it names.
pub(crate) fn remove_forgotten(
    session: &mut Session,
    schema: &SchemaName,
    forgotten: &Forgotten,
    consumers: &Consumers,
) -> Result<()> {
    for table in OF_CONSUMERS.into_iter().filter(|_| !forgotten.is_empty()) {
        let statement = |name| sql(name, schema).replace("{table}", table.name);
        let named = session.list(&statement("consumers"), &[], |row| row.text("CONSUMER").map(str::to_owned))?;
        // The roster may have given their id to another customer.
        let theirs =
            named.into_iter().filter(|id| forgotten.has_consumer(id) && consumers.by_id(id).is_none()).collect_vec();
        if !theirs.is_empty() {
            let deleted = session.execute(&statement("clear consumers"), &[serde_json::to_string(&theirs)?]);
            let grant =
                format!("GRANT DELETE ON TABLE {schema}.{} TO ROLE {};", table.name, session.sign_in().role_in_sql());
            deleted
                .map_err(|error| error.if_denied(grant))
                .context(|| format!("cannot remove a forgotten consumer from {}", table.name))?;
            tracing::info!("{}: removed {}", table.name, counted(theirs.len(), "forgotten consumer"));
        }
    }
    Ok(())
}
