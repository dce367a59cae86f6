// The `config` of each type of plugin.
import {
  choice,
  duration,
  flag,
  integer,
  template,
  texts,
  timeZone,
  weekdays,
} from "./maintenance-values.ts";
import type { Schema } from "../json-schema.ts";
import { type Keys, map, object, text } from "./shapes.ts";

const keyAndValue = { key: text("The key."), value: text("The value. Default: any.") };
const condition = { type: text("The condition's type."), status: text('Such as "True".') };
const lease = { leaseName: text("A Lease's name."), leaseNamespace: text("Its namespace.") };
const target = {
  apiVersion: text("Such as v1 or apps/v1."),
  kind: text("Such as ConfigMap."),
  namespace: template("The object's namespace."),
  name: template("The object's name, by default the node's."),
};
const edit = { key: text("The key."), value: text("The value."), remove: flag("Removes the key.") };

const fields = (shape: (description: string) => Schema, names: string): Keys =>
  Object.fromEntries(names.split(" ").map((name) => [name, shape(`The Hypervisor's ${name}.`)]));

export const CHECKS: Keys = {
  affinity: object("Passes in this node's turn, given where pods prefer to run.", {
    minOperational: integer("Passes regardless once this many nodes are operational."),
  }),
  anyLabel: object("Passes if any node has the label.", keyAndValue, "key"),
  cel: object(
    "Passes if a CEL expression holds for an object.",
    {
      ...target,
      expr: text("Over object, node, profile and state."),
      ifAbsent: choice("The result with no such object. Default: fail.", "fail", "pass", "error"),
    },
    "apiVersion",
    "kind",
    "expr",
  ),
  checkHypervisor: object("Passes if the status of the node's Hypervisor has these values.", {
    ...fields(text, "libVirtVersion hypervisorVersion hypervisorId serviceId internalIp specHash"),
    ...fields(flag, "evicted"),
    ...fields(integer, "numInstances"),
    ...fields(texts, "traits"),
  }),
  clusterSemver: object(
    "Passes if the node's label is a lower version than another node's.",
    { key: text("The label."), profileScoped: flag("Compares only the profile's nodes.") },
    "key",
  ),
  condition: object("Passes if the node has the condition.", condition, "type", "status"),
  hasAnnotation: object("Passes if the node has the annotation.", keyAndValue, "key"),
  hasLabel: object("Passes if the node has the label.", keyAndValue, "key"),
  hypervisorCondition: object("Passes if its Hypervisor has it.", condition, "type", "status"),
  kubernikusCount: object(
    "Passes if the cluster has as many nodes as its Kubernikus pools add up to.",
    {
      cluster: text("The cluster's name in Kubernikus."),
      cloudProviderSecret: object("The Secret that holds cloudprovider.conf.", {
        name: text("Its name."),
        namespace: text("Its namespace."),
      }),
      url: text("Where Kubernikus is. Default: that of the region."),
    },
    "cluster",
  ),
  maxMaintenance: object(
    "Passes while fewer than max nodes are in maintenance.",
    {
      max: integer("The most nodes."),
      profile: text("Counts only nodes with this profile."),
      groupBy: texts("Counts only nodes that share this node's values of these labels."),
      groupLabel: text("One more label for groupBy."),
      skipAfter: duration("Leaves out nodes whose last transition is older."),
    },
    "max",
  ),
  nodeCount: object("Passes with this many nodes.", { count: integer("The fewest.") }, "count"),
  prometheusInstant: object(
    "Passes if expr holds for the query's one sample.",
    { url: text("Prometheus."), query: text("PromQL."), expr: text("Such as value == 0.") },
    "url",
  ),
  stagger: object(
    "Passes if fewer than `parallel` nodes have passed it within `duration`.",
    { duration: duration("The period."), ...lease, parallel: integer("Default: 1.") },
    "duration",
    "leaseName",
    "leaseNamespace",
  ),
  timeWindow: object(
    "Passes between start and end on the listed days.",
    {
      start: text("HH:MM, in quotes."),
      end: text("HH:MM, in quotes."),
      weekdays,
      exclude: texts("Days such as Dec 24."),
      timeZone,
    },
    "start",
    "end",
    "weekdays",
  ),
  wait: object(
    "Passes after a time in the state.",
    { duration: duration("How long.") },
    "duration",
  ),
  waitExclude: object(
    "Passes after a time in the state, not counting some weekdays.",
    { duration: duration("How long."), exclude: weekdays, timeZone },
    "duration",
    "exclude",
  ),
};

