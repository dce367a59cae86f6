import { readFileSync } from "node:fs";
import { inspect } from "node:util";
import { savedYaml, sharedFile } from "@paddock/testing";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { DEFAULT_DRAIN_POLICY } from "../domain/config.ts";
import { parseConfig } from "./parse.ts";
import { checkOf, configOf, notifierOf } from "./testing.ts";

const HEAD = "intervals: {requeue: 1m}\n";
const parse = (text, env = {}) => parseConfig(Buffer.from(text), "c.yaml", { env });
const listed = (problems) => problems.map(({ line, message }) => `${line}: ${message}`);
const errorsOf = (text, env) => listed(parse(text, env).errors);
const instance = (kind, type, config) =>
  `${HEAD}instances: {${kind}: [{name: it, type: ${type}, config: ${config}${kind === "notify" ? ", schedule: {type: oneshot, config: {}}" : ""}}]}`;

describe.skipIf(!sharedFile("maintenance/data"))("maintenance-controller's own configs", () => {
  const load = (name, env) =>
    parse(readFileSync(sharedFile(`maintenance/data/${name}.yaml`), "utf8"), env);

  test("flatcar-approval loads", () => {
    const required =
      load("flatcar-approval").config.profiles.get("flatcar").states["maintenance-required"];
    expect(required).toMatchObject({
      notify: [{ name: "approval_required", schedule: { intervalMs: 86_400_000 } }],
      transitions: [
        { trigger: [{ name: "remove_approval" }, { name: "reboot-ok" }], next: "in-maintenance" },
      ],
    });
  });

  test("chart-e2e-env loads only with its variable", () => {
    expect(load("chart-e2e-env", { TRUE: "true" }).config.labelFilter).toHaveLength(2);
    expect(listed(load("chart-e2e-env").errors)).toEqual(
      [15, 20, 30].map((line) => `${line}: the variable TRUE is unset or empty`),
    );
  });

  test("six-profiles loads, with a warning of the check that always fails", () => {
    const { config, warnings } = load("six-profiles");
    expect(config.profiles.size).toBe(7);
    expect(listed(warnings)).toEqual([expect.stringMatching(/^15: .* will always fail/)]);
  });

  test("invalid-docs-skeleton is refused for each of its faults", () => {
    const faults = load("invalid-docs-skeleton").errors.map(
      ({ key, message }) => /^"(.)"/.exec(message)?.[1] ?? key.split(".").at(-1),
    );
    expect(faults).toEqual(["g", "h", "a", "b", "next", "t", "u"]);
  });

  test("legacy-chart-2021 is refused as the old format", () => {
    expect(listed(load("legacy-chart-2021").errors)).toEqual([
      expect.stringMatching(/^6: .*before maintenance-controller v0\.12/),
    ]);
  });
});

