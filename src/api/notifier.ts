import type { Alert } from "../core/alerts.ts";

export interface Notification extends Alert {
  atMs: number;
  /** The repository's root, and the backlog's path from it. */
  repository: string;
  backlog: string | null;
  /** Set once the run has ended. */
  exitCode: number | null;
}

/** One way of reaching a person. A throw is reported once, and stops nothing. */
export type Notifier = (notification: Notification) => Promise<void>;
