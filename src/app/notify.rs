//! From the store to people's inboxes, for the commands and for the daemon alike.

use std::collections::BTreeSet;
use std::time::Duration;

use chrono::NaiveDate;
use tokio_util::sync::CancellationToken;

use super::alert_run::AlertRun;
use super::context::App;
use super::outbox::{self, Refusals, enqueue};
use super::{open_signals, records};
use crate::analysis::Analysis;
use crate::config::Topic;
use crate::domain::{SendProblem, View};
use crate::notify::{Envelope, Recipient, Routes, Sender, readdress};
use crate::present::message::{Notification, NotificationKind};
use crate::store::{Journal, Lock};
use crate::support::error::{Error, Result};
use crate::support::{clock, files};

/// A roster that changed more recently than this may still be being written.
const ROSTER_AT_REST: Duration = Duration::from_secs(1);

/// Queues what is due, and sends what is queued. It counts the messages that went.
pub fn run(app: &App, refusals: Refusals, stop: &CancellationToken) -> Result<usize> {
    let _only_sender = app.store.lock_for_sending(stop)?;
    let journal = app.store.journal()?;
    // What was decided earlier is still right, even if nothing can be decided now.
    let queued = queue(app, &journal);
    let sent = outbox::send_waiting(&app.config, &journal, refusals, stop);
    if let (Err(_), Err(error)) = (&queued, &sent) {
        tracing::error!("{error}");
    }
    queued.and(sent)
}

fn queue(app: &App, journal: &Journal) -> Result<()> {
    app.config
        .lists()
        .into_iter()
        .flat_map(|list| &list.file)
        .for_each(|path| files::wait_until_unchanged(path, ROSTER_AT_REST));
    let sources = app.sources()?;
    if !Routes::carry_alerts(&sources.inputs) {
        return pass_on_stuck_mail(journal, &Routes::new(&sources.inputs), &[]);
    }
    let analysis = sources.analysis();
    let routes = Routes::new(analysis.inputs);
    let run = decide(app, &analysis, &routes)?;
    open_signals::keep(&app.store, sources.fingerprint, &analysis);
    journal.remember(&analysis.inputs.roster, analysis.today)?;
    // From here on, the messages will be sent whatever happens.
    let queued: Vec<_> = run.envelopes.iter().map(Envelope::stored).collect::<Result<_>>()?;
    journal.save_alert_run(&queued, &run.state, &run.events, clock::now())?;
    pass_on_stuck_mail(journal, &routes, &run.envelopes)
}

/// Saves what a run decides, and queues none of its messages. The demo makes its timelines so.
pub fn record_without_sending(app: &App, analysis: &Analysis<'_>) -> Result<()> {
    let run = AlertRun::prepare(
        records::alert_state(&app.store, &analysis.inputs.roster)?,
        analysis,
        &Routes::new(analysis.inputs),
    )?;
    app.store.journal()?.save_alert_run(&[], &run.state, &run.events, clock::now())
}

/// The messages that a run would send now, those that wait first. It changes nothing.
pub fn preview(app: &App) -> Result<Vec<Envelope>> {
    let sources = app.sources()?;
    let analysis = sources.analysis();
    let run = decide(app, &analysis, &Routes::new(analysis.inputs))?;
    let waiting = app.store.existing_journal()?.map(|journal| journal.waiting_messages()).transpose()?;
    Ok(waiting.iter().flatten().filter_map(|message| outbox::envelope_of(message).ok()).chain(run.envelopes).collect())
}

fn decide(app: &App, analysis: &Analysis<'_>, routes: &Routes<'_>) -> Result<AlertRun> {
    let (mut state, today) = (records::alert_state(&app.store, &analysis.inputs.roster)?, analysis.today);
    // A clock that was ahead leaves a date that no data has reached, and going on from today takes nothing
    // back. A clock that is behind has data after its today.
    let has_later_data = View::ALL.into_iter().any(|view| analysis.history.coverage(view).last() > Some(today));
    let goes_back = |last: &NaiveDate| match app.as_of.is_some() || state.ran_for_the_future {
        true => clock::goes_back(today, *last),
        false => today < *last && has_later_data,
    };
    if let Some(last) = state.last_run.filter(goes_back) {
        return Err(Error::new(format!("notify last ran for {last}, and {today} is before that"))
            .hint("alerts cannot go back in time; `sharepulse backtest` replays the past"));
    }
    state.ran_for_the_future = today > clock::today();
    let run = AlertRun::prepare(state, analysis, routes)?;
    run.log(analysis.consumers()?, analysis.alert_input()?);
    Ok(run)
}

/// Mail that an address did not take goes to that address's successors, once the config and the roster no longer name it.
fn pass_on_stuck_mail(journal: &Journal, routes: &Routes<'_>, just_queued: &[Envelope]) -> Result<()> {
    let is_stuck = |problem| matches!(problem, Some(SendProblem::Refused | SendProblem::Deferred));
    let by_mail = just_queued.iter().filter(|envelope| envelope.recipient.webhook().is_none());
    let told_anyway: BTreeSet<&str> =
        by_mail.flat_map(|envelope| &envelope.notification.entries).map(|entry| entry.consumer.as_str()).collect();
    let addresses = routes.addresses();
    for message in journal.waiting_messages()?.iter().filter(|message| is_stuck(message.problem)) {
        let Ok(stuck) = outbox::envelope_of(message) else { continue };
        if matches!(&stuck.recipient, Recipient::Mail(address) if !addresses.contains(address)) {
            enqueue(journal, &readdress(&stuck, routes, &told_anyway)?)?;
            journal.settle(&message.id, "readdressed")?;
            tracing::info!("{} is no longer a recipient, so its mail goes to those who are", stuck.recipient);
        }
    }
    Ok(())
}

/// Sends what is queued, and decides nothing.
pub fn drain(app: &App, _only_sender: Lock, stop: &CancellationToken) -> Result<usize> {
    outbox::send_waiting(&app.config, &app.store.journal()?, Refusals::Keep, stop)
}

/// Sends one message through every channel, past the outbox, and gives each outcome.
pub fn test(app: &App, stop: &CancellationToken) -> Result<Vec<(Recipient, Result<()>)>> {
    let (mut sender, now) = (Sender::new(&app.config, stop)?, clock::now());
    let notification = Notification {
        paragraphs: vec![
            "If you can read this, alerts and reports can reach you here. Nothing needs to be done.".to_owned(),
        ],
        ..Notification::new(
            Topic::Incidents,
            NotificationKind::Test,
            "Test message from sharepulse".to_owned(),
            app.today(),
            None,
        )
    };
    let send = |recipient: Recipient| {
        let envelope = Envelope::new(recipient.clone(), &now.to_rfc3339(), notification.clone());
        (recipient, envelope.and_then(|envelope| sender.send(&envelope, None).map_err(|failure| failure.error)))
    };
    Ok(Routes::one_per_channel(&app.config).into_iter().map(send).collect())
}
