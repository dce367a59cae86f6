import { CelTimeout } from "@paddock/cel";
import { describe, expect, test } from "vitest";
import { checkOf, configOf, notifierOf, triggerOf } from "../../config/testing.ts";
import { compileValueTest } from "../expression/arithmetic.ts";
import { compileLogic } from "../expression/logic.ts";
import { dueness } from "../schedules.ts";
import { applyEdit, cordons } from "../triggers/edit.ts";
import { evaluateChain, holdingChecks } from "./chain.ts";
import { isMarkedPod } from "./marked-pod.ts";
import { cel, HYPERVISOR } from "./objects.ts";

const HOUR = 3_600_000;
const at = Date.parse;

function contextOf({
  labels = {},
  annotations = {},
  conditions = [],
  fleet = {},
  fact,
  ...rest
} = {}) {
  return {
    node: { name: "a", labels, annotations, conditions },
    profile: "p",
    state: "maintenance-required",
    transitionMs: 0,
    inMaintenance: false,
    nowMs: 0,
    fleet,
    facts: new Map([["it", fact]]),
    ...rest,
  };
}

const run = (type, config, context) => checkOf(type, config).evaluate(contextOf(context));
const outcome = (...args) => {
  const { passed, error } = run(...args);
  return error ? "error" : passed;
};

describe.each([
  ["hasLabel", "labels"],
  ["hasAnnotation", "annotations"],
])("%s", (type, member) => {
  test.each([
    ["{key: k}", { k: "" }, true],
    ["{key: k}", {}, false],
    ["{key: k, value: true}", { k: "true" }, true],
    ["{key: k, value: v}", { k: "w" }, false],
    ["{key: constructor}", {}, false],
  ])("%s on %j is %s", (config, values, want) => {
    expect(outcome(type, config, { [member]: values })).toBe(want);
  });
});

test("condition matches exactly, and is false when absent", () => {
  const conditions = [{ type: "Ready", status: "True" }];
  expect(outcome("condition", '{type: Ready, status: "True"}', { conditions })).toBe(true);
  expect(outcome("condition", '{type: Other, status: "False"}', { conditions })).toBe(false);
  expect(run("condition", "{type: Ready, status: True}", { conditions })).toMatchObject({
    passed: false,
    info: { current: "True", expected: "true" },
  });
});

test("anyLabel looks at the whole fleet", () => {
  const fleet = { labelValues: (key) => new Set(key === "k" ? ["v"] : []) };
  const configs = ["{key: k}", "{key: k, value: v}", "{key: k, value: w}", "{key: j}"];
  expect(configs.map((config) => outcome("anyLabel", config, { fleet }))).toEqual([
    true,
    true,
    false,
    false,
  ]);
});

test("nodeCount passes from the count on", () => {
  expect(outcome("nodeCount", "{count: 3}", { fleet: { size: 3 } })).toBe(true);
  expect(run("nodeCount", "{count: 3}", { fleet: { size: 2 } })).toMatchObject({
    passed: false,
    info: { current: 2, expected: 3 },
  });
});

describe("maxMaintenance", () => {
  const others = [
    {
      labels: { zone: "x", rack: "1" },
      profiles: ["p", "q"],
      transitionMs: (profile) => (profile === "p" ? 0 : 9 * HOUR),
    },
    { labels: { zone: "x", rack: "2" }, profiles: ["q"], transitionMs: () => 8 * HOUR },
    { labels: { zone: "y" }, profiles: ["p"], transitionMs: () => undefined },
  ];
  const context = {
    labels: { zone: "x", rack: "1", blank: "" },
    fleet: { maintained: () => others },
    nowMs: 10 * HOUR,
  };

  test.each([
    ["counts every node", "", 3],
    ["counts the nodes that carry a profile", "profile: p", 2],
    ["counts the node's own group", "groupBy: [zone]", 2],
    ["appends groupLabel", "groupBy: [zone], groupLabel: rack", 1],
    ["ignores keys that the node lacks or has empty", "groupBy: [absent, blank]", 3],
    ["skips a node whose newest transition is that old", "skipAfter: 2h", 2],
    ["keeps one that is just younger", "skipAfter: 2h1s", 3],
    ["fault 12: counts a node with no record of the profile", "skipAfter: 2h, profile: p", 1],
  ])("%s", (_, more, maintained) => {
    expect(run("maxMaintenance", `{max: 3, ${more}}`, context)).toMatchObject({
      passed: maintained < 3,
      info: { maintained, max: 3 },
    });
  });

  test("names its scope as upstream does", () => {
    expect(run("maxMaintenance", "{max: 1, groupBy: [zone, rack]}", context).info.scope).toBe(
      "nodes matching the zone=x,rack=1 label selector",
    );
  });
});

