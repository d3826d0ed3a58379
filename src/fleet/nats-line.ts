import { createReadStream } from "node:fs";
import { writeFile } from "node:fs/promises";
import { Readable } from "node:stream";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { AckPolicy, type JsMsg, jetstream, jetstreamManager, RetentionPolicy } from "@nats-io/jetstream";
import { type ObjectStore, Objm } from "@nats-io/obj";
import {
  AuthorizationError,
  type ConnectionOptions,
  connect,
  type NatsConnection,
  nanos,
} from "@nats-io/transport-node";
import { assertDefined, attempt } from "../core/errors.ts";
import { oneLine } from "../core/text.ts";
import { PRIVATE_FILE } from "../system/disk.ts";
import { jsonIn } from "../system/json.ts";
import type { FleetLine, Queue } from "./line.ts";

const RETRY_MS = 500;
const ANSWER_MS = 3000;
/** A message whose handler has died comes again after this long. */
const ACK_MS = 3000;
/** A request for the next message is lost with the link, so none lasts long. */
const PULL_MS = 2000;
/** An object that is replaced while it is read just stops coming. */
const STALL_MS = 30_000;
/** A server that reloads, as at each invitation, refuses whoever is logging in just then. So many in a row are meant. */
const REFUSALS = 4;
const KEPT_MS = 30 * 86_400_000;
/** A server takes 1 MB unless it is told otherwise. A longer message goes by the object store. */
const MAX_MESSAGE_BYTES = 700_000;

const storeName = (worker: string): string => `whilly-${worker}`;
const subjectOf = ({ worker, home }: Queue): string => `whilly.queue.${worker}.${home ? `reports.${home}` : "orders"}`;

/** NATS speaks of an undefined error when a tunnel or a proxy takes the call and hangs up. */
const faultIn = (ended: unknown): string =>
  ended instanceof Error && !ended.message.includes("undefined error")
    ? oneLine(ended.message).toLowerCase()
    : "the connection was lost";

/** Each worker has a work queue and an object store in JetStream. Whoever needs them first makes them. */
export class NatsLine implements FleetLine {
  fault: string | null = "it has yet to answer";
  #refusals = 0;
  #connection: NatsConnection | undefined;
  readonly #closing = new AbortController();
  readonly #upListeners: (() => void)[] = [];
  readonly #listeners = new Map<string, (message: unknown) => unknown>();
  readonly #stores = new Map<string, Promise<ObjectStore>>();
  readonly #handling = new Set<Promise<void>>();
  /** Each ends a download. */
  readonly #downloads = new Set<() => void>();

  constructor(private readonly options: ConnectionOptions) {
    void this.#stayUp();
  }

  get isRefused(): boolean {
    return this.#refusals >= REFUSALS;
  }

  onUp(listener: () => void): void {
    this.#upListeners.push(listener);
  }

