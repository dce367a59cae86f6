import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { createAuthority, type KeyPair } from "@paddock/certificates";
import { cleanUp, eventually, ManualClock, tempDir } from "@paddock/testing";
import { expect, test, vi } from "vitest";
import { rulesOf } from "../domain/hierarchy/rules.ts";
import { webhookConfigurations } from "./configurations.ts";
import { serveWebhooks } from "./serve.ts";

test("renewed files are picked up, and broken ones leave the last pair in use", async () => {
  const [dir, clock, stop] = [tempDir(), new ManualClock(), new AbortController()];
  const [first, second] = [await createAuthority("first"), await createAuthority("second")];
  const write = ({ cert, key }: KeyPair) => {
    writeFileSync(join(dir, "tls.crt"), cert);
    writeFileSync(join(dir, "tls.key"), key);
  };
  const later = (check) =>
    eventually(() => {
      clock.advance(10_000);
      check();
    });
  const [present, warn] = [vi.fn(), vi.fn()];
  const runtime = {
    settings: { portBase: 7400 },
    log: { warn },
    listenTls: () => present,
    readyWhen() {},
    run: (_, loop) => void loop(stop.signal),
  };
  const view = { forest: { rules: rulesOf() }, untilSynced: async () => {} };
  cleanUp(() => stop.abort());

  write(first);
  await serveWebhooks(runtime, { quotaTlsDir: dir }, { cluster: { clock }, view, routes: [] });
  await later(() => expect(present).toHaveBeenCalled());
  write({ cert: second.cert, key: first.key });
  await later(() => expect(warn).toHaveBeenCalled());
  write(second);
  await later(() => expect(present.mock.calls).toEqual([[first], [second]]));
});

test.each([
  [false, []],
  [true, ["pods.quota.paddock.dev", "resourcesquotasstatus.hnc.x-k8s.io"]],
])("behind a Service, with audit mode %s, %j fail open", (auditOnly, open) => {
  const service = { namespace: "paddock-system", name: "quota" };
  const registration = { rules: rulesOf(), address: { service }, username: "paddock", auditOnly };
  const [{ webhooks }] = webhookConfigurations(registration);
  const ignored = webhooks.filter(({ failurePolicy }) => failurePolicy === "Ignore");
  expect(ignored.map(({ name }) => name)).toEqual([...open, "subnamespaceanchors.hnc.x-k8s.io"]);
  expect(webhooks[0].clientConfig).toEqual({
    service: { ...service, path: "/validate-v1-pod", port: 443 },
  });
});