test.each([
  ["is below the highest", "1.9.0", ["1.9.0", "1.10.0"], true],
  ["is the highest", "1.10.0", ["1.9.0", "1.10.0"], false],
  ["is a pre-release of it", "2.0.0-rc.1", ["2.0.0"], true],
  ["is below only bad versions", "1.0.0", ["v2.0.0", "2.0", "02.0.0"], false],
  ["is below the floor", "0.0.9", [], true],
  ["has a v", "v1.0.0", [], "error"],
  ["is missing", undefined, [], "error"],
])("clusterSemver when the node's version %s", (_, own, values, want) => {
  const context = { labels: own ? { v: own } : {}, fleet: { labelValues: () => new Set(values) } };
  expect(outcome("clusterSemver", "{key: v}", context)).toBe(want);
});

test("clusterSemver can keep to the profile", () => {
  const fleet = { labelValues: (_, profile) => new Set([profile === "p" ? "1.1.0" : "2.0.0"]) };
  const max = (config) => run("clusterSemver", config, { labels: { v: "1.0.0" }, fleet }).info;
  expect(max("{key: v, profileScoped: true}")).toEqual({ own: "1.0.0", max: "1.1.0" });
  expect(max("{key: v}").max).toBe("2.0.0");
});

test.each([
  ["lets a node with no marked pod go", "null", { marked: false, waiting: "b" }, true],
  [
    "holds a marked node while an unmarked one waits",
    "null",
    { marked: true, waiting: "b" },
    false,
  ],
  ["lets it go when all that wait are marked", "null", { marked: true }, true],
  [
    "lets it go when enough are operational",
    "{minOperational: 2}",
    { marked: true, waiting: "b" },
    true,
  ],
  ["holds it when too few are", "{minOperational: 3}", { marked: true, waiting: "b" }, false],
  ["is an error in another state", "null", { state: "operational" }, "error"],
])("affinity %s", (_, config, { marked, waiting, ...rest }, want) => {
  const fleet = {
    hasMarkedPod: () => marked,
    waitingWithoutMarkedPod: () => waiting,
    countIn: () => 2,
  };
  expect(outcome("affinity", config, { fleet, ...rest })).toBe(want);
});

test("a marked pod prefers exactly the operational state", () => {
  const pod = (operator, values) => {
    const preference = {
      matchExpressions: [{ key: "cloud.sap/maintenance-state", operator, values }],
    };
    return {
      spec: {
        affinity: {
          nodeAffinity: { preferredDuringSchedulingIgnoredDuringExecution: [{ preference }] },
        },
      },
    };
  };
  const pods = [
    pod("In", ["operational"]),
    pod("NotIn", ["operational"]),
    pod("In", ["operational", "x"]),
    {},
  ];
  expect(pods.map(isMarkedPod)).toEqual([true, false, false, false]);
});

describe("timeWindow", () => {
  const open = (time, more = "") =>
    outcome("timeWindow", `{start: "9:00", end: "17:00", weekdays: [mon, FRIDAY], ${more}}`, {
      nowMs: at(time),
    });

  test.each([
    ["2026-03-27T09:00:00.000Z", false],
    ["2026-03-27T09:00:00.001Z", true],
    ["2026-03-27T16:59:59.999Z", true],
    ["2026-03-27T17:00:00.000Z", false],
    ["2026-03-28T12:00:00.000Z", false],
  ])("at %s is open: %s", (time, want) => expect(open(time)).toBe(want));

  test("is closed on an excluded day", () => {
    expect(open("2026-03-06T12:00Z", "exclude: [mar 06]")).toBe(false);
    expect(open("2026-04-06T12:00Z", "exclude: [mar 06]")).toBe(true);
  });

  test("case 10: follows its zone across a change of the clocks", () => {
    expect(open("2026-03-27T07:30Z", "timeZone: Europe/Berlin")).toBe(false);
    expect(open("2026-03-30T07:30Z", "timeZone: Europe/Berlin")).toBe(true);
  });

  test("takes the weekday and the date from its zone", () => {
    expect(open("2026-03-29T22:00Z", "timeZone: Pacific/Auckland")).toBe(true);
    expect(open("2026-03-29T22:00Z", "timeZone: Pacific/Auckland, exclude: Mar 30")).toBe(false);
  });
});

