//! The checks of `doctor` on whether messages can reach people.

use tokio_util::sync::CancellationToken;

use crate::analysis::Inputs;
use crate::app::checklist::{Checklist, Diagnosis};
use crate::app::context::App;
use crate::app::outbox::{self, Backlog};
use crate::domain::SendProblem;
use crate::notify::{Recipient, Routes, Sender};
use crate::roster::Roster;
use crate::support::error::Result;
use crate::support::format;

pub(super) fn check_channels(checks: &mut Checklist, app: &App, stop: &CancellationToken) -> Result<()> {
    let sender = Sender::new(&app.config, stop)?;
    for recipient in Routes::one_per_channel(&app.config) {
        let found = sender.check(&recipient).map(|found| Diagnosis::Fine(found.to_owned()));
        match recipient {
            Recipient::Mail(_) => checks.show("mail", found.map_err(|error| error.hint("check `email.smtp`"))),
            Recipient::Webhook(_) => checks.show(&recipient.to_string(), found),
        }
    }
    Ok(())
}

pub(super) fn check_outbox(checks: &mut Checklist, app: &App) {
    // A store that cannot be opened has been reported already.
    let Ok(Some(journal)) = app.store.existing_journal() else { return };
    match outbox::backlog(&journal) {
        Err(error) => checks.show("outbox", Err(error)),
        Ok(backlog) if backlog.is_empty() => {
            checks.show("outbox", Ok(Diagnosis::Fine("no message is waiting".to_owned())))
        }
        Ok(backlog) => {
            for Backlog { problem, description } in backlog {
                let fix = problem.map_or("`sharepulse notify` sends it", SendProblem::advice);
                checks.show("outbox", Ok(Diagnosis::odd(description, fix)));
            }
        }
    }
}

pub(super) fn check_owners(checks: &mut Checklist, app: &App, roster: Roster) {
    let inputs = Inputs { config: app.config.clone(), roster: roster.into(), ..Inputs::default() };
    let (routes, alerts) = (Routes::new(&inputs), &inputs.config.alerts);
    let names = routes.owners_without_address();
    if !names.is_empty() && inputs.config.email.is_some() {
        let instead = if alerts.default_to.is_empty() {
            "nobody is mailed their alerts"
        } else {
            "their alerts go to `alerts.default_to`"
        };
        let text =
            format!("no address is known for {}, so {instead}", format::one_line(&format::list(names, 20), 1000));
        checks.show(
            "owners",
            Ok(Diagnosis::odd(text, "add a column OWNER_EMAIL to the roster, or list them under [alerts.owners]")),
        );
    }
    for webhook in &alerts.webhooks.0 {
        let unmatched = routes.unmatched_owners(webhook);
        if !unmatched.is_empty() {
            let text = format!("`owners` has {}, who owns no customer in the roster", format::list(unmatched, 20));
            checks.show(
                &format!("webhook {}", webhook.name),
                Ok(Diagnosis::odd(text, "use the name or the address that the roster has")),
            );
        }
    }
}
