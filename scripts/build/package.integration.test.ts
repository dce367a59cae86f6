import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { eventually, freePortBase, runCommand, startCommand, tempDir } from "@paddock/testing";
import { expect, test } from "vitest";
import manifest from "../../package.json" with { type: "json" };
import { ROOT } from "./bundle.ts";

// Each expected error proves that a type is real, where a lost one would be `any`.
const PROGRAM = `
import { connect, PaddockError, type Lease } from "paddock";
import { Graph } from "paddock/dag";

const paddock = connect({ server: process.argv[2] });
const held = await paddock.leasing.acquire({ type: "test-rig", owner: "packed" });
const { leases } = await paddock.leasing.listLeases({});
const owners: string[] = leases.map((lease: Lease) => lease.owner);
await held.release();
const refusal = await paddock.leasing.acquire({ type: "absent" }).catch((error: unknown) => error);
await paddock.close();
const graph = new Graph();
graph.create({ apiVersion: "v1", kind: "Namespace", metadata: { name: "shop" } });
export const run = () => paddock.graph.execute(graph.toRequest());
console.log(owners.join(), refusal instanceof PaddockError, graph.toRequest().graph?.vertices[0]?.id);

export function misuse(lease: Lease): void {
  // @ts-expect-error
  lease.noSuchField;
  // @ts-expect-error
  void paddock.leasing.listLeases({ pageSize: "ten" });
  // @ts-expect-error
  connect({ clock: 1 });
  // @ts-expect-error
  graph.toRequest({ options: { noWait: "yes" } });
}
`;

async function run(cwd, ...command) {
  const { code, stdout, stderr } = await runCommand(command, { cwd });
  expect(code, `${command.join(" ")}\n${stdout}${stderr}`).toBe(0);
  return stdout;
}

test("the packed file gives the command, the typed libraries and the protos", async () => {
  const dir = tempDir();
  const [packed] = JSON.parse(await run(ROOT, "npm", "pack", "--json", "--pack-destination", dir));
  expect(packed.files.filter(({ path }) => /(?<!\.d)\.ts$/.test(path))).toEqual([]);

  writeFileSync(join(dir, "package.json"), '{ "type": "module" }');
  const nodeTypes = `@types/node@${manifest.devDependencies["@types/node"]}`;
  const quick = ["--prefer-offline", "--no-audit", "--no-fund", "--ignore-scripts"];
  await run(dir, "npm", "install", ...quick, `./${packed.filename}`, nodeTypes);
  const proto = "node_modules/paddock/proto/paddock/leasing/v1/leasing_service.proto";
  expect(existsSync(join(dir, proto))).toBe(true);

  writeFileSync(join(dir, "program.ts"), PROGRAM);
  const strict = ["--strict", "--skipLibCheck", "false", "--types", "node", "--lib", "es2022"];
  const target = ["--module", "nodenext", "--target", "es2022"];
  await run(dir, join(ROOT, "node_modules/.bin/tsc"), ...strict, ...target, "program.ts");

  const port = await freePortBase();
  const paddock = join(dir, "node_modules/.bin/paddock");
  const dev = await startCommand([paddock, "dev", "--port-base", String(port)], { cwd: dir });
  await eventually(() => expect(dev.stdout(), dev.stderr()).toContain("Paddock is ready"), {
    timeoutMs: 90_000,
  });
  expect(await run(dir, process.execPath, "program.js", `127.0.0.1:${port}`)).toBe(
    "packed true Namespace/shop\n",
  );
  const status = await run(dir, "sh", "-c", ". .paddock/env && paddock lease status");
  expect(status).toContain("test-rig");
}, 600_000);
