export { capacity } from "./service.ts";
