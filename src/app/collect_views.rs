//! One collection: each view, window by window, each window its own commit.
//!
//! A view that fails does not stop the others, and the windows before a failure stay committed. A day that
//! cannot be read stays uncovered, and holds up no other. The failure of an optional view is only a warning.

use std::num::NonZeroU16;
use std::path::PathBuf;

use chrono::NaiveDate;

use super::collect_plan::{self, CollectOptions};
use super::collect_probe::Probe;
use super::read_summary::Summary;
use crate::config::{List, SnowflakeSettings};
use crate::domain::{Provider, RETAINED_DAYS, View, Window, shifted};
use crate::facts::{FactTable, History, column, frames};
use crate::roster::{Contracts, Roster};
use crate::snowflake::{self, Organization, Session};
use crate::source::snowflake::RegionGroups;
use crate::source::{self};
use crate::store::{Commit, Origin, PutOutcome, Store};
use crate::support::clock;
use crate::support::error::{Context, Error, ErrorKind, Result};
use crate::support::progress::Progress;

/// A window with a bad value is halved until the day is found, up to so many times, as each half is a statement.
const MOST_SPLITS: usize = 12;
/// After so many time-outs in a row only the newest window is still tried, as each bills its whole wait.
const MOST_TIMEOUTS: usize = 2;

/// `store` is that of the provider whom the session is signed in to.
pub(super) fn collect_account(
    session: &mut Session,
    organization: &mut Organization<'_>,
    store: &Store,
    settings: &SnowflakeSettings,
    options: CollectOptions<'_>,
) -> Result<Vec<Summary>> {
    let identity = snowflake::identity(session)?;
    identity.check_clock()?;
    let provider = identity.provider.clone();
    if store.read()?.needs_claim(&provider)? {
        commit_to(store, &provider, session, |_| Ok(()))?;
    }
    let account = AccountCollection {
        store,
        options,
        provider: &provider,
        name: settings.provider_name(),
        backfill_days: settings.backfill_days,
    };
    let (summaries, mut failures) = account.read_views(session, organization)?;
    // One roster serves all providers, so the first account runs its query.
    let is_first =
        options.config.accounts().next().map(SnowflakeSettings::provider_name) == Some(settings.provider_name());
    for list in options.config.lists().into_iter().filter(|_| is_first) {
        let Some(query) = &list.query else { continue };
        let sheet = match list.list() {
            List::Roster => source::snowflake::queried::<Roster>(session, query, list).map(|(sheet, _)| sheet),
            List::Contracts => source::snowflake::queried::<Contracts>(session, query, list).map(|(sheet, _)| sheet),
        };
        let put = |sheet| commit_to(store, &provider, session, |commit| commit.put_list(list.list(), &sheet));
        failures.extend(sheet.and_then(put).err());
    }
    if options.config.delivery.check {
        let groups = store.read().and_then(|stored| RegionGroups::of(&stored, options.today));
        let taken =
            groups.and_then(|groups| source::snowflake::take_inventory(session, &identity, &groups, options.today));
        let stored =
            taken.and_then(|inventory| commit_to(store, &provider, session, |commit| commit.put_inventory(inventory)));
        failures.extend(stored.context(|| "cannot run the delivery checks").err());
    }
    failures.iter().skip(1).for_each(|error| tracing::error!("{error}"));
    failures.into_iter().next().map_or(Ok(summaries), Err)
}

fn commit_to(
    store: &Store,
    provider: &Provider,
    session: &Session,
    change: impl FnOnce(&mut Commit) -> Result<()>,
) -> Result<()> {
    let mut commit = store.begin(false, session.stop())?;
    commit.claim_for(provider)?;
    change(&mut commit)?;
    commit.finish()
}

struct AccountCollection<'a> {
    store: &'a Store,
    options: CollectOptions<'a>,
    provider: &'a Provider,
    name: Option<&'a str>,
    backfill_days: Option<NonZeroU16>,
}

