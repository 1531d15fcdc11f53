//! How far consumers have come: from a listing's page to a purchase, and from an entitlement to a habit.

use itertools::Itertools;

use super::history::UsageHistory;
use super::installs::EventKind;
use super::population::{Population, StatusDetail, Statuses};
use super::sales::Sales;
use crate::analysis::context::data_window::DataWindow;
use crate::analysis::context::entities::EntityIndex;
use crate::domain::Status;

#[derive(Clone, Debug)]
pub struct Funnel {
    pub scope: FunnelScope,
    /// `None` without a roster, and for a product, as entitlements name none.
    pub entitled: Option<u64>,
    /// `None` without events, or without an install step.
    pub installed: Option<u64>,
    pub queried: u64,
    /// Those who are active, with queries in at least 3 of the last 13 weeks.
    pub habitual: u64,
    /// Of a product, in all stored history.
    pub sales: Option<Sales>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum FunnelScope {
    Customers,
    InternalTeams,
    /// Without a roster.
    Everyone,
    Product(String),
}

/// The names are the values of the console's filter `step`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::IntoStaticStr, strum::EnumString, strum::VariantNames)]
#[strum(serialize_all = "snake_case")]
pub enum FunnelStep {
    Entitled,
    Installed,
    Queried,
    Habitual,
    Tried,
    Purchased,
}

impl FunnelStep {
    /// Whether a use counts at this step. Trials and purchases are told by [`Sales`] instead, so every use passes those.
    pub fn is_reached(self, detail: &StatusDetail, is_habitual: impl FnOnce() -> bool) -> bool {
        match self {
            Self::Tried | Self::Purchased => true,
            _ if detail.status == Status::Offboarded => false,
            Self::Entitled => true,
            Self::Installed => detail.has_installed,
            Self::Queried => detail.first_seen.is_some(),
            Self::Habitual => is_habitual(),
        }
    }
}

/// Whether a use is active, with queries in at least 3 of the last 13 weeks.
pub(crate) fn is_habitual(history: &UsageHistory, detail: &StatusDetail, data_window: &DataWindow) -> bool {
    let active_weeks = || history.recent_weeks(data_window).iter().tail(13).filter(|days| **days > 0).count();
    detail.status == Status::Active && active_weeks() >= 3
}

type Member<'a> = (&'a UsageHistory, &'a StatusDetail);

/// The consumers first, and then each product.
pub(crate) fn funnels(
    population: &Population,
    statuses: &Statuses,
    sales: Vec<Sales>,
    entities: &EntityIndex<'_>,
    data_window: &DataWindow,
) -> Vec<Funnel> {
    let inputs = entities.inputs;
    let reaches = |step: FunnelStep, (history, detail): &Member<'_>| {
        step.is_reached(detail, || is_habitual(history, detail, data_window))
    };
    let is_current = |member: &Member<'_>| reaches(FunnelStep::Entitled, member);
    let funnel = |scope, members: &[Member<'_>], has_install_step: bool| {
        let count = |step| members.iter().filter(|member| reaches(step, member)).count() as u64;
        Funnel {
            entitled: matches!(scope, FunnelScope::Customers | FunnelScope::InternalTeams)
                .then_some(members.len() as u64),
            installed: (population.knows_installs && has_install_step).then(|| count(FunnelStep::Installed)),
            queried: count(FunnelStep::Queried),
            habitual: count(FunnelStep::Habitual),
            sales: None,
            scope,
        }
    };

    let scope_of = |(history, _): &Member<'_>| match entities.customer(history.consumer) {
        Some(customer) if customer.is_internal => Some(FunnelScope::InternalTeams),
        Some(_) if inputs.roster.is_given() => Some(FunnelScope::Customers),
        _ => (!inputs.roster.is_given()).then_some(FunnelScope::Everyone),
    };
    let mut funnels = Vec::new();
    for scope in [FunnelScope::Customers, FunnelScope::InternalTeams, FunnelScope::Everyone] {
        let consumers = population.consumers.iter().zip(&statuses.consumers).filter(is_current);
        let members = consumers.filter(|member| scope_of(member).as_ref() == Some(&scope)).collect_vec();
        if !members.is_empty() {
            let has_install_step = scope != FunnelScope::InternalTeams;
            funnels.push(funnel(scope, &members, has_install_step));
        }
    }

    let uses = population.products.iter().zip(&statuses.products).filter(is_current);
    let products = uses.into_group_map_by(|(history, _)| &entities.products[history.product.unwrap_or_default()]);
    for (name, members) in products.into_iter().sorted_by_key(|(name, _)| *name) {
        let has_install_step =
            members.iter().any(|(history, _)| history.events.iter().any(|event| event.kind != EventKind::Request))
                && !inputs.config.products.is_organizational(name);
        funnels.push(funnel(FunnelScope::Product(name.clone()), &members, has_install_step));
    }
    for sales in sales {
        let scope = FunnelScope::Product(sales.product.clone());
        match funnels.iter_mut().find(|funnel| funnel.scope == scope) {
            Some(funnel) => funnel.sales = Some(sales),
            // People have only looked at it.
            None => funnels.push(Funnel { sales: Some(sales), ..funnel(scope, &[], false) }),
        }
    }
    funnels
}
