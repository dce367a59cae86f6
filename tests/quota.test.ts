import { once } from "node:events";
import { connect, createServer } from "node:net";
import { pod, quotaClient, tenant } from "@paddock/quota/testing";
import { PORT_OFFSETS } from "@paddock/runtime/ports";
import {
  cleanUp,
  eventually,
  freePortBase,
  runPaddock,
  startPaddock,
  tempDir,
  testCluster,
  testDatabase,
} from "@paddock/testing";
import { untilReady } from "@paddock/testing/services";
import { beforeAll, expect, test } from "vitest";

const PATIENCE = { timeoutMs: 90_000, intervalMs: 250 };
const TEAMS = Array.from({ length: 10 }, (_, at) => `team-${at}`);
const PODS = Array.from({ length: 200 }, (_, at) => ({ team: TEAMS[at % 10], name: `pod-${at}` }));

let cluster;

beforeAll(async () => {
  cluster = await testCluster();
});

/** Stands in for a Service: each new connection goes to the next replica. */
async function balancer(ports) {
  const sockets = new Set();
  let turn = 0;
  const forward = (from, to) => {
    sockets.add(from);
    from.on("error", () => to.destroy()).pipe(to);
  };
  const server = createServer({ noDelay: true }, (client) => {
    const replica = connect({
      port: ports[turn++ % ports.length],
      host: "127.0.0.1",
      noDelay: true,
    });
    forward(client, replica);
    forward(replica, client);
  });
  const port = await freePortBase();
  await once(server.listen(port, "127.0.0.1"), "listening");
  cleanUp(() => {
    for (const socket of sockets) socket.destroy();
    server.close();
  });
  return `https://127.0.0.1:${port}`;
}

async function replicas(count, storeFlags) {
  const bases = await Promise.all(Array.from({ length: count }, freePortBase));
  const url = await balancer(bases.map((base) => base + PORT_OFFSETS.webhook));
  const flags = [...storeFlags, "--kubeconfig", cluster.kubeconfigPath, "--quota-webhook-url", url];
  const launch = async (base) => {
    const own = ["--port-base", `${base}`, "--quota-install-crds", "--quota-register-webhooks"];
    const running = await startPaddock(["serve", "quota", ...flags, ...own]);
    await untilReady(base);
    return running;
  };
  let running = await Promise.all(bases.map(launch));
  return {
    bases,
    kill() {
      for (const replica of running) replica.signal("SIGKILL");
    },
    async restart() {
      await Promise.all(running.map(({ exited }) => exited));
      running = await Promise.all(bases.map(launch));
    },
  };
}

async function tenTeams() {
  const t = await tenant(cluster);
  await t.tree({ org: "", ...Object.fromEntries(TEAMS.map((team) => [team, "org"])) });
  await t.limit("org", { pods: "50" });
  return { ...t, createAll: () => PODS.map(({ team, name }) => t.attempt(team, pod(name))) };
}

async function expectExactlyFifty() {
  const t = await tenTeams();
  const refusals = (await Promise.all(t.createAll())).filter((outcome) => outcome !== "ok");
  expect(refusals).toEqual(
    Array(150).fill(
      '403 admission webhook "pods.quota.paddock.dev" denied the request: exceeded hierarchical quota in namespace "org": "budget", requested: pods=1, used: pods=50, limited: pods=50',
    ),
  );
  expect(await t.livePods()).toBe(50);
}

test("200 simultaneous creates under a limit of 50 admit exactly 50", async () => {
  await replicas(1, ["--data-dir", tempDir()]);
  await expectExactlyFifty();
});

