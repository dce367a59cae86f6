// @peculiar/x509 needs this to be loaded first.
import "reflect-metadata";
import { createPrivateKey, KeyObject, webcrypto, X509Certificate } from "node:crypto";
import { isIP } from "node:net";
import * as x509 from "@peculiar/x509";

/** A certificate and its private key, as PEM. */
export interface KeyPair {
  readonly cert: string;
  readonly key: string;
}

/** Kubernetes reads a user's name from the common name, and its groups from the organizations. */
export interface Subject {
  readonly name: string;
  readonly groups?: readonly string[] | undefined;
  /** The names and addresses under which it may also serve. */
  readonly hosts?: readonly string[] | undefined;
}

/** By default, ten years from now. */
export interface Lifetime {
  readonly nowMs?: number;
  readonly lifetimeMs?: number;
}

// An RSA key would take a good part of a second to make.
const ALGORITHM = { name: "ECDSA", namedCurve: "P-256", hash: "SHA-256" };
const DAY_MS = 86_400_000;
const LIFETIME_MS = 3650 * DAY_MS;

export async function createAuthority(name: string, lifetime: Lifetime = {}): Promise<KeyPair> {
  const keys = await generateKeys();
  const certificate = await x509.X509CertificateGenerator.createSelfSigned({
    ...validity(lifetime),
    name: nameOf({ name }),
    keys,
    signingAlgorithm: ALGORITHM,
    extensions: [
      new x509.BasicConstraintsExtension(true, 0, true),
      new x509.KeyUsagesExtension(x509.KeyUsageFlags.keyCertSign, true),
      await x509.SubjectKeyIdentifierExtension.create(keys.publicKey),
    ],
  });
  return { cert: `${certificate.toString("pem")}\n`, key: pemOf(keys.privateKey) };
}

export async function issueCertificate(
  authority: KeyPair,
  subject: Subject,
  lifetime: Lifetime = {},
): Promise<KeyPair> {
  const issuer = new x509.X509Certificate(authority.cert);
  const der = createPrivateKey(authority.key).export({ type: "pkcs8", format: "der" });
  const keys = await generateKeys();
  const { clientAuth, serverAuth } = x509.ExtendedKeyUsage;
  const hosts = subject.hosts?.map((value): x509.JsonGeneralName => ({
    type: isIP(value) ? "ip" : "dns",
    value,
  }));
  const certificate = await x509.X509CertificateGenerator.create({
    ...validity(lifetime),
    subject: nameOf(subject),
    issuer: issuer.subjectName,
    publicKey: keys.publicKey,
    signingKey: await webcrypto.subtle.importKey("pkcs8", der, ALGORITHM, false, ["sign"]),
    signingAlgorithm: ALGORITHM,
    extensions: [
      new x509.KeyUsagesExtension(x509.KeyUsageFlags.digitalSignature, true),
      new x509.ExtendedKeyUsageExtension(hosts ? [serverAuth, clientAuth] : [clientAuth]),
      await x509.AuthorityKeyIdentifierExtension.create(issuer.publicKey),
      ...(hosts ? [new x509.SubjectAlternativeNameExtension(hosts)] : []),
    ],
  });
  return { cert: `${certificate.toString("pem")}\n`, key: pemOf(keys.privateKey) };
}

/** When the certificate ends. Throws unless the pair can be read and belongs together. */
export function validityOf({ cert, key }: KeyPair): { untilMs: number } {
  const certificate = new X509Certificate(cert);
  if (!certificate.checkPrivateKey(createPrivateKey(key))) {
    throw new Error("the key is not the certificate's");
  }
  return { untilMs: Date.parse(certificate.validTo) };
}

function nameOf({ name, groups = [] }: Subject): x509.Name {
  // As plain strings, the library would read quotes, backslashes and "#" as syntax.
  const organizations = groups.map((group) => ({ O: [{ utf8String: group }] }));
  return new x509.Name([...organizations, { CN: [{ utf8String: name }] }]);
}

function validity({ nowMs = Date.now(), lifetimeMs = LIFETIME_MS }: Lifetime): {
  notBefore: Date;
  notAfter: Date;
} {
  // From yesterday, in case the clock is put back.
  return { notBefore: new Date(nowMs - DAY_MS), notAfter: new Date(nowMs + lifetimeMs) };
}

function generateKeys(): Promise<webcrypto.CryptoKeyPair> {
  return webcrypto.subtle.generateKey(ALGORITHM, true, ["sign", "verify"]);
}

function pemOf(key: webcrypto.CryptoKey): string {
  return KeyObject.from(key).export({ type: "pkcs8", format: "pem" }).toString();
}
