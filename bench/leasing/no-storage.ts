// The limit for each protocol: a server that decides nothing and stores nothing, but whose answers
// are the size of real ones.
import { createServer } from "node:http";
import { parseArgs } from "node:util";
import { Lease, LeasingServiceDefinition } from "@paddock/api/leasing";
import { createServer as createGrpcServer } from "nice-grpc";

const { values } = parseArgs({ options: { "port-base": { type: "string" } } });
const port = Number(values["port-base"]);

const id = "01941f29-7c00-7000-8000-000000000000";
const now = new Date();
const resource = { type: "bench", name: "bench-000001", state: "busy", owner: "client-1" };
const lease = Lease.fromPartial({
  id,
  phase: "LEASE_PHASE_HELD",
  owner: resource.owner,
  resources: [{ ...resource, leaseId: id, origin: "ORIGIN_CONFIG", updateTime: now, etag: "etag" }],
  fencingToken: now.getTime() * 1000,
  ttl: { seconds: 600 },
  expireTime: now,
  clauses: [{ type: resource.type, count: 1 }],
  state: "free",
  heldState: resource.state,
  source: "LEASE_SOURCE_GRPC",
  caller: { name: "local" },
  createTime: now,
  grantTime: now,
});

const { acquireLease, releaseLease } = LeasingServiceDefinition.methods;
const grpc = createGrpcServer();
grpc.add(
  { ...LeasingServiceDefinition, methods: { acquireLease, releaseLease } },
  {
    async *acquireLease() {
      yield await Promise.resolve({ lease });
    },
    releaseLease: () => Promise.resolve({ lease }),
  },
);
await grpc.listen(`127.0.0.1:${port}`);

const granted = JSON.stringify({ ...resource, lastupdate: now.toISOString(), userdata: {} });
createServer((request, response) => {
  response.end(request.url?.startsWith("/acquire") ? granted : "");
}).listen(port + 1, "127.0.0.1");

createServer((_, response) => {
  const { user, system } = process.cpuUsage();
  response.write(`process_cpu_seconds_total ${(user + system) / 1e6}\n`);
  response.end(`process_resident_memory_bytes ${process.memoryUsage.rss()}\n`);
}).listen(port + 2, "127.0.0.1");
