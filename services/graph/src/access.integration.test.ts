// The service's own account is the cluster's admin here, so any fall back to it would succeed.
import { ROLES } from "@paddock/access/roles";
import { isAllowed } from "@paddock/kube";
import { eventually, testCluster } from "@paddock/testing";
import { refusal } from "@paddock/testing/services";
import { beforeAll, describe, expect, test } from "vitest";
import { all, graphClient, startGraph, workspace } from "./testing/harness.ts";
import { configMap, inWave, latch, object, secret } from "./testing/objects.ts";

const RBAC = "rbac.authorization.k8s.io/v1";
const AUTHENTICATED = { authKubernetes: "true" };
const WAITING = "WAITING NOT_READY";
const PEOPLE = { ann: "user", bob: "user", eve: "user", ops: "operator", svc: "leasing-service" };

const nameOf = (person) => `system:serviceaccount:team:${person}`;
const userOf = (person) => ({ kind: "User", name: nameOf(person) });
const binding = (kind, name, role, ...subjects) =>
  object(RBAC, kind, name, { roleRef: { kind: "ClusterRole", name: role }, subjects });
const takeover = binding("ClusterRoleBinding", "takeover", "cluster-admin", userOf("ann"));
const action = (verb, target) => ({
  id: verb,
  action: `ACTION_${verb}`,
  json: JSON.stringify(target),
  originalJson: verb === "PATCH" ? JSON.stringify({ ...target, subjects: [] }) : "",
});
const reasonOf = async (call) => (await refusal(call)).reason;

let cluster;
let team;
let service;
const tokens = {};

beforeAll(async () => {
  cluster = await testCluster();
  team = await workspace(cluster, "team");
  // With no list or watch, a wait has to read each object.
  const verbs = ["get", "create", "patch", "delete"];
  const rules = [{ apiGroups: [""], resources: ["configmaps"], verbs }];
  await team.create(object(RBAC, "ClusterRole", "configs", { rules }));
  await team.create(binding("RoleBinding", "configs", "configs", userOf("ann"), userOf("bob")));
  for (const role of new Set(Object.values(PEOPLE))) {
    await team.create(object(RBAC, "ClusterRole", role, { rules: ROLES[role].rules }));
  }
  for (const [person, role] of Object.entries(PEOPLE)) {
    const account = await team.create(object("v1", "ServiceAccount", person));
    await team.create(binding("ClusterRoleBinding", person, role, userOf(person)));
    const ref = { ...account.metadata, apiVersion: "v1", kind: "ServiceAccount" };
    const request = { apiVersion: "authentication.k8s.io/v1", kind: "TokenRequest" };
    tokens[person] = (await team.kube.create(ref, request, { subresource: "token" })).status.token;
  }
  // The service would remember a refusal from before the last binding took effect.
  const need = { group: "graph.paddock.dev", resource: "runs", verb: "delegate" };
  await eventually(async () =>
    expect(await isAllowed(team.kube, { user: nameOf("svc") }, need)).toBe(true),
  );
  service = await startGraph(cluster, { flags: AUTHENTICATED });
});

/** One person's calls about one set, whose objects are in the team's namespace. */
const as = (person, name, { address } = service) =>
  graphClient(address, name, { token: tokens[person], namespace: "team" });

