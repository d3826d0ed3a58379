import { backlogSeed } from "./backlog-runs.ts";
import { crowdSeed, daySeed } from "./day-runs.ts";
import { pipelineSeed } from "./pipeline-runs.ts";

export const KINDS = { backlog: backlogSeed, pipeline: pipelineSeed, day: daySeed, crowd: crowdSeed };
const TURNS = ["day", "backlog", "crowd", "pipeline"];

export const kindOf = (seed) => TURNS[seed % TURNS.length];

/** A seed names one run, of one kind. It throws if the run breaks a promise. */
export const runSeed = (seed) => KINDS[kindOf(seed)](seed);
