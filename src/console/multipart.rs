//! Forms that carry a file. The guard reads only the token, so that the file itself is taken in
//! only by a page that has checked the sender's role.

use std::future::{Ready, ready};

use actix_multipart::{Field, Multipart};
use actix_web::{
    FromRequest, HttpMessage, HttpRequest,
    dev::{Payload, ServiceRequest},
};
use futures_util::TryStreamExt;

use super::request::{Fields, encode};
use crate::web::{Code, Problem};

const MAX_TOKEN_BYTES: usize = 256;

/// What follows the token.
pub struct FileForm(Multipart);

/// The form's first field, if that is its token.
pub async fn read_token(request: &mut ServiceRequest) -> Result<Fields, Problem> {
    let payload = request.take_payload();
    let mut form = Multipart::new(request.headers(), payload);
    let first = form.try_next().await.map_err(malformed)?;
    let Some(mut field) = first.filter(|field| field.name() == Some("_token")) else {
        return Ok(Fields::default());
    };
    let token = field.bytes(MAX_TOKEN_BYTES).await.map_err(malformed)?.map_err(malformed)?;
    drop(field);
    request.extensions_mut().insert(FileForm(form));
    Ok(Fields::read(encode([("_token", &*String::from_utf8_lossy(&token))]).as_bytes()))
}

impl FileForm {
    /// The file's name and its content. Keep the form until the content has been read.
    pub async fn file(&mut self) -> Result<(String, Field), Problem> {
        let field = self.0.try_next().await.map_err(malformed)?.ok_or_else(no_file)?;
        let name = field.content_disposition().and_then(|header| header.get_filename());
        let name = name.filter(|name| !name.is_empty()).ok_or_else(no_file)?;
        Ok((name.chars().filter(|c| !c.is_control()).take(200).collect(), field))
    }
}

impl FromRequest for FileForm {
    type Error = Problem;
    type Future = Ready<Result<Self, Problem>>;

    fn from_request(request: &HttpRequest, _: &mut Payload) -> Self::Future {
        ready(request.extensions_mut().remove().ok_or_else(no_file))
    }
}

fn no_file() -> Problem {
    Problem::invalid("file", "must be chosen")
}

fn malformed(cause: impl std::fmt::Display) -> Problem {
    Problem::new(Code::MalformedRequest, format!("The form cannot be read: {cause}."))
}
