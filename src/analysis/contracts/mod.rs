//! What each customer has agreed to pay, how that has changed, and how their renewals came out.

pub(super) mod book;
pub(super) mod bridge;
pub(super) mod bridges;
pub(super) mod customer;
pub(super) mod renewals;
pub(super) mod restatement;
pub(super) mod score;
