use fullbook::loans::portfolios::keep_sums_from;
use serde_json::json;

use super::{folder, id_of, import, party_id};
use crate::harness::World;

/// Ada lent to a loan that was paid early and to one that was written off. Bob lent to one that
/// caught up after a default, and to one that still runs.
const BOOK: [&str; 4] = [
    "external_id,name,currency,balance,withholding_rate
ada,Ada,,,25
bob,Bob,,,25%
mill,Mill,EUR,10.00,",
    "external_id,borrower,title,currency,amount,annual_rate,term_months,repayment,paid_out_on,grade,principal_outstanding,written_off_on
early,mill,early,EUR,1000,12,3,,2024-03-01,A,0,
cured,mill,cured,EUR,1000,12,3,,2024-03-01,A,,
lost,mill,lost,EUR,1000,12,3,,2025-01-01,B,0,2025-04-01
live,mill,live,EUR,1000,12,480,bullet,2025-01-01,B,890,",
    "loan,investor,amount
early,ada,1000
cured,bob,1000
lost,ada,1000
live,bob,1000",
    "loan,paid_on,amount
early,2024-03-22,340.02
early,2024-05-01,340.02
early,2024-06-01,340.03
cured,2024-08-01,1020.07
lost,2025-02-01,340.02
lost,2025-09-01,500
live,2025-01-01,100",
];

#[tokio::test(flavor = "multi_thread")]
async fn imported_history_counts_in_default_rates_and_returns_but_in_no_tax_summary() {
    for large_from in [1, 1_000] {
        let world = World::start().await;
        let report = import(&world, &folder(BOOK), &[]).await;
        let differences = &report["differences"];
        assert_eq!(
            json!([differences[0]["replayed"], differences[1]["replayed"], differences[2]]),
            json!(["-1.11", "900.00", null])
        );
        assert_eq!(report["totals"][0]["principal_outstanding"], "890.00");
        keep_sums_from(&world.context, large_from).await.unwrap();

        let get = async |path: &str| world.get(path, &world.keys.finance).await.expect(200);
        let rates = get("/v1/reports/default-rates").await;
        assert_eq!(rates.rows("data", "year grade loans defaulted"), ["2024 A 2 1", "2025 B 2 1"]);
        // The root of Ada's seven cash flows, found by bisection.
        let ada = format!("/v1/parties/{}", party_id(&world, "ada").await);
        assert_eq!(
            get(&format!("{ada}/portfolio")).await.rows("data", "net_annual_return"),
            ["-24.06"]
        );
        for year in [2024, 2025] {
            assert_eq!(get(&format!("{ada}/tax-summary?year={year}")).await["data"], json!([]));
        }
        let lost = get(&format!("/v1/listings/{}/repayments", id_of(&world, "lost").await)).await;
        assert_eq!(
            lost.rows("data", "kind paid_by value_date"),
            ["recovery import 2025-09-01", "repayment import 2025-02-01"]
        );

        // What happens from now on is taxed and reported here.
        let (live, mill) = (id_of(&world, "live").await, party_id(&world, "mill").await);
        let pay = world.post(&format!("/v1/listings/{live}/repayments"), &world.token(&mill).await);
        pay.key("first").json(json!({"amount": "10"})).await.expect(201);
        world.operate(&live, "write-off").json(json!({"reason": "Fraud"})).await.expect(200);
        let taxes = "SELECT string_agg(sums, ', ') FROM (
            SELECT concat_ws(' ', external_id, sum(gross_interest), sum(tax_withheld), sum(losses), sum(recoveries))
            FROM finance.tax_summaries GROUP BY external_id) parties (sums)";
        assert_eq!(world.select(taxes).await, "bob 10.00 2.50 890.00 0.00");
        world.finish().await;
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn an_imported_party_can_be_erased_and_a_repeat_does_not_bring_it_back() {
    let world = World::start().await;
    let files = folder([
        "external_id,name,currency,balance\nquixley-1,Zelda Quixley,EUR,0\nada,Ada,EUR,5",
        "external_id,borrower,title,currency,amount,annual_rate,term_months,paid_out_on,description
quixley-2,quixley-1,Quixley's van,EUR,100,0,1,2025-01-01,For Mrs Quixley",
        "loan,investor,amount\nquixley-2,ada,100",
        "loan,paid_on,amount\nquixley-2,2025-02-01,100",
    ]);
    import(&world, &files, &[]).await;
    assert_eq!(world.tables_with("quixley").await, ["listing_details", "listings", "parties"]);
    let path = format!("/v1/parties/{}/erase", party_id(&world, "quixley-1").await);
    world.post(&path, &world.keys.operator).json(json!({"reason": "Asked"})).await.expect(200);
    assert_eq!(import(&world, &files, &[]).await["outcome"], "already_imported");
    assert_eq!(world.tables_with("quixley").await, [""; 0]);
    world.finish().await;
}
