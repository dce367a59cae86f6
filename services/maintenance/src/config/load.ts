import * as documents from "@paddock/documents";
import type { Logger } from "pino";
import type { MaintenanceConfig } from "../domain/config.ts";
import { parseConfig } from "./parse.ts";

export type FollowOptions = Omit<documents.FollowOptions<MaintenanceConfig>, "parse">;

/** Reads the config at start. Throws one `UsageError` with a line for each error. */
export function loadConfig(path: string, log: Pick<Logger, "info" | "warn" | "error">) {
  return documents.loadConfig(path, parseConfig, log);
}

/** Applies each good change to the file until the signal aborts. */
export function followConfig(options: FollowOptions): Promise<void> {
  return documents.followConfig({ parse: parseConfig, ...options });
}
