export { maintenance } from "./service.ts";
