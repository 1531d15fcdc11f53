//! The forms for notes and snoozes, and what all forms share. Each calls the use case that the shell calls too.

use axum::extract::Path;
use axum::http::StatusCode;
use axum::response::{IntoResponse, Redirect, Response};
use axum_extra::extract::CookieJar;
use chrono::NaiveDate;
use url::form_urlencoded;

use crate::analysis::Consumer;
use crate::app::note::{self, LONGEST_TEXT, NewNote, Seen};
use crate::app::{find, snooze};
use crate::domain::{Author, NoteOutcome, PathName, typed_date, url_encoded};
use crate::roster::Roster;
use crate::store::Store;
use crate::support::error::{Error, Result};
use crate::web::access::Visitor;
use crate::web::error::HttpError;
use crate::web::page::{NAME_COOKIE, PageRequest, remembered};
use crate::web::published::Published;
use crate::web::query::Parameters;

/// Far more than a note may have, so that a paste which is too long can be given back.
pub(crate) const LARGEST_FORM: usize = 1 << 20;

pub(super) type Body = Result<Parameters, HttpError>;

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
        let wrong = || Error::usage(format!("`{field}` is not a date such as {}", self.today));
        self.form.get(field).map(|text| typed_date(text).map_err(|_| wrong())).transpose()
    }

    /// The worklist that the form came from, with the next row open.
    pub fn back_to_list(&self, saved: &str, about: Option<&str>) -> String {
        let back = form_urlencoded::parse(self.form.get("back").unwrap_or_default().trim_start_matches('?').as_bytes());
        let more = [("saved", Some(saved)), ("about", about), ("next", self.form.get("next"))];
        let mut query = form_urlencoded::Serializer::new(String::new());
        query.extend_pairs(back).extend_pairs(more.into_iter().filter_map(|(key, value)| Some((key, value?))));
        format!(
            "{}worklist?{}{}",
            self.request.root,
            query.finish(),
            if self.form.get("next").is_some() { "#next" } else { "" }
        )
    }

    /// To the worklist if the form came from there, and else to the consumer's page.
    fn back(&self, saved: &str, consumer: &str) -> String {
        match self.form.get("back") {
            Some(_) => self.back_to_list(saved, Some(consumer)),
            None => {
                format!("{}?saved={saved}&about={}", self.request.consumer_address(consumer), url_encoded(consumer))
            }
        }
    }

    /// Records the text that the form has, whichever of its buttons was pressed.
    fn add_note(&self, consumer: &Consumer) -> Result<()> {
        let new = NewNote {
            author: self.author.clone(),
            text: self.form.get("text").unwrap_or_default().to_owned(),
            outcome: self.form.get("outcome").map(NoteOutcome::typed).transpose().map_err(Error::usage)?,
            follow_up: self.date("follow_up")?,
            seen: match self.form.given("seen") {
                Some(tokens) => Seen::OnPage(tokens.split_whitespace().map(str::to_owned).collect()),
                None => Seen::InAlerts,
            },
        };
        note::add(self.store, self.roster, self.today, consumer.into(), new).map(drop)
    }

    /// Without a reason of its own, the note's text is the reason.
    fn snooze(&self, consumer: &Consumer, until: NaiveDate) -> Result<()> {
        let reason = self.form.get("reason").or(self.form.get("text")).unwrap_or_default();
        snooze::set(self.store, self.roster, self.today, &consumer.id, until, reason, &self.author)
    }
}

pub(in crate::web) async fn add_note(request: PageRequest, Path(PathName(id)): Path<PathName>, body: Body) -> Response {
    submit(request, body, move |action| {
        let (consumer, until) = (action.consumer(&id)?, action.date("until")?);
        // So that a wrong date leaves nothing half done.
        until.map(|until| note::check_is_coming(until, action.today, snooze::LAST_DAY)).transpose()?;
        action.add_note(consumer)?;
        until.map(|until| action.snooze(consumer, until)).transpose()?;
        Ok(action.back(if until.is_some() { "snooze" } else { "note" }, &id))
    })
    .await
}

pub(in crate::web) async fn snooze(request: PageRequest, Path(PathName(id)): Path<PathName>, body: Body) -> Response {
    submit(request, body, move |action| {
        let consumer = action.consumer(&id)?;
        let until = action.date("until")?.ok_or_else(|| Error::usage("a snooze needs a last day"))?;
        note::check_is_coming(until, action.today, snooze::LAST_DAY)?;
        action.form.get("text").map(|_| action.add_note(consumer)).transpose()?;
        action.snooze(consumer, until)?;
        Ok(action.back("snooze", &id))
    })
    .await
}

pub(in crate::web) async fn unsnooze(request: PageRequest, Path(PathName(id)): Path<PathName>, body: Body) -> Response {
    submit(request, body, move |action| {
        let consumer = action.consumer(&id)?;
        // First, as the end of a snooze brings back what earlier notes dealt with.
        snooze::clear(action.store, action.roster, action.today, &consumer.id, &action.author)?;
        action.form.get("text").map(|_| action.add_note(consumer)).transpose()?;
        Ok(action.back("unsnooze", &id))
    })
    .await
}

/// With the field `to`, it moves the note.
pub(in crate::web) async fn withdraw(request: PageRequest, Path(PathName(id)): Path<PathName>, body: Body) -> Response {
    submit(request, body, move |action| {
        let Action { store, roster, today, form, .. } = *action;
        let to = form
            .get("to")
            .map(|wanted| find::customer(&action.published.snapshot.consumers, roster, wanted))
            .transpose()?;
        note::withdraw(
            store,
            roster,
            today,
            form.get("note").unwrap_or_default(),
            action.author.clone(),
            to.map(Into::into),
        )?;
        Ok(to.map_or_else(|| action.back("withdrawn", &id), |consumer| action.back("moved", &consumer.id)))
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
        .answer_at_once(move |request| {
            let form = body.map_err(|rejection| match rejection.0 {
                status @ StatusCode::PAYLOAD_TOO_LARGE => {
                    HttpError(status, format!("a note or a reason has at most {LONGEST_TEXT} characters"))
                }
                _ => rejection,
            })?;
            let published = request.published()?;
            let author = match &request.visitor {
                Visitor::SignedIn(name) => Author { name: name.clone(), is_verified: true },
                _ => note::self_declared(form.get("author").or(request.person())),
            };
            let mut cookies = CookieJar::new();
            if form.get("author").is_some() && !author.is_verified {
                cookies = cookies.add(remembered(NAME_COOKIE, &author.name));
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
            let applied = apply(&action);
            request.state.latest().ok();
            Ok(match applied {
                Ok(address) => (cookies, Redirect::to(&address)).into_response(),
                Err(error) => {
                    let typed = ["text", "reason", "name", "owner", "annual_value", "renewal", "to"]
                        .into_iter()
                        .filter_map(|field| form.get(field));
                    request.error_page(error, Some(&typed.collect::<Vec<_>>().join("\n")))
                }
            })
        })
        .await
}
