//! The forms for notes and snoozes, and what all forms share. Each calls the use case that the shell calls too.

use axum::extract::Path;
use axum::extract::rejection::FormRejection;
use axum::http::StatusCode;
use axum::response::{IntoResponse, Redirect, Response};
use axum_extra::extract::cookie::{Cookie, CookieJar, SameSite};
use chrono::NaiveDate;

use crate::analysis::Consumer;
use crate::app::note::{self, LONGEST_TEXT, NewNote, Seen};
use crate::app::snooze;
use crate::domain::{Author, NoteOutcome};
use crate::roster::Roster;
use crate::store::Store;
use crate::support::error::{Error, Result};
use crate::web::access::Visitor;
use crate::web::error::HttpError;
use crate::web::page::{NAME_COOKIE, PageRequest};
use crate::web::query::Parameters;
use crate::web::state::Published;

/// The longest text, at four bytes a character and three characters a byte, with room for the other fields.
pub(crate) const LARGEST_FORM: usize = 12 * LONGEST_TEXT + 4_096;

pub(super) type Body = Result<Parameters, FormRejection>;

/// One submitted form.
pub(super) struct Action<'a> {
    pub request: &'a PageRequest,
    pub published: &'a Published,
    pub store: &'a Store,
    pub today: NaiveDate,
    pub roster: &'a Roster,
    pub author: Author,
    pub form: &'a Parameters,
}

impl Action<'_> {
    pub fn consumer(&self, id: &str) -> Result<&Consumer, HttpError> {
        self.published.snapshot.consumers.by_id(id).ok_or_else(|| HttpError::not_found("no consumer has this id"))
    }

    pub fn date(&self, field: &str) -> Result<Option<NaiveDate>> {
        let parse = |text: &str| text.parse().ok().filter(|_| text.len() == 10);
        let wrong = || Error::usage(format!("`{field}` is not a date such as {}", self.today));
        self.form.get(field).map(|text| parse(text).ok_or_else(wrong)).transpose()
    }
}

pub(in crate::web) async fn add_note(request: PageRequest, Path(consumer): Path<String>, body: Body) -> Response {
    act(request, consumer, body, |action, consumer| {
        let new = NewNote {
            author: action.author.clone(),
            text: action.form.get("text").unwrap_or_default().to_owned(),
            outcome: action.form.get("outcome").map(NoteOutcome::typed).transpose().map_err(Error::usage)?,
            follow_up: action.date("follow_up")?,
            seen: match action.form.given("seen") {
                Some(tokens) => Seen::OnPage(tokens.split_whitespace().map(str::to_owned).collect()),
                None => Seen::InAlerts,
            },
        };
        note::add(action.store, action.roster, action.today, consumer, new).map(drop)
    })
    .await
}

pub(in crate::web) async fn snooze(request: PageRequest, Path(consumer): Path<String>, body: Body) -> Response {
    act(request, consumer, body, |action, consumer| {
        let until = action.date("until")?.ok_or_else(|| Error::usage("a snooze needs a last day"))?;
        let reason = action.form.get("reason").unwrap_or_default();
        snooze::set(action.store, action.roster, action.today, consumer, until, reason, &action.author)
    })
    .await
}

pub(in crate::web) async fn unsnooze(request: PageRequest, Path(consumer): Path<String>, body: Body) -> Response {
    act(request, consumer, body, |action, consumer| {
        snooze::clear(action.store, action.roster, action.today, consumer, &action.author).map(drop)
    })
    .await
}

async fn act(
    request: PageRequest,
    id: String,
    body: Body,
    apply: fn(&Action<'_>, &Consumer) -> Result<()>,
) -> Response {
    submit(request, body, move |action| {
        apply(action, action.consumer(&id)?)?;
        Ok(action.request.consumer_address(&id))
    })
    .await
}

/// `apply` gives the address to go on to. If it fails, the error's page has what was typed.
pub(super) async fn submit(
    request: PageRequest,
    body: Body,
    apply: impl FnOnce(&Action<'_>) -> Result<String, HttpError> + Send + 'static,
) -> Response {
    request
        .answer(move |request| {
            let form = body.map_err(|rejection| match rejection.status() {
                status @ StatusCode::PAYLOAD_TOO_LARGE => {
                    HttpError(status, format!("a note or a reason has at most {LONGEST_TEXT} characters"))
                }
                status => HttpError(status, rejection.body_text()),
            })?;
            let published = request.published()?;
            let author = match &request.visitor {
                Visitor::SignedIn(name) => Author { name: name.clone(), is_verified: true },
                _ => note::self_declared(form.get("author").or(request.person())),
            };
            let mut cookies = CookieJar::new();
            if form.get("author").is_some() && !author.is_verified {
                cookies = cookies.add(name_cookie(&author.name));
            }
            let action = Action {
                store: &request.state.store,
                today: published.snapshot.today,
                roster: &published.inputs.roster,
                request,
                published: &published,
                author,
                form: &form,
            };
            Ok(match apply(&action) {
                Ok(address) => (cookies, Redirect::to(&address)).into_response(),
                Err(error) => {
                    let typed = ["text", "reason", "name", "owner", "annual_value", "renewal"]
                        .into_iter()
                        .filter_map(|field| form.get(field));
                    request.error_page(error, Some(&typed.collect::<Vec<_>>().join("\n")))
                }
            })
        })
        .await
}

fn name_cookie(name: &str) -> Cookie<'static> {
    Cookie::build((NAME_COOKIE, name.to_owned()))
        .path("/")
        .max_age(time::Duration::days(365))
        .http_only(true)
        .same_site(SameSite::Lax)
        .build()
}
