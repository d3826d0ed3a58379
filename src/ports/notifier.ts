import type { Notification } from "./plugin.ts";

export type { Notification };

/** One way of reaching a person. A throw is reported once, and stops nothing. */
export type Notifier = (notification: Notification) => void | Promise<void>;
