import { truncateSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { LIMITS as LEASING } from "@paddock/leasing/limits";
import * as most from "@paddock/runtime/limits";
import { freePortBase, runPaddock, tempDir } from "@paddock/testing";
import { expect, test } from "vitest";
import { CAPPED, nested, numbered } from "./capped.ts";

function fileOf(content: string | Buffer | number): string {
  const path = join(tempDir(), "input.yaml");
  writeFileSync(path, typeof content === "number" ? "" : content);
  // A file of zeros that takes no room on the disk.
  if (typeof content === "number") truncateSync(path, content);
  return path;
}

const GIB = 2 ** 30;
const type = (fields: string) => `resources:\n- {type: t, ${fields}}\n`;
const object = (data: string) =>
  `{"apiVersion":"v1","kind":"ConfigMap","metadata":{"name":"c"},"data":${data}}`;
const laughs = numbered(30, (at) => `a${at + 1}: &a${at + 1} [*a${at}, *a${at}, *a${at}]`);

/** Each is given the file's path last. No server is reached, since the files are read first. */
const READERS = {
  config: ["check", "leasing"],
  profiles: ["check", "maintenance"],
  manifests: ["graph", "apply", "--name", "set", "-f"],
  dump: ["capacity", "fit", "--requests", "cpu=1", "--from"],
  "token file": ["serve", "leasing", "--auth-token-file"],
  certificate: ["serve", "leasing", "--tls-key-file", "/dev/zero", "--tls-cert-file"],
  "client's token": ["lease", "list", "--token-file"],
  backup: ["restore"],
};

test.each([
  ["config", "too many bytes", () => GIB, "is larger than 64 MiB"],
  ["config", "too many values", () => `[${"0,".repeat(20_000_000)}]`, `${most.MOST_VALUES}`],
  [
    "config",
    "too many resources",
    () => type(`max-count: ${LEASING.resources + 1}`),
    `${LEASING.resources}`,
  ],
  ["profiles", "aliases that multiply", () => ["a0: &a0 x", ...laughs].join("\n"), "alias"],
  ["manifests", "too many bytes", () => GIB, "at most 64 MiB of files"],
  [
    "manifests",
    "too many levels",
    () => object(nested(1_000_000)),
    `${most.DEEPEST_NESTING} levels`,
  ],
  [
    "manifests",
    "too large an object",
    () => object(`{"k":"${"x".repeat(most.LARGEST_OBJECT_BYTES)}"}`),
    `and the limit is ${most.LARGEST_OBJECT_BYTES}`,
  ],
  ["dump", "too large an object", () => `{"a":"${"x".repeat(most.LARGEST_FILE_BYTES)}"}`, "64 MiB"],
  ["token file", "too many bytes", () => GIB, "is larger than 64 MiB"],
  ["certificate", "too many bytes", () => GIB, `limit of ${most.LARGEST_CREDENTIAL_BYTES} bytes`],
  ["client's token", "too many bytes", () => GIB, `has ${GIB} bytes, and the limit is`],
  [
    "backup",
    "a line that unpacks without end",
    () => Buffer.concat(Array(64).fill(gzipSync(Buffer.alloc(2 ** 24, "x")))),
    `limit of ${most.LONGEST_BACKUP_LINE}`,
  ],
])("a %s with %s is refused", async (reader, _, content, cause) => {
  const port = await freePortBase();
  const env = {
    // A line that is within the limit would fill the usual heap.
    ...(reader === "backup" ? { NODE_OPTIONS: "--max-old-space-size=512" } : CAPPED),
    PADDOCK_DATA_DIR: tempDir(),
    PADDOCK_PORT_BASE: `${port}`,
    PADDOCK_SERVER: `127.0.0.1:${port}`,
  };
  const file = fileOf(content());
  const { code, stdout, stderr } = await runPaddock([...READERS[reader], file], { env });
  expect(stdout + stderr).toContain(cause);
  // There is only one backup, and the bytes of a set's files are counted together.
  if (reader !== "backup" && !cause.endsWith("of files")) expect(stdout + stderr).toContain(file);
  expect([1, 2]).toContain(code);
});

test("a config with the most resources, each by name, is read", async () => {
  const names = numbered(LEASING.resources, (at) => `  - board-${at}\n`).join("");
  const file = fileOf(`resources:\n- type: board\n  state: free\n  names:\n${names}`);
  const { code, stdout } = await runPaddock([...READERS.config, file], { env: CAPPED });
  expect({ code, stdout }).toEqual({ code: 0, stdout: expect.stringMatching(/200,?000/) });
});
