//! SIGTERM and SIGINT ask for a stop, and SIGHUP for a reload.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use tokio::signal::unix::{SignalKind, signal};
use tokio_util::sync::CancellationToken;

use super::error::Result;

#[derive(Clone, Debug, Default)]
pub struct UnixSignals {
    pub stop: CancellationToken,
    reload: Arc<AtomicBool>,
}

impl UnixSignals {
    /// From now on these signals no longer end the process, until a second request to stop.
    pub fn listen() -> Result<Self> {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_io().build()?;
        let [terminate, interrupt, hangup] = {
            let _inside = runtime.enter();
            [SignalKind::terminate(), SignalKind::interrupt(), SignalKind::hangup()].map(signal)
        };
        let mut terminate = terminate?;
        let mut interrupt = interrupt?;
        let mut hangup = hangup?;
        let signals = Self::default();
        let Self { stop, reload } = signals.clone();
        let listen = async move {
            loop {
                let is_stop = tokio::select! {
                    _ = terminate.recv() => true,
                    _ = interrupt.recv() => true,
                    _ = hangup.recv() => false,
                };
                match is_stop {
                    // Commits are atomic, so leaving at any point is safe.
                    true if stop.is_cancelled() => std::process::exit(1),
                    true => stop.cancel(),
                    false => reload.store(true, Ordering::Relaxed),
                }
            }
        };
        std::thread::Builder::new().name("signals".to_owned()).spawn(move || runtime.block_on(listen))?;
        Ok(signals)
    }

    /// Whether a reload was asked for since the last call.
    pub fn take_reload(&self) -> bool {
        self.reload.swap(false, Ordering::Relaxed)
    }
}
