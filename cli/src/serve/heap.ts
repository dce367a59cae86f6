import { setFlagsFromString } from "node:v8";

const FLAG = "heap-growing-percent";

/**
 * By default V8 lets a heap grow to four times what is live before it collects. A service's state
 * is nearly all live, so that would triple its memory. Node's own flag, if it is given, wins.
 */
export function keepHeapSmall(): void {
  const isGiven = process.execArgv.some((word) => word.replaceAll("_", "-").includes(FLAG));
  if (!isGiven) setFlagsFromString(`--${FLAG}=10`);
}
