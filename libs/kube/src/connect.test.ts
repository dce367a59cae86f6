import { mkdirSync, writeFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { createAuthority } from "@paddock/certificates";
import { OperatorError, UsageError } from "@paddock/runtime/errors";
import { readSettings } from "@paddock/runtime/settings";
import { savedText, savedYaml, tempDir } from "@paddock/testing";
import { expect, test } from "vitest";
import { open, writeKubeconfig } from "../test/harness.ts";
import { kubeconfigCluster } from "./config/kubeconfig.ts";
import { connect } from "./connect.ts";
import { honourKubeconfigVariable, kubeSettings } from "./settings.ts";

const server = "https://127.0.0.1:1";
const POD = { KUBERNETES_SERVICE_HOST: "::1", KUBERNETES_SERVICE_PORT: "1" };
const plugin = { apiVersion: "client.authentication.k8s.io/v1", command: "x" };

function file(text: string | Buffer): string {
  const path = join(tempDir(), "config");
  writeFileSync(path, text);
  return path;
}

test("reads neither ~/.kube/config nor KUBECONFIG unasked", async () => {
  const HOME = tempDir();
  mkdirSync(join(HOME, ".kube"));
  writeFileSync(join(HOME, ".kube", "config"), "");
  await expect(connect({ env: { HOME, KUBECONFIG: writeKubeconfig({ server }) } })).rejects.toThrow(
    new UsageError("no cluster to connect to: pass --kubeconfig FILE, or run in a pod"),
  );
});

test.each([
  ["the flag first", "flag", { KUBECONFIG: "k", PADDOCK_KUBECONFIG: "p", ...POD }, "flag"],
  ["then our variable", undefined, { KUBECONFIG: "k", PADDOCK_KUBECONFIG: "p" }, "p"],
  ["then the pod", undefined, { KUBECONFIG: "k", ...POD }, undefined],
  ["then KUBECONFIG", undefined, { KUBECONFIG: "k" }, "k"],
])("serve takes %s", (_rule, kubeconfig, env, want) => {
  const settings = readSettings(kubeSettings, { kubeconfig }, honourKubeconfigVariable(env));
  expect(settings.kubeconfig).toBe(want);
});

test("in a pod, reads the service account, or says what it lacks", async () => {
  const options = { env: POD, serviceAccountDir: tempDir() };
  await expect(connect(options)).rejects.toThrow(OperatorError);
  await expect(connect(options)).rejects.toThrow(/token: no such file.*--kubeconfig FILE/);
  for (const name of ["token", "ca.crt", "namespace"]) {
    writeFileSync(join(options.serviceAccountDir, name), "team\n");
  }
  expect(await open(options)).toMatchObject({ server: "https://[::1]:1", namespace: "team" });
});

test("merges a list of files, where the first to set a name wins", async () => {
  const first = file(`
current-context: mine
contexts: [{name: mine, context: {cluster: c, namespace: team}}, {name: broken}]`);
  const paths = [first, "/no/file", writeKubeconfig({ server }), writeKubeconfig({ server: "x" })];
  const client = await open({ kubeconfig: paths.join(delimiter) });
  expect(client).toMatchObject({ server, namespace: "team" });
});

test.each(
  savedYaml(`
current-context: lab
contexts: [{name: lab, context: {cluster: lab, user: lab, namespace: team}}]
clusters: [{name: lab, cluster: {server: "${server}", insecure-skip-tls-verify: true}}]
users: [{name: lab, user: {token: hush}}]`),
)("reads a kubeconfig %s", async (_, bytes) => {
  const cluster = await kubeconfigCluster(file(bytes), {});
  expect(cluster).toMatchObject({ server: new URL(server), namespace: "team", insecure: true });
  expect(await cluster.credentials()).toMatchObject({ authorization: "Bearer hush" });
});

test("reads the files that a kubeconfig names or holds, however they were saved", async () => {
  const { cert } = await createAuthority("test");
  for (const [form, bytes] of savedText(cert)) {
    for (const ca of [
      { "certificate-authority": file(bytes) },
      { "certificate-authority-data": bytes.toString("base64") },
    ]) {
      const cluster = await kubeconfigCluster(writeKubeconfig({ server, ...ca }), {});
      expect(cluster.ca?.trim(), form).toBe(cert.trim());
    }
  }
  for (const [form, bytes] of savedText("hush\n")) {
    const path = writeKubeconfig({ server }, { tokenFile: file(bytes) });
    const { credentials } = await kubeconfigCluster(path, {});
    expect(await credentials(), form).toMatchObject({ authorization: "Bearer hush" });
  }
});

const withCluster = (fields: object) => () => writeKubeconfig({ server, ...fields });
const withUser = (fields: object) => () => writeKubeconfig({ server }, fields);

test.each([
  ["no such file", () => "/no/file"],
  ["is a folder", tempDir],
  ["has no current-context", () => file("")],
  ["is not a kubeconfig", () => file("kind: Secret")],
  ["is not a kubeconfig", () => file("hunter2")],
  ["config:2: ", () => file("users:\n- token: hunter2: [")],
  ["current-context must be text", () => file("current-context: 2030")],
  [
    "cluster must be text",
    () => file("current-context: x\ncontexts: [{name: x, context: {cluster: 1}}]"),
  ],
  ["with no quotes", withCluster({ "insecure-skip-tls-verify": "true" })],
  ['has no context "x"', () => file("current-context: x")],
  ['context "x": names no cluster', () => file("current-context: x\ncontexts: [{name: x}]")],
  ["server must start with https://", withCluster({ server: "localhost:6443" })],
  ["server must start with https://", withCluster({ server: undefined })],
  ["proxy-url must start with", withCluster({ "proxy-url": "ftp://me:hunter2@127.0.0.1" })],
  ["ca.crt: no such file", withCluster({ "certificate-authority": "ca.crt" })],
  ["authority is not PEM", withCluster({ "certificate-authority-data": "aGk=" })],
  ['user "u": token must be text', withUser({ token: 5 })],
  ["token holds a character", withUser({ token: "hunter2\nmore" })],
  ["token: no such file", withUser({ tokenFile: "token" })],
  ["goes with a key", withUser({ "client-certificate-data": "aGk=" })],
  ["is unusable", withUser({ "client-certificate-data": "aGk=", "client-key-data": "aGk=" })],
  ["exec.command", withUser({ exec: { ...plugin, command: "" } })],
  ["no terminal", withUser({ exec: { ...plugin, interactiveMode: "Always" } })],
  ["use an exec plugin", withUser({ "auth-provider": { name: "gcp" } })],
  ["impersonates nobody", withUser({ "as-groups": ["viewers"] })],
])("refuses a bad kubeconfig in one line: %s", async (problem, make) => {
  const kubeconfig = make();
  const error = await connect({ kubeconfig }).catch((thrown) => thrown);
  expect(error).toBeInstanceOf(UsageError);
  expect(error.message).toContain(kubeconfig);
  expect(error.message).toContain(problem);
  expect(error.message).not.toMatch(/hunter2|\n/);
});
