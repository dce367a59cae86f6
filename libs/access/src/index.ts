export { openAuthority } from "./authority.ts";
