//! The race as an SVG bar chart.

use maud::html;

use crate::design::{Design, Workload};
use crate::report::figure;

const WIDTH: usize = 720;
const ROW: usize = 26;
const BARS_BEGIN: f64 = 140.0;
const LONGEST_BAR: f64 = 500.0;

/// One panel for each workload, all on one scale.
pub fn draw(panels: &[(Workload, Vec<(Design, f64)>)]) -> String {
    let rates = panels.iter().flat_map(|(_, bars)| bars);
    let scale = LONGEST_BAR / rates.map(|(_, rate)| *rate).fold(1.0, f64::max);
    let mut bottom = ROW;
    let mut next_row = |gap: usize| {
        bottom += ROW + gap;
        bottom
    };
    let drawing = html! {
        @for (workload, bars) in panels {
            text x="16" y=(next_row(10)) font-weight="600" { (workload) }
            @for (design, rate) in bars {
                @let y = next_row(0);
                @let length = (rate * scale).round();
                @let colour = if *design == Design::Fullbook { "#1a7f5a" } else { "#b6bec8" };
                text x=(BARS_BEGIN - 10.0) y=(y) text-anchor="end" { (design) }
                rect x=(BARS_BEGIN) y=(y - 14) width=(length) height="18" rx="2" fill=(colour) {}
                text x=(BARS_BEGIN + length + 8.0) y=(y) { (figure(*rate)) }
            }
        }
    };
    let title = "Bids written to Postgres per second";
    let chart = html! {
        svg xmlns="http://www.w3.org/2000/svg" role="img" width=(WIDTH) height=(bottom + ROW)
            viewBox={ "0 0 " (WIDTH) " " (bottom + ROW) }
            font-family="system-ui, sans-serif" font-size="14" fill="#1f2328" {
            title { (title) }
            rect width="100%" height="100%" rx="6" fill="#fff" {}
            text x="16" y=(ROW + 2) font-size="17" font-weight="600" { (title) }
            (drawing)
        }
    };
    chart.into_string() + "\n"
}
