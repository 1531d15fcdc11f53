//! Twelve months of cost as a chart, and the change from one month to the next, for all regions or for one.

use std::sync::Arc;

use askama::Template;
use itertools::Itertools;

use crate::analysis::{Amount, CostChange, Costs, MonthCost, Spend, cents};
use crate::domain::{CalendarPeriod, Month, Region};
use crate::present::amounts::AmountText;
use crate::report::{Chart, Grid, GridCell, Series, Unit};
use crate::support::error::Result;
use crate::support::format;
use crate::web::page::PageRequest;
use crate::web::published::Published;
use crate::web::query::one_of;

const SPLITS: [&str; 3] = ["region", "product", "component"];
/// The dearest have a colour each, and the rest share the last.
const COLOURS: [&str; 6] = ["c1", "c2", "c3", "c4", "c5", "c0"];

#[derive(Template)]
#[template(path = "console/cost_history.html")]
pub(super) struct CostHistory {
    /// Each with its address, and whether it is shown.
    splits: Vec<(&'static str, String, bool)>,
    chart: Chart,
    /// The months whose cost is a lower bound, or that have not ended.
    incomplete: String,
    month_before: String,
    /// `None` if it is not known. Nothing at all for the first month.
    change: Option<Grid>,
}

impl askama::filters::HtmlSafe for CostHistory {}

pub(super) fn month_name(month: &Month) -> String {
    CalendarPeriod::month_of(month.first_day()).in_words()
}

fn parts(cost: &MonthCost, region: Option<&str>, by: &str, figure: fn(&Spend) -> f64) -> Vec<(String, f64)> {
    let figures = |sums: &[(String, Spend)]| sums.iter().map(|(name, spend)| (name.clone(), figure(spend))).collect();
    match (by, region) {
        ("region", _) => figures(&cost.regions),
        ("product", None) => figures(&cost.products),
        ("product", Some(region)) => cost.in_regions.get(region).map_or_else(Vec::new, |own| figures(own)),
        _ => {
            let sum = region.map_or(Some(cost.total), |region| cost.of_region(region));
            sum.iter()
                .flat_map(Spend::parts)
                .filter_map(|(name, part)| Some((format::capitalised(name), part.cost.value()?)))
                .collect()
        }
    }
}

fn series(months: &[Option<Vec<(String, f64)>>]) -> Vec<Series> {
    let totals =
        months.iter().flatten().flatten().map(|(name, figure)| (name.as_str(), *figure)).into_grouping_map().sum();
    let names = totals
        .iter()
        .sorted_by(|one, other| other.1.total_cmp(one.1).then(one.0.cmp(other.0)))
        .map(|(name, _)| *name)
        .collect_vec();
    let (own, rest) = names.split_at(if names.len() > COLOURS.len() { COLOURS.len() - 1 } else { names.len() });
    let groups = own.chunks(1).chain([rest]).filter(|names| !names.is_empty());
    let one = |(names, colour): (&[&str], &'static str)| {
        let sum = |parts: &Vec<(String, f64)>| {
            parts.iter().filter(|(name, _)| names.contains(&name.as_str())).fold(0.0, |sum, (_, figure)| sum + figure)
        };
        let name = if let [name] = names { format::one_line(name, 40) } else { format!("{} others", names.len()) };
        Series { name, colour, values: months.iter().map(|parts| parts.as_ref().map(sum)).collect() }
    };
    groups.zip(COLOURS).map(one).collect()
}

fn forecast(costs: &Costs, region: Option<&str>) -> Option<Spend> {
    region.map_or(costs.totals.forecast, |name| costs.regions.iter().find(|own| own.name == name)?.forecast)
}

/// What the forecast adds to the last month of some series.
fn rest_of(forecast: f64, series: &[Series]) -> Option<Series> {
    let rest = forecast - series.iter().filter_map(|one| *one.values.last()?).sum::<f64>();
    let mut values = series.first()?.values.iter().map(|value| value.map(|_| 0.0)).collect_vec();
    *values.last_mut()? = Some(rest);
    (rest >= 0.01).then(|| Series { name: "Forecast for the rest".to_owned(), colour: "forecast", values })
}

fn change_grid(change: CostChange, [before, now]: [(&str, Amount); 2], currency: &str) -> Grid {
    let named = [
        ("More or fewer days", change.days),
        ("New regions", change.new_regions),
        ("Removed regions", change.removed_regions),
        ("Spikes", change.spikes),
        ("Rates", change.rates),
    ];
    let named = named.map(|(label, amount)| (label, cents(amount)));
    // What rounding leaves goes to the volume, so that the figures add up as they are written.
    let volume = cents(change.now) - cents(change.before) - named.iter().map(|(_, cents)| cents).sum::<i64>();
    let written = |cents: i64| format::with_currency(&format::decimal(cents.abs() as f64 / 100.0, 2), currency);
    let steps = named.into_iter().chain([("Volume", volume)]).filter(|(_, cents)| *cents != 0);
    let steps = steps.map(|(label, cents)| (label, format!("{}{}", if cents > 0 { "+" } else { "−" }, written(cents))));
    let [before, now] = [(before, change.before), (now, change.now)]
        .map(|((month, total), value)| (month, total.written(|_| written(cents(value)))));
    let rows = [before].into_iter().chain(steps).chain([now]);
    Grid::all(&[("Part", ""), ("Estimated cost", "num")], rows, |(label, amount)| {
        vec![GridCell::named(label, ""), GridCell::Text(amount)]
    })
}

impl CostHistory {
    /// `stored` are the months that have a cost, the newest first.
    pub fn of(
        chosen: Month,
        stored: &[Month],
        region: Option<&str>,
        published: &Published,
        request: &PageRequest,
    ) -> Result<Self> {
        let (snapshot, cost_of) = (&published.snapshot, |month| published.cost_of(month, request));
        let skipped = stored.iter().position(|month| *month == chosen).filter(|place| *place >= 12).unwrap_or(0);
        let months: Vec<(Month, Arc<MonthCost>)> = stored
            .iter()
            .skip(skipped)
            .take(12)
            .rev()
            .map(|&month| cost_of(month).map(|cost| (month, cost)))
            .try_collect()?;
        let is_priced = months.iter().any(|(_, cost)| cost.total.cost().is_some());
        let figure: fn(&Spend) -> f64 =
            if is_priced { |spend| spend.cost().unwrap_or(0.0) } else { |spend| spend.used.credits };
        let splits = &SPLITS[usize::from(region.is_some())..if is_priced { 3 } else { 2 }];
        let by = one_of(&request.parameters, "by", splits.iter().copied())?.unwrap_or(splits[0]);
        let is_read =
            |month: &Month| snapshot.cost.as_ref().is_some_and(|read| read.coverage.read_in(month.window()) > 0);
        let mut series = series(
            &months.iter().map(|(month, cost)| is_read(month).then(|| parts(cost, region, by, figure))).collect_vec(),
        );
        if let Some(forecast) = forecast(&snapshot.costs, region).filter(|_| skipped == 0) {
            series.extend(rest_of(figure(&forecast), &series));
        }
        let budget = published
            .inputs
            .config
            .cost
            .budgets()
            .find(|(own, _)| own.map(Region::name) == region)
            .map(|(_, budget)| budget);
        let unit = Unit { name: if is_priced { &snapshot.currency } else { "credits" }, is_count: false };
        let ends = months.iter().map(|(month, _)| month.window().last).collect_vec();
        let is_whole = |month: &Month| {
            snapshot
                .cost
                .as_ref()
                .is_some_and(|read| read.unread(month.window()) == 0 && month.window().last <= read.settled)
        };
        let before = stored.iter().find(|month| month.plus(1) == chosen);
        let month_before = before.map(month_name).unwrap_or_default();
        let now = format!("{}{}", month_name(&chosen), if is_whole(&chosen) { "" } else { " so far" });
        let total = |cost: &MonthCost| region.and_then(|region| cost.of_region(region)).unwrap_or(cost.total).amount();
        let (own, earlier) = (cost_of(chosen)?, before.copied().map(cost_of).transpose()?);
        let change = earlier.and_then(|earlier| {
            let ends = [(month_before.as_str(), total(&earlier)), (&now, total(&own))];
            Some(change_grid(CostChange::of(&own, &earlier, region)?, ends, &snapshot.currency))
        });
        Ok(Self {
            splits: splits
                .iter()
                .map(|&split| (split, request.parameters.with(&[("by", split)]), split == by))
                .collect(),
            chart: Chart::against_a_budget(&ends, &series, &unit, budget.filter(|_| is_priced)),
            incomplete: format::list(
                months.iter().map(|(month, _)| month).filter(|month| !is_whole(month)).map(month_name),
                12,
            ),
            change,
            month_before,
        })
    }
}