test("wait passes once its duration is exceeded", () => {
  expect(run("wait", "{duration: 1h}", { nowMs: HOUR / 2 }).info).toEqual({
    remaining_seconds: 1800,
  });
  expect([HOUR, HOUR + 1].map((nowMs) => outcome("wait", "{duration: 1h}", { nowMs }))).toEqual([
    false,
    true,
  ]);
});

describe("waitExclude", () => {
  test.each([
    ["fault 13: Saturday morning", "2026-03-27T10:00Z", "2026-03-28T09:00Z", "UTC", 14],
    ["fault 13: Saturday noon", "2026-03-27T10:00Z", "2026-03-28T12:00Z", "UTC", 14],
    ["after the excluded day", "2026-03-27T10:00Z", "2026-03-29T02:00Z", "UTC", 16],
    ["wholly within it", "2026-03-28T10:00Z", "2026-03-28T12:00Z", "UTC", 0],
    ["over a Sunday of 23 hours", "2026-03-28T10:00Z", "2026-03-29T22:00Z", "Europe/Berlin", 23],
  ])("%s", (_, from, now, zone, hours) => {
    const { info } = run("waitExclude", `{duration: 100h, exclude: [sat], timeZone: ${zone}}`, {
      transitionMs: at(from),
      nowMs: at(now),
    });
    expect(info).toEqual({ remaining_seconds: (100 - hours) * 3600 });
  });

  test("passes for a transition in the year 1", () => {
    const context = { transitionMs: at("0001-01-01T00:00Z"), nowMs: at("2026-01-01T00:00Z") };
    expect(outcome("waitExclude", "{duration: 100h, exclude: [sat]}", context)).toBe(true);
  });
});

test("stagger passes when any Lease has run out", () => {
  const config = "{duration: 1m, leaseName: l, leaseNamespace: n, parallel: 2}";
  const fact = {
    kind: "stagger",
    leases: [
      { name: "l-0", takenUntilMs: 5000 },
      { name: "l-1", takenUntilMs: 2000 },
    ],
  };
  expect(outcome("stagger", config, { fact, nowMs: 2001 })).toBe(true);
  expect(run("stagger", config, { fact, nowMs: 2000 })).toMatchObject({
    passed: false,
    info: { availableInSec: [3, 0] },
    ref: { kind: "Lease", name: "l-1" },
  });
});

describe("cel", () => {
  const on = (object, more) => {
    const fact = { kind: "object", ref: { kind: "Thing", name: "a" }, object };
    return run("cel", `{apiVersion: x.io/v1, kind: Thing, ${more}}`, {
      fact,
      labels: { zone: "x" },
    });
  };

  test("sees the object, the node, the profile and the state", () => {
    const expr = `expr: 'object.zone == node.metadata.labels.zone && profile == "p" && state != ""'`;
    expect([on({ zone: "x" }, expr).passed, on({ zone: "y" }, expr).passed]).toEqual([true, false]);
  });

  test("gives the chosen outcome for an absent object", () => {
    expect(on(undefined, "expr: 'true'")).toEqual(
      expect.objectContaining({ passed: false, reason: "Thing a: it does not exist" }),
    );
    expect(on(undefined, "expr: 'false', ifAbsent: pass").passed).toBe(true);
    expect(on(undefined, "expr: 'true', ifAbsent: error").error).toBe(true);
  });

  test("rests for a minute after running out of time", () => {
    const results = [new CelTimeout("it takes too long"), true];
    const rule = cel("it", HYPERVISOR, "fail", { text: "x", condition: () => results.shift() });
    const fact = { kind: "object", ref: { kind: "Thing", name: "a" }, object: {} };
    const passes = (nowMs) => rule.evaluate(contextOf({ fact, nowMs })).passed;
    expect([0, 59_000, 60_000].map(passes)).toEqual([false, false, true]);
  });

  test("never quotes a Secret", () => {
    const expr = "expr: 'int(object.data) > 0'";
    expect(on({ kind: "Thing", data: "hunter2" }, expr)).toMatchObject({
      error: true,
      reason: expect.stringContaining("hunter2"),
    });
    expect(JSON.stringify(on({ kind: "Secret", data: "hunter2" }, expr))).not.toContain("hunter2");
  });
});

