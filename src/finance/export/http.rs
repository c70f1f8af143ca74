use actix_web::{
    HttpResponse, get,
    http::header::ContentDisposition,
    web::{Data, Path},
};
use futures_util::StreamExt;
use tokio::sync::Semaphore;

use super::{JOURNAL, Period};
use crate::{
    access::Finance,
    infra::Context,
    web::{Code, Problem, Query, Routes},
};

/// Each export holds a connection to Postgres for as long as its reader takes.
static AT_ONCE: Semaphore = Semaphore::const_new(4);

pub fn routes(routes: &mut Routes) {
    routes.service(export);
}

/// Download a finance view as CSV, or the ledger as a `journal`
#[utoipa::path(tag = "Finance", security(("finance" = [])), params(Period), responses((status = 200, content((String = "text/csv"), (String = "text/plain")))))]
#[get("/v1/exports/{name}")]
async fn export(
    _: Finance,
    context: Data<Context>,
    name: Path<String>,
    Query(period): Query<Period>,
) -> Result<HttpResponse, Problem> {
    let permit = AT_ONCE.try_acquire().map_err(|_| {
        Problem::new(Code::Unavailable, "Four exports are running on this node already.")
    })?;
    let pieces = super::start(&context, &name, period).await?.inspect(move |_| {
        let _held_by_the_stream = &permit;
    });
    let (content_type, file) = match name.as_str() {
        JOURNAL => ("text/plain; charset=utf-8", "fullbook.journal".into()),
        name => ("text/csv; charset=utf-8", format!("{name}.csv")),
    };
    Ok(HttpResponse::Ok()
        .content_type(content_type)
        .insert_header(ContentDisposition::attachment(file))
        .streaming(pieces))
}
