use actix_web::{
    HttpResponse, get, post,
    web::{Data, Path, ServiceConfig},
};
use maud::{Markup, html};

use crate::{
    access::{Finance, keys::Role},
    console::{
        action::{Action, Tone},
        layout::Heading,
        show,
        visit::Visit,
    },
    finance::{
        client_money::ClientMoney,
        reconcile::{
            Break, Report, RunId,
            runs::{self, Cause},
        },
    },
    infra::redis::Redis,
    web::{CreateKey, Empty, Paging, Problem},
};

const RECONCILE: Action = Action {
    path: "/reconciliations",
    role: Some(Role::Finance),
    verb: "Reconcile now",
    tone: Tone::Primary,
    effect: "It reads all the books and changes nothing. With millions of bids, that takes a while.",
    fields: &[],
    done: "Reconciled",
};

pub fn routes(routes: &mut ServiceConfig) {
    routes.service((list_runs, reconcile, show_run));
}

#[get("/reconciliations")]
async fn list_runs(_: Finance, visit: Visit) -> Result<Markup, Problem> {
    let paging: Paging = visit.fields.parse()?;
    let page = runs::list(&visit.context, &paging).await?;
    let table = show::table(
        ["Run", "Result", "#Breaks", "Cause"],
        &page.data,
        "None has run yet.",
        |run| {
            [
                html! { a href={ "/console/reconciliations/" (run.id) } { (visit.time(run.ran_at)) } },
                verdict(run.clean, run.break_count),
                html! { (show::number(run.break_count)) },
                html! { @if run.daily_for.is_some() { "Daily" } @else { "Asked for" } },
            ]
        },
    );
    let content = html! {
        @if let Some(latest) = page.data.first().filter(|_| paging.cursor.is_none()) {
            (findings(&visit, &runs::get(&visit.context, latest.id).await?))
        }
        h2 { "All runs" }
        (table)
        (visit.pager(&page))
    };
    let heading = Heading::new(
        "Reconciliation",
        "Whether the platform holds exactly what it owes, as of the latest run.",
    );
    Ok(visit.page(Heading { actions: visit.button(&RECONCILE, "", ""), ..heading }, content))
}

#[get("/reconciliations/{id}")]
async fn show_run(_: Finance, visit: Visit, id: Path<RunId>) -> Result<Markup, Problem> {
    let report = runs::get(&visit.context, *id).await?;
    let heading = Heading {
        title: "Reconciliation",
        below: html! { code.id { (report.id) } },
        ..Heading::default()
    };
    Ok(visit.page(heading, findings(&visit, &report)))
}

#[post("/reconciliations")]
async fn reconcile(Finance(staff): Finance, visit: Visit, redis: Data<Redis>) -> HttpResponse {
    let operation = async |Empty {}| {
        runs::run_and_keep(
            &visit.context,
            &redis,
            Cause::AskedBy((&staff).into()),
            CreateKey::default(),
        )
        .await
    };
    visit.perform(&RECONCILE, operation).await
}

fn verdict(clean: bool, break_count: i64) -> Markup {
    show::badge(&if clean {
        "clean"
    } else if break_count > 0 {
        "breaks"
    } else {
        "incomplete"
    })
}

fn findings(visit: &Visit, report: &Report) -> Markup {
    let result = html! {
        @if report.clean { span.good { "Clean" } }
        @else if report.break_count > 0 { span.bad { (show::count(report.break_count, "break")) } }
        @else { span.warn { "Incomplete" } }
    };
    html! {
        div.figures {
            (show::figure("Result", result, visit.time(report.ran_at)))
            (show::figure("Bids checked", show::number(report.bids), ""))
            (show::figure("Transfers checked", show::number(report.transfers), ""))
            (show::figure("Took", format!("{} ms", show::number(report.milliseconds)), ""))
        }
        @for sentence in report.warnings.iter().chain(&report.unchecked) { p.banner.warn { (sentence) } }
        @if report.break_count > report.breaks.len() as i64 {
            p.banner.warn { "Only " (report.breaks.len()) " of the breaks are listed." }
        }
        @for breaks in report.breaks.chunk_by(|a, b| a.kind == b.kind) { (breaks_of_a_kind(breaks)) }
        @if !report.client_money.is_empty() {
            div.halves { @for money in &report.client_money { (equation(money)) } }
        }
    }
}

fn breaks_of_a_kind(breaks: &[Break]) -> Markup {
    let amount = |figure: &str| html! { (show::number(figure)) };
    html! {
        @if let Some(first) = breaks.first() {
            h2 { "Break: " (show::words(&first.kind).to_lowercase()) }
            p.muted { (show::with_code(&first.what_to_do)) }
        }
        (show::table(["Where", "#Expected", "#Found", "#Difference"], breaks, "", |found| [
            html! { (show::subject(&found.subject)) small { (show::sentence(&found.figure)) } },
            amount(&found.expected),
            amount(&found.found),
            html! { span.bad { (amount(&found.difference)) } " " small.unit { (found.currency) } },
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
                        dt { span.operator { (operator.replace('-', "−")) } (show::sentence(name)) }
                        dd.bad[name == "difference" && money.held != money.owed || name == "surplus" && money.has_shortfall()] { (show::number(figure)) }
                    }
                }
            }
        }
    }
}
