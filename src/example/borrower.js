// The borrower's page.

import { start } from "./ui/shell.js";
import { showApplication } from "./views/apply.js";
import { showMyListing } from "./views/my-listing.js";
import { showMyLoans } from "./views/my-loans.js";
import { showStatement } from "./views/statement.js";
import { showWallet } from "./views/wallet.js";

await start([
  { path: "listings", title: "Loans", show: showMyLoans, showOne: showMyListing },
  { path: "apply", title: "Apply", show: showApplication },
  { path: "wallet", title: "Wallet", show: showWallet },
  { path: "statement", title: "Statement", show: showStatement },
]);
