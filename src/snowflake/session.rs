//! One signed-in run against Snowflake, as blocking calls.
//!
//! The connector accepts a result that ends early, waits for ever on a stalled download, retries no
//! statement and renews no session. So every result is counted, every wait has a deadline, and retries and
//! renewals are done here.

use std::sync::Arc;
use std::time::Duration;

use snowflake_connector_rs::{Client, QueryCancelStatus, ResultCursor, ResultTable, Statement};
use tokio::runtime::Runtime;
use tokio::time::{Instant, sleep, timeout};
use tokio_util::sync::CancellationToken;

use super::failure::{self, BLOCKED_STORAGE, Retry, StatementFailure};
use super::row::{RawCells, Row};
use super::sign_in::SignIn;
use crate::support::error::{Context, Error, ErrorKind, Result};
use crate::support::format;

/// The waits between the tries of one statement.
pub const WAITS: [Duration; 3] = [Duration::from_millis(500), Duration::from_secs(2), Duration::from_secs(6)];
const SIGN_IN_TIMEOUT: Duration = Duration::from_secs(60);
const CANCEL_TIMEOUT: Duration = Duration::from_secs(2);
/// How long `doctor` waits for one small part of a result.
const TRIAL_DOWNLOAD_TIMEOUT: Duration = Duration::from_secs(30);
/// A session's token lasts about an hour. This leaves a margin.
const SESSION_LIFE: Duration = Duration::from_secs(55 * 60);
pub const CANCEL: &str = include_str!("sql/cancel.sql");
pub const LARGE_RESULT: &str = include_str!("sql/large_result.sql");
/// Each SELECT says in this column how many rows it has. SHOW and DESCRIBE cannot.
const TOTAL_ROWS: &str = "TOTAL_ROWS";

/// What a run asked of Snowflake.
#[derive(Clone, Copy, Debug, Default)]
pub struct Usage {
    pub statements: u64,
    pub rows: u64,
}

pub struct Session {
    sign_in: SignIn,
    stop: CancellationToken,
    signed_in: Option<snowflake_connector_rs::Session>,
    /// From when a statement that takes its whole timeout would outlive the session.
    renew_at: Option<Instant>,
    /// Whether the session has run no statement yet.
    is_unused: bool,
    /// The query id of a statement whose answer was lost, and that may still be running and billing.
    left_running: Option<String>,
    usage: Usage,
    in_transaction: bool,
    runtime: Arc<Runtime>,
}

pub(crate) struct Answer<T> {
    pub columns: Vec<String>,
    pub rows: u64,
    pub value: T,
    /// Whether the download can have lost no row.
    is_verified: bool,
}

impl Session {
    /// Signs in. Cancelling `stop` ends whatever the session is waiting for.
    pub fn open(sign_in: SignIn, stop: CancellationToken) -> Result<Self> {
        let runtime = Arc::new(tokio::runtime::Builder::new_current_thread().enable_all().build()?);
        let mut session = Self {
            sign_in,
            stop,
            signed_in: None,
            renew_at: None,
            is_unused: true,
            left_running: None,
            usage: Usage::default(),
            in_transaction: false,
            runtime,
        };
        let signed_in = session.with_retries(async |session| session.ensure_signed_in().await);
        let SignIn { account, user, .. } = &session.sign_in;
        signed_in.context(|| format!("cannot sign in to Snowflake account {account} as {user}"))?;
        Ok(session)
    }

    pub fn sign_in(&self) -> &SignIn {
        &self.sign_in
    }

    pub fn stop(&self) -> &CancellationToken {
        &self.stop
    }

    pub fn usage(&self) -> Usage {
        self.usage
    }

