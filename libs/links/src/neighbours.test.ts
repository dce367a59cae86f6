import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { openAuthority } from "@paddock/access";
import { QuotaServiceDefinition } from "@paddock/api/quota";
import { testPki } from "@paddock/credentials/testing";
import { overloaded, startServices } from "@paddock/runtime";
import { cleanUp, freePortBase } from "@paddock/testing";
import { expect, test, vi } from "vitest";
import { z } from "zod";
import { connectForUsers, connectNeighbour, unavailable } from "./index.ts";
import { linkSettings } from "./settings.ts";

const TOKEN = "hush-hush-hush-hush";

async function start(services, flags) {
  const [logs, port] = [[], await freePortBase()];
  const running = await startServices(services, {
    env: {},
    flags: { portBase: String(port), insecure: "admin", ...flags },
    openAuthority,
    logDestination: { write: (line) => logs.push(line) },
  });
  cleanUp(() => running.stop());
  const metrics = async () => (await fetch(`http://127.0.0.1:${port + 2}/metrics`)).text();
  return { address: `127.0.0.1:${port}`, log: () => logs.join(""), metrics };
}

/** A quota service over TLS that only says who called, and a leasing service that only links to it. */
async function scene() {
  const { dir, caFile, issue } = await testPki();
  const { certFile, keyFile } = await issue("quota", { hosts: ["127.0.0.1"] });
  const authTokenFile = join(dir, "users.yaml");
  const users = [
    { name: "by-token", token: TOKEN, roles: ["leasing-service"] },
    { name: "by-certificate", roles: ["leasing-service"] },
  ];
  writeFileSync(authTokenFile, JSON.stringify({ users }));
  const guarded = {
    authTokenFile,
    tlsCertFile: certFile,
    tlsKeyFile: keyFile,
    tlsClientCaFile: caFile,
  };

  const listClaims = vi.fn(async (_request, { caller }) => ({ nextPageToken: caller.name }));
  const { listClaims: method } = QuotaServiceDefinition.methods;
  const definition = { ...QuotaServiceDefinition, methods: { listClaims: method } };
  const quota = {
    name: "quota",
    settings: {},
    start: async (runtime) =>
      runtime.serve(definition, { listClaims }, { listClaims: z.object({}) }),
  };
  const links = { own: undefined, forUsers: undefined };
  const leasing = {
    name: "leasing",
    settings: linkSettings,
    async start(runtime, settings) {
      links.own = connectNeighbour(runtime, "quota", settings);
      links.forUsers = connectForUsers(runtime, "quota", settings);
    },
  };
  const callerOn = async (link, options?) =>
    (await links[link].listClaims({ owner: "paddock-leasing" }, options)).nextPageToken;
  return { dir, caFile, issue, guarded, quota, leasing, callerOn, listClaims };
}

test("in one process a link is its service, and can wait out a shed call", async () => {
  const { guarded, quota, leasing, callerOn, listClaims } = await scene();
  await start([quota, leasing], guarded);
  listClaims.mockRejectedValueOnce(overloaded("calls"));
  const onRetry = vi.fn();
  expect(await callerOn("own", { retryForMs: 60_000, onRetry })).toBe("paddock:leasing");
  expect(onRetry.mock.calls).toMatchObject([
    [{ reason: "OVERLOADED", details: { retry_after_ms: expect.stringMatching(/^\d{3}$/) } }],
  ]);
  await expect(callerOn("forUsers")).rejects.toMatchObject({ reason: "NO_CREDENTIALS" });
});

test("a refused token shows in a blocker, the log and the gauge, until it is replaced", async () => {
  const { dir, caFile, guarded, quota, leasing, callerOn } = await scene();
  const tokenFile = join(dir, "token");
  writeFileSync(tokenFile, "hush-wrong");
  const quotaServer = (await start([quota], guarded)).address;
  const { log, metrics } = await start([leasing], { quotaServer, caFile, tokenFile });

  await callerOn("own").catch(() => {});
  const blocker = unavailable("quota", await callerOn("own").catch((error) => error));
  expect(blocker.reason).toBe("QUOTA_REFUSED_CREDENTIALS");
  expect(log().split("cannot be called with this service's credentials")).toHaveLength(2);
  expect(await metrics()).toMatch(/paddock_link_up\{.*neighbour="quota".*\} 0/);

  writeFileSync(tokenFile, TOKEN);
  expect(await callerOn("own")).toBe("by-token");
  expect(await metrics()).toMatch(/paddock_link_up\{.*\} 1/);
  expect(log()).toContain("accepts this service's credentials again");
  expect(log() + blocker.message).not.toContain("hush");
});

test("a link for users never shows the service's own certificate", async () => {
  const { caFile, issue, guarded, quota, leasing, callerOn } = await scene();
  const { certFile: clientCertFile, keyFile: clientKeyFile } = await issue("by-certificate");
  const quotaServer = (await start([quota], guarded)).address;
  await start([leasing], { quotaServer, caFile, clientCertFile, clientKeyFile });
  expect(await callerOn("own")).toBe("by-certificate");
  expect(await callerOn("forUsers", { token: TOKEN })).toBe("by-token");
  await expect(callerOn("forUsers")).rejects.toMatchObject({ reason: "NO_CREDENTIALS" });
});

test("only a process that is all local passes its users on to another that is", async () => {
  const { guarded, quota, leasing, callerOn } = await scene();
  const quotaServer = (await start([quota], {})).address;
  const { authTokenFile } = guarded;
  for (const flags of [{ authTokenFile }, { listen: "0.0.0.0", insecure: "grpc,boskos,admin" }]) {
    await start([leasing], { quotaServer, ...flags });
    await expect(callerOn("forUsers", { token: TOKEN })).rejects.toMatchObject({
      code: "PERMISSION_DENIED",
      reason: "FOREIGN_ORIGIN",
    });
    expect(await callerOn("own")).toBe("local");
  }
  await start([leasing], { quotaServer });
  expect(await callerOn("forUsers")).toBe("local");
});
