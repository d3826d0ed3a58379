/** The words after `whilly` of a command that a person could give next. */
export type Action = string[];

/**
 * What whilly tells a person. Programs go by its `code`, and each client offers its `actions` in its own way. The
 * journal keeps the `text` too, so that a message still reads once its code is gone.
 */
export interface Message {
  code: string;
  params: Record<string, unknown>;
  actions: Action[];
  text: string;
}

/** As the journal has one. Those of release 1.0.0 have only their text. */
export type StoredMessage = Partial<Message> & Pick<Message, "text">;

/** Notes an action, and returns how the client spells it. */
export type Offer = (...action: Action) => string;

/** `quote` words a message that is a part of this one. */
export type Wordings = Record<string, (params: never, whilly: Offer, quote: (inner: Message) => string) => string>;

/** For the events that call their text a `reason`. */
export type Reason = { reason: string | null } & Partial<Omit<Message, "text">>;
