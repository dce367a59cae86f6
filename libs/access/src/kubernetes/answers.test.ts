import { ManualClock } from "@paddock/testing";
import { expect, test, vi } from "vitest";
import { Answers, MOST_KEPT, MOST_WAITING, NO_MS, YES_MS } from "./answers.ts";

const yes = async () => true;
const no = async () => false;
const never = () => new Promise<boolean>(() => {});
const down = () => Promise.reject(new Error("down"));

function setUp() {
  const clock = new ManualClock();
  return { clock, answers: new Answers<boolean>(clock) };
}

test("callers who ask at once share one question", async () => {
  const { answers } = setUp();
  const ask = vi.fn(yes);
  expect(await Promise.all([answers.get("a", ask), answers.get("a", ask)])).toEqual([true, true]);
  expect(ask).toHaveBeenCalledOnce();
});

test.each([
  { answer: true, keptMs: YES_MS },
  { answer: false, keptMs: NO_MS },
])("keeps $answer for $keptMs ms, even if it cannot ask again", async ({ answer, keptMs }) => {
  const { answers, clock } = setUp();
  await answers.get("a", async () => answer);
  clock.advance(keptMs - 1);
  expect(await answers.get("a", down)).toBe(answer);
  clock.advance(1);
  await expect(answers.get("a", down)).rejects.toThrow("down");
  expect(await answers.get("a", async () => !answer)).toBe(!answer);
});

test("asks again before a yes runs out, without making the caller wait", async () => {
  const { answers, clock } = setUp();
  await answers.get("a", yes);
  clock.advance(YES_MS / 2);
  expect(await answers.get("a", no)).toBe(true);
  await new Promise(setImmediate);
  expect(await answers.get("a", down)).toBe(false);
});

test("a clock that is put back does not lengthen a yes", async () => {
  const { answers, clock } = setUp();
  await answers.get("a", yes);
  clock.advance(-3_600_000);
  expect(await answers.get("a", no)).toBe(false);
});

test("keeps a bounded number, and no flood of noes pushes out a yes", async () => {
  const { answers } = setUp();
  await answers.get("good", yes);
  for (let count = 0; count <= MOST_KEPT; count++) await answers.get(`bad ${count}`, no);
  expect(await answers.get("good", down)).toBe(true);
  expect(await answers.get("bad 1", down)).toBe(false);
  await expect(answers.get("bad 0", down)).rejects.toThrow("down");
});

test("sheds callers beyond those who may wait, but none whose answer it has", async () => {
  const { answers } = setUp();
  await answers.get("good", yes);
  for (let count = 0; count < MOST_WAITING; count++) void answers.get("slow", never);
  await expect(answers.get("new", yes)).rejects.toMatchObject({ reason: "OVERLOADED" });
  expect(await answers.get("good", down)).toBe(true);
});

test("a flood of unknown keys does not shed one that was a yes long ago", async () => {
  const { answers, clock } = setUp();
  await answers.get("holder", yes);
  clock.advance(60 * YES_MS);
  await answers.get("another", yes);
  for (let count = 0; count < MOST_WAITING; count++) void answers.get(`bad ${count}`, never);
  await expect(answers.get("new", yes)).rejects.toMatchObject({ reason: "OVERLOADED" });
  expect(await answers.get("holder", yes)).toBe(true);
});

test("the room for keys that were a yes is bounded too, and a no takes it away", async () => {
  const { answers, clock } = setUp();
  for (const key of ["holder", "withdrawn"]) await answers.get(key, yes);
  clock.advance(YES_MS);
  await answers.get("withdrawn", no);
  clock.advance(NO_MS);
  for (let count = 0; count < MOST_WAITING; count++) void answers.get("bad", never);
  await expect(answers.get("withdrawn", no)).rejects.toMatchObject({ reason: "OVERLOADED" });
  for (let count = 0; count < MOST_WAITING; count++) void answers.get("holder", never);
  await expect(answers.get("holder", yes)).rejects.toMatchObject({ reason: "OVERLOADED" });
});

test("a trickle of bad tokens leaves nothing behind", async () => {
  const { answers, clock } = setUp();
  for (let token = 0; token < 100; token++) {
    await answers.get(`${token}`, no);
    clock.advance(NO_MS / 2);
  }
  expect(answers.size).toBe(2);
});
