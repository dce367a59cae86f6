import { cleanUp, eventually, testNats } from "@paddock/testing";
import { expect, test, vi } from "vitest";
import { subscribe } from "./index.ts";
import { leasingServer } from "./testing/index.ts";

test("a subscriber that starts before the server gets its events, typed", async () => {
  const { url: natsUrl } = await testNats();
  const seen: unknown[] = [];
  const onGap = vi.fn();
  const subscription = await subscribe(
    "leasing",
    { natsUrl, durable: "audit", types: ["lease.*"], onGap },
    ({ metadata, event }) => void seen.push([metadata.type, event.lease?.grantTime]),
  );
  cleanUp(() => subscription.close());

  const { leasing } = await leasingServer({ flags: ["--nats-url", natsUrl] });
  const grantTime = await leasing.withLease({ type: "board" }, ({ latest }) => latest.grantTime);
  await eventually(() =>
    expect(seen).toEqual([
      ["paddock.leasing.v1.lease.granted", grantTime],
      ["paddock.leasing.v1.lease.released", grantTime],
    ]),
  );
  expect(onGap).not.toHaveBeenCalled();
});
