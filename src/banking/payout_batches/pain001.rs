//! Writes ISO 20022 pain.001.001.09, a customer's credit transfers. Payments in EUR follow SEPA's rules.
//!
//! The bytes are a stored format: a batch must give the same file after an upgrade. All text is in
//! SEPA's character set, which has nothing that XML must escape.

use std::fmt::{self, Display};

use chrono::{NaiveDate, SecondsFormat};
use itertools::Itertools;

use crate::{
    clock::DateTime,
    money::{Currency, Minor, Money},
    wallets::withdrawals::{PayoutBatchId, WithdrawalId},
};

pub const MAX_ACCOUNT_LENGTH: usize = 34;
pub const MAX_SEPA_AMOUNT: Minor = 99_999_999_999;
/// `CtrlSum` holds 18 digits.
pub const MAX_TOTAL: Minor = 999_999_999_999_999_999;
const MAX_NAME_LENGTH: usize = 70;

pub fn is_sepa(currency: Currency) -> bool {
    currency.code() == "EUR"
}

/// ISO 9362: four characters for the bank, two letters for the country, two for the place, and perhaps three for the branch.
pub fn is_bic(bic: &str) -> bool {
    matches!(bic.len(), 8 | 11)
        && bic.bytes().enumerate().all(|(at, byte)| {
            byte.is_ascii_uppercase() || byte.is_ascii_digit() && !(4..6).contains(&at)
        })
}

/// An id without its underscore, which SEPA lacks. That leaves a withdrawal's with the 35 characters
/// that `EndToEndId` holds.
pub fn bank_id(id: impl Display) -> String {
    id.to_string().replace('_', "")
}

pub struct Account {
    pub holder: String,
    pub number: String,
    pub is_iban: bool,
}

pub struct Payment {
    pub id: WithdrawalId,
    pub amount: Money,
    pub creditor: Account,
}

pub struct Document<'a> {
    pub id: PayoutBatchId,
    pub created_at: DateTime,
    pub execution_date: NaiveDate,
    pub total: Money,
    pub debtor: Account,
    pub bic: Option<String>,
    pub payments: &'a [Payment],
}

impl Display for Document<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { execution_date, total, debtor, payments, .. } = self;
        let (id, count, currency) = (bank_id(self.id), payments.len(), total.currency);
        let created_at = self.created_at.to_rfc3339_opts(SecondsFormat::Secs, true);
        let (name, account) = (sepa_text(&debtor.holder), debtor.id_element());
        let bank = match &self.bic {
            Some(bic) => format!("<BICFI>{bic}</BICFI>"),
            None => "<Othr><Id>NOTPROVIDED</Id></Othr>".into(),
        };
        // The payee must get the whole amount. In SEPA the scheme sees to that; elsewhere the debtor pays all charges.
        let (service_level, charges) = match is_sepa(currency) {
            true => ("<PmtTpInf><SvcLvl><Cd>SEPA</Cd></SvcLvl></PmtTpInf>", "SLEV"),
            false => ("", "DEBT"),
        };
        write!(
            f,
            r#"<?xml version="1.0" encoding="UTF-8"?>
<Document xmlns="urn:iso:std:iso:20022:tech:xsd:pain.001.001.09">
<CstmrCdtTrfInitn>
<GrpHdr><MsgId>{id}</MsgId><CreDtTm>{created_at}</CreDtTm><NbOfTxs>{count}</NbOfTxs><CtrlSum>{total}</CtrlSum><InitgPty><Nm>{name}</Nm></InitgPty></GrpHdr>
<PmtInf>
<PmtInfId>{id}</PmtInfId><PmtMtd>TRF</PmtMtd><NbOfTxs>{count}</NbOfTxs><CtrlSum>{total}</CtrlSum>{service_level}
<ReqdExctnDt><Dt>{execution_date}</Dt></ReqdExctnDt>
<Dbtr><Nm>{name}</Nm></Dbtr><DbtrAcct><Id>{account}</Id></DbtrAcct><DbtrAgt><FinInstnId>{bank}</FinInstnId></DbtrAgt><ChrgBr>{charges}</ChrgBr>
"#
        )?;
        for Payment { id, amount, creditor } in *payments {
            let (id, name, account) =
                (bank_id(id), sepa_text(&creditor.holder), creditor.id_element());
            // The text repeats the id, because some statements leave `EndToEndId` out.
            writeln!(
                f,
                "<CdtTrfTxInf><PmtId><EndToEndId>{id}</EndToEndId></PmtId><Amt><InstdAmt Ccy=\"{currency}\">{amount}</InstdAmt></Amt>\
                 <Cdtr><Nm>{name}</Nm></Cdtr><CdtrAcct><Id>{account}</Id></CdtrAcct><RmtInf><Ustrd>Withdrawal {id}</Ustrd></RmtInf></CdtTrfTxInf>"
            )?;
        }
        f.write_str("</PmtInf>\n</CstmrCdtTrfInitn>\n</Document>\n")
    }
}

impl Account {
    fn id_element(&self) -> String {
        match self.is_iban {
            true => format!("<IBAN>{}</IBAN>", self.number),
            false => format!("<Othr><Id>{}</Id></Othr>", sepa_text(&self.number)),
        }
    }
}

/// In Latin letters without accents, and cut to the length of a SEPA name.
fn sepa_text(name: &str) -> String {
    let is_allowed = |c: char| c.is_ascii_alphanumeric() || "/-?:().,'+".contains(c);
    let ascii = any_ascii::any_ascii(name).replace('&', "+");
    let mut name = ascii.split(|c| !is_allowed(c)).filter(|word| !word.is_empty()).join(" ");
    name.truncate(MAX_NAME_LENGTH);
    match name.trim_end() {
        "" => "NOTPROVIDED".into(),
        name => name.into(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_keeps_to_sepas_characters_and_length() {
        assert_eq!(sepa_text("Łukasz Großmüller & <Søn>"), "Lukasz Grossmuller + Son");
        assert_eq!(sepa_text("Иван O'Neil"), "Ivan O'Neil");
        assert_eq!(sepa_text("<*>"), "NOTPROVIDED");
        assert_eq!(sepa_text(&"é".repeat(200)), "e".repeat(70));
    }
}
