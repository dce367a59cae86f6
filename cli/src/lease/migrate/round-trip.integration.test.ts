import { readFileSync } from "node:fs";
import { leasingServer } from "@paddock/client/testing";
import { toYaml } from "@paddock/documents";
import { parseLeasingConfig } from "@paddock/leasing";
import { runPaddock, sharedFile } from "@paddock/testing";
import { expect, test } from "vitest";

const OPENSHIFT = sharedFile("leasing/data/openshift-release.yaml");

const object = (kind, name, rest) => ({
  apiVersion: "boskos.k8s.io/v1",
  kind,
  metadata: { name, namespace: "ci" },
  ...rest,
});

/** What a Boskos on this config would hold, with every third resource leased. */
function partLeased(config) {
  const { types } = parseLeasingConfig(Buffer.from(config), "config").config;
  const lifeCycles = types
    .filter(({ lifeCycle }) => lifeCycle)
    .map(({ name, lifeCycle: { minCount, maxCount } }) => {
      const counts = { "min-count": minCount, "max-count": maxCount };
      const spec = { state: "free", ...counts, config: { type: "", content: "" } };
      return object("DRLCObject", name, { spec });
    });
  const named = types.flatMap(({ name: type, resources, lifeCycle }) => [
    ...resources.map(({ name }) => ({ type, name })),
    ...Array.from({ length: lifeCycle?.minCount ?? 0 }, (_, n) => ({ type, name: `${type}-${n}` })),
  ]);
  const resources = named.map(({ type, name }, index) => {
    const lastUpdate = new Date(Date.UTC(2024, 0, 1, 0, 0, index))
      .toISOString()
      .replace(".000", "");
    const status = [
      { state: "leased", owner: `job-${index}`, userData: { zone: "no", mode: "0644" } },
      { state: "free", owner: "" },
      { state: "dirty", owner: "" },
    ][index % 3];
    return object("ResourceObject", name, { spec: { type }, status: { ...status, lastUpdate } });
  });
  return { lifeCycles, resources };
}

const inOrder = (items) => items.toSorted((a, b) => (a.metadata.name < b.metadata.name ? -1 : 1));

test.skipIf(!OPENSHIFT)(
  "a part-leased fleet on OpenShift's config moves in and out with no lease lost and no resource doubled",
  async () => {
    const config = readFileSync(OPENSHIFT, "utf8");
    const { lifeCycles, resources } = partLeased(config);
    const items = [...lifeCycles, ...resources];
    const fromKubectl = toYaml({ apiVersion: "v1", kind: "List", items });
    const leased = resources.filter(({ status }) => status.owner);

    const server = await leasingServer({ config, flags: ["--leasing-standby"] });
    const lease = async (line, input?) => {
      const env = { PADDOCK_SERVER: server.address };
      const { code, stdout, stderr } = await runPaddock(["lease", ...line.split(" ")], {
        env,
        input,
      });
      expect(code, stderr).toBe(0);
      return stdout;
    };
    const exported = async () => inOrder(JSON.parse(await lease("export -n ci -o json")).items);
    const heartbeat = async ({ metadata: { name }, status: { owner, state } }) => {
      const query = new URLSearchParams({ name, owner, state }).toString();
      const url = `http://127.0.0.1:${server.port + 1}/update?${query}`;
      return (await fetch(url, { method: "POST" })).status;
    };

    const report = {
      resourceCount: 603 + 1115,
      leaseCount: leased.length,
      addedCount: 0,
      removed: [],
    };
    const rehearsal = await lease("import - --dry-run -o json", fromKubectl);
    expect(JSON.parse(rehearsal)).toMatchObject(report);
    expect(await heartbeat(leased[0])).toBe(503);
    expect(JSON.parse(await lease("import - -o json", fromKubectl))).toMatchObject(report);
    expect(await exported()).toEqual(inOrder(items));
    for (const each of [leased[0], leased.at(-1)]) expect(await heartbeat(each)).toBe(200);

    // Out again, with a lease that Paddock granted, and then back in from that very export.
    const { id } = JSON.parse(await lease("acquire metal-quota-slice --owner new -o json"));
    const moved = await lease("export --standby -n ci");
    expect(await heartbeat(leased[0])).toBe(503);
    await lease("import -", moved);
    await server.leasing.renewLease({ id });

    const last = await exported();
    const owners = last.flatMap(({ status }) => status?.owner || []);
    expect(last.map(({ metadata }) => metadata)).toEqual(inOrder(items).map((i) => i.metadata));
    expect(owners).toHaveLength(leased.length + 1);
    expect(new Set(owners)).toEqual(new Set([...leased.map(({ status }) => status.owner), "new"]));
  },
);
