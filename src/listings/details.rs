//! What describes a listing beyond its terms. It has a table of its own, which no bid reads or writes.

use std::str::FromStr;

use foldhash::HashMap;
use serde::{Deserialize, Serialize};
use sqlx::{PgConnection, PgExecutor, types::Json};
use url::Url;
use utoipa::ToSchema;

use crate::{
    ids::ListingId,
    infra::postgres::column,
    metadata::Metadata,
    text::{self, Label},
};

const MAX_DESCRIPTION_CHARACTERS: usize = 20_000;
const MAX_URL_BYTES: usize = 2_000;
pub const MAX_DOCUMENTS: usize = 20;

#[derive(Clone, Debug, Default)]
pub struct Details {
    pub description: Option<String>,
    pub documents: Vec<Document>,
    pub external_id: Option<String>,
    pub metadata: Metadata,
}

/// A link to a file that the platform hosts. Fullbook never fetches it.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Document {
    #[schema(inline)]
    pub title: Label,
    pub url: HttpsUrl,
    /// Lets a reader tell that the file has not changed, such as `sha256:9f86d081…`.
    #[schema(inline)]
    pub checksum: Option<Label>,
}

#[derive(Clone, Debug, Serialize)]
pub struct HttpsUrl(String);

impl HttpsUrl {
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl FromStr for HttpsUrl {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let url = Url::parse(text).ok().filter(|url| url.scheme() == "https");
        let url = url.ok_or("must be a URL that begins with https://")?;
        if !url.username().is_empty() || url.password().is_some() {
            Err("must not hold a user name or password, because investors see it".into())
        } else if url.as_str().len() > MAX_URL_BYTES {
            Err(format!("must be at most {MAX_URL_BYTES} characters long"))
        } else {
            Ok(Self(url.into()))
        }
    }
}

impl<'de> Deserialize<'de> for HttpsUrl {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        text::parse_string(deserializer, "a URL in quotes")
    }
}

text::string_schema!(
    HttpsUrl,
    "An https URL of at most 2,000 characters.",
    "^https://.+$",
    "https://example.com/accounts-2029.pdf"
);

/// Unlike a [`Label`], it keeps its line breaks.
#[derive(Clone, Debug)]
pub struct Description(pub(super) String);

impl FromStr for Description {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let text = text.trim();
        if text.chars().count() > MAX_DESCRIPTION_CHARACTERS {
            Err(format!("must be at most {MAX_DESCRIPTION_CHARACTERS} characters long"))
        } else if text.chars().any(|c| c.is_control() && !c.is_whitespace()) {
            Err("must not contain control characters".into())
        } else {
            Ok(Self(text.to_owned()))
        }
    }
}

impl<'de> Deserialize<'de> for Description {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        text::parse_string(deserializer, "a string")
    }
}

impl Details {
    pub async fn of(db: impl PgExecutor<'_>, id: ListingId) -> sqlx::Result<Self> {
        Ok(Self::of_all(db, &[id]).await?.remove(&id).unwrap_or_default())
    }

    /// Leaves out the listings that have none.
    pub async fn of_all(
        db: impl PgExecutor<'_>,
        ids: &[ListingId],
    ) -> sqlx::Result<HashMap<ListingId, Self>> {
        let rows = sqlx::query!(
            r#"SELECT listing_id, description, documents AS "documents: Json<Vec<Document>>", external_id,
                   metadata AS "metadata: Metadata"
               FROM listing_details WHERE listing_id = ANY($1)"#,
            ids as _,
        )
        .map(|row| {
            let (description, documents) = (row.description, row.documents.0);
            let (external_id, metadata) = (row.external_id, row.metadata);
            (row.listing_id, Self { description, documents, external_id, metadata })
        });
        Ok(rows.fetch_all(db).await?.into_iter().collect())
    }

    /// Also indexes the words of the title and the description.
    pub async fn save(
        &self,
        tx: &mut PgConnection,
        id: ListingId,
        title: &str,
    ) -> sqlx::Result<()> {
        Self::save_all(tx, &[(id, title, self)]).await
    }

    /// Each with its listing's id and title.
    pub async fn save_all(
        tx: &mut PgConnection,
        all: &[(ListingId, &str, &Self)],
    ) -> sqlx::Result<()> {
        sqlx::query!(
            "INSERT INTO listing_details (listing_id, description, documents, external_id, metadata, words)
             SELECT id, description, documents, external_id, metadata, search_words(concat_ws(' ', title, description))
             FROM unnest($1::bigint[], $2::text[], $3::text[], $4::jsonb[], $5::text[], $6::jsonb[])
                 AS n (id, title, description, documents, external_id, metadata)
             ON CONFLICT (listing_id) DO UPDATE SET (description, documents, external_id, metadata, words) =
                 (excluded.description, excluded.documents, excluded.external_id, excluded.metadata, excluded.words)",
            column(all, |(id, ..)| *id) as _,
            column(all, |(_, title, _)| *title) as _,
            column(all, |(.., details)| details.description.as_deref()) as _,
            column(all, |(.., details)| Json(&details.documents)) as _,
            column(all, |(.., details)| details.external_id.as_deref()) as _,
            column(all, |(.., details)| Json(&details.metadata)) as _,
        )
        .execute(tx)
        .await
        .map(drop)
    }
}
