//! The lock files of a state directory. Writers take turns, and none of them waits for a reader.

use std::fs::{File, TryLockError};
use std::io::Write;
use std::time::{Duration, Instant};

use tokio_util::sync::CancellationToken;

use super::folder::Store;
use crate::support::error::{Context, Error, Result};
use crate::support::process;

/// A shorter wait is not worth a message.
pub(super) const SILENT_WAIT: Duration = Duration::from_secs(1);

/// Held until dropped, or until the process dies.
#[derive(Debug)]
pub struct Lock {
    pub(super) _file: File,
}

/// What only one process does at a time. Whoever needs both of the first two takes them in this order.
#[derive(Clone, Copy, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub(super) enum Role {
    Sender,
    Commit,
    Publisher,
    Migration,
    Cache,
}

impl Role {
    fn work(self) -> &'static str {
        match self {
            Self::Sender => "is working on alerts, reports or messages",
            Self::Commit => "is writing to the store",
            Self::Publisher => "is publishing",
            Self::Migration => "is upgrading the store",
            Self::Cache => "is writing the last good roster or the open signals",
        }
    }
}

impl Store {
    /// Waits for any other sender, so that no message goes twice. Whoever archives or queues what they have read takes
    /// it before reading, as `forget` waits for it too.
    pub fn lock_for_sending(&self, stop: &CancellationToken) -> Result<Lock> {
        self.wait_for_lock(Role::Sender, stop)
    }

    pub fn lock_for_publishing(&self, stop: &CancellationToken) -> Result<Lock> {
        self.wait_for_lock(Role::Publisher, stop)
    }

    /// The holder writes its name into the file, for whoever waits next.
    pub(super) fn wait_for_lock(&self, role: Role, stop: &CancellationToken) -> Result<Lock> {
        self.create()?;
        let mut file = self.lock_file(role.into())?;
        let mut silent_until = Some(Instant::now() + SILENT_WAIT);
        loop {
            match file.try_lock() {
                Ok(()) => break,
                Err(TryLockError::WouldBlock) if stop.is_cancelled() => return Err(Error::stopped()),
                Err(TryLockError::WouldBlock) => std::thread::sleep(Duration::from_millis(50)),
                Err(TryLockError::Error(error)) => return Err(error.into()),
            }
            if silent_until.take_if(|until| *until < Instant::now()).is_some() {
                let holder = std::io::read_to_string(&file).ok().filter(|name| !name.is_empty());
                tracing::warn!("waiting for {}, which {}", holder.as_deref().unwrap_or("another command"), role.work());
            }
        }
        // On a full disk the lock holds all the same.
        file.set_len(0).and_then(|()| file.write_all(process::name().as_bytes())).ok();
        Ok(Lock { _file: file })
    }

    /// `None` if another process has it.
    pub(super) fn try_lock(&self, name: &str) -> Result<Option<Lock>> {
        let file = self.lock_file(name)?;
        Ok(file.try_lock().is_ok().then_some(Lock { _file: file }))
    }

    /// Keeps other daemons out of this store. Commands still work.
    pub fn lock_for_daemon(&self) -> Result<Lock> {
        self.create()?;
        let file = self.lock_file("daemon")?;
        match file.try_lock() {
            Ok(()) => Ok(Lock { _file: file }),
            Err(TryLockError::WouldBlock) => {
                Err(Error::new(format!("another `sharepulse run` is already using {}", self.folder.display()))
                    .hint("stop it first, or give this one its own --state-dir"))
            }
            Err(TryLockError::Error(error)) => Err(error.into()),
        }
    }

    /// Keeps a daemon from starting on a store that must not be changed. It is an error if one runs there.
    pub(super) fn keep_daemon_out(&self) -> Result<Option<Lock>> {
        let Ok(file) = File::open(self.folder.join("daemon.lock")) else { return Ok(None) };
        match file.try_lock_shared() {
            Ok(()) => Ok(Some(Lock { _file: file })),
            Err(TryLockError::WouldBlock) => {
                Err(Error::new(format!("a daemon is running on {}", self.folder.display()))
                    .hint("stop it first, or both daemons would send its alerts and its waiting messages"))
            }
            Err(TryLockError::Error(error)) => Err(error.into()),
        }
    }

    pub(super) fn lock_file(&self, name: &str) -> Result<File> {
        let path = self.folder.join(format!("{name}.lock"));
        // A shared lock needs no write access, so a read-only store can still be read.
        let file = File::options().create(true).read(true).append(true).open(&path);
        let file = file.or_else(|error| File::open(&path).map_err(|_| error));
        file.context(|| format!("cannot open {}", path.display()))
    }
}
