import { once } from "node:events";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { OperatorError } from "@paddock/runtime/errors";
import { cleanUp, eventually, isRunning, startCommand, tempDir } from "@paddock/testing";
import { expect, test } from "vitest";
import { startProgram } from "./index.ts";

/** Starts a script, and waits for its first line of output. */
async function startScript(script, options = {}) {
  const program = await startProgram(["sh", "-c", script], { stdio: "pipe", ...options });
  cleanUp(() => program.stop(0));
  return { program, line: String(await once(program.child.stdout!, "data")).trim() };
}

const gone = (pid) => eventually(() => expect(isRunning(Number(pid))).toBe(false));

test("passes arguments, environment and directory as they are", async () => {
  const cwd = tempDir();
  const script = "console.log(process.argv[1], process.env.A, process.cwd()); process.exit(3)";
  const command = [process.execPath, "-e", script, "$(echo a); *"];
  const program = await startProgram(command, { cwd, env: { A: "b" }, stdio: "pipe" });
  expect((await program.child.stdout!.toArray()).join("")).toBe(`$(echo a); * b ${cwd}\n`);
  expect(await program.exited).toEqual({ code: 3, signal: null });
});

test("says why a program cannot start, and repeats no argument or variable", async () => {
  const dir = tempDir();
  writeFileSync(join(dir, "plain"), "");
  writeFileSync(join(dir, "script"), "#!/no/such/interpreter\n", { mode: 0o755 });
  const cases = [
    { command: ["no-such-program"], why: "no such program on PATH" },
    { command: [join(dir, "absent")], why: "no such file" },
    { command: [join(dir, "plain")], why: "not executable" },
    { command: ["plain"], env: { PATH: dir }, why: "not executable" },
    { command: [join(dir, "script")], why: "interpreter" },
    { command: ["sh"], cwd: join(dir, "absent"), why: "does not exist" },
    { command: [], why: "empty" },
    { command: ["sh"], env: { TOKEN: "secret\0" }, why: "NUL" },
    { command: ["sh", "secret".repeat(500_000)], why: "too long" },
  ];
  for (const { command, why, ...options } of cases) {
    const error = await startProgram(command, options).catch((thrown) => thrown);
    expect(error).toBeInstanceOf(OperatorError);
    expect(error.message).toContain(why);
    expect(error.message).not.toContain("secret");
  }
});

test("a program is missing, not forbidden, when PATH has a folder that is closed to us", async () => {
  const closed = join(tempDir(), "closed");
  mkdirSync(closed, { mode: 0o600 });
  // No folder is closed to root.
  const user = process.getuid?.() === 0 ? { uid: 65_534 } : {};
  await expect(startProgram(["absent"], { env: { PATH: closed }, ...user })).rejects.toMatchObject({
    code: "ENOENT",
    message: 'cannot run "absent": there is no such program on PATH',
  });
});

test("a signal reaches the whole group", async () => {
  const inner = 'trap "exit 7" USR1; echo ready; while :; do sleep 1; done';
  const { program } = await startScript(`trap : USR1; sh -c '${inner}'; exit $?`);
  program.signal("SIGUSR1");
  expect(await program.exited).toEqual({ code: 7, signal: null });
});

test("stop asks first, and kills a program that does not listen", async () => {
  const polite = await startScript("echo ready; exec sleep 60");
  await polite.program.stop(60_000);
  expect((await polite.program.exited).signal).toBe("SIGTERM");

  const deaf = await startScript("trap '' TERM; echo ready; sleep 60");
  await deaf.program.stop(20);
  expect((await deaf.program.exited).signal).toBe("SIGKILL");
});

test("what a program leaves behind is killed when it exits", async () => {
  const { line } = await startScript("sleep 600 & echo $!");
  await gone(line);
});

test("without a group of its own, only the program is signalled", async () => {
  const { program, line } = await startScript("sleep 60 & echo $!; wait", { ownGroup: false });
  cleanUp(() => void process.kill(Number(line)));
  await program.stop(60_000);
  expect(isRunning(Number(line))).toBe(true);
});

test.each([true, false])("dies with a parent that is killed (ownGroup: %s)", async (ownGroup) => {
  const script = `
    const { startProgram } = await import("@paddock/process");
    console.log((await startProgram(["sleep", "600"], { ownGroup: ${ownGroup} })).pid);
    setInterval(() => {}, 1000);`;
  // The shell keeps the parent's group alive, so that nothing but the watchdog ends the program.
  const node = [process.execPath, "--import", "tsx", "--input-type=module", "-e", script];
  const outer = await startCommand(["sh", "-c", '"$@" & echo $! >&2; sleep 600', "sh", ...node]);
  await eventually(() => expect(outer.stdout()).toMatch(/^\d+\n/), { timeoutMs: 60_000 });
  expect(isRunning(Number(outer.stdout()))).toBe(true);
  process.kill(parseInt(outer.stderr()), "SIGKILL");
  await gone(outer.stdout());
});
