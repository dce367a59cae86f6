import { connect, type KubeClient, type ObjectType } from "@paddock/kube";
import { kubeSettings } from "@paddock/kube/settings";
import {
  ApiError,
  type AuthorityContext,
  digestOf,
  type GroupPermission,
  messageOf,
  readSettings,
  UsageError,
} from "@paddock/runtime";
import type { Caller } from "@paddock/runtime/cause";
import { Answers } from "./answers.ts";

const TOKEN_REVIEW = { apiVersion: "authentication.k8s.io/v1", kind: "TokenReview" };
const ACCESS_REVIEW = { apiVersion: "authorization.k8s.io/v1", kind: "SubjectAccessReview" };
const TIMEOUT_MS = 5000;
const REPORT_MS = 10_000;

interface TokenStatus {
  readonly authenticated?: boolean;
  readonly audiences?: string[];
  readonly user?: { readonly username?: string; readonly groups?: string[] };
}

/** Asks the API server who holds a token, and what RBAC lets a caller do. */
export class Reviewer {
  readonly #cluster: KubeClient;
  readonly #context: AuthorityContext;
  readonly #callers: Answers<Caller | undefined>;
  readonly #decisions: Answers<boolean>;
  #reportedAtMs = -Infinity;

  /** It has connections of its own, so that a busy reconciler does not hold up every call. */
  static async open(context: AuthorityContext): Promise<Reviewer> {
    const { flags, env } = context;
    const { kubeconfig } = readSettings(kubeSettings, flags, env);
    const cluster = await connect({ kubeconfig, env }).catch((cause: unknown) => {
      throw new UsageError(`--auth-kubernetes: ${messageOf(cause)}`, { cause });
    });
    context.onStop(() => cluster.close());
    return new Reviewer(cluster, context);
  }

  private constructor(cluster: KubeClient, context: AuthorityContext) {
    this.#cluster = cluster;
    this.#context = context;
    this.#callers = new Answers(context.clock);
    this.#decisions = new Answers(context.clock);
  }

  identify(token: string): Promise<Caller | undefined> {
    return this.#callers.get(digestOf(token), async () => {
      const { authAudiences: audiences } = this.#context.settings;
      const status = await this.#review<TokenStatus>(TOKEN_REVIEW, { token, audiences });
      const { username: name, groups = [] } = status?.user ?? {};
      // An authenticator that knows nothing of audiences accepts the token and names none of ours.
      const isForUs =
        audiences.length === 0 || audiences.some((ours) => status?.audiences?.includes(ours));
      return status?.authenticated && isForUs && name ? { name, groups } : undefined;
    });
  }

  allows({ name: user, groups }: Caller, permission: GroupPermission): Promise<boolean> {
    const { group, resource, verb, namespace, name } = permission;
    const key = JSON.stringify([user, groups, group, resource, verb, namespace, name]);
    // A digest, since a long list of groups would otherwise be kept once for each permission.
    return this.#decisions.get(digestOf(key), async () => {
      const status = await this.#review<{ allowed?: boolean }>(ACCESS_REVIEW, {
        user,
        // Kubernetes adds this to everyone it authenticates, but not to those whom we have.
        groups: [...new Set([...groups, "system:authenticated"])],
        resourceAttributes: { group, resource, verb, namespace, name },
      });
      return status?.allowed === true;
    });
  }

  async #review<Status>(type: ObjectType, spec: object): Promise<Status | undefined> {
    try {
      // The signal also covers the wait for a connection, which `timeoutMs` would not.
      const options = { signal: AbortSignal.timeout(TIMEOUT_MS) };
      const body = { ...type, spec };
      return (await this.#cluster.create<{ status?: Status }>(type, body, options)).status;
    } catch (error) {
      this.#report(`cannot create a ${type.kind}, so calls are refused: ${messageOf(error)}`);
      const message = "the Kubernetes API server could not be asked who may do this: try again";
      throw new ApiError("UNAVAILABLE", "AUTH_UNAVAILABLE", message);
    }
  }

  #report(problem: string): void {
    const { clock, log } = this.#context;
    if (Math.abs(clock.now() - this.#reportedAtMs) < REPORT_MS) return;
    this.#reportedAtMs = clock.now();
    log.error(problem);
  }
}
