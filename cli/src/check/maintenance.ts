import { readInput } from "@paddock/documents";
import { parseConfig } from "@paddock/maintenance/config";
import type { OutputOptions } from "../shared/options.ts";
import { describe, summarize } from "./maintenance-summary.ts";
import { reportCheck } from "./report.ts";

export async function checkMaintenance(path: string, { output }: OutputOptions): Promise<void> {
  const { file, bytes } = await readInput(path);
  const parsed = parseConfig(bytes, file);
  const summary = parsed.config && summarize(parsed.config, parsed.extensions);
  reportCheck(output, file, parsed, summary, describe);
}
