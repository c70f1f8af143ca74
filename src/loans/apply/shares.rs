//! Shares repayments among a loan's investors, and takes those shares back.

use std::collections::BTreeMap;

use itertools::izip;
use sqlx::PgConnection;

use crate::{
    ids::{ListingId, PartyId},
    infra::postgres::column,
    ledger::{TakeBack, Transfer},
    loans::{loan::Loan, position::Position, repayment_view::RepaymentView, rules::RepaymentId},
    money::Minor,
    schedule::{self, Stake},
};

pub(super) enum Movement {
    Transfer(Transfer),
    TakeBack(TakeBack),
}

/// One investor's part of one repayment.
#[derive(Clone, Copy)]
struct Share {
    investor: PartyId,
    principal: Minor,
    /// After the servicing fee.
    interest: Minor,
    servicing_fee: Minor,
}

impl Position {
    fn add(&mut self, share: Share, sign: Minor) {
        self.principal_received += sign * share.principal;
        self.interest_received += sign * share.interest;
        self.servicing_fees += sign * share.servicing_fee;
    }
}

pub(super) struct Positions {
    /// Each loan's in the order of their investors.
    by_loan: BTreeMap<ListingId, Vec<Position>>,
    /// Those that a share has changed, by loan and index.
    changed: Vec<(ListingId, usize)>,
    new_shares: Vec<(RepaymentId, Vec<Share>)>,
}

impl Positions {
    pub async fn load(tx: &mut PgConnection, loans: &[&Loan]) -> sqlx::Result<Self> {
        let rows = sqlx::query_as!(
            Position,
            "SELECT listing_id, investor_id, paid_out_at, principal, principal_received, interest_received,
                 servicing_fees
             FROM investments WHERE listing_id = ANY($1) ORDER BY listing_id, investor_id",
            column(loans, |loan| loan.id) as _
        )
        .fetch_all(tx)
        .await?;
        let mut by_loan = BTreeMap::<_, Vec<_>>::new();
        rows.into_iter().for_each(|row| by_loan.entry(row.listing_id).or_default().push(row));
        Ok(Self { by_loan, changed: Vec::new(), new_shares: Vec::new() })
    }

    pub fn of(&self, loan: ListingId) -> &[Position] {
        self.by_loan.get(&loan).map_or(&[], Vec::as_slice)
    }

    pub fn investors(&self) -> Vec<PartyId> {
        self.by_loan.values().flatten().map(|position| position.investor_id).collect()
    }

    /// Returns the investors who get some of it.
    pub fn share(
        &mut self,
        loan: &Loan,
        repayment: &RepaymentView,
        movements: &mut Vec<Movement>,
    ) -> Vec<PartyId> {
        let positions = self.of(loan.id);
        let parts = |amount, received: fn(&Position) -> Minor| {
            let stake = |each: &Position| Stake {
                investor: each.investor_id,
                principal: each.principal,
                received: received(each),
            };
            schedule::share(amount, &column(positions, stake))
        };
        let fee = repayment.servicing_fee.minor;
        let shares = izip!(
            positions,
            parts(repayment.principal.minor, |each| each.principal_received),
            parts(repayment.interest.minor - fee, |each| each.interest_received),
            parts(fee, |each| each.servicing_fees),
        );
        let shares: Vec<Share> = shares
            .filter(|(_, principal, interest, fee)| principal + interest + fee > 0)
            .map(|(position, principal, interest, servicing_fee)| Share {
                investor: position.investor_id,
                principal,
                interest,
                servicing_fee,
            })
            .collect();

        let (id, money) = (repayment.id.0, |minor| loan.currency.money(minor));
        let to_platform = [
            Transfer::repayment(loan.id, loan.borrower, repayment.amount, id),
            Transfer::servicing_fee(loan.id, repayment.servicing_fee, id),
            Transfer::late_fee(loan.id, repayment.late_fees, id),
        ];
        let to_investors = shares.iter().flat_map(|share| {
            [
                Transfer::interest(loan.id, share.investor, money(share.interest), id),
                Transfer::principal(loan.id, share.investor, money(share.principal), id),
            ]
        });
        movements.extend(to_platform.into_iter().chain(to_investors).map(Movement::Transfer));
        let credited = self.add(loan.id, &shares, 1);
        self.new_shares.push((repayment.id, shares));
        credited
    }

