import { constants } from "node:http2";
import { setImmediate as nextTurn } from "node:timers/promises";
import { eventually } from "@paddock/testing";
import { expect, test } from "vitest";
import { dial } from "../../test/http2.ts";
import { watchForDeadPeer } from "./dead-peers.ts";

test("closes the streams of a TLS peer that dies while it is being written to", async () => {
  const streams = [];
  const { client, socket } = await dial("https", (stream) => {
    watchForDeadPeer(stream.session.on("error", () => {}));
    streams.push(stream.on("error", () => {}));
  });
  for (let call = 0; call < 5; call++) client.request().on("error", () => {});
  await eventually(() => expect(streams).toHaveLength(5));
  await nextTurn();

  socket.resetAndDestroy();
  // Each of these is written at once, with no read in between.
  for (const stream of streams.slice(1)) stream.close(constants.NGHTTP2_INTERNAL_ERROR);
  await eventually(() => expect(streams[0].destroyed).toBe(true));
});
