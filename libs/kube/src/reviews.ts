import type { KubeClient } from "./client.ts";
import type { CallOptions, Identity } from "./options.ts";

const ACCESS_REVIEW = { apiVersion: "authorization.k8s.io/v1", kind: "SubjectAccessReview" };

/** Something that a user might do, in the terms of RBAC. */
export interface ResourceAttributes {
  readonly verb: string;
  readonly group: string;
  readonly resource: string;
  readonly subresource?: string | undefined;
  readonly namespace?: string | undefined;
  readonly name?: string | undefined;
}

/** Asks the cluster's authorizers. The client needs `create` on `subjectaccessreviews`. */
export async function isAllowed(
  client: KubeClient,
  identity: Identity,
  resourceAttributes: ResourceAttributes,
  options?: CallOptions,
): Promise<boolean> {
  const review = { ...ACCESS_REVIEW, spec: { ...identity, resourceAttributes } };
  type Answer = { status: { allowed: boolean } };
  return (await client.create<Answer>(ACCESS_REVIEW, review, options)).status.allowed;
}
