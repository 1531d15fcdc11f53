//! `note` and `snooze`.

use std::io::Write;

use super::args::{NoteArgs, SnoozeArgs};
use crate::analysis::Analysis;
use crate::app::context::{App, Sources};
use crate::app::note::{self, NewNote, Seen};
use crate::app::{find, snooze};
use crate::domain::{Author, Snooze};
use crate::present::reasons;
use crate::support::error::{Error, Result};
use crate::support::format::one_line;
use crate::support::stdout::stdout;

pub(super) fn author(given: Option<String>) -> Author {
    note::self_declared(given.or_else(|| std::env::var("USER").ok()).as_deref())
}

pub fn note(app: &App, args: NoteArgs) -> Result<()> {
    let sources = app.sources()?;

    let roster = &sources.inputs.roster;
    if let Some(id) = &args.withdraw {
        note::withdraw(&app.store, roster, sources.today, id, author(args.author), None)?;
        tracing::info!("the note is withdrawn");
        return Ok(());
    }
    let identities = sources.identities()?;
    let (id, _) = find::identity(&identities, roster, &args.consumer.unwrap_or_default())?;
    let consumer = &Analysis::one_consumer(identities, &id)?;
    if let Some(id) = &args.move_id {
        note::withdraw(&app.store, roster, sources.today, id, author(args.author), Some(consumer))?;
        tracing::info!("the note is now on {}", one_line(&consumer.name, 80));
        return Ok(());
    }
    let seen = if args.signals.is_empty() { Seen::InAlerts } else { Seen::Kinds(args.signals) };
    let is_action = args.outcome.is_some() || args.follow_up.is_some();
    let new = NewNote {
        author: author(args.author),
        text: args.text.unwrap_or_default(),
        outcome: args.outcome,
        follow_up: args.follow_up,
        seen,
    };
    let Some(seen) = note::add(&app.store, &sources.inputs.roster, sources.today, consumer, new)? else {
        tracing::info!("the same note was recorded a moment ago");
        return Ok(());
    };
    tracing::info!("the note on {} is recorded", one_line(&consumer.name, 80));
    for signal in consumer.signals().filter(|signal| is_action && !seen.contains(&signal.key())) {
        tracing::warn!(
            "the note does not deal with another open signal, which `--signal {}` would name: {}",
            signal.kind.name(),
            one_line(&reasons::of_signal(signal), 300)
        );
    }
    Ok(())
}

pub fn snooze(app: &App, args: SnoozeArgs) -> Result<()> {
    let Some(wanted) = &args.consumer else {
        return snooze::list(app)?.iter().try_for_each(|Snooze { consumer, until, reason, .. }| {
            Ok(writeln!(stdout(), "{}\t{until}\t{}", one_line(consumer, 200), one_line(reason, 500))?)
        });
    };
    let terms = args.until.zip(args.reason.filter(|reason| !reason.trim().is_empty()));
    if terms.is_none() && !args.clear {
        return Err(Error::usage("a snooze needs an end date and a reason").hint("add --until DATE and --reason TEXT"));
    }
    let history = app.store.read()?;
    let sources =
        Sources { inputs: app.inputs_without_records(&history, app.roster(&history)?)?, history, today: app.today() };
    let roster = &sources.inputs.roster;
    let (consumer, name) = &match roster.customers.get(wanted).and_then(|customer| customer.name.clone()) {
        // The roster alone says who this is.
        Some(name) => (wanted.clone(), name),
        None => find::identity(&sources.identities()?, roster, wanted)?,
    };
    let author = author(args.author);
    let name = one_line(name, 80);
    match terms {
        Some((until, reason)) => {
            snooze::set(&app.store, roster, sources.today, consumer, until, &reason, &author)?;
            tracing::info!("{name} is snoozed through {until}; trouble that lasts longer is alerted then");
        }
        None if snooze::clear(&app.store, roster, sources.today, consumer, &author)? => {
            tracing::info!("{name} is no longer snoozed")
        }
        None => tracing::info!("{name} was not snoozed"),
    }
    Ok(())
}
