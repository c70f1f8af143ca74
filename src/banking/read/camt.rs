//! ISO 20022 camt.053, read as a stream. Only the elements named here count, so every version from
//! 02 on fits.

use chrono::NaiveDate;
use quick_xml::{Reader, escape::resolve_predefined_entity, events::Event};

use super::{
    Balances, Format, Line, Refusal, Statement, StatementFile, bank_references, currency_code,
    is_return_code, label,
    limits::{Allowance, MAX_LINE_BYTES, push_statement},
    plain_amount, quoted, words,
};
use crate::money::{Currency, Minor};

const MAX_DEPTH: usize = 100;
const MAX_BATCH_PAYMENTS: usize = 100_000;
/// How many of its payments a batch that cannot be split names in its text.
const SHOWN_PAYMENTS: usize = 20;

pub fn read(text: &str, mut allowance: Allowance) -> Result<StatementFile, Refusal> {
    let mut file = StatementFile {
        format: Format::Camt053,
        statements: Vec::new(),
        not_booked: 0,
        layout: None,
        read_with: None,
    };
    let mut page = Page::default();
    let mut position = 0;
    each_element(text, |path, text, currency| {
        let Some((_, path)) = path.split_once("/BkToCstmrStmt/Stmt") else { return Ok(()) };
        let done = match path {
            "" => return push_statement(&mut file.statements, std::mem::take(&mut page).finish()?),
            "/Ntry" => {
                let entry = std::mem::take(&mut page.entry);
                file.not_booked += usize::from(entry.is_pending);
                page.add(entry, &mut position, &mut allowance)
            }
            _ => page.set(path, text, currency),
        };
        let entry = if path.starts_with("/Ntry") { page.entries + 1 } else { 0 };
        page.entries += usize::from(path == "/Ntry");
        done.map_err(|cause| {
            page.refusal(if entry > 0 { format!("entry {entry}: {cause}") } else { cause })
        })
    })?;
    if file.statements.is_empty() {
        return Err(Refusal::new("the file holds no camt.053 statement"));
    }
    Ok(file)
}

/// Visits each element at its end, with its path such as `/Document/Amt`, its text and its `Ccy`.
fn each_element(
    xml: &str,
    mut visit: impl FnMut(&str, &str, &str) -> Result<(), Refusal>,
) -> Result<(), Refusal> {
    let broken = |cause: &dyn std::fmt::Display| {
        Refusal::new(format!(
            "the file is not a whole camt.053 statement: {}",
            label(&cause.to_string())
        ))
    };
    let mut reader = Reader::from_str(xml);
    reader.config_mut().expand_empty_elements = true;
    let (mut path, mut parents, mut text, mut currency) =
        (String::new(), Vec::new(), String::new(), String::new());
    loop {
        match reader.read_event().map_err(|error| broken(&error))? {
            Event::Start(start) if parents.len() == MAX_DEPTH || start.len() > MAX_LINE_BYTES => {
                return Err(broken(&format!(
                    "its elements nest more than {MAX_DEPTH} deep, or a tag is longer than {MAX_LINE_BYTES} bytes"
                )));
            }
            Event::Start(start) => {
                parents.push(path.len());
                path.extend(["/", &String::from_utf8_lossy(start.local_name().as_ref())]);
                text.clear();
                currency.clear();
                if let Ok(Some(code)) = start.try_get_attribute("Ccy") {
                    currency.push_str(&String::from_utf8_lossy(&code.value));
                }
            }
            Event::Text(piece) => text.push_str(&piece.decode().map_err(|error| broken(&error))?),
            Event::CData(piece) => text.push_str(&piece.decode().map_err(|error| broken(&error))?),
            Event::GeneralRef(entity) => {
                match entity.resolve_char_ref().map_err(|error| broken(&error))? {
                    Some(character) => text.push(character),
                    None => {
                        let name = String::from_utf8_lossy(&entity);
                        text.push_str(resolve_predefined_entity(&name).ok_or_else(|| {
                            broken(&format!("the entity {} is unknown", quoted(&name)))
                        })?);
                    }
                }
            }
            Event::End(_) => {
                if text.trim().len() > MAX_LINE_BYTES {
                    return Err(Refusal::new(format!(
                        "the text of {} is longer than {MAX_LINE_BYTES} bytes",
                        label(&path)
                    )));
                }
                visit(&path, text.trim(), &currency)?;
                text.clear();
                path.truncate(parents.pop().unwrap_or(0));
            }
            Event::Eof if parents.is_empty() => return Ok(()),
            Event::Eof => return Err(broken(&format!("it ends within {path}; is it cut short?"))),
            _ => {}
        }
    }
}

