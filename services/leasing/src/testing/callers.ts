// A service that authenticates, and those who call it.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import type { LeasingServiceClient } from "@paddock/api/leasing";
import { tempDir } from "@paddock/testing";
import { Metadata } from "nice-grpc";
import type { BoskosClient } from "./boskos-client.ts";
import { LeaseStream, seconds } from "./calls.ts";
import type { TestLeasing } from "./harness.ts";

const USERS = {
  ann: { roles: ["user"], namespaces: ["vision"] },
  bob: { roles: ["user"] },
  eve: { roles: ["viewer"] },
  olga: { roles: ["operator"] },
  jan: { roles: ["janitor"] },
  mx: { roles: ["maintenance-service"] },
  root: { roles: ["admin"] },
};

const tokenOf = (name: string): string => `${name}-has-this-long-token`;

export function tokenFile(): string {
  const path = join(tempDir(), "tokens.yaml");
  const users = Object.entries(USERS).map(([name, user]) => ({
    name,
    token: tokenOf(name),
    ...user,
  }));
  writeFileSync(path, JSON.stringify({ users }));
  return path;
}

type Method = (request: object, options: object) => unknown;
type AcquireRequest = Parameters<LeasingServiceClient["acquireLease"]>[0];

export class TestCaller {
  readonly rpc: LeasingServiceClient;
  readonly boskos: BoskosClient;

  constructor(server: TestLeasing, name: keyof typeof USERS) {
    const metadata = Metadata({ authorization: `Bearer ${tokenOf(name)}` });
    this.boskos = server.boskos.withPassword(tokenOf(name));
    // The server's client is looked up at each call, since a restart replaces it.
    this.rpc = new Proxy(server.rpc, {
      get:
        (_, method: keyof LeasingServiceClient): Method =>
        (request, options) =>
          (server.rpc[method] as Method)(request, { ...options, metadata }),
    });
  }

  ask(type: string, request: AcquireRequest = {}): LeaseStream {
    return new LeaseStream((signal) =>
      this.rpc.acquireLease({ ...request, clauses: [{ type }] }, { signal }),
    );
  }

  /** A request that is granted at once, or fails. */
  acquire(type: string, request: AcquireRequest = {}): LeaseStream["outcome"] {
    return this.ask(type, { waitTimeout: seconds(0), ...request }).outcome;
  }
}

export function callersOf(server: TestLeasing): Record<keyof typeof USERS, TestCaller> {
  const names = Object.keys(USERS) as (keyof typeof USERS)[];
  const callers = names.map((name) => [name, new TestCaller(server, name)]);
  return Object.fromEntries(callers) as Record<keyof typeof USERS, TestCaller>;
}
