//! The thread that does the work, one job at a time.

use std::sync::Arc;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::{Duration, Instant};

use chrono::NaiveDate;

use super::jobs::{self, JobFailure, catching_panics};
use super::scheduler::Scheduler;
use super::snapshots::Snapshots;
use crate::app::context::App;
use crate::app::job::Job;
use crate::app::{collect, report};
use crate::config::ServerAccess;
use crate::domain::CalendarPeriod;
use crate::metrics::Stage;
use crate::notify::Routes;
use crate::report::Data;
use crate::store::Lock;
use crate::support::error::{Error, Result};
use crate::support::unix_signals::UnixSignals;
use crate::support::{clock, threads};
use crate::web::{Server, ServerState};

/// How often the clock, the store and the signals are looked at.
const TICK: Duration = Duration::from_millis(100);

/// What decides whether last month has settled.
#[derive(Clone, Copy, PartialEq)]
struct MonthSources {
    facts_revision: Option<(i64, i64)>,
    today: NaiveDate,
    month: CalendarPeriod,
}

pub(crate) struct Daemon {
    app: App,
    data: Data,
    signals: UnixSignals,
    state: Arc<ServerState>,
    scheduler: Scheduler,
    snapshots: Snapshots,
    /// Whether last month has settled, and what that was found from.
    month_settled: Option<(MonthSources, bool)>,
    _only_one: Lock,
}

impl Daemon {
    pub fn new(app: App, data: Data) -> Result<Self> {
        let only_one = app.store.lock_for_daemon()?;
        let scheduler = Scheduler::open(app.store.journal()?, clock::now())?;
        let state = Arc::new(ServerState::new(app.store.clone()));
        Ok(Self {
            snapshots: Snapshots::new(&app, Arc::clone(&state), data)?,
            app,
            data,
            signals: UnixSignals::listen()?,
            state,
            scheduler,
            month_settled: None,
            _only_one: only_one,
        })
    }

    /// One cycle: collects, notifies and publishes whether or not that is due, and issues the report if it is.
    pub fn run_once(mut self) -> Result<()> {
        let mut failures = Vec::new();
        for job in self.jobs() {
            if !job.is_report() || self.is_due(job) {
                failures.extend(self.run(job).err());
            }
        }
        failures.extend(self.snapshots.refresh(&self.app).err());
        failures.into_iter().next().map_or(Ok(()), Err)
    }

    /// Serves and runs the jobs until told to stop. `reload` reads the config again.
    pub fn serve(mut self, reload: impl Fn() -> Result<App>) -> Result<()> {
        self.state.set_access(ServerAccess::of(&self.app.config.server)?);
        let server = Server::start(self.app.config.server.listen(), Arc::clone(&self.state))?;
        tracing::info!("serving on http://{}", server.address());
        if self.app.config.accounts().next().is_none() && self.data == Data::Real {
            tracing::warn!(
                "the config has no [snowflake] section or other account to sign in to, so only what is imported will be served"
            );
        }

        while !self.signals.stop.is_cancelled() {
            if self.signals.take_reload() {
                self.reload(&reload);
            }
            self.scheduler.catch_up();
            self.show_schedule();
            // Each failure has been logged and counted, and is tried again in its time.
            self.snapshots.refresh(&self.app).ok();
            match self.jobs().into_iter().find(|&job| self.is_due(job)) {
                Some(job) => drop(self.run(job)),
                None => thread::sleep(TICK),
            }
        }
        server.stop();
        tracing::info!("stopped");
        Ok(())
    }

    fn jobs(&self) -> Vec<Job> {
        let config = &self.app.config;
        let is_configured = |job: &Job| match job {
            Job::Collect => config.accounts().next().is_some(),
            Job::Report => true,
            Job::MonthReport => config.schedule.month_report.is_some(),
            Job::Notify => Routes::exist(config),
            Job::Publish => config.accounts().next().is_some() && config.publish.schema.is_some(),
        };
        Job::ALL.into_iter().filter(is_configured).collect()
    }

    /// The month's report stays due, and does not run, until the month has settled.
    fn is_due(&mut self, job: Job) -> bool {
        self.scheduler.is_due(job, &self.app.config.schedule, clock::now())
            && (job != Job::MonthReport || self.has_last_month_settled())
    }

    fn has_last_month_settled(&mut self) -> bool {
        let today = self.app.today();
        let month = CalendarPeriod::month_of(jobs::local_today(&self.app)).previous();
        let sources = MonthSources {
            facts_revision: self.app.store.revision().ok().map(|revision| (revision.facts, revision.records)),
            today,
            month,
        };
        if let Some((_, has_settled)) = self.month_settled.filter(|(seen, _)| *seen == sources) {
            return has_settled;
        }
        // A store that cannot be read fails the snapshot, which reports it.
        let Ok(history) = self.app.store.read() else { return false };
        let has_settled = report::has_settled(&history, month, today);
        if !has_settled {
            tracing::info!("the report of {} waits until that month has settled", month.in_words());
        }
        self.month_settled = Some((sources, has_settled));
        has_settled
    }