/// A `Stmt`.
#[derive(Default)]
struct Page {
    id: String,
    account: Option<String>,
    currency: Option<Currency>,
    balance: Balance,
    opening: Option<Balance>,
    closing: Option<Balance>,
    /// The pages of a long statement begin or end with one. These are the first and the last.
    interim: Vec<Balance>,
    entries: usize,
    entry: Entry,
    lines: Vec<Line>,
}

#[derive(Default)]
struct Balance {
    kind: String,
    amount: Amount,
    date: String,
}

#[derive(Default)]
struct Amount {
    value: Box<str>,
    currency: Box<str>,
    direction: Box<str>,
}

/// An `Ntry`.
#[derive(Default)]
struct Entry {
    amount: Amount,
    is_pending: bool,
    is_reversal: bool,
    is_return: bool,
    booking_date: Option<String>,
    value_date: Option<String>,
    bank_id: String,
    note: String,
    /// The id of the payout batch that it books.
    payout_batch: String,
    /// How many payments the bank says that it holds.
    stated_payments: usize,
    payment: Payment,
    payments: Vec<Payment>,
}

/// A `TxDtls`.
#[derive(Default)]
struct Payment {
    amount: Amount,
    is_return: bool,
    bank_id: Box<str>,
    end_to_end_id: Box<str>,
    unstructured: String,
    structured: String,
    note: Box<str>,
    debtor: Side,
    creditor: Side,
}

#[derive(Default)]
struct Side {
    name: Box<str>,
    account: Box<str>,
}

impl Page {
    fn refusal(&self, cause: String) -> Refusal {
        Refusal::new(format!("statement {}: {cause}", quoted(&self.id)))
    }

    fn set(&mut self, path: &str, text: &str, currency: &str) -> Result<(), String> {
        if let Some(path) = path.strip_prefix("/Ntry/") {
            return self.entry.set(path, text, currency);
        }
        match path {
            "/Id" => self.id = text.chars().take(200).collect(),
            "/Acct/Id/IBAN" | "/Acct/Id/Othr/Id" => {
                self.account = self.account.take().or(Some(label(text)))
            }
            "/Acct/Ccy" => self.currency = Some(currency_code(text)?),
            "/Bal/Tp/CdOrPrtry/Cd" => self.balance.kind = text.into(),
            "/Bal/Amt" => self.balance.amount.set(text, currency),
            "/Bal/CdtDbtInd" => self.balance.amount.direction = text.into(),
            "/Bal/Dt/Dt" | "/Bal/Dt/DtTm" => self.balance.date = text.into(),
            "/Bal" => {
                let balance = std::mem::take(&mut self.balance);
                self.currency = Some(self.currency_or(&balance.amount)?);
                match balance.kind.as_str() {
                    "OPBD" if self.opening.as_ref().is_none_or(|it| it.kind == "PRCD") => {
                        self.opening = Some(balance)
                    }
                    "PRCD" => _ = self.opening.get_or_insert(balance),
                    "CLBD" => _ = self.closing.get_or_insert(balance),
                    "ITBD" => {
                        self.interim.truncate(1);
                        self.interim.push(balance);
                    }
                    _ => {}
                }
            }
            _ => {}
        }
        Ok(())
    }

    fn currency_or(&self, first: &Amount) -> Result<Currency, String> {
        self.currency.map_or_else(|| currency_code(&first.currency), Ok)
    }

