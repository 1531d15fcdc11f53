//! An analysis that owns what it was made from, so that a server can go on asking it without loading history again.

use std::sync::Arc;

use chrono::NaiveDate;
use self_cell::self_cell;

use super::context::inputs::Inputs;
use super::identities::Identities;
use super::parts::{Analysis, Results};
use super::usage::histories::Histories;
use crate::facts::History;
use crate::support::error::Result;

self_cell!(
    struct Loaded {
        owner: (Arc<dyn History + Send>, Inputs),
        #[covariant]
        dependent: Histories,
    }
);

pub struct ResidentAnalysis {
    loaded: Loaded,
    results: Arc<Results>,
}

impl ResidentAnalysis {
    pub fn load(history: Arc<dyn History + Send>, inputs: Inputs, today: NaiveDate) -> Result<Self> {
        let loaded = Loaded::try_new((history, inputs), |(history, inputs)| {
            Histories::of(Identities::load(&**history, inputs, today)?)
        })?;
        Ok(Self { loaded, results: Arc::default() })
    }

    /// Those that it was loaded with.
    pub fn inputs(&self) -> &Inputs {
        &self.loaded.borrow_owner().1
    }

    /// `inputs` may have later notes, snoozes and alerts than those that it was loaded with, and differ in nothing else.
    pub fn with<'a>(&'a self, inputs: &'a Inputs) -> Analysis<'a> {
        Analysis::resume(self.loaded.borrow_dependent(), Arc::clone(&self.results), inputs)
    }
}
