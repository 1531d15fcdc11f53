//! The open signals of one consumer, for a note from the shell.
//!
//! They depend on what is learnt from everyone, so finding them takes most of an analysis. The store therefore keeps the
//! last that were found, and they are used for as long as a new analysis would find the same.

use super::context::App;
use super::find::{self, Named};
use crate::analysis::{Analysis, Consumers};
use crate::domain::DescribedSignal;
use crate::present::reasons;
use crate::store::{Fingerprint, OpenSignals, Store};
use crate::support::error::Result;

/// The consumer whom a person means, with their open signals by priority.
pub fn of(app: &App, wanted: &str) -> Result<(Named, Vec<DescribedSignal>)> {
    let (revision, history) = (app.store.revision()?, app.store.read()?);
    let given = app.given_roster(&history)?;
    let fingerprint = Fingerprint::new(revision, app.digest(&given)?);
    let roster = app.linked(given, &history)?;
    let (named, mut signals) = match app.store.open_signals(fingerprint) {
        Some(signals) => (find::named(app, &history, roster, wanted)?, signals),
        None => {
            let inputs = app.inputs_with(&history, roster)?;
            let analysis = Analysis::new(&history, &inputs, app.today());
            let signals = keep(&app.store, fingerprint, analysis.consumers()?);
            let consumer = find::consumer(analysis.consumers()?, &inputs.roster, wanted)?;
            (Named { id: consumer.id.clone(), name: consumer.name.clone(), roster: inputs.roster.clone() }, signals)
        }
    };
    let own = signals.remove(&named.id).unwrap_or_default();
    Ok((named, own))
}

/// It gives what it keeps. Nothing fails for a store that cannot keep them.
pub(crate) fn keep(store: &Store, fingerprint: Fingerprint, consumers: &Consumers) -> OpenSignals {
    let mut signals = OpenSignals::new();
    for signal in consumers.iter().flat_map(|consumer| consumer.signals()) {
        let described = DescribedSignal { key: signal.key(), reason: reasons::of_signal(signal) };
        signals.entry(signal.consumer.id.clone()).or_default().push(described);
    }
    // Without usage there are no consumers, although the roster has customers.
    if consumers.data_window.is_some()
        && let Err(error) = store.keep_open_signals(fingerprint, &signals)
    {
        tracing::debug!("the open signals are not kept: {error}");
    }
    signals
}
