//! Holds the history, and what Postgres has, to each promise.

use std::{
    collections::{BTreeMap, HashMap, HashSet},
    fmt,
    sync::Arc,
    time::Instant,
};

use fullbook::{
    bids::{Bid, RefusalReason, Status},
    finance::reconcile,
    ids::{BidId, ListingId, PartyId},
    money::Minor,
};
use futures_util::{StreamExt, TryStreamExt, stream};
use sqlx::PgPool;
use tokio::time::timeout;
use uuid::Uuid;

use super::{
    bidder::Bidder,
    history::{Answer, Episode},
    loans::Loans,
    market::{Fate, Market},
    recovery,
    stage::{NODES, Stage},
    trades::Trades,
};

const EXAMPLES: usize = 3;

/// Each query selects what breaks a promise.
const BOOKS: [(&str, &str); 7] = [
    (
        "overfunded, or raised is not the sum of the bids",
        "SELECT l.id::text FROM listings l LEFT JOIN bids b ON b.listing_id = l.id AND b.status IN ('accepted', 'invested')
         GROUP BY l.id HAVING l.raised > l.amount OR l.raised <> coalesce(sum(b.amount), 0)",
    ),
    (
        "a wallet is negative, or holds other than its accepted bids",
        "SELECT party_id::text FROM wallets w LEFT JOIN bids b ON b.investor_id = party_id AND b.status = 'accepted'
         GROUP BY party_id, available, held HAVING available < 0 OR held <> coalesce(sum(b.amount), 0)",
    ),
    (
        "a bid has other than one hold",
        "SELECT (listing_id, suffix)::text FROM (SELECT listing_id, suffix FROM bids WHERE status <> 'rejected') b
         FULL JOIN (SELECT listing_id, bid_suffix AS suffix, count(*) FROM transfers WHERE kind = 'hold' GROUP BY 1, 2) t
         USING (listing_id, suffix) WHERE t.count IS DISTINCT FROM 1 OR b.suffix IS NULL",
    ),
    (
        "a hold is left on a listing that has ended",
        "SELECT DISTINCT l.id::text FROM listings l JOIN bids b ON b.listing_id = l.id
         WHERE b.status = 'accepted' AND l.status NOT IN ('open', 'funded')",
    ),
    (
        "a transfer or an event is dated in the future, or before the run",
        // The run's loans were paid out, and their borrower withdrew the money, 400 days ago.
        "SELECT time::text FROM (
             SELECT posted_at FROM transfers UNION ALL SELECT at FROM events
             WHERE kind NOT IN ('listing.disbursed', 'withdrawal.requested') OR current_date - at::date NOT IN (400, 401)
         ) times (time)
         WHERE time NOT BETWEEN now() - interval '30 days' AND clock_timestamp()",
    ),
    (
        "a day was closed at another hour than midnight in UTC",
        "SELECT day::text FROM closed_days WHERE ends_at <> (day + 1)::timestamp AT TIME ZONE 'UTC'",
    ),
    ("a message was parked", "SELECT cause FROM parked_messages"),
];

/// Examples of each kind of break.
#[derive(Default)]
pub struct Breaks(BTreeMap<&'static str, Vec<String>>);

impl Breaks {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    fn add(&mut self, kind: &'static str, example: impl fmt::Debug) {
        self.0.entry(kind).or_default().push(format!("{example:?}"));
    }
}

impl fmt::Display for Breaks {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (kind, examples) in &self.0 {
            writeln!(f, "BREAK: {kind} ({})", examples.len())?;
            examples.iter().take(EXAMPLES).try_for_each(|example| writeln!(f, "    {example}"))?;
        }
        Ok(())
    }
}

pub async fn all(
    stage: &mut Stage,
    market: &Arc<Market>,
    loans: &Loans,
    trades: &Trades,
    episodes: &[Episode],
) -> Breaks {
    let mut breaks = Breaks::default();
    for episode in episodes {
        if let Err(wrong) = episode.recovery {
            breaks.add("stuck after a fault had healed", (episode.fault, wrong));
        }
    }
    if timeout(recovery::LIMIT, recovery::outboxes_past(&stage.world, Uuid::now_v7()))
        .await
        .is_err()
    {
        breaks.add("stuck after a fault had healed", "the outboxes never empty");
    }
    for node in &mut stage.nodes {
        if let Some(status) = node.exit_status() {
            breaks.add("a node ended by itself", status);
        }
        node.logged("panicked").iter().for_each(|line| breaks.add("a node panicked", line));
    }
    for (kind, example) in
        [loans.breaks(&stage.world).await, trades.breaks(&stage.world).await].concat()
    {
        breaks.add(kind, example);
    }
    let db = &stage.world.db().clone();
    // Before the last purchases, which use every listing.
    let excused = in_use_when_redis_forgot(market, episodes);
    if breaks.is_empty() {
        buy_what_remains(db, market, &mut breaks).await;
    }

    let rows =
        sqlx::query_as("SELECT * FROM bids").fetch(db).map_ok(|bid: Bid| (bid.placement.id, bid));
    let rows: HashMap<_, _> = rows.try_collect().await.unwrap();
    check_answers(market, loans, &rows, &mut breaks);
    check_gates(stage, &excused, &rows, &mut breaks);
    check_books(db, market, &rows, &mut breaks).await;
    let report = reconcile::run(&stage.world.context, &stage.world.redis()).await.unwrap();
    if !report.clean {
        breaks.add("reconciliation finds breaks", format_args!("{report}"));
    }
    breaks
}

