// The console's HTTP routes with authentication on, in one process with the service behind them.
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import type { IncomingMessage } from "node:http";
import { request, type RequestOptions } from "node:https";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { text } from "node:stream/consumers";
import { openAuthority } from "@paddock/access";
import { createAuthority, issueCertificate } from "@paddock/certificates";
import { consoleService } from "@paddock/console";
import { leasing } from "@paddock/leasing";
import { startServices } from "@paddock/runtime";
import { cleanUp, freePortBase, tempDir } from "@paddock/testing";
import { beforeAll, expect, test } from "vitest";
import { tokenFile, tokenOf } from "./users.ts";

let authority;
let tls;
let origin: string;

function fileWith(content: string): string {
  const path = join(tempDir(), "file");
  writeFileSync(path, content);
  return path;
}

async function serve(flags = {}): Promise<string> {
  const running = await startServices([leasing, consoleService], {
    openAuthority,
    env: {},
    flags: {
      portBase: await freePortBase(),
      dataDir: tempDir(),
      logLevel: "error",
      leasingConfig: fileWith("resources: [{ type: board, state: free, names: [b1, b2, b3, b4] }]"),
      authTokenFile: tokenFile(),
      ...tls,
      ...flags,
    },
  });
  cleanUp(() => running.stop());
  return running.addresses.console!;
}

beforeAll(async () => {
  authority = await createAuthority("test");
  const { cert, key } = await issueCertificate(authority, {
    name: "paddock",
    hosts: ["127.0.0.1"],
  });
  tls = {
    tlsCertFile: fileWith(cert),
    tlsKeyFile: fileWith(key),
    tlsClientCaFile: fileWith(authority.cert),
  };
  origin = await serve();
});

const as = (role: string, headers = {}) => ({
  headers: { authorization: `Bearer ${tokenOf(role)}`, ...headers },
});

async function send(
  path: string,
  options: RequestOptions,
  body?: string,
): Promise<IncomingMessage> {
  const headers = { "content-type": "application/json", ...(options.headers as object) };
  const sent = request(origin + path, { ca: authority.cert, agent: false, ...options, headers });
  const [response] = await once(sent.end(body), "response");
  return response;
}

/** The status, with the last line's `result` or `error`. */
async function post(route: string, body: object | string, options: RequestOptions = {}) {
  const json = typeof body === "string" ? body : JSON.stringify(body);
  const response = await send(`/api/${route}`, { method: "POST", ...options }, json);
  const lines = (await text(response)).trim().split("\n");
  return { status: response.statusCode, ...JSON.parse(lines.at(-1)!) };
}

async function acquire(options: RequestOptions) {
  const wanted = { owner: "job", clauses: [{ type: "board", count: 1 }] };
  return (await post("rpc/leasing.acquireLease", wanted, options)).result.lease;
}

async function follow(role: string) {
  const response = await send("/api/live", { method: "POST", ...as(role) }, "{}");
  cleanUp(() => void response.destroy());
  const lines = createInterface(response)
    .on("error", () => {})
    [Symbol.asyncIterator]();
  return async function nextOf(service: string) {
    for (;;) {
      const { result } = JSON.parse((await lines.next()).value);
      if (result.service === service) return result;
    }
  };
}

test("the page needs no credentials, and its policy allows only its own files", async () => {
  const page = await send("/leases/board", {});
  expect(await text(page)).toContain('src="/assets/main.js"');
  const policy = String(page.headers["content-security-policy"]);
  expect(policy).toMatch(/^default-src 'none'; script-src 'self';/);
  expect(policy).not.toMatch(/unsafe|https?:|\*/);
  const again = await send("/", { headers: { "if-none-match": page.headers.etag } });
  expect(again.resume().statusCode).toBe(304);
  expect((await send("/assets/absent.js", {})).resume().statusCode).toBe(404);
});

