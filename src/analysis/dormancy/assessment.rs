//! Judges one consumer, or one consumer's use of one product.

use chrono::NaiveDate;

use super::calendar::Calendar;
use super::decline::{self, Decline};
use super::evidence::{Odds, SilenceEvidence};
use super::limit::{Limit, LimitSource, LimitedSilence};
use super::rhythm::{Rhythm, SHORTEST_LIMIT};
use super::silence::Silence;
use crate::domain::{Status, Window, shifted};

/// What a run of queries shows.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct DormancyAssessment {
    pub last_seen: NaiveDate,
    pub silent_days: u64,
    /// The day on which the silence became unusual, or will.
    pub due_on: Option<NaiveDate>,
    pub is_dormant: bool,
    pub decline: Option<Decline>,
    /// Whether half of a short limit has passed, so that a stop already shows.
    pub(crate) is_overdue: bool,
    /// The day on which they became dormant, or broke their own rhythm if that came first. Many who stop together
    /// need none of the patience that one consumer gets.
    pub(crate) stopped_on: Option<NaiveDate>,
    pub rhythm: Rhythm,
    pub limit: Limit,
    pub odds: Option<Odds>,
    pub settled: NaiveDate,
    /// Days of the silence that were never read, and so do not count.
    pub unread_days: u64,
}

impl DormancyAssessment {
    /// `silence` is the one that follows `days`, which are ascending.
    pub(super) fn of(
        days: &[NaiveDate],
        silence: &LimitedSilence,
        evidence: &SilenceEvidence,
        calendar: &Calendar,
        settled: NaiveDate,
    ) -> Self {
        let Silence { last_seen, rhythm, .. } = silence.silence;
        let limit = silence.limit(calendar, settled);
        let is_dormant = limit.due_on.is_some_and(|day| day <= settled);

        let silent = Window::new(shifted(last_seen, 1), settled);
        let (silent_days, missed) = (calendar.coverage().read_in(silent), calendar.count(rhythm.rest, silent));
        let has_broken_rhythm = missed >= rhythm.limit && limit.source != LimitSource::Configured;
        let broke_rhythm_on =
            has_broken_rhythm.then(|| calendar.reaches(rhythm.rest, last_seen, rhythm.limit, settled)).flatten();
        Self {
            last_seen,
            silent_days,
            due_on: limit.due_on,
            is_dormant,
            decline: decline::of_days(days, rhythm.rest, calendar, settled),
            is_overdue: is_dormant || 2 * missed > rhythm.limit,
            stopped_on: limit.due_on.into_iter().chain(broke_rhythm_on).min().filter(|day| *day <= settled),
            rhythm,
            limit,
            odds: evidence.odds(&silence.silence, calendar, settled),
            settled,
            unread_days: silent.len() - silent_days,
        }
    }

    pub fn status(&self) -> Status {
        match (self.is_dormant, self.decline) {
            (true, _) => Status::Dormant,
            (false, Some(_)) => Status::Declining,
            (false, None) => Status::Active,
        }
    }

    /// Whether they queried on nearly every day that counts for them.
    pub(crate) fn is_daily(&self) -> bool {
        self.rhythm.limit <= SHORTEST_LIMIT
    }

    pub fn dormant_since(&self) -> Option<NaiveDate> {
        self.due_on.filter(|_| self.is_dormant)
    }

    /// The share of the provider's past silences, of this kind and at least this long, that went on for 120 days.
    /// Nothing before the fifth silent day, from the 120th, or with fewer than 10 such silences.
    pub fn chance_gone(&self) -> Option<f64> {
        self.odds.map(Odds::chance_gone)
    }
}

#[cfg(test)]
mod tests {
    use chrono::{Datelike, Weekday};

    use super::*;
    use crate::analysis::dormancy::limit::LimitPolicy;
    use crate::config::Patience;
    use crate::domain::Coverage;
    use crate::present::status::{assessment_in_words, rhythm};

    /// By the built-in prior alone, as no other consumer is known.
    fn judge(days: &[NaiveDate], calendar: &Calendar, settled: NaiveDate) -> DormancyAssessment {
        let (policy, evidence) = (LimitPolicy::Learnt(Patience::default()), SilenceEvidence::default());
        let silence = LimitedSilence::of(Silence::after(days, calendar), policy, &evidence);
        DormancyAssessment::of(days, &silence, &evidence, calendar, settled)
    }

    fn day(text: &str) -> NaiveDate {
        text.parse().unwrap()
    }

    fn days(first: &str, last: &str, keep: impl Fn(&NaiveDate) -> bool) -> Vec<NaiveDate> {
        Window::new(day(first), day(last)).days().filter(keep).collect()
    }

