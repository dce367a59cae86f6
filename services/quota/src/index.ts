export { quota } from "./service.ts";
