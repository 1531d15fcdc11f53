//! All that is known of one consumer today, overall and with each product.

use std::cmp::Reverse;
use std::ops::Deref;

use chrono::NaiveDate;
use itertools::Itertools;

use crate::analysis::context::segments::ProductAccess;
use crate::analysis::context::tally::Tally;
use crate::analysis::signals::ranking::NearRenewal;
use crate::analysis::signals::signal::Signal;
use crate::analysis::usage::accounts::AccountUse;
use crate::analysis::usage::apps::AppInstall;
use crate::analysis::usage::comparison::Change;
use crate::analysis::usage::history::RECENT_WEEKS;
use crate::analysis::usage::population::StatusDetail;
use crate::domain::{Access, Segment, SignalKind, Status, Window};
use crate::roster::{Contract, Customer};

#[derive(Clone, Debug)]
pub struct Consumer {
    /// The roster's `CUSTOMER_ID`, else the account.
    pub id: String,
    pub name: String,
    /// The newest `ORGANIZATION.ACCOUNT_NAME`.
    pub account_name: Option<String>,
    /// In the order of their ids, with those of the roster that were never seen.
    pub accounts: Vec<AccountUse>,
    pub regions: Vec<String>,
    /// With several providers, those that they have queried or installed from.
    pub providers: Vec<String>,
    pub segment: Segment,
    /// Whether they are a prospect who has had only free products and trials. Figures of use count those apart.
    pub is_free_user: bool,
    pub is_on_roster: bool,
    /// What the roster says of them. Without that, it has at most an owner, and a renewal date from the change log.
    pub customer: Customer,
    /// Those in force today. One for a product that no listing is called covers all.
    pub contracts: Vec<Contract>,
    /// The settled days of their running contract year, or the last 365 if that has only begun or is not known.
    pub contract_year: Window,
    pub apps: Vec<AppInstall>,
    /// Snowflake's charges in the last twelve months, at a yearly rate.
    pub annual_charges: Option<f64>,
    /// The days from the first that was read to the last that all of their providers have.
    pub history: Window,
    pub overall: Use,
    /// Their use of paid products, if they have others too.
    pub paid: Option<Box<Use>>,
    /// In the order of their names.
    pub products: Vec<Use>,
    /// Their active days in each recent week, oldest first.
    pub recent_weeks: [u8; RECENT_WEEKS],
    /// The open ones, each with its priority, in that order.
    pub(super) signals: Vec<(u64, Signal)>,
}

/// A consumer's use of one product, or of all.
#[derive(Clone, Debug)]
pub struct Use {
    pub product: Option<String>,
    /// That of the product.
    pub access: Option<ProductAccess>,
    pub detail: StatusDetail,

    /// It may be a provisional day.
    pub last_seen: Option<NaiveDate>,
    pub week: Change,
    pub four_weeks: Change,
    /// In the consumer's contract year.
    pub year: Tally,
    /// `None` without any query, or if a day of the last eight weeks was never read.
    pub trend: Option<Trend>,
    pub caveat: Option<Caveat>,
    /// As the funnel counts it.
    pub is_habitual: bool,
    /// Among the delivery checks' findings, the index of the gravest that keeps this data from them.
    pub fault: Option<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Trend {
    New,
    Rising,
    Steady,
    Falling,
}

/// Why a status may not be the whole truth.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Caveat {
    /// They may use this provider, which has never been read.
    UnreadProvider(String),
    /// One of their providers has not been read since this day.
    AsOf(NaiveDate),
    /// Their use of a provider that the config no longer lists is left out.
    RetiredProvider,
}

/// An open signal, with its consumer and its place in the order of calls.
#[derive(Clone, Copy, Debug)]
pub struct OpenSignal<'a> {
    pub priority: u64,
    pub signal: &'a Signal,
    pub consumer: &'a Consumer,
}

impl Deref for OpenSignal<'_> {
    type Target = Signal;

    fn deref(&self) -> &Signal {
        self.signal
    }
}

impl<'a> OpenSignal<'a> {
    /// The use that it is about.
    pub fn usage(self) -> Option<&'a Use> {
        self.consumer.uses().find(|usage| usage.product == self.subject.product)
    }

    /// The index of the delivery check's finding that may be its cause.
    pub fn fault(self) -> Option<usize> {
        self.usage()?.fault.filter(|_| self.kind.may_be_our_fault())
    }
}

impl Use {
    pub fn status(&self) -> Status {
        self.detail.status
    }

    /// Days that were read after the last query, up to the settled day.
    pub fn silent_days(&self) -> Option<u64> {
        self.detail.assessment.map(|assessment| assessment.silent_days)
    }

    pub fn dormant_since(&self) -> Option<NaiveDate> {
        self.detail.assessment?.dormant_since().filter(|_| self.status() == Status::Dormant)
    }

