import { X509Certificate } from "node:crypto";
import type { Socket } from "node:net";
import { type DetailedPeerCertificate, TLSSocket } from "node:tls";
import type { Caller } from "@paddock/api/common";
import { badCredentials, credentialsExpired } from "./refusals.ts";

const peers = new WeakMap<Socket, Peer | undefined>();

/** The holder of the client certificate that a connection began with, if it showed one. */
export function peerOf(socket: Socket | undefined): Peer | undefined {
  if (!(socket instanceof TLSSocket)) return undefined;
  if (!peers.has(socket)) {
    // Empty without a certificate, and null once the connection has closed.
    const leaf = socket.getPeerCertificate(true) as DetailedPeerCertificate | null;
    peers.set(socket, leaf?.raw && new Peer(leaf, socket));
  }
  return peers.get(socket);
}

export class Peer {
  readonly #caller: Caller | undefined;
  /** What the handshake found wrong. */
  readonly #problem: string | undefined;
  readonly #chain: X509Certificate[] = [];
  readonly #expiresAtMs: number;
  #trustedBy: readonly X509Certificate[] | undefined;

  constructor(leaf: DetailedPeerCertificate, { authorized, authorizationError }: TLSSocket) {
    // An attribute that is repeated comes as an array.
    const { CN: name, O: groups = [] } = (leaf.subject ?? {}) as Record<string, string | string[]>;
    this.#caller = name && !Array.isArray(name) ? { name, groups: [groups].flat() } : undefined;
    this.#problem = authorized ? undefined : String(authorizationError);
    this.#expiresAtMs = Date.parse(leaf.valid_to);
    // A root is its own issuer.
    const links = new Set([leaf]);
    for (const { raw, issuerCertificate } of authorized ? links : []) {
      this.#chain.push(new X509Certificate(raw));
      if (issuerCertificate) links.add(issuerCertificate);
    }
  }

  /** A connection can outlast its certificate, or the authority that signed it. */
  identify(authorities: readonly X509Certificate[], nowMs: number): Caller {
    if (this.#problem) throw badCredentials(`the client certificate is refused: ${this.#problem}`);
    if (!this.#caller) throw badCredentials("the client certificate needs one common name");
    if (nowMs > this.#expiresAtMs) throw credentialsExpired();
    if (authorities !== this.#trustedBy && !this.#leadsTo(authorities)) throw credentialsExpired();
    this.#trustedBy = authorities;
    return this.#caller;
  }

  #leadsTo(authorities: readonly X509Certificate[]): boolean {
    for (const [index, certificate] of this.#chain.entries()) {
      if (authorities.some(({ publicKey }) => certificate.verify(publicKey))) return true;
      // Node links the chain by names alone.
      const issuer = this.#chain[index + 1];
      if (!issuer?.ca || !certificate.verify(issuer.publicKey)) return false;
    }
    return false;
  }
}
