//! Sends notifications by mail and by webhook. `alerts` decides what is news, `present::message` words it, and [`Routes`] says who gets it.
//!
//! Each way of sending is a [`Channel`] in a file of its own. All of them report a failure as a
//! [`SendProblem`](crate::domain::SendProblem), so that one policy decides what waits and what is dropped.

mod channel;
mod envelope;
mod excerpt;
mod json;
mod mail;
mod oauth;
mod readdress;
mod routes;
mod sender;
mod slack;
mod smtp;
mod teams;
mod webhook;

pub(crate) use channel::SendFailure;
pub(crate) use envelope::{Envelope, Recipient};
pub(crate) use readdress::readdress;
pub(crate) use routes::Routes;
pub(crate) use sender::Sender;
