//! Who uses your Snowflake listings, who has gone quiet, and what each region costs.
//!
//! The modules stand on floors, and none imports from a floor above its own. docs/architecture.md says more.
//!
//! | Floor | Modules |
//! |---|---|
//! | Ways in | `cli`, `daemon`, `web` |
//! | Use cases | `app` |
//! | Outputs | `report`, `export`, `metrics`, `publish`, `notify` |
//! | Words | `present` |
//! | Decisions | `alerts` |
//! | Analysis | `analysis` |
//! | Inputs | `source`, `store` |
//! | Ground | `snowflake`, `config`, `roster`, `facts`, `domain`, `support` |

mod alerts;
mod analysis;
mod app;
mod cli;
mod config;
mod daemon;
mod domain;
mod export;
mod facts;
mod metrics;
mod notify;
mod present;
mod publish;
#[cfg(test)]
mod reference;
mod report;
mod roster;
mod snowflake;
mod source;
mod store;
mod support;
mod web;

pub use cli::main;

/// What the benchmarks need. It changes freely, as the command line is the interface to build on.
#[doc(hidden)]
pub mod bench {
    pub use crate::analysis::{Analysis, DormancyAssessment, Inputs};
    pub use crate::domain::{AccountId, Coverage, LAG_DAYS, ListingSet, Month, Region, View, Window, shifted};
    pub use crate::facts::{
        AccessFacts, FactTable, Facts, History, QuerySubject, RegionFactRow, RegionFacts, RowDetail,
    };
    pub use crate::support::error::{Error, Result};
}
