import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { formatProblem } from "@paddock/documents";
import { tempDir } from "@paddock/testing";
import { describe, expect, test } from "vitest";
import { parseConfig } from "./index.ts";

function parse(top, ...entries) {
  const text = `paddock: {${top}}\nresources:\n${entries.map((body) => `- {${body}}\n`).join("")}`;
  const { config, errors } = parseConfig(Buffer.from(text), "/etc/fleet/f");
  return { config, errors: errors.map(formatProblem) };
}

const fixed = (keys = "", name = "a") => `type: s, names: [${name}], paddock: {${keys}}`;
const dynamic = (keys = "") => `type: d, max-count: 2, paddock: {${keys}}`;
const stepOf = (keys) => parse("", fixed(`clean: {${keys}}`)).config.types[0].policy.clean;

test("an entry's keys win over the file's one by one, and false turns a step off", () => {
  const { config } = parse(
    "ttl: 10m, max-ttl: 1h, return-state: dirty, clean: {command: [wipe]}",
    fixed("TTL: 1m, max-hold: 2h"),
    dynamic("clean: false, retire: false, ready: 1"),
  );
  const clean = {
    action: { kind: "command", command: ["wipe"], janitorArgs: false },
    definedBy: "",
    concurrency: 20,
    timeoutMs: 3_600_000,
    backoffMs: 30_000,
    attempts: 5,
  };
  const shared = { ttlMs: 600_000, maxTtlMs: 3_600_000, returnState: "dirty" };
  expect(config.defaults).toStrictEqual({ ...shared, clean });
  expect(config.types.map((type) => type.policy)).toStrictEqual([
    { ...shared, ttlMs: 60_000, maxHoldMs: 7_200_000, clean },
    { ...shared, retire: false, ready: 1 },
  ]);
});

test("the entries of a type share their keys, but not their labels", () => {
  const { config } = parse(
    "",
    fixed("ttl: 60s, labels: {cuda: 12.10, on: yes}"),
    fixed("ttl: 1m, max-hold: 1h", "b"),
    dynamic("labels: {example.com/zone: a}"),
  );
  const [s, d] = config.types;
  expect(s.policy).toEqual({ ttlMs: 60_000, maxHoldMs: 3_600_000 });
  expect(s.resources.map(({ labels }) => labels)).toEqual([{ cuda: "12.10", on: "yes" }, {}]);
  expect(d.lifeCycle.labels).toEqual({ "example.com/zone": "a" });
});

test("dynamic keys pass from the top, and ready is cut to fit", () => {
  const { config } = parse("ready: 5, retire: true, setup: {command: [up]}", fixed(), dynamic());
  expect(config.types[1].policy).toMatchObject({ ready: 2, setup: { definedBy: "" } });
});

test("a command's arguments are as written, and its path starts from the config's folder", () => {
  expect(
    stepOf("command: [bin/x, 010, 1.50, no, ./y, ''], janitor-args: true, attempts: 1"),
  ).toMatchObject({
    action: { command: ["/etc/fleet/bin/x", "010", "1.50", "no", "./y", ""], janitorArgs: true },
    definedBy: "s",
    attempts: 1,
  });
});

test("so does a hook's token file", () => {
  const keys =
    "url: 'https://hooks.test/a', token-file: token, timeout: 5m, backoff: 1s, concurrency: 2";
  expect(stepOf(keys)).toMatchObject({
    action: { kind: "hook", url: "https://hooks.test/a", tokenFile: "/etc/fleet/token" },
    timeoutMs: 300_000,
    backoffMs: 1000,
    concurrency: 2,
  });
});

test.each([
  ["maxTtl: 1h", 'paddock.maxTtl: unknown key: did you mean "max-ttl"?'],
  ["ttl: 600", 'ttl: "600" is not a duration'],
  ["ttl: 0s", "ttl: must be longer than 0"],
  ["ttl: 2h, max-ttl: 1h", "ttl: must be at most max-ttl (1h, line 3)"],
  ["ready: 3", "ready: must be at most max-count, which is 2"],
  ["retire: never", "retire: must be true or false"],
  ["labels: {-a: b}", "the key must hold only"],
  ["labels: {a: b c}", '"b c" must hold only'],
  ["clean: true", "clean: must be false, or a map"],
  ["clean: null", "clean: must be false, or a map"],
  ["clean: {}", "exactly one of command, url and manifests"],
  ["clean: {command: [x], url: 'http://h'}", "exactly one of command, url and manifests"],
  ["clean: {command: rm -rf x}", "no shell is used"],
  ["clean: {command: []}", "must start with a program"],
  ["clean: {command: [x, ~]}", "command[1]: YAML reads this as null"],
  ["clean: {command: [x, [y]]}", "command[1]: must be text"],
  ['clean: {command: [x, "\\0"]}', "NUL"],
  ["clean: {command: [x], token-file: t}", "token-file: goes with url"],
  ["clean: {command: [x], concurrency: 0}", "concurrency: must be at least 1"],
  ["clean: {command: [x], timeuot: 1h}", 'did you mean "timeout"?'],
  ["clean: {url: 'http://h', janitor-args: true}", "janitor-args: goes with command"],
  ["clean: {url: 'ftp://hunter2'}", "must be an http:// or https:// URL"],
  ["clean: {url: 'http://me:hunter2@h'}", "must not hold credentials"],
])("refuses %s", (keys, message) => {
  const { errors } = parse("", dynamic(keys));
  expect(errors).toEqual([expect.stringContaining(message)]);
  expect(errors[0]).not.toMatch("hunter2");
});

