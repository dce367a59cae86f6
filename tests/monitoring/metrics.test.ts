import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { metrics } from "@opentelemetry/sdk-node";
import { capacity } from "@paddock/capacity";
import { createAuthority, issueCertificate } from "@paddock/certificates";
import { graph } from "@paddock/graph";
import { leasing } from "@paddock/leasing";
import { maintenance } from "@paddock/maintenance";
import { quota } from "@paddock/quota";
import { startServices } from "@paddock/runtime";
import { openAuthority } from "@paddock/access";
import {
  absentCluster,
  cleanUp,
  eventually,
  freePortBase,
  tempDir,
  testNats,
} from "@paddock/testing";
import { expect, test, vi } from "vitest";
import { alerts, dashboardQueries } from "./files.ts";

/** Prometheus makes this one itself. */
const FROM_PROMETHEUS = ["up"];
const KINDS = ["Counter", "Histogram", "Gauge", "ObservableGauge", "ObservableCounter"];

function metricsIn(query: string): string[] {
  const bare = query
    .replace(/\{[^}]*\}|\[[^\]]*\]/g, "")
    .replace(/\b(by|without|on|ignoring|group_left|group_right) *\([^)]*\)/g, "")
    .replace(/\b(and|or|unless|bool)\b|\w+ *\(/g, "");
  return bare.match(/\b[a-z]\w*/g) ?? [];
}

/** A metric shows only once it has a value, and many wait for a fault. So give each one a value. */
function sampleEveryInstrument() {
  const provider = metrics.MeterProvider.prototype;
  const getMeter = provider.getMeter;
  const spy = vi.spyOn(provider, "getMeter").mockImplementation(function (this: unknown, ...scope) {
    const meter = getMeter.apply(this, scope);
    for (const kind of KINDS) {
      const create = meter[`create${kind}`].bind(meter);
      meter[`create${kind}`] = (...args) => {
        const instrument = create(...args);
        instrument.add?.(0);
        instrument.record?.(0);
        instrument.addCallback?.((result) => result.observe(0, { sample: true }));
        return instrument;
      };
    }
    return meter;
  });
  cleanUp(() => spy.mockRestore());
}

test("reads the metrics' names out of a query", () => {
  const query = 'sum by (le) (rate(a_total{b="c_d"}[5m])) > 0.9 * on (job) e unless up == 1e3';
  expect(metricsIn(query)).toEqual(["a_total", "e", "up"]);
});

test("every metric that the alerts and the dashboard name is one that is served", async () => {
  sampleEveryInstrument();
  const dataDir = tempDir();
  const file = (name, text) => (writeFileSync(join(dataDir, name), text), join(dataDir, name));
  const serving = await issueCertificate(await createAuthority("test"), { name: "paddock" });
  const running = await startServices([leasing, maintenance, capacity, graph, quota], {
    env: {},
    openAuthority,
    flags: {
      dataDir,
      portBase: `${await freePortBase()}`,
      logLevel: "silent",
      kubeconfig: await absentCluster(),
      natsUrl: (await testNats()).url,
      tlsCertFile: file("tls.crt", serving.cert),
      tlsKeyFile: file("tls.key", serving.key),
      insecure: "admin",
    },
  });
  cleanUp(() => running.stop());

  const named = new Set(
    [...alerts.map(({ expr }) => expr), ...dashboardQueries].flatMap(metricsIn),
  );
  expect(named.size).toBeGreaterThan(40);
  await eventually(async () => {
    const page = await (await fetch(`${running.addresses.admin}/metrics`)).text();
    const served = new Set(page.match(/^\w+/gm));
    expect([...named].filter((name) => !served.has(name))).toEqual(FROM_PROMETHEUS);
  });
});
