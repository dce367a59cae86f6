import { LARGEST_CLUSTER_REPLY_BYTES } from "@paddock/runtime/limits";
import fc from "fast-check";
import { expect, test } from "vitest";
import { CONFIG_MAP, scriptedServer } from "../test/harness.ts";
import { eventDecoder } from "./collections.ts";

const EXPIRED = { kind: "Status", reason: "Expired", metadata: { continue: "inconsistent" } };
const page = (name: string, resourceVersion: string, token?: string) => ({
  metadata: { resourceVersion, continue: token },
  items: [{ metadata: { name } }],
});

test("a list starts over when its token expires", async () => {
  const replies = [page("gone", "1", "t1"), EXPIRED, page("a", "9", "t2"), page("b", "9")];
  const { client, received } = await scriptedServer(({ reply, count }) =>
    reply(count === 2 ? 410 : 200, replies[count - 1]),
  );
  const list = await client.list(CONFIG_MAP, { trim: ({ metadata }) => metadata.name });
  expect(list).toEqual({ items: ["a", "b"], resourceVersion: "9" });
  expect(received.map(({ query }) => query.get("continue"))).toEqual([null, "t1", null, "t2"]);
});

test("a list that can never finish says so", async () => {
  const { client, received } = await scriptedServer(({ reply, query }) =>
    query.has("continue") ? reply(410, EXPIRED) : reply(200, page("a", "1", "t")),
  );
  await expect(client.list(CONFIG_MAP)).rejects.toMatchObject({ status: 410, transient: true });
  expect(received).toHaveLength(6);
});

test("a reply that is no list is not taken for an empty one", async () => {
  const { client } = await scriptedServer(({ reply }) => reply(200, {}));
  await expect(client.list(CONFIG_MAP)).rejects.toMatchObject({ reason: "BadReply" });
});

test("watch events survive any split into chunks", () => {
  const texts = fc.array(fc.string({ unit: "grapheme" }));
  const property = fc.property(texts, fc.integer({ min: 1, max: 200 }), (names, size) => {
    const events = names.map((name) => ({ type: "ADDED", object: { metadata: { name } } }));
    const bytes = Buffer.from(events.map((event) => `${JSON.stringify(event)}\n`).join(""));
    const decoded: unknown[] = [];
    const decode = eventDecoder((event) => decoded.push(event));
    for (let at = 0; at < bytes.length; at += size) decode(bytes.subarray(at, at + size));
    expect(decoded).toEqual(events);
  });
  fc.assert(property, { seed: 1 });
});

test("a watch event that never ends is given up at the limit", () => {
  const decode = eventDecoder(() => {});
  const chunk = Buffer.alloc(LARGEST_CLUSTER_REPLY_BYTES / 256, " ");
  for (let count = 0; count < 256; count++) decode(chunk);
  expect(() => decode(Buffer.from(" "))).toThrow(
    `the limit of ${LARGEST_CLUSTER_REPLY_BYTES} bytes`,
  );
});
