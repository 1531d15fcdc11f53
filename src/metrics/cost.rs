//! The snapshot's cost figures as gauges.

use super::names::*;
use super::recorder::MetricSet;
use crate::analysis::{BudgetStanding, CostEvent, CostEventKind, CostLine, Line, RegionCost, Snapshot};
use crate::domain::{Period, Window};
use crate::present::{amounts, cost};

pub(super) fn write(metrics: &MetricSet, snapshot: &Snapshot) {
    let Some(data_window) = &snapshot.cost else { return };
    let (costs, currency, four_weeks) = (&snapshot.costs, snapshot.currency.as_str(), Period::FourWeeks.name());
    for region in &costs.regions {
        write_region(metrics, region, currency);
        write_events(metrics, &region.name, &costs.events, data_window.window(Period::FourWeeks));
        write_attribution(metrics, region, &costs.consumers, currency);
        let checked = costs.checks.iter().find(|check| check.region == region.name && check.billed.is_ok());
        metrics.set(
            &CHECK_DIFFERENCE,
            &[&region.name, currency],
            checked.and_then(|check| check.difference().exact_value()),
        );
    }
    for row in &costs.products {
        metrics.set(&PRODUCT_CREDITS, &[&row.product, &row.region, four_weeks], row.spend.used.credits);
        for (component, part) in row.spend.parts() {
            metrics.set(
                &PRODUCT_COST,
                &[&row.product, &row.region, component, four_weeks, currency],
                part.cost.value(),
            );
        }
    }
    for row in &costs.providers {
        metrics.set(&PROVIDER_CREDITS, &[&row.provider, &row.region, four_weeks], row.spend.used.credits);
        for (component, part) in row.spend.parts() {
            metrics.set(
                &PROVIDER_COST,
                &[&row.provider, &row.region, component, four_weeks, currency],
                part.cost.value(),
            );
        }
    }
    for budget in &costs.budgets {
        match &budget.region {
            Some(region) => metrics.set(&REGION_BUDGET, &[region, currency], budget.limit),
            None => metrics.set(&BUDGET, &[currency], budget.limit),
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
            &[&saving.region, cost::saving_kind(saving), &cost::saving_products(saving).unwrap_or_default(), currency],
            saving.amount().value(),
        );
    }
}

fn write_region(metrics: &MetricSet, row: &RegionCost, currency: &str) {
    let four_weeks = Period::FourWeeks.name();
    let region = row.name.as_str();
    for (period, spend) in Period::ALL.into_iter().zip(&row.periods) {
        metrics.set(&CREDITS, &[region, period.name()], spend.used.credits);
        metrics.set(&BYTES, &[region, period.name()], spend.used.bytes);
        for (component, part) in spend.parts() {
            metrics.set(&COST, &[region, component, period.name(), currency], part.cost.value());
        }
    }
    for (component, part) in row.four_weeks().parts() {
        amounts::rates(part.rates).inspect(|rates| metrics.set(&RATES, &[region, component, rates], 1.0));
    }
    metrics.set(&STORED, &[region, four_weeks], row.stored_bytes);
    metrics.set(&COMPLETE, &[region, four_weeks], f64::from(row.four_weeks().is_complete()));
    metrics.set(&FORECAST, &[region, currency], row.forecast.and_then(|forecast| forecast.cost()));
    metrics.set(&COST_PER_CONSUMER, &[region, four_weeks, currency], row.per_consumer.value());
    metrics.set(&REGION_ACTIVE, &[region, four_weeks], row.active_consumers.map(|active| active as f64));
    metrics.set(&IDLE, &[region], row.idle.map(f64::from));
}

fn write_events(metrics: &MetricSet, region: &str, events: &[CostEvent], four_weeks: Window) {
    let recent = events.iter().filter(|event| event.region == region && event.days.last >= four_weeks.first);
    for kind in CostEventKind::ALL {
        let count = recent.clone().filter(|event| event.kind() == kind).count();
        metrics.set(&COST_EVENTS, &[region, kind.name(), Period::FourWeeks.name()], count as f64);
    }
}

fn write_attribution(metrics: &MetricSet, row: &RegionCost, shares: &[CostLine], currency: &str) {
    for line in Line::ALL {
        let lines = shares.iter().filter(|share| share.region == row.name && share.line == line);
        let cost =
            row.four_weeks().cost().map(|_| lines.filter_map(|share| share.spend.cost()).fold(0.0, |a, b| a + b));
        metrics.set(&ATTRIBUTED, &[&row.name, line.name(), Period::FourWeeks.name(), currency], cost);
    }
}
