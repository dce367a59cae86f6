import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { maintenanceServer } from "@paddock/client/testing";
import { connect, refOf } from "@paddock/kube";
import {
  cleanUp,
  eventually,
  runPaddock,
  startPaddock,
  tempDir,
  testCluster,
} from "@paddock/testing";
import { beforeAll, expect, test } from "vitest";

const NODE = { apiVersion: "v1", kind: "Node" };
const PATIENTLY = { timeoutMs: 60_000 };

let kube;
let server;

beforeAll(async () => {
  const cluster = await testCluster({ kubelets: true });
  kube = await connect({ kubeconfig: cluster.kubeconfigPath });
  cleanUp(() => kube.close());
  server = await maintenanceServer(cluster);
});

const setting = (cwd?) => ({ env: { PADDOCK_SERVER: server.address }, cwd });
const run = (args, cwd?) => runPaddock(["maintenance", ...args], setting(cwd));
const start = (args, cwd?) => startPaddock(["maintenance", ...args], setting(cwd));
const create = (object) => kube.create(refOf(object), object);
const linesOf = (text) => text.trim().split("\n");
const idIn = (text) => /[\da-f]{8}-[\da-f-]{27}/.exec(text)[0];

/** Makes `NAME-1` and so on, labelled `rack=NAME`. */
async function rack(name, length) {
  const selector = `rack=${name}`;
  for (let at = 1; at <= length; at++) {
    await create({ ...NODE, metadata: { name: `${name}-${at}`, labels: { rack: name } } });
  }
  await eventually(async () => {
    const { nodes } = await server.maintenance.listNodes({ selector });
    expect(nodes.filter(({ ready }) => ready)).toHaveLength(length);
  }, PATIENTLY);
  const cordoned = async () => {
    const { items } = await kube.list(NODE, { labelSelector: selector });
    return items.filter(({ spec }) => spec.unschedulable).map(({ metadata }) => metadata.name);
  };
  return {
    cordoned,
    returned: () => eventually(async () => expect(await cordoned()).toEqual([]), PATIENTLY),
  };
}

test("two people share a drained node, which returns when both have finished", async () => {
  const { cordoned, returned } = await rack("shared", 1);
  const mine = await run(["request", "shared-1", "--reason", "new disk", "--wait"]);
  expect(mine).toMatchObject({ code: 0, stdout: "shared-1\n" });
  expect(mine.stderr).toContain("When your work is over: paddock maintenance complete shared-1\n");
  const theirs = await run(["request", "shared-1", "--reason", "BIOS", "--owner", "bob", "--wait"]);

  const [explained, unclear] = await Promise.all([
    run(["explain", "shared-1"]),
    run(["cancel", "shared-1"]),
  ]);
  expect(explained.stdout).toMatch(
    /Cordoned: +by Paddock[^]*: new disk\n  drained[^]*of bob: BIOS/,
  );
  expect(unclear).toMatchObject({ code: 2, stderr: expect.stringContaining(idIn(theirs.stderr)) });

  expect((await run(["complete", "shared-1"])).stdout).toBe("shared-1 completed\n");
  await server.maintenance.follow(idIn(mine.stderr));
  expect(await cordoned()).toEqual(["shared-1"]);
  await run(["complete", "shared-1", "--request", idIn(theirs.stderr)]);
  await returned();

  const { stdout } = await run(["history", "shared-1"]);
  expect(stdout).toMatch(/hold\.waiting +shared-1 +paddock +.*for bob: BIOS/);
  expect(stdout).toMatch(/hold\.returning +shared-1 +local +returning after \S+ drained/);
  expect(stdout.match(/drain\.started/g)).toHaveLength(1);
});

