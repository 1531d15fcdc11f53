//! Sends notifications by mail and by webhook. What to say is decided in `alerts`, and when in `app`.
//!
//! Each way of sending is a [`Channel`] in a file of its own. All of them report a failure as a
//! [`SendProblem`](crate::domain::SendProblem), so that one policy decides what waits and what is dropped.

mod channel;
mod envelope;
mod json;
mod mail;
mod notification;
mod oauth;
mod sender;
mod slack;
mod smtp;
mod teams;
mod vocabulary;
mod webhook;

pub(crate) use channel::SendFailure;
pub(crate) use envelope::{Envelope, Recipient};
pub(crate) use notification::{Entry, Notification};
pub(crate) use sender::Sender;
pub(crate) use vocabulary::{Change, EntryField, NotificationKind};
