import { type Definitions, parseConfig } from "@paddock/capacity/config";
import { readInput } from "@paddock/documents";
import type { OutputOptions } from "../shared/options.ts";
import { fields } from "../shared/output.ts";
import { reportCheck } from "./report.ts";

interface Summary {
  readonly pools: string[];
  /** The pools whose targets the service would resize by itself. */
  readonly autoScaled: string[];
  readonly machineTypes: number;
  readonly reservations: number;
}

export async function checkCapacity(path: string, { output }: OutputOptions): Promise<void> {
  const { file, bytes } = await readInput(path);
  const parsed = parseConfig(bytes, file);
  reportCheck(output, file, parsed, parsed.config && summarize(parsed.config), describe);
}

function summarize({ pools, machineTypes, groups }: Definitions): Summary {
  const scaled = pools.filter(({ target, rules }) => target && rules?.autoScaling);
  return {
    pools: pools.map(({ name }) => name),
    autoScaled: scaled.map(({ name }) => name),
    machineTypes: machineTypes.length,
    reservations: groups.length,
  };
}

function describe({ pools, autoScaled, machineTypes, reservations }: Summary): string {
  return fields({
    Pools: pools.length,
    "Auto-scaling": autoScaled.length === 0 ? "off" : `on for ${autoScaled.join(", ")}`,
    "Machine types": machineTypes,
    Reservations: reservations,
  });
}
