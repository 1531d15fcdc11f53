//! Revenue beside cost, as the period's report and the console's Cost page both show it.

use askama::Template;

use super::grid::{Grid, GridCell};
use crate::analysis::{Margin, MarginSummary};
use crate::present::amounts::AmountText;
use crate::present::margin;
use crate::present::text::name;
use crate::support::format;

const LISTED: usize = 50;
const FIGURES: [(&str, &str); 3] = [("Revenue", "num"), ("Cost", "num wide"), ("Margin", "num strong")];

#[derive(Template)]
#[template(path = "report/margin.html")]
pub(crate) struct MarginSection {
    regions: Grid,
    products: Grid,
    providers: Grid,
    losses: Grid,
    /// How many customers may cost more than they pay, if that cannot be told of some.
    undecided: Option<String>,
    caveats: Vec<String>,
}

impl askama::filters::HtmlSafe for MarginSection {}

impl MarginSection {
    /// `root` is the console's address, if names can link to it.
    pub fn of(summary: &MarginSummary, root: Option<&str>) -> Self {
        let columns = |first: &[(&'static str, &'static str)]| [first, &FIGURES].concat();
        let row = |first: Vec<GridCell>, sum: &Margin| first.into_iter().chain(cells(sum)).collect();
        let region_columns = columns(&[("Region", ""), ("Pays for itself", "")]);
        Self {
            regions: Grid::of(&region_columns, &summary.regions, LISTED, "region-margin", |sum| {
                let why = margin::why_not_known(&sum.margin).as_deref().map(format::capitalised).unwrap_or_default();
                row(
                    vec![GridCell::Named(name(&sum.region), why), GridCell::pill(margin::verdict(&sum.margin))],
                    &sum.margin,
                )
            }),
            products: Grid::of(&columns(&[("Product", "")]), &summary.products, LISTED, "product-margin", |sum| {
                row(vec![GridCell::named(&sum.product, &sum.region)], &sum.margin)
            }),
            providers: Grid::all(&columns(&[("Provider", "")]), &summary.providers, |(provider, margin)| {
                row(vec![GridCell::named(provider, "")], margin)
            }),
            losses: Grid::of(&columns(&[("Customer", "")]), &summary.losses, LISTED, "margin", |sum| {
                let name = sum.name.as_deref().unwrap_or(&sum.consumer);
                row(vec![GridCell::consumer_under(root, &sum.consumer, name, "")], &sum.margin)
            }),
            undecided: (summary.undecided > 0).then(|| format::counted(summary.undecided, "paying customer")),
            caveats: margin::caveats(&summary.total),
        }
    }
}

fn cells(sum: &Margin) -> [GridCell; 3] {
    let basis = margin::revenue_basis(sum).unwrap_or_default().replace('_', " ");
    let revenues = sum.revenues().into_iter().map(|(currency, amount)| amount.money_in_full(currency));
    [
        GridCell::Named(format::list(revenues, usize::MAX), basis),
        GridCell::money(sum.whole_spend().amount(), &sum.currency),
        GridCell::money(sum.margin(), &sum.currency),
    ]
}
