/** A worker's orders, or its reports for one home. */
export interface Queue {
  worker: string;
  home?: string;
}

/** The way between home and workers. Anything on it may be lost, late or repeated, but a queue keeps its order. */
export interface FleetLine {
  /** Why it is down; null while it is up. */
  readonly fault: string | null;
  /** The server has refused its credentials. */
  readonly isRefused: boolean;
  /** Hears each time that it comes up. */
  onUp(listener: () => void): void;
  /** Resolves once the message is stored. If it throws, the message may be stored or not. */
  send(queue: Queue, id: string, message: object): Promise<void>;
  /** Hands over one message at a time. One whose handler throws, or is cut short, comes again. */
  receive(queue: Queue, handle: (message: unknown) => Promise<void>): void;
  /** Files that are too large for a message. */
  put(worker: string, name: string, file: string): Promise<void>;
  /** False if there is none. */
  get(worker: string, name: string, file: string): Promise<boolean>;
  drop(worker: string, name: string): Promise<void>;
  tell(subject: string, message: object): void;
  /** What the listener returns answers whoever has asked. */
  listen(subject: string, listener: (message: unknown) => unknown): void;
  /** Undefined if nobody answers in time. */
  ask(subject: string, message: object): Promise<unknown>;
  /** Resolves once no handler is running. */
  close(): Promise<void>;
}

const FIRST_ANSWER_MS = 3000;

/** Resolves once the line is up, or has had its time. */
export const firstAnswer = (line: FleetLine): Promise<void> =>
  new Promise((resolve) => {
    const timer = setTimeout(resolve, FIRST_ANSWER_MS);
    line.onUp(() => {
      clearTimeout(timer);
      resolve();
    });
  });
