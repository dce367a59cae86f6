// What each step would do, asked of the server with dry runs.
import { topologicalOrder } from "@paddock/dag/order";
import { clusterUnavailable, isKubeError } from "@paddock/kube";
import { type JsonObject, sameJson, without } from "@paddock/kube/json";
import type { Inventory } from "../domain/inventory.ts";
import { definedKind, parseObject } from "../domain/objects.ts";
import { dependenciesOf, type Plan, stepsOf } from "../domain/plan.ts";
import { comparable, type Preview, sameContent } from "../domain/preview.ts";
import { idOf, kindOf, namespaceId } from "../domain/ref.ts";
import { newVertex } from "../domain/run.ts";
import type { Sparing } from "../domain/sparing.ts";
import { type ActionStep, actionOf, type PruneStep, type Step } from "../domain/step.ts";
import { Action } from "./actions.ts";
import { type Candidate, checkRecreation, sameAsApplied, serverSideApply } from "./applying.ts";
import { withContents } from "./contents.ts";
import { findRecorded } from "./deleting.ts";
import { failureOf } from "./failures.ts";
import type { Session, Task } from "./session.ts";
import type { Versions } from "./versions.ts";

const UNCHECKED = "the server cannot check it until the run has created its namespace or kind";

export class Previewer {
  readonly #session: Session;
  readonly #plan: Plan;
  /** The namespaces and kinds that the run itself would add. */
  readonly #provided = new Set<string | undefined>();
  readonly #spared = new Map<Step, string>();

  constructor(session: Session, plan: Plan) {
    this.#session = session;
    this.#plan = plan;
    for (const step of stepsOf(plan)) {
      if (step.type === "apply") this.#provided.add(step.id).add(step.facts.defines);
      if (step.type !== "action" || step.action !== "CREATE") continue;
      const { ref, json } = step;
      this.#provided.add(idOf(ref)).add(definedKind({ ref, object: parseObject(json) ?? {} }));
    }
  }

  /** Comes first, and goes in the order of deletion, since what is spared spares what it needs. */
  async findSpared(sparing: Sparing, read: <T>(look: (inventory: Inventory) => T) => Promise<T>) {
    const steps = stepsOf(topologicalOrder(this.#plan, dependenciesOf));
    const pruning = steps.filter((step) => step.type === "prune");
    const found = await Promise.all(
      pruning.map((step) =>
        // The preview proper meets the same fault, and reports it.
        this.#session.gate
          .pass(async () => {
            const recorded = await findRecorded(this.#session, step, true);
            return recorded && withContents(this.#session, step, recorded.live);
          })
          .catch(() => undefined),
      ),
    );
    await read((inventory) => {
      for (const [at, step] of pruning.entries()) {
        const live = found[at];
        const reason = live && sparing.reason(step, live, inventory);
        if (reason === undefined) continue;
        this.#spared.set(step, reason);
        sparing.stays(step);
      }
    });
  }

  async apply(candidate: Candidate, versions: Versions): Promise<Preview> {
    const { step } = candidate;
    const session = this.#session;
    const same = sameAsApplied(candidate);
    if (same && (await versions.untouched(step.ref, same))) return { outcome: "UNCHANGED" };
    return this.#preview(step, async () => {
      const before = await session.client.find(step.ref, session.call);
      if (before?.metadata.deletionTimestamp) {
        return { outcome: "CREATED", after: manifestOf(step), note: "once the old one has gone" };
      }
      const how = { trace: undefined, dryRun: true };
      try {
        const { object } = await serverSideApply(session, candidate, how);
        if (!before) return { outcome: "CREATED", after: without(object, "status") };
        return sameContent(before, object) ? { outcome: "UNCHANGED" } : updated(before, object);
      } catch (error) {
        const { reason, message } = failureOf(error, step.ref);
        if (before && reason === "FIELD_CONFLICT") {
          const { object } = await serverSideApply(session, candidate, { ...how, force: true });
          const failure = { reason, message, vertex: step.id };
          return { ...updated(before, object), outcome: undefined, failure };
        }
        await checkRecreation(session, step, error);
        const note = "the new side lacks the server's defaults";
        return { ...updated(before ?? {}, manifestOf(step)), outcome: "RECREATED", note };
      }
    });
  }

  prune(step: PruneStep): Promise<Preview> {
    const note = this.#spared.get(step);
    if (note !== undefined) return Promise.resolve({ outcome: "KEPT", note });
    return this.#preview(step, async () => {
      const found = await findRecorded(this.#session, step, false);
      return found
        ? { outcome: "DELETED", before: without(found.live, "status") }
        : { outcome: "NOT_FOUND" };
    });
  }

  /** Each is judged against the cluster as it is now, and not as earlier steps would leave it. */
  action(step: ActionStep): Promise<Preview> {
    if (step.action === "NOOP") return Promise.resolve({ outcome: "UNCHANGED" });
    const task: Task = {
      vertex: newVertex(step),
      trace: undefined,
      gated: false,
      wantsDiff: false,
      update: () => undefined,
      persist: () => Promise.resolve(),
    };
    return this.#preview(step, async () => {
      const before = await this.#session.client.find(step.ref, this.#session.call);
      const action = new Action(this.#session, task, step, { dryRun: true });
      const { outcome, note, object: after } = await action.perform();
      if (outcome === "DELETED") return { outcome, before };
      if (outcome === "CREATED") return { outcome, after };
      if (outcome !== "UPDATED" || !before || !after) return { outcome, note };
      const same = sameJson(comparable(before), comparable(after));
      return same ? { outcome: "UNCHANGED" } : { outcome, before, after };
    });
  }

  async #preview(step: Step, work: () => Promise<Preview>): Promise<Preview> {
    try {
      return await this.#session.gate.pass(work);
    } catch (error) {
      const { reason, message } = failureOf(error, step.ref);
      if (isKubeError(error) && error.status === 0 && reason === "UNAVAILABLE") {
        throw clusterUnavailable(message);
      }
      const missing =
        reason === "UNKNOWN_KIND"
          ? kindOf(step.ref)
          : reason === "NOT_FOUND" && namespaceId(step.ref);
      const creates = actionOf(step) === "APPLY" || actionOf(step) === "CREATE";
      if (step.type !== "prune" && creates && missing && this.#provided.has(missing)) {
        return { outcome: "CREATED", after: manifestOf(step), note: UNCHECKED };
      }
      return { failure: { reason, message, vertex: step.id } };
    }
  }
}

function manifestOf({ json }: { json: string }): JsonObject {
  return parseObject(json) ?? {};
}

function updated(before: JsonObject, after: JsonObject): Preview {
  return { outcome: "UPDATED", before: without(before, "status"), after: without(after, "status") };
}
