import {
  type CheckResult,
  type Hold,
  type MaintenanceRequest,
  Node,
  type NodeProfile,
} from "@paddock/api/maintenance";
import { describeCordon, describeHold } from "@paddock/words/maintenance";
import { withPaddock } from "../shared/connect.ts";
import { fields, print, printable } from "../shared/output.ts";
import { requestIn } from "./calls.ts";
import { age, word } from "./describe.ts";
import type { Options } from "./options.ts";

export async function explain(name: string, options: Options): Promise<void> {
  await withPaddock(options, async ({ maintenance }) => {
    const { node = Node.create() } = await maintenance.explainNode({ name });
    const holds = await Promise.all(
      node.holds.map(async (hold) =>
        holdLines(hold, requestIn(await maintenance.getRequest({ id: hold.request }))),
      ),
    );
    const sections = [blockerLines(node), ...holds, ...node.profiles.map(profileLines)]
      .filter((lines) => lines.length > 0)
      .map((lines) => lines.map(printable).join("\n"));
    print(options.output, Node.toJSON(node), () => [summary(node), ...sections].join("\n\n"));
  });
}

function summary(node: Node): string {
  const { slot } = node;
  return fields({
    Node: node.name,
    State: word(node.state),
    Ready: node.ready ? "yes" : "no",
    Cordoned: describeCordon(node),
    "Out of service": slot && `${age(slot.startTime)}, for ${slot.holders.join(", ")}`,
    Problem: node.problem,
  });
}

function blockerLines({ blockers }: Node): string[] {
  const lines = blockers.map(({ reason, message }) => `  ${reason}: ${message}`);
  return lines.length > 0 ? ["Held by:", ...lines] : [];
}

export function holdLines(hold: Hold, { id, owner, reason, work }: MaintenanceRequest): string[] {
  const detail = hold.blocker ? undefined : describeHold(hold);
  // A request with --run completes its drained nodes itself, and refuses `complete` for them.
  const awaitsWork = hold.phase === "HOLD_PHASE_DRAINED" && !work?.runObjects;
  const theirTurn = awaitsWork || hold.phase === "HOLD_PHASE_QUARANTINED";
  return [
    `Request ${id}, of ${owner}: ${reason}`,
    `  ${word(hold.phase)} for ${age(hold.phases.at(-1)?.startTime)}${detail ? `: ${detail}` : ""}`,
    ...(theirTurn && !hold.assignment
      ? [`  To finish: paddock maintenance complete ${hold.node} --request ${id}`]
      : []),
  ];
}

function profileLines({ name, state, transitionTime, transitions }: NodeProfile): string[] {
  return [
    `Profile ${name}: ${word(state)}${transitionTime ? ` for ${age(transitionTime)}` : ""}`,
    ...transitions.flatMap(({ next, expression, passed, checks }) => [
      `  To ${word(next)} when ${expression}: ${passed ? "yes" : "no"}`,
      ...checks.map(checkLine),
    ]),
  ];
}

function checkLine({ name, type, passed, errored, message }: CheckResult): string {
  const result = errored ? "error" : String(passed);
  return `    ${result.padEnd(5)}  ${name} (${type}): ${message}`;
}
