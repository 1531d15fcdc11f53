//! Who uses what, and how much: consumers, products, objects, weeks and cohorts.

pub(super) mod accounts;
mod activity;
pub(super) mod apps;
pub(super) mod cohorts;
pub(super) mod comparison;
pub mod daily;
pub(super) mod funnel;
pub(super) mod histories;
pub(super) mod history;
pub(super) mod installs;
pub(super) mod members;
pub(super) mod objects;
pub(super) mod population;
pub(super) mod products;
pub(super) mod reads;
pub(super) mod reshares;
mod retired;
pub(super) mod sales;
mod users;
pub(super) mod weeks;
pub(super) mod year;
