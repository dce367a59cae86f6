import { damaged } from "@paddock/testing";
import fc from "fast-check";
import { MsgHdrsImpl } from "nats";
import { expect, test } from "vitest";
import { eventId, headersOf, metadataOf, parseEventId } from "./wire.ts";

const event = {
  id: "1700000000000-42",
  type: "paddock.news.v1.story.filed",
  subject: "story",
  epoch: 1_700_000_000_000,
  sequence: 42,
  time: new Date(5000),
  traceparent: "",
  tracestate: "",
};

test("any subject travels as printable ASCII, and comes back as it was", () => {
  const property = fc.property(fc.string({ unit: "binary", minLength: 1 }), (subject) => {
    const headers = headersOf("news", { ...event, subject });
    expect(headers["ce-subject"]?.[0]).toMatch(/^[!-~]+$/);
    expect(metadataOf(MsgHdrsImpl.fromRecord(headers))).toEqual({ ...event, subject });
  });
  fc.assert(property, { seed: 1, examples: [["a\r\nNats-Rollup: all"], ["100%"]] });
});

test("another producer's CloudEvent is not ours, even if its id looks like it", () => {
  const headers = { ...headersOf("news", event), "ce-source": ["/billing"] };
  expect(metadataOf(MsgHdrsImpl.fromRecord(headers))).toBeUndefined();
  expect(metadataOf(undefined)).toBeUndefined();
});

test.each(["", "1", "1-", "-1", "1-2-3", "a-1", " 1-2", "1-2\n", "1-9007199254740993"])(
  "%j is not an event id",
  (id) => expect(parseEventId(id)).toBeUndefined(),
);

test("any cursor is refused, or is the id of the position that it gives", () => {
  const number = fc.integer({ min: 0, max: 10 ** 15 - 1 });
  const ids = fc.record({ epoch: number, sequence: number }).map(eventId);
  const property = fc.property(damaged(ids, "0 9 - + . e x".split(" ")), (cursor) => {
    const position = parseEventId(cursor);
    return !position || eventId(position) === cursor.replace(/\b0+(?=\d)/g, "");
  });
  fc.assert(property, { seed: 1, numRuns: 1000 });
  fc.assert(
    fc.property(ids, (id) => parseEventId(id) !== undefined),
    { seed: 1 },
  );
});
