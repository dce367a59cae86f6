import { readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { request } from "node:https";
import { join } from "node:path";
import { eventually, ManualClock, tempDir } from "@paddock/testing";
import { describe, expect, test } from "vitest";
import { base64, sharedCluster, whoAmI } from "../test/cluster.ts";
import { listen, open } from "../test/harness.ts";
import { connectProxy, socksProxy } from "../test/relays.ts";
import type { KubeClient } from "./index.ts";

const shared = sharedCluster();
const nameOf = async (client: KubeClient) => (await whoAmI(client)).username;

async function accountToken(name: string): Promise<string> {
  const account = { apiVersion: "v1", kind: "ServiceAccount" };
  await shared.apply({ ...account, metadata: { namespace: "default", name } });
  const { status } = await shared.admin.create<{ status: { token: string } }>(
    { ...account, namespace: "default", name },
    { apiVersion: "authentication.k8s.io/v1", kind: "TokenRequest" },
    { subresource: "token" },
  );
  return status.token;
}

function folder() {
  const dir = tempDir();
  const write = (name: string, text: string) =>
    writeFileSync(join(dir, name), text, { mode: 0o700 });
  return { dir, write };
}

describe("credentials", () => {
  test("a wrong token is a lasting failure that does not repeat it", async () => {
    const client = await open({ kubeconfig: shared.kubeconfig({}, { token: "wrong" }) });
    await expect(whoAmI(client)).rejects.toMatchObject({
      reason: "Unauthorized",
      message: "Unauthorized",
      transient: false,
    });
  });

  test("a token file is read again after a 401", async () => {
    const { dir, write } = folder();
    write("token", "revoked");
    const client = await open({ kubeconfig: shared.kubeconfig({}, { tokenFile: "token" }, dir) });
    await expect(whoAmI(client)).rejects.toMatchObject({ reason: "Unauthorized" });
    write("token", `${shared.cluster.token}\n`);
    expect(await nameOf(client)).toBe("admin");
  });

  test("a pod's token is rotated", async () => {
    const { dir, write } = folder();
    write("ca.crt", shared.cluster.ca);
    write("namespace", "default");
    write("token", await accountToken("old"));
    const clock = new ManualClock();
    const env = { KUBERNETES_SERVICE_HOST: "127.0.0.1", KUBERNETES_SERVICE_PORT: `${shared.port}` };
    const client = await open({ env, serviceAccountDir: dir, clock });
    expect(await nameOf(client)).toBe("system:serviceaccount:default:old");
    write("token", await accountToken("new"));
    clock.advance(60_000);
    await eventually(async () => expect(await nameOf(client)).toMatch(/:new$/));
  });

  test("a client certificate's files are rotated", async () => {
    const { dir, write } = folder();
    const issue = async (user: string) => {
      const { cert, key } = await shared.cluster.certificateFor(user);
      write("tls.crt", cert);
      write("tls.key", key);
    };
    await issue("old");
    const clock = new ManualClock();
    const user = { "client-certificate": "tls.crt", "client-key": "tls.key" };
    const client = await open({ kubeconfig: shared.kubeconfig({}, user, dir), clock });
    expect(await nameOf(client)).toBe("old");
    await issue("new");
    clock.advance(60_000);
    await eventually(async () => expect(await nameOf(client)).toBe("new"));
  });

  test("a kubeconfig's own impersonation includes its groups", async () => {
    const user = { token: shared.cluster.token, as: "dana", "as-groups": ["viewers"] };
    expect(await whoAmI(await open({ kubeconfig: shared.kubeconfig({}, user) }))).toMatchObject({
      username: "dana",
      groups: ["viewers", "system:authenticated"],
    });
  });
});

describe("an exec plugin", () => {
  /** Prints each of the statuses in turn. */
  async function withPlugin(...statuses: object[]) {
    const { dir, write } = folder();
    const apiVersion = "client.authentication.k8s.io/v1";
    statuses.forEach((status, i) =>
      write(`${i + 1}.json`, JSON.stringify({ apiVersion, kind: "ExecCredential", status })),
    );
    write("plugin", '#!/bin/sh\ncd "$1" && echo >> runs && cat $(($(wc -l < runs))).json');
    const exec = { apiVersion, command: "./plugin", args: [dir] };
    const clock = new ManualClock(Date.UTC(2030, 0, 1));
    const client = await open({ kubeconfig: shared.kubeconfig({}, { exec }, dir), clock });
    const names = async () => new Set(await Promise.all([1, 2, 3, 4].map(() => nameOf(client))));
    return { clock, names, runs: () => readFileSync(join(dir, "runs")).length };
  }

  test("runs once until its token expires, and may then give a certificate", async () => {
    const { cert, key } = await shared.cluster.certificateFor("dana");
    const { clock, names, runs } = await withPlugin(
      { token: shared.cluster.token, expirationTimestamp: "2030-01-01T01:00:00Z" },
      { clientCertificateData: cert, clientKeyData: key },
    );
    expect([await names(), runs()]).toEqual([new Set(["admin"]), 1]);
    clock.advance(3_600_000);
    expect([await names(), await names(), runs()]).toEqual([
      new Set(["dana"]),
      new Set(["dana"]),
      2,
    ]);
  });

  test("runs again after a 401, unseen by the callers", async () => {
    const { names, runs } = await withPlugin({ token: "revoked" }, { token: shared.cluster.token });
    expect([await names(), runs()]).toEqual([new Set(["admin"]), 2]);
  });
});

describe("the route to the server", () => {
  const through = async (settings: object) =>
    nameOf(await open({ kubeconfig: shared.kubeconfig(settings) }));
  const untrusted = { reason: "Untrusted", transient: false };

  test("verifies the certificate unless told not to", async () => {
    const noAuthority = { "certificate-authority-data": undefined };
    await expect(through(noAuthority)).rejects.toMatchObject(untrusted);
    expect(await through({ ...noAuthority, "insecure-skip-tls-verify": true })).toBe("admin");
  });

  test("verifies it against tls-server-name", async () => {
    const verifiedAs = (name: string) => through({ "tls-server-name": name });
    expect(await verifiedAs("localhost")).toBe("admin");
    expect(await verifiedAs("127.0.0.1")).toBe("admin");
    await expect(verifiedAs("other.invalid")).rejects.toMatchObject(untrusted);
    await expect(verifiedAs("127.0.0.2")).rejects.toMatchObject(untrusted);
  });

  test.each([
    ["CONNECT", connectProxy],
    ["SOCKS", socksProxy],
  ])("goes through a %s proxy, and keeps the tunnels open", async (_kind, start) => {
    const proxy = await start(shared.port);
    const { cert, key } = await shared.cluster.certificateFor("dana");
    const user = { "client-certificate-data": base64(cert), "client-key-data": base64(key) };
    const route = { server: "https://cluster.invalid:6443", "proxy-url": proxy.url };
    const kubeconfig = shared.kubeconfig({ ...route, "tls-server-name": "localhost" }, user);
    const client = await open({ kubeconfig, concurrency: 1 });
    for (let i = 0; i < 3; i++) expect(await nameOf(client)).toBe("dana");
    expect(proxy.asked).toEqual(["cluster.invalid:6443"]);
    await expect(through(route)).rejects.toMatchObject(untrusted);
  });

  test("keeps the path of a gateway's URL", async () => {
    const { url, ca } = shared.cluster;
    const gateway = createServer((incoming, response) => {
      const path = /^\/clusters\/c-1(\/api.*)/.exec(incoming.url!)?.[1];
      if (!path) return void response.writeHead(404).end();
      const { method, headers } = incoming;
      incoming.pipe(
        request(url, { path, method, headers, ca, agent: false }, (reply) =>
          reply.pipe(response.writeHead(reply.statusCode!)),
        ),
      );
    });
    const server = `http://127.0.0.1:${await listen(gateway)}/clusters/c-1/`;
    expect(await through({ server })).toBe("admin");
  });
});
