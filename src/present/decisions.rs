//! The answer to "why was I not alerted?".

use crate::alerts::{Decided, Decision, SuppressionReason};
use crate::support::format::date;

/// A decision on a signal that is no status starts with its kind.
pub fn in_words(decided: &Decided) -> String {
    let words = match decided.decision {
        Decision::Alert => "An alert is due, and the next `notify` sends it.".to_owned(),
        Decision::Remind => "A reminder is due, and the next `notify` sends it.".to_owned(),
        Decision::Recover(_) => "They have come back, and the next `notify` says so.".to_owned(),
        Decision::Wait(why) => why_not(why),
    };
    if decided.kind.is_status() { words } else { format!("{}: {words}", decided.kind.name()) }
}

pub fn why_not(why: SuppressionReason) -> String {
    use SuppressionReason::*;
    match why {
        NoTrouble => "No alert: their status raises none.".to_owned(),
        Offboarded => "No alert: they are offboarded, so silence is expected.".to_owned(),
        Removed => "No alert: the account was taken off the roster, so silence is expected.".to_owned(),
        Internal => "No alert: they are internal. `alerts.include_internal` changes that.".to_owned(),
        NotSelected => "No alert: their status is not in `alerts.statuses`, or is in `signals.off`.".to_owned(),
        Stale => "No alert: the data is stale, and nobody is judged on stale data.".to_owned(),
        AlreadyTold(on) => format!("Already alerted on {}, and an episode gets one alert.", date(on)),
        CoveredBy(kind) => format!("No alert for their status: `{}` takes its place.", kind.name()),
        Recovering => "Their last episode is still open, until use is regular again.".to_owned(),
        JustRecovered => "No alert: they have just come back, and the dip is that absence.".to_owned(),
        NotYetDormant => "No alert yet: the dip is one silence, which has not reached their limit.".to_owned(),
        Grace(until) => {
            format!("No alert before {}: they are new to the roster, with no start date.", date(until))
        }
        Snoozed(until) => format!("No alert: snoozed through {}.", date(until)),
        Held(until) => {
            format!("Held until {}: many consumers stopped together, and the operator is told first.", date(until))
        }
        NoRecipient => "No alert: they have no owner with an address, and `alerts.default_to` is not set.".to_owned(),
    }
}
