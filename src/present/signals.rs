//! What signals, outages and renewals are called. `reasons` words the evidence.

use super::text::short_name;
use super::tone::Tone;
use crate::analysis::{NearRenewal, Outage};
use crate::domain::{OutageScope, SignalKind};
use crate::support::format::{count, counted, date};

/// How a kind is shown while it is open, and what its good end is called.
fn words(kind: SignalKind) -> (&'static str, Tone, &'static str) {
    match kind {
        SignalKind::Cancelled => ("Cancelled", Tone::Bad, "Purchased"),
        SignalKind::Uninstalled => ("Uninstalled", Tone::Bad, "Recovered"),
        SignalKind::Dormant => ("Gone quiet", Tone::Bad, "Recovered"),
        SignalKind::VolumeDrop => ("Volume down", Tone::Warn, "Recovered"),
        SignalKind::TrialEnding => ("Trial ending", Tone::Warn, "Purchased"),
        SignalKind::ProductDropped => ("Product dropped", Tone::Warn, "Recovered"),
        SignalKind::Declining => ("Declining", Tone::Warn, "Recovered"),
        SignalKind::NeverActivated => ("Not started", Tone::Warn, "Started"),
        SignalKind::NotRenewing => ("Not renewing", Tone::Bad, "Renewing"),
        SignalKind::AccountStopped => ("Account stopped", Tone::Bad, "Recovered"),
        SignalKind::Requested => ("Requested", Tone::Good, "Purchased"),
        SignalKind::RenewalDue => ("Renewal due", Tone::Plain, "Renewed"),
        SignalKind::Lead => ("Lead", Tone::Good, "Purchased"),
        SignalKind::Moved => ("Moved", Tone::Warn, "Recovered"),
        SignalKind::Expanding => ("Expanding", Tone::Good, "Recovered"),
    }
}

pub fn label(kind: SignalKind) -> &'static str {
    words(kind).0
}

/// So many of a kind, as in `2 gone quiet` or `3 leads`.
pub fn tally(kind: SignalKind, number: usize) -> String {
    match kind {
        SignalKind::Lead => counted(number, "lead"),
        SignalKind::Requested => counted(number, "request"),
        SignalKind::RenewalDue => format!("{} due", counted(number, "renewal")),
        SignalKind::AccountStopped => format!("{} stopped", counted(number, "account")),
        _ => format!("{} {}", count(number), label(kind).to_lowercase()),
    }
}

pub fn tone(kind: SignalKind) -> Tone {
    words(kind).1
}

pub fn recovery_label(kind: SignalKind) -> &'static str {
    words(kind).2
}

/// `renews in 4 days`, or `renewal overdue by 1 day`.
pub fn renewal(renewal: NearRenewal) -> String {
    match renewal.days_left {
        0 => "renews today".to_owned(),
        days @ 1.. => format!("renews in {}", counted(days, "day")),
        days => format!("renewal overdue by {}", counted(-days, "day")),
    }
}

/// `consumers in AWS_US_EAST_1`, or `consumers of Product Insights`.
pub fn scope(scope: &OutageScope) -> String {
    match scope {
        OutageScope::Everyone => "consumers".to_owned(),
        OutageScope::Region(region) => format!("consumers in {}", short_name(region)),
        OutageScope::Product(product) => format!("consumers of {}", short_name(product)),
    }
}

pub fn outage(outage: &Outage) -> String {
    format!(
        "{} of {} normally active {} stopped together, with no query since {}.",
        count(outage.stopped.len()),
        count(outage.normally_active),
        scope(&outage.scope),
        date(outage.since)
    )
}
