//! The audit log's actions in words.

use itertools::Itertools;

use super::format;

const NAMES: &[(&str, &str)] = &[
    ("activity.pause", "Paused"),
    ("activity.resume", "Resumed"),
    ("bank_account.add", "Added a bank account"),
    ("bank_account.edit", "Edited a bank account"),
    ("bank_account.merge", "Merged two bank accounts"),
    ("bank_account.remove", "Removed a bank account"),
    ("book.import", "Imported a book"),
    ("console.sign_in", "Signed in"),
    ("correction.post", "Posted a correction"),
    ("day.close", "Closed a day"),
    ("deposit.credit", "Credited a deposit from a bank line"),
    ("deposit.enter", "Entered a deposit"),
    ("deposit.import", "Imported an opening balance"),
    ("deposit.restore", "Restored a reversed deposit"),
    ("deposit.reverse", "Reversed a deposit"),
    ("key.create", "Created a key"),
    ("key.revoke", "Revoked a key"),
    ("listing.approve", "Approved a listing"),
    ("listing.cancel", "Cancelled a listing"),
    ("listing.collect_automatically", "Turned automatic collection on"),
    ("listing.collect_manually", "Turned automatic collection off"),
    ("listing.create", "Created a listing"),
    ("listing.decline", "Declined a listing"),
    ("listing.disburse", "Disbursed a loan"),
    ("listing.edit", "Edited a listing"),
    ("listing.grade", "Graded a listing"),
    ("listing.recover", "Booked a recovery"),
    ("listing.repay", "Booked a repayment"),
    ("listing.reschedule", "Rescheduled a loan"),
    ("listing.set_market_terms", "Set a loan's market terms"),
    ("listing.submit", "Submitted a listing"),
    ("listing.write_off", "Wrote a loan off"),
    ("offer.cancel", "Cancelled an offer"),
    ("parked_message.discard", "Discarded a parked message"),
    ("parked_message.replay", "Replayed a parked message"),
    ("party.create", "Created a party"),
    ("party.edit", "Edited a party"),
    ("party.erase", "Erased a party"),
    ("party.reinstate", "Reinstated a party"),
    ("party.suspend", "Suspended a party"),
    ("payout_account.register", "Added a payout account"),
    ("payout_account.remove", "Removed a payout account"),
    ("payout_batch.cancel", "Cancelled a payout batch"),
    ("payout_batch.create", "Made a payout batch"),
    ("payout_batch.download", "Downloaded a payout batch's file"),
    ("payout_batch.release", "Released a payout batch"),
    ("position.transfer", "Transferred a position"),
    ("reconciliation.run", "Reconciled"),
    ("repayment.reverse", "Reversed a repayment"),
    ("sandbox.move_clock", "Moved the sandbox's clock"),
    ("statement.discard", "Discarded a statement"),
    ("statement.import", "Imported a bank's file"),
    ("statement_layout.remove", "Removed a CSV layout"),
    ("statement_layout.save", "Saved a CSV layout"),
    ("statement_line.assign", "Assigned a bank line"),
    ("statement_line.delete", "Deleted a doubled bank line"),
    ("statement_line.unassign", "Unassigned a bank line"),
    ("time_zone.change", "Changed the time zone"),
    ("wallet.rebuild", "Rebuilt a wallet"),
    ("webhook.create", "Added a webhook"),
    ("webhook.disable", "Disabled a webhook"),
    ("webhook.enable", "Enabled a webhook"),
    ("webhook.remove", "Removed a webhook"),
    ("webhook.replay", "Resent events"),
    ("webhook.rotate", "Renewed a webhook's secret"),
    ("withdrawal.fail", "Marked a withdrawal as failed"),
    ("withdrawal.pay", "Marked a withdrawal as paid"),
    ("withdrawal.reopen", "Reopened a withdrawal"),
    ("withdrawal.send", "Sent a withdrawal in a batch"),
];

/// An action that is not listed here comes out like "Offer: cancel".
pub fn describe(action: &str) -> String {
    let named = NAMES.iter().find(|(each, _)| *each == action);
    named.map_or_else(|| format::words(&action.replace('.', ": ")), |(_, name)| (*name).into())
}

/// What actions are about, such as `deposit`.
pub fn topics() -> impl Iterator<Item = &'static str> {
    NAMES.iter().filter_map(|(action, _)| action.split('.').next()).dedup()
}
