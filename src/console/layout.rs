//! The frame around every page.

use actix_web::{
    HttpResponse,
    http::header::{CONTENT_TYPE, HeaderValue},
};
use maud::{DOCTYPE, Markup, html};

use super::{
    field::{Field, in_staffs_words},
    format,
    request::{HOME, StaffRequest},
};
use crate::{
    access::keys::Role,
    web::{Code, Problem},
};

/// Each section's name, its path and the role that it needs.
type Section = (&'static str, &'static str, Option<Role>);

const MENU: [(&str, &[Section]); 5] = [
    (
        "Finance",
        &[
            ("Today", "/console/today", Some(Role::Finance)),
            ("Statements", "/console/statements", Some(Role::Finance)),
            ("Bank lines", "/console/bank-lines", Some(Role::Finance)),
            ("In transit", "/console/in-transit", Some(Role::Finance)),
            ("Bank accounts", "/console/bank-accounts", Some(Role::Finance)),
        ],
    ),
    (
        "Lending",
        &[
            ("Review queue", "/console/review", None),
            ("Listings", "/console/listings", None),
            ("Loans", "/console/loans", None),
            ("Market", "/console/market", None),
            ("Parties", "/console/parties", None),
            ("Reports", "/console/reports", None),
        ],
    ),
    (
        "Money",
        &[
            ("Deposits", "/console/deposits", None),
            ("Withdrawals", "/console/withdrawals", None),
            ("Payout batches", "/console/payout-batches", Some(Role::Finance)),
            ("Payout accounts", "/console/payout-accounts", None),
            ("Corrections", "/console/corrections", None),
        ],
    ),
    (
        "Books",
        &[
            ("Reconciliation", "/console/reconciliations", Some(Role::Finance)),
            ("Closed days", "/console/days", Some(Role::Finance)),
            ("Trial balance", "/console/trial-balance", Some(Role::Finance)),
            ("Exports", "/console/exports", Some(Role::Finance)),
        ],
    ),
    (
        "Platform",
        &[
            ("Pipeline", "/console/pipeline", None),
            ("Webhooks", "/console/webhooks", Some(Role::Operator)),
            ("Audit log", "/console/audit-log", Some(Role::Finance)),
        ],
    ),
];

/// The top of a page.
#[derive(Default)]
pub struct Heading<'a> {
    pub title: &'a str,
    pub beside: Markup,
    pub below: Markup,
    pub actions: Markup,
}

impl<'a> Heading<'a> {
    pub fn new(title: &'a str, summary: &str) -> Self {
        Self { title, below: html! { (summary) }, ..Self::default() }
    }
}

impl StaffRequest {
    /// Only decides what is shown. Each route asks for its role itself.
    pub fn has(&self, role: Option<Role>) -> bool {
        role.is_none_or(|role| role == self.staff.role)
    }

    /// A link to a page below `/console` that looks like a button, if the role may see that page.
    pub fn button_to(&self, role: Option<Role>, path: String, text: &str) -> Markup {
        html! { @if self.has(role) { a.button href={ "/console" (path) } { (text) } } }
    }

    pub fn page(&self, heading: Heading, content: Markup) -> Markup {
        document(
            heading.title,
            html! {
                (self.sidebar())
                main {
                    (self.pause_banners())
                    @if let Some(notice) = &self.notice {
                        p.banner.good[!notice.is_warning].warn[notice.is_warning] role="status" { (notice.text) }
                    }
                    header {
                        div {
                            div.title { h1 { bdi { (heading.title) } } (heading.beside) }
                            p.muted { (heading.below) }
                        }
                        div.actions { (heading.actions) }
                    }
                    (content)
                }
            },
        )
    }

    fn pause_banners(&self) -> Markup {
        html! {
            @for pause in &self.pauses {
                @if let Some(since) = pause.paused_at {
                    p.banner.warn {
                        strong { (format::words(&pause.activity)) " are paused" } " since " (self.time(since))
                        @if let Some(reason) = &pause.reason { ": “" bdi { (reason) } "”" }
                        " · " a href="/console/pipeline" { "Pipeline" }
                    }
                }
            }
        }
    }

    fn sidebar(&self) -> Markup {
        html! {
            aside {
                (brand())
                form action="/console/search" role="search" {
                    input type="search" name="q" placeholder="Search" aria-label="Search" maxlength="200" required;
                }
                button.menu type="button" popovertarget="menu" { "Menu" }
                nav #menu popover {
                    @for (group, sections) in MENU {
                        @if sections.iter().any(|(.., role)| self.has(*role)) { h2 { (group) } }
                        @for (name, path, role) in sections {
                            @if self.has(*role) {
                                a href=(path) aria-current=[self.uri.path().starts_with(path).then_some("page")] { (name) }
                            }
                        }
                    }
                }
                form.who method="post" action="/console/sign-out" {
                    input type="hidden" name="_token" value=(self.secret.form_token());
                    div { bdi { (self.staff.name) } small { (format::sentence(&self.staff.role.to_string())) } }
                    button { "Sign out" }
                }
            }
        }
    }
}

/// A page for somebody who is not signed in.
pub fn bare_page(title: &str, content: Markup) -> Markup {
    document(title, html! { main.bare { (brand()) div.card.padded { h1 { (title) } (content) } } })
}

pub fn problem_page(request: Option<&StaffRequest>, problem: &Problem) -> Markup {
    let title = problem.code.status().canonical_reason().unwrap_or_default();
    let content = html! { (explain(problem, &[])) p { a href=(HOME) { "Go to the start page" } } };
    match request {
        Some(request) => request.page(Heading::new(title, ""), content),
        None => bare_page(title, content),
    }
}

/// Calls any of the form's `fields` by its label.
pub fn explain(problem: &Problem, fields: &[Field]) -> Markup {
    let cause = match problem.errors.first() {
        Some(error) => {
            let field = in_staffs_words(&format!("`{}`", error.field), fields);
            format::sentence(&format!("{field}: {}", in_staffs_words(&error.detail, fields)))
        }
        None => in_staffs_words(&problem.detail, fields),
    };
    html! {
        p.banner.bad role="alert" {
            @if problem.code == Code::Unavailable && problem.detail == problem.code.meaning() {
                "A server is not answering. Try again in a moment: nothing is ever done twice."
            } @else {
                (format::with_code(&cause))
            }
        }
    }
}

/// A page with a problem's status. The problem stays with the response, so that its cause is logged.
pub fn refusal(problem: Problem, page: Markup) -> HttpResponse {
    let mut response = HttpResponse::from_error(problem).set_body(page.0).map_into_boxed_body();
    response
        .headers_mut()
        .insert(CONTENT_TYPE, HeaderValue::from_static("text/html; charset=utf-8"));
    response
}

fn brand() -> Markup {
    html! { a.brand href=(HOME) { img src="/console/icon.svg" alt="" width="24" height="24"; "Fullbook" } }
}

fn document(title: &str, body: Markup) -> Markup {
    html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { (title) " · Fullbook" }
                link rel="stylesheet" href="/console/style.css";
                link rel="icon" href="/console/icon.svg";
            }
            body { (body) }
        }
    }
}
