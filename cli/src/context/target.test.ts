import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { addressesOf } from "@paddock/client/settings";
import { savedText, tempDir } from "@paddock/testing";
import { expect, test } from "vitest";
import { changed } from "./change.ts";
import { ContextStore } from "./store.ts";
import { childEnvironment, connectionFlags, findTarget } from "./target.ts";

function home() {
  const env = { XDG_CONFIG_HOME: tempDir() };
  const store = new ContextStore(env);
  store.write("prod", {
    server: "prod:1,prod:2",
    graphServer: "graph:1",
    token: "prod-token",
    tls: true,
  });
  store.write("lab", { quotaServer: "lab:1", tokenFile: "/lab-token" });
  store.use("prod");
  return { env, store };
}

/** Where leasing is called, and with what. */
function outcome(flags, env) {
  const { server, token, tokenFile, tls, env: rest } = findTarget(flags, env).connect;
  return [addressesOf("leasing", server, rest).join(), token, tokenFile, tls && "tls"]
    .filter(Boolean)
    .join(" ");
}

const SANDBOX = { PADDOCK_SERVER: "sandbox:1", PADDOCK_TOKEN: "sandbox-token" };

test.for([
  { rule: "the current context is the default", want: "prod:1,prod:2 prod-token tls" },
  { rule: "a variable chooses another", env: { PADDOCK_CONTEXT: "lab" }, want: "lab:1 /lab-token" },
  {
    rule: "the flag beats the variable",
    flags: { context: "lab" },
    env: { PADDOCK_CONTEXT: "prod" },
    want: "lab:1 /lab-token",
  },
  {
    rule: "an address variable sets the current one aside",
    env: { PADDOCK_SERVER: "sandbox:1" },
    want: "sandbox:1",
  },
  { rule: "so does one service's", env: { PADDOCK_LEASING_SERVER: "own:1" }, want: "own:1" },
  {
    rule: "a chosen context takes nothing that was meant for another server",
    flags: { context: "lab" },
    env: SANDBOX,
    want: "lab:1 /lab-token",
  },
  {
    rule: "a server that it names gets its credentials",
    flags: { server: "prod:2" },
    want: "prod:2 prod-token tls",
  },
  {
    rule: "any other server gets none",
    flags: { server: "prod:2,other:1" },
    want: "prod:2,other:1",
  },
  {
    rule: "a token variable replaces its token",
    env: { PADDOCK_CONTEXT: "lab", PADDOCK_TOKEN: "mine" },
    want: "lab:1 mine",
  },
  {
    rule: "and so does a flag",
    flags: { tokenFile: "/mine" },
    env: { PADDOCK_TOKEN: "other" },
    want: "prod:1,prod:2 /mine tls",
  },
])("$rule", ({ flags = {}, env: variables, want }) => {
  const env = { ...home().env, ...variables };
  expect(outcome(flags, env)).toBe(want);
  // With --server, a child may use any of the context's replicas.
  const child = outcome({}, childEnvironment(flags, "leasing", env));
  expect(child).toBe(want.replace(/^prod:2 /, "prod:1,prod:2 "));
});

test("--context with a server that it does not name is refused", () => {
  expect(() => findTarget({ context: "prod", server: "other:1" }, home().env)).toThrow(
    'the context "prod" does not name other:1',
  );
});

test("a suggested command connects the same way", () => {
  const flags = connectionFlags({ context: "prod", tls: true, caFile: "my ca.pem" });
  expect(flags).toEqual(["--context prod", "--tls", "--ca-file 'my ca.pem'"]);
});

test.for([
  ['{"token": "hush" oops', "is not JSON"],
  ['["hush"]', "is not an object"],
  ['{"tokn": "hush"}', 'has the unknown key "tokn"'],
  ['{"tls": "hush"}', "tls must be a boolean"],
  ['{"token": "hush", "tokenFile": "/a"}', "has both token and tokenFile"],
])("a broken file is named and never quoted: %s", ([text, problem]) => {
  const { env, store } = home();
  writeFileSync(join(env.XDG_CONFIG_HOME, "paddock/contexts/prod.json"), text);
  expect(() => store.read("prod")).toThrow(`prod.json: ${problem}`);
  expect(() => store.read("prod")).not.toThrow("hush");
  store.remove("prod");
  expect([store.names(), store.current()]).toEqual([["lab"], undefined]);
});

test("a name cannot leave the folder", () => {
  expect(() => home().store.write("../x", {})).toThrow("cannot name a context");
});

test("a change keeps the rest, and a new source of tokens replaces the old", async () => {
  const before = { server: "a:1", token: "hush", tlsServerName: "a", tls: true };
  expect(await changed(before, { tokenCommand: "mint", unset: ["tls-server-name"] }, {})).toEqual({
    server: "a:1",
    tokenCommand: "mint",
    tls: true,
  });
  await expect(changed(before, { unset: ["server"] }, {})).rejects.toThrow("needs an address");
  await expect(changed(before, { graphServer: "a" }, {})).rejects.toThrow(/^--graph-server: "a"/);
  await expect(changed(before, { tokenFile: "a", tokenCommand: "b" }, {})).rejects.toThrow(
    "give one of",
  );
});

test("a kubeconfig's token stays that of the context which was current", async () => {
  const { env, store } = home();
  const kubeconfig = join(env.XDG_CONFIG_HOME, "kube/config");
  mkdirSync(join(kubeconfig, ".."));
  const makeCurrent = (name) =>
    writeFileSync(
      kubeconfig,
      `current-context: ${name}
clusters: [{ name: c, cluster: { server: "https://127.0.0.1:1" } }]
users: [{ name: a, user: { token: a-token } }, { name: b, user: { token: b-token } }]
contexts: [{ name: a, context: { cluster: c, user: a } }, { name: b, context: { cluster: c, user: b } }]`,
    );
  makeCurrent("a");
  store.write("prod", await changed(store.read("prod"), { kubeconfig }, env));
  makeCurrent("b");
  const { token } = findTarget({}, env).connect;
  expect(typeof token === "function" && (await token())).toBe("a-token");
});

test.each(savedText('{\n\t"server": "edited:1"\n}\n'))("reads a context %s", (form, bytes) => {
  const { env } = home();
  const dir = join(env.XDG_CONFIG_HOME, "paddock");
  writeFileSync(join(dir, "contexts", "lab.json"), bytes);
  writeFileSync(join(dir, "current-context"), new Map(savedText("lab\n")).get(form));
  expect(outcome({}, env)).toBe("edited:1");
});
