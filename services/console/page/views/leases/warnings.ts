import type { GetFleetResponse } from "@paddock/api/leasing";

/** What keeps the whole service from working as its operator meant. */
export function warningsOf({ standby, configError }: GetFleetResponse): string[] {
  return [
    standby && "Leasing is on standby, and grants nothing until a fleet is imported.",
    configError && `Leasing refused its config file, and keeps the last good one: ${configError}`,
  ].filter((text): text is string => Boolean(text));
}
