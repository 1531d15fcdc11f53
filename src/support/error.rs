//! The one error type: what failed, why, and what to do about it.
//!
//! An error is written for the person at the terminal. It names a file and line, a key or a view,
//! and never holds a secret.

use std::fmt;

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Whether the user or the environment caused the error. It decides the exit status: `Usage` exits with 2.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ErrorKind {
    /// The work failed.
    Failure,
    /// Snowflake says that the object does not exist, or that the role may not use it.
    Denied,
    /// A transaction was lost to a fault that may pass, and can be tried again from its start.
    Interrupted,
    /// The call or the config is wrong.
    Usage,
    /// The reader of our output left, as `head` does.
    ClosedPipe,
    /// A row holds a value that cannot be used. Other rows may be fine.
    BadData,
    /// A statement took longer than it may.
    TimedOut,
}

#[derive(Clone, Debug)]
pub struct Error {
    kind: ErrorKind,
    /// Outermost first.
    chain: Vec<String>,
    hint: Option<String>,
}

impl Error {
    pub fn new(message: impl Into<String>) -> Self {
        Self { kind: ErrorKind::Failure, chain: vec![message.into()], hint: None }
    }

    pub fn usage(message: impl Into<String>) -> Self {
        Self::new(message).as_usage()
    }

    pub fn stopped() -> Self {
        Self::new("stopped by a signal")
    }

    #[must_use]
    pub fn as_usage(self) -> Self {
        self.of_kind(ErrorKind::Usage)
    }

    #[must_use]
    pub fn of_kind(self, kind: ErrorKind) -> Self {
        Self { kind, ..self }
    }

    /// If Snowflake denied this, says which grant it needs.
    #[must_use]
    pub fn if_denied(self, hint: impl Into<String>) -> Self {
        if self.kind == ErrorKind::Denied { self.hint(hint) } else { self }
    }

    /// Adds a hint, unless a cause closer to the fault already gave one.
    #[must_use]
    pub fn hint(mut self, hint: impl Into<String>) -> Self {
        self.hint.get_or_insert_with(|| hint.into());
        self
    }

    /// Says what was being done when this happened.
    #[must_use]
    pub fn within(mut self, message: impl Into<String>) -> Self {
        self.chain.insert(0, message.into());
        self
    }

    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    pub fn advice(&self) -> Option<&str> {
        self.hint.as_deref()
    }

    /// The message and the hint, on one line.
    pub fn with_advice(&self) -> String {
        self.hint.as_ref().map_or_else(|| self.to_string(), |hint| format!("{self} (hint: {hint})"))
    }

    /// The message, then each cause and the hint on a line of its own.
    pub fn explained(&self) -> String {
        let hint = self.hint.as_ref().map(|hint| format!("\nhint: {hint}")).unwrap_or_default();
        format!("error: {}{hint}", self.chain.join("\n  caused by: "))
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.chain.join(": "))
    }
}

// `Error` is not itself a `std::error::Error`, which is what allows this conversion.
impl<E: std::error::Error + 'static> From<E> for Error {
    fn from(error: E) -> Self {
        let code = (&error as &dyn std::error::Error).downcast_ref().and_then(rusqlite::Error::sqlite_error_code);
        if code == Some(rusqlite::ErrorCode::DatabaseBusy) {
            return Self::new("the store is locked by another program").hint("try again when that has finished");
        }
        let mut chain: Vec<String> = Vec::new();
        for cause in std::iter::successors(Some(&error as &dyn std::error::Error), |cause| cause.source()) {
            let text = cause.to_string();
            if !chain.last().is_some_and(|outer| outer.contains(&text)) {
                chain.push(text);
            }
        }
        Self { kind: ErrorKind::Failure, chain, hint: None }
    }
}

pub trait Context<T> {
    /// Says what was being done, if this is an error.
    fn context<M: Into<String>>(self, message: impl FnOnce() -> M) -> Result<T>;
}

impl<T, E: Into<Error>> Context<T> for Result<T, E> {
    fn context<M: Into<String>>(self, message: impl FnOnce() -> M) -> Result<T> {
        self.map_err(|error| error.into().within(message()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn prints_causes_outermost_first_and_keeps_the_innermost_hint() {
        let error = Error::new("denied").hint("grant it").within("cannot read the view").hint("try again");
        assert_eq!(error.explained(), "error: cannot read the view\n  caused by: denied\nhint: grant it");
    }
}
