import { eventually } from "@paddock/testing";
import { expect, test } from "vitest";
import { serveEveryMetric } from "./every-metric.ts";
import { alerts, dashboardQueries } from "./files.ts";

/** Prometheus makes this one itself. */
const FROM_PROMETHEUS = ["up"];

function metricsIn(query: string): string[] {
  const bare = query
    .replace(/\{[^}]*\}|\[[^\]]*\]/g, "")
    .replace(/\b(by|without|on|ignoring|group_left|group_right) *\([^)]*\)/g, "")
    .replace(/\b(and|or|unless|bool)\b|\w+ *\(/g, "");
  return bare.match(/\b[a-z]\w*/g) ?? [];
}

test("reads the metrics' names out of a query", () => {
  const query = 'sum by (le) (rate(a_total{b="c_d"}[5m])) > 0.9 * on (job) e unless up == 1e3';
  expect(metricsIn(query)).toEqual(["a_total", "e", "up"]);
});

test("every metric that the alerts and the dashboard name is one that is served", async () => {
  const { addresses } = await serveEveryMetric();
  const named = new Set(
    [...alerts.map(({ expr }) => expr), ...dashboardQueries].flatMap(metricsIn),
  );
  expect(named.size).toBeGreaterThan(40);
  await eventually(async () => {
    const page = await (await fetch(`${addresses.admin}/metrics`)).text();
    const served = new Set(page.match(/^\w+/gm));
    expect([...named].filter((name) => !served.has(name))).toEqual(FROM_PROMETHEUS);
  });
});
