// The fields of the API that these pages use. Money and rates are decimal strings.
// tests/client shows how to generate such types from /openapi.json.

export type Page<T> = { data: T[]; next_cursor: string | null };
export type Problem = { code: string; detail: string; retryable: boolean; bid_id?: string };

export type Wallet = { currency: string; available: string; held: string };
export type Me = { id: string; name: string; payment_reference: string; suspended: boolean; now: string; wallets: Wallet[] };

export type Progress = { id: string; status: string; currency: string; raised: string; remaining: string };
export type Listing = Progress & {
  title: string; amount: string; annual_rate: string; term_months: number; repayment: string; grade: string | null;
  min_bid: string; bid_step: string; max_per_investor: string | null; one_bid_per_investor: boolean; min_funding: string;
  opens_at: string | null; closes_at: string | null; reflection_seconds: number; requires_ticket: boolean;
  origination_fee: string; servicing_fee: string; late_rate: string; late_fee: string; grace_days: number;
  seller_fee: string; min_premium: string; max_premium: string;
  description?: string | null; documents?: { title: string; url: string }[]; decline_reason?: string; created_at: string;
};
export type Bid = {
  id: string; listing_id: string; listing_title: string; status: string; reason: string | null;
  amount: string; currency: string; created_at: string; cancellable_until: string | null;
};

export type Instalment = {
  number: number; due_on: string; payment: string; principal: string; interest: string; owed: string; status: string;
};
export type Schedule = { currency: string; instalments: Instalment[] };
export type Preview = Schedule & { apr: string | null; total_interest: string };
export type Loan = {
  status: string; standing: string; collection: string; currency: string; principal: string; payout: string;
  annual_rate: string; apr: string | null; principal_paid: string; interest_paid: string; principal_outstanding: string;
  next_due_on: string | null; next_payment: string | null; arrears: string; days_past_due: number;
};
export type Repayment = {
  amount: string; principal: string; interest: string; late_fees: string; currency: string;
  value_date: string; paid_by: string; reversed_at: string | null;
};
export type Payoff = { amount: string; principal: string; interest: string; late_fees: string };

type Returns = {
  currency: string; invested: string; principal_received: string; principal_outstanding: string;
  interest_received: string; losses: string;
};
export type ExpectedPayment = { month: string; payment: string; principal: string; interest: string };
export type Portfolio = Returns & {
  loans: number; arrears: string; principal_at_risk: string; net_annual_return: string | null;
  expected_payments: ExpectedPayment[];
};
export type Investment = Returns & {
  listing_id: string; title: string; status: string; standing: string; annual_rate: string;
  next_due_on: string | null; days_past_due: number; tradable: boolean;
};
export type Offer = {
  id: string; listing_id: string; seller_id?: string; status: string; end_reason: string | null; currency: string;
  offered_principal: string; principal_sold: string; principal: string; premium: string; price: string;
  accrued_interest: string; yield_to_maturity: string | null; title: string; grade: string | null; standing: string;
  days_past_due: number; annual_rate: string; repayment: string; remaining_months: number; matures_on: string | null;
  rescheduled_on: string | null; created_at: string;
};
export type Trade = {
  listing_id: string; offer_id: string | null; seller_id?: string; currency: string; principal: string;
  price: string | null; accrued_interest: string; seller_fee?: string; created_at: string;
};
export type TaxSummary = {
  currency: string; gross_interest: string; servicing_fees: string; tax_withheld: string; losses: string; recoveries: string;
  trading_gains: string; trading_losses: string; seller_fees: string; accrued_interest_bought: string; accrued_interest_sold: string;
};

export type StatementLine = {
  posted_at: string; kind: string; currency: string; available_change: string; held_change: string;
  balance: string; listing_id: string | null;
};
export type Statement = Page<StatementLine> & { balances: { currency: string; opening: string; closing: string }[] };
export type PayoutAccount = { id: string; holder: string; account_number: string };
export type Withdrawal = {
  amount: string; currency: string; account_number: string; status: string; on_hold: boolean;
  reason: string | null; created_at: string;
};
export type Rule = {
  id: string; status: string; currency: string; amount_per_listing: string; grades: string[]; min_rate: string | null;
  max_term_months: number | null; max_outstanding: string | null; cash_reserve: string; total: string; outstanding: string;
};

/** What a view gets from the address `#/path/id?query`. `signal` aborts when the user leaves the view. */
export type Visit = { id: string; query: URLSearchParams; signal: AbortSignal };
/** Strings are shown as text. */
export type Content = Node | string | false | null | undefined | Content[];
export type Show = (visit: Visit) => Content | Promise<Content>;
/** An entry of the menu. `show` draws `#/path`, and `showOne` draws `#/path/id`. */
export type View = { path: string; title: string; show: Show; showOne?: Show };
