//! `[schedule]`: when the daemon collects, and when it issues its reports.

use std::time::Duration;

use chrono_tz::Tz;
use serde::Deserialize;

use super::values::Span;
use crate::domain::{Crontab, PeriodLength};

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ScheduleSettings {
    collect: Option<Crontab>,
    report: Option<Crontab>,
    /// When last month's report is mailed. It never is without this.
    pub(crate) month_report: Option<Crontab>,
    report_periods: Option<Vec<PeriodLength>>,
    timezone: Option<Zone>,
    retry_after: Option<Span>,
}

impl ScheduleSettings {
    pub fn collect(&self) -> Crontab {
        self.collect.clone().unwrap_or_else(|| built_in("0 9 * * *"))
    }

    pub fn report(&self) -> Crontab {
        self.report.clone().unwrap_or_else(|| built_in("0 10 * * MON"))
    }

    /// The periods whose report goes out at `month_report`, once they have ended.
    pub fn report_periods(&self) -> &[PeriodLength] {
        self.report_periods.as_deref().unwrap_or(&[PeriodLength::Month])
    }

    pub fn timezone(&self) -> Tz {
        self.timezone.map_or(Tz::UTC, |zone| zone.0)
    }

    /// The wait after a first failure. It doubles with each further one.
    pub fn retry_after(&self) -> Duration {
        self.retry_after.map_or(Duration::from_secs(60), |span| span.0)
    }
}

#[expect(clippy::expect_used, reason = "the text is a constant, and every test of the daemon parses it")]
fn built_in(text: &str) -> Crontab {
    text.parse().expect("a valid default schedule")
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(try_from = "String")]
struct Zone(Tz);

impl TryFrom<String> for Zone {
    type Error = &'static str;

    fn try_from(name: String) -> Result<Self, Self::Error> {
        let zone = chrono_tz::TZ_VARIANTS.iter().find(|zone| zone.name().eq_ignore_ascii_case(name.trim()));
        zone.map(|&zone| Self(zone)).ok_or("expected a time zone such as \"UTC\" or \"Europe/Berlin\"")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The next collection and report after noon on Tuesday 17 March 2026, in UTC.
    fn next_runs(schedule: &str) -> [String; 2] {
        let settings: ScheduleSettings = toml::from_str(schedule).unwrap();
        let next = |crontab: Crontab| crontab.next_after("2026-03-17T12:00:00Z".parse().unwrap(), settings.timezone());
        [settings.collect(), settings.report()].map(|crontab| next(crontab).unwrap().format("%a %d %H:%M").to_string())
    }

    #[test]
    fn by_default_it_collects_daily_and_reports_on_mondays() {
        assert_eq!(next_runs(""), ["Wed 18 09:00", "Mon 23 10:00"]);
        assert_eq!(ScheduleSettings::default().retry_after(), Duration::from_secs(60));
    }

    #[test]
    fn times_are_in_the_zone_which_may_be_in_any_letter_case() {
        assert_eq!(next_runs("timezone = 'asia/tokyo'\nreport = '30 8 * * 5'"), ["Wed 18 00:00", "Thu 19 23:30"]);
        assert!(toml::from_str::<ScheduleSettings>("timezone = 'Tokyo'").is_err());
    }
}
