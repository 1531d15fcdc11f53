//! Runs each part of the analysis on the results of those before it, and puts the snapshot together.

use chrono::NaiveDate;

use super::consumers::build::ConsumerSources;
use super::consumers::list::Consumers;
use super::context::data_window::DataWindow;
use super::context::entities::EntityIndex;
use super::context::inputs::Inputs;
use super::dormancy::decline;
use super::signals::detector::Detector;
use super::signals::input::AlertInput;
use super::snapshot::{Depth, Snapshot};
use super::usage::cohorts::CohortRow;
use super::usage::movement::WeekRow;
use super::usage::objects::ObjectUse;
use super::usage::population::Population;
use super::usage::products::Product;
use super::usage::totals::Totals;
use super::usage::year::Year;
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
    let UsageAnalysis { mut consumers, alert_input, funnel, mut products, totals, trends } =
        analyse_usage(depth, history, &mut entities, today)?.unwrap_or_default();
    let (cost_window, costs) = match depth {
        Depth::Consumers => None,
        _ => cost::summary::costs(history, &mut entities, consumers.data_window.as_ref(), &mut products, today)?,
    }
    .unzip();
    let delivery = delivery::summary::check(history, &entities, &consumers, today)?;
    delivery.mark_affected(&mut consumers);

    let snapshot = Snapshot {
        today,
        depth,
        company: inputs.config.report.company.clone(),
        console_url: inputs.config.server.public_url().map(ToString::to_string),
        currency: inputs.config.pricing.currency().to_owned(),
        usage: consumers.data_window.clone(),
        cost: cost_window,
        notices: Vec::new(),
        consumers,
        totals,
        alert_input,
        funnel,
        products,
        weeks: trends.weeks,
        cohorts: trends.cohorts,
        objects: trends.object_use.objects,
        columns: trends.object_use.columns,
        query_types: trends.object_use.query_types,
        year: trends.year,
        outcomes: count_outcomes(inputs.notes.iter().filter(|note| note.day > shifted(today, -90))),
        costs: costs.unwrap_or_default(),
        delivery,
    };
    let mut notices = notices::of_usage(&snapshot.consumers, &snapshot.alert_input.outages, &entities, today);
    if depth != Depth::Consumers || snapshot.usage.is_none() {
        notices.extend(notices::of_cost(
            &snapshot.costs,
            snapshot.cost.as_ref(),
            snapshot.usage.is_some(),
            &inputs.config,
            today,
        ));
    }
    notices.sort_by_key(|notice| !notice.is_warning());
    Ok(Snapshot { notices, ..snapshot })
}

#[derive(Default)]
struct UsageAnalysis {
    consumers: Consumers,
    alert_input: AlertInput,
    funnel: Vec<funnel::FunnelRow>,
    products: Vec<Product>,
    totals: [Totals; 4],
    trends: Trends,
}

/// The parts that only [`Depth::Full`] and beyond have.
#[derive(Default)]
struct Trends {
    weeks: Vec<WeekRow>,
    cohorts: Vec<CohortRow>,
    object_use: ObjectUse,
    year: Year,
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
    let mut funnel = funnel::funnel(&population, &statuses, entities, &data_window);
    let events = population.products.iter().flat_map(|usage_history| &usage_history.events);
    funnel::add_sales(&mut funnel, sales::by_product(history, entities, events, Window::through(data_window.settled))?);
    let detector = Detector::new(&population, entities, &data_window);
    let alert_input = AlertInput::of(&population, &statuses, entities, &detector, &data_window, today, today);
    let charges = &revenue::charges::yearly(history, entities, today)?;
    let sources = ConsumerSources {
        population: &population,
        statuses: &statuses,
        alert_input: &alert_input,
        entities,
        data_window: &data_window,
        charges,
        today,
    };
    let consumers = sources.consumers();
    let uninstalls: Vec<NaiveDate> =
        consumers.iter().filter_map(|consumer| consumer.overall.uninstalled_on()).collect();
    let mut totals = <[Totals; 4]>::default();
    population.consumers.iter().for_each(|history| Totals::add(&mut totals, history));
    let products = super::usage::products::products(&population, &statuses, entities, &data_window);
    let mut trends = match depth {
        Depth::Full | Depth::Detail => Trends {
            weeks: movement::weeks(&population.consumers, &uninstalls, history, &data_window)?,
            cohorts: cohorts::cohorts(&population.consumers, &data_window)?,
            object_use: objects::object_use(history, entities, &data_window)?,
            year: Year::default(),
        },
        Depth::Consumers | Depth::Costs => Trends::default(),
    };
    if depth == Depth::Detail {
        trends.object_use.add_last_reads(history, entities, &data_window)?;
        trends.year = Year::of(&population, history, entities, &data_window)?;
    }
    Ok(Some(UsageAnalysis { consumers, alert_input, funnel, products, totals, trends }))
}
