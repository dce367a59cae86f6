import { X509Certificate } from "node:crypto";
import { mkdirSync, renameSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { createAuthority, issueCertificate } from "@paddock/certificates";
import { eventually, ManualClock, savedText, tempDir } from "@paddock/testing";
import { Status } from "nice-grpc";
import { beforeAll, describe, expect, test, vi } from "vitest";
import { as, dial, everyone, guarded, send, SITE, WHO, writeFiles } from "../../test/access.ts";
import { all, echo, failure, service, start } from "../../test/harness.ts";
import { ApiError, UsageError } from "../errors.ts";

const refused = (code, reason) => ({ code, extra: [{ reason }] });
const HOSTS = { name: "paddock", hosts: ["localhost", "127.0.0.1"] };

let authority, serving, annsPair;
beforeAll(async () => {
  authority = await createAuthority("test");
  serving = await issueCertificate(authority, HOSTS);
  annsPair = await issueCertificate(authority, { name: "ann", groups: ["a, b", "c"] });
});

const tlsFlags = () =>
  writeFiles({
    tlsCertFile: serving.cert,
    tlsKeyFile: serving.key,
    tlsClientCaFile: authority.cert,
  });

describe("starting", () => {
  const open = { listen: "0.0.0.0" };
  test.each([
    [open, "would open grpc, boskos, admin to anyone on the network: add --auth-kubernetes"],
    [{ ...open, insecure: "boskos,admin" }, /open grpc to .* --insecure boskos,admin,grpc$/],
    [{ listen: "::", plaintext: "grpc,boskos,admin" }, "to anyone on the network"],
    [{ ...open, authKubernetes: true, insecure: "admin" }, /--plaintext grpc,boskos$/],
    [{ insecure: "boskos,http" }, '--insecure: "http" is not a listener: choose from grpc'],
    [{ listen: "0.0.0.0:7400" }, "is not an IP address"],
    [{ tlsCertFile: "a" }, "give --tls-cert-file and --tls-key-file together"],
    [{ tlsClientCaFile: "a", authKubernetes: true }, "--tls-client-ca-file needs TLS"],
    [{ tlsCertFile: "a", tlsKeyFile: "a", tlsClientCaFile: "a" }, "but not what it may do"],
    [{ tlsCertFile: "absent", tlsKeyFile: "absent" }, /--tls-cert-file: cannot read .*ENOENT/],
    [{ authAudiences: "paddock" }, "--auth-audiences needs --auth-kubernetes"],
  ])("refuses %j before any service starts", async (flags, message) => {
    const wire = vi.fn();
    const starting = start([service("leasing", wire)], { flags });
    await expect(starting).rejects.toThrow(message);
    await expect(starting).rejects.toBeInstanceOf(UsageError);
    expect(wire).not.toHaveBeenCalled();
  });

  test.each([
    ["tlsCertFile", () => "", "--tls-cert-file: holds no PEM certificate"],
    ["tlsKeyFile", () => serving.cert, "--tls-key-file: holds no unencrypted PEM private key"],
    ["tlsKeyFile", () => annsPair.key, "--tls-key-file: is not the key of"],
    ["tlsClientCaFile", () => authority.cert + serving.cert.slice(0, 99), "2 is damaged"],
  ])("names what is wrong with %s", async (flag, text, message) => {
    const flags = { ...tlsFlags(), ...writeFiles({ [flag]: text() }) };
    await expect(guarded([], { flags })).rejects.toThrow(message);
  });

  test.each(savedText("").map(([form]) => form))("reads PEM %s", async (form) => {
    const saved = (pem) => new Map(savedText(pem)).get(form);
    const flags = writeFiles({ tlsCertFile: saved(serving.cert), tlsKeyFile: saved(serving.key) });
    const { addresses } = await start([], { flags });
    expect((await send(`${addresses.admin}/healthz`, { ca: authority.cert })).status).toBe(200);
  });

  test("does not ignore an authentication flag that it cannot honour", async () => {
    await expect(start([], { flags: { authKubernetes: true } })).rejects.toThrow("openAuthority");
  });

  test("refuses a listener that it did not foresee, off loopback", async () => {
    const flags = { ...open, insecure: "grpc,admin" };
    await expect(start([SITE], { flags, openAuthority: async () => everyone() })).rejects.toThrow(
      "would open console to anyone",
    );
  });

  test("serves on IPv6, where the machine has it", async ({ skip }) => {
    const running = await start([WHO, SITE], { flags: { listen: "[::1]" } }).catch((error) =>
      error.message.includes("this machine has no address") ? skip() : Promise.reject(error),
    );
    expect(running.addresses.grpc).toMatch(/^\[::1\]:\d+$/);
    expect(await running.client.ask({})).toMatchObject({ name: "local" });
    expect((await send(running.addresses.console)).body).toBe("local");
  });
});

describe("tokens", () => {
  test("a call needs a known token and the RPC's permission, before its request is looked at", async () => {
    const ask = vi.fn(async (_request, { caller, metadata }) => ({
      name: caller.name,
      seesToken: metadata.has("authorization"),
    }));
    const { client, health, admin, keeper } = await guarded([echo({ ask })]);
    keeper.allows = vi.fn(async ({ name }) => name === "ann");
    const refusals = await Promise.all(
      [{}, as("stranger"), as("local"), as("paddock:echo"), as("bob")].map((options) =>
        failure(client.ask({}, options)),
      ),
    );
    expect(refusals).toMatchObject([
      refused(Status.UNAUTHENTICATED, "NO_CREDENTIALS"),
      refused(Status.UNAUTHENTICATED, "BAD_CREDENTIALS"),
      refused(Status.UNAUTHENTICATED, "BAD_CREDENTIALS"),
      refused(Status.UNAUTHENTICATED, "BAD_CREDENTIALS"),
      refused(Status.PERMISSION_DENIED, "PERMISSION_DENIED"),
    ]);
    expect(refusals[4]?.details).toContain("bob may not create leases.echo.paddock.dev");
    expect(ask).not.toHaveBeenCalled();
    expect(await client.ask({}, as("ann"))).toEqual({ name: "ann", seesToken: false });

    expect(await health.check({ service: "" })).toEqual({ status: 1 });
    expect((await admin("/readyz")).status).toBe(200);
    expect((await admin("/metrics")).status).toBe(401);
    const { body } = await admin("/metrics", { headers: { authorization: "Bearer ann" } });
    expect(body).toContain('refused_total{listener="grpc",reason="BAD_CREDENTIALS"} 3');
    expect(body).toContain('refused_total{listener="admin",reason="NO_CREDENTIALS"} 1');
    expect(body).toMatch(/call_duration_seconds_count\{.*"UNAUTHENTICATED"\} 4/);
  });

  test("HTTP takes a bearer's token, or Basic's password", async () => {
    const { addresses } = await guarded([SITE]);
    const basic = `Basic ${btoa("whoever:ann")}`;
    for (const authorization of ["Bearer ann", "bearer  ann", basic]) {
      expect((await send(addresses.console, { headers: { authorization } })).body).toBe("ann");
    }
    for (const authorization of ["", "Bearer", "Token ann", `Basic ${btoa("ann")}`]) {
      expect(await send(addresses.console, { headers: { authorization } })).toMatchObject({
        status: 401,
        headers: { "www-authenticate": expect.stringMatching(/^Basic /) },
      });
    }
  });

  test("an insecure listener beside one that authenticates has anonymous callers", async () => {
    const { client, addresses } = await guarded([WHO, SITE], { flags: { insecure: "grpc" } });
    expect(await client.ask({}, as("ann"))).toMatchObject({ name: "anonymous", manages: false });
    expect((await send(addresses.console)).status).toBe(401);
  });

  test("a service's own token counts only at its process's inner address", async () => {
    let own;
    const caller = service("caller", (runtime) => (own = runtime));
    const flags = { listen: "0.0.0.0", plaintext: "grpc,admin" };
    const { client } = await guarded([WHO, caller], { flags });
    const inner = dial(own.addressOf("echo"));
    expect(await inner.ask({}, as(own.ownToken))).toMatchObject({ name: "paddock:caller" });
    expect(await inner.ask({}, as("ann"))).toMatchObject({ name: "ann" });
    expect((await failure(inner.ask({}))).code).toBe(Status.UNAUTHENTICATED);
    expect((await failure(client.ask({}, as(own.ownToken)))).code).toBe(Status.UNAUTHENTICATED);
  });
});

describe("a stream", () => {
  async function follow() {
    const clock = new ManualClock();
    const endless = echo({
      async *follow(_request, call) {
        yield { manages: await call.may({ resource: "leases", verb: "manage" }) };
        await new Promise((resolve) => call.signal.addEventListener("abort", resolve));
        yield { secret: true };
      },
    });
    const { client, keeper } = await guarded([endless], { clock });
    const stream = client.follow({}, as("ann"))[Symbol.asyncIterator]();
    expect((await stream.next()).value).toEqual({ manages: true });
    const passMinutes = async (minutes) => {
      for (let minute = 0; minute < minutes; minute++) {
        await eventually(() => expect(clock.pendingTimers).toBe(1));
        clock.advance(60_000);
      }
    };
    return { keeper, clock, passMinutes, stream };
  }

  test("ends within a minute of its token", async () => {
    const { keeper, passMinutes, stream } = await follow();
    await passMinutes(10);
    await new Promise(setImmediate);
    keeper.identify = async () => undefined;
    await passMinutes(1);
    expect(await failure(stream.next())).toMatchObject(
      refused(Status.UNAVAILABLE, "CREDENTIALS_EXPIRED"),
    );
  });

  test("ends when a permission that its handler used is withdrawn", async () => {
    const { keeper, passMinutes, stream } = await follow();
    keeper.allows = async (_caller, { verb }) => verb !== "manage";
    await passMinutes(1);
    expect((await failure(stream.next())).details).toContain("ann may not manage leases");
  });

  test("outlasts five minutes of an authority that cannot tell, and no more", async () => {
    const { keeper, passMinutes, stream } = await follow();
    keeper.identify = () => Promise.reject(new ApiError("UNAVAILABLE", "AUTH_UNAVAILABLE", "down"));
    await passMinutes(5);
    expect((await failure(stream.next())).code).toBe(Status.UNAVAILABLE);
  });

  test("is no longer checked once its caller has left", async () => {
    const { clock, stream } = await follow();
    await stream.return?.();
    await eventually(() => expect(clock.pendingTimers).toBe(0));
  });
});

describe("TLS", () => {
  test("a client certificate names its user and groups, beside tokens and probes", async () => {
    const { addresses } = await guarded([WHO, SITE], { flags: tlsFlags() });
    const ca = authority.cert;
    const { grpc, console: site, admin } = addresses;
    const ann = { ca, ...annsPair };
    expect(await dial(grpc, ann).ask({})).toMatchObject({ name: "ann", groups: ["a, b", "c"] });
    expect(await dial(grpc, ann).ask({}, as("bob"))).toMatchObject({ name: "bob" });
    expect(await dial(grpc, { ca }).ask({}, as("bob"))).toMatchObject({ name: "bob" });
    expect(await failure(dial(grpc, { ca }).ask({}))).toMatchObject({
      code: Status.UNAUTHENTICATED,
    });
    await expect(dial(grpc).ask({}, as("ann"))).rejects.toMatchObject({ code: Status.UNAVAILABLE });
    expect((await send(site, ann)).body).toBe("ann");
    expect((await send(site, { ca })).status).toBe(401);
    expect((await send(`${admin}/healthz`, { ca })).status).toBe(200);
  });

  test("refuses a certificate of another authority, one that has ended, and a reserved name", async () => {
    const { addresses } = await guarded([WHO, SITE], { flags: tlsFlags() });
    for (const pair of [
      await issueCertificate(await createAuthority("test"), { name: "ann" }),
      await issueCertificate(authority, { name: "ann" }, { lifetimeMs: -60_000 }),
      await issueCertificate(authority, { name: "paddock" }),
    ]) {
      const tls = { ca: authority.cert, ...pair };
      expect(await failure(dial(addresses.grpc, tls).ask({}))).toMatchObject(
        refused(Status.UNAUTHENTICATED, "BAD_CREDENTIALS"),
      );
      expect((await send(addresses.console, tls)).status).toBe(401);
    }
  });

  test("an open connection does not outlast its certificate", async () => {
    const clock = new ManualClock(Date.now());
    const { addresses } = await guarded([WHO], { flags: tlsFlags(), clock });
    const pair = await issueCertificate(authority, { name: "ann" }, { lifetimeMs: 3_600_000 });
    const client = dial(addresses.grpc, { ca: authority.cert, ...pair });
    await client.ask({});
    clock.advance(3_601_000);
    expect(await failure(client.ask({}))).toMatchObject(
      refused(Status.UNAVAILABLE, "CREDENTIALS_EXPIRED"),
    );
  });

  test("a gateway can call as the holder of a certificate", async () => {
    const gateway = service("gateway", (runtime) => {
      const inner = dial(runtime.addressOf("echo"));
      runtime.listen("console", 3, (request, response) => {
        void runtime
          .tokenFor(request)
          .then((token) => inner.ask({}, as(token)))
          .then(({ name }) => response.end(name));
      });
    });
    const { addresses } = await guarded([WHO, gateway], { flags: tlsFlags() });
    expect((await send(addresses.console, { ca: authority.cert, ...annsPair })).body).toBe("ann");
  });

  test("follows a Secret's symlink swap, and keeps the last good files through a bad one", async () => {
    const dir = tempDir();
    let version = 0;
    const swap = (files) => {
      mkdirSync(join(dir, `${++version}`));
      for (const name in files) writeFileSync(join(dir, `${version}`, name), files[name]);
      symlinkSync(`${version}`, join(dir, "next"));
      renameSync(join(dir, "next"), join(dir, "data"));
    };
    swap({ ...serving, ca: authority.cert });
    const [tlsCertFile, tlsKeyFile, tlsClientCaFile] = ["cert", "key", "ca"].map((name) =>
      join(dir, "data", name),
    );
    const clock = new ManualClock(Date.now());
    const flags = { tlsCertFile, tlsKeyFile, tlsClientCaFile, insecure: "admin" };
    const { addresses, logs, admin } = await guarded([WHO, SITE], { flags, clock });
    const until = (check) => eventually(() => (clock.advance(1000), check()));
    const metrics = async () => (await admin("/metrics")).body;
    const old = dial(addresses.grpc, { ca: authority.cert, ...annsPair });
    await old.ask({});

    const next = await createAuthority("next");
    const nextPair = await issueCertificate(next, HOSTS, { lifetimeMs: 86_400_000 });
    swap({ cert: nextPair.cert, key: serving.key, ca: next.cert });
    await until(async () => expect(await metrics()).toContain('reload_failing{file="tls"} 1'));
    expect(logs.filter(({ level }) => level === "error")).toMatchObject([
      { msg: expect.stringContaining("the last good ones stay: --tls-key-file: is not the key") },
    ]);
    expect((await send(addresses.console, { ca: authority.cert, ...annsPair })).body).toBe("ann");

    swap({ ...nextPair, ca: next.cert + authority.cert });
    await until(async () => expect(await metrics()).toContain('reload_failing{file="tls"} 0'));
    const endsAt = Date.parse(new X509Certificate(nextPair.cert).validTo) / 1000;
    expect(await metrics()).toContain(`expiry_timestamp_seconds{certificate="serving"} ${endsAt}`);
    const bob = { ca: next.cert, ...(await issueCertificate(next, { name: "bob" })) };
    expect(await dial(addresses.grpc, bob).ask({})).toMatchObject({ name: "bob" });
    expect((await send(addresses.console, bob)).body).toBe("bob");
    expect(await all(old.follow({}))).toEqual([{}]);

    swap({ ...nextPair, ca: next.cert });
    expect(await until(() => failure(old.ask({})))).toMatchObject({ code: Status.UNAVAILABLE });
  });
});

describe("on loopback with no authentication", () => {
  const link = { "sec-fetch-mode": "navigate", "sec-fetch-dest": "document" };
  const away = { "sec-fetch-site": "cross-site" };
  const cases = [
    { who: "a program", status: 200, headers: {} },
    { who: "a program that says localhost", status: 200, headers: { host: "LocalHost:1" } },
    { who: "its own page", status: 200, headers: { host: "[::1]:1", origin: "http://[::1]:1" } },
    { who: "a link from elsewhere", status: 200, method: "GET", headers: { ...away, ...link } },
    { who: "a form elsewhere", status: 403, headers: { ...away, ...link } },
    { who: "a script tag elsewhere", status: 403, method: "GET", headers: away },
    { who: "an old browser's page", status: 403, headers: { origin: "http://other.example" } },
    { who: "a sandboxed frame", status: 403, headers: { origin: "null" } },
    { who: "another port's page", status: 403, headers: { "sec-fetch-site": "same-site" } },
    { who: "a rebound name", status: 403, method: "GET", headers: { host: "other.example:1" } },
    { who: "a look-alike name", status: 403, headers: { host: "127.0.0.1.example" } },
  ];

  test.each(cases)("$who gets $status", async ({ status, method = "POST", headers }) => {
    const { addresses } = await start([SITE]);
    expect((await send(addresses.console, { method, headers })).status).toBe(status);
    if (method !== "GET") return;
    expect((await send(`${addresses.admin}/metrics`, { headers })).status).toBe(status);
  });
});

test("a listener that authenticates takes any Host, but no other site's page", async () => {
  const { addresses } = await guarded([SITE]);
  const headers = { host: "paddock.example", authorization: "Bearer ann" };
  expect((await send(addresses.console, { headers })).status).toBe(200);
  const foreign = { ...headers, origin: "https://other.example" };
  expect((await send(addresses.console, { headers: foreign })).status).toBe(403);
});
