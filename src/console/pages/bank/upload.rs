//! A bank's file on its way in: it is uploaded, shown as a `preview`, imported, and summed up.

use actix_web::{
    HttpResponse, get, post,
    web::{Path, ServiceConfig},
};
use maud::{Markup, html};

use super::{
    layout_form,
    preview::{self, IMPORT},
    statements,
};
use crate::{
    access::Finance,
    banking::{import, statement_list, upload},
    console::{
        action::Outcome,
        format,
        layout::Heading,
        multipart::FileForm,
        request::{StaffRequest, redirect},
        uploads::{self, Summary, Upload, UploadId},
    },
    web::{Empty, Problem, off_thread},
};

const MOST_STATEMENTS_LISTED: usize = 100;

pub fn routes(routes: &mut ServiceConfig) {
    routes.service((upload_file, show_upload, import_upload));
}

#[post("/uploads")]
async fn upload_file(
    _: Finance,
    request: StaffRequest,
    mut form: FileForm,
) -> Result<HttpResponse, Problem> {
    let (name, content) = form.file().await?;
    let (bytes, _turn) = upload::receive(content, None).await?;
    let id = uploads::keep(&request, &name, &bytes).await?;
    Ok(redirect(&format!("/console/uploads/{id}"), None))
}

#[get("/uploads/{id}")]
async fn show_upload(
    _: Finance,
    request: StaffRequest,
    id: Path<UploadId>,
) -> Result<Markup, Problem> {
    let turn = upload::take_turn().await?;
    match uploads::get(&request, *id).await? {
        (name, Upload::Waiting(bytes)) => preview::page(&request, *id, &name, bytes, turn).await,
        (name, Upload::Imported(summary)) => summary_page(&request, &name, &summary).await,
    }
}

#[post("/uploads/{id}/import")]
async fn import_upload(
    Finance(staff): Finance,
    request: StaffRequest,
    id: Path<UploadId>,
) -> HttpResponse {
    let (context, id) = (request.context.clone(), *id);
    let operation = async |Empty {}| {
        let options = upload::options(request.fields.get("_options"))?;
        let turn = upload::take_turn().await?;
        let (_, Upload::Waiting(bytes)) = uploads::get(&request, id).await? else { return Ok(()) };
        let import = off_thread(async move {
            let (file, _turn) = upload::read_file(&context, bytes, options, turn).await?;
            let report = import::import(&context, (&staff).into(), &file).await?;
            Ok(uploads::set_imported(&context.db, id, &Summary::of(report)).await?)
        });
        import.await.map_err(|problem| match problem.errors.first() {
            Some(error) => Problem::new(problem.code, layout_form::with_labels(&error.detail)),
            None => problem,
        })
    };
    let then = |(), outcome| Outcome { to: format!("/console/uploads/{id}"), ..outcome };
    request.perform_then(&IMPORT, operation, then).await
}

async fn summary_page(
    request: &StaffRequest,
    name: &str,
    summary: &Summary,
) -> Result<Markup, Problem> {
    let ids = &summary.statement_ids[..summary.statement_ids.len().min(MOST_STATEMENTS_LISTED)];
    let stored = statement_list::find_all(&request.context.db, ids).await?;
    let mut heading = Heading::new(name, "What its import did.");
    heading.actions = html! {
        a.button href="/console/today" { "Back to Today" }
        @if summary.unmatched > 0 { a.button.primary href="/console/bank-lines?status=unmatched" { "Assign the unmatched lines" } }
    };
    let content = html! {
        div.figures {
            @for (name, count, meaning) in [
                ("Credited", summary.credited, "New deposits"),
                ("Matched", summary.matched, "Payments that the books had"),
                ("Unmatched", summary.unmatched, "Left for you to assign"),
                ("Imported before", summary.known, "Not counted again"),
            ] {
                (format::figure(name, format::number(count), meaning))
            }
        }
        (preview::not_booked(summary.not_booked))
        (statements::table(request, &stored, "The file brought no new statement.").await?)
    };
    Ok(request.page(heading, content))
}
