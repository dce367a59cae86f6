import { readdirSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { testPki } from "@paddock/credentials/testing";
import { eventually, freePortBase, runPaddock, startPaddock, tempDir } from "@paddock/testing";
import { beforeAll, expect, test } from "vitest";

const TOKEN = "hush-hush-hush-hush";
let pki, server;

beforeAll(async () => {
  pki = await testPki();
  const { certFile, keyFile } = await pki.issue("paddock", { hosts: ["127.0.0.1"] });
  const port = await freePortBase();
  writeFileSync(join(pki.dir, "fleet.yaml"), "resources: [{ type: board, names: [b1] }]");
  writeFileSync(
    join(pki.dir, "users.yaml"),
    `users: [{ name: ann, token: ${TOKEN}, roles: [user] }, { name: bob, roles: [viewer] }]`,
  );
  const env = {
    PADDOCK_LEASING_CONFIG: "fleet.yaml",
    PADDOCK_AUTH_TOKEN_FILE: "users.yaml",
    PADDOCK_TLS_CERT_FILE: certFile,
    PADDOCK_TLS_KEY_FILE: keyFile,
    PADDOCK_TLS_CLIENT_CA_FILE: pki.caFile,
    PADDOCK_INSECURE: "admin",
  };
  const args = ["serve", "leasing", "--port-base", String(port)];
  const { stderr } = await startPaddock(args, { cwd: pki.dir, env });
  await eventually(async () => {
    expect((await fetch(`http://127.0.0.1:${port + 2}/readyz`)).ok, stderr()).toBe(true);
  });
  server = `127.0.0.1:${port}`;
});

function shell() {
  const env = { XDG_CONFIG_HOME: tempDir() };
  const paddock = (line, ...more) =>
    runPaddock([...line.split(" "), ...more], { env, cwd: pki.dir, input: `${TOKEN}\n` });
  return { paddock, dir: join(env.XDG_CONFIG_HOME, "paddock/contexts") };
}

test("a saved token is private, is never printed, and is used until another source replaces it", async () => {
  const { paddock, dir } = shell();
  const saved = await paddock(
    `context set prod --server ${server} --ca-file ca.pem --token-stdin --use`,
  );
  expect(saved.code, saved.stderr).toBe(0);
  expect(readdirSync(dir)).toEqual(["prod.json"]);
  expect(statSync(join(dir, "prod.json")).mode & 0o777).toBe(0o600);

  const [shown, listed, acquired] = await Promise.all([
    paddock("context get -o json"),
    paddock("context list"),
    paddock("lease acquire board -o name"),
  ]);
  expect(JSON.parse(shown.stdout)).toEqual({
    name: "prod",
    server,
    caFile: pki.caFile,
    hasToken: true,
  });
  expect(listed.stdout).toMatch(/\nprod +yes +127.* saved token\n$/);
  expect(acquired.stdout, acquired.stderr).toMatch(/^[\da-f-]{36}\n$/);

  await paddock("context set prod --token-command", `echo ${TOKEN}`);
  expect(await paddock("lease list -o name")).toEqual({
    code: 0,
    stdout: acquired.stdout,
    stderr: "",
  });
  await paddock("context set prod --token-command", "exit 3");
  expect(await paddock("lease list")).toMatchObject({
    code: 1,
    stderr: "paddock: cannot get a token: the token command exited with code 3\n",
  });
});

test("doctor tells apart plaintext, no credentials and a certificate that is about to end", async () => {
  const { paddock } = shell();
  await pki.issue("bob", { lifetimeMs: 3_600_000 });
  const doctor = async (flags) => {
    const { stdout } = await paddock(`doctor -o json --server ${server}${flags}`);
    return Object.fromEntries(
      JSON.parse(stdout).checks.map(({ check, status }) => [check, status]),
    );
  };
  const [plain, nobody, bob] = await Promise.all([
    doctor(""),
    doctor(" --ca-file ca.pem"),
    doctor(" --ca-file ca.pem --client-cert-file bob.crt --client-key-file bob.key"),
  ]);
  expect(plain).toMatchObject({ tls: "failed" });
  expect(nobody).toMatchObject({ server: "ok", tls: "ok", credentials: "failed" });
  expect(bob).toMatchObject({ credentials: "ok", leasing: "ok", certificate: "warning" });
});
