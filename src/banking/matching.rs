//! Decides what each new line stands for. Where there is doubt, it stays unmatched and says why.

use std::collections::VecDeque;

use foldhash::{HashMap, HashSet};
use itertools::Itertools;
use sqlx::PgConnection;

use super::{
    booking::{Booking, ROWS_AT_ONCE},
    items::{self, Clues, Item, ItemKind},
    lines::NewLine,
    payout_batches, references,
};
use crate::{
    ids::PartyId,
    money::{Currency, Minor},
    parties,
};

/// Gives each line its party or its note, and adds what follows from that to `booking`.
pub async fn decide(
    tx: &mut PgConnection,
    lines: &mut [NewLine<'_>],
    booking: &mut Booking,
) -> sqlx::Result<()> {
    let (mut clues, mut open) = (Vec::with_capacity(lines.len()), HashMap::default());
    for chunk in lines.chunks(ROWS_AT_ONCE) {
        let (found, items) =
            items::look_up(tx, &chunk.iter().map(|new| new.line).collect_vec()).await?;
        clues.extend(found);
        open.extend(items.into_iter().map(|item| ((item.kind, item.id), item)));
    }
    let named =
        clues.iter().filter_map(|clues| clues.party).chain(open.values().map(|item| item.party_id));
    let erased = parties::erased_among(tx, &named.unique().collect_vec()).await?;
    let mut matcher = Matcher { by_amount: HashMap::default(), erased, booking };
    for item in open.values().sorted_by_key(|item| (item.created_at, item.id)) {
        let key = (item.party_id, item.currency, item.amount);
        matcher.by_amount.entry(key).or_default().push_back(item);
    }

    // Lines compete for items. So the surer rules go first, and within a rule the lines go by their
    // content: the order of a file's rows must not decide.
    let mut lines = lines.iter_mut().zip(&clues).collect_vec();
    lines.sort_by(|(one, _), (other, _)| one.content().cmp(&other.content()));
    for rule in [Matcher::returned_withdrawal, Matcher::named_item] {
        for (new, clues) in lines.iter_mut().filter(|(new, _)| new.party.is_none()) {
            if let Some(item) = rule(&matcher, new, clues) {
                matcher.booking.show(new.id, new.line, item);
                (new.party, new.note) = (Some(item.party_id), None);
            }
        }
    }
    payout_batches::sums::decide(tx, &mut lines, matcher.booking).await?;
    for (new, clues) in lines.into_iter().filter(|(new, _)| !new.is_matched()) {
        if new.note.is_none() {
            match matcher.by_party(new, clues) {
                Ok(party) => new.party = Some(party),
                Err(note) => new.note = Some(note.into()),
            }
        }
        if new.party.is_none() {
            matcher.booking.unmatched(new.id, new.money());
        }
    }
    Ok(())
}

struct Matcher<'a> {
    /// Oldest first.
    by_amount: HashMap<(PartyId, Currency, Minor), VecDeque<&'a Item>>,
    /// No line moves money for these parties.
    erased: HashSet<PartyId>,
    booking: &'a mut Booking,
}

