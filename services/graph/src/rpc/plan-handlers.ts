import type { Change } from "@paddock/api/graph";
import { drawingLines } from "../domain/drawing.ts";
import { pruneSteps, warningsAbout } from "../domain/inventory.ts";
import { ownersFor } from "../domain/ownership.ts";
import type { Plan } from "../domain/plan.ts";
import { planOf } from "../domain/planning.ts";
import { setNotFound } from "../domain/refusals.ts";
import type { Call } from "@paddock/runtime";
import { planChanges } from "../runner/planner.ts";
import { ownSet, standingOf } from "./access.ts";
import { accepted, type Backends, type Handlers } from "./calls.ts";
import { type AnyRequest, type Checked, checkRequest } from "./checking.ts";

/** Well within the 4 MiB that gRPC clients accept by default. */
const MESSAGE_CHARACTERS = 256 * 1024;
const CHANGE_OVERHEAD = 500;

export function planHandlers(backends: Backends): Handlers<"plan" | "draw"> {
  const { store, cluster } = backends;

  async function planned(any: AnyRequest, call: Call): Promise<Checked & { plan: Plan }> {
    const checked = await checkRequest(cluster, any, call);
    const { name, work, standing, warnings } = checked;
    const pruning = await store.read((ledger) => {
      const { inventory } = ledger;
      accepted(ownersFor(ledger, standing, name));
      warnings.push(...warningsAbout(inventory, name, work));
      if (work.kind === "GRAPH") return [];
      const missing = any.deleteSet?.allowMissing === false && !inventory.sets.get(name);
      if (missing) return setNotFound(name);
      return pruneSteps(inventory.members(name), work.kind === "APPLY" ? work.steps : []);
    });
    return { ...checked, plan: accepted(planOf(work, accepted(pruning))) };
  }

  async function lastApplied(
    name: string,
    call: Call,
  ): Promise<{ plan: Plan; warnings: string[] }> {
    const who = await standingOf(call);
    const members = await store.read(({ inventory }) => {
      ownSet(inventory, who, name);
      return [...inventory.members(name)];
    });
    const steps = members
      .filter(({ leaving }) => !leaving)
      .map(
        ({ id, ref, facts }, index) =>
          ({ type: "apply", index, id, ref, facts, json: "" }) as const,
      );
    return { plan: accepted(planOf({ kind: "APPLY", steps }, [])), warnings: [] };
  }

  return {
    async *plan(request, call) {
      const { caller, signal } = call;
      const { warnings, ...terms } = await planned(request, call);
      let changes: Change[] = [];
      let characters = 0;
      for await (const change of planChanges(backends, { ...terms, caller }, signal)) {
        changes.push(change);
        characters += change.diff.length + CHANGE_OVERHEAD;
        if (characters < MESSAGE_CHARACTERS) continue;
        yield { changes, warnings: warnings.splice(0) };
        [changes, characters] = [[], 0];
      }
      yield { changes, warnings };
    },

    async *draw(request, call) {
      const { plan, warnings } = await (request.set === undefined
        ? planned(request, call)
        : lastApplied(request.set, call));
      const format = request.format === "DRAWING_FORMAT_MERMAID" ? "mermaid" : "dot";
      let text = "";
      for (const line of drawingLines(plan, format)) {
        text += `${line}\n`;
        if (text.length < MESSAGE_CHARACTERS) continue;
        yield { text, warnings: warnings.splice(0) };
        text = "";
      }
      yield { text, warnings };
    },
  };
}
