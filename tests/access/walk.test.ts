import { writeFileSync } from "node:fs";
import { Agent, request } from "node:https";
import { join } from "node:path";
import { openAuthority } from "@paddock/access";
import { type RoleName, ROLES } from "@paddock/access/roles";
import { capacity } from "@paddock/capacity";
import { createAuthority, issueCertificate } from "@paddock/certificates";
import { consoleService } from "@paddock/console";
import { graph } from "@paddock/graph";
import { connect } from "@paddock/kube";
import { BOSKOS_ROUTES, leasing } from "@paddock/leasing";
import { maintenance } from "@paddock/maintenance";
import { quota } from "@paddock/quota";
import { startServices } from "@paddock/runtime";
import { cleanUp, eventually, freePortBase, tempDir, testCluster } from "@paddock/testing";
import { ChannelCredentials, createChannel, createClientFactory, Metadata } from "nice-grpc";
import { errorDetailsClientMiddleware } from "nice-grpc-error-details";
import { beforeAll, describe, expect, test } from "vitest";
import { type Power, powersOf, reflect, ROLE_NAMES, type Rpc } from "./declared.ts";

const SERVICES = [leasing, maintenance, capacity, graph, quota];
const RBAC = "rbac.authorization.k8s.io";
/** A tenant's one power is asked for in a namespace, and the leasing service's tests cover it. */
const WALKERS = [...ROLE_NAMES.filter((role) => role !== "tenant"), "nobody"] as const;

type Walker = (typeof WALKERS)[number];

/** Any identified caller will do where `needs` is missing. */
interface Route {
  readonly listener: string;
  readonly method: string;
  readonly path: string;
  readonly needs?: Power;
}

const routes: Route[] = [
  { listener: "admin", method: "GET", path: "/metrics", needs: "paddock.dev metrics get" },
  ...Object.entries(BOSKOS_ROUTES).map(([path, { method, permission }]) => {
    const needs = `leasing.paddock.dev ${permission.resource} ${permission.verb}`;
    return { listener: "boskos", method, path, needs };
  }),
  ...["/", "/static", "/api/v1/info", "/any/other"].map((path) => {
    return { listener: "status", method: "GET", path, needs: "maintenance.paddock.dev nodes list" };
  }),
  ...["live", "rpc/leasing.listLeases", "any/other"].map((route) => {
    return { listener: "console", method: "POST", path: `/api/${route}` };
  }),
  {
    listener: "console",
    method: "POST",
    path: "/api/trace",
    needs: "console.paddock.dev traces get",
  },
];

let cluster, kube, authority, addresses, channel, agent, rpcs: Rpc[];
const logs: string[] = [];
const fileToken = (walker) => `the-token-of-${walker}`;
const clusterTokens = new Map<string, string>();
const bearer = (token) => ({
  metadata: Metadata(token ? { authorization: `Bearer ${token}` } : {}),
});

beforeAll(async () => {
  cluster = await testCluster();
  kube = await connect({ kubeconfig: cluster.kubeconfigPath });
  cleanUp(() => kube.close());
  for (const walker of WALKERS) {
    await create("v1", "ServiceAccount", { name: walker, namespace: "default" });
    clusterTokens.set(walker, await accountToken(walker, "paddock"));
    if (walker === "nobody") continue;
    const name = `paddock-${walker}`;
    await create(`${RBAC}/v1`, "ClusterRole", { name }, { rules: ROLES[walker].rules });
    await bind(walker, { kind: "ServiceAccount", name: walker, namespace: "default" });
  }

  authority = await createAuthority("test");
  const serving = await issueCertificate(authority, { name: "paddock", hosts: ["localhost"] });
  const users = WALKERS.map((walker) => ({
    name: `file-${walker}`,
    token: fileToken(walker),
    roles: walker === "nobody" ? [] : [walker],
  }));
  const dataDir = tempDir();
  const file = (name, text) => (writeFileSync(join(dataDir, name), text), join(dataDir, name));
  const running = await startServices([...SERVICES, consoleService], {
    env: {},
    openAuthority,
    logDestination: { write: (line) => logs.push(line) },
    flags: {
      dataDir,
      portBase: `${await freePortBase()}`,
      listen: "0.0.0.0",
      logLevel: "debug",
      kubeconfig: cluster.kubeconfigPath,
      tlsCertFile: file("tls.crt", serving.cert),
      tlsKeyFile: file("tls.key", serving.key),
      tlsClientCaFile: file("ca.crt", authority.cert),
      authKubernetes: true,
      authAudiences: "paddock",
      authTokenFile: file("users.json", JSON.stringify({ users })),
      quotaInstallCrds: true,
      quotaRegisterWebhooks: true,
    },
  });
  cleanUp(() => running.stop());
  addresses = running.addresses;
  channel = dial();
  agent = new Agent({ keepAlive: true, ca: authority.cert, servername: "localhost" });
  cleanUp(() => agent.destroy());
  rpcs = await reflect(channel, bearer(fileToken("nobody")));

  // The webhooks are those that the service tells the API server of.
  const [caBundle, ...paths] = await eventually(registeredWebhooks, { timeoutMs: 90_000 });
  agent.options.ca = [authority.cert, Buffer.from(caBundle, "base64").toString()];
  agent.options.checkServerIdentity = () => undefined;
  for (const path of paths) {
    const needs = "quota.paddock.dev admissionreviews create";
    routes.push({ listener: "webhook", method: "POST", path, needs });
  }
});

