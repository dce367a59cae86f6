import { readFileSync } from "node:fs";
import { join } from "node:path";
import { load } from "js-yaml";
import { ROOT } from "../../scripts/build/root.ts";

const read = (path: string): string => readFileSync(join(ROOT, path), "utf8");

export const ALERTS_FILE = join(ROOT, "deploy/monitoring/alerts.yaml");
export const runbook = read("docs/monitoring.md");

export const alerts = load(readFileSync(ALERTS_FILE, "utf8")).groups.flatMap(({ rules }) => rules);

/** With Grafana's variables filled in. */
export const dashboardQueries: string[] = JSON.parse(read("deploy/monitoring/dashboard.json"))
  .panels.flatMap(({ targets = [] }) => targets)
  .map(({ expr }) => expr.replaceAll("$job", "paddock").replaceAll("$__rate_interval", "5m"));
