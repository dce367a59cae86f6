import type { SecureContextOptions, TlsOptions } from "node:tls";
import { ServerCredentials, type ServerInterceptor } from "@grpc/grpc-js";

/** One port's TLS and interceptor. grpc-js's own kinds either demand a certificate or never reload. */
export class PortCredentials extends ServerCredentials {
  readonly #interceptor: ServerInterceptor;

  constructor(interceptor: ServerInterceptor, tls: TlsOptions | undefined) {
    super(tls ?? null);
    this.#interceptor = interceptor;
  }

  /** Open connections keep the pair that they began with. */
  present(context: SecureContextOptions): void {
    this.updateSecureContextOptions(context);
  }

  override _getInterceptors(): ServerInterceptor[] {
    return [this.#interceptor];
  }

  override _equals(other: ServerCredentials): boolean {
    return other === this;
  }
}
