import { withPaddock } from "../shared/connect.ts";
import { interruptible } from "../shared/interrupt.ts";
import type { OutputOptions, ServerOptions } from "../shared/options.ts";
import { printLease } from "./describe.ts";
import type { RequestOptions } from "./request-options.ts";
import { warnOfStates } from "./states.ts";
import { toRequest, waitForLease } from "./waiting.ts";

export async function acquire(
  type: string | undefined,
  options: RequestOptions & OutputOptions & ServerOptions & { returnState?: string },
): Promise<void> {
  const { returnState } = options;
  const request = { ...toRequest(type, options), returnState };
  warnOfStates({ "--return-state": returnState });
  await interruptible((signal) =>
    withPaddock(options, async (paddock) => {
      const lease = await waitForLease(paddock, request, { signal });
      printLease(options.output, lease.latest);
    }),
  );
}
