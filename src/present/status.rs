//! A consumer's status, and the rhythm and the silence that it rests on.

use super::signals;
use super::tone::Tone;
use crate::analysis::{
    Caveat, Consumer, DaysOff, Decline, DormancyAssessment, Habit, LimitSource, ONBOARDING_DAYS, Rhythm, Use,
};
use crate::domain::{Segment, Status, Window};
use crate::support::format::{capitalised, count, counted, date, short_date};

pub fn label(status: Status) -> String {
    capitalised(&status.name().replace('_', " "))
}

pub fn tone(status: Status) -> Tone {
    match status {
        Status::Active => Tone::Good,
        Status::Declining | Status::NeverActivated => Tone::Warn,
        Status::Dormant | Status::Uninstalled => Tone::Bad,
        Status::Onboarding | Status::Offboarded => Tone::Plain,
    }
}

/// The status of one of a consumer's uses, and its tone. One who is at risk is never shown as plainly active.
pub fn standing(consumer: &Consumer, usage: &Use) -> (String, Tone) {
    let status = label(usage.status());
    match consumer.hidden_risk(usage) {
        _ if consumer.is_unlinked() => ("Not linked".to_owned(), Tone::Plain),
        Some(risk) if risk.is_status() => {
            (format!("{status}, paid use {}", signals::label(risk).to_lowercase()), Tone::Warn)
        }
        Some(risk) => (format!("{status}, {}", signals::label(risk).to_lowercase()), Tone::Warn),
        None if consumer.moved(usage).is_some() => (format!("{status}, moved"), Tone::Plain),
        None if usage.detail.reshares.is_some() => (format!("{status}, by resharing"), Tone::Good),
        // A prospect who stops has cost nothing.
        None if consumer.segment == Segment::Prospect && usage.status() != Status::Active => (status, Tone::Plain),
        None => (status, tone(usage.status())),
    }
}

/// What a day that counts is called.
fn unit(days_off: DaysOff) -> &'static str {
    if days_off.keeps_weekends() { "working day" } else { "day" }
}

/// As in "usually queries …".
pub fn rhythm(rhythm: Rhythm) -> String {
    let unit = unit(rhythm.rest);
    match rhythm.habit {
        Habit::Unknown(days) => format!("seen on only {}", counted(days, "day")),
        Habit::Every(6..=8) => "about once a week".to_owned(),
        Habit::Every(13..=15) => "about every two weeks".to_owned(),
        Habit::Every(26..=35) => "about once a month".to_owned(),
        Habit::Every(84..=95) => "about once a quarter".to_owned(),
        Habit::Every(days) => format!("about every {days} days"),
        Habit::Share(0.97.., _) => format!("every {unit}"),
        Habit::Share(0.6.., _) => format!("most {unit}s"),
        Habit::Share(_, spacing @ ..4.7) => format!("about {:.0} days a week", (7.0 / spacing).max(2.0)),
        Habit::Share(_, spacing) => format!("now and then, about every {spacing:.0} days"),
    }
}

/// `None` without any query.
pub fn rhythm_of(usage: &Use) -> Option<String> {
    usage.detail.assessment.map(|assessment| rhythm(assessment.rhythm))
}

fn habit(assessment: &DormancyAssessment) -> String {
    let words = rhythm(assessment.rhythm);
    if assessment.rhythm.is_known() { format!("Usually queries {words}") } else { capitalised(&words) }
}

/// The dormancy rule as it applies to one consumer, in one sentence.
pub fn rule(assessment: &DormancyAssessment) -> String {
    let limit = assessment.limit;
    let habit = habit(assessment);
    let length = counted(limit.days, unit(limit.rest));
    match limit.source {
        LimitSource::Configured => format!("The configured limit is {}.", counted(limit.days, "silent day")),
        LimitSource::OwnRhythm => format!("{habit}, so a silence of {length} is unusual."),
        LimitSource::PastSilences => format!("{habit}, and past silences of such consumers set the limit at {length}."),
    }
}

