//! Every table of the database, with what `backup`, `restore`, `merge` and `forget` do to it.
//!
//! A test fails for a table that is not listed here, so none of them can overlook a new one.

pub(in crate::store) struct Table {
    pub name: &'static str,
    /// What people call one of its rows.
    pub noun: &'static str,
    pub role: Role,
    /// Whether each row is about the consumer whose id its column `consumer` has. `forget` deletes theirs, and
    /// `merge` gives them this store's ids.
    pub has_consumer: bool,
    /// A column of free text, in which `forget` looks for their names, with the words that say where that text is.
    pub text: Option<(&'static str, &'static str)>,
    /// An expression that tells its rows apart, if `backup` must not lose any of them.
    pub key: Option<&'static str>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(in crate::store) enum Role {
    /// Rows are only ever added, and cannot be collected again. `restore` keeps them, and `merge` takes them.
    Records,
    /// Rows change, so `restore` and `merge` settle each by a rule of its own.
    Changing,
    /// What was told. `restore` takes the backup's, and `merge` makes one state of both.
    AlertState,
    /// What holds only for this store, such as what its own jobs did. `restore` keeps it, and `merge` leaves it out.
    Log,
    /// Which facts are stored, and the store's own bookkeeping. `restore` takes the backup's.
    Manifest,
}

impl Table {
    const fn new(name: &'static str, noun: &'static str, role: Role) -> Self {
        Self { name, noun, role, has_consumer: false, text: None, key: None }
    }

    const fn by_consumer(self) -> Self {
        Self { has_consumer: true, ..self }
    }

    const fn with_text(self, column: &'static str, place: &'static str) -> Self {
        Self { text: Some((column, place)), ..self }
    }

    const fn guarded_by(self, key: &'static str) -> Self {
        Self { key: Some(key), ..self }
    }
}

/// The event that an upgrade writes for a snooze of format 1 has the time of that upgrade.
const EVENT_KEY: &str = "consumer || iif(kind = 'snoozed_earlier', until, at)";

pub(in crate::store) const TABLES: &[Table] = &[
    Table::new("notes", "note", Role::Records).by_consumer().with_text("text", "a note on").guarded_by("id"),
    Table::new("withdrawn_notes", "withdrawal", Role::Records),
    Table::new("snoozes", "snooze", Role::Changing).by_consumer().with_text("reason", "the snooze of"),
    Table::new("events", "timeline event", Role::Records)
        .by_consumer()
        .with_text("text", "the timeline of")
        .guarded_by(EVENT_KEY),
    Table::new("roster_entries", "remembered roster row", Role::Records).by_consumer(),
    Table::new("roster_edits", "roster edit", Role::Records).by_consumer().guarded_by("id"),
    Table::new("ended_edits", "ended edit", Role::Records),
    Table::new("roster_values", "past annual value", Role::Records).by_consumer().guarded_by("consumer || at"),
    Table::new("former_ids", "former id", Role::Log).by_consumer(),
    Table::new("reports", "weekly report", Role::Records).guarded_by("issued_on"),
    Table::new("period_reports", "period report", Role::Records).guarded_by("period"),
    Table::new("sent_reports", "sent total", Role::Records),
    Table::new("sent_revenue", "sent revenue figure", Role::Records).by_consumer(),
    Table::new("outbox", "message", Role::Changing)
        .with_text("reason", "the reason why a message waits")
        .guarded_by("id"),
    Table::new("episodes", "record of alerts", Role::AlertState).by_consumer(),
    Table::new("judged_customers", "record of alerts", Role::AlertState).by_consumer(),
    Table::new("removed_accounts", "record of alerts", Role::AlertState).by_consumer(),
    Table::new("incidents", "incident", Role::AlertState),
    Table::new("incident_consumers", "record of alerts", Role::AlertState).by_consumer(),
    Table::new("told", "record of alerts", Role::AlertState).with_text("subject", "the record of what was told"),
    Table::new("alert_runs", "run of alerts", Role::AlertState),
    Table::new("unreadable_alert_state", "alert state", Role::Manifest).with_text("json", "unreadable alert state"),
    Table::new("collections", "collection", Role::Log).with_text("error", "the error of a collection"),
    Table::new("skipped_views", "skipped view", Role::Log).with_text("reason", "the reason why a view was skipped"),
    Table::new("month_budgets", "past budget", Role::Log),
    Table::new("jobs", "job", Role::Manifest),
    Table::new("meta", "setting", Role::Manifest),
    Table::new("parts", "file of facts", Role::Manifest),
    Table::new("days", "run of days", Role::Manifest),
    Table::new("providers", "provider", Role::Manifest),
    Table::new("forgotten", "digest", Role::Manifest),
];

pub(in crate::store) fn with_role(role: Role) -> impl Iterator<Item = &'static Table> {
    TABLES.iter().filter(move |table| table.role == role)
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;
    use crate::store::Store;

    #[test]
    fn every_table_is_listed_and_says_whether_it_has_a_consumer() {
        let folder = tempfile::tempdir().unwrap();
        let db = Store::at(folder.path()).journal().unwrap().0;
        let sql = "SELECT name, 'consumer' IN (SELECT name FROM pragma_table_info(t.name)) FROM sqlite_schema AS t WHERE type = 'table'";
        let mut statement = db.prepare(sql).unwrap();
        let stored: BTreeSet<(String, bool)> =
            statement.query_map([], |row| row.try_into()).unwrap().flatten().collect();
        assert_eq!(stored, TABLES.iter().map(|table| (table.name.to_owned(), table.has_consumer)).collect());
    }
}