impl<'a> Matcher<'a> {
    /// The bank marks the line as a return, and it fits just one withdrawal.
    fn returned_withdrawal(&self, new: &NewLine, clues: &'a Clues) -> Option<&'a Item> {
        let line = new.line;
        if !(line.is_return || line.is_reversal) || line.is_batch || new.note.is_some() {
            return None;
        }
        let is_return = |item: &&Item| item.kind == ItemKind::Return;
        if clues.has_withdrawal_id || clues.named.iter().any(|item| is_return(&item)) {
            return self.named(new, clues).filter(is_return).exactly_one().ok();
        }
        let of_amount = self.of_amount(new, clues.party?).filter(is_return);
        of_amount.filter(|item| item.could_be_booked_on(line.booked_on)).exactly_one().ok()
    }

    /// The line carries the item's id or bank reference.
    fn named_item(&self, new: &NewLine, clues: &'a Clues) -> Option<&'a Item> {
        self.named(new, clues)
            .find(|item| item.kind != ItemKind::Return && self.booking.awaits(item))
    }

    /// Matches a line by its party and amount, or says why not.
    fn by_party(&mut self, new: &NewLine, clues: &Clues) -> Result<PartyId, &'static str> {
        let (line, is_money_in) = (new.line, new.line.amount > 0);
        let may_be_return = "It may be a withdrawal that came back. If so, assign it to that withdrawal as `return_of`.";
        if line.is_batch {
            return Err("It is a batch of payments whose amounts the bank does not give.");
        }
        if clues.has_several_parties {
            return Err("It carries the payment references of several parties.");
        }
        if is_money_in && (line.is_return || line.is_reversal || clues.has_withdrawal_id) {
            return Err(may_be_return);
        }
        let is_contradicted = clues.named.iter().any(|item| {
            !self.booking.has_shown(item.kind, item.id)
                && (item.is_awaited || item.kind == ItemKind::Return)
                && item.amount.signum() == line.amount.signum()
        });
        if is_contradicted || clues.has_withdrawal_id {
            return Err(
                "It names a deposit or withdrawal that it does not fit: the amount, the party or the state differs.",
            );
        }
        let party = clues.party.ok_or("It carries no party's payment reference.")?;
        if let Some(items) = self.by_amount.get_mut(&(party, new.money().currency, line.amount)) {
            while items.pop_front_if(|item| self.booking.has_shown(item.kind, item.id)).is_some() {}
        }
        let open = || self.of_amount(new, party);
        let recent = || open().filter(|item| item.could_be_booked_on(line.booked_on));
        let awaited =
            recent().find(|item| item.kind != ItemKind::Return && self.booking.awaits(item));
        let is_recent = |kind| recent().any(|item| item.kind == kind);

        if is_money_in {
            let mut returns = recent().filter(|item| item.kind == ItemKind::Return);
            if returns.any(|item| item.is_booked || references::speaks_of_a_return(line)) {
                return Err(may_be_return);
            }
        } else if recent().any(|item| !self.booking.awaits(item)) {
            return Err(
                "A withdrawal of this amount has failed, and the wallet has it back. If this line is that withdrawal, assign it to it.",
            );
        } else if is_recent(ItemKind::Reversal) && is_recent(ItemKind::Withdrawal) {
            return Err(
                "The party has both a withdrawal and a reversed deposit of this amount. Say which it is.",
            );
        }
        match awaited {
            Some(item) => self.booking.show(new.id, line, item),
            None if !is_money_in => {
                return Err(
                    "It is money out, and the party has no withdrawal or reversal of this amount that was open on that day.",
                );
            }
            None if is_recent(ItemKind::Deposit) => {
                return Err(
                    "A deposit of this amount was entered by hand and reversed. Assign the line to it, or to the party if it is new money.",
                );
            }
            None if open().any(|item| item.kind == ItemKind::Deposit && item.is_awaited) => {
                return Err(
                    "A deposit of this amount was entered by hand weeks earlier. Assign the line to it, or to the party if it is new money.",
                );
            }
            None if self.erased.contains(&party) => {
                return Err(
                    "It carries the payment reference of a party that has been erased. Send the money back.",
                );
            }
            None => self.booking.credit(new.id, line, party, new.money()),
        }
        Ok(party)
    }

    /// The items that the line names and fits.
    fn named(&self, new: &NewLine, clues: &'a Clues) -> impl Iterator<Item = &'a Item> {
        clues.named.iter().filter(|item| {
            !clues.has_several_parties
                && clues.party.is_none_or(|party| party == item.party_id)
                && self.is_open_for(item, new)
        })
    }

    /// The party's items that the line fits.
    fn of_amount(&self, new: &NewLine, party: PartyId) -> impl Iterator<Item = &'a Item> {
        let items = self.by_amount.get(&(party, new.money().currency, new.line.amount));
        items.into_iter().flatten().copied().filter(|item| self.is_open_for(item, new))
    }

    fn is_open_for(&self, item: &Item, new: &NewLine) -> bool {
        let refunds_erased_party =
            item.kind == ItemKind::Return && self.erased.contains(&item.party_id);
        !refunds_erased_party
            && item.fits(new.money(), new.line)
            && !self.booking.has_shown(item.kind, item.id)
    }
}
