//! Revenue beside cost, as the period's report and the console's Cost page both show it.

use askama::Template;

use super::amounts::money_cell;
use super::grid::{Grid, GridCell};
use super::text::name;
use crate::analysis::{Joined, MARGIN_BASIS, MarginFigures, MarginSummary};
use crate::support::format;

const LISTED: usize = 50;
const FIGURES: [(&str, &str); 3] = [("Revenue", "num"), ("Cost", "num wide"), ("Margin", "num strong")];

#[derive(Template)]
#[template(path = "report/margin.html")]
pub(crate) struct MarginSection {
    regions: Grid,
    products: Grid,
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
        let row = |first: Vec<GridCell>, figures: &MarginFigures| first.into_iter().chain(cells(figures)).collect();
        let verdict = |figures: &MarginFigures| match figures.pays_for_itself {
            _ if figures.cost.exact_value() == Some(0.0) => GridCell::Pill("No cost".to_owned(), "plain"),
            Some(true) => GridCell::Pill("Yes".to_owned(), "good"),
            Some(false) => GridCell::Pill("No".to_owned(), "bad"),
            None => GridCell::Pill("Not known".to_owned(), "plain"),
        };
        Self {
            regions: Grid::of(
                &columns(&[("Region", ""), ("Pays for itself", "")]),
                &summary.regions,
                LISTED,
                "region-margin",
                |Joined(key, figures)| {
                    let why = figures.not_known_because.as_deref().map(format::capitalised).unwrap_or_default();
                    row(vec![GridCell::Named(name(&key.region), why), verdict(figures)], figures)
                },
            ),
            products: Grid::of(
                &columns(&[("Product", "")]),
                &summary.products,
                LISTED,
                "product-margin",
                |Joined(key, figures)| row(vec![GridCell::named(&key.product, &key.region)], figures),
            ),
            losses: Grid::of(
                &columns(&[("Customer", "")]),
                &summary.losses,
                LISTED,
                "margin",
                |Joined(key, figures)| {
                    row(
                        vec![GridCell::consumer_under(
                            root,
                            &key.consumer,
                            key.name.as_deref().unwrap_or(&key.consumer),
                            "",
                        )],
                        figures,
                    )
                },
            ),
            undecided: (summary.undecided > 0).then(|| format::counted(summary.undecided, "paying customer")),
            caveats: caveats(&summary.total),
        }
    }
}

fn cells(figures: &MarginFigures) -> [GridCell; 3] {
    let basis = figures.revenue_basis.as_deref().unwrap_or_default().replace('_', " ");
    let revenues = figures.revenues().into_iter().map(|(currency, amount)| amount.money_in_full(currency));
    [
        GridCell::Named(format::list(revenues, usize::MAX), basis),
        money_cell(figures.cost, &figures.currency),
        money_cell(figures.margin, &figures.currency),
    ]
}

fn caveats(total: &MarginFigures) -> Vec<String> {
    let unknown = (total.consumers_without_revenue > 0).then(|| {
        format!(
            "No revenue is known for {} with a cost, so the sums lack it.",
            format::counted(total.consumers_without_revenue, "consumer")
        )
    });
    let other = total.other_revenue.as_ref().map(|other| {
        let amounts =
            other.by_currency.iter().map(|(currency, amount)| format!("{} {currency}", format::exact(*amount)));
        let amounts = format::list(amounts, usize::MAX);
        format!("Revenue of {amounts} is not in {}, so it is not added to the rest and has no margin.", total.currency)
    });
    let partial = total.cost.gaps().causes().map(|causes| format!("Not all of the cost is known, as {causes}."));
    [unknown, other, partial, Some(MARGIN_BASIS.to_owned())].into_iter().flatten().collect()
}