    /// One line for the entry, or one for each of its payments if their amounts make up the entry's.
    fn add(
        &mut self,
        entry: Entry,
        position: &mut usize,
        allowance: &mut Allowance,
    ) -> Result<(), String> {
        let currency = *self.currency.insert(self.currency_or(&entry.amount)?);
        if entry.is_pending {
            return Ok(());
        }
        let total = entry.amount.signed("", currency)?;
        let booked_on = date(
            entry
                .booking_date
                .as_ref()
                .or(entry.value_date.as_ref())
                .ok_or("it has no booking date")?,
        )?;
        let amounts = entry
            .payments
            .iter()
            .map(|payment| payment.amount.signed(&entry.amount.direction, currency).ok());
        let amounts: Option<Vec<Minor>> = amounts.collect();
        let shown =
            amounts.as_ref().map(|amounts| amounts.iter().copied().map(i128::from).sum::<i128>());

        let mut push = |amount, payments: &[Payment], is_batch| {
            let mut line = entry.line(amount, payments, self.account.as_deref());
            if is_batch && line.text_bytes() > MAX_LINE_BYTES {
                line = entry.line(amount, &payments[..payments.len().min(SHOWN_PAYMENTS)], None);
            }
            *position += 1;
            allowance
                .push(&mut self.lines, Line { position: *position, booked_on, is_batch, ..line })
        };
        match amounts.filter(|amounts| amounts.len() > 1 && shown == Some(total.into())) {
            Some(amounts) => amounts
                .into_iter()
                .zip(entry.payments.chunks(1))
                .try_for_each(|(amount, payment)| push(amount, payment, false)),
            None => {
                // Charges make an entry of money in smaller than its payment. Only other payments make it larger.
                let hides_money = entry.payments.len() == 1
                    && total > 0
                    && shown.is_some_and(|shown| shown < total.into());
                push(
                    total,
                    &entry.payments,
                    entry.payments.len().max(entry.stated_payments) > 1 || hides_money,
                )
            }
        }
    }

    fn finish(mut self) -> Result<Statement, Refusal> {
        let currency = self.currency.ok_or_else(|| self.refusal("it names no currency".into()))?;
        let is_interim = self.closing.is_none();
        let mut interim = std::mem::take(&mut self.interim).into_iter();
        let opening = self.opening.take().or_else(|| interim.next());
        let closing = self.closing.take().or_else(|| interim.next_back());
        let balances = opening.zip(closing).map(|(opening, closing)| {
            Ok(Balances {
                opening: opening.amount.signed("", currency)?,
                closing: closing.amount.signed("", currency)?,
                closed_on: date(&closing.date)?,
                is_interim,
            })
        });
        let balances = balances.transpose().map_err(|cause| self.refusal(cause))?;
        Ok(Statement {
            account: self.account,
            number: self.id,
            currency,
            balances,
            lines: self.lines,
        })
    }
}

impl Entry {
    fn set(&mut self, path: &str, text: &str, currency: &str) -> Result<(), String> {
        // Other batches' ids stay out of the text, so that lines which are stored without them stay known.
        if (path.ends_with("/PmtInfId") || path.ends_with("/MsgId"))
            && text.get(..3).is_some_and(|prefix| prefix.eq_ignore_ascii_case("pob"))
        {
            self.payout_batch = text.into();
        }
        if let Some(path) = path.strip_prefix("NtryDtls/TxDtls/") {
            return self.payment.set(path, text, currency);
        }
        match path {
            "Amt" => self.amount.set(text, currency),
            "CdtDbtInd" => self.amount.direction = text.into(),
            "RvslInd" => self.is_reversal = matches!(text, "true" | "1"),
            "Sts" | "Sts/Cd" => self.is_pending |= matches!(text, "PDNG" | "INFO" | "FUTR"),
            "BookgDt/Dt" | "BookgDt/DtTm" => self.booking_date = Some(text.into()),
            "ValDt/Dt" | "ValDt/DtTm" => self.value_date = Some(text.into()),
            "AcctSvcrRef" => self.bank_id = text.into(),
            "AddtlNtryInf" => self.note = text.into(),
            "NtryDtls/Btch/NbOfTxs" => {
                self.stated_payments =
                    self.stated_payments.saturating_add(text.parse().unwrap_or(usize::MAX))
            }
            "NtryDtls/TxDtls" if self.payments.len() == MAX_BATCH_PAYMENTS => {
                return Err(format!("it has more than {MAX_BATCH_PAYMENTS} payments"));
            }
            "NtryDtls/TxDtls" => self.payments.push(std::mem::take(&mut self.payment)),
            _ => self.is_return |= marks_a_return(path, text),
        }
        Ok(())
    }

