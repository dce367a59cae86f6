import { CLUSTER_PROGRAMS, findProgram, installCommand, type ProgramName } from "@paddock/sandbox";
import manifest from "../../../package.json" with { type: "json" };
import type { Finding } from "./finding.ts";

const OLDEST_NODE = manifest.engines.node.replace(">=", "");

const NEEDED_BY: readonly (readonly [ProgramName, string])[] = [
  ["nats-server", "paddock dev"],
  ...CLUSTER_PROGRAMS.map((name) => [name, "paddock dev"] as const),
  ["postgresql", "npm test"],
];

export function checkNode(version: string): Finding {
  const check = "node";
  if (version.localeCompare(OLDEST_NODE, "en", { numeric: true }) >= 0) {
    return { check, status: "ok", detail: version };
  }
  const fix = `install Node ${OLDEST_NODE} or later`;
  return { check, status: "failed", detail: `${version} is too old`, fix };
}

/** Only looks: a check should change nothing. */
export function checkPrograms(): Promise<Finding[]> {
  return Promise.all(
    NEEDED_BY.map(async ([check, user]): Promise<Finding> => {
      const found = await findProgram(check);
      if (found) return { check, status: "ok", detail: `in ${found.binDir}` };
      const detail = `not found; only \`${user}\` needs it, and will try to fetch it`;
      return { check, status: "warning", detail, fix: installCommand(check) };
    }),
  );
}
