//! Sends the messages that wait in the outbox, and says what still waits and why.
//!
//! Each message has one recipient, and its failure holds up no other. A message counts as sent only once
//! it is acknowledged, so a crash loses nothing, and can repeat only the one in flight, under the same id.

use std::collections::HashMap;

use chrono::{DateTime, TimeDelta, Utc};
use itertools::Itertools;
use tokio_util::sync::CancellationToken;

use crate::config::Config;
use crate::domain::SendProblem;
use crate::notify::{Envelope, SendFailure, Sender};
use crate::store::{Journal, WaitingMessage};
use crate::support::error::{Context, Error, Result};
use crate::support::{clock, format};

/// A refusal may be the server's own mistake, so it is tried again for this long. Nothing else has a limit.
const REFUSALS_FOR: TimeDelta = TimeDelta::days(14);
/// A message that may have arrived waits as long again as it has waited so far, within these bounds.
const UNCONFIRMED_WAIT: (TimeDelta, TimeDelta) = (TimeDelta::minutes(15), TimeDelta::days(1));

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Refusals {
    Keep,
    Drop,
}

/// Sends what is waiting, oldest first, and counts what went. The caller holds the sender's lock.
pub fn send_waiting(config: &Config, journal: &Journal, refusals: Refusals, stop: &CancellationToken) -> Result<usize> {
    let mut run =
        Run { journal, sender: Sender::new(config, stop)?, down: HashMap::new(), sent: 0, failures: Vec::new() };
    for message in journal.waiting_messages()?.iter().take_while(|_| !stop.is_cancelled()) {
        run.take(message).context(|| "sending has stopped, as the outbox cannot record what is sent")?;
    }
    if refusals == Refusals::Drop {
        let dropped = journal.drop_refused()?;
        tracing::info!("gave up {}", format::counted(dropped, "refused message"));
        run.failures.retain(|failure| failure.problem != SendProblem::Refused);
    }

    let (mut errors, waiting) = (run.failures.into_iter().map(|failure| failure.error), journal.pending_count()?);
    let first = errors.next();
    errors.for_each(|error| tracing::error!("{error}"));
    if first.is_none() && waiting == 0 {
        return Ok(run.sent);
    }
    let tally =
        format!("{} sent, and {} waiting in the outbox", format::counted(run.sent, "message"), format::count(waiting));
    Err(first.unwrap_or_else(Error::stopped).within(tally))
}

struct Run<'a> {
    journal: &'a Journal,
    sender: Sender<'a>,
    /// Why each channel that failed in this run is down, by the webhook's name, and under nothing for mail.
    down: HashMap<Option<String>, String>,
    sent: usize,
    failures: Vec<SendFailure>,
}

