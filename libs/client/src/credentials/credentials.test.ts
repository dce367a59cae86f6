import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Server, ServerCredentials, status } from "@grpc/grpc-js";
import { QuotaServiceDefinition } from "@paddock/api/quota";
import { testPki } from "@paddock/credentials/testing";
import { cleanUp, ManualClock, tempDir } from "@paddock/testing";
import { expect, test, vi } from "vitest";
import { connect } from "../index.ts";
import { testClient } from "../testing/index.ts";
import { Credentials } from "./credentials.ts";

/** Notes who calls, and refuses every token that starts with `old`. */
async function serve(tls?) {
  const seen = [];
  const streams = [];
  const admit = (call) => {
    const [header = ""] = call.metadata.get("authorization");
    const user = call.getAuthContext()?.sslPeerCertificate?.subject.CN;
    seen.push([header.replace("Bearer ", ""), user].filter(Boolean).join("+") || "nobody");
    return !header.startsWith("Bearer old");
  };
  const refusal = { code: status.UNAUTHENTICATED, details: "refused" };
  const server = new Server();
  const register = ({ name, requestType, responseType }, type, handler) =>
    server.register(
      `/${QuotaServiceDefinition.fullName}/${name}`,
      handler,
      (reply) => Buffer.from(responseType.encode(responseType.create(reply)).finish()),
      (bytes) => requestType.decode(bytes),
      type,
    );
  const { listQuotas, watch } = QuotaServiceDefinition.methods;
  register(listQuotas, "unary", (call, reply) => (admit(call) ? reply(null, {}) : reply(refusal)));
  register(watch, "serverStream", (call) => {
    if (!admit(call)) return call.emit("error", refusal);
    streams.push(call);
    call.write({ cursor: `${call.request.cursor}+` });
  });

  const credentials = tls
    ? ServerCredentials.createSsl(
        tls.caFile ? readFileSync(tls.caFile) : null,
        [{ cert_chain: readFileSync(tls.certFile), private_key: readFileSync(tls.keyFile) }],
        Boolean(tls.caFile),
      )
    : ServerCredentials.createInsecure();
  const port = await new Promise<number>((resolve, reject) =>
    server.bindAsync("127.0.0.1:0", credentials, (error, bound) =>
      error ? reject(error) : resolve(bound),
    ),
  );
  cleanUp(() => server.forceShutdown());
  return { port, seen, revoke: () => streams.pop().emit("error", refusal) };
}

const quotaAt = (port, options) => testClient(port, { env: {}, ...options }).quota;
const OURS = { hosts: ["127.0.0.1"] };

test("an option replaces the variables, and a call's token replaces both", async () => {
  const { port, seen } = await serve();
  const env = { PADDOCK_TOKEN: "variable" };
  await quotaAt(port, { env }).listQuotas();
  await quotaAt(port, { env, token: "" }).listQuotas();
  const quota = quotaAt(port, { env, token: "option" });
  await quota.listQuotas();
  await quota.listQuotas({}, { token: "call" });
  await quota.listQuotas({}, { token: "" });
  await expect(quota.listQuotas({}, { token: "old" })).rejects.toThrow("refused");
  expect(seen).toEqual(["variable", "nobody", "option", "call", "nobody", "old"]);
});

test.for([
  [{ token: "hush hush" }, "the token is not a token"],
  [{ token: "hush", tokenFile: "file" }, "not both"],
  [{ env: { PADDOCK_TOKEN: "hush", PADDOCK_TOKEN_FILE: "file" } }, "not both"],
  [{ env: { PADDOCK_TLS: "maybe" } }, "PADDOCK_TLS"],
  [{ tls: { caFile: "absent.pem" } }, "absent.pem does not exist"],
] as const)("refuses %j at once", ([options, cause]) => {
  const refusal = { reason: "INVALID_CREDENTIALS", message: expect.stringContaining(cause) };
  expect(() => connect({ env: {}, ...options })).toThrow(expect.objectContaining(refusal));
  expect(() => connect({ env: {}, ...options })).not.toThrow("hush");
});

