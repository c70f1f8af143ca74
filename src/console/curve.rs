//! A listing's funding curve, as SVG: the running total of its bids over time, without cancelled ones.

use chrono::TimeDelta;
use chrono_tz::Tz;
use itertools::Itertools;
use maud::{Markup, html};

use super::format;
use crate::{clock::DateTime, listings::Listing, money::Minor};

const WIDTH: i64 = 560;
const HEIGHT: i64 = 240;
/// Room for the labels.
const VIEW_BOX: &str = "-40 -12 604 278";

pub struct Curve {
    from: DateTime,
    span: TimeDelta,
    /// The total at the end of each column that has bids.
    steps: Vec<(i64, Minor)>,
}

impl Curve {
    /// The curve ends at `total`, so a random sample of the bids gives the shape of them all.
    pub fn new(opened: DateTime, mut bids: Vec<(DateTime, Minor)>, total: Minor) -> Option<Self> {
        bids.sort_unstable();
        let from = opened.min(bids.first()?.0);
        let span = (bids.last()?.0 - from).max(TimeDelta::seconds(1));
        let sum: Minor = bids.iter().map(|(_, amount)| amount).sum();
        let column = |time: DateTime| {
            scale((time - from).num_milliseconds(), span.num_milliseconds(), WIDTH)
        };
        let running = bids.iter().scan(0, |so_far, (time, amount)| {
            *so_far += amount;
            Some((column(*time), scale(*so_far, sum, total)))
        });
        let steps = running.coalesce(|a, b| if a.0 == b.0 { Ok(b) } else { Err((a, b)) }).collect();
        Some(Self { from, span, steps })
    }

    pub fn draw(&self, listing: &Listing, zone: Tz) -> Markup {
        let (amount, min_funding) = (listing.terms.rules.amount, listing.terms.min_funding);
        let y = |raised| HEIGHT - scale(raised, amount, HEIGHT);
        let steps = self.steps.iter().map(|(x, raised)| format!("H{x}V{}", y(*raised))).join("");
        let line = format!("M0 {HEIGHT}{steps}H{WIDTH}");
        let format = match self.span.num_seconds() {
            ..10 => "%H:%M:%S%.3f",
            10..1_200 => "%H:%M:%S",
            1_200..432_000 => "%-d %b %H:%M",
            _ => "%-d %b",
        };
        html! {
            svg.curve viewBox=(VIEW_BOX) role="img" aria-label="The amount raised over time" {
                @for quarter in 0..=4 {
                    @let level = HEIGHT - HEIGHT * quarter / 4;
                    @let time = self.from + self.span / 4 * quarter as i32;
                    @let anchor = match quarter { 0 => "start", 4 => "end", _ => "middle" };
                    path.grid d={ "M0 " (level) "H" (WIDTH) } {}
                    text x="-8" y=(level + 4) text-anchor="end" { (quarter * 25) "%" }
                    text x=(WIDTH * quarter / 4) y=(HEIGHT + 20) text-anchor=(anchor) { (time.with_timezone(&zone).format(format)) }
                }
                path.area d={ (line) "V" (HEIGHT) "Z" } {}
                path.line d=(line) {}
                @if min_funding < amount {
                    path.minimum d={ "M0 " (y(min_funding)) "H" (WIDTH) } {}
                    text x="6" y=(y(min_funding) - 5) { "Minimum " (format::money_text(listing.terms.currency.money(min_funding))) }
                }
            }
        }
    }
}

/// `value / whole * onto`, rounded down, or 0 if `whole` is 0.
fn scale(value: i64, whole: i64, onto: i64) -> i64 {
    (i128::from(value) * i128::from(onto)).checked_div(whole.into()).unwrap_or(0) as i64
}

#[cfg(test)]
mod tests {
    use super::*;

    fn steps(bids: &[(i64, Minor)], total: Minor) -> Option<Vec<(i64, Minor)>> {
        let at = |second| DateTime::UNIX_EPOCH + TimeDelta::seconds(second);
        let bids = bids.iter().map(|&(second, amount)| (at(second), amount)).collect();
        Curve::new(at(0), bids, total).map(|curve| curve.steps)
    }

    #[test]
    fn bids_add_up_in_the_order_of_their_times_and_a_sample_is_scaled_to_the_total() {
        let bids = [(100, 5), (25, 10), (50, 20), (50, 15)];
        assert_eq!(steps(&bids, 50).unwrap(), [(140, 10), (280, 45), (560, 50)]);
        assert_eq!(steps(&bids, 500).unwrap(), [(140, 100), (280, 450), (560, 500)]);
        assert_eq!(steps(&[(0, 7)], 7).unwrap(), [(0, 7)]);
        assert_eq!(steps(&[], 0), None);
    }
}
