// What can be told of the chart with no cluster.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { ROLES } from "@paddock/access/roles";
import { dump, load } from "js-yaml";
import { format } from "prettier";
import { expect, test } from "vitest";
import manifest from "../../package.json" with { type: "json" };
import { CHART, helm, named, render } from "../support/fleet/chart/helm.ts";
import { MONITORED, VARIANTS } from "./variants.ts";

const read = (path) => readFileSync(join(CHART, path), "utf8");
const podOf = (objects, name) => named(objects, "Deployment", name).spec.template.spec;
/** Spares Helm the making of two RSA keys. */
const OWN_TLS = { tls: { existingSecret: "own-tls" } };

test("the chart's roles are those of libs/access", async () => {
  const header =
    "# Generated from libs/access/src/roles.ts by `npm test -- tests/deploy/chart --update`.\n";
  const yaml = header + dump(ROLES, { noRefs: true, flowLevel: 4 });
  await expect(await format(yaml, { parser: "yaml", printWidth: 100 })).toMatchFileSnapshot(
    join(CHART, "files/roles.yaml"),
  );
});

test("each of them is a ClusterRole, which values can bind unless it is for a namespace or a service", async () => {
  const bindable = Object.keys(ROLES).filter((role) => !/^tenant$|-service$/.test(role));
  const subjectsOf = (name) => [{ kind: "Group", name }];
  const subjects = Object.fromEntries(bindable.map((role) => [role, subjectsOf(role)]));
  const objects = await render({ ...OWN_TLS, rbac: { subjects } });
  for (const [role, { rules }] of Object.entries(ROLES)) {
    expect(named(objects, "ClusterRole", `paddock-${role}`).rules).toEqual(rules);
  }
  for (const role of bindable) {
    expect(named(objects, "ClusterRoleBinding", `paddock-${role}`)).toMatchObject({
      roleRef: { name: `paddock-${role}` },
      subjects: subjectsOf(role),
    });
  }
});

test("auth.users takes each role that a token file does", () => {
  const { users } = JSON.parse(read("values.schema.json")).properties.auth.properties;
  expect(users.items.properties.roles.items.enum).toEqual(
    Object.keys(ROLES).filter((role) => role !== "tenant"),
  );
});

test("the chart has the package's version", () => {
  expect(load(read("Chart.yaml")).appVersion).toBe(manifest.version);
});

test.each(Object.entries({ ...VARIANTS, monitored: MONITORED }))(
  "the %s variant passes helm lint",
  async (_, values) => {
    expect(await helm(["lint", "--strict", CHART], { values })).toContain("0 chart(s) failed");
  },
);

test.each([
  [{ leasing: { replica: 2 } }, /leasing.*replica/s],
  [{ auth: { insecure: ["http"] } }, /insecure/],
  [{ auth: { users: [{ name: "ann", token: "in-plain-sight-for-all" }] } }, /users.*token/s],
  [{ auth: { users: [{ name: "ann", roles: ["opertor"] }] } }, /roles.*operator/s],
  [{ quota: { resources: { limit: { memory: "2Gi" } } } }, /limit/],
  [{ replicas: 2 }, /cannot have 2 replicas on one volume: set database.existingSecret/],
  [{ layout: "separate", auth: { insecure: ["grpc"] } }, /must know who calls them/],
  [{ layout: "separate", persistence: { existingClaim: "one" } }, /cannot share the claim one/],
  [{ leasing: { config: "resources: []", existingConfigMap: "ours" } }, /one or the other/],
  [{ serviceAccount: { create: false } }, /has no account/],
  [{ nats: { external: { url: "nats", keys: { token: "t" } } } }, /external.existingSecret/],
  [{ ...VARIANTS.boskos, leasing: { enabled: false } }, /every service is off/],
])("%j is refused", async (values, problem) => {
  await expect(render({ ...OWN_TLS, ...values })).rejects.toThrow(problem);
});

test("a service's values override the shared ones, and extra lists add up", async () => {
  const objects = await render({
    ...OWN_TLS,
    layout: "separate",
    extraArgs: ["--event-retention=72h"],
    leasing: {
      image: { repository: "janitor" },
      extraArgs: ["--leasing-grace=1m"],
      resources: { limits: { memory: "4Gi" } },
    },
  });
  const [[leasing], [graph]] = ["leasing", "graph"].map(
    (name) => podOf(objects, `paddock-${name}`).containers,
  );
  expect(leasing).toMatchObject({
    image: `janitor:${manifest.version}`,
    resources: { requests: graph.resources.requests, limits: { memory: "4Gi" } },
  });
  expect(leasing.args.slice(-2)).toEqual(["--event-retention=72h", "--leasing-grace=1m"]);
  expect(graph.image).toBe(`paddock:${manifest.version}`);
  expect(graph.args.at(-1)).toBe("--event-retention=72h");
});

test("with the user's own Secrets it makes none, so that every render is the same", async () => {
  const objects = await render(VARIANTS.replicas);
  const ofKind = (wanted) => objects.filter(({ kind }) => kind === wanted);
  expect([...ofKind("Secret"), ...ofKind("PersistentVolumeClaim")]).toEqual([]);
  expect(ofKind("Deployment").map(({ spec }) => spec.replicas)).toEqual([2, 3, 2, 2, 2, 2]);
  expect(ofKind("PodDisruptionBudget")).toHaveLength(6);
});

test("monitoring holds the repository's alerts and dashboard as they are", async () => {
  const objects = await render({ ...OWN_TLS, ...MONITORED });
  const { spec } = named(objects, "PrometheusRule", "paddock");
  const { data } = named(objects, "ConfigMap", "paddock-dashboard");
  expect(spec).toEqual(load(read("../../monitoring/alerts.yaml")));
  expect(data["paddock.json"]).toBe(read("../../monitoring/dashboard.json"));
});