test("a token leaves loopback without TLS only if that is allowed", () => {
  const check = (address, options = {}, presented = {}) =>
    new Credentials({ env: {}, ...options }).checkSafe({ token: "hush", ...presented }, address);
  expect(() => check("paddock.example:1")).toThrow("will not send a token to paddock.example:1");
  expect(() => check("[::1]:1")).not.toThrow();
  expect(() => check("paddock.example:1", {}, { tls: {} })).not.toThrow();
  expect(() => check("paddock.example:1", {}, { token: undefined })).not.toThrow();
  const env = { PADDOCK_ALLOW_PLAINTEXT_TOKEN: "true" };
  expect(() => check("paddock.example:1", { env })).not.toThrow();
});

test("a refused token file is read again at once, and a stream goes on with it", async () => {
  const { port, seen, revoke } = await serve();
  const tokenFile = join(tempDir(), "token");
  writeFileSync(tokenFile, "old");
  const quota = quotaAt(port, { tokenFile, clock: new ManualClock() });
  writeFileSync(tokenFile, "first");
  const stream = quota.watch()[Symbol.asyncIterator]();
  await stream.next();

  writeFileSync(tokenFile, "second");
  revoke();
  expect((await stream.next()).value.cursor).toBe("++");
  revoke();
  await expect(stream.next()).rejects.toMatchObject({ code: "UNAUTHENTICATED" });
  expect(seen).toEqual(["old", "first", "second"]);
});

test("a token function is asked once for many calls, and once more after a refusal", async () => {
  const { port, seen } = await serve();
  const token = vi.fn().mockResolvedValueOnce("old").mockResolvedValue("new");
  const quota = quotaAt(port, { token });
  await Promise.all([quota.listQuotas(), quota.listQuotas()]);
  expect(token).toHaveBeenCalledTimes(2);

  seen.length = 0;
  const hopeless = quotaAt(port, { token: () => `old-${seen.length}` });
  await expect(hopeless.listQuotas()).rejects.toThrow("refused");
  expect(seen).toEqual(["old-0", "old-1"]);
});

test("a token function that fails or hangs does not hang its call", async () => {
  const { port } = await serve();
  const token = vi
    .fn()
    .mockRejectedValueOnce(new Error("no login"))
    .mockReturnValue(new Promise(() => {}));
  const quota = quotaAt(port, { token });
  await expect(quota.listQuotas()).rejects.toMatchObject({
    reason: "TOKEN_UNAVAILABLE",
    message: "cannot get a token: no login",
  });
  const stop = new AbortController();
  const call = quota.listQuotas({}, { signal: stop.signal });
  stop.abort("enough");
  await expect(call).rejects.toBe("enough");
});

test("a client certificate rotates, and never goes with another's token", async () => {
  const { caFile, issue } = await testPki();
  const { port, seen } = await serve({ caFile, ...(await issue("server", OURS)) });
  const clock = new ManualClock();
  const quota = quotaAt(port, { clock, tls: { caFile, ...(await issue("ann")) } });
  await quota.listQuotas();
  await issue("bob", { file: "ann" });
  clock.advance(1000);
  await quota.listQuotas();
  await expect(quota.listQuotas({}, { token: "" })).rejects.toThrow("demands a client certificate");
  expect(seen).toEqual(["ann", "bob"]);
});

test("a handshake that cannot succeed names its cause, and is not retried", async () => {
  const [{ caFile, issue }, stranger] = [await testPki(), await testPki()];
  const plain = await serve();
  const named = await serve(await issue("named", { hosts: ["paddock.example"] }));
  const expired = await serve(await issue("expired", { ...OURS, lifetimeMs: -1000 }));
  const onRetry = vi.fn();
  for (const [{ port }, tls, cause] of [
    [plain, true, "does not speak TLS"],
    [named, false, "speaks only TLS"],
    [named, { caFile }, "is for another name"],
    [named, { caFile: stranger.caFile, serverName: "paddock.example" }, "trusted authority"],
    [expired, { caFile }, "has expired"],
  ] as const) {
    await expect(quotaAt(port, { tls }).listQuotas({}, { onRetry })).rejects.toThrow(cause);
  }
  expect(onRetry).not.toHaveBeenCalled();

  const env = { PADDOCK_CA_FILE: caFile, PADDOCK_TLS_SERVER_NAME: "paddock.example" };
  const server = `127.0.0.1:${plain.port},127.0.0.1:${named.port}`;
  await quotaAt(0, { server, env, token: "hush" }).listQuotas();
  expect([plain.seen, named.seen]).toEqual([[], ["hush"]]);
});
