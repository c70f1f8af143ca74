//! The arithmetic of a loan. Pure: no clock, no database, no floats. Amounts are minor units.

mod apr;
mod instalments;
mod interest;
mod ratio;
mod shares;
mod terms;
mod withholding;

pub use apr::{Apr, apr};
pub use instalments::{Instalment, due_on, instalments};
pub use interest::{PeriodLength, daily_interest, period_interest};
pub use ratio::{apportion, less_percent, on_running_total, percent_of, prorate};
pub use shares::{Stake, share};
pub use terms::{Repayment, Rounding, Terms};
pub use withholding::{Withholding, withhold};
