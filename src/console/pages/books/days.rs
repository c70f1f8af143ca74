//! Closing a day, and the days that are closed.

use actix_web::{HttpResponse, get, post, web::ServiceConfig};
use chrono::Days;
use maud::{Markup, html};
use serde::Deserialize;

use crate::{
    access::{Finance, keys::Role},
    banking::line_search,
    clock::Day,
    console::{
        action::{Action, ButtonStyle, Field, Outcome},
        form::Form,
        format,
        layout::Heading,
        request::StaffRequest,
    },
    finance::{
        books::{self, TrialBalance, closed_days},
        reconcile::runs,
    },
    text::Reason,
    web::{Paging, Problem},
};

const CLOSE: Action = Action {
    path: "/days/close",
    role: Some(Role::Finance),
    verb: "Close day",
    style: ButtonStyle::Primary,
    effect: "This is final, for this day and all days before it. Their trial balance is kept, and whatever is booked later is dated later.",
    fields: &[Field::required("day", "Day", "One that has ended.").date(), Field::NOTE],
    done: "Day closed",
};

pub fn routes(routes: &mut ServiceConfig) {
    routes.service((list_days, close_day));
}

pub fn yesterday(request: &StaffRequest) -> Day {
    Day(request.context.today() - Days::new(1))
}

/// For yesterday, with a warning for each step of the routine that is left.
pub async fn close_form(request: &StaffRequest) -> Result<Form<'_>, Problem> {
    let context = &request.context;
    let unmatched = line_search::newest_unmatched(&context.db).await?;
    let is_clean = runs::latest(context).await?.is_some_and(|run| run.clean);
    Ok((request.form(&CLOSE, "", "").subject(yesterday(request)).value("day", yesterday(request)))
        .warnings(unmatched.map(|_| "Some bank lines are still unmatched.".into()))
        .warnings((!is_clean).then(|| "The books have not been reconciled cleanly.".into())))
}

#[get("/days")]
async fn list_days(_: Finance, request: StaffRequest) -> Result<Markup, Problem> {
    let (db, paging): (_, Paging) = (&request.context.db, request.fields.parse()?);
    let page = closed_days::newest(db, &paging).await?;
    let columns = ["Day", "Closed", "Note", ""];
    let table = format::table(columns, &page.data, "No day has been closed.", |closed| {
        [
            format::date(closed.day.0),
            html! { (request.time(closed.closed_at)) @if let Some(actor) = &closed.actor { small { bdi { (actor) } } } },
            html! { @if let Some(reason) = &closed.reason { bdi { (reason) } } },
            html! { div.actions { a.button href={ "/console/trial-balance?as_of=" (closed.day) } { "Trial balance" } } },
        ]
    });
    let mut heading = Heading::new("Closed days", "Closing a day also closes all days before it.");
    if closed_days::latest(db).await? < Some(yesterday(&request)) {
        heading.actions = html! { (close_form(&request).await?) };
    }
    Ok(request.page(heading, html! { (table) (request.pager(&page)) }))
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Closing {
    day: Day,
    reason: Option<Reason>,
}

#[post("/days/close")]
async fn close_day(Finance(staff): Finance, request: StaffRequest) -> HttpResponse {
    let operation = async |Closing { day, reason }| {
        books::close(&request.context, (&staff).into(), day, reason.as_ref()).await
    };
    let then = |closed: TrialBalance, outcome: Outcome| {
        outcome.say(format!("Closed up to {}", format::date_text(closed.as_of.0)))
    };
    request.perform_then(&CLOSE, operation, then).await
}
