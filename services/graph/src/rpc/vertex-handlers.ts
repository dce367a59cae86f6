import { readPage, takePage } from "@paddock/runtime";
import { LIMITS } from "../domain/limits.ts";
import { maySeeDiffs } from "../domain/ownership.ts";
import { refuse } from "../domain/refusals.ts";
import type { Outcome } from "../domain/run.ts";
import { readOrder, readSides } from "../store/details.ts";
import { readVertices } from "../store/vertices.ts";
import { diffOf } from "../wire/diff.ts";
import { vertexMessage } from "../wire/messages.ts";
import { vertexState } from "../wire/requests.ts";
import { readableRun, standingOf } from "./access.ts";
import { accepted, type Backends, type Handlers } from "./calls.ts";

const CHANGES = new Set<Outcome | undefined>(["CREATED", "UPDATED", "RECREATED", "DELETED"]);

const NOT_YOURS = "A run's diffs are for whoever sent it, and for those with runs:manage.";
const NOT_KEPT = `No diff was kept. A run keeps its first ${LIMITS.diffsKept}, up to 1 MiB, and none for an object that it had not read.`;

export function vertexHandlers({
  store,
}: Backends): Handlers<"listVertices" | "getVertex" | "getRunGraph"> {
  return {
    async listVertices(request, call) {
      const { runId, states } = request;
      const page = readPage(request, { runId, states });
      const { run } = await readableRun(store, await standingOf(call), runId);
      const wanted = {
        afterIndex: Number(page.after ?? -1),
        limit: page.size + 1,
        states: [...new Set(states)].map(vertexState),
      };
      const found = await store.query((db) => readVertices(db, run, wanted));
      const { items, nextPageToken } = takePage(page, found, ({ index }) => `${index}`);
      return { vertices: items.map(vertexMessage), nextPageToken };
    },

    async getVertex({ runId, index }, call) {
      const who = await standingOf(call);
      const { run } = await readableRun(store, who, runId);
      const page = { afterIndex: index - 1, limit: 1 };
      const [first] = await store.query((db) => readVertices(db, run, page));
      const missing = `run "${runId}" has recorded no vertex ${index}: list its vertices`;
      const found = accepted(first?.index === index ? first : refuse("VERTEX_NOT_FOUND", missing));
      const vertex = vertexMessage(found);
      if (!CHANGES.has(found.outcome)) return { vertex };
      if (!maySeeDiffs(who, run)) return { vertex, diffOmitted: NOT_YOURS };
      const sides = await store.query((db) => readSides(db, store.key, run, index));
      return sides ? { vertex, diff: diffOf(found.ref, sides) } : { vertex, diffOmitted: NOT_KEPT };
    },

    async getRunGraph({ runId }, call) {
      const { run } = await readableRun(store, await standingOf(call), runId);
      const order = await store.query((db) => readOrder(db, run));
      return { ...order, edges: order?.edges.map(([from, to]) => ({ from, to })) };
    },
  };
}
