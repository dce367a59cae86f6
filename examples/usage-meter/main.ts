// Keeps a bill for leases: one line for each that ends, however often this program is restarted.
import { once } from "node:events";
import { appendFileSync, existsSync, readFileSync } from "node:fs";
import { trace } from "@opentelemetry/api";
import { NodeSDK } from "@opentelemetry/sdk-node";
import { connect, pages, subscribe } from "paddock";

interface Entry {
  readonly lease: string;
  readonly owner: string;
  readonly resources: string[];
  readonly seconds: number;
}

const [file = "bill.jsonl"] = process.argv.slice(2);

// Paddock's client and subscriber use whatever OpenTelemetry setup the program has.
const telemetry = new NodeSDK({
  serviceName: "usage-meter",
  autoDetectResources: false,
  metricReaders: [],
  logRecordProcessors: [],
});
telemetry.start();
const tracer = trace.getTracer("usage-meter");
const paddock = connect();

// Delivery is at least once, so the bill itself says what has been seen.
const lines = existsSync(file) ? readFileSync(file, "utf8").split("\n").filter(Boolean) : [];
const billed = new Set(lines.map((line) => (JSON.parse(line) as Entry).lease));

async function bill(id: string): Promise<void> {
  if (billed.has(id)) return;
  const { lease } = await paddock.leasing.getLease({ id });
  if (!lease?.grantTime || !lease.endTime) return;
  const entry: Entry = {
    lease: id,
    owner: lease.owner,
    resources: lease.resources.map(({ name }) => name),
    seconds: (lease.endTime.getTime() - lease.grantTime.getTime()) / 1000,
  };
  appendFileSync(file, `${JSON.stringify(entry)}\n`, { flush: true });
  billed.add(id);
}

const subscription = await subscribe(
  "leasing",
  {
    // NATS remembers under this name how far we have come.
    durable: "usage-meter",
    types: ["lease.released", "lease.expired", "lease.revoked"],
    // Events were trimmed while we were away, but the history has them all.
    async onGap() {
      for await (const { holds } of pages(paddock.leasing.listHolds)) {
        for (const { leaseId } of holds) await bill(leaseId);
      }
    },
  },
  // The handler runs in the trace of whoever ended the lease.
  ({ metadata }) =>
    tracer.startActiveSpan("bill", (span) => bill(metadata.subject).finally(() => span.end())),
);
console.log(`Billing to ${file}`);

await Promise.race([once(process, "SIGINT"), once(process, "SIGTERM")]);
await subscription.close();
await paddock.close();
await telemetry.shutdown();
