import { hash } from "node:crypto";
import { readdirSync, readFileSync, realpathSync, statSync, writeFileSync } from "node:fs";
import { join, relative } from "node:path";
import { pathToFileURL } from "node:url";
import { eventually, freePortBase, runCommand, startCommand, tempDir } from "@paddock/testing";
import { beforeAll, expect, test } from "vitest";
import manifest from "../../package.json" with { type: "json" };
import { ROOT } from "./root.ts";

// Each expected error proves that a type is real, where a lost one would be `any`.
const PROGRAM = `
import { connect, PaddockError, type Lease, subscribe } from "paddock";
import { Cluster, formatVector, parseVector, Snapshot } from "paddock/capacity";
import { Graph } from "paddock/dag";

const paddock = connect();
const held = await paddock.leasing.acquire({ type: "test-rig", owner: "installed" });
const { leases } = await paddock.leasing.listLeases({ owner: "installed" });
const owners: string[] = leases.map((lease: Lease) => lease.owner);
await held.release();
const refusal = await paddock.leasing.acquire({ type: "absent" }).catch((error: unknown) => error);

const graph = new Graph();
graph.create({ apiVersion: "v1", kind: "Namespace", metadata: { name: "installed" } });
const { run } = await paddock.graph.execute(graph.toRequest());
const { nodes } = await paddock.maintenance.listNodes({});
const { pools } = await paddock.capacity.listPools({});
const { quotas } = await paddock.quota.listQuotas({});
await paddock.close();

let hear: (type: string) => void;
const heard = new Promise<string>((resolve) => (hear = resolve));
const options = { from: "earliest", types: ["lease.released"] } as const;
const subscription = await subscribe("leasing", options, ({ metadata }) => hear(metadata.type));
const event = await heard;
await subscription.close();

const snapshot = new Snapshot(Cluster.of([]), { nowMs: 0 });
console.log(JSON.stringify({
  owners,
  refused: refusal instanceof PaddockError,
  run: run.state,
  lists: [nodes, pools, quotas].map((list) => list.length > 0),
  event,
  amounts: formatVector(parseVector({ cpu: "0.5" }, "requests")),
}));

export function misuse(lease: Lease): void {
  // @ts-expect-error
  lease.noSuchField;
  // @ts-expect-error
  void paddock.leasing.listLeases({ pageSize: "ten" });
  // @ts-expect-error
  connect({ clock: 1 });
  // @ts-expect-error
  connect({ tls: { caFile: 1 } });
  // @ts-expect-error
  graph.toRequest({ options: { noWait: "yes" } });
  // @ts-expect-error
  snapshot.pools.noSuchField;
}
`;

async function run(cwd, ...command) {
  const { code, stdout, stderr } = await runCommand(command, { cwd });
  expect(code, `${command.join(" ")}\n${stdout}${stderr}`).toBe(0);
  return stdout;
}

const QUICKLY = ["--prefer-offline", "--no-audit", "--no-fund"];

/** The folder that it was installed in, which was empty. */
async function install(source) {
  const dir = tempDir();
  writeFileSync(join(dir, "package.json"), '{ "type": "module" }');
  const nodeTypes = `@types/node@${manifest.devDependencies["@types/node"]}`;
  await run(dir, "npm", "install", ...QUICKLY, source, nodeTypes);
  return dir;
}

async function packedFile() {
  const dir = tempDir();
  const [packed] = JSON.parse(await run(ROOT, "npm", "pack", "--json", "--pack-destination", dir));
  return join(dir, packed.filename);
}

/** A repository of the checkout as it is now, so that work not yet committed is tested too. */
async function gitUrl() {
  const dir = tempDir();
  await run(dir, "git", "init", "--bare");
  const settings = ["user.name=test", "user.email=test@example.com", "commit.gpgSign=false"];
  const git = ["git", ...settings.flatMap((each) => ["-c", each]), "--git-dir", dir];
  await run(ROOT, ...git, "--work-tree", ROOT, "add", "--all");
  await run(ROOT, ...git, "--work-tree", ROOT, "commit", "--no-verify", "--message", "Test");
  return `git+${pathToFileURL(dir).href}`;
}

/** The digest of each of the package's files, and where its command leads. */
function contentsOf(dir) {
  const root = realpathSync(join(dir, "node_modules/paddock"));
  const files = readdirSync(root, { recursive: true, encoding: "utf8" })
    .filter((path) => !path.startsWith("node_modules") && statSync(join(root, path)).isFile())
    .map((path) => [path, hash("sha256", readFileSync(join(root, path)))]);
  return {
    command: relative(root, realpathSync(join(dir, "node_modules/.bin/paddock"))),
    files: Object.fromEntries(files),
  };
}

let fromFile, fromGit;

beforeAll(async () => {
  [fromFile, fromGit] = await Promise.all([packedFile().then(install), gitUrl().then(install)]);
}, 900_000);

// So the next test speaks for both.
test("a git URL installs the same files and command as the packed file", async () => {
  expect(contentsOf(fromGit)).toEqual(contentsOf(fromFile));
  const paddock = join(fromGit, "node_modules/.bin/paddock");
  expect(await run(fromGit, paddock, "--version")).toContain(manifest.version);
});

test("the package has the protos, and no source", () => {
  const paths = Object.keys(contentsOf(fromFile).files);
  expect(paths).toContain("proto/paddock/leasing/v1/leasing_service.proto");
  expect(paths.filter((path) => /(?<!\.d)\.tsx?$/.test(path))).toEqual([]);
});

test("paddock dev serves five services and the console, to a strictly typed program", async () => {
  const dir = fromFile;
  writeFileSync(join(dir, "program.ts"), PROGRAM);
  const strict = ["--strict", "--skipLibCheck", "false", "--types", "node", "--lib", "es2022"];
  const target = ["--module", "nodenext", "--target", "es2022"];
  await run(dir, join(ROOT, "node_modules/.bin/tsc"), ...strict, ...target, "program.ts");

  const port = await freePortBase();
  const paddock = join(dir, "node_modules/.bin/paddock");
  const dev = await startCommand([paddock, "dev", "--port-base", String(port)], { cwd: dir });
  await eventually(() => expect(dev.stdout(), dev.stderr()).toContain("Paddock is ready"), {
    timeoutMs: 180_000,
  });

  // A shell that was set up for another Paddock must be led to the sandbox.
  const inSandbox = (line) =>
    run(
      dir,
      "sh",
      "-c",
      `export PADDOCK_CONTEXT=prod PADDOCK_TLS=true && . .paddock/env && ${line}`,
    );
  expect(JSON.parse(await inSandbox("node program.js"))).toEqual({
    owners: ["installed"],
    refused: true,
    run: "RUN_STATE_SUCCEEDED",
    lists: [true, true, true],
    event: "paddock.leasing.v1.lease.released",
    amounts: { cpu: "500m" },
  });
  expect(await inSandbox("paddock lease status")).toContain("test-rig");

  const page = await fetch(`http://127.0.0.1:${port + 3}/`);
  const [, script = ""] = /<script[^>]* src="([^"]+)"/.exec(await page.text()) ?? [];
  const { status, headers } = await fetch(new URL(script, page.url));
  expect([status, headers.get("content-type")]).toEqual([
    200,
    expect.stringContaining("javascript"),
  ]);
}, 600_000);
