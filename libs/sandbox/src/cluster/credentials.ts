import { generateKeyPairSync, randomBytes } from "node:crypto";
import { existsSync } from "node:fs";
import { mkdir, readFile, rename, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import type { KeyPair, Subject } from "@paddock/certificates";
import { LOOPBACK } from "../server.ts";

const HOSTS = [LOOPBACK, "localhost"];

// Loaded on use: a restart issues nothing.
const certificates = () => import("@paddock/certificates");

export interface Credentials {
  /** The authority that signed the API server's certificate, as PEM. */
  readonly ca: string;
  readonly adminToken: string;
  issue(this: void, subject: Subject): Promise<KeyPair>;
}

/** Reads `DIR/pki`, which is made whole or not at all, and once, so that kubeconfigs stay good. */
export async function loadCredentials(dir: string): Promise<Credentials> {
  const pki = join(dir, "pki");
  if (!existsSync(pki)) {
    const draft = `${pki}.new`;
    await rm(draft, { recursive: true, force: true });
    await mkdir(draft, { mode: 0o700 });
    for (const [name, text] of Object.entries(await generate())) {
      await writeFile(join(draft, name), text, { mode: 0o600, flush: true });
    }
    await rename(draft, pki);
  }
  const read = (name: string) => readFile(join(pki, name), "utf8");
  const authority = { cert: await read("ca.crt"), key: await read("ca.key") };
  const [adminToken = ""] = (await read("tokens.csv")).split(",");
  return {
    ca: authority.cert,
    adminToken,
    issue: async (subject) => (await certificates()).issueCertificate(authority, subject),
  };
}

async function generate(): Promise<Record<string, string>> {
  const { createAuthority, issueCertificate } = await certificates();
  const ca = await createAuthority("paddock-sandbox");
  const server = await issueCertificate(ca, { name: "kube-apiserver", hosts: HOSTS });
  // An authority of its own, or any user's certificate would open the whole of etcd.
  const etcdCa = await createAuthority("paddock-sandbox-etcd");
  const etcd = await issueCertificate(etcdCa, { name: "etcd", hosts: HOSTS });
  const { privateKey } = generateKeyPairSync("ec", { namedCurve: "P-256" });
  return {
    "ca.crt": ca.cert,
    "ca.key": ca.key,
    "apiserver.crt": server.cert,
    "apiserver.key": server.key,
    "etcd-ca.crt": etcdCa.cert,
    "etcd.crt": etcd.cert,
    "etcd.key": etcd.key,
    "service-accounts.key": privateKey.export({ type: "sec1", format: "pem" }).toString(),
    "tokens.csv": `${randomBytes(32).toString("hex")},admin,admin,system:masters\n`,
  };
}
