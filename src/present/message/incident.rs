//! The operator's message on stale data, and on many consumers who stopped together.

use chrono::NaiveDate;
use itertools::Itertools;

use super::notification::Notification;
use super::vocabulary::NotificationKind;
use crate::alerts::IncidentUpdate;
use crate::analysis::Consumers;
use crate::config::Topic;
use crate::present::signals;
use crate::present::text::short_name;
use crate::support::format::{self, count, date};

/// `None` without any update.
pub fn incident(updates: &[IncidentUpdate], consumers: &Consumers, today: NaiveDate) -> Option<Notification> {
    let worded = updates.iter().map(|update| subject_and_text(update, consumers));
    let (subjects, paragraphs): (Vec<String>, Vec<String>) = worded.sorted().take(20).unzip();
    let subject = subjects.into_iter().next()?;
    Some(Notification {
        paragraphs,
        ..Notification::new(Topic::Incidents, NotificationKind::Incident, subject, today, consumers.settled())
    })
}

fn subject_and_text(update: &IncidentUpdate, consumers: &Consumers) -> (String, String) {
    match update {
        IncidentUpdate::Stale(since) => (
            "Incident: usage data is stale".to_owned(),
            format!(
                "Usage was read only up to {}. No consumer alert is sent until it is fresh. `sharepulse doctor` may say why.",
                date(*since)
            ),
        ),
        IncidentUpdate::Fresh => (
            "Resolved: usage data is fresh again".to_owned(),
            "Usage is being read again, and consumer alerts go on.".to_owned(),
        ),
        IncidentUpdate::ProviderStale(provider, last) => (
            format!("Incident: usage data of provider {provider} is stale"),
            match last {
                Some(last) => format!(
                    "Provider {provider} was read only up to {}. Its consumers are judged as of that day, and the others as usual. `sharepulse doctor` may say why.",
                    date(*last)
                ),
                None => format!(
                    "Provider {provider} has never been read. Anyone may be active there, so no consumer alert is sent until it has. `sharepulse doctor` may say why."
                ),
            },
        ),
        IncidentUpdate::ProviderFresh(provider) => (
            format!("Resolved: usage data of provider {provider} is no longer stale"),
            format!("Nothing waits for provider {provider} any more."),
        ),
        IncidentUpdate::Stopped { outage, hold_until } => {
            let names = outage.stopped.iter().filter_map(|consumer| Some(short_name(&consumers.by_id(consumer)?.name)));
            let advice =
                "Check the listing, its refreshes and the entitlements, and whether Snowflake's view is delayed.";
            let what = signals::outage(outage);
            let until = date(*hold_until);
            let names = format::list(names, 15);
            (
                format!("Incident: {} {} stopped together", count(outage.stopped.len()), signals::scope(&outage.scope)),
                format!("{what} {advice} Their owners' alerts are held until {until}. They are {names}."),
            )
        }
        IncidentUpdate::Resumed { scope, since } => {
            let scope = signals::scope(scope);
            (
                format!("Resolved: {scope} are back"),
                format!("Most of the {scope} who stopped after {} are querying again.", date(*since)),
            )
        }
    }
}
