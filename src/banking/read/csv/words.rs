//! The usual names of columns and the usual words in cells, as [`plain`] spells them. They only
//! save finance a question: a layout can name any other.

// Of two names that a file has, the earlier one wins. The reference and the id tell which lines were
// imported before, so a new name for either could make old lines count again.
pub const DATE: &str = "bookedon bookingdate bookeddate booked postingdate posteddate postdate dateposted entrydate \
    completeddate buchungstag buchungsdatum buchung boekdatum dateopération datedopération datecomptable \
    date datum fecha data dato transactiondate txndate paymentdate valuedate valutadatum wertstellung";
pub const AMOUNT: &str =
    "amount transactionamount betrag umsatz bedrag montant importe importo belopp beløb";
pub const DEBIT: &str =
    "debit debits debitamount paidout moneyout out withdrawal withdrawals soll débit debet outflow";
pub const CREDIT: &str =
    "credit credits creditamount paidin moneyin in deposit deposits haben crédit kredit inflow";
pub const FEE: &str = "fee fees charge charges commission gebühr gebühren frais";
pub const DIRECTION: &str = "debitcredit creditdebit debitorcredit creditordebit debitcreditindicator \
    creditdebitindicator cdtdbtind dc cd dk drcr crdr direction inout sign afbij sollhaben sh sollhabenkennzeichen";
pub const TYPE: &str = "type transactiontype buchungstext";
pub const CURRENCY: &str =
    "currency currencycode ccy cur curr währung waehrung munt devise divisa moneda";
pub const REFERENCE: &str = "paymentreference reference ref remittanceinformation remittanceinfo remittance \
    verwendungszweck mededelingen message memo purpose narrative description transactiondescription details \
    transactiondetails particulars omschrijving référence referenz libellé concepto causale text buchungstext note notes";
pub const NAME: &str =
    "name counterparty counterpartyname payer payername payee sender beneficiary naam auftraggeber";
pub const PAYER: &str = "payer payername sender auftraggeber zahlungspflichtiger";
pub const PAYEE: &str = "payee payeename beneficiary empfänger zahlungsempfängerin";
pub const COUNTERPARTY: &str = "counterpartyname counterparty name naam naamtegenpartij namezahlungsbeteiligter \
    beguenstigterzahlungspflichtiger auftraggeberempfänger";
pub const COUNTERPARTY_ACCOUNT: &str = "counterpartyaccount counterpartyiban payeraccount payeriban tegenrekening \
    tegenrekeningibanbban ibanzahlungsbeteiligter kontonummeriban";
pub const RETURN_REASON: &str = "returnreason returncode redenretour rückgabegrund";
pub const ID: &str = "bankreference bankref transactionid transactionreference";
pub const BALANCE: &str = "balance runningbalance balanceafter saldo solde kontostand";
pub const STATUS: &str = "status state";
/// Their words do not say whether a row is booked.
pub const REMARK: &str =
    "bic swift account accountname category kategorie remark remarks comment comments bemerkung";

pub const BOOKED: &str = "booked book posted completed complete done settled cleared processed executed paid \
    success successful ok confirmed received reconciled gebucht umsatzgebucht abgeschlossen";
pub const NOT_BOOKED: &str = "pending pdng processing inprogress scheduled onhold declined denied failed rejected \
    reverted cancelled canceled vorgemerkt umsatzvorgemerkt ausstehend";

/// Lower case, without spaces or punctuation.
pub fn plain(text: &str) -> String {
    text.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

/// The letters of a row's label, so that `Balance on 17.03.` is also `Balance on 18.03.`.
pub fn letters(text: &str) -> impl Iterator<Item = char> {
    text.chars().filter(|c| c.is_alphabetic()).flat_map(char::to_lowercase)
}

pub fn is_among(list: &str, cell: &str) -> bool {
    let cell = plain(cell);
    !cell.is_empty() && list.split_ascii_whitespace().any(|word| word == cell)
}

/// Whether one of the words of `text` is in the list.
pub fn mentions(list: &str, text: &str) -> bool {
    text.split(|c: char| !c.is_alphabetic()).any(|word| is_among(list, word))
}

/// What a word such as `DR` or `Credit` says of the direction.
pub fn is_money_out(word: &str) -> Option<bool> {
    match word.to_lowercase().as_str() {
        "d" | "dr" | "db" | "debit" | "dbit" | "out" | "outgoing" | "withdrawal" | "s" | "soll"
        | "debet" | "débit" | "af" | "belastung" | "-" => Some(true),
        "c" | "cr" | "credit" | "crdt" | "in" | "incoming" | "deposit" | "h" | "haben" | "bij"
        | "k" | "kredit" | "crédit" | "gutschrift" | "+" => Some(false),
        _ => None,
    }
}
