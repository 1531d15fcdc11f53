//! The geometry of the charts.
//!
//! Positions are percentages of the plot, so a chart fits any width while its text keeps its size.

use askama::Template;
use chrono::NaiveDate;
use itertools::Itertools;

use crate::support::format;

/// One value for each week or month. `None` is one that was not read in full.
pub(crate) struct Series {
    pub name: String,
    /// A CSS class that gives the colour.
    pub colour: &'static str,
    pub values: Vec<Option<f64>>,
}

#[derive(Template)]
#[template(path = "report/chart.html")]
pub(crate) struct Chart {
    /// What the vertical axis measures.
    unit: String,
    interval: Interval,
    legend: Vec<(String, &'static str)>,
    y_ticks: Vec<(f64, String)>,
    x_ticks: Vec<Tick>,
    zero: f64,
    /// The height of a budget's line.
    budget: Option<f64>,
    bars: Vec<Bar>,
    line: Option<ChartLine>,
    /// The table of values: a heading for each series, and a row for each week, the newest first.
    headings: Vec<String>,
    rows: Vec<(String, Vec<Value>)>,
    /// The last day of each column.
    ends: Vec<NaiveDate>,
}

/// Its text, and where it leads.
type Value = (String, Option<String>);

impl askama::filters::HtmlSafe for Chart {}

pub(crate) struct Tick {
    pub x: f64,
    pub label: String,
    /// Hidden on a narrow screen.
    pub is_minor: bool,
}

struct Bar {
    x: f64,
    width: f64,
    y: f64,
    height: f64,
    colour: &'static str,
    title: String,
    /// Its column and its series, unless it stands for no value.
    place: Option<(usize, usize)>,
    address: Option<String>,
}

struct ChartLine {
    stroke: String,
    fill: String,
    dots: Vec<(f64, f64)>,
}

/// A vertical axis that includes zero, with round steps.
struct Scale {
    low: f64,
    high: f64,
    step: f64,
}

impl Scale {
    fn spanning(low: f64, high: f64, least_step: f64) -> Self {
        let rough = ((high - low) / 4.0).max(least_step);
        let power = 10f64.powf(rough.log10().floor());
        let step =
            [1.0, 2.0, 5.0].into_iter().map(|times| times * power).find(|step| *step >= rough).unwrap_or(10.0 * power);
        Self { low: (low / step).floor() * step, high: (high / step).ceil().max(1.0) * step, step }
    }

    fn y(&self, value: f64) -> f64 {
        rounded(100.0 * (self.high - value) / (self.high - self.low))
    }
}

/// How a chart writes its values.
pub(crate) struct Unit<'a> {
    pub name: &'a str,
    /// Whether only whole values occur.
    pub is_count: bool,
}

impl Unit<'_> {
    fn written(&self, value: f64) -> String {
        if self.is_count { format::decimal(value.abs(), 0) } else { format::amount(value) }
    }
}

/// What one column stands for. Each is given by its last day.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Interval {
    Week,
    Month,
}

impl Interval {
    fn name(self) -> &'static str {
        if self == Self::Week { "week" } else { "month" }
    }

    fn heading(self) -> &'static str {
        if self == Self::Week { "Week ending" } else { "Month" }
    }

    fn written(self, last_day: NaiveDate) -> String {
        if self == Self::Week { format::date(last_day) } else { last_day.format("%b %Y").to_string() }
    }

    fn described(self, last_day: NaiveDate) -> String {
        format!("{}{}", if self == Self::Week { "week to " } else { "" }, self.written(last_day))
    }

    /// Up to seven, counted back from the newest.
    fn ticks(self, ends: &[NaiveDate]) -> Vec<Tick> {
        let tick = |(nth, (index, ending)): (usize, (usize, &NaiveDate))| Tick {
            x: rounded(100.0 * (index as f64 + 0.5) / ends.len() as f64),
            label: if self == Self::Week { format::short_date(*ending) } else { self.written(*ending) },
            is_minor: nth % 2 == 1,
        };
        ends.iter().enumerate().rev().step_by(ends.len().div_ceil(7).max(1)).enumerate().map(tick).collect()
    }
}

impl Chart {
    /// Stacked columns. Negative values hang below the axis.
    pub fn columns(weeks: &[NaiveDate], series: &[Series], unit: &Unit<'_>) -> Self {
        Self::stacked(Interval::Week, weeks, series, unit, None)
    }

    pub fn monthly_columns(months: &[NaiveDate], series: &[Series], unit: &Unit<'_>) -> Self {
        Self::stacked(Interval::Month, months, series, unit, None)
    }

