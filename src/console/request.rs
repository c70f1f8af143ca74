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
use itertools::Itertools;
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use url::form_urlencoded;
use uuid::Uuid;

use super::session::{self, SessionSecret};
use crate::{
    access::{Caller, Staff},
    ids,
    infra::Context,
    pauses::{self, Pause},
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
    pub notice: Option<Notice>,
    pub pauses: Vec<Pause>,
    /// Read before the page reads anything else. See `conflict`.
    pub last_audit_entry: i64,
}

impl StaffRequest {
    pub async fn new(
        request: &HttpRequest,
        context: Data<Context>,
        staff: Staff,
        secret: SessionSecret,
    ) -> sqlx::Result<Self> {
        let last_entry = sqlx::query_scalar!("SELECT max(id) FROM audit_log");
        Ok(Self {
            last_audit_entry: last_entry.fetch_one(&context.db).await?.unwrap_or(0),
            pauses: pauses::list(&context).await?,
            context,
            staff,
            secret,
            uri: request.uri().clone(),
            fields: Fields::of(request),
            notice: Notice::of(request),
        })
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

    /// The page to go back to.
    pub fn back(&self) -> &str {
        within_console(self.get("_back"))
    }

    /// Rewrites each value, given its name.
    pub fn try_map(
        &self,
        rewrite: impl Fn(&str, &str) -> Result<String, Problem>,
    ) -> Result<Self, Problem> {
        let pairs = self.pairs().map(|(name, value)| Ok((name.to_owned(), rewrite(name, value)?)));
        pairs.collect::<Result<_, _>>().map(Self)
    }

    /// The same whenever one form is sent with the same values. The form's random key is part of
    /// it and is stored nowhere, so the id gives no value away.
    pub fn form_id(&self) -> Option<Uuid> {
        let typed = self.pairs().filter(|(name, _)| !name.starts_with('_'));
        let (key, typed) = (self.get("_key"), encode(typed.sorted()));
        (!key.is_empty()).then(|| Uuid::from_u128(ids::derive(&[key.as_bytes(), typed.as_bytes()])))
    }

    pub fn pairs(&self) -> impl Iterator<Item = (&str, &str)> {
        self.0.iter().map(|(name, value)| (name.as_str(), value.as_str()))
    }
}

/// The start page in place of any address outside the back office.
pub fn within_console(path: &str) -> &str {
    let is_ours =
        path.starts_with("/console/") && !path.contains("..") && path.parse::<Uri>().is_ok();
    if is_ours { path } else { HOME }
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

/// What the page after a form says of it, once.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Notice {
    pub text: String,
    pub is_warning: bool,
}

impl Notice {
    pub fn good(text: impl Into<String>) -> Self {
        Self { text: text.into(), is_warning: false }
    }

    fn of(request: &HttpRequest) -> Option<Self> {
        let json = BASE64_URL_SAFE_NO_PAD.decode(request.cookie(NOTICE_COOKIE)?.value()).ok()?;
        serde_json::from_slice(&json).ok()
    }

    pub fn cookie(&self) -> Cookie<'static> {
        let json = serde_json::to_vec(self).unwrap_or_default();
        session::cookie(NOTICE_COOKIE, BASE64_URL_SAFE_NO_PAD.encode(json))
    }
}

pub fn remove_notice() -> Cookie<'static> {
    let mut cookie = Notice::default().cookie();
    cookie.make_removal();
    cookie
}
