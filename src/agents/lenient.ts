import * as z from "zod";

/** A field that may be missing or malformed without costing the rest of its line. */
export const optional = <T extends z.ZodType>(schema: T) => schema.optional().catch(undefined);

/** Also takes a number that was written as text. */
export const numeric = <T extends z.ZodType>(schema: T) =>
  z.preprocess((value) => (typeof value === "string" && value.trim() ? Number(value) : value), schema);
