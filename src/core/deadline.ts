const TIME_OF_DAY = /^(\d{1,2})(?::(\d\d)(?::(\d\d)(?:\.\d+)?)?)? ?(?:([ap])\.?m\.?)?$/i;
const DATE_AND_TIME = /^(\d{4})-(\d\d)-(\d\d)[T ](\d\d:\d\d(?::\d\d(?:\.\d+)?)?)(Z|[+-]\d\d:?\d\d)?$/i;

function timeOfDay(text: string): [hours: number, minutes: number, seconds: number] | null {
  const [, hour, minute, second, half] = TIME_OF_DAY.exec(text) ?? [];
  // A bare 7 could be morning or evening.
  if (minute === undefined && half === undefined) return null;
  const hours = Number(hour);
  const minutes = Number(minute ?? 0);
  const seconds = Number(second ?? 0);
  if (minutes > 59 || seconds > 59 || (half ? hours < 1 || hours > 12 : hours > 23)) return null;
  return [half ? (hours % 12) + (half.toLowerCase() === "p" ? 12 : 0) : hours, minutes, seconds];
}

function dateAndTime(text: string): number | null {
  const [, year, month, day, time = "", zone = ""] = DATE_AND_TIME.exec(text) ?? [];
  // Date.parse takes 30 February for a day in March.
  if (!timeOfDay(time) || new Date(`${year}-${month}-${day}T00:00Z`).getUTCDate() !== Number(day)) return null;
  const atMs = Date.parse(`${year}-${month}-${day}T${time}${zone.toUpperCase()}`);
  return Number.isNaN(atMs) ? null : atMs;
}

/**
 * The moment that `until` names; null if it names none. A time of day is the next one that the local clock shows.
 * One that daylight saving skips comes as much later as the clock jumps.
 */
export function momentOf(until: string, nowMs: number): number | null {
  const time = timeOfDay(until);
  if (!time) return dateAndTime(until);
  const now = new Date(nowMs);
  const on = (days: number) => new Date(now.getFullYear(), now.getMonth(), now.getDate() + days, ...time);
  const today = on(0);
  const tomorrow = on(1);
  // When the clock goes back, it shows some times twice.
  const again = new Date(today.getTime() + (tomorrow.getTimezoneOffset() - today.getTimezoneOffset()) * 60_000);
  const showings = again.toTimeString().startsWith(today.toTimeString().slice(0, 8)) ? [today, again] : [today];
  return (showings.find((showing) => showing.getTime() > nowMs) ?? tomorrow).getTime();
}

/** Only a date and time can have passed. */
export const hasPassed = (until: unknown, nowMs: number): boolean =>
  typeof until === "string" && (momentOf(until, nowMs) ?? Infinity) <= nowMs;

type Flags = Record<string, unknown>;

/** The flags as a plan keeps them: with the moment that `--until` came to, which is the same on any day. */
export const withDeadlineFixed = (flags: Flags, untilMs: number | undefined): Flags =>
  flags.until && untilMs !== undefined ? { ...flags, until: new Date(untilMs).toISOString() } : flags;

/** Those of a plan's flags that hold for a run that starts now. */
export function withoutPastDeadline(flags: Flags, nowMs: number): Flags {
  const { until, ...others } = flags;
  return hasPassed(until, nowMs) ? others : flags;
}