describe("values", () => {
  const env = {
    A: "a",
    EMPTY: "",
    ON: "on",
    NUMBER: "010",
    NAME: "A",
    QUOTED: '"on"',
    top: "env",
    SELF: "env",
    LINE: "a\n",
  };
  const text = (value) =>
    configOf(
      `${HEAD}top: key\nSELF: x\${SELF}\nunused: \${UNSET}\ndashboard:\n  labelFilter:\n  - ${value}`,
      env,
    ).labelFilter[0];

  test.each([
    ["x${A}y", "xay"],
    ["${UNSET:d}${EMPTY:e}${A:f}", "dea"],
    ["${UNSET:http://h:1}", "http://h:1"],
    ["x${A:+alt}${UNSET:+alt}", "xalt"],
    ["${A:?why}", "a"],
    ["${UNSET:${A}}${${NAME}}", "aa"],
    ["$${A} $5 a$} $", "${A} $5 a} $"],
    ["${top}", "key"],
    ["${SELF}", "xenv"],
    ["${ON}", "true"],
    ["${NUMBER}", "8"],
    ["${QUOTED}", "on"],
    ["${LINE}", "a"],
    ["${constructor:none}", "none"],
    ["True", "true"],
    ["yes", "true"],
    ["1.10", "1.1"],
    ["12345678901234567890", "12345678901234567890"],
    ['"on"', "on"],
  ])("%s is %s", (value, want) => expect(text(value)).toBe(want));

  test.each([
    ["${UNSET}", "the variable UNSET is unset or empty"],
    ["${EMPTY}", "the variable EMPTY is unset or empty"],
    ["${UNSET:?set it first}", "UNSET is unset or empty: set it first"],
    ["${A", "has a ${ with no }"],
    ["${}", "no name"],
    ["x${intervals}", "puts a map inside text"],
  ])("%s is refused", (value, message) => expect(() => text(value)).toThrow(message));

  test.each([
    ["${LIST}", ["a", "b,c", "true"]],
    ["${BRACKETS}", ["a", "b"]],
    ["${keys}", ["x", "z"]],
    ["a,b", ["a,b"]],
  ])("the list %s is %j", (value, want) => {
    const lists = { LIST: 'a, "b,c",on', BRACKETS: "[a, b]" };
    expect(
      configOf(`${HEAD}keys: [x, z]\ndashboard:\n  labelFilter: ${value}`, lists).labelFilter,
    ).toEqual(want);
  });

  test.each([
    ["90", 90_000],
    ["0.5", 500],
    ["1h30m", 5_400_000],
    ["${N}", 7000],
  ])("the duration %s is %d ms", (value, ms) => {
    expect(configOf(`intervals:\n  requeue: ${value}`, { N: "7" }).requeueMs).toBe(ms);
  });

  test("numbers and switches may be quoted", () => {
    expect(
      checkOf("stagger", '{duration: 1, leaseName: l, leaseNamespace: ns, parallel: "2"}').probe
        .leaseNames,
    ).toEqual(["l-0", "l-1"]);
    expect(
      configOf(`${HEAD}paddock: {drain: {preflight: "true"}}`).profiles.get("default").drain
        .preflight,
    ).toBe(true);
  });

  test("keys that stand for endless text are refused", () => {
    const keys = Array.from({ length: 18 }, (_, i) => `k${i}: ${`\${k${i + 1}}`.repeat(9)}\n`).join(
      "",
    );
    expect(errorsOf(`${HEAD}${keys}k18: x\ndashboard: {labelFilter: "\${k0}"}`)).toEqual([
      expect.stringMatching(/too (often|much)/),
    ]);
  });
});

