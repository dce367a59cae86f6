import { digestOf, type GroupPermission } from "@paddock/runtime";
import type { Caller } from "@paddock/runtime/cause";
import type { RoleName } from "../roles.ts";
import { roleAllows } from "../rules.ts";

/** It has a name or a group, and only one with a name has a digest. */
export interface Entry {
  readonly name: string | undefined;
  readonly group: string | undefined;
  readonly digest: string | undefined;
  readonly groups: string[];
  readonly roles: readonly RoleName[];
  /** Where the subject is a tenant. */
  readonly namespaces: readonly string[];
}

/** What a token file says. As in RBAC, a caller has all that its name and its groups are given. */
export class Users {
  readonly #callersByDigest = new Map<string, Caller>();
  readonly #byName = new Map<string | undefined, Entry[]>();
  readonly #byGroup = new Map<string | undefined, Entry[]>();

  constructor(entries: readonly Entry[]) {
    for (const entry of entries) {
      const { name, group, digest, groups } = entry;
      const index = name === undefined ? this.#byGroup : this.#byName;
      index.set(name ?? group, [...(index.get(name ?? group) ?? []), entry]);
      if (name && digest) this.#callersByDigest.set(digest, { name, groups });
    }
  }

  identify(token: string): Caller | undefined {
    return this.#callersByDigest.get(digestOf(token));
  }

  allows({ name, groups }: Caller, permission: GroupPermission): boolean {
    const grants = ({ roles, namespaces }: Entry): boolean =>
      roles.some((role) => roleAllows(role, permission)) ||
      (namespaces.includes(permission.namespace ?? "") && roleAllows("tenant", permission));
    return (
      this.#byName.get(name)?.some(grants) ||
      groups.some((group) => this.#byGroup.get(group)?.some(grants))
    );
  }
}
