import { once } from "node:events";
import { request } from "node:http";
import { connect } from "node:http2";
import { cleanUp, eventually } from "@paddock/testing";
import { refusal } from "@paddock/testing/services";
import { expect, test } from "vitest";
import { startLeasing } from "./testing/harness.ts";

const CONFIG = "resources: [{type: rig, names: [rig-1]}]";

test("a holder renews and releases while other calls are shed", async () => {
  const server = await startLeasing(CONFIG, { flags: { maxCalls: "1" } });
  const { id, receipt, fencingToken } = await server.acquire("rig");
  // A call whose request never comes keeps the one place.
  const session = connect(`http://${server.address}`).on("error", () => {});
  cleanUp(() => session.destroy());
  const path = "/paddock.leasing.v1.LeasingService/GetLease";
  session.request({ ":method": "POST", ":path": path, "content-type": "application/grpc" });
  const full = 'paddock_load{listener="grpc",limit="calls"} 1\n';
  await eventually(async () => expect(await server.metrics()).toContain(full));

  const { rpc } = server;
  expect((await refusal(rpc.getLease({ id }))).reason).toBe("OVERLOADED");
  await rpc.renewLease({ id });
  await rpc.updateLease({ id, userData: { a: "b" } });
  await rpc.reclaimLease({ receipt });
  expect(await rpc.checkToken({ resource: "rig-1", fencingToken })).toEqual({ current: true });
  expect((await rpc.releaseLease({ id })).lease.endReason).toBe("END_REASON_RELEASED");
});

test("Boskos' heartbeats and releases share a limit that no other route uses up", async () => {
  const server = await startLeasing(CONFIG, { flags: { maxCalls: "1" } });
  const { boskos } = server;
  // No other route can be made to last, so it is an update with no end that keeps a place.
  const url = `${boskos.baseUrl}/update?name=rig-1&owner=job&state=busy`;
  const headers = { expect: "100-continue", "content-length": 2 };
  const endless = request(url, { method: "POST", headers, agent: false }).on("error", () => {});
  cleanUp(() => void endless.destroy());
  await once(endless, "continue");

  expect((await boskos.release("rig-1", "job")).status).toBe(429);
  expect(await boskos.take("rig", "job")).toBe("rig-1");
});