function create(apiVersion, kind, metadata, rest = {}) {
  const type = { apiVersion, kind };
  return kube.create({ ...type, namespace: metadata.namespace }, { ...type, metadata, ...rest });
}

function bind(role: RoleName, subject) {
  const roleRef = { apiGroup: RBAC, kind: "ClusterRole", name: `paddock-${role}` };
  const metadata = { name: `${role}-${subject.name}` };
  return create(`${RBAC}/v1`, "ClusterRoleBinding", metadata, { roleRef, subjects: [subject] });
}

async function accountToken(name, audience): Promise<string> {
  const account = { apiVersion: "v1", kind: "ServiceAccount", namespace: "default", name };
  const asked = { spec: { audiences: [audience] } };
  return (await kube.create(account, asked, { subresource: "token" })).status.token;
}

async function registeredWebhooks(): Promise<[caBundle: string, ...paths: string[]]> {
  const clients: { caBundle: string; url: string }[] = [];
  for (const kind of ["ValidatingWebhookConfiguration", "MutatingWebhookConfiguration"]) {
    const { items } = await kube.list({ apiVersion: "admissionregistration.k8s.io/v1", kind });
    clients.push(...items[0].webhooks.map(({ clientConfig }) => clientConfig));
  }
  return [clients[0]!.caBundle, ...new Set(clients.map(({ url }) => new URL(url).pathname))];
}

function dial(pair?) {
  const pems = [authority.cert, pair?.key, pair?.cert].map((pem) => pem && Buffer.from(pem));
  const made = createChannel(addresses.grpc, ChannelCredentials.createSsl(...pems), {
    "grpc.enable_http_proxy": 0,
    "grpc.ssl_target_name_override": "localhost",
  });
  cleanUp(() => made.close());
  return made;
}

/** No method can decode the request, so one that gets past the check does nothing. */
async function attempt({ path, streams }: Rpc, token?: string, over = channel): Promise<string> {
  const asIs = (bytes) => bytes;
  const codec = {
    requestSerialize: asIs,
    requestDeserialize: asIs,
    responseSerialize: asIs,
    responseDeserialize: asIs,
  };
  const rpc = { path, requestStream: false, responseStream: streams, options: {}, ...codec };
  const client = createClientFactory().use(errorDetailsClientMiddleware).create({ rpc }, over);
  try {
    const answer = (client.rpc as Function)(Buffer.from([0x7a, 0x7f]), bearer(token));
    await (streams ? answer[Symbol.asyncIterator]().next() : answer);
    return "answered";
  } catch (error) {
    const reason = (error as { extra?: { reason?: string }[] }).extra?.[0]?.reason;
    return reason === "MALFORMED_REQUEST" ? "let in" : (reason ?? String(error));
  }
}

function visit({ listener, method, path }: Route, token?: string, pair = {}): Promise<unknown> {
  const headers = {
    "content-type": "application/json",
    ...(token && { authorization: `Basic ${btoa(`user:${token}`)}` }),
  };
  return new Promise((resolve, reject) => {
    request(addresses[listener] + path, { method, headers, agent, ...pair }, (response) => {
      const { statusCode: status } = response;
      resolve(status === 401 || status === 403 ? status : "let in");
      if (path === "/api/live") response.destroy();
      else response.resume();
    })
      .on("error", reject)
      .end(method === "POST" ? "{}" : undefined);
  });
}

