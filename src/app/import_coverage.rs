//! Which days an import's files vouch for.
//!
//! A covered day without rows is a silent one, and under `--replace` it erases what is stored. So the
//! days between the rows count only where the rows are plausibly one export.

use chrono::NaiveDate;
use itertools::Itertools;

use crate::domain::{Coverage, View, Window, shifted};
use crate::source::files::{ImportOptions, ViewTotals};
use crate::support::error::{Error, Result};

/// So many days without a row need `--assume-quiet`, at the end of the files or over stored rows.
const QUIET_DAYS: u64 = 7;
/// Rows on at most this many days, at either end of the files, are strays if they lie far from the rest.
const STRAY_DAYS: usize = 3;
/// Far enough for that. It is longer than a quarterly user's wait.
const STRAY_DISTANCE: u64 = 120;

#[derive(Debug, Default, PartialEq, Eq)]
pub(super) struct Covered {
    pub days: Coverage,
    /// Each covers only itself, and never replaces a stored day that holds more.
    pub strays: Vec<NaiveDate>,
    /// Stretches without a row in the files and with rows in the store, which `--replace` leaves alone.
    pub spared: Vec<Window>,
    /// Stretches between two files, where another file seems to be missing.
    pub skipped: Vec<Window>,
}

/// `stored` are the days with rows in the store.
pub(super) fn covered(
    view: View,
    ViewTotals { days: row_days, file_spans, .. }: &ViewTotals,
    stored: &Coverage,
    options: &ImportOptions,
    real_today: NaiveDate,
) -> Result<Covered> {
    let all = row_days.range(..=options.today).copied().collect_vec();
    let would_erase =
        |gap: Window| options.replace && !options.assume_quiet && gap.len() > QUIET_DAYS && stored.read_in(gap) > 0;
    let is_far = |gap: Window| (gap.len() > STRAY_DISTANCE && !view.is_log()) || would_erase(gap);
    let main = without_strays(&all, is_far);
    let (Some(&first), Some(&newest)) = (main.first(), main.last()) else { return Ok(Covered::default()) };

    // A later row shows that the export goes on past today, unless its date cannot be right.
    let next = row_days.range(shifted(options.today, 1)..).next();
    let goes_on = next.is_some_and(|&next| next <= real_today && between(newest, next).len() <= STRAY_DISTANCE);
    let span = Window::new(first, last_day(view, newest, goes_on, options)?.min(real_today.max(newest)));
    // A month without an event is normal. One without a file of charges would pass for a month without revenue.
    let may_be_quiet = options.assume_quiet || (view.is_log() && view != View::Revenue);
    let skipped = if may_be_quiet { Vec::new() } else { between_files(view, main, file_spans) };
    let spared =
        main.array_windows().map(|&[one, next]| between(one, next)).filter(|gap| would_erase(*gap)).collect_vec();
    Ok(Covered {
        days: spared.iter().chain(&skipped).copied().collect::<Coverage>().gaps_in(span),
        strays: all.iter().copied().filter(|day| !span.contains(*day)).collect(),
        spared,
        skipped,
    })
}

/// The gaps of a week or more that lie in no file, and are longer than any that does.
fn between_files(view: View, days: &[NaiveDate], file_spans: &[Window]) -> Vec<Window> {
    let gaps = days.array_windows().map(|&[one, next]| between(one, next));
    let (within, outside): (Vec<_>, Vec<_>) =
        gaps.partition(|gap| file_spans.iter().any(|span| span.clip(*gap) == *gap));
    // A monthly charge may be the only row in its month.
    let ordinary = if view == View::Revenue { 31 } else { QUIET_DAYS - 1 };
    let longest = within.iter().map(|gap| gap.len()).fold(ordinary, u64::max);
    outside.into_iter().filter(|gap| gap.len() > longest).collect()
}

/// Strays are fewer than the days that they stray from, so a file of two far-apart days has none.
fn without_strays(days: &[NaiveDate], is_far: impl Fn(Window) -> bool) -> &[NaiveDate] {
    let most = STRAY_DAYS.min(days.len().saturating_sub(1) / 2);
    let is_cut = |index: usize| is_far(between(days[index - 1], days[index]));
    let leading = (1..=most).rev().find(|&count| is_cut(count)).unwrap_or(0);
    let trailing = (1..=most).rev().find(|&count| is_cut(days.len() - count)).unwrap_or(0);
    &days[leading..days.len() - trailing]
}

fn between(one: NaiveDate, next: NaiveDate) -> Window {
    Window::new(shifted(one, 1), shifted(next, -1))
}

fn last_day(view: View, newest: NaiveDate, goes_on: bool, options: &ImportOptions) -> Result<NaiveDate> {
    let silence = Window::new(shifted(newest, 1), options.today).len();
    // A monthly charge may be the only row in its month.
    if view == View::Revenue && options.through_today && (silence <= 31 || goes_on || options.assume_quiet) {
        return Ok(options.today);
    }
    // Days without an install are ordinary, and prove nothing about the export.
    if !options.through_today || view.is_log() || view == View::Consumption {
        Ok(newest)
    } else if silence <= QUIET_DAYS || goes_on || options.assume_quiet {
        Ok(options.today)
    } else {
        Err(Error::usage(format!("--as-of {} is {silence} days after the newest row of {view}, {newest}", options.today)).hint(
            "if the export is complete and those days were truly silent, pass --assume-quiet; otherwise import without --as-of",
        ))
    }
}
