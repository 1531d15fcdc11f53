//! Passes a message on when the address that it could not reach has been corrected.

use std::collections::{BTreeMap, BTreeSet};

use super::envelope::{Envelope, Recipient};
use super::routes::Routes;
use crate::config::Topic;
use crate::present::message::{Entry, Notification};
use crate::support::error::Result;
use crate::support::format;

/// The mail that takes the place of `stuck`, for those who would get it today. Entries on the consumers
/// in `told_anyway` are left out, as a new digest has them. A recipient who had the same message is
/// given the same id, which the outbox does not queue twice.
pub fn readdress(stuck: &Envelope, routes: &Routes<'_>, told_anyway: &BTreeSet<&str>) -> Result<Vec<Envelope>> {
    let Envelope { notification, occasion, .. } = stuck;
    let by_mail = |recipients: Vec<Recipient>| recipients.into_iter().filter(|recipient| recipient.webhook().is_none());
    if notification.topic != Topic::Digests || notification.entries.is_empty() {
        let recipients = by_mail(routes.of_topic(notification.topic));
        return recipients.map(|recipient| Envelope::new(recipient, occasion, notification.clone())).collect();
    }
    let mut digests: BTreeMap<Recipient, Vec<Entry>> = BTreeMap::new();
    for entry in notification.entries.iter().filter(|entry| !told_anyway.contains(entry.consumer.as_str())) {
        for recipient in by_mail(routes.of_consumer(routes.current_id(&entry.consumer), entry.segment)) {
            digests.entry(recipient).or_default().push(entry.clone());
        }
    }
    let digest = |(recipient, entries): (Recipient, Vec<Entry>)| {
        let mut digest = Notification { entries, ..notification.clone() };
        if digest.entries.len() < notification.entries.len() {
            digest.total_entries = digest.entries.len();
            digest.subject = format!("Passed on to you: {}", format::counted(digest.total_entries, "consumer"));
        }
        Envelope::new(recipient, occasion, digest)
    };
    digests.into_iter().map(digest).collect()
}