test.each(["rpc/leasing.listLeases", "live", "may", "trace"])(
  "%s needs credentials",
  async (route) => {
    expect(await post(route, {})).toMatchObject({
      status: 401,
      error: { reason: "NO_CREDENTIALS" },
    });
    expect(await post(route, {}, as("stranger"))).toMatchObject({
      status: 401,
      error: { reason: "BAD_CREDENTIALS" },
    });
  },
);

test("the session says who the user is, or why a token is of no use", async () => {
  expect((await post("session", {})).result).toEqual({});
  expect((await post("session", {}, as("stranger"))).result).toEqual({
    refusal: expect.any(String),
  });
  expect((await post("session", {}, as("viewer"))).result).toMatchObject({
    caller: { name: "viewer" },
  });
});

test("a call has its user's permissions and no others, as the forecast says", async () => {
  const { id, caller } = await acquire(as("user"));
  expect(caller.name).toBe("user");
  const rpc = "leasing.revokeLease";
  for (const role of ["viewer", "user"]) {
    expect((await post("may", { rpc }, as(role))).result).toBe(false);
    expect((await post(`rpc/${rpc}`, { id }, as(role))).error.code).toBe("PERMISSION_DENIED");
  }
  const read = async () => (await post("rpc/leasing.getLease", { id }, as("viewer"))).result.lease;
  expect(await read()).toMatchObject({ phase: "LEASE_PHASE_HELD" });
  expect((await post("may", { rpc }, as("operator"))).result).toBe(true);
  await post(`rpc/${rpc}`, { id }, as("operator"));
  expect(await read()).toMatchObject({
    phase: "LEASE_PHASE_ENDED",
    revocation: { caller: { name: "operator" } },
  });
  expect((await post("trace", { traceId: "a".repeat(32) }, as("viewer"))).status).toBe(403);
});

test("a user who has only a certificate calls as its subject", async () => {
  const { cert, key } = await issueCertificate(authority, { name: "by-certificate" });
  expect((await acquire({ cert, key })).caller.name).toBe("by-certificate");
});

test("an open console lends no identity to those who use it", async () => {
  const open = await serve({ insecure: "console" });
  const init = { method: "POST", headers: { "content-type": "application/json" }, body: "{}" };
  const answer = await fetch(`${open}/api/rpc/leasing.listLeases`, init);
  expect(await answer.json()).toMatchObject({ error: { reason: "NO_CREDENTIALS" } });
});

test("the live stream has the events that its user may watch", async () => {
  const [viewer, janitor] = [await follow("viewer"), await follow("janitor")];
  expect(await janitor("leasing")).toMatchObject({ kind: "state", state: "denied" });
  expect(await viewer("leasing")).toMatchObject({ kind: "state", state: "live" });
  const { id } = await acquire(as("user"));
  expect(await viewer("leasing")).toMatchObject({
    kind: "event",
    response: { metadata: { subject: id } },
  });
});

test("a page of another site is refused", async () => {
  const foreign = as("operator", { origin: "https://elsewhere.example" });
  const response = await send("/api/rpc/leasing.listLeases", { method: "POST", ...foreign }, "{}");
  expect(response.resume().statusCode).toBe(403);
});

test.each([
  ["rpc/leasing.nonesuch", "{}", {}, "there is no such RPC"],
  ["rpc/leasing.getLease", "[]", {}, "must be a JSON object"],
  ["rpc/leasing.getLease", "{}", { "content-type": "text/plain" }, "must be application/json"],
  ["rpc/quota.listQuotas", "{}", {}, "--quota-server"],
  ["trace", '{"traceId":"latest"}', {}, "32 hex digits"],
])("%s with %s %o is refused: %s", async (route, body, headers, words) => {
  expect((await post(route, body, as("operator", headers))).error.message).toContain(words);
});

test("a trace link must be a web address with a place for the id", async () => {
  await expect(serve({ consoleTraceLink: "https://traces.example/" })).rejects.toThrow("{traceId}");
});
