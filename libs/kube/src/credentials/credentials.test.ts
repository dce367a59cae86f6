import { setImmediate as turn } from "node:timers/promises";
import { ManualClock } from "@paddock/testing";
import { expect, test } from "vitest";
import { type Credential, Credentials } from "./credentials.ts";

const MINUTE_MS = 60_000;

function issuer(terms: (nowMs: number) => Credential) {
  const clock = new ManualClock(0);
  const state = { asked: 0, broken: false };
  const source = async () => {
    state.asked++;
    if (state.broken) throw new Error("offline");
    return { authorization: `t${state.asked}`, ...terms(clock.now()) };
  };
  const credentials = new Credentials(source, clock, new AbortController().signal);
  const token = () => credentials.current()?.authorization;
  return { clock, state, credentials, token };
}

test("callers share one load, and a credential with no expiry is kept", async () => {
  const { clock, state, credentials, token } = issuer(() => ({}));
  await Promise.all([credentials.load(), credentials.load()]);
  clock.advance(1000 * MINUTE_MS);
  expect([token(), state.asked]).toEqual(["t1", 1]);
});

test("renews a minute ahead, with nobody waiting", async () => {
  const { clock, state, credentials, token } = issuer((ms) => ({ expiresAtMs: ms + 600_000 }));
  await credentials.load();
  clock.set(9 * MINUTE_MS - 1);
  expect([token(), state.asked]).toEqual(["t1", 1]);
  clock.advance(1);
  expect([token(), token(), state.asked]).toEqual(["t1", "t1", 2]);
  await turn();
  expect(token()).toBe("t2");
});

test("a failed renewal matters only once the credential has expired", async () => {
  const { clock, state, credentials, token } = issuer(() => ({ expiresAtMs: 10 * MINUTE_MS }));
  await credentials.load();
  state.broken = true;
  clock.set(10 * MINUTE_MS - 1);
  expect(token()).toBe("t1");
  await turn();
  clock.advance(1);
  expect(token()).toBeUndefined();
  await expect(credentials.load()).rejects.toMatchObject({ reason: "NoCredentials" });
  expect(state.asked).toBe(2);
  state.broken = false;
  clock.advance(1000);
  expect(await credentials.load()).toMatchObject({ authorization: "t3" });
});

test("one that arrives expired, as with a skewed clock, is still used for a while", async () => {
  const { clock, credentials, token } = issuer(() => ({ expiresAtMs: -1 }));
  await credentials.load();
  clock.advance(9999);
  expect(token()).toBe("t1");
  clock.advance(1);
  expect(token()).toBeUndefined();
});

test("refusals share one replacement, and the next comes no sooner than ten seconds", async () => {
  const { clock, state, credentials } = issuer(() => ({}));
  const first = await credentials.load();
  const retried = await Promise.all([credentials.replace(first), credentials.replace(first)]);
  expect([...retried, await credentials.replace(first)]).toEqual([true, true, true]);
  const second = credentials.current()!;
  expect([await credentials.replace(second), state.asked]).toEqual([false, 2]);
  clock.advance(10_000);
  expect([await credentials.replace(second), state.asked]).toEqual([true, 3]);
});

test("an unchanged credential is not worth another try", async () => {
  const { credentials } = issuer(() => ({ authorization: "same" }));
  expect(await credentials.replace(await credentials.load())).toBe(false);
});
