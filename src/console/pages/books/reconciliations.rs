use actix_web::{
    HttpResponse, get, post,
    web::{Data, Path, ServiceConfig},
};
use maud::{Markup, Render, html};

use crate::{
    access::{Finance, keys::Role},
    console::{
        action::{Action, ButtonStyle, Outcome},
        format,
        layout::Heading,
        pages::corrections::REBUILD,
        request::StaffRequest,
    },
    finance::{
        client_money::ClientMoney,
        reconcile::{
            Break, BreakKind, Report, RunId,
            runs::{self, Cause},
        },
    },
    ids::PartyId,
    infra::redis::Redis,
    web::{Empty, Paging, Problem, off_thread},
};

pub const RECONCILE: Action = Action {
    path: "/reconciliations",
    role: Some(Role::Finance),
    verb: "Reconcile now",
    style: ButtonStyle::Primary,
    effect: "It reads all the books and changes nothing. With millions of bids, that takes a while.",
    fields: &[],
    done: "Reconciled, with no break",
};

pub fn routes(routes: &mut ServiceConfig) {
    routes.service((list_runs, reconcile, show_run));
}

#[get("/reconciliations")]
async fn list_runs(_: Finance, request: StaffRequest) -> Result<Markup, Problem> {
    let paging: Paging = request.fields.parse()?;
    let page = runs::list(&request.context, &paging).await?;
    let table = format::table(
        ["Run", "Result", "#Breaks", "Cause"],
        &page.data,
        "None has run yet.",
        |run| {
            [
                html! { a href={ "/console/reconciliations/" (run.id) } { (request.time(run.ran_at)) } },
                verdict(run.clean, run.break_count),
                html! { (format::number(run.break_count)) },
                html! { @if run.daily_for.is_some() { "Daily" } @else { "Asked for" } },
            ]
        },
    );
    let content = html! {
        @if let Some(latest) = page.data.first().filter(|_| paging.cursor.is_none()) {
            (findings(&request, &runs::get(&request.context, latest.id).await?))
        }
        h2 { "All runs" }
        (table)
        (request.pager(&page))
    };
    let heading = Heading::new(
        "Reconciliation",
        "Whether the platform holds exactly what it owes, as of the latest run.",
    );
    Ok(request.page(Heading { actions: request.button(&RECONCILE, "", ""), ..heading }, content))
}

#[get("/reconciliations/{id}")]
async fn show_run(_: Finance, request: StaffRequest, id: Path<RunId>) -> Result<Markup, Problem> {
    let report = runs::get(&request.context, *id).await?;
    let heading = Heading {
        title: "Reconciliation",
        below: html! { code.id { (report.id) } },
        actions: request
            .form(&RECONCILE, "", "")
            .value("_back", "/console/reconciliations")
            .render(),
        ..Heading::default()
    };
    Ok(request.page(heading, findings(&request, &report)))
}

#[post("/reconciliations")]
async fn reconcile(
    Finance(staff): Finance,
    request: StaffRequest,
    redis: Data<Redis>,
) -> HttpResponse {
    let (context, key) = (request.context.clone(), request.create_key().unwrap_or_default());
    let operation = async |Empty {}| {
        let run = async move {
            runs::run_and_keep(&context, &redis, Cause::AskedBy((&staff).into()), key).await
        };
        off_thread(run).await
    };
    let then = |report: Report, outcome: Outcome| {
        let to = if report.clean {
            outcome.to
        } else {
            format!("/console/reconciliations/{}", report.id)
        };
        let outcome = Outcome { to, ..outcome };
        match report.break_count {
            1.. => outcome
                .warn(format!("The run found {}.", format::count(report.break_count, "break"))),
            _ if !report.clean => outcome.warn("The run could not check everything."),
            _ if !report.warnings.is_empty() => {
                outcome.warn("The books add up, but the bank's statements do not back all of them.")
            }
            _ => outcome,
        }
    };
    request.perform_then(&RECONCILE, operation, then).await
}

fn verdict(clean: bool, break_count: i64) -> Markup {
    format::badge(&if clean {
        "clean"
    } else if break_count > 0 {
        "breaks"
    } else {
        "incomplete"
    })
}

fn findings(request: &StaffRequest, report: &Report) -> Markup {
    let result = html! {
        @if report.clean { span.good { "Clean" } }
        @else if report.break_count > 0 { span.bad { (format::count(report.break_count, "break")) } }
        @else { span.warn { "Incomplete" } }
    };
    html! {
        div.figures {
            (format::figure("Result", result, request.time(report.ran_at)))
            (format::figure("Bids checked", format::number(report.bids), ""))
            (format::figure("Transfers checked", format::number(report.transfers), ""))
            (format::figure("Took", format!("{} ms", format::number(report.milliseconds)), ""))
        }
        @for sentence in report.warnings.iter().chain(&report.unchecked) { p.banner.warn { (sentence) } }
        @if report.break_count > report.breaks.len() as i64 {
            p.banner.warn { "Only " (report.breaks.len()) " of the breaks are listed." }
        }
        @for breaks in report.breaks.chunk_by(|a, b| a.kind == b.kind) { (breaks_of_a_kind(request, breaks)) }
        @if !report.client_money.is_empty() {
            div.halves { @for money in &report.client_money { (equation(money)) } }
        }
    }
}

fn breaks_of_a_kind(request: &StaffRequest, breaks: &[Break]) -> Markup {
    let amount = |figure: &str| html! { (format::number(figure)) };
    html! {
        @if let Some(first) = breaks.first() {
            h2 { "Break: " (format::words(&first.kind).to_lowercase()) }
            p.muted { (format::with_code(&first.what_to_do)) }
        }
        (format::table(["Where", "#Expected", "#Found", "#Difference", ""], breaks, "", |found| [
            html! { (request.link(&found.subject, html! { code { (found.subject) } })) small { (format::sentence(&found.figure)) } },
            amount(&found.expected),
            amount(&found.found),
            html! { span.bad { (amount(&found.difference)) } " " small.unit { (found.currency) } },
            html! {
                @if let (BreakKind::WalletBalance, Ok(party)) = (found.kind, found.subject.parse::<PartyId>()) {
                    div.actions { (request.form(&REBUILD, party, &found.subject).value("currency", &found.currency)) }
                }
            },
        ]))
    }
}

fn equation(money: &ClientMoney) -> Markup {
    html! {
        section.card.padded.narrow {
            h2 { "Client money in " (money.currency) }
            dl {
                @for (operator, name, figure) in money.equation().into_iter().chain(money.surplus_equation().into_iter().flatten()) {
                    div.total[operator == "=" || name == "difference"] {
                        dt { span.operator { (operator.replace('-', "−")) } (format::sentence(name)) }
                        dd.bad[name == "difference" && money.held != money.owed || name == "surplus" && money.has_shortfall()] { (format::number(figure)) }
                    }
                }
            }
        }
    }
}
