//! `note` and `snooze`.

use std::io::Write;

use super::args::{NoteArgs, SnoozeArgs};
use crate::app::context::App;
use crate::app::find::Named;
use crate::app::note::{self, NewNote, Seen, Target};
use crate::app::{find, open_signals, snooze};
use crate::domain::{Author, Snooze};
use crate::support::error::{Error, Result};
use crate::support::format::one_line;
use crate::support::stdout::stdout;

pub(super) fn author(given: Option<String>) -> Author {
    note::self_declared(given.or_else(|| std::env::var("USER").ok()).as_deref())
}

pub fn note(app: &App, args: NoteArgs) -> Result<()> {
    let (store, today) = (&app.store, app.today());
    if let Some(id) = &args.withdraw {
        let history = store.read()?;
        let roster = app.inputs_without_records(&history, app.roster(&history)?)?.roster;
        note::withdraw(store, &roster, today, id, author(args.author), None)?;
        tracing::info!("the note is withdrawn");
        return Ok(());
    }
    let (Named { id, name, roster }, signals) = open_signals::of(app, &args.consumer.unwrap_or_default())?;
    let target = Target { consumer: &id, open_signals: signals.iter().map(|signal| signal.key.clone()).collect() };
    let name = one_line(&name, 80);
    if let Some(id) = &args.move_id {
        note::withdraw(store, &roster, today, id, author(args.author), Some(target))?;
        tracing::info!("the note is now on {name}");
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
    let Some(seen) = note::add(store, &roster, today, target, new)? else {
        tracing::info!("the same note was recorded a moment ago");
        return Ok(());
    };
    tracing::info!("the note on {name} is recorded");
    for signal in signals.iter().filter(|signal| is_action && !seen.contains(&signal.key)) {
        tracing::warn!(
            "the note does not deal with another open signal, which `--signal {}` would name: {}",
            signal.key.kind.name(),
            one_line(&signal.reason, 300)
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
    let Named { id, name, roster } = find::named(app, &history, app.roster(&history)?, wanted)?;
    let author = author(args.author);
    let name = one_line(&name, 80);
    match terms {
        Some((until, reason)) => {
            snooze::set(&app.store, &roster, app.today(), &id, until, &reason, &author)?;
            tracing::info!("{name} is snoozed through {until}; trouble that lasts longer is alerted then");
        }
        None if snooze::clear(&app.store, &roster, app.today(), &id, &author)? => {
            tracing::info!("{name} is no longer snoozed")
        }
        None => tracing::info!("{name} was not snoozed"),
    }
    Ok(())
}
