// For each promise, a mistake that someone could make in the product.

export interface Bug {
  readonly name: string;
  /** The checker's name for the promise. */
  readonly breaks: string;
  /** The kinds of fault that its run deals. Unset: it needs none, and gets the mildest. */
  readonly needs?: RegExp;
  /** It may show only at the last look, so its run is a short one. */
  readonly showsLate?: true;
  readonly file: string;
  /** Text that the file has once, and what takes its place. */
  readonly change: readonly [string, string];
}

export const BUGS: readonly Bug[] = [
  {
    name: "grant-not-recorded",
    breaks: "one holder at a time",
    showsLate: true,
    file: "services/leasing/src/domain/granting.ts",
    change: [
      "return writeResource(tx, resource, { holder,",
      "if (!resource.node) return resource;\n return writeResource(tx, resource, { holder,",
    ],
  },
  {
    name: "token-from-clock",
    breaks: "tokens rise",
    needs: /step a clock/,
    file: "services/leasing/src/domain/granting.ts",
    change: ["token ?? tx.nextNumber()", "token ?? tx.nowMs * 1000 + (tx.nextNumber() % 1000)"],
  },
  {
    name: "answer-despite-failed-commit",
    breaks: "no acknowledged write is lost",
    needs: /fill the disk of SQLite/,
    file: "libs/store/src/store.ts",
    change: ["commits?.failed();", "for (const answer of answers) answer();"],
  },
  {
    name: "read-without-catching-up",
    breaks: "no acknowledged write is lost",
    needs: /link from a service to PostgreSQL/,
    file: "libs/store/src/store.ts",
    change: ["if (!current) await this.#replica.refresh();", ""],
  },
  {
    name: "relay-resumes-from-now",
    breaks: "events are complete and in order",
    needs: /restart NATS/,
    file: "libs/events/src/relay.ts",
    change: ["return lastEvent.sequence;", "return sequence;"],
  },
  {
    name: "wiped-stream-not-refilled",
    breaks: "events are complete and in order",
    needs: /wipe NATS/,
    showsLate: true,
    file: "libs/events/src/relay.ts",
    change: ["clock.now() - settings.eventRetention", "clock.now()"],
  },
  {
    name: "watch-resumes-from-now",
    breaks: "watches have no gap",
    needs: /cut a link from a client to a service/,
    file: "libs/events/src/watch.ts",
    change: ["return start;", "return { epoch, sequence };"],
  },
  {
    name: "drain-without-clearance",
    breaks: "no leased node is drained",
    file: "services/maintenance/src/domain/gates/clearance.ts",
    // Both checks go, since capacity's pin alone would still protect a leased node.
    change: ["return admitted && holdsLease(world, node);", "return true;"],
  },
  {
    name: "shrink-ignores-pins",
    breaks: "no leased node is shrunk away",
    file: "services/capacity/src/domain/needs.ts",
    change: ["if (pin) return", "if (false) return"],
  },
  {
    name: "expiry-ahead-of-time",
    breaks: "only a deadline takes a lease away",
    file: "services/leasing/src/domain/deadlines.ts",
    change: ["nextDeadline(fleet) <= nowMs;", "nextDeadline(fleet) <= nowMs + 15_000;"],
  },
  {
    name: "quota-ignores-usage",
    breaks: "no tree is over quota",
    file: "services/quota/src/domain/judging.ts",
    change: ["held + requested <= hard", "requested <= hard"],
  },
  {
    name: "budget-off-by-one",
    breaks: "no budget is exceeded",
    file: "services/maintenance/src/domain/budgets.ts",
    change: [": unavailable) < limit", ": unavailable) <= limit"],
  },
  {
    name: "outage-called-internal",
    breaks: "nothing fails without cause",
    needs: /cut a link from a service to PostgreSQL/,
    file: "libs/store/src/store.ts",
    change: ['"UNAVAILABLE", "STORE_UNAVAILABLE"', '"INTERNAL", "STORE_UNAVAILABLE"'],
  },
  {
    name: "store-never-recovers",
    breaks: "work goes on between faults",
    needs: /fill the disk of SQLite/,
    file: "libs/store/src/store.ts",
    change: [
      "if (this.#closed) return Promise",
      "if (this.#closed || this.#problem) return Promise",
    ],
  },
  {
    name: "refused-charge-never-taken",
    breaks: "every waiter is served",
    showsLate: true,
    file: "services/leasing/src/domain/charges.ts",
    change: ["{ charged: true, blocker: undefined }", "{ charged: !waiter.blocker }"],
  },
  {
    name: "audit-leaves-orphans",
    breaks: "nothing is left held",
    needs: /(cut|lose).* from a service to a service/,
    showsLate: true,
    file: "libs/links/src/claim-keeper.ts",
    change: ["for (const name of listed) this.#stirred.add(name);", ""],
  },
];