/// Never stuck, never over: what Postgres says remains can be bought, and not a cent more.
async fn buy_what_remains(db: &PgPool, market: &Arc<Market>, breaks: &mut Breaks) {
    let open = "SELECT id, amount - raised FROM listings
                WHERE approved_at IS NOT NULL AND closed_at IS NULL AND closes_at > now() + interval '1 hour'";
    let open: Vec<(ListingId, Minor)> = sqlx::query_as(open).fetch_all(db).await.unwrap();
    assert!(!open.is_empty());
    let buy = async |(index, (listing, remaining)): (usize, (ListingId, Minor))| {
        let mut buyer = Bidder::tied_to(market.clone(), index % NODES);
        let rest = if remaining > 0 { Some(buyer.buy(listing, remaining).await) } else { None };
        (listing, remaining, rest, buyer.buy(listing, 1).await)
    };
    let bought: Vec<_> =
        stream::iter(open).enumerate().map(buy).buffer_unordered(8).collect().await;
    for (listing, remaining, rest, cent) in bought {
        if rest.as_ref().is_some_and(|rest| {
            *rest != Answer::Bid { status: Status::Accepted, amount: remaining }
        }) {
            breaks.add("capacity is stranded", (listing, remaining, rest));
        } else if cent != (Answer::Refused { code: "listing_full".into(), recorded: false }) {
            breaks.add("the gate of a full listing lets a bid through", (listing, cent));
        }
    }
}

/// An answer is true, and there is one bid for each key at most.
fn check_answers(market: &Market, loans: &Loans, rows: &HashMap<BidId, Bid>, breaks: &mut Breaks) {
    let stories = market.history.stories.lock();
    for story in stories.iter() {
        let row = rows.get(&story.id);
        if let Err(kind) = story.agrees_with(row) {
            breaks.add(kind, (story, row));
        }
    }
    let sent: HashSet<_> = stories.iter().map(|story| story.id).collect();
    let closes: HashSet<_> = market
        .listings
        .lock()
        .iter()
        .filter(|it| it.fate != Fate::StaysOpen)
        .map(|it| it.id)
        .collect();
    for (id, row) in rows {
        if !sent.contains(id) && !loans.ids.contains(&id.listing) {
            breaks.add("doubled: a bid that no key accounts for", row);
        }
        let has_cause = match row.reason {
            None | Some(RefusalReason::ListingFull | RefusalReason::ExceedsRemaining) => true,
            Some(RefusalReason::InsufficientFunds) => {
                market.poor.iter().any(|poor| poor.id == row.placement.investor)
            }
            Some(RefusalReason::ListingNotOpen) => closes.contains(&id.listing),
            Some(_) => false,
        };
        if !has_cause {
            breaks.add("a bid was rejected without cause", row);
        }
    }
}

fn in_use_when_redis_forgot(market: &Market, episodes: &[Episode]) -> HashSet<ListingId> {
    let mut last_use = HashMap::<ListingId, Instant>::new();
    for story in market.history.stories.lock().iter() {
        let last = last_use.entry(story.id.listing).or_insert(story.ended);
        *last = story.ended.max(*last);
    }
    let forgetful: Vec<_> =
        episodes.iter().filter(|episode| episode.fault.makes_redis_forget()).collect();
    let listings = market.listings.lock();
    let excused = listings.iter().filter(|listing| {
        let in_use = |episode: &&Episode| {
            listing.opened < episode.ended
                && last_use.get(&listing.id).is_none_or(|last| *last > episode.struck)
        };
        forgetful.iter().any(in_use)
    });
    excused.map(|listing| listing.id).collect()
}

/// Postgres and the audit cover for a gate that miscounts, so no client would see it. Neither may
/// have had to, unless Redis forgot something while the listing was in use.
fn check_gates(
    stage: &Stage,
    excused: &HashSet<ListingId>,
    rows: &HashMap<BidId, Bid>,
    breaks: &mut Breaks,
) {
    for row in rows.values().filter(|row| !excused.contains(&row.placement.id.listing)) {
        if matches!(row.reason, Some(RefusalReason::ListingFull | RefusalReason::ExceedsRemaining))
        {
            breaks.add("a gate admitted more than its listing had", row);
        }
    }
    for line in stage.nodes.iter().flat_map(|node| node.logged("a gate disagrees with Postgres")) {
        if !excused.contains(&line["listing"].as_str().unwrap().parse().unwrap()) {
            breaks.add("a gate miscounted, and the audit had to mend it", format_args!("{line}"));
        }
    }
}

/// Never over, and money adds up.
async fn check_books(
    db: &PgPool,
    market: &Market,
    rows: &HashMap<BidId, Bid>,
    breaks: &mut Breaks,
) {
    for (kind, query) in BOOKS {
        let found: Vec<String> = sqlx::query_scalar(query).fetch_all(db).await.unwrap();
        found.iter().for_each(|example| breaks.add(kind, example));
    }
    let wallets = sqlx::query_as(
        "SELECT party_id, available + held - (
             SELECT coalesce(sum(principal_received + interest_received), 0)::bigint FROM investments WHERE investor_id = party_id
         ) - (SELECT coalesce(sum(price - seller_fee), 0)::bigint FROM trades WHERE seller_id = party_id)
           + (SELECT coalesce(sum(price), 0)::bigint FROM trades WHERE buyer_id = party_id)
         FROM wallets",
    )
    .fetch_all(db);
    let mut worth: HashMap<PartyId, Minor> = wallets.await.unwrap().into_iter().collect();
    for row in rows.values().filter(|row| row.status == Status::Invested) {
        *worth.entry(row.placement.investor).or_default() += row.placement.amount;
    }
    for investor in market.rich.iter().chain(&market.poor) {
        if worth[&investor.id] != investor.deposit {
            breaks
                .add("an investor is not worth their deposit", (investor.id, worth[&investor.id]));
        }
    }
}
