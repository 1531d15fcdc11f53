//! `/revenue/restate`: shows what today's roster would change in earlier months, and applies it.

use askama::Template;
use axum::response::Response;
use chrono::NaiveDate;

use super::actions::{Body, submit};
use crate::app::note;
use crate::app::restate::Restatement;
use crate::domain::Author;
use crate::present::contracts::{difference, money, restated_months};
use crate::report::{Grid, GridCell};
use crate::support::error::{Error, Result};
use crate::web::on_demand::alone;
use crate::web::page::{Layout, PageRequest, html};
use crate::web::published::Published;
use crate::web::query::Parameters;

#[derive(Template)]
#[template(path = "console/restate.html")]
struct RestatePage<'a> {
    layout: Layout,
    today: NaiveDate,
    from: &'a str,
    /// The id and the name of the only customer whom it is about.
    consumer: Option<(&'a str, &'a str)>,
    preview: Option<Preview>,
    may_act: bool,
    name: Option<&'a str>,
}

struct Preview {
    grid: Grid,
    total: String,
    token: String,
}

fn restatement(
    request: &PageRequest,
    published: &Published,
    fields: &Parameters,
    author: &Author,
) -> Result<Restatement> {
    let from = fields.get("from").and_then(|text| text.parse().ok());
    let from =
        from.ok_or_else(|| Error::usage(format!("`from` is not a date such as {}", published.snapshot.today)))?;
    request.waiting(|| alone(|| Restatement::of(&published.analysis(), from, fields.get("consumer"), author)))
}

/// It stands for what a page showed, so that nobody confirms other changes unseen.
fn token(restatement: &Restatement) -> String {
    format!("{:016x}", xxhash_rust::xxh3::xxh3_64(format!("{:?}", restatement.changes).as_bytes()))
}

pub(in crate::web) async fn page(request: PageRequest) -> Response {
    request
        .answer(|request| {
            let published = request.published()?;
            let (book, from) = (&published.snapshot.book, request.parameters.get("from"));
            let restatement =
                from.map(|_| restatement(request, &published, &request.parameters, &note::self_declared(None)));
            let columns = [
                ("Customer", ""),
                ("Months", ""),
                ("A month now", "num"),
                ("Would be", "num"),
                ("In all", "num strong"),
            ];
            let preview = restatement.transpose()?.map(|restatement| Preview {
                grid: Grid::all(&columns, &restatement.changes, |change| {
                    let amounts = [change.before, change.after].map(|cents| money(cents, &book.currency));
                    let texts = [restated_months(change)]
                        .into_iter()
                        .chain(amounts)
                        .chain([difference(change.difference(), &book.currency)]);
                    [GridCell::named(&change.name, "")].into_iter().chain(texts.map(GridCell::Text)).collect()
                }),
                total: difference(restatement.total(), &book.currency),
                token: token(&restatement),
            });
            let named = |id| (id, book.customers.get(id).map_or(id, |customer| customer.name.as_str()));
            html(&RestatePage {
                layout: request.layout("Restate earlier months"),
                today: book.today,
                from: from.unwrap_or_default(),
                consumer: request.parameters.get("consumer").map(named),
                preview,
                may_act: request.may_act(),
                name: request.name_to_offer(),
            })
        })
        .await
}

pub(in crate::web) async fn save(request: PageRequest, body: Body) -> Response {
    submit(request, body, |action| {
        let restatement = restatement(action.request, action.published, action.form, &action.author)?;
        if action.form.get("shown") != Some(&token(&restatement)) {
            return Err(
                Error::usage("the roster has changed since that page was shown; look at the changes again").into()
            );
        }
        restatement.save(action.store, &action.published.inputs, action.today)?;
        let saved = if action.request.state.catch_up() { "restated" } else { "late" };
        Ok(format!("{}revenue?saved={saved}", action.request.root))
    })
    .await
}
