// Configs for tests. They share their instances, so a test shows only its profiles.

const INSTANCES = `
intervals: {requeue: 1m}
instances:
  check:
    - {name: due, type: hasLabel, config: {key: due}}
    - {name: go, type: hasLabel, config: {key: go}}
    - {name: sick, type: condition, config: {type: Sick, status: "True"}}
    - {name: one, type: maxMaintenance, config: {max: 1}}
    - {name: two, type: maxMaintenance, config: {max: 2}}
    - {name: one_recent, type: maxMaintenance, config: {max: 1, skipAfter: 5m}}
    - {name: a_minute, type: wait, config: {duration: 1m}}
    - {name: outdated, type: clusterSemver, config: {key: version}}
    - {name: considerate, type: affinity}
    - {name: quiet, type: prometheusInstant, config: {url: "http://127.0.0.1:1", query: up, expr: value > 0}}
    - {name: turn, type: stagger, config: {duration: 10m, leaseName: turn, leaseNamespace: default}}
    - {name: office, type: timeWindow, config: {start: "14:00", end: "17:00", weekdays: [mon]}}
  trigger:
    - {name: cordon, type: eviction, config: {action: cordon}}
    - {name: uncordon, type: eviction, config: {action: uncordon}}
    - {name: drain, type: eviction, config: {action: drain}}
    - {name: force, type: eviction, config: {action: drain, forceEviction: true}}
    - {name: reboot, type: alterLabel, config: {key: reboot, value: now}}
    - {name: skip, type: alterLabel, config: {key: skipped, value: "true"}}
    - {name: spend, type: alterLabel, config: {key: go, remove: true}}
    - {name: note, type: alterAnnotation, config: {key: note, value: here}}
    - {name: keep, type: alterFinalizer, config: {key: example.com/keep}}
    - {name: evacuate, type: alterHypervisor, config: {maintenance: manual}}
  notify:
    - name: hourly
      type: slack
      config: {hook: "http://127.0.0.1:1", channel: ops, message: hello}
      schedule: {type: periodic, config: {interval: 1h}}
    - name: once
      type: slack
      config: {hook: "http://127.0.0.1:1", channel: ops, message: hello}
      schedule: {type: oneshot, config: {delay: 1m}}
`;

export interface Cycle {
  readonly name?: string;
  /** The check that starts the cycle, and that ends it by failing. */
  readonly when?: string;
  /** The way from `maintenance-required` into `in-maintenance`. */
  readonly check?: string;
  readonly trigger?: string;
  readonly enter?: string;
  readonly notify?: string;
}

/** A profile that drains a node which is `due`, and brings it back once it is not. */
export function cycle(options: Cycle = {}): object {
  const {
    name = "default",
    when = "due",
    check = when,
    trigger,
    enter = "drain",
    notify,
  } = options;
  return {
    name,
    operational: { transitions: [{ check: when, next: "maintenance-required" }] },
    "maintenance-required": { transitions: [{ check, trigger, next: "in-maintenance" }] },
    "in-maintenance": {
      enter: enter || undefined,
      notify,
      transitions: [{ check: `!${when}`, trigger: "uncordon", next: "operational" }],
    },
  };
}

export function configWith(profiles: object | object[], paddock: object = {}): string {
  const rest = `profiles: ${JSON.stringify([profiles].flat())}\npaddock: ${JSON.stringify(paddock)}`;
  return `${INSTANCES}${rest}\n`;
}

export function names(count: number, prefix = "n"): string[] {
  const width = `${count}`.length;
  return Array.from({ length: count }, (_, index) => prefix + `${index + 1}`.padStart(width, "0"));
}