    pub fn is_paid(&self) -> bool {
        self.access.is_some_and(|own| own.access == Access::Paid)
    }

    pub fn uninstalled_on(&self) -> Option<NaiveDate> {
        self.detail.since.filter(|_| self.status() == Status::Uninstalled)
    }
}

impl Consumer {
    /// By how much they have used the listings in the last eight weeks.
    pub fn busiest_first<'a>(consumers: impl IntoIterator<Item = &'a Self>) -> Vec<&'a Self> {
        let use_of = |Change { now, before, .. }| Reverse((now.days + before.days, now.queries));
        consumers.into_iter().sorted_by_key(|consumer| use_of(consumer.overall.four_weeks)).collect()
    }

    pub fn status(&self) -> Status {
        self.overall.status()
    }

    /// The use on which their risks are judged.
    pub fn judged(&self) -> &Use {
        self.paid.as_deref().unwrap_or(&self.overall)
    }

    /// Whether they are a current customer of whom no account is known, so that nothing can be said of their use.
    pub fn is_unlinked(&self) -> bool {
        self.is_on_roster && self.customer.is_active && !self.customer.has_account
    }

    pub fn owner(&self) -> Option<&str> {
        self.customer.owner.as_deref()
    }

    pub fn annual_value(&self) -> Option<f64> {
        self.customer.annual_value()
    }

    /// That of the contracts which cover a product, or all of it.
    pub fn value_of(&self, product: Option<&str>) -> Option<f64> {
        self.value_covering(|own| product.is_none_or(|product| product == own))
    }

    /// That of the contracts which cover what their open risks are about.
    pub fn value_at_risk(&self) -> Option<f64> {
        let risks = self.signals().filter(|signal| signal.is_risk());
        self.value_covering(|own| risks.clone().any(|risk| risk.product().is_none_or(|product| product == own)))
    }

    fn value_covering(&self, is_meant: impl Fn(&str) -> bool) -> Option<f64> {
        let others = self.contracts.iter().filter(|one| one.product.as_deref().is_some_and(|own| !is_meant(own)));
        let others: u64 = others.map(|contract| contract.annual_cents).sum();
        Some(self.customer.annual_cents?.saturating_sub(others) as f64 / 100.0)
    }

    pub fn near_renewal(&self, today: NaiveDate) -> Option<NearRenewal> {
        NearRenewal::of(self.customer.renewal, today)
    }

    /// Their use of all products, and then of each.
    pub fn uses(&self) -> impl Iterator<Item = &Use> {
        [&self.overall].into_iter().chain(&self.products)
    }

    /// By priority.
    pub fn signals(&self) -> impl Iterator<Item = OpenSignal<'_>> + Clone {
        self.signals.iter().map(|(priority, signal)| OpenSignal { priority: *priority, signal, consumer: self })
    }

    pub fn is_at_risk(&self) -> bool {
        self.signals().any(|signal| signal.is_risk())
    }

    /// The signal that says that this use has gone on under another account.
    pub fn moved(&self, usage: &Use) -> Option<OpenSignal<'_>> {
        self.signals().find(|signal| signal.kind == SignalKind::Moved && usage.product.is_none())
    }

    /// The gravest open risk that bears on one of their uses. A product has its own status, whatever theirs is.
    pub fn risk(&self, usage: &Use) -> Option<OpenSignal<'_>> {
        let bears_on_it = |signal: &OpenSignal<'_>| match (&usage.product, &signal.subject.product) {
            (None, _) => true,
            (Some(_), None) => !signal.kind.is_status() && (self.paid.is_none() || usage.is_paid()),
            (Some(own), Some(about)) => own == about,
        };
        self.signals().filter(|signal| signal.is_risk() && bears_on_it(signal)).min_by_key(|signal| signal.kind)
    }

    /// The risk that must be shown beside the status, as that alone would read as all being well.
    pub fn hidden_risk(&self, usage: &Use) -> Option<SignalKind> {
        let reads_as_well = matches!(usage.status(), Status::Active | Status::Onboarding);
        self.risk(usage).filter(|_| reads_as_well).map(|signal| signal.kind)
    }

    /// Whether the evidence for a signal is part of why they have their status.
    pub fn is_explained_by(&self, signal: OpenSignal<'_>) -> bool {
        let leading =
            self.moved(&self.overall).or(self.risk(&self.overall).filter(|_| self.status() == Status::Active));
        signal.kind.is_status() || leading.is_some_and(|leading| leading.priority == signal.priority)
    }

    /// The share of similar past silences that lasted 120 days, unless this one is explained.
    pub fn chance_gone(&self, usage: &Use) -> Option<f64> {
        let is_explained =
            matches!(usage.status(), Status::Offboarded | Status::Uninstalled) || self.moved(usage).is_some();
        usage.detail.assessment?.chance_gone().filter(|_| !is_explained)
    }
}