test.each(["ready: 1", "retire: false", "setup: {command: [x]}", "teardown: {command: [x]}"])(
  "%s needs a dynamic entry",
  (keys) => {
    expect(parse("", fixed(keys)).errors).toEqual([expect.stringContaining("only to a dynamic")]);
    expect(parse("", fixed(keys), "type: s, max-count: 1").errors).toEqual([]);
  },
);

test.each([
  [["labels: {a: b}", fixed()], ":1: paddock.labels: belongs on an entry"],
  [["ttl: 2h, max-ttl: 1h", fixed(), dynamic()], ":1: paddock.ttl: must be at most max-ttl"],
  [["ttl: 2h", fixed("max-ttl: 1h")], "max-ttl: must be at least ttl (2h, line 1)"],
  [
    ["", fixed("ttl: 1m"), fixed("ttl: 2m", "b")],
    ":4: resources[1].paddock.ttl: differs from line 3",
  ],
  [["", fixed("clean: false"), fixed("clean: {command: [x]}", "b")], "clean: differs from line 3"],
])("refuses %j", ([top, ...entries], message) => {
  expect(parse(top, ...entries).errors).toEqual([expect.stringContaining(message)]);
});

test("a pool's entry takes its nodes, and may be set up like a dynamic one", () => {
  const { config } = parse(
    "require-namespace: true",
    'type: gpu, state: dirty, paddock: {pool: gpu, labels: {a: b}, setup: {command: [x]}, namespaces: {"ci-*": ci}}',
  );
  expect(config.types[0]).toMatchObject({
    mirror: { pool: "gpu", initialState: "dirty", labels: { a: "b" } },
    policy: { requireNamespace: true, setup: {}, namespaces: [{ owner: "ci-*", namespace: "ci" }] },
  });
});

test.each([
  [["type: g, names: [a], paddock: {pool: p}"], "names: must be unset"],
  [
    ["type: g, paddock: {pool: p}", "type: h, paddock: {pool: p}"],
    "already leased by the entry on line 3",
  ],
  [["type: g, paddock: {pool: p}", "type: g, names: [a]"], "a type with a pool has one entry"],
  [["type: g, paddock: {pool: p, teardown: {command: [x]}}"], "applies only to a dynamic type"],
  [["type: g, paddock: {pool: gpu/a100}"], "paddock.pool: must"],
  [[fixed("exclusive: false")], "applies only to a type with a pool"],
  [[fixed('namespaces: {"*-ci": ci}')], "only at its end"],
  [[fixed("namespaces: {ann: Team_A}")], "must hold only lower-case"],
])("%j is refused", (entries, problem) => {
  expect(parse("", ...entries).errors).toEqual([expect.stringContaining(problem)]);
});

describe("a step with manifests", () => {
  function withBundle(text, keys = "service-account: ci/steps") {
    const folder = tempDir();
    writeFileSync(join(folder, "a.yaml"), text);
    return parse("", dynamic(`setup: {manifests: ${JSON.stringify(folder)}, ${keys}}`));
  }
  const namespace = (name) => `{apiVersion: v1, kind: Namespace, metadata: {name: "${name}"}}`;

  test("is read with the config, and brings a tear-down that deletes it", () => {
    const { setup, teardown } = withBundle(namespace("${paddock.name}")).config.types[0].policy;
    expect(setup.action).toMatchObject({ manifests: [{ source: { line: 1 } }], namespace: "ci" });
    expect(teardown.action).toEqual({ ...setup.action, manifests: [] });
  });

  test.each([
    [namespace("${paddock.nmae}"), undefined, "a.yaml:1: ${paddock.nmae} is not one of"],
    ["# nothing\n", undefined, "holds no manifests"],
    ["{kind: Namespace}", undefined, "a.yaml:1: apiVersion"],
    [namespace("a"), "namespace: ci", "service-account: must be set"],
    [namespace("a"), "service-account: steps", "must be NAMESPACE/NAME"],
  ])("%j with %s is refused", (text, keys, problem) => {
    expect(withBundle(text, keys).errors[0]).toContain(problem);
  });
});
