import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { eventually, tempDir } from "@paddock/testing";
import { expect, test } from "vitest";
import { findProgram, obtainProgram, ProgramUnavailableError } from "./obtain.ts";

/** A machine whose only programs are the given shell scripts. `place DIR NAME...` makes more. */
function machine(scripts) {
  const root = tempDir();
  const prelude = `#!/bin/sh
    PATH=/usr/bin:/bin; ROOT='${root}'; echo "$*" >> "$ROOT/calls"
    place() { d=$1; shift; mkdir -p "$d"; for n; do : > "$d/$n"; chmod +x "$d/$n"; done; }\n`;
  for (const [path, body] of Object.entries<string>(scripts)) {
    mkdirSync(dirname(join(root, path)), { recursive: true });
    writeFileSync(join(root, path), prelude + body, { mode: 0o755 });
  }
  return {
    root,
    options: { systemRoot: root, env: { PATH: join(root, "bin"), XDG_CACHE_HOME: root } },
    calls: () => readFileSync(join(root, "calls"), "utf8").trim().split("\n"),
    cache: () => readdirSync(join(root, "paddock")),
  };
}

const MAMBA = 'place "$5/bin" postgres initdb';

test("PATH comes first, if one of its directories has all of the program", async () => {
  const debian = Object.fromEntries(
    ["9/bin/postgres", "9/bin/initdb", "15/bin/postgres", "15/bin/initdb", "17/bin/psql"].map(
      (path) => [`usr/lib/postgresql/${path}`, ""],
    ),
  );
  const whole = machine({ ...debian, "bin/postgres": "", "bin/initdb": "" });
  expect((await findProgram("postgresql", whole.options))?.binDir).toBe(join(whole.root, "bin"));
  const part = machine({ ...debian, "bin/postgres": "" });
  expect((await findProgram("postgresql", part.options))?.binDir).toMatch(/15\/bin$/);
});

test("fetches once, from conda-forge alone, and again if the cache is damaged", async () => {
  const { options, calls } = machine({ "bin/mamba": MAMBA });
  const first = await obtainProgram("postgresql", options);
  expect(await obtainProgram("postgresql", options)).toEqual(first);
  expect(calls()).toEqual([expect.stringMatching(/--override-channels --channel conda-forge/)]);

  rmSync(join(first.binDir, "initdb"));
  const second = await obtainProgram("postgresql", options);
  expect(existsSync(join(second.binDir, "initdb"))).toBe(true);
});

test("fetches that race each get a whole installation", async () => {
  const { options } = machine({ "bin/micromamba": MAMBA });
  const all = await Promise.all([1, 2, 3, 4].map(() => obtainProgram("postgresql", options)));
  for (const { binDir } of all) expect(readdirSync(binDir)).toEqual(["initdb", "postgres"]);
  expect(all).toContainEqual(await findProgram("postgresql", options));
});

test("apt gets lists of its own when the machine's are empty", async () => {
  const { options } = machine({
    "bin/apt-get": `
      for a; do case $a in Dir::Cache=*) cache=\${a#*=};; Dir::State::Lists=*) lists=\${a#*=};; esac; done
      [ "$a" = update ] && { : > "$lists/Packages"; exit 100; }
      [ -f "$lists/Packages" ] && : > "$cache/archives/$a.deb"`,
    "bin/dpkg": 'place "$3/usr/sbin" nats-server; mkdir -p "$3/usr/lib/x86_64-linux-gnu"',
  });
  expect(await obtainProgram("nats-server", options)).toEqual({
    binDir: expect.stringMatching(/usr\/sbin$/),
    libraryDirs: [expect.stringMatching(/usr\/lib\/x86_64-linux-gnu$/)],
  });
});

test("the next manager is tried when one fails", async () => {
  const { root, options } = machine({
    "bin/conda": "exit 1",
    "bin/brew": '[ "$1" = install ] && place "$ROOT/keg/bin" postgres initdb; echo "$ROOT/keg"',
  });
  expect((await obtainProgram("postgresql", options)).binDir).toBe(join(root, "keg/bin"));
});

test("a failed fetch says why, names the command, and leaves nothing", async () => {
  const { options, cache } = machine({ "bin/brew": "echo no network >&2; exit 1" });
  const error = await obtainProgram("nats-server", options).catch((thrown) => thrown);
  expect(error).toBeInstanceOf(ProgramUnavailableError);
  expect(error.command).toBe("brew install nats-server");
  expect(error.message).toContain("no network");
  expect(cache()).toEqual([]);
});

test("with no package manager there is still a command", async () => {
  const failure = obtainProgram("nats-server", machine({}).options);
  await expect(failure).rejects.toThrow(/no package manager.*install nats-server$/);
});

test("an abort ends a fetch, and leaves nothing", async () => {
  const { options, calls, cache } = machine({ "bin/brew": "sleep 600" });
  const abort = new AbortController();
  const fetching = obtainProgram("nats-server", { ...options, signal: abort.signal });
  await eventually(calls);
  abort.abort(new Error("enough"));
  await expect(fetching).rejects.toThrow("enough");
  expect(cache()).toEqual([]);
});