describe("a tenant", () => {
  test("applies what RBAC allows, and cannot create a ClusterRoleBinding by any route", async () => {
    const ann = as("ann", "escalate");
    expect((await ann.apply([configMap("allowed"), takeover])).results).toEqual({
      allowed: "CREATED",
      takeover: "FAILED FORBIDDEN",
    });
    const forced = await ann.apply([takeover], { forceConflicts: true, recreate: true });
    expect(forced.run.failure.message).toContain(`User "${nameOf("ann")}"`);
    for (const verb of ["CREATE", "UPDATE", "PATCH", "STATUS"]) {
      const { results } = await ann.execute([action(verb, takeover)]);
      expect(results).toEqual({ [verb]: "FAILED FORBIDDEN" });
    }
    expect(await ann.planApply([takeover])).toContainEqual(
      expect.objectContaining({
        diff: "",
        failure: expect.objectContaining({ reason: "FORBIDDEN" }),
      }),
    );

    for (const name of ["local", "paddock:leasing", "root", nameOf("ann")]) {
      const options = { runAs: { name, groups: ["system:masters"] } };
      for (const send of [
        () => ann.apply([takeover], options),
        () => ann.execute([action("CREATE", takeover)], options),
        () => ann.planApply([takeover], options),
        () => ann.delete(options),
      ]) {
        expect((await refusal(send())).message).toContain("delegate");
      }
    }
    expect(await team.find(takeover)).toBeUndefined();
  });

  test("cannot read or delete through the service what RBAC keeps from them", async () => {
    const closed = secret("closed", { pin: "1234" });
    await team.create(closed);
    const ann = as("ann", "pry");
    const [change] = await ann.planApply([secret("closed", {})]);
    expect(change).toMatchObject({ diff: "", failure: { reason: "FORBIDDEN" } });
    const guess = { ...action("NOOP", closed), readyWhen: "has(self.data.pin)" };
    const { results } = await ann.execute([guess, action("DELETE", closed)], { timeoutMs: 300 });
    expect(results).toEqual({ NOOP: "FAILED TIMEOUT", DELETE: "FAILED FORBIDDEN" });

    await ann.apply([closed]);
    expect((await ann.delete()).results).toEqual({ closed: "FAILED FORBIDDEN" });
    expect(await team.find(closed)).toBeDefined();
  });

  test("has a run that the next leader resumes with no more power", async () => {
    const first = await startGraph(cluster, { flags: AUTHENTICATED });
    const later = [configMap("resumed"), takeover].map((each) => inWave(1, each));
    const started = await as("ann", "resume", first).start.apply([latch("gate"), ...later]);
    await started.reaches({ gate: WAITING });
    await first.stop();
    await team.patch(latch("gate"), { data: { ready: "yes" } });
    const { address } = await startGraph(cluster, { flags: { dataDir: first.dataDir } });
    expect(await graphClient(address, "resume").follow(started).ended()).toMatchObject({
      run: { caller: { name: nameOf("ann") }, resumes: 1 },
      results: { gate: "CREATED", resumed: "CREATED", takeover: "FAILED FORBIDDEN" },
    });
  });
});

test("an anonymous caller is nobody in the cluster, and cannot be anybody else", async () => {
  const open = await startGraph(cluster, { flags: { ...AUTHENTICATED, insecure: "grpc" } });
  const nobody = as("nobody", "open", open);
  const { run, results } = await nobody.apply([configMap("open"), takeover]);
  expect(results).toEqual({ open: "FAILED FORBIDDEN", takeover: "FAILED FORBIDDEN" });
  expect(run.failure.message).toContain('User "system:anonymous"');
  const asLocal = nobody.apply([takeover], { runAs: { name: "local", groups: [] } });
  expect(await reasonOf(asLocal)).toBe("PERMISSION_DENIED");
});

