//! What every page of the console has: who is asking, the navigation, the banners, and the way to an error page.

use std::cell::Cell;
use std::sync::Arc;

use askama::Template;
use axum::extract::rejection::QueryRejection;
use axum::extract::{FromRequestParts, Query};
use axum::http::request::Parts;
use axum::http::{HeaderMap, StatusCode, header};
use axum::response::{Html, IntoResponse, Response};
use axum_extra::extract::CookieJar;
use axum_extra::extract::cookie::{Cookie, SameSite};
use itertools::Itertools;
use tokio::runtime::Handle;
use tokio::sync::OwnedSemaphorePermit;

use super::access::Visitor;
use super::error::{HttpError, blocking};
use super::published::Published;
use super::query::Parameters;
use super::state::ServerState;
use crate::analysis::{Consumer, Notice, Warning};
use crate::app::outbox;
use crate::domain::{Total, consumer_path, list_address, list_path, object_path, product_path};
use crate::metrics::Stage;
use crate::present::Tone;
use crate::report::{Data, GridCell};
use crate::support::error::Error;
use crate::support::format::{self, capitalised};

/// It only saves typing a name again, and proves nothing.
pub(super) const NAME_COOKIE: &str = "sharepulse_name";
pub(super) const OWNER_COOKIE: &str = "sharepulse_owner";

/// The navigation: each page's name, and its path from the root.
pub(super) const SECTIONS: [(&str, &str); 14] = [
    ("Overview", ""),
    ("Worklist", "worklist"),
    ("Consumers", "consumers"),
    ("Renewals", "renewals"),
    ("Leads", "leads"),
    ("Links", "links"),
    ("Products", "products"),
    ("Objects", "objects"),
    ("Revenue", "revenue"),
    ("Cost", "cost"),
    ("Delivery", "delivery"),
    ("Periods", "periods"),
    ("Reports", "reports"),
    ("Status", "status"),
];

pub(super) struct PageRequest {
    pub state: Arc<ServerState>,
    pub visitor: Visitor,
    pub parameters: Parameters,
    /// From this page to the root. Every link is relative, so that the console works under any path of a proxy.
    pub root: String,
    /// The first part of the path.
    section: String,
    /// The name under which this browser last acted.
    pub remembered_name: Option<String>,
    /// Whose worklist this browser last chose. It is empty for everyone's.
    pub remembered_owner: Option<String>,
    pub is_from_browser: bool,
    /// Its place among the pages that are being made.
    turn: Cell<Option<OwnedSemaphorePermit>>,
}

impl FromRequestParts<Arc<ServerState>> for PageRequest {
    type Rejection = QueryRejection;

    async fn from_request_parts(parts: &mut Parts, state: &Arc<ServerState>) -> Result<Self, QueryRejection> {
        let path = parts.uri.path().strip_prefix('/').unwrap_or_default();
        let Query(parameters) = Query::try_from_uri(&parts.uri)?;
        let cookies = CookieJar::from_headers(&parts.headers);
        Ok(Self {
            state: Arc::clone(state),
            visitor: parts.extensions.get().cloned().unwrap_or(Visitor::Reader),
            parameters,
            root: if path.contains('/') { "../".repeat(path.matches('/').count()) } else { "./".to_owned() },
            section: section(path).to_owned(),
            remembered_name: cookies.get(NAME_COOKIE).map(|cookie| cookie.value().to_owned()),
            remembered_owner: cookies.get(OWNER_COOKIE).map(|cookie| cookie.value().to_owned()),
            is_from_browser: is_from_browser(&parts.headers),
            turn: Cell::default(),
        })
    }
}

pub(super) fn is_from_browser(headers: &HeaderMap) -> bool {
    headers.get_all(header::ACCEPT).iter().any(|types| types.to_str().is_ok_and(|types| types.contains("text/html")))
}

/// The entry of the navigation that a path belongs to.
fn section(path: &str) -> &str {
    match path.split('/').collect::<Vec<_>>()[..] {
        ["products", _, "objects", ..] => "objects",
        [first, ..] => first,
        [] => "",
    }
}

/// What surrounds a page's own content.
pub(super) struct Layout {
    pub title: String,
    pub root: String,
    pub section: String,
    pub search: String,
    /// The filters that a search keeps.
    pub kept: Vec<(String, String)>,
    /// Who is signed in.
    pub person: Option<String>,
    pub is_invented: bool,
    /// How far the figures go.
    pub settled: Option<String>,
    pub banners: Vec<Banner>,
}

