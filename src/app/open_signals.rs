//! The open signals of one consumer, for a note from the shell.
//!
//! They depend on what is learnt from everyone, so finding them takes most of an analysis. Whoever has found them therefore
//! leaves them in the store, and they are used for as long as a new analysis would find the same.

use super::context::App;
use super::find::{self, Named};
use crate::analysis::{Analysis, Consumer};
use crate::domain::DescribedSignal;
use crate::present::reasons;
use crate::store::{Fingerprint, OpenSignals, Store};
use crate::support::error::Result;

/// The consumer whom a person means, with their open signals by priority.
pub fn of(app: &App, wanted: &str) -> Result<(Named, Vec<DescribedSignal>)> {
    let stored = app.read()?;
    if let Some(mut kept) = app.store.open_signals(stored.fingerprint) {
        let named = find::named(app, &stored.history, app.linked(stored.given, &stored.history)?, wanted)?;
        let own = kept.remove(&named.id).unwrap_or_default();
        return Ok((named, own));
    }
    let sources = app.sources_from(stored)?;
    let (analysis, roster) = (sources.analysis(), &sources.inputs.roster);
    let consumers = analysis.consumers()?;
    keep(&app.store, sources.fingerprint, &analysis);
    let consumer = find::consumer(consumers, roster, wanted)?;
    Ok((Named { id: consumer.id.clone(), name: consumer.name.clone(), roster: roster.clone() }, described(consumer)))
}

/// Keeps them if the analysis has found them anyway. Nothing fails for a store that cannot keep them.
pub(crate) fn keep(store: &Store, fingerprint: Fingerprint, analysis: &Analysis<'_>) {
    // Without usage there are no consumers, although the roster has customers.
    let Some(consumers) = analysis.consumers_if_judged().filter(|consumers| consumers.data_window.is_some()) else {
        return;
    };
    // A look back must not push out today's.
    if analysis.inputs.looks_back || store.open_signals(fingerprint).is_some() {
        return;
    }
    let by_consumer = consumers.iter().map(|consumer| (consumer.id.clone(), described(consumer)));
    let signals: OpenSignals = by_consumer.filter(|(_, own)| !own.is_empty()).collect();
    if let Err(error) = store.keep_open_signals(fingerprint, &signals) {
        tracing::debug!("the open signals are not kept: {error}");
    }
}

fn described(consumer: &Consumer) -> Vec<DescribedSignal> {
    consumer.signals().map(|signal| DescribedSignal { key: signal.key(), reason: reasons::of_signal(signal) }).collect()
}
