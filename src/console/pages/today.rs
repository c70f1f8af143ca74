//! Finance's daily routine: its steps in order, and what is left of each.

use actix_web::{get, web::ServiceConfig};
use chrono::{Datelike, Days, NaiveDate};
use maud::{Markup, html};

use super::{
    bank::{self, statements::upload_form},
    books::{days, reconciliations::RECONCILE},
    payout_batches,
};
use crate::{
    access::Finance,
    banking::{
        accounts,
        awaited::{self, MOST_LISTED, Which},
        line_search,
        payout_batches::batch::{self, BatchStatus},
        statement_list,
    },
    console::{format, layout::Heading, request::StaffRequest},
    finance::{audit_log, books::closed_days, reconcile::runs},
    wallets::withdrawals::waiting::Waiting,
    web::{Limit, Problem},
};

/// What staff book under these topics of the audit log changes what a reconciliation would find.
const BOOKINGS: [&str; 6] =
    ["statement", "statement_line", "bank_account", "deposit", "correction", "wallet"];

#[derive(Clone, Copy, PartialEq, serde::Serialize)]
#[serde(rename_all = "snake_case")]
enum Progress {
    Done,
    /// For the bank, or for a colleague.
    Waiting,
    ToDo,
}

struct Step {
    title: &'static str,
    /// Below `/console`.
    page: &'static str,
    progress: Progress,
    state: Markup,
    actions: Markup,
}

pub fn routes(routes: &mut ServiceConfig) {
    routes.service(show_today);
}

#[get("/today")]
async fn show_today(_: Finance, request: StaffRequest) -> Result<Markup, Problem> {
    let steps = [
        statements(&request).await?,
        unmatched_lines(&request).await?,
        in_transit(&request).await?,
        payouts(&request).await?,
        reconciliation(&request).await?,
        closing(&request).await?,
    ];
    let left = steps.iter().filter(|step| step.progress == Progress::ToDo).count();
    let next = steps.iter().position(|step| step.progress == Progress::ToDo);
    let below = html! {
        (request.context.today().format("%A, %-d %B %Y")) " · "
        @if left == 0 { span.good { "Nothing is left for you to do" } } @else { (format::count(left as i64, "step")) " left" }
    };
    let content = html! {
        ol.card.steps {
            @for (index, step) in steps.into_iter().enumerate() {
                li.done[step.progress == Progress::Done].next[next == Some(index)] {
                    div {
                        div.title { h2 { a href={ "/console" (step.page) } { (step.title) } } (format::badge(&step.progress)) }
                        div.state { (step.state) }
                    }
                    div.actions { (step.actions) }
                }
            }
        }
    };
    Ok(request.page(Heading { title: "Today", below, ..Heading::default() }, content))
}

fn done_if(is_done: bool) -> Progress {
    if is_done { Progress::Done } else { Progress::ToDo }
}

/// For a count that stops after `MOST_LISTED`.
fn about(count: usize, unit: &str) -> String {
    let shown = format::count(count.min(MOST_LISTED) as i64, unit);
    if count > MOST_LISTED { format!("Over {shown}") } else { shown }
}

/// Banks send no statement for a weekend.
fn last_working_day(day: NaiveDate) -> NaiveDate {
    day - Days::new(day.weekday().num_days_from_monday().saturating_sub(4).into())
}

async fn statements(request: &StaffRequest) -> Result<Step, Problem> {
    let (db, due) = (&request.context.db, last_working_day(days::yesterday(request).0));
    let (accounts, reach) = (accounts::all(db).await?, statement_list::reach(db).await?);
    let is_behind = |id| reach.get(id).is_none_or(|day| *day < due);
    let state = html! {
        @if accounts.is_empty() { p { "No statement has been imported. The first one opens its bank account." } }
        @for account in &accounts {
            p.warn[is_behind(&account.id)] {
                bdi { (bank::accounts::choice(account).1) } ": "
                @match reach.get(&account.id) { Some(day) => { "up to " (format::date(*day)) }, None => "no statement yet" }
            }
        }
        (upload_form(request))
    };
    Ok(Step {
        title: "Import the bank's statements",
        page: "/statements",
        progress: done_if(!accounts.is_empty() && !accounts.iter().any(|it| is_behind(&it.id))),
        state,
        actions: html! {},
    })
}

async fn unmatched_lines(request: &StaffRequest) -> Result<Step, Problem> {
    let db = &request.context.db;
    let count = line_search::count_unmatched(db, MOST_LISTED as i64 + 1).await? as usize;
    let next = line_search::newest_unmatched(db).await?;
    Ok(Step {
        title: "Assign the unmatched lines",
        page: "/bank-lines?status=unmatched",
        progress: done_if(count == 0),
        state: html! { p { @if count == 0 { "Every line is assigned." } @else { (about(count, "line")) " could not be matched." } } },
        actions: html! { @if let Some(line) = next { a.button.primary href=[request.address_of(line)] { "Assign lines" } } },
    })
}