test("another caller can neither see nor disturb a set and its runs, but an operator can", async () => {
  const [ann, eve, ops] = ["ann", "eve", "ops"].map((person) => as(person, "private"));
  const { cursor } = await eve.client.listRuns({});
  const { run: ended } = await ann.apply([configMap("private")]);
  const running = await ann.start.apply([configMap("private"), latch("held")]);
  await running.reaches({ held: WAITING });

  const { client, name } = eve;
  const aboutRun = (id) => [
    () => client.getRun({ id }),
    () => all(client.watchRun({ id })),
    () => client.cancelRun({ id }),
    () => client.listVertices({ runId: id }),
    () => client.getVertex({ runId: id }),
    () => client.getRunGraph({ runId: id }),
  ];
  for (const call of [
    ...aboutRun(ended.id),
    ...aboutRun(running.id),
    () => client.getSet({ name }),
    () => client.listSetObjects({ name }),
    () => all(client.draw({ set: name })),
    () => all(client.draw({ deleteSet: { name } })),
    () => eve.planApply([]),
    () => eve.apply([], { owners: [`user:${nameOf("eve")}`] }),
    () => eve.execute([action("NOOP", latch("held"))]),
    () => eve.delete(),
  ]) {
    expect(await reasonOf(call()), String(call)).toBe("NOT_OWNER");
  }

  const { run: own } = await as("eve", "eves").apply([]);
  expect((await client.listRuns({ pageSize: 1 })).runs).toMatchObject([{ id: own.id }]);
  expect((await client.listRuns({ name })).runs).toEqual([]);
  expect((await client.listSets({})).sets).toMatchObject([{ name: "eves" }]);
  const heard = [];
  for await (const message of client.watch({ cursor })) {
    heard.push(message);
    if (message.event?.run?.endTime) break;
  }
  expect(heard.map(({ event }) => event?.name)).toEqual([
    undefined,
    undefined,
    "eves",
    "eves",
    "eves",
  ]);
  expect(heard[1].cursor).not.toBe(cursor);
  for await (const { event } of client.watch({ cursor: heard[1].cursor })) {
    if (!event) continue;
    expect(event.run.id).toBe(own.id);
    break;
  }

  await ops.client.cancelRun({ id: running.id });
  expect((await running.ended()).run.cancelledBy.name).toBe(nameOf("ops"));
  // What an operator does to the cluster is still up to the cluster's RBAC.
  expect((await ops.delete()).results).toMatchObject({ private: "FAILED FORBIDDEN" });
  expect((await ann.client.getSet({ name })).set.owners).toEqual([`user:${nameOf("ann")}`]);
  // Her own run is behind all of these in the history.
  expect((await client.listRuns({ pageSize: 1 })).runs).toMatchObject([{ id: own.id }]);
});

test("a set is shared with its owners until they are replaced", async () => {
  const [ann, bob] = [as("ann", "shared"), as("bob", "shared")];
  await ann.apply([configMap("shared")], { owners: ["group:system:serviceaccounts:team"] });
  const { run, results } = await bob.apply([configMap("shared", { key: "bob's" })]);
  expect(results).toEqual({ shared: "UPDATED" });
  expect((await bob.client.getVertex({ runId: run.id })).diff).toContain("bob's");
  expect(await ann.client.getVertex({ runId: run.id })).toMatchObject({
    vertex: { outcome: "OUTCOME_UPDATED" },
    diff: "",
  });
  await ann.apply([], { owners: [`user:${nameOf("ann")}`] });
  expect(await reasonOf(bob.delete())).toBe("NOT_OWNER");
  expect(await reasonOf(ann.apply([], { owners: ["bob"] }))).toBe("INVALID_FIELD");
});

test("a delegated run has its requester's power, who may read it and no more", async () => {
  const name = "paddock.job-1";
  const [svc, ann, bob] = ["svc", "ann", "bob"].map((person) => as(person, name));
  expect(await reasonOf(ann.apply([]))).toBe("NOT_OWNER");
  const runAs = (user) => ({
    runAs: { name: user, groups: [] },
    readers: [`user:${nameOf("bob")}`],
  });
  const { run, results } = await svc.apply([configMap("job"), takeover], runAs(nameOf("ann")));
  expect(results).toEqual({ job: "CREATED", takeover: "FAILED FORBIDDEN" });
  expect((await ann.client.getVertex({ runId: run.id })).diff).toContain("name: job");
  expect(await bob.client.getVertex({ runId: run.id })).toMatchObject({
    vertex: { outcome: "OUTCOME_CREATED" },
    diff: "",
  });
  expect(await reasonOf(ann.client.cancelRun({ id: run.id }))).toBe("NOT_OWNER");

  const anonymous = await svc.apply([takeover], runAs("anonymous"));
  expect(anonymous.run.failure.message).toContain('User "system:anonymous"');
  for (const user of ["local", "paddock"]) {
    expect(await reasonOf(svc.apply([takeover], runAs(user)))).toBe("RUN_AS_DENIED");
  }
});
