import { quote } from "@paddock/documents";
import { dnsLabelProblem, subdomainProblem } from "@paddock/resources";
import { UsageError } from "@paddock/runtime/errors";
import { withPaddock } from "../../shared/connect.ts";
import type { ServerOptions } from "../../shared/options.ts";
import { note, print } from "../../shared/output.ts";
import type { Fleet } from "./fleet.ts";
import { toBoskos } from "./to-boskos.ts";

export interface ExportOptions extends ServerOptions {
  readonly namespace?: string;
  readonly standby?: boolean;
  readonly output: "yaml" | "json";
}

export async function exportFleet(options: ExportOptions): Promise<void> {
  const { namespace, standby = false } = options;
  if (namespace !== undefined) {
    const problem = dnsLabelProblem(namespace);
    if (problem) throw new UsageError(`--namespace: ${quote(namespace)} ${problem}`);
  }

  // Nothing is printed until all has arrived: part of a fleet would pass for the whole.
  const parts: Fleet[] = [];
  await withPaddock(options, async (paddock) => {
    if (standby) await paddock.leasing.pauseFleet({});
    for await (const part of paddock.leasing.exportFleet({})) parts.push(part);
  });
  const fleet = {
    resources: parts.flatMap((part) => part.resources),
    dynamicTypes: parts.flatMap((part) => part.dynamicTypes),
  };

  for (const { name } of fleet.dynamicTypes) {
    const problem = subdomainProblem(name);
    if (problem)
      note(`warning: Kubernetes will refuse the type ${quote(name)}: its name ${problem}`);
  }
  print(options.output, toBoskos(fleet, namespace), () => "");
  if (standby) note("Leasing is on standby. To end that, import this export.");
}
