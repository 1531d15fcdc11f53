//! The weekly report as a whole: its sections, in order.

use askama::Template;

use super::grid::Grid;
use super::{catalogue, changes, cohorts, cost, delivery, heat, roster, signals, trend};
use crate::analysis::{DataWindow, Notice, Snapshot};
use crate::domain::Period;
use crate::present::text::span;
use crate::present::{SentenceHtml, Tile, brief, headline};
use crate::support::error::Result;
use crate::support::format;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Data {
    Real,
    /// The demo's, which the page says.
    Invented,
}

pub fn render(snapshot: &Snapshot, data: Data) -> Result<String> {
    let usage = snapshot.usage.as_ref().filter(|_| !snapshot.consumers.is_empty());
    let root = snapshot.console_url.as_deref();
    let page = ReportPage {
        company: snapshot.company.as_deref(),
        is_invented: data == Data::Invented,
        period: snapshot.data_windows().next().map(|data_window| span(data_window.window(Period::Week))),
        today: snapshot.today,
        data_windows: snapshot.data_windows().collect(),
        notices: &snapshot.notices,
        summary: brief::sentences(snapshot).into_iter().map(|sentence| sentence.under(root)).collect(),
        tiles: Tile::under(headline::tiles(snapshot), root),
        usage: usage.map(|usage| UsageSection {
            four_weeks: span(usage.window(Period::FourWeeks)),
            signals: signals::SignalsSection::of(snapshot),
            changes: changes::ChangesSection::of(snapshot, usage),
            trend: trend::TrendSection::of(snapshot),
            heat: heat::Heat::of(snapshot, usage),
            activation: roster::Activation::of(snapshot),
            sales: super::sales::sales_funnel(snapshot, root),
            catalogue: catalogue::Catalogue::of(snapshot),
            cohorts: cohorts::Cohorts::of(snapshot),
        }),
        delivery: delivery::DeliverySection::of(snapshot),
        cost: snapshot.cost.as_ref().map(|data_window| cost::Cost::of(snapshot, data_window)),
    };
    Ok(page.render()?)
}

#[derive(Template)]
#[template(path = "report/page.html")]
struct ReportPage<'a> {
    company: Option<&'a str>,
    is_invented: bool,
    period: Option<String>,
    today: chrono::NaiveDate,
    data_windows: Vec<&'a DataWindow>,
    notices: &'a [Notice],
    summary: Vec<SentenceHtml>,
    tiles: Vec<Tile>,
    usage: Option<UsageSection>,
    delivery: Option<delivery::DeliverySection>,
    cost: Option<cost::Cost>,
}

struct UsageSection {
    four_weeks: String,
    signals: signals::SignalsSection,
    changes: changes::ChangesSection,
    trend: trend::TrendSection,
    heat: heat::Heat,
    activation: Option<roster::Activation>,
    sales: Grid,
    catalogue: catalogue::Catalogue,
    cohorts: cohorts::Cohorts,
}
