import { EMPTY_VECTOR, formatAmount, type Vector } from "@paddock/resources";

export type ObstacleReason =
  | "CORDONED"
  | "TAINT"
  | "NODE_SELECTOR"
  | "NODE_AFFINITY"
  | "HOST_PORT"
  | "RESOURCES"
  | "TOPOLOGY_LABEL"
  | "TOPOLOGY_SPREAD"
  | "POD_AFFINITY"
  | "POD_ANTI_AFFINITY"
  | "EXISTING_ANTI_AFFINITY"
  | "INVALID_POD"
  | "COUNT_LIMIT";

/** Why a node cannot take a pod: the first of the scheduler's filters that refuses it. */
export interface Obstacle {
  readonly reason: ObstacleReason;
  /** The taint, label, port or topology key at fault; for RESOURCES, their names, comma-separated. */
  readonly subject: string;
  /** For RESOURCES, how much more the node would need. A pod slot is the resource `pods`. */
  readonly short: Vector;
}

/** How many nodes an obstacle stops. */
export interface Limit {
  readonly reason: ObstacleReason;
  readonly subject: string;
  readonly nodes: number;
}

export function obstacle(reason: ObstacleReason, subject = ""): Obstacle {
  return { reason, subject, short: EMPTY_VECTOR };
}

/** Commonest first. */
export function limitsOf(obstacles: Iterable<Obstacle>): Limit[] {
  const limits: { reason: ObstacleReason; subject: string; nodes: number }[] = [];
  const bySubject = new Map<string, typeof limits>();
  for (const { reason, subject } of obstacles) {
    const alike = bySubject.get(subject) ?? [];
    const limit = alike.find((each) => each.reason === reason);
    if (limit) {
      limit.nodes++;
      continue;
    }
    const first = { reason, subject, nodes: 1 };
    limits.push(first);
    bySubject.set(subject, [...alike, first]);
  }
  return limits.sort((a, b) => b.nodes - a.nodes);
}

/** A phrase for people, such as "short of 500m cpu". The wording may change. */
export function describeObstacle(found: Obstacle | Limit): string {
  const { reason, subject } = found;
  switch (reason) {
    case "CORDONED":
      return "cordoned";
    case "TAINT":
      return `taint ${subject} is not tolerated`;
    case "NODE_SELECTOR":
      return `lacks the label ${subject}`;
    case "NODE_AFFINITY":
      return "does not match the node affinity";
    case "HOST_PORT":
      return `host port ${subject} is in use`;
    case "RESOURCES":
      return `short of ${"short" in found ? describeVector(found.short) : subject}`;
    case "TOPOLOGY_LABEL":
      return `lacks the topology label ${subject}`;
    case "TOPOLOGY_SPREAD":
      return `would exceed the skew over ${subject}`;
    case "POD_AFFINITY":
      return `no pod that it must join shares this ${subject}`;
    case "POD_ANTI_AFFINITY":
      return `a pod that it must avoid shares this ${subject}`;
    case "EXISTING_ANTI_AFFINITY":
      return `a pod that must avoid it shares this ${subject}`;
    case "INVALID_POD":
      return `the pod is invalid: ${subject}`;
    case "COUNT_LIMIT":
      return "has room that was not counted";
  }
}

export function describeVector(vector: Vector): string {
  return Array.from(vector, ([name, milli]) => `${formatAmount(name, milli)} ${name}`).join(", ");
}

export function counted(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? "" : "s"}`;
}
