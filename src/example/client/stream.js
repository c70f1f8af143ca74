// Server-sent events, read with `fetch` because `EventSource` cannot send the token.

import { attempt, isFinal, keepTrying, pause } from "./api.js";

/** Three heartbeats. */
const SILENCE_MILLISECONDS = 45_000;

/**
 * Follows a stream, and connects again whenever it ends. A browser has only six connections to an
 * HTTP/1.1 server, so a tab that is hidden gives its streams up.
 * @template T
 * @param {string} path
 * @param {(message: T) => void} onMessage
 * @param {AbortSignal} [unwanted]
 */
export async function watch(path, onMessage, unwanted) {
  while (!unwanted?.aborted) {
    if (!document.hidden) {
      const ended = new AbortController();
      const signal = AbortSignal.any(unwanted ? [ended.signal, unwanted] : [ended.signal]);
      document.addEventListener("visibilitychange", () => ended.abort(), { signal });
      try {
        await readMessages(await keepTrying(() => attempt(path, { signal }), signal), onMessage, ended);
      } catch (error) {
        if (isFinal(error)) return;
      } finally {
        ended.abort();
      }
    }
    await pause(0.5);
  }
}

/** @template T @param {Response} response @param {(message: T) => void} onMessage @param {AbortController} ended */
async function readMessages(response, onMessage, ended) {
  const reader = response.body?.pipeThrough(new TextDecoderStream()).getReader();
  for (let rest = ""; ;) {
    const silence = setTimeout(() => ended.abort(), SILENCE_MILLISECONDS);
    const piece = await reader?.read().finally(() => clearTimeout(silence));
    if (piece?.value === undefined) return;
    const lines = (rest + piece.value).split("\n");
    rest = lines.pop() ?? "";
    for (const line of lines) {
      if (line.startsWith("data: ")) onMessage(JSON.parse(line.slice("data: ".length)));
    }
  }
}
