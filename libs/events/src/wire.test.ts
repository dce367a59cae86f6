import fc from "fast-check";
import { MsgHdrsImpl } from "nats";
import { expect, test } from "vitest";
import { headersOf, metadataOf, parseEventId } from "./wire.ts";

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
