//! Who may see the pages, which name customers, and who may act on them.
//!
//! A request gets in by a sign-in proxy, the secret, the read token or loopback. One that changes something must also
//! come from our own pages, which the browser's headers tell without any token.

use std::net::{IpAddr, SocketAddr};
use std::sync::Arc;

use axum::extract::{ConnectInfo, Request, State};
use axum::http::uri::Authority;
use axum::http::{HeaderMap, StatusCode, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use axum_extra::headers::authorization::{Basic, Bearer};
use axum_extra::headers::{Authorization, HeaderMapExt};
use secrecy::{ExposeSecret, SecretString};
use subtle::ConstantTimeEq;
use url::Url;

use super::error::HttpError;
use super::state::ServerState;
use crate::config::{ServerAccess, WayIn};
use crate::support::format;

/// Who sent a request.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Visitor {
    /// A trusted proxy gave this name.
    SignedIn(String),
    /// A person who may act under a name of their choosing.
    Unnamed,
    /// A program with a bearer token.
    Reader,
}

pub(super) async fn guard(
    State(state): State<Arc<ServerState>>,
    ConnectInfo(peer): ConnectInfo<SocketAddr>,
    mut request: Request,
    next: Next,
) -> Response {
    let access = state.access();
    let headers = request.headers();
    let visitor = match identify(&access, peer.ip().to_canonical(), headers) {
        Ok(visitor) => visitor,
        Err(error) if error.0 == StatusCode::UNAUTHORIZED => {
            return ([(header::WWW_AUTHENTICATE, r#"Basic realm="sharepulse", charset="UTF-8""#)], error)
                .into_response();
        }
        Err(error) => return error.into_response(),
    };
    match request.method().is_safe() {
        false if visitor == Visitor::Reader => forbidden("a bearer token can only read").into_response(),
        false if !is_from_our_pages(headers, access.public_url.as_ref()) => {
            forbidden("this form was sent from another site").into_response()
        }
        _ => {
            request.extensions_mut().insert(visitor);
            next.run(request).await
        }
    }
}

fn forbidden(why: &str) -> HttpError {
    HttpError(StatusCode::FORBIDDEN, why.to_owned())
}

fn identify(access: &ServerAccess, peer: IpAddr, headers: &HeaderMap) -> Result<Visitor, HttpError> {
    // Prometheus sends a bearer token, and a browser sends a password.
    let bearer = headers.typed_get::<Authorization<Bearer>>();
    let basic = headers.typed_get::<Authorization<Basic>>();
    let given = bearer.as_ref().map(|bearer| bearer.token()).or(basic.as_ref().map(|basic| basic.password()));
    let is = |secret: &SecretString| {
        given.is_some_and(|given| given.as_bytes().ct_eq(secret.expose_secret().as_bytes()).into())
    };
    let is_bearer = bearer.is_some();
    let has_secret = matches!(&access.way_in, WayIn::Secret(secret) if is(secret));
    if access.read_token.as_ref().is_some_and(is) || (has_secret && is_bearer) {
        return Ok(Visitor::Reader);
    }
    // A web page elsewhere could point its own name at 127.0.0.1, and reach us through a browser with any header.
    let names_us = has_secret
        || !peer.is_loopback()
        || names_loopback(headers)
        || names_public_host(headers, access.public_url.as_ref());
    if let Some(name) = signed_in(access, peer, headers)?.filter(|_| names_us) {
        return Ok(Visitor::SignedIn(name));
    }
    match &access.way_in {
        WayIn::Secret(_) if !has_secret => Err(HttpError(
            StatusCode::UNAUTHORIZED,
            "send the secret as a bearer token, or as the password of any user".to_owned(),
        )),
        WayIn::Loopback if !names_loopback(headers) => Err(forbidden(
            "use localhost or 127.0.0.1; behind a proxy, set server.public_url and server.identity_header, or server.secret_file",
        )),
        WayIn::ProxyOnly => Err(forbidden("come through the sign-in proxy")),
        _ if is_bearer => Ok(Visitor::Reader),
        _ => Ok(Visitor::Unnamed),
    }
}

/// The name that a trusted proxy gives. From any other peer, the header means nothing.
fn signed_in(access: &ServerAccess, peer: IpAddr, headers: &HeaderMap) -> Result<Option<String>, HttpError> {
    let Some(proxy) = access.proxy.as_ref().filter(|proxy| proxy.peers.iter().any(|trusted| trusted.contains(&peer)))
    else {
        return Ok(None);
    };
    match headers.get_all(&proxy.header).iter().collect::<Vec<_>>()[..] {
        [] => Ok(None),
        [name] => Ok(Some(format::one_line(String::from_utf8_lossy(name.as_bytes()).trim(), 254))
            .filter(|name| !name.is_empty())),
        // The proxy has added its own to one that the client sent.
        _ => Err(HttpError(StatusCode::BAD_REQUEST, format!("the header {} came twice", proxy.header))),
    }
}

fn host(headers: &HeaderMap) -> Option<Authority> {
    Authority::try_from(headers.get(header::HOST)?.as_bytes()).ok()
}

fn names_loopback(headers: &HeaderMap) -> bool {
    !headers.contains_key(header::HOST)
        || host(headers).is_some_and(|authority| {
            let host = authority.host().trim_matches(['[', ']']);
            host.eq_ignore_ascii_case("localhost") || host.parse::<IpAddr>().is_ok_and(|address| address.is_loopback())
        })
}

fn names_public_host(headers: &HeaderMap, public_url: Option<&Url>) -> bool {
    host(headers)
        .zip(public_url.and_then(Url::host_str))
        .is_some_and(|(named, public)| named.host().eq_ignore_ascii_case(public))
}

/// A request with neither header is from no browser, so nobody can have been tricked into it.
fn is_from_our_pages(headers: &HeaderMap, public_url: Option<&Url>) -> bool {
    if let Some(site) = headers.get("sec-fetch-site") {
        return site == "same-origin" || site == "none";
    }
    let Some(origin) = headers.get(header::ORIGIN) else { return true };
    let origin = origin.to_str().unwrap_or_default();
    let authority = origin.split_once("://").and_then(|(_, authority)| authority.parse::<Authority>().ok());
    (authority.is_some() && authority == host(headers))
        || public_url.is_some_and(|url| url.origin().ascii_serialization() == origin)
}