async fn in_transit(request: &StaffRequest) -> Result<Step, Problem> {
    let payments = awaited::list(&request.context.db, Which::InTransit, None).await?;
    let oldest = payments.first().filter(|_| payments.len() <= MOST_LISTED);
    let state = html! {
        p {
            @if payments.is_empty() { "Everything that was booked by hand is on a statement." }
            @else { (about(payments.len(), "payment")) " booked by hand, and on no statement yet." }
            @if let Some(oldest) = oldest { " The oldest is from " (request.time(oldest.created_at)) "." }
        }
    };
    Ok(Step {
        title: "Check what is in transit",
        page: "/in-transit",
        progress: if payments.is_empty() { Progress::Done } else { Progress::Waiting },
        state,
        actions: html! { @if !payments.is_empty() { a.button href="/console/in-transit" { "See them" } } },
    })
}

async fn payouts(request: &StaffRequest) -> Result<Step, Problem> {
    let db = &request.context.db;
    let waiting = Waiting::count(db).await?;
    let drafts = batch::newest(db, Some(BatchStatus::Draft), None, Limit::default()).await?.data;
    let to_release = drafts.iter().find(|draft| draft.created_by != request.staff.id);
    let to_download = batch::not_downloaded(db).await?;
    let state = html! {
        p { (payout_batches::summary(&waiting)) }
        @for draft in &drafts {
            p {
                (request.link(draft.id, html! { "A batch of " (format::money(draft.total)) }))
                @if draft.created_by == request.staff.id { " waits for a colleague to release it." } @else { " waits for you to release it." }
            }
        }
        @for id in &to_download { p.warn { "Nobody has downloaded the file of " (request.link(id, "a released batch")) "." } }
        @if waiting.has_sent {
            p { a href="/console/withdrawals?status=sent" { "Sent withdrawals" } " wait for the statement that shows them." }
        }
    };
    let has_work = waiting.ready > 0 || to_release.is_some() || !to_download.is_empty();
    let is_waiting = !drafts.is_empty() || waiting.has_sent || waiting.on_hold > 0;
    Ok(Step {
        title: "Pay the withdrawals",
        page: "/payout-batches",
        progress: if is_waiting && !has_work { Progress::Waiting } else { done_if(!has_work) },
        state,
        actions: html! {
            (payout_batches::make_button(request, &waiting).await?)
            @if let Some(draft) = to_release { a.button.primary href=[request.address_of(draft.id)] { "Check the batch" } }
        },
    })
}

async fn reconciliation(request: &StaffRequest) -> Result<Step, Problem> {
    let context = &request.context;
    let latest = runs::latest(context).await?;
    let is_outdated = match &latest {
        Some(run) => {
            run.ran_at < context.clock.calendar().end_of(days::yesterday(request).0)
                || audit_log::latest_time(&context.db, &BOOKINGS).await? > Some(run.ran_at)
        }
        None => true,
    };
    let is_done = !is_outdated && latest.as_ref().is_some_and(|run| run.clean);
    let state = html! {
        @match &latest {
            None => p { "The books have never been reconciled." },
            Some(run) => {
                p {
                    (request.link(run.id, html! { "The run of " (request.time(run.ran_at)) }))
                    @if run.clean { " was clean." }
                    @else if run.break_count > 0 { " found " strong.bad { (format::count(run.break_count, "break")) } "." }
                    @else { " could not check everything." }
                    @if is_outdated { " It is out of date." }
                }
                @if !is_outdated {
                    @for warning in &run.warnings { p.warn { (warning) } }
                }
                @for money in &run.client_money {
                    @if let Some(tax) = money.tax.as_ref().filter(|tax| is_positive(tax)) {
                        p { (format::number(tax)) " " (money.currency) " of withheld tax is not yet paid over. Once it is, book its bank line as “Tax”." }
                    }
                }
            }
        }
    };
    Ok(Step {
        title: "Reconcile",
        page: "/reconciliations",
        progress: done_if(is_done),
        state,
        actions: request.button(&RECONCILE, "", ""),
    })
}

fn is_positive(figure: &str) -> bool {
    figure.parse().is_ok_and(|figure: rust_decimal::Decimal| figure > 0.into())
}

async fn closing(request: &StaffRequest) -> Result<Step, Problem> {
    let latest = closed_days::latest(&request.context.db).await?;
    let is_done = latest >= Some(days::yesterday(request));
    let state = html! {
        p {
            @match latest {
                Some(day) => { "The books are closed up to " a href={ "/console/trial-balance?as_of=" (day) } { (format::date(day.0)) } "." },
                None => "No day has been closed.",
            }
        }
    };
    Ok(Step {
        title: "Close yesterday",
        page: "/days",
        progress: done_if(is_done),
        state,
        actions: html! { @if !is_done { (days::close_form(request).await?) } },
    })
}
