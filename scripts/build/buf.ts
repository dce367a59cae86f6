import { join } from "node:path";
import { ROOT } from "./root.ts";

/** Its plugins are in the same folder. */
export const BUF = join(ROOT, "node_modules/.bin/buf");