    pub fn against_a_budget(months: &[NaiveDate], series: &[Series], unit: &Unit<'_>, budget: Option<f64>) -> Self {
        Self::stacked(Interval::Month, months, series, unit, budget)
    }

    fn stacked(
        interval: Interval,
        ends: &[NaiveDate],
        series: &[Series],
        unit: &Unit<'_>,
        budget: Option<f64>,
    ) -> Self {
        let reach = |side: fn(f64) -> f64| {
            (0..ends.len())
                .map(|index| series.iter().filter_map(|one| one.values[index]).map(side).sum::<f64>())
                .fold(0.0, f64::max)
        };
        let (mut chart, scale) = Self::axes(
            interval,
            ends,
            -reach(|value| (-value).max(0.0)),
            reach(|value| value.max(0.0)).max(budget.unwrap_or(0.0)),
            unit,
        );
        chart.budget = budget.map(|budget| scale.y(budget));
        let slot = 100.0 / ends.len() as f64;
        for (index, ending) in ends.iter().enumerate() {
            let (x, width) = (rounded(slot * (index as f64 + 0.14)), rounded(slot * 0.72));
            if series.iter().all(|one| one.values[index].is_none()) {
                chart.bars.push(Bar {
                    x,
                    width,
                    y: 0.0,
                    height: 100.0,
                    colour: "unread",
                    title: unread(interval, *ending),
                    place: None,
                    address: None,
                });
            }
            let (mut above, mut below) = (0.0, 0.0);
            for (number, one) in series.iter().enumerate() {
                let Some(value) = one.values[index].filter(|value| *value != 0.0) else { continue };
                let end = if value > 0.0 { &mut above } else { &mut below };
                let (from, to) = (scale.y(*end), scale.y(*end + value));
                *end += value;
                let title =
                    format!("{}, {}: {} {}", one.name, interval.described(*ending), unit.written(value), unit.name);
                chart.bars.push(Bar {
                    x,
                    width,
                    y: from.min(to),
                    height: rounded((from - to).abs()),
                    colour: one.colour,
                    title,
                    place: Some((index, number)),
                    address: None,
                });
            }
        }
        chart.headings = series.iter().map(|one| one.name.clone()).collect();
        chart.rows = rows(interval, ends, &series.iter().map(|one| &one.values[..]).collect_vec(), unit);
        chart.legend = series.iter().map(|one| (one.name.clone(), one.colour)).collect();
        chart.legend.extend(budget.map(|budget| (format!("Today’s budget, {}", format::decimal(budget, 0)), "budget")));
        if chart.bars.iter().any(|bar| bar.colour == "unread") {
            chart.legend.push(("Not read in full".to_owned(), "unread"));
        }
        chart
    }

    /// A line that breaks at weeks that were not read in full.
    pub fn line(weeks: &[NaiveDate], values: &[Option<f64>], unit: &Unit<'_>) -> Self {
        let (mut chart, scale) =
            Self::axes(Interval::Week, weeks, 0.0, values.iter().flatten().copied().fold(0.0, f64::max), unit);
        let slot = 100.0 / weeks.len() as f64;
        let points: Vec<Option<(f64, f64)>> = values
            .iter()
            .zip(0..)
            .map(|(value, week)| Some((rounded(slot * (f64::from(week) + 0.5)), scale.y((*value)?))))
            .collect();
        let mut line = ChartLine {
            stroke: String::new(),
            fill: String::new(),
            dots: points.last().into_iter().flatten().copied().collect(),
        };
        for run in
            points.split(Option::is_none).map(|run| run.iter().flatten().collect_vec()).filter(|run| !run.is_empty())
        {
            let path = format!("M{}", run.iter().map(|(x, y)| format!("{x} {y}")).join("L"));
            line.fill += &format!("{path}V100H{}Z", run[0].0);
            line.stroke += &path;
            line.dots.extend(run.iter().copied().filter(|_| run.len() == 1));
        }
        chart.line = Some(line);
        chart.headings = vec![chart.unit.clone()];
        chart.rows = rows(Interval::Week, weeks, &[values], unit);
        // Clear columns carry each week's value as a tooltip.
        chart.bars.extend(weeks.iter().zip(values).zip(0u32..).map(|((ending, value), week)| {
            let title =
                value.map(|value| format!("Week to {}: {} {}", format::date(*ending), unit.written(value), unit.name));
            let colour = if title.is_some() { "hover" } else { "unread" };
            Bar {
                place: value.map(|_| (week as usize, 0)),
                address: None,
                x: rounded(slot * f64::from(week)),
                width: rounded(slot),
                y: 0.0,
                height: 100.0,
                colour,
                title: title.unwrap_or_else(|| unread(Interval::Week, *ending)),
            }
        }));
        chart
    }