impl AccountCollection<'_> {
    /// Gives a summary of each view, and the errors of those that are not optional.
    fn read_views(
        &self,
        own_session: &mut Session,
        organization: &mut Organization<'_>,
    ) -> Result<(Vec<Summary>, Vec<Error>)> {
        let &Self { store, options, provider, name, backfill_days } = self;
        let stored = store.read()?;
        let probe = |of_organization| {
            let views = options
                .config
                .views()
                .filter(|view| view.is_of_organization() == of_organization && !view.is_snapshot());
            Probe::new(views.filter(|view| stored.collected(*view).first().is_some()).collect(), options.today)
        };
        let (mut account_probe, mut organization_probe) = (probe(false), probe(true));
        let is_in_use = |view: &View| {
            !view.is_for_some_providers()
                || !stored.months(FactTable::of(*view)[0], Window::through(options.today)).is_empty()
        };
        let in_use: Vec<View> = options.config.views().filter(is_in_use).collect();
        drop(stored);

        let (mut summaries, mut failures) = (Vec::new(), Vec::new());
        let (mut copy, mut skipped) = (None, Vec::new());
        for view in options.config.views() {
            let (other_session, probe) = match view.is_of_organization() {
                true => (organization.session_for(provider), &mut organization_probe),
                false => (Ok(None), &mut account_probe),
            };
            let result = other_session.and_then(|session| {
                let mut collection = ViewCollection {
                    session: session.unwrap_or(own_session),
                    store,
                    options,
                    provider,
                    summary: Summary::new(view),
                    trusted: None,
                    probe,
                    backfill_days,
                    copy: &mut copy,
                };
                let result = collection.run();
                collection.summary.log();
                summaries.push(collection.summary);
                result
            });
            match result {
                Err(error) if own_session.stop().is_cancelled() => return Err(error),
                Err(error) if error.kind() == ErrorKind::Denied && !in_use.contains(&view) => {
                    tracing::debug!("going on without {}, which few providers have: {error}", view.subject());
                    skipped.push((view, error.with_advice()));
                }
                Err(error) if view.is_optional() => {
                    tracing::warn!("going on without {}: {}", view.subject(), error.with_advice());
                    skipped.push((view, error.with_advice()));
                }
                result => failures.extend(result.err()),
            }
        }
        if let Err(error) = store.journal().and_then(|journal| journal.note_skipped_views(name, &skipped)) {
            tracing::debug!("the skipped views are not on record: {error}");
        }
        Ok((summaries, failures))
    }
}

struct ViewCollection<'a> {
    probe: &'a mut Probe,
    backfill_days: Option<NonZeroU16>,
    session: &'a mut Session,
    store: &'a Store,
    options: CollectOptions<'a>,
    provider: &'a Provider,
    summary: Summary,
    /// Whether an empty window is a quiet one. It is not once the view has lost rows that we hold.
    trusted: Option<bool>,
    /// Where the store was copied to, before `--replace` first removed anything.
    copy: &'a mut Option<PathBuf>,
}