    /// Runs a statement and folds its rows into a value. Each try starts from a fresh value.
    pub(crate) fn fold<T: Default>(
        &mut self,
        sql: &str,
        add: impl Fn(&mut T, &Row<'_>) -> Result<()>,
    ) -> Result<Answer<T>> {
        self.fold_with(sql, &[], add)
    }

    /// A statement's rows, each as a value. `values` are bound to its question marks.
    pub fn list<T>(&mut self, sql: &str, values: &[String], read: impl Fn(&Row<'_>) -> Result<T>) -> Result<Vec<T>> {
        let add = |rows: &mut Vec<T>, row: &Row<'_>| read(row).map(|value| rows.push(value));
        let answer = self.fold_with(sql, values, add)?;
        // A long result that cannot count itself is a SHOW, which is free to ask for twice.
        if !answer.is_verified && self.fold_with(sql, values, add)?.rows != answer.rows {
            return Err(Error::new("the result changed or was cut short while it was read"));
        }
        Ok(answer.value)
    }

    /// Runs a statement that changes something, and gives the number of rows that it reports.
    pub fn execute(&mut self, sql: &str, values: &[String]) -> Result<Option<u64>> {
        Ok(self.list(sql, values, |row| Ok(row.texts().next().and_then(|cell| cell.parse().ok())))?.pop().flatten())
    }

    /// All of the `work`, or none, after `prepare` in the same session. No statement of either is tried twice,
    /// since it may have run although its answer was lost; and a new sign-in would go on without them.
    pub fn transaction<T>(
        &mut self,
        prepare: impl FnOnce(&mut Self) -> Result<T>,
        work: impl FnOnce(&mut Self, &T) -> Result<()>,
    ) -> Result<T> {
        Arc::clone(&self.runtime).block_on(self.renew_if_old());
        self.in_transaction = true;
        let result = prepare(self).and_then(|prepared| {
            self.execute("BEGIN", &[])?;
            work(self, &prepared)?;
            self.execute("COMMIT", &[]).map(|_| prepared)
        });
        self.in_transaction = false;
        if let Some(session) = self.signed_in.take_if(|_| result.is_err()) {
            // Also after a stop. If this fails too, Snowflake rolls back once the transaction blocks another.
            let roll_back = async { timeout(CANCEL_TIMEOUT, session.query("ROLLBACK")).await };
            if !matches!(self.runtime.block_on(roll_back), Ok(Ok(_))) {
                tracing::debug!("the transaction was left for Snowflake to roll back");
            }
        }
        result
    }

    /// Fetches the start of a large result, to show that cloud storage can be reached.
    pub fn try_download(&mut self) -> Result<()> {
        let limit = TRIAL_DOWNLOAD_TIMEOUT.min(self.sign_in.timeout);
        self.with_retries(async |session| {
            let mut cursor = session.start(LARGE_RESULT, &[]).await?;
            // The first part may have come with the answer itself.
            session.next_part(&mut cursor, limit).await?;
            session.next_part(&mut cursor, limit).await.map(drop)
        })
    }

    /// Waits before another try.
    pub fn pause(&self, after: &Error, wait: Duration) -> Result<()> {
        self.runtime.block_on(self.waiting(after, wait))
    }

    async fn waiting(&self, after: &Error, wait: Duration) -> Result<()> {
        tracing::warn!("{after}; trying again in {}", humantime::format_duration(wait));
        self.stop.run_until_cancelled(sleep(wait)).await.ok_or_else(Error::stopped)
    }

    /// The same as `fold`, with `values` bound to the statement's question marks.
    pub(crate) fn fold_with<T: Default>(
        &mut self,
        sql: &str,
        values: &[String],
        add: impl Fn(&mut T, &Row<'_>) -> Result<()>,
    ) -> Result<Answer<T>> {
        let answer = self.with_retries(async |session| {
            let cursor = session.start(sql, values).await?;
            let answer = session.download(cursor, &add).await?;
            session.usage.rows += answer.rows;
            Ok(answer)
        });
        if let Err(failure) = Arc::clone(&self.runtime).block_on(self.cancel_left_running()) {
            tracing::debug!("the statement was not cancelled, and ends at its own timeout: {}", failure.error);
        }
        answer
    }

    fn with_retries<T>(&mut self, mut attempt: impl AsyncFnMut(&mut Self) -> Result<T, StatementFailure>) -> Result<T> {
        let runtime = Arc::clone(&self.runtime);
        runtime.block_on(async {
            let mut waits = WAITS.into_iter();
            loop {
                let StatementFailure { error, remedy } = match attempt(self).await {
                    Ok(value) => return Ok(value),
                    Err(failure) => failure,
                };
                if remedy == Retry::SignInAgain {
                    self.signed_in = None;
                }
                let wait = match (remedy, waits.next()) {
                    (Retry::None, _) => return Err(error),
                    _ if self.in_transaction => return Err(error.of_kind(ErrorKind::Interrupted)),
                    (_, None) => return Err(error.within(format!("gave up after {} tries", WAITS.len() + 1))),
                    (_, Some(wait)) => wait,
                };
                self.waiting(&error, wait).await?;
            }
        })
    }

    async fn ensure_signed_in(&mut self) -> Result<(), StatementFailure> {
        if self.signed_in.is_none() { self.sign_in_afresh().await } else { Ok(()) }
    }

    async fn sign_in_afresh(&mut self) -> Result<(), StatementFailure> {
        if self.usage.statements > 0 {
            self.sign_in.read_secret_again()?;
        }
        let sign_in = async { Client::new(self.sign_in.client_config())?.create_session().await };
        let limit = SIGN_IN_TIMEOUT.min(self.sign_in.timeout.max(Duration::from_secs(5)));
        let answer = self.stop.run_until_cancelled(timeout(limit, sign_in)).await.ok_or_else(Error::stopped)?;
        let answer =
            answer.map_err(|_| Error::new(format!("no answer within {}", humantime::format_duration(limit))))?;
        self.signed_in = Some(answer.map_err(|error| StatementFailure::of(&error, &self.sign_in))?);
        self.renew_at = Some(Instant::now() + SESSION_LIFE.saturating_sub(self.sign_in.timeout));
        self.is_unused = true;
        Ok(())
    }

    /// Signs in afresh if the next statement could outlive the session. A transaction must keep its session.
    async fn renew_if_old(&mut self) {
        let may_renew = self.signed_in.is_some() && !self.is_unused && !self.in_transaction;
        if self.renew_at.take_if(|at| may_renew && *at <= Instant::now()).is_some()
            && let Err(failure) = self.sign_in_afresh().await
        {
            tracing::debug!("going on in the old session, as a new sign-in failed: {}", failure.error);
        }
    }

    /// Runs a statement up to the point at which its result can be downloaded.
    async fn start(&mut self, sql: &str, values: &[String]) -> Result<ResultCursor, StatementFailure> {
        self.renew_if_old().await;
        self.ensure_signed_in().await?;
        self.cancel_left_running().await?;
        self.submit(sql, values).await
    }

    /// Cancels by query id, which works from another session too. It fails only if another try may work.
    async fn cancel_left_running(&mut self) -> Result<(), StatementFailure> {
        let Some(query_id) = self.left_running.clone() else { return Ok(()) };
        self.ensure_signed_in().await?;
        match self.submit(CANCEL, std::slice::from_ref(&query_id)).await {
            Err(failure) if failure.remedy != Retry::None => {
                self.left_running = Some(query_id);
                return Err(failure);
            }
            Err(failure) => tracing::warn!("statement {query_id} may run until its timeout: {}", failure.error),
            Ok(_) => {}
        }
        self.left_running = None;
        Ok(())
    }

    /// Waits for a statement to finish, and cancels it if it does not see it finish.
    async fn submit(&mut self, sql: &str, values: &[String]) -> Result<ResultCursor, StatementFailure> {
        self.usage.statements += 1;
        self.is_unused = false;
        let session = self.signed_in.as_ref().ok_or_else(|| Error::new("not signed in"))?;
        let bind = |statement: Statement<_>, value: &String| {
            Statement::<snowflake_connector_rs::PositionalBinds>::bind(statement, value.clone())
        };
        let statement = values.iter().fold(Statement::new_positional(sql.to_owned()), bind);
        let handle = session.query_handle(statement).map_err(|error| StatementFailure::of(&error, &self.sign_in))?;
        let canceller = handle.canceller();
        let started = Instant::now();
        let (failure, query_id) =
            match self.stop.run_until_cancelled(timeout(self.sign_in.timeout, handle.execute())).await {
                Some(Ok(Ok(cursor))) => return Ok(cursor),
                Some(Ok(Err(error))) => {
                    (StatementFailure::of(&error, &self.sign_in), error.query_id().map(str::to_owned))
                }
                // Trying again would bill the same wait again.
                Some(Err(_)) => {
                    let limit = humantime::format_duration(self.sign_in.timeout);
                    (failure::too_slow(format!("the statement timed out after {limit}"), &self.sign_in), None)
                }
                None => (Error::stopped().into(), None),
            };
        let has_expired = failure.remedy == Retry::SignInAgain;
        match timeout(CANCEL_TIMEOUT, canceller.cancel()).await {
            // The connector takes the end of the session for the end of its statement.
            Ok(Ok(status)) if !has_expired || status == QueryCancelStatus::Accepted => {}
            _ => self.left_running = query_id,
        }
        if has_expired && started.elapsed() > SESSION_LIFE {
            self.signed_in = None;
            let error = Error::new("the statement took longer than a session lasts, which is about an hour");
            return Err(error.hint("use a larger warehouse").of_kind(ErrorKind::TimedOut).into());
        }
        Err(failure)
    }

    /// Snowflake keeps all but the start of a large result in cloud storage, which is on other hosts than its own.
    async fn next_part(
        &self,
        cursor: &mut ResultCursor,
        limit: Duration,
    ) -> Result<Option<ResultTable>, StatementFailure> {
        match self.stop.run_until_cancelled(timeout(limit, cursor.next_table())).await.ok_or_else(Error::stopped)? {
            Ok(part) => part.map_err(|error| StatementFailure::of_download(&error, &self.sign_in)),
            Err(_) => {
                let limit = humantime::format_duration(limit);
                let error = format!("the statement finished, but the download of its result timed out after {limit}");
                Err(Error::new(error).hint(BLOCKED_STORAGE).of_kind(ErrorKind::TimedOut).into())
            }
        }
    }

    async fn download<T: Default>(
        &self,
        mut cursor: ResultCursor,
        add: &impl Fn(&mut T, &Row<'_>) -> Result<()>,
    ) -> Result<Answer<T>, StatementFailure> {
        let failure = |error| StatementFailure::of(&error, &self.sign_in);
        let columns: Vec<String> = cursor.schema().columns().iter().map(|column| column.name().to_owned()).collect();
        let is_counted = columns.iter().any(|name| name.eq_ignore_ascii_case(TOTAL_ROWS));
        let mut value = T::default();
        let mut rows = 0;
        let mut promised = 0;
        let mut chunks = 0;
        while let Some(table) = self.next_part(&mut cursor, self.sign_in.timeout).await? {
            chunks += 1;
            for cells in table.rows::<RawCells>().map_err(failure)? {
                let row = Row { columns: &columns, cells: cells.map_err(failure)? };
                rows += 1;
                promised = if is_counted { row.number(TOTAL_ROWS)?.unwrap_or(0) } else { rows };
                add(&mut value, &row)?;
            }
        }
        // A result with no rows has no count to check, but neither does it come in several chunks.
        if rows != promised || (rows == 0 && chunks > 1) {
            let error = Error::new(format!(
                "the result was cut short: {} of {} arrived",
                format::count(rows),
                format::counted(promised, "row")
            ));
            return Err(StatementFailure { error, remedy: Retry::TryAgain });
        }
        Ok(Answer { columns, rows, value, is_verified: is_counted || chunks <= 1 })
    }
}