impl Run<'_> {
    /// Tries one message and records the outcome. Only a failure to record is an error.
    fn take(&mut self, message: &WaitingMessage) -> Result<()> {
        let envelope = match envelope_of(message) {
            Ok(envelope) => envelope,
            Err(error) => return self.fail(message, "an unknown recipient", SendFailure::refused(error)),
        };
        let (recipient, channel) = (envelope.recipient.to_string(), envelope.recipient.webhook().map(str::to_owned));
        if next_try(message).is_some_and(|next| clock::now() < next) {
            self.report(
                &recipient,
                SendFailure { problem: SendProblem::Unconfirmed, error: Error::new(&message.reason) },
            );
            return Ok(());
        }
        if let Some(reason) = self.down.get(&channel) {
            return self.journal.record_problem(&message.id, SendProblem::ChannelDown, reason, clock::now());
        }

        // If this cannot be written, neither could the outcome, and every later run would send the message again.
        self.journal.record_try(&message.id, clock::now())?;
        let weekly = envelope.notification.report.map(|issued_on| self.journal.report(issued_on));
        let report = weekly
            .or_else(|| envelope.notification.period.as_ref().map(|period| self.journal.period_report(period)))
            .transpose();
        let outcome = report
            .map_err(SendFailure::refused)
            .and_then(|report| self.sender.send(&envelope, report.flatten().as_deref()));
        if let Err(failure) = outcome {
            if failure.problem == SendProblem::ChannelDown {
                self.down.insert(channel, failure.error.to_string());
            }
            return self.fail(message, &recipient, failure);
        }
        tracing::info!("sent to {recipient}: {}", envelope.notification.subject);
        self.sent += 1;
        self.journal.settle(&message.id, "sent")
    }

    fn fail(&mut self, message: &WaitingMessage, recipient: &str, mut failure: SendFailure) -> Result<()> {
        let is_given_up = failure.problem == SendProblem::Refused
            && message.problem == Some(SendProblem::Refused)
            && message.refused_since.is_some_and(|since| clock::now() - since > REFUSALS_FOR);
        if is_given_up {
            self.journal.settle(&message.id, "dropped")?;
            failure.error = failure.error.within("dropped after 14 days of refusals").hint("correct the address");
        } else {
            self.journal.record_problem(&message.id, failure.problem, &failure.error.to_string(), clock::now())?;
        }
        self.report(recipient, failure);
        Ok(())
    }

    fn report(&mut self, recipient: &str, SendFailure { problem, error }: SendFailure) {
        let error = error.hint(problem.advice()).within(format!("cannot send to {recipient}"));
        self.failures.push(SendFailure { problem, error });
    }
}

pub fn envelope_of(message: &WaitingMessage) -> Result<Envelope> {
    serde_json::from_slice(&message.json).map_err(|_| Error::new("the message is damaged, and cannot be read"))
}

/// When a message that may have arrived is tried again. Nothing for any other, which is tried at once.
fn next_try(message: &WaitingMessage) -> Option<DateTime<Utc>> {
    let tried_at =
        message.tried_at.filter(|at| message.problem == Some(SendProblem::Unconfirmed) && *at <= clock::now())?;
    let waited = tried_at - message.queued_at.unwrap_or(tried_at);
    Some(tried_at + waited.clamp(UNCONFIRMED_WAIT.0, UNCONFIRMED_WAIT.1))
}

/// Messages that wait for the same reason.
pub struct Backlog {
    /// Nothing if they have not been tried yet.
    pub problem: Option<SendProblem>,
    /// How many wait, for whom, since when and why, as a sentence.
    pub description: String,
}

pub fn backlog(journal: &Journal) -> Result<Vec<Backlog>> {
    let messages = journal.waiting_messages()?;
    let groups = messages.iter().into_group_map_by(|message| (message.problem, &message.reason));
    let describe = |((problem, reason), messages): ((Option<SendProblem>, &String), Vec<&WaitingMessage>)| {
        let recipients = messages.iter().filter_map(|message| Some(envelope_of(message).ok()?.recipient.to_string()));
        let recipients = Some(format::list(recipients.unique(), 5)).filter(|list| !list.is_empty());
        let since = messages.iter().filter_map(|message| message.queued_at).min();
        let why = match problem {
            None => "Not tried yet",
            Some(SendProblem::ChannelDown) => "The channel is down",
            Some(SendProblem::Deferred) => "The server asked us to try later",
            Some(SendProblem::Unconfirmed) => "Sent without an acknowledgement",
            Some(SendProblem::Refused) => "Refused",
        };
        let description = format!(
            "{}{} waiting{}. {why}{}{}.",
            format::counted(messages.len(), "message"),
            recipients.map(|list| format!(" to {list}")).unwrap_or_default(),
            since.map(|since| format!(" since {}", format::instant(since))).unwrap_or_default(),
            if reason.is_empty() { "" } else { ": " },
            reason.trim_end_matches('.'),
        );
        Backlog { problem, description }
    };
    Ok(groups.into_iter().sorted_by_key(|(key, _)| *key).map(describe).collect())
}

pub(super) fn enqueue(journal: &Journal, envelopes: &[Envelope]) -> Result<()> {
    journal.enqueue(&envelopes.iter().map(Envelope::stored).collect::<Result<Vec<_>>>()?, clock::now())
}
