// The investor's page. To add a view, write its file in views/, and list it here and in mod.rs.

import { start } from "./ui/shell.js";
import { showRule, showRules } from "./views/autoinvest.js";
import { showBids } from "./views/bids.js";
import { showListing } from "./views/listing.js";
import { showListings } from "./views/listings.js";
import { showMarket, showMarketItem } from "./views/market.js";
import { showPortfolio } from "./views/portfolio.js";
import { showStatement } from "./views/statement.js";
import { showTax } from "./views/tax.js";
import { showWallet } from "./views/wallet.js";

await start([
  { path: "listings", title: "Listings", show: showListings, showOne: showListing },
  { path: "market", title: "Market", show: showMarket, showOne: showMarketItem },
  { path: "portfolio", title: "Portfolio", show: showPortfolio },
  { path: "bids", title: "Bids", show: showBids },
  { path: "autoinvest", title: "Auto-invest", show: showRules, showOne: showRule },
  { path: "wallet", title: "Wallet", show: showWallet },
  { path: "statement", title: "Statement", show: showStatement },
  { path: "tax", title: "Tax", show: showTax },
]);