test("a request waits for approval and for the freeze to lift, and can be cancelled", async () => {
  const { cordoned, returned } = await rack("gated", 1);
  await run(["freeze", "--reason", "release week"]);
  cleanUp(() => server.maintenance.resumeFleet({}));
  const asked = await run(["request", "gated-1", "--reason", "fan", "--needs-approval"]);
  const id = asked.stdout.trim();
  expect(asked.stderr).toContain(`paddock maintenance approve ${id}`);
  expect((await run(["approve", "gated-1"])).stderr).toContain("froze the fleet (release week)");

  const { stdout } = await run(["status"]);
  expect(stdout).toMatch(/The fleet is frozen by local since \S+: release week/);
  expect(stdout).toMatch(/gated-1 +\S+ +yes +no +- +waiting/);
  expect(await cordoned()).toEqual([]);

  expect((await run(["resume"])).stdout).toBe("The freeze is lifted.\n");
  await server.maintenance.untilDrained(id);
  await run(["cancel", id]);
  await returned();
  await server.maintenance.follow(id);
  expect((await run(["status", id])).stdout).toMatch(/State: +cancelled[^]*Approved: +by local/);
});

test("--exec pauses at a failure, keeps that node out, and goes on after resume", async () => {
  const { cordoned, returned } = await rack("flaky", 3);
  const dir = tempDir();
  const exec = ["--exec", 'echo "on $PADDOCK_NODE"; [ "$1" != flaky-2 ] || [ -e fixed ]'];
  const failed = await run(["request", "-l", "rack=flaky", "--reason", "driver", ...exec], dir);
  expect(failed.code).toBe(1);
  expect(linesOf(failed.stdout).toSorted()).toEqual([
    "flaky-1 done",
    "flaky-1 | on flaky-1",
    "flaky-2 failed: the command exited with code 1",
    "flaky-2 | on flaky-2",
  ]);
  const id = idIn(failed.stderr);
  expect(failed.stderr).toContain(`paddock maintenance resume ${id} --exec '${exec[1]}'`);
  expect(failed.stderr).toContain("is paused after 1 failure: 1/3 done, 1 quarantined");
  expect(await cordoned()).toEqual(["flaky-2"]);

  writeFileSync(join(dir, "fixed"), "");
  const resumed = await run(["resume", id, ...exec, "-o", "json"], dir);
  expect(resumed.code).toBe(0);
  expect(linesOf(resumed.stdout).map((line) => JSON.parse(line))).toMatchObject([
    { node: "flaky-2", attempt: 2 },
    { node: "flaky-3", attempt: 1 },
  ]);
  await returned();
});

test("two workers on one request never take the same node", async () => {
  await rack("pair", 6);
  const { maintenance } = server;
  const asked = { selector: "rack=pair", reason: "driver", rollout: { maxUnavailable: "50%" } };
  const { request, nodes } = await maintenance.requestMaintenance(asked);
  const worked: string[] = [];
  const work = () => maintenance.workOn(request.id, (node) => void worked.push(node));
  await Promise.all([work(), work()]);
  expect(worked.toSorted()).toEqual(nodes);
});

test("a worker that has lost its node to another is told to stop", async () => {
  await rack("lost", 1);
  const { maintenance } = server;
  const { request } = await maintenance.requestMaintenance({ nodes: ["lost-1"], reason: "driver" });
  const ours = { request: request.id, nodes: ["lost-1"] };
  let stopped;
  await maintenance.workOn(request.id, async (_, signal) => {
    // As if its assignment had expired, before it could hear of that.
    const [{ assignment }] = (await maintenance.listHolds({ request: request.id })).holds;
    await eventually(async () => {
      const [, { holds }] = await Promise.all([
        maintenance.assignNodes({ ...ours, worker: assignment.worker, release: true }),
        maintenance.assignNodes({ ...ours, worker: "rival" }),
      ]);
      expect(holds).toHaveLength(1);
    });
    await eventually(() => expect(signal.aborted).toBe(true), PATIENTLY);
    stopped = signal.reason.message;
    await maintenance.completeNodes(ours);
  });
  expect(stopped).toBe("rival has taken over lost-1");
});

test("a worker whose assignment lapsed with no rival reports its work, and does not repeat it", async () => {
  await rack("lapsed", 1);
  const { maintenance } = server;
  const { request } = await maintenance.requestMaintenance({ nodes: ["lapsed-1"], reason: "disk" });
  const ours = { request: request.id, nodes: ["lapsed-1"] };
  let runs = 0;
  await maintenance.workOn(request.id, async () => {
    runs += 1;
    const [{ assignment }] = (await maintenance.listHolds({ request: request.id })).holds;
    await maintenance.assignNodes({ ...ours, worker: assignment.worker, release: true });
  });
  expect(runs).toBe(1);
});