    fn line(&self, amount: Minor, payments: &[Payment], own_account: Option<&str>) -> Line {
        let written = words(
            payments
                .iter()
                .flat_map(|payment| [payment.unstructured.as_str(), &payment.structured]),
        );
        let notes =
            words(payments.iter().map(|payment| &*payment.note).chain([self.note.as_str()]));
        let (reference, notes) =
            if written.is_empty() { (notes, written) } else { (written, notes) };
        let names = payments.iter().map(|payment| &*payment.sides(amount < 0)[0].name);
        let ids = (payments.iter().map(|payment| &*payment.bank_id).chain([self.bank_id.as_str()]))
            .chain(payments.iter().map(|payment| &*payment.end_to_end_id));
        let is_return = self.is_return || payments.iter().any(|payment| payment.is_return);
        // A payment that comes back keeps its first debtor and creditor at most banks, but not at all.
        let came_back = is_return || self.is_reversal;
        let is_other = |side: &&Side| {
            !(side.name.is_empty() && side.account.is_empty())
                && Some(&*side.account) != own_account
        };
        let counterparty = match payments {
            [payment] if came_back => payment.sides(amount > 0).into_iter().find(is_other),
            [payment] => Some(payment.sides(amount < 0)[0]),
            _ => None,
        };
        Line {
            amount,
            reference,
            details: words(names.chain([notes.as_str(), &self.payout_batch])),
            bank_references: bank_references(ids),
            is_reversal: self.is_reversal,
            is_return,
            counterparty_name: words(counterparty.map(|side| &*side.name)),
            counterparty_account: words(counterparty.map(|side| &*side.account)),
            ..Line::default()
        }
    }
}

impl Payment {
    fn set(&mut self, path: &str, text: &str, currency: &str) -> Result<(), String> {
        match path {
            "Amt" => self.amount.set(text, currency),
            "AmtDtls/TxAmt/Amt" if self.amount.value.is_empty() => self.amount.set(text, currency),
            "CdtDbtInd" => self.amount.direction = text.into(),
            "Refs/AcctSvcrRef" => self.bank_id = text.into(),
            "Refs/EndToEndId" => self.end_to_end_id = text.into(),
            "RmtInf/Ustrd" => self.unstructured.extend([" ", text]),
            "RmtInf/Strd/CdtrRefInf/Ref" | "RmtInf/Strd/AddtlRmtInf" => {
                self.structured.extend([" ", text])
            }
            "AddtlTxInf" => self.note = text.into(),
            "RltdPties/Dbtr/Nm" | "RltdPties/Dbtr/Pty/Nm" => self.debtor.name = text.into(),
            "RltdPties/Cdtr/Nm" | "RltdPties/Cdtr/Pty/Nm" => self.creditor.name = text.into(),
            "RltdPties/DbtrAcct/Id/IBAN" | "RltdPties/DbtrAcct/Id/Othr/Id" => {
                self.debtor.account = text.into()
            }
            "RltdPties/CdtrAcct/Id/IBAN" | "RltdPties/CdtrAcct/Id/Othr/Id" => {
                self.creditor.account = text.into()
            }
            _ => self.is_return |= marks_a_return(path, text),
        }
        if self.unstructured.len() + self.structured.len() > MAX_LINE_BYTES {
            return Err(format!("a payment's text is longer than {MAX_LINE_BYTES} bytes"));
        }
        Ok(())
    }

    fn sides(&self, creditor_first: bool) -> [&Side; 2] {
        if creditor_first { [&self.creditor, &self.debtor] } else { [&self.debtor, &self.creditor] }
    }
}

fn marks_a_return(path: &str, text: &str) -> bool {
    match path {
        "RtrInf" => true,
        // A transfer that was returned or cancelled, an ACH return, an unpaid direct debit.
        "BkTxCd/Domn/Fmly/SubFmlyCd" => matches!(text, "RRTN" | "RPCR" | "ARET" | "UPDD"),
        // German banks keep their MT940 codes here: `NTRF+159+9002`.
        "BkTxCd/Prtry/Cd" => {
            text.starts_with("NRTI")
                || text == "RRTN"
                || text.split('+').nth(1).is_some_and(is_return_code)
        }
        _ => false,
    }
}

impl Amount {
    fn set(&mut self, value: &str, currency: &str) {
        (self.value, self.currency) = (value.into(), currency.into());
    }

    /// The indicator gives the direction of the money, also on a reversal.
    fn signed(&self, usual_direction: &str, currency: Currency) -> Result<Minor, String> {
        if self.value.is_empty() {
            return Err("an amount is missing".into());
        }
        let own = currency_code(&self.currency)?;
        if own != currency {
            return Err(format!("an amount is in {own}, but the account is in {currency}"));
        }
        let amount = plain_amount(&self.value, currency)?;
        match if self.direction.is_empty() { usual_direction } else { &self.direction } {
            "CRDT" => Ok(amount),
            "DBIT" => Ok(-amount),
            other => Err(format!("{} is neither CRDT nor DBIT", quoted(other))),
        }
    }
}

fn date(text: &str) -> Result<NaiveDate, String> {
    let date = text.get(..10).and_then(|date| NaiveDate::parse_from_str(date, "%Y-%m-%d").ok());
    date.ok_or_else(|| format!("{} is not a date", quoted(text)))
}
