import type { Session } from "../../src/protocol.ts";
import { Store } from "../store.ts";
import { useQuery } from "./query.ts";
import type { RpcName } from "./rpc.ts";
import { refusal, result, token } from "./transport.ts";

/** Undefined until the gateway has answered. */
export const session = new Store<Session | undefined>(undefined);
const permitted = new Map<RpcName, Promise<unknown>>();

export async function loadSession(): Promise<void> {
  const answer = (await result("session", {})) as Session;
  if (!answer.caller) token.clear();
  permitted.clear();
  session.set(answer);
}

export function signIn(bearer: string): Promise<void> {
  token.set(bearer);
  return loadSession();
}

export function signOut(): void {
  token.clear();
  session.set({});
}

// A token that has expired, or was withdrawn, leads back to the sign-in screen.
refusal.subscribe(() => {
  if (!session.value?.caller) return;
  session.set({ refusal: token.get() && refusal.value?.message });
  token.clear();
});

/** False once it is known that the user lacks the RPC's permission. The service still decides. */
export function useMay(rpc: RpcName): boolean {
  const { data } = useQuery(async () => {
    const answer = permitted.get(rpc) ?? result("may", { rpc });
    permitted.set(rpc, answer);
    return answer.catch(() => void permitted.delete(rpc));
  }, [rpc]);
  return data !== false;
}
