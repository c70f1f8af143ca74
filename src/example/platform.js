// What a platform sets for itself.

/** How amounts and dates are written. `parseAmount` expects a locale with a decimal point. */
export const LOCALE = "en-GB";

/** Where users send their money. Loans and auto-invest rules can be in these currencies. */
export const BANK_ACCOUNTS = [{ currency: "EUR", holder: "Demo Lending BV", number: "NL91ABNA0417164300" }];

/**
 * A real app asks its own back end, which knows the user and holds the `signin` key.
 * @param {AbortSignal} signal
 * @returns {Promise<string>}
 */
export async function fetchToken(signal) {
  const response = await fetch(`token/${document.body.dataset.user}`, { method: "POST", signal });
  if (!response.ok) throw new Error(`Signing in was answered with ${response.status}`);
  return (await response.json()).token;
}
