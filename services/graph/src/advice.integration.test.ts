import { testCluster } from "@paddock/testing";
import { beforeAll, expect, test } from "vitest";
import { setUp } from "./testing/harness.ts";
import { job } from "./testing/objects.ts";

let cluster;
beforeAll(async () => {
  cluster = await testCluster();
});

test("a failed Job says how to run it again, and that works", async () => {
  const app = await setUp(cluster);
  const migrate = job("migrate");
  await app.apply([migrate], { noWait: true });
  const conditions = ["FailureTarget", "Failed"].map((type) => ({ type, status: "True" }));
  await app.patch(migrate, { status: { startTime: "2020-01-01T00:00:00Z", conditions } }, "status");

  const { message } = (await app.apply([migrate])).vertices.migrate.failure!;
  const [, command] = /to run it again, delete it \(`kubectl (.*)`\) and apply/.exec(message)!;
  await cluster.kubectl(command.split(" "));
  expect((await app.apply([migrate], { noWait: true })).results).toEqual({ migrate: "CREATED" });
});