describe("instances", () => {
  const MAIL = "from: f, to: t, subject: s, message: m";
  const WINDOW = 'start: "09:00", end: "17:00", weekdays: mon';

  test.each([
    ["check", "hasLable", "{key: k}", 'did you mean "hasLabel"?'],
    ["check", "hasLabel", "null", "is required"],
    ["check", "hasLabel", "text", "must be a map"],
    ["check", "hasLabel", '{key: ""}', "must not be empty"],
    ["check", "nodeCount", "{count: 0}", "must be at least 1"],
    ["check", "nodeCount", "{count: many}", "must be a whole number"],
    ["check", "maxMaintenance", "{max: 0}", "must not be 0"],
    ["check", "wait", "{duration: 60}", "must be a duration"],
    ["check", "wait", "{duration: 1d}", "the largest unit is h"],
    ["check", "waitExclude", "{duration: 1h, exclude: []}", "must not be empty"],
    [
      "check",
      "waitExclude",
      "{duration: 1h, exclude: [mon, tue, wed, thu, fri, sat, sun]}",
      "never end",
    ],
    ["check", "timeWindow", '{start: "22:00", end: "06:00", weekdays: mon}', "to span midnight"],
    ["check", "timeWindow", '{start: "09:00", end: "24:00", weekdays: mon}', "from 00:00 to 23:59"],
    ["check", "timeWindow", '{start: "09:00", end: "17:00", weekdays: [mo]}', "must be a weekday"],
    ["check", "timeWindow", `{${WINDOW}, exclude: [Feb 30]}`, "a day such as Dec 24"],
    ["check", "timeWindow", `{${WINDOW}, timeZone: Berlin}`, "IANA time zone"],
    ["check", "stagger", "{duration: 0, leaseName: l, leaseNamespace: ns}", "more than 0"],
    ["check", "stagger", "{duration: 1, leaseName: L, leaseNamespace: ns}", "lower-case"],
    ["check", "prometheusInstant", "{url: u, expr: value >}", "ends where"],
    ["check", "checkHypervisor", "{evictd: true}", 'did you mean "evicted"?'],
    ["check", "cel", "{apiVersion: v1, kind: Node, expr: self.x}", '"self" is not defined'],
    [
      "check",
      "cel",
      "{apiVersion: v1, kind: Node, expr: 'true', nmae: x}",
      'unknown key: did you mean "name"?',
    ],
    ["trigger", "alterLabel", "{key: k, value: two words}", "must hold only letters"],
    ["trigger", "alterLabel", "{key: k, remove: maybe}", "must be true or false"],
    ["trigger", "eviction", "{action: evict}", "cordon, uncordon, drain"],
    ["trigger", "alterHypervisor", "{reboot: soon}", "must be true or false"],
    ["trigger", "patch", "{apiVersion: v1, kind: Pod, patch: [a]}", "must be a map when"],
    [
      "trigger",
      "patch",
      "{apiVersion: v1, kind: Node, patch: {spec: {unschedulable: true}}}",
      "outside every budget",
    ],
    [
      "trigger",
      "patch",
      "{apiVersion: v1, kind: Node, patchType: json, patch: [{op: remove, path: /spec}]}",
      "outside every budget",
    ],
    ["notify", "slack", "{hook: h, channel: c, message: {a: b}}", "put it in quotes"],
    ["notify", "mail", `{address: host, ${MAIL}}`, "a host and a port"],
    [
      "notify",
      "mail",
      '{address: "h:25", from: f, to: t, subject: "a\\nBcc: b", message: m}',
      "must be one line",
    ],
    ["notify", "webhook", "{url: ftp://h}", "is not an http"],
    ["notify", "webhook", '{url: "http://h", headers: {a b: c}}', "HTTP header"],
  ])("%s %s %s is refused", (kind, type, config, message) => {
    expect(errorsOf(instance(kind, type, config))).toEqual([expect.stringContaining(message)]);
  });

  test.each([
    ["null", "is required"],
    ["{type: periodic}", "write config: {}"],
    ["{type: cron, config: {}}", "is not a type of schedule"],
  ])("the schedule %s is refused", (schedule, message) => {
    expect(() => notifierOf("slack", "{hook: h, channel: c, message: m}", schedule)).toThrow(
      message,
    );
  });

  test.each([
    ["check", "hasLabel", "{key: k, Value: v}", 'ignored: did you mean "value"?'],
    ["check", "condition", "{type: Ready, status: True}", 'is read as "true"'],
    ["check", "hasLabel", '{key: "${UNSET:a,b}"}', "maintenance-controller would not read"],
    ["trigger", "eviction", "{action: drain, evictionTimeout: 5m}", "paddock.drain.timeout"],
  ])("%s %s %s loads with a warning", (kind, type, config, message) => {
    const { errors, warnings } = parse(instance(kind, type, config));
    expect(listed([...errors, ...warnings])).toEqual([expect.stringContaining(message)]);
    expect(errors).toEqual([]);
  });
});

