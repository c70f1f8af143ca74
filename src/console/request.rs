//! A request to the back office: who sent it, and its fields.

use std::future::{Ready, ready};

use actix_web::{
    FromRequest, HttpMessage, HttpRequest, HttpResponse,
    cookie::Cookie,
    dev::Payload,
    http::{Uri, header},
    web::Data,
};
use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD};
use serde::de::DeserializeOwned;
use url::form_urlencoded;

use super::session::{self, SessionSecret};
use crate::{
    access::{Caller, Staff},
    infra::Context,
    web::{Code, Problem, parse_query},
};

pub const HOME: &str = "/console";
const NOTICE_COOKIE: &str = "__Host-fullbook_notice";

/// A request of signed-in staff.
#[derive(Clone)]
pub struct StaffRequest {
    pub context: Data<Context>,
    pub staff: Staff,
    pub secret: SessionSecret,
    pub uri: Uri,
    pub fields: Fields,
    /// The success message of the form that led to this page.
    pub notice: Option<String>,
}

impl StaffRequest {
    pub fn new(
        request: &HttpRequest,
        context: Data<Context>,
        staff: Staff,
        secret: SessionSecret,
    ) -> Self {
        let notice = (request.cookie(NOTICE_COOKIE))
            .and_then(|cookie| BASE64_URL_SAFE_NO_PAD.decode(cookie.value()).ok())
            .and_then(|text| String::from_utf8(text).ok());
        Self {
            context,
            staff,
            secret,
            uri: request.uri().clone(),
            fields: Fields::of(request),
            notice,
        }
    }

    pub fn caller(&self) -> Caller {
        Caller::Staff(self.staff.clone())
    }

    /// This page's address with one field changed, and without its paging cursor.
    pub fn link_with(&self, name: &str, value: &str) -> String {
        let kept = self.fields.pairs().filter(|(kept, _)| ![name, "cursor"].contains(kept));
        let query = encode(kept.chain([(name, value)]).filter(|(_, value)| !value.is_empty()));
        let mark = if query.is_empty() { "" } else { "?" };
        format!("{}{mark}{query}", self.uri.path())
    }
}

impl FromRequest for StaffRequest {
    type Error = Problem;
    type Future = Ready<Result<Self, Problem>>;

    fn from_request(request: &HttpRequest, _: &mut Payload) -> Self::Future {
        ready(request.extensions().get().cloned().ok_or(Code::Unauthenticated.into()))
    }
}

/// The fields of a query or a form. One that was left blank counts as not sent. Those whose name
/// begins with `_` are the back office's own, and no operation sees them.
#[derive(Clone, Default)]
pub struct Fields(Vec<(String, String)>);

impl Fields {
    pub fn read(encoded: &[u8]) -> Self {
        let pairs = form_urlencoded::parse(encoded)
            .map(|(name, value)| (name.into_owned(), value.trim().to_owned()));
        Self(pairs.filter(|(_, value)| !value.is_empty()).collect())
    }

    pub fn of(request: &HttpRequest) -> Self {
        request.extensions().get().cloned().unwrap_or_default()
    }

    /// Empty if it was not sent.
    pub fn get(&self, name: &str) -> &str {
        self.pairs().find(|(each, _)| *each == name).map_or("", |(_, value)| value)
    }

    /// Parses the fields into the type that the API uses for the same query or body.
    pub fn parse<T: DeserializeOwned>(&self) -> Result<T, Problem> {
        parse_query(&encode(self.pairs().filter(|(name, _)| !name.starts_with('_'))))
    }

    /// The page to go back to. Never one outside the back office.
    pub fn back(&self) -> &str {
        let back = self.get("_back");
        let is_ours =
            back.starts_with("/console/") && !back.contains("..") && back.parse::<Uri>().is_ok();
        if is_ours { back } else { HOME }
    }

    fn pairs(&self) -> impl Iterator<Item = (&str, &str)> {
        self.0.iter().map(|(name, value)| (name.as_str(), value.as_str()))
    }
}

pub fn encode<'a>(pairs: impl IntoIterator<Item = (&'a str, &'a str)>) -> String {
    form_urlencoded::Serializer::new(String::new()).extend_pairs(pairs).finish()
}

pub fn redirect(to: &str, cookie: Option<Cookie<'static>>) -> HttpResponse {
    let mut response = HttpResponse::SeeOther();
    if let Some(cookie) = cookie {
        response.cookie(cookie);
    }
    response.insert_header((header::LOCATION, to)).finish()
}

/// A cookie that makes the next page show this text, once.
pub fn notice(text: &str) -> Cookie<'static> {
    session::cookie(NOTICE_COOKIE, BASE64_URL_SAFE_NO_PAD.encode(text))
}

pub fn remove_notice() -> Cookie<'static> {
    let mut cookie = notice("");
    cookie.make_removal();
    cookie
}
