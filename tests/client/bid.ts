// Places two bids through a client whose types are generated from /openapi.json.
import createClient from "openapi-fetch";
import type { paths } from "./generated/fullbook.js";

const client = createClient<paths>({
  baseUrl: process.env.FULLBOOK,
  headers: { Authorization: `Bearer ${process.env.TOKEN}` },
});

for (const key of ["first", "second"]) {
  const { data: bid, error: problem } = await client.POST("/v1/listings/{id}/bids", {
    params: { path: { id: process.env.LISTING ?? "" }, header: { "Idempotency-Key": key } },
    body: { amount: "250" },
  });
  console.log(problem ? problem.code : `${bid.status} ${bid.amount}`);
}
