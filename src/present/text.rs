//! Names and spans of days, as every output writes them.

use crate::analysis::FunnelScope;
use crate::domain::Window;
use crate::support::format;

/// `7 Mar to 13 Mar 2026`.
pub fn span(window: Window) -> String {
    format!("{} to {}", format::short_date(window.first), format::date(window.last))
}

/// Names come from consumers, who could make them any length.
pub fn name(text: &str) -> String {
    format::one_line(text, 120)
}

/// A name within a sentence or a message.
pub fn short_name(text: &str) -> String {
    format::one_line(text, 80)
}

pub fn funnel_scope(scope: &FunnelScope) -> &str {
    match scope {
        FunnelScope::Customers => "Customers",
        FunnelScope::InternalTeams => "Internal teams",
        FunnelScope::Everyone => "All consumers",
        FunnelScope::Product(name) => name,
    }
}