describe("check chains", () => {
  test.each([
    ["t || f && f", true],
    ["(t || f) && f", false],
    ["!f&&!(f||f)", true],
    ["!t || t", true],
    ["!!f", false],
  ])("%s is %s", (text, want) => {
    expect(compileLogic(text).holds((name) => name === "t")).toBe(want);
  });

  test.each([
    ["a &&", "ends where a name should be"],
    ["a b", 'has "b" where an operator should be'],
    ["(a", 'ends where ")" should be'],
    ["a & b", 'cannot hold "&"'],
    ["my-check", 'cannot hold "-"'],
    ["(".repeat(5000), "more than 1000 parts"],
  ])("a bad one is refused (%#)", (text, message) =>
    expect(() => compileLogic(text)).toThrow(message),
  );

  function evaluate(expression) {
    const { profiles } = configOf(`
      intervals: {requeue: 1m}
      instances:
        check:
        - {name: t, type: hasLabel, config: {key: k}}
        - {name: f, type: hasLabel, config: {key: absent}}
        - {name: g, type: hasLabel, config: {key: absent}}
        - {name: broken, type: clusterSemver, config: {key: absent}}
      profiles: [{name: p, operational: {transitions: [{check: "${expression}", next: operational}]}}]`);
    return evaluateChain(
      profiles.get("p").states.operational.transitions[0].check,
      contextOf({ labels: { k: "" } }),
    );
  }

  test("one error fails the chain, with no short circuit", () => {
    expect(evaluate("t || broken")).toMatchObject({
      passed: false,
      error: "broken: label absent not present",
    });
  });

  test.each([
    ["t && f && f", ["f"]],
    ["!t && !f", ["t"]],
    ["(t || f) && g", ["g"]],
    ["f || !(t && !g)", ["f", "t", "g"]],
    ["f && broken", ["broken"]],
    ["t", []],
  ])("%s is held by %j", (expression, names) => {
    expect(holdingChecks(evaluate(expression)).map(({ check }) => check.name)).toEqual(names);
  });
});

describe("tests of a sample", () => {
  test.each([
    ["value<3", true],
    ["value >= 1 && value != 2", false],
    ["value + 1 * 3 == 5", true],
    ["10 - value - 1 == 7", true],
    ["2 ** 3 ** value == 64", true],
    ["-value ** 2 == 4", true],
    ["7 % value == 1 && 7 / value == 3.5", true],
    ["!(value > 1e3) || false", true],
    ["value > 1 ? value < .5 : true", false],
    ["(value << 1 | 1) == 5 && ~value == -3", true],
    ["value > 1 == true", true],
    ["value - 2", false],
  ])("%s for 2 is %s", (text, want) => expect(compileValueTest(text)(2)).toBe(want));

  test.each([
    ["val > 1", "the only name is value"],
    ["0 < value < 1", "join comparisons with &&"],
    ["value = 1", 'cannot hold "="'],
  ])("%s is refused", (text, message) => expect(() => compileValueTest(text)).toThrow(message));
});

