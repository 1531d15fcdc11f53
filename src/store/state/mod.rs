//! What sharepulse and its users have done: job runs, issued reports, alert state, snoozes, notes and the outbox.

pub(super) mod alert_state;
pub(super) mod alert_tables;
pub(super) mod budgets;
pub(super) mod carry;
mod edits;
pub(super) mod events;
pub(super) mod forgotten;
pub(super) mod journal;
mod notes;
pub(super) mod outbox;
mod period_reports;
pub(super) mod roster_entries;
mod roster_values;
mod skipped_views;
mod snoozes;
pub(super) mod tables;
