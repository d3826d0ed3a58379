/** What the gate of one sandbox is told. It is on a command line, so it holds no secret. */
export interface GateOrder {
  /** Both sides see it. It holds the sockets. */
  folder: string;
  /** The proxy's port, as it is seen from inside; null where the network is not whilly's business. */
  proxy: number | null;
  /** Otherwise the sandbox has a network of its own, and ports are relayed through the sockets. */
  sharesLoopback: boolean;
  /** The ports of this machine that are reached from inside, and those inside that are reached from this machine. */
  outward: number[];
  inward: number[];
  /** Files with an entry of `sandbox_hosts` on each line, which cannot be seen from inside. */
  allowed: string;
  refused: string;
}
