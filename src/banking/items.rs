//! The things in the books that a line could show, and which of them a line points to.

use chrono::{NaiveDate, TimeDelta};
use foldhash::HashMap;
use itertools::Itertools;
use serde::Serialize;
use sqlx::PgConnection;
use utoipa::ToSchema;
use uuid::Uuid;

use super::{read::Line, references};
use crate::{
    clock::DateTime,
    ids::PartyId,
    money::{Currency, Minor, Money},
};

/// The books and the bank may date one payment this far apart.
pub const LONGEST_TRANSIT: TimeDelta = TimeDelta::days(14);

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, ToSchema, sqlx::Type, strum::IntoStaticStr,
)]
#[strum(serialize_all = "snake_case")]
#[serde(rename_all = "snake_case")]
#[sqlx(type_name = "text", rename_all = "snake_case")]
#[schema(as = LineItemKind)]
pub enum ItemKind {
    /// Money in from a party.
    Deposit,
    /// Money out: the bank takes a deposit back.
    Reversal,
    /// Money out to a party.
    Withdrawal,
    /// Money in: a withdrawal comes back.
    Return,
}

/// A row of the view `open_items`: something that no line shows yet.
#[derive(Clone, Debug)]
pub struct Item {
    pub kind: ItemKind,
    pub id: Uuid,
    pub party_id: PartyId,
    pub currency: Currency,
    /// Negative for money out.
    pub amount: Minor,
    /// The bank's, in capitals.
    pub reference: Option<String>,
    pub created_at: DateTime,
    pub settled_at: Option<DateTime>,
    /// The books have moved its money already. For a return, that means its withdrawal has failed.
    pub is_booked: bool,
    /// False for a deposit that was reversed, a withdrawal that failed, and most returns.
    pub is_awaited: bool,
}

impl Item {
    /// A credit that the bank takes back is no withdrawal, and a returned payment is no deposit.
    pub fn fits(&self, money: Money, line: &Line) -> bool {
        self.currency.money(self.amount) == money
            && match self.kind {
                ItemKind::Withdrawal => !line.is_reversal,
                ItemKind::Deposit => !line.is_return,
                ItemKind::Reversal | ItemKind::Return => true,
            }
    }

    /// A deposit is entered by hand once the money has come, so a line booked much later may be other
    /// money. A withdrawal is sent only after its request, and comes back soon if at all.
    pub fn could_be_booked_on(&self, day: NaiveDate) -> bool {
        let is_soon_after = |time: DateTime| day <= time.date_naive() + LONGEST_TRANSIT;
        // A bank's booking day, in its own time zone, can be one behind the day in UTC.
        let is_after_request = day >= self.created_at.date_naive() - TimeDelta::days(1);
        match self.kind {
            ItemKind::Deposit => is_soon_after(self.created_at),
            ItemKind::Reversal => true,
            ItemKind::Withdrawal if self.is_awaited => is_after_request,
            _ => is_after_request && self.settled_at.is_none_or(is_soon_after),
        }
    }
}

/// The open items that belong to one of `parties`, or have one of `ids` or `references`. Oldest first.
/// An opening deposit is found only by its id, because a party's new payment may have its amount.
pub async fn open(
    tx: &mut PgConnection,
    parties: &[PartyId],
    ids: &[Uuid],
    references: &[&str],
) -> sqlx::Result<Vec<Item>> {
    sqlx::query_as!(
        Item,
        r#"SELECT kind AS "kind!: ItemKind", id AS "id!", party_id AS "party_id!: PartyId",
               currency AS "currency!: Currency", amount AS "amount!", in_capitals(reference) AS reference,
               created_at AS "created_at!", settled_at, is_booked AS "is_booked!", is_awaited AS "is_awaited!"
           FROM (
               SELECT * FROM open_items i WHERE party_id = ANY($1)
                   AND (kind <> 'deposit' OR NOT (SELECT is_opening FROM deposits WHERE id = i.id))
               UNION SELECT * FROM open_items WHERE id = ANY($2)
               UNION SELECT * FROM open_items WHERE in_capitals(reference) = ANY($3)
           ) found ORDER BY created_at, id, kind"#,
        parties as _,
        ids,
        references as _
    )
    .fetch_all(tx)
    .await
}

/// What a line's text and ids point to.
pub struct Clues {
    /// The party whose payment reference it carries, if there is just one.
    pub party: Option<PartyId>,
    pub has_several_parties: bool,
    pub has_withdrawal_id: bool,
    /// The open items whose id or bank reference it carries.
    pub named: Vec<Item>,
}

/// The clues of each line, and the open items that they lead to.
pub async fn look_up(
    tx: &mut PgConnection,
    lines: &[&Line],
) -> sqlx::Result<(Vec<Clues>, Vec<Item>)> {
    let references = lines.iter().map(|line| references::parties(line.texts())).collect_vec();
    let parties: HashMap<_, _> = sqlx::query!(
        "SELECT reference_number, id FROM parties WHERE reference_number = ANY($1)",
        references.iter().flatten().copied().unique().collect_vec() as _
    )
    .map(|row| (row.reference_number, row.id))
    .fetch_all(&mut *tx)
    .await?
    .into_iter()
    .collect();
    let withdrawals = lines.iter().map(|line| references::withdrawals(line)).collect_vec();
    let names = lines.iter().map(|line| references::bank_names(line)).collect_vec();
    let items = open(
        tx,
        &parties.values().copied().collect_vec(),
        &withdrawals.concat(),
        &names.iter().flatten().map(String::as_str).unique().collect_vec(),
    )
    .await?;

    let by_id = items.iter().into_group_map_by(|item| item.id);
    let mut by_name = items.iter().into_group_map_by(|item| item.reference.as_ref());
    // A reference that several withdrawals share names none of them.
    for named in by_name.values_mut() {
        let counts = named.iter().counts_by(|item| item.kind);
        named.retain(|item| item.kind == ItemKind::Deposit || counts.get(&item.kind) == Some(&1));
    }
    let clues = itertools::izip!(lines, references, withdrawals, &names).map(
        |(line, references, ids, names)| {
            let party =
                references.iter().filter_map(|found| parties.get(found).copied()).at_most_one();
            let (has_several_parties, party) = (party.is_err(), party.ok().flatten());
            // Every withdrawal could come back, and banks reuse references. So one counts only on a
            // line that could be this withdrawal's return.
            let is_meant = |item: &&&Item| {
                item.kind != ItemKind::Return
                    || item.amount == line.amount
                        && item.could_be_booked_on(line.booked_on)
                        && party.is_none_or(|party| party == item.party_id)
            };
            let by_reference = names.iter().filter_map(|name| by_name.get(&Some(name))).flatten();
            let named = (ids.iter().filter_map(|id| by_id.get(id)).flatten())
                .chain(by_reference.filter(is_meant));
            Clues {
                has_several_parties,
                party,
                has_withdrawal_id: !ids.is_empty(),
                named: named.unique_by(|item| (item.kind, item.id)).copied().cloned().collect(),
            }
        },
    );
    Ok((clues.collect(), items))
}