describe("schedules", () => {
  const due = (schedule, context) =>
    dueness(notifierOf("slack", "{hook: h, channel: c, message: m}", schedule).schedule, {
      state: "in-maintenance",
      previous: "in-maintenance",
      transitionMs: HOUR,
      ...context,
    }).due;

  test.each([
    ["on a change of state", { previous: "operational", lastSentMs: 0, nowMs: 1 }, true],
    ["not within the hour", { lastSentMs: 0, nowMs: HOUR - 1 }, false],
    ["after the hour", { lastSentMs: 0, nowMs: HOUR }, true],
    ["if never sent", { nowMs: 0 }, true],
    [
      "not while operational",
      { state: "operational", previous: "operational", nowMs: 9 * HOUR },
      false,
    ],
  ])("periodic is due %s", (_, context, want) => {
    expect(due("{type: Periodic, config: {}}", context)).toBe(want);
  });

  test("periodic with no interval is not due in the pass that its own stamp brings", () => {
    const after = (nowMs) =>
      due("{type: periodic, config: {interval: 0}}", { lastSentMs: 0, nowMs });
    expect([after(5), after(1000)]).toEqual([false, true]);
  });

  test.each([
    ["not before the instant", "2026-06-01T06:59:59Z", undefined, false],
    ["on the 1st, if never sent (fault 13)", "2026-06-01T07:00Z", undefined, true],
    [
      "on the 1st, if sent on an earlier 1st (fault 13)",
      "2026-06-01T07:00Z",
      "2026-05-01T07:00Z",
      true,
    ],
    ["once in a day of its zone", "2026-06-01T20:00Z", "2026-05-31T22:00Z", false],
    ["not on another weekday", "2026-06-02T08:00Z", undefined, false],
  ])("scheduled is due %s", (_, now, last, want) => {
    const schedule =
      '{type: scheduled, config: {instant: "09:00", weekdays: [Mon], timeZone: Europe/Berlin}}';
    expect(due(schedule, { nowMs: at(now), lastSentMs: last && at(last) })).toBe(want);
  });

  test("scheduled is due after an instant that the clocks skip", () => {
    const schedule =
      '{type: scheduled, config: {instant: "02:30", weekdays: [Sun], timeZone: Europe/Berlin}}';
    expect(
      ["00:59", "01:00"].map((time) => due(schedule, { nowMs: at(`2026-03-29T${time}Z`) })),
    ).toEqual([false, true]);
  });

  test.each([
    ["not before a minute", "{}", { nowMs: HOUR + 59_999 }, false],
    ["after a minute", "{}", { nowMs: HOUR + 60_000 }, true],
    ["once", "{}", { nowMs: 9 * HOUR, lastSentMs: HOUR + 60_000 }, false],
    ["though the former state sent as it ended", "{}", { nowMs: 9 * HOUR, lastSentMs: HOUR }, true],
    ["once with no delay", "{delay: 0}", { nowMs: HOUR, lastSentMs: HOUR }, false],
  ])("oneshot is due %s", (_, config, context, want) => {
    expect(due(`{type: oneshot, config: ${config}}`, context)).toBe(want);
  });
});

describe("triggers", () => {
  const before = { labels: { k: "v" }, annotations: {}, finalizers: ["x.io/a"] };
  function edited(type, config) {
    const draft = { ...before };
    applyEdit(draft, triggerOf(type, config).action);
    return draft;
  }

  test.each([
    ["alterLabel", "{key: j, value: true}", { labels: { k: "v", j: "true" } }],
    ["alterLabel", "{key: k}", { labels: { k: "" } }],
    ["alterLabel", "{key: k, value: v, remove: true}", { labels: {} }],
    ["alterAnnotation", "{key: k, value: two words}", { annotations: { k: "two words" } }],
    ["alterFinalizer", "{key: x.io/b}", { finalizers: ["x.io/a", "x.io/b"] }],
    ["alterFinalizer", "{key: x.io/a, remove: true}", { finalizers: [] }],
  ])("%s %s", (type, config, change) => {
    expect(edited(type, config)).toEqual({ ...before, ...change });
  });

  test("an edit that changes nothing keeps the same objects", () => {
    expect(edited("alterLabel", "{key: k, value: v}").labels).toBe(before.labels);
    expect(edited("alterAnnotation", "{key: k, remove: true}").annotations).toBe(
      before.annotations,
    );
    expect(edited("alterFinalizer", "{key: x.io/a}").finalizers).toBe(before.finalizers);
  });

  test("cordon and drain take a node out of service", () => {
    const triggers = ["cordon", "uncordon", "drain, forceEviction: true"].map((action) =>
      triggerOf("eviction", `{action: ${action}}`),
    );
    expect(triggers.map((trigger) => cordons([trigger]))).toEqual([true, false, true]);
    expect(triggers[2].action).toEqual({ kind: "drain", force: true });
  });
});
