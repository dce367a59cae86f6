import { dnsLabelProblem, subdomainProblem } from "@paddock/resources";
import { parseDayOfYear } from "../domain/calendar.ts";
import { affinity, anyLabel, maxMaintenance, nodeCount } from "../domain/checks/fleet.ts";
import { condition, hasKey, type WantedCondition } from "../domain/checks/node.ts";
import { checkHypervisor, hypervisorCondition } from "../domain/checks/objects.ts";
import { kubernikusCount, prometheusInstant } from "../domain/checks/remote.ts";
import { clusterSemver } from "../domain/checks/semver.ts";
import { stagger, timeWindow, wait, waitExclude } from "../domain/checks/time.ts";
import type { Rule } from "../domain/checks/verdict.ts";
import { compileValueTest } from "../domain/expression/arithmetic.ts";
import { LIMITS } from "../domain/limits.ts";
import { readHypervisorFields } from "./hypervisor.ts";
import { readCel } from "./objects.ts";
import type { Instance, PluginReaders } from "./reader.ts";
import type { Setting } from "./setting.ts";
import {
  isHttpUrl,
  NOT_A_URL,
  readExpression,
  readLease,
  readName,
  readTexts,
  readTimeOfDay,
  readUrl,
  readWeekdays,
  readZone,
} from "./values.ts";

export const CHECKS: PluginReaders<Rule> = {
  affinity: (config) =>
    affinity(config.keys(["minOperational"], "warn")("minOperational").integer(0) ?? 0),
  anyLabel: (config) => anyLabel(...readKeyAndValue(config)),
  cel: readCel,
  checkHypervisor: (config, { name }) =>
    checkHypervisor(name, readHypervisorFields(config, "status")),
  clusterSemver(config) {
    const key = config.keys(["key", "profileScoped"], "warn");
    return clusterSemver(key("key").required().text(), key("profileScoped").boolean());
  },
  condition: (config) => condition(readCondition(config)),
  hasAnnotation: (config) => hasKey("annotation", ...readKeyAndValue(config)),
  hasLabel: (config) => hasKey("label", ...readKeyAndValue(config)),
  hypervisorCondition: (config, { name }) => hypervisorCondition(name, readCondition(config)),
  kubernikusCount: readKubernikusCount,
  maxMaintenance: readMaxMaintenance,
  nodeCount: (config) =>
    nodeCount(config.keys(["count"], "warn")("count").required().integer(1) ?? 0),
  prometheusInstant: readPrometheusInstant,
  stagger: readStagger,
  timeWindow: readTimeWindow,
  wait: (config) => wait(readWaitMs(config.keys(["duration"], "warn")("duration"))),
  waitExclude(config, { zone }) {
    const key = config.keys(["duration", "exclude", "timeZone"], "warn");
    const excluded = readWeekdays(key("exclude"));
    if (excluded.size === 7) key("exclude").error("lists every day, so the wait would never end");
    return waitExclude(readWaitMs(key("duration")), excluded, readZone(key("timeZone"), zone));
  },
};

function readKeyAndValue(config: Setting): [key: string, value: string] {
  const key = config.keys(["key", "value"], "warn");
  return [key("key").required().text(), key("value").text()];
}

function readCondition(config: Setting): WantedCondition {
  const key = config.keys(["type", "status"], "warn");
  return { type: key("type").required().text(), status: key("status").required().text() };
}

function readWaitMs(setting: Setting): number {
  return setting.required().durationMs({ bareSeconds: false }) ?? 0;
}

function readMaxMaintenance(config: Setting): Rule {
  const key = config.keys(["max", "profile", "groupBy", "groupLabel", "skipAfter"], "warn");
  // Upstream takes 0 for absent, so a negative number is the only way to admit no node.
  const max = key("max").required().integer(-Infinity);
  if (max === 0) key("max").error("must not be 0");
  const groupBy = [...readTexts(key("groupBy")), key("groupLabel").text()].filter(Boolean);
  return maxMaintenance({
    max: max ?? 0,
    profile: key("profile").text() || undefined,
    groupBy: [...new Set(groupBy)],
    skipAfterMs: key("skipAfter").durationMs(),
  });
}

function readStagger(config: Setting, { name }: Instance): Rule {
  const key = config.keys(["duration", "leaseName", "leaseNamespace", "parallel"], "warn");
  const length = key("parallel").integer(1, LIMITS.parallel) ?? 1;
  const lease = readLease(key, `-${length - 1}`);
  return stagger(name, {
    kind: "stagger",
    namespace: lease.namespace,
    leaseNames: Array.from({ length }, (_, i) => `${lease.name}-${i}`),
    durationMs: key("duration").required().durationMs({ positive: true }) ?? 0,
  });
}

function readTimeWindow(config: Setting, { zone }: Instance): Rule | undefined {
  const key = config.keys(["start", "end", "weekdays", "exclude", "timeZone"], "warn");
  const [startMs, endMs] = [readTimeOfDay(key("start")), readTimeOfDay(key("end"))];
  const excluded = key("exclude")
    .items()
    .map((item) => parseDayOfYear(item.text()) ?? item.error("must be a day such as Dec 24") ?? "");
  const days = {
    weekdays: readWeekdays(key("weekdays")),
    excluded: new Set(excluded),
    zone: readZone(key("timeZone"), zone),
  };
  if (startMs === undefined || endMs === undefined) return undefined;
  if (startMs > endMs)
    return key("end").error("is before start: to span midnight, join two windows with ||");
  if (startMs === endMs) key("end").warn("equals start, so the window never opens");
  return timeWindow({ startMs, endMs, ...days });
}

function readPrometheusInstant(config: Setting, { name }: Instance): Rule {
  const key = config.keys(["url", "query", "expr"], "warn");
  const url = key("url").required().secret();
  const query = key("query").text();
  const text = key("expr").text().trim();
  const address = isHttpUrl(url.reveal()) ? new URL(url.reveal()) : undefined;
  // Upstream loads such a check, and fails only the profiles that reach it.
  if (!address) key("url").warn(`${NOT_A_URL}, so the check will always fail`);
  else if (!query || !text)
    key(query ? "expr" : "query").warn("is missing, so the check will always fail");
  const holds = text ? readExpression(key("expr"), compileValueTest) : undefined;
  const shownUrl = address ? address.origin + address.pathname.replace(/\/$/, "") : "";
  return prometheusInstant(
    name,
    { kind: "prometheus", url, query },
    shownUrl,
    holds && { text, holds },
  );
}

function readKubernikusCount(config: Setting, { name }: Instance): Rule {
  const key = config.keys(["cluster", "cloudProviderSecret", "url"], "warn");
  const part = key("cloudProviderSecret").keys(["name", "namespace"], "warn");
  const given = [part("name"), part("namespace")].filter((one) => one.text() !== "");
  if (given.length === 1)
    key("cloudProviderSecret").warn("is ignored without both name and namespace");
  const secret =
    given.length < 2
      ? undefined
      : {
          name: readName(part("name"), subdomainProblem),
          namespace: readName(part("namespace"), dnsLabelProblem),
        };
  const cluster = key("cluster").required().text();
  return kubernikusCount(name, { kind: "kubernikus", cluster, secret, url: readUrl(key("url")) });
}
