//! Sessions live in Postgres and are looked up on every request, together with their key. So a
//! sign-out or a revocation takes effect on every node at once.

use actix_web::{
    HttpRequest,
    cookie::{Cookie, SameSite},
};
use chrono::TimeDelta;
use ring::hmac;

use crate::{
    access::{
        Staff, audit,
        keys::{self, Key},
    },
    infra::Context,
};

/// A browser takes a `__Host-` cookie only from this very host, over HTTPS or loopback.
const COOKIE: &str = "__Host-fullbook_session";
const LIFETIME: TimeDelta = TimeDelta::hours(12);

/// The value of the session cookie. A browser gets one before signing in, so that the sign-in form has
/// a token too, and a new one afterwards.
#[derive(Clone)]
pub struct SessionSecret(String);

impl SessionSecret {
    pub fn random() -> Self {
        Self(hex::encode(rand::random::<[u8; 32]>()))
    }

    pub fn of(request: &HttpRequest) -> Option<Self> {
        let cookie = request.cookie(COOKIE)?;
        hex::decode_to_slice(cookie.value(), &mut [0; 32]).ok()?;
        Some(Self(cookie.value().to_owned()))
    }

    pub fn cookie(&self) -> Cookie<'static> {
        cookie(COOKIE, self.0.clone())
    }

    /// The CSRF token of every form. Another site can neither read it nor work it out.
    pub fn form_token(&self) -> String {
        hex::encode(hmac::sign(&self.key(), b"form"))
    }

    pub fn accepts(&self, form_token: &str) -> bool {
        hex::decode(form_token).is_ok_and(|tag| hmac::verify(&self.key(), b"form", &tag).is_ok())
    }

    /// What Postgres knows the session by.
    pub fn hash(&self) -> Vec<u8> {
        keys::hash(&self.0)
    }

    fn key(&self) -> hmac::Key {
        hmac::Key::new(hmac::HMAC_SHA256, self.0.as_bytes())
    }
}

pub fn cookie(name: &'static str, value: String) -> Cookie<'static> {
    Cookie::build(name, value)
        .path("/")
        .secure(true)
        .http_only(true)
        .same_site(SameSite::Lax)
        .finish()
}

/// Also ends the browser's `previous` session, and deletes those that have expired.
pub async fn begin(
    context: &Context,
    staff: &Staff,
    previous: &SessionSecret,
) -> sqlx::Result<SessionSecret> {
    let (secret, now) = (SessionSecret::random(), context.clock.real_now());
    let mut tx = context.db.begin().await?;
    sqlx::query!(
        "DELETE FROM console_sessions WHERE sha256 = $1 OR expires_at <= $2",
        previous.hash() as _,
        now
    )
    .execute(&mut *tx)
    .await?;
    sqlx::query!(
        "INSERT INTO console_sessions (sha256, key_id, expires_at) VALUES ($1, $2, $3)",
        secret.hash() as _,
        staff.id as _,
        now + LIFETIME
    )
    .execute(&mut *tx)
    .await?;
    audit::record(&mut tx, staff, "console.sign_in", staff.id, None, now).await?;
    tx.commit().await?;
    Ok(secret)
}

/// The key that began this session, unless the session has expired or the key was revoked.
pub async fn find(context: &Context, secret: &SessionSecret) -> sqlx::Result<Option<Key>> {
    let hash = secret.hash();
    let key = sqlx::query_as!(
        Key,
        "SELECT k.id, k.name, k.role, k.created_at, k.revoked_at
         FROM console_sessions s JOIN api_keys k ON k.id = s.key_id
         WHERE s.sha256 = $1 AND s.expires_at > $2 AND k.revoked_at IS NULL",
        hash,
        context.clock.real_now(),
    );
    context.secret_lookups.run(&hash, key.fetch_optional(&context.db)).await
}

pub async fn end(context: &Context, secret: &SessionSecret) -> sqlx::Result<()> {
    sqlx::query!("DELETE FROM console_sessions WHERE sha256 = $1", secret.hash() as _)
        .execute(&context.db)
        .await?;
    Ok(())
}
