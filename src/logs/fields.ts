/** A line of the event log, before it gets its time and number. */
export type Fields = { event: string; [field: string]: unknown };

/** Python spells UTC as an offset, and before 3.11 cannot read a Z. */
export const isoTime = (atMs: number): string => new Date(atMs).toISOString().replace("Z", "+00:00");

export const seconds = (ms: number): number => Number((ms / 1000).toFixed(1));