function has(walker: Walker, power: Power | undefined): boolean {
  if (power === undefined || walker === "admin") return true;
  return walker !== "nobody" && powersOf(walker).includes(power);
}

/** By name, so that a failure says which. */
async function outcomes<T extends Rpc | Route>(all: T[], outcome: (each: T) => unknown) {
  const nameOf = (each: T) => `${"listener" in each ? each.listener : "grpc"} ${each.path}`;
  return Object.fromEntries(
    await Promise.all(all.map(async (each) => [nameOf(each), await outcome(each)])),
  );
}

test("the walk covers every service and every listener", () => {
  const walked = new Set(rpcs.map(({ needs }) => needs.split(".")[0]));
  expect(walked).toEqual(new Set(SERVICES.map(({ name }) => name)));
  const listeners = new Set(["grpc", ...routes.map(({ listener }) => listener)]);
  expect(listeners).toEqual(new Set(Object.keys(addresses)));
});

test.each([
  ["no token", () => undefined, "NO_CREDENTIALS"],
  ["an unknown token", () => "no-such-token", "BAD_CREDENTIALS"],
  ["an admin's token for another server", () => accountToken("admin", "other"), "BAD_CREDENTIALS"],
  ["a token for the API server itself", () => cluster.token, "BAD_CREDENTIALS"],
])("with %s, everything is refused", async (_name, make, reason) => {
  const token = await make();
  expect(await outcomes(rpcs, (rpc) => attempt(rpc, token))).toEqual(
    await outcomes(rpcs, () => reason),
  );
  expect(await outcomes(routes, (route) => visit(route, token))).toEqual(
    await outcomes(routes, () => 401),
  );
  await expect(reflect(channel, bearer(token))).rejects.toThrow("UNAUTHENTICATED");
});

describe.each([
  ["the token file", fileToken],
  ["Kubernetes RBAC", (walker) => clusterTokens.get(walker)],
])("by %s", (_source, tokenOf) => {
  test.each(WALKERS)("%s is let in to what its role has, and nothing else", async (walker) => {
    const token = tokenOf(walker);
    expect(await outcomes(rpcs, (rpc) => attempt(rpc, token))).toEqual(
      await outcomes(rpcs, ({ needs }) => (has(walker, needs) ? "let in" : "PERMISSION_DENIED")),
    );
    expect(await outcomes(routes, (route) => visit(route, token))).toEqual(
      await outcomes(routes, ({ needs }) => (has(walker, needs) ? "let in" : 403)),
    );
  });
});

test("a client certificate has what RBAC gives its group, on every listener", async () => {
  await bind("admin", { kind: "Group", name: "platform" });
  const ann = await issueCertificate(authority, { name: "ann", groups: ["platform"] });
  const bob = await issueCertificate(authority, { name: "bob" });
  const guarded = routes.filter(({ needs }) => needs);
  const asAnn = dial(ann);
  await eventually(async () => expect(await attempt(rpcs[0]!, undefined, asAnn)).toBe("let in"));
  expect(await attempt(rpcs[0]!, undefined, dial(bob))).toBe("PERMISSION_DENIED");
  for (const [pair, outcome] of [[ann, "let in"] as const, [bob, 403] as const]) {
    expect(await outcomes(guarded, (route) => visit(route, undefined, pair))).toEqual(
      await outcomes(guarded, () => outcome),
    );
  }
});

test("while the API server is down, only the token file lets a new caller in", async () => {
  const unseen = await accountToken("admin", "paddock");
  await cluster.restartApiServer(async () => {
    expect(await attempt(rpcs[0]!, unseen)).toBe("AUTH_UNAVAILABLE");
    expect(await attempt(rpcs[0]!, fileToken("admin"))).toBe("let in");
  });
  await eventually(async () => expect(await attempt(rpcs[0]!, unseen)).toBe("let in"));
  expect(logs.join()).toContain("cannot create a TokenReview");
  for (const token of [unseen, fileToken("admin"), ...clusterTokens.values()]) {
    expect(logs.join()).not.toContain(token);
  }
});
