// Shows what api.js fetches. Whatever a person wrote reaches the page only as `textContent`.

import { Refusal, act, connection, get, placeBid, watch } from "./api.js";

/** @import { Listing, MyBid, PartyUpdate, Progress } from "./api.js" */

const CURRENCY = "EUR";
const BIDS_SHOWN = 6;
/** A browser has six connections to an HTTP/1.1 server, so only the chosen listing gets a stream. */
const BROWSE_EVERY_MILLISECONDS = 3000;

/** @type {{ listing: Listing, stream: AbortController } | undefined} */
let chosen;
/** @type {Map<string, MyBid>} */
const bids = new Map();

/**
 * @template {Element} T
 * @param {string} selector
 * @param {new () => T} type
 * @param {ParentNode} within
 * @returns {T}
 */
function find(selector, type, within = document) {
  const element = within.querySelector(selector);
  if (element instanceof type) return element;
  throw new Error(`The page has no ${selector}`);
}

/** @param {HTMLElement} within @param {Record<string, string>} fields */
function fill(within, fields) {
  if (fields.status) within.dataset.status = fields.status;
  for (const [name, text] of Object.entries(fields)) {
    within.querySelector(`[data-field=${name}]`)?.replaceChildren(text);
  }
}

/**
 * Gives the list a row for each item. Rows that stay are kept, and with them the focus.
 * @template {{ id: string }} T
 * @param {string} list
 * @param {string} template
 * @param {T[]} items
 * @param {(row: HTMLElement, item: T) => void} show
 */
function showRows(list, template, items, show) {
  const parent = find(list, HTMLElement);
  const blank = find("li", HTMLElement, find(template, HTMLTemplateElement).content);
  items.forEach((item, position) => {
    const row = document.getElementById(item.id) ?? document.importNode(blank, true);
    row.id = item.id;
    show(row, item);
    if (parent.children[position] !== row) parent.insertBefore(row, parent.children[position] ?? null);
  });
  while (parent.children.length > items.length) parent.lastElementChild?.remove();
}

/** Formats the decimal string itself, so that nothing is rounded. @param {string} amount */
function money(amount) {
  const format = new Intl.NumberFormat("en", { style: "currency", currency: CURRENCY });
  return format.format(/** @type {`${number}`} */ (amount));
}

/** @param {string} time */
function day(time) {
  return new Date(time).toLocaleDateString("en", { day: "numeric", month: "short" });
}

/** @param {HTMLElement} within @param {Listing} listing */
function showListing(within, listing) {
  fill(within, {
    title: listing.title,
    status: listing.status,
    rate: `${listing.annual_rate}%`,
    term: `${listing.term_months} months`,
    grade: listing.grade ?? "–",
    closes: day(listing.closes_at),
    raised: money(listing.raised),
    remaining: money(listing.remaining),
    limits: `at least ${money(listing.min_bid)}`,
  });
  find("progress", HTMLProgressElement, within).value = Number(listing.raised) / Number(listing.amount);
}

async function browse() {
  const sort = find("#sort", HTMLSelectElement).value;
  /** @type {{ data: Listing[] }} */
  const page = await get(`/v1/listings?status=open,funded&currency=${CURRENCY}&sort=${sort}&limit=20`);
  if (!chosen && page.data[0]) choose(page.data[0]);
  showRows("#listings", "#listing-row", page.data, (row, listing) => {
    const isChosen = listing.id === chosen?.listing.id;
    showListing(row, isChosen && chosen ? chosen.listing : listing);
    const button = find("button", HTMLButtonElement, row);
    button.ariaPressed = String(isChosen);
    button.onclick = () => {
      choose(listing);
      find("#chosen", HTMLElement).scrollIntoView({ block: "nearest", behavior: "smooth" });
      void browse();
    };
  });
}

/** @param {Listing} listing */
function choose(listing) {
  chosen?.stream.abort();
  chosen = { listing, stream: new AbortController() };
  const panel = find("#chosen", HTMLElement);
  /** @param {Progress} progress */
  function show(progress) {
    Object.assign(listing, progress);
    for (const place of [panel, document.getElementById(listing.id)]) {
      if (place) showListing(place, listing);
    }
  }
  show(listing);
  say("");
  panel.hidden = false;
  void watch(`/v1/listings/${listing.id}/stream`, show, chosen.stream.signal);
}

/** @param {PartyUpdate} update */
function showMine(update) {
  const wallet = update.wallets.find((wallet) => wallet.currency === CURRENCY);
  fill(find("#wallet", HTMLElement), { available: money(wallet?.available ?? "0"), held: money(wallet?.held ?? "0") });
  if (update.snapshot) bids.clear();
  for (const bid of update.bids.filter((bid) => bid.currency === CURRENCY)) bids.set(bid.id, bid);

  const newest = [...bids.values()].sort((a, b) => Date.parse(b.created_at) - Date.parse(a.created_at));
  showRows("#bids", "#bid-row", newest.slice(0, BIDS_SHOWN), (row, bid) => {
    const until = bid.status === "accepted" ? bid.cancellable_until : null;
    const cancellable = until !== null && Date.parse(until) > Date.now();
    const note = cancellable ? `cancel by ${day(until)}` : bid.reason?.replaceAll("_", " ");
    fill(row, { amount: money(bid.amount), status: bid.status, title: bid.listing_title, note: note ? `\u00a0· ${note}` : "" });
    const button = find("button", HTMLButtonElement, row);
    button.hidden = !cancellable;
    button.onclick = () =>
      perform(button, async () => {
        await act(`/v1/bids/${bid.id}/cancel`);
        return `Your bid of ${money(bid.amount)} is cancelled.`;
      });
  });
}

/** @param {string} text */
function say(text, refused = false) {
  const outcome = find("#outcome", HTMLElement);
  outcome.textContent = text;
  outcome.classList.toggle("refused", refused);
}

/**
 * Keeps the button off until the outcome is known: a second click would be a second intention.
 * @param {HTMLButtonElement} button
 * @param {() => Promise<string>} action
 */
async function perform(button, action) {
  button.disabled = true;
  say("Sending …");
  try {
    say(await action());
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    say(error.message, true);
  } finally {
    button.disabled = false;
  }
}

connection.addEventListener("lost", () => (find("#offline", HTMLElement).hidden = false));
connection.addEventListener("restored", () => (find("#offline", HTMLElement).hidden = true));
find("#sort", HTMLSelectElement).onchange = browse;
find("#bid", HTMLFormElement).onsubmit = (event) => {
  event.preventDefault();
  const [listing, amount] = [chosen?.listing, find("#amount", HTMLInputElement)];
  if (!listing) return;
  void perform(find("#place", HTMLButtonElement), async () => {
    const bid = await placeBid(listing, amount.value.trim());
    amount.value = "";
    return `Your bid of ${money(bid.amount)} is ${bid.status}.`;
  });
};

void watch(`/v1/parties/${(await get("/v1/me")).id}/stream`, showMine);
for (;;) {
  await browse();
  await new Promise((resolve) => setTimeout(resolve, BROWSE_EVERY_MILLISECONDS));
}