pub(super) struct Banner {
    pub tone: Tone,
    pub title: String,
    pub text: String,
}

#[derive(Template)]
#[template(path = "console/error.html")]
struct ErrorPage {
    layout: Layout,
    why: String,
    /// What the person typed, so that it is not lost.
    typed: Option<String>,
}

impl PageRequest {
    /// Makes the answer on a thread that may block. An error becomes a page too.
    pub async fn answer<T: IntoResponse>(
        self,
        make: impl FnOnce(&Self) -> Result<T, HttpError> + Send + 'static,
    ) -> Response {
        let state = Arc::clone(&self.state);
        let turn = state.turn().await;
        self.turn.set(turn);
        self.answer_at_once(make).await
    }

    /// For a form, which takes little memory and may wait for the store.
    pub async fn answer_at_once<T: IntoResponse>(
        self,
        make: impl FnOnce(&Self) -> Result<T, HttpError> + Send + 'static,
    ) -> Response {
        blocking(move || Ok(make(&self).map_or_else(|error| self.error_page(error, None), T::into_response)))
            .await
            .into_response()
    }

    /// Lets other pages be made during work that may take long.
    pub fn waiting<T>(&self, work: impl FnOnce() -> T) -> T {
        let had_turn = self.turn.take().is_some();
        let result = work();
        if had_turn {
            self.turn.set(Handle::current().block_on(self.state.turn()));
        }
        result
    }

    pub fn error_page(&self, HttpError(status, why): HttpError, typed: Option<&str>) -> Response {
        let title = match status {
            StatusCode::NOT_FOUND => "Not found",
            StatusCode::SERVICE_UNAVAILABLE => "Not ready yet",
            _ if typed.is_some() => "That was not recorded",
            _ => "That did not work",
        };
        let page = ErrorPage { layout: self.layout(title), why: capitalised(&why), typed: typed.map(str::to_owned) };
        (status, html(&page)).into_response()
    }

    pub fn published(&self) -> Result<Arc<Published>, HttpError> {
        self.state.published()
    }

    /// Whoever is signed in, or else the name that they last gave.
    pub fn person(&self) -> Option<&str> {
        match &self.visitor {
            Visitor::SignedIn(name) => Some(name),
            Visitor::Unnamed | Visitor::Reader => self.remembered_name.as_deref(),
        }
    }

    pub fn may_act(&self) -> bool {
        self.visitor != Visitor::Reader
    }

    /// What to offer in a form's field for a name. `None` if a proxy has named the person.
    pub fn name_to_offer(&self) -> Option<&str> {
        (self.visitor == Visitor::Unnamed).then(|| self.person().unwrap_or_default())
    }

    pub fn layout(&self, title: &str) -> Layout {
        let published = self.published().ok();
        let usage = published.as_ref().and_then(|published| published.snapshot.data_windows().next());
        Layout {
            title: format::one_line(title, 120),
            root: self.root.clone(),
            section: self.section.clone(),
            search: self.parameters.get("q").filter(|_| self.section == "consumers").unwrap_or_default().to_owned(),
            kept: self.parameters.without(&["q"]).filter(|_| self.section == "consumers").cloned().collect(),
            person: self.person().filter(|_| matches!(self.visitor, Visitor::SignedIn(_))).map(str::to_owned),
            is_invented: published.as_ref().is_some_and(|published| published.data == Data::Invented),
            settled: usage.map(|usage| format::date(usage.settled)),
            banners: self.banners(published.as_deref()),
        }
    }

