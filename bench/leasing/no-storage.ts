// The limit for each protocol: a server that decides nothing and stores nothing, but whose answers
// are the size of real ones.
import { createServer } from "node:http";
import { parseArgs, promisify } from "node:util";
import {
  type sendUnaryData,
  Server,
  ServerCredentials,
  type ServerWritableStream,
} from "@grpc/grpc-js";
import { Lease, LeasingServiceDefinition } from "@paddock/api/leasing";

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

// Bare grpc-js, as under Paddock's own middleware.
const { fullName, methods } = LeasingServiceDefinition;
const grpc = new Server();
const encode = (message: { lease: Lease }): Buffer =>
  Buffer.from(methods.acquireLease.responseType.encode(message).finish());
grpc.register(
  `/${fullName}/AcquireLease`,
  (call: ServerWritableStream<unknown, { lease: Lease }>) => {
    call.write({ lease });
    call.end();
  },
  encode,
  (bytes) => methods.acquireLease.requestType.decode(bytes),
  "serverStream",
);
grpc.register(
  `/${fullName}/ReleaseLease`,
  (_: unknown, reply: sendUnaryData<{ lease: Lease }>) => reply(null, { lease }),
  encode,
  (bytes) => methods.releaseLease.requestType.decode(bytes),
  "unary",
);
await promisify(grpc.bindAsync.bind(grpc))(`127.0.0.1:${port}`, ServerCredentials.createInsecure());

const granted = JSON.stringify({ ...resource, lastupdate: now.toISOString(), userdata: {} });
createServer((request, response) => {
  response.end(request.url?.startsWith("/acquire") ? granted : "");
}).listen(port + 1, "127.0.0.1");

createServer((_, response) => {
  const { user, system } = process.cpuUsage();
  response.write(`process_cpu_seconds_total ${(user + system) / 1e6}\n`);
  response.end(`process_resident_memory_bytes ${process.memoryUsage.rss()}\n`);
}).listen(port + 2, "127.0.0.1");