export const TRIGGERS: Keys = {
  alterAnnotation: object("Sets or removes an annotation of the node.", edit, "key"),
  alterFinalizer: object(
    "Adds or removes a finalizer of the node.",
    { key: text("The finalizer."), remove: flag("Removes it.") },
    "key",
  ),
  alterHypervisor: object("Sets fields of the spec of the node's Hypervisor.", {
    ...fields(text, "version maintenance maintenanceReason"),
    ...fields(flag, "reboot evacuateOnReboot lifecycleEnabled skipTests highAvailability"),
    ...fields(flag, "createCertManagerCertificate installCertificate"),
    ...fields(texts, "customTraits aggregates allowedProjects"),
  }),
  alterLabel: object("Sets or removes a label of the node.", edit, "key"),
  eviction: object(
    "Cordons, uncordons or drains the node.",
    {
      action: choice("What to do.", "cordon", "uncordon", "drain"),
      forceEviction: flag("Deletes pods that outlast their grace period."),
      deletionTimeout: duration("Has no effect: set paddock.drain.timeout."),
      evictionTimeout: duration("Has no effect: set paddock.drain.timeout."),
    },
    "action",
  ),
  patch: object(
    "Patches an object.",
    {
      ...target,
      subresource: choice("Patches this part of it.", "status", "scale"),
      patchType: choice("Default: merge.", "merge", "strategic", "json"),
      patch: { description: "Every text in it is a Go template." },
    },
    "apiVersion",
    "kind",
    "patch",
  ),
};

const message = template("The text.");
const channel = text("Such as #ops, in quotes.");

export const NOTIFIERS: Keys = {
  mail: object(
    "Sends plain text by SMTP.",
    {
      address: text("The server's host:port."),
      from: text("The sender."),
      to: texts("The recipients."),
      subject: text("One line."),
      message,
      auth: flag("Logs in with PLAIN."),
      identity: text("For the login."),
      user: text("For the login."),
      password: text("For the login."),
    },
    "address",
    "from",
    "to",
    "subject",
    "message",
  ),
  slack: object(
    "Posts to an incoming webhook.",
    { hook: text("The webhook's URL."), channel, message },
    "hook",
    "channel",
    "message",
  ),
  slackThread: object(
    "Replies in a thread.",
    {
      token: text("A bot's token."),
      channel,
      title: template("Starts each thread."),
      message,
      ...lease,
      period: duration("How long one thread is used."),
      apiUrl: text("Default: Slack's."),
    },
    "token",
    "channel",
    "title",
    "message",
    "leaseName",
    "leaseNamespace",
    "period",
  ),
  webhook: object(
    "Posts JSON.",
    {
      url: text("Where to."),
      headers: map("HTTP headers.", text("The header's value.")),
      message,
      body: { description: "Sent in place of the usual body. Every text in it is a Go template." },
    },
    "url",
  ),
};

export const SCHEDULES: Keys = {
  periodic: object("Due at a change of state, and then at intervals.", {
    interval: duration("Default: 1h."),
  }),
  scheduled: object(
    "Due once on each listed day.",
    { instant: text("HH:MM, in quotes."), weekdays, timeZone },
    "instant",
    "weekdays",
  ),
  oneshot: object("Due once in each state.", { delay: duration("Default: 1m.") }),
};