    fn assessment(days: &[NaiveDate], settled: &str) -> DormancyAssessment {
        let coverage = Coverage::default().with(Window::new(day("2025-01-01"), day("2026-12-31")));
        judge(days, &Calendar::new(&coverage, &[]), day(settled))
    }

    fn is_weekday(day: &NaiveDate) -> bool {
        day.weekday().number_from_monday() <= 5
    }

    #[test]
    fn a_daily_job_is_dormant_on_its_fifth_silent_day() {
        let days = days("2025-09-01", "2026-03-01", |_| true);
        assert_eq!(assessment(&days, "2026-03-05").status(), Status::Active);
        let late = assessment(&days, "2026-03-10");
        assert_eq!(
            (late.status(), late.silent_days, late.dormant_since()),
            (Status::Dormant, 9, Some(day("2026-03-06")))
        );
        assert_eq!(
            assessment_in_words(&late),
            "Last queried on 1 Mar 2026, then silent for 9 days up to 10 Mar, the last day reported in full. \
             Usually queries every day, so a silence of 5 days is unusual."
        );
    }

    #[test]
    fn a_weekday_team_is_not_missed_over_the_year_end() {
        let days = days("2025-06-02", "2025-12-23", is_weekday);
        // 2, 5, 6, 7 and 8 January are its first five working days.
        assert_eq!(assessment(&days, "2026-01-07").status(), Status::Active);
        assert_eq!(assessment(&days, "2026-01-08").status(), Status::Dormant);
    }

    #[test]
    fn a_weekly_job_may_miss_one_run() {
        let days = days("2025-06-02", "2026-03-02", |day| day.weekday() == Weekday::Mon);
        assert_eq!(assessment(&days, "2026-03-16").status(), Status::Active);
        let late = assessment(&days, "2026-03-17");
        assert_eq!((late.status(), rhythm(late.rhythm).as_str()), (Status::Dormant, "about once a week"));
    }

    #[test]
    fn a_weekly_weekday_user_may_skip_the_year_end() {
        let days = days("2025-06-05", "2025-12-18", |day| day.weekday() == Weekday::Thu);
        assert_eq!(assessment(&days, "2026-01-08").status(), Status::Active);
    }

    #[test]
    fn regular_breaks_make_no_schedule_and_one_break_no_decline() {
        let breaks = days("2025-10-01", "2026-02-28", |day| day.month() % 2 == 1 || !(10..16).contains(&day.day()));
        assert_eq!(rhythm(assessment(&breaks, "2026-03-01").rhythm), "most days");
        let first_third = days("2025-06-01", "2026-02-28", |day| day.day() <= 10);
        assert_eq!(rhythm(assessment(&first_third, "2026-03-01").rhythm), "about once a month");
        let back = days("2025-10-01", "2026-03-21", |day| day.month() != 3 || !(2..19).contains(&day.day()));
        assert_eq!(assessment(&back, "2026-03-19").status(), Status::Active);
    }

    #[test]
    fn monthly_and_quarterly_users_are_active_between_their_visits() {
        let monthly = days("2025-01-01", "2026-02-02", |day| day.day() <= 2);
        assert_eq!(assessment(&monthly, "2026-03-10").status(), Status::Active);
        assert_eq!(assessment(&monthly, "2026-03-20").status(), Status::Dormant);
        let quarterly = days("2025-01-01", "2026-01-01", |day| day.day() == 1 && day.month() % 3 == 1);
        assert_eq!(assessment(&quarterly, "2026-04-05").status(), Status::Active);
        assert_eq!(assessment(&quarterly, "2026-04-11").status(), Status::Dormant);
    }

    #[test]
    fn days_that_were_never_read_are_not_silence() {
        let days = days("2025-09-01", "2026-01-31", |_| true);
        let read =
            [Window::new(day("2025-09-01"), day("2026-02-01")), Window::new(day("2026-03-01"), day("2026-03-05"))];
        let assessment = judge(&days, &Calendar::new(&read.into_iter().collect(), &[]), day("2026-03-02"));
        assert_eq!((assessment.status(), assessment.silent_days), (Status::Active, 3));
        assert!(
            assessment_in_words(&assessment).ends_with("Not counted: 27 days never read."),
            "{}",
            assessment_in_words(&assessment)
        );
    }

    #[test]
    fn a_team_down_to_two_days_a_week_is_declining() {
        let busy = days("2025-09-01", "2026-02-27", is_weekday);
        let light = days("2026-02-28", "2026-03-27", |day| matches!(day.weekday(), Weekday::Tue | Weekday::Thu));
        let assessment = assessment(&[busy, light].concat(), "2026-03-27");
        assert_eq!(assessment.status(), Status::Declining);
        assert_eq!(assessment_in_words(&assessment), "Active on 8 of the last 28 days, against about 20 before.");
    }
}
