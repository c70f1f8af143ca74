//! Whether a loan's positions can be traded, and on which terms.

use rust_decimal::Decimal;
use serde::{Deserialize, Serialize};
use sqlx::PgConnection;
use utoipa::ToSchema;

use super::{Approval, InvalidTerm};
use crate::{
    ids::ListingId,
    money::{Percent, Premium},
    text::Reason,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, ToSchema, sqlx::FromRow)]
pub struct MarketTerms {
    /// Whether investors may offer their positions once the loan is paid out.
    pub tradable: bool,
    /// Percent of each sale's price, which the seller pays to the platform.
    pub seller_fee: Percent,
    pub min_premium: Premium,
    pub max_premium: Premium,
}

/// A term that is left out stays as it is.
#[derive(Default, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
#[schema(examples(json!({"tradable": true, "seller_fee": "0.5", "min_premium": "-20", "max_premium": "5"})))]
pub struct MarketChanges {
    pub tradable: Option<bool>,
    /// Below 100.
    pub seller_fee: Option<Percent>,
    pub min_premium: Option<Premium>,
    pub max_premium: Option<Premium>,
    /// Goes into the audit log.
    #[schema(inline)]
    pub reason: Option<Reason>,
}

impl From<&Approval> for MarketChanges {
    fn from(&Approval { tradable, seller_fee, min_premium, max_premium, .. }: &Approval) -> Self {
        Self { tradable, seller_fee, min_premium, max_premium, reason: None }
    }
}

impl Default for MarketTerms {
    fn default() -> Self {
        let (min_premium, max_premium) = (Premium::MIN, Premium::MAX);
        Self { tradable: false, seller_fee: Percent::default(), min_premium, max_premium }
    }
}

impl MarketTerms {
    pub fn with(self, changes: &MarketChanges) -> Result<Self, InvalidTerm> {
        let terms = Self {
            tradable: changes.tradable.unwrap_or(self.tradable),
            seller_fee: changes.seller_fee.unwrap_or(self.seller_fee),
            min_premium: changes.min_premium.unwrap_or(self.min_premium),
            max_premium: changes.max_premium.unwrap_or(self.max_premium),
        };
        if terms.seller_fee.value() >= Decimal::ONE_HUNDRED {
            return Err(InvalidTerm::new("seller_fee", "must be below 100"));
        }
        if terms.min_premium > terms.max_premium {
            return Err(InvalidTerm::new("max_premium", "must not be below `min_premium`"));
        }
        Ok(terms)
    }

    /// The caller holds the listing's lock.
    pub async fn save(self, tx: &mut PgConnection, id: ListingId) -> sqlx::Result<()> {
        sqlx::query!(
            "UPDATE listings SET tradable = $2, seller_fee = $3, min_premium = $4, max_premium = $5 WHERE id = $1",
            id as _,
            self.tradable,
            self.seller_fee as _,
            self.min_premium as _,
            self.max_premium as _,
        )
        .execute(tx)
        .await
        .map(drop)
    }
}
