import type { GroupPermission } from "@paddock/runtime";
import { type PolicyRule, type RoleName, ROLES } from "./roles.ts";

export function isRoleName(name: string): name is RoleName {
  return Object.hasOwn(ROLES, name);
}

/** Decides as RBAC would for a role that is bound across the cluster. */
export function roleAllows(role: RoleName, permission: GroupPermission): boolean {
  return ROLES[role].rules.some((rule) => ruleAllows(rule, permission));
}

function ruleAllows(rule: PolicyRule, { group, resource, verb, name = "" }: GroupPermission) {
  return (
    covers(rule.apiGroups, group) &&
    covers(rule.resources, resource) &&
    covers(rule.verbs, verb) &&
    (rule.resourceNames?.includes(name) ?? true)
  );
}

function covers(listed: readonly string[], wanted: string): boolean {
  return listed.includes(wanted) || listed.includes("*");
}
