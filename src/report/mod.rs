//! The weekly report and the period's: each is one HTML file, with no script and no outside request.
//!
//! These modules choose, word and place the snapshot's figures. Markup and escaping are the
//! templates' job. Every list has a cap, and says what the cap left out.

mod amounts;
mod catalogue;
mod changes;
mod chart;
mod cohorts;
mod consumer;
mod cost;
mod delivery;
mod grid;
mod headline;
mod heat;
mod ledgers;
mod margin;
mod page;
mod review;
mod review_summary;
mod roster;
mod sales;
mod signals;
mod summary;
mod text;
mod trend;

pub(crate) use amounts::money_cell;
pub(crate) use chart::{Chart, Series, Unit};
pub use consumer::render_consumer;
pub(crate) use consumer::{consumer_tiles, render_for_customer};
pub(crate) use cost::contract_rates;
pub(crate) use grid::{Grid, GridCell, signal_tone, standing};
pub use headline::headlines;
pub(crate) use headline::{Tile, tiles};
pub(crate) use margin::MarginSection;
pub use page::{Data, render};
pub(crate) use review::{ReviewBody, render_review};
pub(crate) use review_summary::{review_headlines, review_sentences};
pub(crate) use sales::sales_funnel;
pub(crate) use signals::risk_figures;
pub use summary::sentences;
pub use text::span;
