import { OperatorError } from "@paddock/runtime/errors";
import { type Explanation, explainRef, isKind, type Kind, type Services } from "@paddock/why";
import { withPaddock } from "../shared/connect.ts";
import type { OutputOptions, ServerOptions } from "../shared/options.ts";
import { print, printable } from "../shared/output.ts";
import { draw } from "./draw.ts";

/** What to tell someone who named an object that is not there. */
const WHERE_NAMED: Record<Kind, string> = {
  lease: "`paddock lease list` has their ids",
  node: "`kubectl get nodes` lists them",
  resource: "`paddock lease resources` lists them",
  request: "`paddock maintenance list` has their ids",
  budget: "`paddock maintenance budget list` lists them",
  pool: "`paddock capacity` lists them",
  quota: "write quota/NAMESPACE/NAME, which `paddock quota tree` lists",
  run: "write run/ID, which `paddock graph list --runs` lists",
};

export async function why(ref: string, options: OutputOptions & ServerOptions): Promise<void> {
  const explanation = await withPaddock(options, (paddock) => explainOrFail(paddock, ref));
  print(options.output, explanation, () => draw(explanation).join("\n"));
}

export async function explainOrFail(services: Services, ref: string): Promise<Explanation> {
  const explanation = await explainRef(services, ref);
  if (explanation) return explanation;
  const [kind = ""] = ref.split("/");
  const hint = isKind(kind) ? `: ${WHERE_NAMED[kind]}` : "";
  throw new OperatorError(printable(`there is no ${ref}${hint}`));
}
