/** From best to worst: `parallel` ends on the worst of its branches. */
export const OUTCOMES = ["ok", "skip", "needs_human", "rejected", "fail"] as const;
export type Outcome = (typeof OUTCOMES)[number];

export interface StepResult {
  outcome: Outcome;
  /** One line for the person. */
  summary?: string;
  /** What the next round is told. */
  output?: string;
  /** A failure that another round cannot mend, so no loop goes round for it. */
  final?: boolean;
  /** The class of a failure, from `diagnose`. */
  diagnosis?: string;
  /** The step ran `setup` a second time, which a task gets once. */
  reranSetup?: boolean;
}

/** Sends an outcome to the node with that id, in the same list or an enclosing one, at most `max` times. */
export interface Wire {
  to: string;
  max: number;
}

export type PipelineNode = { id?: string; wires?: Partial<Record<Outcome, Wire>> } & (
  | { type: "step"; kind: string; params: Record<string, unknown> }
  | { type: "sequence"; nodes: PipelineNode[] }
  | { type: "loop"; max: number; body: PipelineNode }
  | { type: "parallel"; nodes: PipelineNode[] }
);
