//! The checks of `doctor` in their order, and those that need only this machine.

use chrono::NaiveTime;
use itertools::Itertools;

use super::lists::{counted_contracts, counted_roster};
use super::{account, customers, sending};
use crate::app::checklist::{Checklist, Diagnosis};
use crate::app::context::{App, given};
use crate::app::job::Job;
use crate::config::{ServerAccess, WayIn};
use crate::domain::View;
use crate::facts::History;
use crate::roster::{Contracts, FromSheet, Roster};
use crate::snowflake::Organization;
use crate::support::error::Result;
use crate::support::unix_signals::UnixSignals;
use crate::support::{clock, format};

pub fn run(app: &App) -> Result<()> {
    let (mut checks, stop) = (Checklist::default(), UnixSignals::listen()?.stop);
    let config = match &app.config_file {
        Some(file) => Diagnosis::Fine(format!("{} is valid", file.display())),
        None => Diagnosis::odd("there is no config file".to_owned(), "`sharepulse init` writes one"),
    };
    checks.show("config", Ok(config));
    checks.show("store", store(app));
    checks.show("server", server(app));
    let mut roster = None;
    if let Some(path) = &app.config.roster.file {
        let read = Roster::read(path, &app.config.roster);
        checks.show("roster", read.map(|read| counted_roster(roster.insert(read))));
    }
    if let Some(path) = &app.config.contracts.0.file {
        checks.show("contracts", Contracts::read(path, &app.config.contracts.0).map(|read| counted_contracts(&read)));
    }
    sending::check_channels(&mut checks, app, &stop)?;
    sending::check_outbox(&mut checks, app);
    for job in
        [Job::Collect, Job::Report].into_iter().chain(app.config.schedule.month_report.iter().map(|_| Job::MonthReport))
    {
        checks.show(&format!("{} schedule", job.name()), Ok(next_runs(job, app)));
    }
    let mut organization = Organization::new(&app.config, &stop);
    account::check_organization(&mut checks, app, &mut organization);
    for settings in app.config.accounts() {
        account::check(&mut checks, app, settings, &mut organization, &mut roster, &stop);
    }
    checks.about(None);
    if app.config.accounts().next().is_none() {
        let unchecked = "not checked, as the config has no [snowflake] section".to_owned();
        checks.show("sign-in", Ok(Diagnosis::odd(unchecked, "add one to collect; `import` works without it")));
    }
    // A roster or a store that cannot be read has been reported already.
    let history = app.store.read().unwrap_or_else(|_| app.store.unread());
    let listed = roster.or_else(|| given(&app.config.roster, &history).ok()).unwrap_or_default();
    let contracts = given(&app.config.contracts.0, &history).unwrap_or_default();
    let given = app.with_contracts(listed.clone(), contracts).unwrap_or_else(|error| {
        checks.show("currency", Err(error));
        listed
    });
    let roster = app.linked(given.clone(), &history).unwrap_or(given);
    customers::check(&mut checks, app, &history, roster.clone());
    sending::check_owners(&mut checks, app, roster);
    checks.finish()
}

fn store(app: &App) -> Result<Diagnosis> {
    let stored = app.store.read()?;
    let files = stored.verify()?;
    app.store.check_writable()?;
    let providers = stored.providers();
    let days = |history: &dyn History| {
        let of_view = |view: View| {
            let coverage = history.coverage(view);
            coverage.first().map(|_| {
                format!("{} for {}", view.subject(), format::list(coverage.runs().iter().map(ToString::to_string), 3))
            })
        };
        format::list(View::ALL.into_iter().filter_map(of_view), View::ALL.len())
    };
    let named =
        providers.iter().map(|provider| (provider.name, days(provider.history))).filter(|(_, days)| !days.is_empty());
    let covered = if providers.is_empty() {
        days(&stored)
    } else {
        named.map(|(name, days)| format!("{days} in provider {name}")).join("; ")
    };
    Ok(Diagnosis::Fine(match (app.store.folder().display(), covered) {
        (folder, covered) if covered.is_empty() => format!("{folder} holds nothing yet, and can be written"),
        (folder, covered) => format!("{folder} holds {covered}; {} verified", format::counted(files, "file")),
    }))
}

fn server(app: &App) -> Result<Diagnosis> {
    let address = app.config.server.listen();
    Ok(match ServerAccess::of(&app.config.server)?.way_in {
        WayIn::ProxyOnly => {
            Diagnosis::Fine(format!("`run` serves {address}, to those whom a trusted proxy has signed in"))
        }
        WayIn::Loopback => Diagnosis::Fine(format!("`run` serves this machine alone, on {address}")),
        WayIn::Secret(_) => Diagnosis::Fine(format!("`run` serves {address}, to those with the secret")),
        WayIn::Anyone => Diagnosis::odd(
            format!("`run` serves {address} to anyone, and its pages name customers and take notes"),
            "set `server.secret_file`",
        ),
    })
}

fn next_runs(job: Job, app: &App) -> Diagnosis {
    let (crontab, zone) = (job.crontab(&app.config.schedule), app.config.schedule.timezone());
    let now = app.as_of.map_or_else(clock::now, |day| day.and_time(NaiveTime::MIN).and_utc());
    let runs = crontab
        .runs_after(now, zone)
        .take(3)
        .map(|run| run.with_timezone(&zone).format("%a %Y-%m-%d %H:%M %Z").to_string());
    Diagnosis::Fine(format!("\"{crontab}\" in {zone}; the next runs are {}", format::list(runs, 3)))
}
