import type { Paddock } from "@paddock/client";
import { OperatorError } from "@paddock/runtime/errors";
import { withPaddock } from "../shared/connect.ts";
import type { OutputOptions, ServerOptions } from "../shared/options.ts";
import { print, printable } from "../shared/output.ts";
import { draw, type Explanation, explain, type Finding } from "./chain.ts";
import { isKind, type Kind, WHERE_NAMED } from "./kinds.ts";
import { lookAtLease, lookAtResource } from "./leases.ts";
import { lookAtBudget, lookAtNode, lookAtRequest } from "./nodes.ts";
import { lookAtPool, lookAtQuota, lookAtRun } from "./others.ts";

const LOOKS: Record<Kind, (paddock: Paddock, name: string) => Promise<Finding | undefined>> = {
  lease: lookAtLease,
  resource: lookAtResource,
  node: lookAtNode,
  request: lookAtRequest,
  budget: lookAtBudget,
  pool: lookAtPool,
  quota: lookAtQuota,
  run: lookAtRun,
};

export async function why(ref: string, options: OutputOptions & ServerOptions): Promise<void> {
  const explanation = await withPaddock(options, (paddock) => explainRef(paddock, ref));
  print(options.output, explanation, () => draw(explanation).join("\n"));
}

export async function explainRef(paddock: Paddock, ref: string): Promise<Explanation> {
  const look = async (each: string): Promise<Finding | undefined> => {
    const [kind = "", ...name] = each.split("/");
    return isKind(kind) ? LOOKS[kind](paddock, name.join("/")) : undefined;
  };
  const finding = await look(ref);
  if (finding) return explain(ref, finding, look);
  const [kind = ""] = ref.split("/");
  const hint = isKind(kind) ? `: ${WHERE_NAMED[kind]}` : "";
  throw new OperatorError(printable(`there is no ${ref}${hint}`));
}
