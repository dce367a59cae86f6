import { once } from "node:events";
import { sensitiveHeaders } from "node:http2";
import { setImmediate as nextTurn } from "node:timers/promises";
import { eventually } from "@paddock/testing";
import { expect, test, vi } from "vitest";
import { dial } from "../../test/http2.ts";
import { Turnstile } from "../turnstile.ts";
import { Intake } from "./intake.ts";

const BURST = 10;
const CALLS = 2000;
// HPACK neither remembers nor shortens it, so a read of 64 KiB holds at most 256 calls.
const PADDED = { padding: "~".repeat(256), [sensitiveHeaders]: ["padding"] };

const SCHEMES = ["http", "https"];

/** Sends a burst to a server that calls `onStream`, and gives the status of each call. */
async function burst(scheme, onStream) {
  const { client } = await dial(scheme, onStream);
  const calls = Array.from({ length: CALLS }, () => once(client.request(PADDED), "response"));
  return (await Promise.all(calls)).map(([headers]) => headers[":status"]);
}

test.for(SCHEMES)("takes a burst over %s a read at a time, whole", async (scheme) => {
  const intake = new Intake(BURST, { isBehind: false });
  const seen = { inThisTurn: 0, most: 0 };
  const statuses = await burst(scheme, (stream) => {
    if (seen.inThisTurn++ === 0) setImmediate(() => (seen.inThisTurn = 0));
    seen.most = Math.max(seen.most, seen.inThisTurn);
    intake.countCallOn(stream.session);
    stream.respond({ ":status": 204 });
  });
  expect(statuses).toEqual(Array(CALLS).fill(204));
  expect(seen.most).toBeLessThan(CALLS / 3);
});

test.for(SCHEMES)("reads a burst over %s no faster than it is refused", async (scheme) => {
  const refusals = new Turnstile(20);
  const intake = new Intake(BURST, refusals);
  const waiting = { now: 0, most: 0 };
  const statuses = await burst(scheme, (stream) => {
    waiting.most = Math.max(waiting.most, ++waiting.now);
    intake.countCallOn(stream.session);
    intake.noteRefusalOn(stream.session);
    refusals.pass(() => {
      waiting.now--;
      stream.respond({ ":status": 429 });
    });
  });
  expect(statuses).toEqual(Array(CALLS).fill(429));
  expect(waiting.most).toBeLessThan(CALLS / 3);
});

test.for(SCHEMES)("sees that a peer over %s has died while it was stopped", async (scheme) => {
  const intake = new Intake(BURST, { isBehind: true });
  const streams = [];
  const { client, socket } = await dial(scheme, (stream) => {
    intake.countCallOn(stream.session.on("error", () => {}));
    intake.noteRefusalOn(stream.session);
    if (streams.push(stream.on("error", () => {})) < BURST) return;
    socket.resetAndDestroy();
    setImmediate(() => setImmediate(() => stream.respond({ ":status": 429 })));
  });
  for (let call = 0; call < BURST; call++) client.request().on("error", () => {});
  await eventually(() => expect(streams.filter(({ destroyed }) => destroyed)).toHaveLength(BURST));
});

function connection(intake, calls, writeQueueSize = 0) {
  const handle = { writeQueueSize, readStop: vi.fn(), readStart: vi.fn() };
  const session = { socket: { _handle: handle } };
  for (let call = 0; call < calls; call++) intake.countCallOn(session);
  return { ...handle, session };
}

test("stops only connections that bring a burst, and starts one again in each turn", async () => {
  const intake = new Intake(BURST, { isBehind: false });
  const [first, quiet, second] = [BURST, BURST - 1, BURST].map((n) => connection(intake, n));
  const counts = (method) => [first, quiet, second].map((each) => each[method].mock.calls.length);
  await nextTurn();
  intake.countCallOn(quiet.session);
  // Once at the burst, and again in each turn until it is started.
  expect(counts("readStop")).toEqual([2, 0, 2]);
  expect(counts("readStart")).toEqual([1, 0, 0]);
  await nextTurn();
  expect(counts("readStop")).toEqual([2, 0, 3]);
  expect(counts("readStart")).toEqual([1, 0, 1]);
});

test("reads on when a session has ended, but not from a peer that takes no answers", async () => {
  const intake = new Intake(BURST, { isBehind: false });
  const [closed, deaf, last] = [0, 1, 0].map((unsent) => connection(intake, BURST, unsent));
  closed.session.socket = undefined;
  for (let turn = 0; turn < 3; turn++) await nextTurn();
  expect([closed, deaf, last].map(({ readStart }) => readStart.mock.calls.length)).toEqual([
    1, 0, 1,
  ]);
});

test("a connection that was refused waits for the refusals to be sent, and holds up no other", async () => {
  const refusals = { isBehind: true };
  const intake = new Intake(BURST, refusals);
  const [refused, served] = [connection(intake, BURST), connection(intake, BURST)];
  intake.noteRefusalOn(refused.session);
  const starts = () => [refused, served].map(({ readStart }) => readStart.mock.calls.length);
  for (let turn = 0; turn < 3; turn++) await nextTurn();
  expect(starts()).toEqual([0, 1]);

  refusals.isBehind = false;
  await nextTurn();
  expect(starts()).toEqual([1, 1]);

  refusals.isBehind = true;
  for (let call = 0; call < BURST; call++) intake.countCallOn(refused.session);
  await nextTurn();
  expect(starts()).toEqual([2, 1]);
});

test("refusals that never let up hold a connection back for only so many turns", async () => {
  const intake = new Intake(BURST, { isBehind: true });
  const { session, readStart } = connection(intake, BURST);
  intake.noteRefusalOn(session);
  for (let turn = 0; turn < 25; turn++) await nextTurn();
  expect(readStart).not.toHaveBeenCalled();
  await nextTurn();
  expect(readStart).toHaveBeenCalledOnce();
});

test("a refusal from before its burst does not hold a connection back", async () => {
  const intake = new Intake(BURST, { isBehind: true });
  const { session, readStart } = connection(intake, 0);
  intake.noteRefusalOn(session);
  for (let call = 0; call < BURST; call++) intake.countCallOn(session);
  await nextTurn();
  expect(readStart).toHaveBeenCalledOnce();
});
