// Requests to Fullbook: tokens, time limits, and reads that try again. It knows nothing of the page.

import { fetchToken } from "../platform.js";

/** @import { Problem } from "../types.js" */

const ATTEMPT_MILLISECONDS = 10_000;

/** An error that Fullbook itself answered with. Any other error leaves open whether a request had its effect. */
export class ApiError extends Error {
  /** @param {Problem} problem @param {Response} response */
  constructor(problem, response) {
    super(problem.detail);
    this.problem = problem;
    this.status = response.status;
    this.retryAfter = Number(response.headers.get("Retry-After"));
  }
}

/** Emits `change` when `isFailing` may have changed. */
export const connection = new EventTarget();
/** The reads that are waiting to try again. */
const failing = new Set();
export const isFailing = () => failing.size > 0;

let token = "";

/**
 * Sends a request once, and once more if its token has expired.
 * @param {string} path
 * @param {{ method?: string, headers?: Record<string, string>, body?: string, signal?: AbortSignal }} request
 *   With a `signal`, the time limit is only for the headers: the caller ends a long body.
 * @returns {Promise<Response>} A success.
 */
export async function attempt(path, request = {}) {
  const late = new AbortController();
  const timer = setTimeout(() => late.abort(), ATTEMPT_MILLISECONDS);
  const signal = AbortSignal.any([late.signal, request.signal ?? AbortSignal.timeout(ATTEMPT_MILLISECONDS)]);
  const send = () =>
    fetch(path, { ...request, signal, headers: { ...request.headers, Authorization: `Bearer ${token}` } });
  try {
    token ||= await fetchToken(signal);
    let response = await send();
    if (response.status === 401) {
      token = await fetchToken(signal);
      response = await send();
    }
    if (response.ok) return response;
    // A proxy's error may be JSON too, but it does not have Fullbook's fields.
    const problem = await response.json();
    if (typeof problem.code === "string" && typeof problem.retryable === "boolean")
      throw new ApiError(problem, response);
    throw new Error(`A proxy answered with ${response.status}`);
  } finally {
    clearTimeout(timer);
  }
}

/** Whether sending the same request again would only get the same error. @param {unknown} error */
export function isFinal(error) {
  return error instanceof ApiError && !error.problem.retryable && error.status !== 401;
}

/** With jitter, so that a crowd does not come back in step. @param {number} seconds */
export function pause(seconds) {
  return new Promise((resolve) => setTimeout(resolve, seconds * 1000 * (1 + Math.random() / 2)));
}

/** @param {number} failures How many came before this one. @param {unknown} error */
export function backOff(failures, error) {
  return pause((error instanceof ApiError && error.retryAfter) || Math.min(0.25 * 2 ** failures, 5));
}

/**
 * Repeats a request that changes nothing, until it succeeds or is refused.
 * @template T
 * @param {() => Promise<T>} read
 * @param {AbortSignal} [unwanted]
 * @returns {Promise<T>}
 */
export async function keepTrying(read, unwanted) {
  try {
    for (let failures = 0; ; failures++) {
      try {
        return await read();
      } catch (error) {
        if (isFinal(error) || unwanted?.aborted) throw error;
        failing.add(read);
        connection.dispatchEvent(new Event("change"));
        await backOff(failures, error);
        unwanted?.throwIfAborted();
      }
    }
  } finally {
    if (failing.delete(read)) connection.dispatchEvent(new Event("change"));
  }
}

/** @param {string} path @param {AbortSignal} [unwanted] */
export function get(path, unwanted) {
  return keepTrying(async () => (await attempt(path)).json(), unwanted);
}

/** Leaves out the parameters that are empty. @param {string} path @param {Record<string, string | null>} parameters */
export function withQuery(path, parameters) {
  const query = new URLSearchParams();
  for (const [name, value] of Object.entries(parameters)) if (value) query.set(name, value);
  return query.size ? `${path}?${query}` : path;
}
