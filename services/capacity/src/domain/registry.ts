import { Groups, type Memory, type Table } from "@paddock/store/memory";
import {
  type Claim,
  type Installation,
  isOpen,
  type MachineTypeRow,
  type NodeId,
  type NodeState,
  type PoolRow,
  type PoolState,
  type ReservationRow,
  type Resize,
  type Subject,
} from "./rows.ts";

/** No name holds a control character, so this sorts by the first name and then the second. */
export function pairKey(first: string, second: string): string {
  return `${first}\t${second}`;
}

/** Empty for demand. */
export function nodeOf({ pin, drain }: Subject): string {
  return (pin ?? drain)?.node ?? "";
}

/** What the claim is for, or else the claim itself. */
export function refOfClaim({ owner, name, demand, pin, drain }: Claim): string {
  return (demand ?? pin ?? drain)?.ref || `claim/${owner}/${name}`;
}

const ONLY_ROW = "self";

/** Without a uid, it is any node of that name. */
type NodeName = Pick<NodeId, "name"> & Partial<NodeId>;

/** All that the store holds. */
export class Registry {
  readonly pools: Table<PoolRow>;
  readonly machineTypes: Table<MachineTypeRow>;
  readonly reservations: Table<ReservationRow>;
  readonly claims: Table<Claim>;
  readonly poolStates: Table<PoolState>;
  readonly nodeStates: Table<NodeState>;
  readonly resizes: Table<Resize>;
  readonly #installation: Table<Installation>;
  readonly #resizesByPool = new Groups<Resize>();
  readonly #claimsByNode = new Groups<Claim>();
  #revision = 0;

  constructor(memory: Memory) {
    const changed = (): void => {
      this.#revision++;
    };
    const byName = ({ name }: { name: string }): string => name;
    this.#installation = memory.table<Installation>("installation", () => ONLY_ROW, changed);
    this.pools = memory.table<PoolRow>("pools", byName, changed);
    this.machineTypes = memory.table<MachineTypeRow>("machine_types", byName, changed);
    this.reservations = memory.table("reservations", (row) => pairKey(row.pool, row.name), changed);
    this.claims = memory.table<Claim>(
      "claims",
      ({ owner, name }) => pairKey(owner, name),
      (before, after) => {
        if (before && !before.demand) this.#claimsByNode.delete(nodeOf(before), before);
        if (after && !after.demand) this.#claimsByNode.add(nodeOf(after), after);
        changed();
      },
    );
    this.poolStates = memory.table<PoolState>("pool_states", byName, changed);
    this.nodeStates = memory.table<NodeState>("node_states", byName, changed);
    this.resizes = memory.table<Resize>(
      "resizes",
      ({ id }) => id,
      (before, after) => {
        if (before) this.#resizesByPool.delete(before.pool, before);
        if (after) this.#resizesByPool.add(after.pool, after);
        changed();
      },
    );
  }

  /** Grows with every change, and with every undoing of one. */
  get revision(): number {
    return this.#revision;
  }

  /** Its id is empty until the store has first been opened. */
  get installation(): Installation {
    return this.#installation.get(ONLY_ROW) ?? { id: "" };
  }

  set installation(row: Installation) {
    this.#installation.put(row);
  }

  /** Whether the store is from a backup, and others may still be putting back their claims. */
  get recovering(): boolean {
    return this.installation.recoversFromMs !== undefined;
  }

  /** A pool has at most one that is open, and that is its latest. */
  latestResize(pool: string): Resize | undefined {
    let latest: Resize | undefined;
    for (const resize of this.#resizesByPool.get(pool)) {
      if (!latest || resize.serial > latest.serial) latest = resize;
    }
    return latest;
  }

  openResize(pool: string): Resize | undefined {
    const latest = this.latestResize(pool);
    return latest && isOpen(latest) ? latest : undefined;
  }

  resizesOf(pool: string): ReadonlySet<Resize> {
    return this.#resizesByPool.get(pool);
  }

  /** The names of the nodes that have a pin or a drain, granted or not. */
  claimedNodes(): IterableIterator<string> {
    return this.#claimsByNode.keys();
  }

  /** A pin is on one node, and not on a later one of the same name. */
  pinsOn({ name, uid }: NodeName): Claim[] {
    const claims = [...this.#claimsByNode.get(name)];
    return claims.filter(({ pin }) => pin && (uid ?? pin.nodeUid) === pin.nodeUid);
  }

  exclusivePinOn(node: NodeName): Claim | undefined {
    return this.pinsOn(node).find(({ pin }) => pin?.holder);
  }

  grantedDrainOf(node: string): Claim | undefined {
    return [...this.#claimsByNode.get(node)].find(({ drain, granted }) => drain && granted);
  }
}
