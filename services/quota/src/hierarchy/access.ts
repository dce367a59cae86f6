import type { KubeClient } from "@paddock/kube";
import type { UserInfo } from "../webhook/admission.ts";

const ACCESS_REVIEW = { apiVersion: "authorization.k8s.io/v1", kind: "SubjectAccessReview" };
const SELF_REVIEW = { apiVersion: "authentication.k8s.io/v1", kind: "SelfSubjectReview" };

export interface Action {
  readonly verb: string;
  readonly group: string;
  readonly resource: string;
  readonly namespace: string;
  readonly name?: string;
}

/** The API server grants this group everything before it asks any authorizer. */
export function mayDoAnything({ groups }: UserInfo): boolean {
  return groups.includes("system:masters");
}

/** Asks the API server who the service is, and what a user may do. */
export class Access {
  readonly #cluster: KubeClient;
  #ownName: string | undefined;

  constructor(cluster: KubeClient) {
    this.#cluster = cluster;
  }

  async ownName(signal: AbortSignal): Promise<string> {
    type Review = { status: { userInfo: { username: string } } };
    this.#ownName ??= (
      await this.#cluster.create<Review>(SELF_REVIEW, SELF_REVIEW, { signal })
    ).status.userInfo.username;
    return this.#ownName;
  }

  async mayAny(user: UserInfo, actions: readonly Action[], signal: AbortSignal): Promise<boolean> {
    if (mayDoAnything(user)) return true;
    const { username, uid, groups, extra } = user;
    for (const resourceAttributes of actions) {
      const spec = { user: username, uid, groups, extra, resourceAttributes };
      const { status } = await this.#cluster.create<{ status: { allowed: boolean } }>(
        ACCESS_REVIEW,
        { ...ACCESS_REVIEW, spec },
        { signal },
      );
      if (status.allowed) return true;
    }
    return false;
  }
}
