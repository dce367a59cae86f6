import { fileURLToPath } from "node:url";
import { build } from "esbuild";
import { expect, test } from "vitest";
import { createProgram } from "./program.ts";
import { addsUp } from "./shared/repeats.ts";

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

/** The flags that the command's action would get. */
function flagsFrom(line) {
  const program = createProgram();
  let flags;
  for (const command of everyCommand(program)) {
    command.configureOutput({ writeErr: () => {} });
    if (command.commands.length === 0) command.action(() => void (flags = command.opts()));
  }
  program.parse(line.split(" "), { from: "user" });
  return flags;
}

test.for([
  ["maintenance request --reason x -l zone=a -l rack=1", { selector: "zone=a,rack=1" }],
  ["serve leasing --insecure admin --insecure boskos,grpc", { insecure: "admin,boskos,grpc" }],
  [
    "serve quota --quota-excluded-namespaces a --quota-excluded-namespaces b,c",
    { quotaExcludedNamespaces: "a,b,c" },
  ],
  ["serve leasing --port-base 1000 --port-base 2000", { portBase: "2000" }],
  ["lease list --server a:1 -o json --server b:1 -o yaml", { server: "b:1", output: "yaml" }],
  ["lease list --type gpu --type gpu", { type: "gpu" }],
])("a repeated flag: %s", ([line, flags]) => {
  expect(flagsFrom(line)).toMatchObject(flags);
});

test.for([
  ["maintenance request n --reason x --wait-for-pods a=1 --wait-for-pods b=2", "--wait-for-pods"],
  ["maintenance request n --reason x --verify a.yaml --verify b.yaml", "--verify"],
  ["capacity what-if --pool a --pool=b", "--pool"],
  ["capacity fit -f a.yaml --filename b.yaml", "--filename"],
  ["events --service graph --service quota", "--service"],
])("a second value is refused: %s", ([line, flag]) => {
  expect(() => flagsFrom(line)).toThrow(`${flag} takes one value, and was given two`);
});

test("a flag's help says that it may be repeated if, and only if, its values add up", () => {
  const samples = ["a", "cpu=1", "a:NoSchedule", "user:a", "active", "queued", "rules"];
  const keepsEarlier = ({ parseArg }) =>
    samples.some((text) => {
      try {
        const once = parseArg(text);
        const earlier = once.constructor === Object ? { memory: "1" } : once;
        return JSON.stringify(parseArg(text, earlier)) !== JSON.stringify(once);
      } catch {
        return false;
      }
    });
  const options = everyCommand(createProgram()).flatMap((command) => command.options);
  const differing = options.filter((each) => !each.variadic && addsUp(each) !== keepsEarlier(each));
  expect(differing.map(({ flags }) => flags)).toEqual([]);
  expect(options.filter(({ long }) => long === "--selector").every(addsUp)).toBe(true);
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