    /// Whatever makes the figures doubtful is on every page. The overview also has what is only worth knowing.
    fn banners(&self, published: Option<&Published>) -> Vec<Banner> {
        let banner = |tone, title: &str, text: &str| Banner { tone, title: title.to_owned(), text: capitalised(text) };
        let mut banners = Vec::new();
        for (name, job) in &self.state.health().jobs {
            banners.extend(
                job.last_error.iter().map(|error| banner(Tone::Bad, &format!("The last {name} failed."), error)),
            );
        }
        for (stage, error) in self.state.standing_errors() {
            let has_old_roster = published
                .iter()
                .flat_map(|published| &published.snapshot.notices)
                .any(|notice| matches!(notice, Notice::Warning(Warning::BadRoster(_))));
            let title = match stage {
                Stage::Config => "The new config cannot be used.",
                _ if has_old_roster => "The last good roster is shown, and no alert is raised until it is mended.",
                _ => "The figures are not up to date.",
            };
            banners.push(banner(Tone::Bad, title, &error));
        }
        banners.extend(self.saved(published));
        let is_overview = self.section.is_empty();
        if is_overview || self.section == "status" {
            match self.state.store.journal().and_then(|journal| outbox::backlog(&journal)) {
                Ok(backlog) => banners.extend(
                    backlog.iter().map(|waiting| banner(Tone::Warn, "Messages are waiting.", &waiting.description)),
                ),
                Err(error) => banners.push(banner(Tone::Bad, "The store cannot be used.", &error.to_string())),
            }
        }
        for notice in published.iter().flat_map(|published| &published.snapshot.notices) {
            // A bad roster has its banner already, and the overview of an empty site leads through the set-up.
            let is_empty = published.is_some_and(|published| published.snapshot.data_windows().next().is_none());
            if matches!(notice, Notice::Warning(Warning::BadRoster(_)))
                || (is_empty && matches!(notice, Notice::Warning(Warning::NoData(_))))
            {
                continue;
            } else if notice.is_warning() {
                banners.push(banner(Tone::Warn, "Warning.", &notice.to_string()));
            } else if is_overview {
                banners.push(banner(Tone::Plain, "Note.", &notice.to_string()));
            }
        }
        // One fault, such as a locked store, may stop several jobs.
        banners.into_iter().unique_by(|banner| banner.text.clone()).collect()
    }

    /// Confirms the form that led here.
    fn saved(&self, published: Option<&Published>) -> Option<Banner> {
        let about = self
            .parameters
            .get("about")
            .zip(published)
            .and_then(|(id, published)| published.snapshot.consumers.by_id(id));
        let name = about.map_or("them".to_owned(), |consumer| format::one_line(&consumer.name, 120));
        let (tone, text) = match self.parameters.get("saved")? {
            "now" => (Tone::Good, "The change is in the timeline, where it can be undone.".to_owned()),
            "restated" => {
                (Tone::Good, "The months are restated. Each change is in the customer’s timeline.".to_owned())
            }
            "late" => (Tone::Plain, "The daemon is busy, so this page may not show the change yet.".to_owned()),
            "note" => (Tone::Good, format!("The note on {name} is recorded.")),
            "snooze" => (Tone::Good, format!("Alerts about {name} are snoozed.")),
            "unsnooze" => (Tone::Good, format!("The snooze of {name} has ended.")),
            "withdrawn" => {
                (Tone::Good, "The note is withdrawn. It stays in the timeline, and has no effect.".to_owned())
            }
            "moved" => (Tone::Good, format!("The note is now on {name}.")),
            "several" => (Tone::Good, "Each change is in the customer’s timeline.".to_owned()),
            _ => return None,
        };
        Some(Banner { tone, title: "Saved.".to_owned(), text })
    }

    pub fn consumer_address(&self, consumer: &str) -> String {
        format!("{}{}", self.root, consumer_path(consumer))
    }

    /// The list of consumers under one filter.
    pub fn consumers_address(&self, filter: &str, value: &str) -> String {
        format!("{}{}", self.root, list_address(&[(filter, value)]))
    }

    /// A figure that leads to the consumers behind it.
    pub fn count_cell(&self, figure: u64, filters: &[(&str, &str)], total: Total) -> GridCell {
        GridCell::count(figure).leading_to(Some(&self.root), &list_path(filters, total))
    }

    pub fn consumer_cell(&self, consumer: &Consumer) -> GridCell {
        GridCell::link(&consumer.name, consumer.owner().unwrap_or_default(), self.consumer_address(&consumer.id))
    }

    pub fn product_cell(&self, product: &str, detail: &str) -> GridCell {
        GridCell::link(product, detail, self.product_address(product))
    }

    pub fn product_address(&self, product: &str) -> String {
        format!("{}{}", self.root, product_path(product))
    }

    pub fn object_cell(&self, product: &str, object: &str) -> GridCell {
        GridCell::link(object, product, format!("{}{}", self.root, object_path(product, object)))
    }
}

/// It lasts a year, and proves nothing.
pub(super) fn remembered(name: &'static str, value: &str) -> Cookie<'static> {
    Cookie::build((name, value.to_owned()))
        .path("/")
        .max_age(time::Duration::days(365))
        .http_only(true)
        .same_site(SameSite::Lax)
        .build()
}

pub(super) fn html(page: &impl Template) -> Result<Html<String>, HttpError> {
    Ok(Html(page.render().map_err(Error::from)?))
}
