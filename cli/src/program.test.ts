import { fileURLToPath } from "node:url";
import { build } from "esbuild";
import { expect, test } from "vitest";
import { createProgram } from "./program.ts";

const everyCommand = (command) => [command, ...command.commands.flatMap(everyCommand)];
const flagsOf = (command) => command.options.map(({ long }) => long);

test("every command that takes a server takes credentials, and none takes a token itself", () => {
  const all = everyCommand(createProgram());
  const clients = all.filter(
    (command) => flagsOf(command).includes("--server") && command.parent.name() !== "context",
  );
  expect(clients.length).toBeGreaterThan(50);
  for (const command of clients) {
    expect(flagsOf(command), command.name()).toEqual(
      expect.arrayContaining(["--context", "--token-file", "--ca-file"]),
    );
  }
  expect(all.flatMap(flagsOf)).not.toContain("--token");
});

test("--help loads no package but commander", async () => {
  const entry = fileURLToPath(new URL("main.ts", import.meta.url));
  const { metafile } = await build({
    entryPoints: [entry],
    bundle: true,
    platform: "node",
    format: "esm",
    write: false,
    metafile: true,
    plugins: [
      {
        name: "eager only",
        setup: (on) =>
          on.onResolve({ filter: /./ }, ({ kind }) =>
            kind === "dynamic-import" ? { external: true } : undefined,
          ),
      },
    ],
  });
  const packages = Object.keys(metafile.inputs).flatMap(
    (path) => /node_modules\/([^/]+)/.exec(path)?.[1] ?? [],
  );
  expect([...new Set(packages)]).toEqual(["commander"]);
});
