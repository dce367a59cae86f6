import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { openAuthority } from "@paddock/access";
import { capacity } from "@paddock/capacity";
import { createAuthority, issueCertificate } from "@paddock/certificates";
import { graph } from "@paddock/graph";
import { leasing } from "@paddock/leasing";
import { maintenance } from "@paddock/maintenance";
import { quota } from "@paddock/quota";
import { startServices } from "@paddock/runtime";
import { Observations } from "@paddock/runtime/observations";
import { absentCluster, cleanUp, freePortBase, tempDir, testNats } from "@paddock/testing";
import { vi } from "vitest";

const KINDS = ["Counter", "Histogram", "Gauge", "ObservableGauge", "ObservableCounter"];

/** A metric shows only once it has a value, and many wait for a fault. So give each one a value. */
function sampleEveryInstrument() {
  const { extend } = Observations.prototype;
  const spy = vi.spyOn(Observations.prototype, "extend");
  spy.mockImplementation(function (this: Observations, sdk) {
    const meter = extend.call(this, sdk);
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

/** Starts the five services, with all that has a metric of its own turned on. */
export async function serveEveryMetric() {
  sampleEveryInstrument();
  const dataDir = tempDir();
  const file = (name, text) => (writeFileSync(join(dataDir, name), text), join(dataDir, name));
  const serving = await issueCertificate(await createAuthority("test"), { name: "paddock" });
  const portBase = await freePortBase();
  const running = await startServices([leasing, maintenance, capacity, graph, quota], {
    env: {},
    openAuthority,
    flags: {
      dataDir,
      portBase: `${portBase}`,
      logLevel: "silent",
      kubeconfig: await absentCluster(),
      natsUrl: (await testNats()).url,
      tlsCertFile: file("tls.crt", serving.cert),
      tlsKeyFile: file("tls.key", serving.key),
      insecure: "admin,boskos,status",
    },
  });
  cleanUp(() => running.stop());
  return { addresses: running.addresses, portBase };
}
