//! What staff should know of a party before they lend to it or pay it.

use foldhash::HashMap;
use itertools::Itertools;
use maud::{Markup, html};

use crate::{
    console::{format, request::StaffRequest},
    ids::PartyId,
    loans::borrowers::{self, TrackRecord},
    parties::{self, Restriction},
};

pub struct Concerns {
    restrictions: HashMap<PartyId, Restriction>,
    records: HashMap<PartyId, TrackRecord>,
}

impl Concerns {
    pub async fn of(
        request: &StaffRequest,
        ids: impl IntoIterator<Item = PartyId>,
    ) -> sqlx::Result<Self> {
        let (context, ids) = (&request.context, ids.into_iter().collect_vec());
        let records = borrowers::track_records(context, &ids).await?;
        let db = &mut *context.db.acquire().await?;
        Ok(Self {
            restrictions: parties::restrictions(db, &ids, context.clock.now()).await?,
            records,
        })
    }

    pub fn record(&self, party: PartyId) -> TrackRecord {
        self.records.get(&party).copied().unwrap_or_default()
    }

    /// Each goes on from the party's name: "is suspended".
    fn phrases(&self, party: PartyId) -> Vec<String> {
        let TrackRecord { late, written_off, most_days_past_due, .. } = self.record(party);
        let restriction = self.restrictions.get(&party).map(|restriction| match restriction {
            Restriction::PartySuspended => "is suspended".to_owned(),
            Restriction::VerificationExpired => "has an expired verification".to_owned(),
            Restriction::PartyErased => "is erased".to_owned(),
        });
        let days = format::count(most_days_past_due.into(), "day");
        let late = match late {
            0 => None,
            1 => Some(format!("has a loan that is {days} late")),
            _ => Some(format!("has {late} loans that are up to {days} late")),
        };
        let written_off = (written_off > 0)
            .then(|| format!("has had {} written off", format::count(written_off, "loan")));
        [restriction, late, written_off].into_iter().flatten().collect()
    }

    /// `who` is such as "The borrower".
    pub fn sentence(&self, party: PartyId, who: &str) -> Option<String> {
        let phrases = self.phrases(party);
        (!phrases.is_empty()).then(|| format!("{who} {}.", phrases.join(", and ")))
    }

    pub fn banner(&self, party: PartyId, who: &str) -> Markup {
        html! { @if let Some(sentence) = self.sentence(party, who) { p.banner.bad { (sentence) } } }
    }

    /// For a table's cell.
    pub fn summary(&self, party: PartyId) -> Markup {
        let TrackRecord { repaying, repaid, written_off, .. } = self.record(party);
        html! {
            @if repaying + repaid + written_off == 0 { "No loans yet" }
            @else { (format::number(repaying)) " being repaid, " (format::number(repaid)) " repaid" }
            @for phrase in self.phrases(party) { small.bad { (format::sentence(&phrase)) } }
        }
    }
}
