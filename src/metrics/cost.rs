//! The snapshot's cost figures as gauges.

use super::names::*;
use super::recorder::MetricSet;
use crate::analysis::{
    BudgetStanding, ConsumerCostRow, CostEvent, CostEventRow, Line, RegionCost, RegionRow, Snapshot,
};
use crate::domain::{Period, Window};

const COMPONENTS: [&str; 3] = ["compute", "transfer", "storage"];

pub(super) fn write(metrics: &MetricSet, snapshot: &Snapshot) {
    let Some(data_window) = &snapshot.cost else { return };
    let (costs, currency, four_weeks) = (&snapshot.costs, snapshot.currency.as_str(), Period::FourWeeks.name());
    for region in &costs.regions {
        write_region(metrics, region, currency);
        write_events(metrics, &region.row.region, &costs.events, data_window.window(Period::FourWeeks));
        write_attribution(metrics, &region.row, &costs.consumers, currency);
        let checked = costs.checks.iter().find(|check| check.region == region.row.region && check.is_checked());
        metrics.set(
            &CHECK_DIFFERENCE,
            &[&region.row.region, currency],
            checked.and_then(|check| check.difference.exact_value()),
        );
    }
    for row in &costs.products {
        metrics.set(&PRODUCT_CREDITS, &[&row.product, &row.region, four_weeks], row.credits_28d.value());
        for (component, cost) in
            COMPONENTS.into_iter().zip([row.compute_cost_28d, row.transfer_cost_28d, row.storage_cost_28d])
        {
            metrics.set(&PRODUCT_COST, &[&row.product, &row.region, component, four_weeks, currency], cost.value());
        }
    }
    for row in &costs.providers {
        metrics.set(&PROVIDER_CREDITS, &[&row.provider, &row.region, four_weeks], row.credits_28d.value());
        for (component, cost) in
            COMPONENTS.into_iter().zip([row.compute_cost_28d, row.transfer_cost_28d, row.storage_cost_28d])
        {
            metrics.set(&PROVIDER_COST, &[&row.provider, &row.region, component, four_weeks, currency], cost);
        }
    }
    for budget in &costs.budgets {
        match &budget.region {
            Some(region) => metrics.set(&REGION_BUDGET, &[region, currency], budget.budget),
            None => metrics.set(&BUDGET, &[currency], budget.budget),
        }
    }
    metrics.set(&FORECAST_OVERALL, &[currency], costs.totals.forecast.and_then(|forecast| forecast.cost()));
    for (period, spend) in Period::ALL.into_iter().zip(costs.totals.periods) {
        metrics.set(&COMPLETE_OVERALL, &[period.name()], f64::from(spend.amount().gaps().is_empty()));
    }
    for budget in &costs.budgets {
        let is_within = budget.standing.map(|standing| f64::from(standing == BudgetStanding::Within));
        match &budget.region {
            Some(region) => metrics.set(&WITHIN_REGION_BUDGET, &[region], is_within),
            None => metrics.set(&WITHIN_BUDGET, &[], is_within),
        }
    }
    for saving in &costs.savings {
        metrics.set(
            &SAVING,
            &[&saving.region, &saving.kind, saving.product.as_deref().unwrap_or_default(), currency],
            saving.monthly_saving,
        );
    }
}

fn write_region(metrics: &MetricSet, RegionCost { row, periods, .. }: &RegionCost, currency: &str) {
    let four_weeks = Period::FourWeeks.name();
    let region = row.region.as_str();
    for (period, spend) in Period::ALL.into_iter().zip(periods) {
        metrics.set(&CREDITS, &[region, period.name()], spend.used.credits);
        metrics.set(&BYTES, &[region, period.name()], spend.used.bytes);
        for (component, part) in spend.parts() {
            metrics.set(&COST, &[region, component, period.name(), currency], part.cost.value());
        }
    }
    for (component, part) in periods[Period::FourWeeks as usize].parts() {
        part.rates().inspect(|rates| metrics.set(&RATES, &[region, component, rates], 1.0));
    }
    metrics.set(&STORED, &[region, four_weeks], row.stored_bytes_28d);
    metrics.set(&COMPLETE, &[region, four_weeks], f64::from(row.cost_complete));
    metrics.set(&FORECAST, &[region, currency], row.forecast);
    metrics.set(&COST_PER_CONSUMER, &[region, four_weeks, currency], row.cost_per_active_consumer_28d);
    metrics.set(&REGION_ACTIVE, &[region, four_weeks], row.active_consumers_28d.map(|active| active as f64));
    metrics.set(&IDLE, &[region], row.idle.map(f64::from));
}

fn write_events(metrics: &MetricSet, region: &str, events: &[CostEventRow], four_weeks: Window) {
    let recent = events.iter().filter(|event| event.region == region && event.last_date >= four_weeks.first);
    for kind in CostEvent::ALL {
        let count = recent.clone().filter(|event| event.event == kind).count();
        metrics.set(&COST_EVENTS, &[region, kind.name(), Period::FourWeeks.name()], count as f64);
    }
}

fn write_attribution(metrics: &MetricSet, row: &RegionRow, shares: &[ConsumerCostRow], currency: &str) {
    for line in Line::ALL {
        let lines = shares.iter().filter(|share| share.region == row.region && share.line == line);
        let cost = row.cost_28d.map(|_| lines.filter_map(|share| share.cost.value()).fold(0.0, |a, b| a + b));
        metrics.set(&ATTRIBUTED, &[&row.region, line.name(), Period::FourWeeks.name(), currency], cost);
    }
}
