//! A period in a few figures and sentences, for the top of its report and for its mail.

use super::amounts::{AmountText, only_in, what_it_lacks};
use super::contracts;
use super::sentence::{Sentence, sentence};
use super::tile::{MORE_IS_BAD, MORE_IS_GOOD, Tile, change};
use super::tone::Tone;
use crate::analysis::{Activity, Amount, Gap, Margin, MarginSummary, Movement, Review};
use crate::domain::{Total, list_path, region_path};
use crate::support::format::{self, counted};

/// A change is shown only between two figures that lack nothing.
pub fn tiles(review: &Review) -> Vec<Tile> {
    let mut tiles = Vec::new();
    if let Some(all) = review.usage.as_ref().map(|usage| usage.overall.totals) {
        let counted = |count: fn(Activity) -> u64| {
            let amount = |activity: Activity| {
                Amount::exact(count(activity) as f64).lacking(Gap::UnreadUsage.when(activity.unread_days > 0))
            };
            [amount(all.now), all.previous().map(amount).unwrap_or_default()]
        };
        for (label, figures, total) in [
            ("Active consumers", counted(|all| all.consumers), Total::Consumers),
            ("Queries", counted(|all| all.queries), Total::Queries),
        ] {
            let list = list_path(
                &[("period", &review.period.to_string()), ("movement", "active"), ("free_users", "no")],
                total,
            );
            let tile = tile(review, label, figures, &|figure| format::decimal(figure, 0), MORE_IS_GOOD);
            tiles.push(Tile { change: tile.change.filter(|_| review.is_usage_comparable), ..tile }.leading_to(list));
        }
    }
    let [cost, margins] = ["cost-by-region", "margin"].map(|part| format!("periods/{}#{part}", review.period));
    let totals = [&review.total, &review.previous_total];
    let money = |amount| format::money(amount, &review.total.currency);
    if review.total.whole_spend().amount().value().is_some() {
        let mut tile =
            tile(review, "Cost, estimated", totals.map(|total| total.whole_spend().amount()), &money, MORE_IS_BAD);
        if let Some((difference, parts)) = &review.cost_change {
            tile.change = Some(change(*difference, money, MORE_IS_BAD));
            tile.detail += &only_in(parts);
        }
        tiles.push(tile.leading_to(cost));
    } else if review.total.whole_spend().credits().value() > Some(0.0) {
        tiles.push(
            tile(
                review,
                "Refresh credits",
                totals.map(|total| total.whole_spend().credits()),
                &format::amount,
                MORE_IS_BAD,
            )
            .leading_to(cost),
        );
    }
    if review.total.has_revenue() {
        tiles.push(revenue_tile(review).leading_to(margins.clone()));
        let margin = |total: &Margin| if total.has_revenue() { total.margin() } else { Amount::default() };
        let mut tile = tile(review, "Margin", totals.map(margin), &money, MORE_IS_GOOD);
        if review.total.margin().bounded().is_none() {
            tile.value = "Not known".to_owned();
            tile.detail = what_it_lacks(review.total.margin()).unwrap_or_default();
        }
        tiles.push(tile.leading_to(margins));
    }
    tiles
}

fn tile(
    review: &Review,
    label: &'static str,
    [now, then]: [Amount; 2],
    written: &dyn Fn(f64) -> String,
    tones: [Tone; 2],
) -> Tile {
    Tile {
        label: label.to_owned(),
        value: now.written(written),
        change: (now - then).exact_value().map(|difference| change(difference, written, tones)),
        detail: against(review, is_telling(then).then(|| then.written(written))),
        history: Vec::new(),
        path: None,
        address: None,
    }
}

/// A lower bound of 0 tells nothing.
fn is_telling(amount: Amount) -> bool {
    amount.is_complete() || amount.bounded().is_some_and(|(_, value)| value != 0.0)
}

/// What the period is set against.
pub fn before(review: &Review) -> String {
    let same_days = if review.figures.last_day < review.period.window().last { "the same days of " } else { "" };
    format!("{same_days}{}", review.period.previous().in_words())
}

