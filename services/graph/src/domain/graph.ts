// Turns an explicit graph into steps and a plan, or says all that is wrong with it.
import { topologicalOrder } from "@paddock/dag/order";
import { sizeProblem } from "@paddock/runtime/limits";
import { Faults, placeOf, type Source } from "./faults.ts";
import { LIMITS } from "./limits.ts";
import { checkSize, Expressions, parseObject, readObject, type ReadObject } from "./objects.ts";
import { dependenciesOf, Node, type Plan, refuseCycle } from "./plan.ts";
import { idOf } from "./ref.ts";
import { refuse, type Refused } from "./refusals.ts";
import { isSecret, secretProblem } from "./secrets.ts";
import type { ActionStep } from "./step.ts";

export interface VertexInput extends Omit<ActionStep, "type" | "index" | "ref"> {
  readonly source?: Source | undefined;
}

export interface ReadVertex extends ReadObject {
  readonly input: VertexInput;
}

export function readVertices(inputs: readonly VertexInput[], root: string): ReadVertex[] | Refused {
  const texts = inputs.flatMap(({ json, originalJson }) => [json, originalJson]);
  const tooLarge = checkSize(texts) ?? checkEdgeCount(inputs);
  if (tooLarge) return tooLarge;

  const faults = new Faults();
  const expressions = new Expressions();
  const places = new Map<string, string>();
  const ids = new Set(inputs.map(({ id }) => id));
  const read = inputs.flatMap((input, index) => {
    const at = { index, source: input.source };
    const name = `vertex ${JSON.stringify(input.id)}`;
    const found = readObject(input.json, at, faults);
    const problem = found && vertexProblem(input, found);
    if (problem !== undefined) faults.add("INVALID_OBJECT", at, problem);
    expressions.check("ready_when", input.readyWhen ?? "", at, faults);
    expressions.check("failed_when", input.failedWhen ?? "", at, faults);

    const earlier = places.get(input.id);
    if (earlier === undefined) places.set(input.id, placeOf(at));
    else faults.add("DUPLICATE_OBJECT", at, `${name} is also at ${earlier}`);
    for (const target of input.dependencies.filter((id) => !ids.has(id))) {
      const missing = `${name} depends on ${JSON.stringify(target)}, which is not in the graph`;
      faults.add("MISSING_DEPENDENCY", at, missing);
    }
    return found ? { input, ...found } : [];
  });
  if (root !== "" && !ids.has(root)) {
    return refuse("MISSING_DEPENDENCY", `the root, ${JSON.stringify(root)}, is not in the graph`);
  }
  return faults.refusal ?? read;
}

function checkEdgeCount(inputs: readonly VertexInput[]): Refused | undefined {
  const count = inputs.reduce((sum, { dependencies }) => sum + dependencies.length, 0);
  const problem = sizeProblem(count, LIMITS.dependenciesPerRequest, "dependencies");
  return problem ? refuse("REQUEST_TOO_LARGE", `the graph ${problem}`) : undefined;
}

function vertexProblem(input: VertexInput, { ref, object }: ReadObject): string | undefined {
  const { action, originalJson } = input;
  if (originalJson === "") {
    if (action === "PATCH") return "a PATCH needs the original object";
  } else if (!parseObject(originalJson)) {
    return "its original is not a JSON object";
  }
  if (input.subresource !== "" && !["CREATE", "UPDATE", "PATCH"].includes(action)) {
    return `a ${action} takes no subresource`;
  }
  return isSecret(ref) ? secretProblem(object) : undefined;
}

export function actionSteps(vertices: readonly ReadVertex[]): ActionStep[] {
  return vertices.map(({ input, index, ref }) => ({ type: "action", index, ref, ...input }));
}

export function orderGraph(steps: readonly ActionStep[], rootId: string): Plan | Refused {
  const byId = new Map(steps.map((step) => [step.id, new Node(step)]));
  const nodes = [...byId.values()];
  const root = byId.get(rootId);
  for (const { id, dependencies } of steps) {
    const node = byId.get(id);
    for (const target of dependencies.flatMap((each) => byId.get(each) ?? [])) {
      if (node !== root || target === root) node?.await(target);
    }
  }
  if (root) root.needs = root.needs.concat(nodes.filter((node) => node !== root));
  const cycle = refuseCycle(nodes);
  if (cycle) return cycle;

  // Two writes to one object must not race.
  const latest = new Map<string, Node>();
  for (const node of topologicalOrder(nodes, dependenciesOf)) {
    const object = node.step ? idOf(node.step.ref) : "";
    const previous = latest.get(object);
    if (previous) node.after.push(previous);
    latest.set(object, node);
  }
  return nodes;
}