describe("files", () => {
  const FILE = `${HEAD}instances:
  notify:
  - name: tell
    type: slack
    schedule: {type: periodic, config: {}}
    config:
      hook: http://127.0.0.1/hook
      channel: c
      message: |
        Hello,
        {{ .Node.Name }}
  check:
  - {name: ok, type: hasLabel, config: {key: k}}
  - {name: ok, type: nodeCount, config: {count: 1}}
profiles:
- name: p
  operational:
    notify: tell
    transitions:
    - check: "!ok"
      next: in-maintenance
  in-maintenance:
`;
  const indented = (text) => text.replaceAll(/^(?=.)/gm, "    ");
  const inConfigMap = (text) =>
    `kind: ConfigMap\ndata:\n  esx.yaml: |\n    intervals: {check: {period: 1m}}\n  maintenance.yaml: |\n${indented(text)}`;

  test.each([...savedYaml(FILE), ...savedYaml(inConfigMap(FILE))])(
    "a file means the same %s (%#)",
    (_, bytes) => {
      const shown = (config) => inspect(config, { depth: null });
      expect(shown(parse(bytes).config)).toBe(shown(configOf(FILE)));
    },
  );

  test("the last of a name wins, and there is always a default profile", () => {
    const { profiles } = configOf(FILE);
    expect(profiles.get("p").states.operational.transitions[0].check.checks).toMatchObject([
      { type: "nodeCount" },
    ]);
    expect(profiles.get("default").states.operational).toEqual({
      enter: [],
      notify: [],
      transitions: [],
    });
  });

  test("every error has its line, bare or in a ConfigMap", () => {
    const bad = FILE.replace("1m", "0")
      .replace(".Name", ".Nmae")
      .replace("notify: tell", "notify: tel")
      .replace('"!ok"', "!ok")
      .replace("next: in-", "next: ");
    expect(errorsOf(bad)).toEqual([
      "1: must be more than 0",
      expect.stringMatching(/^12: bad template: type Node has no field \.Nmae/),
      '19: "tel" is not in instances.notify: did you mean "tell"?',
      "21: is empty: put it in quotes if it starts with !",
      expect.stringMatching(/^22: "maintenance" is not a state/),
    ]);
    expect(parse(inConfigMap(bad)).errors.map(({ line }) => line)).toEqual([6, 17, 24, 26, 27]);
    expect(configOf(inConfigMap(FILE)).profiles.size).toBe(2);
  });

  test.each([
    "instances: {check: [{hasLabel: {name: a, config: {key: k}}}]}",
    "profiles: {flatcar: {operational: {check: a}}}",
  ])("%s is the old format", (text) => {
    expect(errorsOf(HEAD + text)).toEqual([expect.stringContaining("v0.12")]);
  });

  test("no damage to a file makes the reader throw", () => {
    const junk = fc.constantFrom(
      "",
      "null",
      "[]",
      "{}",
      "[[a]]",
      "{a: b}",
      "0",
      "-1",
      ".nan",
      "true",
      "${profiles}",
      "${",
      "'{{'",
      "*a",
    );
    const values = [...FILE.matchAll(/(?<=: )[^,}\n{]+|(?<=:)\n(?:  .*\n)+/g)];
    fc.assert(
      fc.property(fc.constantFrom(...values), junk, ({ 0: old, index }, value) => {
        const { config, errors } = parse(
          `${FILE.slice(0, index)} ${value}${old.endsWith("\n") ? "\n" : ""}${FILE.slice(index + old.length)}`,
        );
        expect(config === undefined).toBe(errors.length > 0);
      }),
      { seed: 1, numRuns: 150 },
    );
  });
});

