//! ISO 20022 camt.053. Only the elements named here are read, so every version from 02 on fits.

use chrono::NaiveDate;
use serde::Deserialize;

use super::{
    Balances, Format, Line, Refusal, Statement, StatementFile, bank_references, currency_code,
    plain_amount, quoted, words,
};
use crate::money::{Currency, Minor};

pub fn read(text: &str) -> Result<StatementFile, Refusal> {
    // As a list, so that documents pasted one after the other are all read.
    let documents: Vec<Document> = quick_xml::de::from_str(text)
        .map_err(|error| Refusal(format!("the file is not a whole camt.053 statement: {error}")))?;
    let mut file = StatementFile { format: Format::Camt053, statements: Vec::new(), not_booked: 0 };
    let mut position = 0;
    for source in documents.iter().flat_map(|document| &document.bk_to_cstmr_stmt.stmt) {
        let mut statement = statement(source)
            .map_err(|cause| Refusal(format!("statement {}: {cause}", quoted(&source.id))))?;
        for line in &mut statement.lines {
            position += 1;
            line.position = position;
        }
        file.not_booked += source.ntry.iter().filter(|entry| !entry.is_booked()).count();
        file.statements.push(statement);
    }
    if file.statements.is_empty() {
        return Err(Refusal("the file holds no camt.053 statement".into()));
    }
    Ok(file)
}

fn statement(source: &Stmt) -> Result<Statement, String> {
    let first_amount = source
        .bal
        .first()
        .map(|balance| &balance.amt)
        .or(source.ntry.first().map(|entry| &entry.amt));
    let code = source.acct.ccy.as_ref().or(first_amount.map(|amount| &amount.currency));
    let currency = currency_code(code.ok_or("it names no currency")?)?;

    let of_kind = |kind: &'static str| {
        source.bal.iter().filter(move |balance| balance.tp.cd_or_prtry.cd.trim() == kind)
    };
    // The pages of a long statement begin or end with an interim balance.
    let mut interim = of_kind("ITBD");
    let opening = of_kind("OPBD").chain(of_kind("PRCD")).next().or_else(|| interim.next());
    let closing = of_kind("CLBD").next().or_else(|| interim.next_back());
    let balances = match opening.zip(closing) {
        Some((opening, closing)) => Some(Balances {
            opening: opening.amt.signed(&opening.cdt_dbt_ind, currency)?,
            closing: closing.amt.signed(&closing.cdt_dbt_ind, currency)?,
            closed_on: closing.dt.date()?,
            is_interim: of_kind("CLBD").next().is_none(),
        }),
        None => None,
    };

    let mut all_lines = Vec::new();
    for (index, entry) in source.ntry.iter().enumerate().filter(|(_, entry)| entry.is_booked()) {
        all_lines.extend(
            lines(entry, currency).map_err(|cause| format!("entry {}: {cause}", index + 1))?,
        );
    }
    let id = &source.acct.id;
    Ok(Statement {
        account: id
            .iban
            .as_ref()
            .or(id.othr.as_ref().map(|other| &other.id))
            .map(|name| name.trim().to_owned()),
        number: source.id.trim().to_owned(),
        currency,
        balances,
        lines: all_lines,
    })
}

/// One line for the entry, or one for each of its payments if their amounts make up the entry's.
fn lines(entry: &Ntry, currency: Currency) -> Result<Vec<Line>, String> {
    let total = entry.amt.signed(&entry.cdt_dbt_ind, currency)?;
    let booked_on = entry
        .bookg_dt
        .as_ref()
        .or(entry.val_dt.as_ref())
        .ok_or("it has no booking date")?
        .date()?;
    let payments: Vec<&TxDtls> =
        entry.ntry_dtls.iter().flat_map(|details| &details.tx_dtls).collect();
    let line = |amount: Minor, payments: &[&TxDtls]| {
        let written = words(payments.iter().flat_map(|payment| payment.written()));
        let notes = words(
            payments
                .iter()
                .map(|payment| payment.addtl_tx_inf.as_str())
                .chain([entry.addtl_ntry_inf.as_str()]),
        );
        let (reference, notes) =
            if written.is_empty() { (notes, written) } else { (written, notes) };
        let names = payments.iter().map(|payment| payment.rltd_pties.other_side(amount));
        let ids = (payments
            .iter()
            .map(|payment| &payment.refs.acct_svcr_ref)
            .chain([&entry.acct_svcr_ref]))
        .chain(payments.iter().map(|payment| &payment.refs.end_to_end_id));
        Line {
            position: 0,
            booked_on,
            amount,
            reference,
            details: words(names.chain([notes.as_str()])),
            bank_references: bank_references(ids.map(String::as_str)),
            is_reversal: matches!(entry.rvsl_ind.trim(), "true" | "1"),
            is_batch: payments.len() > 1,
            ..Line::default()
        }
    };
    let parts: Option<Vec<Minor>> = payments
        .iter()
        .map(|payment| {
            let amount =
                payment.amt.as_ref().or(payment.amt_dtls.tx_amt.as_ref().map(|sum| &sum.amt))?;
            amount.signed(payment.cdt_dbt_ind.as_ref().unwrap_or(&entry.cdt_dbt_ind), currency).ok()
        })
        .collect();
    let make_up_total = |parts: &Vec<Minor>| {
        parts.len() > 1 && parts.iter().copied().map(i128::from).sum::<i128>() == total.into()
    };
    Ok(match parts.filter(make_up_total) {
        Some(parts) => parts
            .into_iter()
            .zip(&payments)
            .map(|(amount, payment)| line(amount, &[payment]))
            .collect(),
        None => vec![line(total, &payments)],
    })
}

