//! What sharepulse and its users have done: job runs, issued reports, alert state, snoozes, notes and the outbox.

pub(super) mod carry;
pub(super) mod journal;
mod notes;
pub(super) mod outbox;
pub(super) mod roster_entries;
pub(super) mod snoozes;
pub(super) mod timeline;
