import type { Run as RunMessage } from "@paddock/api/graph";
import { type Call, causeOf, timeOrderedId } from "@paddock/runtime";
import { replayOf } from "@paddock/store";
import { queueRun } from "../domain/lifecycle.ts";
import { planOf } from "../domain/planning.ts";
import { isRefused } from "../domain/refusals.ts";
import { sealInput } from "../store/inputs.ts";
import { runMessage } from "../wire/messages.ts";
import { accepted, type Backends, type Handlers } from "./calls.ts";
import { type AnyRequest, checkRequest } from "./checking.ts";

export function submitHandlers({
  store,
  cluster,
  clock,
}: Backends): Handlers<"applySet" | "deleteSet" | "executeGraph"> {
  async function submit(any: AnyRequest, call: Call): Promise<{ run: RunMessage }> {
    const checked = await checkRequest(cluster, any, call);
    accepted(planOf(checked.work, []));
    const id = timeOrderedId(clock.now());
    const parts = await sealInput(store.key, id, checked.work);
    const submission = {
      ...checked,
      ...causeOf(call),
      id,
      inputBytes: parts.reduce((sum, part) => sum + part.length, 0),
      allowMissing: any.deleteSet?.allowMissing ?? false,
    };
    const requestId = (any.applySet ?? any.deleteSet ?? any.executeGraph)?.requestId ?? "";
    // The store's own fingerprint has no key, so it must not be taken over Secrets.
    const request = { requestId, digest: requestId && store.key.digest(textsOf(any)) };
    const queued = await store.decide(
      (tx) => {
        const run = queueRun(tx, submission);
        if (isRefused(run)) return run;
        tx.saveInput(run, parts);
        return run.id;
      },
      { replay: replayOf({ request, call }) },
    );
    const { run, blocker } = accepted(await store.findRun(accepted(queued)));
    return { run: runMessage(run, blocker) };
  }

  return {
    applySet: (applySet, call) => submit({ applySet }, call),
    deleteSet: (deleteSet, call) => submit({ deleteSet }, call),
    executeGraph: (executeGraph, call) => submit({ executeGraph }, call),
  };
}

/** The whole request, without making one string of it. */
function* textsOf({ applySet, deleteSet, executeGraph }: AnyRequest): Generator<string> {
  const { manifests = [], ...set } = applySet ?? {};
  const { graph, ...execution } = executeGraph ?? {};
  yield JSON.stringify([set, deleteSet, execution, graph?.root]);
  for (const { json } of manifests) yield json;
  for (const vertex of graph?.vertices ?? []) yield JSON.stringify(vertex);
}
