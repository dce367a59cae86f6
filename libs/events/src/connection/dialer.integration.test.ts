import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { TLSSocket } from "node:tls";
import { testPki } from "@paddock/credentials/testing";
import { cleanUp, eventually, tempDir, testNats } from "@paddock/testing";
import { expect, test } from "vitest";
import { newLocation, startNewsroom } from "../../test/newsroom.ts";
import { natsOperator } from "../../test/operator.ts";
import { subscribe } from "../subscriber.ts";
import { NatsDialer } from "./dialer.ts";

function fileWith(text) {
  const path = join(tempDir(), "secret");
  writeFileSync(path, text);
  return path;
}

async function follow(options) {
  const [seen, errors] = [[], []];
  const subscription = await subscribe(
    { service: "news", body: { fromJSON: (json) => json } },
    { env: {}, from: "earliest", onError: ({ message }) => errors.push(message), ...options },
    ({ metadata }) => void seen.push(metadata.sequence),
  );
  cleanUp(() => subscription.close());
  return { seen, errors };
}

async function expectDelivery(settings) {
  const room = await startNewsroom(await newLocation(), settings);
  await room.record();
  const { seen } = await follow(settings);
  await eventually(() => expect(seen).toEqual([1]));
}

const refusalOf = (url, settings = {}) =>
  new NatsDialer(url, settings).dial({ reconnect: false }).then(
    (nats) => nats.close(),
    ({ fault, message }) => `${fault}: ${message}`,
  );

test("a credentials file lets the relay and a subscriber in, even saved on Windows", async () => {
  const { config, creds } = natsOperator();
  const { url } = await testNats({ config });
  await expectDelivery({ natsUrl: url, natsCredsFile: fileWith(creds.replaceAll("\n", "\r\n")) });
  expect(await refusalOf(url)).toBe(`credentials: NATS at ${url} needs credentials`);
  const natsCredsFile = fileWith(natsOperator().creds);
  expect(await refusalOf(url, { natsCredsFile })).toContain("refused the credentials");
});

test("the relay and a subscriber wait for a refused token to be replaced, and never show it", async () => {
  const nats = await testNats({ config: 'authorization { token: "hush-right" }' });
  const natsTokenFile = fileWith("hush-right\n");
  const { seen, errors } = await follow({
    env: { NATS_URL: nats.url, PADDOCK_NATS_TOKEN_FILE: natsTokenFile },
  });
  writeFileSync(natsTokenFile, "hush-wrong\n");
  await nats.stop();
  await nats.start();
  const room = await startNewsroom(await newLocation(), { natsUrl: nats.url, natsTokenFile });
  await room.record();
  await eventually(() => expect(room.logs()).toContain("refused the credentials"));
  await eventually(() => expect(errors.join()).toContain("NATS refuses the credentials"));
  expect(await room.metrics()).toMatch(/paddock_events_unpublished\{.*\} 1/);

  writeFileSync(natsTokenFile, "hush-right\n");
  await eventually(() => expect(seen).toEqual([1]));
  expect(room.logs() + errors.join()).not.toContain("hush");
});

test("a login in the URL is used, and left out of errors", async () => {
  const { url } = await testNats({ config: 'authorization { user: ann, password: "hush/1" }' });
  expect(await refusalOf(url.replace("//", "//ann:hush%2F1@"))).toBeUndefined();
  const refusal = await refusalOf(url.replace("//", "//ann:hush@"));
  expect(refusal).toContain(`credentials: NATS at ${url} refused`);
  expect(refusal).not.toContain("hush");
  const insisting = url.replace("nats://", "tls://ann:hush%2F1@");
  expect(await refusalOf(insisting)).toMatch(/^tls: .* does not speak TLS/);
});

test("mutual TLS carries events, and each way to get it wrong is named", async () => {
  const [{ caFile, issue }, stranger] = [await testPki(), await testPki()];
  const [server, client] = [await issue("nats", { hosts: ["127.0.0.1"] }), await issue("relay")];
  const { url } = await testNats({
    config: `tls { cert_file: "${server.certFile}", key_file: "${server.keyFile}", ca_file: "${caFile}", verify: true }`,
  });
  const good = { natsCaFile: caFile, natsCertFile: client.certFile, natsKeyFile: client.keyFile };
  await expectDelivery({ natsUrl: url, ...good });

  expect(await refusalOf(url, { natsCaFile: caFile })).toMatch(/^tls: .*certificate/);
  const { certFile: natsCertFile, keyFile: natsKeyFile } = await stranger.issue("relay");
  const untrusted = { ...good, natsCertFile, natsKeyFile };
  expect(await refusalOf(url, untrusted)).toMatch(/^tls: .*(certificate|unknown ca)/);
  expect(await refusalOf(url, { ...good, natsCaFile: stranger.caFile })).toMatch(/^tls: .*verify/);
  expect(await refusalOf(url.replace("127.0.0.1", "localhost"), good)).toMatch(/^tls: .*altnames/);
});

test("a reset is put down to the client certificate only after a handshake", async () => {
  const { caFile: natsCaFile, issue } = await testPki();
  const { certFile, keyFile } = await issue("nats", { hosts: ["127.0.0.1"] });
  const pair = { cert: readFileSync(certFile), key: readFileSync(keyFile) };
  const speakers = [(socket) => new TLSSocket(socket, { isServer: true, ...pair }), (raw) => raw];
  const server = createServer((socket) => {
    socket.write('INFO {"version":"2.10.0","tls_required":true}\r\n');
    const speaker = speakers
      .shift()(socket)
      .on("error", () => {});
    speaker.once("data", () => socket.resetAndDestroy());
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  cleanUp(() => void server.close());
  const dialer = new NatsDialer(`nats://127.0.0.1:${server.address().port}`, { natsCaFile });
  await expect(dialer.dial({ reconnect: false })).rejects.toMatchObject({
    fault: "tls",
    message: expect.stringContaining("the client certificate is missing or not trusted"),
  });
  await expect(dialer.dial({ reconnect: false })).rejects.toMatchObject({ fault: "unreachable" });
});

test.for([
  ["nats://ann:hush/1@127.0.0.1:1", {}, "is malformed"],
  ["https://hush@127.0.0.1:1", {}, "is malformed"],
  ["nats://hush@127.0.0.1:1", { natsTokenFile: "token" }, "give NATS one of"],
  ["nats://127.0.0.1:1", { natsCredsFile: import.meta.filename }, "does not hold a user's JWT"],
] as const)("refuses %s with %j before it dials", ([url, settings, cause]) => {
  expect(() => new NatsDialer(url, settings)).toThrow(cause);
  expect(() => new NatsDialer(url, settings)).not.toThrow("hush");
});
