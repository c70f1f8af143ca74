//! Shares repayments among a loan's investors, and takes those shares back.

use std::collections::BTreeMap;

use foldhash::HashMap;
use itertools::{Itertools, izip};
use sqlx::PgConnection;

use super::movements::Movement;
use crate::{
    ids::{ListingId, PartyId},
    infra::{Writes, postgres::column},
    ledger::{TakeBack, Transfer},
    loans::{
        loan::Loan,
        position::{Position, Share, Traded},
        repayment_view::RepaymentView,
        rules::{Journal, Paid, RepaymentId},
        sharing::{self, Trading},
    },
    money::{Minor, Percent},
    schedule::{self, Withholding},
};

#[derive(Default)]
pub(super) struct Positions {
    /// Each loan's in the order of their investors.
    by_loan: BTreeMap<ListingId, Vec<Position>>,
    /// Those that a share has changed, by loan and index.
    changed: Vec<(ListingId, usize)>,
    new_shares: Vec<(RepaymentId, Vec<Share>)>,
    /// Only those above zero.
    withholding_rates: HashMap<PartyId, Percent>,
    /// Of the loans that have trades, with each position's part as it is stored.
    trading: BTreeMap<ListingId, (Trading, Vec<Traded>)>,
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
        for row in rows.fetch_all(&mut *tx).await? {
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
                traded: Traded::default(),
            });
        }
        positions.load_trading(tx, loans).await?;
        Ok(positions)
    }

    async fn load_trading(&mut self, tx: &mut PgConnection, loans: &[&Loan]) -> sqlx::Result<()> {
        for loan in loans {
            let stored = |trading| (trading, vec![Traded::default(); self.of(loan.id).len()]);
            if let Some(stored) = loan.trading.map(stored) {
                self.trading.insert(loan.id, stored);
            }
        }
        if self.trading.is_empty() {
            return Ok(());
        }
        let ids = self.trading.keys().copied().collect_vec();
        let rows =
            sqlx::query!("SELECT * FROM traded_positions WHERE listing_id = ANY($1)", ids as _);
        for row in rows.fetch_all(tx).await? {
            let positions = self.by_loan.entry(row.listing_id).or_default();
            let index = Position::find(positions, row.investor_id);
            let (Ok(index), Some((_, stored))) = (index, self.trading.get_mut(&row.listing_id))
            else {
                continue;
            };
            stored[index] = Traded {
                principal_bought: row.principal_bought,
                principal_sold: row.principal_sold,
                principal_offset: row.principal_offset,
                interest_offset: row.interest_offset,
                fee_offset: row.fee_offset,
                interest_reserved: row.interest_reserved,
            };
            positions[index].traded = stored[index];
        }
        Ok(())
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
        paid: Paid,
        movements: &mut Vec<Movement>,
    ) -> Vec<Share> {
        let positions = self.by_loan.entry(loan.id).or_default();
        let parts = sharing::split(positions, paid);
        if let Some((trading, _)) = self.trading.get_mut(&loan.id) {
            trading.note_reserved(positions);
        }
        let shares: Vec<Share> = izip!(&*positions, parts)
            .filter(|(_, part)| *part != [0; 3])
            .map(|(position, [principal, interest, servicing_fee])| {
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
        let shares = Share::of_repayment(tx, repayment.id).await?;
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

    /// Call it after `take_back`. `entries` counts those of the journal up to the reversal.
    pub fn follow_reversal(&mut self, loan: &Loan, entries: usize, shares: &[Share]) {
        if let Some((trading, _)) = self.trading.get_mut(&loan.id) {
            let entries = loan.journal.entries[..entries].to_vec();
            let journal = Journal { terms: loan.journal.terms, entries };
            trading.follow_reversal(&journal, self.by_loan.entry(loan.id).or_default(), shares);
        }
    }

    fn add(&mut self, loan: ListingId, shares: &[Share], sign: Minor) {
        let positions = self.by_loan.entry(loan).or_default();
        for share in shares {
            if let Ok(index) = Position::find(positions, share.investor) {
                positions[index].add(*share, sign);
                self.changed.push((loan, index));
            }
        }
    }

    /// Only reserved interest changes any of this.
    async fn save_trading(&self, tx: &mut PgConnection) -> sqlx::Result<()> {
        let (mut changed, mut reserved) = (Vec::new(), Vec::new());
        for (&loan, (trading, stored)) in &self.trading {
            let pairs = izip!(self.of(loan), stored).filter(|(now, stored)| now.traded != **stored);
            changed.extend(pairs.map(|(position, _)| position));
            reserved.extend(trading.interest_reserved.map(|interest| (loan, interest)));
        }
        if reserved.is_empty() {
            return Ok(());
        }
        let mut writes = Writes::default();
        Position::write_traded_in(&mut writes, &changed);
        writes
            .step(
                "reserved",
                "UPDATE loans SET interest_reserved = n.interest FROM unnest(?::bigint[], ?::bigint[]) AS n (id, interest)
                 WHERE listing_id = n.id",
            )
            .bind(column(&reserved, |(loan, _)| *loan))
            .bind(column(&reserved, |(_, interest)| *interest));
        writes.execute(tx).await
    }

    pub async fn save(mut self, tx: &mut PgConnection) -> sqlx::Result<()> {
        self.save_trading(tx).await?;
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