test("three replicas admit exactly 50, and no more when all are killed midway", async () => {
  const service = await replicas(3, ["--database-url", await testDatabase()]);
  await expectExactlyFifty();
  for (const base of service.bases) {
    const metrics = await (await fetch(`http://127.0.0.1:${base + 2}/metrics`)).text();
    expect(metrics).toMatch(/^paddock_quota_admissions_total{kind="pod"/m);
  }

  const t = await tenTeams();
  // The first pods go alone, so that the rest are surely cut short with room to spare.
  await Promise.all(PODS.slice(0, 10).map(({ team, name }) => t.create(team, pod(name))));
  const attempts = t.createAll();
  await Promise.race(attempts);
  service.kill();
  expect(await Promise.all(attempts)).toContainEqual(
    expect.stringContaining("failed calling webhook"),
  );
  expect(await t.livePods()).toBeLessThanOrEqual(50);

  await service.restart();
  await eventually(async () => {
    await Promise.all(t.createAll());
    expect(await t.livePods()).toBeGreaterThanOrEqual(50);
  }, PATIENCE);
  expect(await t.livePods()).toBe(50);
  for (const base of service.bases) {
    const { namespace } = await quotaClient(base).getUsage({ namespace: t.ns("team-0") });
    expect(namespace.allowances).toMatchObject([{ used: "50", remaining: "0" }]);
  }
});

test("the commands build a tree, limit it, and explain what it refuses", async () => {
  const { bases } = await replicas(1, ["--data-dir", tempDir()]);
  const t = await tenant(cluster);
  await t.tree({ org: "", legacy: "" });
  /** `@org` is this test's namespace `org`. Gives the exit code, stdout and stderr. */
  const quota = async (line, input?) => {
    const args = ["quota", ...line.replaceAll("@", t.ns("")).split(" ")];
    const env = { PADDOCK_SERVER: `127.0.0.1:${bases[0]}` };
    const { code, stdout, stderr } = await runPaddock(args, { env, input });
    return `${code} ${stdout}${stderr}`.replaceAll(t.ns(""), "");
  };
  const expectAll = (rows) =>
    Promise.all(
      rows.map(async ([line, wanted, input]) =>
        expect(await quota(line, input), line).toMatch(wanted),
      ),
    );
  const deployment = (replicas) =>
    JSON.stringify({
      apiVersion: "apps/v1",
      kind: "Deployment",
      metadata: { generateName: "web" },
      spec: { replicas, template: { spec: pod("web").spec } },
    });

  await eventually(
    async () => expect(await quota("move @legacy --parent @org")).toMatch(/^0 Moved/),
    PATIENCE,
  );
  await expectAll([
    [
      "set @org pods=1,example.com/seats=2 secrets-",
      /^0 Set org\/quota[^]*no limit on secrets to remove/,
    ],
    ["create @team --parent @org", /^0 Created team under org/],
  ]);
  await t.limit("org", { pods: "1" }, {}, "quota");
  await t.create("legacy", pod("a"));
  expect(await t.attempt("legacy", pod("b"))).toContain("exceeded");

  await expectAll([
    ["tree @org", /pods +1 +1 +█+ 100%\n├─ legacy\n└─ team\n$/],
    ["describe @team", /^pods +0 +org\/quota$/m],
    ["denials @org -o json", /^0 \[[^]*"subject": "pod\/b"/],
    ["check -n @team -f -", /^1 [^]*Deployment\/web +team +0 of 2[^]*does not fit/, deployment(2)],
    ["check -n @team -f -", /^2 paddock: stdin:1: spec.replicas: /, deployment("two")],
    [
      "check -n @team -f -",
      /serves no such kind/,
      deployment(0).replace("Deployment", "DEPLOYMENT"),
    ],
    ["check -n @team pod=9", /^0 It fits.\nwarning: no quota over team limits pod: /],
    ["set @org --name qouta --audit", /^1 paddock: org has no quota "qouta", only quota/],
    ["set @org --scope BestEffort pods=5", /^2 .*give --name quota for that/],
    ["set @org cpus=3 --dry-run", /^2 paddock: .*Invalid value: "cpus"/],
    ["set @org --name idle --scope Besteffort pods=5", /^2 paddock: .*"Besteffort"/],
    ["move @org --parent @team", /^1 paddock: illegal parent: cycle/],
  ]);
  expect(await quota("unset @org")).toBe("0 Deleted org/quota.\n");
});
