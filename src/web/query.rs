//! The parameters of a URL or a form, and the paging of a list by them.

use axum::extract::{Form, FromRequest, Request};
use axum::http::{HeaderValue, StatusCode, header};
use itertools::Itertools;
use serde::Deserialize;
use tokio::time::timeout;

use super::connections::PATIENCE;
use super::error::HttpError;
use crate::support::error::Error;
use crate::support::format;

const PAGE: &str = "page";
/// These hold for one view of a page.
const PASSING: [&str; 4] = [PAGE, "saved", "about", "next"];
const PAGE_ROWS: usize = 100;

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(transparent)]
pub(super) struct Parameters(Vec<(String, String)>);

impl<S: Send + Sync> FromRequest<S> for Parameters {
    type Rejection = HttpError;

    async fn from_request(mut request: Request, state: &S) -> Result<Self, HttpError> {
        // Many clients name no content type unless they are told to, and `Form` would refuse that.
        let form = HeaderValue::from_static("application/x-www-form-urlencoded");
        request.headers_mut().entry(header::CONTENT_TYPE).or_insert(form);
        match timeout(PATIENCE, Form::from_request(request, state)).await {
            Ok(Ok(Form(fields))) => Ok(fields),
            Ok(Err(rejection)) => Err(HttpError(rejection.status(), rejection.body_text())),
            Err(_) => Err(HttpError(StatusCode::REQUEST_TIMEOUT, "the form did not arrive in time".to_owned())),
        }
    }
}

impl Parameters {
    /// A form sends its empty fields too, and those are as good as absent.
    pub fn get(&self, key: &str) -> Option<&str> {
        self.given(key).map(str::trim).filter(|value| !value.is_empty())
    }

    /// Even if it is empty.
    pub fn given(&self, key: &str) -> Option<&str> {
        self.0.iter().find(|(name, _)| name == key).map(|(_, value)| value.as_str())
    }

    /// Every value of a key that repeats.
    pub fn all<'a>(&'a self, key: &'a str) -> impl Iterator<Item = &'a str> {
        self.0.iter().filter(move |(name, _)| name == key).map(|(_, value)| value.as_str())
    }

    /// Those that say what a list shows, other than some. Its page and a confirmation are none of them.
    pub fn without<'a>(&'a self, keys: &'a [&str]) -> impl Iterator<Item = &'a (String, String)> {
        self.0.iter().filter(|(key, _)| !PASSING.contains(&key.as_str()) && !keys.contains(&key.as_str()))
    }

    pub fn keys(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(|(key, _)| key.as_str())
    }

    /// These as a query, with some changed, and from the first page unless that is one of them.
    pub fn with(&self, changes: &[(&str, &str)]) -> String {
        let changed = changes.iter().map(|(key, _)| *key).collect_vec();
        let kept = self.without(&changed).map(|(key, value)| (key.as_str(), value.as_str()));
        format!(
            "?{}",
            url::form_urlencoded::Serializer::new(String::new())
                .extend_pairs(kept.chain(changes.iter().copied()))
                .finish()
        )
    }

    /// The rows of the page that is asked for. A page past the end is the last.
    pub fn page_of<T>(&self, rows: Vec<T>) -> (Vec<T>, Pager) {
        let total = rows.len();
        let pages = rows.len().div_ceil(PAGE_ROWS).max(1);
        let page = self.get(PAGE).and_then(|page| page.parse().ok()).unwrap_or(1).clamp(1, pages);
        let first = (page - 1) * PAGE_ROWS;
        let link = |page: usize| self.with(&[(PAGE, &page.to_string())]);
        let pager = Pager {
            place: (pages > 1).then(|| {
                format!(
                    "{} to {} of {}",
                    format::count(first + 1),
                    format::count(total.min(first + PAGE_ROWS)),
                    format::count(total)
                )
            }),
            previous: (page > 1).then(|| link(page - 1)),
            next: (page < pages).then(|| link(page + 1)),
        };
        (rows.into_iter().skip(first).take(PAGE_ROWS).collect_vec(), pager)
    }
}

#[derive(askama::Template)]
#[template(path = "console/pager.html")]
pub(super) struct Pager {
    /// `None` if one page holds everything.
    place: Option<String>,
    previous: Option<String>,
    next: Option<String>,
}

impl askama::filters::HtmlSafe for Pager {}

/// A filter's list of choices.
#[derive(askama::Template)]
#[template(path = "console/select.html")]
pub(super) struct Select {
    name: &'static str,
    label: &'static str,
    /// Each with its value, its label, and whether it is chosen. The first is that of no filter.
    options: Vec<(String, String, bool)>,
}

impl askama::filters::HtmlSafe for Select {}

impl Select {
    /// A value that was typed into the URL is shown even if it is no choice, as it does filter.
    pub fn new(
        name: &'static str,
        label: &'static str,
        chosen: Option<&str>,
        choices: impl IntoIterator<Item = (String, String)>,
    ) -> Self {
        let choices = [(String::new(), "All".to_owned())].into_iter().chain(choices);
        let chosen = chosen.unwrap_or_default();
        let mut options = choices
            .map(|(value, label)| (value.clone(), label, value.to_lowercase() == chosen.to_lowercase()))
            .collect_vec();
        if options.iter().all(|(.., is_chosen)| !is_chosen) {
            options.push((chosen.to_owned(), chosen.to_owned(), true));
        }
        Self { name, label, options }
    }

    /// The same, with other words for no filter.
    pub fn unfiltered_as(mut self, label: &str) -> Self {
        label.clone_into(&mut self.options[0].1);
        self
    }

    /// With no choice but "All" it would only be in the way.
    pub fn is_useful(&self) -> bool {
        self.options.len() > 1
    }
}

/// A misspelt value would otherwise read as "nobody is in trouble".
pub(super) fn one_of(
    parameters: &Parameters,
    filter: &str,
    known: impl IntoIterator<Item = &'static str>,
) -> Result<Option<&'static str>, Error> {
    let (Some(value), known) = (parameters.get(filter), known.into_iter().collect_vec()) else { return Ok(None) };
    let found = known.iter().find(|known| known.eq_ignore_ascii_case(value)).copied();
    found.map(Some).ok_or_else(|| Error::usage(format!("`{filter}` is one of {}", known.join(", "))))
}
