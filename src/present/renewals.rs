//! Renewals, and whether risks came before the lost ones, in words.

use super::contracts::money;
use super::text::short_name;
use super::tone::Tone;
use crate::analysis::{Outcomes, Renewal, RenewalResult, WARNING_DAYS, WarningScore};
use crate::support::format::{self, count, counted, date};

pub fn result(result: RenewalResult) -> (&'static str, Tone) {
    match result {
        RenewalResult::Open => ("Open", Tone::Plain),
        RenewalResult::Renewed => ("Renewed", Tone::Good),
        RenewalResult::Expanded => ("Expanded", Tone::Good),
        RenewalResult::Reduced => ("Reduced", Tone::Warn),
        RenewalResult::Lost => ("Lost", Tone::Bad),
    }
}

pub fn warning(renewal: &Renewal) -> String {
    match renewal.warned_days {
        Some(days) if days as i64 >= WARNING_DAYS => format!("{days} days ahead or more"),
        Some(days) => format!("{} ahead", counted(days, "day")),
        None if renewal.is_watched => "None".to_owned(),
        None => "Not known".to_owned(),
    }
}

/// As in `3 of 4 (75%)`.
fn share(part: u64, whole: u64) -> String {
    format!("{} of {} ({})", count(part), count(whole), format::percent(part as f64 / whole as f64))
}

/// Every share has its counts beside it.
pub fn score(score: &WarningScore, currency: &str) -> Vec<String> {
    let WarningScore { lost, lost_after_a_warning: warned, .. } = score;
    let written = |value: f64| money((value * 100.0).round() as i64, currency);
    let mut sentences = Vec::new();
    if lost.renewals > 0 {
        let mut sentence = format!("Lost renewals that had a warning: {}", share(warned.renewals, lost.renewals));
        if lost.annual_value > 0.0 {
            let (part, whole) = (written(warned.annual_value), written(lost.annual_value));
            sentence +=
                &format!(", with {part} of {whole} ({})", format::percent(warned.annual_value / lost.annual_value));
        }
        sentences.push(sentence + ".");
    }
    if let Some(days) = score.median_warned_days {
        sentences.push(format!("The median warning came {} days before the renewal.", format::decimal(days, 0)));
    }
    let groups = [
        ("Renewed after a warning and a contact", score.warned_and_contacted),
        ("Renewed after a warning and no recorded contact", score.warned_and_not_contacted),
        ("Renewed without any warning", score.not_warned),
    ];
    for (label, Outcomes { renewals, kept }) in groups.into_iter().filter(|(_, group)| group.renewals > 0) {
        sentences.push(format!("{label}: {}.", share(kept, renewals)));
    }
    if !score.missed.is_empty() {
        let missed = score.missed.iter().map(|one| {
            let value = one.annual_value.map(|value| format!("{}, ", written(value))).unwrap_or_default();
            format!("{} ({value}{})", short_name(&one.name), date(one.renewal_date))
        });
        sentences.push(format!("Lost without a warning: {}.", format::list(missed, 10)));
    }
    if score.not_watched > 0 {
        let left_out = counted(score.not_watched, "renewal");
        sentences.push(format!("This leaves out {left_out} before which too little use was read, or none is linked."));
    }
    sentences
}

pub const NO_CAUSE: &str =
    "These are counts, and show no cause: those who were contacted may differ from the others in many ways.";