  async send(queue: Queue, id: string, message: object): Promise<void> {
    const store = await this.#storeOf(queue.worker);
    const json = JSON.stringify(message);
    const stored = Buffer.byteLength(json) > MAX_MESSAGE_BYTES && `message-${id}`;
    try {
      if (stored) await store.putBlob({ name: stored }, Buffer.from(json));
      await jetstream(this.#up).publish(subjectOf(queue), stored ? JSON.stringify(stored) : json, {
        msgID: id,
        timeout: ANSWER_MS,
      });
    } catch (error) {
      // The server may have lost its store.
      this.#stores.delete(queue.worker);
      throw error;
    }
  }

  receive(queue: Queue, handle: (message: unknown) => Promise<void>): void {
    const [stream, name] = [storeName(queue.worker), queue.home ?? "orders"];
    const takeAll = async () => {
      const store = await this.#storeOf(queue.worker);
      const terms = { ack_policy: AckPolicy.Explicit, ack_wait: nanos(ACK_MS), max_ack_pending: 1 };
      const manager = await jetstreamManager(this.#up, { checkAPI: false });
      await manager.consumers.add(stream, { durable_name: name, filter_subject: subjectOf(queue), ...terms });
      const consumer = await jetstream(this.#up).consumers.get(stream, name);
      while (!this.#isClosed) {
        const message = await consumer.next({ expires: PULL_MS });
        if (!message || this.#isClosed) continue;
        const handling = this.#take(message, store, handle).finally(() => this.#handling.delete(handling));
        this.#handling.add(handling);
        await handling;
      }
    };
    void (async () => {
      while (!this.#isClosed)
        await takeAll().catch(() => {
          this.#stores.delete(queue.worker);
          return this.#rest();
        });
    })();
  }

  async #take(message: JsMsg, store: ObjectStore, handle: (message: unknown) => Promise<void>): Promise<void> {
    const timer = setInterval(() => attempt(() => message.working()), ACK_MS / 3);
    try {
      const body = jsonIn(message.string());
      await handle(typeof body === "string" ? jsonIn((await this.#download(store, body, text)) ?? "") : body);
      message.ack();
      if (typeof body === "string") await store.delete(body);
    } finally {
      clearInterval(timer);
    }
  }

  async put(worker: string, name: string, file: string): Promise<void> {
    await (await this.#storeOf(worker)).put({ name }, Readable.toWeb(createReadStream(file)) as never);
  }

  async get(worker: string, name: string, file: string): Promise<boolean> {
    const write = (chunks: AsyncIterable<Buffer>) => writeFile(file, chunks, { mode: PRIVATE_FILE });
    return (await this.#download(await this.#storeOf(worker), name, write)) !== null;
  }

  /** Null if there is no such object. NATS would leave the reader of one that stops coming to wait for ever. */
  async #download<T>(
    store: ObjectStore,
    name: string,
    read: (chunks: AsyncIterable<Buffer>) => Promise<T>,
  ): Promise<T | null> {
    const found = await store.get(name);
    if (!found) return null;
    // Its data fails with the same error.
    found.error.catch(() => {});
    const source = Readable.fromWeb(found.data as never);
    const giveUp = () => source.destroy(new Error(`${name} stopped coming`));
    const timer = setTimeout(giveUp, this.#isClosed ? 0 : STALL_MS);
    async function* chunks() {
      for await (const chunk of source) {
        timer.refresh();
        yield chunk;
      }
    }
    this.#downloads.add(giveUp);
    try {
      // The reader hears of it, if it has not begun yet too.
      source.on("error", () => {});
      return await read(chunks());
    } finally {
      clearTimeout(timer);
      this.#downloads.delete(giveUp);
      source.destroy();
    }
  }

  async drop(worker: string, name: string): Promise<void> {
    await attempt(async () => (await this.#storeOf(worker)).delete(name));
  }

  tell(subject: string, message: object): void {
    if (this.fault === null) this.#connection?.publish(subject, JSON.stringify(message));
  }

  listen(subject: string, listener: (message: unknown) => unknown): void {
    this.#listeners.set(subject, listener);
    this.#subscribe(subject, listener);
  }

  async ask(subject: string, message: object): Promise<unknown> {
    const answer = await attempt(() => this.#up.request(subject, JSON.stringify(message), { timeout: ANSWER_MS }));
    return answer instanceof Error ? undefined : jsonIn(answer.string());
  }

  async close(): Promise<void> {
    this.#closing.abort();
    for (const giveUp of this.#downloads) giveUp();
    await Promise.race([
      Promise.allSettled(this.#handling).then(() => attempt(() => this.#connection?.flush())),
      sleep(ANSWER_MS, null, { ref: false }),
    ]);
    this.fault = "it is closed";
    await this.#connection?.close();
    await Promise.allSettled(this.#handling);
  }

  get #isClosed(): boolean {
    return this.#closing.signal.aborted;
  }

  get #up(): NatsConnection {
    if (this.fault !== null) throw new Error(this.fault);
    return assertDefined(this.#connection);
  }

  #rest(): Promise<unknown> {
    return sleep(RETRY_MS, null, { signal: this.#closing.signal }).catch(() => {});
  }

  #storeOf(worker: string): Promise<ObjectStore> {
    const make = async () => {
      const manager = await jetstreamManager(this.#up, { checkAPI: false });
      const name = storeName(worker);
      await manager.streams.add({
        name,
        subjects: [`whilly.queue.${worker}.>`],
        retention: RetentionPolicy.Workqueue,
        max_age: nanos(KEPT_MS),
      });
      return new Objm(this.#up).create(name, { ttl: nanos(KEPT_MS) });
    };
    const store = this.#stores.get(worker) ?? make();
    this.#stores.set(worker, store);
    store.catch(() => this.#stores.delete(worker));
    return store;
  }

  #subscribe(subject: string, listener: (message: unknown) => unknown): void {
    this.#connection?.subscribe(subject, {
      callback: (error, message) =>
        void attempt(async () => {
          const answer = error ? undefined : await listener(jsonIn(message.string()));
          if (answer !== undefined) message.respond(JSON.stringify(answer));
        }),
    });
  }

  /** Each connection is used until it breaks, so nothing that waits on it outlasts it. */
  async #stayUp(): Promise<void> {
    while (!this.#isClosed) {
      const ended = await attempt(async () => {
        const connection = await connect({
          ...this.options,
          reconnect: false,
          timeout: ANSWER_MS,
          pingInterval: ANSWER_MS,
          maxPingOut: 3,
        });
        if (this.#isClosed) return connection.close();
        // A server without JetStream would take messages and keep none.
        await jetstreamManager(connection).catch(async (error) => connection.close().then(() => Promise.reject(error)));
        [this.#connection, this.fault, this.#refusals] = [connection, null, 0];
        for (const [subject, listener] of this.#listeners) this.#subscribe(subject, listener);
        for (const listener of this.#upListeners) listener();
        return connection.closed();
      });
      this.#connection = undefined;
      this.#stores.clear();
      for (const giveUp of this.#downloads) giveUp();
      this.fault = faultIn(ended);
      this.#refusals = ended instanceof AuthorizationError ? this.#refusals + 1 : 0;
      await this.#rest();
    }
  }
}
