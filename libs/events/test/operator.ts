// What `nsc` would make: an operator, its accounts, and users' credentials files.
import { nkeys } from "nats";

interface Pair {
  getPublicKey(): string;
  getSeed(): Uint8Array;
  sign(data: Uint8Array): Uint8Array;
}

const { createOperator, createAccount, createUser } = nkeys as Record<
  `create${"Operator" | "Account" | "User"}`,
  () => Pair
>;
const UNLIMITED = { subs: -1, data: -1, payload: -1 };

function jwt(issuer: Pair, subject: Pair, type: string, claims: object = {}): string {
  const [iss, sub] = [issuer.getPublicKey(), subject.getPublicKey()];
  const signed = [
    { typ: "JWT", alg: "ed25519-nkey" },
    { iss, sub, iat: 1, name: type, nats: { type, version: 2, ...claims } },
  ]
    .map((part) => Buffer.from(JSON.stringify(part)).toString("base64url"))
    .join(".");
  return `${signed}.${Buffer.from(issuer.sign(Buffer.from(signed))).toString("base64url")}`;
}

/** A config for nats-server, and the credentials file of a user that it lets in. */
export function natsOperator(): { config: string; creds: string } {
  const [operator, system, account, user] = [
    createOperator(),
    createAccount(),
    createAccount(),
    createUser(),
  ];
  const limits = { ...UNLIMITED, conn: -1, disk_storage: -1, streams: -1, consumer: -1 };
  const config = `
    operator: "${jwt(operator, operator, "operator")}"
    system_account: ${system.getPublicKey()}
    resolver: MEMORY
    resolver_preload: {
      ${system.getPublicKey()}: "${jwt(operator, system, "account")}"
      ${account.getPublicKey()}: "${jwt(operator, account, "account", { limits })}"
    }`;
  const block = (name: string, text: string) =>
    `-----BEGIN ${name}-----\n${text}\n------END ${name}------`;
  const creds = [
    block("NATS USER JWT", jwt(account, user, "user", UNLIMITED)),
    block("USER NKEY SEED", Buffer.from(user.getSeed()).toString()),
  ].join("\n\n");
  return { config, creds };
}
