import { setImmediate as nextTurn } from "node:timers/promises";
import { expect, test } from "vitest";
import { Turnstile } from "./turnstile.ts";

function offer(turnstile, names: string) {
  const done: string[] = [];
  const withdraw = Array.from(names, (name) => turnstile.pass(() => done.push(name)));
  return { done: () => done.join(""), withdraw };
}

test("lets a turn's share through at once, and the rest in order in later turns", async () => {
  const turnstile = new Turnstile(2);
  const { done } = offer(turnstile, "abcde");
  expect(done()).toBe("ab");
  await nextTurn();
  expect(done()).toBe("abcd");
  const late = offer(turnstile, "f");
  expect(late.done()).toBe("");
  await nextTurn();
  expect([done(), late.done()]).toEqual(["abcde", "f"]);
  await nextTurn();
  expect(offer(turnstile, "gh").done()).toBe("gh");
});

test("work that is withdrawn is not done, and takes nobody's place", async () => {
  const { done, withdraw } = offer(new Turnstile(1), "abc");
  withdraw[1]();
  await nextTurn();
  expect(done()).toBe("ac");
});

test("keeps only so much waiting", () => {
  expect(offer(new Turnstile(1, 2), "abcde").done()).toBe("ade");
});
