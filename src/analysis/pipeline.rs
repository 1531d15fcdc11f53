//! Runs each part of the analysis on the results of those before it, and puts the snapshot together.

use chrono::NaiveDate;

use super::context::data_window::DataWindow;
use super::context::entities::EntityIndex;
use super::context::inputs::Inputs;
use super::dormancy::decline;
use super::signals::detector::Detector;
use super::signals::input::AlertInput;
use super::signals::ranking::{self, Signals, Unranked};
use super::snapshot::{Depth, Snapshot};
use super::usage::cohorts::CohortRow;
use super::usage::movement::WeekRow;
use super::usage::objects::ObjectUse;
use super::usage::population::Population;
use super::usage::summary::UsageSummary;
use super::usage::use_detail::UseDetail;
use super::usage::{cohorts, funnel, movement, objects, sales};
use super::{cost, delivery, notices, revenue};
use crate::domain::{View, Window, count_outcomes, shifted};
use crate::facts::History;
use crate::support::error::Result;

pub fn analyse(history: &dyn History, inputs: &Inputs, today: NaiveDate) -> Result<Snapshot> {
    analyse_to(Depth::Full, history, inputs, today)
}

pub fn analyse_to(depth: Depth, history: &dyn History, inputs: &Inputs, today: NaiveDate) -> Result<Snapshot> {
    let mut entities = EntityIndex::load(history, inputs, today)?;
    let UsageAnalysis { summary: mut usage, alert_input, open_signals, trends } =
        analyse_usage(depth, history, &mut entities, today)?.unwrap_or_default();
    let (cost_window, costs) = match depth {
        Depth::Consumers => None,
        _ => cost::summary::costs(
            history,
            &mut entities,
            usage.data_window.as_ref(),
            &mut usage.adoption.products,
            today,
        )?,
    }
    .unzip();
    let delivery = delivery::summary::check(history, &entities, &usage, today)?;
    delivery.mark_affected(&mut usage.adoption);
    let charges = revenue::charges::yearly(history, &entities, today)?;
    let signals = Signals::rank(open_signals, &charges, &mut usage.adoption, today, inputs.value_currency());

    let snapshot = Snapshot {
        today,
        depth,
        company: inputs.config.report.company.clone(),
        console_url: inputs.config.server.public_url().map(ToString::to_string),
        currency: inputs.config.pricing.currency().to_owned(),
        usage: usage.data_window,
        cost: cost_window,
        notices: Vec::new(),
        consumers: usage.adoption.consumers,
        recent_weeks: usage.adoption.recent_weeks,
        totals: usage.adoption.totals,
        alert_input,
        signals,
        adoption: usage.adoption.by_product,
        accounts: usage.accounts,
        reconciliation: usage.reconciliation,
        funnel: usage.funnel,
        products: usage.adoption.products,
        weeks: trends.weeks,
        cohorts: trends.cohorts,
        objects: trends.object_use.objects,
        columns: trends.object_use.columns,
        query_types: trends.object_use.query_types,
        detail: trends.detail,
        outcomes: count_outcomes(inputs.notes.iter().filter(|note| note.day > shifted(today, -90))),
        costs: costs.unwrap_or_default(),
        delivery,
    };
    Ok(Snapshot { notices: notices::notices(&snapshot, &entities, &inputs.config, depth), ..snapshot })
}

#[derive(Default)]
struct UsageAnalysis {
    summary: UsageSummary,
    alert_input: AlertInput,
    open_signals: Vec<Unranked>,
    trends: Trends,
}

/// The parts that only [`Depth::Full`] and beyond have.
#[derive(Default)]
struct Trends {
    weeks: Vec<WeekRow>,
    cohorts: Vec<CohortRow>,
    object_use: ObjectUse,
    detail: UseDetail,
}

/// Nothing if access history was never read.
fn analyse_usage(
    depth: Depth,
    history: &dyn History,
    entities: &mut EntityIndex<'_>,
    today: NaiveDate,
) -> Result<Option<UsageAnalysis>> {
    let Some(mut data_window) = DataWindow::of(history, View::Access, today) else { return Ok(None) };
    let user_days = Window::new(decline::windows(data_window.settled).1.first, data_window.settled);
    let population = Population::load(history, entities, &data_window, user_days)?;
    data_window.newest_row = entities.newest_query();
    let statuses = population.judge(entities, &data_window, today);
    let mut summary = UsageSummary::of(&population, &statuses, entities, &data_window);
    let events = population.products.iter().flat_map(|usage_history| &usage_history.events);
    funnel::add_sales(
        &mut summary.funnel,
        sales::by_product(history, entities, events, Window::through(data_window.settled))?,
    );
    let detector = Detector::new(&population, entities, &data_window);
    let alert_input = AlertInput::of(&population, &statuses, entities, &detector, &data_window, today, today);
    let open_signals = ranking::open_signals(
        &population,
        &statuses,
        entities,
        &alert_input,
        &summary.adoption.consumers,
        data_window.settled,
    );
    let mut trends = match depth {
        Depth::Full | Depth::Detail => Trends {
            weeks: movement::weeks(&population.consumers, &summary.adoption.consumers, history, &data_window)?,
            cohorts: cohorts::cohorts(&population.consumers, &data_window)?,
            object_use: objects::object_use(history, entities, &data_window)?,
            detail: UseDetail::default(),
        },
        Depth::Consumers | Depth::Costs => Trends::default(),
    };
    if depth == Depth::Detail {
        trends.object_use.add_last_reads(history, entities, &data_window)?;
        trends.detail = UseDetail::of(&population, history, entities, &data_window)?;
    }
    Ok(Some(UsageAnalysis { summary, alert_input, open_signals, trends }))
}