    /// What people change meanwhile is shown, however long the job takes.
    fn work(&mut self, job: Job) -> Result<(), JobFailure> {
        let Self { app, data, signals, state, snapshots, .. } = self;
        let app = &App { served: snapshots.served(), ..app.clone() };
        let (data, signals, state) = (*data, &*signals, &**state);
        let (running, ended) = mpsc::channel::<()>();
        thread::scope(|scope| {
            let follow = move || {
                while ended.recv_timeout(TICK) == Err(RecvTimeoutError::Timeout) {
                    snapshots.follow_people(app);
                }
            };
            if let Err(error) = threads::with_large_stack().spawn_scoped(scope, follow) {
                tracing::warn!("edits will show only after this job: {error}");
            }
            let _running = running;
            match job {
                Job::Collect => catching_panics(Stage::Collect, || jobs::collect(app, signals, state)),
                Job::Report | Job::MonthReport => {
                    catching_panics(Stage::Report, || jobs::report(job, app, data, signals))
                }
                Job::Publish => catching_panics(Stage::Publish, || jobs::publish(app, signals, state)),
                Job::Notify => catching_panics(Stage::Notify, || jobs::notify(app, signals)),
            }
        })
    }

    fn run(&mut self, job: Job) -> Result<()> {
        let started = Instant::now();
        tracing::info!(job = job.name(), "starting");
        self.state.update_health(|health| health.running = Some(job.name()));
        let result = self.work(job);
        if result.is_err() && self.signals.stop.is_cancelled() {
            return result.map_err(|failure| failure.error);
        }
        // Whoever sees the success may expect its figures.
        self.snapshots.refresh(&self.app).ok();
        self.snapshots.tidy();

        // Alerts follow a failed collection too, as the operator must hear of stale data.
        let followers: &[Job] = match job {
            // One provider's failure must not keep the others' days from being published.
            Job::Collect if result.is_ok() || self.app.config.accounts().count() > 1 => &[Job::Notify, Job::Publish],
            Job::Collect | Job::Report | Job::MonthReport => &[Job::Notify],
            Job::Notify | Job::Publish => &[],
        };
        let requested = followers.iter().map(|&next| self.scheduler.request(next)).fold(Ok(()), Result::and);
        if let Err(error) = self.scheduler.finish(job, result.is_ok(), clock::now()).and(requested) {
            tracing::warn!(job = job.name(), "the run is not on record, so a restart may repeat it: {error}");
        }
        self.show_schedule();
        self.state.update_health(|health| {
            health.running = None;
            let shown = health.jobs.entry(job.name()).or_default();
            shown.last_duration = Some(started.elapsed());
            shown.last_error = result.as_ref().err().map(|failure| failure.error.with_advice());
            *if result.is_ok() { &mut shown.successes } else { &mut shown.failures } += 1;
            let next_run = shown.next_run.map(|next| next.format("%FT%TZ").to_string());
            match &result {
                Ok(()) => tracing::info!(job = job.name(), seconds = started.elapsed().as_secs(), next_run, "done"),
                Err(JobFailure { stage, error }) => health.fail(*stage, error),
            }
        });
        result.map_err(|failure| failure.error)
    }

    fn reload(&mut self, reload: impl Fn() -> Result<App>) {
        let load = || {
            let app = reload()?;
            if app.store != self.app.store || app.config.server.listen() != self.app.config.server.listen() {
                return Err(Error::usage(
                    "`state_dir`, `server.listen` and the names and accounts of [[providers]] change only with a restart",
                ));
            }
            collect::check_sign_in(&app.config)?;
            Ok((ServerAccess::of(&app.config.server)?, app))
        };
        match load() {
            Ok((access, app)) => {
                self.state.set_access(access);
                self.app = app;
                self.month_settled = None;
                self.snapshots.invalidate();
                self.scheduler.end_backoff();
                self.state.set_standing_error(Stage::Config, None);
                tracing::info!("reloaded the config");
            }
            Err(error) => self.state.set_standing_error(Stage::Config, Some(&error.within("keeping the old config"))),
        }
    }

    fn show_schedule(&self) {
        let (jobs, now) = (self.jobs(), clock::now());
        self.state.update_health(|health| {
            health.outbox = self.scheduler.waiting_messages();
            for job in Job::ALL {
                let record = self.scheduler.record(job);
                if jobs.contains(&job) || record.last_success.is_some() {
                    let shown = health.jobs.entry(job.name()).or_default();
                    (shown.last_success, shown.consecutive_failures) = (record.last_success, record.failures);
                    shown.last_error.take_if(|_| record.failures == 0);
                    shown.next_run =
                        self.scheduler.next(job, &self.app.config.schedule, now).filter(|_| jobs.contains(&job));
                }
            }
        });
    }
}
