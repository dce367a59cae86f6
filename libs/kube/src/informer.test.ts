import { eventually, ManualClock } from "@paddock/testing";
import { expect, test } from "vitest";
import { CONFIG_MAP, inBackground, type Received, scriptedServer } from "../test/harness.ts";
import { Informer } from "./informer.ts";

const line = (type: string, object: object) => `${JSON.stringify({ type, object })}\n`;
const failure = (code: number, reason: string, causes: object[] = []) =>
  line("ERROR", { kind: "Status", code, reason, message: reason, details: { causes } });

/** Lists one object at version 5, and answers each watch as told. */
async function start(answerWatch: (received: Received) => void, onChange = () => {}) {
  const clock = new ManualClock();
  const list = { metadata: { resourceVersion: "5" }, items: [{ metadata: { name: "a" } }] };
  const { client, received } = await scriptedServer(
    (call) => (call.query.has("watch") ? answerWatch(call) : call.reply(200, list)),
    { clock },
  );
  const errors: unknown[] = [];
  const onError = (error: unknown) => errors.push(error);
  const informer = new Informer(client, CONFIG_MAP, { onChange, onError });
  inBackground(informer);
  const paused = () => eventually(() => expect(clock.pendingTimers).toBe(1));
  const requests = () => received.map(({ query }) => query.get("resourceVersion") ?? "list");
  return { client, clock, informer, errors, paused, requests };
}

test.each([
  ["a bookmark", line("BOOKMARK", { metadata: { resourceVersion: "9" } }), ["9"], 0],
  ["half an event", '{"type":"ADDED","object":{"meta', ["5"], 0],
  ["a server's hiccup", failure(500, "InternalError"), ["5"], 1],
  ["expired history", failure(410, "Expired"), ["list", "5"], 0],
  ["a restore", failure(504, "Timeout", [{ reason: "ResourceVersionTooLarge" }]), ["list", "5"], 1],
  ["nonsense", "<html>\n", ["list", "5"], 1],
  ["an event with no metadata", line("ADDED", {}), ["list", "5"], 1],
])("pauses after %s, and goes on from the right place", async (_what, body, next, reported) => {
  const { clock, informer, errors, paused, requests } = await start(({ reply }) =>
    reply(200, body),
  );
  await paused();
  clock.advance(100);
  await paused();
  expect(requests()).toEqual(["list", "5", ...next]);
  expect([informer.size, errors.length]).toEqual([1, 2 * reported]);
});

test("says why it is behind, and stops when its client closes", async () => {
  const { client, informer, paused } = await start(({ reply }) => reply(403, "no watching"));
  await paused();
  expect([informer.synced, informer.problem]).toEqual([
    true,
    "ConfigMap: the server answered 403: no watching",
  ]);
  client.close();
  await eventually(() => expect(informer.problem).toBe("ConfigMap: no longer watched"));
});

test("a listener that throws does not stop it", async () => {
  const added = line("ADDED", { metadata: { name: "b" } });
  const { informer, errors } = await start(
    ({ response }) => response.write(added),
    () => {
      throw new Error("bug");
    },
  );
  await eventually(() => expect([informer.size, errors.length]).toEqual([2, 2]));
});