fn against(review: &Review, figure: Option<String>) -> String {
    let before = before(review);
    figure.map_or_else(|| format!("Not known for {before}"), |figure| format!("against {figure} in {before}"))
}

/// It names every currency, and has a change only if both periods are in the same one.
fn revenue_tile(review: &Review) -> Tile {
    let (now, then) = (review.total.revenues(), review.previous_total.revenues());
    let written =
        |revenues: &[(&str, Amount)]| format::list(revenues.iter().map(|(currency, amount)| amount.money(currency)), 4);
    let has_earlier = review.previous_total.has_revenue();
    let change = match (&now[..], &then[..]) {
        ([(currency, now)], [(earlier_currency, then)]) if has_earlier && currency == earlier_currency => {
            let difference = (*now - *then).exact_value();
            difference.map(|difference| change(difference, |size| format::money(size, currency), MORE_IS_GOOD))
        }
        _ => None,
    };
    Tile {
        label: "Revenue".to_owned(),
        value: written(&now),
        change,
        detail: against(review, has_earlier.then(|| written(&then))),
        history: Vec::new(),
        path: None,
        address: None,
    }
}

pub fn sentences(review: &Review) -> Vec<Sentence> {
    let (mut sentences, before) = (Vec::new(), before(review));
    let period = review.period.to_string();
    let those = |movement| [("period", period.as_str()), ("movement", movement), ("free_users", "no")];
    if let Some(all) = review.usage.as_ref().map(|usage| usage.overall.totals) {
        let so_far = if review.is_over { "" } else { " so far" };
        sentences.push(sentence![
            if all.now.unread_days > 0 { "At least " } else { "" },
            Sentence::counted(all.now.consumers, "consumer", &those("active")),
            format!(" queried in {}{so_far}.", review.period.in_words()),
        ]);
        if let Some((new, returned)) = all.moved(Movement::FirstSeen).zip(all.moved(Movement::Returned)) {
            sentences.push(sentence![
                Sentence::count(new + returned, &those("arrived")),
                format!(" of them had no query in {before}: "),
                Sentence::count(new, &those("first_seen")),
                " new, and ",
                Sentence::count(returned, &those("returned")),
                " back after a pause.",
            ]);
        }
        if let Some((left, retention)) = all.moved(Movement::Lapsed).zip(all.retention()) {
            sentences.push(sentence![
                "Of the ",
                Sentence::count(all.before.consumers, &those("active_before")),
                format!(" who queried in {before}, "),
                Sentence::count(left, &those("lapsed")),
                format!(" had no query{so_far}, which is a retention of {} by use.", format::percent(retention)),
            ]);
        }
    }
    if let Some(free) = review.usage.as_ref().map(|usage| usage.free_users.now).filter(|free| free.consumers > 0) {
        sentences.push(sentence![
            "Besides those, ",
            if free.unread_days > 0 { "at least " } else { "" },
            Sentence::counted(
                free.consumers,
                "prospect",
                &[("period", &period), ("movement", "active"), ("free_users", "only")]
            ),
            " used only free products or trials.",
        ]);
    }
    sentences.extend(review.bridge.as_ref().and_then(contracts::sentence).map(Sentence::from));
    sentences.extend(review.margin.iter().flat_map(losses));
    sentences
}

/// The regions and the customers that cost more than they brought in.
fn losses(margin: &MarginSummary) -> impl Iterator<Item = Sentence> {
    let losing = margin.regions.iter().filter(|sum| sum.margin.pays_for_itself() == Ok(false));
    let mut regions =
        losing.map(|sum| Sentence::link(format::one_line(&sum.region, 80), region_path(&sum.region))).peekable();
    let regions = regions
        .peek()
        .is_some()
        .then(|| sentence!["Revenue did not cover the cost of ", Sentence::list(regions, 5), "."]);
    let at_least = if margin.undecided > 0 { "At least " } else { "" };
    let customers = format!("{at_least}{} cost more than they paid.", counted(margin.losses.len(), "customer"));
    regions.into_iter().chain((!margin.losses.is_empty()).then(|| customers.into()))
}
