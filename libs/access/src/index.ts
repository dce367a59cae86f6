export { type PolicyRule, type Role, type RoleName, ROLES } from "./roles.ts";
