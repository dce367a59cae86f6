import type { ImportFleetResponse } from "@paddock/api/leasing";
import { formatProblem, readInput } from "@paddock/documents";
import { UsageError } from "@paddock/runtime/errors";
import { withPaddock } from "../../shared/connect.ts";
import type { OutputOptions, ServerOptions } from "../../shared/options.ts";
import { fields, note, print } from "../../shared/output.ts";
import { fromBoskos } from "./from-boskos.ts";

export interface ImportOptions extends OutputOptions, ServerOptions {
  readonly dryRun?: boolean;
}

const MOST_NAMES_SHOWN = 20;

export async function importFleet(path: string, options: ImportOptions): Promise<void> {
  const { file, bytes } = await readInput(path);
  const { fleet, errors, warnings } = fromBoskos(bytes, file);
  for (const warning of warnings) note(`warning: ${formatProblem(warning)}`);
  if (!fleet) throw new UsageError(errors.map(formatProblem).join("\n"));

  const dryRun = options.dryRun ?? false;
  const result = await withPaddock(options, (paddock) =>
    paddock.leasing.importFleet({ ...fleet, validateOnly: dryRun }),
  );
  print(options.output, { dryRun, ...result }, () => describe(result, dryRun));
}

function describe(result: ImportFleetResponse, dryRun: boolean): string {
  const { removed } = result;
  const names = removed.slice(0, MOST_NAMES_SHOWN).join(", ");
  const more = removed.length > MOST_NAMES_SHOWN ? ", and more: -o json lists all" : "";
  const lines = fields({
    "Resources read": result.resourceCount,
    "Of those, leased": result.leaseCount,
    "Dynamic types read": result.dynamicTypeCount,
    "Added by the config": result.addedCount,
    "Not in the config":
      removed.length && `${removed.length}, removed once unheld: ${names}${more}`,
  });
  return `${dryRun ? "Dry run: nothing was changed." : "Imported."}\n${lines}`;
}
