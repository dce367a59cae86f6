import type { Change } from "@paddock/api/graph";
import type { KubeClient } from "@paddock/kube";
import { Previewer } from "../cluster/previewing.ts";
import { Session, type SessionTerms } from "../cluster/session.ts";
import { type Plan, stepsOf } from "../domain/plan.ts";
import type { Preview } from "../domain/preview.ts";
import type { Step, Work } from "../domain/step.ts";
import type { GraphStore } from "../store/graph-store.ts";
import { diffOf } from "../wire/diff.ts";
import { changeMessage } from "../wire/messages.ts";
import { Candidates } from "./candidates.ts";

/** Bounds how many live objects are in memory at once. */
const STEPS_AT_ONCE = 256;

/** What a run would do to each object, by index. It writes nothing, here or in the cluster. */
export async function* planChanges(
  { store, cluster }: { store: GraphStore; cluster: KubeClient },
  { work, plan, ...terms }: { work: Work; plan: Plan } & Omit<SessionTerms, "resumes">,
  signal: AbortSignal,
): AsyncGenerator<Change> {
  const session = new Session(cluster, { ...terms, resumes: 0 });
  const close = (): void => session.close();
  signal.addEventListener("abort", close);
  try {
    const steps = stepsOf(plan);
    const candidates = await Candidates.read(store, session, terms.name, work);
    for (const step of steps) {
      const uid = step.type === "apply" && candidates.of(step).applied?.uid;
      if (uid) candidates.sparing.applied(step.id, uid);
    }
    const previewer = new Previewer(session, plan);
    await previewer.findSpared(candidates.sparing, (look) =>
      store.read(({ inventory }) => look(inventory)),
    );
    const preview = (step: Step): Promise<Preview> => {
      if (step.type === "apply") return previewer.apply(candidates.of(step), candidates.versions);
      return step.type === "prune" ? previewer.prune(step) : previewer.action(step);
    };
    for (let start = 0; start < steps.length; start += STEPS_AT_ONCE) {
      const changes = await Promise.all(
        steps.slice(start, start + STEPS_AT_ONCE).map(async (step) => {
          const found = await preview(step);
          return changeMessage(step, found, diffOf(step.ref, found));
        }),
      );
      signal.throwIfAborted();
      yield* changes;
    }
  } finally {
    signal.removeEventListener("abort", close);
    close();
  }
}
