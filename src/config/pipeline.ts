import { parse } from "yaml";
import * as z from "zod";
import { UserError } from "../core/errors.ts";
import { OUTCOMES, type PipelineNode } from "../core/pipeline.ts";
import { readPackaged } from "../system/package.ts";

export interface PipelineLimits {
  /** What `max: attempts` stands for, and the bound on each back-wire. */
  attempts: number;
  stepKinds: string[];
}

/** The default recipe, after the step that prepares the workspace, with which every pipeline begins. */
export function loadDefaultPipeline(limits: PipelineLimits): PipelineNode {
  const recipe = parsePipeline(readPackaged("profiles", "recipes", "default.yaml"), "default.yaml", limits);
  return { type: "sequence", nodes: [{ type: "step", kind: "setup", params: {} }, recipe] };
}

const entrySchema = z.looseObject({
  id: z.string().optional(),
  wires: z.partialRecord(z.enum(OUTCOMES), z.string()).optional(),
});
const loopSchema = z.strictObject({ max: z.union([z.int().min(1), z.literal("attempts")]), do: z.unknown() });
const paramsSchema = z.record(z.string(), z.unknown()).nullable();

export function parsePipeline(text: string, file: string, limits: PipelineLimits): PipelineNode {
  function read<T>(schema: z.ZodType<T>, value: unknown, at: string): T {
    const parsed = schema.safeParse(value);
    if (parsed.success) return parsed.data;
    const issue = parsed.error.issues[0];
    throw new UserError(`${file}: ${[at, ...(issue?.path ?? [])].join(".")}: ${issue?.message}.`);
  }

  function list(value: unknown, at: string, outerIds: string[]): PipelineNode[] {
    const entries = read(z.array(z.unknown()), value, at);
    const ids = [...outerIds, ...entries.flatMap((entry) => entrySchema.safeParse(entry).data?.id ?? [])];
    return entries.map((entry, index) => node(entry, `${at}.${index}`, ids));
  }

  function node(value: unknown, at: string, ids: string[]): PipelineNode {
    if (Array.isArray(value)) return { type: "sequence", nodes: list(value, at, ids) };
    const { id, wires = {}, ...rest } = read(entrySchema, value, at);
    const choices = ["sequence", "loop", "parallel", ...limits.stepKinds];
    const [kind = "", ...others] = Object.keys(rest);
    if (!choices.includes(kind) || others.length > 0) {
      throw new UserError(`${file}: ${at}: "${Object.keys(rest)}" is no step. Choose one of: ${choices.join(", ")}.`);
    }
    const routes = Object.entries(wires).map(([outcome, to]) => {
      if (ids.includes(to)) return [outcome, { to, max: limits.attempts }];
      throw new UserError(`${file}: ${at}.wires.${outcome}: no step in this list or around it has the id "${to}".`);
    });
    return { id, wires: Object.fromEntries(routes), ...body(kind, rest[kind], `${at}.${kind}`, ids) };
  }

  function body(kind: string, value: unknown, at: string, ids: string[]): PipelineNode {
    if (kind === "sequence") return { type: kind, nodes: list(value, at, ids) };
    if (kind === "parallel") {
      // Branches run side by side, so one cannot be wired to another.
      const branches = read(z.array(z.unknown()), value, at);
      return { type: kind, nodes: branches.map((branch, index) => node(branch, `${at}.${index}`, ids)) };
    }
    if (kind !== "loop") return { type: "step", kind, params: read(paramsSchema, value, at) ?? {} };
    const loop = read(loopSchema, value, at);
    const max = loop.max === "attempts" ? limits.attempts : loop.max;
    return { type: "loop", max, body: node(loop.do, `${at}.do`, ids) };
  }

  return node(read(z.object({ pipeline: z.unknown() }), parse(text), "top").pipeline, "pipeline", []);
}
