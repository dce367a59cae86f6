import { setFlagsFromString } from "node:v8";

/**
 * For a service that caches a cluster and has a memory limit. Left alone, V8 lets the heap grow to
 * several times what is live before it collects. This holds for the whole process.
 */
export function collectGarbageSooner(): void {
  setFlagsFromString("--heap-growing-percent=20");
}