    /// Returns the investors who give some of it back.
    pub async fn take_back(
        &mut self,
        tx: &mut PgConnection,
        loan: &Loan,
        repayment: &RepaymentView,
        movements: &mut Vec<Movement>,
    ) -> sqlx::Result<Vec<PartyId>> {
        let shares = sqlx::query_as!(
            Share,
            r#"SELECT unnest(investor_ids) AS "investor!: PartyId", unnest(principal) AS "principal!",
                   unnest(interest) AS "interest!", unnest(servicing_fee) AS "servicing_fee!"
               FROM repayment_shares WHERE repayment_id = $1"#,
            repayment.id as _
        )
        .fetch_all(tx)
        .await?;
        let (id, money) = (repayment.id.0, |minor| loan.currency.money(minor));
        movements.extend(shares.iter().map(|share| {
            let received = money(share.principal + share.interest);
            Movement::TakeBack(TakeBack::share_reversal(loan.id, share.investor, received, id))
        }));
        let fees = money(repayment.servicing_fee.minor + repayment.late_fees.minor);
        let transfers = [
            Transfer::fee_reversal(loan.id, fees, id),
            Transfer::repayment_reversal(loan.id, loan.borrower, repayment.amount, id),
        ];
        movements.extend(transfers.map(Movement::Transfer));
        Ok(self.add(loan.id, &shares, -1))
    }

    fn add(&mut self, loan: ListingId, shares: &[Share], sign: Minor) -> Vec<PartyId> {
        let positions = self.by_loan.entry(loan).or_default();
        for share in shares {
            if let Ok(index) =
                positions.binary_search_by_key(&share.investor, |each| each.investor_id)
            {
                positions[index].add(*share, sign);
                self.changed.push((loan, index));
            }
        }
        let moved = shares.iter().filter(|share| share.principal + share.interest > 0);
        moved.map(|share| share.investor).collect()
    }

    pub async fn save(mut self, tx: &mut PgConnection) -> sqlx::Result<()> {
        self.changed.sort_unstable();
        self.changed.dedup();
        let changed = column(&self.changed, |(loan, index)| &self.by_loan[loan][*index]);
        if !changed.is_empty() {
            Position::save(tx, &changed).await?;
        }
        if self.new_shares.is_empty() {
            return Ok(());
        }
        // Postgres has no jagged arrays, so each repayment takes its slice of one array of shares.
        let all: Vec<&Share> = self.new_shares.iter().flat_map(|(_, shares)| shares).collect();
        sqlx::query!(
            "INSERT INTO repayment_shares (repayment_id, investor_ids, principal, interest, servicing_fee)
             SELECT id, ($3::bigint[])[first:last], ($4::bigint[])[first:last], ($5::bigint[])[first:last],
                 ($6::bigint[])[first:last]
             FROM (
                 SELECT id, shares, (sum(shares) OVER (ORDER BY place))::int AS last
                 FROM unnest($1::uuid[], $2::int[]) WITH ORDINALITY AS r (id, shares, place)
             ) r, LATERAL (SELECT last - shares + 1) AS v (first)",
            column(&self.new_shares, |(id, _)| *id) as _,
            &column(&self.new_shares, |(_, shares)| shares.len() as i32),
            column(&all, |share| share.investor) as _,
            &column(&all, |share| share.principal),
            &column(&all, |share| share.interest),
            &column(&all, |share| share.servicing_fee),
        )
        .execute(tx)
        .await?;
        Ok(())
    }
}