pub fn assessment_in_words(assessment: &DormancyAssessment) -> String {
    let last_seen = date(assessment.last_seen);
    let finding = match assessment.decline {
        _ if assessment.is_dormant => format!(
            "Last queried on {last_seen}, then silent for {} up to {}, the last day reported in full. {}{}",
            counted(assessment.silent_days, "day"),
            short_date(assessment.settled),
            rule(assessment),
            odds(assessment)
        ),
        Some(Decline::ActiveDays { now, usual }) => {
            format!("Active on {now} of the last 28 days, against about {usual} before.")
        }
        Some(Decline::Users { now, usual }) => {
            format!("Still queried, but distinct users in 28 days are down to {now}, from about {usual}.")
        }
        None => format!("Last queried on {last_seen}. {}.", habit(assessment)),
    };
    finding + &not_counted(assessment.unread_days)
}

/// A further sentence, or nothing.
pub(super) fn not_counted(unread_days: u64) -> String {
    if unread_days == 0 { String::new() } else { format!(" Not counted: {} never read.", counted(unread_days, "day")) }
}

fn odds(assessment: &DormancyAssessment) -> String {
    let Some(odds) = assessment.odds else { return String::new() };
    let ended = if odds.ended == 0 { "none".to_owned() } else { count(odds.ended) };
    format!(" Of {} silences like this among your consumers, {ended} ended in a return.", count(odds.gone + odds.ended))
}

/// Why a use has its status, with what may make that less than the whole truth.
pub(super) fn reason(consumer: &Consumer, usage: &Use) -> String {
    if consumer.is_unlinked() {
        return "No Snowflake account is linked to them, so their use is not known. Link one on the page Links."
            .to_owned();
    }
    let mut reason = finding(usage, consumer.history);
    reason += &match &usage.caveat {
        Some(Caveat::UnreadProvider(name)) => format!(" They may use {name}, which has never been read."),
        Some(Caveat::AsOf(day)) => format!(" This is as of {}, as a provider has not been read since.", date(*day)),
        Some(Caveat::RetiredProvider) => {
            " This leaves out their use of a provider that is no longer in the config.".to_owned()
        }
        None => String::new(),
    };
    // Someone who seems never to have started may only have the wrong region in the roster.
    for seen_as in consumer.accounts.iter().filter(|_| usage.product.is_none()).flat_map(|account| &account.seen_as) {
        reason += &format!(" Check the roster's region: {seen_as} was seen.");
    }
    reason
}

fn finding(usage: &Use, history: Window) -> String {
    let detail = &usage.detail;
    let since = detail.since.map(date).unwrap_or_default();
    let last = match detail.assessment {
        Some(assessment) => format!("Last queried on {}.", date(assessment.last_seen)),
        None => "No query is on record.".to_owned(),
    };
    let installed = if detail.has_installed { " and has installed" } else { "" };
    if let Some(live) = detail.reshares.filter(|_| detail.status == Status::Active) {
        return format!(
            "Had {} on {}, and Snowflake does not say who queries those. {last}",
            counted(live.count, "live reshare"),
            date(live.day)
        );
    }
    match (detail.status, &detail.assessment) {
        (Status::Offboarded, _) => format!("Every entitlement is inactive. {last}"),
        (Status::Uninstalled, _) => format!("Uninstalled on {since}, with no install or query since. {last}"),
        (_, Some(assessment)) => assessment_in_words(assessment),
        _ if detail.since > Some(history.last) => format!("Starts on {since}."),
        (Status::Onboarding, None) => {
            format!("Started on {since}{installed}. No query yet, in their first {ONBOARDING_DAYS} days.")
        }
        _ if detail.since >= Some(history.first) => format!("Started on {since}{installed}, but has never queried."),
        _ => format!("No query in stored history, which begins on {}.", date(history.first)),
    }
}
