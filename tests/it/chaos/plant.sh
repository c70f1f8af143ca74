#!/usr/bin/env bash
# Shows that the chaos run can fail. Plants one bug at a time in a scratch copy of the code, runs
# nodes built from it, and expects a broken promise. With `build` or `run`, does only that half.
set -euo pipefail
cd "$(dirname "$0")/../../.."
scratch=$PWD/target/planted

# plant NAME FILE SED_SCRIPT
plant() {
  rm -rf "$scratch/source" && mkdir -p "$scratch/source"
  git ls-files -z | xargs -0 tar -cf - | tar -xmf - -C "$scratch/source"
  sed -e "$3" "$2" >"$scratch/source/$2"
  if cmp -s "$2" "$scratch/source/$2"; then echo "$1 no longer applies to $2" >&2 && exit 2; fi
  cargo build --quiet --locked --bin fullbook --manifest-path "$scratch/source/Cargo.toml" --target-dir "$scratch"
  cp "$scratch/debug/fullbook" "$scratch/$1"
}

# expect_break NAME KINDS_OF_FAULT COUNT [OPTIONS]
expect_break() {
  FULLBOOK_CHAOS="--node $scratch/$1 --kinds $2 --faults $3 ${4:-}" \
    cargo test --locked --test it -- chaos::the_promises --ignored --nocapture >"$scratch/$1.log" 2>&1 || true
  echo "$1:"
  grep '^BREAK' "$scratch/$1.log" || { echo "NOT CAUGHT: see $scratch/$1.log" && missed=1; }
}

if [[ ${1:-} != run ]]; then
  plant no-watch src/bids/gate/lane.rs 's/cmd("WATCH")/cmd("EXISTS")/'
  plant ack-before-commit src/bids/settler/mod.rs '
    s/let cause = match Group::decode(&delivery.data) {/delivery.ack(BasicAckOptions::default()).await?; &/
    s/ensure!(sent,/ensure!(sent || true,/'
  plant restock-on-timeout src/bids/gate/answers.rs '
    s/if bids.relay.publish(lane, &message).await.is_err() {/& \
      let dead = group.bids.iter().map(|bid| crate::bids::Bid::rejected(*bid, crate::bids::RefusalReason::Unavailable)); \
      let _ = bids.lanes.merge(lane, super::Merge { bids: dead.collect(), ..<_>::default() }).await;/'
  plant no-republishing src/bids/mod.rs 's/outbox::spawn_republishers(tasks, &bids);/let _ = outbox::spawn_republishers;/'
fi

missed=0
if [[ ${1:-} != build ]]; then
  # A fault must strike between a read and its EXEC, so this takes many, on busy lanes.
  expect_break no-watch freeze-node,cut-off-node,cut-one-link 36 "--rate 800"
  expect_break ack-before-commit flush-redis-and-kill-postgres 3
  expect_break restock-on-timeout freeze-rabbitmq,kill-rabbitmq 4
  expect_break no-republishing kill-node,wipe-rabbitmq 4
fi
exit "$missed"
