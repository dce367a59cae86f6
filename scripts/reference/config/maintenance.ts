import type { Schema } from "../json-schema.ts";
import { CHECKS, NOTIFIERS, SCHEDULES, TRIGGERS } from "./maintenance-plugins.ts";
import { choice, duration, flag, integer, texts } from "./maintenance-values.ts";
import { document, either, type Keys, list, map, object, text } from "./shapes.ts";

const STATES = ["operational", "maintenance-required", "in-maintenance"];

/** A map whose `type` decides the shape of its `config`. */
const typed = (description: string, types: Keys, more: Keys = {}): Schema => ({
  ...object(
    description,
    { type: choice("Which kind.", ...Object.keys(types)), config: {}, ...more },
    "type",
  ),
  allOf: Object.entries(types).map(([type, config]) => ({
    if: { properties: { type: { const: type } }, required: ["type"] },
    // oxlint-disable-next-line unicorn/no-thenable -- JSON Schema's keyword
    then: { properties: { config } },
  })),
});

const name = text("What chains call it.");
const maybe = (schema: Schema): Schema => either(schema, { type: "null" });

const instances = object("The plugins that profiles use.", {
  check: maybe(list("Conditions for transitions.", typed("A check.", CHECKS, { name }))),
  trigger: maybe(list("Actions.", typed("A trigger.", TRIGGERS, { name }))),
  notify: maybe(
    list(
      "Messages.",
      typed("A notifier.", NOTIFIERS, { name, schedule: typed("When it is due.", SCHEDULES) }),
    ),
  ),
});

const transition = object(
  "A way out of the state.",
  {
    check: text("Names of checks with !, && and ||. Quote one that starts with !."),
    trigger: maybe(text("Names of triggers joined by &&, which run before the move.")),
    next: choice("The state to move to.", ...STATES),
  },
  "check",
  "next",
);

const state = object("What happens in this state.", {
  enter: maybe(text("Names of triggers joined by &&, which run after a move into it.")),
  notify: maybe(text("Names of notifiers joined by &&.")),
  transitions: maybe(list("The first whose check passes is taken.", transition)),
});

const profile = object(
  "A state machine for the nodes whose cloud.sap/maintenance-profile label names it.",
  { name: text("Its name."), ...Object.fromEntries(STATES.map((each) => [each, state])) },
  "name",
);

const budget = object(
  "A limit on unavailable nodes. It needs maxUnavailable, maxDomains or both.",
  {
    name: text("Unique: lower-case letters, digits and -."),
    selector: text("The nodes that it covers, as in pool=gpu,zone!=a. Default: all."),
    groupBy: text("A label, each of whose values is a domain."),
    maxUnavailable: either(integer("How many of each domain's nodes: a count or a percentage."), {
      type: "string",
      pattern: "^\\d+%$",
    }),
    maxDomains: integer("How many domains may have unavailable nodes at once."),
  },
  "name",
);

const drain = object("How nodes are drained.", {
  preflight: flag("Tries each eviction as a dry run before taking a slot."),
  timeout: duration("How long a drain may take. Default: 1h."),
  onTimeout: choice("What happens then. Default: fail.", "fail", "hold", "force"),
  coolDown: duration("How long a node waits after its drain failed. Default: 10m."),
  waitForPods: text("A label selector for pods that are left to finish."),
  allowPending: flag("With false, a drain waits until its pods have room. Default: true."),
  revokeAfter: either(duration("How long after its notice a lease is ended. Default: never."), {
    const: "never",
  }),
});

export const maintenanceSchema = document("Paddock's maintenance config", {
  ...object(
    "A maintenance-controller config, with Paddock's own settings under `paddock`.",
    {
      intervals: object(
        "How often nodes are looked at.",
        {
          requeue: duration("The longest time between two looks at a node."),
          notify: duration("Has no effect: notifiers have schedules."),
        },
        "requeue",
      ),
      dashboard: object("The status page.", { labelFilter: texts("The labels that it shows.") }),
      instances,
      profiles: maybe(list("The state machines.", profile)),
      paddock: object("Settings that only Paddock reads.", {
        timeZone: text("An IANA zone. Default: UTC."),
        budgets: list("Every one that covers a node must have room for it.", budget),
        drain,
        profiles: map("Overrides, by profile.", object("For that profile.", { drain })),
      }),
    },
    "intervals",
  ),
  // Other keys are variables, or hold anchors.
  additionalProperties: true,
});