impl Ntry {
    fn is_booked(&self) -> bool {
        ![&self.sts.text, &self.sts.cd]
            .iter()
            .any(|status| matches!(status.trim(), "PDNG" | "INFO" | "FUTR"))
    }
}

impl TxDtls {
    fn written(&self) -> impl Iterator<Item = &str> {
        let structured =
            self.rmt_inf.strd.iter().flat_map(|part| {
                std::iter::once(&part.cdtr_ref_inf.r#ref).chain(&part.addtl_rmt_inf)
            });
        self.rmt_inf.ustrd.iter().chain(structured).map(String::as_str)
    }
}

impl RltdPties {
    fn other_side(&self, amount: Minor) -> &str {
        let side = if amount < 0 { &self.cdtr } else { &self.dbtr };
        side.pty.as_ref().map_or(&side.nm, |party| &party.nm)
    }
}

impl Amt {
    /// The indicator gives the direction of the money, also on a reversal.
    fn signed(&self, indicator: &str, currency: Currency) -> Result<Minor, String> {
        if currency_code(&self.currency)? != currency {
            return Err(format!(
                "an amount is in {}, but the account is in {}",
                self.currency,
                currency.code()
            ));
        }
        let amount = plain_amount(self.value.trim(), currency)?;
        match indicator.trim() {
            "CRDT" => Ok(amount),
            "DBIT" => Ok(-amount),
            other => Err(format!("{} is neither CRDT nor DBIT", quoted(other))),
        }
    }
}

impl Dt {
    fn date(&self) -> Result<NaiveDate, String> {
        let text = self.dt.as_ref().unwrap_or(&self.dt_tm).trim();
        let date = text.get(..10).and_then(|date| NaiveDate::parse_from_str(date, "%Y-%m-%d").ok());
        date.ok_or_else(|| format!("{} is not a date", quoted(text)))
    }
}

/// Declares elements under the standard's own names.
macro_rules! elements {
    ($($(#[$attribute:meta])* $name:ident { $($(#[$option:meta])* $field:ident: $kind:ty),* $(,)? })*) => {$(
        #[derive(Default, Deserialize)]
        #[serde(rename_all = "PascalCase")]
        $(#[$attribute])*
        struct $name { $($(#[$option])* $field: $kind),* }
    )*};
}

elements! {
    Document { bk_to_cstmr_stmt: BkToCstmrStmt }
    BkToCstmrStmt { stmt: Vec<Stmt> }
    #[serde(default)] Stmt { id: String, acct: Acct, bal: Vec<Bal>, ntry: Vec<Ntry> }
    #[serde(default)] Acct { id: AcctId, ccy: Option<String> }
    AcctId { #[serde(rename = "IBAN")] iban: Option<String>, othr: Option<Othr> }
    Othr { id: String }
    Bal { tp: Tp, amt: Amt, cdt_dbt_ind: String, dt: Dt }
    Tp { cd_or_prtry: Code }
    #[serde(default)] Code { #[serde(rename = "$text")] text: String, cd: String }
    Amt { #[serde(rename = "@Ccy")] currency: String, #[serde(rename = "$text")] value: String }
    #[serde(default)] Dt { dt: Option<String>, dt_tm: String }
    Ntry {
        amt: Amt,
        cdt_dbt_ind: String,
        #[serde(default)] rvsl_ind: String,
        #[serde(default)] sts: Code,
        bookg_dt: Option<Dt>,
        val_dt: Option<Dt>,
        #[serde(default)] acct_svcr_ref: String,
        #[serde(default)] ntry_dtls: Vec<NtryDtls>,
        #[serde(default)] addtl_ntry_inf: String,
    }
    #[serde(default)] NtryDtls { tx_dtls: Vec<TxDtls> }
    #[serde(default)] TxDtls {
        refs: Refs,
        amt: Option<Amt>,
        cdt_dbt_ind: Option<String>,
        amt_dtls: AmtDtls,
        rltd_pties: RltdPties,
        rmt_inf: RmtInf,
        addtl_tx_inf: String,
    }
    #[serde(default)] Refs { acct_svcr_ref: String, end_to_end_id: String }
    AmtDtls { tx_amt: Option<TxAmt> }
    TxAmt { amt: Amt }
    #[serde(default)] RltdPties { dbtr: Side, cdtr: Side }
    #[serde(default)] Side { nm: String, pty: Option<Pty> }
    #[serde(default)] Pty { nm: String }
    #[serde(default)] RmtInf { ustrd: Vec<String>, strd: Vec<Strd> }
    #[serde(default)] Strd { cdtr_ref_inf: CdtrRefInf, addtl_rmt_inf: Vec<String> }
    #[serde(default)] CdtrRefInf { r#ref: String }
}
