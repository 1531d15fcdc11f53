//! A request that is not served, and why.

use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};

use crate::support::error::{Error, ErrorKind, Result};

/// A status, and why in one line.
pub(super) struct HttpError(pub StatusCode, pub String);

impl HttpError {
    pub(super) fn not_found(why: &str) -> Self {
        Self(StatusCode::NOT_FOUND, why.to_owned())
    }

    /// For a failure that is tried again several times a second.
    pub(super) fn unlogged(error: Error) -> Self {
        Self(StatusCode::INTERNAL_SERVER_ERROR, error.to_string())
    }

    pub(super) fn not_ready() -> Self {
        Self(StatusCode::SERVICE_UNAVAILABLE, "there is no snapshot yet; if this lasts, the log says why".to_owned())
    }
}

impl From<Error> for HttpError {
    fn from(error: Error) -> Self {
        if error.kind() == ErrorKind::Usage {
            return Self(StatusCode::BAD_REQUEST, error.to_string());
        }
        tracing::error!("a request failed: {error}");
        Self::unlogged(error)
    }
}

impl IntoResponse for HttpError {
    fn into_response(self) -> Response {
        (self.0, format!("{}\n", self.1)).into_response()
    }
}

/// Polars and SQLite block, so they stay off the threads that answer scrapes.
pub(super) async fn blocking<T: Send + 'static>(
    work: impl FnOnce() -> Result<T> + Send + 'static,
) -> Result<T, HttpError> {
    Ok(tokio::task::spawn_blocking(work).await.map_err(Error::from)??)
}
