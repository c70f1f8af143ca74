use actix_web::http::StatusCode;

macro_rules! codes {
    ($($name:ident = $status:literal, $meaning:literal;)*) => {
        /// Why a request was refused or failed. Also the `reason` of a rejected bid.
        #[derive(
            Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, serde::Serialize,
            serde::Deserialize, strum::Display, strum::IntoStaticStr, strum::VariantArray,
            sqlx::Type, utoipa::ToSchema,
        )]
        #[serde(rename_all = "snake_case")]
        #[strum(serialize_all = "snake_case")]
        #[sqlx(type_name = "text", rename_all = "snake_case")]
        pub enum Code {
            $($name,)*
        }

        impl Code {
            pub fn status(self) -> StatusCode {
                let status = match self { $(Self::$name => $status,)* };
                StatusCode::from_u16(status).unwrap_or(StatusCode::INTERNAL_SERVER_ERROR)
            }

            pub fn meaning(self) -> &'static str {
                match self { $(Self::$name => $meaning,)* }
            }
        }
    };
}

codes! {
    MalformedRequest = 400, "The request could not be read.";
    Unauthenticated = 401, "Send a valid API key or party token as `Authorization: Bearer …`.";
    Forbidden = 403, "This caller may not do that.";
    OwnListing = 403, "A borrower cannot bid on their own listing.";
    OwnOffer = 403, "A seller cannot buy their own offer.";
    InvestorSuspended = 403, "A suspended party cannot bid.";
    PartySuspended = 403, "A suspended party cannot withdraw.";
    VerificationExpired = 403, "The party's `verified_until` has passed, so it cannot bid or withdraw.";
    TicketRequired = 403, "This listing takes bids only with a valid `Fullbook-Ticket` header.";
    NotFound = 404, "There is no such resource.";
    MethodNotAllowed = 405, "This path does not take that method.";
    InvalidState = 409, "The resource's state does not allow that, yet or any more.";
    AlreadyExists = 409, "A value that must be unique is already in use.";
    ListingNotOpen = 409, "The listing has not opened yet, or has closed.";
    ListingFull = 409, "Nothing remains of the listing.";
    ExceedsRemaining = 409, "The bid is larger than what remains of the listing, or the purchase than what remains of the offer.";
    OfferNotOpen = 409, "The offer has been sold or cancelled, or has ended.";
    PriceAboveMaximum = 409, "The price is above the purchase's `max_price`.";
    AlreadyBid = 409, "This listing takes one bid from each investor.";
    BidInFlight = 409, "An earlier bid on this listing is still pending, and there is room for only one of the two.";
    TooManyCancellations = 409, "This investor has cancelled too many bids on this listing to bid on it again.";
    ReflectionPending = 409, "A bid on the listing can still be cancelled, so it cannot be paid out yet.";
    BorrowerSuspended = 409, "A suspended borrower cannot be paid out.";
    BorrowerVerificationExpired = 409, "The borrower's `verified_until` has passed, so it cannot be paid out.";
    PartyErased = 409, "A party that this concerns has been erased, and can do and receive nothing more.";
    EventsExpired = 410, "Events after that one have been deleted for their age.";
    BodyTooLarge = 413, "The request body is too large.";
    InvalidRequest = 422, "A field, parameter or header is missing or wrong.";
    IdempotencyKeyReused = 422, "This `Idempotency-Key` was already used with other values.";
    BelowMinimum = 422, "The bid is below the listing's `min_bid`.";
    OffStep = 422, "The bid is not a multiple of the listing's `bid_step`.";
    ExceedsInvestorLimit = 422, "The investor's bids together would exceed the listing's `max_per_investor`.";
    InsufficientFunds = 422, "The wallet does not have that much available.";
    RateLimited = 429, "Too many requests. Wait for `Retry-After` seconds.";
    SettlementFailed = 500, "The bid could not be written to the books, and holds nothing.";
    InternalError = 500, "Something went wrong in Fullbook. Its log has the cause, under the request id.";
    Paused = 503, "Staff have paused this. Send the same request again later.";
    Unavailable = 503, "Fullbook cannot answer now. Send the same request again after `Retry-After` seconds.";
}

impl Code {
    /// Whether the very same request is worth sending again shortly.
    pub fn retryable(self) -> bool {
        matches!(self, Self::BidInFlight | Self::RateLimited | Self::Paused | Self::Unavailable)
    }
}