    /// The same with links, if there is a console to link to. `path` is given a column's last day and a series' index.
    #[must_use]
    pub fn leading_to(mut self, root: Option<&str>, path: impl Fn(NaiveDate, usize) -> String) -> Self {
        let Some(root) = root else { return self };
        for bar in &mut self.bars {
            let Some((column, series)) = bar.place else { continue };
            let address = format!("{root}{}", path(self.ends[column], series));
            bar.address = address.split('#').next().map(str::to_owned);
            self.rows[self.ends.len() - 1 - column].1[series].1 = Some(address);
        }
        self
    }

    fn has_links(&self) -> bool {
        self.bars.iter().any(|bar| bar.address.is_some())
    }

    fn axes(interval: Interval, weeks: &[NaiveDate], low: f64, high: f64, unit: &Unit<'_>) -> (Self, Scale) {
        let scale = Scale::spanning(low, high, if unit.is_count { 1.0 } else { 0.01 });
        let label = |value: f64| match scale.step {
            1e6.. => format!("{}M", format::decimal(value / 1e6, 0)),
            1e4.. => format!("{}k", format::decimal(value / 1e3, 0)),
            1.0.. => format::decimal(value, 0),
            _ => format::decimal(value, 2),
        };
        let steps = (scale.low / scale.step).round() as i64..=(scale.high / scale.step).round() as i64;
        let tick = |value: f64| (scale.y(value), if value == 0.0 { "0".to_owned() } else { label(value) });
        let chart = Self {
            unit: format::capitalised(unit.name),
            legend: Vec::new(),
            y_ticks: steps.map(|step| tick(step as f64 * scale.step)).collect(),
            x_ticks: interval.ticks(weeks),
            interval,
            zero: scale.y(0.0),
            budget: None,
            bars: Vec::new(),
            line: None,
            headings: Vec::new(),
            rows: Vec::new(),
            ends: weeks.to_vec(),
        };
        (chart, scale)
    }
}

fn rows(
    interval: Interval,
    weeks: &[NaiveDate],
    series: &[&[Option<f64>]],
    unit: &Unit<'_>,
) -> Vec<(String, Vec<Value>)> {
    let written = |value: Option<f64>| value.map_or_else(|| "not read in full".to_owned(), |value| unit.written(value));
    let values = |week: usize| series.iter().map(|values| (written(values[week]), None)).collect();
    weeks.iter().enumerate().rev().map(|(week, ending)| (interval.written(*ending), values(week))).collect()
}

pub(crate) fn week_ticks(weeks: &[NaiveDate]) -> Vec<Tick> {
    Interval::Week.ticks(weeks)
}

/// The points of a small line without axes, in a box of 100 by 24 whose floor is zero. One value is no line.
pub(crate) fn sparkline(values: &[f64]) -> String {
    let (high, last) = (values.iter().copied().fold(f64::MIN_POSITIVE, f64::max), values.len().max(2) - 1);
    let point = |(index, value): (usize, &f64)| {
        format!("{},{}", rounded(100.0 * index as f64 / last as f64), rounded(23.0 - 22.0 * value / high))
    };
    values.iter().enumerate().filter(|_| values.len() > 1).map(point).join(" ")
}

fn unread(interval: Interval, ending: NaiveDate) -> String {
    format!("{}: not read in full", format::capitalised(&interval.described(ending)))
}

fn rounded(position: f64) -> f64 {
    (position * 100.0).round() / 100.0
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn stacked_columns_are_as_tall_as_their_values() {
        let series = |value| Series { name: String::new(), colour: "c1", values: vec![Some(value)] };
        let unit = Unit { name: "consumers", is_count: true };
        let chart = Chart::columns(&[NaiveDate::default()], &[series(4.0), series(2.0), series(-2.0)], &unit);

        // The axis runs from −2 to 6, so each consumer is an eighth of the height.
        assert_eq!(chart.y_ticks.iter().map(|tick| tick.1.as_str()).collect_vec(), ["−2", "0", "2", "4", "6"]);
        assert_eq!(
            chart.bars.iter().map(|bar| (bar.y, bar.height)).collect_vec(),
            [(25.0, 50.0), (0.0, 25.0), (75.0, 25.0)]
        );
    }
}
