//! The funnel, how accounts add up to consumers, and where the roster and Snowflake disagree.

use itertools::Itertools;

use super::grid::{Grid, GridCell};
use crate::analysis::{AccountReconciliation, AccountUse, FunnelScope, FunnelStep, Mapping, Snapshot};
use crate::domain::{Status, Total, list_path};
use crate::present::reasons;
use crate::present::text::funnel_scope;
use crate::support::format;

const SCOPES: usize = 20;
const ACCOUNTS: usize = 15;

pub(super) struct Activation {
    pub funnel: Grid,
    pub waiting: Grid,
    pub reconciliation: Option<AccountReconciliation>,
    /// Each with its title and what to do about it.
    pub disagreements: Vec<(&'static str, &'static str, Grid)>,
}

impl Activation {
    /// Nothing if neither a roster nor installs say who should be there.
    pub fn of(snapshot: &Snapshot) -> Option<Self> {
        if snapshot.funnels.iter().all(|row| row.entitled.is_none() && row.installed.is_none())
            && snapshot.consumers.reconciliation.is_none()
        {
            return None;
        }
        let disagreements = [
            (
                "Offboarded, and still querying",
                "Their entitlement is inactive, so they may be getting no rows and no error.",
                accounts(snapshot, |row| row.offboarded_but_querying),
            ),
            (
                "Accounts that the roster lacks",
                "Each counts as a consumer of its own until it is linked. Prospects on free products and trials are left out.",
                accounts(snapshot, |row| row.mapping == Mapping::Unmapped),
            ),
            (
                "Roster rows that match no account",
                "Not used yet, or the locator, the region or the name is wrong.",
                accounts(snapshot, |row| row.mapping == Mapping::Unmatched),
            ),
        ];
        Some(Self {
            funnel: funnel(snapshot),
            waiting: waiting(snapshot),
            reconciliation: snapshot.consumers.reconciliation,
            disagreements: disagreements.into_iter().filter(|(.., grid)| !grid.is_empty()).collect(),
        })
    }
}

fn funnel(snapshot: &Snapshot) -> Grid {
    let columns =
        [("Scope", ""), ("Entitled", "step"), ("Installed", "step"), ("Queried", "step"), ("Habitual", "step")];
    Grid::of(&columns, &snapshot.funnels, SCOPES, "funnel", |row| {
        let steps = [row.entitled, row.installed, Some(row.queried), Some(row.habitual)];
        let widest = steps.into_iter().flatten().max().unwrap_or(0) as f64;
        let scope = match &row.scope {
            FunnelScope::Customers => ("roster", "customers"),
            FunnelScope::InternalTeams => ("roster", "internal"),
            FunnelScope::Everyone => ("roster", "all_but_internal"),
            FunnelScope::Product(product) => ("product", product.as_str()),
        };
        let names = [FunnelStep::Entitled, FunnelStep::Installed, FunnelStep::Queried, FunnelStep::Habitual];
        let bars = steps.into_iter().zip(names).map(|(count, step)| match count {
            Some(count) => GridCell::bar(format::count(count), count as f64, widest).leading_to(
                snapshot.console_url.as_deref(),
                &list_path(&[scope, ("step", step.into())], Total::Consumers),
            ),
            None => GridCell::maybe(None),
        });
        [GridCell::named(
            funnel_scope(&row.scope),
            if matches!(row.scope, FunnelScope::Product(_)) { "Product" } else { "" },
        )]
        .into_iter()
        .chain(bars)
        .collect()
    })
}

/// The consumers who have yet to query.
fn waiting(snapshot: &Snapshot) -> Grid {
    let rows = snapshot
        .consumers
        .with_status(Status::NeverActivated)
        .chain(snapshot.consumers.with_status(Status::Onboarding))
        .collect_vec();
    Grid::of(&[("Consumer", ""), ("Status", ""), ("Why", "prose")], &rows, ACCOUNTS, "consumers", |consumer| {
        vec![
            GridCell::consumer(consumer, consumer.owner().unwrap_or_default(), snapshot),
            GridCell::standing(consumer, &consumer.overall),
            GridCell::Text(format::one_line(&reasons::of_use(consumer, &consumer.overall), 400)),
        ]
    })
}

/// The accounts on which the roster and Snowflake disagree in one way, the last seen first.
fn accounts(snapshot: &Snapshot, disagrees: fn(&AccountUse) -> bool) -> Grid {
    let rows = snapshot
        .consumers
        .counted()
        .flat_map(|consumer| &consumer.accounts)
        .filter(|row| snapshot.consumers.reconciliation.is_some() && disagrees(row))
        .sorted_by_key(|row| &row.account);
    let rows = rows.sorted_by_key(|row| std::cmp::Reverse(row.last_seen)).collect_vec();
    Grid::of(&[("Account", ""), ("Roster line", "num"), ("Last query", "num")], &rows, ACCOUNTS, "accounts", |row| {
        let name = snapshot.consumers.by_id(&row.consumer).map_or("", |consumer| &consumer.name);
        let account = match &row.seen_as {
            Some(other) => format!("{}, but {other} was seen", row.account),
            None => row.account.clone(),
        };
        vec![
            GridCell::named(name, &account),
            GridCell::maybe(row.roster_line.map(format::count)),
            GridCell::date(row.last_seen),
        ]
    })
}
