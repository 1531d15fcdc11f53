//! `lead` and `requested`: those who may be ready to buy.

use itertools::Itertools;

use super::evidence::{Evidence, Lead, Request};
use super::purchases::{arrived, was_only_tried};
use super::signal::{Detected, JudgedDay, OPEN_DAYS, ProductUse, Subject};
use crate::analysis::usage::history::UsageHistory;
use crate::analysis::usage::installs::{Event, EventKind};
use crate::domain::{Access, Period, Window, shifted};

/// Regular use has so many active days in the 28, in so many of their four weeks.
const FEWEST_DAYS: usize = 6;
const FEWEST_WEEKS: usize = 3;
/// Use that follows a longer pause than this is a new spell of it.
const PAUSE_DAYS: i64 = 28;

/// The queries in the 28 days of each prospect who has ever queried, ascending.
pub(super) struct ProspectQueries(Vec<u64>);

impl ProspectQueries {
    pub fn of<'a>(prospects: impl Iterator<Item = &'a UsageHistory>, day: JudgedDay<'_>) -> Self {
        let seen = prospects.filter(|history| history.days.first().is_some_and(|first| *first <= day.visible));
        Self(seen.map(|history| history.queries_in(Period::FourWeeks.ending(day.settled))).sorted_unstable().collect())
    }

    /// `history` is of all of one prospect's use, and `used` of each product.
    pub fn lead(
        &self,
        subject: impl FnOnce() -> Subject,
        history: &UsageHistory,
        used: &[ProductUse<'_>],
        day: JudgedDay<'_>,
    ) -> Option<Detected> {
        let days = Period::FourWeeks.ending(day.settled);
        let active = history.within(days).map(|(day, _)| day).collect_vec();
        let weeks = active.iter().map(|day| (days.last - *day).num_days() / 7).dedup().count();
        if active.len() < FEWEST_DAYS || weeks < FEWEST_WEEKS {
            return None;
        }
        let queries = history.queries_in(days);
        let fewer = self.0.partition_point(|other| *other < queries);
        let more = self.0.len() - self.0.partition_point(|other| *other <= queries);
        let in_use = used.iter().filter(|product| product.is_in_use() && product.history.queries_in(days) > 0);
        let products = in_use.sorted_by_key(|product| std::cmp::Reverse(product.history.queries_in(days)));
        let products = products.map(|product| product.name.to_owned()).collect_vec();
        if products.is_empty() || (more > 0 && 2 * fewer < self.0.len() - 1) {
            return None;
        }
        let earlier = &history.days[..history.days.partition_point(|day| *day <= active[0])];
        let since = earlier.chunk_by(|day, next| (*next - *day).num_days() <= PAUSE_DAYS).next_back()?[0];
        let lead = Lead { products, queries, active_days: active.len(), place: more + 1, prospects: self.0.len() };
        Some(Detected::open(subject(), since, Evidence::Lead(lead)))
    }
}

/// Snowflake records no answer to a request, so it stands until they have this product in full, or start on a paid one.
pub(super) fn request(
    product: &ProductUse<'_>,
    all: &[ProductUse<'_>],
    is_prospect: bool,
    day: JudgedDay<'_>,
) -> Option<Detected> {
    let on = arrived(product, day).iter().rfind(|event| event.kind == EventKind::Request)?.day;
    let has_no_contract = || !arrived(product, day).iter().any(|event| matches!(event.kind, EventKind::Contract(_)));
    let pays = || all.iter().any(|other| other.is_paid() && other.is_in_use());
    let is_trying = was_only_tried(product, day) || (product.access == Access::Trial && has_no_contract() && !pays());

    let grants = |event: &Event| {
        event.day >= on
            && matches!(
                event.kind,
                EventKind::Get | EventKind::Purchase | EventKind::LoggedPurchase | EventKind::Contract(_)
            )
    };
    let was_granted = all.iter().filter(|other| other.is_paid() || other.name == product.name).any(|other| {
        let has_started = other.history.days.first().is_some_and(|first| Window::new(on, day.visible).contains(*first));
        arrived(other, day).iter().any(grants) || (has_started && other.is_paid() && !was_only_tried(other, day))
    });
    ((is_prospect || is_trying) && !was_granted && day.today <= shifted(on, OPEN_DAYS)).then(|| {
        let so_far = Window::through(day.visible);
        let request = Request {
            on,
            queries: product.history.queries_in(so_far),
            active_days: product.history.within(so_far).count(),
        };
        Detected::open(product.subject(), on, Evidence::Requested(request))
    })
}