describe("secrets", () => {
  const mail = (password) =>
    `{address: "h:25", from: f, to: t, subject: s, message: m, auth: true, user: u, password: ${password}}`;

  test.each([
    ["007", "007"],
    ['"${P}"', "on"],
    ['"${Q}"', "a,b"],
  ])("the password %s stays %s", (written, want) => {
    expect(
      notifierOf("mail", mail(written), undefined, {
        P: "on",
        Q: "a,b\n",
      }).delivery.login.password.reveal(),
    ).toBe(want);
  });

  test("a config that is logged shows none", () => {
    expect(
      inspect(notifierOf("mail", mail("hunter2")), { depth: null, showHidden: true }),
    ).not.toContain("hunter2");
  });

  test.each([
    ["notify", "mail", mail('"a${hunter2}"')],
    ["notify", "mail", mail('"a${hunter2"')],
    ["notify", "slack", "{hook: hunter2, channel: c, message: m}"],
    ["notify", "slack", '{hook: "http://h", channel: c, message: "{{ ${S} }}"}'],
    ["notify", "webhook", '{url: "http://h", headers: {a: "hunter2\\u00e9"}}'],
    ["check", '"${S}"', "{}"],
    ["check", "wait", '{duration: "${S}"}'],
    ["check", "wait", '{duration: "${UNSET:?${S}}"}'],
    ["check", "prometheusInstant", '{url: u, expr: "${S}"}'],
    ["check", "cel", '{apiVersion: v1, kind: Node, expr: "${S}"}'],
  ])("a problem in %s %s %s repeats none", (kind, type, config) => {
    const { errors, warnings } = parse(instance(kind, type, config), { S: "hunter2" });
    expect([...errors, ...warnings]).not.toEqual([]);
    expect(JSON.stringify([errors, warnings])).not.toContain("hunter2");
  });
});

describe("the paddock section", () => {
  test("gives budgets, and drains for all profiles and for each", () => {
    const { budgets, profiles } = configOf(`${HEAD}profiles: [{name: a}, {name: b}]
paddock:
  budgets:
  - {name: fleet, maxUnavailable: 5%}
  - {name: zones, selector: pool=gpu, groupBy: zone, maxUnavailable: 2, maxDomains: 1}
  drain: {preflight: true, timeout: 5s, waitForPods: job}
  profiles:
    a: {drain: {onTimeout: force, coolDown: 0, waitForPods: ""}}`);
    expect(budgets).toEqual([
      { name: "fleet", selector: [], max: { percent: 5 } },
      {
        name: "zones",
        selector: [{ key: "pool", operator: "in", values: ["gpu"] }],
        groupBy: "zone",
        max: { count: 2 },
        maxDomains: 1,
      },
    ]);
    const common = { ...DEFAULT_DRAIN_POLICY, preflight: true, deadlineMs: 5000 };
    expect(profiles.get("a").drain).toEqual({ ...common, onTimeout: "force", coolDownMs: 0 });
    expect(profiles.get("b").drain).toEqual({
      ...common,
      waitForPods: [{ key: "job", operator: "exists" }],
    });
  });

  test("gives the time zone of what names none", () => {
    const { profiles } = configOf(`${HEAD}paddock: {timeZone: asia/tokyo}
instances: {notify: [{name: tell, type: webhook, config: {url: "http://h"}, schedule: {type: scheduled, config: {instant: "09:00", weekdays: mon}}}]}
profiles: [{name: a, operational: {notify: tell}}]`);
    expect(profiles.get("a").states.operational.notify[0].schedule.zone.name).toBe("Asia/Tokyo");
  });

  test.each([
    ["{budget: []}", 'did you mean "budgets"?'],
    ["{budgets: [{name: a}]}", "needs maxUnavailable, maxDomains or both"],
    ["{budgets: [{name: a, maxDomains: 1}]}", "needs groupBy"],
    ["{budgets: [{name: a, maxUnavailable: 101%}]}", "from 0% to 100%"],
    ["{budgets: [{name: a, maxUnavailable: -1}]}", "at least 0"],
    ["{budgets: [{name: a, maxUnavailable: 1}, {name: a, maxUnavailable: 2}]}", "repeats"],
    ["{budgets: [{name: a, maxUnavailable: 1, selector: {pool: gpu}}]}", "selector as text"],
    ["{budgets: [{name: a, maxUnavailable: 1, selector: pool in}]}", "("],
    ["{drain: {onTimeout: wait}}", "fail, hold, force"],
    ["{drain: {timeout: 0}}", "more than 0"],
    ["{profiles: {defualt: {}}}", 'did you mean "default"?'],
  ])("%s is refused", (section, message) => {
    expect(errorsOf(`${HEAD}paddock: ${section}`)).toEqual([expect.stringContaining(message)]);
  });
});
