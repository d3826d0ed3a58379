import { UserError } from "../../core/errors.ts";
import { didYouMean } from "../../core/nearest.ts";

export type Value = string | number | Date;

const FIELD = /\{\{|\}\}|\{([^{}!:]*)(?:![rsa])?(?::([^{}]*))?\}|[{}]/g;
const SPEC = /^(?:(.)?([<>^]))?(0)?(\d{1,3})?(,)?(?:\.(\d{1,2}))?([dfs%])?$/;

/** Python's `str.format`, as far as a message has use for it. `safe` is put to each value, and not to the template. */
export function format(template: string, values: Record<string, Value>, safe: (text: string) => string): string {
  return template.replace(FIELD, (whole, name: string | undefined, spec = "") => {
    if (whole === "{{" || whole === "}}") return whole.slice(1);
    if (name === undefined) throw new UserError(`it has a lone ${whole}. Write ${whole}${whole} for a brace.`);
    const value = Object.hasOwn(values, name) ? values[name] : undefined;
    const names = Object.keys(values);
    if (value === undefined)
      throw new UserError(`{${name}} is unknown.${didYouMean(name, names) || ` There are: ${names.join(", ")}.`}`);
    return safe(value instanceof Date ? timeAs(spec, value) : valueAs(spec, value, whole));
  });
}

function valueAs(spec: string, value: string | number, field: string): string {
  const [isSound, fill, align, zero, width = "0", comma, precision, type] = SPEC.exec(spec) ?? [];
  if (isSound === undefined || (typeof value === "string" && type && type !== "s"))
    throw new UserError(`${field} has a format that whilly cannot apply. Use one such as {duration_s:.1f}.`);
  const places = type === "d" ? 0 : Number(precision ?? (type === "f" || type === "%" ? 6 : Number.NaN));
  const text =
    typeof value === "string"
      ? value.slice(0, precision ? places : undefined)
      : value.toLocaleString("en", {
          useGrouping: Boolean(comma),
          style: type === "%" ? "percent" : "decimal",
          ...(places >= 0 && {
            minimumFractionDigits: Math.min(places, 20),
            maximumFractionDigits: Math.min(places, 20),
          }),
        });
  const gap = Math.max(0, Number(width) - text.length);
  const side = align ?? (typeof value === "string" ? "<" : ">");
  const before = { ">": gap, "^": Math.floor(gap / 2) }[side] ?? 0;
  const pad = fill ?? zero ?? " ";
  return pad.repeat(before) + text + pad.repeat(gap - before);
}

/** In UTC. */
function timeAs(spec: string, time: Date): string {
  const [Y, m, d, H, M, S] = time.toISOString().split(/\D/);
  const parts: Record<string, string | undefined> = { Y, m, d, H, M, S, z: "+0000", Z: "UTC", "%": "%" };
  return (spec || "%Y-%m-%d %H:%M:%S+00:00").replace(/%(.)/g, (whole, letter: string) => parts[letter] ?? whole);
}
