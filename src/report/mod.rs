//! The weekly report and the period's: each is one HTML file, with no script and no outside request.
//!
//! These modules choose and place the snapshot's figures, and take their sentences from `present`. Markup and escaping are the
//! templates' job. Every list has a cap, and says what the cap left out.

mod bridge;
mod catalogue;
mod changes;
mod chart;
mod cohorts;
mod cost;
mod customer;
mod delivery;
mod grid;
mod heat;
mod ledgers;
mod margin;
mod page;
mod review;
mod roster;
mod sales;
mod signals;
mod text;
mod trend;

pub(crate) use bridge::{CHANGE_COLUMNS, bridge_charts, bridge_grid, change_cells};
pub(crate) use chart::{Chart, Series, Unit, sparkline};
pub(crate) use cost::contract_rates;
pub(crate) use customer::render_for_customer;
pub(crate) use grid::{Button, Grid, GridCell};
pub(crate) use margin::MarginSection;
pub use page::{Data, render};
pub(crate) use review::{ReviewBody, render_review};
pub(crate) use sales::sales_funnel;
