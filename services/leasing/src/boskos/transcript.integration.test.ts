import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { startLeasing } from "../testing/harness.ts";

const { config, steps } = JSON.parse(
  readFileSync(new URL("testdata/http-transcript.json", import.meta.url), "utf8"),
);
const PAUSE_MS = 300;
const TIME = /\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ/g;

const plain = (status, line) => ({
  status,
  contentType: "text/plain; charset=utf-8",
  body: `${line}\n`,
});
const sliceIsBusy = plain(404, "Acquire failed: no available resource slice, try again later.");

/** Our answer to each step whose recorded one is Go's wording or a fault, by the step's note. */
const OURS = {
  "malformed body": plain(400, "the body is not valid JSON"),
  "non-string value": plain(400, 'the value of "a" must be a string'),
  "bad duration": {
    ...plain(400, ""),
    body: expect.stringMatching(/^expire: "5" is not a duration.*\n$/),
  },
  "the failed call kept proj-a": {
    status: 200,
    contentType: "application/json",
    body: '{"type":"project","current":{"cleaning":1,"dirty":1},"owner":{"":1,"jan":1}}',
  },
  "release a later": plain(
    401,
    "Done failed: proj-a - free (from jan): owner mismatch request by jan, currently owned by ",
  ),
  "dynamic, no request id: no growth": sliceIsBusy,
  "new request id grows the pool": sliceIsBusy,
};

test("the transcript recorded from Boskos replays to the byte, but for its marked steps", async () => {
  const server = await startLeasing(config);
  const captured = {};
  const bind = (text) => text.replace(/\$\{(\w+)\}/g, (_, name) => captured[name]);
  let exact = 0;

  for (const step of steps) {
    server.clock.advance(step.sleepMs ?? PAUSE_MS);
    if (step.reloadConfig) await server.reload(step.reloadConfig);
    if (!step.request) continue;
    const { method, url, body } = step.request;
    const reply = await server.boskos.send(method, bind(url), { body });
    if (step.captureNameAs) captured[step.captureNameAs] = JSON.parse(reply.body).name;

    const marked = step.upstreamFault ?? step.bodyIsGoErrorText;
    const wanted = marked ? OURS[step.note] : { ...step.response, body: bind(step.response.body) };
    const masked = { ...reply, body: reply.body.replace(TIME, "<time>") };
    expect(masked, `${method} ${url}: ${step.note}`).toEqual(wanted);
    if (!marked) exact++;
  }
  expect(exact).toBe(61 - Object.keys(OURS).length);
});
