//! Shares repayments among a loan's investors, and takes those shares back.

use std::collections::BTreeMap;

use foldhash::HashMap;
use itertools::{Itertools, izip};
use sqlx::PgConnection;

use crate::{
    ids::{ListingId, PartyId},
    infra::postgres::column,
    ledger::{TakeBack, Transfer},
    loans::{
        loan::Loan,
        position::{Position, Share},
        repayment_view::RepaymentView,
        rules::RepaymentId,
    },
    money::{Minor, Percent},
    schedule::{self, Stake, Withholding},
};

pub(super) enum Movement {
    Transfer(Transfer),
    /// Into a wallet, from which the next movement takes tax or interest before any debt is paid.
    BeforeDeduction(Transfer),
    TakeBack(TakeBack),
}

#[derive(Default)]
pub(super) struct Positions {
    /// Each loan's in the order of their investors.
    by_loan: BTreeMap<ListingId, Vec<Position>>,
    /// Those that a share has changed, by loan and index.
    changed: Vec<(ListingId, usize)>,
    new_shares: Vec<(RepaymentId, Vec<Share>)>,
    /// Only those above zero.
    withholding_rates: HashMap<PartyId, Percent>,
}

impl Positions {
    /// Those of new loans, in the order of their investors. No tax is withheld from their shares.
    pub fn unsaved(new: Vec<Position>) -> Self {
        let mut positions = Self::default();
        for position in new {
            let of_loan = positions.by_loan.entry(position.listing_id).or_default();
            positions.changed.push((position.listing_id, of_loan.len()));
            of_loan.push(position);
        }
        positions
    }

    pub async fn load(tx: &mut PgConnection, loans: &[&Loan]) -> sqlx::Result<Self> {
        let rows = sqlx::query!(
            r#"SELECT listing_id, investor_id, paid_out_at, principal, principal_received, interest_received,
                   servicing_fees, tax_withheld, tax_remainder,
                   (SELECT withholding_rate FROM parties WHERE id = investor_id AND withholding_rate > 0)
                       AS "withholding_rate?: Percent"
               FROM investments WHERE listing_id = ANY($1) ORDER BY listing_id, investor_id"#,
            column(loans, |loan| loan.id) as _,
        );
        let mut positions = Self::default();
        for row in rows.fetch_all(tx).await? {
            positions
                .withholding_rates
                .extend(row.withholding_rate.map(|rate| (row.investor_id, rate)));
            positions.by_loan.entry(row.listing_id).or_default().push(Position {
                listing_id: row.listing_id,
                investor_id: row.investor_id,
                paid_out_at: row.paid_out_at,
                principal: row.principal,
                principal_received: row.principal_received,
                interest_received: row.interest_received,
                servicing_fees: row.servicing_fees,
                tax_withheld: row.tax_withheld,
                tax_remainder: row.tax_remainder,
            });
        }
        Ok(positions)
    }

    pub fn of(&self, loan: ListingId) -> &[Position] {
        self.by_loan.get(&loan).map_or(&[], Vec::as_slice)
    }

    pub fn investors(&self) -> Vec<PartyId> {
        let all = self.by_loan.values().flatten().map(|position| position.investor_id);
        all.sorted_unstable().dedup().collect()
    }