test("a budget holds back a request, and says so", async () => {
  const { cordoned, returned } = await rack("tight", 2);
  await run([
    "budget",
    "set",
    "tight",
    "-l",
    "rack=tight",
    "--group-by",
    "rack",
    "--max-unavailable",
    "50%",
  ]);
  const all = await start([
    "request",
    "-l",
    "rack=tight",
    "--reason",
    "cables",
    "--max-unavailable",
    "2",
    "--wait",
  ]);
  await eventually(() => {
    expect(all.stderr()).toContain("budget tight allows 1 unavailable node");
    expect(linesOf(all.stdout())).toEqual([expect.stringMatching(/^tight-\d$/)]);
  }, PATIENTLY);
  expect(await cordoned()).toHaveLength(1);
  expect((await run(["budget", "list"])).stdout).toMatch(
    /tight +rack=tight +rack +50% +- +api +tight: 1\/1/,
  );
  await run(["budget", "delete", "tight"]);
  expect((await all.exited).code).toBe(0);
  await run(["complete", ...linesOf(all.stdout())]);
  await returned();
});

test("a dry run and bad input ask for nothing", async () => {
  await rack("idle", 2);
  const dir = tempDir();
  const ask = (...more) => run(["request", "--reason", "x", "--owner", "idler", ...more], dir);
  const refusal = (code, text) => ({ code, stdout: "", stderr: expect.stringContaining(text) });
  expect(
    await Promise.all([
      ask("idle-2", "-l", "rack=idle", "--dry-run", "--exec", "touch ran"),
      ask(),
      ask("idle-1", "idle-9"),
      ask("-l", "rack in (idle"),
      ask("idle-1", "--exec", " "),
      run(["resume", ""]),
      run(["complete", "idle-1"]),
    ]),
  ).toEqual([
    { code: 0, stdout: "idle-2\nidle-1\n", stderr: "It would ask for 2 nodes, 1 at a time.\n" },
    refusal(2, "name some nodes"),
    refusal(1, 'the cluster has no node "idle-9"'),
    refusal(2, "selector: "),
    refusal(2, "cannot be empty"),
    refusal(2, "cannot be empty"),
    refusal(1, "holds node idle-1"),
  ]);
  expect((await run(["list", "--owner", "idler"])).stdout).toBe("No requests.\n");
  expect(existsSync(join(dir, "ran"))).toBe(false);
});

// Last, since a server that a test has started ends with that test.
test("the same command takes up an interrupted rollout, and outlasts a restart", async () => {
  const { cordoned, returned } = await rack("long", 3);
  const dir = tempDir();
  const exec = 'echo "$1" >> ran; until [ "$1" = long-1 ] || [ -e go ]; do sleep 0.05; done';
  const args = [
    "request",
    "-l",
    "rack=long",
    "--reason",
    "driver",
    "--canary",
    "1",
    "--exec",
    exec,
  ];
  const ran = (...nodes) =>
    eventually(
      () => expect(linesOf(readFileSync(join(dir, "ran"), "utf8"))).toEqual(nodes),
      PATIENTLY,
    );

  const first = await start(args, dir);
  await ran("long-1", "long-2");
  first.signal("SIGINT");
  expect((await first.exited).code).toBe(130);
  const id = idIn(first.stderr());
  expect(first.stderr()).toContain(`paddock maintenance attach ${id} --exec`);
  expect(await cordoned()).toEqual(["long-2"]);

  const second = await start(args, dir);
  await ran("long-1", "long-2", "long-2");
  expect(second.stderr()).toContain(`Taking up request ${id} again: 1/3 done, 1 drained.`);
  await server.stop("SIGKILL");
  writeFileSync(join(dir, "go"), "");
  await server.start();
  expect((await second.exited).code).toBe(0);
  await ran("long-1", "long-2", "long-2", "long-3");
  await returned();
});
