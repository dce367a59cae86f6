import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { eventually, isRunning, tempDir } from "@paddock/testing";
import { expect, onTestFinished, test, vi } from "vitest";
import { MINUTE } from "../testing/calls.ts";
import { startLeasing } from "../testing/harness.ts";

const SECRET = 'hunter2 "quoted"\nsecond-line-of-key';

/** Makes a dirty project, and cleans it with a shell script that runs in a folder of its own. */
async function cleanWith(script, { keys = "", args = "", userData = { key: SECRET } } = {}) {
  const dir = tempDir();
  const program = join(dir, "clean.sh");
  writeFileSync(program, `#!/bin/sh\ncd "${dir}"\n${script}\n`, { mode: 0o755 });
  const server = await startLeasing(`
    paddock: {clean: {command: ["${program}", ${args}], ${keys}}}
    resources: [{type: rack, names: [r1]}]`);
  const resource = { name: "p1", type: "gce-big-project", state: "dirty", userData };
  await server.rpc.createResource({ resource });
  const once = (isSo) =>
    eventually(async () => {
      const now = await server.resource("p1");
      if (!isSo(now)) throw new Error(`not yet: ${JSON.stringify(now)}`);
      return now;
    });
  const read = (file) => readFileSync(join(dir, file), "utf8");
  return {
    server,
    read,
    cleaned: () => once(({ state }) => state === "free"),
    failure: async () => (await once(({ failure }) => failure)).failure.message,
    pid: () => eventually(() => Number(/^\d+\n/.exec(read("pid"))[0])),
  };
}

test("janitor-args puts the type's last part first, and no shell reads the rest", async () => {
  const options = { keys: "janitor-args: true", args: '--ttl=0, "two words; $HOME"' };
  const { cleaned, read } = await cleanWith(`printf '%s\\n' "$@" > args`, options);
  await cleaned();
  expect(read("args")).toBe("--project=p1\n--ttl=0\ntwo words; $HOME\n");
});

test("a command gets JSON input and variables, but none of the service's own settings", async () => {
  vi.stubEnv("PADDOCK_DATABASE_URL", "postgres://secret");
  vi.stubEnv("CLOUD_REGION", "north");
  onTestFinished(() => void vi.unstubAllEnvs());
  const { server, cleaned, read } = await cleanWith(
    "cat > input; env | grep -E '^(PADDOCK|CLOUD_REGION)' | sort > env",
  );
  await cleaned();
  const [{ leaseId, fencingToken }] = (await server.rpc.listHolds({})).holds;
  expect(JSON.parse(read("input"))).toEqual({
    step: "clean",
    resource: { name: "p1", type: "gce-big-project", labels: {}, userData: { key: SECRET } },
    parts: [],
    config: { type: "", content: "" },
    leaseId,
    fencingToken,
    attempt: 1,
  });
  expect(read("env").trim().split("\n")).toEqual([
    "CLOUD_REGION=north",
    `PADDOCK_FENCING_TOKEN=${fencingToken}`,
    `PADDOCK_LEASE_ID=${leaseId}`,
    expect.stringMatching(/^PADDOCK_OUTPUT_FILE=\//),
    "PADDOCK_PARTS=",
    "PADDOCK_RESOURCE=p1",
    "PADDOCK_STEP=clean",
    "PADDOCK_TYPE=gce-big-project",
  ]);
});

test("the output file edits the user data, and what is printed does not", async () => {
  const script = `echo chatter; echo '{"userData": {"key": "", "new": "1"}}' > "$PADDOCK_OUTPUT_FILE"`;
  const { cleaned } = await cleanWith(script, { userData: { key: "x".repeat(200_000) } });
  expect((await cleaned()).userData).toEqual({ new: "1" });
});

test("a failure has the exit code and what was printed, with user data masked everywhere", async () => {
  const { server, failure } = await cleanWith(
    "cat >&2; echo ' bad: second-line-of-key' >&2; exit 3",
  );
  const message = await failure();
  expect(message).toMatch(/^the command .*3: .*"key":"\*\*\*".* bad: \*\*\*$/);
  const shown = JSON.stringify([message, server.logs, await server.events()]);
  expect(shown).not.toMatch(/hunter2|second-line/);
});

test("a flood of output is cut short, and the cut shows no part of a secret", async () => {
  const key = "SECRET".repeat(5000);
  const script = `cat > input; for n in $(seq 150); do cat input; done; echo last words; exit 1`;
  const message = await (await cleanWith(script, { userData: { key } })).failure();
  expect(message).toMatch(/last words$/);
  expect(message.length).toBeLessThan(1100);
  expect(message).not.toContain("SECRET");
});

test("a program that does not exist is a failure that names it", async () => {
  const server = await startLeasing(`
    paddock: {clean: {command: [./absent.sh]}}
    resources: [{type: rack, state: dirty, names: [r1]}]`);
  await eventually(async () =>
    expect((await server.resource("r1")).failure?.message).toContain("absent.sh"),
  );
});

test("a timeout stops the command and what it started, and fails even if it then exits 0", async () => {
  const script = "trap 'exit 0' TERM; sleep 600 & echo $! > pid; wait";
  const { server, failure, pid } = await cleanWith(script, { keys: "timeout: 1m" });
  const child = await pid();
  await server.advance(MINUTE);
  expect(await failure()).toMatch(/^timed out after 1m/);
  await eventually(() => expect(isRunning(child)).toBe(false));
});

test("shutdown stops a command, which runs again after the restart", async () => {
  const { server, cleaned, pid } = await cleanWith("[ -f pid ] && exit; echo $$ > pid; sleep 600");
  const first = await pid();
  await server.stop();
  expect(isRunning(first)).toBe(false);
  await server.start();
  expect((await cleaned()).failure).toBeUndefined();
});