    pub fn share(
        &mut self,
        loan: &Loan,
        repayment: &RepaymentView,
        movements: &mut Vec<Movement>,
    ) -> Vec<Share> {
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
            .filter(|(_, principal, interest, fee)| principal + interest + fee != 0)
            .map(|(position, principal, interest, servicing_fee)| {
                let investor = position.investor_id;
                let tax = self.withholding_rates.get(&investor).map(|rate| {
                    let rates = (rate.value(), loan.state.terms.servicing_fee);
                    schedule::withhold(interest, servicing_fee, rates, position.tax_remainder)
                });
                let Withholding { tax, remainder_change } = tax.unwrap_or_default();
                Share {
                    investor,
                    principal,
                    interest,
                    servicing_fee,
                    tax,
                    tax_remainder: remainder_change,
                }
            })
            .collect();

        let (id, money) = (repayment.id.0, |minor| loan.currency.money(minor));
        let to_platform = [
            Transfer::repayment(loan.id, loan.borrower, repayment.amount, id),
            Transfer::servicing_fee(loan.id, repayment.servicing_fee, id),
            Transfer::late_fee(loan.id, repayment.late_fees, id),
        ];
        movements.extend(to_platform.map(Movement::Transfer));
        for &Share { investor, principal, interest, tax, .. } in &shares {
            let interest = Transfer::interest(loan.id, investor, money(interest), id);
            if tax > 0 {
                let tax = Transfer::withholding_tax(loan.id, investor, money(tax), id);
                movements.extend([Movement::BeforeDeduction(interest), Movement::Transfer(tax)]);
            } else {
                movements.push(Movement::Transfer(interest));
            }
            let principal = Transfer::principal(loan.id, investor, money(principal), id);
            movements.push(Movement::Transfer(principal));
        }
        self.add(loan.id, &shares, 1);
        self.new_shares.push((repayment.id, shares.clone()));
        shares
    }

    /// Returns the shares as they were received.
    pub async fn take_back(
        &mut self,
        tx: &mut PgConnection,
        loan: &Loan,
        repayment: &RepaymentView,
        movements: &mut Vec<Movement>,
    ) -> sqlx::Result<Vec<Share>> {
        let shares = sqlx::query_as!(
            Share,
            r#"SELECT investor_id AS "investor!: PartyId", principal AS "principal!", interest AS "interest!",
                   servicing_fee AS "servicing_fee!", tax AS "tax!", tax_remainder AS "tax_remainder!"
               FROM shares WHERE repayment_id = $1"#,
            repayment.id as _
        )
        .fetch_all(tx)
        .await?;
        let (id, money) = (repayment.id.0, |minor| loan.currency.money(minor));
        movements.extend(shares.iter().flat_map(
            |&Share { investor, principal, interest, tax, .. }| {
                [
                    Movement::BeforeDeduction(Transfer::withholding_tax_reversal(
                        loan.id,
                        investor,
                        money(tax),
                        id,
                    )),
                    Movement::TakeBack(TakeBack::interest_reversal(
                        loan.id,
                        investor,
                        money(interest),
                        id,
                    )),
                    Movement::TakeBack(TakeBack::principal_reversal(
                        loan.id,
                        investor,
                        money(principal),
                        id,
                    )),
                ]
            },
        ));
        let fees = money(repayment.servicing_fee.minor + repayment.late_fees.minor);
        let transfers = [
            Transfer::fee_reversal(loan.id, fees, id),
            Transfer::repayment_reversal(loan.id, loan.borrower, repayment.amount, id),
        ];
        movements.extend(transfers.map(Movement::Transfer));
        self.add(loan.id, &shares, -1);
        Ok(shares)
    }

    fn add(&mut self, loan: ListingId, shares: &[Share], sign: Minor) {
        let positions = self.by_loan.entry(loan).or_default();
        for share in shares {
            if let Ok(index) =
                positions.binary_search_by_key(&share.investor, |each| each.investor_id)
            {
                positions[index].add(*share, sign);
                self.changed.push((loan, index));
            }
        }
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
        let is_taxed = !self.withholding_rates.is_empty();
        sqlx::query!(
            "INSERT INTO repayment_shares (repayment_id, investor_ids, principal, interest, servicing_fee, tax,
                 tax_remainder)
             SELECT id, ($3::bigint[])[first:last], ($4::bigint[])[first:last], ($5::bigint[])[first:last],
                 ($6::bigint[])[first:last], ($7::bigint[])[first:last], ($8::bigint[])[first:last]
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
            is_taxed.then(|| column(&all, |share| share.tax)) as _,
            is_taxed.then(|| column(&all, |share| share.tax_remainder)) as _,
        )
        .execute(tx)
        .await?;
        Ok(())
    }
}