impl ViewCollection<'_> {
    fn run(&mut self) -> Result<()> {
        let windows = self.plan()?;
        let progress = Progress::steps(self.summary.view.name(), windows.len());
        let (mut failures, mut timeouts) = (Vec::new(), 0);
        for &window in &windows {
            if timeouts >= MOST_TIMEOUTS && Some(&window) != windows.last() {
                continue;
            }
            progress.step(&window.to_string());
            match self.read_around_bad_days(window) {
                Ok(bad_days) => {
                    timeouts = 0;
                    failures.extend(bad_days);
                }
                Err(error) if error.kind() == ErrorKind::TimedOut => {
                    timeouts += 1;
                    failures.push(error);
                }
                Err(error) => return Err(error),
            }
        }
        failures.iter().skip(1).take(10).for_each(|error| tracing::error!("{error}"));
        let hint = "the other days were read, and every `collect` tries these again";
        failures.into_iter().next().map_or(Ok(()), |error| Err(error.hint(hint)))
    }

    fn plan(&mut self) -> Result<Vec<Window>> {
        let (view, CollectOptions { today, replace, since, .. }) = (self.summary.view, self.options);
        if view.is_snapshot() {
            self.trusted = Some(true);
            return Ok(vec![Window::new(today, today)]);
        }
        let (collected, newest_row) = (self.store.read()?.collected(view), self.newest_stored_row()?);
        // Rows near the end of the retained year may merely have aged out.
        let expects_rows = newest_row > Some(shifted(today, 31 - RETAINED_DAYS));
        self.trusted = (replace || !expects_rows).then_some(true);

        let mut retained = Window::new(shifted(today, -RETAINED_DAYS), today);
        if let Some(days) = self.backfill_days {
            // Days that were missed since the first collection are made up, however many they are.
            let starts = collected.first().into_iter().chain(since);
            retained.first = retained.first.max(starts.fold(shifted(today, -i64::from(days.get())), NaiveDate::min));
        }
        // Snowflake forgets by the real date, whatever --as-of says, and a forgotten day is not a silent one.
        let remembered = shifted(clock::today(), -RETAINED_DAYS);
        let windows = collect_plan::windows(view, &collected, newest_row, retained, &self.options);
        if windows.first().is_none_or(|window| window.first >= remembered) {
            return Ok(windows);
        }
        let oldest = match collected.first().filter(|_| view.is_optional() && since.is_none()) {
            // How far back an optional view goes is asked only once, which keeps a daily collection short.
            Some(first) => first,
            None => self.probe.row_days(self.session, view)?.map_or(remembered, |days| days.first),
        };
        retained.first = retained.first.max(oldest.min(remembered));
        Ok(collect_plan::windows(view, &collected, newest_row, retained, &self.options))
    }

    fn newest_stored_row(&self) -> Result<Option<NaiveDate>> {
        let (stored, table, so_far) =
            (self.store.read()?, FactTable::of(self.summary.view)[0], Window::through(self.options.today));
        let Some(month) = stored.months(table, so_far).pop() else { return Ok(None) };
        match stored.rows(table, month.window().clip(so_far)) {
            Ok(rows) => Ok(frames::dates(&rows, column::DATE)?.into_iter().max()),
            // That month may be the damaged one that is being mended.
            Err(_) if self.options.replace => Ok(None),
            Err(error) => Err(error),
        }
    }

    /// Reads and commits all of the window that can be read, and gives the errors of the rest.
    fn read_around_bad_days(&mut self, window: Window) -> Result<Vec<Error>> {
        let (mut waiting, mut failures, mut splits) = (vec![window], Vec::new(), 0..MOST_SPLITS);
        while let Some(days) = waiting.pop() {
            match self.read_and_commit(days) {
                Ok(()) => {}
                Err(error) if error.kind() != ErrorKind::BadData => return Err(error),
                Err(_) if days.len() > 1 && splits.next().is_some() => {
                    let middle = shifted(days.first, days.len() as i64 / 2);
                    // The later half comes off first, so the newest days are read before the splits run out.
                    waiting.extend([Window::new(days.first, shifted(middle, -1)), Window::new(middle, days.last)]);
                }
                Err(error) => failures.push(error),
            }
        }
        Ok(failures)
    }

    fn read_and_commit(&mut self, window: Window) -> Result<()> {
        let view = self.summary.view;
        let mut read = source::snowflake::window(self.session, self.provider, view, window)?;
        let is_trusted = match self.trusted {
            _ if read.rows > 0 => true,
            None => self.probe.row_days(self.session, view)?.is_some(),
            Some(known) => known,
        };
        let outcome = match is_trusted {
            true => self.commit(window, &mut read)?,
            false => PutOutcome { set_aside: true, ..PutOutcome::default() },
        };
        self.trusted = Some(!outcome.set_aside);
        self.summary.record(window, &outcome);
        self.summary.rows += read.rows;
        self.summary.newest_row = self.summary.newest_row.max(read.newest_row);
        self.summary.rows_without_token += read.rows_without_token;
        Ok(())
    }

    fn commit(&mut self, window: Window, read: &mut source::snowflake::WindowRead) -> Result<PutOutcome> {
        let view = self.summary.view;
        let facts = read.facts(view)?;
        let mut commit = self.store.begin(self.options.replace, self.session.stop())?;
        commit.claim_for(self.provider)?;
        let outcome = commit.put(view, window, Origin::Snowflake, |days| facts.during(days))?;
        commit.finish_with_copy(self.copy)?;
        Ok(outcome)
    }
}
