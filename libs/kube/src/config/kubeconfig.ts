import { X509Certificate } from "node:crypto";
// The package's index loads every generated API; this module of it imports only node:fs.
import { newClusters, newContexts, newUsers } from "@kubernetes/client-node/dist/config_types.js";
import { messageOf, UsageError } from "@paddock/runtime/errors";
import type { Environment } from "@paddock/runtime/settings";
import { z } from "zod";
import { checked, type CredentialSource } from "../credentials/credentials.ts";
import { execSchema, runPlugin } from "../credentials/exec.ts";
import { readCredential, readPem } from "../credentials/stored.ts";
import { isRecord } from "../objects.ts";
import type { Cluster } from "./cluster.ts";
import { type Entry, findEntry, readKubeconfigs, type Section } from "./kubeconfig-files.ts";

type Endpoint = Pick<Cluster, "server" | "ca" | "insecure" | "tlsServerName" | "proxy">;

// What @kubernetes/client-node passes over or leaves untyped.
const userExtras = z.object({
  tokenFile: z.string().nullish(),
  exec: execSchema.nullish(),
  "auth-provider": z.null("is not supported: use an exec plugin").optional(),
  "as-uid": z.string().nullish(),
  "as-groups": z.array(z.string()).nullish(),
  "as-user-extra": z.record(z.string(), z.array(z.string())).nullish(),
});

/** A context's cluster, by default the current one's. Every refusal is one line, and repeats no credential. */
export async function kubeconfigCluster(
  paths: string,
  env: Environment,
  contextName?: string,
): Promise<Cluster & { readonly context: string }> {
  const files = await readKubeconfigs(paths);
  const need = (section: Section, name: string): Entry =>
    findEntry(files, section, name) ??
    refuse(`${paths}: has no ${section} ${JSON.stringify(name)}`);

  const current =
    contextName ?? files.map(({ content }) => content["current-context"]).find(Boolean);
  if (current === undefined) refuse(`${paths}: has no current-context`);
  if (typeof current !== "string") refuse(`${paths}: current-context must be text: quote it`);
  const context = await within(need("context", current), ({ name, fields }) => {
    if (!fields.cluster) refuse("names no cluster");
    return only(newContexts([{ name, context: fields }]));
  });
  const cluster = need("cluster", context.cluster);
  const endpoint = await within(cluster, readEndpoint);
  const user = context.user
    ? await within(need("user", context.user), (entry) =>
        readUser(entry, describeCluster(cluster, endpoint), env),
      )
    : { credentials: () => Promise.resolve({}) };
  return { ...endpoint, ...user, namespace: context.namespace ?? "default", context: current };
}

async function readEndpoint({ name, fields, locate }: Entry): Promise<Endpoint> {
  const server = urlOf("server", fields.server, ["https", "http"]);
  if (typeof (fields["insecure-skip-tls-verify"] ?? false) !== "boolean") {
    refuse("insecure-skip-tls-verify must be true or false, with no quotes");
  }
  const cluster = only(newClusters([{ name, cluster: fields }]));
  const ca = await readPem(cluster.caData, locate(cluster.caFile));
  if (ca !== undefined && !isCertificate(ca)) refuse("the certificate authority is not PEM");
  if (ca && cluster.skipTLSVerify) {
    refuse("has a certificate authority and also insecure-skip-tls-verify: keep one");
  }
  const { proxyUrl, tlsServerName, skipTLSVerify: insecure } = cluster;
  const proxy = proxyUrl ? urlOf("proxy-url", proxyUrl, ["http", "https", "socks5"]) : undefined;
  return { server, ca, insecure, tlsServerName, proxy };
}

async function readUser(
  { name, fields, locate }: Entry,
  clusterInfo: object,
  env: Environment,
): Promise<Pick<Cluster, "credentials" | "impersonate">> {
  const user = only(newUsers([{ name, user: fields }]));
  const { data: extras, error } = userExtras.safeParse(fields);
  if (error) refuse(error.issues.map((one) => `${one.path.join(".")}: ${one.message}`).join("; "));

  const stored = {
    ...user,
    tokenFile: locate(extras.tokenFile ?? undefined),
    certFile: locate(user.certFile),
    keyFile: locate(user.keyFile),
  };
  const { authorization, cert } = checked(await readCredential(stored));
  let credentials: CredentialSource = () => readCredential(stored);
  // As with kubectl, a credential in the file itself is used in place of the plugin.
  if (extras.exec && !authorization && !cert) {
    const { command } = extras.exec;
    const plugin = {
      ...extras.exec,
      command: (command.includes("/") && locate(command)) || command,
    };
    credentials = (signal) => runPlugin(plugin, clusterInfo, env, signal);
  }

  const { "as-uid": uid, "as-groups": groups, "as-user-extra": extra } = extras;
  if (!user.impersonateUser) {
    if (uid || groups?.length || extra) refuse("impersonates nobody: set `as` too");
    return { credentials };
  }
  const impersonate = {
    user: user.impersonateUser,
    uid: uid ?? undefined,
    groups: groups ?? undefined,
    extra: extra ?? undefined,
  };
  return { credentials, impersonate };
}

/** An ExecCredential's `spec.cluster`. */
function describeCluster({ fields }: Entry, { ca }: Endpoint): object {
  const extensions = Array.isArray(fields.extensions) ? fields.extensions.filter(isRecord) : [];
  return {
    server: fields.server,
    "tls-server-name": fields["tls-server-name"],
    "insecure-skip-tls-verify": fields["insecure-skip-tls-verify"],
    "certificate-authority-data": ca && Buffer.from(ca).toString("base64"),
    "proxy-url": fields["proxy-url"],
    config: extensions.find(({ name }) => name === "client.authentication.k8s.io/exec")?.extension,
  };
}

async function within<T>(entry: Entry, read: (entry: Entry) => T | Promise<T>): Promise<T> {
  try {
    for (const [key, value] of Object.entries(entry.fields)) {
      const isText =
        /^(token|password|username|(as|user|cluster)$|namespace|cert|client-|tls-)/.test(key);
      if (isText && value !== null && typeof value !== "string") refuse(`${key} must be text`);
    }
    return await read(entry);
  } catch (error) {
    return refuse(`${entry.where}: ${messageOf(error)}`);
  }
}

// The error does not repeat the URL, which may hold a password.
function urlOf(key: string, text: unknown, schemes: readonly string[]): URL {
  const url = typeof text === "string" && URL.canParse(text) ? new URL(text) : undefined;
  if (url && schemes.includes(url.protocol.slice(0, -1))) return url;
  return refuse(`${key} must start with ${schemes.map((one) => `${one}://`).join(" or ")}`);
}

function isCertificate(pem: string): boolean {
  try {
    return Boolean(new X509Certificate(pem));
  } catch {
    return false;
  }
}

function only<T>([entry]: T[]): T {
  return entry ?? refuse("is empty");
}

function refuse(problem: string): never {
  throw new UsageError(problem);
}
