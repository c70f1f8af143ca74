// A small Fullbook client: tokens, retries and streams. It knows nothing of the page.

/**
 * @typedef {{ id: string, status: string, currency: string, raised: string, remaining: string }} Progress
 * @typedef {Progress & { title: string, amount: string, annual_rate: string, term_months: number,
 *   grade: string | null, min_bid: string, closes_at: string, requires_ticket: boolean }} Listing
 * @typedef {{ id: string, status: string, reason: string | null, amount: string, currency: string,
 *   created_at: string, cancellable_until: string | null }} Bid
 * @typedef {Bid & { listing_title: string }} MyBid
 * @typedef {{ currency: string, available: string, held: string }} Wallet
 * @typedef {{ snapshot: boolean, wallets: Wallet[], bids: MyBid[] }} PartyUpdate
 */

const ATTEMPT_MILLISECONDS = 10_000;
/** Three heartbeats. */
const SILENCE_MILLISECONDS = 45_000;

/** Fullbook's "no", which sending the same request again would not change. */
export class Refusal extends Error {}

/** Emits `lost` when an attempt fails, and `restored` when one is answered. */
export const connection = new EventTarget();

let token = "";

/** A real app asks its own back end, which knows the user and holds the `signin` key. */
async function signIn() {
  const response = await fetch("token", { method: "POST" });
  token = (await response.json()).token ?? "";
}

/** With jitter, so that a crowd does not come back in step. @param {number} seconds */
function pause(seconds) {
  return new Promise((resolve) => setTimeout(resolve, seconds * 1000 * (1 + Math.random() / 2)));
}

/**
 * Sends the very same request until it gets an answer that is final.
 * @template T
 * @param {string} path
 * @param {{ method?: string, headers?: Record<string, string>, body?: string }} request
 * @param {(response: Response, timeLimit: (milliseconds: number) => void) => Promise<T>} read
 * @param {AbortSignal} [unwanted]
 * @returns {Promise<T>}
 */
async function send(path, request, read, unwanted) {
  for (let failures = 0; ; failures++) {
    const late = new AbortController();
    let timer = 0;
    const timeLimit = (/** @type {number} */ milliseconds) => {
      clearTimeout(timer);
      timer = setTimeout(() => late.abort(), milliseconds);
    };
    let wait = Math.min(0.25 * 2 ** failures, 5);
    try {
      timeLimit(ATTEMPT_MILLISECONDS);
      if (!token) await signIn();
      const response = await fetch(path, {
        ...request,
        headers: { ...request.headers, Authorization: `Bearer ${token}` },
        signal: AbortSignal.any(unwanted ? [late.signal, unwanted] : [late.signal]),
      });
      connection.dispatchEvent(new Event("restored"));
      if (response.ok) return await read(response, timeLimit);
      const problem = await response.json();
      if (response.status === 401) token = "";
      else if (problem.retryable) wait = Number(response.headers.get("Retry-After") ?? wait);
      else throw new Refusal(problem.detail);
    } catch (error) {
      if (error instanceof Refusal || unwanted?.aborted) throw error;
      // No answer, or a proxy's error page: the request may or may not have had its effect.
      connection.dispatchEvent(new Event("lost"));
    } finally {
      clearTimeout(timer);
    }
    await pause(wait);
  }
}

/** @param {string} path */
export function get(path) {
  return send(path, {}, (response) => response.json());
}

/** For actions, which are safe to repeat without a key. @param {string} path */
export function act(path) {
  return send(path, { method: "POST" }, (response) => response.json());
}

/**
 * @param {Listing} listing
 * @param {string} amount As it was typed: money is never a `number`.
 * @returns {Promise<Bid>} Once it has settled.
 */
export async function placeBid(listing, amount) {
  // One key for one intention. Every retry sends it again, so no retry makes a second bid.
  const key = crypto.getRandomValues(new Uint32Array(4)).join("-");
  /** @type {Record<string, string>} */
  const headers = { "Idempotency-Key": key, "Content-Type": "application/json" };
  if (listing.requires_ticket) {
    headers["Fullbook-Ticket"] = (await act(`/v1/listings/${listing.id}/tickets`)).ticket;
  }
  const request = { method: "POST", headers, body: JSON.stringify({ amount }) };
  for (;;) {
    /** @type {Bid} */
    const bid = await send(`/v1/listings/${listing.id}/bids`, request, (response) => response.json());
    if (bid.status !== "pending") return bid;
    await pause(1);
  }
}

/**
 * Follows a stream, and connects again whenever it ends. `EventSource` cannot send the token.
 * @template T
 * @param {string} path
 * @param {(message: T) => void} onMessage
 * @param {AbortSignal} [unwanted]
 */
export async function watch(path, onMessage, unwanted) {
  /** @param {Response} response @param {(milliseconds: number) => void} timeLimit */
  async function read(response, timeLimit) {
    const reader = response.body?.pipeThrough(new TextDecoderStream()).getReader();
    let rest = "";
    for (let piece; (piece = (await reader?.read())?.value) !== undefined; ) {
      timeLimit(SILENCE_MILLISECONDS);
      const lines = (rest + piece).split("\n");
      rest = lines.pop() ?? "";
      for (const line of lines) {
        if (line.startsWith("data: ")) onMessage(JSON.parse(line.slice("data: ".length)));
      }
    }
  }
  try {
    for (;;) {
      await send(path, {}, read, unwanted);
      await pause(0.5);
    }
  } catch (error) {
    if (!unwanted?.aborted) throw error;
  }
}
